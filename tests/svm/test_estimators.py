import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm as libsvm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, recall_score
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from plosive._errors import PlosiveError
from plosive.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM, c_path


# Two checks compare decisions to seven digits, which takes a `tol` to match. They also take a
# weight of 2 for two rows, which gamma="scale" does not, here or in scikit-learn.
@pytest.mark.parametrize(
    "estimator",
    [
        SVC(tol=1e-10, gamma="auto"),
        SVC(tol=1e-10, kernel="linear", loss="squared_hinge", multi_class="ovr"),
        SVC(kernel="precomputed"),
        SVR(tol=1e-10, gamma="auto"),
        NuSVR(tol=1e-10, gamma="auto"),
        LinearSVC(tol=1e-12),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


@pytest.mark.parametrize("kind", [NuSVC, OneClassSVM])
@pytest.mark.filterwarnings("ignore")
def test_no_check_fails_that_scikit_learns_own_class_passes(kind):
    ours, peer = (
        {r["check_name"] for r in check_estimator(model(), on_fail=None) if r["status"] == "failed"}
        for model in (kind, getattr(libsvm, kind.__name__))
    )
    assert ours <= peer


@pytest.mark.parametrize("ours", [SVC, SVR, NuSVC, NuSVR, OneClassSVM, LinearSVC])
def test_every_parameter_of_scikit_learns_is_taken(ours):
    peer = getattr(libsvm, ours.__name__)
    defaults = {k: v for k, v in peer().get_params().items() if v != "deprecated"}
    assert defaults.items() <= ours().get_params().items()


def test_in_a_pipeline_a_search_and_a_calibrator():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), SVC())
    search = GridSearchCV(pipeline, {"svc__C": [1e-3, 10], "svc__gamma": [0.1, 1e3]}).fit(X, y)
    assert search.best_params_ == {"svc__C": 10, "svc__gamma": 0.1}
    assert log_loss(y, CalibratedClassifierCV(pipeline).fit(X, y).predict_proba(X)) < 0.4


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_probabilities(multi_class):
    X, y = load_iris(return_X_y=True)
    shares = (
        SVC(probability=True, multi_class=multi_class, random_state=0).fit(X, y).predict_proba(X)
    )
    assert_allclose(shares.sum(axis=1), 1)
    assert log_loss(y, shares) < 0.2
    assert not hasattr(SVC(), "predict_proba")


def test_a_hard_margin_leaves_no_row_inside_it():
    X, y = make_circles(120, noise=0.05, factor=0.5, random_state=0)
    model = SVC(C=math.inf, tol=1e-6).fit(X, y)
    assert ((2 * y - 1) * model.decision_function(X)).min() == pytest.approx(1, abs=1e-5)
    assert abs(model.dual_coef_).sum() == pytest.approx(model.margin_[0] ** -2, rel=1e-4)


@pytest.mark.parametrize("width", [1e-4, 1, 1e4])
def test_a_hard_margin_at_any_scale(width):
    X = np.array([[0, 0], [0, 1], [width, 0], [width, 1]]) + 1000.0
    model = SVC(C=math.inf, kernel="linear").fit(X, [0, 0, 1, 1])
    assert model.margin_[0] == pytest.approx(width / 2, rel=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_no_hard_margin_is_an_error(clusters, kernel):
    X, y = clusters(200, 2)
    if kernel == "rbf":
        X, y = np.vstack([X[:20], X[:1]]), np.append(y[:20], 1 - y[0])
    with pytest.raises(PlosiveError, match=r"cannot separate.*finite C"):
        SVC(C=math.inf, kernel=kernel).fit(X, y)


def test_a_callable_kernel_is_its_precomputed_matrix(clusters):
    X, y = clusters(600)
    called = SVC(kernel=laplacian_kernel).fit(X[:500], y[:500])
    given = SVC(kernel="precomputed").fit(laplacian_kernel(X[:500]), y[:500])
    expected = given.decision_function(laplacian_kernel(X[500:], X[:500]))
    assert_allclose(called.decision_function(X[500:]), expected, atol=1e-2)
    assert cross_val_score(given, laplacian_kernel(X), y).mean() > 0.75


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_sparse_rows_are_dense_rows(clusters, kernel):
    X, y = clusters()
    X[abs(X) < 1] = 0
    model = SVC(kernel=kernel, tol=1e-7)
    dense = model.fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(sparse.csr_array(X)), dense, atol=1e-9)
    assert_allclose(model.fit(sparse.csr_array(X), y).decision_function(X), dense, atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_training_ends_on_an_indefinite_kernel(clusters):
    X, y = clusters(1600)
    assert SVC(kernel="sigmoid", gamma=2, coef0=-1, C=100).fit(X, y).kkt_violation_[0] <= 1e-3
    noise = np.random.default_rng(0).normal(size=(500, 500))
    assert SVC(kernel="precomputed").fit(noise + noise.T, y[:500]).kkt_violation_[0] <= 1e-3


def test_a_weight_of_two_is_a_repeated_row_and_zero_is_none(clusters):
    X, y = clusters()
    counts = np.arange(len(y)) % 3
    weighted = SVC(gamma=0.1, tol=1e-8).fit(X, y, sample_weight=counts)
    repeated = SVC(gamma=0.1, tol=1e-8).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-6)


