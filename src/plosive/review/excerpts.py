"""A few seconds of a recording for the page: its samples, and the labels of the user's tiers."""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.detection.stream import resample
from plosive.io.audio import Audio, open_audio
from plosive.marks.files import MarkFile
from plosive.marks.tiers import without_marks
from plosive.review.corpus import Corpus
from plosive.review.recording import Recording, stamp_of

# Opening a compressed recording can take long, so the latest ones stay open.
_MOST_OPEN = 8
_WATCH_SECONDS = 2.0


class Sounds:
    """Reads excerpts. It refuses a recording that is not the one its marks were made on.

    A thread looks at every recording in turn, so that `problems` also names those that nobody has
    asked for. It is keyed by their indices.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.problems: dict[int, str] = {}
        self._corpus = corpus
        self._checked: dict[int, object] = {}
        self._open: dict[tuple[int, int], tuple[Audio, ExitStack]] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def samples(self, recording: Recording, start: float, end: float, rate: int) -> Array:
        """Mono float32 samples `(n,)` at `rate` Hz, from `start` to `end` seconds."""
        with self.opened(recording) as audio:
            samples = np.concatenate([np.empty(0, np.float32), *audio.blocks(start=start, end=end)])
        return resample(samples, audio.sample_rate, rate)

    @contextmanager
    def opened(self, recording: Recording) -> Iterator[Audio]:
        """The sound of a recording, for one thread at a time."""
        self._check(recording)
        if problem := self.problems.get(recording.index):
            raise PlosiveError(problem)
        with self._lock:
            yield self._audio(recording)

    def close(self) -> None:
        """Stop watching, and close the recordings that are open."""
        self._closing.set()
        with self._lock:
            while self._open:
                self._open.popitem()[1][1].close()

    def _watch(self) -> None:
        while not self._closing.wait(_WATCH_SECONDS):
            for recording in self._corpus.recordings:
                if self._closing.is_set():
                    return
                self._check(recording)

    def _check(self, recording: Recording) -> None:
        index, grid = recording.index, recording.grid
        version = stamp_of(recording.file.path), grid.marks.recording
        if self._checked.get(index) == version:
            return
        try:
            recording.check_sound(grid)
            self.problems.pop(index, None)
        except PlosiveError as error:
            self.problems[index] = str(error)
        recording.edition += index in self._checked
        self._checked[index] = version

    def _audio(self, recording: Recording) -> Audio:
        key = recording.index, recording.edition
        if key not in self._open:
            stack, channel = ExitStack(), self._corpus.options.channel
            self._open[key] = (
                stack.enter_context(open_audio(recording.file.name, channel=channel)),
                stack,
            )
        self._open[key] = self._open.pop(key)
        if len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open)))[1].close()
        return self._open[key][0]


def tiers_between(grid: MarkFile, start: float, end: float) -> list[dict[str, Any]]:
    """Each of the user's tiers, with the labelled marks that lie in a span of seconds."""
    tiers = []
    for tier in without_marks(grid.annotation).tiers:
        first, last = (bisect_right(tier.marks, t, key=lambda m: m.start) for t in (start, end))
        marks = tier.marks[max(first - 1, 0) : last]
        tiers.append(
            {"name": tier.name, "marks": [(m.start, m.end, m.label) for m in marks if m.label]}
        )
    return tiers
