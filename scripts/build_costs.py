"""Fit the costs of the grammars, on the training speakers whom the bundled models never heard.

python scripts/build_costs.py "$PLOSIVE_DATA" build/

Their sentences are aligned with texts that have slips in them, some after talk that has no text.
Their words are cut out and read as lists, by spelling alone, with skips, repeats and words that
the list lacks. Each cost in turn is made larger and smaller for as long as more boundaries and
names come out right.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from build_models import arguments, bundle
from corpora import Recording, is_held_out, read_recording
from realigning import as_word, realigned

import plosive
from plosive._types import Array
from plosive.decoding.aligning import align
from plosive.decoding.scores import Costs, phone_model
from plosive.decoding.words import Turn, Word
from plosive.features.spectra import SAMPLE_RATE
from plosive.io.corpus import find_utterances
from plosive.io.tiers import Mark
from plosive.speech.audio import Samples
from plosive.speech.degradation import degrade

CORPORA, SENTENCES, LISTS = ("librispeech", "commonvoice"), 40, 70
# The factor by which a cost is changed, and the gain that is more than chance.
FACTOR, LEAST_GAIN = 1.6, 0.004
# These costs are in the grammars of texts alone, and of lists alone.
OF_TEXTS, OF_LISTS = ("other", "stray", "skip"), ("remark", "aside", "slip", "switch")
# Each kind of slip is in one list of this many.
SLIPS_IN = 2
# A wrong name is this much worse than none.
WRONG = 3
PAUSE, SHORTEST_WORD = 0.5, 0.3


class Sentence(NamedTuple):
    """A recording, a text of it with slips, and the phones that the text has right."""

    samples: Array
    text: tuple[Word, ...]
    phones: list[Mark]


class Reading(NamedTuple):
    """A recording of a list, the list, and each take that should be named."""

    samples: Array
    words: list[str]
    takes: list[Mark]


def sentence(
    recording: Recording, others: Sequence[Recording], rng: np.random.Generator
) -> Sentence:
    text, phones = [], []
    for word in recording.words:
        stranger = others[rng.integers(len(others))].words[0]
        slip = rng.choice(["", "dropped", "changed", "added"], p=[0.88, 0.04, 0.04, 0.04])
        text += [as_word(stranger)] * (slip in ("changed", "added"))
        if slip in ("", "added"):
            text.append(as_word(word))
            phones += word
    talk = others[rng.integers(len(others))].samples[: 5 * SAMPLE_RATE * (rng.random() < 0.5)]
    talk, shift = (
        talk * recording.samples.std() / (talk.std() if len(talk) else 1),
        len(talk) / SAMPLE_RATE,
    )
    phones = [Mark(phone.start + shift, phone.end + shift, phone.label) for phone in phones]
    return Sentence(degrade(np.concatenate([talk, recording.samples]), rng), tuple(text), phones)


def reading(recording: Recording, words: Sequence[Mark], rng: np.random.Generator) -> Reading:
    skipped, repeated, unlisted = rng.choice(SLIPS_IN * len(words), 3, replace=False).tolist()
    pieces, takes, time = [], [], 0.0
    for index in sorted(
        [*({*range(len(words))} - {skipped}), *[repeated] * (repeated < len(words))]
    ):
        word = words[index]
        piece = recording.samples[round(word.start * SAMPLE_RATE) : round(word.end * SAMPLE_RATE)]
        ramp = np.minimum(np.arange(len(piece)) / 160, 1, dtype=np.float32)
        pieces.append(np.pad(piece * ramp * ramp[::-1], (round(PAUSE * SAMPLE_RATE), 0)))
        start, time = time + PAUSE, time + len(pieces[-1]) / SAMPLE_RATE
        takes.append(Mark(start, time, word.label * (index != unlisted)))
    samples = degrade(np.pad(np.concatenate(pieces), (0, SAMPLE_RATE // 2)), rng)
    return Reading(samples, [w.label for i, w in enumerate(words) if i != unlisted], takes)


def held_out(data: Path) -> Iterator[tuple[Recording, list[Mark]]]:
    """Each recording, and those of its words that are long enough to stand alone."""
    for corpus in CORPORA:
        for utterance in find_utterances(data / corpus):
            if is_held_out(corpus, utterance.speaker):
                marks = utterance.annotation().tier("words").marks
                long = {m.label: m for m in marks if m.label and m.end - m.start > SHORTEST_WORD}
                words = sorted(long.values(), key=lambda mark: mark.start)
                yield realigned(read_recording(corpus, utterance), phone_model()), words[:8]


def aligned_rightly(own: Sentence) -> list[bool]:
    (alignment,) = align(Samples(own.samples, SAMPLE_RATE), [Turn(own.text)])
    return [
        any(m.label == phone.label and abs(m.start - phone.start) <= 0.02 for m in alignment.phones)
        for phone in own.phones
    ]


def named_rightly(own: Reading) -> list[float]:
    try:
        rows = plosive.measure(own.samples, sample_rate=SAMPLE_RATE, words=own.words)
    except plosive.PlosiveError:
        rows = []
    rows = [row for row in rows if row.start is not None]
    names = (
        [r.word for r in rows if r.start < take.end and take.start < r.end] for take in own.takes
    )
    return [
        (take.label in found) - WRONG * (len(found) - (take.label in found))
        for take, found in zip(own.takes, names, strict=True)
    ]


def use(costs: Costs) -> None:
    bundle(replace(phone_model(), costs=costs).to_file())
    phone_model.cache_clear()


def build(data: Path, folder: Path) -> None:
    warnings.simplefilter("ignore")
    rng, pairs = np.random.default_rng(0), list(held_out(data))
    pairs = [pairs[index] for index in rng.permutation(len(pairs))]
    recordings = [recording for recording, _ in pairs]
    sentences = [sentence(own, recordings, rng) for own in recordings[:SENTENCES]]
    readings = [reading(*pair, rng) for pair in pairs if len(pair[1]) >= 5][:LISTS]

    @cache
    def boundaries(costs: Costs) -> float:
        use(costs)
        return float(np.mean([right for own in sentences for right in aligned_rightly(own)]))

    @cache
    def names(costs: Costs) -> float:
        use(costs)
        return float(np.mean([right for own in readings for right in named_rightly(own)]))

    def merit(costs: Costs) -> float:
        """Neither kind of recording is heard again for a cost that cannot change it."""
        for_texts, for_lists = (
            replace(costs, **dict.fromkeys(own, 1.0)) for own in (OF_LISTS, OF_TEXTS)
        )
        return boundaries(for_texts) + names(for_lists) / 2

    best = Costs()
    for name in asdict(best):
        for factor in (FACTOR, 1 / FACTOR):
            while True:
                tried = replace(best, **{name: round(getattr(best, name) * factor, 3)})
                print(name, getattr(tried, name), f"{merit(tried) - merit(best):+.4f}", flush=True)
                if merit(tried) < merit(best) + LEAST_GAIN:
                    break
                best = tried
            if getattr(best, name) != getattr(Costs(), name):
                break
    use(best)
    print(best)


if __name__ == "__main__":
    build(**arguments(__doc__))
