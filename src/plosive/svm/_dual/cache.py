"""The rows of a large kernel matrix that are worth keeping, in a fixed amount of memory."""

from functools import partial

import numpy as np

from plosive._types import Array
from plosive.svm._dual.gram import Gram
from plosive.svm._dual.lanes import aligned, padded
from plosive.svm._dual.rows import add_rows, gather_rows
from plosive.svm._threads import Spread, slices

# Reading a stored value takes about as long as this many multiply-adds.
_READING = 10
# Shorter rows are taken to serve for this many more products.
_HORIZON = 80
# Fewer new rows than this are dear for their number, since all columns are read for them.
_FEW_ROWS = 40
# From so many multiply-adds for a row, that matters more than a round's other work.
_COSTLY_ROW = 1e6


def distinct(points: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, without a sort. In regression, two variables share a point."""
    present = np.zeros(points.max() + 1, bool)
    present[points] = True
    return np.flatnonzero(present), present.cumsum()[points] - 1


class RowCache:
    """Rows of K[points, points] for variables that are free, since those at a bound seldom move.

    A variable takes part in two rounds running, and then waits while the others take their turns.
    So when memory is full, the rows to give up are those that have just served twice.
    """

    def __init__(self, gram: Gram, dtype: type, megabytes: float, most_points: int) -> None:
        self._gram, self._dtype, width = gram, dtype, padded(most_points)
        length = int(min(megabytes * 2**20 / np.dtype(dtype).itemsize, most_points * width))
        self._memory = aligned((length,), dtype)

    def reset(self, points: Array) -> None:
        """Start again, empty, for variables at these rows of the training set."""
        self._points, self._column_of = distinct(points)
        width = padded(len(self._points))
        capacity = min(len(self._memory) // width, len(self._points))
        self._rows = self._memory[: capacity * width].reshape(capacity, width)
        self._slot_of, self._vacant = np.full(len(self._points), -1), np.ones(capacity, bool)
        self._last_use, self._clock, self._repeated = np.zeros(len(self._points), int), 0, 0
        self._columns, self._computed = None, 0

    def narrowing_pays(self) -> bool:
        """Whether a column costs more to keep than to catch up with later, without the rows."""
        held = len(self._vacant) - np.count_nonzero(self._vacant)
        return bool(_HORIZON * self._repeated >= held * (self._gram.cost + _READING))

    def worth_deferring(self) -> Array | None:
        """The variables without a row, if new rows are so few that they should wait for more."""
        if 0 < self._computed < _FEW_ROWS and len(self._points) * self._gram.cost > _COSTLY_ROW:
            return np.flatnonzero(self._slot_of[self._column_of] < 0)
        return None

    def narrow(self, kept: Array, spread: Spread) -> None:
        """Forget all but the variables at these positions, and make their rows shorter."""
        columns, _ = distinct(self._column_of[kept])
        old, slots = self._rows, self._slot_of[columns]
        self.reset(self._points[self._column_of[kept]])
        owners = np.flatnonzero(slots >= 0)
        owners = owners[slots[owners].argsort()]
        slots, targets = slots[owners], np.arange(len(owners))
        self._slot_of[owners], self._vacant[targets] = targets, False

        def move(start: int, part: slice) -> None:
            gather_rows(self._rows, targets[start:][part], old, slots[start:][part], columns)

        start = 0
        while start < len(slots):
            # Rows may move in any order if all of them land before the first that is still to move.
            safe = min(slots[start] * old.shape[1] // padded(len(columns)), len(slots)) - start
            together = slices(safe, 2**19 // len(columns)) if safe > 100 else [slice(0, 100)]
            spread(partial(move, start), together)
            start += together[-1].stop

    def product(self, moved: Array, change: Array, free: Array, spread: Spread) -> Array:
        """change @ K[moved], for each variable. Only the rows of those now `free` are kept."""
        gram, columns = self._gram, self._column_of[moved]
        slots, points, last_use = (
            self._slot_of[columns],
            self._points[columns],
            self._last_use[columns],
        )
        absent, vacant = slots < 0, self._vacant.nonzero()[0]
        # A row costs its first computation either way, so only its later uses are counted.
        again = np.count_nonzero(absent & (last_use > 0))
        self._repeated = int(again * gram.cost + np.count_nonzero(~absent) * _READING)

        new = (absent & free).nonzero()[0][: len(vacant)]
        slots[new] = self._slot_of[columns[new]] = new_slots = vacant[: len(new)]
        self._vacant[new_slots], held = False, slots >= 0
        held_slots, held_change, passing_change = slots[held], change[held], change[~held]
        stored, passing = (gram.prepare(points[own], self._dtype) for own in (new, ~held))
        computed, total = len(new) + len(passing_change), np.zeros(self._rows.shape[1])
        self._computed = computed
        if computed and self._columns is None:
            self._columns = gram.columns(self._points, self._dtype)

        def add(part: slice) -> None:
            if len(new):
                gram.fill(self._rows, new_slots, stored, self._columns, part)
            add_rows(total[part], self._rows, held_slots, part.start, held_change)
            if len(passing_change):
                gram.add(total, passing_change, passing, self._columns, part)

        cost = computed * gram.cost + len(held_slots) * _READING
        spread(add, gram.pieces(len(self._points), cost, spread.threads))
        crowded = len(vacant) < 2 * np.count_nonzero(absent & free)
        done = held & (~free | (crowded & ~absent & (last_use == self._clock)))
        self._vacant[slots[done]], self._slot_of[columns[done]] = True, -1
        self._last_use[columns] = self._clock = self._clock + 1
        return total.take(self._column_of)
