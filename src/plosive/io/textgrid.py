"""Praat TextGrids: every form is read, and the long text form is written."""

import math
import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import replace

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.text import decode, quoted, read_bytes
from plosive.io.tiers import MAX_ANNOTATION_BYTES, Annotation, Mark, Tier, in_order, separated

_BINARY = b"ooBinaryFile"
_CHRONOLOGICAL = "Praat chronological TextGrid text file"

# Praat heeds strings, numbers and <flags>. Comments and other words, as in `xmin =`, are padding.
_TOKEN = re.compile(
    r"""(?: [\s=]++ | ![^\n]*+ | \[[ \d]{0,20}\] | (?!"|[-+]?\.?\d|<\w+>)[^\s=]++ )*+
        (?: (?P<string>"[^"]*(?:""[^"]*)*")
          | (?P<number>[-+]?\.?\d[^\s!]*)
          | (?P<flag><\w+>)
          | (?P<unclosed>") )""",
    re.VERBOSE,
)
# A whole interval or point as Praat itself lays it out, in the long or the short form.
_TIME, _LABEL = r"(\d{1,9}+(?:\.\d++)?+)\s++", r'"([^"]*+(?:""[^"]*+)*+)"'
_INTERVAL = re.compile(
    rf"\s++(?:intervals \[\d++\]:\s++xmin = )?{_TIME}(?:xmax = )?{_TIME}(?:text = )?{_LABEL}"
)
_POINT = re.compile(
    rf"\s++(?:points \[\d++\]:\s++number = )?(?={_TIME}){_TIME}(?:mark = )?{_LABEL}"
)


def read_textgrid(path: StrPath, encoding: str | None = None) -> Annotation:
    """The tiers as Praat finds them, with the intervals that have no label."""
    return parse_textgrid(read_bytes(path, limit=MAX_ANNOTATION_BYTES), str(path), encoding)


def parse_textgrid(data: bytes, source: str, encoding: str | None = None) -> Annotation:
    """Like `read_textgrid`, for the contents of the file `source`."""
    if data.startswith(_BINARY):
        return _read_by_tier(_BinaryValues(data, source, len(_BINARY)), source)
    text = decode(data, source, encoding)
    if "ooTextFile" not in text[:1000] and _CHRONOLOGICAL not in text[:1000]:
        raise PlosiveError(f"{source}: not a TextGrid: Praat's header is missing")
    values = _TextValues(text, source)
    if values.string() == _CHRONOLOGICAL:
        return _read_by_time(values, source)
    return _read_by_tier(values, source)


def format_textgrid(annotation: Annotation) -> str:
    """The long text form, to be saved as UTF-8.

    Praat wants intervals that tile the annotation's span, so gaps are filled, labels that
    overlap get tiers of their own, and the span grows to hold every label.
    """
    return "".join(textgrid_lines(annotation))


def textgrid_lines(annotation: Annotation) -> Iterator[str]:
    """`format_textgrid` piece by piece, for the TextGrid of many hours."""
    tiers = [layer for tier in annotation.tiers for layer in separated(tier)]
    labelled = [[m for m in tier.marks if m.label or tier.points] for tier in tiers]
    start = min([annotation.start, *(marks[0].start for marks in labelled if marks)])
    end = max([annotation.end, *(marks[-1].end for marks in labelled if marks)])
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
    # The space that ends a line is Praat's, and some readers of TextGrids count on it.
    yield f"xmin = {_number(start)} \nxmax = {_number(end)} \ntiers? <exists> \n"
    yield f"size = {len(tiers)} \nitem []: \n"
    for number, tier in enumerate(tiers, 1):
        yield f"    item [{number}]:\n"
        yield from _tier_lines(tier, start, end)


# Reading. The text and binary forms differ only in how they spell values.


