"""Between the marks of a stop and its row in the table."""

from dataclasses import replace
from typing import Any

from plosive.labels.tokens import Token
from plosive.marks.marked import Edges, MarkedStop, State, same_time
from plosive.measures.rows import Cause
from plosive.measures.stop import Stop

NO_NUMBER = 0
# How sure the search for a stop was. A second look at its marks cannot tell that as well.
_CERTAINTY = ("confidence", "vot_error_ms", "closure_error_ms", "vowel_error_ms")
# What else the page needs of a row.
_SHOWN = ("manner", "lag_ms", "release_ms", "preaspiration_ms")
# The columns that hang on each edge. The last is its error.
_COLUMNS = {
    "closure_start": ("closure_ms", "closure_voiced", "closure_error_ms"),
    "vowel_end": ("vowel_ms", "vowel_error_ms"),
}


def mark_of(row: Stop, token: Token | None) -> MarkedStop:
    """The marks of a row that was just measured. It has yet to get a number."""
    burst, onset = row.burst, row.voicing_onset
    stop = MarkedStop(number=NO_NUMBER, burst=burst, voicing_onset=onset, measured=(burst, onset))
    if token is not None and token.trust < 1:
        # Only the first hearing can doubt a word, so that is kept apart from what the sound gives.
        stop = replace(stop, doubt=token.note, doubted_word=token.word, trust=token.trust)
        note = "; ".join(note for note in row.note.split("; ") if note != token.note)
        row = replace(row, confidence=row.confidence and row.confidence / token.trust, note=note)
    return described(stop, row, token)


def following_tier(stop: MarkedStop, token: Token | None) -> MarkedStop:
    """A vowel ends where the alignment says, which may have been corrected, unless it was moved."""
    end, own = token.vowel_end if token else None, stop.edges.vowel_end
    if end is None or own is None or same_time(end, own) or stop.has_changed("vowel_end"):
        return stop
    edges, measured = (e._replace(vowel_end=end) for e in (stop.edges, stop.measured_edges))
    return replace(stop, edges=edges, measured_edges=measured, vowel_error_ms=None)


def described(stop: MarkedStop, row: Stop, token: Token | None) -> MarkedStop:
    """The stop with what a list of all stops shows of it."""
    unknown = (key for key in (*_CERTAINTY, *_SHOWN) if getattr(stop, key) is None)
    changes: dict[str, Any] = {key: getattr(row, key) for key in unknown}
    found = _edges_of(row)._asdict().items()
    if new := {
        e: t for e, t in found if getattr(stop.edges, e) is None and not stop.has_changed(e)
    }:
        changes["edges"] = stop.edges._replace(**new)
        changes["measured_edges"] = stop.measured_edges._replace(**new)
    stop = replace(stop, **changes)
    if not stop.note and not stop.excluded:
        stop = replace(stop, note=row.note)
    if token is None:
        return stop
    mark = token.mark
    label = None if mark.label in ("", row.phone, row.word) else mark.label
    stop = replace(stop, start=mark.start, end=mark.end, label=label, speaker=token.speaker)
    return replace(
        stop, phone=row.phone, word=row.word, take=row.take, previous=row.previous or None
    )


def _edges_of(row: Stop) -> Edges:
    def from_burst(*lengths_ms: float | None) -> float | None:
        if row.burst is None or None in lengths_ms:
            return None
        return max(round(row.burst + sum(filter(None, lengths_ms)) / 1000, 7), 0.0)

    closure = from_burst(row.closure_ms and -row.closure_ms)
    start, noise_ms = row.frication_start, row.frication_ms
    end = None if start is None or noise_ms is None else round(start + noise_ms / 1000, 7)
    return Edges(closure, from_burst(row.lag_ms, row.vowel_ms), start, end)


def with_state(row: Stop, stop: MarkedStop, token: Token | None, has_tier: bool) -> Stop:
    """The row that was measured from a stop's marks, with all else that its TextGrid says."""
    state, notes = stop.state, row.note.split("; ")
    confidence, recorded = stop.in_view_of_doubt
    if stop.is_fricative:
        row = replace(row, manner=row.manner or stop.manner)
        notes = [note for note in notes if note != Cause.NO_BURST]
    if noise := stop.frication:
        length_ms = round(1000 * (noise[1] - noise[0]), 6)
        row = replace(row, frication_start=noise[0], frication_ms=length_ms)
    elif stop.excluded or any(map(stop.has_changed, ("frication_start", "frication_end"))):
        row = replace(row, frication_start=None, frication_ms=None)
    if token is None:
        row = replace(row, phone=stop.phone, word=stop.word, speaker=stop.speaker)
        row = replace(row, start=stop.start, end=stop.end, take=stop.take)
        if row.burst is None and stop.start is None:  # Nothing else would say where it is.
            start, end = noise or (stop.time, stop.time)
            row = replace(row, start=start, end=end)
        notes += ["no token of the tier"] * has_tier
    if state == State.UNCHECKED:
        # The cautions of the search for it still hold. Why a measure is missing was told afresh.
        notes += [n for n in recorded.split("; ") if n not in notes and not n.startswith("no ")]
    if state == State.EXCLUDED:
        notes = ["excluded"]
    elif state == State.CORRECTED:
        notes.insert(0, "corrected")
    changes: dict[str, Any] = {
        "phone": stop.own_phone or row.phone,
        "word": stop.own_word or row.word,
    }
    if state == State.UNCHECKED:
        known = (key for key in _CERTAINTY if None not in (getattr(stop, key), getattr(row, key)))
        changes |= {key: confidence if key == "confidence" else getattr(stop, key) for key in known}
    elif row.burst is not None:
        changes |= {"confidence": 1.0, "vot_error_ms": None if row.vot_ms is None else 0.0}
        for edge, columns in _COLUMNS.items():
            if stop.has_changed(edge) and getattr(stop.edges, edge) is None:
                changes |= dict.fromkeys(columns)
                notes.append(f"no {edge.partition('_')[0]}: none is marked")
            elif stop.has_changed(edge) and getattr(row, columns[0]) is not None:
                changes[columns[-1]] = 0.0
    return replace(row, state=state.value, note="; ".join(filter(None, notes)), **changes)
