"""The cues of a recording's rows, and the speech from which each speaker's voice is judged."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from plosive._types import Array
from plosive.io.audio import open_audio
from plosive.io.corpus import speaker_of
from plosive.io.finding import AUDIO_SUFFIXES
from plosive.io.journal import identity
from plosive.io.problems import probing
from plosive.measures.cues.sounds import stretches, with_all_cues, with_frication
from plosive.measures.cues.stretch import Stretch
from plosive.measures.stop import Stop
from plosive.speech.audio import Recording
from plosive.studies.options import MeasureOptions

if TYPE_CHECKING:
    from plosive.measures.cues.voice import Voice

NO_MEDIAN = "no semitones: too little speech of one voice"

# A voice is judged around at most this many vowels, from this many seconds before their start to
# twice as many after it.
_TOKENS, _MARGIN = 40, 0.25
# A recording of at most this many seconds is short. Several such give this many for one voice.
_SHORT, _POOLED, _MOST_POOLED = 15.0, 30.0, 60


def with_cues(
    options: MeasureOptions, stops: Sequence[Stop], audio: Recording, path: Path | None
) -> list[Stop]:
    """The rows with the further columns that `cues` or `sounds` asks for."""
    if not options.cues:
        return with_frication(stops, audio)
    by_speaker: dict[str | None, list[Stop]] = defaultdict(list)
    for stop in stops:
        by_speaker[stop.speaker].append(stop)
    voices = {speaker: _voice(options, own, audio, path) for speaker, own in by_speaker.items()}
    return [
        replace(stop, note="; ".join(filter(None, [stop.note, NO_MEDIAN])))
        if stop.f0_start_hz and not stop.speaker_f0_hz
        else stop
        for stop in with_all_cues(stops, audio, voices)
    ]


def _voice(
    options: MeasureOptions, stops: Sequence[Stop], audio: Recording, path: Path | None
) -> "Voice":
    """That of one speaker's rows. A short recording is judged with the others in its folder."""
    from plosive.measures.cues.voice import Voice, pitches

    onsets = [s.burst + s.lag_ms / 1000 for s in stops if s.burst is not None and s.lag_ms]
    if not onsets:
        return Voice()
    chosen = np.linspace(0, len(onsets) - 1, min(len(onsets), _TOKENS)).round().astype(int)
    spans = {index: (onsets[index], onsets[index] + _MARGIN) for index in chosen.tolist()}
    # Without what lies between two tokens, which another speaker may have said.
    here = pitches(
        stretch.cut(*span)
        for stretch, indices in stretches(audio, spans)
        for span in _joined([spans[index] for index in indices])
    )
    usual = here
    if path is not None and audio.duration <= _SHORT:
        folder = path.absolute().parent
        named = (folder, options.words, options.metadata)
        versions = tuple(identity(own) for own in named if isinstance(own, Path))
        others = _recordings(folder, options, versions).get(stops[0].speaker, ())
        usual = _pooled(others, options.channel) if len(others) > 1 else here
    return Voice.of(usual, here)


def _joined(spans: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Sorted spans with a margin on either side, and those that then overlap as one."""
    joined: list[tuple[float, float]] = []
    for start, end in spans:
        first = joined.pop()[0] if joined and start - _MARGIN <= joined[-1][1] else start - _MARGIN
        joined.append((first, end + _MARGIN))
    return joined


@lru_cache(maxsize=4)
def _recordings(
    folder: Path, options: MeasureOptions, versions: object
) -> Mapping[str | None, tuple[tuple[Path, object], ...]]:
    """Some of each speaker's recordings in a folder, in an order that favours no part of a list."""
    by_speaker: dict[str, list[Path]] = defaultdict(list)
    chosen: dict[str | None, tuple[tuple[Path, object], ...]] = {}
    with probing():
        tables = options.user_tables()
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() in AUDIO_SUFFIXES and path.name[0] != "." and path.is_file():
                speaker = speaker_of(path)
                for table in tables:
                    speaker = table.speaker_for(path, speaker)
                by_speaker[speaker].append(path)
        for speaker, paths in by_speaker.items():
            some = random.Random(0).sample(paths, min(len(paths), _MOST_POOLED))
            chosen[speaker] = tuple((path, identity(path)) for path in some)
    return chosen


@lru_cache(maxsize=64)
def _pooled(recordings: tuple[tuple[Path, object], ...], channel: int | None) -> Array:
    """The pitches in the short ones of some recordings. Empty, if they are not of one voice."""
    from plosive.measures.cues.voice import is_one_voice, pitches

    found, seconds = [np.empty(0)], 0.0
    for path, _ in recordings:
        if seconds >= _POOLED:
            break
        with probing(), open_audio(path, channel=channel) as audio:
            if audio.duration <= _SHORT:
                found.append(pitches([Stretch.read(audio, 0, audio.duration)]))
                seconds += audio.duration
    return np.concatenate(found) if is_one_voice(found) else np.empty(0)
