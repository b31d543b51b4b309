"""A VOT model: every machine that measures a stop once its burst is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from plosive._types import StrPath
from plosive.detection.detector import Detector
from plosive.detection.representation import Reach, Representation, widest
from plosive.features.tracks import bundled_path, representation_of
from plosive.io.model_file import ModelFile, grouped, number, read_model
from plosive.measures.boundary import Boundary
from plosive.measures.classifier import Classifier

KIND = "vot"
PLACES = ("labial", "alveolar", "velar")
MAX_SHIFT_MS = 20
# The frames at which voicing is sought before a burst.
CLOSURE_LAGS_MS = range(-10, -455, -5)
LONGEST_VOWEL_MS = 2000

_BOUNDARIES = ("onset", "closure", "vowel_end", "prevoicing")
_CLASSIFIERS = {
    "place": len(PLACES),
    "voiced": 1,
    "voice_follows": 1,
    "after_pause": 1,
    "prevoiced": 1,
}
_FRAME_DETECTORS = ("voice_bar",)


@dataclass(frozen=True, eq=False)
class VotModel:
    """The machines that measure a stop, and the tracks that they read.

    Attributes:
        representation: The tracks that the recipes of the machines name.
        onset: Finds the first glottal pulse after the burst, which starts the vowel.
        closure: Finds the start of the closure, back from the burst.
        vowel_end: Finds the end of the vowel, on from its start.
        prevoicing: Finds the start of prevoicing, back from the burst.
        place: Gives the probability of each of `PLACES`.
        voiced: Whether the stop is of the voiced category.
        voice_follows: Whether a voiced sound follows.
        after_pause: Whether a pause comes before.
        prevoiced: Whether voicing starts afresh before the burst.
        voice_bar: Above zero at the frames of a closure in which the vocal folds vibrate.
        burst_shift_ms: Added to the detector's times, to put bursts where the user marks them.
        provenance: What the model learned from.
    """

    representation: Representation
    onset: Boundary
    closure: Boundary
    vowel_end: Boundary
    prevoicing: Boundary
    place: Classifier
    voiced: Classifier
    voice_follows: Classifier
    after_pause: Classifier
    prevoiced: Classifier
    voice_bar: Detector
    burst_shift_ms: float = 0.0
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @property
    def parts(self) -> dict[str, Boundary | Classifier | Detector]:
        """The machines, by their keys in a model file."""
        return {key: getattr(self, key) for key in (*_BOUNDARIES, *_CLASSIFIERS, *_FRAME_DETECTORS)}

    @cached_property
    def reach(self) -> Reach:
        """How far from a burst the samples can affect the machines. Some start from the vowel."""
        reach = widest(part.recipe.reach(self.representation) for part in self.parts.values())
        ahead_ms = max(0, *self.onset.recipe.lags_ms) + LONGEST_VOWEL_MS
        return widest([reach, self.voice_bar.reach.widened(-min(CLOSURE_LAGS_MS), 0)]).widened(
            0, ahead_ms
        )

    def to_file(self) -> ModelFile:
        arrays = grouped("representation", self.representation.arrays)
        settings: dict[str, Any] = {"burst_shift_ms": float(self.burst_shift_ms)}
        for key, part in self.parts.items():
            file = part.to_file().without("representation")
            arrays |= grouped(key, file.arrays)
            settings[key] = file.settings
        return ModelFile(KIND, arrays, settings, self.provenance)

    @classmethod
    def from_file(cls, file: ModelFile, representation: Representation) -> "VotModel":
        """The model in a file, for `read_model`, which reports what is raised as damage."""
        parts: dict[str, Any] = {}
        for key in (*_BOUNDARIES, *_CLASSIFIERS, *_FRAME_DETECTORS):
            if file.settings[key] is None:  # The file leaves this machine to the bundled model.
                parts[key] = _bundled().parts[key]
                continue
            part = ModelFile(key, file.group(key), file.settings[key])
            if key in _CLASSIFIERS:
                parts[key] = Classifier.from_file(part, representation, _CLASSIFIERS[key])
            else:
                parts[key] = (Boundary if key in _BOUNDARIES else Detector).from_file(
                    part, representation
                )
        shift_ms = number(file.settings["burst_shift_ms"], "burst_shift_ms", MAX_SHIFT_MS)
        return cls(representation, **parts, burst_shift_ms=shift_ms, provenance=file.provenance)


def load_model(path: StrPath | None = None) -> VotModel:
    """The VOT model in a file, or else the bundled one."""
    if path is None:
        return _bundled()
    return read_model(path, KIND, lambda file: VotModel.from_file(file, representation_of(file)))


@cache
def _bundled() -> VotModel:
    return load_model(bundled_path(KIND))
