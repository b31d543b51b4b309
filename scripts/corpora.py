"""The speech that bundled models may learn from, with its alignments and Praat's pitch."""

import zlib
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import parselmouth

from plosive._types import Array
from plosive.detection.stream import resample
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS
from plosive.io.audio import read_audio
from plosive.io.corpus import Utterance, find_utterances
from plosive.io.tiers import Mark
from plosive.labels.phones import as_ipa

# Each set's share of the training examples. LibriSpeech has the most trustworthy phones.
SHARES = {
    "librispeech": 0.34,
    "commonvoice": 0.44,
    "commands-english": 0.06,
    "commands-arabic": 0.04,
    "prompts": 0.03,
    "russian": 0.04,
    "speechocean": 0.05,
}
CREDIT = {
    "data": "LibriSpeech, Common Voice, Speech Commands, Arabic Speech Commands, Asterisk's "
    "prompts, festvox-ru, speechocean762 and ESC-10; the card beside the models gives the credits",
    "labels": "model-labelled",
}
# One speaker in this many is never trained on, and gives the thresholds and probabilities.
HELD_OUT_EVERY = 10
# Pitch needs only the lowest harmonics, and is much faster at this rate.
PITCH_RATE = 2000


@dataclass(frozen=True)
class Recording:
    """Samples at 16 kHz. `pitch` has a value in Hz for each millisecond, and 0 where unvoiced.

    `words` holds the phones of each word, in IPA. `doubtful` are the indices of those words whose
    phones may well be wrong.
    """

    corpus: str
    speaker: str
    samples: Array
    words: tuple[tuple[Mark, ...], ...]
    doubtful: tuple[int, ...]
    pitch: Array

    @property
    def english(self) -> bool:
        spoken_in_english = ("librispeech", "commands-english", "speechocean")
        return self.corpus in spoken_in_english or self.speaker.startswith("en-")

    @property
    def held_out(self) -> bool:
        return is_held_out(self.corpus, self.speaker)


def is_held_out(corpus: str, speaker: str) -> bool:
    one_voice = corpus in ("prompts", "russian")
    return not one_voice and zlib.crc32(speaker.encode()) % HELD_OUT_EVERY == 0


def read_recordings(data: Path) -> Iterator[Recording]:
    """Every may-ship recording below `data`."""
    for corpus in SHARES:
        yield from (read_recording(corpus, own) for own in find_utterances(data / corpus))


def read_recording(corpus: str, utterance: Utterance) -> Recording:
    samples = resample(*read_audio(utterance.audio), SAMPLE_RATE)
    samples = samples[: len(samples) - len(samples) % SAMPLES_PER_MS]
    annotation = utterance.annotation()
    tier = annotation.tier("phones").marks
    # With no tier of words, whatever lies between two pauses is one.
    words = own.marks if (own := annotation.find("words")) else [m for m in tier if not m.label]
    starts = [word.start for word in words]
    phones = [
        replace(mark, label=as_ipa(mark.label, "arpabet")) if mark.label.isupper() else mark
        for mark in tier
        if mark.label
    ]
    groups = groupby(phones, lambda mark: bisect(starts, (mark.start + mark.end) / 2) - 1)
    places, grouped = zip(*((place, tuple(group)) for place, group in groups), strict=True)
    return Recording(
        corpus,
        utterance.audio.stem if corpus == "speechocean" else utterance.speaker,
        samples,
        grouped,
        # The first aligner did not know how these are pronounced.
        tuple(i for i, place in enumerate(places) if words and words[place].label.endswith("*")),
        pitch_of(samples),
    )


def read_noises(data: Path) -> list[Array]:
    return [resample(*read_audio(p), SAMPLE_RATE) for p in sorted((data / "noise").glob("*.flac"))]


def pitch_of(samples: Array) -> Array:
    """Praat's autocorrelation pitch (Boersma 1993), set to hear faint voice bars too."""
    sound = parselmouth.Sound(resample(samples, SAMPLE_RATE, PITCH_RATE), PITCH_RATE)
    pitch = sound.to_pitch_ac(0.005, 70, 6, silence_threshold=0.008, pitch_ceiling=500)
    seconds = np.arange(len(samples) // SAMPLES_PER_MS) / 1000
    frames = np.rint((seconds - pitch.x1) / pitch.dx).astype(int)
    return pitch.selected_array["frequency"].take(frames, mode="clip").astype(np.float16)
