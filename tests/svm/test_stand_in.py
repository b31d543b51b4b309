"""What a program that was written for `sklearn.svm` meets when it swaps the import."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm as libsvm
from sklearn.datasets import load_iris, make_friedman1
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.preprocessing import scale

from plosive import svm

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

KERNEL_MACHINES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def both(name, X, y, weights=None, **settings):
    return [getattr(lib, name)(**settings).fit(X, y, weights) for lib in (svm, libsvm)]


def answers(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("name", KERNEL_MACHINES)
def test_attributes_and_answers_with_weights(clusters, name, kernel, container):
    X, y = clusters(180, n_classes=3, class_sep=2)
    X, weights = container(X + 2), np.random.default_rng(0).uniform(0.3, 2, len(y))
    ours, peer = both(name, X, y, weights, kernel=kernel, tol=1e-8)
    assert_allclose(answers(ours, X), answers(peer, X), atol=2e-3, rtol=1e-3)
    shown = [key for key in dir(peer) if key.endswith("_") and key[0] != "_" and "prob" not in key]
    for key in filter(lambda key: hasattr(peer, key), shown):
        own, expected = getattr(ours, key), getattr(peer, key)
        assert type(own) is type(expected), key
        assert np.shape(own) == np.shape(expected), key
        if key != "n_iter_":
            assert_allclose(dense(own), dense(expected), atol=0.02, rtol=1e-3, err_msg=key)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", ["NuSVC", "NuSVR", "OneClassSVM"])
def test_large_nu_problems(clusters, name, kernel):
    X, y = clusters(4200, class_sep=2)
    if name == "NuSVR":
        X, y = map(scale, make_friedman1(2100, noise=1, random_state=0))
    ours, peer = both(name, X + 1, y, kernel=kernel, nu=0.3, tol=1e-4)
    assert_allclose(answers(ours, X + 1), answers(peer, X + 1), atol=5e-3, rtol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_many_small_classes(clusters, kernel):
    X, y = clusters(300, 10, n_classes=20, n_clusters_per_class=1)
    ours, peer = both("SVC", X, y, kernel=kernel, decision_function_shape="ovo", tol=1e-4)
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=5e-3)
    assert (ours.predict(X) == peer.predict(X)).mean() > 0.99


@pytest.mark.parametrize("cache_size", [200, 0.1])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_wide_sparse_rows(kernel, cache_size):
    X = sparse.random(200, 5000, 0.005, "csr", random_state=0)
    ours, peer = both("SVC", X, np.arange(200) % 3, kernel=kernel, tol=1e-6, cache_size=cache_size)
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)
    assert_allclose(ours.decision_function(X[:5].toarray()), ours.decision_function(X[:5]))


def test_sample_weights_change_neither_gamma_nor_balanced_class_weights(clusters):
    X, y = clusters(300, weights=[0.8])
    weights = np.where(y == 1, 5.0, 1.0) * (1 + abs(X[:, 0]))
    ours, peer = both("SVC", X, y, weights, class_weight="balanced", tol=1e-6)
    assert_allclose(ours.class_weight_, peer.class_weight_)
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-3)


def test_a_negative_weight_leaves_its_row_out(clusters):
    X, y = clusters()
    weights = np.where(np.arange(200) < 50, -1.0, 1.0)
    ours = svm.SVC(gamma=0.1, tol=1e-6).fit(X, y, weights)
    assert_array_equal(
        ours.support_, 50 + svm.SVC(gamma=0.1, tol=1e-6).fit(X[50:], y[50:]).support_
    )


@pytest.mark.parametrize("name", KERNEL_MACHINES)
def test_coef_cannot_change_the_model(clusters, name):
    w = getattr(svm, name)(kernel="linear").fit(*clusters(class_sep=2)).coef_
    with pytest.raises(ValueError, match="read-only"):
        w /= np.linalg.norm(w)


@pytest.mark.parametrize("cache_size", [200, 1e-4])
def test_a_kernel_on_strings(cache_size):
    def shared_letters(left, right):
        return np.array([[len(set(a) & set(b)) for b in right] for a in left])

    words, stops = ["papa", "pipe", "pop", "peep", "tata", "tite", "tot", "teat"], list("pppptttt")
    model = svm.SVC(kernel=shared_letters, cache_size=cache_size, probability=True, random_state=0)
    assert model.fit(words, stops).predict(["pup", "tut"]).tolist() == ["p", "t"]
    assert model.predict_proba(["pup"])[0, 0] > 0.5


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
@pytest.mark.parametrize("count", [2, 3])
def test_the_sigmoids_have_libsvms_signs(clusters, name, count):
    X, y = clusters(600, n_classes=count, class_sep=1.5)
    ours, peer = both(name, X, y, probability=True, random_state=0)
    assert_allclose(ours.probA_, peer.probA_, rtol=0.2)
    assert_allclose(ours.probB_, peer.probB_, atol=0.2)
    assert abs(ours.predict_proba(X) - peer.predict_proba(X)).mean() < 0.02


def test_the_types_of_exceptions():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(TypeError, match=r"^Sparse precomputed"):
        svm.SVC(kernel="precomputed").fit(sparse.eye(2), [0, 1])
    with pytest.raises(TypeError, match="nu must be"):
        svm.NuSVC(nu="half").fit(X, y)
    with pytest.raises(ValueError, match=r"^specified nu is infeasible.*at most 0\.333"):
        svm.NuSVC().fit(X[:60], y[:60])
    with pytest.raises(NotFittedError):
        svm.SVC().fit(X, y).set_params(probability=True).predict_proba(X)
    with pytest.warns(ConvergenceWarning, match="raise nu"):
        svm.NuSVC(nu=0.01, kernel="linear").fit(X[50:], y[50:])


@pytest.mark.parametrize(
    ("size", "weights"), [(1, [-1, -1, -1, -1]), (1, [0, -1, 1, 1]), (1e308, None)]
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_errors_begin_as_scikit_learns_do(size, weights):
    X, messages = size * np.array([[0.1], [0.4], [0.6], [0.9]]), []
    for library in (svm, libsvm):
        with pytest.raises(ValueError) as caught:
            library.SVC().fit(X, [0, 0, 1, 1], weights)
        messages.append(str(caught.value)[:26])
    assert messages[0] == messages[1]


def test_a_linear_one_class_machine_around_the_origin_has_no_direction():
    X = np.random.default_rng(0).normal(size=(4200, 8))
    assert_allclose(svm.OneClassSVM(kernel="linear").fit(X).coef_, 0, atol=1e-3)


def test_regression_without_a_bound_fits_every_row():
    X, y = make_friedman1(60, random_state=0)
    assert_allclose(svm.SVR(C=np.inf, epsilon=0.1).fit(X, y).predict(X), y, atol=0.102)


LINEAR = [
    {},
    {"fit_intercept": False, "C": 0.01},
    {"intercept_scaling": 10, "class_weight": "balanced"},
    {"loss": "hinge", "C": 0.1, "class_weight": {0: 3}},
    {"penalty": "l1", "C": 0.05},
    {"multi_class": "crammer_singer", "C": 0.1, "class_weight": {0: 3}},
]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("settings", LINEAR, ids=repr)
def test_linear_svc_finds_liblinears_planes(clusters, settings, count, container):
    X, y = clusters(n_classes=count)
    weights = np.arange(200) % 3
    settings = settings | {"tol": 1e-7, "max_iter": 100_000, "random_state": 0}
    ours, peer = both("LinearSVC", container(X), y, weights, **settings)
    assert_allclose(ours.coef_, peer.coef_, atol=1e-4)
    assert_allclose(ours.intercept_, peer.intercept_, atol=1e-4)
    assert_array_equal(ours.coef_ == 0, peer.coef_ == 0)
    assert_array_equal(ours.sparsify().predict(X), peer.predict(X))


@pytest.mark.parametrize("shape", ["tall", "text", "unscaled sparse"])
def test_linear_svc_reaches_liblinears_objective(clusters, shape):
    X, y = clusters(6000)
    if shape != "tall":
        X, y = sparse.random(500, 3000 if shape == "text" else 100, 0.02, random_state=0), y[:500]
        X = X * (1 if shape == "text" else 100)

    def objective(model):
        slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
        return (model.coef_[0] @ model.coef_[0] + model.intercept_[0] ** 2) / 2 + slack @ slack

    ours, peer = both("LinearSVC", X, y, random_state=0)
    assert objective(ours) <= objective(peer) * (1 + 1e-6)


@pytest.mark.parametrize("constants", [0, 1])
def test_linear_svc_finds_the_bias_of_sparse_rows(constants):
    """Descent lets the bias lag, and a constant feature of the user's can stand in for it."""
    X = sparse.hstack([sparse.random(400, 2000, 0.005, random_state=0), np.ones((400, constants))])
    ours, peer = both("LinearSVC", X.tocsr(), np.arange(400) % 5 == 0, random_state=0)
    assert_allclose(ours.intercept_, peer.intercept_, atol=2e-4)
    assert_allclose(ours.coef_, peer.coef_, atol=2e-4)


def test_linear_svc_refuses_and_warns_by_name(clusters):
    with pytest.raises(ValueError, match="penalty='l1', loss='hinge'"):
        svm.LinearSVC("l1", "hinge").fit(*clusters())
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        assert svm.LinearSVC(loss="hinge", max_iter=3).fit(*clusters()).n_iter_ == 3
