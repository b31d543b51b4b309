"""A user's own table, whose rows belong to recordings or speakers and whose columns join ours."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import abspath, splitext
from pathlib import Path
from typing import Any, NamedTuple

from plosive._errors import PlosiveError
from plosive.io.corpus import speaker_of
from plosive.io.delimited import Delimited, is_number, read_delimited
from plosive.io.finding import AUDIO_SUFFIXES
from plosive.io.problems import some_of
from plosive.io.text import quoted
from plosive.io.tiers import loosely
from plosive.measures.stop import Stop, reserved_names

FILE_HEADINGS = ("file", "filename", "file name", "recording")
SPEAKER_HEADINGS = ("speaker", "participant", "subject")

_MOST_NAMES = 20


class Entry(NamedTuple):
    """One row of a user's table. `file` and `speaker` are as typed, and empty if it names none.

    `ours` holds values for plosive's own columns, and `theirs` the columns that come along.
    """

    line: int
    file: str
    speaker: str
    ours: Mapping[str, str]
    theirs: Mapping[str, str | None]

    def added_to(self, stop: Stop) -> Stop:
        """The row of `measure` with these cells."""
        ours: dict[str, Any] = {name: value for name, value in self.ours.items() if value}
        return replace(stop, **ours, metadata={**stop.metadata, **self.theirs})


@dataclass(frozen=True)
class UserTable:
    """The `entries` of the file `source`, and the names of the `columns` that come along."""

    source: str
    columns: tuple[str, ...]
    entries: tuple[Entry, ...]

    def entries_for(self, path: Path | None, speaker: str | None) -> list[Entry]:
        """The rows for one speaker in one recording, in the table's order.

        A row may name the recording by any end of its path, with or without the extension, and
        the longest end wins. A row that names another speaker does not count, unless `speaker` is
        only the name of a folder and unknown to the table: then the row says who speaks.
        """
        own = loosely(speaker or "")
        is_guess = own not in self._speakers and path is not None and speaker == speaker_of(path)
        for key in [*(_endings(path) if path else ()), ()]:
            by_speaker = self._index.get(key, {})
            if key and is_guess:
                entries = [entry for alike in by_speaker.values() for entry in alike]
            else:
                entries = by_speaker.get(own) or by_speaker.get("", [])
            if entries:
                return sorted(entries, key=lambda entry: entry.line)
        return []

    def speaker_for(self, path: Path, speaker: str) -> str:
        """Who speaks in a recording according to the table, or else `speaker`."""
        entries = self.entries_for(path, speaker)
        return (entries[0].ours.get("speaker") if entries else None) or speaker

    def unmatched(self, speakers: Mapping[Path, Collection[str]]) -> tuple[str, str]:
        """A message that names the recordings with no row, and one for the rows with no recording.

        Either may be empty. `speakers` are those of each recording.

        Raises:
            PlosiveError: If a row would give one speaker to recordings in different folders.
        """
        users: dict[int, list[Path]] = defaultdict(list)
        by_file, lacking = any(entry.file for entry in self.entries), list[str]()
        for path, own in speakers.items():
            for speaker in own:
                entries = self.entries_for(path, speaker)
                lacking += [] if entries else [str(path) if by_file else speaker]
                for entry in entries:
                    users[entry.line].append(path)
        for entry in self.entries:
            paths = users.get(entry.line, [])
            if "speaker" in entry.ours and len({speaker_of(path) for path in paths}) > 1:
                raise PlosiveError(
                    f"{self.source}: line {entry.line}: {quoted(entry.file)} fits several "
                    f"recordings ({some_of(paths)}); put its folder before it"
                )
        names = (e.file or e.speaker for e in self.entries if e.line not in users)
        spare = list(filter(None, names))
        kind = "recording" if by_file else "speaker"
        return (
            f"{self.source}: no row for {_counted(lacking, kind)}" * bool(lacking),
            f"{self.source}: no recording for {_counted(spare, 'name')}" * bool(spare),
        )

    @cached_property
    def _index(self) -> dict[tuple[str, ...], dict[str, list[Entry]]]:
        index: dict[tuple[str, ...], dict[str, list[Entry]]] = defaultdict(dict)
        for entry in self.entries:
            index[_file_key(entry.file)].setdefault(loosely(entry.speaker), []).append(entry)
        return dict(index)

    @cached_property
    def _speakers(self) -> set[str]:
        return {loosely(entry.speaker) for entry in self.entries} - {""}


def user_table(table: Delimited, ours: Mapping[str, int], taken: Collection[str] = ()) -> UserTable:
    """Sort the columns of a table into keys, values for our columns, and the user's own.

    Args:
        table: As it was read.
        ours: The column of the table that fills each of some columns of ours.
        taken: Names that another table has already given to its columns.
    """
    file, speaker = table.find(*FILE_HEADINGS), table.find(*SPEAKER_HEADINGS)
    if file is not None and speaker is not None:
        ours = {**ours, "speaker": speaker}
    used = {loosely(name) for name in (*taken, *reserved_names())}
    theirs: dict[str, Sequence[str]] = {}
    for index, name in enumerate(table.header):
        # A column with no heading holds the row numbers of R or pandas.
        if name and index not in (file, speaker, *ours.values()):
            while loosely(name) in used:
                name = f"user_{name}"
            used.add(loosely(name))
            theirs[name] = _cells(table, index)
    entries = []
    for number, row in enumerate(table.rows):
        keys = ["" if index is None else row.cells[index] for index in (file, speaker)]
        if (key := speaker if file is None else file) is not None and not row.cells[key]:
            raise table.error(row, key, "empty, so the row belongs to no recording")
        own = {name: row.cells[index] for name, index in ours.items()}
        along = {name: cells[number] or None for name, cells in theirs.items()}
        entries.append(Entry(row.line, keys[0], keys[1], own, along))
    if not entries:
        raise PlosiveError(f"{table.source}: has headings, but no rows")
    return UserTable(table.source, tuple(theirs), tuple(entries))


def read_metadata(
    path: Path, fills: Iterable[str] = (), taken: Collection[str] = (), encoding: str | None = None
) -> UserTable:
    """Read a table with one row for each recording or speaker.

    Args:
        path: The file. It needs a column `file` or `speaker`.
        fills: Columns of ours that nothing else fills, so that the table may.
        taken: Names that the word list has already given to its columns.
        encoding: That of a file which is not Unicode.
    """
    table = read_delimited(path, encoding=encoding)
    if table.find(*FILE_HEADINGS, *SPEAKER_HEADINGS) is None:
        present = some_of(list(map(quoted, table.header)), _MOST_NAMES)
        raise PlosiveError(
            f"{path}: needs a column 'file' or 'speaker' to join by; columns present: {present}"
        )
    ours = {name: index for name in fills if (index := table.find(name)) is not None}
    metadata = user_table(table, ours, taken)
    first: dict[object, Entry] = {}
    for entry in metadata.entries:
        other = first.setdefault((_file_key(entry.file), loosely(entry.speaker)), entry)
        if (other.ours, other.theirs) != (entry.ours, entry.theirs):
            raise PlosiveError(
                f"{path}: lines {other.line} and {entry.line} are both for "
                f"{quoted(entry.file or entry.speaker)}, but differ; keep one"
            )
    return metadata


def with_metadata(stops: Sequence[Stop], metadata: UserTable, path: Path | None) -> list[Stop]:
    """The rows of one recording with the user's columns, which are empty where no row matches."""
    nothing = Entry(0, "", "", {}, dict.fromkeys(metadata.columns))
    chosen = {}
    for speaker in {stop.speaker for stop in stops}:
        entries = metadata.entries_for(path, speaker)
        if len({loosely(entry.speaker) for entry in entries}) > 1:
            raise PlosiveError(
                f"{path}: lines {some_of([entry.line for entry in entries])} of {metadata.source} "
                f"fit it, and none is for its speaker {quoted(speaker or '')}"
            )
        chosen[speaker] = entries[0] if entries else nothing
    return [chosen[stop.speaker].added_to(stop) for stop in stops]


