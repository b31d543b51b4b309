"""The other formats that ObsPy reads: what its warnings mean, and what its readers leave undone."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from plosive.io.problems import recorded_warnings

# These warnings are about nothing that we use, or tell of what was put right.
_HARMLESS = re.compile(
    "Unmatched raw value|No channel code specified|No event (header|trailer)|permuted packet"
    "|custom defined SEG2|non-ASCII characters|can not decode|Invalid STA2|Checksum differs only"
)
# These mean that samples are missing or wrong.
_DAMAGE = re.compile(
    "Data might be truncated|non-contiguous packet|other data format|Mismatching byte size"
    "|shouldn't happen|readMSEEDBuffer"
)


def read_traces(path: str) -> tuple[list[Any], list[str], list[str]]:
    """ObsPy's traces, its warnings of damage, and any other warnings that could matter."""
    import obspy
    from obspy.core.util.base import ENTRY_POINTS

    # ObsPy would unpickle a file that looks like a pickled stream, and so run code from it.
    ENTRY_POINTS["waveform"].pop("PICKLE", None)
    with recorded_warnings() as warned:
        # ObsPy takes a name for a pattern or an address, and rounds SAC's 75.19 Hz to 75.188.
        name = glob.escape(str(Path(path).absolute()))
        traces = list(obspy.read(name, round_sampling_interval=False, check_compression=False))
        if traces[0].stats._format == "WIN":
            traces = list(_win_traces(Path(path).read_bytes(), traces))
    _number_the_nameless(traces)
    said = dict.fromkeys(str(warning) for warning in warned if isinstance(warning, UserWarning))
    texts = [text for text in said if not _HARMLESS.search(text)]
    damage = [text for text in texts if _DAMAGE.search(text)]
    return traces, damage, [text for text in texts if text not in damage]


def _number_the_nameless(traces: list[Any]) -> None:
    """Formats for exploration name no station. Traces with one start are different geophones."""
    totals = Counter((trace.id, trace.stats.starttime.ns) for trace in traces)
    seen = Counter[tuple[str, int]]()
    for trace in traces:
        if totals[key := (trace.id, trace.stats.starttime.ns)] > 1 and not trace.stats.station:
            seen[key] += 1
            trace.stats.station = str(seen[key])


def _win_traces(data: bytes, traces: list[Any]) -> Iterator[Any]:
    """WIN numbers its channels and names no station, so each channel counts as one.

    It has a block for each second. ObsPy strings them together whatever their times, so its
    `traces` are cut where a second is missing.
    """
    seconds = _win_seconds(data)
    for trace in traces:
        trace.stats.station, first = trace.stats.channel, 0
        own = enumerate(seconds[trace.stats.channel])
        for _, group in groupby(own, lambda block: (block[1][0] - block[0], block[1][1])):
            (_, (start, rate)), *others = group
            count = rate * (1 + len(others))
            part = type(trace)(header={**trace.stats, "starttime": start, "sampling_rate": rate})
            part.data, first = trace.data[first : first + count], first + count
            yield part


def _win_seconds(data: bytes) -> dict[str, list[tuple[float, int]]]:
    """For each channel, the time and the number of samples of each of its blocks."""
    seconds, block = defaultdict[str, list[tuple[float, int]]](list), 0
    while size := int.from_bytes(data[block : block + 4]):
        stamp = data[block + 4 : block + 10].hex()
        minute = datetime.strptime(stamp[:10], "%y%m%d%H%M").replace(tzinfo=UTC)
        at, block = block + 10, block + size
        while at < min(block, len(data)):
            width, rate = divmod(int.from_bytes(data[at + 2 : at + 4]), 1 << 12)
            seconds[data[at : at + 2].hex()].append((minute.timestamp() + int(stamp[10:]), rate))
            at += 8 + (width * (rate - 1) if width else rate // 2)
    return seconds
