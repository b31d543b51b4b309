"""Finding events, in quiet noise and on the coda of another event.

Most start with a sudden rise, which `phases` tells from an S wave or a bump in a coda. The others
swell slowly. The same trigger anchors the windows of catalogue events and of a scan.
"""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap, zip_longest
from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.seismic.band_energies import FRAME_SECONDS, BandEnergies
from plosive.seismic.phases import SEPARATION_SECONDS, onset_probabilities
from plosive.seismic.rises import LEAD_SECONDS, Rises

STA_SECONDS, LTA_SECONDS = 1.0, 20.0
ON_RATIO = 4.0
LONGEST_SECONDS = 300.0

# A rise is an onset if it is this likely. It was chosen on the records of scripts/seismograms.py,
# where it finds about 2,500 events with one false trigger to eleven of them.
_SURE = 0.59
# This window stands in for the long one where that remembers an event which is already over.
_SHORT_LTA_SECONDS = 7.0
# Near the start of a segment, noise is taken as higher by this over its bandwidth times its length.
_OPENING_MARGIN = 3.0
# An event is over once it stays below this ratio to the noise before it for _QUIET_SECONDS.
_OFF_RATIO, _QUIET_SECONDS = 2.0, 4.0
# The coda on which an event lies is measured over this time.
_CODA_SECONDS = 2.5
# An event with no onset to speak of shows in the mean energy of this time, against older noise.
_SWELL_SECONDS = 10.0
# Two onsets whose spectra tilt less than this against each other are alike.
_ALIKE_DB = 8.0


@dataclass(frozen=True, slots=True)
class Trigger:
    """The onset and the end of an event, its peak energy, and the ratio of that to the noise.

    An event is `on_coda` if the one before had not died away. It `repeats` that one if their
    spectra are alike too.
    """

    onset: float
    end: float
    energy: float
    ratio: float
    on_coda: bool = False
    repeats: bool = False


class _Start(NamedTuple):
    """The frame at which an event triggers, and that of the event on whose coda it lies."""

    frame: int
    on_coda_of: int | None = None


