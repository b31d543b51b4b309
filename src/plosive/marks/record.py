"""The tier that records, as JSON, the recording's fingerprint and each stop as it was measured.

An entry also holds what the other tiers cannot show, such as the marks of an excluded stop.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from plosive._errors import PlosiveError
from plosive.io.fingerprint import Fingerprint
from plosive.io.tiers import Mark, Tier
from plosive.marks.marked import Edges, MarkedStop
from plosive.marks.migration import Entry, upgraded

RECORD_TIER = "plosive-record"

_FORMAT = 3
_SHORTEST_ENTRY = 1e-6
# The fields of a stop that an entry holds under their own names, with their types.
_FIELDS: dict[str, type] = {
    **dict.fromkeys(("confidence", "start", "end"), float),
    **dict.fromkeys(("lag_ms", "release_ms", "preaspiration_ms"), float),
    **dict.fromkeys(("vot_error_ms", "closure_error_ms", "vowel_error_ms"), float),
    **dict.fromkeys(("phone", "word", "own_phone", "own_word", "speaker", "note", "comment"), str),
    **dict.fromkeys(("label", "previous", "manner", "doubt", "doubted_word"), str),
    "trust": float,
    "take": int,
    "held": bool,
}


def record_tier(stops: Sequence[MarkedStop], recording: Fingerprint | None, end: float) -> Tier:
    """Each entry lies under its stop for people to see. Nothing is read from its position."""
    head = {"format": _FORMAT, "recording": recording and asdict(recording)}
    starts = [0.0]
    for index, stop in enumerate(stops):
        latest = end - _SHORTEST_ENTRY * (len(stops) - index)
        starts.append(min(max(stop.time, starts[-1] + _SHORTEST_ENTRY), latest))
    # ASCII with no bare backslash, so that Praat's conversions of trigraphs leave it alone.
    labels = (json.dumps(e).replace("\\\\", "\\u005c") for e in [head, *map(_entry, stops)])
    return Tier(RECORD_TIER, tuple(map(Mark, starts, [*starts[1:], end], labels)))


def read_record(tier: Tier, source: str) -> tuple[Fingerprint | None, list[Entry]]:
    """The recording and the entries. A damaged record raises whatever parsing it does."""
    head, *entries = json.loads(f"[{','.join(m.label for m in tier.marks if m.label)}]")
    if head["format"] > _FORMAT:
        raise PlosiveError(f"{source}: written by a newer plosive; upgrade")
    return _fingerprint(head["recording"]) if head["recording"] else None, [*map(upgraded, entries)]


def recorded_fields(entry: Entry) -> dict[str, Any]:
    """The fields of a `MarkedStop` that an entry gives whether or not the stop has a mark."""
    fields: dict[str, Any] = {
        key: _finite(value) if kind is float else kind(value)
        for key, value in entry.items()
        if (kind := _FIELDS.get(key)) and value is not None
    }
    if "measured" in entry:
        fields["measured"] = two_times(entry["measured"])
    if "edges" in entry:
        fields["edges"] = fields["measured_edges"] = Edges(*map(_time, entry["edges"]))
    return fields


def two_times(saved: Any) -> tuple[float | None, float | None]:
    """A pair from an entry."""
    first, second = saved
    return _time(first), _time(second)


def _entry(stop: MarkedStop) -> Entry:
    entry: Entry = {"number": stop.number, "measured": stop.measured}
    if (edges := stop.measured_edges) != Edges():
        entry["edges"] = edges[:2] if edges.frication_end is None else edges
    entry |= {key: getattr(stop, key) for key in _FIELDS}
    if stop.excluded:
        entry["excluded"] = (stop.burst, stop.voicing_onset)
    elif stop.burst is None and stop.accepted:
        entry["no_burst"] = 1
    return {k: v for k, v in entry.items() if v is not None and v is not False and v != ""}


def _fingerprint(saved: dict[str, Any]) -> Fingerprint:
    passages = tuple((_finite(start), str(contour)) for start, contour in saved["passages"])
    channel = None if saved["channel"] is None else int(saved["channel"])
    return Fingerprint(str(saved["name"]), channel, _finite(saved["duration"]), passages)


def _time(value: Any) -> float | None:
    return None if value is None else _finite(value)


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
