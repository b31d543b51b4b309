"""Finding and classifying every event in the continuous records of a station."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, zip_longest
from typing import TypeAlias

import numpy as np

from plosive._types import Array
from plosive.io.problems import Problems, some_of
from plosive.seismic.archive import Channel, Station, sparing_the_rest
from plosive.seismic.band_energies import BandEnergies
from plosive.seismic.events import Arrival
from plosive.seismic.filters import resampled
from plosive.seismic.measures import is_clipped, measure, pooled
from plosive.seismic.model import SeismicModel
from plosive.seismic.phases import SEPARATION_SECONDS
from plosive.seismic.segments import Segment, join
from plosive.seismic.times import spoken, utc
from plosive.seismic.tremor import TremorFinder
from plosive.seismic.trigger import LONGEST_SECONDS, ON_RATIO, OnsetFinder, Trigger
from plosive.seismic.windows import (
    HISTORY_SECONDS,
    LEAD_SECONDS,
    MIN_WINDOW_SECONDS,
    Envelope,
    Onset,
    Window,
    Windowing,
    cut_window,
)

Span: TypeAlias = tuple[float, float]

# With its history and what lies ahead, a block at 50 Hz just fits a transform of 2**17 samples.
_BLOCK_SECONDS, _AHEAD_SECONDS = 2100.0, LONGEST_SECONDS + 10
_SHORTEST_SECONDS = 3.0
# An onset too near the end of a segment to classify needs this ratio.
_LAST_RATIO = 30.0
# Another channel stands in for a gap of this length or more.
_STAND_IN_SECONDS = 10.0


@dataclass(frozen=True, eq=False)
class Outline:
    """The size of the ground motion from `start`, in steps of `step` seconds, for a plot."""

    start: float
    step: float
    amplitudes: Array


@dataclass
class StationScan:
    """What a scan of one station found, and the `gaps` that no channel of it covered."""

    station: str
    span: Span
    gaps: list[Span]
    arrivals: list[Arrival] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def seconds_missed(self) -> float:
        return sum(end - start for start, end in self.gaps)

    @property
    def seconds_scanned(self) -> float:
        return self.span[1] - self.span[0] - self.seconds_missed


@dataclass(frozen=True, eq=False)
class Scan:
    """The settings of a scan. Calling it scans one station, in this process or another.

    `ratio` is the rise that triggers. Only onsets from `start` to `end` are reported.
    """

    model: SeismicModel
    ratio: float
    start: float
    end: float
    keep_outlines: bool

    @classmethod
    def over(
        cls,
        stations: Sequence[Station],
        model: SeismicModel,
        ratio: float = ON_RATIO,
        start: float | None = None,
        end: float | None = None,
        *,
        keep_outlines: bool = False,
    ) -> "Scan":
        """By default it spans all the records, so a station that stops early has a gap."""
        first = min(station.start for station in stations) if start is None else start
        last = max(station.end for station in stations) if end is None else end
        return cls(model, ratio, first, max(first, last), keep_outlines)

    def __call__(self, station: Station) -> StationScan:
        """Scan the best channel, and the next best wherever that has no record."""
        span = self.start, self.end
        scan = StationScan(station.name, span, [span])
        with Problems(scan.problems.append) as problems:
            for channel in station.channels:
                shortest = _STAND_IN_SECONDS if scan.seconds_scanned else 0
                wanted = [(a, b) for a, b in scan.gaps if b - a > shortest and channel.holds(a, b)]
                if wanted:
                    with sparing_the_rest(channel.source(wanted[0][0]), problems):
                        self._scan_channel(channel, wanted, scan, problems)
        return scan

    def _scan_channel(
        self, channel: Channel, wanted: Sequence[Span], scan: StationScan, problems: Problems
    ) -> None:
        scanner = _Scanner(self, channel, problems)
        known = problems.count
        for start, end in _merged((a - HISTORY_SECONDS, b + _AHEAD_SECONDS) for a, b in wanted):
            for segment in channel.read(start, end, problems):
                scanner.push(segment)
        scanner.finish()
        if not scanner.scanned and problems.count == known:
            start, end = wanted[0][0], wanted[-1][1]
            problems.add(
                f"{channel.source(start) or 'stream'}: {channel.name} is dead or has no unbroken "
                f"{_SHORTEST_SECONDS:g} s from {utc(start)} to {utc(end)}"
            )
        tremors, triggers = scanner.tremor.tremors([window.trigger for window in scanner.windows])
        windows = [
            replace(window, trigger=trigger)
            for window, trigger in zip(scanner.windows, triggers, strict=True)
            if trigger and any(start <= trigger.onset < end for start, end in wanted)
        ]
        onsets, windowing = np.array([w.trigger.onset for w in windows]), self.model.windowing
        for tremor in tremors:
            for start, end in wanted:
                part = replace(tremor, onset=max(start, tremor.onset), end=min(end, tremor.end))
                if part.end - part.onset >= MIN_WINDOW_SECONDS:
                    with sparing_the_rest(channel.source(part.onset), problems):
                        windows += _tremor_window(channel, part, onsets, windowing, problems)
        for file, group in groupby(windows, lambda window: channel.source(window.trigger.onset)):
            with sparing_the_rest(file, problems):
                own = list(group)
                scan.arrivals += self.model.arrivals(own, [file] * len(own))
        scan.outlines += scanner.outlines
        scan.gaps = _without(scan.gaps, scanner.scanned)


def coverage(scans: Sequence[StationScan]) -> str:
    """A line that says how much time was scanned, and how much could not be."""
    scanned = spoken(sum(scan.seconds_scanned for scan in scans))
    line = f"scanned {scanned} at {len(scans)} station{'s' * (len(scans) != 1)}; "
    missed = sorted((s for s in scans if s.gaps), key=lambda scan: -scan.seconds_missed)
    line += f"{spoken(sum(scan.seconds_missed for scan in missed))} could not be scanned"
    if missed:
        where = [f"{scan.station} {spoken(scan.seconds_missed)}" for scan in missed]
        line += f", in gaps or dead record ({some_of(where, 5)})"
    return line


class _Scanner:
    """Finds the events of one channel, whose segments it is given in order of time.

    A segment that continues the last one is joined to it, so the way in which a record is divided
    into files does not matter. Only the block in hand is kept.
    """

    def __init__(self, settings: Scan, channel: Channel, problems: Problems) -> None:
        self.windows: list[Window] = []
        self.scanned: list[Span] = []
        self.outlines: list[Outline] = []
        self.tremor = TremorFinder(settings.ratio)
        self._windowing, self._ratio = settings.model.windowing, settings.ratio
        self._keep_outlines, self._channel, self._problems = (
            settings.keep_outlines,
            channel,
            problems,
        )
        self._pending: list[Segment] = []
        self._scanned_to = -math.inf

    def push(self, segment: Segment) -> None:
        *finished, last = join([*self._pending, segment])
        for ended in finished:
            self._scan(ended, ended.end)
        until = max(last.start, self._scanned_to)
        while (until := until + _BLOCK_SECONDS) + _AHEAD_SECONDS < last.end:
            self._scan(last.between(last.start, until + _AHEAD_SECONDS), until)
            last = last.between(until - HISTORY_SECONDS, last.end)
        self._pending = [last.copy()]

    def finish(self) -> None:
        for segment in self._pending:
            self._scan(segment, segment.end)

    def _scan(self, segment: Segment, until: float) -> None:
        start = max(segment.start, self._scanned_to)
        if until - start < _SHORTEST_SECONDS:
            return
        with sparing_the_rest(self._channel.source((start + until) / 2), self._problems):
            self._scan_block(segment, start, until)
        self._scanned_to = until

    def _scan_block(self, segment: Segment, start: float, until: float) -> None:
        energies = BandEnergies(resampled(segment, self._windowing.sample_rate))
        for onset in onsets_in(segment, energies, self._ratio):
            # An onset at the edge of two blocks may be placed a little differently in each.
            latest = self.windows[-1].trigger.onset if self.windows else -math.inf
            is_new = max(start - 1, latest + SEPARATION_SECONDS / 3) < onset.trigger.onset < until
            # A faint burst just before a gap cannot be told from the failure that caused it.
            has_room = onset.seconds_recorded >= MIN_WINDOW_SECONDS
            if is_new and (has_room or onset.trigger.ratio > _LAST_RATIO):
                self.windows.append(cut_window(onset, self._windowing.seconds))
        self.tremor.push(energies, until)
        if self._keep_outlines:
            self.outlines.append(_outline(energies, start, until))
        self.scanned.append((start, until))


def onsets_in(segment: Segment, energies: BandEnergies, ratio: float) -> Iterator[Onset]:
    """Each trigger of a segment, whose `energies` were taken at a model's rate."""
    found = OnsetFinder(energies).triggers(ratio)
    triggers = [t for t in found if not _is_artefact(t, segment, ratio)]
    for trigger, following in zip_longest(triggers, triggers[1:]):
        yield Onset(segment, energies.segment, trigger, following.onset if following else math.inf)


