"""The recordings under review, whose TextGrids are kept up to date in the background."""

import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from plosive._errors import PlosiveError
from plosive.io.corpus import speaker_of
from plosive.io.finding import AudioFile
from plosive.labels.alignment import lone_speaker
from plosive.marks.files import MarkFile
from plosive.review.recording import Change, Recording, Shared
from plosive.studies.options import MeasureOptions

# A TextGrid that could not be written is tried again after this many seconds.
_RETRY = 2.0


class Corpus:
    """Threads may share it. `close` writes what is still due."""

    def __init__(
        self, grids: Mapping[AudioFile, MarkFile], folder: Path, options: MeasureOptions
    ) -> None:
        # Each folder is looked up once, since a word list may have thousands of files in it.
        folders = {file.path.parent: file.path for file in grids}
        speakers = {parent: speaker_of(path) for parent, path in folders.items()}
        self.folder, self.options = folder, options
        self._shared = Shared(folder, options)
        self.recordings = [
            Recording(
                index,
                file,
                grid,
                lone_speaker(grid.annotation) or speakers[file.path.parent],
                self._shared,
            )
            for index, (file, grid) in enumerate(grids.items())
        ]
        self._shared.changes.clear()  # A page starts from all the stops.
        self._is_closed = False
        self._wake = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    @property
    def revision(self) -> int:
        """A number that grows with every change."""
        return len(self._shared.changes)

    def changed_since(self, revision: int) -> list[tuple[int, int]]:
        """The recording and number of each stop that changed, came or went after `revision`."""
        return self._shared.changes[revision:]

    def refresh(self, *, wait: bool = False) -> None:
        """Read every TextGrid that another program has saved."""
        for recording in self.recordings:
            recording.refresh(wait=wait)

    def decide(self, recording: Recording, changes: Sequence[Change]) -> list[tuple[Change, str]]:
        """Keep the changes, and have them written soon. Returns the refused, with their causes."""
        refused = recording.decide(changes)
        self._wake.set()
        return refused

    def settle_undone(self, recording: Recording, number: int, *, restore: bool) -> None:
        """Make the undone decisions on a stop again, or give them up."""
        recording.settle_undone(number, restore=restore)
        self._wake.set()

    def flush(self) -> None:
        """Return once the TextGrids hold every decision, or raise the cause why one does not."""
        for recording in self._write():
            if recording.write_problem:
                raise PlosiveError(recording.write_problem)

    def close(self) -> list[str]:
        """Stop writing in the background. Returns why any decisions are still only in the log."""
        self._is_closed = True
        self._wake.set()
        self._writer.join()
        return [recording.write_problem for recording in self._write() if recording.write_problem]

    def _write(self) -> list[Recording]:
        due = [r for r in self.recordings if r.unwritten or r.write_problem]
        for recording in due:
            recording.write()
        return due

    def _keep_writing(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            started = time.monotonic()
            self._write()
            # A long TextGrid takes seconds, and must not keep the processor from the page.
            time.sleep(min(time.monotonic() - started, _RETRY))
            if not self._is_closed:
                self._wake.wait(_RETRY)
