"""How far off each duration may be, learned from what shows an error."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from plosive._types import Array
from plosive.decoding.scores import Phase, phone_model
from plosive.detection.representation import Excerpt
from plosive.features.encoder import BURST, STEP_MS
from plosive.features.tracks import bundled_path
from plosive.io.model_file import ModelFile, grouped, read_model
from plosive.measures.landmarks import Landmark
from plosive.svm.machine import Machine, checked

KIND = "errors"
# The durations that have an error. A VOT is a lag or a lead.
DURATIONS = ("lag", "lead", "closure", "vowel")

# The machines learned from copies whose truth is known, but people also differ from that truth. So
# each error is a least number of ms, and a multiple of the machine's. `benchmarks/durations.py
# --scale` sets the two on the searching speakers.
SCALES = {"lag": (3.0, 2.0), "lead": (5.0, 2.0), "closure": (12.5, 2.3), "vowel": (9.0, 2.0)}
# The odds that a mark lies within some distance grow with this power of it.
_TAIL = 1.6
# The phases of a stop are compared with a landmark this far on either side of it.
_AROUND_MS = np.arange(-27.5, 28, STEP_MS).astype(int)
_PHASES = [Phase.RELEASE, Phase.PREVOICING, Phase.CLOSURE, Phase.NONE]
# The ms from a landmark, a burst and a vowel at which levels are compared, in low and high bands.
_SIDES_MS, _BURST_MS, _VOWEL_MS = np.r_[-14:-3:2, 4:15:2], np.r_[-24:-5:3, 0:7:2], np.r_[10:41:5]
_HALVES = np.array([[3, 3, 0, 0, 0, 0], [0, 0, 0, 2, 2, 2]]).T / 6
# A voice has set in when its first harmonics are this near the peak that they reach in this time.
_SETTLED_DB, _SETTLED_MS = 9, 50
# The ms from a burst at which the encoder might have put it.
_PEAK_MS = np.arange(-30, 31, 2)

# From the name of a duration and its evidence to its errors.
Judge = Callable[[str, Array], Array]


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """For each of `DURATIONS`, a machine that gives the logarithm of its usual error plus 1 ms.

    It sees `evidence` divided by its `spreads`.
    """

    machines: Mapping[str, Machine]
    spreads: Mapping[str, Array]
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def usual(self, duration: str, evidence: Array) -> Array:
        """The usual error in ms."""
        logs = self.machines[duration].decision(evidence / self.spreads[duration])
        # Its labels came from a machine like ours, so they do not show where people would waver.
        return np.asarray(np.expm1(logs.clip(0, 6)) + evidence[:, 0])

    def to_file(self) -> ModelFile:
        arrays: dict[str, Array] = {}
        for name, machine in self.machines.items():
            arrays |= grouped(name, machine.to_arrays() | {"spreads": self.spreads[name]})
        return ModelFile(KIND, arrays, {}, self.provenance)

    @classmethod
    def from_file(cls, file: ModelFile) -> "ErrorModel":
        machines = {name: Machine.from_arrays(file.group(name)) for name in DURATIONS}
        spreads = {
            n: checked(file.group(n), "spreads", m.centre.shape) for n, m in machines.items()
        }
        return cls(machines, spreads, file.provenance)


@cache
def error_model() -> ErrorModel:
    """The bundled model."""
    return read_model(bundled_path(KIND), KIND, ErrorModel.from_file)


def bundled_errors(duration: str, evidence: Array) -> Array:
    """The ms within which nine in ten of a person's marks lie."""
    least, factor = SCALES[duration]
    return least + factor * error_model().usual(duration, evidence)


def chance_within(limit_ms: float, error_ms: float) -> float:
    """The probability that a mark lies within a limit, if nine in ten lie within `error_ms`."""
    return float(9 / (9 + (error_ms / limit_ms) ** _TAIL))


def evidence(
    excerpt: Excerpt, anchors: Array, landmarks: Sequence[Landmark], shared: Array
) -> Array:
    """What shows the error of each of `DURATIONS`, `(durations, stops, inputs)`.

    Each runs from its `anchors` to its landmark. `shared` is the evidence that all have in common.
    """
    times, mass, spread, height, dissent = np.array(landmarks).swapaxes(0, 1)
    at = np.rint(np.where(np.isnan(times), 0, times)).astype(int)[..., None]
    inside = phone_model().phases(excerpt, at + _AROUND_MS)[np.arange(len(at)), ..., _PHASES]
    # Where the phase would end, from the share of the frames that are in it, and how sharply.
    offset = STEP_MS * (inside.sum(axis=2) - len(_AROUND_MS) / 2)
    blur = STEP_MS * (inside * (1 - inside)).sum(axis=2)
    sizes = [spread, np.where(np.isnan(dissent), 50, dissent), offset, blur, at[..., 0] - anchors]
    steps = (
        np.sign(_SIDES_MS) / (len(_SIDES_MS) / 2) @ excerpt.at("onset", at + _SIDES_MS) @ _HALVES
    )
    # A landmark is vague if the machine's answer is spread out, or if a voice sets in slowly.
    voice = excerpt.at("onset", at[0] + np.arange(_SETTLED_MS))[..., 1]
    vagueness = spread / 2
    vagueness[0] += (voice > voice.max(axis=1, keepdims=True) - _SETTLED_DB).argmax(axis=1) / 10
    own = np.stack(
        [vagueness, np.log(1.01 - mass), np.maximum(height, -2.5), *np.log1p(np.abs(sizes))], 2
    )
    return np.concatenate([own, steps, np.broadcast_to(shared, (len(at), *shared.shape))], axis=2)


def burst_evidence(excerpt: Excerpt, bursts: Array, vowels: Array) -> Array:
    """How clearly each burst and its vowel stand out of the noise. Instants are whole ms."""
    before, after = np.split(excerpt.at("onset", bursts[:, None] + _BURST_MS), [7], axis=1)
    vowel = excerpt.at("onset", vowels[:, None] + _VOWEL_MS).mean(axis=1)
    contrasts = (np.array([after.max(axis=1), vowel]) - before.mean(axis=1)) @ _HALVES
    odds = excerpt.using(phone_model().representation).at(BURST, bursts[:, None] + _PEAK_MS)[..., 0]
    highest = odds.max(axis=1)
    weights = np.exp(odds - highest[:, None])
    distance = weights @ abs(_PEAK_MS) / weights.sum(axis=1)
    return np.column_stack([contrasts[0, :, 1], contrasts[1], highest, distance])
