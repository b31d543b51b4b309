"""How near `plosive align` puts the boundaries of phones to where people put them.

--search leaves out the speakers who only confirm. docs/accuracy.md has the protocol.
"""

import csv
import difflib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from setting import data_folder, is_searched, print_table
from words import share, wanted

from plosive.decoding.aligning import align
from plosive.decoding.pronunciations import Lexicon
from plosive.decoding.words import Sound, Turn, Word
from plosive.io.audio import read_audio
from plosive.io.textgrid import read_textgrid
from plosive.io.tiers import Mark
from plosive.speech.audio import Samples

RATE = 16_000
_OLD, _NEW = "ax ix axr ux hv el em en eng nx dx ax-h", "ah ih er uw hh l m n ng n t ah"
FOLDED = dict(zip(_OLD.split(), _NEW.split(), strict=True))
DROPPED = ("q", "h#", "pau", "epi")
# What each closure belongs to.
RELEASES = {"tcl": ("t", "ch"), "dcl": ("d", "jh")}
# The vowel of each of Hillenbrand's words.
CHILDRENS_VOWELS = {
    "had": "æ",
    "hawed": "ɔ",
    "hayed": "eɪ",
    "head": "ɛ",
    "heard": "ɝ",
    "heed": "i",
    "hid": "ɪ",
    "hod": "ɑ",
    "hoed": "oʊ",
    "hood": "ʊ",
    "hud": "ʌ",
    "who'd": "u",
}
_ENGLISH = Lexicon("en")

Aligner = Callable[[np.ndarray, Sequence[Word]], Sequence[Mark]]


class Miss(NamedTuple):
    """How much later than a person we put one boundary, in ms, and the phones on either side."""

    searched: bool
    ms: float
    before: str
    after: str


def our_phones(samples: np.ndarray, words: Sequence[Word]) -> Sequence[Mark]:
    return align(Samples(samples, RATE), [Turn(tuple(words))])[0].phones


