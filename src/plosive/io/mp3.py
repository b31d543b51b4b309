"""The frames of an MP3 file, which states neither its length nor its start for certain.

Most encoders put a tag in a first, silent frame: Xing, Info or VBRI. It counts the frames, and
LAME's version of it also gives the encoder's delay. Joining two files leaves the first one's tag.
"""

import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from plosive.io import audio_headers, ffmpeg
from plosive.io.clocks import Clock
from plosive.io.journal import identity

_TAG = re.compile(
    rb"\xff.{12,37}(?:VBRI|(?P<xing>Xing|Info)\0\0\0(?P<fields>[\0-\x0f])(?P<rest>.*))", re.DOTALL
)
# The bytes of the fields that a Xing tag may have: frames, size, seek table and quality.
_FIELD_BYTES = (4, 4, 100, 4)
_DECODER_DELAY = 529
# Praat decodes the tag's frame too, and then drops this many samples whatever the tag says.
_PRAAT_SKIP = 625
# Padding or a picture after the sound may pass for a few frames.
_STRAY_FRAMES = 8
# A tag trims no more than this many samples of delay and padding.
_MOST_TRIMMED = 3500


@dataclass(frozen=True)
class Mp3:
    """What the frames of a file show.

    Attributes:
        frames: How many there are, without the tag's.
        frame_samples: The samples in each.
        is_plain: Whether they are all of one kind, with nothing between them.
        has_tag: Whether a frame with a tag comes first.
        skip: The samples that libsndfile drops from the start.
    """

    frames: int
    frame_samples: int
    is_plain: bool
    has_tag: bool
    skip: int

    @property
    def most_length(self) -> int:
        return self.frames * self.frame_samples - self.skip

    @property
    def least_length(self) -> int:
        return self.most_length - _MOST_TRIMMED * self.has_tag

    def praat_clocks(self, sample_rate: int) -> list[Clock]:
        """Praat's decoding. It misses the last frame unless a tag or the like follows that."""
        shift = (_PRAAT_SKIP - self.skip - self.has_tag * self.frame_samples) / sample_rate
        counts = (self.frames + self.has_tag - missed for missed in (0, 1))
        durations = ((count * self.frame_samples - _PRAAT_SKIP) / sample_rate for count in counts)
        return [Clock("in Praat on the MP3", seconds, shifts=(shift,)) for seconds in durations]


def read_mp3(path: Path) -> Mp3 | None:
    """Go through the frames of a file without decoding them. None if it is no MP3 file."""
    mp3, lost = _read(path, identity(path))
    if lost:
        cause = f"damaged: {lost} of its frames are lost, so later times may be too early"
        warnings.warn(f"{path}: {cause}", stacklevel=1)
    return mp3


@lru_cache(maxsize=64)
def _read(path: Path, version: object) -> tuple[Mp3 | None, int]:
    tag = _TAG.match(audio_headers.read_head(path).lstrip(b"\0"))
    stated, skip = _xing(tag) if tag and tag["xing"] else (0, 0)
    with ffmpeg.opened(path) as stream:
        if stream.container.format.name != "mp3":
            return None, 0
        # With no count to go by, libsndfile takes the first frame's bit rate for that of all.
        kinds = [_kind(bytes(p), with_bit_rate=not stated) for p in ffmpeg.packets(stream)]
        frame_samples = stream.codec_context.frame_size
    alike = next((index for index, kind in enumerate(kinds) if kind != kinds[0]), len(kinds))
    is_plain = len(kinds) - alike <= min(_STRAY_FRAMES, alike // 4)
    frames = alike if is_plain else len(kinds)
    # Some encoders count the tag's own frame.
    return Mp3(frames, frame_samples, is_plain, bool(tag), skip), max(stated - 1 - frames, 0)


def _xing(tag: re.Match[bytes]) -> tuple[int, int]:
    """The frames that a tag counts, and the samples that come before the sound."""
    fields, rest = tag["fields"][0], tag["rest"]
    if not fields & 1:
        return 0, 0
    lame = rest[sum(size for bit, size in enumerate(_FIELD_BYTES) if fields >> bit & 1) :]
    delay = int.from_bytes(lame[21:23]) >> 4 if any(lame[:1]) else 0
    return int.from_bytes(rest[:4]), delay + _DECODER_DELAY


def _kind(frame: bytes, *, with_bit_rate: bool) -> tuple[int, ...]:
    """The sync word, version and layer of a frame, its sample rate, and whether it is mono."""
    sync, version, rates, mode = frame[:4].ljust(4)
    return sync, version | 1, rates & (0xFC if with_bit_rate else 0x0C), mode >> 6 == 3
