"""The time at which a burst starts, once the detector has found it to within some milliseconds."""

import numpy as np

from plosive._types import Array
from plosive.detection.representation import Excerpt, Reach, Refiner
from plosive.detection.sliding import delayed, sliding_max
from plosive.features.burst_tracks import FINE_BANDS
from plosive.features.spectra import SAMPLES_PER_MS, decibels, power_spectra

# The levels are read at these lags from the instant found, and the onset is sought at some.
_LAGS = np.arange(-30, 16)
_SOUGHT = (_LAGS >= -14) & (_LAGS <= 8)
# A step is a rise above the highest level of so many ms. It is strong if it reaches this share of
# the highest step, and this many dB. What lies so far under the burst's peak does not show.
_MEMORY_MS, _STRONG_SHARE, _STRONG_DB, _VISIBLE_DB = 12, 0.35, 5, 40
# The rise is under way at this share of its height, and no further than this under its top.
_RISEN_SHARE, _UNDER_TOP_DB = 0.55, 12
# Transcribers put the mark this long before the step, on the last quiet samples.
MARK_BEFORE_CLICK_MS = 1.5
# The samples in a window of the fine bands, and how far under the burst their floor lies, in dB.
_WINDOW, _DEPTH_DB = 64, 50


def _from_samples(excerpt: Excerpt, instants: Array) -> Array:
    """Measure the fine bands around the bursts alone, which saves measuring them everywhere."""
    centres = (_LAGS[:, None] + instants).ravel() * SAMPLES_PER_MS
    centres = centres.clip(_WINDOW // 2, max(len(excerpt.samples) - _WINDOW // 2, _WINDOW // 2))
    windows = excerpt.samples.take(
        centres[:, None] + np.arange(_WINDOW) - _WINDOW // 2, mode="clip"
    )
    power = (power_spectra(windows) @ FINE_BANDS[:, 1:]).reshape(len(_LAGS), len(instants), -1)
    floor = power.max(axis=(0, 2), keepdims=True) * 10 ** (-_DEPTH_DB / 10)
    return _onset(instants, decibels(power + floor))


def _with_peak(excerpt: Excerpt, instants: Array) -> Array:
    """Half way to the instant itself, where the encoder put it. Noise misleads that far less."""
    both = _from_samples(excerpt, instants) + instants - MARK_BEFORE_CLICK_MS
    return np.asarray(both / 2).round(1)


def _from_fine_track(excerpt: Excerpt, instants: Array) -> Array:
    return _onset(instants, excerpt.at("fine", _LAGS[:, None] + instants)[:, :, 1:])


def _onset(instants: Array, bands: Array) -> Array:
    """The mean of two estimates above 600 Hz, which agree on a clean burst.

    A faint click before the release draws the first too early. A ragged burst delays the second.
    """
    return np.asarray(
        instants + (_first_step(bands) + _half_rise(bands)) / 2 - MARK_BEFORE_CLICK_MS
    )


def _first_step(bands: Array) -> Array:
    """The lag of the first strong step in level. `bands` is `(lags, bursts, bands)`."""
    floor = bands[_SOUGHT.argmax() :].max(axis=0) - _VISIBLE_DB
    bands = 10 * np.log10(10 ** (bands / 10) + 10 ** (floor / 10))
    before = delayed(sliding_max(bands, _MEMORY_MS - 1, 0), 2)
    steps = np.maximum(delayed(bands, -1) - before, 0).mean(axis=2)[_SOUGHT]
    highest = steps.max(axis=0)
    enough = np.minimum(np.maximum(_STRONG_SHARE * highest, _STRONG_DB), highest)
    strong = (steps == sliding_max(steps, 1, 1)) & (steps >= enough)
    return np.asarray(_LAGS[_SOUGHT][strong.argmax(axis=0)])


def _half_rise(bands: Array) -> Array:
    """The lag at which the level is about half way from the closure to the top of the burst."""
    level, rising = bands.mean(axis=2), (_LAGS >= -12) & (_LAGS <= 10)
    # The median of the lags before. np.median would add an import to every short run.
    before = np.sort(level[: rising.argmax()], axis=0)
    closure = (before[(len(before) - 1) // 2] + before[len(before) // 2]) / 2
    top = level[rising].max(axis=0)
    risen = np.maximum(closure + _RISEN_SHARE * (top - closure), top - _UNDER_TOP_DB)
    return np.asarray(_LAGS[rising][(level[rising] >= np.minimum(risen, top)).argmax(axis=0)])


REFINERS = {
    "burst-onset": Refiner(_from_fine_track, Reach(1540, 30)),
    "release": Refiner(_from_samples, Reach(33, 18)),
    "release-and-peak": Refiner(_with_peak, Reach(33, 18)),
}
