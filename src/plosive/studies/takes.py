"""Listening to a reading: its utterances, and the takes of each word of its list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from plosive._types import Array
from plosive.decoding.aligning import mean_fit
from plosive.decoding.listening import FAINT_BURST, Passage, Segment
from plosive.decoding.lists import (
    GAP,
    Carrier,
    Read,
    any_order_grammar,
    likeness,
    list_grammar,
    utterance_grammar,
)
from plosive.decoding.scores import phone_model
from plosive.decoding.shapes import OTHER, PAUSE
from plosive.measures.measurement import Measurement
from plosive.measures.meter import StopMeter
from plosive.speech.audio import Recording
from plosive.studies.targets import Item

# Speech this much softer than the speaker's usual vowel is somebody else's, and so is speech half
# as much softer that starts with no burst.
_SOFTEST_DB = 20
# A back vowel is easily taken for w or l.
_VOCALIC, _SHORTEST_VOWELS_MS = ("vowel", "approximant"), 35
# A take is compared with other words over this much more sound on either side, in ms.
_MARGIN_MS = 60
# A list may be read again and again, but no faster than this in seconds, and up to so many words.
_FASTEST_WORD, _MOST_WORDS = 0.8, 2000


@dataclass(frozen=True)
class Take:
    """One utterance, or one saying of a word. Times are ms, and leave out any carrier.

    Attributes:
        start: Where it starts.
        end: Where it ends.
        target: The sound to measure, if it has one.
        level_db: That of its loudest vowel.
        vowels: The middle of each vowel that is not much softer, those of the carrier too.
        span: Where it starts and ends with its carrier.
        item: The index of its word in the list.
        fit: How well the word accounts for its sound.
        carrier_fit: How well the words of the carrier do for theirs.
        rivals: How much better than its own word each other that it could be accounts for it.
    """

    start: float
    end: float
    target: Measurement | None
    level_db: float
    vowels: tuple[float, ...]
    span: tuple[float, float]
    item: int = 0
    fit: float = 0.0
    carrier_fit: float = 0.0
    rivals: dict[int, float] = field(default_factory=dict)


def listen_to_reading(
    meter: StopMeter, audio: Recording, items: Sequence[Item], carrier: Carrier, *, any_order: bool
) -> tuple[list[Take], list[Take]]:
    """The utterances, whatever they say, and the takes of the items, from one pass."""
    costs, readings = phone_model().costs, [item.readings for item in items]
    grammars = [utterance_grammar(carrier, meter.manners or ("stop",), costs)]
    if any(readings) and any_order:
        grammars.append(any_order_grammar(readings, carrier, costs))
    elif any(readings):
        rounds = int(min(audio.duration / _FASTEST_WORD, _MOST_WORDS) / len(items))
        grammars.append(list_grammar(readings, carrier, costs, max(rounds, 1)))
    heard = [_Heard(), _Heard()]
    for passage, measured in meter.hear(audio, grammars, _is_target, FAINT_BURST):
        for index, targets in enumerate(measured):
            heard[index].add(passage, index, targets)
        for group in _words(passage.paths[1]) if grammars[1:] else ():
            word = _without_carrier(group)
            if word[0] in passage.segments(1):
                heard[1].rivals[word[0].start] = _rivals(passage, word, items, any_order)
    utterances = [heard[0].take(group, 0) for group in _utterances(heard[0].path)]
    takes = [heard[1].take(group, group[0].tag.item) for group in _words(heard[1].path)]
    usual_db = _usual_level(utterances)
    return (
        [own for own in utterances if _is_loud(own, usual_db)],
        [own for own in takes if _is_loud(own, usual_db)],
    )


class _Heard:
    """The path through one grammar, and by their starts what was noted of its segments."""

    def __init__(self) -> None:
        self.path: list[Segment] = []
        self.rivals: dict[float, dict[int, float]] = {}
        self._targets: dict[float, Measurement] = {}
        self._levels: dict[float, float] = {}

    def add(self, passage: Passage, grammar: int, targets: Sequence[Measurement]) -> None:
        self.path += (segments := passage.segments(grammar))
        self._targets |= {target.segment.start: target for target in targets}
        vowels = (segment for segment in segments if segment.kind in _VOCALIC)
        self._levels |= {own.start: float(passage.formant_bands(own).max()) for own in vowels}

    def take(self, group: Sequence[Segment], item: int) -> Take:
        word, vowels = _without_carrier(group), [s for s in group if s.kind in _VOCALIC]
        level_db = -np.inf
        if sum(vowel.end - vowel.start for vowel in vowels) >= _SHORTEST_VOWELS_MS:
            level_db = max(self._levels[vowel.start] for vowel in vowels)
        loud = (v for v in vowels if self._levels[v.start] > level_db - _SOFTEST_DB / 2)
        carrier = [s for s in group if s.tag and s.tag.in_carrier and s.kind not in (PAUSE, OTHER)]
        return Take(
            word[0].start,
            word[-1].end,
            next((self._targets[s.start] for s in word if s.start in self._targets), None),
            level_db,
            tuple((vowel.start + vowel.end) / 2 for vowel in loud),
            (group[0].start, group[-1].end),
            item,
            mean_fit(word),
            mean_fit(carrier) if carrier else 0.0,
            self.rivals.get(word[0].start, {}),
        )


def _is_target(segment: Segment) -> bool:
    return isinstance(segment.tag, Read) and segment.tag.is_target


def _utterances(path: Sequence[Segment]) -> Iterator[list[Segment]]:
    groups = (list(own) for is_gap, own in groupby(path, lambda s: s.tag is GAP) if not is_gap)
    return filter(_without_carrier, groups)


def _words(path: Sequence[Segment]) -> Iterator[list[Segment]]:
    groups = groupby(path, lambda segment: segment.tag and segment.tag.item)
    return filter(_without_carrier, (list(own) for item, own in groups if item is not None))


def _without_carrier(group: Sequence[Segment]) -> list[Segment]:
    return [s for s in group if s.kind != PAUSE and not (s.tag and s.tag.in_carrier)]


def _rivals(
    passage: Passage, word: Sequence[Segment], items: Sequence[Item], any_order: bool
) -> dict[int, float]:
    own = word[0].tag.item
    near = range(len(items)) if any_order else range(max(own - 2, 0), min(own + 3, len(items)))
    scores = passage.scores_between(word[0].start - _MARGIN_MS, word[-1].end + _MARGIN_MS)
    totals: Array = likeness(tuple(items[i].readings for i in near), scores, phone_model().costs)
    totals = totals.clip(-1000)
    gains = zip(near, (totals - totals[own - near.start]).tolist(), strict=True)
    return {index: gain for index, gain in gains if items[index].word != items[own].word}


def _usual_level(utterances: Sequence[Take]) -> float:
    """That of the median utterance. Soft ones, as in the background, weigh little."""
    levels = np.sort([own.level_db for own in utterances] or [0.0])
    weights = 10 ** (levels / 20)
    return float(levels[np.searchsorted(weights.cumsum(), weights.sum() / 2)])


def _is_loud(take: Take, usual_db: float) -> bool:
    has_burst = take.target is not None and take.target.has_burst
    return take.level_db > usual_db - _SOFTEST_DB / (1 if has_burst else 2)
