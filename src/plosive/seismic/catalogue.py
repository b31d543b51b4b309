"""An analyst's catalogue: a table, a QuakeML file, or one folder of cut events for each class."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from plosive._errors import PlosiveError, UsageError
from plosive._types import StrPath
from plosive.io.delimited import Delimited, Row, is_number, read_delimited
from plosive.io.problems import Problems
from plosive.io.text import quoted
from plosive.io.tiers import loosely
from plosive.seismic.quakeml import QUAKEML, LabelSource, read_picks
from plosive.seismic.records import RecordFile, find_records
from plosive.seismic.times import parse_time

# What the years 1970 to 2100 become in a spreadsheet's column of numbers.
_DAY_NUMBERS = (24_000, 73_051)
# No record is this long, so a larger number counts from 1970.
_LONGEST_OFFSET = 1e8
_AS_TEXT = "write it as 2010-02-03T22:54:05.2 in UTC"


@dataclass(frozen=True)
class Moment:
    """Seconds since 1970 in UTC, or if `relative`, since the first sample of a file."""

    seconds: float
    relative: bool = False

    def after(self, first_sample: float) -> float:
        """The time since 1970, in a file that begins at `first_sample`."""
        return self.seconds + first_sample * self.relative


@dataclass(frozen=True)
class Entry:
    """One event in one `file`, or with none, in an archive. Text that is not given is empty."""

    file: RecordFile | None
    label: str = ""
    start: Moment | None = None
    end: Moment | None = None
    event: str = ""
    station: str = ""


def read_catalogue(
    path: StrPath,
    problems: Problems,
    labels: Iterable[str] = (),
    *,
    has_archive: bool = False,
    label_source: LabelSource | None = None,
    encoding: str | None = None,
) -> list[Entry]:
    """The entries of a catalogue, or only those with one of `labels`.

    With `has_archive`, entries give times and no files. `label_source` applies to QuakeML, and
    `encoding` to a table.
    """
    is_quakeml = Path(path).suffix.lower() in QUAKEML.suffixes
    if label_source and not is_quakeml:
        raise UsageError(f"{path}: --label-from applies only to QuakeML")
    if Path(path).is_dir():
        if has_archive:
            raise UsageError(f"{path}: a folder of cut events needs no --archive")
        entries = _from_folders(Path(path), problems)
    elif is_quakeml:
        if not has_archive:
            raise UsageError(
                f"{path}: QuakeML holds no waveforms; name their folder with --archive"
            )
        entries = [
            Entry(None, pick.label, Moment(pick.time), event=pick.event, station=pick.station)
            for pick in read_picks(path, problems, label_source)
        ]
    else:
        entries = _from_table(
            read_delimited(path, encoding=encoding), Path(path).parent, has_archive
        )
    if unlabelled := sum(not entry.label for entry in entries):
        problems.add(f"{path}: left out {unlabelled} with no label")
    return _with_labels(entries, labels, path)


def _with_labels(entries: list[Entry], labels: Iterable[str], path: StrPath) -> list[Entry]:
    # "lp" and "LP" are one class, under its more usual spelling.
    spellings: dict[str, str] = {}
    for label, _ in Counter(entry.label for entry in entries if entry.label).most_common():
        spellings.setdefault(loosely(label), label)
    if not spellings:
        raise PlosiveError(f"{path}: no labelled events")
    wanted = {loosely(label): label for label in labels} or spellings
    for key, label in wanted.items():
        if key not in spellings:
            present = ", ".join(map(quoted, sorted(spellings.values())[:20]))
            raise UsageError(f"{path}: no label {quoted(label)}; labels present: {present}")
    return [
        replace(entry, label=spellings[key])
        for entry in entries
        if (key := loosely(entry.label)) in wanted
    ]


def _from_folders(root: Path, problems: Problems) -> list[Entry]:
    entries = []
    for file in find_records([str(root)], problems):
        label, *below = Path(file.path).relative_to(root).parts
        if below:
            entries.append(Entry(file, label.strip()))
    if len({entry.label for entry in entries}) < 2:
        raise PlosiveError(f"{root}: needs one folder for each class; or name the catalogue's CSV")
    return entries


def _from_table(table: Delimited, folder: Path, has_archive: bool) -> list[Entry]:
    label = table.column("label", "class", "type", "event_type")
    event, station = table.find("event", "event_id"), table.find("station")
    starts = "start", "start_s", "starttime", "start_time", "time", "origin_time", "datetime"
    file, start = table.find("file", "filename", "path"), table.find(*starts)
    if has_archive:
        file, start = None, table.column(*starts, "date")
    elif file is None and start is not None:
        raise UsageError(f"{table.source}: no column 'file'; name the waveforms with --archive")
    else:
        file = table.column("file", "filename", "path")
    first = _moments(table, start, has_archive)
    last = _moments(table, table.find("end", "end_s", "endtime", "end_time"), has_archive)
    entries = []
    for row, *span in zip(table.rows, first, last, strict=True):
        if file is not None and not row.cells[file]:
            raise table.error(row, file, "empty, but a file is needed")
        if file is None and start is not None and span[0] is None:
            raise table.error(row, start, "empty, but a time is needed")
        entries.append(
            Entry(
                None if file is None else RecordFile(_locate(row.cells[file], folder)),
                row.cells[label],
                span[0],
                span[1],
                "" if event is None else row.cells[event],
                "" if station is None else row.cells[station].upper(),
            )
        )
    return entries


def _locate(name: str, folder: Path) -> str:
    """Beside the catalogue, or else from the working folder, as the results of a scan name it."""
    portable = name.replace("\\", "/")
    places = [folder / name, folder / portable, Path(portable)]
    try:
        return str(next((place for place in places if place.exists()), places[0]))
    except OSError:  # Such as a name that is too long; reading the file reports it.
        return str(places[0])


def _moments(table: Delimited, column: int | None, has_archive: bool) -> list[Moment | None]:
    """The times in a column, of which a spreadsheet may have made counts of days."""
    if column is None:
        return [None] * len(table.rows)
    numbers = {
        row: number
        for row in table.rows
        if is_number(row.cells[column]) and (number := table.number(row, column))
    }
    name = table.header[column]
    like_days = all(_DAY_NUMBERS[0] < number < _DAY_NUMBERS[1] for number in numbers.values())
    if numbers and like_days and (has_archive or not name.lower().endswith("_s")):
        row = next(iter(numbers))
        as_seconds = "" if has_archive else "; or, for seconds, name the columns start_s and end_s"
        cause = f"looks like a spreadsheet's count of days; {_AS_TEXT}{as_seconds}"
        raise table.error(row, column, f"{quoted(row.cells[column])} {cause}")
    day = table.find("date")
    return [_moment(table, row, column, day, has_archive) for row in table.rows]


def _moment(
    table: Delimited, row: Row, column: int, day: int | None, has_archive: bool
) -> Moment | None:
    if (cell := row.cells[column]) in ("", "NA"):
        return None
    if is_number(cell):
        seconds = table.number(row, column)
        relative = seconds < _LONGEST_OFFSET
        if abs(seconds) < 100 * _LONGEST_OFFSET and not (relative and has_archive):
            return Moment(seconds, relative)
    if day is not None and ":" in cell[:3]:
        cell = f"{row.cells[day]} {cell}"
    try:
        return Moment(parse_time(cell, exact=True))
    except ValueError:
        remedy = _AS_TEXT + ("" if has_archive else ", or as seconds into the file")
        raise table.error(row, column, f"{quoted(cell)} is not a clear time; {remedy}") from None
