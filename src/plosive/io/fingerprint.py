"""Recognising a recording by its sound, so that marks are never laid over other audio.

A checksum of the samples would refuse a copy that was resampled, made louder or saved in another
format, although the marks still fit it. So we keep the duration, and the level contour of a few
short passages.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from plosive._types import Array

# Codecs pad the end of a recording by up to a frame, which moves nothing.
_DURATION_SLACK = 0.05
_FRAME_SECONDS = 0.01
PASSAGE_SECONDS = 1.0
_PASSAGE_LEAD = 0.3
# A level is a letter: "a" is the passage's loudest frame, and each next one is a step quieter.
_STEP_DB, _STEPS = 1.5, 25
_MOST_DIFFERENCE_DB = 2.0
# Near the end of a Vorbis file, 0.2.0 took its passages up to a frame early or late.
_VORBIS_DELAYS = tuple(ms / 1000 for ms in sorted(range(-33, 36, 3), key=abs))


class Sound(Protocol):
    """What a fingerprint needs of a recording."""

    @property
    def sample_rate(self) -> int: ...
    @property
    def duration(self) -> float: ...
    def blocks(self, *, start: float = 0.0, end: float | None = None) -> Iterable[Array]: ...


@dataclass(frozen=True)
class Fingerprint:
    """`duration` is in seconds. Each of `passages` is a start in seconds and a level contour.

    `name` is the recording's file name, and `channel` counts from 1 if one was chosen.
    """

    name: str
    channel: int | None
    duration: float
    passages: tuple[tuple[float, str], ...]

    def misfit(self, sound: Sound, channel: int | None) -> str | None:
        """Why `sound` is not the recording that was fingerprinted, or None if it is."""
        if None not in (channel, self.channel) and channel != self.channel:
            return f"they were made on channel {self.channel}, not on channel {channel}"
        if abs(sound.duration - self.duration) > _DURATION_SLACK:
            return (
                f"they were made on {self.duration:.2f} s of audio, but this recording "
                f"has {sound.duration:.2f} s, so it is another one or was trimmed"
            )
        if all(self._is_heard(sound, start, contour) for start, contour in self.passages):
            return None
        if channel != self.channel:
            made_on = f"channel {self.channel}" if self.channel else "all channels together"
            return f"they were made on {made_on} of a recording, and this sound differs"
        return "they were made on another recording, or on this one before it was edited"

    def _is_heard(self, sound: Sound, start: float, contour: str) -> bool:
        delays = _VORBIS_DELAYS if self.name.lower().endswith((".ogg", ".oga")) else (0.0,)
        return any(_alike(contour, _contour(sound, start + delay)) for delay in delays)


def take_fingerprint(
    sound: Sound, name: str, channel: int | None, times: Sequence[float]
) -> Fingerprint:
    """Listen around the first, the middle and the last of `times`, sorted and in seconds."""
    chosen = [times[0], times[len(times) // 2], times[-1]] if times else [sound.duration / 2]
    latest = max(sound.duration - PASSAGE_SECONDS - _DURATION_SLACK, 0)
    starts = sorted({round(min(max(time - _PASSAGE_LEAD, 0), latest), 2) for time in chosen})
    passages = tuple((start, _contour(sound, start)) for start in starts)
    return Fingerprint(name, channel, sound.duration, passages)


def _contour(sound: Sound, start: float) -> str:
    samples = np.concatenate([[], *sound.blocks(start=start, end=start + PASSAGE_SECONDS)])
    step = _FRAME_SECONDS * sound.sample_rate
    edges = np.round(step * np.arange(1, int(len(samples) / step + 0.01) + 1)).astype(int)
    power = np.array([frame.var() for frame in np.split(samples, edges)[:-1]]) + 1e-20
    steps = np.round(10 * np.log10(power.max(initial=0) / power) / _STEP_DB).clip(max=_STEPS)
    return "".join(chr(ord("a") + int(count)) for count in steps)


def _alike(one: str, other: str) -> bool:
    pairs = [(ord(a) - ord("a"), ord(b) - ord("a")) for a, b in zip(one, other, strict=False)]
    differences = [abs(a - b) for a, b in pairs if min(a, b) < _STEPS]
    return _STEP_DB * sum(differences) <= _MOST_DIFFERENCE_DB * len(differences)
