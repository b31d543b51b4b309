"""From the labels of a clip to what detectors and the machines of a VOT model learn."""

import math
from collections.abc import Iterator

import numpy as np
from clips import (
    BURST,
    MANNERS,
    PHASE,
    PHONE,
    PLACE,
    SILENCE,
    SONORANTS,
    UNKNOWN,
    VOICED,
    VOICED_STOPS,
    VOICELESS,
    Clip,
    Phase,
    manner_of,
    run_length,
    runs,
)

from plosive._types import Array
from plosive.detection.examples import Truth, as_intervals
from plosive.features.burst_onset import MARK_BEFORE_CLICK_MS
from plosive.measures.model import PLACES
from plosive.measures.training import LabelledStop

# The manners that each span covers.
SPAN_MANNERS = {
    **{manner: (manner,) for manner in (*SONORANTS, "fricative", "silence")},
    "sonorant": SONORANTS,
    "voicing": SONORANTS,
    "occlusion": ("stop", "affricate"),
}


def event_truth(event: str, clip: Clip) -> Truth:
    """The truth of one of the bundled detectors."""
    if event == "stop":
        marks = clip.bursts[:, None] - np.full(2, MARK_BEFORE_CLICK_MS)
        return Truth(marks, unknown=_intervals(clip.labels[:, BURST] == UNKNOWN))
    phones = clip.labels[:, PHONE]
    unknown = phones == UNKNOWN
    wanted = np.isin(MANNERS[phones], SPAN_MANNERS[event]) & ~unknown
    if event == "voicing":
        unknown |= ~wanted & ~np.isin(phones, (SILENCE, *VOICELESS))
    return Truth(_intervals(wanted), unknown=_intervals(unknown))


def voice_bar_truth(clip: Clip) -> Truth:
    """Voiced frames, among those of closures and of the pauses just before bursts."""
    labels = clip.labels
    closed = np.isin(labels[:, PHASE], (Phase.CLOSURE, Phase.PREVOICING))
    for burst in clip.bursts:
        closed[max(burst - 150, 0) : burst] |= labels[max(burst - 150, 0) : burst, PHONE] == SILENCE
    known = closed & (labels[:, VOICED] != UNKNOWN)
    return Truth(_intervals(known & (labels[:, VOICED] == 1)), unknown=_intervals(~known))


def vowel_truth(clip: Clip) -> Truth:
    """Vowels, and any l, r or w between a stop and its vowel, as `vowel_ms` counts them."""
    vowels = event_truth("vowel", clip)
    after_stops = as_intervals([(s.vowel, s.vowel_end) for s in labelled_stops(clip)])
    after_stops = after_stops[np.isfinite(after_stops).all(axis=1)]
    return Truth(np.concatenate([vowels.events, after_stops]), unknown=vowels.unknown)


def labelled_stops(clip: Clip, *, categories: bool = False) -> Iterator[LabelledStop]:
    """With `categories`, the stops also say whether their phone is one of b, d and g."""
    for burst in clip.bursts.tolist():
        phone, place = clip.labels[burst, [PHONE, PLACE]]
        if place != UNKNOWN and 0 < burst < len(clip) - 60:
            yield LabelledStop(
                burst,
                place=PLACES[place],
                voiced=phone in VOICED_STOPS if categories else None,
                **_before(clip.labels[:burst][::-1], burst),
                **_after(clip.labels[burst:], burst),
            )


def _before(back: Array, burst: int) -> dict[str, float | bool | None]:
    """`back` holds the labels from the burst backwards."""
    phase = back[0, PHASE]
    length = run_length(back[:, PHASE] == phase) if phase > Phase.NONE else 0
    if phase == UNKNOWN or length == len(back):
        return {}
    previous = manner_of(back[length, PHONE])
    own_closure = length > 15 and previous not in ("silence", "stop", "unknown")
    return {
        "closure": burst - length if own_closure and phase == Phase.CLOSURE else math.nan,
        "prevoicing": burst - length if phase == Phase.PREVOICING else math.nan,
        "prevoiced": bool(phase == Phase.PREVOICING),
        "after_pause": None if previous == "unknown" else previous == "silence",
    }


def _after(labels: Array, burst: int) -> dict[str, float | bool | None]:
    """`labels` start at the burst."""
    starts = runs(labels[:, PHONE])[1:, 0]
    manners = [manner_of(phone) for phone in labels[starts, PHONE]]
    if not manners or manners[0] == "unknown":
        return {}
    lag = run_length(labels[:, PHASE] == Phase.RELEASE)
    glides = run_length(np.array(manners) == "approximant")
    end = glides + run_length(np.array([*manners[glides:], ""]) == "vowel")
    has_end = glides <= 2 and glides < end < len(manners) and manners[end] != "unknown"
    return {
        "vowel": burst + lag if lag else math.nan,
        "vowel_end": burst + int(starts[end]) if has_end else math.nan,
        "voice_follows": manners[0] in SONORANTS,
    }


def _intervals(mask: Array) -> Array:
    edges = runs(mask)
    return as_intervals(edges[mask[edges[:, 0]]])
