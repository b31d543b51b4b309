"""The tokens of a tier or a list, which say where the sounds to measure are, and what they are."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive.io.problems import Tally, listed
from plosive.io.tiers import Mark, plain
from plosive.labels.alignment import SpeakerTier
from plosive.labels.phone_sets import base_symbol, from_trigraphs
from plosive.labels.phones import Phone, is_pause, stress_of

# Speech rate counts the syllables that lie no further than this from a token, in seconds.
RATE_REACH = 2.5

# A burst comes about this many seconds later than an aligner's interval suggests.
_ALIGNMENT_LAG = 0.010
# An affricate is released within this share of its interval. The rest is frication.
_AFFRICATE_RELEASE = 0.7
# Windows that overlap by less than this, in seconds, only touch.
_TOUCHING = 0.001
_VOICED_MANNERS = ("vowel", "approximant", "nasal")


class Reading(NamedTuple):
    """One way to say a word or a phrase, in IPA, and which of its phones is to be measured."""

    phones: tuple[str, ...]
    target: int | None

    @property
    def position(self) -> str | None:
        """Where in its word the target lies. A space parts the words of a phrase."""
        if self.target is None:
            return None
        before, after = (" ", *self.phones[: self.target]), (*self.phones[self.target + 1 :], " ")
        return position_of(before[-1] == " ", after[0] == " ")


@dataclass(frozen=True)
class Token:
    """One phone of an alignment, one rough window, or one word that was read.

    Attributes:
        mark: Its interval in the tier.
        window: Where its burst is expected, in seconds.
        label: Its label, or None in a tier of words.
        chosen: Whether it gets a row. A token that is not chosen only keeps its stored marks from
            going to a neighbour.
        overlaps: Whether another chosen token overlaps it.
        note: A caution for its row.
        trust: The chance that it is what its labels say.
        initial: Whether the stop to measure is the one before the interval's first vowel.
        readings: How the interval may be said, if the sound to measure lies further in.
        tier: The alignment that holds it, at `index`.

    `word` to `take` are the columns of its row. The fields from `phone` on come from an alignment,
    and are None where it does not tell.
    """

    mark: Mark
    window: tuple[float, float]
    label: str | None = None
    chosen: bool = True
    overlaps: bool = False
    note: str = ""
    trust: float = 1.0
    initial: bool = False
    readings: tuple[Reading, ...] = ()
    tier: SpeakerTier | None = field(default=None, compare=False, repr=False)
    index: int = 0
    word: str | None = None
    speaker: str | None = None
    previous: str | None = None
    next: str | None = None
    position: str | None = None
    stress: int | None = None
    speech_rate: float | None = None
    take: int | None = None
    phone: Phone | None = None
    after_pause: bool | None = None
    voice_follows: bool | None = None
    vowel_end: float | None = None


def find_tokens(
    tiers: Sequence[SpeakerTier],
    labels: Collection[str] = (),
    *,
    manners: Collection[str] = ("stop",),
    rivals: bool = False,
) -> list[Token]:
    """The stops of an alignment, or else every labelled mark, for all speakers in order of time.

    Args:
        tiers: One for each speaker.
        labels: Choose the marks with these labels instead.
        manners: Choose the phones of these manners instead.
        rivals: Also give the stops and affricates that are not chosen.
    """
    tokens = [
        token
        for tier in tiers
        for token in _tokens(tier, labels, manners)
        if token.chosen or rivals
    ]
    tokens.sort(key=lambda token: token.mark.start)
    overlaps = iter(_overlaps([token.mark for token in tokens if token.chosen]))
    return [replace(t, overlaps=True) if t.chosen and next(overlaps) else t for t in tokens]


def cautions(tiers: Sequence[SpeakerTier], labels: Collection[str]) -> Iterator[Tally]:
    """What the user may have meant to measure, but gets no row."""
    for tier in (tier for tier in tiers if tier.holds_phones):
        left = Counter(label for label in tier.labels if not _is_named(label, labels))
        if unknown := tier.unknown_labels() & left:
            yield Tally("labels that are no known phone (see --phone-set)", unknown)
        bases = {base_symbol(label, tier.phone_set) for label in labels} - {""}
        pairs = zip(tier.labels, tier.phones, strict=True)
        closures = {label for label, phone in pairs if phone and phone.manner == "closure"}
        others = {label: count for label, count in left.items() if label not in closures}
        alike = {a: n for a, n in others.items() if base_symbol(a, tier.phone_set) in bases}
        if alike:
            yield Tally("labels passed over, since --labels takes only exact ones", Counter(alike))


def nothing_chosen(
    source: object, tier: str, labels: Sequence[str], present: Counter[str]
) -> PlosiveError:
    """The error for a choice that gives no token. `present` counts the labels that there are."""
    wanted = f"label {', '.join(map(repr, labels))}" if labels else "stop or window"
    del present[""]
    return PlosiveError(
        f"{source}: tier {tier!r} has no {wanted}; labels present: {listed(present)}"
    )


def position_of(starts_word: bool, ends_word: bool) -> str:
    """Where in its word a phone lies."""
    return "initial" if starts_word else "final" if ends_word else "medial"


def _tokens(
    tier: SpeakerTier, labels: Collection[str], manners: Collection[str]
) -> Iterator[Token]:
    words = tier.words.marks if tier.words else ()
    word_starts = [word.start for word in words]
    for index, (mark, label) in enumerate(zip(tier.marks, tier.labels, strict=True)):
        phone = tier.phones[index] if tier.holds_phones else None
        manner = phone and phone.manner
        if labels:
            chosen = _is_named(label, labels) or plain(mark.label) in labels
        elif tier.holds_phones:
            chosen = manner in manners
        else:
            chosen = tier.tier.points or not (is_pause(label) if tier.holds_words else not label)
        if not chosen and manner not in ("stop", "affricate"):
            continue
        middle = (mark.start + mark.end) / 2
        at = bisect_right(word_starts, middle) - 1
        word = plain(words[at].label) if at >= 0 and middle <= words[at].end else None
        token = Token(mark, (mark.start, mark.end), label, chosen, word=word, speaker=tier.speaker)
        if tier.holds_words:
            token = replace(token, label=None, word=label)
        yield (
            _in_context(token, tier, index, words[at] if word else None)
            if tier.holds_phones
            else token
        )


def _is_named(label: str, labels: Collection[str]) -> bool:
    return label in labels or ("\\" in label and plain(from_trigraphs(label)) in labels)


def _in_context(token: Token, tier: SpeakerTier, index: int, word: Mark | None) -> Token:
    start, end, phone = token.mark.start, token.mark.end, tier.phones[index]
    if phone is not None and phone.manner == "affricate":
        end = start + _AFFRICATE_RELEASE * (end - start) - _ALIGNMENT_LAG
    window, first = (start + _ALIGNMENT_LAG, end + _ALIGNMENT_LAG), index
    before = tier.neighbour(index, -1).phone
    if before is not None and before.manner == "closure":
        # TIMIT marks the closure apart, so the stop's own interval starts at its burst.
        window, first = (start, start), index - 1
    (previous, before), (following, after) = tier.neighbour(first, -1), tier.neighbour(index, 1)
    # People often label only what they study, so a gap with no label need not be a pause.
    before, after = before if previous else None, after if following else None
    starts, ends = tier.marks[first].start - _TOUCHING, token.mark.end + _TOUCHING
    return replace(
        token,
        window=window,
        tier=tier,
        index=index,
        phone=phone,
        previous=previous,
        next=following,
        position=position_of(starts < word.start, ends > word.end) if word else None,
        stress=_stress(tier, index, word),
        speech_rate=_speech_rate(tier, index),
        after_pause=before.manner == "silence" if before else None,
        voice_follows=after.manner in _VOICED_MANNERS if after else None,
        vowel_end=_vowel_end(tier, index),
    )


def _around(tier: SpeakerTier, index: int, step: int) -> Iterator[int]:
    """The marks on one side of a mark, nearest first, up to a pause or a gap."""
    while (phone := tier.neighbour(index, step).phone) is None or phone.manner != "silence":
        index += step
        yield index


def _is_vowel(tier: SpeakerTier, index: int) -> bool:
    return (phone := tier.phones[index]) is not None and phone.manner == "vowel"


def _stress(tier: SpeakerTier, index: int, word: Mark | None) -> int | None:
    """That of the next vowel in the word or, if there is none, of the last one."""
    if word is None:
        return None
    for step in (1, -1):
        for other in _around(tier, index, step):
            if not word.start < (tier.marks[other].start + tier.marks[other].end) / 2 < word.end:
                break
            if _is_vowel(tier, other):
                return stress_of(tier.labels[other], tier.phone_set)
    return None


def _speech_rate(tier: SpeakerTier, index: int) -> float | None:
    """Vowels a second, between the pauses on either side."""
    marks, near = tier.marks, [index]
    for step in (1, -1):
        sides = _around(tier, index, step)
        near += takewhile(lambda i: abs(marks[i].start - marks[index].start) < RATE_REACH, sides)
    vowels = sum(_is_vowel(tier, other) for other in near)
    return vowels / (marks[max(near)].end - marks[min(near)].start) if vowels else None


def _vowel_end(tier: SpeakerTier, index: int) -> float | None:
    """The end of the next vowel, if at most two approximants come before it."""
    for last in range(index, index + 3):
        phone = tier.neighbour(last, 1).phone
        if phone is None or phone.manner != "approximant":
            return tier.marks[last + 1].end if phone and phone.manner == "vowel" else None
    return None


def _overlaps(marks: Sequence[Mark]) -> list[bool]:
    starts = np.array([*(mark.start for mark in marks), np.inf])
    ends = np.array([-np.inf, *(mark.end for mark in marks)]) - _TOUCHING
    with_earlier = starts[:-1] < np.maximum.accumulate(ends)[:-1]
    return list((with_earlier | (ends[1:] > starts[1:])).tolist())
