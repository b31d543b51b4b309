"""A grammar is data: states, the score that each takes, and the cost of each step between them."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plosive._types import Array
from plosive.decoding.scores import FRAME_MS, Column

# The state in which every path is before the first frame.
START = 0
# The seconds within which something is expected.
Window: TypeAlias = tuple[float, float]
ALWAYS: Window = (0.0, float("inf"))
# A recording seldom ends in the middle of a phone.
_CUT_OFF_COST = 5.0


class Landmark(Enum):
    """What starts when a path enters a state."""

    CLOSURE = auto()
    BURST = auto()
    RELEASE = auto()


class State(NamedTuple):
    """Takes the score `column` less `toll` at each frame, and the score `entry` once."""

    column: int
    entry: int = Column.ANY
    landmark: Landmark | None = None
    toll: float = 0.0


class Shape(NamedTuple):
    """The states of one phone or pause. Its steps `(from, to, cost)` all lead to later states.

    `ways_in` and `ways_out` are states and their costs.
    """

    kind: str
    states: tuple[State, ...]
    steps: tuple[tuple[int, int, float], ...]
    ways_in: tuple[tuple[int, float], ...]
    ways_out: tuple[tuple[int, float], ...]


class Part(NamedTuple):
    """A piece of a grammar that is being built, by its ways in and out."""

    ways_in: Sequence[tuple[int, float]]
    ways_out: Sequence[tuple[int, float]]


class Unit(NamedTuple):
    """A shape in its place, from the state `first` on. Each visit to it is one segment."""

    shape: Shape
    first: int
    tag: Any


@dataclass(frozen=True, eq=False)
class Grammar:
    """The arrays that the decoder reads. States are in the order in which they are mostly visited.

    Attributes:
        columns: The score that each state takes at each frame.
        tolls: What is taken off that score.
        entries: The score that it takes on being entered.
        first_arcs: The arcs into state `s` are those from `first_arcs[s]` up to the next.
        sources: The state that each arc comes from.
        costs: The cost of each arc.
        endings: The cost of ending in each state.
        windows: `(2, states)`, the first and last frame at which each state is expected.
        firmness: The cost of a frame outside that window, for each frame of its distance.
        units: The phones and pauses.
        unit_of: The index of each state's unit.
        patience_ms: For how long a doubt may have to wait for what settles it.
    """

    columns: Array
    tolls: Array
    entries: Array
    first_arcs: Array
    sources: Array
    costs: Array
    endings: Array
    windows: Array
    firmness: float
    units: Sequence[Unit]
    unit_of: Array
    patience_ms: int

    def around(self, low: int, high: int, ahead: int) -> tuple[int, int]:
        """The states from `low` to `high`, those that they lead to, and so many `ahead` of that."""
        lowest, highest = self._reaches
        high = min(highest[high] + ahead, len(highest) - 1)
        return int(lowest[lowest[low]]), int(highest[high]) + 1

    @cached_property
    def _reaches(self) -> tuple[Array, Array]:
        states = np.arange(len(self.columns), dtype=np.int32)
        targets, lowest, highest = states.repeat(np.diff(self.first_arcs)), *np.tile(states, (2, 1))
        np.minimum.at(lowest, self.sources, targets)
        np.maximum.at(highest, self.sources, targets)
        return np.minimum.accumulate(lowest[::-1])[::-1], np.maximum.accumulate(highest)


class Builder:
    """Adds shapes and links them. An hour's text has 200,000 states, so they are kept in arrays.

    `window` and `ending` apply to what is added next: the seconds within which it is expected, and
    the cost if the recording ends after it.
    """

    start = Part((), ((START, 0.0),))

    def __init__(self) -> None:
        self.window, self.ending = ALWAYS, 0.0
        self._units: list[Unit] = []
        self._states, self._arcs, self._ways_out = array("i"), array("i"), array("i")
        self._costs, self._settings = array("f"), array("f")
        self.add(Shape("start", (State(Column.ANY, toll=np.inf),), (), (), ()))

    def add(self, shape: Shape, tag: object = None, burst: Window | None = None) -> Part:
        """`burst` is a narrower window, in which the shape's release is expected to start."""
        first = len(self._states) // 2
        self._units.append(Unit(shape, first, tag))
        earliest, latest = (self.window[0], burst[1]) if burst else self.window
        for state in shape.states:
            if burst and state.landmark is Landmark.BURST:
                earliest, latest = burst[0], self.window[1]
            self._states.extend(state[:2])
            self._settings.extend((state.toll, earliest, latest, self.ending))
        for source, target, cost in shape.steps:
            self._arcs.extend((first + source, first + target))
            self._costs.append(cost)
        ways_in, ways_out = (
            [(first + state, cost) for state, cost in ways]
            for ways in (shape.ways_in, shape.ways_out)
        )
        self._ways_out.extend(state for state, _ in ways_out)
        return Part(ways_in, ways_out)

    def link(self, before: Part, after: Part, cost: float = 0.0) -> None:
        for source, leaving in before.ways_out:
            for target, entering in after.ways_in:
                if source != target:  # That could not be told from staying.
                    self._arcs.extend((source, target))
                    self._costs.append(leaving + cost + entering)

    def chain(self, parts: Sequence[Part]) -> Part:
        """The parts one after another."""
        for index in range(1, len(parts)):
            self.link(parts[index - 1], parts[index])
        return Part(parts[0].ways_in, parts[-1].ways_out)

    def grammar(self, *, firmness: float = 0.0, patience_ms: int = 3000) -> Grammar:
        columns, entries = np.array(self._states, np.intp).reshape(-1, 2).T
        sources, targets = np.array(self._arcs, np.int32).reshape(-1, 2).T
        # The decoder needs an arc into every state, even if it cannot be taken.
        lacking = np.flatnonzero(np.bincount(targets, minlength=len(columns)) == 0)
        sources, targets = np.append(sources, lacking), np.append(targets, lacking)
        costs = np.append(self._costs, np.full(len(lacking), np.inf)).astype(np.float32)
        order = targets.argsort(kind="stable")
        sizes = [len(unit.shape.states) for unit in self._units]
        unit_of = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        tolls, earliest, latest, endings = np.array(self._settings).reshape(-1, 4).T.copy()
        cut_off = np.full(len(columns), _CUT_OFF_COST, np.float32)
        cut_off[np.array(self._ways_out, np.intp)] = 0
        return Grammar(
            columns,
            tolls,
            entries,
            np.searchsorted(targets[order], np.arange(len(columns) + 1)),
            sources[order].astype(np.int32),
            costs[order],
            endings + cut_off,
            np.array([earliest, latest]) * np.float32(1000 / FRAME_MS),
            firmness,
            self._units,
            unit_of,
            patience_ms,
        )


def optional(builder: Builder, before: Part, part: Part, cost: float = 0.0) -> Part:
    """`before`, and then perhaps `part`."""
    builder.link(before, part, cost)
    return Part(before.ways_in, [*before.ways_out, *part.ways_out])


def either(parts: Iterable[Part]) -> Part:
    """Any one of the parts."""
    parts = list(parts)
    return Part(
        [way for part in parts for way in part.ways_in],
        [way for part in parts for way in part.ways_out],
    )


def costing(part: Part, cost: float) -> Part:
    """The part, with a price on entering it."""
    return Part([(state, own + cost) for state, own in part.ways_in], part.ways_out)
