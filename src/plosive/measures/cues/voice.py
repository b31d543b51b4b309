"""A speaker's usual pitch, and the ranges in which Praat is to look for pitch and formants."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import parselmouth

from plosive._types import Array
from plosive.measures.cues.stretch import Stretch

# The first look is wide and coarse.
_LOWEST_HZ, _HIGHEST_HZ, _STEP, _RATE = 60, 700, 0.025, 4000
# A median needs a second of voice, which is some words.
_FEWEST_FRAMES = round(1 / _STEP)
# One person's recordings do not differ by this many semitones, leaving out the extreme ones.
_ONE_VOICE, _USUAL_PERCENTILES = 8, (15, 85)
# The ceiling for five formants in men, women and children, by the highest median pitch of each.
_CEILINGS_HZ = ((165, 5000), (280, 5500), (np.inf, 6500))


class Voice(NamedTuple):
    """All in Hz. The median is NaN if too little was heard."""

    median: float = np.nan
    pitch_floor: float = 75
    pitch_ceiling: float = 600
    formant_ceiling: int = 5500

    @classmethod
    def of(cls, usual: Array, here: Array) -> Self:
        """From the speaker's `usual` pitches, and those `here` in one recording."""
        if not len(usual) or (len(here) >= _FEWEST_FRAMES and not is_one_voice([usual, here])):
            usual = here
        if not len(usual):
            return cls()
        low, median, high = np.percentile(usual, [25, 50, 75]).tolist()
        own = float(np.median(here)) if len(here) else median
        return cls(
            median if len(usual) >= _FEWEST_FRAMES else np.nan,
            0.75 * min(low, own),
            2 * max(high, own),
            next(ceiling for highest, ceiling in _CEILINGS_HZ if median < highest),
        )


def is_one_voice(recordings: Iterable[Array]) -> bool:
    """Whether the pitches of some recordings may be one person's, and not a man's and a woman's."""
    medians = [np.median(own) for own in recordings if len(own)] or [1]
    low, high = np.percentile(medians, _USUAL_PERCENTILES, method="nearest")
    return bool(12 * np.log2(high / low) < _ONE_VOICE)


def pitches(stretches: Iterable[Stretch]) -> Array:
    """f0 in Hz in each voiced frame."""
    found = [np.empty(0)]
    for stretch in stretches:
        # Praat needs three periods of the lowest pitch.
        if stretch.end - stretch.start > 4 / _LOWEST_HZ:
            sound = parselmouth.Sound(stretch.at_rate(_RATE).samples, _RATE)
            pitch = sound.to_pitch(_STEP, _LOWEST_HZ, _HIGHEST_HZ)
            found.append((hertz := pitch.selected_array["frequency"])[hertz > 0])
    return np.concatenate(found)
