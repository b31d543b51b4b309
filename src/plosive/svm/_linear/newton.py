"""Newton's method on ½‖w‖² + Σ costs · max(0, 1 − sign · w·x)² (Keerthi and DeCoste 2005).

The objective is quadratic while the same rows lie inside the margin, so a few steps end at the
exact optimum, however the features are scaled.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from plosive._types import Array
from plosive.svm._linear.design import Design, compiled, smaller_share

# Up to this many features the Hessian is a matrix. Beyond it, conjugate gradients give the step.
_MOST_FEATURES = 1000
# So many rows for each feature make it worth starting from the solution on a sample.
_SAMPLE_FROM, _SAMPLE_ONE_IN = 400, 8


def has_small_hessian(design: Design) -> bool:
    return design.dense and design.width <= min(_MOST_FEATURES, max(design.n, 100))


def newton(
    design: Design, sign: Array, costs: Array, w: Array, tol: float, max_steps: int
) -> tuple[int, bool]:
    """Improve `w` in place. Returns the steps taken, and whether they were enough.

    The rule for stopping is LIBLINEAR's: the gradient has shrunk by `tol`, times the share of the
    smaller class.
    """
    exact = has_small_hessian(design)
    if exact and design.n > _SAMPLE_FROM * design.width:
        rows = np.random.default_rng(0).permutation(design.n)[::_SAMPLE_ONE_IN]
        newton(design.only(rows), sign[rows], _SAMPLE_ONE_IN * costs[rows], w, 0.01, max_steps)
    enough = tol * smaller_share(sign) * np.linalg.norm(design.sum_rows(2 * costs * sign))
    slack = 1 - sign * design.times(w)
    hessian, counted = np.eye(design.width if exact else 0), np.zeros(design.n, bool)

    for step in range(max_steps):
        inside = (slack > 0) & (costs > 0)
        gradient = w - design.sum_rows(2 * costs * sign * slack * inside)
        if step and gradient @ gradient <= enough**2:
            return step, True
        if exact:
            _update_hessian(hessian, design, costs, counted, inside)
            direction = np.linalg.solve(hessian, -gradient)
        else:
            direction = _conjugate_gradients(design, costs, inside, gradient)
        counted, change = inside, sign * design.times(direction)
        length = _line_search(slack, change, costs, w @ direction, direction @ direction)
        w += length * direction
        slack -= length * change
        if length**2 * (direction @ direction) <= 1e-26 * (w @ w):
            return step + 1, True
    return max_steps, False


def _update_hessian(hessian: Array, design: Design, costs: Array, old: Array, new: Array) -> None:
    """Account for the rows that crossed the margin, or start afresh if that is less work."""
    entered, left = np.flatnonzero(new & ~old), np.flatnonzero(old & ~new)
    if len(entered) + len(left) >= np.count_nonzero(new) or design.n * design.width < 20_000:
        hessian[:], entered = np.eye(len(hessian)), np.flatnonzero(new)
    else:
        hessian -= design.scatter(left, 2 * costs[left])
    hessian += design.scatter(entered, 2 * costs[entered])


def _conjugate_gradients(design: Design, costs: Array, inside: Array, gradient: Array) -> Array:
    """A rough Newton step, from products with the rows inside the margin."""
    own, weights = design.only(np.flatnonzero(inside)), 2 * costs[inside]
    shape = design.width, design.width
    hessian = LinearOperator(shape, lambda v: v + own.sum_rows(weights * own.times(v)), dtype=float)
    # The diagonal alone can precondition badly, so the identity is mixed in (Hsia et al. 2018).
    diagonal = 1 + 0.01 * own.column_squares(weights)
    inverse = LinearOperator(shape, lambda v: v / diagonal, dtype=float)
    return np.asarray(cg(hessian, -gradient, rtol=0.05, maxiter=500, M=inverse)[0])


@compiled
def _line_search(slack: Array, change: Array, costs: Array, along: float, squared: float) -> float:
    """The length of step that minimises the objective. `along` is w·step, `squared` ‖step‖²."""
    length, low, high = 1.0, 0.0, np.inf
    for _ in range(50):
        slope, curvature = along + length * squared, squared
        for i in range(len(slack)):
            left = slack[i] - length * change[i]
            pull = 2 * costs[i] * change[i] * (left > 0)
            slope, curvature = slope - pull * left, curvature + pull * change[i]
        if abs(slope) <= 1e-4 * length * curvature:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = (low + high) / 2
    return length
