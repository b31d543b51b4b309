"""miniSEED, record by record.

ObsPy joins a file's records and keeps only the first one's time, so a clock that drifts against the
count of samples is lost. It also gives up the file for one bad record. So we find the records and
read their headers, and ObsPy decodes their samples.
"""

from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from plosive._types import Array
from plosive.io.problems import recorded_warnings
from plosive.seismic.segments import RATE_TOLERANCE, Drift, Segment
from plosive.seismic.times import utc

_SHORTEST_BYTES = 128
# A file is miniSEED if a record starts this early in it. Its first ones may be damaged.
_OPENING_BYTES = 1 << 16
_MOST_BLOCKETTES = 16
# The fixed header of a data record, from chapter 8 of the SEED manual.
_HEADER = np.dtype(
    [
        ("number", "u1", 6),
        ("quality", "u1"),
        ("reserved", "u1"),
        ("name", "S12"),
        ("year", ">u2"),
        ("day", ">u2"),
        ("hour", "u1"),
        ("minute", "u1"),
        ("second", "u1"),
        ("unused", "u1"),
        ("ticks", ">u2"),
        ("count", ">u2"),
        ("factor", ">i2"),
        ("multiplier", ">i2"),
        ("flags", "u1", 4),
        ("correction", ">i4"),
        ("data", ">u2"),
        ("blockette", ">u2"),
    ]
)
_TICK_SECONDS = 1e-4
_IS_CORRECTED = 0b10


class Run(NamedTuple):
    """Records of one channel that follow one another."""

    channel: str
    start: float
    end: float
    sample_rate: float


def is_miniseed(data: Array) -> bool:
    """Whether the bytes of a file hold data records, perhaps after the headers of a SEED volume."""
    is_volume = data[:7].tobytes() == b"000001V"
    return bool(len(_headers(data if is_volume else data[:_OPENING_BYTES])[0]))


class Records:
    """The whole records among the bytes of a file. `lost_bytes` are damaged or cut short."""

    def __init__(self, data: Array) -> None:
        offsets, headers, is_little = _headers(data)
        room = np.diff(offsets, append=len(data))
        lengths, rates, starts = _particulars(data, offsets, room, headers, is_little)
        is_whole = lengths <= room
        self.lost_bytes = _lost_bytes(data, offsets[is_whole], (offsets + lengths)[is_whole])
        used = is_whole & (headers["count"] > 0)
        self._data, self._offsets, self._lengths = data, offsets[used], lengths[used]
        self._starts, self._rates = starts[used], rates[used]
        self._counts = headers["count"][used].astype(int)
        self._ends = self._starts + self._counts / np.where(self._rates > 0, self._rates, np.inf)
        names, which = np.unique(headers["name"][used], return_inverse=True)
        self._channels = np.array([_channel(name) for name in names.tolist()], str)[which]

    def runs(self) -> Iterator[Run]:
        """Where each channel has samples, to the nearest second."""
        for channel in np.unique(self._channels).tolist():
            own = self._channels == channel
            starts, ends, rates = self._starts[own], self._ends[own], self._rates[own]
            follows = abs(starts[1:] - ends[:-1]) < 1
            follows &= np.isclose(rates[1:], rates[:-1], rtol=RATE_TOLERANCE, atol=0)
            for first, last in pairwise([0, *(np.flatnonzero(~follows) + 1), len(starts)]):
                span = float(starts[first:last].min()), float(ends[first:last].max())
                yield Run(channel, *span, float(rates[first]))

    def segments(
        self, channel: str, start: float, end: float, report: Callable[[str], None]
    ) -> list[Segment]:
        """A channel's records that reach between two times. Those that cannot be read are gaps."""
        is_wanted = (self._channels == channel) & (self._ends > start) & (self._starts < end)
        if not len(chosen := np.flatnonzero(is_wanted & (self._rates > 0))):
            return []
        segments, doubts = self._decoded(chosen)
        if segments is not None and doubts == len(chosen) > 2:
            # Some recorders write no true check value, though their samples are sound.
            report(f"every record of {channel} fails its integrity check; using them all the same")
            return segments
        lost: list[int] = []
        segments = list(self._sound(chosen, segments if not doubts else None, lost))
        if lost:
            records = f"{len(lost)} record{'s' * (len(lost) > 1)} of {channel}"
            report(
                f"damaged in part; a gap stands for {records}, from {utc(self._starts[lost[0]])}"
            )
        return segments

    def _sound(
        self, chosen: Array, segments: list[Segment] | None, lost: list[int]
    ) -> Iterator[Segment]:
        """The `segments` of the chosen records, or else those of each half that has any."""
        if segments is not None:
            yield from segments
        elif len(chosen) == 1:
            lost.append(chosen[0])
        else:
            for half in np.array_split(chosen, 2):
                segments, doubts = self._decoded(half)
                yield from self._sound(half, None if doubts else segments, lost)

    def _decoded(self, chosen: Array) -> tuple[list[Segment] | None, int]:
        """The segments, unless a record is undecodable, and how many records fail their check."""
        import obspy

        offsets, lengths = self._offsets[chosen], self._lengths[chosen]
        spans = zip(offsets.tolist(), lengths.tolist(), strict=True)
        data = np.concatenate([self._data[offset : offset + length] for offset, length in spans])
        # With one code for quality, the traces come in the order of the records.
        data[np.cumsum(lengths) - lengths + _HEADER["number"].itemsize] = ord("D")
        # Other warnings are of oddities in a header. Whatever loses samples shows in their count.
        with recorded_warnings() as warned:
            try:
                traces = list(obspy.read(BytesIO(data.tobytes()), "MSEED"))
            except MemoryError:
                raise
            except Exception:  # ObsPy raises every kind, bare Exception included.
                traces = []
        if sum(len(trace.data) for trace in traces) != self._counts[chosen].sum():
            return None, 0
        doubts = sum("integrity check" in str(warning) for warning in warned)
        return list(self._timed(chosen, traces)), doubts

    def _timed(self, chosen: Array, traces: list[Any]) -> Iterator[Segment]:
        """Each trace, with the times of its own records."""
        firsts = np.cumsum(self._counts[chosen]) - self._counts[chosen]
        edges = np.searchsorted(firsts, np.cumsum([0, *(len(trace.data) for trace in traces)]))
        for trace, (first, last) in zip(traces, pairwise(edges), strict=True):
            if np.issubdtype(trace.data.dtype, np.number):
                starts, rate = self._starts[chosen[first:last]], float(self._rates[chosen[first]])
                drift = Drift.through((firsts[first:last] - firsts[first]) / rate, starts)
                channel = str(self._channels[chosen[first]])
                yield Segment(channel, float(starts[0]), rate, trace.data, drift=drift)


