"""What the public functions take as audio: files, folders, samples and parselmouth's `Sound`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from numpy.typing import ArrayLike

from plosive._errors import PlosiveError, UsageError
from plosive._types import Progress, StrPath
from plosive.batch.run import Runner
from plosive.detection.threads import one_thread
from plosive.io.finding import AudioFile, find_audio
from plosive.io.problems import Problems
from plosive.speech.audio import Recording, open_source


@runtime_checkable
class Sound(Protocol):
    """What we use of a `parselmouth.Sound`. `values` is `(channels, n)`, from `xmin` seconds."""

    values: Any
    sampling_frequency: float
    xmin: float
    name: str | None


Source: TypeAlias = StrPath | Iterable[StrPath] | Sound | Iterable[Sound] | ArrayLike


@dataclass(frozen=True)
class Single:
    """One recording that the caller named or holds. What is wrong with it is raised at once.

    `name` is for the column `file`. `origin` is the time of the first sample, in seconds.
    """

    audio: StrPath | ArrayLike
    sample_rate: int | None = None
    name: str | None = None
    origin: float = 0.0

    @property
    def path(self) -> Path | None:
        return Path(self.audio) if isinstance(self.audio, str | PathLike) else None

    @contextmanager
    def open(self, channel: int | None) -> Iterator[Recording]:
        with one_thread(), open_source(self.audio, self.sample_rate, channel) as audio:
            yield audio

    def placed(self, rows: Iterable[Any], *times: str) -> list[Any]:
        """The rows with their file, and with the fields `times` on the recording's own clock."""
        if self.name is None and not self.origin:
            return list(rows)

        def shifted(row: Any) -> dict[str, float]:
            own = ((name, getattr(row, name)) for name in times if self.origin)
            return {name: round(time + self.origin, 9) for name, time in own if time is not None}

        return [replace(row, file=self.name, **shifted(row)) for row in rows]


@dataclass(frozen=True)
class Corpus:
    """The recordings in some folders and files. A bad one is a warning, and the rest go on."""

    files: Sequence[AudioFile]
    runner: Runner

    def gather(self, work: Callable[[AudioFile], Iterable[Any]]) -> list[Any]:
        """The rows of `work` for every recording, each with its file. Raises if all fail."""
        with self.runner.problems as problems:
            results = list(self.runner.run(work, self.files))
            if not results:
                raise problems.fatal()
        return [replace(row, file=file.name) for file, rows in results for row in rows]


def resolve(
    source: Source, sample_rate: int | None, jobs: int, scheduler: str | None, progress: Progress
) -> Corpus | list[Single]:
    """Tell which kind of audio a public function was given. The arguments are `detect`'s."""
    if jobs < 0:
        raise UsageError(f"jobs is a number of processes, or 0 for one on each core, not {jobs}")
    first, items = _peek(source)
    if not isinstance(first, str | PathLike):
        if scheduler is not None:
            raise UsageError("a cluster reads files, so give paths with scheduler")
        if isinstance(first, Sound):
            return [_from_sound(sound, sample_rate) for sound in items]
        if first is None and sample_rate is None:
            raise PlosiveError("no recordings were given")
        return [Single(source, sample_rate)]  # type: ignore[arg-type]
    if sample_rate is not None:
        raise UsageError("sample_rate is for arrays; a file states its own rate")
    if first is source and scheduler is None and not Path(first).is_dir():
        return [Single(first, name=fspath(first))]
    paths = list(items)
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise UsageError("give a list of paths or a list of Sounds, not a mixture")
    found, problems = find_audio(paths), Problems()
    for problem in found.problems:
        problems.add(problem)
    if not found.files:
        raise problems.fatal()
    return Corpus(found.files, Runner(problems, jobs, scheduler, progress))


def _peek(source: Any) -> tuple[Any, Iterable[Any]]:
    """The first item of a source, or None, and all its items. A generator loses none."""
    if isinstance(source, str | PathLike | Sound) or not isinstance(source, Iterable):
        return source, [source]
    items = iter(source) if getattr(source, "ndim", 1) else iter([source])
    first = next(items, None)
    return first, chain([first], items)


def _from_sound(sound: object, sample_rate: int | None) -> Single:
    if not isinstance(sound, Sound):
        raise UsageError("give a list of paths or a list of Sounds, not a mixture")
    if sample_rate is not None:
        raise UsageError("sample_rate is for arrays; a Sound states its own rate")
    # Praat stores the period, so a rate may come back a hair off.
    return Single(sound.values.T, round(sound.sampling_frequency), sound.name or None, sound.xmin)
