"""The optimisers, the perceptron and the dual solver, side by side on the same rows."""

import time
from dataclasses import dataclass

import numpy as np

from plosive._types import Array, Progress, no_progress
from plosive.svm._plane import Plane, perceptron, signed_rows
from plosive.svm._primal import METHODS, Trace, minimize_primal
from plosive.svm._svc import SVC

# An epoch of the perceptron costs about as much as this many evaluations.
_EVALUATIONS_PER_EPOCH = 50


@dataclass(frozen=True, eq=False)
class Comparison:
    """`optimum` is the dual objective, which no plane can go below. `svm` is its plane."""

    optimum: float
    svm: Plane
    svm_seconds: float
    traces: dict[str, Trace]
    perceptron: Plane

    def excess(self, trace: Trace) -> Array:
        """How far the objective is above the optimum, relative to it."""
        return np.asarray(np.maximum(trace.objective / self.optimum - 1, 0))


def compare(
    X: Array, y: Array, *, C: float, evaluations: int, seed: int, progress: Progress = no_progress
) -> Comparison:
    """Run them all on two classes."""
    traces = {}
    for done, method in enumerate(METHODS):
        progress(method, done, len(METHODS))
        traces[method] = minimize_primal(
            X, y, method=method, C=C, max_evaluations=evaluations, seed=seed
        )
    model = SVC(kernel="linear", loss="squared_hinge", C=C, tol=1e-8)
    # The first fit of a process loads compiled code, which is no part of the method.
    SVC().fit([[0], [1]], [0, 1])
    began = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - began
    return Comparison(
        float(model.dual_objective_[0]),
        Plane.judged(signed_rows(X, y), model.coef_[0], float(model.intercept_[0])),
        seconds,
        traces,
        perceptron(X, y, max_epochs=evaluations // _EVALUATIONS_PER_EPOCH + 1, seed=seed),
    )
