"""The rows of `plosive ddk`. The fields of `Train` and `Syllable` are the columns, in order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from plosive.io.tiers import Mark
from plosive.marks.marked import State
from plosive.measures.stop import Stop, column

_NOTES = ("no burst", "no VOT", "voicing runs on", "corrected", "excluded")


@dataclass(frozen=True, slots=True, kw_only=True)
class Syllable:
    """One syllable of a train. Times are seconds, and what does not apply is None.

    Attributes:
        train: The number of its train in the recording, from 1.
        syllable: Its number in the train, from 1.
        start: The burst or, if there is none, the start of the vowel.
        end: The end of the vowel.
        label: "pa", "ta" or "ka", from the sequence that the train repeats.
        burst: As in `Stop`, like `voicing_onset`, `vot_ms`, `confidence`, `note` and `state`.
        vowel_onset: The first glottal pulse after the burst or, if there is no burst, `start`.
        vowel_ms: From `vowel_onset` to `end`.
        interval_ms: From the vowel onset of the syllable before.
        speaker: The name of the recording's folder.
        file: The recording, as it was named.
        metadata: The cells from the user's table, by column.
    """

    train: int
    syllable: int
    start: float = column(4)
    end: float = column(4)
    label: str
    burst: float | None = column(4)
    voicing_onset: float | None = column(4)
    vot_ms: float | None = column(1)
    vowel_onset: float = column(4)
    vowel_ms: float | None = column(1)
    interval_ms: float | None = column(1)
    confidence: float | None = column(3)
    note: str = ""
    state: str = State.UNCHECKED.value
    speaker: str | None = None
    file: str | None = field(default=None, compare=False)
    metadata: Mapping[str, str | None] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Train:
    """One run of repeated syllables. An interval runs from one vowel onset to the next.

    Attributes:
        train: Its number in the recording, from 1.
        start: Where its first syllable starts, in seconds.
        end: Where its last syllable ends, in seconds.
        syllables: How many it has, with or without a burst.
        rate_hz: Syllables a second: one over the mean interval.
        interval_sd_ms: The standard deviation of the intervals.
        interval_cv: That over their mean.
        rate_change_hz: The rate at the end minus that at the start, from a straight line through
            the intervals. It is negative if the speaker slows down.
        vot_mean_ms: The mean VOT of the syllables that have one, and `vot_sd_ms` its deviation.
        vowel_mean_ms: The mean length of the vowels, and `vowel_sd_ms` its deviation.
        sequence: What is repeated, such as "pa" or "pa-ta-ka".
        no_burst: How many syllables have no burst.
        speaker: As in `Syllable`, like `file` and `metadata`.
    """

    train: int
    start: float = column(4)
    end: float = column(4)
    syllables: int
    rate_hz: float | None = column(2)
    interval_sd_ms: float | None = column(1)
    interval_cv: float | None = column(3)
    rate_change_hz: float | None = column(2)
    vot_mean_ms: float | None = column(1)
    vot_sd_ms: float | None = column(1)
    vowel_mean_ms: float | None = column(1)
    vowel_sd_ms: float | None = column(1)
    sequence: str
    no_burst: int
    speaker: str | None = None
    file: str | None = field(default=None, compare=False)
    metadata: Mapping[str, str | None] = field(default_factory=dict, hash=False)


def syllable_rows(train: int, marks: Sequence[Mark], stops: Sequence[Stop]) -> list[Syllable]:
    """The rows of one train, from the interval and the stop of each of its syllables.

    An excluded stop has no VOT, and its syllable no vowel length, but it still counts.
    """
    rows: list[Syllable] = []
    lags = [stop.lag_ms for stop in stops if stop.lag_ms is not None]
    for number, (mark, stop) in enumerate(zip(marks, stops, strict=True), 1):
        onset, is_known = mark.start, stop.state != State.EXCLUDED
        if stop.burst is not None and stop.lag_ms is not None:
            onset = stop.burst + stop.lag_ms / 1000
        elif stop.burst is not None or not is_known:
            # Such an interval starts at a burst, so the train's usual lag keeps it in step.
            onset, is_known = onset + float(np.median(lags or [0])) / 1000, False
        onset = round(min(onset, mark.end), 4)
        syllable = Syllable(
            train=train,
            syllable=number,
            start=mark.start if stop.burst is None else stop.burst,
            end=mark.end,
            label=mark.label,
            burst=stop.burst,
            voicing_onset=stop.voicing_onset,
            vot_ms=stop.vot_ms,
            vowel_onset=onset,
            vowel_ms=round(1000 * (mark.end - onset), 1) if is_known and onset < mark.end else None,
            interval_ms=round(1000 * (onset - rows[-1].vowel_onset), 1) if rows else None,
            confidence=stop.confidence,
            # The other notes are about columns that this table does not have.
            note="; ".join(n for n in stop.note.split("; ") if n.startswith(_NOTES)),
            state=stop.state,
            speaker=stop.speaker,
            metadata=stop.metadata,
        )
        rows.append(syllable)
    return rows


def train_row(sequence: str, syllables: Sequence[Syllable]) -> Train:
    """The statistics of one train. Standard deviations are those of a sample."""
    first = syllables[0]
    intervals = [row.interval_ms for row in syllables if row.interval_ms is not None]
    interval, interval_sd = _mean_and_sd(intervals)
    vot, vot_sd = _mean_and_sd(row.vot_ms for row in syllables)
    vowel, vowel_sd = _mean_and_sd(row.vowel_ms for row in syllables)
    return Train(
        train=first.train,
        start=first.start,
        end=syllables[-1].end,
        syllables=len(syllables),
        rate_hz=1000 / interval if interval else None,
        interval_sd_ms=interval_sd,
        interval_cv=interval_sd / interval if interval and interval_sd is not None else None,
        rate_change_hz=_rate_change(intervals),
        vot_mean_ms=vot,
        vot_sd_ms=vot_sd,
        vowel_mean_ms=vowel,
        vowel_sd_ms=vowel_sd,
        sequence=sequence,
        no_burst=sum(row.burst is None and row.state != State.EXCLUDED for row in syllables),
        speaker=first.speaker,
        metadata=first.metadata,
    )


def _mean_and_sd(cells: Iterable[float | None]) -> tuple[float | None, float | None]:
    values = np.array([cell for cell in cells if cell is not None])
    mean = float(values.mean()) if len(values) else None
    return mean, float(values.std(ddof=1)) if len(values) > 1 else None


def _rate_change(intervals_ms: Sequence[float]) -> float | None:
    if len(intervals_ms) < 3:
        return None
    line = np.polyfit(np.linspace(0, 1, len(intervals_ms)), intervals_ms, 1)
    first, last = np.polyval(line, [0, 1])
    return float(1000 / last - 1000 / first) if min(first, last) > 0 else None
