"""The release of a stop: its burst, any silence after its noise, and the murmur."""

import numpy as np

from plosive.measures.cues.spectra import multitaper
from plosive.measures.cues.stretch import FULL_BAND, NOISE_BAND, NOISE_WINDOW, Cells, Stretch
from plosive.measures.stop import Stop

# The burst is what `burst_db` takes, in ms, with some room before it for the edge of the tapers.
_BURST_MS, _SHORTEST_BURST_MS, _BEFORE_BURST_MS = 10, 5, 2
_LOWEST_HZ, _HALF_WIDTH = 400, 2

# A level in voiced sound needs a window of some periods, in seconds.
_VOICE_WINDOW = 0.032
# A vowel has come to its full level within this many seconds.
_VOWEL_RISE = 0.2
# Breath damps the first formant. The voice is modal once that is within this of its loudest.
_FIRST_FORMANT_HZ, _MODAL_DB = (200, 1000), 3

# Noise has ended when it is this near the level before the burst, or this far under its peak.
_OVER_FLOOR_DB, _UNDER_PEAK_DB = 3, 25
_SHORTEST_SILENCE_MS = 15


def burst(stretch: Stretch, stop: Stop) -> Cells:
    """The spectrum of the burst, and its level against the vowel."""
    if stop.burst is None:
        return {}
    length_ms = min(max(stop.lag_ms or _BURST_MS, _SHORTEST_BURST_MS), _BURST_MS)
    start, end = stop.burst - _BEFORE_BURST_MS / 1000, stop.burst + round(length_ms) / 1000
    spectrum = multitaper(stretch, start, end, _LOWEST_HZ, _HALF_WIDTH)
    cells = {
        "burst_mean_hz": spectrum.centre_hz,
        "burst_spread_hz": spectrum.spread_hz,
        "burst_skew": spectrum.skew,
        "burst_kurtosis": spectrum.kurtosis,
        "burst_peak_hz": spectrum.peak_hz,
    }
    if vowel := _rising_vowel(stop) or _sound_before(stop):
        loudest = stretch.levels(*vowel, _VOICE_WINDOW, FULL_BAND, _VOICE_WINDOW / 4).db.max()
        cells["burst_relative_db"] = spectrum.db - loudest
    return cells


def murmur(stretch: Stretch, stop: Stop) -> Cells:
    """From the burst to modal voice."""
    if stop.burst is None or (vowel := _rising_vowel(stop)) is None:
        return {}
    times, db = stretch.levels(*vowel, _VOICE_WINDOW, _FIRST_FORMANT_HZ)
    return {"murmur_ms": 1000 * (times[(db > db.max() - _MODAL_DB).argmax()] - stop.burst)}


def silence(stretch: Stretch, stop: Stop) -> Cells:
    """The silence between the noise and the voice, as in an ejective, which ends the release."""
    if stop.burst is None or stop.lag_ms is None:
        return {}
    silence_ms = 0.0
    if stop.lag_ms > _SHORTEST_SILENCE_MS:
        # A window that is nearer than this to the burst or the first pulse would hear it.
        clear, onset = 2 * NOISE_WINDOW / 3, stop.burst + stop.lag_ms / 1000
        levels = stretch.levels(stop.burst - 0.1, onset - clear, NOISE_WINDOW, NOISE_BAND)
        floor = levels.floor(stop.burst - 0.1, stop.burst - clear)
        db = levels.between(stop.burst, onset)
        quiet = db < max(floor + _OVER_FLOOR_DB, db.max() - _UNDER_PEAK_DB)
        quiet[: db.argmax() + 1] = False
        # Counted back from the voice, as far as most frames are quiet.
        votes = np.cumsum(np.where(quiet, 1, -1)[::-1])
        if votes.max() > 0:
            silence_ms = 1000 * (onset - levels.times[-1 - votes.argmax()])
    silence_ms *= silence_ms >= _SHORTEST_SILENCE_MS
    return {"silence_ms": silence_ms, "release_ms": stop.lag_ms - silence_ms}


def _rising_vowel(stop: Stop) -> tuple[float, float] | None:
    if stop.burst is None or stop.lag_ms is None:
        return None
    onset = stop.burst + stop.lag_ms / 1000
    return onset, onset + min((stop.vowel_ms or np.inf) / 1000, _VOWEL_RISE)


def _sound_before(stop: Stop) -> tuple[float, float] | None:
    if stop.burst is None or stop.closure_ms is None:
        return None
    closure = stop.burst - stop.closure_ms / 1000
    return closure - _VOWEL_RISE, closure
