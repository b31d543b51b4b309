"""Support vector classification with kernels: `SVC` and `NuSVC`."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.svm._dual.choice import KernelChoice
from plosive.svm._dual.gram import Gram
from plosive.svm._dual.problem import (
    Contests,
    Solution,
    Summary,
    classification,
    joined,
    nu_classification,
    one_against_one,
    one_against_rest,
)
from plosive.svm._estimators import inputs
from plosive.svm._estimators.base import KernelEstimator
from plosive.svm._estimators.expansion import Expansion
from plosive.svm._threads import slices
from plosive.svm.calibration import couple, fit_pair_sigmoids, pairs_of_classes, sigmoid
from plosive.svm.validation import deal_rows

_FOLDS = 5


def _gives_probabilities(model: "_Classifier") -> bool:
    # scikit-learn's own default is the text "deprecated", which parameters copied from it carry.
    return bool(model.probability) and not isinstance(model.probability, str)


class _Classifier(ClassifierMixin, KernelEstimator, ABC):  # type: ignore[misc]
    """Sets the classes against each other, and turns decisions into classes and probabilities."""

    multi_class = "ovo"
    _ONE_CLASS_LEFT = "Invalid input - all samples with positive weights belong to the same class"

    @abstractmethod
    def _optimum(
        self, gram: Gram, contests: Contests, weights: Array, classes: Array, *, final: bool
    ) -> tuple[Solution, Summary, Array]:
        """The solution, and what to divide each machine by. A fold's fit is not `final`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the (n, d) rows `X`, or to the (n, n) precomputed kernel, and the (n,) `y`."""
        X = self._training_rows(X)
        y = inputs.checked_targets(self, X, y, classes=True)
        weights = inputs.checked_weights(sample_weight, len(y))
        self.classes_, sizes = np.unique(y, return_counts=True)
        classes = self.classes_.searchsorted(y)
        self.class_weight_ = inputs.class_weights(self.class_weight, self.classes_, sizes)
        if sample_weight is not None or self.class_weight is not None:
            # A class without weight is as good as absent.
            present = np.bincount(classes, weights) * self.class_weight_ > 0
            if np.count_nonzero(present) == 1 < len(present):
                raise PlosiveError(self._ONE_CLASS_LEFT)
            weights[~present[classes]] = 0
            self.classes_, self.class_weight_ = self.classes_[present], self.class_weight_[present]
            classes = np.maximum(present.cumsum() - 1, 0)[classes]
        inputs.require_two_classes(len(self.classes_))

        gram = self._gram(X)
        fitted = self._fit_rows(gram, classes, weights, [weights.nonzero()[0]], final=True)
        solution, summary, scale, expansion = fitted
        sizes = np.bincount(classes[expansion.support], minlength=len(self.classes_))
        dual_coef = self._packed(expansion, sizes) if self._in_pairs else expansion.dense()
        self._keep(X, gram, expansion, dual_coef, sizes, summary.magnification / scale)
        self._report(solution, summary)
        self.margin_ = scale / np.sqrt(np.maximum(summary.squared_norm, 1e-300))
        self.probA_ = self.probB_ = np.empty(0)
        if _gives_probabilities(self):
            self.probA_, self.probB_ = -self._calibrate(gram, classes, weights).T
        return self

    def decision_function(self, X: Any) -> Array:
        """(n,) for two classes, above zero for the second; else (n, classes) or (n, pairs)."""
        check_is_fitted(self)
        if self._in_pairs and self.decision_function_shape == "ovr":
            return self._decisions(X, lambda decisions: self._votes(decisions, break_ties=True))
        decisions = self._decisions(X)
        return decisions[:, 0] if len(self.classes_) == 2 else decisions

    def predict(self, X: Any) -> Array:
        """The (n,) classes."""
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise PlosiveError("break_ties must be False with decision_function_shape='ovo'")
        return np.asarray(self.classes_[self._decisions(X, self._winners)])

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """(n, classes) probabilities, calibrated by five-fold cross-validation."""
        check_is_fitted(self)
        if not len(self.probA_):
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False; fit again"
            )

        def probabilities(decisions: Array) -> Array:
            logits = -(self._by_pair(decisions) * self.probA_ + self.probB_)
            return couple(sigmoid(logits), len(self.classes_))

        return self._decisions(X, probabilities)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def _in_pairs(self) -> bool:
        return self.multi_class == "ovo" and len(self.classes_) > 2

    def _fit_rows(
        self, gram: Gram, classes: Array, weights: Array, sets: Sequence[Array], *, final: bool
    ) -> tuple[Solution, Summary, Array, Expansion]:
        """Fit the machines of each of the `sets` of rows. Each set has rows of all classes."""
        count = len(self.classes_)
        if self._in_pairs:
            contests = joined([one_against_one(classes, count, rows) for rows in sets])
        else:
            positives = range(count == 2, count)
            contests = joined([one_against_rest(classes, positives, rows) for rows in sets])
        solution, summary, scale = self._optimum(gram, contests, weights, classes, final=final)
        beta, stops = solution.beta / scale.repeat(solution.problem.sizes), contests.edges[:, 2]
        order = classes.argsort(kind="stable")
        expansion = Expansion.of(contests.points, beta, stops, summary.bias / scale, order)
        return solution, summary, scale, expansion

    def _packed(self, expansion: Expansion, sizes: Array) -> Array:
        """LIBSVM's layout: each support vector has a row for each class but its own."""
        first, second = np.triu_indices(len(sizes), 1)
        machine = expansion.machine
        rival = np.where(expansion.weight > 0, second[machine] - 1, first[machine])
        packed = np.zeros((len(sizes) - 1, len(expansion.support)))
        packed[rival, expansion.place] = expansion.weight
        return packed

    def _winners(self, decisions: Array) -> Array:
        if len(self.classes_) == 2:
            return np.asarray(decisions[:, 0] >= 0, int)
        scores = self._votes(decisions, self.break_ties) if self._in_pairs else decisions
        return np.asarray(scores.argmax(axis=1))

    def _votes(self, decisions: Array, break_ties: bool) -> Array:
        unit = np.eye(len(self.classes_))
        first, second = (unit[side] for side in np.triu_indices(len(unit), 1))
        wins = decisions >= 0 if break_ties else decisions > 0
        votes: Array = wins @ (first - second) + second.sum(axis=0)
        if break_ties:
            # Squeezed to under a third of a vote either way.
            confidence = decisions @ (first - second)
            votes += confidence / (3 * (abs(confidence) + 1))
        return votes

    def _by_pair(self, decisions: Array) -> Array:
        """(n, pairs) values that are above zero for the first class of each pair."""
        if len(self.classes_) == 2:
            return -decisions
        first, second = np.triu_indices(len(self.classes_), 1)
        return decisions if self._in_pairs else (decisions[:, first] - decisions[:, second]) / 2

    def _calibrate(self, gram: Gram, classes: Array, weights: Array) -> Array:
        """The (pairs, 2) sigmoids, from the decisions on rows that were held out in turn."""
        count, seed = len(self.classes_), inputs.seed_from(self.random_state)
        rows, pairs_of = weights.nonzero()[0], pairs_of_classes(count)
        fold_of = deal_rows(classes[rows], _FOLDS, np.random.default_rng(seed))
        # The only row of a class is never held out, so every fold learns every class.
        fold_of[np.bincount(classes[rows])[classes[rows]] == 1] = -1
        own = np.full((len(classes), count - 1), np.nan)
        # Small folds are solved in one call, which saves most of their time.
        for some in slices(_FOLDS, 5000 // (len(rows) * count)):
            sets = [rows[fold_of != fold] for fold in range(some.start, some.stop)]
            *_, expansion = self._fit_rows(gram, classes, weights, sets, final=False)
            places = np.flatnonzero((some.start <= fold_of) & (fold_of < some.stop))
            for part in slices(len(places), 2**22 // (len(expansion.support) + count**2)):
                held, fold = rows[places[part]], fold_of[places[part]] - some.start
                decisions = expansion.decisions(gram.block(held, expansion.support))
                by_fold = decisions.reshape(len(held), len(sets), -1)
                by_pair = self._by_pair(by_fold[np.arange(len(held)), fold])
                own[held] = by_pair[np.arange(len(held))[:, None], pairs_of[classes[held]]]
        return fit_pair_sigmoids(own, classes, weights)


class SVC(_Classifier):
    """Minimises ½‖w‖² + C Σξ (Cortes and Vapnik 1995).

    Parameters and attributes are those of `sklearn.svm.SVC`, with these additions.

    Parameters
    ----------
    C : `math.inf` asks for a hard margin, and raises if the classes cannot be separated.
    loss : "hinge", or "squared_hinge" for ½‖w‖² + C Σξ².
    multi_class : "ovo" trains a machine for each pair of classes, "ovr" one for each class.
    warm_start : start from the multipliers of the last fit.

    Attributes
    ----------
    Each has one entry for each machine, like `intercept_`.

    margin_ : 1/‖w‖, the distance in feature space from the boundary to either margin.
    dual_objective_ : Σα − ½‖w‖², minus Σα²/4C for squared slack.
    duality_gap_ : the primal objective minus the dual; the optimum lies between them.
    kkt_violation_ : the worst violation of the KKT conditions; at most `tol` on convergence.

    Examples
    --------
    >>> SVC(kernel="linear").fit([[0], [2]], ["low", "high"]).predict([[3]]).tolist()
    ['high']
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        loss: str = "hinge",
        multi_class: str = "ovo",
        class_weight: Mapping[Any, float] | str | None = None,
        probability: bool = False,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        warm_start: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        shrinking: bool = True,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.loss = loss
        self.multi_class = multi_class
        self.class_weight = class_weight
        self.probability = probability
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.warm_start = warm_start
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.verbose = verbose

    def _optimum(
        self, gram: Gram, contests: Contests, weights: Array, classes: Array, *, final: bool
    ) -> tuple[Solution, Summary, Array]:
        soft = math.inf > self.C
        costs = weights * (self.class_weight_ * (self.C if soft else 1))[classes]
        problem = classification(contests, costs, squared=soft and self.loss == "squared_hinge")
        solution, summary = self._solve(gram, problem, warm=final and self.warm_start)
        return solution, summary, np.ones(len(problem.edges))


class NuSVC(_Classifier):
    """An `SVC` in which `nu` takes the place of C (Schölkopf et al. 2000).

    At most a share `nu` of the rows lie inside the margin, and at least that share are support
    vectors. Parameters and attributes are those of `sklearn.svm.NuSVC`. As there, `class_weight`
    has no effect; use `sample_weight`.

    Examples
    --------
    >>> NuSVC(nu=0.5).fit([[0], [1], [4], [5]], [0, 0, 1, 1]).predict([[3]]).tolist()
    [1]
    """

    _ONE_CLASS_LEFT = "specified nu is infeasible: only 1 class has weights above 0"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
        probability: bool = False,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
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
        self.class_weight = class_weight
        self.probability = probability
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.verbose = verbose

    def _optimum(
        self, gram: Gram, contests: Contests, weights: Array, classes: Array, *, final: bool
    ) -> tuple[Solution, Summary, Array]:
        sizes = np.bincount(classes, weights)
        most = 2 * sizes.min() / (sizes.min() + sizes.max())
        if final and self.nu > most * (1 + 1e-12):
            raise PlosiveError(
                f"specified nu is infeasible: these classes allow at most {most:.3g}"
            )
        problem = nu_classification(contests, weights, self.nu)
        solution, summary = self._solve(gram, problem, warm=False)
        margin = abs(summary.half_distance)
        if final and margin.min() < self.tol and summary.violation.max() <= self.tol:
            warnings.warn(
                f"nu={self.nu:g} leaves no margin that tol={self.tol:g} can resolve, so the "
                "decisions are unreliable; raise nu, or lower tol",
                ConvergenceWarning,
                stacklevel=4,
            )
        # Divided by its margin, the machine gives ±1 there, as an `SVC` does.
        return solution, summary, np.where(margin > 0, margin, 1.0)
