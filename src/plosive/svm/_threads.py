"""Sharing tiles of a kernel matrix between cores.

BLAS would thread the product but leave the exponential to one core, so each of our threads takes
whole tiles instead. There are as many as BLAS would use, so `OMP_NUM_THREADS`, threadpoolctl and
joblib limit them in the usual way.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias

# Calls a task on each slice, in any order.
Spread: TypeAlias = Callable[[Callable[[slice], None], Sequence[slice]], None]

# The BLAS limit belongs to the whole process, so one caller at a time may change it.
_cores_taken = threading.Lock()


def slices(length: int, step: int) -> list[slice]:
    """Equal pieces of `range(length)`, none longer than `step`."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def serially(task: Callable[[slice], None], pieces: Sequence[slice]) -> None:
    """The `Spread` of work too small to share."""
    for piece in pieces:
        task(piece)


@contextmanager
def all_cores(*, wanted: bool = True) -> Iterator[Spread]:
    """Take the cores from BLAS for the length of the block."""
    if not wanted or not _cores_taken.acquire(blocking=False):
        yield serially
        return
    try:
        helpers = min((library["num_threads"] for library in _blas().info()), default=1) - 1
        if not helpers:
            yield serially
            return
        with _blas().limit(limits=1), ThreadPoolExecutor(helpers) as pool:
            yield lambda task, pieces: _share(pool, helpers, task, pieces)
    finally:
        _cores_taken.release()


def _share(
    pool: ThreadPoolExecutor, helpers: int, task: Callable[[slice], None], pieces: Sequence[slice]
) -> None:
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

    running = [pool.submit(work) for _ in range(min(helpers, len(pieces) - 1))]
    work()
    for helper in running:
        if not helper.cancel():
            helper.result()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
