"""The hard margin: a soft margin whose box has grown until no multiplier touches it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._gram import Gram
from plosive.svm._problem import Problem, Solution

# As a share of the data's extent. Double precision cannot tell a thinner margin from none.
_THINNEST = 1e-7


def solve_hard_margin(
    gram: Gram, problem: Problem, solve: Callable[[Gram, Problem, Array | None], Solution]
) -> Solution:
    """Solve a classification `problem` as if its box had no end."""
    sign = problem.target
    squared_extent = abs(gram.diagonal(problem.points)).max() or 1.0
    start = None
    for bound in np.logspace(2, 14, 7) / squared_extent:
        boxed = replace(problem, lower=bound * (sign - 1) / 2, upper=bound * (sign + 1) / 2)
        solution = solve(gram, boxed, start)
        alpha = abs(solution.beta)
        if alpha.max() < bound:
            return solution
        # 2w / Σα joins a point of one class's convex hull to a point of the other's.
        if solution.squared_norm / alpha.sum() ** 2 < _THINNEST**2 * squared_extent:
            break
        start = solution.beta
    raise PlosiveError(
        "no hard margin: this kernel cannot separate the classes, or only by less than rounding "
        "error; use a finite C, another kernel, or scaled features"
    )
