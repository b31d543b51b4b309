"""What a review asks of the models: to learn from checked stops, measure again, and tabulate."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from plosive._errors import PlosiveError
from plosive._types import Progress
from plosive.batch.marking import measure_grid, table_lines
from plosive.batch.run import Runner
from plosive.io.model_file import read_model, write_model
from plosive.io.outputs import claim
from plosive.io.problems import Problems
from plosive.marks.lessons import lessons
from plosive.marks.marked import State
from plosive.measures.model import KIND
from plosive.review.corpus import Corpus
from plosive.review.models import adapted_path, is_in_use, put_in_use
from plosive.studies.options import MeasureOptions


class Measuring:
    """Each method takes long, reports its progress, and returns its result as plain JSON.

    Args:
        corpus: The recordings and their TextGrids.
        options: How the recordings are measured.
        jobs: The number of processes that measure.

    Attributes:
        learned: The path and provenance of the folder's adapted model, and whether it is in use.
    """

    def __init__(self, corpus: Corpus, options: MeasureOptions, jobs: int) -> None:
        self.table: bytes | None = None
        self.learned: dict[str, Any] | None = None
        self._corpus = corpus
        self._options = options
        self._jobs = jobs
        self._path = adapted_path(options, corpus.folder)
        with suppress(PlosiveError):
            self._read_learned()

    def learn(self, progress: Progress) -> dict[str, Any]:
        """Adapt the VOT model to the accepted and corrected stops, and save it in the folder."""
        # Fitting needs Numba, whose import would delay the page.
        from plosive.marks.adaptation import MarkedRecording, adapt

        meter, problems = self._options.meter(), Problems()
        output = claim(self._path, inputs=meter.paths)
        self._catch_up()
        recordings, usable = self._corpus.recordings, []
        for own, marks in zip(recordings, lessons([r.grid.stops for r in recordings]), strict=True):
            if marks:
                with problems.catching():
                    own.check_sound(own.grid)
                    usable.append(MarkedRecording(own.file.path, own.speaker, marks))
        left_out = problems.take()
        try:
            model = adapt(usable, meter=meter, channel=self._options.channel, progress=progress)
        except PlosiveError as error:
            raise PlosiveError(". ".join([*left_out, str(error)])) from error
        write_model(output, model.to_file())
        self._read_learned()
        return {"problems": left_out}

    def remeasure(self, progress: Progress) -> dict[str, Any]:
        """Measure the unchecked stops again with the adapted model."""
        if self.learned is None:
            raise PlosiveError("Adapt the model first.")
        self._catch_up()
        runner = Runner(jobs=self._jobs, progress=progress)
        measure_unchecked(self._corpus, replace(self._options, model=self._path), runner)
        self._read_learned()
        return {"problems": runner.problems.take()}

    def tabulate(self, progress: Progress) -> dict[str, Any]:
        """Make `table`, the CSV that `plosive measure --annotations` gives."""
        self._catch_up()
        grids = {recording.file: recording.grid for recording in self._corpus.recordings}
        runner = Runner(jobs=self._jobs, progress=progress)
        text = "".join(table_lines(self._options, grids, runner))
        self.table = text.encode(errors="backslashreplace")
        return {"problems": runner.problems.take()}

    def _catch_up(self) -> None:
        self._corpus.flush()
        self._corpus.refresh(wait=True)

    def _read_learned(self) -> None:
        provenance = read_model(self._path, KIND, lambda file: dict(file.provenance))
        in_use = is_in_use(self._path, self._corpus.folder)
        self.learned = provenance | {"path": str(self._path), "in_use": in_use}


def measure_unchecked(corpus: Corpus, options: MeasureOptions, runner: Runner) -> None:
    """Measure the unchecked stops again. The model is the folder's from now on."""
    options.meter()  # One that cannot be read must not become that.
    if options.model is not None:
        put_in_use(options.model, corpus.folder)
    due = {
        replace(recording.file, labels=recording.grid.path): recording
        for recording in corpus.recordings
        if not recording.grid.stops or any(s.state == State.UNCHECKED for s in recording.grid.stops)
    }
    for file, grid in runner.run(
        partial(measure_grid, replace(options, remeasure=True)), list(due)
    ):
        with runner.problems.catching():
            due[file].save(grid)
