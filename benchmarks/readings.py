"""Whether `plosive measure --words` gives each token its word, when speakers slip.

No language is given, so the spelling is the guide. --search leaves out the speakers who only
confirm. docs/accuracy.md has the protocol.
"""

import csv
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from setting import data_folder, print_table
from word_lists import RATE, room_noise
from words import share, wanted

import plosive
from plosive.detection.stream import resample
from plosive.io.audio import read_audio
from plosive.io.textgrid import read_textgrid

CARRIER = "now move the _ above the *"


class Outcome(NamedTuple):
    """For one token: whether a row has its word, whether one has another, and is flagged."""

    searched: bool
    right: bool
    wrong: bool
    doubted: bool


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def outcome(searched: bool, word: str, rows: Sequence[plosive.Stop]) -> Outcome:
    words = {row.word for row in rows}
    doubted = any("in doubt" in row.note for row in rows)
    return Outcome(searched, word in words, bool(words - {word}), doubted)


def measured(samples: np.ndarray, **options: object) -> list[plosive.Stop]:
    try:
        rows = plosive.measure(samples, sample_rate=RATE, **options)
    except plosive.PlosiveError:
        return []
    return [row for row in rows if row.burst is not None]


def read_as_one(
    folder: Path, tokens: Sequence[dict[str, str]], searched: bool, **options: object
) -> Iterator[Outcome]:
    """The clips of some tokens, joined by half a second of their own room's noise."""
    rng = np.random.default_rng(0)
    clips = [resample(*read_audio(folder / token["file"]), RATE) for token in tokens]
    pieces = [np.concatenate([clip, room_noise(clip, rng)]) for clip in clips]
    rows = measured(np.concatenate(pieces), **options)
    for token, start in zip(tokens, np.cumsum([0, *map(len, pieces)]) / RATE, strict=False):
        burst = start + float(token["burst_s"])
        yield outcome(searched, token["word"], [r for r in rows if abs(r.burst - burst) <= 0.02])


def vot_words(*, slips: bool = False, shuffled: bool = False) -> Iterator[Outcome]:
    """With `slips`, each speaker leaves out one word, and says another twice."""
    folder = data_folder() / "vot-words"
    for speaker, group in groupby(read_table(folder / "stops.tsv"), lambda row: row["speaker"]):
        if wanted(searched := speaker <= "s30"):
            tokens, rng = list(group), np.random.default_rng(int(speaker[1:]))
            words, order = [token["word"] for token in tokens], list(range(len(tokens)))
            if slips:
                skipped, repeated = rng.choice(order, 2, replace=False)
                order = sorted([*({*order} - {skipped}), repeated])
            said = [tokens[i] for i in (rng.permutation(order) if shuffled else order)]
            yield from read_as_one(folder, said, searched, words=words, any_order=shuffled)


def marathi() -> Iterator[Outcome]:
    folder = data_folder() / "marathi-lists"
    for name, marks in groupby(read_table(folder / "marks.tsv"), lambda row: row["file"]):
        if wanted(searched := name.startswith("s1")):
            rows = plosive.measure(folder / name, words=folder / "words.csv")
            for mark in marks:
                start, end = float(mark["start_s"]) - 0.1, float(mark["end_s"])
                own = [row for row in rows if row.burst is not None and start <= row.burst <= end]
                yield outcome(searched, mark["word"], own)


def word_of(path: Path) -> str:
    """The fourth word of a sentence, by its TextGrid."""
    marks = read_textgrid(path.with_suffix(".TextGrid")).tier("words").marks
    return [mark.label.lower() for mark in marks if mark.label.isupper()][3]


def sentences() -> Iterator[Outcome]:
    folder = data_folder() / "vot-sentences"
    tokens = read_table(folder / "stops.tsv")
    tokens.sort(key=lambda token: Path(token["file"]).name)
    for speaker, group in groupby(tokens, lambda row: row["speaker"]):
        if wanted(searched := speaker == "1144"):
            own = [token | {"word": word_of(folder / token["file"])} for token in group]
            words = [token["word"] for token in own]
            yield from read_as_one(folder, own, searched, words=words, carrier=CARRIER)


def table_rows(name: str, outcomes: Sequence[Outcome]) -> Iterator[list[str]]:
    groups = [outcomes, *([o for o in outcomes if o.searched == part] for part in (True, False))]
    yield [f"{name}: named right", *(share([o.right for o in own]) for own in groups)]
    yield ["wrong", *(share([o.wrong for o in own]) for own in groups)]
    yield ["wrong and not flagged", *(share([o.wrong > o.doubted for o in own]) for own in groups)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sets = {
        "`vot-words` joined": vot_words,
        "with a skip and a repeat": lambda: vot_words(slips=True),
        "shuffled, `--any-order`": lambda: vot_words(shuffled=True),
        "`marathi-lists`": marathi,
        "`vot-sentences` joined, in their carrier": sentences,
    }
    rows = (row for name, outcomes in sets.items() for row in table_rows(name, list(outcomes())))
    print_table(["", "all", "searching", "confirming"], rows)
