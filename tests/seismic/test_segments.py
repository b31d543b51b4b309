import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from plosive.seismic.descriptors import describe
from plosive.seismic.filters import band_passed
from plosive.seismic.segments import FILL_VALUE, Segment, join, live_parts

NOISE = np.random.default_rng(0).normal(0, 100, 6000)


def segment(start, samples, rate=100.0):
    return Segment("XX.A..HHZ", start, rate, samples)


def unbroken(segments):
    return join(part for own in segments for part in live_parts(own))


def spans(*segments):
    return [(round(part.start, 2), round(part.end, 2)) for part in unbroken(segments)]


def test_two_readings_of_one_rate_are_joined_and_another_rate_is_not():
    first = segment(0, NOISE[:3000], 99.999992)
    assert spans(first, segment(30, NOISE[3000:], 100.000008)) == [(0, 60)]
    assert spans(first, segment(30, NOISE[3000:], 75.19)) == [(0, 30), (30, 69.9)]


def test_a_repeated_overlap_is_kept_once():
    (joined,) = unbroken([segment(20, NOISE[2000:]), segment(0, NOISE[:3000])])
    assert np.array_equal(joined.samples, NOISE)


@pytest.mark.parametrize("filler", [FILL_VALUE, 0, np.nan])
def test_filled_runs_are_gaps(filler):
    samples = NOISE.copy()
    samples[1000:1200] = filler
    assert spans(segment(0, samples)) == [(0, 10), (12, 60)]


def test_descriptors_ignore_the_gain():
    samples = NOISE * (1 + 20 * np.exp(-np.arange(-1000, 5000) / 300) * (np.arange(6000) > 1000))
    soft, loud = (describe(segment(0, samples * gain, 50), 20, 40) for gain in (1e-9, 1e3))
    assert soft == pytest.approx(loud, abs=1e-3)


def test_a_gap_filled_with_zeros_is_no_clipped_peak_of_a_record_with_an_offset():
    samples = NOISE + 3000
    samples[1000:1100] = 0
    assert spans(segment(0, samples)) == [(0, 10), (11, 60)]


def test_a_bridge_follows_the_wave_and_a_step_or_a_long_gap_is_not_bridged():
    wave = 1000 * np.sin(np.arange(6000) / 5) + NOISE / 100
    before = segment(0, wave[:3000])
    (joined,) = unbroken([before, segment(30.1, wave[3010:])])
    assert joined.samples == pytest.approx(wave, abs=10)
    assert len(spans(before, segment(30.1, wave[3010:] + 5000))) == 2
    assert len(spans(before, segment(30.5, wave[3050:]))) == 2


def test_the_filters_are_scipys_butterworth_filters():
    halves = [butter(4, hz, kind, fs=100, output="sos") for hz, kind in ((2, "high"), (8, "low"))]
    expected = sosfilt(np.vstack(halves), NOISE)
    assert band_passed(segment(0, NOISE), [(2, 8)])[0, 1000:] == pytest.approx(
        expected[1000:], abs=1e-6
    )
