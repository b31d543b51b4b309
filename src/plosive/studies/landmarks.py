"""The vowels, pauses and possible bursts of a recording, from which words and syllables are cut.

Only a few numbers are kept for each 10 ms, so an hour takes some megabytes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.detection.detector import Detector
from plosive.detection.events import PeakPicker
from plosive.detection.representation import GRID_MS, widest
from plosive.detection.sliding import sliding_max, sliding_mean
from plosive.detection.stream import Block, BlockStream
from plosive.features.spectra import band_powers, decibels, mel_filters
from plosive.speech.audio import Recording
from plosive.speech.bank import bundled_detector
from plosive.svm.calibration import sigmoid

FRAME = GRID_MS / 1000
# Where a vowel says that there must be a stop, this probability makes a burst worth a look.
FAINT_BURST = 0.01

# The bands of the first three formants, which leave out hum, voice bars and most frication.
_WINDOW = 400
_BANDS = mel_filters(_WINDOW, 12, 250, 3600)
# A peak of the level is a nucleus if it is this likely a vowel, and this far above both its dips.
_MAY_BE_VOWEL, _DIP_DB = 0.3, 4.0
# A vowel ends where the level has fallen this far, even if the detector still hears one.
_FADED_DB = 25


class Vowel(NamedTuple):
    """The nucleus of a syllable, from `start` to `end` seconds.

    Attributes:
        level_db: The level at its peak.
        dip_db: The lowest level since the vowel before.
        spectrum: The level of each band at its peak, in dB from their mean.
    """

    start: float
    end: float
    level_db: float
    dip_db: float
    spectrum: Array


@dataclass(frozen=True)
class Landmarks:
    """What one pass over a recording finds. Times are seconds.

    Attributes:
        vowels: In order of time.
        bursts: The times of all that may be bursts, in order.
        log_odds: That each of them is one.
        level_db: The level of each frame in the bands of the formants.
        silence: The probability of silence in each frame.
    """

    vowels: list[Vowel]
    bursts: Array
    log_odds: Array
    level_db: Array
    silence: Array

    def bursts_in(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.bursts, [start, end]))


def frames(start: float, end: float) -> slice:
    """The frames between two times in seconds."""
    return slice(max(round(start / FRAME), 0), max(round(end / FRAME), 0))


def find_landmarks(audio: Recording, detector: Detector, threshold: float | None) -> Landmarks:
    """Run `detector` for bursts at `threshold`, or a low one, beside the bundled span detectors."""
    listener = _Listener(replace(detector, threshold=threshold or FAINT_BURST))
    blocks = BlockStream([listener], audio.sample_rate).run(audio.blocks())
    if not blocks:
        return Landmarks([], *np.empty((4, 0)))
    heard = _Heard(*map(np.concatenate, zip(*blocks, strict=True)))
    order = heard.bursts.argsort()
    bursts, log_odds = heard.bursts[order], heard.log_odds[order]
    return Landmarks(list(_vowels(heard)), bursts, log_odds, heard.level_db, heard.silence)


class _Heard(NamedTuple):
    """Tracks with a value for each frame, the `peaks` of the level, and bursts."""

    level_db: Array
    vowel: Array
    silence: Array
    peaks: Array
    spectra: Array
    bursts: Array
    log_odds: Array


class _Listener:
    def __init__(self, detector: Detector) -> None:
        self._picker = PeakPicker(detector)
        self._spans = [bundled_detector(event) for event in ("vowel", "silence")]
        self.representation = self._spans[0].representation
        self.reach = widest([self._picker.reach, *(span.reach for span in self._spans)])
        self.reach = self.reach.widened(5 * GRID_MS, 5 * GRID_MS)

    def process(self, block: Block) -> list[_Heard]:
        (instants, vowel), (_, silence) = (
            span.score(block.excerpt, block.first, block.last) for span in self._spans
        )
        powers = sliding_mean(band_powers(block.excerpt.samples, _WINDOW, GRID_MS, _BANDS), 1, 0)
        own = np.minimum(instants // GRID_MS, len(powers) - 1)
        level = decibels(powers.sum(axis=1))
        peaks = own[(level == sliding_max(level, 2, 2))[own]]
        spectra = decibels(powers[peaks])
        times_ms, log_odds = self._picker.peaks(block)
        heard = _Heard(
            level[own],
            sigmoid(vowel).astype(np.float16),
            sigmoid(silence).astype(np.float16),
            peaks + block.origin_ms // GRID_MS,
            (spectra - spectra.mean(axis=1, keepdims=True)).astype(np.float16),
            (block.origin_ms + times_ms) / 1000,
            log_odds,
        )
        return [heard]

    def flush(self, duration: float) -> list[_Heard]:
        return []


def _vowels(heard: _Heard) -> Iterator[Vowel]:
    """Peaks of the level that are vowels and have dips between them."""
    level, vowel = heard.level_db, sliding_mean(heard.vowel.astype(np.float32), 1, 1)
    frame_of = heard.peaks.clip(max=len(level) - 1)
    nuclei: list[int] = []
    for index in np.flatnonzero(vowel[frame_of] > _MAY_BE_VOWEL).tolist():
        peak, last = frame_of[index], frame_of[nuclei[-1]] if nuclei else 0
        if not nuclei or min(level[[last, peak]]) - level[last : peak + 1].min() >= _DIP_DB:
            nuclei.append(index)
        elif level[peak] > level[last]:
            nuclei[-1] = index
    peaks = frame_of[nuclei].tolist()
    dips = [a + int(level[a : b + 1].argmin()) for a, b in zip([0, *peaks], peaks, strict=False)]
    for index, peak, left, right in zip(nuclei, peaks, dips, [*dips[1:], len(level)], strict=False):
        inside = vowel[left:right] >= min(0.5, 0.8 * vowel[peak])
        inside &= level[left:right] > level[peak] - _FADED_DB
        outside = np.concatenate([[left - 1], left + np.flatnonzero(~inside), [right]])
        after = int(np.searchsorted(outside, peak))
        start, end = FRAME * float(outside[after - 1] + 0.5), FRAME * float(outside[after] - 0.5)
        spectrum = heard.spectra[index].astype(np.float32)
        yield Vowel(max(start, 0), end, float(level[peak]), float(level[left]), spectrum)
