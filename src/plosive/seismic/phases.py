"""Deciding which rises start an event, and which belong to the event before.

Each way to choose onsets has a score. An onset adds its cues' evidence, and so does a later rise
that the latest onset explains. So an S wave gives no row of its own, and it speaks for a P wave
that would be too faint alone. This is a conditional random field, whose state is the number of
rises since the latest onset.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.seismic.rises import Rises

# Onsets closer than this are one event.
SEPARATION_SECONDS = 3.0

# The log odds that each cue adds, as scripts/seismic_weights.py prints them.
ONSET_WEIGHTS = {
    "any rise": -12.67,
    "is sudden": 6.04,
    "starts loud": 2.01,
    "lasts": 1.29,
    "louder motion is to come": -0.41,
    "the ground is astir anyway": -1.12,
    "follows other motion": -2.53,
    "that motion has died down": 0.77,
    "is in a swarm": 3.48,
}
PHASE_WEIGHTS = {
    "any pair": -12.97,
    "is sudden": 3.52,
    "is beyond chance": 4.58,
    "is loud in one band": 2.03,
    "lasts": 1.85,
    "the event was loud before": -3.73,
    "the event had died down": -0.91,
    "the event then dies away": 1.66,
    "outgrows the event": -1.16,
    "is weaker than the coda": -1.17,
    "has more of the top band": -0.07,
    "is far larger": -0.97,
}

# A rise within these log odds of being an onset counts towards a swarm. A swarm begins with the
# first number of them around a rise, and is plain with the second.
_NEARLY, _SWARM = 3.0, (4, 10)


class Beliefs(NamedTuple):
    """How likely each rise is an onset, and each pair's earlier rise the later one's latest onset.

    `log_total` is the logarithm of the summed odds of all ways to choose.
    """

    onsets: Array
    pairs: Array
    log_total: float


def onset_probabilities(rises: Rises) -> Array:
    """How likely it is that each rise starts an event."""
    onsets = _weighed(onset_cues(rises, ONSET_WEIGHTS), ONSET_WEIGHTS)
    phases = _weighed(rises.phase_cues, PHASE_WEIGHTS)
    return beliefs(rises, onsets, phases).onsets


def onset_cues(rises: Rises, weights: Mapping[str, float]) -> dict[str, Array]:
    """A rise's own cues, and one from its neighbours: among many like it, a fainter one will do."""
    nearly = 1 / (1 + np.exp(-_weighed(rises.onset_cues, weights) - _NEARLY))
    return rises.onset_cues | {"is in a swarm": np.interp(rises.sum_around(nearly), _SWARM, [0, 1])}


def beliefs(rises: Rises, onsets: Array, phases: Array) -> Beliefs:
    """The forward-backward algorithm, on the log odds of (rises,) onsets and (pairs,) phases."""
    earlier, later = rises.pairs
    state = later - earlier - 1
    # In the last state, the latest onset is too long ago to matter.
    count, states = len(onsets), np.arange(state.max(initial=0) + 3)
    steps = np.zeros((count, len(states), len(states)))
    steps[:, states, np.minimum(states + 1, states[-1])] = 1
    steps[later, state, state + 1] += np.exp(phases)
    steps[:, :, 0] = np.exp(onsets)[:, None]
    steps[later, state, 0] *= rises.seconds[later] - rises.seconds[earlier] >= SEPARATION_SECONDS

    forward, totals = np.empty((count, len(states))), np.empty(count)
    odds = (states == states[-1]).astype(float)
    for index, step in enumerate(steps):
        odds = odds @ step
        totals[index] = odds.sum()
        forward[index] = odds = odds / totals[index]
    backward = np.ones_like(forward)
    for index in range(count - 1, 0, -1):
        backward[index - 1] = steps[index] @ backward[index] / totals[index]
    likely = forward * backward
    return Beliefs(likely[:, 0], likely[later, state + 1], float(np.log(totals).sum()))


def _weighed(cues: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    return np.asarray(sum(weights[name] * cue for name, cue in cues.items()))
