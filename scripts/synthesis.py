"""Syllables made from a source and a filter, whose voice onset time is known exactly."""

from dataclasses import dataclass

import numpy as np

from plosive._types import Array
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS, frequencies
from plosive.measures.training import LabelledStop, StopExample
from plosive.speech.degradation import random_gain

# Each glottal pulse, and each 2 ms of noise, rings in the vocal tract for this many samples.
_GRAIN = 512
_HERTZ = frequencies(_GRAIN).astype(np.float32)
_DELAY = np.exp(-2j * np.pi * _HERTZ / SAMPLE_RATE).astype(np.complex64)
_NOISE_MS = 2


@dataclass(frozen=True)
class _Voice:
    """A speaker: pitch in Hz, the scale of the formants, and the open share of each cycle."""

    f0: float
    size: float
    openness: float


def syllable(
    rng: np.random.Generator, *, lag_ms: float, lead_ms: float = 0, pause: bool = False
) -> StopExample:
    """A stop and a vowel that starts `lag_ms` after the burst, in a random voice.

    Another vowel comes first, unless there is a `pause`. `lead_ms` is the length of prevoicing.
    """
    f0 = np.exp(rng.uniform(np.log(85), np.log(320)))
    voice = _Voice(f0, (f0 / 110) ** 0.2 * rng.uniform(0.92, 1.08), rng.uniform(0.45, 0.85))
    closure = 40 + rng.uniform(70, 150)
    burst = closure + max(rng.uniform(45, 150), lead_ms + rng.uniform(40, 70))
    onset = burst + lag_ms
    end = onset + rng.uniform(70, 220)
    samples = np.zeros(round(end + 100) * SAMPLES_PER_MS, np.float32)

    vowel = _Tract(voice, burst, rng)
    _add_vowel(samples, voice, vowel, onset, end, rng)
    loudness = samples[round(onset * SAMPLES_PER_MS) : round(end * SAMPLES_PER_MS)].std()
    _add_release(samples, vowel, burst, onset, loudness, rng)
    if not pause:
        _add_vowel(samples, voice, _Tract(voice, 0, rng), 40, closure, rng)
        fading = rng.uniform(5, 15) if lead_ms or lag_ms > 35 else rng.uniform(8, 90)
        level = loudness * random_gain(rng, -16, -5)
        _add_voice_bar(samples, voice, closure - 5, burst + 3, level, fading, rng)
    if lead_ms:
        level = loudness * random_gain(rng, -20, -5)
        _add_voice_bar(samples, voice, burst - lead_ms, onset, level, rng.uniform(100, 900), rng)
    samples += rng.standard_normal(len(samples), np.float32) * loudness * random_gain(rng, -65, -45)
    stop = LabelledStop(
        burst,
        vowel=onset,
        closure=np.nan if pause else closure,
        prevoicing=burst - lead_ms if lead_ms else np.nan,
        after_pause=pause,
        prevoiced=bool(lead_ms),
    )
    return StopExample.of(samples * np.float32(0.5 / abs(samples).max()), [stop], f"{f0:.3f} Hz")


def random_syllable(rng: np.random.Generator) -> StopExample:
    """Short lags come as often as long ones, and some of them are prevoiced."""
    lag = np.exp(rng.uniform(np.log(4), np.log(170)))
    lead = np.exp(rng.uniform(np.log(30), np.log(450))) * (lag < 25 and rng.random() < 0.4)
    return syllable(rng, lag_ms=lag, lead_ms=lead, pause=rng.random() < 0.6)


class _Tract:
    """Formants that move from a stop's place, at `release` ms, to a random vowel."""

    def __init__(self, voice: _Voice, release: float, rng: np.random.Generator) -> None:
        higher = np.array([2600, 3500, 4500, 5500]) + rng.normal(0, 150, 4)
        self._start = np.array([rng.uniform(200, 450), rng.uniform(800, 2200), *higher])
        self._target = np.array([rng.uniform(260, 800), rng.uniform(900, 2250), *higher])
        self._widths = np.array([70, 100, 150, 220, 300, 400]) * rng.uniform(0.7, 1.8, 6)
        self._size, self._release, self._pace = voice.size, release, rng.uniform(10, 45)

    def response(self, times: Array, damping: Array) -> Array:
        """`(times, bins)`. An open glottis adds `damping` Hz to the first formant's width."""
        left = np.exp(-np.maximum(times - self._release, 0) / self._pace)[:, None]
        hertz = np.minimum((self._target + (self._start - self._target) * left) * self._size, 7600)
        widths = self._widths + damping[:, None] * np.array([1, 0.3, 0.2, 0, 0, 0])
        return np.asarray(_resonance(hertz, widths).prod(axis=1))


def _resonance(hertz: Array, widths: Array) -> Array:
    """Two poles with unit gain at 0 Hz, along a new last axis."""
    radius = np.exp(-np.pi * widths / SAMPLE_RATE)[..., None].astype(np.float32)
    first = 2 * radius * np.cos(2 * np.pi * hertz / SAMPLE_RATE)[..., None].astype(np.float32)
    return np.asarray((1 - first + radius**2) / (1 - first * _DELAY + radius**2 * _DELAY**2))


