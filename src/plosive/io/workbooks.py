"""Excel's .xlsx files, through openpyxl, which is loaded only when one is read or written."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.problems import recorded_warnings
from plosive.io.text import MIB, quoted, read_bytes

_ROWS_IN_A_SHEET = 2**20
# A sheet's XML is about this many times the size of the same table as CSV.
_MARKUP = 8
# Excel spells what XML cannot hold as _x0001_, so text that looks like that is escaped too.
_UNSPELLABLE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook_bytes(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A workbook in which text is never a formula. Rows past Excel's limit go to more sheets."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(sheet: Any, value: str | float | None) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        text = WriteOnlyCell(sheet, _UNSPELLABLE.sub(lambda c: f"_x{ord(c[0]):04X}_", value))
        # The format keeps it text when someone edits the cell.
        text.data_type, text.number_format = "s", "@"
        return text

    book, remaining = Workbook(write_only=True), iter(rows)
    while (first := list(islice(remaining, 1))) or not book.worksheets:
        sheet = book.create_sheet(f"plosive {len(book.worksheets) + 1}".removesuffix(" 1"))
        sheet.freeze_panes = "A2"
        for row in chain([header], first, islice(remaining, _ROWS_IN_A_SHEET - 2)):
            sheet.append([cell(sheet, value) for value in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def sheet_as_csv(path: StrPath, *, limit: int) -> str:
    """The first visible sheet that holds anything, with a line for each row."""
    data = io.BytesIO(read_bytes(path, limit=limit))
    try:
        if sum(part.file_size for part in ZipFile(data).infolist()) > _MARKUP * limit:
            raise PlosiveError(f"{path}: holds more than the limit of {limit // MIB} MiB")
        with recorded_warnings():  # They concern styles and the like, which saving would lose.
            (name, rows), *others = _filled_sheets(data) or [("", [])]
    except PlosiveError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        cause = "not an .xlsx workbook, or damaged or protected by a password"
        raise PlosiveError(f"{path}: {cause}; save its sheet as CSV") from error
    if others:
        warnings.warn(f"{path}: only its first sheet, {quoted(name)}, was read", stacklevel=1)
    width, text = max(map(len, rows), default=0), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        row and row + [""] * (width - len(row)) for row in rows
    )
    return text.getvalue()


def _filled_sheets(file: io.BytesIO) -> list[tuple[str, list[list[str]]]]:
    """The name and the rows of the first, and the names of the others."""
    from openpyxl import load_workbook

    sheets: list[tuple[str, list[list[str]]]] = []
    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
        rows = (_trimmed([_as_shown(cell) for cell in row]) for row in sheet.iter_rows())
        kept = [] if sheets else list(rows)
        if sheet.sheet_state == "visible" and any(chain(kept, rows)):
            sheets.append((sheet.title, kept))
    return sheets


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # A code such as 007 is the number 7 in the format 000.
        digits = len(cell.number_format) * (set(cell.number_format) == {"0"})
        return f"{value:.15g}".zfill(digits)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else " ".join(str(value).splitlines()).strip()
