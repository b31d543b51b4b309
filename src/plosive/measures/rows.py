"""From measurements to rows: which measures apply to a sound, and why the others do not."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

from plosive.labels.tokens import Token
from plosive.measures.errors import chance_within
from plosive.measures.measurement import MAY_BE_PREVOICED, Measurement
from plosive.measures.model import LONGEST_VOWEL_MS
from plosive.measures.stop import Stop

# Below one half, because an unwanted VOT is easier to drop than a missing one is to get.
_VOICE_FOLLOWS = 0.3
# A closure needs at least this much audio before its burst.
_MIN_CLOSURE_MS = 30
# An alignment may overshoot its audio by one frame.
_OVERSHOOT_MS = 11
# A row is right if its VOT is within this of a person's.
_RIGHT_MS = 10
# A label is wrong if it, or one beside it, fits its sound this badly. Its row then has this chance.
_MISFIT, _MISFIT_CONFIDENCE = -7.0, 0.2


class Cause(StrEnum):
    """Why a cell is empty, or may be wrong, as the column `note` words it."""

    NO_BURST = "no burst"
    NO_VOICE = "no VOT: no voiced sound follows"
    CROWDED = "no VOT: another burst or the end of the audio comes first"
    NONE_MARKED = "no VOT: none is marked"
    RUNS_ON = "voicing runs on from before"
    AFTER_PAUSE = "no closure: after a pause"
    SHARED_CLOSURE = "no closure: shared with the stop before"
    AUDIO_STARTS = "no closure: at the start of the audio"
    NO_VOWEL = "no vowel follows"
    NO_VOWEL_ALIGNED = "no vowel duration: no voiced vowel in the alignment"
    LONG_VOWEL = f"no vowel duration: longer than {LONGEST_VOWEL_MS // 1000} s"
    AUDIO_ENDS = "no vowel duration: cut off by the end of the audio"
    APERIODIC = "no f0: not periodic"
    NARROW = "burst_db, burst_centre_hz and place lack the sound above 4 kHz"
    MISFIT = "the sound does not fit the label"
    OVERLAP = "window overlaps another"
    PAST_THE_END = "window runs past the end of the audio"


def make_rows(
    pairs: Sequence[tuple[Measurement | None, Token | None]], duration_ms: float
) -> list[Stop]:
    """One row for each pair of a measurement and its token. Either of the two may be missing.

    No two VOTs overlap, so that one tier can hold them all.
    """
    stops = [_without_burst(*pair) for pair in pairs]
    found = sorted((m.segment.burst, i, m) for i, (m, _) in enumerate(pairs) if m and m.has_burst)
    next_bursts = [burst for burst, _, _ in found[1:]] + [duration_ms]
    free_from = 0.0
    for (burst, index, measured), free_until in zip(found, next_bursts, strict=False):
        stops[index] = _Row(measured, pairs[index][1], free_from, free_until, duration_ms).stop()
        free_from = max(burst, 1000 * (stops[index].voicing_onset or 0))
    return [_in_place(*own, duration_ms) for own in zip(stops, pairs, strict=True)]


class _Row:
    """Works out the row of one burst, whose VOT must lie between two times. Times are ms."""

    def __init__(
        self, own: Measurement, token: Token | None, earliest: float, latest: float, end: float
    ) -> None:
        self._own, self._token, self._latest, self._end = own, token, latest, end
        self._burst, self._causes = own.segment.burst, list[Cause]()
        # What a tier says comes first. The machines see more detail than the decoder does.
        told = own.context.after_pause if token and token.initial else token and token.after_pause
        self._after_pause = _first(told, own.after_pause > 0.5)
        self._is_told = token is not None and token.voice_follows is not None
        self._opens = _first(token and token.voice_follows, own.voice_follows > _VOICE_FOLLOWS)
        self._onset = self._voicing_onset(earliest)

    def stop(self) -> Stop:
        own, burst, onset = self._own, self._burst, self._onset
        columns = {name: _unless_nan(value) for name, value in own.columns.items()}
        if (closure := self._closure_start()) is None:
            columns["closure_voiced"] = None

        vowel_end = lag_ms = None
        if onset is not None and (own.marked is not None or self._opens):
            vowel_end = self._vowel_end()
            lag_ms = (
                _length(burst, own.vowel) if own.vowel < self._latest or onset > burst else None
            )
            self._causes += [Cause.APERIODIC] * (columns["f0_hz"] is None)
        else:
            columns["f0_hz"] = None
            self._causes += [Cause.NO_VOWEL] * (onset is not None)
        self._causes += [Cause.NARROW] * own.is_narrow

        times = _seconds(burst), _seconds(onset)
        if own.marked is not None:
            times = own.marked.burst, _unless_nan(own.marked.voicing_onset)
        end = own.segment.end if lag_ms is None else own.vowel
        return Stop(
            burst=times[0],
            voicing_onset=times[1],
            vot_ms=_length(burst, onset),
            closure_ms=_length(closure, burst),
            vowel_ms=_length(own.vowel, vowel_end),
            probability=_unless_nan(own.segment.probability),
            confidence=_unless_nan(self._confidence()),
            note="; ".join(self._causes),
            lead_ms=self._lead_ms(closure),
            lag_ms=lag_ms,
            vot_error_ms=None if onset is None else round(self._vot_error(onset), 1),
            closure_error_ms=None if closure is None else round(own.errors["closure"], 1),
            vowel_error_ms=None if vowel_end is None else self._vowel_error(vowel_end),
            release_ms=round(end - burst, 1),
            preaspiration_ms=None if closure is None else self._preaspiration_ms(closure),
            **columns,
        )

    def _voicing_onset(self, earliest: float) -> float | None:
        own, found, cause = self._own, None, Cause.NO_VOICE
        # If the tier knows of a pause that the machines missed, voicing had nothing to run on from.
        missed_pause = self._after_pause and own.after_pause <= 0.5
        if self._opens:
            if (own.prevoiced > 0.5 or (missed_pause and own.runs_on)) and earliest < self._burst:
                found = max(own.prevoicing, earliest)
            elif own.vowel < self._latest:
                found = own.vowel
            else:
                cause = Cause.CROWDED
        onset: float | None = found
        if own.marked is not None:
            onset = _unless_nan(1000 * own.marked.voicing_onset)
        if onset is None:
            self._causes.append(cause if found is None else Cause.NONE_MARKED)
        elif own.runs_on and not self._after_pause and onset > self._burst:
            self._causes.append(Cause.RUNS_ON)
        return onset

    def _closure_start(self) -> float | None:
        own = self._own
        if own.marked is not None and not math.isnan(own.marked.closure_start):
            return own.closure
        if self._after_pause:
            self._causes.append(Cause.AFTER_PAUSE)
        elif own.context.after_stop:
            self._causes.append(Cause.SHARED_CLOSURE)
        elif own.closure <= 0 or self._burst <= _MIN_CLOSURE_MS:
            self._causes.append(Cause.AUDIO_STARTS)
        else:
            # The closure was made at the latest when prevoicing began.
            return min(own.closure, _first(self._onset, math.inf))
        return None

    def _vowel_end(self) -> float | None:
        own, token, end = self._own, self._token, self._own.vowel_end
        if own.marked is not None and own.marked.vowel_end > own.vowel / 1000:
            return end
        if token is not None and token.tier is not None and self._is_told:
            end = 1000 * (token.vowel_end or 0)
        if end <= own.vowel:
            self._causes.append(Cause.NO_VOWEL_ALIGNED)
        elif max(end, own.context.vowel_end) > own.vowel + LONGEST_VOWEL_MS:
            self._causes.append(Cause.LONG_VOWEL)
        elif end > self._end - _OVERSHOOT_MS:
            self._causes.append(Cause.AUDIO_ENDS)
        else:
            return end
        return None

    def _lead_ms(self, closure: float | None) -> float | None:
        if self._onset is not None and self._onset < self._burst:
            return _length(self._onset, self._burst)
        return 0.0 if closure is None else min(self._own.voiced_ms, round(self._burst - closure, 1))

    def _preaspiration_ms(self, closure: float) -> float:
        segment = self._own.segment
        return (
            max(round(closure - segment.start, 1), 0.0) if segment.closure > segment.start else 0.0
        )

    def _vot_error(self, onset: float) -> float:
        """If the other sign is likely enough, the error reaches to the onset that it would have."""
        own, is_lead = self._own, onset < self._burst
        other = 1 - own.prevoiced if is_lead else own.prevoiced
        error = own.errors["lead" if is_lead else "lag"]
        return max(error, own.vowel - own.prevoicing) if other > MAY_BE_PREVOICED else error

    def _vowel_error(self, end: float) -> float:
        """A tier's boundary is no surer than the machine's, and as far off again as they differ."""
        return round(math.hypot(self._own.errors["vowel"], end - self._own.vowel_end), 1)

    def _confidence(self) -> float:
        """The probability that this is a stop, and that its VOT is right or that it has none."""
        own, onset = self._own, self._onset
        # The burst's probability says nothing of its timing, and a row is seldom false where a
        # label bears it out. So the two machines count only when they have real doubts.
        has_label = self._token is not None and (self._token.mark.label or self._token.word)
        real = 1 - (1 - own.segment.probability) ** (8 if has_label else 2)
        opens = 1 - (1 - own.voice_follows) ** (3 if own.context.voice_follows else 1)
        opens = float(self._opens) if self._is_told else opens
        if onset is None:
            return real * (1 - opens)
        is_lead = onset < self._burst
        size = chance_within(_RIGHT_MS, own.errors["lead" if is_lead else "lag"])
        return real * opens * (own.prevoiced if is_lead else 1 - own.prevoiced) * size


def _without_burst(measured: Measurement | None, token: Token | None) -> Stop:
    if measured is None or measured.segment.kind != "fricative":
        is_fricative = token and token.phone and token.phone.manner == "fricative"
        return Stop(note="" if is_fricative else Cause.NO_BURST.value)
    return Stop()


def _in_place(
    stop: Stop, pair: tuple[Measurement | None, Token | None], duration_ms: float
) -> Stop:
    """The row with the cells that its segment and its token give."""
    measured, token = pair
    notes, cells, trust = [stop.note], dict[str, Any](), token.trust if token else 1.0
    if measured is not None:
        segment = measured.segment
        cells = {"manner": segment.kind, "speech_rate": _unless_nan(measured.context.speech_rate)}
        start, end = segment.start, segment.end
        if token is not None and token.tier is not None:
            start, end = 1000 * token.mark.start, 1000 * token.mark.end
            if measured.context.fit < _MISFIT:
                notes.append(Cause.MISFIT)
                trust *= _MISFIT_CONFIDENCE
        if segment.kind in ("affricate", "fricative"):
            start = start if math.isnan(segment.release) else segment.release
            if end > start:
                cells |= {"frication_start": _seconds(start), "frication_ms": round(end - start, 1)}
        if token is None and not measured.has_burst:
            cells |= {"start": _seconds(segment.start), "end": _seconds(segment.end)}
    if token is not None:
        notes += [token.note, Cause.OVERLAP * token.overlaps]
        notes.append(Cause.PAST_THE_END * (1000 * token.mark.end > duration_ms + _OVERSHOOT_MS))
        named = ("previous", "next", "word", "speaker", "position", "stress", "take")
        cells |= {name: getattr(token, name) for name in named}
        cells |= {"phone": token.label, "start": token.mark.start, "end": token.mark.end}
        if token.initial and measured is None:
            cells["position"] = None
        if token.tier is not None:
            cells |= {
                "speech_rate": token.speech_rate,
                "manner": token.phone and token.phone.manner,
            }
    cells["confidence"] = stop.confidence and stop.confidence * trust
    return replace(stop, **cells, note="; ".join(filter(None, notes)))


def _first(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value


def _seconds(time_ms: float | None) -> float | None:
    return None if time_ms is None else round(time_ms / 1000, 4)


def _length(start_ms: float | None, end_ms: float | None) -> float | None:
    return None if start_ms is None or end_ms is None else round(end_ms - start_ms, 6)


def _unless_nan(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
