"""Every measurement of speech that a recipe can name.

Model files refer to tracks by name, so what a name measures never changes: add a new one.
"""

import numpy as np

from plosive._types import Array
from plosive.detection.representation import Excerpt, Reach, Representation, Track
from plosive.speech.spectra import SAMPLE_RATE, box_filters, decibels, summarise_spectra

_PAPER_BANDS = box_filters(80, [(1, 8001), (3000, 8001)])


def _paper_features(excerpt: Excerpt) -> Array:
    """Total energy, energy above 3 kHz and Wiener entropy, all in dB, from 5 ms windows."""

    def summarise(power: Array) -> Array:
        spectrum = power[:, 1:]
        entropy = decibels(spectrum).mean(axis=1) - decibels(spectrum.mean(axis=1))
        return np.column_stack([decibels(power @ _PAPER_BANDS), entropy])

    return summarise_spectra(excerpt.samples, 80, 1, summarise)


SPEECH = Representation(SAMPLE_RATE, {"paper": Track(_paper_features, 1, Reach(3, 3))})
