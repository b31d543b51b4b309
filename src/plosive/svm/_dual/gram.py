"""The kernel matrix of a training set. A large one is read in tiles, and never held whole."""

import math
from abc import ABC, abstractmethod
from dataclasses import astuple
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._dual.compiling import compiled
from plosive.svm._dual.lanes import PADDING, aligned, padded
from plosive.svm._dual.rows import (
    GROUP,
    STRIP_COLUMNS,
    CompiledKernel,
    KernelCode,
    add_new_rows,
    empty_panels,
    fill_rows,
    pack,
)
from plosive.svm._threads import Spread, serially, slices
from plosive.svm.machine import KERNELS, Kernel

# Rows as compiled code takes them: centred vectors, their squared norms, and which are meant.
_Rows: TypeAlias = tuple[Array, Array, Array]

_SINGLE_EPSILON = 2.0**-24
# With fewer rows than this, double precision costs next to nothing more.
_FEW_ROWS = 160
# So few rows are checked in NumPy, which spares most fits compiling for double precision.
_SPOT_CHECK = 200
# The rows or columns of a tile.
_TILE = 768
# In multiply-adds: finishing a kernel value, waking a thread, and a piece of a thread's work.
_FINISHING, _WORTH_A_THREAD, _PIECE = 20, 8e6, 1e8
# A piece has at least so many columns, and they hold at most about so many numbers.
_NARROWEST, _PIECE_CELLS = 128, 2**20


class KernelOverflowError(PlosiveError):
    """Rows so large that their kernel values cannot be held."""


