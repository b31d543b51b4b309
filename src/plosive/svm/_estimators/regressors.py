"""The kernel estimators of a single machine: regression, and the region of one class."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin, RegressorMixin

from plosive._types import Array
from plosive.svm._dual.choice import KernelChoice, count_rows
from plosive.svm._dual.gram import Gram
from plosive.svm._dual.problem import Problem, one_class, regression
from plosive.svm._estimators import inputs
from plosive.svm._estimators.base import KernelEstimator
from plosive.svm._estimators.expansion import Expansion


class _SingleMachine(KernelEstimator):
    def _fit_problem(self, X: Any, gram: Gram, rows: Array, problem: Problem) -> None:
        solution, summary = self._solve(gram, problem, warm=getattr(self, "warm_start", False))
        # In regression a row has two variables, and its weight is their sum.
        beta = solution.beta.reshape(-1, len(rows)).sum(axis=0)
        stops, order = np.array([len(rows)]), np.arange(gram.rows)
        expansion = Expansion.of(rows, beta, stops, summary.bias, order)
        sizes = np.array([len(expansion.support)])
        self._keep(X, gram, expansion, expansion.dense(), sizes, summary.magnification)
        self._report(solution, summary)
        self.n_iter_ = int(solution.steps[0])


class _Regressor(RegressorMixin, _SingleMachine):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the (n, d) rows `X`, or to the (n, n) precomputed kernel, and the (n,) `y`."""
        X = self._training_rows(X)
        y = inputs.checked_targets(self, X, y, classes=False)
        weights = inputs.checked_weights(sample_weight, len(y))
        rows, costs = weights.nonzero()[0], weights * (self.C if math.inf > self.C else 1)
        epsilon, nu = getattr(self, "epsilon", 0.0), getattr(self, "nu", None)
        if nu is not None and math.inf == self.C:
            raise inputs.ParameterError("C must be finite for NuSVR")
        problem = regression(rows, y, costs, epsilon=epsilon, nu=nu)
        self._fit_problem(X, self._gram(X), rows, problem)
        return self

    def predict(self, X: Any) -> Array:
        """The (n,) estimates."""
        return self._decisions(X)[:, 0]


class SVR(_Regressor):
    """Minimises ½‖w‖² + C Σ max(0, |y − f(x)| − epsilon) (Drucker et al. 1997).

    Parameters and attributes are those of `sklearn.svm.SVR`, with `warm_start`,
    `dual_objective_`, `duality_gap_` and `kkt_violation_` as in `SVC`.

    Examples
    --------
    >>> model = SVR(kernel="linear", epsilon=0).fit([[0], [1], [2]], [1, 2, 3])
    >>> model.predict([[4]]).round(2).tolist()
    [5.0]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        warm_start: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        shrinking: bool = True,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.warm_start = warm_start
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.verbose = verbose


class NuSVR(_Regressor):
    """An `SVR` whose tube widens until at most a share `nu` of the rows lie outside it.

    Parameters and attributes are those of `sklearn.svm.NuSVR` (Schölkopf et al. 2000).

    Examples
    --------
    >>> model = NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 2, 3])
    >>> model.predict([[4]]).round(2).tolist()
    [5.0]
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        shrinking: bool = True,
        verbose: bool = False,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.verbose = verbose


class OneClassSVM(OutlierMixin, _SingleMachine):  # type: ignore[misc]
    """Finds a region that holds all but about a share `nu` of the rows (Schölkopf et al. 2001).

    Parameters and attributes are those of `sklearn.svm.OneClassSVM`.

    Examples
    --------
    >>> OneClassSVM(gamma=0.1).fit([[0], [1], [2], [3]]).predict([[1.5], [9]]).tolist()
    [1, -1]
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        shrinking: bool = True,
        verbose: bool = False,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to the (n, d) rows `X`, or to the (n, n) precomputed kernel. `y` is not used."""
        X = self._training_rows(X)
        weights = inputs.checked_weights(sample_weight, count_rows(X))
        rows = weights.nonzero()[0]
        self._fit_problem(X, self._gram(X, balanced=False), rows, one_class(rows, weights, self.nu))
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Any) -> Array:
        """(n,) values that are above zero inside the region."""
        return self._decisions(X)[:, 0]

    def score_samples(self, X: Any) -> Array:
        """`decision_function` without its bias: the (n,) weighted sums of kernel values."""
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> Array:
        """(n,) values: 1 inside the region, and −1 outside."""
        return np.where(self.decision_function(X) > 0, 1, -1)
