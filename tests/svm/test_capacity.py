import math

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics.pairwise import rbf_kernel

from plosive._errors import PlosiveError
from plosive.svm import SVC, capacity, check_mercer, enclosing_ball, risk_bound, select_by_risk


@pytest.mark.parametrize(
    ("rows", "radius"),
    [
        ([[5, 5]], 0),
        ([[0, 0], [6, 0], [0, 8], [1, 1]], 5),
        ([[0, 0], [10, 0], [5, 1]], 5),
        (np.eye(3) + 1e6, math.sqrt(2 / 3)),
    ],
)
def test_balls_that_can_be_worked_on_paper(rows, radius):
    assert enclosing_ball(rows).radius == pytest.approx(radius, abs=1e-5)


@pytest.mark.parametrize("gamma", [1e-4, 0.1, 2])
def test_the_farthest_row_in_feature_space_is_on_the_surface(clusters, gamma):
    X, _ = clusters(1600, 3)
    ball = enclosing_ball(X, kernel="rbf", gamma=gamma)
    pull = rbf_kernel(X, X[ball.support], gamma=gamma) @ ball.weights
    distances = np.sqrt(1 - 2 * pull + ball.weights @ pull[ball.support])
    assert ball.weights.sum() == pytest.approx(1)
    assert distances.max() == pytest.approx(ball.radius, rel=1e-4)


def test_the_risk_bound_is_the_papers():
    expected = 0.1 + math.sqrt((10 * (math.log(200) + 1) - math.log(0.05 / 4)) / 1000)
    assert risk_bound(0.1, 10, 1000) == pytest.approx(expected)
    assert risk_bound(0, 1e9, 1000) >= risk_bound(0, 1000, 1000) > 1
    with pytest.raises(PlosiveError, match="eta"):
        risk_bound(0, 1, 10, eta=1)


def test_two_points_have_radius_times_norm_one():
    X, y = [[0, 0, 0], [4, 0, 0]], [0, 1]
    found = capacity(SVC(kernel="linear", C=math.inf).fit(X, y), X, y)
    assert (found.radius, found.norm) == pytest.approx((2, 0.5))
    assert found.vc_dimension == 2
    assert found.vacuous


def test_the_bound_says_something_of_many_rows_in_few_dimensions():
    X, y = make_blobs(4000, centers=[[0, 0], [3, 0]], random_state=0)
    model = SVC(kernel="linear").fit(X[:2000], y[:2000])
    found = capacity(model, X[:2000], y[:2000])
    assert found.vc_dimension == 3
    assert 1 - model.score(X[2000:], y[2000:]) < found.risk_bound < 0.25


def test_the_bound_and_cross_validation_both_reject_a_line_between_circles():
    X, y = make_circles(600, noise=0.05, factor=0.3, random_state=0)
    trials = select_by_risk(SVC(), {"kernel": ["linear", "rbf"], "C": [0.1, 1]}, X, y, cv=3)
    assert [trial.params["kernel"] for trial in trials] == ["rbf", "rbf", "linear", "linear"]
    assert trials[0].cv_error == 0 < 0.25 < trials[-1].cv_error


def test_mercers_condition(clusters):
    X, _ = clusters(80)
    assert all(check_mercer(X, kernel=kernel).holds for kernel in ("linear", "poly", "rbf"))
    assert check_mercer(X, kernel="sigmoid", gamma=1).smallest_eigenvalue < -1
    swapped = check_mercer([[0, 1], [1, 0]], kernel="precomputed")
    assert (swapped.smallest_eigenvalue, swapped.holds) == (pytest.approx(-1), False)
    assert not check_mercer([[2, 1], [0, 2]], kernel="precomputed").symmetric
    assert check_mercer(X, max_rows=10).rows == 10
