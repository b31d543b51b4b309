"""Decoding with libsndfile."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import soundfile

from plosive._errors import PlosiveError
from plosive._types import Array, StrPath
from plosive.io import audio_headers
from plosive.io.clocks import Clock
from plosive.io.samples import BLOCK_SAMPLES

_UNKNOWN_LENGTH = 2**63 - 1
# A lossy decoder needs this many seconds after a seek before it gives the right samples.
_WARM_UP = 0.3
# A seek into the last page of Vorbis misses by some ms. A page holds fewer samples than this.
_VORBIS_PAGE = 1 << 19
_STANDARD_ERROR = threading.Lock()


class Sndfile:
    """An open file. Unless it `knows_length`, reading would fail or stop early."""

    def __init__(self, path: StrPath, cleanup: ExitStack) -> None:
        self._path, self._cleanup = path, cleanup
        self._patches = audio_headers.mended_sizes(path)
        self._open()
        file = self._file
        audio_headers.check_log(file.extra_info)
        self.format: str = file.format
        self.knows_length = file.frames != _UNKNOWN_LENGTH and not file.subtype.startswith("MPEG")
        self.clocks: Sequence[Clock] = ()
        self.sample_rate: int = file.samplerate
        self.channels: int = file.channels
        self.length: int = file.frames
        self.start_varies: bool = file.subtype.startswith(("MPEG", "OPUS"))
        if self._patches:
            warnings.warn(
                f"{path}: its header states too short a length, as when a recorder loses power; "
                f"all {self.length / self.sample_rate:.2f} s were read",
                stacklevel=1,
            )

    def _open(self) -> None:
        # As bytes, a name that is not valid in the locale's encoding still opens.
        source: object = (
            os.fspath(self._path) if sys.platform == "win32" else os.fsencode(self._path)
        )
        if self._patches:
            source = self._cleanup.enter_context(_PatchedFile(self._path, self._patches))
        with _muted():
            self._file = self._cleanup.enter_context(_SoundFile(source))
        self._position = 0

    def frames(self, first: int, last: int) -> Iterator[Array]:
        if first >= last:
            return
        if first != self._position:
            self._seek(first)
        yield from self._read_until(last)

    def _seek(self, first: int) -> None:
        if soundfile.SoundFile.seekable(self._file):
            warm_up = round(_WARM_UP * self.sample_rate) * self.start_varies
            latest = self.length - _VORBIS_PAGE * (self._file.subtype == "VORBIS")
            with _muted() if self.format == "MP3" else nullcontext():
                self._position = self._file.seek(max(min(first - warm_up, latest), 0))
        elif first < self._position:  # GSM and its like can only be read from the start.
            self._file.close()
            self._open()
        for _ in self._read_until(first):
            pass

    def _read_until(self, last: int) -> Iterator[Array]:
        while self._position < last:
            count = min(BLOCK_SAMPLES // self.channels, last - self._position)
            with _muted() if self.format == "MP3" else nullcontext():
                block = self._file.read(count, dtype="float32", always_2d=True)
            if not len(block):
                self._end_early()
                return
            self._position += len(block)
            yield block

    def _end_early(self) -> None:
        if self.format != "MP3" or self._position == 0:
            held, stated = self._position / self.sample_rate, self.length / self.sample_rate
            raise PlosiveError(f"truncated: it ends at {held:.2f} of {stated:.2f} s")
        self.length = self._position  # Its last frame may be cut short.


@contextmanager
def _muted() -> Iterator[None]:
    """The MP3 decoder prints notes of its own, and has no switch for them."""
    if sys.__stderr__ is None:  # A program with no console.
        yield
        return
    with _STANDARD_ERROR, Path(os.devnull).open("wb") as null:
        saved = os.dup(2)
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


class _SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after each read, and the MP3 decoder clicks as it restarts.
        return False


class _PatchedFile(io.FileIO):
    """A file that reads as if the bytes at some offsets were others."""

    def __init__(self, path: StrPath, patches: dict[int, int]) -> None:
        super().__init__(path)
        self._patches = patches

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer) or 0
        for offset, byte in self._patches.items():
            if start <= offset < start + count:
                memoryview(buffer)[offset - start] = byte
        return count
