"""Measurements along a signal, and the context windows that a machine sees of them.

Instants are whole milliseconds from the start of an excerpt. Everything looks a stated
distance back and ahead, which is why a stream and a whole file give the same events.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plosive._types import Array

# Every track's step divides this, and excerpts start on a multiple of it.
GRID_MS = 10


class Reach(NamedTuple):
    """How far back and ahead of an instant the samples can affect a result."""

    back_ms: int
    ahead_ms: int

    def widened(self, back_ms: int, ahead_ms: int) -> "Reach":
        return Reach(self.back_ms + back_ms, self.ahead_ms + ahead_ms)


def widest(reaches: Iterable[Reach]) -> Reach:
    back, ahead = zip(*reaches, strict=True)
    return Reach(max(back), max(ahead))


@dataclass(frozen=True)
class Track:
    """A measurement `(frames, width)` whose frame `i` is centred on `i * step_ms`."""

    measure: Callable[["Excerpt"], Array]
    step_ms: int
    width: int
    reach: Reach


@dataclass(frozen=True)
class Refiner:
    """Gives the exact times, in ms, of events found at some instants."""

    refine: Callable[["Excerpt", Array], Array]
    reach: Reach


@dataclass(frozen=True)
class View:
    """A track at some offsets from an instant, less `reference` there, clipped to `limits`.

    `weight` is the view's say in the kernel, once its values are standardised.
    """

    track: str
    offsets_ms: tuple[int, ...]
    reference: str | None = None
    limits: tuple[float, float] | None = None
    weight: float = 1.0


@dataclass(frozen=True)
class Representation:
    """All that can be measured on one kind of signal, by name."""

    sample_rate: int
    tracks: Mapping[str, Track]
    refiners: Mapping[str, Refiner]

    def reach(self, view: View) -> Reach:
        track = self.tracks[view.track]
        rounding = track.step_ms // 2
        own = track.reach.widened(rounding - min(view.offsets_ms), rounding + max(view.offsets_ms))
        if view.reference is None:
            return own
        return widest([own, self.reach(View(view.reference, (0,)))])


class Excerpt:
    """A stretch of samples. Each track is measured once, however many detectors ask."""

    def __init__(self, samples: Array, representation: Representation) -> None:
        self.samples = samples
        self.representation = representation
        self.duration_ms = len(samples) * 1000 // representation.sample_rate
        self._results: dict[Hashable, Array] = {}

    def __getitem__(self, track: str) -> Array:
        return self.once(track, lambda: self.representation.tracks[track].measure(self))

    def once(self, key: Hashable, compute: Callable[[], Array]) -> Array:
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]

    def at(self, track: str, instants: Array) -> Array:
        """The nearest frames. Past either end, the sound at that end is taken to go on."""
        step = self.representation.tracks[track].step_ms
        frames = instants if step == 1 else (instants + step // 2) // step
        return self[track].take(frames, axis=0, mode="clip")

    def window(self, view: View, instants: Array) -> Array:
        """One view of each instant, `(instants, offsets * values)`."""
        values = self.at(view.track, instants[:, None] + view.offsets_ms)
        if view.reference is not None:
            values -= self.at(view.reference, instants[:, None])
        if view.limits is not None:
            values.clip(*view.limits, out=values)
        return values.reshape(len(instants), values.shape[1] * values.shape[2])

    def context(self, views: Sequence[View], instants: Array) -> Array:
        """The views side by side, `(instants, inputs)`."""
        return np.concatenate([self.window(view, instants) for view in views], axis=1)
