"""Finding one boundary near a known instant, such as the voicing onset after a burst."""

from dataclasses import dataclass

import numpy as np

from plosive._types import Array
from plosive.detection.detector import Cascade
from plosive.detection.recipe import (
    MAX_OFFSET_MS,
    Hyperparameters,
    views_from_settings,
    views_to_settings,
)
from plosive.detection.representation import Excerpt, Reach, Representation, View
from plosive.io.model_file import ModelFile, grouped, number

# A lag that the linear stage rejects gets the first decision value, and one not sought the second.
_REJECTED, _RULED_OUT = -2.5, -20.0
# The answer is the mean of the lags within this many steps of the likeliest one.
_POOLED_STEPS = 2
_LAG_WEIGHT = 3
_BATCH_ROWS = 2000


@dataclass(frozen=True)
class BoundaryRecipe:
    """What a machine sees at each of the `lags_ms` from the known instant, the anchor.

    It sees the `views`, the extremes of the first view between the anchor and the lag, and the
    logarithm of the lag.
    """

    views: tuple[View, ...]
    lags_ms: range
    svm: Hyperparameters

    def inputs(self, excerpt: Excerpt, anchors: Array) -> Array:
        """The inputs `(anchors, lags, inputs)`, for anchors in whole ms."""
        every = np.ones((len(anchors), len(self.lags_ms)), bool)
        return self.rows(excerpt, anchors, every).reshape(*every.shape, -1)

    def rows(self, excerpt: Excerpt, anchors: Array, sought: Array) -> Array:
        """The inputs where the mask `sought` `(anchors, lags)` is set."""
        count = np.flatnonzero(sought.any(axis=0))[-1] + 1
        lags, sought = np.array(self.lags_ms[:count]), sought[:, :count]
        instants = anchors[:, None] + lags
        first = excerpt.window(self.views[0], instants.ravel()).reshape(*sought.shape, -1)
        others = [excerpt.window(view, instants[sought]) for view in self.views[1:]]
        extremes = [own.accumulate(first, axis=1)[sought] for own in (np.maximum, np.minimum)]
        distances = np.log(abs(lags[sought.nonzero()[1], None]) + 5, dtype=np.float32)
        return np.hstack([first[sought], *others, *extremes, distances])

    def input_weights(self, representation: Representation) -> Array:
        first = self.views[0]
        return np.append(representation.input_weights([*self.views, first, first]), _LAG_WEIGHT)

    def reach(self, representation: Representation) -> Reach:
        """How far from an anchor the samples can affect its boundary."""
        lags = self.lags_ms
        return representation.reach(self.views).widened(max(0, -min(lags)), max(0, *lags))


@dataclass(frozen=True, eq=False)
class Boundary:
    """Machines that score each lag from an anchor as the place of a boundary.

    The sum of their decisions, times their `weights`, is the log-probability of the lag. A model
    that was adapted to a user has a second cascade. `shift_ms` is added to every answer.
    """

    recipe: BoundaryRecipe
    cascades: tuple[Cascade, ...]
    weights: Array
    shift_ms: float = 0.0

    def find(self, excerpt: Excerpt, anchors: Array) -> tuple[Array, Array]:
        """For each anchor in whole ms, the time of its boundary in ms and the confidence in it."""
        lags, confidence = self.choose(self.decide(excerpt, anchors))
        return anchors + lags, confidence

    def decide(self, excerpt: Excerpt, anchors: Array, sought: Array | None = None) -> Array:
        """The decision values `(anchors, lags, cascades)`. What is not `sought` is ruled out."""
        shape = (len(anchors), len(self.recipe.lags_ms))
        sought = np.ones(shape, bool) if sought is None else sought
        decisions = np.full((*shape, len(self.cascades)), _RULED_OUT)
        for batch in np.array_split(np.arange(len(anchors)), sought.sum() // _BATCH_ROWS + 1):
            if sought[batch].any():
                rows = self.recipe.rows(excerpt, anchors[batch], sought[batch])
                own, lags = sought[batch].nonzero()
                decisions[batch[own], lags] = self.decisions(rows[None])[0]
        return decisions

    def decisions(self, inputs: Array) -> Array:
        """The decision values `(anchors, lags, cascades)` for the recipe's inputs."""
        rows = inputs.reshape(-1, inputs.shape[2])
        values = np.column_stack([cascade.decision(rows) for cascade in self.cascades])
        return np.asarray(np.maximum(values, _REJECTED).reshape(*inputs.shape[:2], -1))

    def probabilities(self, decisions: Array) -> Array:
        """The probability of each lag, `(anchors, lags)`."""
        scores = decisions @ self.weights
        probabilities: Array = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def choose(self, decisions: Array) -> tuple[Array, Array]:
        """The lag in ms for each anchor, and the probability that lies close to that lag."""
        probabilities, lags = self.probabilities(decisions), np.array(self.recipe.lags_ms)
        near = abs(lags - lags[:, None]) <= _POOLED_STEPS * abs(self.recipe.lags_ms.step)
        pooled = probabilities * near[(probabilities @ near + probabilities).argmax(axis=1)]
        confidence = pooled.sum(axis=1)
        return pooled @ lags / confidence + self.shift_ms, confidence

    def to_file(self) -> ModelFile:
        arrays: dict[str, Array] = {}
        for index, cascade in enumerate(self.cascades):
            arrays |= grouped(str(index), cascade.to_arrays())
        lags = self.recipe.lags_ms
        settings = {
            "views": views_to_settings(self.recipe.views),
            "lags_ms": {"start": lags.start, "stop": lags.stop, "step": lags.step},
            "svm": self.recipe.svm.to_settings(),
            "weights": self.weights.tolist(),
            "shift_ms": float(self.shift_ms),
        }
        return ModelFile("boundary", arrays, settings)

    @classmethod
    def from_file(cls, file: ModelFile, representation: Representation) -> "Boundary":
        settings = file.settings
        lags = range(*(settings["lags_ms"][key] for key in ("start", "stop", "step")))
        if not lags or max(abs(lags.start), abs(lags.stop)) > MAX_OFFSET_MS:
            raise ValueError("the lags are out of range")
        views = views_from_settings(settings["views"], representation)
        recipe = BoundaryRecipe(views, lags, Hyperparameters.from_settings(settings["svm"]))
        weights = np.array([number(weight, "a weight", 1000) for weight in settings["weights"]])
        if not len(weights):
            raise ValueError("a boundary has no machine")
        inputs = len(recipe.input_weights(representation))
        cascades = [Cascade.from_arrays(file.group(str(i)), inputs) for i in range(len(weights))]
        shift_ms = number(settings["shift_ms"], "shift_ms", MAX_OFFSET_MS)
        return cls(recipe, tuple(cascades), weights, shift_ms)
