"""`plosive.summarize`: the VOT, or another measure, of each group of tokens."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.api.rows import Rows, as_record
from plosive.io.finding import files_below
from plosive.io.journal import versions_of
from plosive.io.results import ROW_FORMATS, XLSX, Cell
from plosive.io.text import check_encoding
from plosive.studies.overlaps import each_token_once
from plosive.studies.summary import VOT, Question, Record, Summary, group_stops, read_stops


def summarize(
    stops: Any,
    *,
    by: str | Sequence[str] | None = None,
    measure: str = VOT,
    max_error: float | None = None,
    takes: str = "all",
    encoding: str | None = None,
) -> Rows[dict[str, Cell]]:
    """Count the tokens of each group, and give the centre and spread of one measure.

    Args:
        stops: What `measure` returned, a pandas table of it, or the path of a table that the
            command wrote, a folder of those, or a list of such paths.
        by: The columns that make the groups, which may be your own. By default "speaker,phone",
            or place and voicing where no phone is known.
        measure: Any column of numbers.
        max_error: Leave out the rows whose error is larger than this many ms.
        takes: Of a word that was repeated, count "all" takes, the "first" or the "last".
        encoding: That of a table which is not Unicode, such as "cp1251".

    Returns:
        One dict for each group. After the columns of `by` it has `tokens`, `no_vot`, `median_ms`,
        the quartiles `q1_ms` and `q3_ms`, `mean_ms`, `sd_ms`, the share `prevoiced` of the tokens
        with a VOT, and the count of `excluded` tokens, which are in none of the others.
        Another measure has its own unit in these names, `no_value`, and no `prevoiced`. A word
        list adds `not_said` and `repeats`, and `max_error` the count of `uncertain` rows.

    Raises:
        PlosiveError: If a table cannot be read or lacks a column.

    Example:
        >>> rows = [{"phone": "b", "vot_ms": vot} for vot in (-80, -60, 10, None)]
        >>> (group,) = summarize(rows, by="phone")
        >>> group["tokens"], group["no_vot"], group["median_ms"]
        (4, 1, -60.0)
    """
    summary = summary_of(stops, by, Question(measure, None, max_error, takes), encoding)
    names = [column.name for column in summary.columns()]
    return Rows(dict(zip(names, row, strict=True)) for row in summary.rows())


def summary_of(
    stops: Any, by: str | Sequence[str] | None, question: Question, encoding: str | None = None
) -> Summary:
    """The groups in anything that `summarize` takes."""
    return group_stops(_records_of(stops, question, check_encoding(encoding)), by, question)


def _records_of(stops: Any, question: Question, encoding: str | None) -> list[Record]:
    if isinstance(stops, str | PathLike):
        stops = [stops]
    items = stops.to_dict("records") if hasattr(stops, "columns") else list(stops)
    if items and all(isinstance(item, str | PathLike) for item in items):
        tables, numbers = find_tables(items), question.numbers()
        return each_token_once({path: read_stops(path, numbers, encoding) for path in tables})
    return list(map(as_record, items))


def find_tables(paths: Iterable[StrPath]) -> list[Path]:
    """The files among `paths`, and the tables in the folders among them. Each is listed once."""

    def refuse(message: str) -> None:
        raise PlosiveError(message)

    suffixes, tables = [format.suffix for format in ROW_FORMATS], dict[Path, Path]()
    for path in map(Path, paths):
        own = [path]
        if path.is_dir():
            below = map(Path, files_below(str(path), refuse))
            own = [file for file in below if file.suffix.lower() in suffixes and _is_result(file)]
        if not own:
            refuse(f"{path}: no tables in this folder; write one with plosive measure -o")
        tables |= {table.resolve(): table for table in own}
    return list(tables.values())


def _is_result(table: Path) -> bool:
    """Other workbooks in a folder are the study's own lists, and Excel's locks on them."""
    return table.suffix.lower() != XLSX.suffix or bool(versions_of(table))
