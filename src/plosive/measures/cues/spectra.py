"""Multitaper spectra (Thomson 1982), and their moments (Forrest and others 1988)."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.measures.cues.stretch import Stretch, decibels

# Above this lies nothing that anyone hears, but often the noise of a converter.
HIGHEST_HZ = 20_000
# The tapers are found at this length, and stretched to any other.
_TAPER_POINTS = 128


class Spectrum(NamedTuple):
    """The moments of a power spectrum, its highest point, and its level in dB under full scale."""

    centre_hz: float
    spread_hz: float
    skew: float
    kurtosis: float
    peak_hz: float
    db: float


def multitaper(
    stretch: Stretch, start: float, end: float, lowest_hz: float, half_width: int
) -> Spectrum:
    """The spectrum above a frequency. It is smoothed over `half_width` bins on either side."""
    piece = stretch.around((start + end) / 2, end - start)
    # Padded, so that the peak is found to about 20 Hz.
    size = 1 << max(len(piece), stretch.rate // 20).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / stretch.rate)
    band = slice(*np.searchsorted(hertz, [lowest_hz, HIGHEST_HZ]))
    spectra = np.fft.rfft(piece * slepian_tapers(len(piece), half_width), size)[:, band]
    hertz, power = hertz[band], (spectra.real**2 + spectra.imag**2).mean(axis=0)
    if not (total := power.sum()):
        return Spectrum(*[math.nan] * len(Spectrum._fields))
    centre = power @ hertz / total
    offsets = hertz - centre
    weighted = power / total * offsets**2
    variance = weighted.sum()
    return Spectrum(
        centre,
        math.sqrt(variance),
        weighted @ offsets / variance**1.5,
        weighted @ offsets**2 / variance**2 - 3,
        hertz[power.argmax()],
        float(decibels(2 * total / size)),
    )


@lru_cache(maxsize=256)
def slepian_tapers(length: int, half_width: int) -> Array:
    """The first `2 * half_width - 1` prolate spheroidal sequences, each with an energy of 1."""
    places = (np.arange(length) + 0.5) / length
    # One more point at each end, on the line through the last two, since a taper does not end at 0.
    known = np.pad(_prolates(half_width), ((0, 0), (1, 1)), "reflect", reflect_type="odd")
    grid = (np.arange(-1, _TAPER_POINTS + 1) + 0.5) / _TAPER_POINTS
    tapers = np.array([np.interp(places, grid, taper) for taper in known])
    return np.asarray(tapers / np.linalg.norm(tapers, axis=1, keepdims=True))


@cache
def _prolates(half_width: int) -> Array:
    """They are the eigenvectors of a tridiagonal matrix (Slepian 1978)."""
    n, size = np.arange(_TAPER_POINTS), _TAPER_POINTS
    diagonal = ((size - 1) / 2 - n) ** 2 * np.cos(2 * np.pi * half_width / size)
    matrix = np.diag(diagonal) + np.diag(n[1:] * (size - n[1:]) / 2, -1)
    return np.asarray(np.linalg.eigh(matrix).eigenvectors.T[: -2 * half_width : -1])
