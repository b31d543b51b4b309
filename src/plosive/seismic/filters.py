"""Resampling and band-pass filters that leave the edges of a segment untapered.

They are written in NumPy since `scipy.signal` takes longer to import than hours take to filter.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from plosive._types import Array
from plosive.seismic.segments import Segment

LOWEST_HZ = 0.5
# The highest frequency in use, as a share of the sample rate.
HIGHEST_SHARE = 0.4

# Keeps ratios of energy finite, and lies far below ground motion in any unit.
TINY = 1e-100

_POLES = np.exp(1j * np.pi * (2 * np.arange(4) + 5) / 8)  # fourth-order Butterworth
_SETTLING_SECONDS = 10.0


def resampled(segment: Segment, sample_rate: float) -> Segment:
    """`segment` at another rate, in double precision and about a mean of zero."""
    samples = segment.samples.astype(np.float64)
    samples -= samples.mean()
    if segment.sample_rate != sample_rate:
        import soxr

        # The resampler takes the outside for zeros; without this line it would ring at each end.
        ends = samples[0], samples[-1]
        samples -= np.linspace(*ends, len(samples))
        samples = soxr.resample(samples, segment.sample_rate, sample_rate, quality="VHQ")
        samples += np.linspace(*ends, len(samples))
    return replace(segment, sample_rate=sample_rate, samples=samples)


def band_passed(segment: Segment, bands: Sequence[tuple[float, float]]) -> Array:
    """`segment` through a Butterworth filter for each band in Hz, shape (bands, samples).

    The filters are causal, so a strong onset casts nothing before itself. They settle on a
    mirror image of the first seconds.
    """
    lead = round(_SETTLING_SECONDS * segment.sample_rate)
    padded = np.pad(segment.samples, lead, mode="reflect", reflect_type="odd")
    size = fast_size(len(padded))
    spectrum = np.fft.rfft(padded, size)
    passed = spectrum * _responses(size, segment.sample_rate, tuple(bands))
    return np.fft.irfft(passed, size)[:, lead : lead + len(segment.samples)]


def fast_size(length: int) -> int:
    """A size of at least `length` that is quick to transform. Few are used, so filters recur."""
    power = 1 << max((length - 1).bit_length() - 3, 0)
    return next(factor * power for factor in (5, 6, 8) if factor * power >= length)


@lru_cache(maxsize=16)
def _responses(size: int, sample_rate: float, bands: tuple[tuple[float, float], ...]) -> Array:
    """The bilinear transform of each filter, at the frequencies of a spectrum of `size` samples."""
    s = 1j * np.tan(np.pi * np.fft.rfftfreq(size))
    low, high = np.tan(np.pi * np.array(bands) / sample_rate).T[:, :, None]
    stages = [s * high / ((s - low * pole) * (s - high * pole)) for pole in _POLES]
    return np.asarray(np.prod(stages, axis=0))
