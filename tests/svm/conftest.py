from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import pairwise_kernels


@pytest.fixture(scope="session")
def clusters():
    """Seeded classes that overlap."""

    def make(rows=200, features=6, seed=0, **settings):
        settings = {"n_informative": features, "n_redundant": 0, "flip_y": 0.03} | settings
        return make_classification(rows, features, random_state=seed, **settings)

    return make


@pytest.fixture(scope="session")
def audit():
    """Judge a two-class SVC, ours or LIBSVM's, by its multipliers alone, in double precision."""

    def judge(model, X, y, weights=1.0):
        sign, costs = np.where(y == model.classes_[1], 1.0, -1.0), model.C * weights
        alpha = np.zeros(len(y))
        alpha[model.support_] = model.dual_coef_[0] * sign[model.support_]
        field = _kernel(model, X, X[model.support_]) @ model.dual_coef_[0]
        assert (alpha >= 0).all()
        assert abs(alpha @ sign) <= 1e-9 * alpha.sum()
        half_norm, residual = (alpha * sign) @ field / 2, sign - field
        if getattr(model, "loss", "hinge") == "hinge":
            assert (alpha <= costs * (1 + 1e-12)).all()
            dual, power, roomy = alpha.sum() - half_norm, 1, alpha < costs
        else:
            dual, power, roomy = (alpha - alpha**2 / (4 * costs)).sum() - half_norm, 2, True
            residual = residual - sign * alpha / (2 * costs)
        rising = np.where(sign > 0, roomy, alpha > 0)
        falling = np.where(sign > 0, alpha > 0, roomy)
        slack = np.maximum(1 - sign * model.decision_function(X), 0)
        return SimpleNamespace(
            dual=dual,
            primal=half_norm + (costs * slack**power).sum(),
            violation=residual[rising].max() - residual[falling].min(),
        )

    return judge


def _kernel(model, X, Z):
    if model.kernel == "linear":
        return (X - X.mean(axis=0)) @ (Z - X.mean(axis=0)).T
    gamma = 1 / (X.shape[1] * X.var()) if model.gamma == "scale" else model.gamma
    if model.kernel == "rbf":
        return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))
    settings = {"gamma": gamma, "degree": model.degree, "coef0": model.coef0}
    return pairwise_kernels(X, Z, model.kernel, filter_params=True, **settings)
