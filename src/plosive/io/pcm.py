"""Raw samples from a pipe, as they arrive."""

from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.io.samples import BLOCK_SAMPLES, to_mono

_SAMPLE = np.dtype("<i2")
_FILE_SIGNATURES = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"NIST", b"FORM", b".snd")


def pcm_blocks(pipe: BufferedIOBase, source: str) -> Iterator[Array]:
    """Float32 blocks (n,) of 16-bit little-endian mono PCM. None waits to be filled."""
    pending = pipe.read(len(_FILE_SIGNATURES[0]))
    if not pending:
        raise PlosiveError(f"{source}: no samples arrived")
    if pending in _FILE_SIGNATURES:
        raise PlosiveError(f"{source}: this is an audio file; name it, or send raw 16-bit samples")
    while True:
        count = len(pending) // _SAMPLE.itemsize
        yield to_mono(np.frombuffer(pending, _SAMPLE, count))
        pending = pending[count * _SAMPLE.itemsize :]
        if not (arrived := pipe.read1(BLOCK_SAMPLES * _SAMPLE.itemsize)):
            break
        pending += arrived
    if pending:
        raise PlosiveError(f"{source}: truncated: it ends in the middle of a 16-bit sample")
