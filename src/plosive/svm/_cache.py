"""Rows of the kernel matrix, kept for the variables that keep moving."""

import numpy as np

from plosive._types import Array
from plosive.svm._gram import Gram
from plosive.svm._loops import compact_rows, subtract_rows
from plosive.svm._threads import Spread, slices

_TILE_COLUMNS = 768


class RowCache:
    """The most recently used rows of K[points, points], in a fixed amount of memory."""

    def __init__(self, gram: Gram, dtype: type, megabytes: float, most_points: int) -> None:
        self._gram = gram
        self._dtype = dtype
        length = int(min(megabytes * 2**20 / np.dtype(dtype).itemsize, most_points**2))
        self._memory: Array = np.empty(max(length, most_points), dtype)

    def reset(self, points: Array) -> None:
        """Start again, empty, for these rows of the training set."""
        self._points = points
        width = len(points)
        capacity = min(len(self._memory) // width, width)
        self._rows = self._memory[: capacity * width].reshape(capacity, width)
        self._slot_of = np.full(width, -1)
        self._owner = np.full(capacity, -1)
        self._last_use = np.arange(-capacity, 0)
        self._clock = 0
        self._columns: dict[int, Array] = {}

    def narrow(self, kept: Array) -> None:
        """Forget all but the points at these ascending positions."""
        slots = np.sort(self._slot_of[kept])
        slots = slots[slots >= 0]
        owners = np.searchsorted(kept, self._owner[slots])
        compact_rows(self._memory, len(self._points), slots, kept)
        self.reset(self._points[kept])
        self._assign(owners, np.arange(len(slots)))

    def subtract(self, residual: Array, moved: Array, change: Array, spread: Spread) -> None:
        """residual −= change @ K[moved], where `moved` holds positions in `points`."""
        for part in slices(len(moved), len(self._rows)):
            self._load(moved[part], spread)
            subtract_rows(residual, self._rows, self._slot_of[moved[part]], change[part])

    def _load(self, wanted: Array, spread: Spread) -> None:
        self._clock += 1
        held = self._slot_of[wanted]
        self._last_use[held[held >= 0]] = self._clock
        missing = wanted[held < 0]
        if not len(missing):
            return
        slots = np.argpartition(self._last_use, len(missing) - 1)[: len(missing)]
        self._assign(missing, slots)
        left = self._gram.left(self._points[missing], self._dtype)

        def compute(part: slice) -> None:
            if part.start not in self._columns:
                self._columns[part.start] = self._gram.right(self._points[part], self._dtype)
            self._rows[slots, part] = self._gram.tile(left, self._columns[part.start])

        spread(compute, slices(len(self._points), _TILE_COLUMNS))

    def _assign(self, positions: Array, slots: Array) -> None:
        evicted = self._owner[slots]
        self._slot_of[evicted[evicted >= 0]] = -1
        self._owner[slots] = positions
        self._slot_of[positions] = slots
        self._last_use[slots] = self._clock
