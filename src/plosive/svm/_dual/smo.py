"""One round of the solver, compiled: choose a working set, and improve it by SMO.

`state` is the (5, n) table of variables; `problem.py` explains its rows. A problem's `edges` are
its start, split and stop. The variables before the split have one fixed sum, and those from it
on, if any, have another.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plosive._types import Array
from plosive.svm._dual.compiling import compiled
from plosive.svm._dual.lanes import (
    aligned,
    at_least,
    at_most,
    counting,
    filled,
    greatest,
    if_above,
    lanes_in,
    load,
    padded,
    store,
)

Edges: TypeAlias = tuple[int, int, int]

BETA, RESIDUAL, LOWER, UPPER, RIDGE = range(5)
# The rows of the working set's own table. For each of the two sums, `_RISE` and `_FALL` are 0 for
# a variable that can move that way, and else an infinite penalty.
_RESIDUAL, _DIAGONAL, _RISE, _FALL = 0, 1, 2, 4

_BINS = 256
# A round ends when its own violation has fallen to this share of the whole problem's.
_INNER_SHARE = 0.15
# Steps that overshoot zigzag less. The first of a round are exact, which may finish an easy one.
_OVER_RELAXATION, _EXACT_STEPS = 1.4, 32


class Round(NamedTuple):
    """The memory of a round. `working_set` fills `chosen`, and the caller their matrix `K`.

    `improve` then leaves in `chosen` the variables that moved, and in `changes` how far.
    """

    chosen: Array
    changes: Array
    K: Array
    table: Array
    bins: Array
    counts: Array

    @classmethod
    def sized(cls, variables: int, working_set: int, dtype: Any) -> "Round":
        width = padded(min(variables, working_set))
        memory = aligned((width + _FALL + 2, width), dtype)
        chosen, bins = np.empty(variables, np.int64), np.empty(variables, np.int64)
        counts = np.empty((2, 2 * _BINS + 1), np.int64)
        return cls(chosen, np.empty(variables), memory[:width], memory[width:], bins, counts)


@compiled
def extremes(state: Array, start: int, stop: int) -> tuple[float, float]:
    """The largest residual of the variables that can rise; the least of those that can fall."""
    tops, bottoms = filled(state, -np.inf), filled(state, np.inf)
    whole = stop - (stop - start) % lanes_in(state)
    for k in range(start, whole, lanes_in(state)):
        beta, residual = load(state, (BETA, k)), load(state, (RESIDUAL, k))
        tops = at_least(if_above(load(state, (UPPER, k)), beta, residual, -np.inf), tops)
        bottoms = at_most(if_above(beta, load(state, (LOWER, k)), residual, np.inf), bottoms)
    top, bottom = greatest(tops), -greatest(0 - bottoms)
    for k in range(whole, stop):
        beta, residual = state[BETA, k], state[RESIDUAL, k]
        top = at_least(if_above(state[UPPER, k], beta, residual, -np.inf), top)
        bottom = at_most(if_above(beta, state[LOWER, k], residual, np.inf), bottom)
    return top, bottom


@compiled
def level(state: Array, start: int, stop: int) -> float:
    """The mean residual of the free variables, or else the middle of what the others allow."""
    total, free = 0.0, 0
    for k in range(start, stop):
        if state[LOWER, k] < state[BETA, k] < state[UPPER, k]:
            total, free = total + state[RESIDUAL, k], free + 1
    if free:
        return total / free
    top, bottom = extremes(state, start, stop)
    if top == -np.inf:
        return bottom if bottom < np.inf else 0.0
    return (top + bottom) / 2 if bottom < np.inf else top  # type: ignore[no-any-return]


@compiled
def working_set(state: Array, edges: Edges, work: Round, size: int, last: int) -> tuple[int, float]:
    """Choose up to `size` of the worst violators. Returns how many, and the worst violation.

    Up to half are free variables from the `last` that moved. Without them, rounds undo each
    other's work. A histogram is quicker than a sort: the bins above the middle one hold the
    variables that should rise, those below it the ones that should fall, and the worst lie outmost.
    """
    chosen, bins, counts = work.chosen, work.bins, work.counts
    start, split, stop = edges
    sides, violation = 1 if split == stop else 2, 0.0
    for side in range(sides):
        top, bottom = extremes(state, edges[side], edges[side + 1])
        violation = at_least(top - bottom, violation)
        if size >= stop - start:
            continue
        for k in range(2 * _BINS + 1):
            counts[side, k] = 0
        scale = _BINS / (top - bottom) if 1e-300 < top - bottom < np.inf else 0.0
        for k in range(edges[side], edges[side + 1]):
            beta, residual = state[BETA, k], state[RESIDUAL, k]
            rise = at_least(if_above(state[UPPER, k], beta, (residual - bottom) * scale, 0), 0)
            fall = at_least(if_above(beta, state[LOWER, k], (top - residual) * scale, 0), 0)
            place = _BINS + np.int64(if_above(rise, fall, rise + 0.9, -0.9 - fall))
            bins[k - start] = place
            counts[side, place] += 1
    if size >= stop - start:
        for k in range(start, stop):
            chosen[k - start] = k
        return stop - start, violation

    # The newest come last, and are the ones to keep, so that none stays for long.
    first, kept = last, 0
    while first and kept < size // 2:
        first -= 1
        k = chosen[first]
        if state[LOWER, k] < state[BETA, k] < state[UPPER, k]:
            counts[1 if k >= split else 0, bins[k - start]] -= 1
            bins[k - start], kept = _BINS, kept + 1
        else:
            chosen[first] = -1
    count = 0
    for a in range(first, last):
        chosen[count] = k = chosen[a]
        count += k >= 0

    for side in range(sides):
        low, high = 0, 2 * _BINS
        low_quota = high_quota = (size - kept) // (2 * sides)
        while low < _BINS - 1 and counts[side, low] < low_quota:
            low, low_quota = low + 1, low_quota - counts[side, low]
        while high > _BINS + 1 and counts[side, high] < high_quota:
            high, high_quota = high - 1, high_quota - counts[side, high]
        # Ties are taken evenly, since neighbours are often alike.
        low_credit = high_credit = 0
        for k in range(edges[side], edges[side + 1]):
            place = bins[k - start]
            if place == low:
                low_credit += low_quota
                if low_credit < counts[side, low]:
                    continue
                low_credit -= counts[side, low]
            elif place == high:
                high_credit += high_quota
                if high_credit < counts[side, high]:
                    continue
                high_credit -= counts[side, high]
            elif np.uint64(place - low) < np.uint64(high - low):
                continue
            chosen[count], count = k, count + 1
    return count, violation


@compiled
def improve(
    state: Array, edges: Edges, work: Round, size: int, violation: float, tol: float, max_steps: int
) -> tuple[int, int]:
    """Second-order SMO (Fan, Chen and Lin 2005) on the `size` chosen variables.

    Returns how many moved, and the steps. The caller subtracts K @ changes from the residuals:
    those here are local, and only as precise as `K`.
    """
    chosen, changes, K, table = work.chosen, work.changes, work.K, work.table
    start, split, stop = edges
    lanes = lanes_in(K)
    goal = at_least(0.9 * tol, 1e-3 * violation)
    if size < stop - start:
        goal = at_least(0.5 * tol, _INNER_SHARE * violation)

    for a in range(0, size, lanes):
        for row in range(len(table)):
            store(table, (row, a), filled(K, 0 if row < _RISE else np.inf))
    largest, first_origin, second_origin = 0.0, -np.inf, -np.inf
    for a in range(size):
        k = chosen[a]
        side, changes[a] = 1 if k >= split else 0, state[BETA, k]
        rise = if_above(state[UPPER, k], state[BETA, k], 0, np.inf)
        table[_RISE + side, a] = rise
        table[_FALL + side, a] = if_above(state[BETA, k], state[LOWER, k], 0, np.inf)
        table[_DIAGONAL, a] = K[a, a] = K[a, a] + state[RIDGE, k]
        largest = at_least(abs(K[a, a]), largest)
        if side:
            second_origin = at_least(state[RESIDUAL, k] - rise, second_origin)
        else:
            first_origin = at_least(state[RESIDUAL, k] - rise, first_origin)
    # Residuals are measured from the worst one, which leaves all their digits to the violation.
    for a in range(size):
        origin = second_origin if chosen[a] >= split else first_origin
        table[_RESIDUAL, a] = if_above(origin, -np.inf, state[RESIDUAL, chosen[a]] - origin, 0)
    largest = if_above(largest, 0, largest, 1)
    # `flat` stands in for the curvature of a pair where the kernel is flat or indefinite.
    flat, unit = 1e-16 * largest, largest / (violation * violation)

    sides, max_steps = 1 if split == stop else 2, at_most(max_steps, 100 * size)
    side = idle = steps = 0
    i, j, move = np.int64(0), np.int64(0), 0.0
    while idle < sides and steps < max_steps:
        side, idle = sides - 1 - side, idle + 1
        # One pass applies the last step, and finds the variable that most needs to rise.
        best, where, places = filled(K, -np.inf), filled(K, 0), counting(K)
        for a in range(0, size, lanes):
            residual = load(table, (_RESIDUAL, a)) - move * (load(K, (i, a)) - load(K, (j, a)))
            store(table, (_RESIDUAL, a), residual)
            urge = residual - load(table, (_RISE + side, a))
            best, where = at_least(urge, best), if_above(urge, best, places, where)
            places += lanes
        top, move = greatest(best), 0.0
        i = np.int64(greatest(if_above(top, best, 0, where)))
        if top == -np.inf:
            continue

        best = where = steepest = filled(K, 0)
        own, places = table[_DIAGONAL, i], counting(K)
        for a in range(0, size, lanes):
            slope = at_least(top - load(table, (_RESIDUAL, a)) - load(table, (_FALL + side, a)), 0)
            curvature = at_least(own + load(table, (_DIAGONAL, a)) - 2 * load(K, (i, a)), flat)
            gain = slope * slope * unit / curvature
            best, where = at_least(gain, best), if_above(gain, best, places, where)
            places, steepest = places + lanes, at_least(slope, steepest)
        j = np.int64(greatest(if_above(greatest(best), best, 0, where)))
        if greatest(steepest) <= goal or table[_FALL + side, j]:
            continue

        up, down = chosen[i], chosen[j]
        curvature = at_least(own + table[_DIAGONAL, j] - 2 * K[i, j], flat)
        rise, fall = state[UPPER, up] - state[BETA, up], state[BETA, down] - state[LOWER, down]
        stretch = 1.0 if steps < _EXACT_STEPS else _OVER_RELAXATION
        move = at_most(stretch * (top - table[_RESIDUAL, j]) / curvature, at_most(rise, fall))
        reach = move * (1 + 1e-14)
        state[BETA, up] = if_above(rise, reach, state[BETA, up] + move, state[UPPER, up])
        state[BETA, down] = if_above(fall, reach, state[BETA, down] - move, state[LOWER, down])
        table[_RISE + side, i] = if_above(state[UPPER, up], state[BETA, up], 0, np.inf)
        table[_FALL + side, j] = if_above(state[BETA, down], state[LOWER, down], 0, np.inf)
        table[_FALL + side, i] = if_above(state[BETA, up], state[LOWER, up], 0, np.inf)
        table[_RISE + side, j] = if_above(state[UPPER, down], state[BETA, down], 0, np.inf)
        idle, steps = 0, steps + 1

    count = 0
    for a in range(size):
        k = chosen[a]
        chosen[count], changes[count] = k, state[BETA, k] - changes[a]
        state[RESIDUAL, k] -= state[RIDGE, k] * changes[count]
        count += changes[count] != 0
    return count, at_least(steps, 1)
