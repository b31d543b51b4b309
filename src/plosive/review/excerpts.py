"""A few seconds of a recording for the page: its samples, and the labels of the user's tiers."""

import threading
from bisect import bisect_right
from contextlib import ExitStack
from typing import Any

import numpy as np

from plosive._types import Array
from plosive.detection.stream import resample
from plosive.io.audio import Audio, open_audio
from plosive.marks.files import MarkFile, check_fit
from plosive.marks.tiers import without_marks
from plosive.review.corpus import Recording

# Opening a compressed recording can take long, so the latest ones stay open.
_MOST_OPEN = 8


class Sounds:
    """Reads excerpts. It refuses a recording that is not the one its marks were made on."""

    def __init__(self, channel: int | None) -> None:
        self._channel = channel
        self._open: dict[str, tuple[Audio, ExitStack]] = {}
        self._lock = threading.Lock()

    def samples(self, recording: Recording, start: float, end: float, rate: int) -> Array:
        """Mono float32 samples `(n,)` at `rate` Hz, from `start` to `end` seconds."""
        with self._lock:
            audio = self._audio(recording)
            samples = np.concatenate([np.empty(0, np.float32), *audio.blocks(start=start, end=end)])
        return resample(samples, audio.sample_rate, rate)

    def close(self) -> None:
        """Close the recordings that are open."""
        with self._lock:
            while self._open:
                self._open.popitem()[1][1].close()

    def _audio(self, recording: Recording) -> Audio:
        name, grid = recording.file.name, recording.grid
        if name not in self._open:
            with ExitStack() as stack:
                audio = stack.enter_context(open_audio(name, channel=self._channel))
                check_fit(grid.annotation, grid.marks, audio, name, self._channel)
                self._open[name] = audio, stack.pop_all()
        self._open[name] = self._open.pop(name)
        if len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open)))[1].close()
        return self._open[name][0]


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
