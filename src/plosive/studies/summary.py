"""One measure of a study in groups, such as speaker and phone, and each group's statistics."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from plosive._errors import PlosiveError, UsageError
from plosive.io.delimited import MAX_TABLE_BYTES, is_number, read_delimited
from plosive.io.headings import GIVES_WAY
from plosive.io.problems import some_of
from plosive.io.results import JSONL, Cell, Column
from plosive.io.text import quoted, read_text
from plosive.io.tiers import loosely, plain, split_labels
from plosive.marks.marked import State
from plosive.measures.stop import Stop
from plosive.studies.naming import NOT_SAID

Record = Mapping[str, Any]

VOT = "vot_ms"
TAKES = ("all", "first", "last")

_AVERAGES = ("median", "q1", "q3", "mean", "sd")
_COUNTS = ("no_value", "excluded", "not_said", "repeats", "uncertain")
_UNITS = {"ms": "ms", "hz": "Hz", "db": "dB", "st": "semitones"}
_DECIMALS = {own.name: own.metadata.get("decimals") for own in fields(Stop)}
_PLAIN = {own.name for own in fields(Stop) if not own.metadata.get("detail")}
_ERRORS = {"closure": "closure", "preaspiration": "closure", "vowel": "vowel"}
# How R, pandas and Praat spell an empty cell.
_MISSING = ("", "na", "nan", "--undefined--")
# Stops sort from front to back, as in the chart of the IPA.
_STOP_ORDER = "pbtdʈɖcɟkgɡqɢ"


@dataclass(frozen=True)
class Question:
    """What to summarize. `plosive.summarize` and `plosive.plot_vot` describe each field."""

    measure: str = VOT
    against: str | None = None
    max_error: float | None = None
    takes: str = "all"

    def __post_init__(self) -> None:
        object.__setattr__(self, "takes", loosely(self.takes))
        if self.takes not in TAKES:
            raise UsageError(f"--takes is one of {', '.join(TAKES)}")
        if self.max_error is not None and not self.max_error > 0:
            raise UsageError("--max-error is a number of ms above 0")

    def error_column(self) -> str:
        """The measure's own error or, if it has none, that of the landmarks that it rests on."""
        family = loosely(self.measure).partition("_")[0]
        return f"{_ERRORS.get(family, 'vot')}_error_ms"

    def numbers(self) -> list[str]:
        """The columns that must hold numbers."""
        errors = [] if self.max_error is None else [self.error_column()]
        return [self.measure, *filter(None, [self.against]), *errors]


@dataclass
class Group:
    """The rows that share the values `key`.

    Attributes:
        values: The measure of each token that has one.
        others: For each of those, what it is plotted against, or NaN.
        counts: The rows that give no value, by the reason, and the `repeats`.
    """

    key: tuple[str | None, ...]
    values: list[float] = field(default_factory=list)
    others: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def statistics(self) -> dict[str, Cell]:
        """The standard deviation is that of a sample."""
        values = np.array(self.values)
        cells: dict[str, Cell] = {"tokens": len(values) + self.counts["no_value"]}
        cells |= {name: self.counts[name] for name in _COUNTS}
        if len(values):
            quartiles = np.percentile(values, [50, 25, 75]).tolist()
            spread = float(values.std(ddof=1)) if len(values) > 1 else None
            cells |= dict(zip(_AVERAGES, [*quartiles, float(values.mean()), spread], strict=True))
            cells["prevoiced"] = float(np.mean(values < 0))
        return cells


@dataclass(frozen=True)
class Summary:
    """The `groups` in order, the columns that they go `by`, and the `statistics` that apply."""

    by: tuple[str, ...]
    groups: tuple[Group, ...]
    question: Question
    statistics: Mapping[str, Column]

    def columns(self) -> list[Column]:
        return [*map(Column, self.by), *self.statistics.values()]

    def rows(self) -> list[list[Cell]]:
        return [[*g.key, *map(g.statistics().get, self.statistics)] for g in self.groups]


