"""The numbers that describe one event, in the manner of Malfante et al. 2018.

The same statistics, entropies and measures of shape are taken of the waveform, of its spectrum and
of the spectrum of that spectrum. Band ratios and the growth of the envelope complete them. None
depends on the gain of the instrument.
"""

from itertools import pairwise

import numpy as np

from plosive._types import Array
from plosive.seismic.filters import HIGHEST_SHARE, LOWEST_HZ, TINY, band_passed
from plosive.seismic.traces import Trace

DESCRIPTOR_COUNT = 48

_NOISE_BANDS = 12
_NOISE_SECONDS = 4.0
_SIGNAL_SECONDS = 15.0
# Below this many Hz, ocean waves fill the records of broadband sensors.
_MICROSEISM_HZ = 1.0
# Where the band ratios divide the spectrum, as shares of the sample rate: 2, 4 and 8 Hz at 50 Hz.
_SPLITS = (0.04, 0.08, 0.16)


def describe(trace: Trace, onset: float, seconds: float) -> Array:
    """The (DESCRIPTOR_COUNT,) descriptors of the `seconds` that follow `onset` in `trace`.

    What the trace lacks of that window counts as silence.
    """
    length = round(seconds * trace.sample_rate)
    transform = _denoised_transform(trace, trace.index(onset), length)
    waveform, spectrum = np.fft.irfft(transform, length), np.abs(transform)
    domains = waveform, spectrum, np.abs(np.fft.rfft(spectrum - spectrum.mean()))
    below = np.interp(_SPLITS, np.fft.rfftfreq(length), _accumulated(spectrum))
    band_ratios = np.log((below + 0.01) / (1.01 - below))
    reached = np.searchsorted(_accumulated(waveform), [0.1, 0.5, 0.9]) / trace.sample_rate
    return np.concatenate([*map(_statistics, domains), band_ratios, np.log(reached + 0.5)])


def _denoised_transform(trace: Trace, onset: int, length: int) -> Array:
    """The window's Fourier transform, damped in the bands that were as loud before the onset.

    Otherwise a weak event is described by its station's noise, and the station is what is learnt.
    """
    rate = trace.sample_rate
    highest = HIGHEST_SHARE * rate
    edges = np.geomspace(LOWEST_HZ, highest, _NOISE_BANDS + 1)
    filtered = band_passed(trace, [(_MICROSEISM_HZ, highest), *pairwise(edges)])
    waveform, energy = filtered[0, onset : onset + length], filtered[1:] ** 2 + TINY
    # The last 0.2 s may hold a beginning that came before the trigger noticed.
    before = energy[
        :, max(onset - round(_NOISE_SECONDS * rate), 0) : max(onset - round(0.2 * rate), 1)
    ]
    after = energy[:, onset : onset + length]
    noise = np.minimum(before.mean(axis=1), after.mean(axis=1))
    signal = after[:, : round(_SIGNAL_SECONDS * rate)].mean(axis=1)
    gains = np.maximum(1 - noise / signal, 0.05)
    frequencies = np.maximum(np.fft.rfftfreq(length, 1 / rate), LOWEST_HZ)
    centres = np.sqrt(edges[:-1] * edges[1:])
    transform: Array = np.fft.rfft(waveform, length)
    transform *= np.interp(np.log(frequencies), np.log(centres), gains)
    return transform


def _accumulated(values: Array) -> Array:
    """The share of the energy that lies up to each place."""
    energy = np.cumsum(values**2 + TINY)
    return np.asarray(energy / energy[-1])


def _statistics(values: Array) -> Array:
    """Fourteen descriptors of one domain. Logarithms tame those with long tails."""
    values = values / np.sqrt(np.mean(values**2) + TINY)
    shares = (values**2 + TINY) / np.sum(values**2 + TINY)
    places = np.linspace(0, 1, len(values))
    counts = np.histogram(values, 30)[0]
    size = np.abs(values) + TINY
    return np.array(
        [
            *_moments(values, np.full(len(values), 1 / len(values)))[1:],
            *_moments(places, shares),
            *_entropies(counts[counts > 0] / len(values)),
            *_entropies(shares),
            np.log(size.max()),
            places[size.argmax()],
            np.sqrt(np.mean(size > 0.3 * size.max())),
        ]
    )


def _moments(values: Array, weights: Array) -> tuple[float, float, float, float]:
    """Mean, spread, skewness and kurtosis."""
    mean = weights @ values
    spread = np.sqrt(weights @ (values - mean) ** 2 + TINY)
    standard = (values - mean) / spread
    return mean, spread, np.arcsinh(weights @ standard**3), np.log(weights @ standard**4 + TINY)


def _entropies(shares: Array) -> tuple[float, float]:
    """Shannon's entropy, and Rényi's of order 2."""
    return -shares @ np.log(shares), -np.log(shares @ shares)
