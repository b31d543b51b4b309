import numpy as np
import pytest

from plosive.seismic.descriptors import describe
from plosive.seismic.traces import FILL_VALUE, Trace, stretches

NOISE = np.random.default_rng(0).normal(0, 100, 6000)


def trace(start, samples, rate=100.0):
    return Trace("XX.A..HHZ", start, rate, samples)


def spans(*traces):
    return [(round(part.start, 2), round(part.end, 2)) for part in stretches(traces)]


def test_two_readings_of_one_rate_are_joined_and_another_rate_is_not():
    first = trace(0, NOISE[:3000], 99.999992)
    assert spans(first, trace(30, NOISE[3000:], 100.000008)) == [(0, 60)]
    assert spans(first, trace(30, NOISE[3000:], 75.19)) == [(0, 30), (30, 69.9)]


def test_a_repeated_overlap_is_kept_once():
    (joined,) = stretches([trace(20, NOISE[2000:]), trace(0, NOISE[:3000])])
    assert np.array_equal(joined.samples, NOISE)


@pytest.mark.parametrize("filler", [FILL_VALUE, 0, np.nan])
def test_filled_stretches_are_gaps(filler):
    samples = NOISE.copy()
    samples[1000:1200] = filler
    assert spans(trace(0, samples)) == [(0, 10), (12, 60)]


def test_descriptors_ignore_the_gain():
    samples = NOISE * (1 + 20 * np.exp(-np.arange(-1000, 5000) / 300) * (np.arange(6000) > 1000))
    soft, loud = (describe(trace(0, samples * gain, 50), 20, 40) for gain in (1e-9, 1e3))
    assert soft == pytest.approx(loud, abs=1e-3)
