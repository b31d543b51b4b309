"""CSV and its kin, and the sheets of workbooks, as people and spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.text import MIB, lines_of, quoted, read_text
from plosive.io.tiers import loosely

MAX_TABLE_BYTES = 128 * MIB

_READABLE_WORKBOOKS = (".xlsx", ".xlsm")
# In order of preference, since a comma may also be a decimal mark.
_SEPARATORS = "\t;|,"
_SAMPLED_ROWS = 200
_CELLS_IN_A_BLOCK = 250_000
_SEPARATOR_HINT = re.compile(r'"?sep=([\t;|,])"?[\t;|,]*(?=\n)')

_SPACED_DECIMALS = re.compile(r" *-?\d++,\d++(?: ++-?\d++,\d++)++")
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?")
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+−]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_HUNDREDS = re.compile(r"[-+−]?[1-9]\d\d")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d*)?")


class Row(NamedTuple):
    """The cells of one record, without surrounding spaces, and the line on which it starts."""

    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Delimited:
    """A table whose rows are all as wide as its header.

    If the file has no header, `has_header` is false and the columns are named "1", "2" and so on.
    `decimal_mark()` is that of the whole file, or "" if its numbers leave that in doubt.
    """

    source: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    separator: str
    has_header: bool
    decimal_mark: Callable[[], str]

    def find(self, *names: str) -> int | None:
        """The index of the first of `names` that heads a column, whatever its case or spacing."""
        loose = [_column_key(name) for name in self.header]
        for name in names:
            exact = [i for i, own in enumerate(self.header) if own == name]
            matches = exact or [i for i, own in enumerate(loose) if own == _column_key(name)]
            if len(matches) > 1:
                raise PlosiveError(f"{self.source}: several columns are named {name!r}; rename one")
            if matches:
                return matches[0]
        return None

    def column(self, *names: str) -> int:
        """Like `find`, but a missing column is an error that lists those present."""
        index = self.find(*names)
        if index is None:
            present = ", ".join(map(quoted, self.header[:20])) + ", …" * (len(self.header) > 20)
            raise PlosiveError(f"{self.source}: no column {names[0]!r}; columns present: {present}")
        return index

    def number(self, row: Row, column: int) -> float:
        """The finite number in a cell, with a decimal point or comma."""
        cell = row.cells[column]
        if (unclear := _DECIMAL_OR_THOUSANDS.fullmatch(cell)) and unclear[1] != self.decimal_mark():
            cause = "could be a decimal or thousands; save numbers without thousands separators"
            raise self.error(row, column, f"{quoted(cell)} {cause}")
        value = _parse_number(cell)
        if value is None:
            cause = f"{quoted(cell)} is not a number" if cell else "empty, but a number is needed"
            raise self.error(row, column, cause)
        return value

    def error(self, row: Row, column: int, cause: str) -> PlosiveError:
        """An error that names the file, the line and the column."""
        name = quoted(self.header[column]) if self.header[column] else column + 1
        return PlosiveError(f"{self.source}: line {row.line}, column {name}: {cause}")


def read_delimited(
    path: StrPath, *, refuse_totals: bool = True, encoding: str | None = None
) -> Delimited:
    """Read a table, finding its separator and passing over titles, blank rows and blank columns."""
    blocks = list(read_blocks(path, refuse_totals=refuse_totals, encoding=encoding))
    return replace(blocks[0], rows=tuple(row for block in blocks for row in block.rows))


def is_workbook(path: StrPath) -> bool:
    """Whether the name of a file says that it is a spreadsheet's own, and not text."""
    return Path(path).suffix.lower() in (*_READABLE_WORKBOOKS, ".xls", ".ods", ".numbers")


