"""The phone model: from the encoder's track to what the decoder weighs, every 10 ms."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import IntEnum, auto
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from plosive._types import Array
from plosive.decoding.phone_classes import (
    MANNERS,
    PARTS,
    PREVOICING,
    SILENCE,
    STATES,
    states_of,
)
from plosive.detection.representation import GRID_MS, Excerpt, Reach, Representation
from plosive.features.encoder import BANDS, LEARNED, SPECTRUM, STEP_MS, Layer, residual_layers
from plosive.features.tracks import bundled_path, representation_of
from plosive.io.model_file import ModelFile, grouped, number, read_model
from plosive.svm.calibration import sigmoid
from plosive.svm.machine import checked

KIND = "phones"
FRAME_MS = GRID_MS
# Frame j is the encoder's frames 2j and 2j + 1, so it starts this long before 10j ms.
FRAME_LEAD_MS = STEP_MS / 2

# At a true boundary its probability is about this, which then neither helps nor hinders.
_USUAL_BOUNDARY = 0.3
# The chance that what sounds like h or a fricative, outside a word, is a breath.
_BREATH = 0.3


class Phase(IntEnum):
    """The parts of a stop. Prevoicing is a closure whose voicing starts afresh."""

    NONE = 0
    CLOSURE = 1
    PREVOICING = 2
    RELEASE = 3
    PREASPIRATION = 4


class Column(IntEnum):
    """The scores of a frame that follow those of the phones' states."""

    # Any phone of a kind.
    CLOSURE = STATES
    RELEASE = auto()
    AFFRICATE = auto()
    FRICATIVE = auto()
    GLOTTAL = auto()
    NASAL = auto()
    APPROXIMANT = auto()
    VOWEL = auto()
    GLOTTAL_STOP = auto()
    # Silence, or a breath.
    QUIET = auto()
    # Anything but silence.
    SOUND = auto()
    # Always zero, the score of the best state.
    ANY = auto()
    # These are taken on entering a state. Only a frame with a candidate has a burst.
    BOUNDARY = auto()
    BURST = auto()
    TOKEN_BURST = auto()


@dataclass(frozen=True)
class Costs:
    """The weights of the evidence, and the prices of a grammar's steps, in log-probability.

    `scripts/build_costs.py` fits them on held-out training speakers, starting from these.

    Attributes:
        prior: The share of a state's log prior that is taken off its log posterior.
        blur: The share of a state's probability that goes to its like in phones of its manner.
        vowel_blur: The same for vowels, which accents and spellings leave far less certain.
        worst: The most that one frame counts against a state, since phones are said in many ways.
        boundary: The weight of "a boundary is here", on entering a phone.
        other: For each frame of sound that the text does not account for.
        stray: For starting such a stretch.
        remark: For each frame of sound that a list does not account for.
        aside: For starting such a stretch.
        skip: For a word of a text that was not said.
        slip: For a word of a list that was left out or said again.
        pause: For a pause between two words.
        no_burst: For a stop that shows no burst.
        switch: For each phone of free speech.
    """

    prior: float = 0.2
    blur: float = 0.05
    vowel_blur: float = 0.3
    worst: float = 10.0
    boundary: float = 2.5
    other: float = 1.8
    stray: float = 35.0
    remark: float = 3.0
    aside: float = 15.0
    skip: float = 30.0
    slip: float = 30.0
    pause: float = 2.0
    no_burst: float = 2.0
    switch: float = 2.0


class Frames(NamedTuple):
    """`scores` is `(frames, columns)`. A boundary at a frame's start lies at its `edges_ms`."""

    scores: Array
    edges_ms: Array


