"""Audio with a label for each millisecond, so that cutting and joining keep the two in step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr

from plosive._types import Array
from plosive.decoding.phone_classes import CLASSES, MANNERS, classes_of
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS

UNKNOWN = -1
SILENCE = CLASSES[""]
VOICELESS = [CLASSES[name] for name in ("p", "t", "k", "tʃ", "ts", "f", "θ", "s", "ʃ", "x")]

# The columns of a clip's labels. BURST is 1 on the first millisecond of a release.
PHONE, VOICED, PHASE, PLACE, BURST = range(5)


def phone_class(ipa: str) -> int:
    """A diphthong that has no class goes with its first vowel. Other sequences are unknown."""
    first, *others = classes_of(ipa) or [UNKNOWN if ipa else SILENCE]
    return first if not others or manner_of(first) == "vowel" else UNKNOWN


def manner_of(phone: int) -> str:
    return "unknown" if phone == UNKNOWN else str(MANNERS[phone])


def place_of(stop: int) -> int:
    """0 for labial, 1 for dental and alveolar, 2 for velar."""
    return (stop - CLASSES["p"]) % 3


def runs(values: Array) -> Array:
    """The start and end `(n, 2)` of each run of equal values."""
    edges = np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])
    return np.column_stack([edges[:-1], edges[1:]])


def run_length(mask: Array) -> int:
    """How many values are true from the first on."""
    return len(mask) if mask.all() else int(mask.argmin())


@dataclass(frozen=True)
class Clip:
    """Samples at 16 kHz, and `labels` `(milliseconds, 5)`. Lengths and indices are in ms."""

    samples: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    def cut(self, start: int, end: int) -> "Clip":
        """A copy of a part."""
        start = max(start, 0)
        samples = self.samples[start * SAMPLES_PER_MS : end * SAMPLES_PER_MS]
        return Clip(samples.copy(), self.labels[start:end].copy())

    @cached_property
    def loudness(self) -> float:
        return float(self.samples.std())

    @property
    def bursts(self) -> Array:
        return np.flatnonzero(self.labels[:, BURST] == 1)

    def amplify(self, times_ms: Sequence[float], gains: Sequence[float]) -> None:
        """In place, from the first of the times to the last, with a gain that glides between."""
        first = max(round(times_ms[0] * SAMPLES_PER_MS), 0)
        part = self.samples[first : max(round(times_ms[-1] * SAMPLES_PER_MS), 0)]
        part *= np.interp((first + np.arange(len(part))) / SAMPLES_PER_MS, times_ms, gains)

    def at_speed(self, speed: float) -> "Clip":
        samples = soxr.resample(self.samples, SAMPLE_RATE * speed, SAMPLE_RATE, "MQ")
        count = len(samples) // SAMPLES_PER_MS
        labels = self.labels.take(np.rint(np.arange(count) * speed).astype(int), 0, mode="clip")
        labels[labels[:, BURST] == 1, BURST] = 0
        bursts = np.rint(self.bursts / speed).astype(int)
        labels[bursts[bursts < count], BURST] = 1
        return Clip(samples[: count * SAMPLES_PER_MS], labels)


def pause(duration_ms: int) -> Clip:
    """Digital silence."""
    labels = np.zeros((duration_ms, 5), np.int8)
    labels[:, PLACE] = UNKNOWN
    return Clip(np.zeros(duration_ms * SAMPLES_PER_MS, np.float32), labels)


def joined(clips: Sequence[Clip]) -> Clip:
    return Clip(
        np.concatenate([clip.samples for clip in clips]),
        np.concatenate([clip.labels for clip in clips]),
    )
