"""Rows of results as CSV and JSON Lines."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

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


def csv_lines(
    columns: Sequence[Column], rows: Iterable[Row], *, header: bool = True
) -> Iterator[str]:
    """CSV in which text that a spreadsheet would run has an apostrophe before it."""
    line = csv.writer(_Echo(), lineterminator="\n").writerow
    if header:
        yield line([_inert(column.name) for column in columns])
    for row in rows:
        cells = zip(columns, row, strict=True)
        yield line([_inert(c) if isinstance(c, str) else column.text(c) for column, c in cells])


def jsonl_lines(columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[str]:
    """One JSON object on each line, with null for what is missing."""
    for row in rows:
        record = {column.name: column.value(c) for column, c in zip(columns, row, strict=True)}
        yield json.dumps(record, ensure_ascii=False) + "\n"


class _Echo:
    """A file that makes `csv.writer` return each line, as it returns whatever `write` does."""

    def write(self, line: str) -> str:
        return line


def _inert(text: str) -> str:
    # Before Python 3.13, csv leaves a lone carriage return unquoted, and it would start a new row.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text
