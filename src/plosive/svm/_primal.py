"""Ten optimisers on one problem, to show how they differ. `SVC` uses none of them.

The problem is the linear soft margin with squared slack, which has a gradient everywhere:

    minimise ½‖w‖² + C Σ max(0, 1 − y(w·x + b))²
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._plane import Plane, signed_rows

# Newton's method and the simplex hold a square matrix of this side.
MAX_FEATURES = 1000
# A gradient this much smaller than the first is as good as zero.
_FLAT = 1e-10


@dataclass(frozen=True, eq=False)
class Trace(Plane):
    """The best plane found. After each evaluation: the lowest `objective` so far, and `seconds`."""

    objective: Array
    seconds: Array


class _Finished(Exception):
    """Ends a method from inside its objective, so that all of them stop by the same rule."""


class _Primal:
    """The objective of a point (w, b), which records every evaluation."""

    def __init__(self, rows: Array, C: float, evaluations: int, seed: int) -> None:
        self.rows, self.C, self.evaluations, self.seed = rows, C, evaluations, seed
        self.start = self.best = np.zeros(rows.shape[1])
        self.penalised = np.append(np.ones(rows.shape[1] - 1), 0)
        self.history: list[tuple[float, float]] = []
        self._flat = _FLAT * 2 * C * np.linalg.norm(rows.sum(axis=0))
        self._began = time.perf_counter()

    def value(self, point: Array) -> float:
        return self._evaluate(point)[0]

    def gradient(self, point: Array) -> Array:
        return self.both(point)[1]

    def both(self, point: Array) -> tuple[float, Array]:
        value, slack = self._evaluate(point)
        gradient = self.penalised * point - 2 * self.C * (slack @ self.rows)
        if np.linalg.norm(gradient) <= self._flat:
            raise _Finished
        return value, gradient

    def hessian(self, point: Array) -> Array:
        inside = self.rows[self.rows @ point < 1]
        return np.asarray(np.diag(self.penalised) + 2 * self.C * inside.T @ inside)

    def safe_step(self) -> float:
        """One over the greatest curvature anywhere."""
        return float(1 / np.linalg.eigvalsh(self.hessian(self.start))[-1])

    def box(self) -> optimize.Bounds:
        """Holds the optimum, since there ½‖w‖² is at most the objective at zero."""
        norm = math.sqrt(2 * self.C * len(self.rows))
        limits = np.full(len(self.start), norm)
        limits[-1] = 1 + norm * np.linalg.norm(self.rows[:, :-1], axis=1).max()
        return optimize.Bounds(-limits, limits)

    def _evaluate(self, point: Array) -> tuple[float, Array]:
        if len(self.history) == self.evaluations:
            raise _Finished
        slack = np.maximum(1 - self.rows @ point, 0)
        value = float(point[:-1] @ point[:-1] / 2 + self.C * (slack @ slack))
        lowest = self.history[-1][0] if self.history else math.inf
        if value < lowest:
            self.best, lowest = point.copy(), value
        self.history.append((lowest, time.perf_counter() - self._began))
        return value, slack


def _descend(primal: _Primal, momentum: float) -> None:
    point, velocity, step = primal.start, np.zeros_like(primal.start), primal.safe_step()
    while True:
        velocity = momentum * velocity - step * primal.gradient(point)
        point = point + velocity


def _adagrad(primal: _Primal) -> None:
    point, squares = primal.start, np.zeros_like(primal.start)
    while True:
        gradient = primal.gradient(point)
        squares += gradient**2
        point = point - gradient / (np.sqrt(squares) + 1e-8)


def _rmsprop(primal: _Primal) -> None:
    point, squares = primal.start, np.zeros_like(primal.start)
    # At a steady rate it would circle the optimum for ever.
    for rate in np.geomspace(0.1, 1e-5, primal.evaluations):
        gradient = primal.gradient(point)
        squares = 0.9 * squares + 0.1 * gradient**2
        point = point - rate * gradient / (np.sqrt(squares) + 1e-8)


def _newton(primal: _Primal) -> None:
    options = {"gtol": 0, "maxiter": primal.evaluations}
    optimize.minimize(
        primal.both, primal.start, jac=True, hess=primal.hessian, method="trust-exact",
        options=options,
    )  # fmt: skip


def _secant(primal: _Primal) -> None:
    """Barzilai and Borwein's steps: the curvature is that of the secant through two gradients."""
    options = {"ftol": 0, "maxfev": primal.evaluations, "sigma_0": primal.safe_step()}
    optimize.root(primal.gradient, primal.start, method="df-sane", options=options)


