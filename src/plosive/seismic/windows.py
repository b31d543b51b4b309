"""Cutting the window of an event, in one way for catalogues and for continuous records."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.seismic.descriptors import describe
from plosive.seismic.filters import resampled
from plosive.seismic.traces import Trace, joined
from plosive.seismic.trigger import (
    LONGEST_SECONDS,
    LTA_SECONDS,
    ON_RATIO,
    OPENING_SECONDS,
    STA_SECONDS,
    StaLta,
    Trigger,
)

MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 10.0, 50.0
MIN_WINDOW_SECONDS, MAX_WINDOW_SECONDS = 5.0, 120.0
# What the filters use of the record before an onset, and what the trigger uses.
LEAD_SECONDS = 30.0
HISTORY_SECONDS = OPENING_SECONDS + LTA_SECONDS + 10
# A scan reports no onset until the long window is full, nor one too late to classify.
SHORTEST_SCAN_SECONDS = LTA_SECONDS + MIN_WINDOW_SECONDS

_BLOCK_SECONDS = 2100.0
_AHEAD_SECONDS = max(LONGEST_SECONDS, MAX_WINDOW_SECONDS) + 10
# Below this share of a model's rate, a channel lacks the top of the band that the model knows.
_LOWEST_RATE_SHARE = 0.8


@dataclass(frozen=True)
class Windowing:
    """Events are described at `sample_rate`, over the `seconds` that follow their onset."""

    sample_rate: float
    seconds: float

    def __post_init__(self) -> None:
        if not MIN_SAMPLE_RATE <= self.sample_rate <= MAX_SAMPLE_RATE:
            raise PlosiveError(f"the rate must be {MIN_SAMPLE_RATE:g} to {MAX_SAMPLE_RATE:g} Hz")
        if not MIN_WINDOW_SECONDS <= self.seconds <= MAX_WINDOW_SECONDS:
            raise PlosiveError(
                f"the window must be {MIN_WINDOW_SECONDS:g} to {MAX_WINDOW_SECONDS:g} s long"
            )


@dataclass(frozen=True, eq=False)
class Window:
    """One event on one channel. `seconds` is how much of the window the record holds."""

    channel: str
    trigger: Trigger
    seconds: float
    descriptors: Array


def check_rate(channel: str, own_rate: float, model_rate: float) -> None:
    """Raise if a channel is sampled too slowly for a model."""
    needed = _LOWEST_RATE_SHARE * model_rate
    if own_rate < needed * (1 - 1e-5):
        raise PlosiveError(f"{channel} has {own_rate:g} Hz, but {needed:g} Hz or more is needed")


def find_onset(
    stretches: Iterable[Trace], start: float, end: float, sample_rate: float
) -> tuple[Trace, Trigger]:
    """The main event between two times, and its stretch at `sample_rate`.

    Each stretch must reach between those times. One that lasts past its event's onset is preferred.
    """
    found = []
    for stretch in stretches:
        check_rate(stretch.channel, stretch.sample_rate, sample_rate)
        trace = resampled(stretch, sample_rate)
        found.append((trace, StaLta(trace).main_trigger(start, end)))
    return max(found, key=lambda f: (f[0].end - f[1].onset >= MIN_WINDOW_SECONDS, f[1].ratio))


def cut_window(trace: Trace, trigger: Trigger, seconds: float) -> Window:
    """Describe the event that `trigger` found in `trace`."""
    around = trace.between(trigger.onset - LEAD_SECONDS, trigger.onset + seconds)
    descriptors = describe(around, trigger.onset, seconds)
    return Window(trace.channel, trigger, min(trace.end - trigger.onset, seconds), descriptors)


class Scanner:
    """Finds the events of one channel, whose stretches it is given in order of time.

    A stretch that continues the last one is joined to it, so the way in which a record is divided
    into files does not matter. Only minutes of the record are kept.
    """

    def __init__(self, windowing: Windowing, ratio: float = ON_RATIO) -> None:
        self._windowing = windowing
        self._ratio = ratio
        self._unfinished: list[Trace] = []
        self._scanned_to = -math.inf

    def push(self, stretch: Trace) -> Iterator[Window]:
        """The events that `stretch` completes."""
        size = round(_BLOCK_SECONDS * stretch.sample_rate)
        for first in range(0, len(stretch.samples), size):
            *finished, last = joined([*self._unfinished, stretch.part(first, first + size)])
            self._unfinished = finished
            yield from self.finish()
            yield from self._scan(last, last.end - _AHEAD_SECONDS)
            kept = _AHEAD_SECONDS + HISTORY_SECONDS
            self._unfinished = [last.between(last.end - kept, last.end)]

    def finish(self) -> Iterator[Window]:
        """The events of the last minutes."""
        while self._unfinished:
            stretch = self._unfinished.pop(0)
            yield from self._scan(stretch, stretch.end - MIN_WINDOW_SECONDS)

    def _scan(self, stretch: Trace, until: float) -> Iterator[Window]:
        settled = stretch.start + LTA_SECONDS
        if until <= max(settled, self._scanned_to):
            return
        trace = resampled(stretch, self._windowing.sample_rate)
        start = max(trace.start, self._scanned_to)
        # An onset lies a little before its trigger, so the next scan must reach back for it.
        self._scanned_to = max(start, until - 3 * STA_SECONDS)
        for trigger in StaLta(trace).triggers(start, until, on=self._ratio):
            self._scanned_to = max(self._scanned_to, trigger.end)
            # An earlier event is followed to its end too, so that its coda does not trigger.
            if trigger.onset >= settled:
                yield cut_window(trace, trigger, self._windowing.seconds)
