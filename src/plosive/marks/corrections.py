"""Measuring a recording whose stops may have been marked before, and checked by a person.

Marks are taken as they are, and the other columns are computed from them. Only a token that has
no mark yet is measured afresh, or on request one that nobody has checked.
"""

import warnings
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.io.problems import Tally
from plosive.io.tiers import Tier
from plosive.labels.tokens import Token
from plosive.marks.marked import SAME_STOP, MarkedStop, State
from plosive.marks.rows import NO_NUMBER, described, following_tier, mark_of, with_state
from plosive.marks.tiers import Marks
from plosive.measures.meter import StopMeter
from plosive.measures.stop import Stop
from plosive.speech.audio import Recording

# How far outside its token's window a marked burst may lie, in seconds.
_MARGIN = 0.06
# A detected burst this near a marked one, in seconds, is the same burst.
_SAME_BURST = 0.015


class Measured(NamedTuple):
    """The rows of a recording, and all its marks, including those that have no row this time.

    `tiers` hold the tokens, if plosive found those itself.
    """

    stops: list[Stop]
    marks: list[MarkedStop]
    tiers: tuple[Tier, ...] = ()


def unmarked(rows: Sequence[Stop], tokens: Sequence[Token] | None) -> Measured:
    """The rows of a recording that has no marks yet, one for each of any `tokens`."""
    if tokens is None:
        return Measured(list(rows), _numbered([mark_of(row, None) for row in rows], ()))
    chosen = [(row, token) for row, token in zip(rows, tokens, strict=True) if token.chosen]
    return Measured([row for row, _ in chosen], _numbered([mark_of(*p) for p in chosen], ()))


def measure_marked(
    meter: StopMeter,
    audio: Recording,
    tokens: Sequence[Token] | None,
    marks: Marks,
    *,
    labels: Collection[str],
    remeasure: bool,
    source: str,
) -> Measured:
    """Measure a recording with its marks.

    Args:
        meter: The models.
        audio: The recording.
        tokens: Those of the tier that is followed, if any.
        marks: What our tiers hold.
        labels: The labels by which the tokens were chosen.
        remeasure: Find the unchecked stops anew. What a person may have marked never moves.
        source: The TextGrid, for messages.
    """
    stops = list(marks.stops)
    if remeasure and (kept := sum(s.state == State.UNCHECKED and not s.may_move for s in stops)):
        message = f"{source}: {kept} unchecked stops stay as they are, since they have a comment"
        warnings.warn(message, stacklevel=1)
    entries: list[tuple[MarkedStop, Token | None]]
    if tokens is None:
        stops = _found_again(meter, audio, stops, source) if remeasure else stops
        entries = [
            (stop, None)
            for stop in stops
            if stop.burst is not None
            or stop.state != State.UNCHECKED
            or (stop.is_fricative and stop.manner in meter.manners)
        ]
    else:
        paired = _pair(tokens, stops, labels)
        others = _without(stops, paired)
        paired = _completed(meter, audio, tokens, paired, others, remeasure)
        stops = [stop for stop in paired if stop] + others
        entries = [
            (following_tier(s, t), t) for s, t in zip(paired, tokens, strict=True) if s and t.chosen
        ]
        # What a person added or checked has a row wherever it lies.
        strays = [s for s in others if s.is_checked or s.measured is None]
        entries += [(stop, None) for stop in strays]
        entries.sort(key=lambda entry: entry[1].mark.start if entry[1] else entry[0].time)
        _tell_left_out(source, tokens, paired, others)
    rows = meter.measure_marked(audio, [(stop.marked, token) for stop, token in entries])
    remarked = [
        described(stop, row, token) for (stop, token), row in zip(entries, rows, strict=True)
    ]
    return Measured(
        [
            with_state(row, *entry, tokens is not None)
            for entry, row in zip(entries, rows, strict=True)
        ],
        remarked + _without(stops, [stop for stop, _ in entries]),
    )


# Which mark belongs to which token


def _pair(
    tokens: Sequence[Token], stops: Sequence[MarkedStop], labels: Collection[str]
) -> list[MarkedStop | None]:
    """A stop stays with the token that it was measured for. Others go to the nearest token."""
    by_token: dict[object, list[MarkedStop]] = defaultdict(list)
    for stop in stops:
        by_token[stop.start, stop.end, stop.speaker].append(stop)
    keys = ((token.mark.start, token.mark.end, token.speaker) for token in tokens)
    paired = [by_token[key].pop(0) if by_token[key] else None for key in keys]

    free = [index for index, stop in enumerate(paired) if stop is None and tokens[index].chosen]
    known = {*labels, *(token.label for token in tokens), None}
    strays = [
        stop
        for stop in _without(stops, paired)
        if (stop.burst is not None or stop.state != State.UNCHECKED)
        and (not labels or stop.phone in known)
    ]
    first, last = np.reshape([tokens[index].window for index in free], (-1, 2)).T

    def outside(stop: MarkedStop) -> Array:
        """Seconds from each free window. Inside a window, less than zero."""
        return np.append(np.maximum(first - stop.time, stop.time - last), np.inf)

    # What a person has checked chooses first, and then the stop that lies best.
    for stop in sorted(strays, key=lambda s: (s.state == State.UNCHECKED, outside(s).min())):
        distances = outside(stop)
        if distances[nearest := distances.argmin()] <= _MARGIN:
            paired[free[nearest]], first[nearest] = stop, np.inf
    return paired