class Pocketsphinx:
    """Its two passes: one finds the words, and the next their phones."""

    def __init__(self) -> None:
        from pocketsphinx import Decoder

        self._decoder = Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")

    def __call__(self, samples: np.ndarray, words: Sequence[Word]) -> Sequence[Mark]:
        decoder, pcm = self._decoder, np.rint(samples * 32767).astype(np.int16).tobytes()
        for word in (word for word in words if decoder.lookup_word(word.text) is None):
            phones = (sound.label.rstrip("012") for sound in word.variants[0])
            decoder.add_word(word.text, " ".join(phones))
        try:
            for prepare in (
                lambda: decoder.set_align_text(" ".join(w.text for w in words)),
                decoder.set_alignment,
            ):
                prepare()
                decoder.start_utt()
                decoder.process_raw(pcm, full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            return []
        # It times a frame by where its window starts, 8 ms before the 10 that it stands for.
        phones = [(p.start / 100 + 0.008, p.name) for word in decoder.get_alignment() for p in word]
        return [Mark(start, start, name) for start, name in phones if name != "SIL"]


def english(texts: Sequence[str]) -> list[Word]:
    return [word for words in _ENGLISH.words_of(texts) for word in words]


def timit_sentences() -> Iterator[tuple[Path, np.ndarray, list[str], list[Mark]]]:
    for path in sorted((data_folder() / "timit-sample").glob("dr*/s[ix]*.wav")):
        if wanted(is_searched(path.parent.name)):
            words = [line.split()[2] for line in path.with_suffix(".wrd").read_text().splitlines()]
            yield path, read_audio(path)[0], words, timit_phones(path.with_suffix(".phn"))


def timit_phones(path: Path) -> list[Mark]:
    phones, closure = [], ""
    for first, last, label in map(str.split, path.read_text().splitlines()):
        start, end = int(first) / RATE, int(last) / RATE
        if closure and label in RELEASES.get(closure, closure[0]):
            start = phones.pop().start
        closure = label if label.endswith("cl") else ""
        if label not in DROPPED:
            phones.append(Mark(start, end, closure[:1] or FOLDED.get(label, label)))
    return phones


def matched(marked: Sequence[Mark], ours: Sequence[Mark]) -> Iterator[tuple[int, Mark]]:
    """The index of each marked phone on which the two strings agree, and ours."""
    strings = [m.label for m in marked], [m.label.lower().rstrip("012") for m in ours]
    for block in difflib.SequenceMatcher(None, *strings, autojunk=False).get_matching_blocks():
        yield from ((block.a + step, ours[block.b + step]) for step in range(block.size))


def phone_starts(path: Path, marked: Sequence[Mark], ours: Sequence[Mark]) -> Iterator[Miss]:
    for index, own in matched(marked, ours):
        mark, before = marked[index], marked[index - 1]
        previous = before.label if index and before.end == mark.start else ""
        ms = 1000 * (own.start - mark.start)
        yield Miss(is_searched(path.parent.name), ms, previous, mark.label)


def timit(aligner: Aligner = our_phones) -> Iterator[Miss]:
    for path, samples, words, marked in timit_sentences():
        yield from phone_starts(path, marked, aligner(samples, english(words)))


def timit_joined(aligner: Aligner = our_phones) -> Iterator[Miss]:
    """All sentences as one recording, with one word in twenty dropped or changed for another."""
    sentences, rng = list(timit_sentences()), np.random.default_rng(0)
    spoken = [word for _, _, words, _ in sentences for word in words]
    slips = rng.choice(3, len(spoken), p=[0.95, 0.025, 0.025])
    text = [rng.choice(spoken) if slip else word for word, slip in zip(spoken, slips, strict=True)]
    text = [word for word, slip in zip(text, slips, strict=True) if slip != 1]
    ours = aligner(np.concatenate([samples for _, samples, _, _ in sentences]), english(text))
    origin = 0.0
    for path, samples, _, marked in sentences:
        end = origin + len(samples) / RATE
        own = [m for m in ours if origin <= m.start < end]
        yield from phone_starts(path, marked, [Mark(m.start - origin, 0, m.label) for m in own])
        origin = end


def as_word(labels: Sequence[str]) -> Word:
    return Word("".join(labels), (tuple(Sound(label, label) for label in labels),))


def world_words(aligner: Aligner = our_phones) -> Iterator[Miss]:
    for path in sorted((data_folder() / "world-words").glob("*/*.flac")):
        if wanted(searched := path.parent.name <= "ema"):
            tier = read_textgrid(path.with_suffix(".TextGrid")).tier("phones")
            marked = [mark for mark in tier.marks if mark.label]
            labels = [mark.label for mark in marked]
            ours = aligner(read_audio(path)[0], [as_word(labels)])
            edges = [[m.start for m in own] + [m.end for m in own[-1:]] for own in (ours, marked)]
            misses = np.subtract(*edges) if len(ours) == len(marked) else [np.inf] * len(edges[1])
            for miss, *sides in zip(misses, ["", *labels], [*labels, ""], strict=True):
                yield Miss(searched, 1000 * miss, *sides)


def children(aligner: Aligner = our_phones) -> Iterator[Miss]:
    folder = data_folder() / "children"
    with (folder / "vowels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if wanted(searched := row["speaker"].startswith("b")):
                vowel = CHILDRENS_VOWELS[row["word"]]
                ours = aligner(read_audio(folder / row["file"])[0], [as_word(["h", vowel, "d"])])
                start, end = (ours[1].start, ours[1].end) if len(ours) == 3 else (np.inf, np.inf)
                yield Miss(searched, 1000 * (start - float(row["vowel_start_s"])), "h", vowel)
                yield Miss(searched, 1000 * (end - float(row["vowel_end_s"])), vowel, "d")


def table_rows(name: str, misses: Sequence[Miss]) -> Iterator[list[str]]:
    groups = [misses, *([m for m in misses if m.searched == part] for part in (True, False))]
    for limit in (10, 20):
        shares = (share([abs(miss.ms) <= limit + 1e-6 for miss in group]) for group in groups)
        yield [f"{name}, within {limit} ms", *shares]


if __name__ == "__main__":
    sets = {
        "`timit-sample` from its words": timit,
        "the same by pocketsphinx": lambda: timit(Pocketsphinx()),
        "the same as one file, with 5% of its words wrong": timit_joined,
        "`world-words` from its phones": world_words,
        "`children`: edges of the vowel": children,
    }
    rows = (row for name, misses in sets.items() for row in table_rows(name, list(misses())))
    print_table(["", "all", "searching", "confirming"], rows)
