"""The families of cues on synthetic sounds with known values, and against Praat and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from plosive.measures.cues import closure, release
from plosive.measures.cues.frication import frication
from plosive.measures.cues.sounds import with_frication
from plosive.measures.cues.spectra import multitaper, slepian_tapers
from plosive.measures.cues.stretch import Stretch
from plosive.measures.stop import Stop, vowel_points
from plosive.speech.audio import Samples

RATE = 44_100
FORMANTS = {600: 50, 1500: 75, 2500: 105, 3500: 180, 4500: 250}


def noise(ms, db, low=300, high=12_000):
    count = round(ms * RATE / 1000)
    hertz = np.fft.rfftfreq(count, 1 / RATE)
    phases = np.exp(2j * np.pi * np.random.default_rng(count).random(len(hertz)))
    return at_level(np.fft.irfft(phases * ((low <= hertz) & (hertz <= high)), count), db)


def voice(ms, db, f0=125, octave_db=6, formants=FORMANTS):
    """Harmonics that fall by `octave_db` an octave, through some resonances."""
    times, numbers = np.arange(round(ms * RATE / 1000)) / RATE, np.arange(1, 5000 // f0)
    gains = numbers ** (-octave_db / 6.02)
    # A tract sampled at 10 kHz has the slope that the higher formants of a real one give.
    delay = np.exp(-2j * np.pi * f0 * numbers / 10_000)
    for hertz, width in formants.items():
        pole = np.exp((2j * hertz - width) * np.pi / 10_000)
        gains = gains / (1 - pole * delay) / (1 - pole.conj() * delay)
    return at_level((gains @ np.exp(2j * np.pi * f0 * numbers[:, None] * times)).real, db)


def at_level(samples, db):
    return samples / samples.std() * 10 ** (db / 20)


def quiet(ms):
    return np.zeros(round(ms * RATE / 1000))


def sound(*pieces):
    samples = np.concatenate(pieces)
    return Stretch((samples + noise(1000 * len(samples) / RATE, -75)).astype(np.float32), RATE)


@pytest.mark.parametrize(("length", "half_width"), [(96, 2), (529, 2), (1764, 4)])
def test_the_tapers_are_scipy_s(length, half_width):
    theirs = signal.windows.dpss(length, half_width, 2 * half_width - 1)
    assert abs((slepian_tapers(length, half_width) * theirs).sum(axis=1)).min() > 0.9999


def test_a_flat_band_above_8_khz_has_the_moments_of_a_rectangle():
    spectrum = multitaper(sound(noise(200, -30, 7000, 13_000)), 0, 0.2, 550, 4)
    assert spectrum.centre_hz == pytest.approx(10_000, abs=60)
    assert spectrum.spread_hz == pytest.approx(6000 / 12**0.5, rel=0.03)
    assert (spectrum.skew, spectrum.kurtosis, spectrum.db) == pytest.approx((0, -1.2, -30), abs=0.1)


def test_the_moments_are_praat_s_on_the_same_window():
    parselmouth = pytest.importorskip("parselmouth")
    stretch = sound(noise(120, -25, 3000, 4000) + noise(120, -30, 600, 11_000))
    ours = multitaper(stretch, 0, 0.12, 550, 4)
    praat = parselmouth.Sound(stretch.samples, RATE).to_spectrum(fast=False)
    assert ours.centre_hz == pytest.approx(praat.get_centre_of_gravity(), rel=0.02)
    assert ours.spread_hz == pytest.approx(praat.get_standard_deviation(), rel=0.04)
    assert ours.skew == pytest.approx(praat.get_skewness(), rel=0.08)
    assert ours.kurtosis == pytest.approx(praat.get_kurtosis(), rel=0.15)
    assert 3000 < ours.peak_hz < 4000


def test_the_burst_has_its_spectrum_and_its_level_against_the_vowel():
    stretch = sound(quiet(200), noise(30, -35, 8000, 10_000), voice(150, -20))
    cells = release.burst(stretch, Stop(burst=0.2, lag_ms=30, vowel_ms=150))
    assert cells["burst_mean_hz"] == pytest.approx(9000, abs=250)
    assert 8000 < cells["burst_peak_hz"] < 10_000
    assert cells["burst_relative_db"] == pytest.approx(-15, abs=2)


@pytest.mark.parametrize("silence_ms", [0, 30, 70])
def test_the_silence_of_an_ejective_is_no_part_of_its_release(silence_ms):
    aspiration = noise(80 - silence_ms, -42)
    stretch = sound(quiet(200), noise(10, -30), aspiration, quiet(silence_ms), voice(150, -20))
    cells = release.silence(stretch, Stop(burst=0.2, lag_ms=90))
    assert cells["silence_ms"] == pytest.approx(silence_ms, abs=6)
    assert cells["silence_ms"] + cells["release_ms"] == pytest.approx(90)


@pytest.mark.parametrize("breathy_ms", [5, 90])
def test_murmur_lasts_until_the_voice_is_modal(breathy_ms):
    breathy = voice(breathy_ms, -23, octave_db=14, formants={}) + noise(breathy_ms, -38)
    stretch = sound(quiet(200), noise(10, -35), breathy, voice(200, -20))
    cells = release.murmur(stretch, Stop(burst=0.2, lag_ms=10, vowel_ms=200 + breathy_ms))
    assert cells["murmur_ms"] == pytest.approx(10 + breathy_ms, abs=8)


@pytest.mark.parametrize("breath_ms", [1, 40])
def test_preaspiration_is_the_breath_between_the_voice_and_the_closure(breath_ms):
    before = voice(200, -20), noise(breath_ms, -42, 800)
    stretch = sound(*before, quiet(100 - breath_ms), noise(50, -35))
    cells = closure.preaspiration(stretch, Stop(burst=0.3, closure_ms=90))
    assert cells["preaspiration_ms"] == pytest.approx(breath_ms, abs=6)


@pytest.mark.parametrize(("previous", "expected"), [(None, np.nan), ("s", np.nan), ("a", 90)])
def test_long_noise_before_a_stop_is_preaspiration_only_after_a_vowel(previous, expected):
    stretch = sound(voice(130, -20), noise(90, -35, 2000), quiet(80), noise(50, -35))
    cells = closure.preaspiration(stretch, Stop(burst=0.3, closure_ms=80, previous=previous))
    assert cells["preaspiration_ms"] == pytest.approx(expected, abs=6, nan_ok=True)


@pytest.mark.parametrize(
    "stop", [Stop(burst=0.28, closure_ms=80), Stop(previous="a", start=0.19, end=0.29)]
)
def test_the_dip_is_measured_with_or_without_a_burst(stop):
    stretch = sound(voice(200, -22), voice(80, -32), voice(200, -20))
    assert closure.dip(stretch, stop)["closure_dip_db"] == pytest.approx(12, abs=1)
    assert not closure.dip(stretch, replace(stop, closure_ms=None, previous="sil"))


@pytest.mark.parametrize(("rise_ms", "voiced_ms"), [(10, 0), (80, 60), (40, 120)])
def test_frication_has_its_rise_and_its_voiced_share(rise_ms, voiced_ms):
    hiss = noise(120, -30, 4000, 10_000)
    hiss *= np.minimum(np.arange(len(hiss)) / (rise_ms * RATE / 1000), 1)
    bar = voice(120, -28, octave_db=24, formants={}) * (np.arange(len(hiss)) < voiced_ms * 44.1)
    stop = Stop(frication_start=0.1, frication_ms=120)
    cells = frication(sound(quiet(100), hiss + bar, quiet(100)), stop)
    assert cells["frication_rise_ms"] == pytest.approx(0.707 * rise_ms, abs=8)
    assert cells["frication_voiced"] == pytest.approx(voiced_ms / 120, abs=0.1)
    assert cells["frication_centre_hz"] == pytest.approx(7000, abs=300)


def test_labels_over_digital_silence_or_past_the_end_get_empty_cells():
    stops = [Stop(frication_start=start, frication_ms=100) for start in (-1, 0.1, 0.45, 7)]
    rows = with_frication(stops, Samples(np.zeros(4000, np.float32), 8000))
    assert [row.frication_centre_hz for row in rows] == [None] * 4


@pytest.fixture
def vowel():
    pytest.importorskip("parselmouth")
    from plosive.measures.cues.voice import Voice
    from plosive.measures.cues.vowel import vowel

    return lambda stretch, stop: vowel(stretch, stop, Voice(100, 75, 400, 5000))


@pytest.mark.parametrize(("f0", "octave_db"), [(100, 6), (200, 6), (150, 10)])
def test_a_vowel_has_its_pitch_formants_and_tilt(vowel, f0, octave_db):
    stop = Stop(burst=0.09, lag_ms=10, vowel_ms=200)
    cells = vowel(sound(quiet(100), voice(200, -20, f0, octave_db), quiet(100)), stop)
    for point in ("start", "third", "half"):
        assert cells[f"f0_{point}_hz"] == pytest.approx(f0, rel=0.015)
        assert cells[f"f0_{point}_st"] == pytest.approx(12 * np.log2(f0 / 100), abs=0.3)
        formants = [cells[f"f{n}_{point}_hz"] for n in (1, 2, 3)]
        assert formants == pytest.approx([600, 1500, 2500], rel=0.05)
        assert cells[f"h1h2_{point}_db"] == pytest.approx(octave_db, abs=1)


def test_breath_lowers_the_cepstral_peak(vowel):
    stop, modal = Stop(burst=0.05, lag_ms=10, vowel_ms=200), voice(300, -20)
    peaks = [vowel(sound(modal + noise(300, db)), stop)["cpp_half_db"] for db in (-70, -35, -20)]
    assert peaks[0] > peaks[1] + 2 > peaks[2] + 4


def test_pitch_and_formants_are_those_that_praat_gives_for_the_whole_recording(vowel, speech):
    import parselmouth

    whole = parselmouth.Sound(*speech)
    pitch = whole.to_pitch(0.002, 75, 400)
    formant = whole.to_formant_burg(0.002, maximum_formant=5000)
    for burst, lag_ms, vowel_ms in [(0.456, 56, 130), (0.846, 7, 110), (2.202, 84, 70)]:
        stop = Stop(burst=burst, lag_ms=lag_ms, vowel_ms=vowel_ms)
        cells, time = vowel(Stretch(*speech), stop), vowel_points(stop)["half"]
        assert cells["f0_half_hz"] == pytest.approx(pitch.get_value_at_time(time), rel=0.01)
        for n in (1, 2, 3):
            theirs = formant.get_value_at_time(n, time)
            assert cells[f"f{n}_half_hz"] == pytest.approx(theirs, rel=0.04)
