"""Marks that 0.2.0 made on sound that we now decode otherwise.

It left out the silence before a video's sound and in its gaps, and all but the first of several
recordings joined in one file.
"""

import warnings
from dataclasses import replace

from plosive._types import StrPath
from plosive.io.audio import Audio
from plosive.io.clocks import Clock, clock_of
from plosive.io.corpus import read_labels
from plosive.io.fingerprint import PASSAGE_SECONDS, Fingerprint, Sound
from plosive.io.tiers import Annotation
from plosive.marks.marked import MarkedStop
from plosive.marks.tiers import Marks, read_tiers, with_marks


def read_labels_and_marks(path: StrPath, audio: Sound, encoding: str | None = None) -> Annotation:
    """A label file with the user's tiers and ours on the clock of `audio`."""
    return on_our_clock(read_labels(path, audio, encoding), audio)


def on_our_clock(annotation: Annotation, audio: Sound) -> Annotation:
    """A TextGrid with our marks, moved if it needs to be. Any other is returned as it is."""
    clocks = [c for c in audio.clocks if c.was_ours] if isinstance(audio, Audio) else []
    if not clocks or (marks := read_tiers(annotation)) is None:
        return annotation
    span = marks.recording.duration if marks.recording else annotation.end
    if (clock := clock_of(span, audio.duration, clocks)) is None:
        return annotation
    warnings.warn(f"{annotation.source}: {clock.describe()}", stacklevel=1)
    stops = tuple(_moved(stop, clock) for stop in marks.stops)
    recording = marks.recording and _moved_print(marks.recording, clock, audio.duration)
    return with_marks(clock.moved(annotation, audio.duration), Marks(stops, recording))


def _moved(stop: MarkedStop, clock: Clock) -> MarkedStop:
    def ours(time: float | None) -> float | None:
        return None if time is None else clock.ours(time)

    return replace(
        stop,
        burst=ours(stop.burst),
        voicing_onset=ours(stop.voicing_onset),
        start=ours(stop.start),
        end=ours(stop.end),
        measured=stop.measured and (ours(stop.measured[0]), ours(stop.measured[1])),
    )


def _moved_print(recording: Fingerprint, clock: Clock, duration: float) -> Fingerprint:
    """A passage that a gap now parts can no longer be compared."""
    passages = tuple(
        (clock.ours(start), contour)
        for start, contour in recording.passages
        if clock.shift_at(start) == clock.shift_at(start + PASSAGE_SECONDS)
    )
    return replace(recording, duration=duration, passages=passages)
