"""A stop that lies on the boundary between two blocks of the stream is measured like any other."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pytest

from plosive.detection import stream
from plosive.measures.meter import load_meter
from plosive.measures.stop import Marked
from plosive.speech.audio import Samples


@pytest.mark.parametrize("with_marks", [False, True], ids=["detected", "marked"])
@pytest.mark.parametrize("block_ms", [173, 500])
def test_short_blocks_give_the_rows_of_one_long_block(speech, monkeypatch, block_ms, with_marks):
    samples, rate = speech
    meter, audio = load_meter(), Samples(np.tile(samples, 2), rate)
    measure = partial(meter.measure, audio)
    if with_marks:
        pairs = [(Marked(stop.burst + 0.002, stop.burst + 0.04), None) for stop in measure()]
        measure = partial(meter.measure_marked, audio, pairs)
    whole = measure()
    monkeypatch.setattr(stream, "BLOCK_MS", block_ms)
    cut = measure()
    assert len(cut) == len(whole) > 10
    for ours, expected in zip(cut, whole, strict=True):
        for column, value in asdict(expected).items():
            # Single precision rounds differently in another excerpt, which may move a last digit.
            slack = 0.11 if column.endswith(("_ms", "_hz")) else 1e-3
            same = pytest.approx(value, abs=slack) if isinstance(value, float) else value
            assert getattr(ours, column) == same, column