def read_blocks(
    path: StrPath, *, refuse_totals: bool = True, encoding: str | None = None
) -> Iterator[Delimited]:
    """The table of `read_delimited` as one or more blocks of rows, which take far less memory."""
    source, (text, separator) = str(path), _text_and_separator(path, encoding)
    read_rows = _row_reader(text, separator, source)
    decimal_mark = cache(
        lambda: "." if is_workbook(path) else _decimal_mark(read_rows(), separator)
    )

    rows = _without_totals(read_rows(), source) if refuse_totals else read_rows()
    head = _take(rows, _SAMPLED_ROWS)
    if has_header := _is_header(head[0], head[1:]):
        header = head.pop(0).cells
    else:
        header = tuple(str(number + 1) for number in range(len(head[0].cells)))
    block = head + _take(rows)
    yield Delimited(source, header, tuple(block), separator, has_header, decimal_mark)
    while block := _take(rows):
        yield Delimited(source, header, tuple(block), separator, has_header, decimal_mark)


def _text_and_separator(path: StrPath, encoding: str | None) -> tuple[str, str]:
    if Path(path).suffix.lower() in _READABLE_WORKBOOKS:
        from plosive.io.workbooks import sheet_as_csv

        return sheet_as_csv(path, limit=MAX_TABLE_BYTES), ","
    if is_workbook(path):
        raise PlosiveError(f"{path}: a workbook of another kind; save it as .xlsx or CSV")
    text = read_text(path, limit=MAX_TABLE_BYTES, encoding=encoding)
    if hint := _SEPARATOR_HINT.match(text):
        return text[hint.end() :], hint[1]
    return text, _find_separator(text)


def _take(rows: Iterator[Row], most: int | None = None) -> list[Row]:
    """The next block of rows; or the next `most`, if they are not very wide."""
    taken, room = [], _CELLS_IN_A_BLOCK * (1 if most is None else 8)
    for row in islice(rows, most):
        taken.append(row)
        if (room := room - len(row.cells)) <= 0:
            break
    return taken


def _row_reader(text: str, separator: str, source: str) -> Callable[[], Iterator[Row]]:
    """A function that goes through the rows below the titles, without the blank columns."""
    head = _take(_records(text, separator, source), _SAMPLED_ROWS)
    if not head:
        raise PlosiveError(f"{source}: the table is empty")
    titles = _count_titles(head)
    first, *others = head[titles:]
    if separator in " \t" and {len(row.cells) for row in others} == {len(first.cells) + 1}:
        first = Row(first.line, ("", *first.cells))  # R gives its row names no heading.

    def all_columns() -> Iterator[Row]:
        below = islice(_records(text, separator, source), titles + 1, None)
        return _rectangle(first, below, source)

    blank = set(range(len(first.cells)))
    for row in all_columns():
        if not (blank := {column for column in blank if not row.cells[column]}):
            return all_columns
    used = [column for column in range(len(first.cells)) if column not in blank]
    return lambda: (Row(line, tuple(cells[c] for c in used)) for line, cells in all_columns())


def _without_totals(rows: Iterable[Row], source: str) -> Iterator[Row]:
    """Refuse a last row that is the only one named Total."""
    count, totals, last_is_total = 0, 0, False
    for row in rows:
        last_is_total = row.cells[0].casefold() == "total"
        count, totals = count + 1, totals + last_is_total
        yield row
    if last_is_total and totals == 1 < count:
        raise PlosiveError(f"{source}: line {row.line} is a row of totals; remove it")


def _decimal_mark(rows: Iterable[Row], separator: str) -> str:
    """The mark of the first number that leaves no doubt; else the usual one, if that is safe."""
    marks, unclear, hundreds = set(), set(), set()
    for row in rows:
        for column, cell in enumerate(row.cells):
            if number := _DECIMAL_OR_THOUSANDS.fullmatch(cell):
                marks.add(number[1])
                unclear.add(column)
            elif number := _DECIMAL.fullmatch(cell):
                return number[1]
            elif (number := _GROUPED.fullmatch(cell)) and number[2] in ".,":
                return "," if number[2] == "." else "."
            elif _HUNDREDS.fullmatch(cell):
                hundreds.add(column)
    # Below 980, 1.020 is more likely a thousand and twenty.
    if unclear & hundreds:
        return ""
    return "," if separator == ";" and "," in marks else "."


