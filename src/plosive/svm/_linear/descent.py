"""Coordinate descent for linear machines, one row or one column at a time.

Each compiled loop sweeps over all coordinates once, in random order, and then over those that are
not settled until they are nearly optimal. `_repeat` calls it until a whole sweep finds little to
mend. Ctrl-C is heard between the calls.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from plosive._types import Array
from plosive.svm._linear.design import Design, Vectors, compiled, smaller_share

# A call ends when the unsettled coordinates' violation is down to this share of the first sweep's,
# or after about this many multiplications.
_INNER_SHARE, _WORK_IN_A_CALL = 0.05, 2e8
# Steps that overshoot a little need fewer sweeps.
_OVER_RELAXATION = 1.2
# The constant feature may add at first this share to a typical row's curvature. It adds twice as
# much whenever the bias lags by so many times the worst violation.
_CONSTANT_SHARE, _LAG = 0.02, 8

# Sums of products may be taken in any order, so that they vectorise.
_reordered = njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, _nrt=False)


def dual_descent(
    design: Design,
    sign: Array,
    costs: Array,
    w: Array,
    *,
    squared: bool,
    tol: float,
    max_sweeps: int,
    seed: int,
) -> tuple[int, bool]:
    """Minimise ½‖w‖² + Σ costs·ξ, or Σ costs·ξ², through the dual (Hsieh et al. 2008).

    `w` starts at zero and is filled in place. Returns the sweeps, and whether they were enough.
    """
    order = np.flatnonzero(costs)
    # One record for each row, since rows are visited at random: α, sign, ridge, bound, curvature.
    table = np.zeros((design.n, 5))
    table[:, 1], table[:, 3] = sign, np.inf if squared else costs
    table[order, 2] = 0.5 / costs[order] if squared else 0
    _add_squares(design.rows, norms := table[:, 2].copy())
    table[:, 4], allowed = norms, _CONSTANT_SHARE * norms.mean()
    bias = np.array([0, allowed / design.constant**2 if 0 < allowed < design.constant**2 else 1.0])
    data = (design.rows, design.constant, table, w, bias)
    return _repeat(partial(_sweep_rows, *data), order, tol, max_sweeps, seed)


def l1_descent(
    design: Design, sign: Array, costs: Array, w: Array, *, tol: float, max_sweeps: int, seed: int
) -> tuple[int, bool]:
    """Minimise ‖w‖₁ + Σ costs·ξ², one weight at a time (Yuan et al. 2010). As `dual_descent`."""
    first = np.maximum(abs(design.sum_rows(2 * costs * sign)) - 1, 0).sum()
    data = (design.columns, sign, costs, np.ones(design.n), w)
    enough = tol * smaller_share(sign) * float(first)
    return _repeat(
        partial(_sweep_columns, *data), np.arange(design.width), enough, max_sweeps, seed
    )


def crammer_singer(
    design: Design,
    classes: Array,
    costs: Array,
    W: Array,
    *,
    tol: float,
    max_sweeps: int,
    seed: int,
) -> tuple[int, bool]:
    """Crammer and Singer's joint problem for the (classes, d + 1) `W` (Keerthi et al. 2008)."""
    _add_squares(design.rows, norms := np.full(design.n, design.constant**2))
    alpha, order = np.zeros((design.n, len(W))), np.flatnonzero(costs * norms)
    data = (design.rows, design.constant, norms, classes, costs, alpha, W, np.empty(len(W)))
    return _repeat(partial(_sweep_jointly, *data), order, tol, max_sweeps, seed)


def _repeat(
    sweep: Callable[[Array, float, int, int], tuple[float, int]],
    order: Array,
    tol: float,
    max_sweeps: int,
    seed: int,
) -> tuple[int, bool]:
    sweeps = 0
    while sweeps < max_sweeps:
        violation, done = sweep(order.copy(), tol, max_sweeps - sweeps, seed + sweeps)
        sweeps += done
        if violation <= tol:
            return sweeps, True
    return sweeps, False


@compiled
def _shuffle(order: Array, seed: int) -> None:
    """Fisher and Yates's shuffle, with a linear congruential generator."""
    state = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    for k in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32)
        order[k], order[other] = order[other], order[k]


@intrinsic
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading `array[index]`, and go on without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, index), emit