class _TextValues:
    """The values of the long, short and chronological text forms."""

    def __init__(self, text: str, source: str) -> None:
        self._text = text
        self._source = source
        self._position = 0
        self._continue_at(0)

    def tidy_marks(self, points: bool) -> list[Mark]:
        """The next marks, as far as Praat laid them out. That is several times faster to read."""
        pattern, end = _POINT if points else _INTERVAL, self._end
        marks: list[Mark] = []
        while match := pattern.match(self._text, end):
            first, last = float(match[1]), float(match[2])
            if last < first:
                break
            marks.append(Mark(first, last, match[3].replace('""', '"')))
            end = match.end()
        self._continue_at(end)
        return marks

    def at_end(self) -> bool:
        return self._next is None

    def has_mark(self, due: int) -> bool:
        """Whether a mark follows. A count that was edited may say that none is `due`."""
        return due > 0 if self._next is None else self._next.lastgroup == "number"

    def has_tier(self, due: int) -> bool:
        """Likewise for a tier."""
        name = self._next and self._next["string"]
        return due > 0 or name in ('"IntervalTier"', '"TextTier"')

    def string(self) -> str:
        return self._take("string", "text in quotes")[1:-1].replace('""', '"')

    def class_name(self) -> str:
        return self.string()

    def exists(self) -> bool:
        return self._take("flag", "<exists>") == "<exists>"

    def time(self) -> float:
        token = self._take("number", "a time")
        try:
            if math.isfinite(value := float(token)):
                return value
        except ValueError:
            pass
        raise self.error(f"{quoted(token)} is not a time such as 1.25")

    def count(self) -> int:
        token = self._take("number", "a count")
        if not token.isdecimal() or len(token) > 18:
            raise self.error(f"{quoted(token)} is not a count")
        return int(token)

    def error(self, cause: str) -> PlosiveError:
        line = self._text.count("\n", 0, self._position) + 1
        return PlosiveError(f"{self._source}: line {line}: {cause}")

    def _take(self, kind: str, wanted: str) -> str:
        token = self._next
        if token is None:
            raise PlosiveError(f"{self._source}: truncated: it ends where {wanted} should follow")
        group = token.lastgroup or 0
        self._position = token.start(group)
        if group != kind:
            raise self.error(f"expected {wanted}, found {quoted(token[group])}")
        self._continue_at(token.end())
        return token[group]

    def _continue_at(self, end: int) -> None:
        self._end = end
        self._next = _TOKEN.match(self._text, end)


class _BinaryValues:
    """The values of the binary form, from byte `position` on."""

    def __init__(self, data: bytes, source: str, position: int) -> None:
        self._data = data
        self._source = source
        self._position = position

    def at_end(self) -> bool:
        return self._position == len(self._data)

    def has_mark(self, due: int) -> bool:
        return due > 0

    has_tier = has_mark

    def string(self) -> str:
        length = self._integer(2)
        if length != 0xFFFF:
            return self._take(length).decode("latin-1")
        # UTF-16 follows. Its length counts characters, and some of those take two units.
        units = bytearray()
        for _ in range(self._integer(2)):
            units += self._take(2)
            if 0xD8 <= units[-2] <= 0xDB:
                units += self._take(2)
        return units.decode("utf-16-be", errors="replace")

    def class_name(self) -> str:
        return self._take(self._integer(1)).decode("latin-1")

    def exists(self) -> bool:
        return bool(self._integer(1))

    def time(self) -> float:
        value: float = struct.unpack(">d", self._take(8))[0]
        if not math.isfinite(value):
            raise self.error(f"{value} is not a time")
        return value

    def count(self) -> int:
        return self._integer(4)

    def error(self, cause: str) -> PlosiveError:
        return PlosiveError(f"{self._source}: byte {self._position}: {cause}")

    def _integer(self, size: int) -> int:
        return int.from_bytes(self._take(size))

    def _take(self, size: int) -> bytes:
        self._position += size
        if self._position > len(self._data):
            raise PlosiveError(f"{self._source}: truncated: it ends in the middle of a tier")
        return self._data[self._position - size : self._position]


