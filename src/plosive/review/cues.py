"""The stretches that `--cues` measures around a stop, worked out from its marks as they are now."""

import math
from dataclasses import replace
from typing import Any

from plosive.marks.marked import MarkedStop
from plosive.measures.cues.closure import preaspiration
from plosive.measures.cues.release import murmur, silence
from plosive.measures.cues.sounds import stretches
from plosive.measures.stop import Stop, extent
from plosive.speech.audio import Recording


def cue_spans(stop: MarkedStop, audio: Recording) -> list[tuple[str, float, float]]:
    """The name, start and end in seconds of each stretch that the stop has."""
    if (row := _row(stop)) is None or row.burst is None or (span := extent(row)) is None:
        return []
    burst = row.burst
    for stretch, _ in stretches(audio, {0: span}):
        for family in (preaspiration, silence, murmur):
            found = family(stretch, row).items()
            cells: dict[str, Any] = {key: None if math.isnan(ms) else ms for key, ms in found}
            row = replace(row, **cells)
    lengths = (
        ("preaspiration", row.preaspiration_start, row.preaspiration_ms),
        ("release", burst, row.release_ms),
        ("silence", burst + (row.release_ms or 0) / 1000, row.silence_ms),
        ("murmur", burst, row.murmur_ms),
    )
    return [(name, at, at + ms / 1000) for name, at, ms in lengths if at is not None and ms]


def _row(stop: MarkedStop) -> Stop | None:
    """As much of the stop's row as the cues start from."""
    if (marked := stop.marked) is None:
        return None
    burst, onset, closure, vowel_end = marked
    vowel = onset if not onset < burst else burst + (stop.lag_ms or math.nan) / 1000

    def length(start: float, end: float) -> float | None:
        return 1000 * (end - start) if end > start else None

    return Stop(
        burst=burst,
        vot_ms=stop.vot_ms,
        closure_ms=length(closure, burst),
        lag_ms=length(burst, vowel),
        vowel_ms=length(vowel, vowel_end),
        previous=stop.previous,
        release_ms=stop.release_ms,
        preaspiration_ms=stop.preaspiration_ms,
    )
