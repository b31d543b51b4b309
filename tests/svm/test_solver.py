"""Memory, threads, interruption and the parts below the estimators."""

import _thread
import gc
import os
import subprocess
import sys
import tracemalloc

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from plosive.svm import SVC, _threads
from plosive.svm._dual.cache import RowCache
from plosive.svm._dual.compiling import _LightCompiler
from plosive.svm._dual.gram import KernelGram
from plosive.svm._dual.problem import Solution, classification, one_against_rest
from plosive.svm._dual.solver import Settings, solve
from plosive.svm._threads import serially
from plosive.svm.machine import Kernel


def test_memory_is_the_data_and_the_cache(clusters):
    X, y = clusters(12_000, class_sep=2)
    SVC().fit(X[:2000], y[:2000])
    tracemalloc.start()
    SVC(cache_size=5).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 2**20  # The whole matrix would take 550 MiB.


def test_the_number_of_threads_changes_no_bit(clusters):
    X, y = clusters(5000, 30, class_sep=2)
    fits = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(SVC().fit(X, y).dual_coef_)
    assert_array_equal(*fits)


@pytest.mark.parametrize(
    ("limits", "threads"),
    [
        ({}, 6),
        ({"OMP_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "99"}, 6),
        ({"OMP_NUM_THREADS": "", "VECLIB_MAXIMUM_THREADS": "1"}, 1),
    ],
)
def test_cores_are_counted_where_no_blas_can_be_seen(monkeypatch, limits, threads):
    """As on Apple silicon."""
    monkeypatch.setattr(_threads, "_libraries", lambda: ThreadpoolController().select(user_api=[]))
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 6)
    monkeypatch.setattr(os, "environ", limits)
    with _threads.all_cores() as spread:
        assert spread.threads == threads


def test_a_large_fit_that_starts_from_a_sample_is_optimal(audit):
    X = np.random.default_rng(0).uniform(-1, 1, (32_000, 2))
    y = (np.hypot(*X.T) < 0.7).astype(int)
    assert audit(SVC(C=100).fit(X, y), X, y).violation <= 1.1e-3


@pytest.mark.parametrize("cache_size", [200, 0.5])
def test_variables_that_wait_for_their_rows_get_their_turn(
    audit, clusters, monkeypatch, cache_size
):
    monkeypatch.setattr("plosive.svm._dual.cache._COSTLY_ROW", 0)
    X, y = clusters(4200, class_sep=2)
    assert audit(SVC(cache_size=cache_size).fit(X, y), X, y).violation <= 1.1e-3


def test_compiling_leaves_numbas_settings_as_they_were():
    before = numba.config.OPT, numba.config.LOOP_VECTORIZE, gc.isenabled()
    assert numba.njit(pipeline_class=_LightCompiler)(lambda x: x + 1)(1) == 2
    assert (numba.config.OPT, numba.config.LOOP_VECTORIZE, gc.isenabled()) == before


def test_ctrl_c_stops_a_fit_and_gives_the_threads_back(clusters):
    calls = []

    def kernel(X, Z):
        calls.append(len(X))
        if len(calls) == 10:
            _thread.interrupt_main()
        return np.tanh(X @ Z.T)

    with threadpool_limits(2):
        before = threadpool_info()
        with pytest.raises(KeyboardInterrupt):
            SVC(kernel=kernel, cache_size=20).fit(*clusters(5000))
        assert threadpool_info() == before
    assert len(calls) < 40


def test_a_second_process_compiles_nothing():
    fit = "from plosive.svm import SVC; SVC().fit([[0], [1]], [0, 1])"
    exec(fit)
    stats = "from plosive.svm._dual.small import _solve_each; stats = _solve_each.stats"
    report = f"{fit}; {stats}; print(len(stats.cache_hits), len(stats.cache_misses))"
    assert subprocess.check_output([sys.executable, "-c", report]).split() == [b"1", b"0"]


@pytest.mark.parametrize("megabytes", [1e-6, 0.02, 10])
def test_the_cache_gives_true_rows_through_eviction_and_narrowing(megabytes):
    rng = np.random.default_rng(0)
    X, kernel, points = rng.normal(size=(200, 3)), Kernel("rbf", 0.5), np.arange(300) % 200
    cache = RowCache(KernelGram(X, kernel), np.float64, megabytes, len(points))
    cache.reset(points)
    for turn in range(12):
        if turn % 4 == 3:
            kept = np.flatnonzero(rng.random(len(points)) < 0.7)
            cache.narrow(kept, serially)
            points = points[kept]
        moved, change = rng.permutation(len(points))[:30], rng.normal(size=30)
        product = cache.product(moved, change, rng.random(30) < 0.7, serially)
        assert_allclose(product, change @ kernel(X[points[moved]], X[points]), atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_any_start_is_made_feasible(seed):
    rng = np.random.default_rng(seed)
    contests = one_against_rest(rng.random(30) < 0.3, range(1, 2), np.arange(30))
    problem = classification(contests, rng.random(30))
    beta = Solution.near(problem, rng.normal(seed - 2, 1, 30)).beta
    assert abs(beta.sum()) < 1e-12
    assert ((problem.lower <= beta) & (beta <= problem.upper)).all()


@pytest.mark.parametrize("C", [np.inf, 10])
def test_rounding_noise_makes_no_support_vector(C):
    """(1, 3) lies on the margin with a multiplier of 0. Each pose rounds differently."""
    rng = np.random.default_rng(0)
    X, y = np.array([[0, 0], [2, 1], [1, 3]]), np.array([-1, 1, 1])
    for _ in range(200):
        turn, order = np.linalg.qr(rng.normal(size=(2, 2)))[0], rng.permutation(3)
        moved = X @ turn + rng.normal(size=2)
        model = SVC(kernel="linear", C=C, tol=1e-9).fit(moved[order], y[order])
        assert order[model.support_].tolist() == [0, 1]


def test_a_large_linear_problem_with_a_variable_held_at_zero(clusters):
    """Traces of multipliers are removed in this way."""
    X, y = clusters(4200)
    costs = np.where(np.arange(len(y)) == 0, 0, 0.02)
    problem = classification(one_against_rest(y, range(1, 2), np.arange(len(y))), costs)
    _, summary = solve(KernelGram(X, Kernel("linear")), problem, Settings())
    expected = SVC(kernel="linear", C=0.02).fit(X[1:], y[1:]).dual_objective_
    assert_allclose(summary.objective, expected, rtol=1e-5)
