"""Measuring a recording whose stops may have been marked before, and checked by a person.

Marks are taken as they are, and the other columns are computed from them. Only a token that has
no mark yet is measured afresh, or on request one that nobody has checked.
"""

import math
import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.io.tiers import Tier
from plosive.labels.tokens import Token
from plosive.marks.marked import MarkedStop, State
from plosive.marks.tiers import Marks
from plosive.measures.meter import StopMeter
from plosive.measures.stop import Marked, Stop
from plosive.speech.audio import Recording

# How far outside its token's window a marked burst may lie, in seconds.
_MARGIN = 0.06
# A detected burst this near a marked one, in seconds, is the same burst.
_SAME_BURST = 0.015
_NO_NUMBER = 0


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
        return Measured(list(rows), _numbered([_mark_of(row, None) for row in rows], ()))
    chosen = [(row, token) for row, token in zip(rows, tokens, strict=True) if token.chosen]
    return Measured([row for row, _ in chosen], _numbered([_mark_of(*p) for p in chosen], ()))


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
        entries = [(s, None) for s in stops if s.burst is not None or s.state != State.UNCHECKED]
    else:
        paired = _pair(tokens, stops, labels)
        others = _without(stops, paired)
        paired = _completed(meter, audio, tokens, paired, others, remeasure)
        stops = [stop for stop in paired if stop] + others
        entries = [(s, t) for s, t in zip(paired, tokens, strict=True) if s and t.chosen]
        # A stop that a person added has a row wherever it lies.
        entries += [(stop, None) for stop in others if stop.measured is None]
        entries.sort(key=lambda entry: entry[1].mark.start if entry[1] else entry[0].time)
        if lost := sum(
            s.measured is not None and s.start is None and _is_placed(s) for s in others
        ):
            message = f"{source}: no row for {lost} marked stops that are no token of the tier"
            warnings.warn(message, stacklevel=1)
    rows = meter.measure_marked(audio, [(_times(stop), token) for stop, token in entries])
    described = [
        _described(stop, row, token) for (stop, token), row in zip(entries, rows, strict=True)
    ]
    return Measured(
        [
            _with_state(row, *entry, tokens is not None)
            for entry, row in zip(entries, rows, strict=True)
        ],
        described + _without(stops, [stop for stop, _ in entries]),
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
        stop = _mark_of(row, tokens[index])
        fresh[index] = replace(stop, number=old.number) if old else stop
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
    kept = _without(stops, unchecked)
    taken = _bursts_of(kept)
    fresh = [_mark_of(row, None) for row in meter.measure(audio) if not _is_near(row.burst, taken)]
    return sorted(kept + _numbered(fresh, kept), key=lambda stop: stop.time)


def _bursts_of(stops: Iterable[MarkedStop]) -> list[float]:
    """Where they are marked and where they were measured, sorted."""
    times = (time for stop in stops for time in (stop.burst, stop.measured and stop.measured[0]))
    return sorted(time for time in times if isinstance(time, float))


def _is_near(burst: float | None, taken: Sequence[float]) -> bool:
    if burst is None:
        return False
    index = bisect_left(taken, burst - _SAME_BURST)
    return index < len(taken) and taken[index] < burst + _SAME_BURST


def _numbered(fresh: Sequence[MarkedStop], old: Iterable[MarkedStop]) -> list[MarkedStop]:
    """Give free numbers to those that have none, from the least confident up."""
    used = {stop.number for stop in old}
    numbers = (number for number in count(1) if number not in used)
    result = list(fresh)
    for index in sorted(
        range(len(fresh)), key=lambda i: (fresh[i].burst is None, fresh[i].confidence or 0)
    ):
        if fresh[index].number == _NO_NUMBER:
            result[index] = replace(fresh[index], number=next(numbers))
    return result


# Between marks and rows


def _is_placed(stop: MarkedStop) -> bool:
    return stop.burst is not None and not stop.excluded


def _times(stop: MarkedStop) -> Marked | None:
    if not _is_placed(stop):
        return None
    return Marked(stop.time, math.nan if stop.voicing_onset is None else stop.voicing_onset)


def _mark_of(row: Stop, token: Token | None) -> MarkedStop:
    burst, onset = row.burst, row.voicing_onset
    stop = MarkedStop(number=_NO_NUMBER, burst=burst, voicing_onset=onset, measured=(burst, onset))
    return _described(stop, row, token)


def _described(stop: MarkedStop, row: Stop, token: Token | None) -> MarkedStop:
    """The stop with what a list of all stops shows of it."""
    if stop.confidence is None and row.confidence is not None:
        stop = replace(stop, confidence=round(row.confidence, 4))
    if not stop.note and not stop.excluded:
        stop = replace(stop, note=row.note)
    if token is None:
        return stop
    start, end = token.mark.start, token.mark.end
    return replace(
        stop, phone=row.phone, word=row.word, speaker=token.speaker, start=start, end=end
    )


def _with_state(row: Stop, stop: MarkedStop, token: Token | None, has_tier: bool) -> Stop:
    state, notes = stop.state, row.note.split("; ")
    if token is None:
        row = replace(row, phone=stop.phone, word=stop.word, speaker=stop.speaker)
        row = replace(row, start=stop.start, end=stop.end)
        if row.burst is None and stop.start is None:  # Nothing else would say where it is.
            row = replace(row, start=stop.time, end=stop.time)
        notes += ["no token of the tier"] * has_tier
    if state == State.UNCHECKED:
        # The cautions of the search for it still hold. Why a measure is missing was told afresh.
        notes += [n for n in stop.note.split("; ") if n not in notes and not n.startswith("no ")]
    if state == State.EXCLUDED:
        notes = ["excluded"]
    elif state == State.CORRECTED:
        notes.insert(0, "corrected")
    if state != State.UNCHECKED and row.burst is not None:
        row = replace(row, confidence=1.0)
    return replace(row, state=state.value, note="; ".join(filter(None, notes)))
