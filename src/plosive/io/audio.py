"""Reading audio files as mono float32, whole or in blocks. Nothing here resamples or filters."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from plosive._errors import PlosiveError
from plosive._types import Array, StrPath
from plosive.io import audio_headers
from plosive.io.decoders import Decoder, open_decoder
from plosive.io.journal import identity
from plosive.io.outputs import replacing
from plosive.io.samples import check_channel, check_sample_rate, checked, mixing_weights

# The channels of a long recording are compared in this many passages of this many seconds.
_PASSAGES, _PASSAGE_SECONDS = 100, 3
# Weights by file, since training and reviewing open one recording many times.
_known_weights: dict[tuple[str, int, int], Array] = {}
_MOST_KNOWN = 256


class Audio:
    """An open recording: `sample_rate` in hertz, `duration` in seconds, and its `blocks`.

    `start_varies` is true of MP3, AAC and their like, whose first sample depends on the program
    that decodes them. `clocks` are those of the other decodings that we know.
    """

    def __init__(self, path: StrPath, decoder: Decoder, channel: int | None) -> None:
        if decoder.length == 0:
            raise PlosiveError("the file holds no samples")
        check_channel(channel, decoder.channels)
        self.sample_rate = check_sample_rate(decoder.sample_rate)
        self.start_varies = decoder.start_varies
        self.clocks = decoder.clocks
        self.path = Path(path)
        self._name = path
        self._decoder = decoder
        self._channel = 1 if decoder.channels == 1 else channel

    @property
    def duration(self) -> float:
        return self._decoder.length / self.sample_rate

    def blocks(self, *, start: float = 0.0, end: float | None = None) -> Iterator[Array]:
        """Mono float32 blocks (n,) of some seconds each, from `start` to `end` seconds."""
        length = self._decoder.length
        first = min(max(round(start * self.sample_rate), 0), length)
        last = length if end is None else round(min(end, self.duration) * self.sample_rate)
        with _naming(self._name):
            if self._channel is None:
                weights = self._weights
                yield from (checked(block) @ weights for block in self._decoder.frames(first, last))
            else:
                column = self._channel - 1
                yield from (checked(b[:, column]) for b in self._decoder.frames(first, last))

    @cached_property
    def _weights(self) -> Array:
        if (weights := _known_weights.get(key := identity(self.path))) is None:
            frame = self.sample_rate // 50
            weights = mixing_weights(self._passages(), self._decoder.channels, frame)
            if len(_known_weights) > _MOST_KNOWN:
                _known_weights.clear()
            _known_weights[key] = weights
        return weights

    def _passages(self) -> Iterator[Array]:
        length, passage = self._decoder.length, _PASSAGE_SECONDS * self.sample_rate
        if length <= _PASSAGES * passage:
            yield from self._decoder.frames(0, length)
            return
        for first in np.linspace(0, length - passage, _PASSAGES).astype(int).tolist():
            yield from self._decoder.frames(first, first + passage)


@contextmanager
def open_audio(path: StrPath, *, channel: int | None = None) -> Iterator[Audio]:
    """Open a recording.

    Args:
        path: An audio or video file.
        channel: Counts from 1. Without it the channels are mixed, if they hold the same sound.
    """
    with ExitStack() as cleanup:
        with _naming(path):
            audio = Audio(path, cleanup.enter_context(open_decoder(path)), channel)
        yield audio


def read_audio(
    path: StrPath, *, channel: int | None = None, start: float = 0.0, end: float | None = None
) -> tuple[Array, int]:
    """Mono float32 samples (n,) from `start` to `end` seconds, and the sample rate."""
    with open_audio(path, channel=channel) as audio:
        blocks = [np.empty(0, np.float32), *audio.blocks(start=start, end=end)]
        return np.concatenate(blocks), audio.sample_rate


def write_wav(audio: Audio, output: StrPath) -> None:
    """Save what we decoded as a 16-bit mono WAV file, which every program reads alike."""
    with replacing(output) as scratch:
        try:
            with soundfile.SoundFile(scratch, "w", audio.sample_rate, 1, format="WAV") as wav:
                for block in audio.blocks():
                    wav.write(block.clip(-1, 1))
        except soundfile.LibsndfileError as error:
            raise OSError(error.error_string) from error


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
