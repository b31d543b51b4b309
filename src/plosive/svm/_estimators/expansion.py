"""Fitted machines as sums over their support vectors, and how these are evaluated."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from plosive._types import Array
from plosive.svm._dual.choice import sparse_kernel
from plosive.svm._dual.rows import CompiledKernel
from plosive.svm.machine import Kernel, Machine

# With more machines than this, the support vectors of each class go only to those that use them.
_FEW_MACHINES = 28


@dataclass(frozen=True, eq=False)
class Expansion:
    """Machines as sums over shared support vectors: f(x) = Σ weight · K(vector, x) + bias.

    `support` names rows of the training set. `weight`, `machine` and `place` have an entry for
    each term of any sum; `place` is the position of its vector in `support`.
    """

    support: Array
    weight: Array
    machine: Array
    place: Array
    bias: Array

    @classmethod
    def of(cls, points: Array, beta: Array, stops: Array, bias: Array, order: Array) -> "Expansion":
        """From multipliers whose machines end at `stops`. `order` sorts the training rows."""
        used = beta.nonzero()[0]
        points, place_of = points[used], np.zeros(len(order), np.intp)
        place_of[points] = 1
        support = order[place_of[order] > 0]
        place_of[support] = np.arange(len(support))
        return cls(support, beta[used], stops.searchsorted(used, "right"), place_of[points], bias)

    @cached_property
    def matrix(self) -> Any:
        """The sparse (machines, support vectors) weights."""
        shape = len(self.bias), len(self.support)
        return sparse.csr_array((self.weight, (self.machine, self.place)), shape)

    def dense(self) -> Array:
        """The (machines, support vectors) weights."""
        weights = np.zeros((len(self.bias), len(self.support)))
        weights[self.machine, self.place] = self.weight
        return weights

    def decisions(self, values: Array) -> Array:
        """(n, machines) decisions from the (n, support vectors) kernel values."""
        few = len(self.bias) <= _FEW_MACHINES
        return np.asarray(values @ (self.dense() if few else self.matrix).T + self.bias)


@dataclass(frozen=True, eq=False)
class Predictor:
    """Evaluates an expansion with a built-in kernel. What it needs is made on first use.

    `vectors` are sparse if `centre` is None. `class_sizes` counts those of each class.
    """

    expansion: Expansion
    kernel: Kernel
    vectors: Any
    centre: Array | None
    class_sizes: Array
    dtype: type

    @cached_property
    def normals(self) -> Any:
        """The (machines, features) w of a linear kernel."""
        vectors = self.vectors if self.centre is None else self.vectors - self.centre
        return self.expansion.matrix @ vectors

    @cached_property
    def _machines(self) -> list[tuple[Array, Machine]]:
        assert self.centre is not None
        few = len(self.expansion.bias) <= _FEW_MACHINES
        stops = [len(self.vectors)] if few else self.class_sizes.cumsum().tolist()
        kernel, columns = CompiledKernel(*astuple(self.kernel)), self.expansion.matrix.tocsc()
        machines = []
        for own in map(slice, [0, *stops], stops):
            users = np.unique(columns[:, own].indices)
            weights = columns[:, own].tocsr()[users].toarray().T
            vectors = (self.vectors[own] - self.centre).astype(self.dtype)
            machines.append((users, Machine(kernel, vectors, weights, 0.0, self.centre)))
        return machines

    def width(self, X: Any) -> int:
        """The numbers that are held for each row of `X`, besides its decisions."""
        if self.centre is None:
            return len(self.expansion.support)
        return len(self.centre) if sparse.issparse(X) else 1

    def __call__(self, X: Any) -> Array:
        bias = self.expansion.bias
        if self.centre is None:
            X = sparse.csr_array(X, dtype=np.float64)
            if self.kernel.name == "linear":
                return np.asarray((X @ self.normals.T).toarray() + bias)
            return self.expansion.decisions(sparse_kernel(self.kernel, X, self.vectors))
        if self.kernel.name == "linear":
            return np.asarray(X @ self.normals.T + (bias - self.normals @ self.centre))
        X, decisions = X.toarray() if sparse.issparse(X) else X, np.zeros((len(bias), X.shape[0]))
        for users, machine in self._machines:
            decisions[users] += machine.decision(X).T
        return np.asarray(decisions.T + bias)