def _quasi_newton(primal: _Primal) -> None:
    optimize.minimize(primal.both, primal.start, jac=True, method="L-BFGS-B", tol=0)


def _simplex(primal: _Primal) -> None:
    corners = np.vstack([primal.start, np.eye(len(primal.start))])
    options = {"adaptive": True, "initial_simplex": corners, "maxfev": primal.evaluations}
    optimize.minimize(primal.value, primal.start, method="Nelder-Mead", tol=1e-9, options=options)


def _annealing(primal: _Primal) -> None:
    optimize.dual_annealing(
        primal.value,
        primal.box(),
        x0=primal.start,
        maxiter=primal.evaluations,
        no_local_search=True,
        seed=primal.seed,
    )


def _evolution(primal: _Primal) -> None:
    box = primal.box()
    spread = np.random.default_rng(primal.seed).normal(size=(40, len(primal.start)))
    optimize.differential_evolution(
        primal.value,
        box,
        init=spread.clip(box.lb, box.ub),
        maxiter=primal.evaluations,
        tol=1e-10,
        polish=False,
        seed=primal.seed,
    )


METHODS: dict[str, Callable[[_Primal], None]] = {
    "gradient-descent": partial(_descend, momentum=0),
    "momentum": partial(_descend, momentum=0.9),
    "adagrad": _adagrad,
    "rmsprop": _rmsprop,
    "newton": _newton,
    "secant": _secant,
    "quasi-newton": _quasi_newton,
    "nelder-mead": _simplex,
    "annealing": _annealing,
    "evolution": _evolution,
}


def minimize_primal(
    X: Any,
    y: Any,
    *,
    method: str = "newton",
    C: float = 1.0,
    max_evaluations: int = 5000,
    seed: int = 0,
) -> Trace:
    """Fit the plane of `SVC(kernel="linear", loss="squared_hinge")` to two classes, from zero.

    `method` is "gradient-descent", "momentum", "adagrad", "rmsprop", "newton", "secant",
    "quasi-newton", "nelder-mead", "annealing" or "evolution". An evaluation is one pass over the
    rows. Step sizes suit standardised features.
    """
    if method not in METHODS:
        raise PlosiveError(f"no method {method!r}; choose from {', '.join(METHODS)}")
    if not (0 < C < math.inf and max_evaluations >= 1):
        raise PlosiveError("C must be finite and above 0, and max_evaluations at least 1")
    rows = signed_rows(X, y)
    if rows.shape[1] - 1 > MAX_FEATURES:
        raise PlosiveError(f"the optimisers take at most {MAX_FEATURES} features; use SVC")
    # The bias is free, so centring changes no objective; it only uncouples the bias from w.
    centre = (rows[:, :-1] * rows[:, -1:]).mean(axis=0)
    centred = rows - rows[:, -1:] * np.append(centre, 0)
    primal = _Primal(centred, C, max_evaluations, seed)
    primal.value(primal.start)
    with suppress(_Finished):
        METHODS[method](primal)
    coef, intercept = primal.best[:-1], float(primal.best[-1] - primal.best[:-1] @ centre)
    objective, seconds = np.array(primal.history).T
    plane = Plane.judged(rows, coef, intercept)
    return Trace(**vars(plane), objective=objective, seconds=seconds)