def group_stops(
    records: Sequence[Record], by: str | Sequence[str] | None, question: Question
) -> Summary:
    """Group the rows of `measure`.

    Args:
        records: The rows, each a mapping from the name of a column to its cell.
        by: The names of some columns. With None, the speaker and the `stop_categories`.
        question: What to take from the rows.
    """
    if not records:
        raise PlosiveError("there are no rows to summarize")
    present = list(dict.fromkeys(name for record in records for name in record))
    measure = _named(question.measure, present)
    against = question.against and _named(question.against, present)
    question = replace(question, measure=measure, against=against)
    error = None if question.max_error is None else _named(question.error_column(), present)
    if measure != VOT and not _is_filled(records, measure):
        hint = "; measure with --cues or --sounds" * (measure in _DECIMALS)
        raise UsageError(f"the column {quoted(measure)} is empty in every row{hint}")
    takes = _takes(records, GIVES_WAY + "take" if GIVES_WAY + "take" in present else "take")
    statistics = _statistics(question, is_list=any(takes) or any(map(_is_unsaid, records)))
    names = _group_names(records, by, present, [column.name for column in statistics.values()])

    groups: dict[tuple[str | None, ...], Group] = {}
    for record, take in zip(records, takes, strict=True):
        key = tuple(_text(record.get(name)) for name in names)
        group = groups.setdefault(key, Group(key))
        if _state(record) == State.EXCLUDED:
            group.counts["excluded"] += 1
        elif _is_unsaid(record):
            group.counts["not_said"] += 1
        else:
            is_spare = take is not None and not (
                take.last if question.takes == "last" else take.first
            )
            group.counts["repeats"] += is_spare
            if not is_spare or question.takes == "all":
                _add(group, record, question, error)
    order = sorted(groups, key=lambda key: tuple(map(sort_key, names, key)))
    return Summary(tuple(names), tuple(groups[key] for key in order), question, statistics)


def unit_of(column: str) -> str | None:
    """The unit with which the name of a column ends, as it is written in a figure."""
    return _UNITS.get(column.rpartition("_")[2])


def _statistics(question: Question, *, is_list: bool) -> dict[str, Column]:
    measure = question.measure
    unit = f"_{measure.rpartition('_')[2]}" if unit_of(measure) else ""
    decimals = max(_DECIMALS.get(measure) or 0, 1) if measure in _DECIMALS else 3
    columns = {
        "tokens": Column("tokens"),
        "no_value": Column("no_vot" if measure == VOT else "no_value"),
        **{name: Column(name + unit, decimals) for name in _AVERAGES},
        **({"prevoiced": Column("prevoiced", 3)} if measure == VOT else {}),
    }
    counts = ["excluded", *["not_said", "repeats"] * is_list]
    counts += ["uncertain"] * (question.max_error is not None)
    return columns | {name: Column(name) for name in counts}


def _group_names(
    records: Sequence[Record],
    by: str | Sequence[str] | None,
    present: Sequence[str],
    taken: Sequence[str],
) -> list[str]:
    if by is None:
        names = [*["speaker"] * _is_filled(records, "speaker"), *stop_categories(records)]
    else:
        names = list(dict.fromkeys(_named(name, present) for name in split_labels(by)))
    for name in names:
        if name in taken:
            raise UsageError(f"cannot group by {name!r}, which the summary has too; rename it")
        if not _is_filled(records, name):
            hint = "; measure with --tier or --words" * (name in ("phone", "word"))
            raise UsageError(f"cannot group by {name!r}, which is empty in every row{hint}")
    return names


def _add(group: Group, record: Record, question: Question, error: str | None) -> None:
    # A person who checks a token vouches for its burst and its voicing onset.
    is_checked = error == "vot_error_ms" and _state(record) in (State.ACCEPTED, State.CORRECTED)
    if math.isnan(value := _number(record, question.measure)):
        group.counts["no_value"] += 1
    elif not is_checked and _number(record, error) > (question.max_error or math.inf):
        group.counts["uncertain"] += 1
    else:
        group.values.append(value)
        group.others.append(_number(record, question.against))


