"""All that the sound says about the segments of one block. Times are ms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from plosive._types import Array
from plosive.decoding.listening import Segment
from plosive.detection.stream import Block
from plosive.measures.acoustics import burst_spectrum, first_pitch, is_narrow
from plosive.measures.errors import DURATIONS, Judge, burst_evidence, evidence
from plosive.measures.landmarks import Context, locate
from plosive.measures.model import LONGEST_VOWEL_MS, PLACES, VotModel
from plosive.measures.stop import Marked
from plosive.measures.voice_bar import voice_bars

# Prevoicing that is this probable may be what a person marks, so its start is sought too.
MAY_BE_PREVOICED = 0.1
# The search for the end of a vowel starts at most this long before the decoder's.
_BEFORE_END_MS = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement:
    """A segment and its measures, whether or not they apply. With no burst there are none.

    Attributes:
        segment: As the decoder found it.
        context: What its path says around it.
        marked: The times that are to stay as they are, if any.
        vowel: The first glottal pulse after the burst.
        prevoicing: The start of prevoicing, or NaN if there is no sign of it.
        closure: The start of the closure.
        vowel_end: The end of the vowel, if one follows.
        voice_follows: The machine's probability that a voiced sound follows.
        after_pause: Its probability that a pause comes before.
        prevoiced: Its probability that voicing starts afresh before the burst.
        voiced_ms: For how long before the burst the closure is voiced without a break.
        runs_on: Whether that is all of the closure.
        is_narrow: Whether the recording has no sound above 4 kHz.
        errors: For each of the durations that have one, its error.
        columns: Values for the columns of `Stop`, by name. NaN stands for an empty cell.
    """

    segment: Segment
    context: Context
    marked: Marked | None = None
    vowel: float = math.nan
    prevoicing: float = math.nan
    closure: float = math.nan
    vowel_end: float = math.nan
    voice_follows: float = math.nan
    after_pause: float = math.nan
    prevoiced: float = math.nan
    voiced_ms: float = math.nan
    runs_on: bool = False
    is_narrow: bool = False
    errors: Mapping[str, float] = field(default_factory=dict)
    columns: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_burst(self) -> bool:
        return not math.isnan(self.vowel)


def measure_bursts(
    model: VotModel, judge: Judge, block: Block, bare: Sequence[Measurement]
) -> list[Measurement]:
    """Take every measure of some segments whose bursts lie in a block."""
    if not bare:
        return []
    excerpt, origin = block.excerpt.using(model.representation), block.origin_ms
    decoded = [
        (m.segment.burst, m.segment.end, m.segment.closure, m.context.vowel_end) for m in bare
    ]
    bursts, releases, closures, vowel_ends = np.array(decoded).T - origin
    marks = np.array([m.marked or Marked(math.nan, math.nan) for m in bare])
    _, marked_onsets, marked_closures, marked_ends = (1000 * marks - origin).round(6).T
    at_burst = nearest_instants(bursts)

    opens = np.array([m.context.voice_follows is True for m in bare])
    onset = locate(model.onset, excerpt, at_burst, np.where(opens, releases, np.nan))
    vowels = np.maximum(onset.times, bursts + 1).round(1)
    vowels = np.where(marked_onsets > bursts, marked_onsets, vowels)
    at_vowel = nearest_instants(vowels)
    closure = locate(model.closure, excerpt, at_burst, closures)
    closures = np.where(np.isnan(marked_closures), closure.times, marked_closures)
    vowel_ends = np.minimum(vowel_ends, vowels + LONGEST_VOWEL_MS + 1)
    anchors = nearest_instants(np.fmax(vowels, vowel_ends - _BEFORE_END_MS))
    vowel_end = locate(model.vowel_end, excerpt, anchors, vowel_ends)
    if len(model.vowel_end.cascades) == 1:
        # Until it has learned from a user, this machine is less exact than the decoder.
        vowel_end = vowel_end._replace(
            times=np.where(np.isnan(vowel_ends), vowel_end.times, vowel_ends)
        )

    place = model.place.probabilities(excerpt, at_burst, at_vowel)
    voiced, voice_follows, after_pause, prevoiced = (
        classifier.probabilities(excerpt, at_burst, at_vowel)[:, 0]
        for classifier in (model.voiced, model.voice_follows, model.after_pause, model.prevoiced)
    )
    bars = voice_bars(model, excerpt, closures, at_burst)
    may_lead = (prevoiced > MAY_BE_PREVOICED) | bars.runs_on
    prevoicing = locate(model.prevoicing, excerpt, at_burst, np.full(len(bare), np.nan), may_lead)
    burst_db, burst_centre_hz = burst_spectrum(excerpt.samples, bursts, vowels)

    shared = np.column_stack([burst_evidence(excerpt, at_burst, at_vowel), after_pause, prevoiced])
    starts = np.array([at_burst, at_burst, at_burst, at_vowel])
    shown = evidence(excerpt, starts, [onset, prevoicing, closure, vowel_end], shared)
    errors = {name: judge(name, own) for name, own in zip(DURATIONS, shown, strict=True)}
    # These go into the columns of `Stop` that have the same names.
    columns = {
        "closure_voiced": bars.share,
        "place": np.array(PLACES)[place.argmax(axis=1)],
        "place_probability": place.max(axis=1),
        "voicing": np.where(voiced > 0.5, "voiced", "voiceless"),
        "voicing_probability": np.maximum(voiced, 1 - voiced),
        "burst_db": burst_db,
        "burst_centre_hz": burst_centre_hz,
        "f0_hz": first_pitch(excerpt.samples, vowels),
    }
    # From these, the rules in `rows.py` work out the other columns.
    fields = {
        "vowel": origin + vowels,
        "prevoicing": np.maximum(origin + prevoicing.times, 0).round(1),
        "closure": np.where(np.isnan(marked_closures), closures.round(1), closures) + origin,
        "vowel_end": np.where(np.isnan(marked_ends), vowel_end.times.round(1), marked_ends)
        + origin,
        "voice_follows": voice_follows,
        "after_pause": after_pause,
        "prevoiced": prevoiced,
        "voiced_ms": (bars.unbroken_ms + (bursts - at_burst) * (bars.unbroken_ms > 0)).round(1),
        "runs_on": bars.runs_on,
        "is_narrow": np.full(len(bare), is_narrow(excerpt)),
    }
    records = zip(bare, *map(_records, (fields, errors, columns)), strict=True)
    return [replace(own, **more, errors=e, columns=c) for own, more, e, c in records]


def nearest_instants(times_ms: Array) -> Array:
    """Halves go up, whatever rounding error a time picked up on its way through a TextGrid."""
    return np.floor(times_ms + 0.501).astype(int)


def _records(columns: Mapping[str, Array]) -> Iterator[dict[str, Any]]:
    """Turn named arrays into one dict of Python values for each row."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return (dict(zip(columns, row, strict=True)) for row in rows)
