"""Speech models saved in each released format still decide as they did. Never remake these files.

`speech.decisions.json` holds what that release's machines gave at fixed instants of `speech.wav`.
The rules around the machines, such as peak picking and prevoicing, are free to improve.
The models learned from a little of LibriSpeech (CC BY 4.0) and from synthetic syllables.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import plosive
from plosive.detection.representation import Excerpt
from plosive.io.audio import read_audio
from plosive.io.model_file import write_model
from plosive.measures.model import load_model
from plosive.speech.bank import read_detector

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("*/points.model")), ids=lambda path: path.parent.name)
def folder(request):
    return request.param.parent


@pytest.fixture(params=["as released", "saved again"])
def open_model(request, folder, tmp_path):
    """Give a model, an excerpt of the recording, and what the release decided there."""

    def opened(name, read):
        model = read(folder / f"{name}.model")
        if request.param == "saved again":
            write_model(tmp_path / name, model.to_file())
            model = read(tmp_path / name)
        excerpt = Excerpt(read_audio(folder / "speech.wav")[0], model.representation)
        return model, excerpt, json.loads((folder / "speech.decisions.json").read_text())[name]

    return opened


@pytest.mark.parametrize("name", ["points", "spans"])
def test_a_detector_gives_the_same_log_odds(open_model, name):
    detector, excerpt, expected = open_model(name, read_detector)
    decisions = detector.decision(excerpt, np.array(expected["instants"]))
    log_odds = detector.slope * decisions + detector.offset
    assert log_odds == pytest.approx(expected["log_odds"], abs=2e-3)
    assert detector.threshold == pytest.approx(expected["threshold"], abs=1e-4)


def test_a_vot_model_gives_the_same_boundaries_and_classes(open_model):
    model, excerpt, expected = open_model("vot", load_model)
    bursts, vowels = np.array(expected["bursts"]), np.array(expected["vowels"])
    for name, anchors in (("onset", bursts), ("closure", bursts), ("vowel_end", vowels)):
        times, _ = getattr(model, name).find(excerpt, anchors)
        assert times == pytest.approx(expected[name], abs=0.02), name
    for name in ("place", "voiced", "voice_follows", "after_pause"):
        probabilities = getattr(model, name).probabilities(excerpt, bursts, vowels)
        assert probabilities.ravel() == pytest.approx(expected[name], abs=1e-3), name


def test_an_adapted_vot_model_keeps_the_users_machine_and_shifts(open_model):
    model, excerpt, expected = open_model("adapted", load_model)
    assert len(model.onset.cascades) == 2
    assert model.burst_shift_ms == expected["burst_shift_ms"]
    times, _ = model.onset.find(excerpt, np.array(expected["bursts"]))
    assert times == pytest.approx(expected["onset"], abs=0.02)


@pytest.mark.parametrize("name", ["vot", "adapted"])
def test_released_models_measure_the_t_of_table(folder, name):
    models = {"model": folder / f"{name}.model", "detector": folder / "points.model"}
    stops = plosive.measure(folder / "speech.wav", **models)
    (stop,) = (stop for stop in stops if abs(stop.burst - 0.455) < 0.01)
    assert stop.vot_ms == pytest.approx(57, abs=8)


def test_a_released_span_detector_finds_the_vowel_after_it(folder):
    spans = plosive.detect(folder / "speech.wav", model=folder / "spans.model")
    assert [span.event for span in spans if span.start < 0.57 < span.end] == ["vowel"]


def test_an_adapted_model_of_format_2_runs_on_the_encoder_that_it_carries(tmp_path):
    """That encoder is a few random weights, which keeps the file small."""
    expected = json.loads((HERE / "2/speech.decisions.json").read_text())["adapted"]
    released, samples = HERE / "2/adapted.model", read_audio(HERE / "1/speech.wav")[0]
    write_model(tmp_path / "again", load_model(released).to_file())
    for model in map(load_model, (released, tmp_path / "again")):
        assert (len(model.onset.cascades), model.burst_shift_ms) == (2, expected["burst_shift_ms"])
        for name in ("onset", "closure", "prevoicing", "vowel_end"):
            anchors = np.array(expected["vowels" if name == "vowel_end" else "bursts"])
            times, _ = getattr(model, name).find(Excerpt(samples, model.representation), anchors)
            assert times == pytest.approx(expected[name], abs=0.02), name
    stops = plosive.measure(HERE / "1/speech.wav", model=released)
    assert [stop for stop in stops if abs(stop.burst - 0.455) < 0.01]
