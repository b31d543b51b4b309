"""The one path from samples to results, for files and live audio alike."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.detection.representation import GRID_MS, Excerpt, Reach, Representation, widest
from plosive.detection.resampling import at_rate

# Long enough that the overlap costs little, short enough to stay in the processor's cache.
BLOCK_MS = 20_000
_LIVE_BLOCK_MS = 4
# Half the length of the resampler's filter, in samples at the lower of the two rates.
_RESAMPLER_REACH = 104

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


@dataclass(frozen=True)
class Block:
    """A part of a recording to process, inside an excerpt that has enough context around it.

    The excerpt starts `origin_ms` into the recording. The block runs from the excerpt's instant
    `first` up to but not including `last`.
    """

    excerpt: Excerpt
    origin_ms: int
    first: int
    last: int

    @classmethod
    def whole(cls, excerpt: Excerpt) -> "Block":
        """All of an excerpt, as if it were a recording of its own."""
        return cls(excerpt, 0, 0, excerpt.duration_ms + 1)


class Processor(Protocol[Result_co]):
    """Turns the blocks of one recording, given in order, into results."""

    @property
    def representation(self) -> Representation:
        """The tracks that it reads."""

    @property
    def reach(self) -> Reach:
        """How much context it needs around a block."""

    def process(self, block: Block) -> Sequence[Result_co]:
        """The results that this block completes."""

    def flush(self, duration: float) -> Sequence[Result_co]:
        """The results that are still open when the recording ends, after `duration` seconds."""


class BlockStream(Generic[Result]):
    """Cuts a recording into blocks, gives each its context, and hands it to every processor.

    Only samples are carried from one block to the next. So the size of the chunks in which they
    arrive makes no difference to the results, and memory does not grow with the recording.
    Samples are mono float32 at `sample_rate` Hz.
    """

    def __init__(self, processors: Sequence[Processor[Result]], sample_rate: int) -> None:
        self._processors = processors
        self._representation = processors[0].representation
        self._rate = sample_rate
        self.reach = widest(processor.reach for processor in processors)
        if sample_rate != self._representation.sample_rate:
            lower = min(sample_rate, self._representation.sample_rate)
            self.reach = self.reach.widened(*[math.ceil(1000 * _RESAMPLER_REACH / lower)] * 2)
        # An excerpt must start on a sample, and on a frame of every track.
        self._stride_ms = math.lcm(GRID_MS, 1000 // math.gcd(1000, sample_rate))
        self._chunks: list[Array] = []
        self._origin_ms = 0
        self._done_ms = 0
        self._received = 0
        self._finished = False

    def push(self, samples: Array) -> list[Result]:
        """Add live samples, and return every result that can be known by now."""
        return list(self._feed(samples, _LIVE_BLOCK_MS))

    def finish(self) -> list[Result]:
        """End the recording, and return the remaining results."""
        self._check_open()
        self._finished = True
        if self._received * 1000 < self._rate:
            return []
        results = self._process(self._received * 1000 // self._rate + 1)
        for processor in self._processors:
            results += processor.flush(self._received / self._rate)
        return results

    def run(self, chunks: Iterable[Array]) -> list[Result]:
        """The results of a whole recording. Those of each processor are in order of time."""
        return list(self.results(chunks))

    def results(self, chunks: Iterable[Array]) -> Iterator[Result]:
        """The same, one block at a time."""
        for chunk in chunks:
            yield from self._feed(chunk, BLOCK_MS)
        yield from self.finish()

    def _feed(self, samples: Array, block_ms: int) -> Iterator[Result]:
        self._check_open()
        size = self._rate * BLOCK_MS // 4000
        for first in range(0, len(samples), size):
            # A copy, since recorders hand out the same buffer again.
            self._chunks.append(samples[first : first + size].copy())
            self._received += len(self._chunks[-1])
            until_ms = self._received * 1000 // self._rate - self.reach.ahead_ms
            if until_ms - self._done_ms >= block_ms:
                yield from self._process(until_ms)

    def _process(self, until_ms: int) -> list[Result]:
        samples, origin_ms = np.concatenate(self._chunks), self._origin_ms
        resampled = resample(samples, self._rate, self._representation.sample_rate)
        excerpt = Excerpt(resampled, self._representation)
        first, last = self._done_ms - origin_ms, until_ms - origin_ms
        results: list[Result] = []
        for processor in self._processors:
            own = excerpt.using(processor.representation)
            results += processor.process(Block(own, origin_ms, first, last))
        needed_ms = max(until_ms - self.reach.back_ms, 0)
        self._origin_ms = needed_ms - needed_ms % self._stride_ms
        self._chunks = [samples[(self._origin_ms - origin_ms) * self._rate // 1000 :]]
        self._done_ms = until_ms
        return results

    def _check_open(self) -> None:
        if self._finished:
            raise PlosiveError("the stream has finished; start a new one")


def resample(samples: Array, rate: int, new_rate: int) -> Array:
    """Convert mono samples from `rate` to `new_rate`, both in Hz."""
    if rate == new_rate or not len(samples):
        return samples
    # The resampler assumes silence beyond the ends, which would turn a DC offset into a click.
    # So the end samples are held, for a time that is a whole number of samples at both rates.
    common = math.gcd(rate, new_rate)
    held, new_held = (own // common * math.ceil(common / 50) for own in (rate, new_rate))
    resampled = at_rate(np.pad(samples, held, mode="edge"), rate, new_rate)
    return resampled[new_held:-new_held]
