"""How the marks of a recording are spelled as tiers, which survive editing in Praat.

    plosive-vot     an interval for each VOT, such as "pos #03" or "neg #07 ok"
    plosive-burst   a point for each burst that has no VOT
    plosive-record  JSON: the recording's fingerprint, then each stop as it was measured

People edit the first two. Comparing those with the third tells what they changed.
"""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from plosive._errors import PlosiveError
from plosive.io.fingerprint import Fingerprint
from plosive.io.text import quoted
from plosive.io.tiers import Annotation, Mark, Tier, in_order, loosely
from plosive.marks.marked import MarkedStop
from plosive.marks.migration import presumed_record, upgraded

VOT_TIER, BURST_TIER, RECORD_TIER = OUR_TIERS = ("plosive-vot", "plosive-burst", "plosive-record")

_FORMAT = 2
_LABEL = re.compile(
    r"""(?: (?P<pos>pos(?:itive)?\b|\+) | (?P<neg>neg(?:ative)?\b|prevoic\w*|[-−]) )? \s*
        (?: \#(?P<number>\d{1,9}) )? [\s,;:]*
        (?: (?P<ok>ok|accept(?:ed)?)\b | (?P<excluded>excluded?)\b | (?P<none>no\ burst)\b )? \s*
        (?: \#(?P<late_number>\d{1,9}) )? \s* (?P<comment>.*)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_NUMBERS = ("confidence", "start", "end")
_TEXTS = ("phone", "word", "speaker", "note", "comment")
# A mark whose number was erased belongs to a measured stop that is this near, in seconds.
_SAME_STOP = 0.025
_SHORTEST_RECORD = 1e-6


class Marks(NamedTuple):
    """The stops in our tiers, in order of time, and their recording if a record names it."""

    stops: tuple[MarkedStop, ...]
    recording: Fingerprint | None = None


class _Drawn(NamedTuple):
    """One interval or point of the two tiers that people edit."""

    number: int | None
    burst: float
    voicing_onset: float | None
    label: re.Match[str]


def read_tiers(annotation: Annotation) -> Marks | None:
    """The marks in our tiers, or None if the annotation has none of those tiers."""
    if annotation.find(VOT_TIER) is None and annotation.find(BURST_TIER) is None:
        return None
    drawn = _drawn(annotation)
    if (tier := annotation.find(RECORD_TIER)) is None:
        entries = presumed_record(annotation, annotation.find(VOT_TIER), [m[:3] for m in drawn])
        return Marks(_by_time(_compared(drawn, {entry["number"]: entry for entry in entries})))
    try:
        head, *entries = json.loads(f"[{','.join(m.label for m in tier.marks if m.label)}]")
        if head["format"] > _FORMAT:
            raise PlosiveError(f"{annotation.source}: written by a newer plosive; upgrade")
        recording = _fingerprint(head["recording"]) if head["recording"] else None
        stops = _compared(drawn, {int(entry["number"]): upgraded(entry) for entry in entries})
    except PlosiveError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise PlosiveError(
            f"{annotation.source}: the tier {RECORD_TIER!r} has been edited and cannot be read; "
            "undo that, or remove the tier to take the marks as they are"
        ) from error
    return Marks(_by_time(stops), recording)


def with_marks(annotation: Annotation, marks: Marks, *, numbered: bool = True) -> Annotation:
    """Every tier of the user's, and ours after them. Without `numbered`, labels give only signs."""
    stops = _by_time(marks.stops)
    digits = len(str(sum(stop.burst is not None for stop in stops)))
    vots, bursts = [], []
    for stop in stops:
        if stop.burst is None or stop.excluded:
            continue
        label = f"#{stop.number:0{digits}}{' ok' * stop.accepted} {stop.comment}" * numbered
        if stop.voicing_onset is None:
            bursts.append(Mark(stop.burst, stop.burst, label.strip()))
        elif stop.voicing_onset < stop.burst:
            vots.append(Mark(stop.voicing_onset, stop.burst, f"neg {label}".strip()))
        else:
            vots.append(Mark(stop.burst, stop.voicing_onset, f"pos {label}".strip()))
    ours = (
        Tier(VOT_TIER, in_order(vots)),
        Tier(BURST_TIER, in_order(bursts), points=True),
        _record_tier(stops, marks.recording, annotation.end),
    )
    return replace(annotation, tiers=without_marks(annotation).tiers + ours)


def without_marks(annotation: Annotation) -> Annotation:
    """The user's own tiers."""
    theirs = (tier for tier in annotation.tiers if loosely(tier.name) not in OUR_TIERS)
    return replace(annotation, tiers=tuple(theirs))


def _by_time(stops: Sequence[MarkedStop]) -> tuple[MarkedStop, ...]:
    return tuple(sorted(stops, key=lambda stop: stop.time))


# The record


def _record_tier(stops: Sequence[MarkedStop], recording: Fingerprint | None, end: float) -> Tier:
    """Each entry lies under its stop for people to see. Nothing is read from its position."""
    head = {"format": _FORMAT, "recording": recording and asdict(recording)}
    edges = [0.0]
    for index, stop in enumerate(stops):
        latest = end - _SHORTEST_RECORD * (len(stops) - index)
        edges.append(min(max(stop.time, edges[-1] + _SHORTEST_RECORD), latest))
    # ASCII with no bare backslash, so that Praat's conversions of trigraphs leave it alone.
    labels = (json.dumps(e).replace("\\\\", "\\u005c") for e in [head, *map(_entry, stops)])
    return Tier(RECORD_TIER, tuple(map(Mark, edges, [*edges[1:], end], labels)))


def _entry(stop: MarkedStop) -> dict[str, Any]:
    entry: dict[str, Any] = {"number": stop.number, "measured": stop.measured}
    entry |= {key: getattr(stop, key) for key in (*_NUMBERS, *_TEXTS)}
    # What the other tiers cannot show, because the stop has no mark in them.
    if stop.excluded:
        entry["excluded"] = (stop.burst, stop.voicing_onset)
    elif stop.burst is None and stop.accepted:
        entry["no_burst"] = 1
    return {key: value for key, value in entry.items() if value not in (None, "")}


def _fingerprint(saved: dict[str, Any]) -> Fingerprint:
    passages = tuple((_finite(start), str(contour)) for start, contour in saved["passages"])
    channel = None if saved["channel"] is None else int(saved["channel"])
    return Fingerprint(str(saved["name"]), channel, _finite(saved["duration"]), passages)


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)


