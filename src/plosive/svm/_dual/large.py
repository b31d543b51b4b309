"""One large problem, on all cores and in a fixed amount of memory.

Rounds of SMO on a few hundred of the worst violators do the work; the rows of the variables that
moved are then computed together. Around that, variables that look settled are set aside, level
within level, and their residuals are brought up to date only on the way back out.
"""

from functools import partial

import numpy as np

from plosive._types import Array
from plosive.svm._dual.cache import RowCache, distinct
from plosive.svm._dual.gram import Gram
from plosive.svm._dual.problem import Problem, Solution, make_feasible
from plosive.svm._dual.smo import (
    BETA,
    LOWER,
    RESIDUAL,
    UPPER,
    Round,
    extremes,
    improve,
    level,
    working_set,
)
from plosive.svm._threads import Spread, all_cores, slices

# A working set's own matrix grows with its square, so it is half as large if values are costly.
_WORKING_SET, _COSTLY = 512, 128
# Problems this large start from the solution, to a rough tolerance, on one row in so many.
_SAMPLE_FROM, _SAMPLE_ONE_IN, _ROUGH_TOL = 30_000, 4, 0.3
# It pays sooner where a sum is fixed, since many multipliers must then start above 0.
_RANK_FROM = 4000
# A variable is settled when it is this many mean violations away from moving.
_SETTLED = 4.0
# Setting variables aside pays from this many, if no more than this share is left.
_SHRINK_FROM, _SHRINK_TO = 1000, 0.6
# The rounds between two looks for settled variables. Wide rounds cost more, so half as many do.
_ROUNDS, _WIDE = 4, 30_000
# Single precision is tried if it keeps each term of a residual this close.
_WORST_ROUNDING = 1e-3
# The worst rounding error of a residual is taken to be at most this many times the worst seen.
_SAFETY = 30


def solve_large(
    gram: Gram,
    problem: Problem,
    start: Array | None,
    tol: float,
    max_steps: int,
    cache_size: float,
    shrinking: bool,
) -> tuple[Array, int]:
    """The state in which a single `problem` ends, and the steps that it took."""
    with all_cores(wanted=len(problem.points) > _WORKING_SET) as spread:
        descent = _Descent(gram, problem, max_steps, cache_size, shrinking, spread)
        descent.run(start, tol)
    return descent.state, descent.steps


