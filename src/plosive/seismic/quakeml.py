"""QuakeML 1.2: reading an observatory's catalogue, and writing classified events.

ObsPy only writes. Its reader leaves out an event whose type the 2013 standard lacks, such as
`volcanic long-period`, and blanks any other value that it does not know.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, parse

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.problems import Problems
from plosive.io.results import FileFormat
from plosive.io.text import quoted
from plosive.seismic.channels import codes
from plosive.seismic.events import UNKNOWN, Arrival, Event
from plosive.seismic.times import utc

QUAKEML = FileFormat("quakeml", (".xml", ".qml", ".quakeml"))
MAX_QUAKEML_BYTES = 256 << 20

# QuakeML has no type for LP, VT, tremor and the like.
_TYPES = {
    "vt": "earthquake",
    "tc": "earthquake",
    "eq": "earthquake",
    "px": "explosion",
    UNKNOWN: "not reported",
}
_OTHER_TYPE = "other event"
_NO_CLASS = (UNKNOWN, "not reported", "not existing", "null")
_LONGEST_CODE = 8
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class LabelSource(StrEnum):
    """The part of a QuakeML event that holds its class."""

    type = "type"
    description = "description"
    comment = "comment"


class Pick(NamedTuple):
    """When a labelled event reached a station; with no station, its origin time."""

    event: str
    label: str
    station: str
    time: float


def read_picks(path: StrPath, problems: Problems, source: LabelSource | None = None) -> list[Pick]:
    """The first pick of each event at each station.

    With no `source`, labels are the descriptions if every event has one of no stated type, as ours
    do, and otherwise the event types. Events that are marked as unknown or not real are left out.
    """
    events = _read_events(path)
    if source is None:
        described = all(any(not _text(d, "type") for d in _all(e, "description")) for e in events)
        source = LabelSource.description if described else LabelSource.type
    picks = []
    for number, event in enumerate(events, 1):
        name, label = event.get("publicID") or f"number {number}", _label(event, source)
        if label.casefold() in _NO_CLASS or _type(event).casefold() == "not existing":
            continue
        times: dict[str, float] = {}
        for station, text in _arrival_times(event):
            if (time := _time(text)) is None:
                problems.add(f"{path}: the event {name} has the unreadable time {quoted(text)}")
            else:
                times[station] = min(time, times.get(station, time))
        if not times:
            problems.add(f"{path}: the event {name} has neither a pick nor an origin time")
        picks += [Pick(name, label, station, time) for station, time in sorted(times.items())]
    return picks


def _read_events(path: StrPath) -> list[Element]:
    if not Path(path).is_file():
        raise PlosiveError(f"{path}: no such file")
    if Path(path).stat().st_size > MAX_QUAKEML_BYTES:
        raise PlosiveError(f"{path}: larger than the limit of 256 MiB for QuakeML")
    try:
        root = parse(path).getroot()
    except (ParseError, OSError, ValueError, LookupError) as error:  # The last two are encodings.
        raise PlosiveError(f"{path}: cannot read as QuakeML: {error}") from error
    if not _all(root, "eventParameters"):
        raise PlosiveError(f"{path}: cannot read as QuakeML: it has no eventParameters")
    return _all(root, "eventParameters/event")


def _all(parent: Element, path: str) -> list[Element]:
    """The elements at `path` in the standard's namespace, whatever its version."""
    is_root = path.startswith("eventParameters")
    space = "{*}" if is_root else parent.tag[: parent.tag.find("}") + 1]
    return parent.findall("/".join(space + name for name in path.split("/")))


def _text(parent: Element, path: str) -> str:
    return next(((element.text or "").strip() for element in _all(parent, path)), "")


def _type(event: Element) -> str:
    """The USGS writes `quarry_blast`."""
    return _text(event, "type").replace("_", " ")


