"""What a person decides about a stop, and the log that keeps every such decision.

A decision is safe once it is in the log, which takes no time however long the recording. The log
also outlasts a TextGrid that Praat overwrites with an older copy.
"""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from plosive._errors import PlosiveError
from plosive.io.tiers import plain
from plosive.marks.marked import SAME_STOP, Edges, MarkedStop, State, same_time

LOG_NAME = ".plosive-decisions"

Value: TypeAlias = tuple[Any, ...]
# The marks of a stop that is not in the TextGrid.
ABSENT: Value = (None,) * 7
_LONGEST_NAME = 200


class Aspect(StrEnum):
    """The parts of a stop that are decided apart. `page/tokens.js` lists the same."""

    MARKS = "marks"
    HELD = "held"
    WORD = "word"
    PHONE = "phone"

    def of(self, stop: MarkedStop | None) -> Value:
        """Its value in `stop`. That of the marks is each landmark and the state."""
        if stop is None:
            return ABSENT if self == Aspect.MARKS else (None,)
        if self == Aspect.MARKS:
            return (stop.burst, stop.voicing_onset, *stop.edges, stop.state.value)
        if self == Aspect.HELD:
            return (stop.held,)
        return (getattr(stop, f"own_{self}") or getattr(stop, self),)

    def parsed(self, value: Any) -> Value:
        """A value from JSON. Raises ValueError or TypeError if it is malformed."""
        if self == Aspect.MARKS:
            *times, state = value
            if len(value) != len(ABSENT):
                raise ValueError(value)
            times = [None if time is None else float(time) for time in times]
            return (*times, None if state is None else State(state).value)
        (only,) = value
        if not isinstance(only, (bool if self == Aspect.HELD else str) | None):
            raise TypeError(only)
        return (only,)

    def given(self, stop: MarkedStop | None, number: int, value: Value) -> MarkedStop | None:
        """`stop` with this value. None stands for a stop that is not in the TextGrid."""
        if self == Aspect.MARKS:
            return _with_marks(stop or MarkedStop(number=number), value)
        if stop is None:
            raise PlosiveError("The token is no longer in its TextGrid.")
        if self == Aspect.HELD:
            return replace(stop, held=bool(value[0]))
        name = plain(value[0] or "")
        if len(name) > _LONGEST_NAME:
            raise PlosiveError(f"A name has at most {_LONGEST_NAME} characters.")
        own: dict[str, Any] = {
            f"own_{self}": name if name and name != getattr(stop, self) else None
        }
        return replace(stop, **own)


def same(one: Value, other: Value) -> bool:
    """Whether two values of an aspect are the same, but for the rounding of times."""
    return all(
        same_time(a, b) if isinstance(a, float) else a == b for a, b in zip(one, other, strict=True)
    )


def place_of(stop: MarkedStop) -> float:
    """A time that tells a stop from another with its number, wherever its marks have been moved."""
    return replace(stop, burst=None).time if stop.measured else stop.time


class Decision(NamedTuple):
    """One line of the log. With no `to`, the decision on that aspect is given up.

    `alone` says that the stop was looked at by itself, not on a sheet. A line that is `written`
    repeats a decision, to say that it has reached its TextGrid.
    """

    grid: str
    number: int
    aspect: Aspect
    time: float
    before: Value | None = None
    to: Value | None = None
    alone: bool = False
    written: bool = False


@dataclass
class History:
    """The latest decision on one aspect of one stop, and the values that came before it.

    `turn` orders the stops that were checked alone.
    """

    latest: Decision
    to: Value
    earlier: set[Value] = field(default_factory=set)
    turn: int | None = None

    def stands_in(self, stop: MarkedStop | None) -> bool:
        """Whether `stop` is as it was decided."""
        return same(self.to, self.latest.aspect.of(stop))

    def is_undone_in(self, stop: MarkedStop | None) -> bool:
        """Whether `stop` lacks the decision, and has no newer one in its place."""
        aspect = self.latest.aspect
        value = aspect.of(stop)
        if self.stands_in(stop):
            return False
        if aspect == Aspect.MARKS and any(same(value, old) for old in self.earlier):
            return True
        if not self.is_about(stop):
            return ABSENT in self.earlier and self.to != ABSENT
        if aspect == Aspect.MARKS:
            return bool(value[-1] == State.UNCHECKED != self.to[-1])
        return value in self.earlier

    def is_about(self, stop: MarkedStop | None) -> bool:
        """A number alone does not tell, since an older copy may have given it to another stop."""
        if stop is None:
            return False
        is_known = any(same(Aspect.MARKS.of(stop)[:2], old[:2]) for old in self._earlier_marks())
        return is_known or abs(place_of(stop) - self.latest.time) <= SAME_STOP

    def _earlier_marks(self) -> set[Value]:
        is_marks = self.latest.aspect == Aspect.MARKS
        return {old for old in self.earlier if is_marks and old[0] is not None}


class DecisionLog:
    """A file of JSON lines that only grows, and the histories that those add up to."""

    def __init__(self, folder: Path) -> None:
        self.histories: dict[str, dict[tuple[int, Aspect], History]] = defaultdict(dict)
        self._path = folder / LOG_NAME
        self._turns = 0
        with suppress(OSError), self._path.open("rb") as file:
            for line in file:
                # A crash may have cut a line short.
                with suppress(ValueError, TypeError, OverflowError, RecursionError):
                    self._add(_decision(json.loads(line)))

    def append(self, decisions: Sequence[Decision]) -> None:
        """Keep the decisions. If that fails, none of them counts."""
        if not decisions:
            return
        try:
            with self._path.open("a", encoding="ascii") as file:
                file.write("".join(f"\n{json.dumps(decision)}" for decision in decisions))
        except OSError as error:
            raise PlosiveError(f"{self._path}: cannot write: {error.strerror or error}") from error
        for decision in decisions:
            self._add(decision)

    def _add(self, decision: Decision) -> None:
        histories, key = self.histories[decision.grid], (decision.number, decision.aspect)
        if decision.to is None:
            histories.pop(key, None)
            return
        history = histories.setdefault(key, History(decision, decision.to))
        history.latest, history.to = decision, decision.to
        if decision.before is None:
            return
        history.earlier.add(decision.before)
        is_first = history.turn is None or decision.before[-1] in (State.UNCHECKED, None)
        if is_first and not decision.written:
            self._turns += 1
            history.turn = self._turns if decision.alone else None


def _decision(line: Any) -> Decision:
    grid, number, name, time, *values, alone, written = line
    aspect = Aspect(name)
    before, to = (None if value is None else aspect.parsed(value) for value in values)
    if not math.isfinite(time):
        raise ValueError(time)
    return Decision(str(grid), int(number), aspect, time, before, to, bool(alone), bool(written))


def _with_marks(stop: MarkedStop, value: Value) -> MarkedStop | None:
    burst, onset, *edges, state = value
    if state is None:
        if stop.measured is not None:
            raise PlosiveError("A stop that plosive measured can be excluded, but not removed.")
        return None
    moved = stop.move(burst, onset, Edges(*edges))
    if state == State.EXCLUDED:
        return moved.exclude()
    return replace(moved, accepted=False) if state == State.UNCHECKED else moved
