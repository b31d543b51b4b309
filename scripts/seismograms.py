"""Made-up seismic records with known onsets. No real record goes into them.

Scattered waves add up in power. So noise and events are drawn as the power in narrow bands, shape
(bands, steps), and their sum shapes Gaussian noise.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

RATE, STEPS_IN_SECOND = 50, 10
EDGES = np.geomspace(0.8, 22, 17)
HZ = np.sqrt(EDGES[:-1] * EDGES[1:])[:, None]
TIME = np.arange(70 * STEPS_IN_SECOND) / STEPS_IN_SECOND

rng = np.random.default_rng(0)


class Record(NamedTuple):
    samples: np.ndarray
    onsets: np.ndarray


def between(low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def power(decibels: np.ndarray | float) -> np.ndarray:
    return np.exp(decibels * np.log(10) / 10)


def narrow_bands(length: int) -> np.ndarray:
    """Gaussian noise of power 1 in each band, shape (bands, length)."""
    band = np.digitize(np.fft.rfftfreq(length, 1 / RATE), EDGES) - 1
    spectra = np.fft.rfft(rng.normal(size=length)) * (band == np.arange(len(HZ))[:, None])
    motion = np.fft.irfft(spectra)
    return motion / motion.std(axis=1, keepdims=True)


CARRIERS = narrow_bands(2**19)


def wander(steps: int, seconds: float, rows: int = 1) -> np.ndarray:
    """Curves of about size 1 that take `seconds` to change, shape (rows, steps)."""
    place = np.arange(steps) / (seconds * STEPS_IN_SECOND)
    knots = rng.normal(0, 1.2, (rows, int(place[-1]) + 2))
    return np.array([np.interp(place, np.arange(len(row)), row) for row in knots])


def colour(hz: float, octaves: float) -> np.ndarray:
    """The share of each band in a spectrum that peaks at `hz`."""
    shares = (1 + (np.log2(HZ / hz) / octaves) ** 2 / 6) ** -4
    return shares / shares.sum()


def wave(delay: float, rise: float, db_in_second: float) -> np.ndarray:
    """An arrival and its coda, in which the high frequencies die first."""
    after = TIME - delay
    decay = db_in_second * (HZ / 4) ** 0.3 * np.maximum(after - rise, 0)
    return np.clip(after / rise, 0, 1) ** 1.5 * power(-decay)


def lumpy(event: np.ndarray) -> np.ndarray:
    """With the site's resonances and the lumps of a real coda, at a peak power of 1."""
    for delay in rng.uniform(4, 35, rng.poisson(0.7)):  # Reflections
        coda = event[:, round(delay * STEPS_IN_SECOND), None]
        event = event + between(1, 5) * coda * wave(delay, between(0.2, 1.5), between(1, 4))
    lumps = rng.uniform(0.5, 2) * wander(len(TIME), between(0.7, 2.5))
    event = event * power(lumps + rng.normal(0, 3, HZ.shape)) * np.interp(TIME, [50, 70], [1, 0])
    return event / event.sum(axis=0).max()


def distant_earthquake() -> np.ndarray:
    """A P wave with a long coda, and up to 21 s later an S wave that is lower in frequency."""
    hz, octaves, delay = between(2.5, 9), rng.uniform(0.6, 1), rng.uniform(3, 21)
    direct = power(rng.uniform(-8, 6)) * wave(0, between(0.1, 0.8), between(2, 6))
    p = direct + wave(0, between(0.3, 4), between(0.25, 1))
    direct = power(rng.uniform(-8, 5)) * wave(delay, between(0.2, 1.5), between(2, 5))
    s = direct + wave(delay, between(0.5, 5), between(0.6, 1.3))
    s *= power(rng.normal(1, 4)) * colour(hz * rng.uniform(0.55, 0.95), 0.9 * octaves)
    return lumpy(p * colour(hz, octaves) + s)


def low_frequency_event() -> np.ndarray:
    """A brief, brighter onset, and then ringing that may take seconds to build up."""
    hz = between(1.4, 3)
    onset = colour(1.6 * hz, 0.7) * wave(0, between(0.2, 1), between(1.5, 4))
    ringing = colour(hz, rng.uniform(0.35, 0.6)) * wave(0, between(0.5, 7), between(0.7, 1.8))
    if rng.random() < 0.25:  # A deep source has an S wave.
        late = wave(rng.uniform(4, 20), between(0.5, 3), between(0.8, 1.8))
        ringing += power(rng.uniform(-3, 8)) * colour(0.9 * hz, 0.5) * late
    return lumpy(power(rng.uniform(-8, 2)) * onset + ringing)


