"""Noticing that an alignment lies earlier or later than the sound that it describes."""

from collections.abc import Sequence

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.decoding.listening import Passage
from plosive.decoding.scores import FRAME_MS, Column
from plosive.labels.alignment import SpeakerTier
from plosive.labels.tokens import Token

# Offsets are sought up to the first number of frames. Those under the second do no harm.
_FURTHEST, _HARMLESS = 3000, 6
# The labels must match the sound by this much more, as a share of a perfect match, when they are
# moved. Fewer frames than this can match anywhere by chance.
_LEAST_GAIN, _FEWEST_FRAMES = 0.3, 100
_MANNERS = ("vowel", "fricative", "nasal")
_COLUMNS = [Column[manner.upper()] for manner in _MANNERS]


class OffsetFinder:
    """Keeps how likely three manners are at each frame, and compares them with the tiers."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tiers = list({id(token.tier): token.tier for token in tokens if token.tier}.values())
        self._heard: list[Array] = []

    def add(self, passage: Passage) -> None:
        if self._tiers:
            self._heard.append((passage.own_scores[:, _COLUMNS] > -1).astype(np.int8))

    def check(self) -> None:
        """Raise if the labels would fit far better at another time."""
        if not self._heard:
            return
        heard = np.concatenate(self._heard).astype(np.float32)
        labelled = np.max([_manners_of(tier, len(heard)) for tier in self._tiers], axis=0)
        if labelled.sum() < _FEWEST_FRAMES:
            return
        size = 1 << (len(heard) + _FURTHEST).bit_length()
        spectra = np.fft.rfft(heard, size, axis=0) * np.fft.rfft(labelled, size, axis=0).conj()
        shifts = np.arange(-_FURTHEST, _FURTHEST + 1)
        matches = np.fft.irfft(spectra.sum(axis=1), size)[shifts] / labelled.sum()
        shift = int(shifts[matches.argmax()])
        if abs(shift) > _HARMLESS and matches.max() > matches[_FURTHEST] + _LEAST_GAIN:
            raise LabelsMisplaced(
                f"the labels do not fit the sound: they lie {abs(shift) * FRAME_MS / 1000:.2f} s "
                f"too {'early' if shift > 0 else 'late'}; shift them, or align the text again"
            )


class LabelsMisplaced(PlosiveError):
    """An alignment does not lie on its sound. The message lacks the name of its file."""


def _manners_of(tier: SpeakerTier, frames: int) -> Array:
    manners = np.zeros((frames, len(_MANNERS)), np.float32)
    for mark, phone in zip(tier.marks, tier.phones, strict=True):
        if phone is not None and phone.manner in _MANNERS:
            first, last = (max(round(1000 * t / FRAME_MS), 0) for t in (mark.start, mark.end))
            manners[first:last, _MANNERS.index(phone.manner)] = 1
    return manners
