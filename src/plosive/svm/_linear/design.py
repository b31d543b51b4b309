"""The training rows of a linear machine, dense or sparse, with a constant feature for the bias."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from scipy import sparse

from plosive._types import Array
from plosive.svm._threads import slices

# Vectors as compiled code takes them: CSR's data, indices and index pointers. Dense vectors have
# no indices.
Vectors: TypeAlias = tuple[Array, Array, Array]

# Compiled loops release the GIL, divide as NumPy does, and may fuse a multiplication with a sum.
# They allocate nothing, so they need no reference counts, which would cost as much as a short row.
compiled = njit(
    cache=True,
    nogil=True,
    error_model="numpy",
    fastmath={"contract"},
    no_cfunc_wrapper=True,
    _nrt=False,
)


class Design:
    """The (n, d + 1) matrix of `X` and a last column of `constant`, without a copy of `X`."""

    def __init__(self, X: Any, constant: float) -> None:
        self.dense = not sparse.issparse(X)
        self.X: Any = np.require(X, float, "C") if self.dense else X.astype(float, copy=False)
        self.constant = float(constant)
        self.n, self.width = X.shape[0], X.shape[1] + 1

    def times(self, w: Array) -> Array:
        """The (n,) products of the rows with `w`."""
        return np.asarray(self.X @ w[:-1] + self.constant * w[-1])

    def sum_rows(self, weights: Array) -> Array:
        """The (d + 1,) weighted sum of the rows."""
        total = np.empty(self.width)
        total[:-1], total[-1] = weights @ self.X, self.constant * weights.sum()
        return total

    def only(self, rows: Array) -> "Design":
        return Design(self.X[rows], self.constant)

    def scatter(self, rows: Array, weights: Array) -> Array:
        """Σ weights · x xᵀ over some dense rows. The weights are positive."""
        total = np.zeros((self.width, self.width))
        for part in slices(len(rows), 1024):
            block = np.empty((part.stop - part.start, self.width))
            block[:, :-1], block[:, -1] = self.X[rows[part]], self.constant
            block *= np.sqrt(weights[part, None])
            total += block.T @ block
        return total

    def column_squares(self, weights: Array) -> Array:
        """The diagonal of Σ weights · x xᵀ."""
        X = self.X
        squares = np.einsum("i,ij,ij->j", weights, X, X) if self.dense else weights @ X.power(2)
        return np.append(squares, self.constant**2 * weights.sum())

    @cached_property
    def rows(self) -> Vectors:
        """The rows without the constant."""
        return _vectors(self.X)

    @cached_property
    def columns(self) -> Vectors:
        """The columns, with the constant one."""
        last = np.full((1, self.n), self.constant)
        if self.dense:
            return _vectors(np.vstack([self.X.T, last]))
        return _vectors(sparse.vstack([self.X.T.tocsr(), sparse.csr_array(last)], format="csr"))


def smaller_share(sign: Array) -> float:
    """The share of the rows in the smaller class, by which LIBLINEAR scales `tol`."""
    return max(len(sign) - abs(float(sign.sum())), 2) / (2 * len(sign))


def _vectors(X: Any) -> Vectors:
    if sparse.issparse(X):
        data, indices, starts = X.data, X.indices.astype(np.int32, copy=False), X.indptr
    else:
        data, indices, starts = X.ravel(), np.empty(0, np.int32), np.arange(len(X) + 1) * X.shape[1]
    # One type for all data keeps each loop to one compilation. Unsigned indices need no checks.
    data, indices = data.view(), indices.view(np.uint32)
    data.flags.writeable = indices.flags.writeable = False
    return data, indices, starts.astype(np.int64)
