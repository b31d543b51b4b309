"""Run the installed scikit-learn's own SVM tests with our six classes in place of its own.

Only the tests that fit one of the six are counted. Exits with 1 if one fails that is not in
the list in docs/svm.md. Further arguments go to pytest.
"""

import functools
import sys
from collections import Counter
from pathlib import Path

import pytest
import sklearn
import sklearn.svm

import plosive.svm

CLASSES = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC")
MANUAL = Path(__file__).parents[1] / "docs" / "svm.md"


class StandIn:
    """A pytest plugin that swaps the classes, and notes which tests fit them and which fail."""

    def __init__(self) -> None:
        self.running = ""
        self.counted: set[str] = set()
        self.failures: dict[str, str] = {}
        for name in CLASSES:
            ours = getattr(plosive.svm, name)
            ours.fit = self._noting(ours.fit)
            setattr(sklearn.svm, name, ours)

    def _noting(self, fit):
        @functools.wraps(fit)
        def noted(*arguments, **options):
            self.counted.add(self.running)
            return fit(*arguments, **options)

        return noted

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.running = nodeid

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.counted.add(report.nodeid)
            self.failures[report.nodeid] = report.longrepr.reprcrash.message.strip().splitlines()[0]


def main() -> int:
    root, plugin = Path(sklearn.__file__).parent, StandIn()
    files = [str(root / "svm" / "tests" / name) for name in ("test_svm.py", "test_sparse.py")]
    quiet = ["-q", "--tb=line", "--no-summary", "-p", "no:cacheprovider", "-W", "ignore"]
    pytest.main([*files, f"--rootdir={root}", *(sys.argv[1:] or quiet)], plugins=[plugin])

    kinds = Counter(
        (test.split("::")[1].split("[")[0], why) for test, why in plugin.failures.items()
    )
    unlisted = {test for test, _ in kinds if f"`{test}`" not in MANUAL.read_text("utf-8")}
    for (test, why), count in kinds.items():
        print(f"{count:3} × {test}{' (not listed)' * (test in unlisted)}: {why[:100]}")
    total = len(plugin.counted)
    passed = total - len(plugin.failures)
    print(f"\nscikit-learn {sklearn.__version__}: {passed} of {total} tests pass.")
    return 0 if total and not unlisted else 1


if __name__ == "__main__":
    sys.exit(main())
