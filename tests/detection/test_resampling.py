import sys

import numpy as np
import pytest

from plosive.detection.resampling import at_rate


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 48_000])
def test_without_soxr_the_sound_is_the_same(speech, monkeypatch, rate):
    pytest.importorskip("soxr")
    samples = at_rate(speech[0], speech[1], rate)
    expected = at_rate(samples, rate, 16_000)
    monkeypatch.setitem(sys.modules, "soxr", None)
    ours = at_rate(samples, rate, 16_000)
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    assert 0 < np.std(ours - expected) < 0.01 * np.std(expected)
