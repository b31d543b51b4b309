"""From samples as archives hold them to unbroken segments of ground motion.

Fill values and dead spells become gaps, overlaps are resolved, and short gaps are bridged.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plosive._types import Array

# What wave servers write where they have no data.
FILL_VALUE = -(2**31)
# A sensor that holds one value for this long is dead, or a gap was filled in, unless it is clipped.
FLAT_SECONDS = 0.5
LONGEST_BRIDGE_SECONDS = 0.25
# Rates this close are one nominal rate, measured twice or rounded to single precision.
RATE_TOLERANCE = 1e-5

# Results give times to the millisecond, so less drift than this is none.
_DRIFT_SECONDS = 0.001
# A clock that is set back, as for a leap second, repeats less time than this.
_CONFLICT_SECONDS = 2.0
# Samples go missing whole. A start that is off by a fraction, and by less than this, is drift.
_SLIP_SAMPLES = 3
_FLAT_SAMPLES = 10
_LONGEST_CLIP_SECONDS = 10.0
# No ground motion reaches this in any unit; fill values in floating point do.
_ABSURD = 1e19
# A bridge predicts each sample from this many before it, and learns from this many on each side.
_PREDICTOR_ORDER, _PREDICTOR_SAMPLES = 12, 200
# A bridge whose errors of prediction are this many times the usual ones would hide a step.
_STEP_ERRORS = 6.0


@dataclass(frozen=True, eq=False)
class Drift:
    """How a recorder's clock strays from its count of samples.

    After each of the `counted` seconds of samples, it is `late` by so many. It runs evenly between.
    """

    counted: Array
    late: Array

    @classmethod
    def through(cls, counted: Array, times: Array) -> "Drift | None":
        """From the times that the records give, the first at a count of 0; None if they agree."""
        late = times - times[0] - counted
        steps = np.diff(np.round(late / _DRIFT_SECONDS)) != 0
        kept = np.r_[steps, False] | np.r_[False, steps]
        return cls(counted[kept], late[kept]) if kept.any() else None

    def at(self, counted: float) -> float:
        return float(np.interp(counted, self.counted, self.late))

    def part(self, first: float, last: float) -> "Drift":
        """That of the samples between two counts, from the first of them."""
        low, high = np.searchsorted(self.counted, [first, last])
        kept = slice(max(low - 1, 0), high + 1)
        return Drift(self.counted[kept] - first, self.late[kept] - self.at(first))


@dataclass(frozen=True)
class Segment:
    """Evenly spaced samples of one channel, `NET.STA.LOC.CHA`.

    Here and in the whole package, a time is in seconds since 1970 in UTC. `bridges` are the
    times at which missing samples were made up. With a `drift`, the spacing is only nearly even.
    """

    channel: str
    start: float
    sample_rate: float
    samples: Array
    bridges: tuple[float, ...] = ()
    drift: Drift | None = None

    @property
    def end(self) -> float:
        """When the next sample is due."""
        return self.time(len(self.samples))

    def time(self, index: float) -> float:
        counted = index / self.sample_rate
        return self.start + counted + (self.drift.at(counted) if self.drift else 0)

    def index(self, time: float) -> int:
        """The nearest sample, which may lie outside the segment."""
        seconds = time - self.start
        if drift := self.drift:
            seconds -= float(np.interp(seconds, drift.counted + drift.late, drift.late))
        return round(seconds * self.sample_rate)

    def part(self, first: int, last: int) -> "Segment":
        """The samples from `first` up to `last`, as far as the segment has them."""
        first, last = max(first, 0), max(last, 0)
        drift = self.drift and self.drift.part(first / self.sample_rate, last / self.sample_rate)
        return replace(self, start=self.time(first), samples=self.samples[first:last], drift=drift)

    def between(self, start: float, end: float) -> "Segment":
        return self.part(self.index(max(start, self.start)), self.index(min(end, self.end)))

    def copy(self) -> "Segment":
        """A segment with samples of its own, since a part keeps the whole record in memory."""
        return replace(self, samples=self.samples.copy())


def live_parts(segment: Segment) -> Iterator[Segment]:
    """The parts that hold ground motion: no fill values, and no flat runs but clipped peaks."""
    samples = segment.samples
    live = (samples > -_ABSURD) & (samples < _ABSURD)
    live &= samples != np.float64(FILL_VALUE)
    repeats = true_runs(samples[1:] == samples[:-1])
    flat = max(FLAT_SECONDS * segment.sample_rate, _FLAT_SAMPLES)
    for first, last in repeats[repeats[:, 1] - repeats[:, 0] + 1 >= flat].tolist():
        if not _is_clipped_peak(segment, live, first, last + 1):
            live[first : last + 1] = False
    for first, last in true_runs(live).tolist():
        yield segment.part(first, last)


def true_runs(mask: Array) -> Array:
    """The start and the end of each run of true values, shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _is_clipped_peak(segment: Segment, live: Array, first: int, last: int) -> bool:
    """Whether a flat run is the extreme of a signal that swings widely, and not a filled gap."""
    reach = round(_LONGEST_CLIP_SECONDS * segment.sample_rate)
    if last - first > reach or not live[first]:
        return False
    around = slice(max(first - reach, 0), last + reach)
    offsets = segment.samples[around][live[around]] - np.float64(segment.samples[first])
    others = abs(offsets[offsets != 0])
    if not len(others) or offsets.min() < 0 < offsets.max():
        return False
    # The signal passes on to the other side of its usual level. Noise about an offset does not.
    swing = max(np.ptp(others), others.max() - np.median(abs(offsets)))
    return bool(swing > 0.5 * others.max() and segment.samples[first] != 0)


