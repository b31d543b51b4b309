"""How a command finds its recordings, reports the bad ones, and delivers the results."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import NoReturn, Self

import typer

from plosive._errors import UsageError
from plosive._types import StrPath
from plosive.batch.jobs import Job, MeasureJob
from plosive.batch.run import Runner
from plosive.cli.console import complain, progress_bar, say
from plosive.cli.output import open_rows
from plosive.io.finding import find_audio
from plosive.io.journal import is_untouched
from plosive.io.outputs import claim
from plosive.io.problems import Problems, some_of
from plosive.io.results import CSV, FORMATS, TEXTGRID, Format, LabelFormat, choose_format


@dataclass(frozen=True)
class Destination:
    """`path` is None for standard output, and `format` is None for rows in the default form."""

    path: Path | None
    format: Format | None
    is_folder: bool = False
    force: bool = False


def choose_destination(output: str | None, format: str | None, force: bool = False) -> Destination:
    """`output` is a folder if it is one, ends in a slash, or is new and has no extension."""
    if output is None or output == "-":
        return Destination(None, choose_format(format, None, FORMATS))
    path = Path(output)
    if path.is_dir() or output.endswith(("/", os.sep)) or not (path.suffix or path.exists()):
        if path.exists() and not path.is_dir():
            raise UsageError(f"{output}: is a file, not a folder")
        return Destination(path, choose_format(format, None, FORMATS) or CSV, True, force)
    return Destination(path, choose_format(format, path, FORMATS), False, force)


class Batch:
    """The audio `files` in some paths, and the `runner` that works through them.

    Use it as the outermost context manager. Leaving it reports the files that failed, and then
    exits with status 1, after the outputs that were opened inside it are complete.

        with Batch(paths, jobs=jobs) as batch:
            batch.find_labels(annotations)
            batch.deliver(job, destination)
    """

    def __init__(
        self, paths: Sequence[StrPath], *, jobs: int = 1, scheduler: str | None = None
    ) -> None:
        found = find_audio(paths)
        self.files, self._passed_over = found.files, found.passed_over
        self.problems = Problems(complain)
        self.runner = Runner(self.problems, jobs, scheduler)
        self._job: Job | None = None
        self._cleanup = ExitStack()
        for problem in found.problems:
            self.problems.add(problem)
        if not self.files:
            with self:
                self.give_up()

    def find_labels(self, annotations: StrPath | None) -> None:
        """Give each of `files` its label file, from beside it or from the folder `annotations`."""
        from plosive.marks.label_files import with_labels

        self.files = with_labels(self.files, annotations)

    def inputs(self, job: Job) -> list[Path]:
        """Every file that the job reads."""
        own = (p for file in self.files for p in (file.path, file.labels, *job.texts(file)) if p)
        return [*own, *job.inputs()]

    def show_progress(self) -> Runner:
        """The runner, with a bar on a terminal until the batch ends."""
        if len(self.files) == 1:
            return self.runner
        return replace(self.runner, progress=self._cleanup.enter_context(progress_bar()))

    def deliver(self, job: Job, destination: Destination) -> None:
        """Do the job for the recordings whose results `destination` lacks, and write them there."""
        path, format = destination.path, destination.format
        self._job = job
        if not destination.is_folder and not isinstance(format, LabelFormat):
            self._deliver_rows(job, destination)
            return
        from plosive.batch.result_folder import fill_folder, make_result, mirrored_names

        assert format is not None
        fill = partial(fill_folder, job, format=format, force=destination.force)
        if path is not None and destination.is_folder:
            if isinstance(job, MeasureJob) and format is TEXTGRID:
                from plosive.batch.marking import grid_names

                names = grid_names(self.files, path)
            else:
                names = dict(
                    zip(self.files, mirrored_names(self.files, format.suffix), strict=True)
                )
            filled = fill(names, path, runner=self.show_progress())
            self._cleanup.close()
            say(f"{path}: {filled.written} written, {filled.up_to_date} already up to date")
        elif len(self.files) > 1:
            raise UsageError(
                f"{format.name} needs a file for each recording; name a folder: -o results/"
            )
        elif path is None:
            for file, result in self.runner.run(partial(make_result, job, format), self.files):
                sys.stdout.write(result.data.decode())
                if result.start_varies:
                    hint = "with -o, the WAV that these marks fit is written beside them"
                    warnings.warn(f"{file}: programs disagree on its start; {hint}", stacklevel=1)
        else:
            # Our own earlier result may have been found as the recording's label file.
            labels = self.files[0].labels
            inputs = [p for p in self.inputs(job) if p != labels or not is_untouched(p)]
            claim(path, inputs=inputs, force=destination.force)
            if fill({self.files[0]: Path(path.name)}, path.parent, runner=self.runner).up_to_date:
                say(f"{path}: already up to date")

    def give_up(self) -> NoReturn:
        """Exit with status 1 and write nothing, when every input has been reported as bad."""
        raise typer.Exit(1)

    def _deliver_rows(self, job: Job, destination: Destination) -> None:
        name, *others = job.columns()
        columns = [replace(name, width=max(len(file.name) for file in self.files)), *others]
        sent = job if self.runner.scheduler is None else job.absolute()
        with open_rows(
            columns,
            output=destination.path,
            format=destination.format,
            inputs=self.inputs(job),
            force=destination.force,
        ) as write:
            results = self.show_progress().run(sent.rows, self.files)
            self._cleanup.callback(results.close)
            done = 0
            for _, rows in results:
                write(rows)
                done += 1
            if not done:
                self.give_up()  # A bare header must not replace the results of an earlier run.

    def _report_passed_over(self) -> None:
        labels = [file.labels for file in self.files if file.labels]
        inputs = self.inputs(self._job) if self._job and self._passed_over else labels
        # Buckeye's words are read with its phones.
        read = {own.resolve() for path in inputs for own in (path, path.with_suffix(".words"))}
        others = [path for path in self._passed_over if path.resolve() not in read]
        if suffixes := Counter(path.suffix or "with no extension" for path in others):
            kinds = some_of([f"{count} {suffix}" for suffix, count in suffixes.most_common()], 6)
            say(f"passed over {len(others)} other {'files' if others[1:] else 'file'}: {kinds}")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._cleanup.close()
        if error is None or isinstance(error, typer.Exit):
            self._report_passed_over()
        self.problems.report()
        if error is None and self.problems.count:
            raise typer.Exit(1)