def _read_by_tier(values: _TextValues | _BinaryValues, source: str) -> Annotation:
    if (kind := values.class_name()) != "TextGrid":
        raise PlosiveError(f"{source}: holds a Praat {quoted(kind)}; save the TextGrid on its own")
    start, end = values.time(), values.time()
    tiers: list[Tier] = []
    size = values.count() if values.exists() else 0
    while values.has_tier(size - len(tiers)):
        tier = _read_tier_head(values)
        count = values.count()
        marks = values.tidy_marks(tier.points) if isinstance(values, _TextValues) else []
        while values.has_mark(count - len(marks)):
            marks.append(_read_mark(values, tier))
        _check_size(count, len(marks), f"{source}: tier {quoted(tier.name)}")
        tiers.append(replace(tier, marks=in_order(marks)))
    _check_size(size, len(tiers), f"{source}: the list of tiers")
    return Annotation(tuple(tiers), start, end, source)


def _check_size(size: int, found: int, what: str) -> None:
    if size != found:
        cause = f"says size = {size}, but the count is {found}"
        warnings.warn(f"{what} {cause}; all were read, though Praat needs it right", stacklevel=1)


def _read_by_time(values: _TextValues, source: str) -> Annotation:
    start, end = values.time(), values.time()
    heads = [_read_tier_head(values) for _ in range(values.count())]
    marks: list[list[Mark]] = [[] for _ in heads]
    while not values.at_end():
        number = values.count()
        if not 1 <= number <= len(heads):
            raise values.error(f"there is no tier {number}")
        marks[number - 1].append(_read_mark(values, heads[number - 1]))
    tiers = (replace(head, marks=in_order(own)) for head, own in zip(heads, marks, strict=True))
    return Annotation(tuple(tiers), start, end, source)


def _read_tier_head(values: _TextValues | _BinaryValues) -> Tier:
    kind = values.class_name()
    if kind not in ("IntervalTier", "TextTier"):
        raise values.error(f"expected IntervalTier or TextTier, found {quoted(kind)}")
    name, _start, _end = values.string(), values.time(), values.time()
    return Tier(name, (), points=kind == "TextTier")


def _read_mark(values: _TextValues | _BinaryValues, tier: Tier) -> Mark:
    start = values.time()
    end = start if tier.points else values.time()
    if end < start:
        raise values.error(f"an interval ends at {end} s, before its start at {start} s")
    return Mark(start, end, values.string())


# Writing


def _tier_lines(tier: Tier, start: float, end: float) -> Iterator[str]:
    marks = tier.marks if tier.points else list(_tiled(tier, start, end))
    yield (
        f'        class = "{"TextTier" if tier.points else "IntervalTier"}" \n'
        f"        name = {_string(tier.name)} \n"
        f"        xmin = {_number(start)} \n"
        f"        xmax = {_number(end)} \n"
        f"        {'points' if tier.points else 'intervals'}: size = {len(marks)} \n"
    )
    for number, mark in enumerate(marks, 1):
        if tier.points:
            yield (
                f"        points [{number}]:\n"
                f"            number = {_number(mark.start)} \n"
                f"            mark = {_string(mark.label)} \n"
            )
        else:
            yield (
                f"        intervals [{number}]:\n"
                f"            xmin = {_number(mark.start)} \n"
                f"            xmax = {_number(mark.end)} \n"
                f"            text = {_string(mark.label)} \n"
            )


def _tiled(tier: Tier, start: float, end: float) -> Iterator[Mark]:
    reached = start
    for mark in tier.marks:
        left, right = max(mark.start, reached), min(mark.end, end)
        if left >= right:
            continue
        if left > reached:
            yield Mark(reached, left, "")
        yield mark if (left, right) == (mark.start, mark.end) else Mark(left, right, mark.label)
        reached = right
    if reached < end:
        yield Mark(reached, end, "")


def _number(seconds: float) -> str:
    return repr(float(seconds)).removesuffix(".0")


def _string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
