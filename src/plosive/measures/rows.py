"""From measurements to rows: which measures apply to a stop, and why the others do not."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from plosive.labels.tokens import Token
from plosive.measures.model import VOWEL_LAGS_MS
from plosive.measures.stop import Marked, Stop

# Below one half, because an unwanted VOT is easier to drop than a missing one is to get.
_VOICE_FOLLOWS = 0.3
# A closure needs at least this much audio before its burst.
_MIN_CLOSURE_MS = 30
# An alignment may overshoot its audio by one frame.
_OVERSHOOT_MS = 11


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement:
    """All that the sound says about one burst. Times are ms from the start of the recording.

    Attributes:
        burst_ms: The burst.
        vowel_ms: The first glottal pulse after the burst.
        prevoicing_ms: The start of prevoicing, if there is any. NaN if there is no sign of it.
        closure_ms: The start of the closure.
        vowel_end_ms: The end of the vowel, or NaN if it outlasts the search.
        probability: That this is a burst, or NaN if it was marked but not detected.
        vowel_confidence: The probability that `vowel_ms` is right.
        voice_follows: The probability that a voiced sound follows.
        after_pause: The probability that a pause comes before.
        prevoiced: The probability that voicing starts afresh before the burst.
        prevoicing_confidence: The probability that `prevoicing_ms` is right.
        voiced_ms: For how long before the burst the closure is voiced without a break.
        runs_on: Whether that is all of the closure.
        columns: Values for the columns of `Stop`, by name. NaN stands for an empty cell.
        marked: The times that the user marked, if any.
    """

    burst_ms: float
    vowel_ms: float
    prevoicing_ms: float
    closure_ms: float
    vowel_end_ms: float
    probability: float
    vowel_confidence: float
    voice_follows: float
    after_pause: float
    prevoiced: float
    prevoicing_confidence: float
    voiced_ms: float
    runs_on: bool
    columns: Mapping[str, Any]
    marked: Marked | None = None


def make_rows(
    pairs: Sequence[tuple[Measurement | None, Token | None]], duration_ms: float
) -> list[Stop]:
    """One row for each pair of a measurement and its token. Either of the two may be missing.

    No two VOTs overlap, so that one tier can hold them all.
    """
    stops = [Stop(note="no burst")] * len(pairs)
    found = sorted((m.burst_ms, index, m) for index, (m, _) in enumerate(pairs) if m is not None)
    next_bursts = [burst_ms for burst_ms, _, _ in found[1:]] + [duration_ms]
    free_from = 0.0
    for (burst_ms, index, measured), free_until in zip(found, next_bursts, strict=False):
        token, notes = pairs[index][1], list[str]()
        onset_ms = _voicing_onset(measured, token, free_from, free_until, notes)
        stops[index] = _row(measured, token, onset_ms, free_until, duration_ms, notes)
        free_from = max(burst_ms, onset_ms or 0)
    return [
        stop if token is None else _with_token(stop, token, duration_ms)
        for stop, (_, token) in zip(stops, pairs, strict=True)
    ]


def _row(
    measured: Measurement,
    token: Token | None,
    onset_ms: float | None,
    free_until: float,
    duration_ms: float,
    notes: list[str],
) -> Stop:
    columns = {name: _unless_nan(value) for name, value in measured.columns.items()}

    closure_ms = _closure_start(measured, token, onset_ms, notes)
    if closure_ms is None:
        columns["closure_voiced"] = None

    vowel_end_ms = lag_ms = None
    if onset_ms is not None and (measured.marked is not None or _voice_follows(measured, token)):
        vowel_end_ms = _vowel_end(measured, token, duration_ms, notes)
        if onset_ms > measured.burst_ms:
            lag_ms = _length(_burst_ms(measured), onset_ms)
        elif measured.vowel_ms < free_until:
            lag_ms = _length(_burst_ms(measured), measured.vowel_ms)
        if columns["f0_hz"] is None:
            notes.append("no f0: not periodic")
    else:
        columns["f0_hz"] = None
        if onset_ms is not None:
            notes.append("no vowel follows")

    burst, onset = _seconds(measured.burst_ms), _seconds(onset_ms)
    if measured.marked is not None:
        burst, onset = measured.marked.burst, _unless_nan(measured.marked.voicing_onset)
    return Stop(
        burst=burst,
        voicing_onset=onset,
        vot_ms=_length(_burst_ms(measured), onset_ms),
        closure_ms=_length(closure_ms, _burst_ms(measured)),
        vowel_ms=_length(measured.vowel_ms, vowel_end_ms),
        probability=_unless_nan(measured.probability),
        confidence=_unless_nan(measured.probability * _confidence(measured, token, onset_ms)),
        note="; ".join(notes),
        lead_ms=_lead_ms(measured, onset_ms, closure_ms),
        lag_ms=lag_ms,
        **columns,
    )


def _confidence(measured: Measurement, token: Token | None, onset_ms: float | None) -> float:
    """The probability that the VOT has this sign and about this size, or that there is none."""
    known = token is not None and token.voice_follows is not None
    if onset_ms is None:
        return 1.0 if known and not _voice_follows(measured, token) else 1 - measured.voice_follows
    exists = 1.0 if known else measured.voice_follows
    if onset_ms < measured.burst_ms:
        return exists * measured.prevoiced * (_unless_nan(measured.prevoicing_confidence) or 0)
    return exists * (1 - measured.prevoiced) * measured.vowel_confidence


def _lead_ms(
    measured: Measurement, onset_ms: float | None, closure_ms: float | None
) -> float | None:
    if onset_ms is not None and onset_ms < measured.burst_ms:
        return _length(onset_ms, _burst_ms(measured))
    if closure_ms is None:
        return 0.0
    return min(measured.voiced_ms, round(measured.burst_ms - closure_ms, 1))


def _after_pause(measured: Measurement, token: Token | None) -> bool:
    if token is not None and token.after_pause is not None:
        return token.after_pause
    return measured.after_pause > 0.5


def _voice_follows(measured: Measurement, token: Token | None) -> bool:
    if token is not None and token.voice_follows is not None:
        return token.voice_follows
    return measured.voice_follows > _VOICE_FOLLOWS


def _voicing_onset(
    measured: Measurement,
    token: Token | None,
    free_from: float,
    free_until: float,
    notes: list[str],
) -> float | None:
    """The onset must lie after the previous stop's VOT, and before the next burst."""
    own, cause = None, "no voiced sound follows"
    # If the tier knows of a pause that the machines missed, voicing had nothing to run on from.
    after_pause = _after_pause(measured, token)
    missed_pause = after_pause and measured.after_pause <= 0.5
    prevoiced = measured.prevoiced > 0.5 or (missed_pause and measured.runs_on)
    if _voice_follows(measured, token):
        if prevoiced and free_from < measured.burst_ms:
            own = max(measured.prevoicing_ms, free_from)
        elif measured.vowel_ms < free_until:
            own = measured.vowel_ms
        else:
            cause = "another burst or the end of the audio comes first"
    onset = own if measured.marked is None else _unless_nan(1000 * measured.marked.voicing_onset)
    if onset is None:
        notes.append(f"no VOT: {cause if own is None else 'none is marked'}")
    elif measured.runs_on and not after_pause and onset > measured.burst_ms:
        notes.append("voicing runs on from before")
    return onset


