"""The JSON that the page and the server exchange. `page/tokens.js` has the page's side."""

import math
from typing import Any

from plosive.marks.marked import MarkedStop, State
from plosive.review.corpus import Change, Corpus, Key, Recording, Version

_MAX_NUMBER = 10**9 - 1


def recording_json(recording: Recording) -> dict[str, Any]:
    """What the page knows of a recording. It asks for one by its place in the list."""
    return {
        "name": recording.file.relative.as_posix(),
        "speaker": recording.speaker,
        "duration": recording.grid.annotation.end,
    }


def token_json(corpus: Corpus, key: Key, stop: MarkedStop | None) -> dict[str, Any]:
    """A stop as the page shows it. None stands for one that is no longer in its TextGrid."""
    if stop is None:
        return key._asdict() | Version()._asdict()
    return {
        "recording": key.recording,
        "number": key.number,
        "burst": stop.burst,
        "onset": stop.voicing_onset,
        "state": stop.state,
        "time": stop.time,
        "measured": stop.measured,
        "confidence": stop.confidence,
        "phone": stop.phone,
        "word": stop.word,
        "speaker": stop.speaker or corpus.recordings[key.recording].speaker,
        "note": stop.note,
        "comment": stop.comment,
    }


def parse_sync(body: Any, recordings: int) -> tuple[int, list[Change]]:
    """The revision that a page has, and its changes. Raises ValueError if they are malformed."""
    try:
        changes = [
            Change(
                Key(_whole(c["recording"], 0, recordings - 1), _whole(c["number"], 0, _MAX_NUMBER)),
                [_version(version) for version in c["seen"]],
                _version(c["to"]),
            )
            for c in body["changes"]
        ]
        return _whole(body["since"], 0, math.inf), changes
    except (LookupError, TypeError, OverflowError) as error:
        raise ValueError(error) from error


def _version(fields: Any) -> Version:
    burst, onset = (None if fields[k] is None else float(fields[k]) for k in ("burst", "onset"))
    return Version(burst, onset, None if fields["state"] is None else State(fields["state"]))


def _whole(value: Any, low: int, high: float) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise ValueError(f"{value!r} is out of range")
    return value
