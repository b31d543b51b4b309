"""The closure of a stop: the breath before it, and how far the level dips in it."""

import math

import numpy as np

from plosive.features.spectra import SAMPLE_RATE
from plosive.labels.phones import is_pause
from plosive.measures.acoustics import first_pitch
from plosive.measures.cues.stretch import (
    FULL_BAND,
    LEVEL_STEP,
    NOISE_BAND,
    NOISE_WINDOW,
    Cells,
    Stretch,
)
from plosive.measures.stop import Stop

# The voice has ended when its lowest harmonics have fallen this far.
_VOICE_BAND, _VOICE_WINDOW, _VOICE_FALL_DB = (70, 500), 0.02, 15
# The voice is sought this long before the stop, in seconds, and must last until this long before.
_VOICE_REACH, _VOICE_GAP = 0.08, 0.04
# Breath lies this far above the closure. No one frame has more say in where it ends than this.
_BREATH_DB, _MOST_SAY_DB = 12, 3

# A dip is measured against the loudest sound within this many seconds.
_NEIGHBOUR, _DIP_WINDOW = 0.1, 0.03


def preaspiration(stretch: Stretch, stop: Stop) -> Cells:
    """From the end of the voice before the stop to the end of the breath that follows it."""
    if stop.burst is None or stop.closure_ms is None:
        return {}
    closure, last = stop.burst - stop.closure_ms / 1000, stop.burst - _VOICE_WINDOW / 2
    start = closure - (stop.preaspiration_ms or 0) / 1000  # As the decoder heard it.
    times, voice = stretch.levels(start - _VOICE_REACH, last, _VOICE_WINDOW, _VOICE_BAND)
    loudest = voice[: np.searchsorted(times, closure) + 1].argmax()
    fallen = loudest + np.flatnonzero(voice[loudest:] < voice[loudest] - _VOICE_FALL_DB)
    if not len(fallen):
        return {"preaspiration_ms": 0.0 if _is_voiced(stretch, times[loudest]) else math.nan}
    if (offset := times[fallen[0]]) < start - _VOICE_GAP or not _is_voiced(stretch, times[loudest]):
        return {"preaspiration_ms": math.nan}
    noise = stretch.levels(min(offset, closure), last, NOISE_WINDOW, NOISE_BAND)
    excess = noise.between(offset, last) - noise.floor(closure, last) - _BREATH_DB
    frames = np.cumsum(np.append(0, excess.clip(-_MOST_SAY_DB, _MOST_SAY_DB))).argmax()
    return {
        "preaspiration_start": offset if frames else math.nan,
        "preaspiration_ms": 1000 * LEVEL_STEP * frames,
    }


def dip(stretch: Stretch, stop: Stop) -> Cells:
    """The loudest sound on either side, less the quietest within."""
    if (span := _constriction(stop)) is None:
        return {}
    start, end = span
    after = end + (stop.lag_ms or 0) / 1000 + _NEIGHBOUR
    levels = stretch.levels(start - _NEIGHBOUR, after, _DIP_WINDOW, FULL_BAND, _DIP_WINDOW / 6)
    return {"closure_dip_db": levels.db.max() - levels.between(start, end).min()}


def _is_voiced(stretch: Stretch, time: float) -> bool:
    source = stretch.at_rate(SAMPLE_RATE)
    start_ms = np.array([1000 * (time - source.start - _VOICE_WINDOW)])
    return not math.isnan(first_pitch(source.samples, start_ms)[0])


def _constriction(stop: Stop) -> tuple[float, float] | None:
    if stop.burst is not None:
        closure_ms = stop.closure_ms
        return None if closure_ms is None else (stop.burst - closure_ms / 1000, stop.burst)
    # Only the token of an alignment has neighbours. The interval of any other is a whole word.
    if stop.previous is None or stop.start is None or stop.end is None:
        return None
    return None if stop.previous and is_pause(stop.previous) else (stop.start, stop.end)
