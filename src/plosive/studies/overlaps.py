"""Tokens that stand in several tables, as in a joint one and those of single recordings."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plosive._errors import PlosiveError
from plosive.io.tiers import loosely
from plosive.studies.summary import Record


def each_token_once(tables: Mapping[Path, Sequence[Record]]) -> list[Record]:
    """The rows of all tables. Of two for one token, that with more columns is kept.

    Raises:
        PlosiveError: If two tables give one token different VOTs.
    """
    if len(tables) == 1:
        return [record for records in tables.values() for record in records]
    kept: list[Record] = []
    seen: dict[object, list[tuple[Path, Record]]] = defaultdict(list)
    for table, records in sorted(tables.items(), key=lambda item: -_width(item[1])):
        for record in records:
            keys = list(_keys(record))
            others = (own for key in keys for own in seen[key] if own[0] != table)
            twins = [own for own in others if _same_recording(own[1], record)]
            if not twins:
                kept.append(record)
                for key in keys:
                    seen[key].append((table, record))
            elif all(twin["vot_ms"] != record["vot_ms"] for _, twin in twins):
                raise PlosiveError(
                    f"{table} and {twins[0][0]} give different VOTs for a token of "
                    f"{record['file']}; name only the newer table"
                )
    if twice := sum(map(len, tables.values())) - len(kept):
        warnings.warn(f"{twice} rows repeat those of another table, and count once", stacklevel=1)
    return kept


def _width(records: Sequence[Record]) -> int:
    return len(records[0]) if records else 0


def _keys(record: Record) -> Iterator[object]:
    """A token is known by its burst, and by its interval, which stays when the burst is moved."""
    name = _parts(record)[-1]
    for columns in (("burst",), ("start", "end")) if name else ():
        with suppress(KeyError, ValueError):
            yield name, *(round(float(str(record[c]).replace(",", ".")), 4) for c in columns)


def _same_recording(one: Record, other: Record) -> bool:
    """Tables that were made in different folders name a recording by more or less of its path."""
    pairs = list(zip(reversed(_parts(one)), reversed(_parts(other)), strict=False))
    has_folder = len(pairs) > 1
    return all(a == b for a, b in pairs) and (
        has_folder or one.get("speaker") == other.get("speaker")
    )


def _parts(record: Record) -> list[str]:
    parts = re.split(r"[/\\]", loosely(str(record.get("file") or "")))
    return [part for part in parts if part not in (".", "..")] or [""]
