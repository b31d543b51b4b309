"""Rows of numbers with a class each, from CSV and its kin or from LIBSVM's format."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array, StrPath
from plosive.io.delimited import Delimited, is_number, read_blocks
from plosive.io.problems import some_of
from plosive.io.text import quoted
from plosive.tabular.labels import MISSING, classes_of, tidy
from plosive.tabular.libsvm import is_libsvm, read_libsvm

# The most values in a table to train on, with the zeros that LIBSVM's format leaves out.
MAX_CELLS = 100_000_000

_LABEL_NAMES = ("label", "class", "target")
_PLAIN_NUMBERS = re.compile(r"[-+.0-9eE]*")
# id, sample_id, PassengerId, and what pandas calls a saved index when it reads it back.
_IDENTIFIER = re.compile(r"(?i:(?:.*[\s_.-])?id|unnamed: 0)|.*[a-z]I[dD]")
# With fewer rows, a true feature may well hold each number of a range once.
_FEWEST_NUMBERED_ROWS = 20


@dataclass(frozen=True)
class Layout:
    """Where a training table had its columns: by name, by position from 1, or by LIBSVM index.

    `width` counts all its columns.
    """

    matched_by: Literal["name", "position", "index"]
    features: tuple[str, ...]
    label: str
    width: int


class Block(NamedTuple):
    """Some rows of a table: (n, features) numbers, and the cells of the labels if asked for."""

    X: Array
    labels: list[str]


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """The labelled rows of the file `source`. `X` is (n, features), and `labels` is (n,)."""

    source: str
    layout: Layout
    X: Array
    labels: Array

    def of_classes(self, wanted: Sequence[str]) -> "FeatureTable":
        """Only the rows with these labels, or all if none is named."""
        present = sorted(set(self.labels.tolist()))
        labels = [tidy(label, "--labels") for label in wanted] or present
        if missing := [label for label in labels if label not in present]:
            listed = some_of(list(map(quoted, present)), 20)
            raise PlosiveError(
                f"{self.source}: no class {quoted(missing[0])}; classes present: {listed}"
            )
        rows = np.isin(self.labels, labels)
        return replace(self, X=self.X[rows], labels=self.labels[rows])


def read_examples(
    path: StrPath,
    *,
    label: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    encoding: str | None = None,
) -> FeatureTable:
    """Read a table to train on. Rows without a label are left out, with a warning.

    Parameters
    ----------
    label : the column of classes. By default the one named label, class or target; else the one
        with text; else the last.
    ignore : columns that are no features. Those that only identify rows are left out too.
    keep : columns that are features, although they look like identifiers.
    encoding : that of the file, if it is not Unicode.
    """
    if is_libsvm(path):
        if label is not None:
            raise PlosiveError(f"{path}: in LIBSVM's format the label comes first; name no column")
        layout, (X, cells) = _libsvm_examples(path, ignore, encoding)
    else:
        layout, (X, cells) = _delimited_examples(path, label, ignore, keep, encoding)
    class_of = classes_of(Counter(cells), path)
    labels = np.array([class_of[cell] for cell in cells if cell in class_of])
    return FeatureTable(str(path), layout, X[[cell in class_of for cell in cells]], labels)


def read_like(
    path: StrPath, layout: Layout, *, labelled: bool, encoding: str | None = None
) -> Iterator[Block]:
    """The columns of `layout` from another table, wherever they stand in it, block by block."""
    if is_libsvm(path) != (layout.matched_by == "index"):
        wanted = "LIBSVM's format" if layout.matched_by == "index" else "CSV or TSV"
        raise PlosiveError(f"{path}: the model was trained on {wanted}, and needs the same")
    if layout.matched_by == "index":
        indices = np.array(list(map(int, layout.features)))
        for rows in read_libsvm(path, labelled=labelled, width=len(indices), encoding=encoding):
            yield Block(rows.dense(indices), rows.labels)
        return

    first, tables = _open(path, encoding)
    columns = _match_columns(first, layout, labelled)
    label = columns.pop() if labelled else None
    for table in tables:
        yield _block(table, columns, label)


def _libsvm_examples(
    path: StrPath, ignore: Sequence[str], encoding: str | None
) -> tuple[Layout, Block]:
    parts = list(read_libsvm(path, labelled=True, encoding=encoding))
    used = sorted({index for part in parts for index in np.unique(part.indices).tolist()})
    indices = np.array([index for index in used if str(index) not in ignore])
    if not len(indices):
        raise PlosiveError(f"{path}: no feature is left")
    if (count := sum(part.count for part in parts)) * len(indices) > MAX_CELLS:
        raise PlosiveError(
            f"{path}: {count:,} rows of {len(indices):,} features are past the limit of "
            f"{MAX_CELLS:,} cells; plosive.svm.LinearSVC takes sparse matrices"
        )
    layout = Layout("index", tuple(map(str, indices.tolist())), "label", len(indices) + 1)
    return layout, _joined(Block(part.dense(indices), part.labels) for part in parts)


def _delimited_examples(
    path: StrPath,
    label: str | None,
    ignore: Sequence[str],
    keep: Sequence[str],
    encoding: str | None,
) -> tuple[Layout, Block]:
    first, tables = _open(path, encoding)
    header, kept = first.header, {first.column(name) for name in keep}
    own, features = _choose_columns(first, label, ignore)

    def without(identifiers: set[int]) -> list[int]:
        """A table's last feature stays, whatever it looks like."""
        return [column for column in features if column not in identifiers - kept] or features

    named = without({column for column in features if _IDENTIFIER.fullmatch(header[column])})
    for column in named:
        if _holds_text(first, column):
            cause = "holds text, not numbers; leave the column out with --ignore"
            raise first.error(first.rows[0], column, cause)
    X, cells = _joined(_block(table, named, own) for table in tables)
    counters = {c for c, values in zip(named, X.T, strict=True) if _numbers_rows(values)}
    chosen = [column for column in without(counters) if column in named] or named
    if left_out := [quoted(header[column]) for column in features if column not in chosen]:
        warnings.warn(
            f"{path}: left out {some_of(left_out, 10)}, since identifiers say nothing of new "
            "rows; --keep makes a column a feature",
            stacklevel=3,
        )
    names = tuple(header[column] for column in chosen)
    layout = Layout("name" if first.has_header else "position", names, header[own], len(header))
    return layout, Block(X[:, np.isin(named, chosen)], cells)


