"""Which families of cues each kind of sound has, and measuring them along a recording."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from plosive.measures.cues.closure import dip, preaspiration
from plosive.measures.cues.frication import frication
from plosive.measures.cues.release import burst, murmur, silence
from plosive.measures.cues.stretch import Cells, Stretch
from plosive.measures.stop import Stop, extent
from plosive.speech.audio import Recording

if TYPE_CHECKING:
    from plosive.measures.cues.voice import Voice

Family: TypeAlias = Callable[[Stretch, Stop], Cells]

# No family reads further than this from a sound, in seconds.
_REACH = 0.25
# Sounds share one reading of the audio while they lie this near each other, up to this length.
_NEAR, _LONGEST = 2.0, 30.0


def with_frication(stops: Sequence[Stop], audio: Recording) -> list[Stop]:
    """The rows with the cues of their frication, which need no Praat."""
    return _measured(stops, audio, lambda stop: [frication] * (stop.frication_ms is not None))


def with_all_cues(
    stops: Sequence[Stop], audio: Recording, voices: Mapping[str | None, "Voice"]
) -> list[Stop]:
    """The rows with every cue that applies. `voices` are those of their speakers."""
    from plosive.measures.cues.vowel import vowel

    def families(stop: Stop) -> list[Family]:
        of_stops: list[Family] = [preaspiration, dip, burst, silence, murmur]
        of_stops.append(partial(vowel, voice=voices[stop.speaker]))
        by_manner: dict[str, list[Family]] = {
            "affricate": [*of_stops, frication],
            "fricative": [dip, frication],
        }
        return by_manner.get(stop.manner or "stop", of_stops)

    return _measured(stops, audio, families)


def stretches(
    audio: Recording, spans: Mapping[int, tuple[float, float]]
) -> Iterator[tuple[Stretch, list[int]]]:
    """The sound in and around some numbered spans, a few at a time, with their numbers."""
    group: list[int] = []
    first = last = 0.0
    for number, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
        if start >= audio.duration:
            break
        if group and (start > last + _NEAR or end > first + _LONGEST):
            yield Stretch.read(audio, first - _REACH, last + _REACH), group
            group = []
        first, last = (first, max(last, end)) if group else (start, end)
        group.append(number)
    if group:
        yield Stretch.read(audio, first - _REACH, last + _REACH), group


def _measured(
    stops: Sequence[Stop], audio: Recording, families: Callable[[Stop], Sequence[Family]]
) -> list[Stop]:
    result = list(stops)
    spans = {i: span for i, stop in enumerate(stops) if families(stop) and (span := extent(stop))}
    # A label may be as long as its recording, or lie beyond it. Neither is one sound.
    spans = {i: (a, b) for i, (a, b) in spans.items() if b - a < _LONGEST and b > 0}
    for stretch, indices in stretches(audio, spans):
        for index in indices:
            stop, cells = stops[index], dict[str, Any]()
            for family in families(stop):
                cells |= family(stretch, stop)
            cells = {
                name: None if math.isnan(v) else round(float(v), 6) for name, v in cells.items()
            }
            result[index] = replace(stop, **cells)
    return result
