"""Giving each utterance of a reading its word: by its sound, or by the labels of a tier."""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from plosive._errors import PlosiveError
from plosive.decoding.aligning import BAD_FIT, seconds
from plosive.decoding.scores import phone_model
from plosive.io.problems import some_of
from plosive.io.text import quoted
from plosive.io.tiers import Mark, Tier, loosely
from plosive.labels.tokens import Token
from plosive.measures.measurement import Measurement
from plosive.measures.stop import Stop
from plosive.studies.options import MeasureOptions
from plosive.studies.takes import Take
from plosive.studies.targets import Item
from plosive.studies.word_list import UTTERANCE_TIER

NOT_SAID, BY_SPELLING = "not said", "pronounced by its spelling"
_IN_DOUBT = "word in doubt"
_BY_ORDER = "named by its place in the list alone"
_ADJOINED = "other speech adjoins the word"

# An interval has this much room on either side of its sound, in ms.
_ROOM_MS = 30
# A name is sure if it accounts for the sound better than any other by this much. Where the reading
# keeps to the list, only a rival that is better by as much casts doubt on it.
_CLEAR = 12.0
# A name that is in doubt has this chance of being right.
_DOUBTFUL = 0.5
# A word that is said again fits its sound about as well as it did, and no worse than by this.
_WORSE_REPEAT = 1.2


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
    takes = _believed(takes, utterances, len(items), any_order)
    takes = _in_turn(takes, items) if any_order else takes
    strays = [own for own in utterances if not _overlapping(own, takes)]
    placed = [] if any_order else list(_by_order(takes, strays, len(items)))
    if not takes and not placed:
        raise PlosiveError(
            f"{source}: {_count(len(utterances), 'utterance')}, but the list has "
            f"{_count(len(items), 'word')}, which do not fit the sound; check that it is this "
            "recording's list, and try --language, --carrier or --any-order"
        )
    pairs = [
        *zip(takes, _doubts(takes, items, any_order), strict=True),
        *((t, _BY_ORDER) for t in placed),
    ]
    pairs.sort(key=lambda pair: pair[0].start)
    in_phrase = 2 * sum(_is_adjoined(take, utterances) for take in takes) > len(takes)
    takes = [take for take, _ in pairs]
    strays = [own for own in strays if not _overlapping(own, takes)]
    _report(strays, sum(bool(doubt) for _, doubt in pairs), in_phrase, source)
    named = []
    for own, (take, doubt) in zip(unnamed(takes, duration), pairs, strict=True):
        token = replace(own.token, note=_ADJOINED * (in_phrase and _is_adjoined(take, utterances)))
        named.append(Named(_doubted(token, doubt) if doubt else token, own.measured, take.item))
    return _with_items(named, items)


def _believed(
    takes: Sequence[Take], utterances: Sequence[Take], count: int, any_order: bool
) -> list[Take]:
    """The takes without false repeats, or none if the list does not spell what was said."""
    if 2 * sum(take.fit >= BAD_FIT for take in takes) < min(count, len(utterances)):
        return []
    # Glosses fit some utterances by chance, and leave as many words over as utterances.
    unsaid = count - len({take.item for take in takes})
    if not any_order and len(utterances) == count and unsaid > max(count / 4, 1):
        return []
    best = {take.item: take.fit for take in sorted(takes, key=lambda take: take.fit)}
    return [take for take in takes if take.fit >= best[take.item] - _WORSE_REPEAT]


def _doubted(token: Token, cause: str) -> Token:
    return replace(token, note=f"{_IN_DOUBT}: {cause}", trust=_DOUBTFUL)


def _report(strays: Sequence[Take], doubts: int, in_phrase: bool, source: str) -> None:
    remarks = []
    if strays:
        times = some_of([f"{own.start / 1000:.1f}" for own in strays], 8)
        remarks.append(f"{_count(len(strays), 'other utterance')} got no row, at {times} s")
    if doubts:
        remarks.append(f"{_count(doubts, 'name')} in doubt")
    if in_phrase:
        remarks.append(
            'the words seem to be said in a phrase; give it, as in --carrier "say _ again"'
        )
    if remarks:
        warnings.warn(f"{source}: {'; '.join(remarks)}", ReadingWarning, stacklevel=1)


def named_by_labels(
    tokens: Sequence[Token], items: Sequence[Item], source: str, options: MeasureOptions
) -> list[Named]:
    """The chosen tokens of a tier with their items: by their words, or else by their order.

    Raises:
        PlosiveError: If some are no word of the list, and the order cannot tell which they are.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for index, item in enumerate(items):
        places[loosely(item.word)].append(index)
    words = [loosely(token.word or "") for token in tokens]
    strange = [
        t.word or t.mark.label for t, word in zip(tokens, words, strict=True) if word not in places
    ]
    in_place = all(index in places.get(word, [index]) for index, word in enumerate(words))
    if not strange:
        named = [
            Named(token, None, i) for token, i in zip(tokens, _matched(words, places), strict=True)
        ]
    elif len(tokens) == len(items) and in_place and not options.any_order:
        named = [
            Named(t if words[i] in places else _doubted(t, _BY_ORDER), None, i)
            for i, t in enumerate(tokens)
        ]
    else:
        raise PlosiveError(
            f"{source}: {_count(len(tokens), 'utterance')}, but the list has "
            f"{_count(len(items), 'word')}, and not {some_of([*map(quoted, strange)])}; label each "
            "interval with its word, or clear its label"
        )
    return _with_items(named, items, in_carrier=options.carrier is not None)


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


def _with_items(
    named: Sequence[Named], items: Sequence[Item], *, in_carrier: bool = False
) -> list[Named]:
    result, counts = [], Counter[int | None]()
    for token, measured, index in named:
        item = items[index or 0]
        counts[index] += 1
        token = replace(token, word=item.word, label=item.phone or token.label, take=counts[index])
        if token.tier is None:
            # Only a target that may lie further into its interval needs the word to find it.
            is_deep = any(own.target for own in item.readings)
            token = replace(
                token, readings=item.readings * (is_deep or in_carrier), stress=item.stress
            )
            if is_deep:
                token = replace(token, position=item.position, voice_follows=None)
        if item.guessed:
            token = replace(token, note="; ".join(filter(None, (token.note, BY_SPELLING))))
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
        steps = {(take.item - before - 1) % len(items), (after - take.item - 1) % len(items)}
        keeps_order = not any_order and steps == {0}
        # A word that would otherwise be missing is likelier than one that is said twice.
        gains = {
            other: gain + slip * (counts[take.item] > 1 and not counts[other])
            for other, gain in take.rivals.items()
        }
        rival = max(gains, key=gains.__getitem__, default=None)
        if rival is not None and gains[rival] > (slip if keeps_order else -_CLEAR):
            yield f"it may be {quoted(items[rival].word)}"
        elif not any_order and 0 < take.item - after < len(items) / 2:
            yield "it comes before its turn"
        else:
            yield "it fits the sound badly" * (take.fit < BAD_FIT and not keeps_order)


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
