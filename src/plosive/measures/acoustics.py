"""The spectrum of a burst and the pitch of a vowel, straight from the samples."""

import numpy as np

from plosive._types import Array
from plosive.detection.representation import Excerpt
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS, decibels, frequencies

_BURST_MS, _SHORTEST_BURST_MS = 10, 5
# Below this lie the voice bar and the puff of air on the microphone.
_LOWEST_HZ = 400
_BURST_FFT = 256

# Pitch is taken over this long, or over half as long again where that holds too few periods.
_PITCH_MS, _LOW_PITCH_HZ = 40, 65
_PITCH_FFT = 2048
_PERIODS = np.arange(SAMPLE_RATE // 820, SAMPLE_RATE // 48)
_PERIODIC = 0.5
# Every multiple of the period matches too, so each octave down must match this much better.
_OCTAVE_COST = 0.06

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
    matches = _matches(samples, vowels_ms, _PITCH_MS)
    low = SAMPLE_RATE // _LOW_PITCH_HZ
    matches[:, low:] = _matches(samples, vowels_ms, 3 * _PITCH_MS // 2 + 4)[:, low:]
    left, middle, right = (matches[:, _PERIODS + step] for step in (-1, 0, 1))
    peaks = (middle > left) & (middle >= right) & (middle > _PERIODIC)
    merit = np.minimum(middle, 1) - _OCTAVE_COST * np.log2(_PERIODS)
    best = np.where(peaks, merit, -np.inf).argmax(axis=1)
    vertex = (right - left) / np.where(peaks, 2 * (2 * middle - left - right), np.nan)
    return np.asarray(SAMPLE_RATE / (_PERIODS + vertex)[np.arange(len(best)), best])


def is_narrow(excerpt: Excerpt) -> bool:
    """Whether an excerpt has no sound above 4 kHz."""
    loudest = excerpt["coarse"][4:-4].max(axis=0, initial=-np.inf)
    return bool(loudest[_ABOVE].max() < loudest[_BELOW].max() - _CUT_OFF_DB)


def _matches(samples: Array, starts_ms: Array, length_ms: int) -> Array:
    """How like itself each piece is at each lag, after Boersma (1993)."""
    window = np.hanning(length_ms * SAMPLES_PER_MS)
    pieces = np.vstack([_pieces(samples, starts_ms, len(window)) * window, window])
    power = abs(np.fft.rfft(pieces, _PITCH_FFT)) ** 2
    hertz = frequencies(_PITCH_FFT)
    # The lowest harmonics keep their shape while the formants move.
    power[:-1] *= (hertz > 40) / (1 + (hertz / 700) ** 4)
    sums = np.fft.irfft(power)[:, : _PERIODS[-1] + 2]
    return np.asarray(sums[:-1] / (sums[:-1, :1] + 1e-30) / (sums[-1] / sums[-1, 0]))


def _pieces(samples: Array, starts_ms: Array, length: int) -> Array:
    firsts = np.rint(starts_ms * SAMPLES_PER_MS).astype(int)
    pieces = samples.take(firsts[:, None] + np.arange(length), mode="clip").astype(float)
    return np.asarray(pieces - pieces.mean(axis=1, keepdims=True))
