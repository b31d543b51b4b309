"""Our SVM against scikit-learn's LIBSVM and Intel's oneDAL, on all cores.

All get the same tolerance and cache. Name problems to run only those.
--no-libsvm skips the slowest peer.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
import sklearn.svm
import sklearnex.svm
from setting import data_folder, print_table, seconds
from svm_problems import Problem, general_problems, speech_problems

import plosive.svm

SETTINGS = {"tol": 1e-3, "cache_size": 500}
PREDICTED_ROWS = 10_000
_FIRST_FIT = """
import time
from plosive.svm import SVC
started = time.perf_counter()
SVC().fit([[0], [1], [2]], [0, 1, 0])
print(time.perf_counter() - started)
"""


def race(problem: Problem) -> list[object]:
    """Seconds for us, and how many times as long each peer takes."""
    kind = "SVR" if problem.y.dtype.kind == "f" else "SVC"
    rows = problem.X[:PREDICTED_ROWS]

    def timed(library: object) -> tuple[float, float, np.ndarray]:
        model = getattr(library, kind)(**SETTINGS, **problem.settings)
        fit = seconds(lambda: model.fit(problem.X, problem.y))
        if fit < 2:
            fit = seconds(lambda: model.fit(problem.X, problem.y), repeats=3)
        predict = seconds(lambda: model.predict(rows))
        if predict < 1:
            predict = seconds(lambda: model.predict(rows), repeats=9)
        return fit, predict, model.predict(rows[:2000])

    ours, intel = timed(plosive.svm), timed(sklearnex.svm)
    libsvm = (np.nan, np.nan, intel[2]) if "--no-libsvm" in sys.argv else timed(sklearn.svm)
    ratios = [f"{peer[step] / ours[step]:.1f}×" for step in (0, 1) for peer in (libsvm, intel)]
    same = f"{np.isclose(ours[2], libsvm[2], atol=0.01).mean():.2%}"
    return [problem.name, "{:,} × {}".format(*problem.X.shape), ours[0], *ratios, same]


def chosen_problems() -> Iterator[Problem]:
    names = [argument for argument in sys.argv[1:] if not argument.startswith("--")]
    for problems in (general_problems(), speech_problems(data_folder() / "timit-sample")):
        yield from (problem for problem in problems if not names or problem.name in names)


def first_fits() -> list[float]:
    """The first fit of a process, with no compiled code on disk and then with it."""
    with tempfile.TemporaryDirectory() as cache:
        command, settings = [sys.executable, "-c", _FIRST_FIT], {"NUMBA_CACHE_DIR": cache}
        return [float(subprocess.check_output(command, env=os.environ | settings)) for _ in "12"]


if __name__ == "__main__":
    peers = [f"{step}: {peer}" for step in ("fit", "predict") for peer in ("LIBSVM", "oneDAL")]
    header = ["problem", "size", "our fit, s", *peers, "same answers"]
    print_table(header, map(race, chosen_problems()))
    print("\nFirst fit: {:.1f} s when it compiles, {:.2f} s from the cache.".format(*first_fits()))
