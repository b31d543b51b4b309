"""What the header of an audio file says: which decoder it needs, and what is wrong with it.

libsndfile reads a cut-off file without complaint, and believes a header that states too little.
"""

import re
import struct
from pathlib import Path
from typing import BinaryIO

from plosive._errors import PlosiveError
from plosive._types import StrPath

_CONVERT = "convert it first: ffmpeg -i INPUT OUTPUT.wav"
_TRUNCATED = "truncated: the header promises more audio than the file holds"
_HEAD_BYTES = 1024
_MP3_FRAME = rb"\xff[\xe2-\xff]"

# Fewer bytes than this after the samples are a writer's slip, not sound.
_STRAY_BYTES = 256

_FFMPEG_CONTAINERS = {
    rb"....(?:ftyp|moov|mdat|wide)": "mov",
    rb"\xff[\xf0\xf1\xf8\xf9]": "aac",
    rb"\x1a\x45\xdf\xa3": "matroska",
    rb"\x30\x26\xb2\x75": "asf",
    rb"#!AMR": "amr",
    rb"wvpk": "wv",
    rb"RIFF....AVI ": "avi",
    rb"FLV\x01": "flv",
    rb"\0\0\x01\xba": "mpeg",
    rb"(?:G.{187}){4}|(?:....G.{187}){4}": "mpegts",
}
_OWN_FORMATS = rb"RIF[FX]|RF64|riff|fLaC|OggS|FORM|NIST_1A|caff|\.snd|ID3|" + _MP3_FRAME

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
    head = _read_head(path)
    start = head.lstrip(b"\0") or b"ID3"  # Some MP3 files pad their tag with zeros.
    is_known = re.match(_OWN_FORMATS, start) or ffmpeg_container(path)
    if Path(path).suffix.lower() == ".mp3" and not is_known:
        # On the strength of the name, the MP3 decoder would try it and print its own complaints.
        raise PlosiveError(why_undecodable(path))
    if size < max(_sphere_size(head), _mp3_size(head)):
        raise PlosiveError(_TRUNCATED)
    # libsndfile would stop early, and say nothing.
    if head.startswith(b"RIFF") and size > 2**32 + 8:
        raise PlosiveError("a plain WAV file cannot state a length over 4 GiB; save RF64 or FLAC")


def ffmpeg_container(path: StrPath) -> str | None:
    """FFmpeg's name for the format of a file that libsndfile cannot read whole, or else None."""
    head = _read_head(path)
    for signature, name in _FFMPEG_CONTAINERS.items():
        if re.match(signature, head, re.DOTALL):
            return name
    if head.startswith(b"OggS") and _lacks_end_flag(path):
        return "ogg"
    # These two were written through a pipe, and state no length.
    if head.startswith(b"fLaC") and not int.from_bytes(head[21:26]) % 2**36:
        return "flac"
    if re.match(_MP3_FRAME, head) and not _mp3_size(head) and _bit_rate_varies(path):
        return "mp3"
    return None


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
    if "lacks an end-of-stream" in log:
        raise PlosiveError("truncated: the Ogg stream has no end")


def why_undecodable(path: StrPath) -> str:
    """The cause and the remedy, for a file on which libsndfile gave up."""
    head = _read_head(path)
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        return f"cannot decode SPHERE compressed with shorten; {_CONVERT}"
    if re.match(_OWN_FORMATS, head):
        return f"truncated, damaged or in a rare encoding; if it plays, {_CONVERT}"
    return f"not WAV, FLAC, SPHERE, MP3, M4A or other known audio; if it plays, {_CONVERT}"


def _read_head(path: StrPath, size: int = _HEAD_BYTES) -> bytes:
    """The first bytes after any ID3 tag."""
    with Path(path).open("rb") as file:
        head = file.read(size)
        if head.startswith(b"ID3"):
            file.seek(10 + sum(byte << 7 * i for i, byte in enumerate(reversed(head[6:10]))))
            return file.read(size) or head
        return head


def _lacks_end_flag(path: StrPath) -> bool:
    """Whether the last page of an Ogg file is whole, but not marked as the last."""
    with Path(path).open("rb") as file:
        file.seek(max(Path(path).stat().st_size - (1 << 16), 0))
        page = b"OggS" + file.read().rpartition(b"OggS")[2]
    if len(page) < 27:
        return False
    return not page[5] & 4 and len(page) == 27 + page[26] + sum(page[27 : 27 + page[26]])


def _bit_rate_varies(path: StrPath) -> bool:
    """Every MP3 frame starts with the same two bytes, and then gives its bit rate."""
    head = _read_head(path, 1 << 18)
    rates = [byte[0] >> 4 for byte in re.findall(re.escape(head[:2]) + b"(.)", head, re.DOTALL)]
    # Those bytes also occur by chance, about once in a hundred frames.
    return len(rates) > 10 and rates.count(rates[0]) < 0.8 * len(rates)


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
