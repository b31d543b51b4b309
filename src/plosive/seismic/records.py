"""Finding and reading seismic records, in any format that ObsPy reads."""

import warnings
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from plosive._errors import PlosiveError
from plosive.io.finding import files_below
from plosive.io.problems import Problems
from plosive.seismic.formats import read_traces
from plosive.seismic.miniseed import Records, Run, is_miniseed
from plosive.seismic.segments import Segment

Item = TypeVar("Item")

MAX_RECORD_BYTES = 1 << 30

_HIGHEST_RATE = 50_000.0
# The years 1800 and 2200; a time outside them comes from a damaged header.
_EARLIEST, _LATEST = -5.4e9, 7.3e9
_USUAL_SUFFIXES = frozenset({".mseed", ".miniseed", ".msd", ".ms", ".seed", ".sac", ".gse", ".gcf"})


class _NotARecord(PlosiveError):
    """A file in no seismic format, as opposed to a damaged record."""


class RecordFile(NamedTuple):
    """A path as it was given or found. A file that was not `named` may prove to be no record."""

    path: str
    named: bool = True


class Header(NamedTuple):
    """Where a run of samples is: in the file `path`, or if that is empty, in `segment`.

    A log channel, which holds text, has the rate 0.
    """

    channel: str
    start: float
    end: float
    sample_rate: float
    path: str = ""
    segment: Segment | None = None


def require_obspy() -> None:
    """Raise, with the way to install it, if ObsPy is missing."""
    if find_spec("obspy") is None:
        raise PlosiveError('seismic records need ObsPy: pip install "plosive[seismic]"')


def find_records(paths: Iterable[str], problems: Problems) -> list[RecordFile]:
    """The files given, and all in the folders given, since archives name records in any way."""
    files: dict[Path, RecordFile] = {}
    for path in paths:
        found = [RecordFile(path)]
        if Path(path).is_dir():
            found = [RecordFile(name, named=False) for name in files_below(path, problems.add)]
            if not found:
                problems.add(f"{path}: no files in this folder")
        for file in found:
            files.setdefault(Path(file.path).absolute(), file)
    return list(files.values())


def read_headers(file: RecordFile, problems: Problems) -> list[Header] | None:
    """What a file holds; None if it was not meant as a record. Its damage is reported here."""

    def runs(member: str) -> list[Run]:
        if (records := _miniseed(member)) is not None:
            if records.lost_bytes:
                lost = f"{records.lost_bytes} bytes are no whole record"
                problems.add(f"{file.path}: damaged in part; using the rest: {lost}")
            return list(records.runs())
        # Some readers miscount when they are asked for headers alone, so the samples are read too.
        traces, damage, doubts = _traces(member, file.path)
        for text in damage[:1]:
            problems.add(f"{file.path}: damaged in part; using the rest: {_one_line(text)}")
        for text in doubts[:1]:
            warnings.warn(f"{file.path}: ObsPy warns: {_one_line(text)}", stacklevel=1)
        return [Run(own.channel, own.start, own.end, own.sample_rate) for own in _segments(traces)]

    try:
        if not (found := _from_members(file.path, runs)):
            raise _NotARecord(f"{file.path}: holds no samples")
    except _NotARecord:
        if file.named or Path(file.path).suffix.lower() in _USUAL_SUFFIXES:
            raise
        return None
    headers = []
    for run in found:
        if 0 <= run.sample_rate <= _HIGHEST_RATE and _EARLIEST < run.start < _LATEST:
            headers.append(Header(*run, file.path))
        else:
            problems.add(f"{file.path}: {run.channel} has an impossible rate or time")
    return headers


def stream_headers(stream: Iterable[Any]) -> list[Header]:
    """The headers of ObsPy traces that are already in memory."""
    return [
        Header(segment.channel, segment.start, segment.end, segment.sample_rate, segment=segment)
        for segment in _segments(stream)
    ]


def read_segments(header: Header, start: float, end: float, problems: Problems) -> list[Segment]:
    """All that the file of `header` holds of its channel, between two times."""

    def report(cause: str) -> None:
        problems.add(f"{header.path}: {cause}")

    def segments(member: str) -> list[Segment]:
        if (records := _miniseed(member)) is not None:
            return records.segments(header.channel, start - 1, end + 1, report)
        return _segments(_traces(member, header.path)[0])

    found = _from_members(header.path, segments)
    return [own.between(start, end) for own in found if own.channel == header.channel]


def _segments(stream: Iterable[Any]) -> list[Segment]:
    segments = []
    for trace in stream:
        stats, samples = trace.stats, trace.data
        if len(samples) and stats.sampling_rate > 0 and np.issubdtype(samples.dtype, np.number):
            if np.ma.isMaskedArray(samples):  # As Stream.merge leaves gaps.
                samples = np.ma.filled(samples.astype(float), np.nan)
            rate = float(stats.sampling_rate)
            segments.append(Segment(trace.id, stats.starttime.timestamp, rate, samples))
    return segments


def _from_members(path: str, read: Callable[[str], list[Item]]) -> list[Item]:
    """What `read` gives for a file, or if that is compressed, for each file in it."""
    from obspy.core.util.decorator import uncompress_file

    _check_file(path)
    try:
        return list(uncompress_file(read)(path))
    except OSError as error:
        raise PlosiveError(f"{path}: cannot read: {error.strerror or error}") from error


def _miniseed(path: str) -> Records | None:
    if not Path(path).stat().st_size:
        return None
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    return Records(data) if is_miniseed(data) else None


def _traces(member: str, path: str) -> tuple[list[Any], list[str], list[str]]:
    try:
        return read_traces(member)
    except MemoryError:
        raise
    except Exception as error:  # ObsPy's readers raise every kind, bare Exception included.
        if str(error).startswith("Unknown format"):
            raise _NotARecord(f"{path}: not a seismic record such as miniSEED or SAC") from error
        raise PlosiveError(f"{path}: cannot read: {_one_line(error)}") from error


def _check_file(path: str) -> None:
    if not Path(path).is_file():
        raise PlosiveError(f"{path}: no such file")
    size = Path(path).stat().st_size
    if size > MAX_RECORD_BYTES:
        raise PlosiveError(
            f"{path}: larger than the limit of 1 GiB; split it into days or stations"
        )
    if not size:
        raise _NotARecord(f"{path}: the file is empty")


def _one_line(error: object) -> str:
    """What ObsPy says of a file, short enough for a message."""
    return " ".join(str(error).split())[:160] or "the file is damaged"
