"""LIBSVM's format: a label, then `index:value` for each feature that is not zero.

scikit-learn's reader takes no text labels, and running a model does not import it.
"""

import math
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array, StrPath
from plosive.io.delimited import MAX_TABLE_BYTES
from plosive.io.text import lines_of, quoted, read_text

_VALUES_IN_A_BLOCK = 250_000

_OPENING = re.compile(
    rb"^[^\w\s#,;]*(?:[^\s#,;]+[ \t]+)?(?:qid:\d+[ \t]+)?\d+:[-+.\deE]+"
    rb"(?:[ \t]+\d+:|[ \t]*(?:#|$))",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Entry `k` puts `values[k]` in row `rows[k]`, under the file's index `indices[k]`."""

    count: int
    labels: list[str]
    rows: Array
    indices: Array
    values: Array

    def dense(self, wanted: Array) -> Array:
        """The (count, len(wanted)) values of these ascending indices. Others are dropped."""
        X = np.zeros((self.count, len(wanted)))
        known = np.isin(self.indices, wanted)
        X[self.rows[known], np.searchsorted(wanted, self.indices[known])] = self.values[known]
        return X


def is_libsvm(path: StrPath) -> bool:
    """Whether the file opens like one. A pipe can be read only once, and is taken for CSV."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                # Without its zero bytes, UTF-16 is ASCII enough.
                lines = file.read(1 << 16).replace(b"\0", b"").splitlines()
            return _OPENING.search(b"\n".join(line[:400] for line in lines[:50])) is not None
    return False


def read_libsvm(
    path: StrPath, *, labelled: bool, width: int = 1, encoding: str | None = None
) -> Iterator[SparseRows]:
    """Read one or more blocks of rows, each small enough to be made dense with `width` features.

    Comments and query numbers are passed over, and so are the labels unless `labelled`.
    """
    records = _records(path, labelled, encoding)
    for first in records:
        labels, lengths, indices, values = [], [], array("q"), array("d")
        for label, entries in chain([first], records):
            labels.append(label)
            lengths.append(len(entries))
            indices.extend(entries)
            values.extend(entries.values())
            if len(values) + width * len(lengths) >= _VALUES_IN_A_BLOCK:
                break
        rows = np.repeat(np.arange(len(lengths)), lengths)
        yield SparseRows(len(lengths), labels, rows, np.array(indices), np.array(values))


def _records(
    path: StrPath, labelled: bool, encoding: str | None
) -> Iterator[tuple[str, dict[int, float]]]:
    text = read_text(path, limit=MAX_TABLE_BYTES, encoding=encoding)
    for number, line in enumerate(lines_of(text, path), 1):
        words = [word for word in line.partition("#")[0].split() if not word.startswith("qid:")]
        if not words:
            continue
        label = "" if ":" in words[0] else words.pop(0)
        if labelled and not label:
            raise PlosiveError(f"{path}: line {number} starts with no label")
        entries = dict(_entry(word, path, number) for word in words)
        if len(entries) < len(words):
            raise PlosiveError(f"{path}: line {number} gives one index twice")
        yield label, entries


def _entry(word: str, path: StrPath, line: int) -> tuple[int, float]:
    index, _, text = word.partition(":")
    try:
        if index.isdecimal() and len(index) < 19 and math.isfinite(value := float(text)):
            return int(index), value
    except ValueError:
        pass
    raise PlosiveError(f"{path}: line {line}: {quoted(word)} is not index:number")
