"""Building a whole VOT model, as the bundled one is built, but from a few synthetic syllables."""

from dataclasses import replace

import numpy as np
import pytest
from synthesis import syllable
from vot_model import train_vot_model

import plosive
from plosive.detection.examples import Example, Truth, as_intervals
from plosive.features.tracks import bundled_representation
from plosive.io.model_file import write_model
from plosive.measures.model import PLACES
from plosive.measures.training import LabelledStop, StopExample, with_copies

RATE = 16_000


def labelled_syllable(rng, number):
    """Synthesis knows no places, so only the labels of times, voicing and pauses mean anything."""
    lead_ms = rng.uniform(40, 120) * (number % 5 == 0)
    lag_ms = rng.uniform(8, 20 if lead_ms else 100)
    example = syllable(rng, lag_ms=lag_ms, lead_ms=lead_ms, pause=number % 2 == 0)
    (stop,) = example.stops
    stop = replace(
        stop,
        vowel_end=len(example.samples) / 16 - 100,
        place=PLACES[number % 3],
        voiced=lag_ms < 35,
        voice_follows=number % 7 > 0,
    )
    return replace(example, stops=(stop,))


def frames(examples, start, end):
    """The same examples, with the span between two of each stop's times as their event."""
    spans = [
        as_intervals([(getattr(s, start), getattr(s, end)) for s in e.stops]) for e in examples
    ]
    truths = [Truth(span[np.isfinite(span).all(axis=1)]) for span in spans]
    return [Example(e.samples, truth, e.speaker) for e, truth in zip(examples, truths, strict=True)]


def test_a_small_model_is_trained_saved_and_measures_unheard_syllables(tmp_path):
    rng = np.random.default_rng(0)
    spoken = [labelled_syllable(rng, number) for number in range(120)]
    held_out = [labelled_syllable(rng, number) for number in range(40)]
    spans = frames(spoken, "prevoicing", "burst")
    model = train_vot_model(
        with_copies(spoken, 1, rng), held_out, spans, bundled_representation(), rng
    )
    write_model(tmp_path / "m", model.to_file())
    rows = []
    for number in range(20):
        example = labelled_syllable(rng, number)
        (truth,) = example.stops
        for stop in plosive.measure(example.samples, sample_rate=RATE, model=tmp_path / "m"):
            if abs(1000 * stop.burst - truth.burst) < 10 and stop.vot_ms is not None:
                onset = truth.prevoicing if truth.prevoiced else truth.vowel
                error = stop.vot_ms - (onset - truth.burst)
                voicing = (stop.voicing == "voiced") == truth.voiced
                rows.append(
                    [abs(error) < 8, voicing, (stop.closure_ms is None) == truth.after_pause]
                )
    assert len(rows) >= 16
    assert np.mean(rows, axis=0).min() >= 0.8


def test_the_labels_of_a_distorted_copy_move_with_the_sound():
    samples = np.zeros(RATE, np.float32)
    samples[[300 * 16, 700 * 16]] = 1
    example = StopExample.of(samples, [LabelledStop(burst=300, vowel=700)], "clicks")
    rng, shifted = np.random.default_rng(0), 0
    for _ in range(30):
        copy = example.distorted(rng)
        (stop,) = copy.stops
        middle = round(16 * (stop.burst + stop.vowel) / 2)
        clicks = abs(copy.samples[:middle]).argmax(), middle + abs(copy.samples[middle:]).argmax()
        assert np.divide(clicks, 16) == pytest.approx([stop.burst, stop.vowel], abs=0.5)
        assert copy.truth.events[0, 0] == pytest.approx(stop.burst)
        shifted += abs(stop.burst / stop.vowel - 3 / 7) > 0.01
    assert shifted >= 5
