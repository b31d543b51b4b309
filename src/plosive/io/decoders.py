"""Choosing between the two libraries that decode audio.

libsndfile gets every file that it can read to the end, since it seeks exactly and loads quickly.
FFmpeg gets the rest.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

import soundfile

from plosive._types import Array, StrPath
from plosive.io import audio_headers, ffmpeg
from plosive.io.clocks import Clock
from plosive.io.mp3 import read_mp3
from plosive.io.sndfile import Sndfile


class Decoder(Protocol):
    """An open file. `length` counts frames, each of which has one sample for each channel.

    `start_varies` says that programs disagree on where such a file starts, or cannot open it.
    `clocks` are those of the other decodings that we know.
    """

    sample_rate: int
    channels: int
    length: int
    start_varies: bool
    clocks: Sequence[Clock]

    def frames(self, first: int, last: int) -> Iterator[Array]:
        """Float32 blocks (n, channels) from the frame `first` up to `last`."""


@contextmanager
def open_decoder(path: StrPath) -> Iterator[Decoder]:
    """The decoder that the contents of the file call for, whatever its name."""
    audio_headers.check_file(path)
    with ExitStack() as cleanup:
        try:
            file = Sndfile(path, cleanup)
        except soundfile.LibsndfileError:
            file = None
        yield _choose(file, Path(path))


def _choose(file: Sndfile | None, path: Path) -> Decoder:
    if file is None:
        return ffmpeg.FFmpeg(path)
    mp3 = read_mp3(path) if file.format == "MP3" else None
    decoder: Decoder = file
    if mp3 and mp3.is_plain and file.length >= mp3.least_length:
        file.length = min(file.length, mp3.most_length)
    elif not _reads_whole(file, path):
        # Alignments and stored marks on an MP3 count from where libsndfile starts.
        decoder = ffmpeg.FFmpeg(path, skip=mp3.skip if mp3 else None)
        if (part := file.length / file.sample_rate) < decoder.length / decoder.sample_rate:
            first = Clock("on the first part of the recording", part, was_ours=True)
            decoder.clocks = [*decoder.clocks, first]
    if mp3:
        decoder.clocks = [*decoder.clocks, *mp3.praat_clocks(file.sample_rate)]
    return decoder


def _reads_whole(file: Sndfile, path: Path) -> bool:
    if file.format != "OGG" or not file.knows_length:
        return file.knows_length
    # It would read one of two streams that were joined, and put Android's unended ones 2 ms late.
    if not audio_headers.is_one_ended_stream(path):
        return False
    # It would also close up a gap in Opus.
    seconds = file.length / file.sample_rate
    return not file.start_varies or ffmpeg.seconds_in_packets(path) > seconds - 0.001