def _open(path: StrPath, encoding: str | None) -> tuple[Delimited, Iterator[Delimited]]:
    """The first block, by which the columns are judged, and all the blocks."""
    tables = read_blocks(path, encoding=encoding)
    first = next(tables)
    if not first.rows:
        raise PlosiveError(f"{path}: has a header but no rows")
    return first, chain([first], tables)


def _choose_columns(
    table: Delimited, label: str | None, ignore: Sequence[str]
) -> tuple[int, list[int]]:
    """The column of labels, and the others that are not ignored."""
    path, header, left_out = table.source, table.header, {table.column(name) for name in ignore}
    if not header[0] and _holds_row_names(table):
        left_out.add(0)
    columns = [column for column in range(len(header)) if column not in left_out]
    if len(columns) < 2:
        raise PlosiveError(f"{path}: needs a column of labels and at least one of numbers")
    own = _label_column(table, columns) if label is None else table.column(label)
    for column in {*columns, own}:
        if not header[column]:
            raise PlosiveError(f"{path}: column {column + 1} has no name; give it one")
    for name, count in Counter(header[column] for column in columns).items():
        if count > 1:
            raise PlosiveError(f"{path}: several columns are named {name!r}; rename one")
    return own, [column for column in columns if column != own]


def _match_columns(table: Delimited, layout: Layout, labelled: bool) -> list[int]:
    """Where the features of `layout` stand in `table`; and last, if `labelled`, the label."""
    path, width = table.source, len(table.header)
    names = (*layout.features, layout.label) if labelled else layout.features
    if layout.matched_by == "name":
        if not table.has_header:
            raise PlosiveError(f"{path}: has no header, but the model finds its columns by name")
        return [table.column(name) for name in names]
    places = [int(name) - 1 for name in names]
    if width == layout.width:
        return places
    if width == len(layout.features) and not labelled:
        return list(range(width))
    if width == layout.width - 1 and not labelled:
        return [place - (place >= int(layout.label)) for place in places]
    raise PlosiveError(
        f"{path}: has {width} columns, but the training table had {layout.width}, "
        "and no header to match them by"
    )


def _holds_text(table: Delimited, column: int) -> bool:
    cells = [row.cells[column] for row in table.rows[:200]]
    return not any(map(is_number, cells)) and not set(cells) <= MISSING


def _holds_row_names(table: Delimited) -> bool:
    """R and pandas put them first, under no heading."""
    return all(row.cells[0].isdigit() for row in table.rows) or _holds_text(table, 0)


def _numbers_rows(values: Array) -> bool:
    """Whether a column counts the rows, from 0 or 1, in any order."""
    n, least = len(values), values.min()
    if n < _FEWEST_NUMBERED_ROWS or least not in (0, 1) or values.max() != least + n - 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())


def _label_column(table: Delimited, columns: list[int]) -> int:
    """The one with a usual name; else the one column of text that repeats; else the last."""
    if (named := table.find(*_LABEL_NAMES)) in columns:
        return named
    repeating = [
        column
        for column in columns
        if _holds_text(table, column)
        and len({row.cells[column] for row in table.rows}) < len(table.rows)
        and not _IDENTIFIER.fullmatch(table.header[column])
    ]
    return repeating[0] if len(repeating) == 1 else columns[-1]


def _block(table: Delimited, features: list[int], label: int | None) -> Block:
    labels = [] if label is None else [row.cells[label] for row in table.rows]
    return Block(_numbers(table, features), labels)


def _joined(blocks: Iterable[Block]) -> Block:
    parts, labels = zip(*blocks, strict=True)
    return Block(np.concatenate(parts), list(chain.from_iterable(labels)))


def _numbers(table: Delimited, columns: list[int]) -> Array:
    cells = [row.cells[column] for row in table.rows for column in columns]
    # Most tables are plain, and are read many times as fast in one piece.
    text = "".join(cells)
    if _PLAIN_NUMBERS.fullmatch(text) and ("." not in text or table.decimal_mark() == "."):
        with suppress(ValueError):
            values = np.fromiter(map(float, cells), float)
            if np.isfinite(values).all():
                return values.reshape(-1, len(columns))
    return np.array([[table.number(row, column) for column in columns] for row in table.rows])
