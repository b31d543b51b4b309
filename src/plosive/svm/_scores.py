"""How well estimated classes agree with reference classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array


@dataclass(frozen=True, eq=False)
class ClassScores:
    """`confusion[i, j]` counts the rows of class `labels[i]` that were called `labels[j]`.

    Per-class scores are (k,) arrays; a share of nothing is 0.
    """

    labels: tuple[str, ...]
    confusion: Array

    @property
    def support(self) -> Array:
        """The number of reference rows in each class."""
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def precision(self) -> Array:
        return np.asarray(self.confusion.diagonal() / np.maximum(self.confusion.sum(axis=0), 1))

    @property
    def recall(self) -> Array:
        return np.asarray(self.confusion.diagonal() / np.maximum(self.support, 1))

    @property
    def f1(self) -> Array:
        both = self.support + self.confusion.sum(axis=0)
        return np.asarray(2 * self.confusion.diagonal() / np.maximum(both, 1))

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur in the reference."""
        return float(self.recall[self.support > 0].mean())


def class_scores(reference: Sequence[str] | Array, estimated: Sequence[str] | Array) -> ClassScores:
    """Compare two equally long sequences of labels."""
    if not 0 < len(reference) == len(estimated):
        raise PlosiveError("scoring needs one estimated label for each reference label")
    both = np.concatenate([np.asarray(reference, str), np.asarray(estimated, str)])
    labels, classes = np.unique(both, return_inverse=True)
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, tuple(classes.reshape(2, -1)), 1)
    return ClassScores(tuple(labels.tolist()), confusion)
