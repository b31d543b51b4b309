"""What the kernel estimators share: from a dual solution to fitted attributes and decisions."""

import math
import warnings
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._dual.choice import (
    KernelChoice,
    SparseGram,
    call_kernel,
    count_rows,
    make_gram,
    take_rows,
)
from plosive.svm._dual.gram import Gram, KernelGram, KernelOverflowError
from plosive.svm._dual.problem import Problem, Solution, Summary
from plosive.svm._dual.solver import Settings, solve, solve_unbounded
from plosive.svm._estimators import inputs
from plosive.svm._estimators.expansion import Expansion, Predictor
from plosive.svm._threads import slices
from plosive.svm.fitting import precision_of_decisions
from plosive.svm.machine import KERNELS

_KERNEL_NAME, _GAMMA_NAME = inputs.one_of(*KERNELS, "precomputed"), inputs.one_of("scale", "auto")
_RULES: dict[str, inputs.Rule] = {
    "kernel": (f"{_KERNEL_NAME[0]} or a function", lambda v: callable(v) or _KERNEL_NAME[1](v)),
    "gamma": (
        "'scale', 'auto' or a finite number from 0",
        lambda value: _GAMMA_NAME[1](value) or inputs.NOT_NEGATIVE[1](value),
    ),
    "degree": inputs.whole_number(0),
    "coef0": inputs.number("a finite number", math.isfinite),
    "C": inputs.number("a number above 0", lambda value: value > 0),
    "nu": inputs.number("a number above 0 and at most 1", lambda value: 0 < value <= 1),
    "epsilon": inputs.NOT_NEGATIVE,
    "tol": inputs.POSITIVE,
    "cache_size": inputs.POSITIVE,
    "max_iter": inputs.whole_number(-1),
    "shrinking": inputs.FLAG,
    "warm_start": inputs.FLAG,
    "break_ties": inputs.FLAG,
    "class_weight": inputs.CLASS_WEIGHT,
    "loss": inputs.one_of("hinge", "squared_hinge"),
    "multi_class": inputs.one_of("ovo", "ovr"),
    "decision_function_shape": inputs.one_of("ovo", "ovr"),
}
# The kernel values or decisions held at a time in prediction.
_CELLS = 2**23
_NOT_FINITE = "The dual coefficients or intercepts are not finite"


