"""Examples whose stops are labelled, and fitting a boundary to them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from plosive._types import Array
from plosive.detection.examples import Example, Truth, as_intervals
from plosive.detection.fitting import fit_cascade
from plosive.detection.representation import Excerpt, Representation
from plosive.measures.boundary import Boundary, BoundaryRecipe
from plosive.speech.augmentation import TimeWarp, distort
from plosive.speech.recipes import RECIPES

# About this many wrong lags are drawn for each stop.
_NEGATIVES = 16
# The slope from a decision value to a log-probability. It is much the same for every boundary.
_SLOPE = 3.0
# In use an anchor is never exact, so in training it gets an error of this standard deviation.
_ANCHOR_JITTER_MS = 0.7


@dataclass(frozen=True)
class LabelledStop:
    """The times and classes of a stop to learn from. What is unknown is NaN or None.

    Times are ms from the start of the example. `vowel` is the first glottal pulse after the
    burst, `closure` is the start of the closure, and `prevoicing` the start of prevoicing.
    """

    burst: float
    vowel: float = math.nan
    closure: float = math.nan
    vowel_end: float = math.nan
    prevoicing: float = math.nan
    place: str | None = None
    voiced: bool | None = None
    voice_follows: bool | None = None
    after_pause: bool | None = None
    prevoiced: bool | None = None

    def warped(self, warp: TimeWarp) -> "LabelledStop":
        names = ("burst", "vowel", "closure", "vowel_end", "prevoicing")
        times = warp(np.array([getattr(self, name) for name in names])).tolist()
        moved = replace(self, **dict(zip(names, times, strict=True)))
        # A recording that starts in the closure shows nothing of what came before.
        if moved.closure < 10:
            moved = replace(moved, closure=math.nan, after_pause=None)
        if moved.prevoicing < 0:
            moved = replace(moved, prevoicing=math.nan, prevoiced=None)
        return moved


@dataclass(frozen=True)
class StopExample(Example):
    """A detector's example that also has the labels of some of its stops."""

    stops: tuple[LabelledStop, ...]

    @classmethod
    def of(cls, samples: Array, stops: Sequence[LabelledStop], speaker: str) -> "StopExample":
        """An example of samples at 16 kHz, whose events are the bursts of `stops`."""
        truth = Truth(as_intervals([(stop.burst, stop.burst) for stop in stops]))
        return cls(samples, truth, speaker, tuple(stops))

    def distorted(self, rng: np.random.Generator) -> "StopExample":
        """A copy that is distorted as the stop detector's are, with its labels moved along."""
        copy, warp = distort(RECIPES["stop"], self, rng)
        stops = tuple(moved for stop in self.stops if (moved := stop.warped(warp)).burst > 0)
        return StopExample(copy.samples, copy.truth, self.speaker, stops)


# Gives the anchor of a stop and the boundary to find from it, in ms.
BoundaryTimes: TypeAlias = Callable[[LabelledStop], tuple[float, float]]


def with_copies(
    examples: Sequence[StopExample], copies: int, rng: np.random.Generator
) -> list[StopExample]:
    """The examples, followed by `copies` distorted copies of each."""
    return [*examples, *(example.distorted(rng) for example in examples for _ in range(copies))]


def fit_boundary(
    recipe: BoundaryRecipe,
    representation: Representation,
    examples: Iterable[StopExample],
    times: BoundaryTimes,
    rng: np.random.Generator,
) -> Boundary:
    """Fit a cascade that tells the lag of a boundary from other lags.

    Stops for which `times` gives NaN are left out.
    """
    rows = _rows(recipe, representation, examples, times, rng)
    inputs, positive = map(np.concatenate, zip(*rows, strict=True))
    weights = recipe.input_weights(representation)
    cascade = fit_cascade(recipe.svm, inputs, positive, np.arange(len(inputs)), weights, rng)
    return Boundary(recipe, (cascade,), np.array([_SLOPE]))


def _rows(
    recipe: BoundaryRecipe,
    representation: Representation,
    examples: Iterable[StopExample],
    times: BoundaryTimes,
    rng: np.random.Generator,
) -> Iterator[tuple[Array, Array]]:
    """The lags at the boundary are positive. Negatives are clearly off it, but mostly near."""
    lags = recipe.lags_ms
    for example in examples:
        pairs = as_intervals([times(stop) for stop in example.stops])
        pairs = pairs[np.isfinite(pairs).all(axis=1)]
        if not len(pairs):
            continue
        anchors = np.rint(pairs[:, 0] + rng.normal(0, _ANCHOR_JITTER_MS, len(pairs))).astype(int)
        steps = abs((anchors[:, None] + lags - pairs[:, 1:]) / lags.step)
        positive, nearness = steps <= 0.75, (steps >= 2) / (steps + 6)
        drawn = rng.random(steps.shape) * nearness.sum(axis=1, keepdims=True)
        kept = positive | (drawn < _NEGATIVES * nearness)
        if kept.any():
            excerpt = Excerpt(example.samples, representation)
            yield recipe.rows(excerpt, anchors, kept), positive[kept]
