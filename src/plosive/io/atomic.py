"""Writing a file whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from plosive._errors import PlosiveError, UsageError
from plosive._types import StrPath


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without error."""
    try:
        if Path(path).is_dir():
            raise UsageError(f"{path}: is a folder; name a file to write")
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # A device or a pipe must be written to, never replaced.
            return
        target = Path(os.path.realpath(path))  # A link stays a link.
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.parent / f".{os.urandom(6).hex()}.part{Path(path).suffix}"
        try:
            yield scratch
            scratch.replace(target)
        finally:
            with suppress(OSError):
                scratch.unlink()
    except OSError as error:
        raise PlosiveError(f"{path}: cannot write: {error.strerror or error}") from error


def open_text(path: Path) -> TextIO:
    """Open for writing as UTF-8, with the same newlines on every system."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def writing_text(path: StrPath) -> Iterator[TextIO]:
    """Like `replacing`, but yield the scratch file, open for text."""
    with replacing(path) as scratch, open_text(scratch) as file:
        yield file


def refuse_overwrite(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `output` is one of `inputs` under any name."""
    target = Path(output)
    if target.exists() and any(Path(p).exists() and target.samefile(p) for p in inputs):
        raise UsageError(f"{output}: is an input and would be overwritten; choose another output")
