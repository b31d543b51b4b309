"""The solver's compiled loops. Each call is short, so Ctrl-C is heard between them."""

import numpy as np
from numba import njit

from plosive._types import Array

# Stands in for the curvature of a pair where the kernel is flat or indefinite.
_LEAST_CURVATURE = 1e-12

_INDEX_MASK = 0xFFF
_NO_KEY = -(2**63)


@njit(inline="always")
def _key(value: float, index: int) -> int:
    """An integer that sorts like `value` and ends in `index`.

    The compiler vectorises the maximum of integers, but not the argmax of floats.
    """
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & (2**63 - 1))) & ~_INDEX_MASK) | index  # type: ignore[return-value]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def smo(
    K: Array, beta: Array, residual: Array, lower: Array, upper: Array, tol: float, max_steps: int
) -> int:
    """Second-order SMO (Fan, Chen and Lin 2005) on at most 4096 variables; returns the steps.

    Updates `beta` and `residual` in place.
    """
    size = len(beta)
    diagonal = np.empty(size)
    rising = _NO_KEY
    for k in range(size):
        diagonal[k] = K[k, k]
        rising = max(rising, _key(residual[k], k) if beta[k] < upper[k] else _NO_KEY)

    for step in range(max_steps):
        if rising == _NO_KEY:
            return step
        i = rising & _INDEX_MASK
        row_i, top, own = K[i], residual[i], diagonal[i]
        falling, violators = _NO_KEY, 0
        for k in range(size):
            slope = top - residual[k]
            curvature = max(own + diagonal[k] - 2.0 * row_i[k], _LEAST_CURVATURE)
            movable = beta[k] > lower[k]
            key = _key(slope * slope / curvature, k)
            falling = max(falling, key if movable & (slope > 0) else _NO_KEY)
            violators += movable & (slope > tol)
        if not violators:
            return step

        j = falling & _INDEX_MASK
        row_j = K[j]
        curvature = max(own + diagonal[j] - 2.0 * row_i[j], _LEAST_CURVATURE)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        move = min((top - residual[j]) / curvature, room_i, room_j)
        beta[i] = upper[i] if move >= room_i * (1 - 1e-14) else beta[i] + move
        beta[j] = lower[j] if move >= room_j * (1 - 1e-14) else beta[j] - move

        rising = _NO_KEY
        for k in range(size):
            value = residual[k] - move * (np.float64(row_i[k]) - np.float64(row_j[k]))
            residual[k] = value
            rising = max(rising, _key(value, k) if beta[k] < upper[k] else _NO_KEY)
    return max_steps


@njit(cache=True, nogil=True, fastmath={"contract"})
def subtract_rows(residual: Array, rows: Array, slots: Array, weights: Array) -> None:
    """residual −= weights @ rows[slots], summed in double precision."""
    whole = len(slots) - len(slots) % 4
    for s in range(0, whole, 4):
        a, b, c, d = rows[slots[s]], rows[slots[s + 1]], rows[slots[s + 2]], rows[slots[s + 3]]
        wa, wb, wc, wd = weights[s], weights[s + 1], weights[s + 2], weights[s + 3]
        for k in range(len(residual)):
            residual[k] -= wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
    for s in range(whole, len(slots)):
        a, wa = rows[slots[s]], weights[s]
        for k in range(len(residual)):
            residual[k] -= wa * a[k]


@njit(cache=True, nogil=True)
def compact_rows(memory: Array, width: int, slots: Array, columns: Array) -> None:
    """Keep only these rows and columns, both ascending, of the matrix that fills `memory`."""
    for new, old in enumerate(slots):
        source = memory[old * width : (old + 1) * width]
        target = memory[new * len(columns) : (new + 1) * len(columns)]
        for k in range(len(columns)):
            target[k] = source[np.uint64(columns[k])]
