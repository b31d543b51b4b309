"""How far off each duration may be, learned from what shows an error."""

from collections.abc import Callable, Mapping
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
SCALES = {"lag": (2.0, 1.5), "lead": (5.0, 2.0), "closure": (10.0, 2.0), "vowel": (10.0, 2.0)}
# The odds that a mark lies within some distance grow with this power of it.
_TAIL = 1.6
# The phases of a stop are compared with a landmark this far on either side of it.
_AROUND_MS = np.arange(-27.5, 28, STEP_MS).astype(int)
# The ms on either side of a landmark and of a burst at which levels are compared, and those at
# which the encoder might have put the burst.
_SIDES = (np.arange(-14, -3, 2), np.arange(4, 15, 2))
_BURST_SIDES = (np.arange(-24, -5, 3), np.arange(0, 7, 2))
_PEAK_MS = np.arange(-30, 31, 2)
_PHASES = {"lag": Phase.RELEASE, "lead": Phase.PREVOICING, "closure": Phase.CLOSURE}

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
        """The usual error in ms against the truth."""
        logs = self.machines[duration].decision(evidence / self.spreads[duration])
        return np.asarray(np.expm1(logs.clip(0, 6)))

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
    duration: str, excerpt: Excerpt, anchors: Array, landmark: Landmark, shared: Array
) -> Array:
    """What shows the error of the duration from each anchor to its landmark, `(stops, inputs)`."""
    at = np.rint(np.nan_to_num(landmark.times)).astype(int)
    phases = phone_model().phases(excerpt, at[:, None] + _AROUND_MS)
    inside = phases[..., _PHASES.get(duration, Phase.NONE)]
    # Where the phase would end, from the share of the frames that are in it, and how sharply.
    offset = STEP_MS * (inside.sum(axis=1) - len(_AROUND_MS) / 2)
    blur = STEP_MS * (inside * (1 - inside)).sum(axis=1)
    before, after = (excerpt.at("onset", at[:, None] + own).mean(axis=1) for own in _SIDES)
    step = after - before
    sizes = [landmark.spread, np.nan_to_num(landmark.dissent, nan=50), offset, blur, at - anchors]
    own = [np.log(1.01 - landmark.mass), landmark.height.clip(-2.5), *np.log1p(np.abs(sizes))]
    return np.column_stack([*own, step[:, :2].mean(axis=1), step[:, 3:].mean(axis=1), shared])


def burst_evidence(excerpt: Excerpt, bursts: Array, vowels: Array) -> Array:
    """How clearly each burst and its vowel stand out of the noise. Instants are whole ms."""
    closure, release = (excerpt.at("onset", bursts[:, None] + own) for own in _BURST_SIDES)
    vowel = excerpt.at("onset", vowels[:, None] + np.arange(10, 41, 5)).mean(axis=1)
    noise, click = closure.mean(axis=1), release.max(axis=1)
    odds = excerpt.using(phone_model().representation).at(BURST, bursts[:, None] + _PEAK_MS)[..., 0]
    weights = np.exp(odds - odds.max(axis=1, keepdims=True))
    distance = weights @ abs(_PEAK_MS) / weights.sum(axis=1)
    contrasts = [(click - noise)[:, 3:], (vowel - noise)[:, :2], (vowel - noise)[:, 3:]]
    return np.column_stack([*(own.mean(axis=1) for own in contrasts), odds.max(axis=1), distance])