def _tell_left_out(
    source: str,
    tokens: Sequence[Token],
    paired: Sequence[MarkedStop | None],
    others: Sequence[MarkedStop],
) -> None:
    if lost := sum(
        s.state == State.UNCHECKED and s.start is None and bool(s.marked) for s in others
    ):
        message = f"{source}: no row for {lost} marked stops that are no token of the tier"
        warnings.warn(message, stacklevel=1)
    pairs = zip(tokens, paired, strict=True)
    if passed := Counter(t.label or "" for t, s in pairs if s and s.is_checked and not t.chosen):
        subject = "checked stops have no row, since the options do not choose them"
        warnings.warn(Tally(subject, passed), stacklevel=1)


def _without(stops: Iterable[MarkedStop], taken: Iterable[MarkedStop | None]) -> list[MarkedStop]:
    numbers = {stop.number for stop in taken if stop}
    return [stop for stop in stops if stop.number not in numbers]


# Measuring what has no mark


def _completed(
    meter: StopMeter,
    audio: Recording,
    tokens: Sequence[Token],
    paired: Sequence[MarkedStop | None],
    others: Sequence[MarkedStop],
    remeasure: bool,
) -> list[MarkedStop | None]:
    """`paired`, with a stop for every chosen token."""
    due = [
        index
        for index, (token, stop) in enumerate(zip(tokens, paired, strict=True))
        if token.chosen and (stop is None or (remeasure and stop.may_move))
    ]
    if not due:
        return list(paired)
    rows = meter.measure(audio, tokens=tokens)
    everything = [stop for stop in (*paired, *others) if stop]
    taken = _bursts_of(_without(everything, [paired[index] for index in due]))
    fresh = {}
    for index in due:
        row, old = rows[index], paired[index]
        if _is_near(row.burst, taken):
            row = replace(row, burst=None, voicing_onset=None, confidence=None)
        stop = mark_of(row, tokens[index])
        fresh[index] = _in_place_of(old, stop) if old else stop
    fresh = dict(zip(fresh, _numbered(list(fresh.values()), everything), strict=True))
    return [fresh.get(index, stop) for index, stop in enumerate(paired)]


def _found_again(
    meter: StopMeter, audio: Recording, stops: Sequence[MarkedStop], source: str
) -> list[MarkedStop]:
    """The checked stops, and the detected ones that are none of those."""
    unchecked = [stop for stop in stops if stop.may_move]
    if not unchecked and any(stop.state == State.UNCHECKED for stop in stops):
        return list(stops)  # Every stop is to stay, so a burst that has no mark stays without.
    if any(stop.start is not None for stop in unchecked):
        raise PlosiveError(f"{source}: was measured along a tier; name it with --tier")
    staying = _without(stops, unchecked)
    taken, noises = _bursts_of(staying), [s.measured_edges[2:] for s in staying if s.is_fricative]
    fresh = [mark_of(row, None) for row in meter.measure(audio) if not _is_near(row.burst, taken)]
    fresh = [s for s in fresh if not (s.is_fricative and _is_within(s.time, noises))]
    times = np.array([*(stop.time for stop in fresh), np.inf])
    gone = []
    for old in unchecked:
        if abs(times[nearest := abs(times - old.time).argmin()] - old.time) <= SAME_STOP:
            fresh[nearest], times[nearest] = _in_place_of(old, fresh[nearest]), np.inf
        elif old.held or old.own_phone or old.own_word:
            continue  # A person has seen to it, so it stays.
        else:
            gone.append(old)
    kept = _without(stops, [*gone, *fresh])
    return sorted(kept + _numbered(fresh, stops), key=lambda stop: stop.time)


def _in_place_of(old: MarkedStop, new: MarkedStop) -> MarkedStop:
    """A stop that is measured again is still the same stop."""
    kept = ("number", "held", "own_phone", "own_word", "doubt", "doubted_word", "trust")
    return replace(new, **{field: getattr(old, field) for field in kept})


def _bursts_of(stops: Iterable[MarkedStop]) -> list[float]:
    """Where they are marked and where they were measured, sorted."""
    times = (time for stop in stops for time in (stop.burst, stop.measured and stop.measured[0]))
    return sorted(time for time in times if isinstance(time, float))


def _is_near(burst: float | None, taken: Sequence[float]) -> bool:
    if burst is None:
        return False
    index = bisect_left(taken, burst - _SAME_BURST)
    return index < len(taken) and taken[index] < burst + _SAME_BURST


def _is_within(time: float, spans: Iterable[tuple[float | None, float | None]]) -> bool:
    return any((start or 0) <= time <= (end or 0) for start, end in spans)


def _numbered(fresh: Sequence[MarkedStop], old: Iterable[MarkedStop]) -> list[MarkedStop]:
    """Give new numbers to those that have none, from the least confident up."""
    numbers = count(1 + max((stop.number for stop in old), default=0))
    result = list(fresh)
    for index in sorted(
        range(len(fresh)), key=lambda i: (fresh[i].burst is None, fresh[i].in_view_of_doubt[0] or 0)
    ):
        if fresh[index].number == NO_NUMBER:
            result[index] = replace(fresh[index], number=next(numbers))
    return result
