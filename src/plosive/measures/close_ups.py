"""Chosen stops of one recording, each with the sound around it."""

from collections.abc import Sequence
from typing import NamedTuple

from plosive._errors import PlosiveError, UsageError
from plosive._types import Array, StrPath
from plosive.io.audio import open_audio
from plosive.measures.stop import Stop, extent
from plosive.speech.audio import read_resampled

MAX_CLOSE_UPS = 24

_DOUBTFUL = 8
# Seconds on either side of a burst that are always shown, and that are shown beyond a landmark.
_BEFORE, _AFTER, _ROOM = 0.15, 0.25, 0.03
_LONGEST = 1.5


class CloseUp(NamedTuple):
    """The stop in row `number`, counted from 1, and samples at 16 kHz that begin at `start` s."""

    number: int
    stop: Stop
    start: float
    samples: Array


def close_ups(
    path: StrPath, stops: Sequence[Stop], choice: str, channel: int | None
) -> list[CloseUp]:
    """Read the sound of some rows. `choice` is "1,4,5", or "doubtful" for the least confident."""
    drawable = {
        number: stop
        for number, stop in enumerate(stops, 1)
        if stop.burst is not None or stop.frication_start is not None
    }
    if not drawable:
        raise PlosiveError(f"{path}: found no stop to draw")
    if choice.strip().lower() == "doubtful":
        ranks = {n: (stop.burst is None, stop.confidence or 0) for n, stop in drawable.items()}
        numbers = sorted(ranks, key=ranks.__getitem__)[:_DOUBTFUL]
    else:
        numbers = _numbers(choice)
    chosen = []
    with open_audio(path, channel=channel) as audio:
        for number in numbers:
            if number not in drawable:
                raise UsageError(f"{path}: no burst in row {number}; it has {len(stops)} rows")
            stop = drawable[number]
            time = (stop.frication_start or 0.0) if stop.burst is None else stop.burst
            first, last = extent(stop) or (time, time)
            start = max(min(time - _BEFORE, first - _ROOM), 0)
            end = min(max(time + _AFTER, last + _ROOM), time + _LONGEST)
            if start >= audio.duration:
                raise UsageError(f"{path}: row {number} lies past the end of the audio")
            chosen.append(CloseUp(number, stop, start, read_resampled(audio, start, end)))
    return chosen


def _numbers(choice: str) -> list[int]:
    try:
        numbers = [int(part) for part in choice.split(",")]
    except ValueError:
        raise UsageError(f"--stops {choice}: give row numbers such as 1,4,5, or doubtful") from None
    if len(numbers) > MAX_CLOSE_UPS:
        raise UsageError(f"one picture holds at most {MAX_CLOSE_UPS} stops")
    return numbers
