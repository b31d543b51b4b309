"""The energy of a segment in frequency bands and short frames.

In bands, loud noise at one frequency does not hide an event at another.
"""

from itertools import pairwise

import numpy as np

from plosive._types import Array
from plosive.seismic.filters import HIGHEST_SHARE, TINY, band_passed
from plosive.seismic.segments import Segment

FRAME_SECONDS = 0.1
_BANDS_IN_OCTAVE = 1.15
# A wide band holds more independent samples, so it weighs more, by this power of its width.
_WIDTH_POWER = 0.6


class BandEnergies:
    """The energies of one unbroken segment.

    Attributes:
        segment: The segment.
        widths: The width of each band in Hz.
        weights: What each band counts for; they add up to 1.
        samples: The energy in each band at each sample, shape (bands, samples).
        hop: The samples in a frame.
        frames: The mean energy in each band and frame, shape (bands, frames).
    """

    def __init__(self, segment: Segment) -> None:
        self.segment = segment
        highest = HIGHEST_SHARE * segment.sample_rate
        edges = np.geomspace(1.0, highest, round(_BANDS_IN_OCTAVE * np.log2(highest)) + 1)
        self.widths = np.diff(edges)
        self.weights = self.widths**_WIDTH_POWER / np.sum(self.widths**_WIDTH_POWER)
        self.samples = band_passed(segment, list(pairwise(edges))) ** 2 + TINY
        self.hop = round(FRAME_SECONDS * segment.sample_rate)
        count = len(segment.samples) // self.hop
        framed = self.samples[:, : count * self.hop].reshape(len(self.widths), count, self.hop)
        self.frames: Array = framed.mean(axis=2)

    def time(self, frame: float) -> float:
        return self.segment.time(frame * self.hop)

    def frame(self, time: float) -> int:
        return round(self.segment.index(time) / self.hop)

    def count(self, seconds: float) -> int:
        """The number of frames in `seconds`."""
        return round(seconds * self.segment.sample_rate / self.hop)

    def mean(self, start: float, end: float, rows: Array | None = None) -> Array:
        """The mean from `start` to `end` seconds after each frame, of what the segment has there.

        It is that of `frames`, or of other `rows` that are as long.
        """
        rows = self.frames if rows is None else rows
        length, last = rows.shape[1], self.count(end)
        window = np.ones(last - self.count(start))
        # In a running sum, one huge spike would swamp the precision of what follows.
        sums = np.array([np.convolve(row, window) for row in rows])
        means = sums / np.convolve(np.ones(length), window)
        return np.asarray(means.take(np.arange(length) + last - 1, axis=1, mode="clip"))
