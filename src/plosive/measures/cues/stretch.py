"""A stretch of a recording in memory, which the families of cues read. Times are seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from plosive._types import Array
from plosive.detection.stream import resample
from plosive.features.spectra import SAMPLE_RATE
from plosive.speech.audio import Recording

# Values for the columns of `Stop`, by name. NaN stands for an empty cell.
Cells: TypeAlias = Mapping[str, float]

LEVEL_STEP = 0.002
# Bands in Hz: all of speech without the rumble under it, and the noise of breath and bursts.
FULL_BAND, NOISE_BAND, NOISE_WINDOW = (70, 8000), (1000, 8000), 0.012
# The rounding noise of 16 bits. Digital silence counts as this, so that differences stay finite.
_QUIETEST_POWER = 1e-10


class Contour(NamedTuple):
    """Levels in dB relative to full scale, at some times."""

    times: Array
    db: Array

    def between(self, start: float, end: float) -> Array:
        """The levels from `start` to `end`, and always at least one."""
        first, last = np.searchsorted(self.times, [start, end]).tolist()
        first = min(first, len(self.db) - 1)
        return self.db[first : max(last, first + 1)]

    def floor(self, start: float, end: float) -> float:
        """The level of the background: that which a fifth of the frames lie under."""
        levels = np.sort(self.between(start, end))
        return float(levels[len(levels) // 5])


@dataclass(frozen=True, eq=False)
class Stretch:
    """Samples at `rate` Hz, the first of which lies at `start` in the recording."""

    samples: Array
    rate: int
    start: float = 0.0
    _resampled: dict[int, "Stretch"] = field(default_factory=dict)

    @classmethod
    def read(cls, audio: Recording, start: float, end: float) -> Self:
        start = round(max(start, 0) * audio.sample_rate) / audio.sample_rate
        blocks = [np.empty(0, np.float32), *audio.blocks(start=start, end=end)]
        return cls(np.concatenate(blocks), audio.sample_rate, start)

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.rate

    def cut(self, start: float, end: float) -> "Stretch":
        first, last = (max(round((time - self.start) * self.rate), 0) for time in (start, end))
        return Stretch(self.samples[first:last], self.rate, self.start + first / self.rate)

    def at_rate(self, rate: int) -> "Stretch":
        if rate not in self._resampled:
            samples = resample(self.samples, self.rate, rate)
            self._resampled[rate] = Stretch(samples, rate, self.start)
        return self._resampled[rate]

    def around(self, centres: Array | float, length: float) -> Array:
        """A piece of this length at each centre, less its mean. The ends of the audio are held."""
        count = max(round(length * self.rate), 2)
        firsts = np.rint((np.asarray(centres) - self.start) * self.rate - count / 2).astype(int)
        pieces = self.samples.take(firsts[..., None] + np.arange(count), mode="clip")
        return np.asarray(pieces - pieces.mean(axis=-1, keepdims=True))

    def levels(
        self,
        start: float,
        end: float,
        window: float,
        band: tuple[float, float],
        step: float = LEVEL_STEP,
    ) -> Contour:
        """The level in a band of frequencies, in Hann windows."""
        # A band that the models' rate holds gives the same levels there, for less work.
        source = self.at_rate(SAMPLE_RATE) if 2 * band[1] <= SAMPLE_RATE < self.rate else self
        start = min(max(start, self.start), self.end)
        times = np.arange(start, max(min(end, self.end), start) + step / 2, step)
        pieces = source.around(times, window)
        taper = np.hanning(count := pieces.shape[1]).astype(np.float32)
        first, last = np.searchsorted(np.fft.rfftfreq(count, 1 / source.rate), band)
        power = (abs(np.fft.rfft(pieces * taper)[:, first:last]) ** 2).sum(axis=1, dtype=float)
        return Contour(times, decibels(2 * power / count / float(taper @ taper)))


def decibels(power: Array | float) -> Array:
    return np.asarray(10 * np.log10(power + _QUIETEST_POWER))
