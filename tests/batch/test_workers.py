import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import closing

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from plosive._errors import PlosiveError, UsageError
from plosive.batch import workers
from plosive.batch.workers import map_in_order
from plosive.io.samples import check_sample_rate, to_mono


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_keep_their_order_and_an_error_stops_nothing(jobs):
    rates = [16, *range(8000, 8600)]
    first, *rest = (a.result for a in map_in_order(check_sample_rate, rates, jobs=jobs))
    assert isinstance(first, PlosiveError)
    assert rest == rates[1:]


def test_wrong_usage_stops_everything():
    with pytest.raises(UsageError):
        list(map_in_order(lambda samples: to_mono(samples, channel=0), [[0.0], [0.0]]))


def test_only_the_workers_are_held_to_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    attempts = map_in_order(os.getenv, ["OPENBLAS_NUM_THREADS"] * 2, jobs=2)
    assert [attempt.result for attempt in attempts] == ["1", "1"]
    assert os.environ["OPENBLAS_NUM_THREADS"] == "8"


def test_a_worker_that_dies_loses_only_its_own_item():
    codes = ["1", "__import__('os')._exit(1)", "2", "3"]
    first, lost, *rest = (attempt.result for attempt in map_in_order(eval, codes, jobs=2))
    assert [first, *rest] == [1, 2, 3]
    assert "its worker process was killed" in str(lost)


def test_a_fault_of_ours_loses_only_its_own_item():
    fault, result = (attempt.result for attempt in map_in_order(lambda n: 1 / n, [0, 2]))
    assert ("0: a fault in plosive" in str(fault), result) == (True, 0.5)


def test_the_cores_are_used_only_if_that_pays(monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    pid = "__import__('os').getpid()"
    assert {attempt.result for attempt in map_in_order(eval, [pid] * 3, jobs=0)} == {os.getpid()}
    slow = [f"__import__('time').sleep(0.05) or {pid}"] * 2000
    with closing(map_in_order(eval, slow, jobs=0)) as attempts:
        assert next(attempts).result == os.getpid()
        assert any(attempt.result != os.getpid() for attempt in attempts)


def test_the_callers_threads_are_held_to_one_only_during_the_work(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)

    def threads(_=None):
        return min(own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas")

    if not any(own["user_api"] == "blas" for own in threadpool_info()):
        pytest.skip("threadpoolctl cannot see this BLAS")
    with threadpool_limits(2):
        assert ([attempt.result for attempt in map_in_order(threads, [0])], threads()) == ([1], 2)


def test_leaving_early_ends_the_workers():
    before = set(multiprocessing.active_children())
    results = map_in_order(time.sleep, [0, 3600, 3600, 3600], jobs=2)
    next(results)
    results.close()
    assert set(multiprocessing.active_children()) <= before


def test_workers_do_not_outlive_a_parent_that_is_killed():
    script = (
        "import time; from plosive.batch.workers import map_in_order\n"
        "for _ in map_in_order(time.sleep, [0, 100, 100], jobs=2): print(flush=True)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        assert parent.stdout.readline()
        parent.kill()
        # The workers share the pipe, so it ends only when they have.
        assert parent.communicate(timeout=60)[0] == b""