class _Take(NamedTuple):
    first: bool
    last: bool


def _takes(records: Sequence[Record], column: str) -> list[_Take | None]:
    """Where each row stands among the takes of its word, the excluded ones aside."""
    runs: dict[object, list[list[int]]] = defaultdict(list)
    numbers: dict[object, float] = {}
    for index, record in enumerate(records):
        if is_number(take := _text(record.get(column)) or "") and "," not in take:
            word = tuple(_text(record.get(name)) for name in ("file", "speaker", "word"))
            # A word that stands twice in the list starts again at 1.
            if float(take) <= numbers.get(word, math.inf):
                runs[word].append([])
            numbers[word] = float(take)
            runs[word][-1] += [index] * (_state(record) != State.EXCLUDED)
    found = {i: _Take(i == r[0], i == r[-1]) for own in runs.values() for r in own for i in r}
    return [found.get(index) for index in range(len(records))]


def _state(record: Record) -> str:
    return loosely(_text(record.get("state")) or "")


def _is_unsaid(record: Record) -> bool:
    return NOT_SAID in (_text(record.get("note")) or "").split("; ")


def stop_categories(records: Sequence[Record]) -> list[str]:
    """The user's own phones if there are any, and else the categories that plosive judged."""
    choices = ["phone"] if _is_filled(records, "phone") else ["place", "voicing"]
    if len({_text(record.get("manner")) for record in records} - {None}) > 1:
        choices = choices if "phone" in choices else ["manner", *choices]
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


def read_stops(
    path: Path, numbers: Sequence[str] = (), encoding: str | None = None
) -> list[Record]:
    """The rows of a table that `measure` wrote, which the user may have edited or added to.

    `vot_ms` is read as numbers, and so are those of the columns `numbers` that the table has.
    """
    is_json = path.suffix.lower() == JSONL.suffix
    records = list(_json_records(path) if is_json else _records(path, numbers, encoding))
    for record in records:
        if "speaker" not in record and record.get("file"):  # As in the tables of plosive 0.1.
            record["speaker"] = PurePosixPath(str(record["file"]).replace("\\", "/")).parent.name
    return list(records)


def _records(path: Path, numbers: Sequence[str], encoding: str | None) -> Iterator[dict[str, Any]]:
    table = read_delimited(path, encoding=encoding)
    numeric = {table.column(VOT), *(i for name in numbers if (i := table.find(name)) is not None)}
    names = list(table.header)
    for name in ("vot_ms", "file", "speaker", "phone", "state", "note", "word", "take"):
        if (index := table.find(name)) is not None:
            names[index] = name
    for row in table.rows:
        yield dict(zip(names, row.cells, strict=True)) | {
            names[i]: None if row.cells[i].casefold() in _MISSING else table.number(row, i)
            for i in numeric
        }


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
    if loosely(name) in _DECIMALS and loosely(name) not in _PLAIN:
        raise UsageError(f"the rows have no column {quoted(name)}; measure with --cues")
    columns = some_of(list(map(quoted, present)), 60)
    raise UsageError(f"the rows have no column {quoted(name)}; columns present: {columns}")


def _is_filled(records: Iterable[Record], name: str) -> bool:
    return any(_text(record.get(name)) for record in records)


def _text(cell: object) -> str | None:
    """A cell as the name of a group, or None if it is empty. pandas has NaN and <NA> for that."""
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>")):
        return None
    return plain(str(cell)) or None


def _number(record: Record, column: str | None) -> float:
    """NaN if the cell is empty, or there is no such column."""
    if column is None or _text(cell := record.get(column, "")) is None:
        return math.nan
    try:
        if math.isfinite(value := float(cell)):
            return value
    except (TypeError, ValueError):
        pass
    raise PlosiveError(
        f"the column {quoted(column)} holds {quoted(str(cell))}, which is not a number"
    )
