"""What commands say on the terminal. Users' text is never markup or a control code."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from plosive._types import Progress, no_progress


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr)


def complain(message: str) -> None:
    """One line on standard error about something that failed."""
    say(f"plosive: {message}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """An aligned table on standard output."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(name)), overflow="fold") for name in header)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return

    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # Rows then scroll above the bar.
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=printable(stage), completed=done, total=total
        )
