"""From a file that someone saved to its text."""

import codecs
import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from plosive._errors import PlosiveError, UsageError
from plosive._types import StrPath

MIB = 1 << 20

_WESTERN = "cp1252"
_UNICODE = ["utf_8", "utf_16"]
_REMEDY = "save it as UTF-8, or give --encoding, such as cp1250 for Polish or cp1251 for Russian"
_LINE = re.compile(r".+\n?|\n")
# A line is taken apart whole, which takes some twenty times its size.
_LONGEST_LINE = 16 * MIB


def read_bytes(path: StrPath, *, limit: int) -> bytes:
    """The contents of a file that is not empty and holds at most `limit` bytes."""
    too_large = PlosiveError(f"{path}: larger than the limit of {limit // MIB} MiB for such a file")
    try:
        if Path(path).stat().st_size > limit:
            raise too_large
        with Path(path).open("rb") as file:
            # A pipe states no size. Asking for the limit is slow on Windows, which reserves it all.
            data = file.read() if Path(path).is_file() else file.read(limit + 1)
    except FileNotFoundError:
        raise PlosiveError(f"{path}: no such file") from None
    except OSError as error:
        raise PlosiveError(f"{path}: cannot read: {error.strerror or error}") from error
    if len(data) > limit:
        raise too_large
    if not data:
        raise PlosiveError(f"{path}: the file is empty")
    return data


def check_encoding(name: str | None) -> str | None:
    """An encoding as a user named it, under Python's name for it."""
    try:
        return None if name is None else codecs.lookup(name).name
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {name}: unknown; name one such as cp1250 or cp1251") from None


def decode(data: bytes, source: StrPath, encoding: str | None = None) -> str:
    """UTF-8, UTF-16 or else `encoding`, with every line ending made a newline.

    The bytes cannot tell one code page from another. So with no `encoding`, text that is not
    Unicode is read as Western European, with a warning.
    """
    from charset_normalizer import from_bytes

    # The first that fits, not the likeliest: IPA looks like noise to a judge of natural language.
    # Its verdict is unused, so it gets a small sample. Every byte is still decoded.
    names = [*_UNICODE, check_encoding(encoding) or _WESTERN]
    matches = from_bytes(data, steps=1, chunk_size=32, threshold=math.inf, cp_isolation=names)
    match = min(matches, key=lambda match: match.encoding not in _UNICODE, default=None)
    if match is None or "\0" in str(match):
        raise PlosiveError(f"{source}: not a text file, or in another encoding; {_REMEDY}")
    if encoding is None and match.encoding == _WESTERN:
        cause = "its encoding is not Unicode, so it was read as Western European"
        warnings.warn(f"{source}: {cause}; if letters come out wrong, {_REMEDY}", stacklevel=1)
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath, *, limit: int, encoding: str | None = None) -> str:
    """The decoded contents of a file of at most `limit` bytes."""
    return decode(read_bytes(path, limit=limit), path, encoding)


def lines_of(text: str, source: StrPath) -> Iterator[str]:
    """The lines of a decoded text, with their newlines, without a copy of the whole."""
    for line in _LINE.finditer(text):
        if line.end() - line.start() > _LONGEST_LINE:
            raise PlosiveError(f"{source}: has a line of over {_LONGEST_LINE // MIB} MiB")
        yield line[0]


def quoted(text: str) -> str:
    """Users' text for a message: in quotes, on one line, and short."""
    return repr(text if len(text) <= 40 else text[:39] + "…")
