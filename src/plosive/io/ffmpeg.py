"""Decoding with FFmpeg, through PyAV, which is loaded only when a file needs it."""

import warnings
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.io.audio_headers import why_undecodable
from plosive.io.clocks import Clock
from plosive.io.journal import identity
from plosive.io.samples import BLOCK_SAMPLES

# No playlist is among these, so no file can have others opened.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,"
    "w64,wav,wv"
)
# Time stamps jitter. A gap is a step of this many seconds that lasts for this many packets.
_SHORTEST_GAP, _LASTING = 0.015, 25
_LONGEST_SILENCE = 6 * 3600

# The sample rate and the layout of the channels.
_Kind = tuple[int, str]


@dataclass(frozen=True)
class _Survey:
    """What one pass over a sound track found. Positions count frames on the container's clock.

    Attributes:
        start: The position of the first sample, which is late if the picture starts before it.
        gaps: The length of each, by the position at which the sound breaks off.
        positions: That of one packet in each second, by its time stamp, to seek to.
    """

    kind: _Kind
    channels: int
    start: int
    length: int
    gaps: dict[int, int]
    positions: dict[int, int]


class FFmpeg:
    """The first sound track of a file, on the clock that a player shows.

    Times count from the start of the picture, or from the first sample if that is earlier. Where
    packets are missing or damaged there is silence.

    Args:
        path: The file.
        skip: Start this many samples into the first packet, and not where the file says.
    """

    start_varies = True

    def __init__(self, path: Path, *, skip: int | None = None) -> None:
        self._path = path
        self._survey = survey = _survey(path, skip, identity(path))
        self.sample_rate, self.channels = survey.kind[0], survey.channels
        self.length = survey.length
        has_silence = survey.start > 0 or survey.gaps
        self.clocks: Sequence[Clock] = [self._without_silence()] if has_silence else []
        if survey.gaps:
            first, lost = min(survey.gaps), sum(survey.gaps.values())
            warnings.warn(
                f"{path}: the sound breaks off at {first / self.sample_rate:.2f} s; silence stands "
                f"for what is missing, {lost / self.sample_rate:.2f} s in all",
                stacklevel=1,
            )

    def frames(self, first: int, last: int) -> Iterator[Array]:
        pending: list[Array] = []
        size = 0
        for piece in self._pieces(first, last) if first < last else ():
            pending.append(piece)
            if (size := size + piece.size) >= BLOCK_SAMPLES:
                yield np.concatenate(pending)
                pending, size = [], 0
        if pending:
            yield np.concatenate(pending)

    def _pieces(self, reached: int, last: int) -> Iterator[Array]:
        for position, frame in self._placed(reached):
            while (missing := min(position, last) - reached) > 0:
                count = min(missing, BLOCK_SAMPLES // self.channels)
                yield np.zeros((count, self.channels), np.float32)
                reached += count
            if position >= last:
                return
            if position + frame.samples > reached:
                yield _as_array(frame)[reached - position : last - position]
                reached = position + frame.samples

    def _placed(self, first: int) -> Iterator[tuple[int, Any]]:
        """Decoded packets with their positions, from somewhere before the frame `first`."""
        known = self._survey.positions
        # A second's lead lets the decoder settle.
        if (index := bisect_right(list(known.values()), first) - 2) > 0:
            with opened(self._path) as stream:
                stream.container.seek(list(known)[index - 1], stream=stream)
                frames = _decoded(stream, self._survey.kind)
                frame = next((frame for frame in frames if frame.pts in known), None)
                if frame and known[frame.pts] <= known[list(known)[index]]:
                    yield from self._counted(chain([frame], frames), known[frame.pts])
                    return
        with opened(self._path) as stream:
            yield from self._counted(_decoded(stream, self._survey.kind), self._survey.start)

    def _counted(self, frames: Iterable[Any], position: int) -> Iterator[tuple[int, Any]]:
        for frame in frames:
            yield position, frame
            position += frame.samples
            position += self._survey.gaps.get(position, 0)

    def _without_silence(self) -> Clock:
        """The clock of the samples alone, as `ffmpeg -i INPUT OUTPUT.wav` saves them."""
        starts, shifts = [0], [max(self._survey.start, 0)]
        for position, size in self._survey.gaps.items():
            starts.append(position - shifts[-1])
            shifts.append(shifts[-1] + size)
        rate = self.sample_rate
        since, by = (tuple(count / rate for count in counts) for counts in (starts, shifts))
        duration = (self.length - shifts[-1]) / rate
        return Clock("on the sound track alone", duration, since, by, was_ours=True)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The first sound track of a file, as a stream of PyAV."""
    import av

    options = {"format_whitelist": _CONTAINERS}
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=options, metadata_errors="replace") as media,
        ):
            if not media.streams.audio:
                raise PlosiveError("the file has no sound track")
            if media.streams.audio[0].codec_context is None:
                raise PlosiveError(why_undecodable(path))
            yield media.streams.audio[0]
    except av.FFmpegError as error:
        raise PlosiveError(why_undecodable(path)) from error


def packets(stream: Any) -> Iterator[Any]:
    """The packets of a stream that hold anything."""
    return (packet for packet in stream.container.demux(stream) if packet.size)


def seconds_in_packets(path: Path) -> float:
    """The length of a file's packets, which is quicker to find than that of its sound."""
    with opened(path) as stream:
        return float(sum(packet.duration or 0 for packet in packets(stream)) * stream.time_base)


@lru_cache(maxsize=64)
def _survey(path: Path, skip: int | None, version: object) -> _Survey:
    """Containers state lengths only roughly, so the samples are counted."""
    times, sizes, stamps = array("d"), array("q"), array("q")
    with opened(path) as stream:
        for frame in _decoded(stream):
            if not sizes:
                kind, channels = _kind(frame), len(frame.layout.channels)
            times.append(nan if frame.pts is None else frame.pts * float(stream.time_base))
            sizes.append(frame.samples)
            stamps.append(frame.pts or 0)
        if not sizes:
            raise PlosiveError(why_undecodable(path))
        rate, picture = kind[0], _start_of_picture(stream.container)
        is_stated = stream.container.format.name.startswith("mov") and stream.duration
        stated = float(stream.duration * stream.time_base) if is_stated else 0

    counted = np.cumsum(sizes) - sizes
    late = np.array(times) * rate - counted
    if skip is not None:
        start = round(late[0]) - skip
    else:
        start = 0 if picture is None else round(np.fmax(late[0] - picture * rate, 0))
    missing = _missing_before(late, rate)
    positions = start + counted + missing.cumsum()
    length = int(positions[-1] + sizes[-1])
    if start + missing.sum() > _LONGEST_SILENCE * rate:
        raise PlosiveError("damaged: its time stamps jump by many hours")
    if length < rate * (stated - 1):
        raise PlosiveError(f"truncated: it ends at {length / rate:.2f} of {stated:.2f} s")
    gaps = {int(positions[i] - missing[i]): int(missing[i]) for i in np.flatnonzero(missing)}
    stamped = np.flatnonzero(~np.isnan(late))
    chosen = stamped[np.unique(positions[stamped] // rate, return_index=True)[1]].tolist()
    # Stamps that start again, as in files that were joined, name no one place.
    is_ordered = bool((np.diff(np.array(stamps)[stamped]) > 0).all())
    known = {stamps[i]: int(positions[i]) for i in chosen if is_ordered}
    return _Survey(kind, channels, start, length, gaps, known)


def _missing_before(late: Array, rate: int) -> Array:
    """The samples missing before each packet, from how `late` its stamp is against the count."""
    padded = np.concatenate([late, np.full(_LASTING - 1, np.fmin.reduce(late[-3:]))])
    lasting = np.fmin.reduce(np.lib.stride_tricks.sliding_window_view(padded, _LASTING), axis=1)
    steps = np.diff(lasting, prepend=lasting[0])
    missing, filled = np.zeros(len(late), int), lasting[0]
    for index in np.flatnonzero(steps >= _SHORTEST_GAP * rate).tolist():
        if (behind := lasting[index] - filled) >= _SHORTEST_GAP * rate:
            missing[index] = round(behind)
            filled += missing[index]
    return missing


def _start_of_picture(media: Any) -> float | None:
    """In seconds. A still picture, such as an album's cover, has no start."""
    moving = (s for s in media.streams.video if not s.disposition & s.disposition.attached_pic)
    starts = (float(s.start_time * s.time_base) for s in moving if s.start_time is not None)
    return min(starts, default=None)


def _decoded(stream: Any, kind: _Kind | None = None) -> Iterator[Any]:
    """The frames of a stream, all converted to `kind`, or to that of the first."""
    import av

    for own, frames in groupby(_frames(stream), _kind):
        rate, layout = kind = kind or own
        if own == kind:
            yield from frames
            continue
        resampler = av.AudioResampler("fltp", layout, rate)
        for frame in chain(frames, [None]):
            for converted in resampler.resample(frame):
                converted.pts = None
                yield converted


def _frames(stream: Any) -> Iterator[Any]:
    import av

    for packet in stream.container.demux(stream):
        try:
            yield from packet.decode()
        except av.FFmpegError:
            continue  # As in a player. The next packet's stamp shows the gap.


def _kind(frame: Any) -> _Kind:
    return frame.sample_rate, frame.layout.name


def _as_array(frame: Any) -> Array:
    samples: Array = frame.to_ndarray()
    samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    full_scale = np.float32(2.0 ** (8 * samples.itemsize - 1))
    return samples.astype(np.float32) / full_scale - np.float32(samples.dtype.kind == "u")
