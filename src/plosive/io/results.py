"""The formats of results. A new one is a function and an entry in `FORMATS`."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from plosive._errors import UsageError
from plosive._types import StrPath
from plosive.io.annotations import audacity_lines
from plosive.io.textgrid import textgrid_lines
from plosive.io.tiers import Annotation

Cell: TypeAlias = str | float | None
Row: TypeAlias = Sequence[Cell]

# Spreadsheets run what starts with = + - or @. A lone sign and a plain number are harmless, and
# so is the SAMPA schwa, `@` or `@U`, as long as no operator or bracket follows.
_FORMULA = re.compile(r"\s*(?:=.|[-+](?!\d+(?:\.\d+)?\Z).|@.*[-+*/=&^<>(\[|!])", re.DOTALL)


@dataclass(frozen=True)
class Column:
    """Numbers in it are rounded to `decimals`; on a terminal it is at least `width` wide."""

    name: str
    decimals: int | None = None
    width: int = 0

    def value(self, cell: Cell) -> Cell:
        """`cell` as a plain Python value, with None for what is missing or not finite."""
        if cell is None or isinstance(cell, str):
            return cell
        if not math.isfinite(cell):
            return None
        if self.decimals is not None:
            return round(float(cell), self.decimals) + 0.0  # The sum turns -0.0 into 0.0.
        return int(cell) if hasattr(cell, "__index__") else float(cell)

    def text(self, cell: Cell) -> str:
        """`cell` spelled out, empty if it is missing."""
        value = self.value(cell)
        if isinstance(value, float) and self.decimals is not None:
            return f"{value:.{self.decimals}f}"
        return "" if value is None else str(value)


@dataclass(frozen=True)
class FileFormat:
    """What `--format` calls a format, and the extensions that imply it."""

    name: str
    suffixes: tuple[str, ...]

    @property
    def suffix(self) -> str:
        """The extension that we give to a file."""
        return self.suffixes[0]


@dataclass(frozen=True)
class RowFormat(FileFormat):
    """A format for tables. Its rows can be written as they come, after the `header`."""

    lines: Callable[[Sequence[Column], Iterable[Row]], Iterator[str]]
    header: Callable[[Sequence[Column]], str] | None = None

    def table(self, columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[str]:
        """The header, if the format has one, and the rows."""
        if self.header is not None:
            yield self.header(columns)
        yield from self.lines(columns, rows)


@dataclass(frozen=True)
class WorkbookFormat(FileFormat):
    """A format for tables that is not text, and is written only when all the rows are there."""

    def data(self, columns: Sequence[Column], rows: Iterable[Row]) -> bytes:
        from plosive.io.workbooks import workbook_bytes

        values = ([own.value(c) for own, c in zip(columns, row, strict=True)] for row in rows)
        return workbook_bytes([column.name for column in columns], values)


@dataclass(frozen=True)
class LabelFormat(FileFormat):
    """A format for the marks of one recording. Without `has_tiers`, all share one list."""

    lines: Callable[[Annotation], Iterator[str]]
    has_tiers: bool


Format: TypeAlias = RowFormat | WorkbookFormat | LabelFormat
_Format = TypeVar("_Format", bound=FileFormat)


def choose_format(
    name: str | None, output: StrPath | None, formats: Sequence[_Format]
) -> _Format | None:
    """The one of `formats` that `--format` names, or else that the extension of `output` implies.

    With neither a name nor an extension, it is None.
    """
    if name is not None:
        for format in formats:
            if format.name == name.lower():
                return format
        raise UsageError(f"--format {name}: choose one of {', '.join(f.name for f in formats)}")
    if output is None or not (suffix := Path(output).suffix.lower()):
        return None
    for format in formats:
        if suffix in map(str.lower, format.suffixes):
            return format
    suffixes = ", ".join(format.suffix for format in formats)
    raise UsageError(f"{output}: end the name in one of {suffixes}, or give --format")


def _csv_header(columns: Sequence[Column]) -> str:
    return next(_csv_lines(columns, [[column.name for column in columns]]))


def _csv_lines(columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[str]:
    """CSV in which text that a spreadsheet would run has an apostrophe before it."""
    line = csv.writer(_Echo(), lineterminator="\n").writerow
    for row in rows:
        cells = zip(columns, row, strict=True)
        yield line([_inert(c) if isinstance(c, str) else column.text(c) for column, c in cells])


def _jsonl_lines(columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[str]:
    """One JSON object on each line, with null for what is missing."""
    for row in rows:
        record = {column.name: column.value(c) for column, c in zip(columns, row, strict=True)}
        yield json.dumps(record, ensure_ascii=False) + "\n"


CSV = RowFormat("csv", (".csv",), _csv_lines, _csv_header)
JSONL = RowFormat("jsonl", (".jsonl",), _jsonl_lines)
XLSX = WorkbookFormat("xlsx", (".xlsx",))
TEXTGRID = LabelFormat("textgrid", (".TextGrid",), textgrid_lines, has_tiers=True)
AUDACITY = LabelFormat("audacity", (".txt",), audacity_lines, has_tiers=False)

FORMATS: tuple[Format, ...] = (CSV, JSONL, XLSX, TEXTGRID, AUDACITY)
ROW_FORMATS = tuple(format for format in FORMATS if not isinstance(format, LabelFormat))


class _Echo:
    """A file that makes `csv.writer` return each line, as it returns whatever `write` does."""

    def write(self, line: str) -> str:
        return line


def _inert(text: str) -> str:
    # Before Python 3.13, csv leaves a lone carriage return unquoted, and it would start a new row.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text