def _is_artefact(trigger: Trigger, segment: Segment, ratio: float) -> bool:
    """A bridge can hide a small step, and each clipped peak of a coda adds high frequencies."""
    if trigger.end - trigger.onset <= 4 and any(
        abs(t - trigger.onset) < 0.5 for t in segment.bridges
    ):
        return True
    around = segment.between(trigger.onset - 5, trigger.onset + 1)
    return trigger.on_coda and trigger.ratio < 2 * ratio and is_clipped(around.samples)


def _tremor_window(
    channel: Channel, tremor: Trigger, onsets: Array, windowing: Windowing, problems: Problems
) -> list[Window]:
    """A tremor is classified by its start, and measured in the minutes that hold no other event."""
    window, minutes = None, []
    end = max(tremor.end, tremor.onset + windowing.seconds)
    for segment in channel.read(tremor.onset - LEAD_SECONDS, end, problems):
        start, stop = max(segment.start, tremor.onset), min(segment.end, tremor.end)
        if stop - start < MIN_WINDOW_SECONDS:
            continue
        if window is None:
            opening = segment.between(start - LEAD_SECONDS, start + windowing.seconds)
            onset = Onset(
                opening, resampled(opening, windowing.sample_rate), replace(tremor, onset=start)
            )
            window = cut_window(onset, windowing.seconds)
        edges = np.linspace(start, stop, math.ceil((stop - start) / 60) + 1)
        for first, last in pairwise(edges):
            disturbed = ((onsets > first - 20) & (onsets < last + 2)).any()
            minutes.append((disturbed, measure(segment, first, last)))
    if window is None:
        return []
    measures = pooled([own for busy, own in minutes if not busy] or [own for _, own in minutes])
    return [
        replace(window, trigger=tremor, envelope=Envelope.STEADY, measures=measures, sustained=True)
    ]


def _outline(energies: BandEnergies, start: float, end: float) -> Outline:
    size = energies.count(0.5)
    first, last = energies.frame(start), energies.frame(end)
    total = energies.frames[:, first:last].sum(axis=0)
    peaks = np.maximum.reduceat(total, np.arange(0, len(total), size))
    return Outline(start, energies.time(size) - energies.time(0), np.sqrt(peaks).astype(np.float32))


def _merged(spans: Iterable[Span]) -> list[Span]:
    """The union of spans that are in order of time."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged


def _without(spans: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """What is left of `spans`, but for slivers that come from rounding to samples."""
    left = []
    holes = _merged(holes)
    for start, end in spans:
        for first, last in holes:
            if first < end and last > start:
                left.append((start, first))
                start = last
        left.append((start, end))
    return [(start, end) for start, end in left if end - start > 0.1]