def _headers(data: Array) -> tuple[Array, Array, Array]:
    """The offset and the fixed header of each record, and whether it is little-endian."""
    # Records start at multiples of the shortest length, unless one of them was cut short.
    step = 1 if len(data) % _SHORTEST_BYTES else _SHORTEST_BYTES
    places = data[: max(len(data) - _HEADER.itemsize, 0)]
    is_code, is_blank = _among(b"DRQM"), _among(b" \0")
    offsets = step * np.flatnonzero(is_code[places[6::step]])
    offsets = offsets[is_blank[data[offsets + 7]]]
    raw = np.ascontiguousarray(data[offsets[:, None] + np.arange(_HEADER.itemsize)])
    headers = raw.view(_HEADER)[:, 0]
    is_little = ~_has_date(headers)
    headers[is_little] = raw[is_little].view(_HEADER.newbyteorder())[:, 0].astype(_HEADER)
    is_valid = _has_date(headers) & _among(b"0123456789 \0")[headers["number"]].all(axis=1)
    is_valid &= (headers["hour"] < 24) & (headers["minute"] < 60) & (headers["second"] <= 60)
    return offsets[is_valid], headers[is_valid], is_little[is_valid]


def _among(values: bytes) -> Array:
    return np.isin(np.arange(256), list(values))


def _has_date(headers: Array) -> Array:
    year, day = headers["year"], headers["day"]
    return np.asarray((year >= 1900) & (year <= 2100) & (day >= 1) & (day <= 366))


def _particulars(
    data: Array, offsets: Array, room: Array, headers: Array, is_little: Array
) -> tuple[Array, Array, Array]:
    """The length, the rate and the start of each record, as its blockettes correct them."""

    def field(at: Array, kind: str) -> Array:
        raw = data.take((offsets + at)[:, None] + np.arange(np.dtype(kind).itemsize), mode="clip")
        return np.asarray(
            np.where(is_little, raw.view(f"<{kind}")[:, 0], raw.view(f">{kind}")[:, 0])
        )

    # A negative factor or multiplier divides.
    terms = np.array([headers["factor"], headers["multiplier"]], float)
    rates = np.where(terms < 0, -1 / np.minimum(terms, -1), terms).prod(axis=0)
    rates = np.where(terms[1] == 0, np.maximum(terms[0], 0), rates)
    years = (headers["year"].astype(int) - 1970).astype("datetime64[Y]")
    days = years.astype("datetime64[D]").astype(int) + headers["day"] - 1
    ticks = headers["ticks"] + headers["correction"] * (headers["flags"][:, 0] & _IS_CORRECTED == 0)
    starts = ((days * 24.0 + headers["hour"]) * 60 + headers["minute"]) * 60 + headers["second"]
    starts += ticks * _TICK_SECONDS
    # Records from before blockette 1000 do not state their length.
    lengths = np.maximum(2 ** np.log2(room).astype(int), _SHORTEST_BYTES)
    at = headers["blockette"].astype(int)
    for _ in range(_MOST_BLOCKETTES):
        if not (has_more := (at >= _HEADER.itemsize) & (at < room)).any():
            break
        kind, following = field(at, "u2") * has_more, field(at + 2, "u2").astype(int)
        rates[kind == 100] = field(at + 4, "f4")[kind == 100]
        starts += (kind == 1001) * field(at + 5, "i1") * 1e-6
        lengths = np.where(kind == 1000, 2 ** field(at + 6, "u1").astype(int).clip(7, 30), lengths)
        at = following * (has_more & (following > at))
    return lengths, rates, starts


def _lost_bytes(data: Array, starts: Array, ends: Array) -> int:
    """Those outside the records, but for blank records, a volume's headers and padding."""
    lost, holes = 0, np.c_[np.r_[0, ends], np.r_[starts, len(data)]]
    for first, last in holes[holes[:, 0] < holes[:, 1]].tolist():
        kind = data[first:last][6 : _HEADER.itemsize].tobytes()
        is_padding = last == len(data) and not data[first:last].any()
        if not (is_padding or not kind.strip() or kind[:2] in (b"V ", b"A ", b"S ", b"T ")):
            lost += last - first
    return lost


def _channel(name: bytes) -> str:
    """`NET.STA.LOC.CHA`, from the twelve bytes that give them in another order."""
    codes = name[10:], name[:5], name[5:7], name[7:10]
    return ".".join(c.partition(b"\0")[0].decode("ascii", "ignore").replace(" ", "") for c in codes)
