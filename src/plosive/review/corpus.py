"""The recordings under review and their TextGrids, which Praat may be changing too."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from plosive._errors import PlosiveError
from plosive.io.corpus import speaker_of
from plosive.io.finding import AudioFile
from plosive.marks.files import MarkFile, read_marks
from plosive.marks.marked import MarkedStop, State, same_time


class Key(NamedTuple):
    """Names a stop: the index of its recording, and its number in that TextGrid."""

    recording: int
    number: int


class Version(NamedTuple):
    """All that a person decides about a stop. With no `state`, the stop is not in the TextGrid."""

    burst: float | None = None
    onset: float | None = None
    state: State | None = None

    def describes(self, stop: MarkedStop | None) -> bool:
        """Whether `stop` has these marks and this state."""
        if stop is None or self.state is None:
            return stop is None and self.state is None
        is_there = same_time(self.burst, stop.burst) and same_time(self.onset, stop.voicing_onset)
        return is_there and self.state == stop.state


class Change(NamedTuple):
    """Give a stop the version `to`, provided that it still has one that the user has `seen`."""

    key: Key
    seen: Sequence[Version]
    to: Version


@dataclass
class Recording:
    """A recording and its TextGrid as last read.

    `speaker` is that of the stops which name none. `problem` says why the TextGrid cannot be read
    now.
    """

    file: AudioFile
    grid: MarkFile
    speaker: str
    problem: str | None = None
    # The size and time of the file at the last look, which spare reading it to find no change.
    stamp: tuple[int, int] | None = None


class Corpus:
    """Saves changes to the TextGrids, and keeps a log of the stops that anything has changed.

    Threads may share it. A grid is a value that is only ever replaced, so reading needs no lock.
    """

    def __init__(self, grids: Mapping[AudioFile, MarkFile]) -> None:
        # Each folder is looked up once, since a word list may have thousands of files in it.
        paths = [file.path for file in grids]
        speakers = {key: speaker_of(path) for key, path in {p.parent: p for p in paths}.items()}
        self.recordings = [
            Recording(file, grid, speakers[path.parent])
            for path, (file, grid) in zip(paths, grids.items(), strict=True)
        ]
        self._log: list[Key] = []
        self._lock = threading.Lock()

    @property
    def revision(self) -> int:
        """A number that grows with every change."""
        return len(self._log)

    def changed_since(self, revision: int) -> list[Key]:
        """The stops that were changed, added or removed after `revision`."""
        return self._log[revision:]

    def stops(self, keys: Iterable[Key]) -> dict[Key, MarkedStop | None]:
        """The stop for each key, or None where its TextGrid has none."""
        wanted = set(keys)
        grids = {key.recording: self.recordings[key.recording].grid for key in wanted}
        numbered = {index: _by_number(grid) for index, grid in grids.items()}
        return {key: numbered[key.recording].get(key.number) for key in wanted}

    def refresh(self) -> None:
        """Read every TextGrid that another program has saved."""
        for index, recording in enumerate(self.recordings):
            stamp = _stamp(recording.grid.path)
            if stamp != recording.stamp:
                with self._lock:
                    self._reread(index)
                    recording.stamp = stamp

    def save(self, changes: Iterable[Change]) -> dict[Key, str]:
        """Write the changes, each TextGrid at once. Returns the cause for each that is refused.

        What another program changed in other stops, or in other tiers, is kept.
        """
        by_recording = defaultdict(list)
        for change in changes:
            by_recording[change.key.recording].append(change)
        refused: dict[Key, str] = {}
        for index, own in by_recording.items():
            try:
                with self._lock:
                    refused |= self._save(index, own)
            except PlosiveError as error:
                refused |= {change.key: str(error) for change in own}
        return refused

    def replace(self, index: int, grid: MarkFile) -> None:
        """Save `grid`, which has new marks, unless its file has changed since it was read."""
        with self._lock:
            self._adopt(index, grid.save())

    def _save(self, index: int, changes: Sequence[Change]) -> dict[Key, str]:
        self._reread(index)
        recording = self.recordings[index]
        if recording.problem:
            raise PlosiveError(recording.problem)
        stops = _by_number(recording.grid)
        refused, changed, removed = {}, [], []
        for key, seen, to in changes:
            stop = stops.get(key.number)
            if to.describes(stop):
                continue  # A tab that closes may send a change twice.
            if not any(version.describes(stop) for version in seen):
                refused[key] = (
                    f"{recording.grid.path} was changed meanwhile by Praat or another tab. "
                    "You now see that version."
                )
            elif to.state is not None:
                changed.append(_with_version(stop or MarkedStop(number=key.number), to))
            elif stop is not None and stop.measured is None:
                removed.append(key.number)
            else:
                refused[key] = "A stop that plosive measured can be excluded, but not removed."
        if changed:
            self._adopt(index, recording.grid.save(*changed))
        for number in removed:
            self._adopt(index, recording.grid.save(remove=number))
        return refused

    def _reread(self, index: int) -> None:
        recording = self.recordings[index]
        try:
            if not recording.grid.is_current():
                self._adopt(index, read_marks(recording.grid.path))
            recording.problem = None
        except PlosiveError as error:
            recording.problem = str(error)

    def _adopt(self, index: int, grid: MarkFile) -> None:
        old, new = _by_number(self.recordings[index].grid), _by_number(grid)
        self.recordings[index].grid = grid
        differing = (number for number in old | new if old.get(number) != new.get(number))
        self._log += [Key(index, number) for number in differing]


def _with_version(stop: MarkedStop, version: Version) -> MarkedStop:
    moved = stop.move(version.burst, version.onset)
    if version.state == State.EXCLUDED:
        return moved.exclude()
    return replace(moved, accepted=False) if version.state == State.UNCHECKED else moved


def _by_number(grid: MarkFile) -> dict[int, MarkedStop]:
    return {stop.number: stop for stop in grid.stops}


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns
