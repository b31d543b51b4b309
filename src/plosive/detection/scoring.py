"""Comparing estimated events with reference ones.

References are stretches `(n, 2)`; an exact point starts and ends at once. Times are in ms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from plosive._types import Array

TOLERANCE_MS = 20.0


def inside(times: Array, stretches: Array, margin: float = 0.0) -> Array:
    """Whether each time is in any stretch. With no margin, a stretch excludes its end."""
    begun = np.searchsorted(np.sort(stretches[:, 0]) - margin, times, side="right")
    ended = np.searchsorted(np.sort(stretches[:, 1]) + margin, times, "left" if margin else "right")
    return begun > ended


@dataclass(frozen=True)
class Matches:
    """What became of each estimate, and with what score each reference was found.

    `errors` is a hit's distance past its reference, and NaN for the others. `excused` marks the
    misplaced estimates that are not held against the detector. `found` is minus infinity for a
    reference that no estimate hit.
    """

    scores: Array
    errors: Array
    excused: Array
    found: Array

    @property
    def hits(self) -> Array:
        return ~np.isnan(self.errors)

    def counted(self, *, strict: bool = False) -> tuple[Array, Array]:
        """The scores of the estimates that count, and which of them hit."""
        counts = np.ones_like(self.excused) if strict else ~self.excused
        return self.scores[counts], self.hits[counts]

    def curve(self, *, strict: bool = False) -> "Curve":
        return Curve.of(*self.counted(strict=strict), references=len(self.found))


def match(reference: Array, estimated: Array, scores: Array, excused: Array) -> Matches:
    """Match one to one within the tolerance, each estimate taking the nearest free reference.

    The best scores choose first, so the matches above any threshold are the same as if the
    others had never been made. `excused` are stretches near which a false alarm is forgiven.
    """
    errors = np.full(len(estimated), np.nan)
    found = np.full(len(reference), -np.inf)
    near = np.flatnonzero(inside(estimated, reference, TOLERANCE_MS))
    for index in near[np.argsort(-scores[near], kind="stable")]:
        past = estimated[index] - np.clip(estimated[index], reference[:, 0], reference[:, 1])
        distances = np.where(np.isneginf(found), abs(past), np.inf)
        nearest = distances.argmin()
        if distances[nearest] <= TOLERANCE_MS:
            errors[index], found[nearest] = past[nearest], scores[index]
    forgiven = np.isnan(errors) & inside(estimated, excused, TOLERANCE_MS)
    return Matches(scores, errors, forgiven, found)


def pooled(matches: Sequence[Matches]) -> Matches:
    """The matches of several recordings as one."""
    columns = ([getattr(m, column.name) for m in matches] for column in fields(Matches))
    return Matches(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Curve:
    """Hits and false alarms at every threshold, from infinity down."""

    thresholds: Array
    hits: Array
    false_alarms: Array
    references: int

    @classmethod
    def of(cls, scores: Array, correct: Array, *, references: int) -> "Curve":
        order = np.argsort(-scores, kind="stable")
        ranked = scores[order]
        last_of_ties = np.append(ranked[1:] != ranked[:-1], True)[: len(ranked)]
        hits = np.append(0, np.cumsum(correct[order])[last_of_ties])
        estimates = np.append(0, 1 + np.flatnonzero(last_of_ties))
        return cls(np.append(np.inf, ranked[last_of_ties]), hits, estimates - hits, references)

    @property
    def f1(self) -> Array:
        return np.asarray(
            2 * self.hits / np.maximum(self.hits + self.false_alarms + self.references, 1)
        )

    def at(self, threshold: float) -> dict[str, float]:
        """Precision, recall and F1 of the estimates that score at least `threshold`."""
        point = np.flatnonzero(self.thresholds >= threshold)[-1]
        return precision_recall(self.hits[point], self.false_alarms[point], self.references)

    def equal_error_rate(self) -> float | None:
        """Where misses equal false alarms, both per reference; None if they never do."""
        misses = self.references - self.hits
        excess = self.false_alarms - misses
        if excess[-1] < 0 or not self.references:
            return None
        return float(np.interp(0, excess, misses)) / self.references


def precision_recall(hits: int, false_alarms: int, references: int) -> dict[str, float]:
    return {
        "precision": float(hits / max(hits + false_alarms, 1)),
        "recall": float(hits / max(references, 1)),
        "f1": float(2 * hits / max(hits + false_alarms + references, 1)),
    }


def calibration_error(probabilities: Array, correct: Array) -> float:
    """The mean gap between stated probability and share correct, over ten equal-width bins."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    gaps = np.bincount(bins, weights=probabilities - correct)
    return float(abs(gaps).sum() / max(len(probabilities), 1))
