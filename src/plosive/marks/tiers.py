"""How the marks of a recording are spelled as tiers, which survive editing in Praat.

    plosive-vot        an interval for each VOT, such as "pos #03" or "neg #07 ok"
    plosive-burst      a point for each burst that has no VOT
    plosive-record     each stop as it was measured
    plosive-closure    a point where each closure starts
    plosive-vowel-end  a point where each vowel ends

If there is frication, plosive-frication-start and plosive-frication-end have points likewise.
People edit all but the record. Comparing the others with it tells what they changed.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from plosive._errors import PlosiveError
from plosive.io.fingerprint import Fingerprint
from plosive.io.text import quoted
from plosive.io.tiers import Annotation, Mark, Tier, in_order, loosely
from plosive.marks.marked import SAME_STOP, Edges, MarkedStop
from plosive.marks.migration import Entry, presumed_record
from plosive.marks.names import named
from plosive.marks.record import RECORD_TIER, read_record, record_tier, recorded_fields, two_times

VOT_TIER, BURST_TIER = "plosive-vot", "plosive-burst"
EDGE_TIERS = {
    "closure_start": "plosive-closure",
    "vowel_end": "plosive-vowel-end",
    "frication_start": "plosive-frication-start",
    "frication_end": "plosive-frication-end",
}
OUR_TIERS = (VOT_TIER, BURST_TIER, RECORD_TIER, *EDGE_TIERS.values())
# Those that every TextGrid of ours has.
USUAL_TIERS = OUR_TIERS[:-2]

_LABEL = re.compile(
    r"""(?: (?P<pos>pos(?:itive)?\b|\+) | (?P<neg>neg(?:ative)?\b|prevoic\w*|[-−]) )? \s*
        (?: \#(?P<number>\d{1,9}) )? [\s,;:]*
        (?: (?P<ok>ok|accept(?:ed)?)\b | (?P<excluded>excluded?)\b | (?P<none>no\ burst)\b )? \s*
        (?: \#(?P<late_number>\d{1,9}) )? \s* (?P<comment>.*)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# A VOT that is drawn this near to a bare burst, in seconds, takes its place.
_SAME_BURST = 0.015


class Marks(NamedTuple):
    """The stops in our tiers, in order of time, and their recording if a record names it."""

    stops: tuple[MarkedStop, ...]
    recording: Fingerprint | None = None


class _Drawn(NamedTuple):
    """One interval or point of the tiers of VOTs and bursts."""

    number: int | None
    burst: float
    voicing_onset: float | None
    label: re.Match[str]


def read_tiers(annotation: Annotation) -> Marks | None:
    """The marks in our tiers, or None if the annotation has none of those tiers."""
    if annotation.find(VOT_TIER) is None and annotation.find(BURST_TIER) is None:
        return None
    vots, points = _drawn(annotation)
    record, recording = annotation.find(RECORD_TIER), None
    try:
        if record is None:
            marks = [mark[:3] for mark in _distinct(vots, points, {v.number for v in vots})]
            entries = presumed_record(annotation, annotation.find(VOT_TIER), marks)
        else:
            recording, entries = read_record(record, annotation.source)
        by_number = {int(entry["number"]): entry for entry in entries}
        stops = _compared(_distinct(vots, points, by_number), by_number)
    except PlosiveError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise PlosiveError(
            f"{annotation.source}: the tier {RECORD_TIER!r} has been edited and cannot be read; "
            "undo that, or remove the tier to take the marks as they are"
        ) from error
    stops = _with_edges(annotation, _by_time(stops))
    if record is None:
        stops = [replace(stop, measured_edges=stop.edges) for stop in stops]
    return Marks(tuple(named(without_marks(annotation), stops)), recording)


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
    has_noise = any(any(stop.edges[2:] + stop.measured_edges[2:]) for stop in stops)
    edges = [edge for edge, name in EDGE_TIERS.items() if has_noise or name in USUAL_TIERS]
    ours = (
        Tier(VOT_TIER, in_order(vots)),
        Tier(BURST_TIER, in_order(bursts), points=True),
        record_tier(stops, marks.recording, annotation.end),
        *(_edge_tier(stops, edge, digits) for edge in edges),
    )
    return replace(annotation, tiers=without_marks(annotation).tiers + ours)


def without_marks(annotation: Annotation) -> Annotation:
    """The user's own tiers."""
    theirs = (tier for tier in annotation.tiers if loosely(tier.name) not in OUR_TIERS)
    return replace(annotation, tiers=tuple(theirs))


def _by_time(stops: Sequence[MarkedStop]) -> tuple[MarkedStop, ...]:
    return tuple(sorted(stops, key=lambda stop: stop.time))


# Comparing the marks with the record


def _stop(number: int, entry: Entry, drawn: _Drawn | None) -> MarkedStop:
    """A stop from its entry in the record, which may be empty, and its mark, if it has one."""
    fields = recorded_fields(entry)
    measured = fields.get("measured")
    comment = drawn.label["comment"] if drawn else fields.get("comment")
    fields["comment"] = comment or str(entry.get("remark", ""))
    if drawn is not None:
        label = drawn.label
        fields |= {"burst": drawn.burst, "voicing_onset": drawn.voicing_onset}
        fields |= {"accepted": bool(label["ok"]), "excluded": bool(label["excluded"])}
        if label["none"]:
            return MarkedStop(number=number, **fields).move(None)
    elif "no_burst" in entry:
        fields["accepted"] = True
    elif "excluded" in entry or measured != (None, None):
        burst, onset = two_times(entry.get("excluded") or measured or (None, None))
        fields |= {"burst": burst, "voicing_onset": onset, "excluded": True}
    return MarkedStop(number=number, **fields)


def _compared(drawn: Sequence[_Drawn], entries: dict[int, Entry]) -> list[MarkedStop]:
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
        if distance > SAME_STOP:
            number = last = last + 1
        free.pop(number, None)
        paired[number] = mark
    stops = [_stop(number, entries.get(number, {}), mark) for number, mark in paired.items()]
    # A stop that a person added and then erased is simply gone.
    kept = {n: e for n, e in free.items() if e.keys() & {"measured", "excluded", "no_burst"}}
    return stops + [_stop(number, entry, None) for number, entry in kept.items()]


def _distance(mark: _Drawn, entry: Entry) -> float:
    """Seconds between a mark and what was measured, or else the window of a stop with no burst."""
    times = [t for t in entry.get("measured", ()) if t is not None]
    times = times or [entry[key] for key in ("start", "end") if key in entry]
    if not times:
        return math.inf
    own = (mark.burst, mark.voicing_onset or mark.burst)
    return float(max(min(times) - max(own), min(own) - max(times), 0))


# VOTs and bare bursts


def _drawn(annotation: Annotation) -> tuple[list[_Drawn], list[_Drawn]]:
    vots = [
        _interval(mark, tier, annotation.source)
        for tier in annotation.named(VOT_TIER)
        for mark in tier.marks
        if tier.points or mark.label.strip()
    ]
    return vots, [
        _Drawn(_number(label := _parsed(mark.label)), mark.start, None, label)
        for tier in annotation.named(BURST_TIER)
        for mark in tier.marks
        if tier.points or mark.label.strip()
    ]


def _distinct(vots: list[_Drawn], points: list[_Drawn], known: Container[object]) -> list[_Drawn]:
    """Someone who draws the VOT of a bare burst may well leave its point where it was.

    A VOT that has a `known` number of its own is another stop, however near it lies.
    """
    bare = {point.number for point in points}
    new = sorted(v.burst for v in vots if v.number in bare or not v.number or v.number not in known)
    return vots + [
        point
        for point in points
        if bisect_left(new, point.burst - _SAME_BURST)
        == bisect_left(new, point.burst + _SAME_BURST)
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


# Closures, the ends of vowels, and frication


def _edge_tier(stops: Sequence[MarkedStop], edge: str, digits: int) -> Tier:
    times = ((stop.number, getattr(stop.edges, edge)) for stop in stops)
    points = (Mark(t, t, f"#{number:0{digits}}") for number, t in times if t is not None)
    return Tier(EDGE_TIERS[edge], in_order(points), points=True)


def _with_edges(annotation: Annotation, stops: Sequence[MarkedStop]) -> list[MarkedStop]:
    """The stops, which are in order of time, with the edges that their points give."""
    times = [_edge_times(annotation, stops, edge) for edge in Edges._fields]
    drawn = (Edges(*[own.get(stop.number) for own in times]) for stop in stops)
    return [s if e == s.edges else replace(s, edges=e) for s, e in zip(stops, drawn, strict=True)]


def _edge_times(annotation: Annotation, stops: Sequence[MarkedStop], edge: str) -> dict[int, float]:
    """By the number of a stop. A point with no number goes to the stop on its inner side."""
    if (tier := annotation.find(EDGE_TIERS[edge])) is None:
        return {stop.number: getattr(stop.edges, edge) for stop in stops}
    if not tier.points:
        raise PlosiveError(f"{annotation.source}: tier {tier.name!r} must hold points")
    is_noise = edge.startswith("frication")
    able = (s for s in stops if (any(s.measured_edges[2:]) if is_noise else s.burst is not None))
    placed = [stop for stop in able if not stop.excluded]
    bursts = [stop.time for stop in placed]
    numbered: dict[int, float] = {}
    added = {}
    for mark in tier.marks:
        if (number := _number(_parsed(mark.label))) is not None and number not in numbered:
            numbered[number] = mark.start
        elif 0 <= (at := bisect_left(bursts, mark.start) - edge.endswith("end")) < len(placed):
            added[placed[at].number] = mark.start
    return numbered | added
