"""Running one function over many items: in this process, in several, or on a Dask cluster."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from plosive._errors import PlosiveError, UsageError
from plosive.batch.processes import ITEMS_AHEAD, Processes, usable_cores
from plosive.detection.threads import one_thread
from plosive.io.problems import faults_of, recorded_warnings

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")
# An executor, and the way to wait for the result of one of its futures.
_Pool: TypeAlias = tuple["Executor", Callable[["Future[Any]"], Any]]

_CONNECT_SECONDS = 10
# A cluster may be without workers for this long before we say so, and before we give up.
_QUIET_SECONDS, _PATIENT_SECONDS = 3, 45


class Attempt(NamedTuple, Generic[Result]):
    """What the work gave for one item, or the error that the item caused, and its warnings."""

    result: Result | PlosiveError
    warnings: list[Warning]


def map_in_order(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Generator[Attempt[Result], None, None]:
    """The attempt at `work(item)` for each item, in order.

    `jobs` is the number of processes, and 0 takes as many cores as pay for their start.
    `scheduler` is a Dask address. With either, `work` and the items must pickle. Closing the
    generator ends the workers.
    """
    attempt = partial(_attempt, work)
    if scheduler is not None:
        yield from _on_cluster(attempt, items, scheduler)
    elif (count := min(jobs or usable_cores(), len(items))) <= 1:
        yield from map(attempt, items)
    else:
        processes = Processes[Item, Attempt[Result]](attempt, items, _lost)
        yield from processes.results(count - (jobs == 0), lead=jobs == 0)


def _attempt(work: Callable[[Item], Result], item: Item) -> Attempt[Result]:
    result: Result | PlosiveError
    with recorded_warnings() as given:
        try:
            with faults_of(item), one_thread():
                result = work(item)
        except UsageError:
            raise  # It would be the same for every item.
        except PlosiveError as error:
            result = error
    return Attempt(result, given)


def _lost(item: object) -> Attempt[Any]:
    cause = "its worker process was killed; if memory ran out, try fewer --jobs"
    return Attempt(PlosiveError(f"{item}: {cause}"), [])


def _on_cluster(
    work: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Iterator[Result]:
    with _cluster(address) as (executor, wait):
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) == ITEMS_AHEAD:
                yield wait(pending.popleft())
        while pending:
            yield wait(pending.popleft())


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    from concurrent.futures import CancelledError
    from logging import CRITICAL

    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'plosive[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlosiveError(f"{address}: cannot reach a Dask scheduler there") from error
    # Dask's client would log a traceback for what we report in one line.
    with silence_logging_cmgr(CRITICAL), client:
        try:
            yield client.get_executor(pure=False), partial(_wait_on_cluster, client, address)
        except Exception as error:
            if client.status != "running" or isinstance(error, CommClosedError):
                cause = "lost the Dask scheduler; start it again, and then this command"
                raise PlosiveError(f"{address}: {cause}") from error
            if isinstance(error, KilledWorker | CancelledError):
                raise PlosiveError(f"{address}: the cluster gave up the work: {error}") from error
            raise


def _wait_on_cluster(client: Any, address: str, future: "Future[Result]") -> Result:
    """Dask itself would wait for ever, and in silence, for a worker to join."""
    from concurrent.futures import wait

    last_seen, has_warned = time.monotonic(), False
    while not wait([future], timeout=1).done:
        if client.nthreads():
            last_seen = time.monotonic()
        elif (waited := time.monotonic() - last_seen) > _PATIENT_SECONDS:
            raise PlosiveError(
                f"{address}: the cluster has no workers; start one: dask worker {address}"
            )
        elif waited > _QUIET_SECONDS and not has_warned:
            has_warned = True
            patience = f"waiting up to {_PATIENT_SECONDS} s for one"
            warnings.warn(f"{address}: the cluster has no workers; {patience}", stacklevel=1)
    return future.result()
