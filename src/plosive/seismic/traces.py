"""Turning traces as archives hold them into stretches of unbroken ground motion."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from plosive._types import Array

# What wave servers write where they have no data.
FILL_VALUE = -(2**31)
# A sensor that holds one value for this many seconds is dead, or a gap was filled in.
FLAT_SECONDS = 0.5
# Rates this close are one nominal rate, measured twice or rounded to single precision.
RATE_TOLERANCE = 1e-5

_FLAT_SAMPLES = 10
# No ground motion reaches this in any unit; fill values in floating point do.
_ABSURD = 1e19


@dataclass(frozen=True)
class Trace:
    """Samples of one channel, `NET.STA.LOC.CHA`. Times are seconds since 1970 in UTC."""

    channel: str
    start: float
    sample_rate: float
    samples: Array

    @property
    def end(self) -> float:
        """When the next sample is due."""
        return self.time(len(self.samples))

    def time(self, index: float) -> float:
        return self.start + index / self.sample_rate

    def index(self, time: float) -> int:
        """The nearest sample, which may lie outside the trace."""
        return round((time - self.start) * self.sample_rate)

    def part(self, first: int, last: int) -> "Trace":
        """The samples from `first` up to `last`, as far as the trace has them."""
        first, last = max(first, 0), max(last, 0)
        return replace(self, start=self.time(first), samples=self.samples[first:last])

    def between(self, start: float, end: float) -> "Trace":
        return self.part(self.index(start), self.index(end))


def utc(time: float) -> str:
    """A time in ISO 8601, to the millisecond."""
    return f"{np.datetime64(round(time * 1000), 'ms')}Z"


def codes(channel: str) -> tuple[str, str, str, str]:
    """Network, station, location and channel code."""
    network, rest = channel.split(".", 1)
    station, location, code = rest.rsplit(".", 2)
    return network, station, location, code


def sensor_of(channel: str) -> str:
    """The name that the components of one sensor share."""
    return channel if channel.endswith(".") else channel[:-1]


def is_vertical(channel: str) -> bool:
    return channel.endswith(("Z", "z"))


def by_sensor(channels: Iterable[str]) -> list[list[str]]:
    """The components of each sensor, the vertical one first."""
    sensors: dict[str, list[str]] = {}
    for channel in sorted(set(channels), key=lambda name: (not is_vertical(name), name)):
        sensors.setdefault(sensor_of(channel), []).append(channel)
    return [sensors[name] for name in sorted(sensors)]


def stretches(traces: Iterable[Trace]) -> list[Trace]:
    """The unbroken stretches of one channel, in order of time.

    Fill values and flat runs count as gaps.
    """
    return joined(part for trace in traces for part in _live_parts(trace))


def joined(traces: Iterable[Trace]) -> list[Trace]:
    """Join the traces that continue one another. Where two overlap, the earlier one is kept."""
    runs: list[list[Trace]] = []
    for part in sorted(traces, key=lambda trace: trace.start):
        if not runs:
            runs.append([part])
            continue
        previous = runs[-1][-1]
        repeated = part.index(previous.end)
        if repeated >= len(part.samples):
            continue
        rest = part.part(repeated, len(part.samples))
        if _continues(previous, part, repeated):
            runs[-1].append(rest)
        else:
            runs.append([rest])
    return [_concatenated(run) for run in runs]


def _continues(previous: Trace, trace: Trace, repeated: int) -> bool:
    """Traces that disagree where they overlap would leave a step, so they stay apart."""
    if repeated < 0:
        return False
    shared = min(repeated, len(previous.samples))
    return math.isclose(
        previous.sample_rate, trace.sample_rate, rel_tol=RATE_TOLERANCE
    ) and np.array_equal(
        previous.samples[len(previous.samples) - shared :],
        trace.samples[repeated - shared : repeated],
    )


def _concatenated(run: list[Trace]) -> Trace:
    """The longest trace keeps the clock, so that the small differences in rate matter least."""
    if len(run) == 1:
        return run[0]
    lengths = [len(trace.samples) for trace in run]
    longest = int(np.argmax(lengths))
    samples = np.concatenate([trace.samples for trace in run])
    return replace(run[longest], start=run[longest].time(-sum(lengths[:longest])), samples=samples)


def _live_parts(trace: Trace) -> Iterator[Trace]:
    samples = trace.samples
    live = (samples > -_ABSURD) & (samples < _ABSURD)
    live &= samples != np.float64(FILL_VALUE)
    repeats = _true_runs(samples[1:] == samples[:-1])
    flat = max(FLAT_SECONDS * trace.sample_rate, _FLAT_SAMPLES)
    for first, last in repeats[repeats[:, 1] - repeats[:, 0] + 1 >= flat]:
        live[first : last + 1] = False
    for first, last in _true_runs(live).tolist():
        yield trace.part(first, last)


def _true_runs(mask: Array) -> Array:
    """Start and end of each run, shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
