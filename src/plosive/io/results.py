"""Rows of results as CSV and JSON Lines."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Cell: TypeAlias = str | float | None
Row: TypeAlias = Sequence[Cell]

# Spreadsheets run what starts with = + - or @. A lone sign and a plain number are harmless, and
# so is the SAMPA schwa, `@` or `@U`, as long as no operator or bracket follows.
_FORMULA = re.compile(r"\s*(?:=.|[-+](?!\d+(?:\.\d+)?\Z).|@.*[-+*/=&^<>(\[|!])", re.DOTALL)


@dataclass(frozen=True)
class Column:
    """A column of results. Numbers are rounded to `decimals`; `width` is its least on a terminal."""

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


def format_csv(columns: Sequence[Column], rows: Iterable[Row], *, header: bool = True) -> str:
    """CSV in which text that a spreadsheet would run has an apostrophe before it."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(_inert(column.name) for column in columns)
    writer.writerows(
        [
            _inert(cell) if isinstance(cell, str) else column.text(cell)
            for column, cell in zip(columns, row, strict=True)
        ]
        for row in rows
    )
    return text.getvalue()


def format_jsonl(columns: Sequence[Column], rows: Iterable[Row]) -> str:
    """One JSON object on each line, with null for what is missing."""
    records = (
        {column.name: column.value(cell) for column, cell in zip(columns, row, strict=True)}
        for row in rows
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _inert(text: str) -> str:
    # Before Python 3.13, csv leaves a lone carriage return unquoted, and it would start a new row.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text
