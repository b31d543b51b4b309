"""The closure of a stop: the breath before it, and how far the level dips in it."""

import math

import numpy as np

from plosive.features.spectra import SAMPLE_RATE
from plosive.labels.phones import identify, is_pause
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
# The seconds that may lie between the voice and the stop, tried in turn, by the manner of the
# phone before. Long noise may be a fricative, unless a label says that there is none.
_GAPS: dict[str | None, tuple[float, ...]] = {
    None: (0.04,),
    **dict.fromkeys(("vowel", "nasal", "approximant", "glottal"), (0.04, 0.15)),
    **dict.fromkeys(("fricative", "affricate"), ()),
}
# The voice is sought this much earlier still.
_VOICE_REACH = 0.04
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
    before = identify([stop.previous])[0] if stop.previous else None
    offsets = (
        _voice_offset(stretch, start - gap, closure, last)
        for gap in _GAPS.get(before.manner if before else None, _GAPS[None])
    )
    if (offset := next((own for own in offsets if own is not None), None)) is None:
        return {"preaspiration_ms": math.nan}
    if offset >= last:
        return {"preaspiration_ms": 0.0}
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


def _voice_offset(stretch: Stretch, earliest: float, closure: float, last: float) -> float | None:
    """Where the voice before a closure ends, by `last`. None unless it lasts until `earliest`."""
    times, db = stretch.levels(earliest - _VOICE_REACH, last, _VOICE_WINDOW, _VOICE_BAND)
    loudest = db[: np.searchsorted(times, closure) + 1].argmax()
    fallen = times[loudest:][db[loudest:] < db[loudest] - _VOICE_FALL_DB]
    offset = float(fallen[0]) if len(fallen) else last
    source = stretch.at_rate(SAMPLE_RATE)
    pitch = first_pitch(source.samples, 1000 * (times[[loudest]] - source.start - _VOICE_WINDOW))
    return offset if offset >= earliest and np.isfinite(pitch[0]) else None


def _constriction(stop: Stop) -> tuple[float, float] | None:
    if stop.burst is not None:
        closure_ms = stop.closure_ms
        return None if closure_ms is None else (stop.burst - closure_ms / 1000, stop.burst)
    # Only the token of an alignment has neighbours. The interval of any other is a whole word.
    if stop.previous is None or stop.start is None or stop.end is None:
        return None
    return None if stop.previous and is_pause(stop.previous) else (stop.start, stop.end)
