"""The floors of `plosive measure` on real speech, scored as the benchmarks score them."""

from functools import partial

import durations
import numpy as np
import pytest
import readings
import words

import plosive


def percent(figure):
    return float(figure.partition("%")[0])


def test_words_recorded_at_home(data):
    scores = words.score_vot_words(list(words.vot_words()))
    assert scores["found"].endswith("of 540")
    assert percent(scores["found"]) >= 92.5
    assert percent(scores["VOT within 10 ms"]) >= 77
    assert scores["false rows a clip"] <= 0.1
    assert percent(scores["rows over 10 ms off that lie in the least confident fifth"]) >= 32


@pytest.mark.filterwarnings("ignore")
def test_the_first_stops_of_those_words(data):
    clips = list(words.vot_words(partial(plosive.measure, initial=True)))
    rows = [words.first_stop(clip) for clip in clips]
    assert np.mean([row is not None for row in rows]) >= 0.955
    assert np.mean(list(map(words.vot_is_right, clips, rows))) >= 0.8


def test_field_recordings_of_27_languages(data):
    clips = list(words.world_words())
    assert words.score_world_words(clips)["F1"] >= 0.88
    negative = {
        kind: [words.negative_row(c) is not None for c in clips if words.initial(c) == kind]
        for kind in ("prevoiced", "voiceless")
    }
    assert (len(negative["prevoiced"]), len(negative["voiceless"])) == (50, 127)
    assert np.mean(negative["prevoiced"]) >= 0.86
    assert np.mean(negative["voiceless"]) <= 0.02


def test_durations_their_errors_and_the_ranking(data):
    scores = durations.score(list(durations.stop_parts()))
    floors = {
        "final stops found": 90,
        "VOT within 5 ms": 72.5,
        "VOT within 10 ms": 93,
        "marks inside `vot_error_ms`": 85,
        "rows over 10 ms off that lie in the least confident fifth": 68,
        "closure within 20 ms": 83,
        "vowel within 20 ms": 86,
    }
    assert {name: scores[name] for name in floors if percent(scores[name]) < floors[name]} == {}
    assert float(scores["median `vot_error_ms`"]) <= 6.5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("reading", "least"), [(readings.marathi, 69), (readings.sentences, 146)])
def test_real_readings_are_named(data, reading, least):
    outcomes = list(reading())
    assert sum(outcome.right for outcome in outcomes) >= least
    assert not any(outcome.wrong for outcome in outcomes)