class OnsetFinder:
    """Finds the events in the band energies of one unbroken segment."""

    def __init__(self, energies: BandEnergies) -> None:
        self._energies, self._frames, self._count = energies, energies.frames, energies.count
        self._weights = energies.weights
        self._sta = energies.mean(0, STA_SECONDS)
        self._coda = self._noise_before(_CODA_SECONDS)
        long, short = self._noise_before(LTA_SECONDS), self._noise_before(_SHORT_LTA_SECONDS)
        self._lta = np.where(np.log(short / long).mean(axis=0) < np.log(0.5), short, long)

    def triggers(self, on: float = ON_RATIO) -> list[Trigger]:
        """Every event, in order. Each ends by the next one's onset.

        A rise by the ratio `on` counts as much as one by `ON_RATIO` does by default.
        """
        rises = Rises(self._energies, gain=math.log(ON_RATIO, on))
        frames = rises.frames[onset_probabilities(rises) > _SURE].tolist()
        self._add_swells(frames, on)
        starts = list(self._starts(frames))
        triggers = starmap(self._trigger, zip_longest(starts, starts[1:]))
        return [trigger for trigger in triggers if trigger.ratio >= _OFF_RATIO]

    def likeliest_onset(self, start: float, end: float) -> Trigger:
        """The nearest thing to an event between two times, where nothing triggers."""
        ratio = self._weights @ (self._sta / self._lta)
        ratio[: self._count(LEAD_SECONDS)] = 0
        last = min(max(self._energies.frame(end), 1), len(ratio))
        first = min(max(self._energies.frame(start), 0), last - 1)
        trigger = self._trigger(_Start(first + int(ratio[first:last].argmax())), None)
        return replace(trigger, onset=max(trigger.onset, self._energies.time(first)))

    def _add_swells(self, frames: list[int], on: float) -> None:
        """Put among the onsets' `frames` the start of each swell that none of them explains."""
        lag = self._count(LTA_SECONDS)
        mean = self._energies.mean(-_SWELL_SECONDS, 0)
        swell = self._weights @ (mean[:, lag:] / self._lta[:, :-lag])
        swell[: self._count(_SWELL_SECONDS)] = 0
        for first in (np.flatnonzero((swell[1:] >= on) & (swell[:-1] < on)) + 1).tolist():
            place = bisect(frames, first + lag + self._count(SEPARATION_SECONDS))
            if not place or frames[place - 1] < first - self._count(_SWELL_SECONDS):
                level = self._frames[:, first : first + lag] / self._lta[:, first, None]
                frames.insert(place, first + _change_point(self._weights @ level))

    def _starts(self, frames: list[int]) -> Iterator[_Start]:
        moving_until, previous = -1, None
        for frame in frames:
            if frame >= moving_until:
                noise, previous = self._noise_at(frame), None
            yield _Start(frame, on_coda_of=previous)
            moving_until, previous = self._end(frame, noise) + self._count(_QUIET_SECONDS), frame

    def _tilt_db(self, previous: int, frame: int) -> float:
        """How much more of its energy one onset has in the high bands than an earlier one."""
        length = self._count(2 * STA_SECONDS)
        earlier, later = (
            self._frames[:, at : at + length].mean(axis=1) for at in (previous, frame)
        )
        low, high = np.array_split(10 * np.log10(later / earlier), 2)
        return float(high.mean() - low.mean())

    def _noise_at(self, frame: int) -> Array:
        """The noise before an event that triggers at `frame`, clear of an emergent beginning."""
        earlier = max(frame - self._count(STA_SECONDS), min(frame, self._count(LEAD_SECONDS)))
        return np.asarray(self._lta[:, earlier])

    def _end(self, frame: int, noise: Array) -> int:
        level = self._sta[:, frame : frame + self._count(LONGEST_SECONDS)] / noise[:, None]
        loud = np.flatnonzero(np.r_[True, self._weights @ level[:, 1:] >= _OFF_RATIO])
        pauses = np.diff(loud, append=np.inf) > self._count(_QUIET_SECONDS)
        return frame + int(loud[pauses.argmax()]) + self._count(STA_SECONDS)

    def _trigger(self, start: _Start, following: _Start | None) -> Trigger:
        frame, previous = start
        noise = self._noise_at(frame)
        if previous is not None:
            noise = np.minimum(noise, self._coda[:, frame])
        last = self._end(frame, noise)
        end = min(self._energies.time(last), self._energies.segment.end)
        if following is not None:
            last = min(last, following.frame - self._count(STA_SECONDS))
            end = min(end, self._onset(following.frame))
        energy = self._sta[:, frame:last]
        return Trigger(
            self._onset(frame),
            end,
            energy=float(energy.sum(axis=0).max()),
            ratio=float((energy / noise[:, None]).mean(axis=0).max()),
            on_coda=previous is not None,
            repeats=previous is not None and abs(self._tilt_db(previous, frame)) < _ALIKE_DB,
        )

    def _onset(self, frame: int) -> float:
        first = max(frame - self._count(1.5 * STA_SECONDS), 0) * self._energies.hop
        last = (frame + self._count(STA_SECONDS)) * self._energies.hop
        noise = np.minimum(self._noise_at(frame), self._coda[:, frame])
        around = self._weights @ (self._energies.samples[:, first:last] / noise[:, None])
        return self._energies.segment.time(first + _change_point(around))

    def _noise_before(self, seconds: float) -> Array:
        noise = self._energies.mean(-seconds, 0)
        opening = noise[:, : self._count(seconds)]
        known = np.arange(1, opening.shape[1] + 1) * FRAME_SECONDS
        opening *= 1 + _OPENING_MARGIN * (1 / known - 1 / seconds) / self._energies.widths[:, None]
        return noise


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
    return int(np.where(after > before, cost, np.inf).argmin()) + 1
