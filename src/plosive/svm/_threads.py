"""Sharing pieces of a kernel matrix between cores.

BLAS would thread the product but leave the exponential to one core, so each of our threads takes
whole pieces instead. There are as many as BLAS would use, so `OMP_NUM_THREADS`, threadpoolctl and
joblib limit them in the usual way.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

# The BLAS limit belongs to the whole process, so one caller at a time may change it.
_cores_taken = threading.Lock()


def slices(length: int, step: int) -> list[slice]:
    """Equal pieces of `range(length)`, none longer than `step`."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


@dataclass(frozen=True)
class Spread:
    """Calls a task on each slice, in any order, on the caller's thread and those of the `pool`."""

    threads: int = 1
    pool: ThreadPoolExecutor | None = None

    def __call__(self, task: Callable[[slice], None], pieces: Sequence[slice]) -> None:
        if self.pool is None or len(pieces) < 2:
            for piece in pieces:
                task(piece)
            return
        waiting = list(reversed(pieces))

        def work() -> None:
            try:
                while True:
                    try:
                        piece = waiting.pop()
                    except IndexError:
                        return
                    task(piece)
            finally:
                # After an error or Ctrl-C the other threads find nothing left.
                waiting.clear()

        running = [self.pool.submit(work) for _ in range(min(self.threads, len(pieces)) - 1)]
        work()
        for helper in running:
            if not helper.cancel():
                helper.result()


serially = Spread()


@contextmanager
def all_cores(*, wanted: bool = True) -> Iterator[Spread]:
    """Take the cores from BLAS for the length of the block."""
    if not wanted or not _cores_taken.acquire(blocking=False):
        yield serially
        return
    try:
        if (threads := _allowed_threads()) == 1:
            yield serially
            return
        with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads - 1) as pool:
            yield Spread(threads, pool)
    finally:
        _cores_taken.release()


def _allowed_threads() -> int:
    libraries = _libraries().info()
    if blas := [
        int(library["num_threads"]) for library in libraries if library["user_api"] == "blas"
    ]:
        return max(min(blas), 1)
    # threadpoolctl cannot see Apple's Accelerate. Its limits then show only in OpenMP, if at all.
    settings = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"))
    limits = [int(text) for text in settings if text.isdecimal() and int(text)]
    limits += [library["num_threads"] for library in libraries]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *limits])


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
