"""Finding onsets by the ratio of short-term to long-term energy (STA/LTA).

The ratio is taken in three bands and averaged, so that loud noise in one band does not hide an
event in another. The same trigger anchors the windows of catalogue events and of a scan.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from plosive._types import Array
from plosive.seismic.filters import HIGHEST_SHARE, TINY, band_passed
from plosive.seismic.traces import Trace

STA_SECONDS = 1.0
LTA_SECONDS = 20.0
ON_RATIO = 4.0
# An event is over once it stays below this ratio to the noise before it for QUIET_SECONDS.
OFF_RATIO = 2.0
QUIET_SECONDS = 4.0
LONGEST_SECONDS = 120.0
# A jump to this many times an event's peak so far is a new event; S waves seldom reach it.
OVERTAKING_RATIO = 100.0
# For this long into a stretch, the stretch's own background stands in for the missing past.
OPENING_SECONDS = 120.0


@dataclass(frozen=True, slots=True)
class Trigger:
    """Onset and end of an event in seconds since 1970, and its peak energy over the noise."""

    onset: float
    end: float
    ratio: float


class StaLta:
    """The trigger's view of one unbroken stretch."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        edges = np.geomspace(1.0, HIGHEST_SHARE * trace.sample_rate, 4)
        self._energy = band_passed(trace, list(pairwise(edges))) ** 2 + TINY
        short, opening = self._count(STA_SECONDS), self._count(OPENING_SECONDS)
        length = len(trace.samples)
        # Not running sums, in which one huge spike would swamp the precision of all that follows.
        box = np.full(short, 1 / short)
        self._sta = np.array([np.convolve(band, box)[:length] for band in self._energy])
        background = np.quantile(self._sta[:, :opening], 0.3, axis=1, keepdims=True)
        if short < length < opening:
            # A cut record can be nearly all event, with only its first seconds for noise.
            quietest = np.quantile(self._sta[:, short:], 0.04, axis=1, keepdims=True)
            background = np.minimum(background, 8 * quietest)
        lags = round(LTA_SECONDS / STA_SECONDS)
        past = np.hstack([background.repeat(lags * short, axis=1), self._sta])
        self._lta: Array = np.zeros_like(self._sta)
        for lag in range(lags):
            self._lta += past[:, lag * short :][:, :length]
        self._lta /= lags
        self._lta[:, :opening] = np.maximum(self._lta[:, :opening], background)
        self._ratio = (self._sta / self._lta).mean(axis=0)

    def triggers(self, start: float, end: float, *, on: float = ON_RATIO) -> Iterator[Trigger]:
        """The events that trigger between two times, one after another."""
        first, last = self._clipped(start), self._clipped(end)
        above = first + np.flatnonzero(self._ratio[first:last] >= on)
        while len(above):
            trigger = self._follow(int(above[0]), first)
            yield trigger
            first = self._trace.index(trigger.end)
            above = above[np.searchsorted(above, first) :]

    def main_trigger(self, start: float, end: float) -> Trigger:
        """The event that a catalogue places between two times, even if too weak to trigger."""
        peak = self._ratio[self._clipped(start) : self._clipped(end)].max()
        found = list(self.triggers(start, end, on=min(ON_RATIO, peak)))
        strongest = max(trigger.ratio for trigger in found)
        # A weaker event shortly before the strongest is usually its P wave.
        enough = min(strongest, strongest**0.5)
        return next(trigger for trigger in found if trigger.ratio >= enough)

    def _follow(self, crossing: int, earliest: int) -> Trigger:
        noise = self._lta[:, crossing, None]
        level = (self._sta[:, crossing : crossing + self._count(LONGEST_SECONDS)] / noise).mean(0)
        loud = np.flatnonzero(np.r_[True, level[1:] >= OFF_RATIO])
        pauses = np.diff(loud, append=np.inf) > self._count(QUIET_SECONDS)
        length = int(loud[pauses.argmax()]) + 1
        lag = self._count(2 * STA_SECONDS)
        peak_before = np.maximum.accumulate(level[:length])[lag // 2 : -lag]
        overtaken = np.flatnonzero(
            level[:length][lag // 2 + lag :] > OVERTAKING_RATIO * peak_before
        )
        if len(overtaken):
            length = int(overtaken[0]) + lag
        first = max(crossing - self._count(2 * STA_SECONDS), earliest)
        around = (self._energy[:, first : crossing + self._count(STA_SECONDS / 4)] / noise).mean(0)
        onset = min(first + _change_point(around), crossing)
        times = self._trace.time(onset), self._trace.time(crossing + length)
        return Trigger(*times, float(level[:length].max()))

    def _count(self, seconds: float) -> int:
        return round(seconds * self._trace.sample_rate)

    def _clipped(self, time: float) -> int:
        return min(max(self._trace.index(time), 0), len(self._ratio))


def _change_point(energy: Array) -> int:
    """Where two variances explain the signal best: the minimum of Akaike's criterion."""
    if len(energy) < 2:
        return 0
    early = np.arange(1, len(energy))
    late = early[::-1]
    before = np.cumsum(energy)[:-1] / early
    after = np.cumsum(energy[::-1])[-2::-1] / late
    # Energies are in units of the noise; less than that is chance, not a quieter regime.
    cost = early * np.log(np.maximum(before, 1)) + late * np.log(np.maximum(after, 1))
    return int(cost.argmin()) + 1
