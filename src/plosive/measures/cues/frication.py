"""The noise of a fricative or an affricate: its spectrum, its rise, and how much is voiced."""

import numpy as np

from plosive.features.spectra import SAMPLE_RATE
from plosive.measures.acoustics import first_pitch
from plosive.measures.cues.spectra import HIGHEST_HZ, multitaper
from plosive.measures.cues.stretch import FULL_BAND, LEVEL_STEP, Cells, Stretch
from plosive.measures.stop import Stop

# The spectrum is that of the middle, in seconds, above the harmonics that voicing adds.
_MIDDLE, _LOWEST_HZ, _HALF_WIDTH = 0.04, 550, 4
# The noise has risen when it is within this of its loudest, which on a plateau may lie anywhere.
_RISEN_DB, _RISE_WINDOW, _RISE_BAND = 3, 0.02, (2000, HIGHEST_HZ)

_PITCH_STEP, _PITCH_WINDOW = 0.01, 0.04
# Periodic sound that is this far under the loudest sound nearby is hum or an echo.
_VOICE_BAND, _VOICE_REACH, _ECHO_DB = (70, 500), 0.1, 30
# A sustained fricative has its frames further apart.
_MOST_FRAMES = 250


def frication(stretch: Stretch, stop: Stop) -> Cells:
    if stop.frication_start is None or stop.frication_ms is None:
        return {}
    start, length = stop.frication_start, stop.frication_ms / 1000
    middle, end, half = start + length / 2, start + length, min(length, _MIDDLE) / 2
    spectrum = multitaper(stretch, middle - half, middle + half, _LOWEST_HZ, _HALF_WIDTH)
    # The last windows would hear the vowel.
    last, step = max(end - _RISE_WINDOW / 2, middle), max(LEVEL_STEP, length / _MOST_FRAMES)
    times, db = stretch.levels(start, last, _RISE_WINDOW, _RISE_BAND, step)
    return {
        "frication_rise_ms": 1000 * (times[(db > db.max() - _RISEN_DB).argmax()] - start),
        "frication_voiced": _voiced_share(stretch.at_rate(SAMPLE_RATE), start, end),
        "frication_centre_hz": spectrum.centre_hz,
        "frication_spread_hz": spectrum.spread_hz,
        "frication_skew": spectrum.skew,
        "frication_kurtosis": spectrum.kurtosis,
        "frication_peak_hz": spectrum.peak_hz,
    }


def _voiced_share(stretch: Stretch, start: float, end: float) -> float:
    count = min(max(round((end - start) / _PITCH_STEP), 1), _MOST_FRAMES)
    step = (end - start) / count
    times = start + step * (np.arange(count) + 0.5)
    reach = (start - _VOICE_REACH, end + _VOICE_REACH)
    voice, everything = (
        stretch.levels(*reach, _PITCH_WINDOW / 2, band, max(step, _PITCH_STEP))
        for band in (_VOICE_BAND, FULL_BAND)
    )
    loud = times[np.interp(times, *voice) > everything.db.max() - _ECHO_DB]
    pitch = first_pitch(stretch.samples, 1000 * (loud - stretch.start - _PITCH_WINDOW / 2))
    return int(np.isfinite(pitch).sum()) / count
