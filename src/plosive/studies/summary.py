"""The VOTs of a study in groups, such as speaker and phone, and the statistics of each group."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from plosive._errors import PlosiveError, UsageError
from plosive.io.delimited import MAX_TABLE_BYTES, read_delimited
from plosive.io.problems import some_of
from plosive.io.results import JSONL, Cell, Column
from plosive.io.text import quoted, read_text
from plosive.io.tiers import loosely, plain, split_labels
from plosive.marks.marked import State

Record = Mapping[str, Any]

STATISTICS = (
    Column("tokens"),
    Column("no_vot"),
    *(Column(f"{name}_ms", 1) for name in ("median", "q1", "q3", "mean", "sd")),
    Column("prevoiced", 3),
    Column("excluded"),
)

# How R, pandas and Praat spell an empty cell.
_MISSING = ("", "na", "nan", "--undefined--")
# Stops sort from front to back, as in the chart of the IPA.
_STOP_ORDER = "pbtdʈɖcɟkgɡqɢ"


@dataclass
class Group:
    """The tokens that share the values `key`: their VOTs, and how many have none or are out."""

    key: tuple[str | None, ...]
    vots_ms: list[float] = field(default_factory=list)
    no_vot: int = 0
    excluded: int = 0

    def statistics(self) -> list[Cell]:
        """The cells under `STATISTICS`. The standard deviation is that of a sample."""
        vots = np.array(self.vots_ms)
        measures: list[Cell] = [None] * 6
        if len(vots):
            spread = float(vots.std(ddof=1)) if len(vots) > 1 else None
            quartiles = np.percentile(vots, [50, 25, 75]).tolist()
            measures = [*quartiles, float(vots.mean()), spread, float(np.mean(vots < 0))]
        return [len(vots) + self.no_vot, self.no_vot, *measures, self.excluded]


@dataclass(frozen=True)
class Summary:
    """The names of the columns that the rows were grouped `by`, and the `groups` in order."""

    by: tuple[str, ...]
    groups: tuple[Group, ...]

    def columns(self) -> list[Column]:
        return [*map(Column, self.by), *STATISTICS]

    def rows(self) -> list[list[Cell]]:
        return [[*group.key, *group.statistics()] for group in self.groups]


def group_stops(records: Sequence[Record], by: str | Sequence[str] | None = None) -> Summary:
    """Group the rows of `measure`.

    Args:
        records: The rows, each a mapping from the name of a column to its cell.
        by: The names of some columns. By default the speaker and the `stop_categories`.
    """
    if not records:
        raise PlosiveError("there are no rows to summarize")
    present = list(dict.fromkeys(name for record in records for name in record))
    _named("vot_ms", present)
    if by is None:
        names = [*["speaker"] * _is_filled(records, "speaker"), *stop_categories(records)]
    else:
        names = list(dict.fromkeys(_named(name, present) for name in split_labels(by)))
    for name in names:
        if name in (column.name for column in STATISTICS):
            raise UsageError(f"cannot group by {name!r}, which the summary has too; rename it")
        if not _is_filled(records, name):
            hint = "; measure with --tier or --words" * (name in ("phone", "word"))
            raise UsageError(f"cannot group by {name!r}, which is empty in every row{hint}")
    groups: dict[tuple[str | None, ...], Group] = {}
    for record in records:
        key = tuple(_text(record.get(name)) for name in names)
        group = groups.setdefault(key, Group(key))
        if loosely(_text(record.get("state")) or "") == State.EXCLUDED:
            group.excluded += 1
        elif _text(vot_ms := record.get("vot_ms")) is None:
            group.no_vot += 1
        else:
            group.vots_ms.append(_finite(vot_ms))
    order = sorted(groups, key=lambda key: tuple(map(sort_key, names, key)))
    return Summary(tuple(names), tuple(groups[key] for key in order))


def stop_categories(records: Sequence[Record]) -> list[str]:
    """The user's own phones if there are any, and else the categories that plosive judged."""
    choices = ["phone"] if _is_filled(records, "phone") else ["place", "voicing"]
    return [name for name in choices if _is_filled(records, name)]


def sort_key(column: str, value: str | None) -> tuple[object, ...]:
    """Puts s2 before s10, p before t before k, and empty cells last."""
    if value is None:
        return (math.inf,)
    rank = -1
    if column == "phone":
        rank = _STOP_ORDER.find(value[0].lower()) % (len(_STOP_ORDER) + 1)
    elif column == "place":
        rank = "lav".find(value[0])
    parts = enumerate(re.split(r"(\d{1,18})", value.casefold()))
    return (rank, [int(part) if index % 2 else part for index, part in parts], value)


def read_stops(path: Path) -> list[Record]:
    """The rows of a table that `measure` wrote, which the user may have edited or added to."""
    records = list(_json_records(path) if path.suffix.lower() == JSONL.suffix else _records(path))
    for record in records:
        if "speaker" not in record and record.get("file"):  # As in the tables of plosive 0.1.
            record["speaker"] = PurePosixPath(str(record["file"]).replace("\\", "/")).parent.name
    return list(records)


def _records(path: Path) -> Iterator[dict[str, Any]]:
    table = read_delimited(path)
    vot = table.column("vot_ms")
    names = list(table.header)
    for name in ("vot_ms", "file", "speaker", "phone", "state"):
        if (index := table.find(name)) is not None:
            names[index] = name
    for row in table.rows:
        vot_ms = None if row.cells[vot].casefold() in _MISSING else table.number(row, vot)
        yield dict(zip(names, row.cells, strict=True)) | {"vot_ms": vot_ms}


def _json_records(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(read_text(path, limit=MAX_TABLE_BYTES).split("\n"), 1):
        try:
            if line.strip():
                yield (record := json.loads(line)) | {"vot_ms": record["vot_ms"]}
        except (ValueError, TypeError, KeyError, RecursionError):
            raise PlosiveError(f"{path}: line {number} is no row of plosive measure") from None


def _named(name: str, present: Sequence[str]) -> str:
    for own in sorted(present, key=lambda own: own != name):
        if loosely(own) == loosely(name):
            return own
    columns = some_of(list(map(quoted, present)), 60)
    raise UsageError(f"the rows have no column {quoted(name)}; columns present: {columns}")


def _is_filled(records: Iterable[Record], name: str) -> bool:
    return any(_text(record.get(name)) for record in records)


def _text(cell: object) -> str | None:
    """A cell as the name of a group, or None if it is empty. pandas has NaN and <NA> for that."""
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>")):
        return None
    return plain(str(cell)) or None


def _finite(cell: Any) -> float:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except (TypeError, ValueError):
        pass
    raise PlosiveError(f"the column 'vot_ms' holds {quoted(str(cell))}, which is not a number")
