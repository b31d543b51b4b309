"""Worker processes on this machine, each fed one item at a time by a thread of its own.

So a worker that dies takes only that item with it, and another takes its place.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

from plosive._errors import PlosiveError
from plosive.detection.threads import ONE_THREAD

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough to keep every worker busy behind one long file, and a bound on results held in memory.
ITEMS_AHEAD = 512
# About the seconds that a worker takes to start, and how often we ask whether one would pay.
_START_SECONDS, _GLANCE_SECONDS = 0.5, 0.05
_ENVIRONMENT = threading.Lock()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Processes(Generic[Item, Result]):
    """`work` on each of `items`.

    Args:
        work: It must pickle, as the items and results must.
        items: In the order of the results.
        if_lost: Gives the result for an item whose worker died.
    """

    def __init__(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        if_lost: Callable[[Item], Result],
    ) -> None:
        self._work, self._items, self._if_lost = work, items, if_lost
        self._changed = threading.Condition()
        self._ended = threading.Event()
        self._taken = self._given = 0
        self._results: dict[int, Result] = {}
        self._error: BaseException | None = None
        self._workers: list[Any] = []

    def results(self, workers: int, *, lead: bool) -> Generator[Result, None, None]:
        """The results in order. Closing the generator ends the workers.

        With `lead` this process works too, and a worker starts only if enough is left for it.
        """
        feeders = [
            threading.Thread(target=self._feed, args=(rank if lead else 0,), daemon=True)
            for rank in range(1, workers + 1)
        ]
        for feeder in feeders:
            feeder.start()
        try:
            while self._given < len(self._items):
                yield self._next(lead)
        finally:
            with self._changed:
                self._ended.set()
                self._changed.notify_all()
                for worker in self._workers:
                    worker.terminate()
            for feeder in feeders:
                feeder.join()

    def _next(self, lead: bool) -> Result:
        while True:
            with self._changed:
                if self._error is not None:
                    raise self._error
                if self._given in self._results:
                    self._given += 1
                    self._changed.notify_all()
                    return self._results.pop(self._given - 1)
                if not lead or (index := self._take()) is None:
                    self._changed.wait(0.5)  # On Windows, Ctrl-C cannot end a wait.
                    continue
            self._put(index, self._work(self._items[index]))

    def _take(self) -> int | None:
        if self._taken == min(len(self._items), self._given + ITEMS_AHEAD):
            return None
        self._taken += 1
        return self._taken - 1

    def _put(self, index: int, result: Result) -> None:
        with self._changed:
            self._results[index] = result
            self._changed.notify_all()

    def _is_over(self) -> bool:
        return self._ended.is_set() or self._taken == len(self._items)

    def _feed(self, rank: int) -> None:
        """Keep a worker busy, once the work that is left would pay for starting `rank` of them."""
        started = time.monotonic()
        while rank and not self._is_over() and not self._ended.wait(_GLANCE_SECONDS):
            each = (time.monotonic() - started) / max(self._taken, 1)
            if each * (len(self._items) - self._taken) > (rank + 1) * _START_SECONDS:
                break
        try:
            while not self._is_over():
                with self._worker() as ask:
                    self._keep_busy(ask)
        except (EOFError, OSError):
            if not rank:  # Otherwise this process does the work.
                self._fail(PlosiveError("a worker process could not start; try fewer --jobs"))
        except BaseException as error:
            self._fail(error)

    def _keep_busy(self, ask: Callable[[object], Any]) -> None:
        while True:
            with self._changed:
                while (index := self._take()) is None and not self._is_over():
                    self._changed.wait()
            if index is None or self._ended.is_set():
                return
            try:
                result, error = ask(self._items[index])
            except (EOFError, OSError):
                self._put(index, self._if_lost(self._items[index]))
                return
            if error is not None:
                raise error
            self._put(index, result)

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            self._error = self._error or error
            self._changed.notify_all()

    @contextmanager
    def _worker(self) -> Iterator[Callable[[object], Any]]:
        """A function that sends an item to a new process, once that is ready, and waits."""
        import multiprocessing
        from multiprocessing.connection import wait

        def answer() -> Any:
            # On Windows, the pipe to a process that died may stay open.
            if ours not in wait([ours, worker.sentinel]):
                raise EOFError
            return ours.recv()

        def ask(message: object) -> Any:
            ours.send(message)
            return answer()

        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        worker = context.Process(target=_serve, args=(theirs,), daemon=True)
        with ours:
            with theirs, _one_thread_in_children():
                worker.start()
            try:
                with self._changed:
                    self._workers.append(worker)
                    if self._ended.is_set():
                        worker.terminate()
                answer()
                ask(self._work)
                yield ask
            finally:
                with self._changed:
                    self._workers.remove(worker)
                    worker.terminate()
                worker.join()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pipe.send("started")
        work = pipe.recv()
        pipe.send("ready")
        while True:
            item = pipe.recv()
            try:
                answer = work(item), None
            except Exception as error:
                pipe.send((None, error))
            else:
                pipe.send(answer)


def _exit_with_parent() -> None:
    """A parent that is killed has no chance to end its workers."""
    import multiprocessing

    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)


@contextmanager
def _one_thread_in_children() -> Iterator[None]:
    """In a new process, BLAS loads before any code of ours runs."""
    with _ENVIRONMENT:
        before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
        os.environ.update(ONE_THREAD)
        try:
            yield
        finally:
            for name in ONE_THREAD.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)
