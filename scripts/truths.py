"""From the labels of a clip to what detectors and the machines of a VOT model learn."""

import math
from collections.abc import Iterator

import numpy as np
from clips import (
    BURST,
    PHASE,
    PHONE,
    PLACE,
    SILENCE,
    UNKNOWN,
    VOICED,
    VOICELESS,
    Clip,
    manner_of,
    run_length,
    runs,
)

from plosive._types import Array
from plosive.decoding.phone_classes import (
    MANNERS,
    PARTS,
    PREASPIRATION,
    PREVOICING,
    SONORANTS,
    STATES,
    VOICED_STOPS,
)
from plosive.decoding.scores import Phase
from plosive.decoding.shapes import OCCLUSIONS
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


def phone_states(clip: Clip) -> Array:
    """The state of each millisecond, or `STATES` plus its class if the part is not known."""
    phones, phases = clip.labels[:, PHONE].astype(int), clip.labels[:, PHASE]
    states = np.where(phones == SILENCE, SILENCE, UNKNOWN)
    for start, end in runs(2 * phones + (phases == Phase.PREASPIRATION)).tolist():
        manner, first = manner_of(phones[start]), PARTS * phones[start]
        if manner in OCCLUSIONS:
            states[start:end] = first + _occlusion_parts(clip.labels[start:end], manner)
        elif manner not in ("silence", "unknown"):
            states[start:end] = first + _evenly(end - start, PARTS)
    states[phases == Phase.PREASPIRATION] = PREASPIRATION
    states[phases == Phase.PREVOICING] = PREVOICING
    return states


def _occlusion_parts(labels: Array, manner: str) -> Array:
    marks = labels[:, BURST]
    closed = run_length((marks != 1) & (labels[:, PHASE] != Phase.RELEASE))
    if closed == len(labels) and (marks == UNKNOWN).any():
        return np.asarray(STATES - (PARTS - 1) * labels[:, PHONE].astype(int))
    parts = 2 if manner == "stop" else 1
    return np.append(_evenly(closed, parts), parts + _evenly(len(labels) - closed, PARTS - parts))


def _evenly(length: int, parts: int) -> Array:
    return np.arange(length) * parts // max(length, 1)


def boundaries(clip: Clip) -> tuple[Array, Array]:
    """The times in ms at which a phone or preaspiration ends, and those at which one may."""
    phones, phases = clip.labels[:, PHONE], clip.labels[:, PHASE]
    times = runs(2 * phones.astype(int) + (phases == Phase.PREASPIRATION))[1:, 0]
    known = (phones[times] != UNKNOWN) & (phones[times - 1] != UNKNOWN)
    return times[known] - 0.5, times[~known]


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
    phases = back[length:, PHASE]
    in_stop = (
        (phases != Phase.NONE)
        & (phases != Phase.RELEASE)
        & (back[length:, PHONE] == back[0, PHONE])
    )
    previous = manner_of(back[min(length + run_length(in_stop), len(back) - 1), PHONE])
    is_known = phases[0] != UNKNOWN or not in_stop[0]
    own_closure = is_known and length > 15 and previous not in ("silence", "stop", "unknown")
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
        "vowel": burst + lag if lag and manners[0] in SONORANTS else math.nan,
        "vowel_end": burst + int(starts[end]) if has_end else math.nan,
        "voice_follows": manners[0] in SONORANTS,
    }


def _intervals(mask: Array) -> Array:
    edges = runs(mask)
    return as_intervals(edges[mask[edges[:, 0]]])
