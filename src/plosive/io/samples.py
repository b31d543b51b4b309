"""Checking samples and mixing channels, for arrays and files alike."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from plosive._errors import PlosiveError, UsageError
from plosive._types import Array

MIN_SAMPLE_RATE = 8_000
MAX_SAMPLE_RATE = 768_000
BLOCK_SAMPLES = 1 << 18

_MAX_CHANNELS = 1024
_MAX_AMPLITUDE = 1e12  # The energy of anything louder overflows float32.
_OPPOSED = -0.3  # Channels correlated below this would largely cancel.
_SAME_SIGNAL = 0.9
_SILENT = 1e-4  # Share of the loudest channel's power.


def check_sample_rate(rate: float) -> int:
    """`rate` as whole hertz, if it is one at which speech can be analysed."""
    if not isinstance(rate, Real) or not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        raise PlosiveError(
            f"the sample rate must be {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz, not {rate!r}"
        )
    if rate != int(rate):
        raise PlosiveError(f"the sample rate must be a whole number of hertz, not {rate}")
    return int(rate)


def check_channel(channel: int | None, channels: int) -> None:
    """Raise unless `channel` is None or counts, from 1, one of `channels`."""
    if channel is not None and channel < 1:
        raise UsageError(f"channels count from 1, so there is no channel {channel}")
    if channel is not None and channel > channels:
        raise PlosiveError(f"no channel {channel}: the audio has only {channels}")


def to_mono(samples: ArrayLike, *, channel: int | None = None) -> Array:
    """Samples (n,) or (n, channels), integer or float, as float32 (n,) with full scale at 1.

    `channel` counts from 1. Without it the channels are mixed by `mixing_weights`.
    """
    frames = _as_float(np.asarray(samples))
    if frames.ndim == 1:
        frames = frames[:, None]
    if frames.ndim != 2 or not 0 < frames.shape[1] <= _MAX_CHANNELS:
        raise PlosiveError(f"samples must have shape (n,) or (n, channels), not {frames.shape}")
    channels = frames.shape[1]
    check_channel(channel, channels)
    if channel is not None or channels == 1:
        return checked(frames[:, (channel or 1) - 1])
    step = BLOCK_SAMPLES // channels
    blocks = (frames[start : start + step] for start in range(0, len(frames), step))
    weights = mixing_weights(blocks, channels)
    return checked(frames) @ weights


def checked(samples: Array) -> Array:
    """`samples`, contiguous, if all of them are numbers that audio can hold."""
    samples = np.ascontiguousarray(samples)
    if samples.size and not -_MAX_AMPLITUDE < samples.min() <= samples.max() < _MAX_AMPLITUDE:
        raise PlosiveError("the audio holds samples that are NaN, infinite or far out of range")
    return samples


def mixing_weights(blocks: Iterable[Array], channels: int) -> Array:
    """Weights (channels,) of a mean in which no channel cancels or dilutes another.

    One set serves a whole recording, since a change of weights would sound like a burst.
    `blocks`, each (n, channels), are read only until the channels prove to be one signal.
    """
    covariance = np.zeros((channels, channels))
    correlation = np.ones(channels)
    for block in blocks:
        # Differences are blind to a DC offset and nearly so to mains hum.
        change = np.diff(checked(block), axis=0)
        covariance += change.T @ change
        power = covariance.diagonal()
        loudest = power.argmax()
        correlation = covariance[loudest] / np.sqrt(power * power[loudest] + 1e-60)
        if (np.abs(correlation) > _SAME_SIGNAL).all():
            break
    power = covariance.diagonal()
    sounding = np.count_nonzero(power >= _SILENT * power.max())
    return (np.where(correlation < _OPPOSED, -1, 1) / sounding).astype(np.float32)


def _as_float(samples: Array) -> Array:
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if kind not in "fiu":
        raise PlosiveError(f"samples must be integers or floats, not {samples.dtype}")
    with np.errstate(over="ignore"):
        floats = samples.astype(np.float32, copy=False)
    if kind == "f":
        return floats
    # No audio has 64-bit integers: these are 16-bit samples that went through a Python list.
    full_scale = 2.0 ** (15 if bits == 64 else bits - 1)
    return floats / full_scale - (kind == "u")
