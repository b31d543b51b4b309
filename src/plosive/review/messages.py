"""The JSON that the page and the server exchange. `page/tokens.js` has the page's side."""

import math
from collections import defaultdict
from typing import Any

from plosive.review.decisions import Aspect
from plosive.review.recording import Change, Recording

MALFORMED = (ValueError, LookupError, TypeError, OverflowError, RecursionError)

_MAX_NUMBER = 10**9 - 1
_MARKS = ("burst", "onset", "closure", "vowelEnd", "noiseStart", "noiseEnd", "state")


def recording_json(recording: Recording) -> dict[str, Any]:
    """What the page knows of a recording. It asks for one by its place in the list."""
    return {
        "name": recording.file.relative.as_posix(),
        "speaker": recording.speaker,
        "duration": recording.grid.annotation.end,
    }


def token_json(recording: Recording, number: int) -> dict[str, Any]:
    """A stop as the page shows it. One that is no longer in its TextGrid has no marks."""
    stop = recording.stops.get(number)
    token: dict[str, Any] = {"recording": recording.index, "number": number}
    token |= zip(_MARKS, Aspect.MARKS.of(stop), strict=True)
    if stop is None:
        return token
    confidence, note = stop.in_view_of_doubt
    return token | {
        "held": stop.held,
        "word": stop.own_word or stop.word,
        "phone": stop.own_phone or stop.phone,
        "speaker": stop.speaker or recording.speaker,
        "time": stop.time,
        "window": None if stop.start is None else (stop.start, stop.end),
        "isAdded": stop.measured is None,
        "measured": (*(stop.measured or (None, None)), *stop.measured_edges),
        "errors": (stop.vot_error_ms, stop.closure_error_ms, stop.vowel_error_ms),
        "lag": stop.lag_ms,
        "confidence": confidence,
        "manner": stop.manner,
        "take": stop.take,
        "turn": recording.turn_of(number),
        "note": note,
        "comment": stop.comment,
    }


def parse_sync(body: Any, recordings: int) -> tuple[int, dict[int, list[Change]]]:
    """The revision that a page has, and its changes by recording.

    Like `parse_undone`, it raises one of `MALFORMED` if the body is.
    """
    changes = defaultdict(list)
    for fields in body["changes"]:
        (recording, number), aspect = _key(fields, recordings), Aspect(fields["aspect"])
        seen, to = [*map(aspect.parsed, fields["seen"])], aspect.parsed(fields["to"])
        changes[recording].append(Change(number, aspect, seen, to, bool(fields.get("alone"))))
    return _whole(body["since"], 0, math.inf), changes


def parse_undone(body: Any, recordings: int) -> tuple[bool, list[tuple[int, int]]]:
    """Whether to restore the decisions on some stops or to give them up, and which stops."""
    return bool(body["restore"]), [_key(fields, recordings) for fields in body["tokens"]]


def _key(fields: Any, recordings: int) -> tuple[int, int]:
    return _whole(fields["recording"], 0, recordings - 1), _whole(fields["number"], 0, _MAX_NUMBER)


def _whole(value: Any, low: int, high: float) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise ValueError(f"{value!r} is out of range")
    return value