def local_event(decay: float | None = None) -> np.ndarray:
    """A short event, as a volcano's own are. It falls by `decay` dB a second."""
    hz, octaves, decay = between(1.5, 10), rng.uniform(0.35, 0.9), decay or between(1.1, 10)
    rise = between(0.05, 4 / hz)
    event = colour(hz, octaves) * wave(0, rise, decay)
    if hz > 3 and rng.random() < 0.5:
        s = wave(rng.uniform(2.5, 8) / decay, rise, decay)
        event += power(rng.uniform(0, 9)) * colour(0.75 * hz, octaves) * s
    return lumpy(event)


def any_event() -> np.ndarray:
    kinds: list[Callable[[], np.ndarray]] = [distant_earthquake, low_frequency_event, local_event]
    return kinds[rng.choice(3, p=[0.55, 0.25, 0.2])]()


def tremor() -> np.ndarray:
    envelope = np.interp(np.arange(330 * STEPS_IN_SECOND) / STEPS_IN_SECOND, [300, 330], [1, 0])
    return colour(between(1.5, 6), rng.uniform(0.25, 0.7)) * envelope


def add(ground: np.ndarray, seconds: float, event: np.ndarray) -> None:
    after = ground[:, round(seconds * STEPS_IN_SECOND) :][:, : event.shape[1]]
    after += event[:, : after.shape[1]]


def steady_noise(seconds: float) -> np.ndarray:
    """White, or of another colour, at a power of 1."""
    shares = HZ ** rng.choice([1, rng.uniform(-1.5, 1)])
    return np.tile(shares / shares.sum(), round(seconds * STEPS_IN_SECOND))


def restless_noise(seconds: float) -> np.ndarray:
    """Noise that rings, drifts and comes in gusts and faint bursts, at a mean power of 1."""
    steps = round(seconds * STEPS_IN_SECOND)
    decibels = rng.uniform(-12, 6) * np.log10(HZ) + rng.normal(0, 3, HZ.shape)
    decibels = decibels + rng.uniform(0, 1.5) * wander(steps, 20)
    decibels += rng.uniform(0, 1.2) * wander(steps, 3)
    decibels += rng.uniform(0.5, 2.5) * wander(steps, 3, len(HZ) // 4).repeat(4, axis=0)
    ground = power(decibels)
    ground /= ground.sum(axis=0).mean()
    usual = ground.mean(axis=1, keepdims=True)
    for start in rng.uniform(0, seconds, rng.poisson(seconds / between(25, 150))):
        bands = colour(between(1.5, 15), 1)
        burst = wave(0, between(0.2, 2), between(2, 10))
        add(ground, start, between(1, 4) * usual * bands / bands.max() * burst)
    return ground


def record(
    noise: Callable[[float], np.ndarray],
    events: list[np.ndarray],
    onsets: np.ndarray,
    levels_db: np.ndarray | float,
    tail: float = 50,
) -> Record:
    """The events at their `onsets`, with peaks within 3 dB of `levels_db` over the noise."""
    ground = noise(onsets.max(initial=0) + tail)
    sizes = power(levels_db + rng.uniform(-3, 3, len(events)))
    for onset, size, event in zip(onsets, sizes, events, strict=True):
        add(ground, onset, size * event)
    amplitudes = np.sqrt(ground).repeat(RATE // STEPS_IN_SECOND, axis=1)
    length = amplitudes.shape[1]
    carriers = CARRIERS[:, rng.integers(CARRIERS.shape[1] - length) :][:, :length]
    return Record(np.einsum("bt,bt->t", amplitudes, carriers), onsets)


def spaced(count: int, seconds: float) -> np.ndarray:
    return 60 + np.cumsum(seconds * rng.uniform(0.7, 1.3, count))


def records(rounds: int = 24) -> Iterator[Record]:
    """Lone events, sequences, swarms, foreshocks, tremor and plain noise."""
    for index in range(rounds):
        noise = restless_noise if index % 4 else steady_noise
        for spacing in between(50, 100), between(22, 45), between(12, 22):
            for level in rng.uniform(7, 14), rng.uniform(14, 32):
                yield record(noise, [any_event() for _ in range(15)], spaced(15, spacing), level)
        for level in rng.uniform(6, 30, 12):  # Records cut about one event.
            yield record(noise, [any_event()], rng.uniform(3, 20, 1), level)
        onsets, levels = 60 + np.cumsum(between(6, 120, 15)), 12 + rng.exponential(12, 15)
        yield record(noise, [any_event() for _ in onsets], onsets, levels)
        swarm = [local_event(between(1.2, 3))] * 20
        yield record(noise, swarm, spaced(20, between(9, 16)), between(6, 35))
        onsets = np.add.outer([60, 160], [0, between(5, 15)]).ravel()
        yield record(noise, [local_event() for _ in onsets], onsets, np.tile([10, 45], 2))
        yield record(noise, [tremor()], np.array([100.0]), rng.uniform(10, 32), tail=400)
        yield record(noise, [], np.empty(0), 0, tail=400)