class KernelEstimator(BaseEstimator):  # type: ignore[misc]
    """Holds one or more machines over the same support vectors."""

    kernel: KernelChoice
    degree: int
    gamma: float | str
    coef0: float
    tol: float
    cache_size: float
    max_iter: int
    shrinking: bool
    verbose: bool

    _expansion: Expansion

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    @property
    def coef_(self) -> Any:
        """The (machines, features) w of a linear kernel. Read-only; sparse after a sparse fit."""
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        check_is_fitted(self)
        assert self._predictor is not None
        coef = self._predictor.normals.copy()
        if sparse.issparse(self.support_vectors_):
            coef = _csr(coef)
            coef.sort_indices()
        (coef.data if sparse.issparse(coef) else coef).flags.writeable = False
        return coef

    def _training_rows(self, X: Any) -> Any:
        inputs.check_parameters(self, _RULES)
        return inputs.checked_rows(self, X, fitting=True)

    def _gram(self, X: Any, *, balanced: bool = True) -> Gram:
        settings = (self.kernel, self.gamma, self.degree, self.coef0)
        try:
            return make_gram(X, *settings, cache_size=self.cache_size, balanced=balanced)
        except KernelOverflowError as error:
            raise PlosiveError(f"{_NOT_FINITE}: {error}") from None

    def _solve(self, gram: Gram, problem: Problem, *, warm: bool) -> tuple[Solution, Summary]:
        steps = None if self.max_iter < 0 else self.max_iter
        settings = Settings(float(self.tol), self.cache_size, steps, self.shrinking)
        if getattr(self, "C", None) == math.inf:
            return solve_unbounded(gram, problem, settings)
        return solve(gram, problem, settings, self._last_multipliers(problem) if warm else None)

    def _last_multipliers(self, problem: Problem) -> Array | None:
        """Those of the last fit, by row number. Any start leads to the same optimum."""
        last = getattr(self, "_expansion", None)
        if last is None or len(last.bias) != len(problem.edges) or not len(last.support):
            return None
        rows = 1 + max(last.support.max(), problem.points.max())
        weights = sparse.csr_array(
            (last.weight, (last.machine, last.support[last.place])), (len(last.bias), rows)
        )
        machines = np.arange(len(last.bias)).repeat(problem.sizes)
        return np.asarray(weights[machines, problem.points]).ravel()

    def _keep(
        self,
        X: Any,
        gram: Gram,
        expansion: Expansion,
        dual_coef: Array,
        class_sizes: Array,
        magnification: Array,
    ) -> None:
        """Set the attributes that describe the machines."""
        self._expansion, support = expansion, expansion.support
        self.support_, self.n_support_ = support.astype(np.int32), class_sizes.astype(np.int32)
        self.dual_coef_, self.intercept_ = dual_coef, expansion.bias.copy()
        self.shape_fit_ = getattr(X, "shape", (gram.rows,))
        self._X_fit = X if callable(self.kernel) else None
        self._predictor = None
        if not isinstance(gram, KernelGram | SparseGram):
            self.support_vectors_ = np.empty((0, 0))
            return

        vectors, centre = gram.X[support].astype(np.float64, copy=False), None
        dtype: type = np.float64
        if isinstance(gram, KernelGram):
            centre, dtype = gram.centre, precision_of_decisions(gram, magnification, self.tol)
            if self.kernel == "linear":
                terms = expansion.weight * ((vectors - centre) @ centre)[expansion.place]
                self.intercept_ -= np.bincount(expansion.machine, terms, len(expansion.bias))
        self._gamma = gram.kernel.gamma
        self._predictor = Predictor(expansion, gram.kernel, vectors, centre, class_sizes, dtype)
        self.support_vectors_ = _csr(vectors) if sparse.issparse(X) else vectors
        if sparse.issparse(X):
            # Zeros are stored too, so that `dual_coef_.data` lines up with `support_`.
            places = np.indices(dual_coef.shape).reshape(2, -1)
            self.dual_coef_ = _csr((dual_coef.ravel(), places), shape=dual_coef.shape)

    def _report(self, solution: Solution, summary: Summary) -> None:
        """Set the attributes that describe the solver's work, and warn if it fell short."""
        if not np.isfinite(summary.objective).all():
            raise PlosiveError(
                f"{_NOT_FINITE}: the fit overflows; lower C, or scale the features and targets"
            )
        self.n_iter_: Any = solution.steps
        self.dual_objective_, self.duality_gap_ = summary.objective, summary.gap
        self.kkt_violation_ = summary.violation
        self.fit_status_ = int(summary.violation.max() > self.tol)
        if self.verbose:
            print(
                f"{solution.steps.sum()} steps, dual objective {summary.objective.sum():.8g}, "
                f"{len(self.support_)} support vectors"
            )
        if self.fit_status_:
            limited = 0 <= self.max_iter <= solution.steps.max()
            warnings.warn(
                f"Solver terminated early (max_iter={self.max_iter}).  Consider pre-processing "
                "your data with StandardScaler or MinMaxScaler. The KKT violation is "
                f"{summary.violation.max():.2g}, above tol={self.tol:g}; else "
                f"{'raise max_iter, or ' if limited else ''}lower C",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _decisions(self, X: Any, then: Callable[[Array], Array] = np.asarray) -> Array:
        """The (n, machines) values of f, or what `then` makes of them block by block."""
        check_is_fitted(self)
        X = inputs.checked_rows(self, X, fitting=False)
        width = self.shape_fit_[0] if self._predictor is None else self._predictor.width(X)
        rows = np.arange(count_rows(X))
        parts = slices(len(rows), _CELLS // max(width, len(self.intercept_)))
        blocks = [X] if len(parts) <= 1 else (take_rows(X, rows[part]) for part in parts)
        return np.concatenate([then(self._block_decisions(block)) for block in blocks])

    def _block_decisions(self, X: Any) -> Array:
        if self._predictor is not None:
            return self._predictor(X)
        values = call_kernel(self.kernel, X, self._X_fit) if callable(self.kernel) else X
        return self._expansion.decisions(values[:, self._expansion.support])


def _csr(*contents: Any, **options: Any) -> Any:
    """A CSR matrix of the type that scikit-learn is set to return."""
    arrays = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if arrays else sparse.csr_matrix)(*contents, **options)


Fitted = TypeVar("Fitted", bound=KernelEstimator)


def c_path(
    estimator: Fitted, X: Any, y: Any, Cs: Sequence[float], *, sample_weight: Any = None
) -> list[Fitted]:
    """Fit a copy of an `SVC` or `SVR` for each of the `Cs`, and return them in that order.

    Each fit starts from the solution for the next smaller C, which saves steps.

    Examples
    --------
    >>> from plosive.svm import SVC
    >>> [model.C for model in c_path(SVC(), [[0], [1]], [0, 1], [10, 1])]
    [10, 1]
    """
    walker = clone(estimator).set_params(warm_start=True)
    fitted = {}
    for C in sorted(set(Cs)):
        walker.set_params(C=C).fit(X, y, sample_weight=sample_weight)
        fitted[C] = copy(walker).set_params(warm_start=estimator.warm_start)
    return [fitted[C] for C in Cs]
