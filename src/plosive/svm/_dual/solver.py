"""Solving a `Problem`: which method takes it, in which precision, and the hard margin."""

from dataclasses import dataclass, replace

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._dual.choice import PrecomputedGram
from plosive.svm._dual.gram import Gram, KernelGram
from plosive.svm._dual.interior import interior_point
from plosive.svm._dual.large import solve_large
from plosive.svm._dual.problem import Problem, Solution, Summary
from plosive.svm._dual.small import solve_small
from plosive.svm._dual.smo import BETA, LOWER, RESIDUAL, UPPER

# Up to this many variables, a problem stays in compiled code.
_SMALL = 4000
# A multiplier under this share of the greatest is a trace that may be no support vector.
_TRACE = 1e-7
# As a share of the data's extent. Double precision cannot tell a thinner margin from none.
_THINNEST_MARGIN = 1e-7


@dataclass(frozen=True)
class Settings:
    """`tol` bounds the worst KKT violation, and `cache_size` is in megabytes."""

    tol: float = 1e-3
    cache_size: float = 200
    max_steps: int | None = None
    shrinking: bool = True


def solve(
    gram: Gram, problem: Problem, settings: Settings, start: Array | None = None
) -> tuple[Solution, Summary]:
    """Solve each of the problems, from the multipliers `start` if they are given."""
    solution, summary = _optimise(gram, problem, settings, start)
    if summary.least_share.min() >= _TRACE:
        return solution, summary
    for index in np.flatnonzero(summary.least_share < _TRACE).tolist():
        if summary.violation[index] <= settings.tol:
            _drop_traces(gram, solution, index, settings)
    return solution, solution.summary()


def _optimise(
    gram: Gram, problem: Problem, settings: Settings, start: Array | None
) -> tuple[Solution, Summary]:
    solution, sizes, tol = Solution.near(problem, start), problem.sizes, settings.tol
    budget = np.maximum(200 * sizes, 10_000_000)
    if settings.max_steps is not None:
        budget[:] = settings.max_steps
    cells = settings.cache_size * 2**20 / 8
    unsolved = sizes > min(_SMALL, cells**0.5)
    if not isinstance(gram, KernelGram | PrecomputedGram) and gram.rows**2 > cells:
        unsolved[:] = True

    which, patience = np.flatnonzero(~unsolved), budget
    if isinstance(gram, KernelGram) and gram.linear:
        # SMO may stall here. It gets about as long as the interior-point method would take.
        patience = np.minimum(budget, 20_000 + sizes * (10 + gram.X.shape[1] ** 2 // 100))
    if len(which) and gram.rounding * problem.widest_range <= tol:
        solve_small(gram, solution, which, np.float32, 0.9 * tol, patience, settings.cache_size)
        summary = solution.summary()
        which = which[gram.rounding * summary.magnification[which] > 0.2 * tol]
        if not len(which) and summary.violation.max() <= tol and not unsolved.any():
            return solution, summary
    if len(which):
        solve_small(gram, solution, which, np.float64, tol, patience, settings.cache_size)

    summary = solution.summary()
    unsolved |= (summary.violation > tol) & (solution.steps < budget)
    for index in np.flatnonzero(unsolved).tolist():
        own, span = problem.only(index), problem.span(index)
        beta = solution.beta[span] if start is not None or solution.steps[index] else None
        # A variable that is held at 0 leaves the box no interior.
        roomy = (own.lower < own.upper).all()
        most_features = min(len(own.points), 1000) if roomy else 0
        if isinstance(gram, KernelGram) and gram.linear and gram.X.shape[1] < most_features:
            beta = interior_point(gram.points(own.points), own)
            solution.steps[index] += 1
        allowed = int(budget[index] - solution.steps[index])
        solution.state[:, span], steps = solve_large(
            gram, own, beta, tol, allowed, settings.cache_size, settings.shrinking
        )
        solution.steps[index] += steps
    return solution, solution.summary() if unsolved.any() else summary


def _drop_traces(gram: Gram, solution: Solution, index: int, settings: Settings) -> None:
    """Hold traces of multipliers at 0, and keep the result if it is as good as before.

    Whether a row on the margin ends with 0 or with 1e-10 depends on the processor's rounding.
    """
    problem, span = solution.problem.only(index), solution.problem.span(index)
    size = abs(solution.beta[span])
    kept = (size == 0) | (size >= _TRACE * np.minimum(size.max(), problem.upper - problem.lower))
    pinned = replace(problem, lower=problem.lower * kept, upper=problem.upper * kept)
    clean, _ = _optimise(gram, pinned, replace(settings, tol=settings.tol / 4), solution.beta[span])
    clean.state[LOWER], clean.state[UPPER] = problem.lower, problem.upper
    if clean.summary().violation[0] <= settings.tol:
        solution.state[[BETA, RESIDUAL], span] = clean.state[[BETA, RESIDUAL]]


def solve_unbounded(gram: Gram, problem: Problem, settings: Settings) -> tuple[Solution, Summary]:
    """Solve as if C were infinite: the box grows until no multiplier touches it."""
    squared_extent = abs(gram.diagonal(np.arange(gram.rows))).max() or 1.0
    # Regression has targets of any size, and its multipliers grow with them.
    unit = (np.ptp(problem.target) / 2 or 1.0) / squared_extent
    start = None
    for bound in unit * np.logspace(2, 14, 7):
        lower, upper = bound * np.sign(problem.lower), bound * np.sign(problem.upper)
        solution, summary = solve(gram, replace(problem, lower=lower, upper=upper), settings, start)
        alpha, starts = abs(solution.beta), problem.edges[:, 0]
        touching = np.maximum.reduceat(alpha, starts) >= bound
        if not touching.any():
            return solution, summary
        # 2w / Σα joins a point of one class's convex hull to a point of the other's.
        thinnest = (_THINNEST_MARGIN * np.add.reduceat(alpha, starts)) ** 2 * squared_extent
        if (summary.squared_norm < thinnest)[touching].any():
            break
        start = solution.beta
    raise PlosiveError(
        "no hard margin: this kernel cannot separate the classes or fit the values, or only by "
        "less than rounding error; use a finite C, another kernel, or scaled features"
    )