def test_weights_raise_the_recall_of_a_rare_class(clusters):
    X, y = clusters(1200, weights=[0.95], flip_y=0, class_sep=0.6)
    plain, weighted = (
        recall_score(y[600:], SVC(class_weight=weight).fit(X[:600], y[:600]).predict(X[600:]))
        for weight in (None, "balanced")
    )
    assert weighted > plain + 0.2


def test_synthetic_rows_stay_inside_the_training_folds(clusters):
    imblearn = pytest.importorskip("imblearn")
    X, y = clusters(400, weights=[0.9])
    pipeline = imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(random_state=0), SVC())

    def sizes(fitted, X_held, y_held):
        assert fitted[-1].shape_fit_[0] > 500
        return len(fitted.predict(X_held))

    assert cross_val_score(pipeline, X, y, scoring=sizes, error_score="raise").sum() == len(y)


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_a_path_over_c_reaches_the_same_optima_in_fewer_steps(clusters, kind):
    X, y = clusters(400)
    Cs = list(np.geomspace(3, 1, 12))
    path, cold = c_path(kind(), X, y, Cs), [kind(C=C).fit(X, y) for C in Cs]
    assert [model.C for model in path] == Cs
    objectives = [[model.dual_objective_[0] for model in models] for models in (path, cold)]
    assert_allclose(*objectives, rtol=1e-5)
    assert np.sum([m.n_iter_ for m in path]) < 0.9 * np.sum([m.n_iter_ for m in cold])


def test_a_warm_start_at_the_optimum_takes_no_step_and_other_data_do_no_harm(clusters):
    model = SVC(warm_start=True).fit(*clusters(n_classes=3))
    assert not model.fit(*clusters(n_classes=3)).n_iter_.any()
    other = clusters(90, seed=1, n_classes=3)
    assert_allclose(model.fit(*other).dual_objective_, SVC().fit(*other).dual_objective_, rtol=1e-5)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_the_diagnostics_are_true_far_from_the_optimum(audit, clusters, loss):
    X, y = clusters()
    with pytest.warns(ConvergenceWarning, match=r"^Solver terminated early.*raise max_iter"):
        model = SVC(max_iter=30, loss=loss).fit(X, y)
    found = audit(model, X, y)
    assert model.n_iter_[0] == 30
    assert model.dual_objective_[0] == pytest.approx(found.dual)
    assert model.duality_gap_[0] == pytest.approx(found.primal - found.dual)
    assert model.kkt_violation_[0] == pytest.approx(found.violation)


def test_shrinking_changes_no_optimum_and_verbose_reports(clusters, capsys):
    X, y = clusters(2500)
    plain = SVC(shrinking=False, verbose=True).fit(X, y)
    assert f"{len(plain.support_)} support vectors" in capsys.readouterr().out
    assert_allclose(plain.dual_objective_, SVC().fit(X, y).dual_objective_, rtol=1e-5)


def test_regression_inside_the_tube_needs_no_support_vector():
    model = SVR(epsilon=2).fit([[0], [1], [2]], [4, 5, 6])
    assert len(model.support_) == 0
    assert_allclose(model.predict([[9]]), [5])


def test_text_labels_survive_pickling(clusters):
    X, y = clusters(n_classes=3)
    model = SVC().fit(X, np.array(["p", "t", "k"])[y])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    assert set(model.predict(X)) == {"p", "t", "k"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 0}, "C must be"),
        ({"C": math.nan}, "C must be"),
        ({"kernel": "gauss"}, "kernel must be .* not 'gauss'"),
        ({"gamma": "wide"}, "gamma must be"),
        ({"gamma": -1}, "gamma must be"),
        ({"loss": "log"}, "loss must be"),
        ({"class_weight": {"1": 2}}, "the classes are"),
        ({"kernel": "precomputed"}, "square"),
        ({"kernel": lambda X, Z: X}, "must return"),
        ({"kernel": "poly", "degree": 100, "gamma": 1e6}, "overflows"),
    ],
)
def test_bad_settings_name_their_cause(clusters, settings, message):
    with pytest.raises(PlosiveError, match=message):
        SVC(**settings).fit(*clusters())
