"""Pitch, formants and voice quality in the vowel after a stop, by Praat's algorithms."""

import math
from collections.abc import Sequence

import numpy as np
import parselmouth
from parselmouth.praat import call

from plosive.features.spectra import SAMPLE_RATE
from plosive.measures.cues.stretch import Cells, Stretch
from plosive.measures.cues.voice import Voice
from plosive.measures.stop import Stop, vowel_points

_PITCH_STEP = 0.01
# Praat's own setting. Its Gaussian window is twice as long.
_FORMANT_WINDOW = 0.025
# A window of three periods has its first zeros between the harmonics.
_HARMONIC_PERIODS, _HARMONIC_SEARCH = 3, 0.1
_CEPSTRUM_WINDOW, _CEPSTRUM_RATE = 0.04, 10_000
# The bandwidth of a formant under and over 500 Hz, as a polynomial of it (Hawks and Miller 1995).
_BANDWIDTHS = (
    (165.327516, -6.73636734e-1, 1.80874446e-3, -4.52201682e-6, 7.49514e-9, -4.70219241e-12),
    (15.8146139, 8.10159009e-2, -9.79728215e-5, 5.28725064e-8, -1.07099364e-11, 7.91528509e-16),
)


def vowel(stretch: Stretch, stop: Stop, voice: Voice) -> Cells:
    if not (points := {n: t for n, t in vowel_points(stop).items() if t < stretch.end}):
        return {}
    cells, source = {"speaker_f0_hz": voice.median}, stretch.at_rate(SAMPLE_RATE)
    f0s = _pitch(source, list(points.values()), voice)
    for (point, time), f0 in zip(points.items(), f0s, strict=True):
        f1, f2, f3 = _formants(stretch, time, voice.formant_ceiling)
        cells |= {
            f"f0_{point}_hz": f0,
            f"f0_{point}_st": 12 * math.log2(f0 / voice.median),
            f"f1_{point}_hz": f1,
            f"f2_{point}_hz": f2,
            f"f3_{point}_hz": f3,
            f"h1h2_{point}_db": _h1_minus_h2(source, time, f0, (f1, f2)),
            f"cpp_{point}_db": _cepstral_peak(stretch.at_rate(_CEPSTRUM_RATE), time, voice),
        }
    return cells


def _pitch(stretch: Stretch, times: Sequence[float], voice: Voice) -> list[float]:
    """At each time, unless no voiced frame lies within a step of it."""
    margin = 1.5 / voice.pitch_floor + 1.5 * _PITCH_STEP
    start, length = times[0] - margin, times[-1] - times[0] + 2 * margin
    sound = parselmouth.Sound(stretch.around(start + length / 2, length), stretch.rate, start)
    pitch = sound.to_pitch(_PITCH_STEP, voice.pitch_floor, voice.pitch_ceiling)
    hertz = pitch.selected_array["frequency"]
    frames, hertz = pitch.xs()[hertz > 0], hertz[hertz > 0]
    return [
        float(np.interp(time, frames, hertz))
        if (abs(frames - time) <= _PITCH_STEP).any()
        else math.nan
        for time in times
    ]


def _formants(stretch: Stretch, time: float, ceiling: int) -> list[float]:
    # A recording that ends under the ceiling has room for fewer than five.
    highest = min(ceiling, stretch.rate // 2)
    # At this rate Praat has no need to resample, which would take most of its time.
    piece = stretch.at_rate(2 * highest).around(time, 2 * _FORMANT_WINDOW + 0.001)
    formant = parselmouth.Sound(piece, 2 * highest).to_formant_burg(
        _FORMANT_WINDOW, round(10 * highest / ceiling) / 2, highest, _FORMANT_WINDOW
    )
    return [formant.get_value_at_time(number, formant.x1) for number in (1, 2, 3)]


def _h1_minus_h2(stretch: Stretch, time: float, f0: float, formants: Sequence[float]) -> float:
    """Without what the first two formants add to each harmonic (Iseli and Alwan 2004)."""
    if math.isnan(f0 + sum(formants)):
        return math.nan
    piece = stretch.around(time, _HARMONIC_PERIODS / f0)
    # Padded, so that some bins lie near each harmonic.
    padded = np.zeros(8 * len(piece))
    padded[: len(piece)] = piece * np.hanning(len(piece))
    spectrum = parselmouth.Sound(padded, stretch.rate).to_spectrum()
    levels = []
    for hertz in (f0, 2 * f0):
        first, last = ((hertz + side * _HARMONIC_SEARCH * f0) / spectrum.dx for side in (-1, 1))
        power = (spectrum.values[:, math.ceil(first) : int(last) + 1] ** 2).sum(axis=0).max()
        boosts = (_boost(hertz, formant, f0, stretch.rate) for formant in formants)
        levels.append(10 * math.log10(power or math.nan) - sum(boosts))
    return levels[0] - levels[1]


def _boost(hertz: float, formant: float, f0: float, rate: int) -> float:
    """The gain in dB of one resonance at a frequency, against that at 0 Hz."""
    bandwidth = sum(c * formant**power for power, c in enumerate(_BANDWIDTHS[formant >= 500]))
    radius = math.exp(-math.pi * bandwidth * (1 + (f0 - 132) / 352) / rate)

    def squared_distance(from_pole: float) -> float:
        return 1 - 2 * radius * math.cos(2 * math.pi * from_pole / rate) + radius**2

    sides = squared_distance(formant - hertz) * squared_distance(formant + hertz)
    return 10 * math.log10(squared_distance(formant) ** 2 / sides)


def _cepstral_peak(stretch: Stretch, time: float, voice: Voice) -> float:
    """Its height over the trend of the cepstrum, in dB (Hillenbrand and others 1994)."""
    if not (piece := stretch.around(time, _CEPSTRUM_WINDOW)).any():
        return math.nan
    spectrum = parselmouth.Sound(piece * np.hanning(len(piece)), stretch.rate).to_spectrum()
    search, trend = (voice.pitch_floor, voice.pitch_ceiling, "Parabolic"), (0.001, 0, "Straight")
    cepstrum = call(spectrum, "To PowerCepstrum")
    return float(call(cepstrum, "Get peak prominence", *search, *trend, "Robust"))