class Gram(ABC):
    """Kernel values between training rows, which are named by index."""

    rows: int
    # About how far off a kernel value is in single precision; infinite if that is never used.
    rounding: float = math.inf
    # About how many multiply-adds a kernel value takes.
    cost: int = 500
    # How many rows `add` should be given at most.
    rows_at_once: int = _TILE
    # Whether the kernel is linear and the rows dense, so that `times` is exact and needs no tiles.
    linear: bool = False

    @abstractmethod
    def prepare(self, rows: Array, dtype: type) -> Any:
        """Some rows, made ready for `tile`."""

    @abstractmethod
    def tile(self, left: Any, right: Any) -> Array:
        """A new array of the kernel values between two prepared sets of rows."""

    def block(self, rows: Array, columns: Array, dtype: type = np.float64) -> Array:
        """The (len(rows), len(columns)) kernel values."""
        left = self.prepare(rows, dtype)
        return self.tile(left, left if columns is rows else self.prepare(columns, dtype))

    def matrix(self, dtype: type) -> Array:
        """The whole matrix."""
        everything = np.arange(self.rows)
        return self.block(everything, everything, dtype)

    def diagonal(self, rows: Array) -> Array:
        """K(x, x) of each row."""
        parts = (rows[part] for part in slices(len(rows), 64))
        return np.concatenate([self.block(part, part).diagonal().copy() for part in parts])

    def columns(self, points: Array, dtype: type) -> Any:
        """Some rows, made ready to be the columns of `fill` and `add`."""
        return points

    def pieces(self, columns: int, cost: float, threads: int) -> list[slice]:
        """The padded `columns` in parts for threads, if each takes `cost` multiply-adds."""
        return _whole_lanes(columns, -(-columns // _TILE))

    def fill(self, rows: Array, slots: Array, left: Any, columns: Any, part: slice) -> None:
        """rows[slots, part] = the kernel values of `left` with that part of the `columns`."""
        rows[slots, part] = self._padded_tile(left, columns, part)

    def add(self, total: Array, weights: Array, left: Any, columns: Any, part: slice) -> None:
        """total[part] += weights @ the kernel values of `left` with that part of the `columns`."""
        total[part] += weights @ self._padded_tile(left, columns, part)

    def _padded_tile(self, left: Any, columns: Array, part: slice) -> Array:
        points = columns.take(np.arange(part.start, part.stop), mode="clip")
        return self.tile(left, self.prepare(points, np.float64))

    def times(
        self,
        rows: Array,
        columns: Array,
        weights: Array,
        dtype: type = np.float64,
        spread: Spread = serially,
    ) -> Array:
        """K[rows, columns] @ weights."""
        product = np.zeros(padded(len(rows)))
        terms = [
            (weights[own], self.prepare(columns[own], dtype))
            for own in slices(len(columns), self.rows_at_once)
        ]

        def multiply(part: slice) -> None:
            own, whole = self.columns(rows[part], dtype), slice(0, part.stop - part.start)
            for term in terms:
                self.add(product[part], *term, own, whole)

        spread(multiply, self.pieces(len(rows), len(columns) * self.cost, spread.threads))
        return product[: len(rows)]


def _whole_lanes(columns: int, count: int) -> list[slice]:
    lanes = padded(columns) // PADDING
    count = min(count, lanes)
    edges = [PADDING * (lanes * k // count) for k in range(count + 1)]
    return list(map(slice, edges, edges[1:]))


class KernelGram(Gram):
    """A built-in kernel on dense rows. They are centred where the kernel allows, to save digits.

    A linear machine is the same on centred rows only if Σβ = 0. If not, pass `balanced=False`.
    """

    rows_at_once = 2**14

    def __init__(self, X: Array, kernel: Kernel, *, balanced: bool = True) -> None:
        self.X, self.rows, self.kernel, self.code = X, len(X), kernel, kernel_code(kernel)
        self.linear = kernel.name == "linear"
        self.centre: Array = np.zeros(X.shape[1], X.dtype)
        if kernel.name == "rbf" or (self.linear and balanced):
            self.centre += _centre(X)
        self._single, self._norms = np.empty(X.shape, np.float32), np.empty(len(X))
        _centre_rows(X, self.centre, self._single, self._norms)
        self.cost, largest = X.shape[1] + _FINISHING, float(self._norms.max())
        bound = greatest_value(kernel, largest)
        if len(X) >= _FEW_ROWS and 1e-15 < largest < 1e15 and 1e-15 < bound < 1e15:
            self.rounding = _SINGLE_EPSILON * self._error_in_epsilons(largest, bound)

    def _error_in_epsilons(self, largest: float, bound: float) -> float:
        kernel = self.kernel
        if kernel.name == "rbf":
            # A far row has a large error in its exponent, but few neighbours to pass it to.
            return 2 + kernel.gamma * max(2 * float(self._norms.mean()), largest / 8)
        if kernel.name == "sigmoid":
            return 2 + kernel.gamma * largest
        return bound * (kernel.degree if kernel.name == "poly" else 1)

    def points(self, rows: Array | slice) -> Array:
        """Centred rows of the data, in double precision."""
        return np.asarray(np.subtract(self.X[rows], self.centre, dtype=np.float64, order="C"))

    def everything(self, dtype: type) -> tuple[Array, Array]:
        """All rows, and their squared norms."""
        if dtype is np.float32:
            return self._single, self._single_norms
        return self._double, self._norms

    @cached_property
    def _single_norms(self) -> Array:
        return self._norms.astype(np.float32)

    @cached_property
    def _double(self) -> Array:
        return self.points(slice(None))

    def prepare(self, rows: Array, dtype: type) -> _Rows:
        if dtype is np.float32:
            return self._single, self._single_norms, np.ascontiguousarray(rows, np.int64)
        return self.points(rows), self._norms[rows], np.arange(len(rows))

    def tile(self, left: _Rows, right: _Rows) -> Array:
        height, width = len(left[2]), len(right[2])
        values = aligned((height, padded(width)), left[0].dtype)
        fill_rows(values, np.arange(height), 0, *left, _panels(right), self.code)
        return values[:, :width]

    def columns(self, points: Array, dtype: type) -> Array:
        return _panels(self.prepare(points, dtype))

    def pieces(self, columns: int, cost: float, threads: int) -> list[slice]:
        work = columns * cost
        busy = min(threads, 1 + int(work / _WORTH_A_THREAD))
        count = max(min(work / _PIECE, columns / _NARROWEST), columns * self.cost / _PIECE_CELLS)
        return _whole_lanes(columns, busy * math.ceil(count / busy or 1))

    def fill(self, rows: Array, slots: Array, left: _Rows, columns: Array, part: slice) -> None:
        fill_rows(rows, slots, part.start, *left, _panels_of(part, columns), self.code)

    def add(self, total: Array, weights: Array, left: _Rows, columns: Array, part: slice) -> None:
        tile, panels = aligned((GROUP, STRIP_COLUMNS), columns.dtype), _panels_of(part, columns)
        add_new_rows(total[part], tile, np.arange(GROUP), weights, *left, panels, self.code)

    def times(
        self,
        rows: Array,
        columns: Array,
        weights: Array,
        dtype: type = np.float64,
        spread: Spread = serially,
    ) -> Array:
        product = np.zeros(len(rows))
        if self.linear:
            normal = weights @ self.points(columns)
            for part in slices(len(rows), 2048):
                product[part] = self.points(rows[part]) @ normal
        elif dtype is np.float64 and len(rows) <= _SPOT_CHECK:
            kernel = CompiledKernel(*astuple(self.kernel))
            left = kernel.left(self.points(rows))
            for part in slices(len(columns), _TILE):
                right = kernel.right(self.points(columns[part]))
                product += kernel.finish(left @ right.T) @ weights[part]
        else:
            product = super().times(rows, columns, weights, dtype, spread)
        return product


def _panels(rows: _Rows) -> Array:
    panels = empty_panels(len(rows[2]), rows[0])
    pack(panels, *rows)
    return panels


def _panels_of(part: slice, panels: Array) -> Array:
    return panels[part.start // panels.shape[2] : part.stop // panels.shape[2]]


def _centre(X: Array) -> Array:
    """A point amid the rows. A few rows are in double precision, and move only if far from 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        if len(X) < _FEW_ROWS:
            return np.where(abs(X[0]) > 100 * np.ptp(X, axis=0), X[0], 0)
        sample = X[:: len(X) // _FEW_ROWS]
        return np.asarray(np.einsum("ij->j", sample, dtype=np.float64) / len(sample))


@compiled
def _centre_rows(X: Array, centre: Array, single: Array, norms: Array) -> None:
    """Fill in the centred rows and their squared norms. In NumPy this outlasts an easy fit.

    A norm is summed in the order of `fill_rows`, so that a row is at no distance from itself.
    """
    for i in range(len(X)):
        total = 0.0
        for k in range(len(centre)):
            single[i, k] = value = np.float64(X[i, k]) - centre[k]
            total += value * value
        norms[i] = total


def greatest_value(kernel: Kernel, squared_norm: float) -> float:
    """A bound on the kernel's values. Raises if they would overflow."""
    bound = squared_norm if kernel.name == "linear" else 1.0
    if kernel.name == "poly":
        base = max(kernel.gamma * squared_norm + abs(kernel.coef0), 1e-300)
        bound = 10 ** min(kernel.degree * math.log10(base), 200)
    if not (squared_norm < 1e150 and bound < 1e150):
        raise KernelOverflowError("the kernel overflows on values this large; scale the features")
    return bound


def kernel_code(kernel: Kernel) -> KernelCode:
    return KERNELS.index(kernel.name), float(kernel.gamma), int(kernel.degree), float(kernel.coef0)
