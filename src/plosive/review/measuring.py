"""What a review asks of the models: to learn from checked stops, measure again, and tabulate."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from plosive._errors import PlosiveError
from plosive._types import Progress
from plosive.batch.marking import measure_again, table_lines
from plosive.batch.run import Runner
from plosive.io.finding import AudioFile
from plosive.io.model_file import write_model
from plosive.io.outputs import claim
from plosive.marks.files import MarkFile, read_marks
from plosive.marks.marked import State
from plosive.measures.stop import Marked
from plosive.review.corpus import Corpus
from plosive.studies.options import MeasureOptions

MODEL_NAME = "adapted.model"


class Measuring:
    """Each method takes long, reports its progress, and returns its result as plain JSON.

    Args:
        corpus: The recordings and their TextGrids.
        options: How the recordings are measured.
        folder: Holds the TextGrids, and gets the adapted model.
        jobs: The number of processes that measure.
    """

    def __init__(self, corpus: Corpus, options: MeasureOptions, folder: Path, jobs: int) -> None:
        self.options = options
        self.folder = folder
        self.table: bytes | None = None
        self._corpus = corpus
        self._jobs = jobs
        self._adapted: MeasureOptions | None = None

    def learn(self, progress: Progress) -> dict[str, Any]:
        """Adapt the VOT model to the accepted and corrected stops, and save it in the folder."""
        # Fitting needs Numba, whose import would delay the page.
        from plosive.marks.adaptation import MarkedRecording, adapt

        meter = self.options.meter()
        output = claim(self._model_path(), inputs=meter.paths)
        self._corpus.refresh()
        recordings = [
            MarkedRecording(recording.file.path, recording.speaker, _checked(recording.grid))
            for recording in self._corpus.recordings
        ]
        model = adapt(recordings, meter=meter, channel=self.options.channel, progress=progress)
        write_model(output, model.to_file())
        self._adapted = replace(self.options, model=output.path)
        return {
            "tokens": model.provenance["tokens"],
            "before": model.provenance["onsets_within_5_ms_before"],
            "after": model.provenance["onsets_within_5_ms_held_out"],
            "path": str(output),
        }

    def remeasure(self, progress: Progress) -> dict[str, Any]:
        """Measure the unchecked stops again with the adapted model."""
        if self._adapted is None:
            raise PlosiveError("Adapt the model first.")
        self._corpus.refresh()
        runner = Runner(jobs=self._jobs, progress=progress)
        done = measure_unchecked(self._corpus, self._adapted, runner)
        return {"recordings": done, "problems": runner.problems.take()}

    def tabulate(self, progress: Progress) -> dict[str, Any]:
        """Make `table`, the CSV that `plosive measure --annotations` gives."""
        grids = {recording.file: recording.grid for recording in self._corpus.recordings}
        runner = Runner(jobs=self._jobs, progress=progress)
        text = "".join(table_lines(self.options, grids, runner))
        self.table = text.encode(errors="backslashreplace")
        return {"problems": runner.problems.take()}

    def _model_path(self) -> Path:
        """A review that was started with the last adapted model keeps that one."""
        path, given = self.folder / MODEL_NAME, self.options.model
        is_given = given is not None and path.exists() and path.samefile(given)
        return path.with_stem(f"{path.stem}-again") if is_given else path


def measure_unchecked(corpus: Corpus, options: MeasureOptions, runner: Runner) -> int:
    """Measure the unchecked stops again, and return in how many recordings that was saved."""
    due = {
        replace(recording.file, labels=recording.grid.path): index
        for index, recording in enumerate(corpus.recordings)
        if not recording.grid.stops or any(s.state == State.UNCHECKED for s in recording.grid.stops)
    }
    done = 0
    for file, grid in runner.run(partial(_measured_again, options), list(due)):
        with runner.problems.catching():
            corpus.replace(due[file], grid)
            done += 1
    return done


def _checked(grid: MarkFile) -> list[Marked]:
    return [
        Marked(stop.time, stop.voicing_onset)
        for stop in grid.stops
        if stop.state in (State.ACCEPTED, State.CORRECTED) and stop.voicing_onset is not None
    ]


def _measured_again(options: MeasureOptions, file: AudioFile) -> MarkFile:
    assert file.labels is not None
    return measure_again(options, file, read_marks(file.labels))
