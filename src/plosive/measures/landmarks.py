"""The times around a burst. The decoder says roughly where each lies, and a machine exactly."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from plosive._types import Array
from plosive.decoding.listening import Segment
from plosive.decoding.phone_classes import SONORANTS
from plosive.decoding.shapes import OTHER, PAUSE
from plosive.detection.representation import Excerpt
from plosive.labels.tokens import RATE_REACH
from plosive.measures.boundary import Boundary

# A machine looks this far on either side of the decoder's time, in ms.
NEAR_MS = 30


class Context(NamedTuple):
    """What a path says around one of its segments. Times are ms; NaN or None where it cannot tell.

    Attributes:
        after_pause: Whether a pause comes before.
        after_stop: Whether a stop with no burst does, whose closure this one shares.
        voice_follows: Whether a voiced sound follows.
        vowel_end: The end of the next vowel, with any l, r or w before it.
        speech_rate: Vowels a second, between the pauses on either side.
        fit: The worst fit among the segment and its two neighbours, if they have labels.
    """

    after_pause: bool | None
    after_stop: bool
    voice_follows: bool | None
    vowel_end: float
    speech_rate: float
    fit: float


class Landmark(NamedTuple):
    """One value for each stop in each array. Times are ms in the excerpt.

    Attributes:
        times: Where the machine puts it.
        mass: The probability that the machine gives to the times close by.
        spread: The mean distance of its posterior from that time.
        height: Its highest decision value.
        dissent: How far away the decoder put it, or NaN.
    """

    times: Array
    mass: Array
    spread: Array
    height: Array
    dissent: Array


def context_of(path: Sequence[Segment], index: int) -> Context:
    """What lies around `path[index]`."""
    own, before = path[index], path[index - 1] if index else None
    following = path[index + 1 : index + 6]
    glides = list(takewhile(lambda s: s.kind == "approximant", following))
    vowel = [s for s in following[len(glides) :][:1] if s.kind == "vowel"] or glides[-1:]
    previous, after = before.kind if before else PAUSE, following[0].kind if following else PAUSE

    def is_near(other: Segment) -> bool:
        return other.kind not in (PAUSE, OTHER) and abs(other.start - own.start) < 1000 * RATE_REACH

    earlier = takewhile(is_near, (path[other] for other in range(index - 1, -1, -1)))
    later = takewhile(is_near, (path[other] for other in range(index + 1, len(path))))
    stretch = [*reversed(list(earlier)), own, *later]
    vowels = sum(other.kind == "vowel" for other in stretch)
    return Context(
        None if previous == OTHER else previous == PAUSE,
        before is not None and previous == "stop" and math.isnan(before.burst),
        None if after == OTHER else after in SONORANTS,
        vowel[0].end if vowel else math.nan,
        1000 * vowels / (stretch[-1].end - stretch[0].start) if vowels else math.nan,
        min(other.fit for other in path[max(index - 1, 0) : index + 2]),
    )


def locate(
    boundary: Boundary,
    excerpt: Excerpt,
    anchors: Array,
    expected: Array,
    wanted: Array | None = None,
) -> Landmark:
    """Search from anchors in whole ms, near the `expected` times or, for NaN, everywhere.

    A time that is not `wanted`, or lies beyond the machine's lags, stays as it was expected.
    """
    lags = np.array(boundary.recipe.lags_ms)
    sought = ~(abs(anchors[:, None] + lags - expected[:, None]) > NEAR_MS)
    sought[abs(expected - anchors) > abs(lags).max()] = False
    if wanted is not None:
        sought[~wanted] = False
    decisions = boundary.decide(excerpt, anchors, sought)
    found, mass = boundary.choose(decisions)
    distances = abs(lags + boundary.shift_ms - found[:, None])
    spread = (boundary.probabilities(decisions) * distances).sum(axis=1)
    times = np.where(sought.any(axis=1), anchors + found, expected)
    return Landmark(times, mass, spread, decisions[..., 0].max(axis=1), times - expected)
