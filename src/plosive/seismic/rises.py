"""Each rise in energy, and the cues to what it is.

A rise is the onset of an event, a later phase of the event under way, such as its S wave or a bump
in its coda, or chance. Nearly every cue says how far one level about the rise stands over another.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plosive._types import Array
from plosive.seismic.band_energies import BandEnergies

# An onset needs this much record before it.
LEAD_SECONDS = 1.5
# An S wave comes at most this long after its P wave, at the distances that volcano networks cover.
LATEST_PHASE_SECONDS = 22.0

# A rise is at least this high, and the highest within this time on either side.
_LEAST_DB, _REACH_SECONDS = 2.0, 2.0
# A rise is judged by what lies within this many seconds. The quietest stretch is its background.
_AROUND = 120.0
# An arrival that is this much larger is another event, and says nothing of a rise before it.
_UNRELATED_DB = 35.0
# Levels are means over 2 s or more, so every frame need not be looked at.
_STEP_FRAMES = 4


class Pairs(NamedTuple):
    """The indices of rises, and of those before them whose later phase they could be."""

    earlier: Array
    later: Array


class Rises:
    """The rises of one unbroken segment. Their decibels are multiplied by `gain`.

    Attributes:
        frames: The frame of each rise, shape (rises,).
        seconds: Its time into the segment.
        pairs: Each two rises that could belong to one event.
        onset_cues: By name, the (rises,) cues that a rise starts an event.
        phase_cues: By name, the (pairs,) cues that the later rise belongs to the earlier one.
    """

    def __init__(self, energies: BandEnergies, gain: float = 1.0) -> None:
        self._energies, self._gain = energies, gain
        self._change = self._level(0, 1.5) - self._level(-4, 0)
        self._change[:, : energies.count(LEAD_SECONDS)] = 0
        self.frames = _peaks(self._height(self._change), energies.count(_REACH_SECONDS))
        self.seconds = self.frames * energies.hop / energies.segment.sample_rate
        first = np.searchsorted(self.seconds, self.seconds - LATEST_PHASE_SECONDS)
        pairs = [(i, later) for later, own in enumerate(first) for i in range(own, later)]
        self.pairs = Pairs(*np.array(pairs, int).reshape(-1, 2).T)

        self._smooth = self._level(-1, 1)
        self.onset_cues, self.phase_cues = self._cues()

    def sum_around(self, values: Array) -> Array:
        """For each rise, the sum of the (rises,) `values` of the others that lie around it."""
        first, last = np.searchsorted(self.seconds, np.add.outer([-_AROUND, _AROUND], self.seconds))
        sums = np.r_[0, np.cumsum(values)]
        return np.asarray(sums[last] - sums[first] - values)

    def _cues(self) -> tuple[dict[str, Array], dict[str, Array]]:
        (earlier, later), over, overall = self.pairs, self._over, _over_in_all_bands
        latest = LATEST_PHASE_SECONDS
        # The longer time may hold the next rise, which must not speak for this one.
        start = np.minimum(self._level(0, 1.5), self._level(0, 4))[:, self.frames]
        background = self._about(-_AROUND, _AROUND, self._level(-4, 4)).min(axis=2)
        usual = np.median(self._about(-_AROUND / 2, _AROUND / 2), axis=2)
        past, ahead, soon = self._about(-latest, -1), self._about(1, latest), self._about(1, 8)
        past_peak, lasting = self._about(-latest, -2).max(axis=2), soon.min(axis=2)
        follows = overall(past_peak - background)
        growth = ahead.max(axis=2) - start
        growth *= growth.max(axis=0) < _UNRELATED_DB
        onset_cues = {
            "any rise": np.ones(len(self.frames)),
            "is sudden": over(self._change[:, self.frames]),
            "starts loud": over(start - background),
            "lasts": overall(lasting - background),
            "louder motion is to come": _over_in_one_band(growth),
            "the ground is astir anyway": over(usual - background),
            "follows other motion": follows,
            "that motion has died down": overall(past_peak - lasting),
        }

        # Noise falls as steeply as it rises, and events do not.
        falls = self._energies.mean(-_AROUND / 2, _AROUND / 2, np.minimum(self._change, 0) ** 2)
        restlessness = np.sqrt(falls[:, self.frames]) + 0.3
        sudden = (self._level(0, 1.5) - self._level(-8, 0))[:, self.frames]
        dying = self._energies.weights @ _limited(past_peak - ahead.min(axis=2))
        peak_between, between = self._between()
        step = start[:, later] - start[:, earlier]
        phase_cues = {
            "any pair": np.ones(len(later)),
            "is sudden": overall(sudden)[later],
            "is beyond chance": overall((start - background) / restlessness)[later],
            "is loud in one band": _over_in_one_band(soon.max(axis=2) - background)[later],
            "lasts": overall(lasting - past.min(axis=2))[later],
            "the event was loud before": follows[later],
            "the event had died down": over(peak_between - between),
            "the event then dies away": dying[later],
            "outgrows the event": over(lasting - past_peak)[later],
            "is weaker than the coda": overall(between - start[:, later]),
            "has more of the top band": _limited(step[-1]),
            "is far larger": _over_in_one_band(step - 10),
        }
        return onset_cues, phase_cues

    def _level(self, start: float, end: float) -> Array:
        """The (bands, frames) decibels from `start` to `end` seconds after each frame."""
        return self._gain * 10 * np.log10(self._energies.mean(start, end))

    def _about(self, start: float, end: float, levels: Array | None = None) -> Array:
        """The (bands, rises, steps) levels from `start` to `end` seconds after each rise."""
        offsets = np.arange(self._energies.count(start), self._energies.count(end), _STEP_FRAMES)
        levels = self._smooth if levels is None else levels
        return levels.take(self.frames[:, None] + offsets, axis=1, mode="clip")

    def _between(self) -> tuple[Array, Array]:
        """The peak and the mean level between the two rises of each pair, both (bands, pairs)."""
        second = self._energies.count(1)
        peaks, means = np.empty((2, len(self._smooth), len(self.pairs.later)))
        for index, (first, last) in enumerate(self.frames[np.array(self.pairs)].T.tolist()):
            levels = self._smooth[:, first:last]
            peaks[:, index] = levels[:, : last - first - second].max(axis=1)
            means[:, index] = levels.mean(axis=1)
        return peaks, means

    def _height(self, decibels: Array) -> Array:
        """Bands that fall do not count against those that rise, since codas differ in colour."""
        return np.asarray(np.sqrt(self._energies.weights @ np.maximum(decibels, 0) ** 2))

    def _over(self, decibels: Array) -> Array:
        """The first few decibels tell most, so that no cue runs away in a huge event."""
        return np.log1p(self._height(decibels))


def _over_in_all_bands(decibels: Array) -> Array:
    """As `_over`, with the narrow, low bands counted in full."""
    return np.asarray(np.log1p(np.sqrt(np.mean(np.maximum(decibels, 0) ** 2, axis=0))))


def _over_in_one_band(decibels: Array) -> Array:
    """A long-period event can lie in one band alone."""
    return _limited(decibels.max(axis=0).clip(0))


def _limited(decibels: Array) -> Array:
    return np.asarray(np.clip(decibels, -15, 15) / 5)


def _peaks(heights: Array, reach: int) -> Array:
    high = np.flatnonzero(heights > _LEAST_DB)
    around = sliding_window_view(np.pad(heights, reach), 2 * reach + 1)
    return np.asarray(high[around[high].argmax(axis=1) == reach])
