from itertools import pairwise

import numpy as np
import pytest
import soxr
from synthesis import syllable

import plosive
from plosive.features.tracks import bundled_path
from plosive.io.audio import read_audio
from plosive.speech.bank import EVENTS

RATE = 16_000


def times(events):
    return np.array([event.start for event in events])


@pytest.mark.parametrize("kind", ["zeros", "offset", "white", "brown", "hum"])
def test_steady_sounds_hold_no_stop(kind):
    noise = np.random.default_rng(0).normal(0, 0.01, 20 * RATE)
    samples = {
        "zeros": 0 * noise,
        "offset": 0 * noise + 0.3,
        "white": noise,
        "brown": np.convolve(noise, 0.98 ** np.arange(300))[300:-300],
        "hum": np.sin(2 * np.pi * 50 * np.arange(len(noise)) / RATE) / 10 + noise / 100,
    }[kind]
    assert plosive.detect(samples, sample_rate=RATE) == []


@pytest.mark.parametrize("noise", [0, 1e-4, 3e-3])
def test_bare_clicks_are_no_stops(noise):
    rng = np.random.default_rng(0)
    samples = rng.normal(0, noise, 20 * RATE)
    for start in range(RATE // 2, 19 * RATE, RATE * 9 // 10):
        decay = np.exp(-np.arange(400) / rng.uniform(1, 60))
        samples[start : start + 400] += rng.uniform(0.02, 0.5) * rng.normal(size=400) * decay
    assert plosive.detect(samples, sample_rate=RATE) == []


def test_the_t_of_tea_is_found(example):
    assert abs(times(plosive.detect(example)) - 3.12).min() < 0.005


def test_each_syllable_of_real_pa_ta_ka_has_its_burst(data):
    bursts = times(plosive.detect(data / "pa-ta-ka" / "trains.flac"))
    counts, _ = np.histogram(bursts, [3.2, 7.2, 11.7, 16.5, 21.9])
    assert counts.tolist() == pytest.approx([15, 15, 15, 30], abs=1)


@pytest.mark.parametrize(
    "word",
    [{"lag_ms": 70}, {"lag_ms": 12}, {"lag_ms": 10, "lead_ms": 90}],
    ids=["aspirated", "unaspirated", "prevoiced"],
)
def test_isolated_words_in_studio_silence(word):
    rng, found = np.random.default_rng(0), 0
    for _ in range(20):
        made = syllable(rng, pause=True, **word)
        bursts = 1000 * times(plosive.detect(np.pad(made.samples, 1600), sample_rate=RATE))
        found += (abs(bursts - 100 - made.stops[0].burst) <= 5).sum() == 1
    assert found >= 18


def test_a_stop_at_the_very_start_of_a_short_clip(speech):
    samples, rate = speech
    clear = [e.start for e in plosive.detect(samples, sample_rate=rate) if e.probability > 0.9]
    clips = [samples[round((time - 0.015) * rate) :][: rate // 10] for time in clear]
    found = [(abs(times(plosive.detect(c, sample_rate=rate)) - 0.015) < 0.005).any() for c in clips]
    assert len(found) >= 5
    assert np.mean(found) >= 0.7


def test_words_cut_out_and_spaced_with_zeros(speech):
    samples, rate = speech
    # The bursts that start "table", "by", "door", "keep", "two", "cups", "good" and "tea".
    for burst in (0.455, 0.841, 1.154, 1.898, 2.203, 2.412, 2.869, 3.121):
        word = np.pad(samples[round((burst - 0.02) * rate) :][: rate // 3], rate)
        assert (abs(times(plosive.detect(word, sample_rate=rate)) - 1.02) < 0.005).any(), burst


def test_a_door_slam_changes_nothing_seconds_away(speech):
    samples, rate = speech
    quiet = np.pad(samples / 30, (3 * rate, 0))
    slammed = quiet.copy()
    slammed[1000:3000] = np.random.default_rng(0).uniform(-1, 1, 2000)
    calm, disturbed = (times(plosive.detect(x, sample_rate=rate)) for x in (quiet, slammed))
    assert len(calm) > 5
    assert disturbed[disturbed > 2].tolist() == calm.tolist()


def test_a_lower_threshold_only_adds_events(example):
    few, many = (plosive.detect(example, threshold=threshold) for threshold in (0.9, 0.05))
    assert set(few) < set(many)
    assert min(event.probability for event in few) >= 0.9


def test_manner_leaves_no_gap_and_no_span_overlaps_its_neighbour(speech):
    samples, rate = speech
    events = plosive.detect(samples, sample_rate=rate, events="all")
    manner = [event for event in events if event.event.startswith("manner:")]
    assert (manner[0].start, manner[-1].end) == (0, len(samples) / rate)
    assert all(a.end == b.start and a.event != b.event for a, b in pairwise(manner))
    for name in EVENTS[1:]:
        own = [event for event in events if event.event == name]
        assert own == plosive.detect(samples, sample_rate=rate, events=name) != []
        assert all(a.start < a.end < b.start for a, b in pairwise(own))


def test_score_tracks_are_what_events_are_picked_from(example):
    tracks = plosive.score_tracks(example, events="stop,vowel")
    assert np.allclose(np.diff(tracks["vowel"].times), 0.01)
    for event in plosive.detect(example):
        near = abs(tracks["stop"].times - event.start) < 0.02
        assert tracks["stop"].probabilities[near].max() >= event.probability - 1e-6 > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"source": np.zeros(99)}, "need a sample_rate"),
        ({"source": "a.wav", "sample_rate": RATE}, "states its own rate"),
        ({"source": np.zeros(99), "sample_rate": 4000}, "4000"),
        ({"source": np.full(99, np.nan), "sample_rate": RATE}, "NaN"),
        ({"source": "a.wav", "events": "click"}, "choose from stop, vowel"),
        ({"source": "a.wav", "threshold": 2}, "between 0 and 1"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(plosive.PlosiveError, match=cause):
        plosive.detect(**arguments)


def test_the_bundled_models_are_small():
    assert sum(path.stat().st_size for path in bundled_path("stop").parent.glob("*.model")) < 15e6


def test_the_bundled_models_on_speech_that_they_never_heard(data):
    scores = plosive.evaluate(data / "timit-sample", events="all")
    assert scores["stop"]["references"] == 528
    assert scores["stop"]["within_5_ms"] >= 0.8
    assert scores["manner"]["accuracy"] >= 0.78
    for event, least in {"stop": 0.85, "vowel": 0.87, "nasal": 0.79, "fricative": 0.85}.items():
        assert scores[event]["f1"] >= least, event


@pytest.mark.xfail(strict=True, reason="the bundled detector falls short of both")
def test_bursts_in_sentences_reach_their_floors(data):
    scores = plosive.evaluate(data / "timit-sample")["stop"]
    assert scores["f1"] >= 0.86
    assert scores["calibration_error"] < 0.07


def test_rate_and_level_hardly_move_real_bursts(data):
    samples, rate = read_audio(data / "timit-sample" / "dr1-fvmh0" / "sx206.wav")
    plain = times(plosive.detect(samples, sample_rate=rate, threshold=0.8))
    changed = times(plosive.detect(soxr.resample(samples, rate, 44_100) / 10, sample_rate=44_100))
    assert len(plain)
    assert abs(plain[:, None] - changed).min(axis=1).max() <= 0.002
