"""Durations that are known because they were spliced, and rows that say when they may be wrong."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from spliced_examples import RATE, WORDS, laid_out, piece

import plosive
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier

TEXT = "Pick a table by the door, and keep two cups of good tea."
# In the example: the bursts of the t in "table" and of the k in "cups", and the vowel before that.
T, K, END_OF_TWO = 0.456, 2.413, 2.355


def noise_like(model, seconds, seed=0):
    count = round(seconds * RATE)
    shape = np.convolve(abs(np.fft.rfft(model * np.hanning(len(model)))), np.ones(3), "same")
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=count))
    noise = np.fft.irfft(
        spectrum
        * np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(shape)), shape),
        count,
    )
    return noise * model.std() / noise.std()


def drawn_out(samples, time, seconds):
    """With more of the noise that lies just before a time."""
    at = round(time * RATE)
    return np.insert(samples, at, noise_like(samples[at - 192 : at], seconds))


def row_at(samples, time, **options):
    rows = plosive.measure(samples, sample_rate=RATE, **options)
    (row,) = (row for row in rows if row.burst and abs(row.burst - time) < 0.01)
    return row


@pytest.mark.parametrize("initial", [False, True])
@pytest.mark.parametrize("longer", [0.15, 0.29])
def test_a_very_long_lag(longer, initial):
    word = laid_out([piece(*WORDS["tea"])], [0.5])
    expected = row_at(word, 0.5).vot_ms + 1000 * longer
    assert row_at(drawn_out(word, 0.57, longer), 0.5, initial=initial).vot_ms == pytest.approx(
        expected, abs=10
    )


def test_the_closure_of_a_geminate(speech):
    expected = row_at(speech[0], K).closure_ms + 130
    assert row_at(drawn_out(speech[0], K - 0.012, 0.13), K + 0.13).closure_ms == pytest.approx(
        expected, abs=15
    )


def test_preaspiration_is_neither_vowel_nor_closure(speech):
    at = round(END_OF_TWO * RATE)
    breath = 0.5 * noise_like(speech[0][round(2.44 * RATE) :][:256], 0.06)
    samples = np.insert(speech[0], at, breath)
    assert row_at(samples, K + 0.06).closure_ms == pytest.approx(
        row_at(speech[0], K).closure_ms, abs=20
    )
    assert row_at(samples, 2.204).vowel_ms == pytest.approx(
        row_at(speech[0], 2.204).vowel_ms, abs=20
    )


def test_noise_widens_the_errors_enough_to_cover_what_it_changes(speech):
    rng, clean = np.random.default_rng(0), plosive.measure(speech[0], sample_rate=RATE)
    pairs = []
    for _ in range(4):
        noisy = speech[0] + rng.normal(0, speech[0].std() / 3, len(speech[0]))
        rows = plosive.measure(noisy, sample_rate=RATE)
        pairs += [
            (a, b)
            for a in clean
            for b in rows
            if abs(a.burst - b.burst) < 0.02 and a.vot_ms and b.vot_ms
        ]
    assert len(pairs) > 20
    assert np.mean([b.vot_error_ms > a.vot_error_ms for a, b in pairs]) > 0.8
    assert np.mean([b.confidence < a.confidence for a, b in pairs]) > 0.8
    assert np.mean([abs(a.vot_ms - b.vot_ms) <= b.vot_error_ms for a, b in pairs]) > 0.85
    for row in clean:
        for name in ("vot", "closure", "vowel"):
            assert (getattr(row, f"{name}_ms") is None) == (
                getattr(row, f"{name}_error_ms") is None
            )


@pytest.fixture(scope="module")
def phones(example):
    return [
        Mark(own.start, own.end, own.phone)
        for own in plosive.align(example, text=TEXT, language="en")
    ]


def along(samples, marks, folder):
    soundfile.write(folder / "a.wav", samples, RATE)
    grid = Annotation((Tier("phones", tuple(marks)),), 0, len(samples) / RATE)
    (folder / "a.TextGrid").write_text(format_textgrid(grid), "utf-8")
    return plosive.measure(folder / "a.wav", tier="phones")


@pytest.mark.parametrize(("shift", "said"), [(-1.0, "1.00 s too early"), (0.3, "0.30 s too late")])
def test_labels_that_lie_off_their_sound_are_refused(speech, phones, tmp_path, shift, said):
    moved = [Mark(m.start + 1 + shift, m.end + 1 + shift, m.label) for m in phones]
    with pytest.raises(
        plosive.PlosiveError, match=f"a.TextGrid: the labels do not fit.*{said[:3]}.*{said[7:]}"
    ):
        along(np.pad(speech[0], RATE), moved, tmp_path)


def test_a_token_whose_sound_is_not_its_label_is_noted_and_distrusted(speech, phones, tmp_path):
    right = along(speech[0], phones, tmp_path)
    assert not any("does not fit" in row.note for row in right)
    wrong = [replace(m, label="S") if m.label == "EY1" else m for m in phones]
    (row,) = (row for row in along(speech[0], wrong, tmp_path) if row.next == "S" and row.start < 1)
    assert "the sound does not fit the label" in row.note
    assert row.confidence < 0.3


def test_a_gap_with_no_label_is_not_taken_for_a_pause(speech, tmp_path):
    alone, free = along(speech[0], [Mark(0.78, 0.85, "B")], tmp_path)[0], row_at(speech[0], 0.8425)
    assert (alone.vot_ms, alone.closure_ms) == pytest.approx((free.vot_ms, free.closure_ms), abs=5)
    assert alone.vot_ms > 0
