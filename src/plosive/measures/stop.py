"""One row of `plosive measure`. The fields of `Stop` are the columns, in their order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple

# The middle of a window of 25 ms that starts at the first pulse.
_VOWEL_START_MS = 12.5


class Marked(NamedTuple):
    """The landmarks of a stop that stay as they are, in seconds.

    The onset is NaN if the stop has no VOT. Either of the last two is NaN if it is to be measured.
    """

    burst: float
    voicing_onset: float
    closure_start: float = math.nan
    vowel_end: float = math.nan


class Detail(IntEnum):
    """How many columns a table has. Each level has those of the one before, and then more."""

    PLAIN = 0
    SOUNDS = 1
    CUES = 2


def column(decimals: int, detail: Detail = Detail.PLAIN) -> Any:
    """A column of numbers, which tables of at least this `detail` show with this many decimals."""
    return field(default=None, metadata={"decimals": decimals, "detail": detail})


@dataclass(frozen=True, slots=True, kw_only=True)
class Stop:
    """The measures of one stop. A measure that does not apply is None, and `note` says why.

    Attributes:
        burst: The first click of the release, in seconds.
        voicing_onset: The first glottal pulse, in seconds. With prevoicing it precedes the burst.
        vot_ms: Voice onset time (Lisker and Abramson 1964): `voicing_onset` minus `burst`.
        closure_ms: From the end of the previous sound to the burst.
        closure_voiced: The share of the closure, from 0 to 1, that has a voice bar.
        place: "labial", "alveolar" or "velar". Dental stops count as alveolar.
        place_probability: The probability of that answer.
        voicing: "voiced" or "voiceless".
        voicing_probability: The probability of that answer.
        burst_db: The level of the burst above 400 Hz, in dB relative to full scale.
        burst_centre_hz: The centre of gravity of the burst's spectrum.
        vowel_ms: From the first glottal pulse after the burst to the end of the vowel.
        f0_hz: The pitch at the start of the vowel.
        probability: The probability that this is a burst.
        confidence: The probability that the burst, the sign of the VOT and its size are right.
        phone: The label of the token, if a tier was followed. The next five come from it too.
        previous: The label before the token.
        next: The label after the token.
        word: The word that holds the token.
        start: Where the token starts, in seconds.
        end: Where the token ends, in seconds.
        note: Why a measure is missing, and other cautions.
        state: "unchecked", or what a person did: "accepted", "corrected" or "excluded".
        speaker: From the name of the tier, or else the name of the recording's folder.
        lead_ms: The voicing in the closure up to the burst, whether it starts afresh or runs on.
        lag_ms: From the burst to the first glottal pulse after it, whatever came before.
        position: "initial", "medial" or "final": where in its word the token lies.
        stress: That of the token's syllable, if the labels give it: 1 primary, 2 secondary, 0 none.
        speech_rate: Syllables a second, in the stretch between pauses that holds the token.
        take: In a word list, 1 for the first time that the word was said, 2 for a repeat.
        vot_error_ms: Nine in ten marks by a person lie within this of `vot_ms`.
        closure_error_ms: The same for `closure_ms`.
        vowel_error_ms: The same for `vowel_ms`.
        manner: "stop", "affricate" or "fricative". The manual's page on cues defines the fields
            after it, which are measured with the options `sounds` and `cues`.
        file: The recording, as it was named. Comparing two stops ignores it.
        metadata: The cells from the user's word list and table of metadata, by column.
    """

    # Users' scripts count columns, so a new one goes last.
    burst: float | None = column(4)
    voicing_onset: float | None = column(4)
    vot_ms: float | None = column(1)
    closure_ms: float | None = column(1)
    closure_voiced: float | None = column(2)
    place: str | None = None
    place_probability: float | None = column(3)
    voicing: str | None = None
    voicing_probability: float | None = column(3)
    burst_db: float | None = column(1)
    burst_centre_hz: float | None = column(0)
    vowel_ms: float | None = column(1)
    f0_hz: float | None = column(1)
    probability: float | None = column(3)
    confidence: float | None = column(3)
    phone: str | None = None
    previous: str | None = None
    next: str | None = None
    word: str | None = None
    start: float | None = column(4)
    end: float | None = column(4)
    note: str = ""
    state: str = "unchecked"
    speaker: str | None = None
    lead_ms: float | None = column(1)
    lag_ms: float | None = column(1)
    position: str | None = None
    stress: int | None = None
    speech_rate: float | None = column(2)
    take: int | None = None
    vot_error_ms: float | None = column(1)
    closure_error_ms: float | None = column(1)
    vowel_error_ms: float | None = column(1)

    manner: str | None = field(default=None, metadata={"detail": Detail.SOUNDS})
    frication_start: float | None = column(4, Detail.SOUNDS)
    frication_ms: float | None = column(1, Detail.SOUNDS)
    frication_rise_ms: float | None = column(1, Detail.SOUNDS)
    frication_voiced: float | None = column(2, Detail.SOUNDS)
    frication_centre_hz: float | None = column(0, Detail.SOUNDS)
    frication_spread_hz: float | None = column(0, Detail.SOUNDS)
    frication_skew: float | None = column(2, Detail.SOUNDS)
    frication_kurtosis: float | None = column(2, Detail.SOUNDS)
    frication_peak_hz: float | None = column(0, Detail.SOUNDS)

    release_ms: float | None = column(1, Detail.CUES)
    preaspiration_start: float | None = column(4, Detail.CUES)
    preaspiration_ms: float | None = column(1, Detail.CUES)
    murmur_ms: float | None = column(1, Detail.CUES)
    silence_ms: float | None = column(1, Detail.CUES)
    closure_dip_db: float | None = column(1, Detail.CUES)
    burst_mean_hz: float | None = column(0, Detail.CUES)
    burst_spread_hz: float | None = column(0, Detail.CUES)
    burst_skew: float | None = column(2, Detail.CUES)
    burst_kurtosis: float | None = column(2, Detail.CUES)
    burst_peak_hz: float | None = column(0, Detail.CUES)
    burst_relative_db: float | None = column(1, Detail.CUES)
    speaker_f0_hz: float | None = column(1, Detail.CUES)
    f0_start_hz: float | None = column(1, Detail.CUES)
    f0_third_hz: float | None = column(1, Detail.CUES)
    f0_half_hz: float | None = column(1, Detail.CUES)
    f0_start_st: float | None = column(2, Detail.CUES)
    f0_third_st: float | None = column(2, Detail.CUES)
    f0_half_st: float | None = column(2, Detail.CUES)
    f1_start_hz: float | None = column(0, Detail.CUES)
    f1_third_hz: float | None = column(0, Detail.CUES)
    f1_half_hz: float | None = column(0, Detail.CUES)
    f2_start_hz: float | None = column(0, Detail.CUES)
    f2_third_hz: float | None = column(0, Detail.CUES)
    f2_half_hz: float | None = column(0, Detail.CUES)
    f3_start_hz: float | None = column(0, Detail.CUES)
    f3_third_hz: float | None = column(0, Detail.CUES)
    f3_half_hz: float | None = column(0, Detail.CUES)
    h1h2_start_db: float | None = column(1, Detail.CUES)
    h1h2_third_db: float | None = column(1, Detail.CUES)
    h1h2_half_db: float | None = column(1, Detail.CUES)
    cpp_start_db: float | None = column(1, Detail.CUES)
    cpp_third_db: float | None = column(1, Detail.CUES)
    cpp_half_db: float | None = column(1, Detail.CUES)

    # Tables have the file before all these columns, and the user's own after them.
    file: str | None = field(default=None, compare=False)
    metadata: Mapping[str, str | None] = field(default_factory=dict, hash=False)


def extent(stop: Stop) -> tuple[float, float] | None:
    """The seconds that hold all the landmarks of a row. None if it has none, or is excluded."""
    if stop.state == "excluded":
        return None
    times = []
    if stop.frication_start is not None:
        times += [stop.frication_start, stop.frication_start + (stop.frication_ms or 0) / 1000]
    if stop.burst is not None:
        before = max((stop.closure_ms or 0) + (stop.preaspiration_ms or 0), -(stop.vot_ms or 0))
        after = (stop.lag_ms or stop.release_ms or 0) + (stop.vowel_ms or 0)
        times += [stop.burst - before / 1000, stop.burst + after / 1000]
    elif stop.previous is not None and stop.start is not None and stop.end is not None:
        times += [stop.start, stop.end]
    return (min(times), max(times)) if times else None


def vowel_points(stop: Stop) -> dict[str, float]:
    """The times in seconds at which the vowel after a stop is measured, by their names."""
    if stop.burst is None or stop.lag_ms is None:
        return {}
    points_ms = {"start": _VOWEL_START_MS}
    if stop.vowel_ms is not None:
        third, half = stop.vowel_ms / 3, stop.vowel_ms / 2
        points_ms = {"start": min(_VOWEL_START_MS, third), "third": third, "half": half}
    return {name: stop.burst + (stop.lag_ms + ms) / 1000 for name, ms in points_ms.items()}


def reserved_names() -> list[str]:
    """The names that a user's own column never has.

    Later columns give way instead, since users' tables may have had their names first.
    """
    names = [own.name for own in fields(Stop)]
    return [*names[: names.index("lag_ms") + 1], "file", "metadata"]
