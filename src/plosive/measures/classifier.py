"""Classifying a stop, by place for example, from the sound at its burst and at its vowel."""

from dataclasses import dataclass

import numpy as np

from plosive._types import Array
from plosive.detection.recipe import Hyperparameters, views_from_settings, views_to_settings
from plosive.detection.representation import Excerpt, Reach, Representation, View
from plosive.io.model_file import ModelFile, grouped
from plosive.svm.calibration import sigmoid
from plosive.svm.machine import Machine, checked

_LAG_WEIGHT = 4


@dataclass(frozen=True)
class ClassifierRecipe:
    """What the machines see: views from the burst, views from the vowel's start, and their lag."""

    burst_views: tuple[View, ...]
    vowel_views: tuple[View, ...]
    svm: Hyperparameters

    def inputs(self, excerpt: Excerpt, bursts: Array, vowels: Array) -> Array:
        """The inputs `(stops, inputs)`, for instants in whole ms."""
        at_burst = excerpt.context(self.burst_views, bursts)
        at_vowel = excerpt.context(self.vowel_views, vowels)
        lag = np.log(np.maximum(vowels - bursts, 0, dtype=np.float32) + 5)[:, None]
        return np.hstack([at_burst, at_vowel, lag])

    def input_weights(self, representation: Representation) -> Array:
        views = self.burst_views + self.vowel_views
        return np.append(representation.input_weights(views), _LAG_WEIGHT)

    def reach(self, representation: Representation) -> Reach:
        """How far from the burst or the vowel's start the samples can affect the answer."""
        return representation.reach(self.burst_views + self.vowel_views)


@dataclass(frozen=True, eq=False)
class Classifier:
    """One machine for each class against the rest, or a single one for a question of yes or no.

    The machines see `(inputs - centre) @ projection`, and their decision values are log-odds.
    """

    recipe: ClassifierRecipe
    centre: Array
    projection: Array
    machines: tuple[Machine, ...]

    def points(self, excerpt: Excerpt, bursts: Array, vowels: Array) -> Array:
        """What the machines see of each stop, for instants in whole ms."""
        inputs = self.recipe.inputs(excerpt, bursts, vowels)
        return np.asarray((inputs - self.centre) @ self.projection)

    def probabilities(self, excerpt: Excerpt, bursts: Array, vowels: Array) -> Array:
        """The probabilities `(stops, machines)`, for instants in whole ms."""
        points = self.points(excerpt, bursts, vowels)
        each = sigmoid(np.column_stack([m.decision(points) for m in self.machines]).clip(-30))
        return each if len(self.machines) == 1 else each / each.sum(axis=1, keepdims=True)

    def to_file(self) -> ModelFile:
        arrays = {"centre": self.centre, "projection": self.projection}
        for index, machine in enumerate(self.machines):
            arrays |= grouped(str(index), machine.to_arrays())
        settings = {
            "burst_views": views_to_settings(self.recipe.burst_views),
            "vowel_views": views_to_settings(self.recipe.vowel_views),
            "svm": self.recipe.svm.to_settings(),
        }
        return ModelFile("classifier", arrays, settings)

    @classmethod
    def from_file(cls, file: ModelFile, representation: Representation, count: int) -> "Classifier":
        """The classifier in a file, which must hold `count` machines."""
        recipe = ClassifierRecipe(
            views_from_settings(file.settings["burst_views"], representation),
            views_from_settings(file.settings["vowel_views"], representation),
            Hyperparameters.from_settings(file.settings["svm"]),
        )
        centre = checked(file.arrays, "centre", recipe.input_weights(representation).shape)
        projection = checked(file.arrays, "projection", (len(centre), None))
        machines = tuple(Machine.from_arrays(file.group(str(index))) for index in range(count))
        if any(m.weights.ndim != 1 or m.centre.shape != projection.shape[1:] for m in machines):
            raise ValueError("a machine does not fit its recipe")
        return cls(recipe, centre, projection, machines)