def join(
    segments: Iterable[Segment], report_conflict: Callable[[float], None] = lambda _: None
) -> list[Segment]:
    """Join the segments that continue one another, in order of time.

    Where two overlap, the earlier one is kept. If they disagree for long, the time is reported.
    """
    runs: list[list[Segment]] = []
    for segment in sorted(segments, key=lambda segment: segment.start):
        if not runs:
            runs.append([segment])
            continue
        previous = runs[-1][-1]
        if _conflict(previous, segment):
            report_conflict(segment.start)
        if (repeated := segment.index(previous.end)) >= len(segment.samples):
            continue
        if (continuation := _continuation(previous, segment, repeated)) is None:
            runs.append([segment.part(repeated, len(segment.samples))])
        else:
            runs[-1] += continuation
    return [_concatenated(run) for run in runs]


def _conflict(previous: Segment, segment: Segment) -> bool:
    start, end = max(previous.start, segment.start), min(previous.end, segment.end)
    if end - start <= _CONFLICT_SECONDS:
        return False
    ours, theirs = (own.between(start, end).samples for own in (previous, segment))
    shared = min(len(ours), len(theirs))
    return not np.array_equal(ours[:shared], theirs[:shared])


def _continuation(previous: Segment, segment: Segment, repeated: int) -> list[Segment] | None:
    """What `segment` adds to `previous`, or None if the two cannot be joined without a step.

    `repeated` counts the samples that both hold; below zero, it counts those that are missing.
    """
    if not math.isclose(previous.sample_rate, segment.sample_rate, rel_tol=RATE_TOLERANCE):
        return None
    rest = segment.part(repeated, len(segment.samples))
    if repeated > 0:
        shared = min(repeated, len(previous.samples))
        ours = previous.samples[len(previous.samples) - shared :]
        if np.array_equal(ours, segment.samples[repeated - shared : repeated]):
            return [rest]
    slip = (segment.start - previous.end) * segment.sample_rate
    if not repeated or (abs(slip) < _SLIP_SAMPLES and abs(slip + repeated) > 0.1):
        return [segment]
    if abs(repeated) > LONGEST_BRIDGE_SECONDS * segment.sample_rate:
        return None
    # A short overlap that disagrees is a clock's correction; two new samples smooth it over.
    missing = -repeated if repeated < 0 else 2
    if repeated > 0:
        rest = rest.part(missing, len(rest.samples))
    bridge = _bridge(previous.samples, rest.samples, missing)
    if bridge is None:
        return None
    start = rest.time(-missing)
    return [replace(rest, start=start, samples=bridge, bridges=(start,), drift=None), rest]


def _bridge(before: Array, after: Array, count: int) -> Array | None:
    """The `count` samples between two runs that a linear predictor finds least surprising.

    A straight line would leave corners, which trigger in a smooth signal such as tremor.
    """
    sides = [before[-_PREDICTOR_SAMPLES:].astype(float), after[:_PREDICTOR_SAMPLES].astype(float)]
    order = min(_PREDICTOR_ORDER, (len(sides[0]) + len(sides[1])) // 8, *map(len, sides))
    if not order:
        return None
    level = sides[0].mean()
    rows = np.vstack(
        [sliding_window_view(side - level, order + 1) for side in sides if len(side) > order]
    )
    error_filter = np.r_[-np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0], 1]
    known = np.r_[sides[0][-order:] - level, np.zeros(count), sides[1][:order] - level]
    errors = np.array([np.correlate(unit, error_filter) for unit in np.eye(len(known))]).T
    missing = np.linalg.lstsq(errors[:, order:-order], -errors @ known)[0]
    known[order:-order] = missing
    if abs(errors @ known).max() > _STEP_ERRORS * np.std(rows @ error_filter):
        return None
    missing += level
    return np.asarray(missing if before.dtype.kind == "f" else missing.round(), before.dtype)


def _concatenated(run: list[Segment]) -> Segment:
    """Each part keeps its own times, so that small differences in clock or rate do not add up."""
    if len(run) == 1:
        return run[0]
    first, rate = run[0], run[0].sample_rate
    indices, times, before = list[float](), list[float](), 0
    for segment in run:
        # The last samples take up a slip, so that time never runs backwards.
        last = max(len(segment.samples) - 2 * _SLIP_SAMPLES, 0)
        inside = segment.drift.counted * segment.sample_rate if segment.drift else np.empty(0)
        own = np.unique([0, *inside[(inside > 0) & (inside < last)], last])
        indices += (before + own).tolist()
        times += map(segment.time, own.tolist())
        before += len(segment.samples)
    return replace(
        first,
        samples=np.concatenate([segment.samples for segment in run]),
        bridges=tuple(time for segment in run for time in segment.bridges if time >= first.start),
        drift=Drift.through(np.array(indices) / rate, np.array(times)),
    )
