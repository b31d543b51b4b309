"""One BLAS thread for the small matrix products of detecting.

Several threads gain nothing on them, and all wait whenever another program holds up one.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

# BLAS reads these as it loads. They are the only way to reach Apple's Accelerate.
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
}

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS to one thread. The caller's own setting is back when the last block has ended."""
    global _users
    with _lock:
        if not _users and not os.environ.items() >= ONE_THREAD.items():
            _limit.enter_context(_blas().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@cache
def _blas() -> Any:
    """Finding the libraries takes some milliseconds, so it is done once."""
    import numpy  # noqa: F401, as only a library that is loaded is found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
