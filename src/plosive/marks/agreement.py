"""How well the measured bursts and VOTs agree with those that a user marked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array, Progress
from plosive.detection.scoring import TOLERANCE_MS, match_greedily
from plosive.io.audio import open_audio
from plosive.io.corpus import Utterance
from plosive.io.tiers import split_labels
from plosive.marks.marked import marked_vots
from plosive.marks.tiers import VOT_TIER
from plosive.measures.meter import StopMeter
from plosive.measures.stop import Marked, Stop
from plosive.speech.scores import Scores

WITHIN_MS = (2, 5, 10, 15)


class Pair(NamedTuple):
    """A marked stop, and the measured one if a burst was found there."""

    utterance: Utterance
    marked: Marked
    stop: Stop | None


def read_marks(
    utterances: Sequence[Utterance], tier: str | None, labels: str | Sequence[str] | None
) -> list[list[Marked]]:
    """The marked VOTs of each recording. The default tier is "vot", or else plosive's own."""
    marks = []
    for utterance in utterances:
        annotation = utterance.annotation()
        ours = annotation.find(VOT_TIER) and not annotation.find("vot")
        name = tier or (VOT_TIER if ours else "vot")
        marks.append(marked_vots(annotation, name, split_labels(labels)))
    if not any(marks):
        wanted = f"labelled {', '.join(split_labels(labels))}" if labels else "with a label"
        if name == VOT_TIER:
            wanted = f"{wanted * bool(labels)} that a person accepted or corrected".strip()
        raise PlosiveError(f"found no interval {wanted} in tier {name!r}")
    return marks


def pair_stops(
    meter: StopMeter,
    utterances: Sequence[Utterance],
    marks: Sequence[Sequence[Marked]],
    channel: int | None,
    progress: Progress,
) -> list[Pair]:
    """Measure with no help from the labels, and pair each mark with the nearest measured stop."""
    pairs: list[Pair] = []
    for done, (utterance, own) in enumerate(zip(utterances, marks, strict=True)):
        progress("Recordings", done, len(utterances))
        if own:
            with open_audio(utterance.audio, channel=channel) as audio:
                nearest = zip(own, nearest_stops(own, meter.measure(audio)), strict=True)
            pairs += [Pair(utterance, mark, stop) for mark, stop in nearest]
    return pairs


def score_pairs(pairs: Sequence[Pair]) -> Scores:
    """The shares of bursts and of VOTs within some ms of their marks. A missed stop is wrong."""
    stops = [pair.stop or Stop() for pair in pairs]
    bursts, vots = np.array([(stop.burst, stop.vot_ms) for stop in stops], dtype=float).T
    marked_bursts, marked_onsets = np.array(
        [(p.marked.burst, p.marked.voicing_onset) for p in pairs]
    ).T
    marked = np.round(1000 * (marked_onsets - marked_bursts), 3)
    return {
        "references": len(pairs),
        "missed": int(np.isnan(bursts).sum()),
        "without_vot": int((np.isnan(vots) & ~np.isnan(bursts)).sum()),
        **_agreement("burst", 1000 * (bursts - marked_bursts)),
        **_agreement("vot", vots - marked),
        "tokens": [
            {
                "file": str(pair.utterance.audio),
                "marked_burst": pair.marked.burst,
                "marked_vot_ms": vot,
                "burst": stop.burst,
                "vot_ms": stop.vot_ms,
            }
            for pair, stop, vot in zip(pairs, stops, marked.tolist(), strict=True)
        ],
    }


def _agreement(name: str, errors: Array) -> Scores:
    known = errors[~np.isnan(errors)]
    shares = {f"{name}_within_{ms}_ms": float(np.mean(abs(errors) <= ms)) for ms in WITHIN_MS}
    return shares | {f"{name}_bias_ms": float(np.median(known)) if len(known) else None}


def nearest_stops(marks: Sequence[Marked], stops: Sequence[Stop]) -> list[Stop | None]:
    """The stop of each mark, or None. The closest pairs are matched first."""
    bursts = np.array([stop.burst for stop in stops], dtype=float)
    candidates = []
    for index, mark in enumerate(marks):
        distances = abs(bursts - mark.burst)
        close = np.flatnonzero(distances <= TOLERANCE_MS / 1000).tolist()
        candidates += [(distances[other], index, other) for other in close]
    matched = match_greedily((index, other) for _, index, other in sorted(candidates))
    return [stops[matched[index]] if index in matched else None for index in range(len(marks))]
