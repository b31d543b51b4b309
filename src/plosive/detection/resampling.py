"""Changing a sample rate with soxr, or in NumPy where soxr has no wheel: on Windows for ARM."""

import math

import numpy as np

from plosive._types import Array

# Like soxr, pass all up to this share of the lower Nyquist frequency, and nothing above that one.
_PASSBAND = 0.913


def at_rate(samples: Array, rate: int, new_rate: int) -> Array:
    """`samples` (n,) at `new_rate`, as if silence lay beyond their ends."""
    try:
        import soxr
    except ImportError:
        return _by_spectrum(samples, rate, new_rate)
    resampled: Array = soxr.resample(samples, rate, new_rate)
    return resampled


def _by_spectrum(samples: Array, rate: int, new_rate: int) -> Array:
    # The padding is whole at both rates, and keeps the end from wrapping round to the start.
    step = rate // math.gcd(rate, new_rate)
    size = step << math.ceil(math.log2(max((len(samples) + rate // 50) / step, 1)))
    new_size = size * new_rate // rate
    spectrum = np.fft.rfft(samples, size)[: new_size // 2 + 1]
    share = np.arange(len(spectrum)) / (min(size, new_size) / 2)
    slope = np.clip((share - _PASSBAND) / (1 - _PASSBAND), 0, 1)
    resampled = np.fft.irfft(spectrum * np.cos(np.pi / 2 * slope) ** 2, new_size) * new_rate / rate
    return resampled[: round(len(samples) * new_rate / rate)].astype(samples.dtype)
