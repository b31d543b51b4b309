"""The one way in which a command gives rows: to standard output or to a file, as they come."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO, TypeAlias

from plosive._errors import UsageError
from plosive._types import StrPath
from plosive.cli.console import printable
from plosive.io.outputs import claim, replacing, writing_text
from plosive.io.results import (
    CSV,
    ROW_FORMATS,
    Column,
    FileFormat,
    Row,
    RowFormat,
    WorkbookFormat,
    choose_format,
)

WriteRows: TypeAlias = Callable[[Iterable[Row]], None]


@contextmanager
def open_rows(
    columns: Sequence[Column],
    *,
    output: StrPath | None = None,
    format: str | FileFormat | None = None,
    inputs: Iterable[StrPath] = (),
    force: bool = False,
) -> Iterator[WriteRows]:
    """Yield a function that writes some rows, each with one cell for each of `columns`.

    With no `output` or `format` they form a table on a terminal, and CSV elsewhere. `output`
    appears only once the block has ended without error, and is claimed with `inputs` and `force`.
    """
    name = format.name if isinstance(format, FileFormat) else format
    chosen = choose_format(name, output, ROW_FORMATS)
    if isinstance(chosen, WorkbookFormat):
        if output is None:
            raise UsageError(f"{chosen.name} needs a file: -o results{chosen.suffix}")
        claimed, rows = claim(output, inputs=inputs, force=force), list[Row]()
        yield rows.extend
        with replacing(claimed) as scratch:
            scratch.write_bytes(chosen.data(columns, rows))
    elif output is not None:
        with writing_text(claim(output, inputs=inputs, force=force)) as file:
            yield _row_writer(columns, chosen or CSV, file)
    elif chosen is None and sys.stdout.isatty():
        yield _TerminalTable(columns).write
    else:
        yield _row_writer(columns, chosen or CSV, None)


def _row_writer(columns: Sequence[Column], format: RowFormat, file: TextIO | None) -> WriteRows:
    def emit(lines: Iterable[str]) -> None:
        # Looked up each time, since a progress bar stands in for standard output while it shows.
        stream = file or sys.stdout
        stream.writelines(lines)
        stream.flush()

    emit(format.table(columns, []))
    return lambda rows: emit(format.lines(columns, rows))


class _TerminalTable:
    """Aligned as well as rows that are printed as they come can be: columns only ever widen."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._widths = [column.width for column in columns]
        self._header = [[printable(column.name) for column in columns]]

    def write(self, rows: Iterable[Row]) -> None:
        lines = [
            [printable(column.text(cell)) for column, cell in zip(self._columns, row, strict=True)]
            for row in rows
        ]
        if not lines:
            return
        lines, self._header = self._header + lines, []
        self._widths = [
            max(width, *(len(line[i]) for line in lines)) for i, width in enumerate(self._widths)
        ]
        for line in lines:
            cells = (
                cell.ljust(width) if column.decimals is None else cell.rjust(width)
                for column, cell, width in zip(self._columns, line, self._widths, strict=True)
            )
            print("  ".join(cells).rstrip())
        sys.stdout.flush()
