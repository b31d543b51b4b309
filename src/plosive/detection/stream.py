"""The one path from samples to events, for files and live audio alike."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.detection.events import Event
from plosive.detection.finders import Finder
from plosive.detection.representation import GRID_MS, Excerpt, Representation, widest

# Long enough that overlap costs little, short enough to stay in the processor's cache.
_BLOCK_MS = 20_000
_LIVE_STEP_MS = 4
# Half the resampler's filter, in samples at the lower of the two rates.
_RESAMPLER_REACH = 104


def resample(samples: Array, rate: int, new_rate: int) -> Array:
    """`samples` at another rate."""
    if rate == new_rate or not len(samples):
        return samples
    import soxr

    # The resampler takes silence to lie beyond the ends, which would make an offset a click.
    # So the ends are held, for a time that is a whole number of samples at both rates.
    common = math.gcd(rate, new_rate)
    held, new_held = (own // common * math.ceil(common / 50) for own in (rate, new_rate))
    resampled: Array = soxr.resample(np.pad(samples, held, mode="edge"), rate, new_rate)
    return resampled[new_held:-new_held]


class EventStream:
    """Cuts a recording into overlapping excerpts, and keeps of each what its ends cannot affect.

    Nothing but samples and open spans is carried over, so how they arrive makes no difference.
    """

    def __init__(
        self, finders: Sequence[Finder], representation: Representation, sample_rate: int
    ) -> None:
        self._finders = finders
        self._representation = representation
        self._rate = sample_rate
        self.reach = widest(finder.reach for finder in finders)
        if sample_rate != representation.sample_rate:
            lower = min(sample_rate, representation.sample_rate)
            self.reach = self.reach.widened(*[math.ceil(1000 * _RESAMPLER_REACH / lower)] * 2)
        # Excerpts start where both a sample and every track's frame fall.
        self._stride_ms = math.lcm(GRID_MS, 1000 // math.gcd(1000, sample_rate))
        self._chunks: list[Array] = []
        self._origin_ms = 0
        self._settled_ms = 0
        self._received = 0
        self._finished = False

    def push(self, samples: Array) -> list[Event]:
        """Add mono float32 samples, and get the events that they settle."""
        return list(self._feed(samples, _LIVE_STEP_MS))

    def finish(self) -> list[Event]:
        """End the recording, and get the remaining events."""
        self._check_open()
        self._finished = True
        if self._received * 1000 < self._rate:
            return []
        events = self._settle(self._received * 1000 // self._rate + 1)
        for finder in self._finders:
            events += finder.close(self._received / self._rate)
        return events

    def run(self, blocks: Iterable[Array]) -> list[Event]:
        """All the events of a whole recording, in order of time."""
        events = [event for block in blocks for event in self._feed(block, _BLOCK_MS)]
        return sorted(events + self.finish(), key=lambda event: (event.start, event.event))

    def _feed(self, samples: Array, step_ms: int) -> Iterator[Event]:
        self._check_open()
        size = self._rate * _BLOCK_MS // 4000
        for first in range(0, len(samples), size):
            # A copy, since recorders hand out the same buffer again.
            self._chunks.append(samples[first : first + size].copy())
            self._received += len(self._chunks[-1])
            until = self._received * 1000 // self._rate - self.reach.ahead_ms
            if until - self._settled_ms >= step_ms:
                yield from self._settle(until)

    def _settle(self, until: int) -> list[Event]:
        samples = np.concatenate(self._chunks)
        resampled = resample(samples, self._rate, self._representation.sample_rate)
        excerpt = Excerpt(resampled, self._representation)
        origin = self._origin_ms
        stretch = (origin, self._settled_ms - origin, until - origin)
        events = [event for finder in self._finders for event in finder.find(excerpt, *stretch)]
        needed = max(until - self.reach.back_ms, 0)
        self._origin_ms = needed - needed % self._stride_ms
        self._chunks = [samples[(self._origin_ms - origin) * self._rate // 1000 :]]
        self._settled_ms = until
        return events

    def _check_open(self) -> None:
        if self._finished:
            raise PlosiveError("the stream has finished; start a new one")
