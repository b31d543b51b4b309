"""Reading audio files as mono float32, whole or in blocks. Nothing here resamples or filters."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import soundfile

from plosive._errors import PlosiveError
from plosive._types import Array, StrPath
from plosive.io import audio_headers
from plosive.io.samples import (
    BLOCK_SAMPLES,
    check_channel,
    check_sample_rate,
    checked,
    mixing_weights,
    to_mono,
)

__all__ = ["Audio", "check_sample_rate", "open_audio", "read_audio", "to_mono"]

_UNKNOWN_LENGTH = 2**63 - 1


class Audio:
    """An open recording: `sample_rate` in hertz, `duration` in seconds, and its `blocks`."""

    def __init__(self, path: StrPath, file: "_SoundFile", channel: int | None) -> None:
        audio_headers.check_log(file.extra_info)
        if file.frames == _UNKNOWN_LENGTH:
            raise PlosiveError("truncated, or written without its length; convert it to WAV")
        if file.frames == 0:
            raise PlosiveError("the file holds no samples")
        check_channel(channel, file.channels)
        self.sample_rate = check_sample_rate(file.samplerate)
        self._path = path
        self._file = file
        self._channel = 1 if file.channels == 1 else channel
        self._length: int = file.frames

    @property
    def duration(self) -> float:
        """Seconds. For an MP3 file that states no length, an estimate until all is read."""
        return self._length / self.sample_rate

    def blocks(self, *, start: float = 0.0, end: float | None = None) -> Iterator[Array]:
        """Mono float32 blocks (n,) of some seconds each, from `start` to `end` seconds."""
        first = min(max(round(start * self.sample_rate), 0), self._length)
        last = self._length if end is None else round(min(end, self.duration) * self.sample_rate)
        with _naming(self._path):
            if self._channel is None:
                weights = self._weights
                yield from (checked(block) @ weights for block in self._frames(first, last))
            else:
                column = self._channel - 1
                yield from (checked(block[:, column]) for block in self._frames(first, last))

    @cached_property
    def _weights(self) -> Array:
        return mixing_weights(self._frames(0, self._length), self._file.channels)

    def _frames(self, position: int, last: int) -> Iterator[Array]:
        step = BLOCK_SAMPLES // self._file.channels
        if position < last and self._file.tell() != position:
            self._file.seek(position)
        while position < last:
            block = self._file.read(min(step, last - position), dtype="float32", always_2d=True)
            if not len(block):
                self._end_early(position)
                return
            position += len(block)
            yield block

    def _end_early(self, position: int) -> None:
        if self._file.format != "MP3" or position == 0:
            raise PlosiveError(
                f"truncated: it ends at {position / self.sample_rate:.2f} of {self.duration:.2f} s"
            )
        self._length = position


@contextmanager
def open_audio(path: StrPath, *, channel: int | None = None) -> Iterator[Audio]:
    """Open a recording. `channel` counts from 1; without it the channels are mixed."""
    with _naming(path):
        audio_headers.check_file(path)
        # As bytes, a name that is not valid in the locale's encoding still opens.
        file = _SoundFile(os.fspath(path) if sys.platform == "win32" else os.fsencode(path))
    with file:
        with _naming(path):
            audio = Audio(path, file, channel)
        yield audio


def read_audio(
    path: StrPath, *, channel: int | None = None, start: float = 0.0, end: float | None = None
) -> tuple[Array, int]:
    """Mono float32 samples (n,) from `start` to `end` seconds, and the sample rate."""
    with open_audio(path, channel=channel) as audio:
        blocks = [np.empty(0, np.float32), *audio.blocks(start=start, end=end)]
        return np.concatenate(blocks), audio.sample_rate


class _SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after each read, and the MP3 decoder clicks as it restarts.
        return False


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """Turn whatever goes wrong into one line that starts with `path`."""
    try:
        yield
    except PlosiveError as error:
        raise type(error)(f"{path}: {error}") from None
    except FileNotFoundError:
        raise PlosiveError(f"{path}: no such file") from None
    except OSError as error:
        raise PlosiveError(f"{path}: cannot read: {error.strerror or error}") from error
    except soundfile.LibsndfileError as error:
        raise PlosiveError(f"{path}: {audio_headers.why_undecodable(path)}") from error