def _closure_start(
    measured: Measurement, token: Token | None, onset_ms: float | None, notes: list[str]
) -> float | None:
    if _after_pause(measured, token):
        notes.append("no closure: after a pause")
    elif token is not None and token.after_stop:
        notes.append("no closure: shared with the stop before")
    elif measured.closure_ms <= 0 or measured.burst_ms <= _MIN_CLOSURE_MS:
        notes.append("no closure: at the start of the audio")
    else:
        # The closure was made at the latest when prevoicing began.
        return min(measured.closure_ms, math.inf if onset_ms is None else onset_ms)
    return None


def _vowel_end(
    measured: Measurement, token: Token | None, duration_ms: float, notes: list[str]
) -> float | None:
    end_ms: float | None = measured.vowel_end_ms
    if token is not None and token.voice_follows is not None and token.next is not None:
        end_ms = None if token.vowel_end is None else 1000 * token.vowel_end
    if end_ms is None or end_ms <= measured.vowel_ms:
        notes.append("no vowel duration: no voiced vowel in the alignment")
    elif math.isnan(end_ms):
        notes.append(f"no vowel duration: longer than {max(VOWEL_LAGS_MS) // 1000} s")
    elif end_ms > duration_ms - _OVERSHOOT_MS:
        notes.append("no vowel duration: cut off by the end of the audio")
    else:
        return end_ms
    return None


def _with_token(stop: Stop, token: Token, duration_ms: float) -> Stop:
    notes = [note for note in (stop.note, token.note) if note]
    if token.overlaps:
        notes.append("window overlaps another")
    if 1000 * token.mark.end > duration_ms + _OVERSHOOT_MS:
        notes.append("window runs past the end of the audio")
    return replace(
        stop,
        phone=token.label,
        previous=token.previous,
        next=token.next,
        word=token.word,
        speaker=token.speaker,
        start=token.mark.start,
        end=token.mark.end,
        note="; ".join(notes),
    )


def _burst_ms(measured: Measurement) -> float:
    """A marked burst keeps all its digits, so that a marked VOT is exact."""
    return measured.burst_ms if measured.marked is None else 1000 * measured.marked.burst


def _seconds(time_ms: float | None) -> float | None:
    return None if time_ms is None else round(time_ms / 1000, 4)


def _length(start_ms: float | None, end_ms: float | None) -> float | None:
    return None if start_ms is None or end_ms is None else round(end_ms - start_ms, 6)


def _unless_nan(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
