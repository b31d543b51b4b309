"""How the items of a word list are said, and which sound of each is the one to measure."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from plosive._errors import PlosiveError
from plosive.decoding.lists import Carrier, Readings
from plosive.decoding.phone_classes import MANNERS, classes_of
from plosive.decoding.pronunciations import Lexicon, readings
from plosive.decoding.shapes import OCCLUSIONS
from plosive.decoding.words import Sound, Word
from plosive.io.text import quoted
from plosive.io.tiers import plain
from plosive.labels.phones import as_ipa, guess_phone_set
from plosive.labels.tokens import Reading
from plosive.studies.user_tables import Entry

# Brackets inside a word mark its target, as in a[t]om. Around all of it they are only notation.
_MARKED = re.compile(r"([^\[\]]*)\[([^\[\]]+)\]([^\[\]]*)")
_MOST_READINGS = 6
_SPACE = Sound(" ", " ")

Sounds = tuple[Sound, ...]
Cell = TypeVar("Cell")


class Item(NamedTuple):
    """An entry of a list as it is sought, and the cells that its rows get.

    `phone`, `position` and `stress` are None unless all of its readings agree on them.
    """

    entry: Entry
    word: str
    readings: Readings
    phone: str | None
    position: str | None
    stress: int | None
    guessed: bool


def items_of(
    entries: Sequence[Entry],
    lexicon: Lexicon,
    manners: Sequence[str],
    source: str = "the word list",
) -> list[Item]:
    """With no phone and no brackets, the target is one of the `manners` before the first vowel."""
    typed = [plain(entry.ours["word"]) for entry in entries]
    marks = [m if (m := _MARKED.fullmatch(text)) and (m[1] or m[3]) else None for text in typed]
    texts = ["".join(m.groups()) if m else text for m, text in zip(marks, typed, strict=True)]
    labels = [plain(entry.ours.get("phone", "")) for entry in entries]
    phone_set = guess_phone_set(labels)
    said = lexicon.words_of([text.strip("[]/") for text in texts])
    items = []
    for entry, text, mark, label, words in zip(entries, texts, marks, labels, said, strict=True):
        variants, ipa = _variants(words), _sound_of(label, phone_set, manners)
        hint, place = _bracketed(text, len(mark[1])) if mark else ("", None)
        aims = [_aim(sounds, ipa or hint, place) for sounds in variants]
        if mark and all(aim is None for aim in aims):
            cause = f"{quoted(mark[2])} in {quoted(text)} is no stop, affricate or fricative"
            raise PlosiveError(f"{source}: line {entry.line}: {cause}")
        if all(aim is None for aim in aims):
            aims, ipa = [_first_of(sounds, manners) for sounds in variants], ""
        pairs = [own for own in zip(variants, aims, strict=True) if own[1] is not None]
        # A letter that can be read in several ways is read as the list says.
        pairs = [(own, aim) for own, aim in pairs if _is_like(own[aim or 0], ipa or hint)] or pairs
        found = [_reading(*pair, ipa) for pair in pairs or zip(variants, aims, strict=True)]
        guessed = any(word.guessed for word in words)
        phone = _agreed([sounds[aim or 0].label for sounds, aim in pairs if not guessed])
        items.append(
            Item(
                entry,
                text,
                tuple(dict.fromkeys(found)),
                label or phone or (mark[2] if mark else None),
                _agreed([own.position for own in found]),
                _agreed([_stress(sounds, aim or 0) for sounds, aim in pairs]),
                guessed,
            )
        )
    return items


def carrier_of(text: str | None, lexicon: Lexicon) -> Carrier:
    """The frame "say _ again", in which `*` is any speech."""

    def side(part: str) -> tuple[Readings, ...]:
        said = [lexicon.words(word) if word != "*" else () for word in part.split()]
        pairs = zip(part.split(), said, strict=True)
        kept = (words for typed, words in pairs if words or typed == "*")
        return tuple(tuple(_reading(own, None, "") for own in _variants(words)) for words in kept)

    return Carrier(*map(side, text.split("_"))) if text else Carrier()


def _variants(words: Sequence[Word]) -> list[Sounds]:
    """The ways to say some words: all in their first way, all in their second, and so on."""
    ways = [word.variants for word in words if word.variants]
    count = min(max(map(len, ways), default=0), _MOST_READINGS)
    return [
        tuple(sound for own in ways for sound in (_SPACE, *own[index % len(own)]))[1:]
        for index in range(count)
    ]


def _bracketed(text: str, start: int) -> tuple[str, float]:
    """What the letters from `start` on seem to spell, and how far into the word that lies."""
    for spelling in readings(text)[:1]:
        for index, (sound, _) in enumerate(spelling):
            if index + 1 == len(spelling) or spelling[index + 1][1] > start:
                return sound.ipa, (index + 0.5) / len(spelling)
    return "", start / len(text)


def _sound_of(label: str, phone_set: str, manners: Sequence[str]) -> str:
    """A list's phone in IPA, if it is one to measure. Among stops, th is an aspirated t."""
    sounds = (as_ipa(label, name) for name in (phone_set, "romanised") if label)
    return next((ipa for ipa in sounds if _manner(ipa) in manners), "")


def _first_of(sounds: Sounds, manners: Sequence[str]) -> int | None:
    onset = takewhile(lambda kind: kind != "vowel", (_manner(sound.ipa) for sound in sounds))
    return next((index for index, kind in enumerate(onset) if kind in manners), None)


def _aim(sounds: Sounds, ipa: str, place: float | None) -> int | None:
    """The sound that is most like `ipa` and nearest to `place`, or else the first of its like."""
    kin = OCCLUSIONS if _manner(ipa) in OCCLUSIONS else {_manner(ipa)} & {"fricative"}

    def unlikeness(index: int) -> float:
        distance = abs((index + 0.5) / len(sounds) - (place or 0)) * (0.1 if place is None else 3)
        return distance + (not _is_like(sounds[index], ipa))

    indices = (index for index, sound in enumerate(sounds) if _manner(sound.ipa) in kin)
    return min(indices, key=unlikeness, default=None)


def _is_like(sound: Sound, ipa: str) -> bool:
    return classes_of(sound.ipa) == classes_of(ipa)


def _manner(ipa: str) -> str:
    return next((str(MANNERS[own]) for own in classes_of(ipa)), "")


def _reading(sounds: Sounds, target: int | None, ipa: str) -> Reading:
    """The list's own phone knows better than a spelling does."""
    phones = (ipa if ipa and i == target else sound.ipa for i, sound in enumerate(sounds))
    return Reading(tuple(phones), target)


def _stress(sounds: Sounds, target: int) -> int | None:
    """That of the next vowel in the word or, if there is none, of the last one."""
    for side in (sounds[target:], sounds[target::-1]):
        for sound in side[: [*side, _SPACE].index(_SPACE)]:
            if _manner(sound.ipa) == "vowel":
                return sound.stress
    return None


def _agreed(values: Sequence[Cell]) -> Cell | None:
    return values[0] if len(set(values)) == 1 else None
