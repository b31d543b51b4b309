"""The `Gram` for each kernel and kind of rows that scikit-learn's estimators take."""

from collections.abc import Callable
from dataclasses import astuple
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._dual.gram import Gram, KernelGram, greatest_value
from plosive.svm._dual.rows import CompiledKernel
from plosive.svm._threads import slices
from plosive.svm.machine import Kernel

# What scikit-learn takes for `kernel`: a name, or a function of two sets of rows.
KernelChoice: TypeAlias = str | Callable[[Any, Any], Any]


class SparseGram(Gram):
    """A built-in kernel on the rows of a CSR matrix."""

    def __init__(self, X: Any, kernel: Kernel) -> None:
        self.X, self.rows, self.kernel = X.astype(np.float64, copy=False), X.shape[0], kernel
        greatest_value(kernel, float(_squared_norms(self.X).max()))

    def prepare(self, rows: Array, dtype: type) -> Any:
        return self.X[rows]

    def tile(self, left: Any, right: Any) -> Array:
        return sparse_kernel(self.kernel, left, right)


class CallableGram(Gram):
    """A function of two sets of rows, which may be anything that has rows."""

    def __init__(self, X: Any, function: Callable[[Any, Any], Any]) -> None:
        self.X, self.rows, self.function = X, count_rows(X), function

    def prepare(self, rows: Array, dtype: type) -> Any:
        return take_rows(self.X, rows)

    def tile(self, left: Any, right: Any) -> Array:
        return call_kernel(self.function, left, right)


class PrecomputedGram(Gram):
    """A matrix that is held whole."""

    def __init__(self, matrix: Array) -> None:
        if matrix.shape[0] != matrix.shape[1]:
            raise PlosiveError(f"a precomputed kernel must be a square matrix, not {matrix.shape}")
        self.values, self.rows = matrix, len(matrix)

    def prepare(self, rows: Array, dtype: type) -> Array:
        return rows

    def tile(self, left: Array, right: Array) -> Array:
        return np.ascontiguousarray(self.values[np.ix_(left, right)], np.float64)

    def matrix(self, dtype: type) -> Array:
        return np.require(self.values, dtype, ["C", "W"])


def make_gram(
    X: Any,
    kernel: KernelChoice,
    gamma: float | str,
    degree: int,
    coef0: float,
    *,
    cache_size: float = 200,
    balanced: bool = True,
) -> Gram:
    """The kernel matrix of checked rows, from scikit-learn's way of naming a kernel."""
    if callable(kernel):
        if 8 * count_rows(X) ** 2 <= cache_size * 2**20:
            return PrecomputedGram(call_kernel(kernel, X, X))
        return CallableGram(X, kernel)
    if kernel == "precomputed":
        return PrecomputedGram(X)
    if issparse(X):
        # Dense products are so much quicker that they win until 99 values in 100 are zero.
        cells = X.shape[0] * X.shape[1]
        if cells <= max(100 * X.nnz, 2**16) and 16 * cells <= cache_size * 2**20:
            X = X.toarray()
    named = Kernel(kernel, 1.0 if kernel == "linear" else _gamma(gamma, X), degree, coef0)
    return SparseGram(X, named) if issparse(X) else KernelGram(X, named, balanced=balanced)


def _gamma(gamma: float | str, X: Any) -> float:
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma not in ("scale", "auto"):
        raise PlosiveError(f"gamma must be a number, 'scale' or 'auto', not {gamma!r}")
    variance = _variance(X) if gamma == "scale" else 1.0
    return 1 / (X.shape[1] * variance) if variance > 1e-300 else 1.0


def _variance(X: Any) -> float:
    """The variance of all entries together, without a copy of them."""
    cells = X.shape[0] * X.shape[1]
    with np.errstate(over="ignore", invalid="ignore"):
        mean = X.sum(dtype=np.float64) / cells
        if issparse(X):
            return float(_squared_norms(X).sum() / cells - mean**2)
        parts = (X[part] - mean for part in slices(len(X), 2048))
        return float(sum(np.einsum("ij,ij", part, part) for part in parts) / cells)


def sparse_kernel(kernel: Kernel, X: Any, Z: Any) -> Array:
    """The values of a built-in kernel between the rows of two CSR matrices."""
    products: Array = (X @ Z.T).toarray(order="C").astype(np.float64, copy=False)
    if kernel.name == "rbf":
        products *= 2
        products -= _squared_norms(X)[:, None]
        products -= _squared_norms(Z)
    if kernel.name != "linear":
        products *= kernel.gamma
    return CompiledKernel(*astuple(kernel)).finish(products)


def _squared_norms(X: Any) -> Array:
    return np.asarray(X.multiply(X).sum(axis=1), np.float64).ravel()


def call_kernel(function: Callable[[Any, Any], Any], X: Any, Z: Any) -> Array:
    """What a user's kernel returns, checked and as a new dense array."""
    values = function(X, Z)
    values = np.array(values.toarray() if issparse(values) else values, np.float64, order="C")
    if values.shape != (count_rows(X), count_rows(Z)) or not np.isfinite(values).all():
        raise PlosiveError("kernel(X, Z) must return a finite array of shape (len(X), len(Z))")
    return np.asarray(values)


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: Array) -> Any:
    """Some rows of an array, a CSR matrix, a data frame or a list."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]