def _label(event: Element, source: LabelSource) -> str:
    if source is LabelSource.type:
        return _type(event)
    if source is LabelSource.comment:
        texts = [_text(own, "text").removeprefix("label: ") for own in _all(event, "comment")]
    else:
        descriptions = sorted(_all(event, "description"), key=lambda d: bool(_text(d, "type")))
        texts = [_text(own, "text") for own in descriptions]
    return next(filter(None, texts), "")


def _arrival_times(event: Element) -> list[tuple[str, str]]:
    """Each station with the time of a P pick, or else no station with the origin time."""
    phases = {_text(own, "pickID"): _text(own, "phase") for own in _all(event, "origin/arrival")}
    times = []
    for pick in _all(event, "pick"):
        phase = _text(pick, "phaseHint") or phases.get(pick.get("publicID", "")) or "P"
        station = next((own.get("stationCode") for own in _all(pick, "waveformID")), None)
        # Others are S waves, or the times at which amplitudes were read.
        is_first = re.fullmatch(r"[IE]?P.*", phase, re.IGNORECASE)
        if station and is_first and _text(pick, "evaluationStatus").casefold() != "rejected":
            times.append((station.upper(), _text(pick, "time/value")))
    preferred = _text(event, "preferredOriginID")
    origins = sorted(_all(event, "origin"), key=lambda own: own.get("publicID") != preferred)
    return times or [("", _text(origin, "time/value")) for origin in origins[:1]]


def _time(text: str) -> float | None:
    from obspy import UTCDateTime

    try:
        return float(UTCDateTime(text).timestamp)
    except (TypeError, ValueError, OverflowError):
        return None


def format_quakeml(events: Iterable[Event]) -> str:
    """Each event with an automatic pick and an amplitude for each arrival.

    Our label is the event's description.
    """
    from obspy.core import event as quakeml
    from obspy.core.event.header import EventType

    catalogue = quakeml.Catalog(resource_id="smi:local/plosive/catalogue")
    for event in events:
        uri, label = f"smi:local/plosive/{event.name}", event.label.casefold()
        notes = dict.fromkeys(filter(None, (arrival.note for arrival in event.arrivals)))
        written = quakeml.Event(
            resource_id=uri,
            event_type=label if label in EventType else _TYPES.get(label, _OTHER_TYPE),
            event_type_certainty="suspected",
            event_descriptions=[quakeml.EventDescription(_legal(event.label))],
            comments=_comments(uri, event, "; ".join(notes)),
        )
        for number, arrival in enumerate(event.arrivals, 1):
            _add_arrival(written, f"{uri}/pick/{number}", arrival)
        catalogue.append(written)
    document = BytesIO()
    catalogue.write(document, format="QUAKEML")
    return document.getvalue().decode("utf-8")


def _add_arrival(event: Any, uri: str, arrival: Arrival) -> None:
    from obspy import UTCDateTime
    from obspy.core import event as quakeml

    stream = quakeml.WaveformStreamID(*(_legal(c)[:_LONGEST_CODE] for c in codes(arrival.channel)))
    common = {"waveform_id": stream, "evaluation_mode": "automatic"}
    time, comments = UTCDateTime(utc(arrival.start)), _comments(uri, arrival, arrival.note)
    event.picks.append(quakeml.Pick(resource_id=uri, time=time, comments=comments, **common))
    event.amplitudes.append(
        quakeml.Amplitude(
            resource_id=f"{uri}/amplitude",
            generic_amplitude=float(f"{arrival.peak_amplitude:.4g}"),
            unit="other",
            period=round(1 / max(arrival.dominant_hz, 0.01), 4),
            pick_id=uri,
            **common,
        )
    )


def _comments(uri: str, result: Event | Arrival, note: str) -> list[Any]:
    from obspy.core.event import Comment

    facts = {
        "label": result.label,
        "probability": "" if result.probability is None else f"{result.probability:.3f}",
        "end": utc(result.end),
        "note": note,
    }
    return [
        Comment(resource_id=f"{uri}/{key}", text=_legal(f"{key}: {value}"))
        for key, value in facts.items()
        if value
    ]


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