@_reordered
def _dot(vectors: Vectors, i: int, w: Array, soon: int) -> float:
    """The product of vector `i` with `w`. Meanwhile, vector `soon` is fetched from memory.

    Rows come in random order, so without that most of the time is spent waiting for them. The
    requests are spread over the work, since the processor takes only so many at once.
    """
    data, indices, starts = vectors
    values, ahead, total = data[starts[i] : starts[i + 1]], starts[soon], 0.0
    if not len(indices):
        for k in range(0, min(len(values), 256), 8):
            _prefetch(data, ahead + k)
        for k in range(len(values)):
            total += values[k] * w[k]
        return total
    places, whole = indices[starts[i] : starts[i + 1]], len(values) // 4
    for group in range(whole):
        _prefetch(data, ahead + 4 * group)
        _prefetch(indices, ahead + 4 * group)
        for k in range(4):
            total += values[np.uint64(4 * group + k)] * w[places[np.uint64(4 * group + k)]]
    for k in range(4 * whole, len(values)):
        total += values[k] * w[places[k]]
    return total


@_reordered
def _add(vectors: Vectors, i: int, factor: float, w: Array) -> None:
    data, indices, starts = vectors
    first = np.uint64(starts[i])
    own = range(first, np.uint64(starts[i + 1]))
    if len(indices):
        for k in own:
            w[indices[k]] += factor * data[k]
    else:
        for k in own:
            w[k - first] += factor * data[k]


@_reordered
def _add_squares(vectors: Vectors, norms: Array) -> None:
    data, _, starts = vectors
    for i in range(len(norms)):
        total = 0.0
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            total += data[k] ** 2
        norms[i] += total


@compiled
def _sweep_rows(
    rows: Vectors,
    constant: float,
    table: Array,
    w: Array,
    bias: Array,
    active: Array,
    tol: float,
    max_sweeps: int,
    seed: int,
) -> tuple[float, int]:
    """Returns the worst violation in the first sweep, and the number of sweeps.

    The constant feature is in every row, so it shortens every step, for the sake of one weight.
    That weight therefore follows only a share of each step, and is drawn after each sweep towards
    the sum that it should equal: the method of multipliers. `bias` holds the sum and the share.
    """
    data, _, starts = rows
    first, last, sweeps, work = 0.0, np.inf, 0, 0.0
    while sweeps < max_sweeps and work < _WORK_IN_A_CALL:
        _shuffle(active, seed + sweeps)
        worst, kept, share = 0.0, 0, bias[1]
        for place in range(len(active)):
            end = len(active) - 1
            soon, later = active[min(place + 3, end)], active[min(place + 8, end)]
            _prefetch(starts, later)
            _prefetch(table, 5 * later)

            i = active[place]
            alpha, sign, ridge, bound = table[i, 0], table[i, 1], table[i, 2], table[i, 3]
            slope = sign * (_dot(rows, i, w, soon) + constant * w[-1]) - 1 + ridge * alpha
            held = (alpha == 0 and slope > 0) or (alpha == bound and slope < 0)
            if not held and slope != 0:
                worst, curvature = max(worst, abs(slope)), table[i, 4] + share * constant**2
                table[i, 0] = min(max(alpha - _OVER_RELAXATION * slope / curvature, 0.0), bound)
                change = sign * (table[i, 0] - alpha)
                _add(rows, i, change, w)
                w[-1] += share * change * constant
                bias[0] += change * constant
            active[kept] = i
            kept += not (held and abs(slope) > last / 2)
        w[-1] += share * (bias[0] - w[-1])
        lag = constant * abs(bias[0] - w[-1])
        bias[1], worst = min(2 * share, 1.0) if lag > _LAG * worst else share, max(worst, lag)
        work += len(active) * (20 + len(data) / len(table))
        active, first, last, sweeps = active[:kept], first if sweeps else worst, worst, sweeps + 1
        if worst <= max(tol, _INNER_SHARE * first):
            break
    return first, sweeps


@_reordered
def _loss_along(
    columns: Vectors, j: int, step: float, sign: Array, costs: Array, slack: Array
) -> tuple[float, float, float]:
    """Move weight j by `step`. Returns the change in the loss, its slope and its curvature."""
    data, indices, starts = columns
    first, change, slope, curvature = np.uint64(starts[j]), 0.0, 0.0, 0.0
    for k in range(first, np.uint64(starts[j + 1])):
        i = np.uint64(indices[k]) if len(indices) else k - first
        value, before = sign[i] * data[k], max(slack[i], 0.0)
        slack[i] -= step * value
        after = max(slack[i], 0.0)
        change += costs[i] * (after - before) * (after + before)
        slope -= 2 * costs[i] * value * after
        curvature += 2 * costs[i] * value * value * (after > 0)
    return change, slope, curvature


