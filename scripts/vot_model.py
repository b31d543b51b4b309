"""Training a whole VOT model from labelled stops."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import vot_recipes as recipes

from plosive._types import Array
from plosive.detection.compaction import compact
from plosive.detection.detector import Detector
from plosive.detection.examples import Example, labelled_instants
from plosive.detection.fitting import Axes, fit_cascade
from plosive.detection.recipe import Recipe
from plosive.detection.representation import Excerpt, Representation
from plosive.features.burst_onset import MARK_BEFORE_CLICK_MS
from plosive.measures.boundary import Boundary, BoundaryRecipe
from plosive.measures.classifier import Classifier, ClassifierRecipe
from plosive.measures.model import PLACES, VotModel
from plosive.measures.training import BoundaryTimes, LabelledStop, StopExample, fit_boundary
from plosive.svm.calibration import fit_sigmoid
from plosive.svm.fitting import fit_machine
from plosive.svm.machine import Kernel

# Each boundary's recipe, and a stop's anchor and boundary.
BOUNDARIES: dict[str, tuple[BoundaryRecipe, BoundaryTimes]] = {
    "onset": (recipes.VOICING_ONSET, lambda s: (s.burst, s.vowel)),
    "closure": (recipes.CLOSURE_START, lambda s: (s.burst, s.closure)),
    "vowel_end": (recipes.VOWEL_END, lambda s: (s.vowel, s.vowel_end)),
    "prevoicing": (recipes.PREVOICING_START, lambda s: (s.burst, s.prevoicing)),
}
# Each classifier's recipe, and a stop's label for each of its machines, or None if it is unknown.
CLASSIFIERS: dict[str, tuple[ClassifierRecipe, Callable[[LabelledStop], list[bool | None]]]] = {
    "place": (recipes.PLACE, lambda s: [s.place == p if s.place else None for p in PLACES]),
    "voiced": (recipes.VOICED, lambda s: [s.voiced]),
    "voice_follows": (recipes.VOICE_FOLLOWS, lambda s: [s.voice_follows]),
    "after_pause": (recipes.AFTER_PAUSE, lambda s: [s.after_pause]),
    "prevoiced": (recipes.PREVOICED, lambda s: [s.prevoiced]),
}


def train_vot_model(
    examples: Sequence[StopExample],
    held_out: Sequence[StopExample],
    voice_bars: Sequence[Example],
    representation: Representation,
    rng: np.random.Generator,
) -> VotModel:
    """Fit every machine. The `held_out` speakers turn decision values into probabilities."""
    boundaries = {
        name: fit_boundary(recipe, representation, examples, times, rng)
        for name, (recipe, times) in BOUNDARIES.items()
    }
    training, testing = (
        classifier_rows(own, boundaries["onset"], representation) for own in (examples, held_out)
    )
    classifiers = {
        name: fit_classifier(recipe, representation, training[name], testing[name], rng)
        for name, (recipe, _) in CLASSIFIERS.items()
    }
    return VotModel(
        representation,
        **boundaries,
        **classifiers,
        voice_bar=fit_frames(recipes.VOICE_BAR, representation, voice_bars, rng),
        # VOT is measured from the click itself, not from the quiet samples before it.
        burst_shift_ms=MARK_BEFORE_CLICK_MS,
        provenance={"stops": sum(len(example.stops) for example in examples)},
    )


def fit_frames(
    recipe: Recipe,
    representation: Representation,
    examples: Sequence[Example],
    rng: np.random.Generator,
) -> Detector:
    """A detector that decides at zero, and so needs no calibration."""
    rows = []
    for example in examples:
        excerpt = Excerpt(example.samples, representation)
        instants, positive = labelled_instants(recipe, excerpt, example.truth)
        rows.append((excerpt.context(recipe.views, instants), positive))
    inputs, positive = map(np.concatenate, zip(*rows, strict=True))
    weights = representation.input_weights(recipe.views)
    cascade = fit_cascade(recipe.svm, inputs, positive, np.arange(len(inputs)), weights, rng)
    return Detector(recipe, representation, cascade)


def fit_classifier(
    recipe: ClassifierRecipe,
    representation: Representation,
    training: tuple[Array, Array],
    held_out: tuple[Array, Array],
    rng: np.random.Generator,
) -> Classifier:
    """Both sets are inputs and labels. Each column of labels gets a machine."""
    svm = recipe.svm
    axes = Axes.of(training[0], recipe.input_weights(representation), svm.components)
    points, tested = (axes.project(x, np.arange(len(x))) for x, _ in (training, held_out))
    kernel = Kernel("rbf", svm.gamma / float(points.var(axis=0).sum()))
    machines = []
    for positive, correct in zip(training[1].T, held_out[1].T, strict=True):
        machine = fit_machine(points, positive, kernel=kernel, C=svm.C, tol=0.02)
        machine = compact(machine, svm.vectors, rng)
        slope, offset = fit_sigmoid(machine.decision(tested), correct)
        weights = (machine.weights * slope).astype(np.float32)
        machines.append(replace(machine, weights=weights, bias=machine.bias * slope + offset))
    return Classifier(recipe, axes.centre, axes.matrix, tuple(machines))


def classifier_rows(
    examples: Sequence[StopExample], onset: Boundary, representation: Representation
) -> dict[str, tuple[Array, Array]]:
    """Each classifier's inputs and labels. The vowel is where `onset` finds it, as in use."""
    rows: dict[str, list[Array]] = {name: [] for name in CLASSIFIERS}
    for example in examples:
        if example.stops:
            excerpt = Excerpt(example.samples, representation)
            bursts = np.rint([stop.burst for stop in example.stops]).astype(int)
            vowels = np.rint(onset.find(excerpt, bursts)[0]).astype(int)
            for name, (recipe, _) in CLASSIFIERS.items():
                rows[name].append(recipe.inputs(excerpt, bursts, vowels))
    tables = {}
    for name, (_, labels_of) in CLASSIFIERS.items():
        labels = np.array([labels_of(s) for example in examples for s in example.stops], float)
        known = ~np.isnan(labels[:, 0])
        tables[name] = np.concatenate(rows[name])[known], labels[known] > 0
    return tables