def _times(saved: Any) -> tuple[float | None, float | None]:
    burst, onset = (None if time is None else _finite(time) for time in saved)
    return burst, onset


def _stop(number: int, entry: dict[str, Any], drawn: _Drawn | None) -> MarkedStop:
    """A stop from its entry in the record, which may be empty, and its mark, if it has one."""
    fields: dict[str, Any] = {key: _finite(entry[key]) for key in _NUMBERS if key in entry}
    fields |= {key: str(entry[key]) for key in _TEXTS if entry.get(key)}
    measured = _times(entry["measured"]) if "measured" in entry else None
    comment = drawn.label["comment"] if drawn else fields.get("comment")
    fields["comment"] = comment or str(entry.get("remark", ""))
    if drawn is not None:
        label = drawn.label
        fields |= {"burst": drawn.burst, "voicing_onset": drawn.voicing_onset}
        fields |= {"accepted": bool(label["ok"]), "excluded": bool(label["excluded"])}
        if label["none"]:
            return MarkedStop(number=number, measured=measured, **fields).move(None)
    elif "no_burst" in entry:
        fields["accepted"] = True
    elif "excluded" in entry or measured != (None, None):
        burst, onset = _times(entry.get("excluded") or measured or (None, None))
        fields |= {"burst": burst, "voicing_onset": onset, "excluded": True}
    return MarkedStop(number=number, measured=measured, **fields)


def _compared(drawn: Sequence[_Drawn], entries: dict[int, dict[str, Any]]) -> list[MarkedStop]:
    """Pair marks with entries by number, or else by time. A stop that lost its mark is excluded."""
    paired: dict[int, _Drawn] = {}
    strays = []
    # Of two marks with one number, as copying a label makes them, the nearer keeps it.
    for mark in sorted(drawn, key=lambda mark: _distance(mark, entries.get(mark.number or 0, {}))):
        if mark.number in entries and mark.number not in paired:
            paired[mark.number] = mark
        else:
            strays.append(mark)
    free = {number: entry for number, entry in entries.items() if number not in paired}
    last = max(entries, default=0)
    for mark in sorted(strays, key=lambda mark: mark.burst):
        distance, number = min(((_distance(mark, e), n) for n, e in free.items()), default=(1, 0))
        if distance > _SAME_STOP:
            number = last = last + 1
        free.pop(number, None)
        paired[number] = mark
    stops = [_stop(number, entries.get(number, {}), mark) for number, mark in paired.items()]
    # A stop that a person added and then erased is simply gone.
    kept = {n: e for n, e in free.items() if e.keys() & {"measured", "excluded", "no_burst"}}
    return stops + [_stop(number, entry, None) for number, entry in kept.items()]


def _distance(mark: _Drawn, entry: dict[str, Any]) -> float:
    """Seconds between a mark and what was measured, or else the window of a stop with no burst."""
    times = [t for t in entry.get("measured", ()) if t is not None]
    times = times or [entry[key] for key in ("start", "end") if key in entry]
    if not times:
        return math.inf
    own = (mark.burst, mark.voicing_onset or mark.burst)
    return float(max(min(times) - max(own), min(own) - max(times), 0))


# The two tiers that people edit


def _drawn(annotation: Annotation) -> list[_Drawn]:
    vots = [
        _interval(mark, tier, annotation.source)
        for tier in annotation.named(VOT_TIER)
        for mark in tier.marks
        if tier.points or mark.label.strip()
    ]
    # Someone who draws the VOT of a bare burst may well leave its point where it was.
    covered = {round(vot.burst * 100) + step for vot in vots for step in (-1, 0, 1)}
    return vots + [
        _Drawn(_number(label := _parsed(mark.label)), mark.start, None, label)
        for tier in annotation.named(BURST_TIER)
        for mark in tier.marks
        if (tier.points or mark.label.strip()) and round(mark.start * 100) not in covered
    ]


def _interval(mark: Mark, tier: Tier, source: str) -> _Drawn:
    if tier.points:
        raise PlosiveError(f"{source}: tier {tier.name!r} holds points, but a VOT is an interval")
    label = _parsed(mark.label)
    if not any(label.group("pos", "neg", "excluded", "none")):
        raise PlosiveError(
            f"{source}: unknown label {quoted(mark.label)} at {mark.start:.3f} s in tier "
            f"{VOT_TIER!r}; start it with pos or neg, or clear it to exclude the stop"
        )
    burst, onset = (mark.end, mark.start) if label["neg"] else (mark.start, mark.end)
    return _Drawn(_number(label), burst, onset, label)


def _parsed(label: str) -> re.Match[str]:
    match = _LABEL.match(label.strip())
    assert match is not None  # Every part of the pattern is optional.
    return match


def _number(label: re.Match[str]) -> int | None:
    digits = label["number"] or label["late_number"]
    return int(digits) if digits else None
