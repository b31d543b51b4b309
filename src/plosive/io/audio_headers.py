"""What is wrong with an audio file, as far as its header shows.

libsndfile reads a cut-off file without complaint, and believes a header that states too little.
"""

import re
import struct
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO

from plosive._errors import PlosiveError
from plosive._types import StrPath

_CONVERT = "convert it first: ffmpeg -i INPUT OUTPUT.wav"
_TRUNCATED = "truncated: the header promises more audio than the file holds"
_HEAD_BYTES = 1024
_LONGEST_OGG_PAGE = 1 << 16

# Fewer bytes than this after the samples are a writer's slip, not sound.
_STRAY_BYTES = 256

_SHORT_CHUNK = re.compile(
    r"(?m)^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)"
)
# A program that writes to a pipe cannot know the length, and puts in about 2 or 4 GiB.
_PLACEHOLDER_SIZES = (range(0x7F000000, 0x7F000010), range(0x7FFFE000, 0x80000100), (0xFFFFFFFF,))


def check_file(path: StrPath) -> None:
    """Raise for what can be told before decoding starts."""
    size = Path(path).stat().st_size
    if not Path(path).is_file():
        raise PlosiveError("a folder or a device, not an audio file")
    if size == 0:
        raise PlosiveError("the file is empty")
    if Path(path).suffix.lower() == ".raw":
        raise PlosiveError(
            "raw samples state no rate; pipe them to: plosive detect - --sample-rate"
        )
    head = read_head(path)
    if size < max(_sphere_size(head), _mp3_size(head)) or _ends_within_a_page(path, head):
        raise PlosiveError(_TRUNCATED)
    # libsndfile would stop early, and say nothing.
    if head.startswith(b"RIFF") and size > 2**32 + 8:
        raise PlosiveError("a plain WAV file cannot state a length over 4 GiB; save RF64 or FLAC")


def is_one_ended_stream(path: StrPath) -> bool:
    """Whether an Ogg file marks only its first page as a start, and its last as an end."""
    with Path(path).open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return data.find(b"OggS\0\x02", 1) < 0 and bool(_last_page(path)[5] & 4)


def mended_sizes(path: StrPath) -> dict[int, int]:
    """For a WAV file with more samples than its header states, the right bytes by offset."""
    size = Path(path).stat().st_size
    with Path(path).open("rb") as file:
        if not re.match(rb"RIFF....WAVE", file.read(12), re.DOTALL):
            return {}
        while (chunk := _next_chunk(file)) and chunk[0] != b"data":
            file.seek(chunk[1] + chunk[1] % 2, 1)
        start = file.tell()
        if not chunk or size - (end := start + chunk[1]) < _STRAY_BYTES:
            return {}
        # Writers differ on whether a chunk of odd size is padded.
        if any(_is_metadata(file, offset, size) for offset in {end, end + end % 2}):
            return {}
    sizes = {4: size - 8, start - 4: size - start}
    return {at + i: byte for at, n in sizes.items() for i, byte in enumerate(struct.pack("<I", n))}


def _next_chunk(file: BinaryIO) -> tuple[bytes, int] | None:
    """The name and the size of a RIFF chunk."""
    head = file.read(8)
    is_chunk = len(head) == 8 and re.fullmatch(rb"[\w ]{4}", head[:4])
    return struct.unpack("<4sI", head) if is_chunk else None


def _is_metadata(file: BinaryIO, offset: int, size: int) -> bool:
    file.seek(offset)
    if file.read(8).startswith((b"ID3", b"TAG", b"APETAGEX")):
        return True
    file.seek(offset)
    chunk = _next_chunk(file)
    return chunk is not None and chunk[1] <= size - offset


def check_log(log: str) -> None:
    """Raise if libsndfile's log of opening a file shows that the end is missing."""
    for match in _SHORT_CHUNK.finditer(log):
        claimed, held = map(int, match.groups())
        # Writers often count a byte of padding or a chunk's own header by mistake.
        if claimed > held + 8 and not any(claimed in sizes for sizes in _PLACEHOLDER_SIZES):
            raise PlosiveError(_TRUNCATED)


def why_undecodable(path: StrPath) -> str:
    """The cause and the remedy, for a file on which a decoder gave up."""
    if re.match(rb"NIST_1A.*shorten", read_head(path), re.DOTALL):
        return f"cannot decode SPHERE compressed with shorten; {_CONVERT}"
    known = "WAV, FLAC, SPHERE, MP3, M4A or other known audio"
    return f"not {known}, or truncated or damaged; if it plays, {_CONVERT}"


def read_head(path: StrPath) -> bytes:
    """The first bytes after any ID3 tag."""
    with Path(path).open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if head.startswith(b"ID3"):
            file.seek(10 + sum(byte << 7 * i for i, byte in enumerate(reversed(head[6:10]))))
            return file.read(_HEAD_BYTES) or head
        return head


def _last_page(path: StrPath) -> bytes:
    """An Ogg file from the start of its last page."""
    with Path(path).open("rb") as file:
        file.seek(max(Path(path).stat().st_size - _LONGEST_OGG_PAGE, 0))
        return b"".join(file.read().rpartition(b"OggS")[1:])


def _ends_within_a_page(path: StrPath, head: bytes) -> bool:
    """An Ogg page has 27 bytes of header. The last counts the segments, whose sizes follow."""
    if not head.startswith(b"OggS"):
        return False
    page = _last_page(path)
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _sphere_size(head: bytes) -> int:
    """The least size in bytes of an uncompressed SPHERE file, or 0 for any other file."""
    if not head.startswith(b"NIST_1A") or b"embedded" in head:
        return 0
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -\w+ (\d+)\n", head)}
    samples = fields.get(b"sample_count", 0)
    # Some two-channel corpora count the samples of both channels together.
    return _HEAD_BYTES + samples * fields.get(b"sample_n_bytes", 1)


def _mp3_size(head: bytes) -> int:
    """The size in bytes that an MP3 file's Xing frame states, or 0 if there is none."""
    xing = re.match(
        rb"\xff.{12,37}(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", head, re.DOTALL
    )
    return int.from_bytes(xing[1]) if xing else 0