def _add_vowel(
    samples: Array, voice: _Voice, tract: _Tract, start: float, end: float, rng: np.random.Generator
) -> None:
    """Its first pulses are weaker, softer and less regular than the rest."""
    period, count = 1000 / voice.f0, int((end - start) * voice.f0 / 700) + 2
    settling = np.exp(-np.arange(count) * period / rng.uniform(3, 25))
    jitter = rng.normal(0, 1, count) * (0.01 + rng.uniform(0, 0.08) * settling)
    periods = period * (1 + rng.uniform(-0.2, 0.1) * settling + jitter)
    openness = voice.openness + (0.98 - voice.openness) * rng.random() * settling
    # A cycle shows in the waveform once the glottis is well open.
    times = start - 0.4 * openness[0] * periods[0] + np.cumsum(periods) - periods[0]
    strength = (1 - rng.uniform(0, 0.85) * settling) * np.clip((end - times) / 12 - 0.3, 0, 1)
    strength *= 1 - rng.uniform(0, 0.6) * np.exp(-(times - start) / 50)
    strength *= np.exp(rng.normal(0, 0.04 + 0.15 * settling))
    phase = np.arange(_GRAIN) / (SAMPLES_PER_MS * openness * periods)[:, None]
    pulses = np.where(phase < 1, 2 * phase - 3 * phase**2, 0)
    pulses -= (phase < 1) * (pulses.sum(axis=1) / (phase < 1).sum(axis=1))[:, None]
    breath = rng.standard_normal(pulses.shape) * (phase < 1) * random_gain(rng, -50, -26)
    softness = settling * rng.choice([0, 1], p=[0.3, 0.7]) * rng.uniform(0, 3)
    corner = (rng.uniform(1200, 6000) * np.exp(-softness))[:, None]
    source = np.fft.rfft(pulses) / (1 + 1j * _HERTZ / corner) + np.fft.rfft(breath)
    spectra = source * strength[:, None] * tract.response(times, 200 * rng.random() * settling)
    _overlap(samples, times[strength > 0], np.fft.irfft(spectra[strength > 0]))


def _add_release(
    samples: Array,
    tract: _Tract,
    burst: float,
    onset: float,
    loudness: float,
    rng: np.random.Generator,
) -> None:
    """A click, frication, aspiration up to the vowel, and sometimes a puff on the microphone."""
    times = np.arange(burst, onset + 20, _NOISE_MS)
    since = times - burst

    def noise(response: Array, envelope: Array, level: float) -> None:
        white = rng.standard_normal((len(times), _NOISE_MS * SAMPLES_PER_MS))
        grains = np.fft.irfft(np.fft.rfft(white, _GRAIN) * response)
        grains *= loudness * level / np.sqrt((grains**2).sum(axis=1).mean() / white.shape[1])
        _overlap(samples, times, grains * envelope[:, None])

    front = _resonance(np.exp(rng.uniform(np.log(500), np.log(6000), 1)), rng.uniform(300, 2500, 1))
    envelope = np.exp(-since / rng.uniform(1.5, 4 + (onset - burst) / 3))
    envelope[rng.integers(len(times) // 3)] += rng.random() * (rng.random() < 0.3)
    noise(front * (1 - rng.uniform(0.3, 1) * _DELAY), envelope, random_gain(rng, -22, -2))
    click = tract.response(times, np.full(len(times), rng.uniform(50, 300)))
    noise(click / (1 + 1j * _HERTZ / 1000), 1.0 * (since == 0), random_gain(rng, -22, 0))

    breath = tract.response(times, np.full(len(times), rng.uniform(100, 600)))
    breath *= (1 - rng.uniform(0.3, 1) * _DELAY) / (1 + 1j * _HERTZ / rng.uniform(400, 4000))
    knots = np.linspace(0, since[-1], 6)
    envelope = np.exp(np.interp(since, knots, rng.normal(0, 0.4, 6)))
    envelope *= np.clip((onset + rng.uniform(-4, 18) - times) / rng.uniform(5, 25), 0, 1)
    noise(breath, envelope * np.minimum(since / rng.uniform(1, 15), 1), random_gain(rng, -30, -7))
    if rng.random() < 0.35:
        rumble = _resonance(rng.uniform(25, 90, 1), rng.uniform(60, 160, 1))
        noise(rumble, np.exp(-since / rng.uniform(4, 40)), random_gain(rng, -18, 3))


def _add_voice_bar(
    samples: Array,
    voice: _Voice,
    start: float,
    end: float,
    level: float,
    fading_ms: float,
    rng: np.random.Generator,
) -> None:
    """The hum of the voice behind closed lips: little but the first two harmonics."""
    ms = np.arange(round((end - start) * SAMPLES_PER_MS)) / SAMPLES_PER_MS
    angle = 2 * np.pi * voice.f0 * rng.uniform(0.8, 1) * ms / 1000
    hum = np.sin(angle) + random_gain(rng, -25, 0) * 120 / voice.f0 * np.sin(
        2 * angle + rng.random() * 6
    )
    envelope = np.exp(-ms / fading_ms) * np.minimum(np.minimum(ms, ms[::-1]) / 5, 1)
    _overlap(samples, np.array([start]), (1.4 * level * hum * envelope)[None])


def _overlap(samples: Array, times: Array, grains: Array) -> None:
    for first, grain in zip(np.rint(times * SAMPLES_PER_MS).astype(int), grains, strict=True):
        samples[first : first + len(grain)] += grain[: len(samples) - first]