@compiled
def _sweep_columns(
    columns: Vectors,
    sign: Array,
    costs: Array,
    slack: Array,
    w: Array,
    active: Array,
    tol: float,
    max_sweeps: int,
    seed: int,
) -> tuple[float, int]:
    """Returns the sum of the violations in the first sweep, and the number of sweeps."""
    first, last, sweeps, work = 0.0, np.inf, 0, 0.0
    while sweeps < max_sweeps and work < _WORK_IN_A_CALL:
        _shuffle(active, seed + sweeps)
        total, worst, kept = 0.0, 0.0, 0
        for place in range(len(active)):
            j = active[place]
            _, slope, curvature = _loss_along(columns, j, 0.0, sign, costs, slack)
            violation = abs(slope + np.sign(w[j])) if w[j] else max(abs(slope) - 1, 0.0)
            total, worst = total + violation, max(worst, violation)
            active[kept] = j
            kept += w[j] != 0 or abs(slope) > 1 - last / len(slack)
            work += 20 + columns[2][j + 1] - columns[2][j]
            if not violation:
                continue
            # A Newton step on the loss, shrunk by the penalty, and halved until it pays.
            curvature = max(curvature, 1e-12)
            aim = w[j] - slope / curvature
            step = np.sign(aim) * max(abs(aim) - 1 / curvature, 0.0) - w[j]
            promise = slope * step + abs(w[j] + step) - abs(w[j])
            change = _loss_along(columns, j, step, sign, costs, slack)[0]
            while change + abs(w[j] + step) - abs(w[j]) > 0.01 * promise and promise < -1e-13:
                step, promise = step / 2, promise / 2
                change += _loss_along(columns, j, -step, sign, costs, slack)[0]
            w[j] += step
        active, first, last, sweeps = active[:kept], first if sweeps else total, worst, sweeps + 1
        if total <= max(tol, _INNER_SHARE * first):
            break
    return first, sweeps


@compiled
def _sweep_jointly(
    rows: Vectors,
    constant: float,
    norms: Array,
    classes: Array,
    costs: Array,
    alpha: Array,
    W: Array,
    excess: Array,
    active: Array,
    tol: float,
    max_sweeps: int,
    seed: int,
) -> tuple[float, int]:
    """As `_sweep_rows`, but a sweep over some of the rows counts as that part of a sweep.

    A row's α add up to 0. That of its own class is at most its cost, and the others at most 0.
    """
    first, last, visits, work = 0.0, np.inf, 0, 0.0
    count, everything = len(W), len(active)
    while visits < max_sweeps * everything and work < _WORK_IN_A_CALL:
        _shuffle(active, seed + visits)
        worst, kept = 0.0, 0
        for place in range(len(active)):
            i = active[place]
            # A class is open if its α is under its bound. Open classes should share the top slope.
            top, bottom, closed, opened = -np.inf, np.inf, -np.inf, 0
            for c in range(count):
                slope = _dot(rows, i, W[c], i) + constant * W[c, -1] + (c != classes[i])
                room = costs[i] * (c == classes[i]) - alpha[i, c]
                excess[c], top = room + slope / norms[i], max(top, slope)
                if room > 0:
                    bottom, opened = min(bottom, slope), opened + 1
                else:
                    closed = max(closed, slope)
            worst = max(worst, top - bottom)
            active[kept] = i
            kept += opened > 1 or bottom - closed < last / 2
            if top > bottom:
                level = _simplex_level(excess, costs[i])
                for c in range(count):
                    new = costs[i] * (c == classes[i]) - max(excess[c] - level, 0.0)
                    if new != alpha[i, c]:
                        _add(rows, i, new - alpha[i, c], W[c])
                        W[c, -1] += (new - alpha[i, c]) * constant
                        alpha[i, c] = new
        work += len(active) * count * (20 + len(rows[0]) / len(norms))
        first, last, visits = first if visits else worst, worst, visits + len(active)
        active = active[:kept]
        if worst <= max(tol, _INNER_SHARE * first):
            break
    return first, max(-(-visits // max(everything, 1)), 1)


@compiled
def _simplex_level(values: Array, total: float) -> float:
    """The level above which `values` add up to `total` (Michelot 1986)."""
    level = -np.inf
    for _ in range(len(values)):
        above, count = 0.0, 0
        for value in values:
            if value > level:
                above, count = above + value, count + 1
        if not count or (above - total) / count <= level:
            break
        level = (above - total) / count
    return level
