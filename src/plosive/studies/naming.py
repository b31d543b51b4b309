"""Giving each utterance of a reading its word: by its sound, or by the labels of a tier."""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from plosive._errors import PlosiveError
from plosive.decoding.aligning import seconds
from plosive.decoding.scores import phone_model
from plosive.io.problems import some_of
from plosive.io.text import quoted
from plosive.io.tiers import Mark, Tier, loosely
from plosive.labels.tokens import Token
from plosive.measures.measurement import Measurement
from plosive.measures.stop import Stop
from plosive.studies.takes import Take
from plosive.studies.targets import Item
from plosive.studies.word_list import UTTERANCE_TIER

NOT_SAID = "not said"
BY_ORDER = "word in doubt: named by its place in the list alone"
ADJOINED = "other speech adjoins the word"

# An interval has this much room on either side of its sound, in ms.
_ROOM_MS = 30
# A name is sure if it accounts for the sound better than any other by this much. Where the reading
# keeps to the list, only a rival that is better by as much casts doubt on it.
_CLEAR = 12.0
# A name that is in doubt has this chance of being right.
_DOUBTFUL = 0.5


class ReadingWarning(UserWarning):
    """A reading parts from its list. Each recording has its own, with its own words and times."""


class Named(NamedTuple):
    """A token, its measures if they were taken on the way, and the index of its item."""

    token: Token
    measured: Measurement | None = None
    item: int | None = None


def unnamed(utterances: Sequence[Take], duration: float) -> list[Named]:
    """A token for each utterance."""
    named, free_from = [], 0.0
    for take, following in zip(utterances, [*utterances[1:], None], strict=False):
        latest = (take.end + following.start) / 2 if following else 1000 * duration
        start, end = max(take.start - _ROOM_MS, free_from), min(take.end + _ROOM_MS, latest)
        mark, free_from = Mark(seconds(start), min(seconds(end), duration), ""), end
        token = Token(
            mark, (mark.start, mark.end), initial=True, position="initial", voice_follows=True
        )
        named.append(Named(token, take.target))
    return named


def named_by_sound(
    utterances: Sequence[Take],
    takes: Sequence[Take],
    items: Sequence[Item],
    duration: float,
    source: str,
    *,
    any_order: bool,
) -> list[Named]:
    """A token for each take. Words that were not recognised go by their order, where it can tell.

    Raises:
        PlosiveError: If the recording is no reading of this list.
    """
    if 2 * len({take.item for take in takes if take.fits}) < min(len(items), len(utterances)):
        takes = []
    takes = _in_turn(takes, items) if any_order else takes
    notes = dict(zip(map(id, takes), _doubts(takes, items, any_order), strict=True))
    strays = [own for own in utterances if not _overlapping(own, takes)]
    placed = [] if any_order else list(_by_order(takes, strays, len(items)))
    if not takes and not placed:
        raise PlosiveError(
            f"{source}: {_count(len(utterances), 'utterance')}, but the list has "
            f"{_count(len(items), 'word')}, which do not fit the sound; check that it is this "
            "recording's list, and try --language, --carrier or --any-order"
        )
    notes |= dict.fromkeys(map(id, placed), BY_ORDER)
    adjoined = [take for take in takes if _is_adjoined(take, utterances)]
    if has_carrier := 2 * len(adjoined) > len(takes):
        notes |= {id(take): notes[id(take)] or ADJOINED for take in adjoined}
    takes = sorted([*takes, *placed], key=lambda take: take.start)
    strays = [own for own in strays if not _overlapping(own, takes)]
    remarks = [
        f"{_count(len(strays), 'other utterance')} got no row, at "
        f"{some_of([f'{own.start / 1000:.1f}' for own in strays], 8)} s" * bool(strays),
        f"{_count(sum(n.startswith('word in doubt') for n in notes.values()), 'name')} in doubt"
        * any(note.startswith("word in doubt") for note in notes.values()),
        'the words seem to be said in a phrase; give it, as in --carrier "say _ again"'
        * has_carrier,
    ]
    if message := "; ".join(filter(None, remarks)):
        warnings.warn(f"{source}: {message}", ReadingWarning, stacklevel=1)
    named = []
    for own, take in zip(unnamed(takes, duration), takes, strict=True):
        trust = _DOUBTFUL if notes[id(take)].startswith("word in doubt") else 1.0
        token = replace(own.token, note=notes[id(take)], trust=trust)
        named.append(Named(token, own.measured, take.item))
    return _with_items(named, items)