class _Descent:
    """Improves `state`, in single precision for as long as that is enough.

    `active` is always an ascending array of variables.
    """

    def __init__(
        self,
        gram: Gram,
        problem: Problem,
        max_steps: int,
        cache_size: float,
        shrinking: bool,
        spread: Spread,
    ) -> None:
        self.gram, self.problem, self.spread = gram, problem, spread
        self.max_steps, self.cache_size, self.shrinking = max_steps, cache_size, shrinking
        self.steps = 0
        self.last_moved: Array = np.empty(0, np.int64)
        self.size = _WORKING_SET if gram.cost < _COSTLY else _WORKING_SET // 2
        rough = gram.rounding * max(problem.widest_range, 30) < _WORST_ROUNDING
        self._compute_in(np.float32 if rough else np.float64)

    def run(self, start: Array | None, tol: float) -> None:
        self.state = Solution.near(self.problem, start).state
        self.beta, self.residual = self.state[BETA], self.state[RESIDUAL]
        everything = np.arange(len(self.beta))
        if start is not None:
            self._take_up(everything)
        elif self.problem.totals.any():
            self._start_from_ranks(everything)
        else:
            self._start_from_sample(everything)
        if self.dtype is np.float64:
            self._refine(everything, tol)
            return
        self._refine(everything, 0.8 * tol)
        probe = everything[:: max(len(everything) // 100, 1)]
        error = np.abs(self.residual[probe] - self._residual(probe)).max()
        if error >= 0.1 * tol:
            self._polish(everything, tol, error)

    def _start_from_sample(self, active: Array) -> None:
        """A rough solution on a sample shows, at little cost, which variables matter."""
        if len(active) >= _SAMPLE_FROM:
            inner = active[self._sample(active)]
            self._start_from_sample(inner)
            self._refine(inner, _ROUGH_TOL)
        self._take_up(active)

    def _take_up(self, active: Array) -> None:
        """Set the cache and the residuals for `active`, outside which all multipliers are 0."""
        p, beta = self.problem, self.beta[active]
        self.cache.reset(p.points[active])
        if self.gram.linear:
            self.residual[active] = self._residual(active)
            return
        self.residual[active] = p.target[active] - p.ridge[active] * beta
        free, support = (p.lower[active] < beta) & (beta < p.upper[active]), np.flatnonzero(beta)
        for part in slices(len(support), _WORKING_SET):
            own = support[part]
            self.residual[active] -= self.cache.product(own, beta[own], free[own], self.spread)

    def _start_from_ranks(self, active: Array) -> None:
        """Share out the fixed sums, first to the variables that a sample's solution ranks first."""
        problem = self.problem
        if len(active) >= _RANK_FROM:
            sample = self._sample(active)
            inner = active[sample]
            self._start_from_ranks(inner)
            self._refine(inner, _ROUGH_TOL)
            self.residual[active[~sample]] = self._residual(active[~sample], self.dtype)
        self.beta[:] = 0
        room = problem.upper - problem.lower
        sides = zip(self._sides(active), self._sides(np.arange(len(room))), strict=True)
        for (own, whole), total in zip(sides, problem.totals[0], strict=False):
            order = active[own][np.argsort(-np.sign(total) * self.residual[active[own]])]
            state, share = self.state.take(order, axis=1), room[order].sum() / room[whole].sum()
            edges = np.array([[0, len(order), len(order)]])
            make_feasible(state, edges, np.array([[share * total, 0]]))
            self.beta[order] = state[BETA]
        self._take_up(active)

    def _sample(self, active: Array) -> Array:
        """A mask of some variables. Each class is sampled on its own, and a rare one kept whole."""
        rng = np.random.default_rng(0)
        sample, rising = np.zeros(len(active), bool), self.problem.upper[active] > 0
        for side in (np.flatnonzero(rising), np.flatnonzero(~rising)):
            sample[rng.permutation(side)[: max(len(side) // _SAMPLE_ONE_IN, 200)]] = True
        return sample

    def _refine(self, active: Array, tol: float) -> None:
        """Optimise the variables `active`, for which the cache is set, with the others fixed."""
        tried = np.zeros(len(active), bool)
        while self.steps < self.max_steps and tol < self._violation(active) < np.inf:
            may_shrink = (
                self.shrinking and len(active) >= _SHRINK_FROM and self.cache.narrowing_pays()
            )
            if not may_shrink or (kept := self._unsettled(active) | tried).mean() > _SHRINK_TO:
                self._rounds(active, tol)
                continue
            tried = kept
            inner = active[kept]
            before = self.beta[inner]
            self.cache.narrow(np.flatnonzero(kept), self.spread)
            self._refine(inner, tol)
            self._catch_up(active[~kept], inner, self.beta[inner] - before)
            self.cache.reset(self.problem.points[active])

    def _rounds(self, active: Array, tol: float) -> None:
        state, points = self.state.take(active, axis=1), self.problem.points[active]
        edges, work = (0, self._sides(active)[0].stop, len(active)), self.work
        places = active.searchsorted(self.last_moved).clip(max=len(active) - 1)
        moved = places[active[places] == self.last_moved]
        for _ in range(_ROUNDS if len(active) < _WIDE else _ROUNDS // 2):
            work.chosen[: len(moved)] = moved
            size, violation = working_set(state, edges, work, self.size, len(moved))
            allowed = self.max_steps - self.steps
            if not tol < violation < np.inf or allowed <= 0:
                break
            self._fill_block(points[work.chosen[:size]])
            count, steps = improve(state, edges, work, size, violation, tol, allowed)
            self.steps += steps
            moved = work.chosen[:count].copy()
            beta, _, lower, upper, _ = state.take(moved, axis=1)
            free = (lower < beta) & (beta < upper)
            state[RESIDUAL] -= self.cache.product(moved, work.changes[:count], free, self.spread)
            if (waiting := self.cache.worth_deferring()) is not None:
                # They are pinned in this copy only, so their turn comes with the next call.
                state[LOWER, waiting] = state[UPPER, waiting] = state[BETA, waiting]
        self.beta[active], self.residual[active] = state[BETA], state[RESIDUAL]
        self.last_moved = active[moved]

    def _fill_block(self, points: Array) -> None:
        """The working set's matrix, on all cores."""
        gram, slots = self.gram, np.arange(len(points))
        left, columns = gram.prepare(points, self.dtype), gram.columns(points, self.dtype)
        fill = partial(gram.fill, self.work.K, slots, left, columns)
        self.spread(fill, gram.pieces(len(points), len(points) * gram.cost, self.spread.threads))

    def _compute_in(self, dtype: type) -> None:
        variables = len(self.problem.points)
        self.dtype, self.work = dtype, Round.sized(variables, _WORKING_SET, dtype)
        self.cache = RowCache(self.gram, dtype, self.cache_size, variables)

    def _polish(self, everything: Array, tol: float, error: float) -> None:
        """Go on from exact residuals. One stays rough only where its `error` is harmless.

        What is left to change is small, so single precision usually serves for the changes.
        """
        rough, before = np.ones(len(everything), bool), self.beta.copy()
        while (doubtful := rough & (self._urge(everything) > -_SAFETY * error - tol)).any():
            self.residual[doubtful] = self._residual(everything[doubtful])
            rough &= ~doubtful
            self.cache.reset(self.problem.points)
            self._refine(everything, 0.9 * tol)
            drift = self.gram.rounding * np.linalg.norm(self.beta - before)
            if self.dtype is np.float32 and drift > 0.05 * tol:
                self._compute_in(np.float64)
                rough[:] = True

    def _sides(self, active: Array) -> list[slice]:
        """The part of `active` that each fixed sum covers."""
        _, split, stop = self.problem.edges[0]
        place = int(active.searchsorted(split))
        return [slice(0, place), slice(place, len(active))][: 1 + (split < stop)]

    def _violation(self, active: Array) -> float:
        state = self.state.take(active, axis=1)
        ends = (extremes(state, side.start, side.stop) for side in self._sides(active))
        return float(max(top - bottom for top, bottom in ends))

    def _unsettled(self, active: Array) -> Array:
        """Which variables are free, in violation, or near enough to their level to become so."""
        urge = self._urge(active)
        return np.asarray(urge >= -_SETTLED * urge[urge > 0].mean())

    def _urge(self, active: Array) -> Array:
        """How far past its level each variable lies, on a side towards which it can move."""
        state = self.state.take(active, axis=1)
        excess = state[RESIDUAL].copy()
        for side in self._sides(active):
            excess[side] -= level(state, side.start, side.stop)
        rise = np.where(state[BETA] < state[UPPER], excess, -np.inf)
        return np.asarray(np.maximum(rise, np.where(state[BETA] > state[LOWER], -excess, -np.inf)))

    def _residual(self, active: Array, dtype: type = np.float64) -> Array:
        p, support = self.problem, np.flatnonzero(self.beta)
        field = self._product(active, support, self.beta[support], dtype)
        return np.asarray(p.target[active] - p.ridge[active] * self.beta[active] - field)

    def _catch_up(self, stale: Array, inner: Array, change: Array) -> None:
        moved = np.flatnonzero(change)
        self.residual[stale] -= self._product(stale, inner[moved], change[moved], self.dtype)

    def _product(self, rows: Array, columns: Array, weights: Array, dtype: type) -> Array:
        """K[rows, columns] @ weights, where `rows` and `columns` are variables."""
        if not (len(rows) and len(columns)):
            return np.zeros(len(rows))
        points = self.problem.points
        own, place = distinct(points[rows])
        return np.asarray(self.gram.times(own, points[columns], weights, dtype, self.spread)[place])
