"""Voicing behind a closure: how much of it there is, and whether it runs on from before.

Voicing that starts afresh is prevoicing, and gives a negative VOT (Lisker and Abramson 1964).
Voicing that runs on from the sound before has no onset of its own.
"""

from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.detection.representation import Excerpt
from plosive.measures.model import CLOSURE_LAGS_MS, VotModel

# Voicing often dies just before the release. It reaches the burst if it comes this near.
_REACHES_MS = 20


class VoiceBars(NamedTuple):
    """One value for each stop in each array. Times are ms in the excerpt.

    Attributes:
        share: The voiced share of the closure.
        unbroken_ms: For how long before the burst the closure is voiced without a break, or 0.
        runs_on: Whether that is all of the closure.
    """

    share: Array
    unbroken_ms: Array
    runs_on: Array


def voice_bars(model: VotModel, excerpt: Excerpt, closures: Array, bursts: Array) -> VoiceBars:
    """Measure the voicing from each of the `closures` to its burst. Bursts are whole ms."""
    before_ms = -np.array(CLOSURE_LAGS_MS)
    instants = bursts[:, None] - before_ms
    lengths = np.maximum(bursts - closures, before_ms[0])
    closed = before_ms <= lengths[:, None]
    voiced = np.zeros_like(closed)
    voiced[closed] = model.voice_bar.decision(excerpt, instants[closed]) > 0
    voiced &= instants >= 0

    # One voiceless frame alone is only the gap between two pulses of a low voice.
    bridged = voiced | (np.roll(voiced, 1, axis=1) & np.roll(voiced, -1, axis=1))
    breaks = closed & ~bridged & (before_ms >= _REACHES_MS)
    runs_on = ~breaks.any(axis=1) & voiced.any(axis=1)
    first_break = before_ms[breaks.argmax(axis=1)]
    unbroken_ms = np.where(runs_on, lengths, first_break * (first_break > _REACHES_MS))

    return VoiceBars(voiced.sum(axis=1) / closed.sum(axis=1), unbroken_ms, runs_on)