def named_by_labels(tokens: Sequence[Token], items: Sequence[Item], source: str) -> list[Named]:
    """The chosen tokens of a tier with their items: by their words, or else by their order.

    Raises:
        PlosiveError: If some are no word of the list, and the counts differ.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for index, item in enumerate(items):
        places[loosely(item.word)].append(index)
    words = [loosely(token.word or "") for token in tokens]
    if all(word in places for word in words):
        chosen = list(_matched(words, places))
    elif len(tokens) == len(items):
        chosen = list(range(len(items)))
    else:
        strange = [
            quoted(t.word or t.mark.label)
            for t, w in zip(tokens, words, strict=True)
            if w not in places
        ]
        raise PlosiveError(
            f"{source}: {_count(len(tokens), 'utterance')}, but the list has "
            f"{_count(len(items), 'word')}, and not {some_of(strange)}; label each interval with "
            "its word, or clear its label"
        )
    return _with_items(
        [Named(token, None, i) for token, i in zip(tokens, chosen, strict=True)], items
    )


def with_list(
    rows: Sequence[Stop], named: Sequence[Named], items: Sequence[Item], source: str
) -> list[Stop]:
    """The rows with the other columns of the list, and a row for each word that was not said."""
    places = {
        (own.token.mark.start, own.token.mark.end, own.token.speaker): own.item for own in named
    }
    said = set(places.values())
    unsaid = [index for index in range(len(items)) if index not in said]
    if unsaid:
        words = some_of([quoted(items[index].word) for index in unsaid], 8)
        warnings.warn(f"{source}: {NOT_SAID}: {words}", ReadingWarning, stacklevel=1)
    speaker = named[0].token.speaker if named else None

    def lacking(until: float) -> Iterator[Stop]:
        while unsaid and unsaid[0] < until:
            item = items[unsaid.pop(0)]
            yield _with_entry(
                Stop(word=item.word, phone=item.phone, speaker=speaker, note=NOT_SAID), item
            )

    result = []
    for row in rows:
        if (index := places.get((row.start or 0.0, row.end or 0.0, row.speaker))) is None:
            # A stop that a person added has the word of the utterance that it lies in.
            result.append(
                next((_with_entry(row, own) for own in items if own.word == row.word), row)
            )
        else:
            result += [*lacking(index), _with_entry(row, items[index])]
    return [*result, *lacking(len(items))]


def utterance_tier(tokens: Sequence[Token]) -> Tier:
    """An interval for each utterance, labelled with its word or else its number."""
    marks = (
        Mark(token.mark.start, token.mark.end, token.word or str(number))
        for number, token in enumerate(tokens, 1)
    )
    return Tier(UTTERANCE_TIER, tuple(marks))


def _with_entry(row: Stop, item: Item) -> Stop:
    return replace(item.entry.added_to(row), word=item.word)


def _with_items(named: Sequence[Named], items: Sequence[Item]) -> list[Named]:
    result, counts = [], Counter[int | None]()
    for token, measured, index in named:
        item = items[index or 0]
        counts[index] += 1
        token = replace(token, word=item.word, label=item.phone or token.label, take=counts[index])
        if token.tier is None:
            # Only a target further in needs the word to find it.
            deep = item.readings if any(own.target for own in item.readings) else ()
            token = replace(token, readings=deep, stress=item.stress)
            if deep:
                token = replace(token, position=item.position, voice_follows=None)
        result.append(Named(token, measured, index))
    return result


def _matched(words: Sequence[str], places: dict[str, list[int]]) -> Iterator[int]:
    """A word that the list has several times takes the next place, or the last that it had."""
    current, used = -1, set[int]()
    for word in words:
        own = places[word]
        ahead = own[bisect_right(own, current) :]
        is_repeat = current in own and current + 1 not in own and words.count(word) > len(own)
        free = [index for index in (*ahead, *own) if index not in used]
        current = (
            current if is_repeat else free[0] if free else own[bisect_left(own, current + 1) - 1]
        )
        used.add(current)
        yield current


def _in_turn(takes: Sequence[Take], items: Sequence[Item]) -> list[Take]:
    """In a shuffled list, the takes of a word that it has several times fill its places in turn."""
    places: dict[str, list[int]] = defaultdict(list)
    for index, item in enumerate(items):
        places[item.word].append(index)
    free = (places[items[take.item].word] for take in takes)
    return [
        replace(t, item=own.pop(0) if own[1:] else own[0])
        for t, own in zip(takes, free, strict=True)
    ]


def _doubts(takes: Sequence[Take], items: Sequence[Item], any_order: bool) -> Iterator[str]:
    order = [-1, *(take.item for take in takes), len(items)]
    counts, slip = Counter(order), phone_model().costs.slip
    for before, take, after in zip(order, takes, order[2:], strict=False):
        keeps_order = not any_order and after - 1 == take.item == before + 1
        # A word that would otherwise be missing is likelier than one that is said twice.
        gains = {
            other: gain + slip * (counts[take.item] > 1 and not counts[other])
            for other, gain in take.rivals.items()
        }
        rival = max(gains, key=gains.__getitem__, default=None)
        if rival is not None and gains[rival] > (slip if keeps_order else -_CLEAR):
            yield f"word in doubt: it may be {quoted(items[rival].word)}"
        else:
            yield "word in doubt: it fits the sound badly" * (not take.fits and not keeps_order)


def _by_order(takes: Sequence[Take], strays: Sequence[Take], count: int) -> Iterator[Take]:
    """Where as many utterances lie between two words as the list has, they are those words."""
    said = {take.item for take in takes}
    for is_said, group in groupby(range(count), said.__contains__):
        missing = list(group)
        start = max((take.end for take in takes if take.item < missing[0]), default=0.0)
        end = min((take.start for take in takes if take.item > missing[-1]), default=float("inf"))
        between = [own for own in strays if start <= own.start < end]
        if not is_said and len(between) == len(missing):
            yield from (replace(own, item=i) for own, i in zip(between, missing, strict=True))


def _overlapping(take: Take, others: Sequence[Take]) -> list[Take]:
    first = bisect_left(others, take.span[0], key=lambda other: other.span[1])
    return list(others[first : bisect_left(others, take.span[1], key=lambda other: other.span[0])])


def _is_adjoined(take: Take, utterances: Sequence[Take]) -> bool:
    """Whether its utterance has vowels that neither its word nor its carrier accounts for."""
    vowels = (middle for own in _overlapping(take, utterances) for middle in own.vowels)
    return any(
        not take.span[0] - _ROOM_MS < middle < take.span[1] + 3 * _ROOM_MS for middle in vowels
    )


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