def _cells(table: Delimited, column: int) -> list[str]:
    """The text of a column. Numbers with a decimal comma get a point, as in our own columns."""
    cells = [row.cells[column] for row in table.rows]
    numbers = all(is_number(cell) for cell in cells if cell not in ("", "NA"))
    if not numbers or table.separator == ",":
        return cells
    return [
        f"{table.number(row, column):.15g}" if "," in cell else cell
        for row, cell in zip(table.rows, cells, strict=True)
    ]


def _file_key(name: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", loosely(name)) if part not in ("", ".", ".."))


def _endings(path: Path) -> Iterable[tuple[str, ...]]:
    """The keys by which a table may name a recording, the most specific first."""
    parts = _file_key(abspath(path))  # noqa: PTH100, as links keep the name the user knows
    stem, suffix = splitext(parts[-1])  # noqa: PTH122
    names = (parts[-1], stem) if suffix in AUDIO_SUFFIXES else parts[-1:]
    return ((*parts[first:-1], name) for first in range(len(parts)) for name in names)


def _counted(names: Iterable[str], noun: str) -> str:
    distinct = list(dict.fromkeys(names))
    return f"{len(distinct)} {noun}{'s' * (len(distinct) > 1)}: {some_of(distinct, _MOST_NAMES)}"
