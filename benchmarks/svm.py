"""Our six estimators against scikit-learn's and oneDAL's. All parts take about seven minutes.

All get the same settings. oneDAL runs if `scikit-learn-intelex` is installed, and the problems on
speech if PLOSIVE_DATA is set.
"""

import argparse
import importlib
import importlib.util
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from setting import print_table, seconds
from svm_problems import GROWING, LARGE, LINEAR, SMALL, SPEECH, Problem
from threadpoolctl import threadpool_limits

PARTS = ("large", "linear", "first", "growth", "small")
OURS, LIBSVM, ONEDAL = "plosive.svm", "sklearn.svm", "sklearnex.svm"
PREDICTED_ROWS = 1000
GROWING_ROWS = (25_000, 50_000, 100_000, 200_000)
_FIRST_FIT = """
import sys, time
from sklearn.datasets import make_classification
from plosive.svm import SVC
X, y = make_classification(int(sys.argv[1]), random_state=0)
started = time.perf_counter()
SVC().fit(X, y)
print(time.perf_counter() - started)
"""


def estimator(library: str, problem: Problem):
    """The library's estimator for the problem, or None if it has none or is not installed."""
    if not importlib.util.find_spec(library.split(".")[0]):
        return None
    kind = getattr(importlib.import_module(library), problem.estimator, None)
    return kind and kind(**problem.settings)


def quickest(work: Callable[[], object]) -> float:
    """The shortest of some runs. Work that takes over two seconds runs once."""
    first = seconds(work)
    return first if first > 2 else min(first, seconds(work, min(1 + int(0.5 / first), 20)))


def race(problem: Problem, extra: Callable[..., list[str]]) -> list[object]:
    """Our time, how many times as long scikit-learn takes, and how well the answers agree."""
    X, y = problem.load()
    rows, ours, peer = X[:PREDICTED_ROWS], estimator(OURS, problem), estimator(LIBSVM, problem)
    ours.fit(X, y).predict(rows)  # Whatever this needs is compiled now.
    fit, peer_fit = (quickest(lambda m=model: m.fit(X, y)) for model in (ours, peer))
    predict, peer_predict = (quickest(lambda m=model: m.predict(rows)) for model in (ours, peer))
    same = np.isclose(ours.predict(rows), peer.predict(rows), atol=0.01).mean()
    ratios = [f"{peer_fit / fit:.1f}×", f"{peer_predict / predict:.1f}×"]
    cells = [problem.name, "{:,} × {:,}".format(*X.shape), f"{1000 * fit:,.1f}", *ratios]
    return [*cells, f"{same:.1%}", *extra(problem, ours, peer, X, y, fit, peer_fit)]


def large_columns(problem: Problem, ours, peer, X, y, fit: float, peer_fit: float) -> list[str]:
    """Our ratio on one thread, oneDAL's on all, and our fit over its products."""
    with threadpool_limits(1):
        alone = quickest(lambda: ours.fit(X, y))
    products = products_alone(X, ours.support_)
    rival, ratio = estimator(ONEDAL, problem), "–"
    if rival is not None:
        took = quickest(lambda: rival.fit(X, y))
        # It hands what it cannot do to LIBSVM, without a word.
        ratio = f"{peer_fit / took:.1f}×" if hasattr(rival, "_onedal_estimator") else "–"
    return [f"{peer_fit / alone:.1f}×", ratio, f"{fit / products:.1f}×"]


def products_alone(X, support) -> float:
    """The seconds that BLAS takes for the support vectors' products with all rows.

    No solver that checks every row can do with much less. They are in single precision, in tiles.
    """
    rows = np.ascontiguousarray(X, np.float32)
    vectors, tile = rows[support], np.empty((768, 768), np.float32)

    def multiply() -> None:
        for left in np.array_split(vectors, 1 + len(vectors) // 768):
            for right in np.array_split(rows, 1 + len(rows) // 768):
                np.matmul(left, right.T, out=tile[: len(left), : len(right)])

    return quickest(multiply)


def linear_columns(problem: Problem, ours, peer, X, y, fit: float, peer_fit: float) -> list[str]:
    """Our ratio on one thread, and how far our objective is above scikit-learn's, relatively."""

    def objective(model) -> float:
        slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
        norm = model.coef_[0] @ model.coef_[0] + model.intercept_[0] ** 2
        return norm / 2 + model.C * (slack @ slack)

    with threadpool_limits(1):
        alone = quickest(lambda: ours.fit(X, y))
    return [f"{peer_fit / alone:.1f}×", f"{objective(ours) / objective(peer) - 1:.0e}"]


def first_fits(rows: int) -> list[str]:
    """The first fit of a process, with no compiled code on disk and then with it."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", _FIRST_FIT, str(rows)]
        settings = os.environ | {"NUMBA_CACHE_DIR": cache}
        times = [float(subprocess.check_output(command, env=settings)) for _ in range(2)]
    return [f"{rows:,}", *(f"{time:.2f}" for time in times)]


def growth(rows: int, libraries: list[str]) -> list[str]:
    """Each library's fit on so many rows, in a process of its own so that memory is its own."""
    cells = [f"{rows:,}"]
    for library in libraries:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            support, *cost = pool.apply(_measured_fit, (library, rows))
        cells += [support, *cost] if library == OURS else cost
    return cells


def _measured_fit(library: str, rows: int) -> list[str]:
    """The support vectors, the seconds, and the megabytes that the fit adds. Linux only."""

    def megabytes(name: str) -> float:
        return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000

    (X, y), model = GROWING.load(), estimator(library, GROWING)
    model.fit(X[:5000], y[:5000])
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again.
    before = megabytes("VmRSS")
    took = seconds(lambda: model.fit(X[:rows], y[:rows]))
    return [f"{len(model.support_):,}", f"{took:.2f}", f"{megabytes('VmHWM') - before:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", nargs="+", metavar="NAME", help="only the problems so named")
    parser.add_argument("--alone", action="store_true", help="show growth without oneDAL")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)  # scikit-learn deprecates `probability`.
    large = LARGE + SPEECH if "PLOSIVE_DATA" in os.environ else LARGE
    races = {
        "small": (SMALL, [], lambda *_: []),
        "large": (large, ["on one thread", "oneDAL", "fit over products"], large_columns),
        "linear": (LINEAR, ["on one thread", "our objective"], linear_columns),
    }
    known = {problem.name for problems, *_ in races.values() for problem in problems}
    if unknown := set(asked.rows or ()) - known:
        parser.error(f"no problem {unknown.pop()!r}; choose from {sorted(known)}")

    for part in asked.parts:
        if part in races:
            problems, heading, extra = races[part]
            header = ["problem", "size", "our fit, ms", "fit", "predict", "same answers", *heading]
            if chosen := [p for p in problems if p.name in (asked.rows or known)]:
                print_table(header, (race(problem, extra) for problem in chosen))
        elif part == "first" and not asked.rows:
            header = ["rows", "first fit after installing, s", "in a later process, s"]
            print_table(header, map(first_fits, (100, 1000, 10_000)))
        elif not asked.rows:
            header, libraries = ["rows", "support vectors", "seconds", "memory, MB"], [OURS]
            if not asked.alone and importlib.util.find_spec("sklearnex"):
                header, libraries = [*header, "oneDAL, seconds", "oneDAL, MB"], [OURS, ONEDAL]
            print_table(header, (growth(rows, libraries) for rows in GROWING_ROWS))


if __name__ == "__main__":
    main()
