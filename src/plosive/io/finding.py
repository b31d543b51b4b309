"""From the paths that a user names to the audio files that they mean."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from plosive._types import StrPath
from plosive.io.journal import DECODED, digest_of, versions_of

_SOUND = frozenset(
    {".wav", ".wave", ".bwf", ".w64", ".rf64", ".flac", ".sph", ".nist", ".mp3", ".ogg", ".oga"}
    | {".opus", ".aif", ".aiff", ".aifc", ".au", ".caf", ".snd", ".mp2", ".gsm", ".voc", ".paf"}
    | {".ircam", ".sf", ".svx", ".8svx", ".avr", ".pvf", ".sds", ".wve"}
)
# Other programs cannot open these, so a converted copy often lies beside one and is taken instead.
_OFTEN_CONVERTED = frozenset(
    {".m4a", ".aac", ".wma", ".amr", ".3gp", ".mka", ".wv", ".wv1", ".wv2"}
    | {".webm", ".mp4", ".m4v", ".mov", ".mkv", ".avi", ".wmv", ".mts", ".m2ts", ".mpg", ".mpeg"}
)
LOSSY = _OFTEN_CONVERTED | {".mp3", ".mp2", ".opus", ".ogg", ".oga"}
AUDIO_SUFFIXES = _SOUND | _OFTEN_CONVERTED


@dataclass(frozen=True)
class AudioFile:
    """`name` is the path as given or as found; `relative` is its place below all that was given.

    `labels` is its label file, where a command has looked for one. `name` is relative to
    the folder `base`, by default the working one.
    """

    name: str
    relative: Path
    labels: Path | None = None
    base: Path = Path()

    @property
    def path(self) -> Path:
        return self.base / self.name

    def absolute(self) -> "AudioFile":
        """The same file for a process with another working folder."""
        return replace(self, labels=self.labels and self.labels.absolute(), base=Path.cwd())

    def __str__(self) -> str:
        return self.name


@dataclass
class Found:
    """The audio; a line for each path that gave none; the other files."""

    files: list[AudioFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)


def find_audio(paths: StrPath | Iterable[StrPath]) -> Found:
    """Files in the order given, and folders in depth by name. Each file is listed once.

    A file that is named counts as audio whatever its extension.
    """
    given = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    found = Found()
    names: dict[Path, str] = {}
    roots = []
    for path in given:
        if not os.path.exists(path):  # noqa: PTH110, as Path.exists raises for some names
            found.problems.append(f"{path}: no such file or folder")
            continue
        is_folder = Path(path).is_dir()
        roots.append(_absolute(path) if is_folder else _absolute(path).parent)
        below = _audio_below(path, found) if is_folder else [path]
        if not below:
            found.problems.append(f"{path}: no audio files in this folder")
        for name in below:
            names.setdefault(_absolute(name), name)
    shared = _shared_parts(roots)
    found.files = [
        AudioFile(name, Path(*path.parts[shared or 1 :])) for path, name in names.items()
    ]
    return found


def files_below(folder: str, report: Callable[[str], None]) -> Iterator[str]:
    """Every file in depth, by name, except hidden ones such as the `._` twins that macOS makes."""
    visited = set()
    for parent, folders, files in os.walk(
        folder,
        onerror=lambda error: report(f"{error.filename}: cannot read: {error.strerror}"),
        followlinks=True,
    ):
        # A link may lead back to a folder above it.
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if not name.startswith("."):
                yield os.path.join(parent, name)  # noqa: PTH118, as Path would drop a "./"


def _audio_below(folder: str, found: Found) -> list[str]:
    paths = {name: Path(name) for name in files_below(folder, found.problems.append)}
    if any(path.suffix.lower() in LOSSY for path in paths.values()):
        sources = {path.resolve() for path in paths.values() if path.suffix.lower() in LOSSY}
        paths = {name: path for name, path in paths.items() if not _is_decoded(path, sources)}
    copies = {(p.parent, p.stem) for p in paths.values() if p.suffix.lower() in _SOUND}
    audio = []
    for name, path in paths.items():
        suffix = path.suffix.lower()
        if suffix in _SOUND or (
            suffix in _OFTEN_CONVERTED and (path.parent, path.stem) not in copies
        ):
            audio.append(name)
        else:
            found.passed_over.append(path)
    return audio


def _is_decoded(path: Path, sources: set[Path]) -> bool:
    """Whether we wrote this WAV for Praat, from a recording that is in the batch already."""
    origins = versions_of(path) if path.suffix == ".wav" else {}
    # After the corpus has moved, the source still lies beside it.
    ours = {
        digest
        for digest, (recording, stamp) in origins.items()
        if stamp == DECODED
        and {Path(recording), path.resolve().with_name(Path(recording).name)} & sources
    }
    return bool(ours) and digest_of(path) in ours


def _shared_parts(folders: list[Path]) -> int:
    levels = zip(*(folder.parts for folder in folders), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100, as links keep the name the user knows
