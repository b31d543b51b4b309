"""Long work in the background, one piece at a time, whose progress the page asks for."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from plosive._errors import PlosiveError
from plosive._types import Progress

Work: TypeAlias = Callable[[Progress], dict[str, Any]]


@dataclass
class Status:
    """The latest run of one task. `run` counts from 1, and `result` is plain JSON."""

    run: int = 0
    running: bool = False
    stage: str = ""
    done: int = 0
    total: int = 0
    result: dict[str, Any] | None = None
    error: str | None = None

    def report(self, stage: str, done: int, total: int) -> None:
        """Note the progress of the work."""
        self.stage, self.done, self.total = stage, done, total


class Tasks:
    """Runs each named piece of work on request, in a thread that does not outlive the server."""

    def __init__(self, work: Mapping[str, Work]) -> None:
        self.statuses = {name: Status() for name in work}
        self._work = work
        self._busy = threading.Lock()

    def start(self, name: str) -> int:
        """Start a task unless it is running, and return the number of its run."""
        if not self._busy.acquire(blocking=False):
            if self.statuses[name].running:
                return self.statuses[name].run
            raise PlosiveError("Learning or measuring is under way. Try again when it is done.")
        status = self.statuses[name] = Status(self.statuses[name].run + 1, running=True)
        threading.Thread(target=self._run, args=(self._work[name], status), daemon=True).start()
        return status.run

    def _run(self, work: Work, status: Status) -> None:
        try:
            status.result = work(status.report)
        except PlosiveError as error:
            status.error = str(error)
        except Exception as error:
            status.error = f"This is a fault in plosive: {error!r}"
            raise
        finally:
            self._busy.release()
            status.running = False