def is_number(cell: str) -> bool:
    """Whether a cell holds a finite number in any spelling that `Delimited.number` knows."""
    return _parse_number(cell) is not None


def _parse_number(cell: str) -> float | None:
    if not _NUMERIC.fullmatch(cell):
        return None
    cell = cell.replace("−", "-")
    grouped = _GROUPED.fullmatch(cell)
    if grouped and not _DECIMAL_OR_THOUSANDS.fullmatch(cell):
        cell = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _records(text: str, separator: str, source: str, *, strict: bool = True) -> Iterator[Row]:
    lines = (line.strip() + "\n" if separator == " " else line for line in lines_of(text, source))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            cells = tuple(map(str.strip, record))
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise PlosiveError(f"{source}: line {line}: check the quotes: {error}") from error


def _find_separator(text: str) -> str:
    """The one that splits most rows into the same number of cells; spaces only for numbers."""

    widths = {}

    def agreement(separator: str) -> float:
        rows = list(islice(_records(text[:MIB], separator, "", strict=False), _SAMPLED_ROWS))
        widths[separator] = width = _usual_width(rows) if rows else 1
        if width == 1:
            return 0
        if separator == " " and not any(map(is_number, rows[-1].cells)):
            return 0
        return sum(len(row.cells) == width for row in rows) / len(rows)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    # Rows that leave off their last cells lower a score, but commas in numbers must not win.
    best = next(s for s in _SEPARATORS if scores[s] >= 0.6 * max(scores.values()))
    # Decimal commas cannot double the cells, so then the other mark stands within a cell.
    if scores[","] > scores[best] and widths[","] > 2 * widths[best]:
        best = ","
    # In "1,5 2,5" the commas are decimal marks.
    if best == "," and _SPACED_DECIMALS.fullmatch(text[-MIB:].rstrip().rpartition("\n")[2]):
        return " "
    return best if scores[best] else " " if agreement(" ") > 0.5 else ","


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows[:_SAMPLED_ROWS])
    return max(widths, key=lambda width: (widths[width], width))


def _count_titles(rows: list[Row]) -> int:
    """How many rows stand above the table: comments, and rows that fill few of its columns."""
    filled = [sum(map(bool, row.cells)) for row in rows[:_SAMPLED_ROWS]]
    usual = sorted(filled)[len(filled) // 2]
    for index, (row, below) in enumerate(pairwise(rows[:_SAMPLED_ROWS])):
        is_title = (
            (filled[index] == 1 < usual and any(row.cells[:1] + row.cells[2:]))
            or 2 * max(filled[index : index + 2]) <= usual
            or (filled[index] < filled[index + 1] and not any(map(is_number, below.cells)))
            or (row.cells[0].startswith("#") and len(row.cells) != len(below.cells))
        )
        if not is_title or all(map(is_number, filter(None, row.cells))):
            return index
    return 0


def _rectangle(first: Row, below: Iterable[Row], source: str) -> Iterator[Row]:
    """Pad the rows that are shorter than the first, and refuse those that are longer."""
    width = len(first.cells)
    for count, row in enumerate(chain([first], below)):
        line, cells = row
        if len(cells) == width:
            yield row
        elif any(cells[width:]):
            raise PlosiveError(
                f"{source}: line {line} has {len(cells)} cells, but line {first.line} has {width}"
            )
        elif width * count > MAX_TABLE_BYTES:
            raise PlosiveError(
                f"{source}: line {first.line} has far more cells than the other rows"
            )
        else:
            yield Row(line, cells[:width] + ("",) * (width - len(cells)))


def _is_header(first: Row, below: list[Row]) -> bool:
    """A header has no numbers, or has text above a column of them, or counts its columns from 0."""
    numbers = [cell for cell in first.cells if is_number(cell)]
    if not numbers or (len(numbers) > 2 and numbers == [str(n) for n in range(len(numbers))]):
        return True
    return bool(below) and any(
        name and not is_number(name) and all(is_number(row.cells[column]) for row in below)
        for column, name in enumerate(first.cells)
    )


def _column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", loosely(name))
