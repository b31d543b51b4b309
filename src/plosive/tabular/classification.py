"""Training a classifier on a table, applying it to another, and scoring it."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Progress, StrPath, no_progress
from plosive.io.problems import some_of
from plosive.io.text import quoted
from plosive.svm.classifier import MAX_CLASSES
from plosive.svm.validation import ClassScores, class_scores
from plosive.tabular.labels import classes_of
from plosive.tabular.model import TableModel
from plosive.tabular.table import FeatureTable, read_like

# More different labels than this are surely not a model's classes, however they are spelled.
_MOST_SPELLINGS = 100 * MAX_CLASSES


@dataclass(frozen=True, eq=False)
class Training:
    """A model, what is stored with it, and the scores of its settings on held-out rows."""

    model: TableModel
    provenance: dict[str, Any]
    scores: ClassScores


@contextmanager
def naming_source(examples: FeatureTable) -> Iterator[None]:
    """Name the table in errors of the numeric code, which knows no files."""
    try:
        yield
    except PlosiveError as error:
        raise PlosiveError(f"{examples.source}: {error}") from error


def train_classifier(
    examples: FeatureTable,
    *,
    kernel: str = "rbf",
    C: float | None = None,
    gamma: float | None = None,
    balanced: bool = False,
    folds: int = 5,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Training:
    """Train on a table. The settings are those of `plosive.svm.selection.search_classifier`."""
    # A wrong guess at the label column shows as too few classes, or too many.
    count, rows = len(np.unique(examples.labels)), len(examples.labels)
    if not 2 <= count <= min(MAX_CLASSES, max(rows // 2, 4)):
        raise PlosiveError(
            f"{examples.source}: column {quoted(examples.layout.label)} has {count} different "
            f"value{'s' * (count != 1)} in {rows} rows, but training needs 2 to {MAX_CLASSES} "
            "classes that repeat; name the column of classes with --label-column"
        )
    # The solver is slow to load, and running a model does not need it.
    from plosive.svm.selection import search_classifier

    with naming_source(examples):
        search = search_classifier(
            examples.X,
            examples.labels,
            kernel=kernel,
            C=C,
            gamma=gamma,
            balanced=balanced,
            folds=folds,
            seed=seed,
            progress=progress,
        )
    table = Path(examples.source).name
    return Training(
        TableModel(search.classifier, examples.layout),
        {"table": table, "rows": rows, "balanced": balanced, "seed": seed},
        class_scores(examples.labels, search.held_out),
    )


def classify_rows(
    model: TableModel, path: StrPath, encoding: str | None = None
) -> Iterator[tuple[str, float]]:
    """The likeliest class of each row of a table, and its probability.

    The whole table is read before this returns, so a bad cell cannot cut the rows short. Only the
    answers are kept, in five bytes a row.
    """
    classifier, answers = model.classifier, []
    for block in read_like(path, model.layout, labelled=False, encoding=encoding):
        shares = classifier.probabilities(block.X)
        answers.append((shares.argmax(1).astype(np.uint8), shares.max(1).astype(np.float32)))
    return (
        (classifier.labels[winner], share)
        for winners, shares in answers
        for winner, share in zip(winners.tolist(), shares.tolist(), strict=True)
    )


def score_classifier(model: TableModel, path: StrPath, encoding: str | None = None) -> ClassScores:
    """Score a model on the labelled rows of a table. A class that it lacks counts as errors."""
    known = model.classifier.labels
    cells: Counter[str] = Counter()
    pairs: Counter[tuple[str, int]] = Counter()
    for block in read_like(path, model.layout, labelled=True, encoding=encoding):
        winners = model.classifier.probabilities(block.X).argmax(axis=1).tolist()
        cells.update(block.labels)
        pairs.update(zip(block.labels, winners, strict=True))
        if len(cells) > _MOST_SPELLINGS:
            break

    class_of = classes_of(cells, path, known)
    if unknown := sorted(set(class_of.values()) - set(known)):
        listed = some_of(list(map(quoted, unknown)), 5)
        if len(unknown) > MAX_CLASSES or len(cells) > _MOST_SPELLINGS:
            raise PlosiveError(
                f"{path}: has over {MAX_CLASSES} classes that the model lacks: {listed}"
            )
        message = f"{path}: the model has no class {listed}; those rows count as errors"
        warnings.warn(message, stacklevel=2)
    counted = [
        (class_of[cell], known[winner], n)
        for (cell, winner), n in pairs.items()
        if cell in class_of
    ]
    reference, estimated, counts = zip(*counted, strict=True)
    return class_scores(reference, estimated, counts)
