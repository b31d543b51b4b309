"""Support vector regression."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._estimator import KernelEstimator, checked_weights
from plosive.svm._kernels import KernelChoice
from plosive.svm._problem import regression


class SVR(RegressorMixin, KernelEstimator):  # type: ignore[misc]
    """Minimises ½‖w‖² + C Σ max(0, |y − f(x)| − epsilon).

    Parameters and attributes are scikit-learn's, with `warm_start`, `dual_objective_`,
    `duality_gap_` and `kkt_violation_` as in `SVC`.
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
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        warm_start: bool = False,
        shrinking: bool = True,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.shrinking = shrinking
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the (n, d) `X`, or to the (n, n) precomputed kernel."""
        self._check_settings()
        if not isinstance(self.epsilon, Real) or not 0 <= self.epsilon < np.inf or np.inf == self.C:
            raise PlosiveError("epsilon and C must be finite, and epsilon not negative")
        X, y = validate_data(self, X, y, y_numeric=True, **self._accepted)
        weights = checked_weights(sample_weight, len(y))
        rows = np.flatnonzero(weights)
        problem = regression(rows, y[rows].astype(float), self.C * weights[rows], self.epsilon)
        gram = self._gram(X, weights)
        (start,) = self._starts([problem], len(y))
        self._keep(gram, [self._solve(gram, problem, start)], None)
        self.dual_coef_ = self._weights.T
        self.n_support_ = np.array([len(self.support_)])
        return self

    def predict(self, X: Any) -> Array:
        """The (n,) estimates."""
        return self._decisions(X)[:, 0]
