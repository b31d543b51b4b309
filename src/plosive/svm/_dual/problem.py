"""The one quadratic programme behind every kernel machine, its cases, and its solutions.

    minimise ½ βᵀ(K + diag(ridge))β − targetᵀβ   with   Σβ = total,  lower ≤ β ≤ upper

This is the textbook dual in the signed multipliers β = yα, which takes the labels out of the
matrix. With residual = target − (K + diag(ridge))β, β is optimal when no variable that can rise
has a larger residual than one that can fall. The level between the two groups is the bias.

The ν machines (Schölkopf, Smola, Williamson and Bartlett 2000) fix two sums, one of the positive
variables and one of the negative. Each sum has its own level, and the bias lies midway.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.svm._dual.compiling import compiled
from plosive.svm._dual.lanes import at_least, at_most
from plosive.svm._dual.smo import BETA, LOWER, RESIDUAL, RIDGE, UPPER, extremes, level


@dataclass(frozen=True, eq=False)
class Problem:
    """One or more independent problems on one kernel matrix, laid end to end.

    The first five arrays have an entry for each variable; `points` names its row of the matrix.
    `edges` is (problems, 3): start, split and stop. `totals` is (problems, 2): the sums of the
    variables before the split and after it. With one sum, the split is the stop.
    """

    points: Array
    target: Array
    lower: Array
    upper: Array
    ridge: Array
    edges: Array
    totals: Array

    @property
    def sizes(self) -> Array:
        """The number of variables in each problem."""
        return np.asarray(self.edges[:, 2] - self.edges[:, 0])

    @property
    def widest_range(self) -> float:
        """The furthest that any variable can move."""
        return float((self.upper - self.lower).max())

    def span(self, index: int) -> slice:
        """Where the variables of one problem lie."""
        return slice(self.edges[index, 0], self.edges[index, 2])

    def only(self, index: int) -> "Problem":
        """One of the problems, by itself."""
        own, row = self.span(index), slice(index, index + 1)
        arrays = (self.points, self.target, self.lower, self.upper, self.ridge)
        points, target, lower, upper, ridge = (array[own] for array in arrays)
        edges = self.edges[row] - own.start
        return Problem(points, target, lower, upper, ridge, edges, self.totals[row])


class Summary(NamedTuple):
    """What a solution has reached. Each field has one entry for each problem."""

    bias: Array
    # Half the distance between two levels: the margin of a ν classifier, or minus a tube's ε.
    half_distance: Array
    # The worst violation of the KKT conditions, which `tol` bounds.
    violation: Array
    # The dual objective, as the maximum that it is usually written as.
    objective: Array
    # ‖w‖² in feature space.
    squared_norm: Array
    # The primal objective minus the dual.
    gap: Array
    # ‖β‖ + |Σβ|: errors in the kernel values reach a decision about this many times as large.
    magnification: Array
    # The least |β| of a free variable, as a share of the greatest |β| or of its own range.
    least_share: Array


@dataclass(frozen=True, eq=False)
class Solution:
    """Where the solver stands. `state` has rows for β, residual, lower, upper and ridge."""

    problem: Problem
    state: Array
    steps: Array

    @classmethod
    def near(cls, problem: Problem, start: Array | None) -> "Solution":
        """A feasible point near `start`, or near zero. Its residuals are not yet computed."""
        beta = np.zeros(len(problem.points)) if start is None else start
        state = np.array([beta, problem.target, problem.lower, problem.upper, problem.ridge])
        if start is not None or problem.totals.any():
            make_feasible(state, problem.edges, problem.totals)
        return cls(problem, state, np.zeros(len(problem.edges), np.int64))

    @property
    def beta(self) -> Array:
        return np.asarray(self.state[BETA])

    def summary(self) -> Summary:
        table = np.empty((len(Summary._fields), len(self.steps)))
        _summarise(table, self.state, self.problem.target, self.problem.edges)
        return Summary(*table)


@compiled
def make_feasible(state: Array, edges: Array, totals: Array) -> None:
    """Move β into its box and onto its sums, with no new support vector if possible."""
    beta, lower, upper = state[BETA], state[LOWER], state[UPPER]
    for group in range(2 * len(edges)):
        p, side = divmod(group, 2)
        own = range(edges[p, side], edges[p, side + 1])
        excess, size = -totals[p, side], 0.0
        for k in own:
            beta[k] = at_most(at_least(beta[k], lower[k]), upper[k])
            excess, size = excess + beta[k], size + abs(beta[k])
        # The free variables shrink towards zero if that is enough; else all of them do.
        for free_only in (True, False):
            spare = 0.0
            for k in own:
                if beta[k] * excess > 0 and (lower[k] < beta[k] < upper[k] or not free_only):
                    spare += abs(beta[k])
            if 1e-15 * size < abs(excess) <= spare:
                for k in own:
                    if beta[k] * excess > 0 and (lower[k] < beta[k] < upper[k] or not free_only):
                        beta[k] *= 1 - abs(excess) / spare
                excess = 0.0
        # Otherwise variables go to their bounds, one after another.
        for k in own:
            if abs(excess) > 1e-15 * (size + abs(totals[p, side])):
                new = at_most(at_least(beta[k] - excess, lower[k]), upper[k])
                beta[k], excess = new, excess + (new - beta[k])


@compiled
def _summarise(table: Array, state: Array, target: Array, edges: Array) -> None:
    for p in range(len(edges)):
        start, split, stop = edges[p, 0], edges[p, 1], edges[p, 2]
        first = level(state, start, split)
        second = level(state, split, stop) if split < stop else first
        violation = 0.0
        for side in range(2):
            top, bottom = extremes(state, edges[p, side], edges[p, side + 1])
            violation = at_least(top - bottom, violation)

        objective = norm = gap = squares = total = greatest = 0.0
        for k in range(start, stop):
            beta, residual, ridge = state[BETA, k], state[RESIDUAL, k], state[RIDGE, k]
            objective += beta * (target[k] + residual) / 2
            norm += beta * (target[k] - residual - ridge * beta)
            squares, total = squares + beta * beta, total + beta
            greatest = at_least(abs(beta), greatest)
            # The gap is summed by variable, so that nothing cancels.
            excess = residual - (first if k < split else second)
            move = excess / ridge if ridge > 0 else np.inf if excess > 0 else -np.inf
            move = at_most(at_least(move, state[LOWER, k] - beta), state[UPPER, k] - beta)
            gap += move * (excess - ridge * move / 2)
        least = 1.0
        for k in range(start, stop):
            if state[BETA, k] != 0:
                scale = at_most(greatest, state[UPPER, k] - state[LOWER, k])
                least = at_most(abs(state[BETA, k]) / scale, least)

        bias, half, spread = (first + second) / 2, (second - first) / 2, squares**0.5 + abs(total)
        values = bias, half, violation, objective, norm, gap, spread, least
        for row in range(len(table)):
            table[row, p] = values[row]


class Contests(NamedTuple):
    """The rows of two-class problems, end to end. The positive rows come before each split."""

    points: Array
    edges: Array
    sign: Array


def one_against_one(classes: Array, count: int, rows: Array) -> Contests:
    """Class i against class j for each i < j, on these `rows` of the training set."""
    own = classes[rows]
    ordered, sizes = rows[own.argsort(kind="stable")], np.bincount(own, minlength=count)
    sides = np.transpose(np.triu_indices(count, 1)).ravel()
    lengths = sizes[sides]
    shifts = (sizes.cumsum() - sizes)[sides] - (lengths.cumsum() - lengths)
    return _contests(ordered[shifts.repeat(lengths) + np.arange(lengths.sum())], lengths)


def one_against_rest(classes: Array, positives: range, rows: Array) -> Contests:
    """Each class of `positives` against all the other `rows`."""
    own = classes[rows]
    sides = [rows[side] for positive in positives for side in (own == positive, own != positive)]
    return _contests(np.concatenate(sides), np.array([len(side) for side in sides]))


def _contests(points: Array, lengths: Array) -> Contests:
    edges = np.zeros((len(lengths) // 2, 3), np.int64)
    edges[:, 1:] = lengths.cumsum().reshape(-1, 2)
    edges[1:, 0] = edges[:-1, 2]
    return Contests(points, edges, np.array([1.0, -1.0] * len(edges)).repeat(lengths))


def joined(parts: Sequence[Contests]) -> Contests:
    """The contests of all the `parts`, one part after another."""
    if len(parts) == 1:
        return parts[0]
    lengths = np.diff(np.concatenate([part.edges for part in parts])).ravel()
    return _contests(np.concatenate([part.points for part in parts]), lengths)


def classification(contests: Contests, costs: Array, *, squared: bool = False) -> Problem:
    """The dual of ½‖w‖² + Σ costs·ξ, or of ½‖w‖² + Σ costs·ξ². Each training row has a cost."""
    points, edges, sign = contests
    ridge, bound = np.zeros(len(points)), costs[points]
    if squared:
        # α = 2·cost·ξ, and Σ costs·ξ² is at most Σ costs, so the optimum lies inside this box.
        ridge, bound = 0.5 / bound, 4 * np.sqrt(bound * costs.sum())
    bound *= sign
    edges, totals = edges.take([0, 2, 2], axis=1), np.zeros((len(edges), 2))
    return Problem(points, sign, np.minimum(bound, 0), np.maximum(bound, 0), ridge, edges, totals)


def nu_classification(contests: Contests, weights: Array, nu: float) -> Problem:
    """The multipliers of each class add up to `nu` / 2 of the weight of both classes."""
    points, edges, sign = contests
    bound, zeros = weights[points] * sign, np.zeros(len(points))
    room = np.add.reduceat(weights[points], edges[:, :2].ravel()).reshape(-1, 2)
    totals = np.minimum(nu / 2 * room.sum(axis=1), room.min(axis=1))[:, None] * [1, -1]
    return Problem(points, zeros, np.minimum(bound, 0), np.maximum(bound, 0), zeros, edges, totals)


def regression(
    rows: Array, y: Array, costs: Array, *, epsilon: float = 0.0, nu: float | None = None
) -> Problem:
    """Two variables for each row: one pulls the tube up, the other down. `nu` sets its width."""
    n, y, costs, zeros = len(rows), y[rows], costs[rows], np.zeros(len(rows))
    total = 0.0 if nu is None else nu / 2 * costs.sum()
    return Problem(
        np.concatenate([rows, rows]),
        np.concatenate([y - epsilon, y + epsilon]),
        np.concatenate([zeros, -costs]),
        np.concatenate([costs, zeros]),
        np.zeros(2 * n),
        np.array([[0, 2 * n if nu is None else n, 2 * n]]),
        np.array([[total, -total]]),
    )


def one_class(rows: Array, weights: Array, nu: float) -> Problem:
    """The dual of the plane that parts all but a share `nu` of the rows from the origin."""
    return _fixed_sum(rows, np.zeros(len(rows)), weights[rows], nu * weights[rows].sum())


def ball(rows: Array, diagonal: Array) -> Problem:
    """The centre of the smallest enclosing ball is Σβφ(x), and R² is twice the objective."""
    return _fixed_sum(rows, diagonal / 2, np.ones(len(rows)), 1.0)


def _fixed_sum(rows: Array, target: Array, upper: Array, total: float) -> Problem:
    n, zeros = len(rows), np.zeros(len(rows))
    return Problem(rows, target, zeros, upper, zeros, np.array([[0, n, n]]), np.array([[total, 0]]))
