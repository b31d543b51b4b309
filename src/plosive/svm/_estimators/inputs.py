"""Checking what users hand to the estimators: parameters, rows, labels and weights.

Programs recognise scikit-learn's messages by their first words, so some of ours begin with those.
"""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from plosive._errors import PlosiveError
from plosive._types import Array

# What a parameter must be: in words, and as a test.
Rule: TypeAlias = tuple[str, Callable[[Any], bool]]

ROWS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class ParameterError(PlosiveError, TypeError):
    """A parameter that an estimator cannot use. scikit-learn's is also of both these types."""


def one_of(*choices: str) -> Rule:
    return f"one of {choices}", lambda value: isinstance(value, str) and value in choices


def number(words: str, test: Callable[[Any], bool]) -> Rule:
    return words, lambda value: isinstance(value, (float, int, Real)) and test(value)


def whole_number(least: int) -> Rule:
    words = f"a whole number from {least}"
    return words, lambda value: isinstance(value, (int, np.integer)) and int(value) >= least


POSITIVE = number("a finite number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = number("a finite number from 0", lambda value: 0 <= value < math.inf)
FLAG: Rule = ("True or False", lambda value: isinstance(value, (int, np.bool_)))
CLASS_WEIGHT: Rule = (
    "a dict, 'balanced' or None",
    lambda v: v is None or isinstance(v, Mapping) or (isinstance(v, str) and v == "balanced"),
)


def check_parameters(estimator: Any, rules: Mapping[str, Rule]) -> None:
    """Apply to each of the estimator's parameters its rule, if it has one."""
    for name, value in vars(estimator).items():
        if name in rules and not rules[name][1](value):
            raise ParameterError(f"{name} must be {rules[name][0]}, not {value!r}")


def checked_rows(estimator: Any, X: Any, *, fitting: bool) -> Any:
    """`X` as an array or a CSR matrix of finite floats, with the features seen in fitting."""
    kernel = getattr(estimator, "kernel", None)
    if callable(kernel):
        return _rows_for_function(X)
    if kernel == "precomputed" and issparse(X):
        raise ParameterError("Sparse precomputed kernels are not taken; pass a dense array")
    # scikit-learn's checks take longer than a small fit, so a plain array goes round them.
    if _is_finite_table(X) and not hasattr(estimator, "feature_names_in_"):
        if fitting:
            estimator.n_features_in_ = X.shape[1]
        if estimator.n_features_in_ == X.shape[1]:
            return X
    X = validate_data(estimator, X, reset=fitting, **ROWS)
    if issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _is_finite_table(X: Any) -> bool:
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (float, np.float32)
    return bool(plain and math.isfinite(np.einsum("ij->", X)))


def _rows_for_function(X: Any) -> Any:
    """Lists of numbers become an array. Texts, graphs and the like reach the kernel as they are."""
    if issparse(X):
        return X.tocsr()
    sequence = (list, tuple, np.ndarray)
    nested = isinstance(X, list | tuple) and all(isinstance(row, sequence) for row in X)
    if nested and len(set(map(len, X))) == 1 and all(isinstance(cell, Real) for cell in X[0]):
        return np.asarray(X)
    return X


def checked_targets(estimator: Any, X: Any, y: Any, *, classes: bool) -> Array:
    """`y` as a vector of class labels or of floats, with one entry for each row of `X`."""
    plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in ("biuU" if classes else "fiu")
    if not (plain and (classes or np.isfinite(y).all())):
        if y is None:
            name = type(estimator).__name__
            raise PlosiveError(f"{name} requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        y = check_array(y, ensure_2d=False, dtype=None if classes else float, input_name="y")
        if classes:
            check_classification_targets(y)
    if getattr(X, "shape", [-1])[0] != len(y):
        check_consistent_length(X, y)
    return np.asarray(y, None if classes else float)


def checked_weights(sample_weight: Any, rows: int) -> Array:
    """A new (rows,) array of sample weights. As in LIBSVM, a negative one counts as 0."""
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise PlosiveError(f"sample_weight has shape {weights.shape}, but needs ({rows},)")
    if not (weights > 0).any():
        raise PlosiveError("Invalid input - all samples have zero or negative weights.")
    return np.asarray(np.maximum(weights, 0))


def class_weights(class_weight: Any, labels: Array, sizes: Array) -> Array:
    """The weight of each of the classes `labels`, which have these `sizes`."""
    if class_weight is None:
        return np.ones(len(labels))
    if class_weight == "balanced":
        return np.asarray(sizes.mean() / np.where(sizes > 0, sizes, np.inf))
    names = labels.tolist()
    # A fold may lack a class that has a weight; a typo leaves a class without one too.
    if set(class_weight) - set(names) and set(names) - set(class_weight):
        raise PlosiveError(f"class_weight names {list(class_weight)}, but the classes are {names}")
    weights = np.array([class_weight.get(name, 1.0) for name in names], float)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise PlosiveError("class weights must be finite and not negative")
    return weights


def seed_from(random_state: Any) -> int:
    """A seed from scikit-learn's `random_state`. Making a generator would slow a small fit."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def require_two_classes(count: int) -> None:
    if count < 2:
        raise PlosiveError("training needs 2 classes with weights above 0, but has only 1 class")