@dataclass(frozen=True, eq=False)
class PhoneModel:
    """The encoder's heads: a few layers that give the states of phones and their boundaries, and
    one for the phase of a stop. `priors` is the share of the training frames in each state."""

    representation: Representation
    arrays: Mapping[str, Array]
    costs: Costs = field(default_factory=Costs)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def _layers(self) -> tuple[Layer, ...]:
        width = self.representation.tracks[LEARNED].width
        first = Layer.from_arrays(self.arrays, "input", 2 * width + len(SPECTRUM))
        return (first, *residual_layers(self.arrays, "context", len(first.bias)))

    @cached_property
    def _context_frames(self) -> int:
        return sum(max(map(abs, layer.taps)) for layer in self._layers) + 1

    @property
    def reach(self) -> Reach:
        """How far from a frame the samples can affect its scores."""
        margin_ms = FRAME_MS * (self._context_frames + 1)
        return self.representation.tracks[LEARNED].reach.widened(margin_ms, margin_ms)

    def inputs(self, excerpt: Excerpt, first: int, last: int) -> Array:
        """What the head sees of the frames from `first` up to `last`."""
        excerpt, frames = excerpt.using(self.representation), np.arange(first, last)
        pairs = excerpt.at(LEARNED, FRAME_MS * frames[:, None] + [0, STEP_MS])
        spectra = excerpt.at(BANDS, FRAME_MS * frames)[:, SPECTRUM]
        return np.hstack([pairs.reshape(len(frames), -1), spectra])

    def logits(self, inputs: Array) -> Array:
        """For each frame, those of the states, and then of a boundary at two instants."""
        values = self._layers[0](inputs)
        for layer in self._layers[1:]:
            values += layer(values)
        return np.asarray(values @ self.arrays["outputs/weights"] + self.arrays["outputs/bias"])

    def frames(self, excerpt: Excerpt, first: int, last: int) -> Frames:
        """The frames from `first` up to `last`, as yet with no bursts."""
        start = max(first - self._context_frames, 0)
        end = min(last + self._context_frames, excerpt.duration_ms // FRAME_MS + 1)
        logits = self.logits(self.inputs(excerpt, start, end))
        own = slice(first - start, last - start)
        scores = self._scores(logits[own, :STATES])

        # The boundary's probability comes every 5 ms. An edge lies between two such points.
        points = np.pad(sigmoid(logits[:, STATES:]).ravel(), 2, constant_values=1e-6)
        near = np.column_stack([points[step::2][own] for step in range(4)])
        best = near[:, 1:3].max(axis=1) / _USUAL_BOUNDARY
        scores[:, Column.BOUNDARY] = self.costs.boundary * np.log(best + 1e-3)
        weights = near**3 + 1e-12
        shifts = weights @ (STEP_MS * np.arange(-2.0, 2)) / weights.sum(axis=1)
        # Half a frame either way keeps the edges in order.
        shifts = shifts.clip(-FRAME_LEAD_MS - 4.5, -FRAME_LEAD_MS + 4.5)
        return Frames(scores, FRAME_MS * np.arange(first, last) + shifts)

    def phases(self, excerpt: Excerpt, instants: Array) -> Array:
        """The probability of each `Phase` at each instant, along a new last axis."""
        hidden = excerpt.using(self.representation).at(LEARNED, instants)
        odds = np.exp(hidden @ self.arrays["phase/weights"] + self.arrays["phase/bias"])
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def _scores(self, logits: Array) -> Array:
        """Log-likelihoods against that of the best state, so that a perfect fit scores zero."""
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        pooled = odds @ self._pools
        pooled /= pooled[:, :STATES].max(axis=1, keepdims=True)
        scores = np.zeros((len(odds), max(Column) + 1), np.float32)
        scores[:, : Column.ANY] = np.log(pooled + math.exp(-self.costs.worst))
        scores[:, Column.BURST :] = -np.inf
        return scores

    @cached_property
    def _pools(self) -> Array:
        """`(states, columns)`: how much each state's probability counts for each score."""
        manners = MANNERS.repeat(PARTS)
        alike = (manners[:, None] == manners) & np.tile(
            np.eye(PARTS, dtype=bool), [len(MANNERS)] * 2
        )
        blurs = np.where(manners == "vowel", self.costs.vowel_blur, self.costs.blur)
        pools = np.zeros((STATES, Column.ANY), np.float32)
        pools[:, :STATES] = np.eye(STATES) + blurs * alike / alike.sum(axis=0)
        closure = states_of("stop", 0, 1) | states_of("affricate", 0)
        pools[:, Column.CLOSURE] = closure
        pools[:, Column.RELEASE] = states_of("stop", 2)
        pools[:, Column.AFFRICATE] = states_of("affricate", 1, 2)
        for column in map(Column, range(Column.FRICATIVE, Column.GLOTTAL_STOP)):
            pools[:, column] = states_of(column.name.lower())
        pools[:, Column.GLOTTAL_STOP] = closure | states_of("glottal")
        pools[SILENCE, Column.GLOTTAL_STOP] = pools[PREVOICING, Column.CLOSURE] = 1
        pools[:, Column.QUIET] = _BREATH * (states_of("glottal") | states_of("fricative"))
        pools[SILENCE, Column.QUIET] = pools[:, Column.SOUND] = 1
        pools[SILENCE, Column.SOUND] = 0
        priors = self.arrays["priors"] @ pools
        return np.asarray(pools / priors**self.costs.prior, np.float32)

    def to_file(self) -> ModelFile:
        arrays = {**self.arrays, **grouped("representation", self.representation.arrays)}
        return ModelFile(KIND, arrays, {"costs": asdict(self.costs)}, self.provenance)

    @classmethod
    def from_file(cls, file: ModelFile) -> "PhoneModel":
        """The model in a file, for `read_model`, which reports what is raised as damage."""
        costs = {name: number(value, name) for name, value in file.settings["costs"].items()}
        arrays = file.without("representation").arrays
        model = cls(representation_of(file), arrays, Costs(**costs), file.provenance)
        checked(arrays, "outputs/weights", (len(model._layers[0].bias), STATES + 2))
        return model


@cache
def phone_model() -> PhoneModel:
    """The bundled model."""
    return read_model(bundled_path(KIND), KIND, PhoneModel.from_file)
