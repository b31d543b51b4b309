import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

distributed = pytest.importorskip("distributed")

RECORDINGS = 40


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two worker processes on loopback, in a working folder of their own."""
    with ExitStack() as stack:
        local = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
            )
        )
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        workers = []
        for name in "01":
            folder = tmp_path_factory.mktemp("worker")
            worker = subprocess.Popen(
                [*command, "--name", name], cwd=folder, stderr=subprocess.DEVNULL
            )
            workers.append(stack.enter_context(worker))
            stack.callback(worker.kill)
        local.wait_for_workers(2, timeout=120)
        yield local, workers


def test_a_cluster_that_loses_a_worker_gives_the_same_results(run, cluster, example, tmp_path):
    local, workers = cluster
    for number in range(RECORDINGS):
        shutil.copy(example, tmp_path / f"{number}.wav")
    (tmp_path / "empty.wav").touch()
    with ThreadPoolExecutor(1) as background:
        arguments = ["detect", ".", "--scheduler", local.scheduler_address]
        remote = background.submit(run, *arguments, cwd=tmp_path, timeout=240)
        first = next(w for w in local.scheduler.workers.values() if str(w.name) == "0")
        while not first.processing:
            assert not remote.done(), "the worker was given nothing to do"
            time.sleep(0.001)
        workers[0].kill()
        result = remote.result()
    assert len(local.scheduler.workers) == 1
    assert result.stdout == run("detect", ".", cwd=tmp_path).stdout
    assert result.stdout.count("\n") > RECORDINGS
    assert result.returncode == 1
    assert "empty.wav: the file is empty" in result.stderr
