"""A separating plane, and the perceptron's way to one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_X_y

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._threads import slices


@dataclass(frozen=True, eq=False)
class Plane:
    """`coef`·x + `intercept` is above zero for the second class, in sorted order.

    `errors` counts the training rows that are not on their own side. `margin` is the distance to
    the nearest row, or minus that to the worst of the errors.
    """

    coef: Array
    intercept: float
    errors: int
    margin: float

    @staticmethod
    def judged(rows: Array, coef: Array, intercept: float) -> "Plane":
        """The plane with its record on some `signed_rows`."""
        values, norm = rows @ np.append(coef, intercept), np.linalg.norm(coef)
        margin = float(values.min() / norm) if norm else -np.inf
        return Plane(coef, intercept, int((values <= 0).sum()), margin)


def signed_rows(X: Any, y: Any) -> Array:
    """y·(x, 1) with y = ±1, so that a product with (w, b) is positive where a row is right."""
    X, y = check_X_y(X, y, dtype=np.float64)
    labels, classes = np.unique(y, return_inverse=True)
    if len(labels) != 2:
        raise PlosiveError(f"a plane separates 2 classes, not {len(labels)}")
    return np.asarray(np.column_stack([X, np.ones(len(X))]) * (2 * classes[:, None] - 1))


def perceptron(X: Any, y: Any, *, max_epochs: int = 1000, seed: int = 0) -> Plane:
    """Rosenblatt's rule: add each row that is on the wrong side, until none is.

    Rows are visited in a new random order in each epoch. If the classes overlap it never settles,
    and the result is the plane with the fewest errors at the end of an epoch.
    """
    if max_epochs < 1:
        raise PlosiveError("max_epochs must be at least 1")
    rows = signed_rows(X, y)
    rng = np.random.default_rng(seed)
    point = np.zeros(rows.shape[1])
    best = Plane.judged(rows, point[:-1], 0.0)
    for _ in range(max_epochs):
        shuffled = rng.permutation(rows)
        for part in slices(len(rows), 64):
            ahead = shuffled[part]
            while len(wrong := np.flatnonzero(ahead @ point <= 0)):
                point = point + ahead[wrong[0]]
                ahead = ahead[wrong[0] + 1 :]
        plane = Plane.judged(rows, point[:-1], float(point[-1]))
        best = min(best, plane, key=lambda plane: plane.errors)
        if not best.errors:
            break
    return best
