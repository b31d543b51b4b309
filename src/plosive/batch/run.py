"""The one way to work through many recordings. A bad one is named, and the rest go on."""

import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TypeVar

from plosive._errors import PlosiveError
from plosive._types import Progress, no_progress
from plosive.batch.workers import map_in_order
from plosive.io.finding import AudioFile
from plosive.io.problems import Problems, merged_warnings

Result = TypeVar("Result")


@dataclass(frozen=True)
class Runner:
    """Where a batch runs, and whom it tells.

    Attributes:
        problems: Collects the recordings that fail.
        jobs: The number of processes, or 0 for as many cores as pay.
        scheduler: The address of a Dask cluster to use instead.
        progress: Called after each recording.
    """

    problems: Problems = field(default_factory=Problems)
    jobs: int = 1
    scheduler: str | None = None
    progress: Progress = no_progress

    def run(
        self, work: Callable[[AudioFile], Result], files: Sequence[AudioFile]
    ) -> Generator[tuple[AudioFile, Result], None, None]:
        """Each file, in order, with `work(file)`, unless that raised an error.

        `work` must pickle: a module's function, a method of a job, or a partial of one. Warnings
        from all the files are given at the end, one for each kind.
        """
        # A cluster's workers have a working folder of their own.
        sent = files if self.scheduler is None else [file.absolute() for file in files]
        cautions: list[Warning] = []
        with closing(
            map_in_order(work, sent, jobs=self.jobs, scheduler=self.scheduler)
        ) as attempts:
            self.progress("Recordings", 0, len(files))
            for done, (file, attempt) in enumerate(zip(files, attempts, strict=True), 1):
                cautions += attempt.warnings
                if isinstance(attempt.result, PlosiveError):
                    self.problems.add(attempt.result)
                else:
                    yield file, attempt.result
                self.progress("Recordings", done, len(files))
        for caution in merged_warnings(cautions):
            warnings.warn(caution, stacklevel=2)
