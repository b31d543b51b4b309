"""Support vector machines, with scikit-learn's conventions.

Names load on first use, so that running a saved model needs NumPy alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plosive.svm._capacity import capacity, enclosing_ball, risk_bound, select_by_risk
    from plosive.svm._estimator import c_path
    from plosive.svm._mercer import check_mercer
    from plosive.svm._plane import perceptron
    from plosive.svm._primal import minimize_primal
    from plosive.svm._svc import SVC
    from plosive.svm._svr import SVR

__all__ = [
    "SVC",
    "SVR",
    "c_path",
    "capacity",
    "check_mercer",
    "enclosing_ball",
    "minimize_primal",
    "perceptron",
    "risk_bound",
    "select_by_risk",
]

_MODULES = {
    "SVC": "_svc",
    "SVR": "_svr",
    "c_path": "_estimator",
    "capacity": "_capacity",
    "check_mercer": "_mercer",
    "enclosing_ball": "_capacity",
    "minimize_primal": "_primal",
    "perceptron": "_plane",
    "risk_bound": "_capacity",
    "select_by_risk": "_capacity",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
