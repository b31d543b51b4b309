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
    target = Path(path)
    scratch = target.parent / f".{os.urandom(6).hex()}.part{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise PlosiveError(f"{path}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def writing_text(path: StrPath) -> Iterator[TextIO]:
    """Like `replacing`, but yield the scratch file, open for UTF-8 with newlines left alone."""
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def refuse_overwrite(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `output` is one of `inputs` under any name."""
    target = Path(output)
    if target.exists() and any(Path(p).exists() and target.samefile(p) for p in inputs):
        raise UsageError(f"{output}: is an input and would be overwritten; choose another output")
