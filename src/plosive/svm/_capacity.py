"""What theory says of a kernel and a machine: Mercer's condition, capacity and the risk bound."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, cross_val_score
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._dual.choice import KernelChoice, make_gram
from plosive.svm._dual.gram import Gram
from plosive.svm._dual.problem import ball
from plosive.svm._dual.solver import Settings, solve
from plosive.svm._estimators.classifiers import SVC
from plosive.svm._estimators.inputs import ROWS


@dataclass(frozen=True, eq=False)
class Ball:
    """Its centre is Σ weights · φ(X[support]); those rows lie on its surface."""

    radius: float
    support: Array
    weights: Array


@dataclass(frozen=True)
class Capacity:
    """`radius` is R and `norm` is A = ‖w‖. For a soft margin, `vc_dimension` is only a guide."""

    radius: float
    norm: float
    vc_dimension: int
    training_error: float
    risk_bound: float

    @property
    def vacuous(self) -> bool:
        """Whether the bound promises no more than a tossed coin achieves."""
        return self.risk_bound >= 0.5


@dataclass(frozen=True)
class Trial:
    """One setting, scored by the bound and by cross-validation."""

    params: dict[str, Any]
    capacity: Capacity
    cv_error: float


@dataclass(frozen=True)
class MercerCheck:
    """The extreme eigenvalues of the kernel matrix on `rows` rows.

    `holds` if the matrix is symmetric and no eigenvalue is below zero by more than rounding.
    """

    smallest_eigenvalue: float
    largest_eigenvalue: float
    symmetric: bool
    holds: bool
    rows: int


def check_mercer(
    X: Any,
    *,
    kernel: KernelChoice = "rbf",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
    max_rows: int = 2000,
) -> MercerCheck:
    """Whether a kernel, named as for `SVC`, is an inner product on the rows of `X`.

    Beyond `max_rows` a fixed random sample is checked: a failure on it is a failure on all.

    Examples
    --------
    >>> check_mercer([[0], [1], [2]], kernel="rbf").holds
    True
    """
    gram = _gram(X, kernel, gamma, degree, coef0)
    rows = np.random.default_rng(0).permutation(gram.rows)[:max_rows]
    matrix = gram.block(rows, rows)
    eigenvalues = np.linalg.eigvalsh((matrix + matrix.T) / 2)
    single = getattr(X, "dtype", None) == np.float32
    rounding = 100 * np.finfo(np.float32 if single else np.float64).eps * abs(eigenvalues).max()
    symmetric = bool(abs(matrix - matrix.T).max() <= rounding)
    holds = symmetric and bool(eigenvalues[0] >= -rounding)
    return MercerCheck(float(eigenvalues[0]), float(eigenvalues[-1]), symmetric, holds, len(rows))


def enclosing_ball(
    X: Any,
    *,
    kernel: KernelChoice = "linear",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
) -> Ball:
    """The smallest ball around the rows of `X` in the feature space of a kernel.

    The kernel is named as for `SVC`.

    Examples
    --------
    >>> round(enclosing_ball([[0, 0], [3, 4], [1, 1]]).radius, 3)
    2.5
    """
    gram = _gram(X, kernel, gamma, degree, coef0)
    points = np.arange(gram.rows)
    diagonal = gram.diagonal(points)
    # The ball may be far smaller than the kernel's values, as with a wide RBF.
    reach = abs(diagonal + diagonal[0] - 2 * gram.block(points[:1], points)[0]).max()
    solution, summary = solve(gram, ball(points, diagonal), Settings(1e-6 * (reach or 1.0)))
    support = np.flatnonzero(solution.beta)
    return Ball(math.sqrt(max(2 * summary.objective[0], 0)), support, solution.beta[support])


def vc_dimension(radius: float, norm: float, dimensions: float = math.inf) -> int:
    """min(⌈R²A²⌉, d) + 1, for canonical hyperplanes with ‖w‖ ≤ A on a ball of radius R."""
    # Rounding must not turn an exact 4 into 5.
    return int(min(math.ceil((radius * norm) ** 2 * (1 - 1e-9)), dimensions)) + 1


def risk_bound(
    training_error: float, vc_dimension: float, rows: int, *, eta: float = 0.05
) -> float:
    """Vapnik's bound on the error rate, which holds with probability 1 − `eta`.

    error + √((h (ln(2n/h) + 1) − ln(η/4)) / n). The formula peaks at h = 2n, so h stops there.

    Examples
    --------
    >>> round(risk_bound(0.02, vc_dimension=10, rows=10_000), 3)
    0.115
    """
    if not (0 < eta < 1 and rows >= 1 and vc_dimension > 0):
        raise PlosiveError("eta must lie between 0 and 1; rows and vc_dimension must be positive")
    h = min(vc_dimension, 2 * rows)
    return training_error + math.sqrt((h * (math.log(2 * rows / h) + 1) - math.log(eta / 4)) / rows)


def capacity(model: SVC, X: Any, y: Any, *, eta: float = 0.05) -> Capacity:
    """The VC dimension and the risk bound of a two-class `SVC` that was fitted to `X` and `y`.

    The bound holds with probability 1 − `eta` (Vapnik 1995).
    """
    check_is_fitted(model)
    if len(model.classes_) != 2:
        raise PlosiveError(f"the bound is for 2 classes, not {len(model.classes_)}")
    radius = enclosing_ball(
        X, kernel=model.kernel, gamma=model.gamma, degree=model.degree, coef0=model.coef0
    ).radius
    norm = float(1 / model.margin_[0])
    h = vc_dimension(radius, norm, _dimensions(model))
    error = 1 - float(model.score(X, y))
    return Capacity(radius, norm, h, error, risk_bound(error, h, len(y), eta=eta))


def select_by_risk(
    model: SVC,
    param_grid: Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]],
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    eta: float = 0.05,
) -> list[Trial]:
    """Try each setting of a `GridSearchCV` grid. The one with the lowest bound comes first."""
    trials = []
    for params in ParameterGrid(param_grid):
        candidate = clone(model).set_params(**params)
        accuracy = cross_val_score(candidate, X, y, cv=cv, error_score="raise").mean()
        bound = capacity(candidate.fit(X, y), X, y, eta=eta)
        trials.append(Trial(params, bound, 1 - float(accuracy)))
    return sorted(trials, key=lambda trial: (trial.capacity.risk_bound, trial.capacity.norm))


def _gram(X: Any, kernel: KernelChoice, gamma: float | str, degree: int, coef0: float) -> Gram:
    return make_gram(check_array(X, **ROWS), kernel, gamma, degree, coef0)


def _dimensions(model: SVC) -> float:
    """The dimension of the feature space, where it is known to be finite."""
    if model.kernel not in ("linear", "poly"):
        return math.inf
    features: int = model.n_features_in_
    if model.kernel == "poly":
        return math.comb(features + model.degree - (model.coef0 == 0), model.degree)
    return features
