"""Who owns an output file, and writing one whole or not at all.

One rule holds for every output. We replace only an empty file, or one that plosive wrote and
nobody has changed since. `force` lifts that rule, but never for an input or a read-only file.

    output = claim("stops.csv", inputs=recordings, force=force)  # Before the work starts.
    with writing_text(output) as file:
        ...
"""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TextIO

from plosive._errors import PlosiveError, UsageError
from plosive._types import StrPath
from plosive.io import journal
from plosive.io.scratch import clear_scratch, scratch_beside

# On Windows a virus scanner or a search index holds a file for a moment. We wait these seconds.
_WAITS = (0.02, 0.1, 0.4)


class InUse(PlosiveError):
    """Another program has the output open, and Windows then lets nobody replace it."""


@dataclass(frozen=True)
class Output(os.PathLike[str]):
    """A file to be written. It can be passed wherever a path can, and carries `force` along.

    `origin` goes into the journal of `folder`, or by default into the one beside the file.
    `is_input` marks an earlier result that the work also reads, which only we may have changed.
    """

    path: Path
    force: bool = False
    origin: journal.Origin = field(default_factory=journal.Origin)
    folder: Path | None = None
    is_input: bool = False

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def check(self) -> None:
        """Raise if writing would destroy something that plosive cannot make again."""
        if self.path.is_dir():
            raise UsageError(f"{self}: is a folder; name a file to write")
        if self.path.is_file():
            _check_writable(self.path)
            _check_closed(self.path)
        if self.force or not self.path.is_file() or not self.path.stat().st_size:
            return
        # The file is read before the journal, because another run writes them in the other order.
        digest = journal.digest_of(self.path)
        if digest not in (versions := journal.versions_of(self.path)):
            cause = "has been edited" if versions else "was not written by plosive"
            if self.is_input:
                raise PlosiveError(
                    f"{self}: is an input, and {cause}, so it is kept; choose another output"
                )
            raise kept(self.path, cause)


def kept(path: StrPath, cause: str) -> PlosiveError:
    """The error for a file that is not ours to replace."""
    return PlosiveError(
        f"{path}: {cause}, so it is kept; choose another output, or replace it with --force"
    )


def claim(path: StrPath, *, inputs: Iterable[StrPath] = (), force: bool = False) -> Output:
    """Check, before the work starts, that `path` may be written. Nothing is written yet.

    Args:
        path: The file to write.
        inputs: Every file that the work reads. None of them is replaced, under any name.
        force: Replace the file even if it is the user's.

    Returns:
        What to give in place of `path` to the function that writes it.
    """
    output = Output(Path(path), force or (isinstance(path, Output) and path.force))
    with _naming(path):
        if output.path.is_file() and any(_same_file(output.path, other) for other in inputs):
            raise UsageError(f"{path}: is an input and would be overwritten; choose another output")
        output.check()
        nearest = next(p for p in Path(os.path.realpath(path)).parents if p.exists())
        if not nearest.is_dir():
            raise PlosiveError(f"{path}: cannot write: {nearest} is a file, not a folder")
        if not _is_stream(output.path) and not os.access(nearest, os.W_OK):
            raise PlosiveError(f"{path}: cannot write: no permission for the folder {nearest}")
    clear_scratch(nearest)
    return output


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without error.

    `path` is what `claim` returned. A plain path is held to the same rule, without `force`.
    If the file was saved, opened or protected meanwhile, the result goes beside it, and the error
    says where.
    """
    output = path if isinstance(path, Output) else Output(Path(path))
    if output is not path:
        with _naming(path):
            output.check()
    with _naming(path), _scratch_for(output.path) as (scratch, target):
        yield scratch
        if scratch == target:
            return
        digest = journal.digest_of(scratch)
        try:
            output.check()
            # The journal goes first, so that no interruption leaves a file that it does not know.
            journal.record(target, digest, output.origin, output.folder)
            _put_in_place(scratch, target)
        except PlosiveError as error:
            names = (f"{target.stem}.new{n if n > 1 else ''}{target.suffix}" for n in count(1))
            aside = next(p for p in map(target.with_name, names) if not os.path.lexists(p))
            journal.record(aside, digest, output.origin, output.folder)
            _put_in_place(scratch, aside)
            raise PlosiveError(f"{error}; the new result is in {aside}") from None


@contextmanager
def writing_text(path: StrPath) -> Iterator[TextIO]:
    """Like `replacing`, but yield the scratch file, open for text."""
    with replacing(path) as scratch, open_text(scratch) as file:
        yield file


def open_text(path: Path) -> TextIO:
    """Open for writing as UTF-8, with the same newlines on every system."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Like `replacing`, but with no question of ownership: for saving a user's own edits."""
    with _naming(path), _scratch_for(path) as (scratch, target):
        if target.is_file():
            _check_writable(path)
        yield scratch
        if scratch != target:
            _put_in_place(scratch, target)


@contextmanager
def _scratch_for(path: Path) -> Iterator[tuple[Path, Path]]:
    """The file to write and the file that it is to replace, which for a stream are the same."""
    if _is_stream(path):
        yield path, path
        return
    target = Path(os.path.realpath(path))  # A link stays a link.
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_beside(target)
    try:
        # What replaces a private file is private while it is written, too.
        scratch.touch(0o600 if target.exists() else 0o666)
        yield scratch, target
    finally:
        with suppress(OSError):
            scratch.unlink()


def _put_in_place(scratch: Path, target: Path) -> None:
    if target.exists():
        _copy_permissions(target, scratch)
    _patiently(scratch.replace, target)


def _patiently(move: Callable[[Path], object], target: Path) -> None:
    for seconds in _WAITS:
        try:
            move(target)
            return
        except PermissionError:
            time.sleep(seconds)
    cause = "is open in another program, such as Excel, or may not be replaced"
    raise InUse(f"{target}: {cause}; close it, or choose another output")


def _check_closed(path: Path) -> None:
    """Renaming a file to itself changes nothing, and fails just where replacing it would."""
    if os.name == "nt":
        _patiently(path.rename, path)


def _check_writable(path: Path) -> None:
    # Renaming heeds only the folder's permissions, and an administrator has access to everything.
    if not path.stat().st_mode & 0o222:
        raise PlosiveError(
            f"{path}: is read-only, so it is kept; make it writable, or choose another output"
        )


def _copy_permissions(source: Path, target: Path) -> None:
    # Not every file system has groups and modes, and not every user may set them.
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, -1, source.stat().st_gid)
    with suppress(OSError):
        shutil.copymode(source, target)


def _is_stream(path: Path) -> bool:
    """A device or a pipe must be written to, never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _same_file(path: Path, other: StrPath) -> bool:
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlosiveError(f"{path}: cannot write: {error.strerror or error}") from error
