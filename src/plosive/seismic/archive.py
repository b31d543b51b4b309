"""Records by station, channel and time, however they are spread over files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plosive._errors import PlosiveError, UsageError
from plosive._types import Array, Progress, no_progress
from plosive.io.problems import Problems, faults_of, some_of
from plosive.seismic.channels import codes, is_ground_motion, matches, preference, station_of
from plosive.seismic.records import Header, RecordFile, read_headers, read_segments
from plosive.seismic.segments import RATE_TOLERANCE, Segment, join, live_parts
from plosive.seismic.times import utc
from plosive.seismic.windows import MIN_SAMPLE_RATE

# Below this share of a model's rate, a channel lacks the top of the band that the model knows.
_LOWEST_RATE_SHARE = 0.8
# Records are read this much at a time.
_READ_SECONDS = 6 * 3600.0


@contextmanager
def sparing_the_rest(source: str, problems: Problems) -> Iterator[None]:
    """Note whatever goes wrong with one file, a fault of ours included, and go on."""
    with problems.catching(), faults_of(source or "stream"):
        yield


def is_fast_enough(sample_rate: float, model_rate: float) -> bool:
    return sample_rate >= _LOWEST_RATE_SHARE * model_rate * (1 - RATE_TOLERANCE)


def too_slow(where: str, channel: str, sample_rate: float, model_rate: float) -> PlosiveError:
    needed = _LOWEST_RATE_SHARE * model_rate
    return PlosiveError(
        f"{where}: {channel} has {sample_rate:g} Hz, but {needed:g} Hz or more is needed"
    )


@dataclass(frozen=True, eq=False)
class Channel:
    """The records of one channel. `headers` is in order of time."""

    name: str
    headers: Sequence[Header]

    def source(self, time: float) -> str:
        """The file that holds `time`, or the nearest one; empty for samples in memory."""
        starts, ends = self._times
        return self.headers[int(np.maximum(starts - time, time - ends).argmin())].path

    def holds(self, start: float, end: float) -> bool:
        """Whether any record reaches between two times."""
        return bool(self._between(start, end))

    def read(self, start: float, end: float, problems: Problems) -> Iterator[Segment]:
        """The unbroken segments between two times, in order. A long one comes in parts."""
        while ahead := self._between(start, end):
            start = max(start, ahead[0].start)
            until, segments = min(start + _READ_SECONDS, end), []
            with sparing_the_rest(self.source(start), problems):
                segments = self._unbroken(start, until, problems)
            yield from segments
            start = until

    def _unbroken(self, start: float, end: float, problems: Problems) -> list[Segment]:
        def report_conflict(time: float) -> None:
            problems.add(
                f"{self.source(time) or 'stream'}: {self.name} has two different records of the "
                f"time from {utc(time)}; using the one that starts first"
            )

        headers = self._between(start, end)
        held = [h.segment.between(start, end) for h in headers if h.segment is not None]
        parts = [part for segment in held for part in live_parts(segment)]
        for header in {h.path: h for h in headers if h.segment is None}.values():
            with sparing_the_rest(header.path, problems):
                read = read_segments(header, start, end, problems)
                parts += [part for segment in read for part in live_parts(segment)]
        # A file may also hold this channel at a rate that was ruled out.
        slowest = 0.99 * min(header.sample_rate for header in headers)
        return join((part for part in parts if part.sample_rate >= slowest), report_conflict)

    def _between(self, start: float, end: float) -> list[Header]:
        starts, ends = self._times
        inside = np.maximum(starts, start) < np.minimum(ends, end)
        return [self.headers[index] for index in np.flatnonzero(inside).tolist()]

    @cached_property
    def _times(self) -> Array:
        return np.array([(header.start, header.end) for header in self.headers]).T


@dataclass(frozen=True, eq=False)
class Station:
    """The usable channels of the station `NET.STA`, the best one first."""

    name: str
    channels: Sequence[Channel]

    @cached_property
    def start(self) -> float:
        return min(channel.headers[0].start for channel in self.channels)

    @cached_property
    def end(self) -> float:
        return max(header.end for channel in self.channels for header in channel.headers)

    def is_called(self, name: str) -> bool:
        """Whether `name` is this station's, with its network or without."""
        return name.upper() in (self.name.upper(), self.name.upper().partition(".")[2])

    def __str__(self) -> str:
        return self.name


@dataclass
class Selection:
    """Chooses the channels to use, and remembers what it passed over.

    `patterns` name the channels; with none, all that record ground motion are used. With a
    `model_rate`, channels that are too slow for that model are left out.
    """

    patterns: Sequence[str] = ()
    model_rate: float = 0.0
    records: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    other_channels: set[str] = field(default_factory=set)
    found_any: bool = False

    def read(
        self, files: Sequence[RecordFile], problems: Problems, progress: Progress = no_progress
    ) -> list[Station]:
        """The stations that `files` hold."""
        headers: list[Header] = []
        for done, file in enumerate(files):
            progress("Reading headers", done, len(files))
            own: list[Header] | None = []
            with sparing_the_rest(file.path, problems):
                own = read_headers(file, problems)
            (self.other_files if own is None else self.records).append(file.path)
            headers += own or []
        return self.stations(headers, problems)

    def stations(self, headers: Iterable[Header], problems: Problems) -> list[Station]:
        """The stations of `headers`, by name."""
        usable: dict[str, dict[str, list[Header]]] = defaultdict(lambda: defaultdict(list))
        slow: dict[str, Header] = {}
        for header in sorted(headers, key=lambda header: header.start):
            channel, station = header.channel, station_of(header.channel)
            wanted = matches(channel, self.patterns) if self.patterns else is_ground_motion(channel)
            if not wanted or header.sample_rate < MIN_SAMPLE_RATE:
                self.other_channels.add(channel)
            elif is_fast_enough(header.sample_rate, self.model_rate):
                usable[station][channel].append(header)
            else:
                slow[channel] = header
        for channel, header in slow.items():
            if station_of(channel) in usable:
                self.other_channels.add(channel)
            else:
                where = header.path or "stream"
                problems.add(too_slow(where, channel, header.sample_rate, self.model_rate))
        self.found_any |= bool(usable)
        return [
            Station(name, [Channel(key, own[key]) for key in sorted(own, key=preference)])
            for name, own in sorted(usable.items())
        ]

    def passed_over(self) -> list[str]:
        """One line for the files that are no records, and one for the channels not used."""
        lines = []
        if files := self.other_files:
            plural = "s" * (len(files) > 1)
            lines.append(f"passed over {len(files)} other file{plural}: {some_of(files)}")
        if self.other_channels:
            cause = "too slow or " + ("not chosen" if self.patterns else "not ground motion")
            names = sorted({codes(channel)[3] for channel in self.other_channels})
            lines.append(f"passed over channels that are {cause}: {some_of(names, 20)}")
        return lines

    def nothing_found(self, problems: Problems, cause: str) -> PlosiveError:
        """The error for a run that has no result: the likeliest reason, or else `cause`."""
        if problems.count:
            return problems.fatal()
        if self.patterns and self.other_channels and not self.found_any:
            patterns, present = ",".join(self.patterns), some_of(sorted(self.other_channels), 20)
            return UsageError(f"no usable channel fits {patterns}; present: {present}")
        return PlosiveError(cause)
