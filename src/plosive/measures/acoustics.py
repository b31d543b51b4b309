"""The spectrum of a burst and the pitch of a vowel, straight from the samples."""

from functools import cache

import numpy as np

from plosive._types import Array
from plosive.detection.representation import Excerpt
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS, decibels, frequencies

_BURST_MS, _SHORTEST_BURST_MS = 10, 5
# Below this lie the voice bar and the puff of air on the microphone.
_LOWEST_HZ = 400
_BURST_FFT = 256

# Pitch is taken over the first time or, below some Hz where that holds too few periods, the second.
_PITCH_MS, _LOW_PITCH_MS, _LOW_PITCH_HZ = 40, 64, 65
# Only the sound under 4 kHz counts, so periods are measured at this rate.
_RATE, _PITCH_FFT = SAMPLE_RATE // 2, 1536
_PERIODS = np.arange(_RATE // 820, _RATE // 48)
_IS_LOW = _PERIODS > _RATE / _LOW_PITCH_HZ
# A first formant rings at over 500 Hz too, but not as purely as so high a voice does.
_LEAST_MATCH = np.where(_PERIODS < _RATE / 500, 0.95, 0.5)
# Every multiple of the period matches too, so each octave down must match this much better. The
# longer window flatters the lowest voices.
_COSTS = 0.06 * np.log2(_PERIODS) + 0.2 * _IS_LOW

# Even the loudest sound above 4 kHz is this far under that just below, if a telephone cut it off.
_CUT_OFF_DB, _ABOVE, _BELOW = 40, slice(17, None), slice(12, 15)


def burst_spectrum(samples: Array, bursts_ms: Array, vowels_ms: Array) -> tuple[Array, Array]:
    """The level in dB relative to full scale, and the centre of gravity in Hz, of each burst."""
    lengths = np.clip(vowels_ms - bursts_ms, _SHORTEST_BURST_MS, _BURST_MS)[:, None]
    # Flat from the burst on, with ramps of 1 ms, since a bell would hide the click itself.
    ms = np.arange((_BURST_MS + 2) * SAMPLES_PER_MS) / SAMPLES_PER_MS
    windows = np.sin(np.pi / 2 * np.minimum(ms, lengths + 2 - ms).clip(0, 1)) ** 2
    pieces = _pieces(samples, bursts_ms - 1, len(ms))
    hertz = frequencies(_BURST_FFT)
    power = abs(np.fft.rfft(pieces * windows, _BURST_FFT)) ** 2 * (hertz >= _LOWEST_HZ)
    total = power.sum(axis=1)
    level = decibels(2 * total / _BURST_FFT / (windows**2).sum(axis=1))
    return level, power @ hertz / np.where(total > 0, total, np.nan)


def first_pitch(samples: Array, vowels_ms: Array) -> Array:
    """f0 in Hz over the start of each vowel, by autocorrelation; NaN where it is not periodic."""
    short, long = (_matches(samples, vowels_ms, ms) for ms in (_PITCH_MS, _LOW_PITCH_MS))
    left, middle, right = (
        np.where(_IS_LOW, long[:, _PERIODS + step], short[:, _PERIODS + step])
        for step in (-1, 0, 1)
    )
    peaks = (middle > left) & (middle >= right) & (middle > _LEAST_MATCH)
    merit = np.minimum(middle, 1) - _COSTS
    best = np.where(peaks, merit, -np.inf).argmax(axis=1)
    vertex = (right - left) / np.where(peaks, 2 * (2 * middle - left - right), np.nan)
    return np.asarray(_RATE / (_PERIODS + vertex)[np.arange(len(best)), best])


def is_narrow(excerpt: Excerpt) -> bool:
    """Whether an excerpt has no sound above 4 kHz."""
    loudest = excerpt["coarse"][4:-4].max(axis=0, initial=-np.inf)
    return bool(loudest[_ABOVE].max() < loudest[_BELOW].max() - _CUT_OFF_DB)


def _matches(samples: Array, starts_ms: Array, length_ms: int) -> Array:
    """How like itself each piece is at each lag, after Boersma (1993)."""
    window, weights, own = _pitch_window(length_ms)
    pieces = _pieces(samples, starts_ms, len(window)) * window
    spectra = np.fft.rfft(pieces, _PITCH_FFT)[:, : len(weights)]
    sums = np.fft.irfft((spectra.real**2 + spectra.imag**2) * weights)[:, : len(own)]
    return np.asarray(sums / (sums[:, :1] + 1e-30) / own)


@cache
def _pitch_window(length_ms: int) -> tuple[Array, Array, Array]:
    """A window, the weight of each frequency, and how like itself the window is at each lag."""
    window = np.hanning(length_ms * SAMPLES_PER_MS)
    hertz = frequencies(_PITCH_FFT)[: _PITCH_FFT // 4 + 1]
    sums = np.fft.irfft(abs(np.fft.rfft(window, _PITCH_FFT)[: len(hertz)]) ** 2)
    # The lowest harmonics keep their shape while the formants move.
    return window, (hertz > 40) / (1 + (hertz / 700) ** 4), sums[: _PERIODS[-1] + 2] / sums[0]


def _pieces(samples: Array, starts_ms: Array, length: int) -> Array:
    firsts = np.rint(starts_ms * SAMPLES_PER_MS).astype(int)
    pieces = samples.take(firsts[:, None] + np.arange(length), mode="clip").astype(float)
    return np.asarray(pieces - pieces.mean(axis=1, keepdims=True))
