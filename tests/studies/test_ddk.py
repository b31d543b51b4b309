import csv
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from spliced_examples import RATE, WORDS, trains, word_list

import plosive
from plosive import PlosiveError, Syllable
from plosive.io.textgrid import format_textgrid, read_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.files import read_marks
from plosive.studies.ddk_rows import train_row

STEADY = (["ta"] * 12, 0.5 + np.arange(12) / 5)
SLOWING = (["pa", "ta", "ka"] * 5, 4 + np.linspace(0.15, 0.2, 15).cumsum())


def ddk(samples, **options):
    return plosive.ddk(samples, sample_rate=RATE, **options)


def test_trains_are_found_between_sentences_and_measured(speech):
    sentence = speech[0]
    steady, slowing = ddk(np.concatenate([sentence, trains(STEADY, SLOWING), sentence]))
    assert (steady.syllables, steady.sequence) == (12, "ta")
    assert steady.start == pytest.approx(len(sentence) / RATE + 0.5, abs=0.015)
    assert steady.rate_hz == pytest.approx(5, abs=0.05)
    assert steady.interval_cv < 0.05
    assert steady.vot_mean_ms == pytest.approx(57, abs=12)
    assert steady.vowel_mean_ms == pytest.approx(72, abs=25)
    assert slowing.syllables == 15
    assert slowing.rate_change_hz == pytest.approx(1 / 0.2 - 1 / 0.154, abs=0.6)


def test_a_syllable_with_no_burst_counts_by_its_vowel():
    samples = trains(STEADY)
    for burst in STEADY[1][::3]:
        first = round((burst - 0.02) * RATE)
        samples[first : first + 1600] *= np.clip(np.linspace(-3, 1, 1600), 0, 1)
    (train,) = ddk(samples, threshold=0.5)
    assert train.syllables == 12
    assert train.no_burst >= 2
    assert train.rate_hz == pytest.approx(5, abs=0.15)


def test_an_uneven_train_that_fades_is_still_one_train():
    samples = trains((["ta"] * 16, 0.3 + np.random.default_rng(1).uniform(0.2, 0.45, 16).cumsum()))
    (train,) = ddk(samples * np.geomspace(1, 0.1, len(samples)))
    assert train.syllables == 16
    assert train.interval_cv > 0.15


def test_a_recording_with_no_train_says_so(run, example):
    result = run("ddk", example)
    assert result.returncode == 1
    assert "speech.wav: found no train" in result.stderr
    for samples in (np.zeros(RATE), np.zeros(3), word_list(list(WORDS))):
        with pytest.raises(PlosiveError, match="found no train"):
            ddk(samples)


def test_a_window_vouches_for_a_short_train(tmp_path):
    tier = Tier("window", (Mark(0.4, 1.2, "x"),))
    (tmp_path / "a.TextGrid").write_text(format_textgrid(Annotation((tier,), 0, 1.5)))
    samples = trains((["ta"] * 3, [0.5, 0.7, 0.9]))
    assert ddk(samples, annotation=tmp_path / "a.TextGrid", tier="window")[0].syllables == 3


@pytest.mark.parametrize(
    ("said", "sequence"),
    [
        ("ka " * 8, "ka"),
        ("ta ka pa " * 4, "pa-ta-ka"),
        ("pa ta ka pa ta ka pa ka pa ta ka pa ta ka", "pa-ta-ka"),
        ("pa ka ta " * 5, "pa-ka-ta"),
        ("ta ka " * 8, "ta-ka"),
    ],
)
def test_the_sequence_is_named_and_survives_a_slip(said, sequence):
    names = said.split()
    samples = trains((names, 0.5 + np.arange(len(names)) / 5))
    assert [train.sequence for train in ddk(samples)] == [sequence]
    assert [row.label for row in ddk(samples, syllables=True)] == names


def test_three_trains_of_which_two_sound_alike_are_the_three_tasks():
    said = (["ta"] * 8, ["ta"] * 8, ["ka"] * 8)
    samples = trains(*((own, 0.5 + 3 * n + np.arange(8) / 5) for n, own in enumerate(said)))
    with pytest.warns(UserWarning, match="two trains sound alike"):
        assert [train.sequence for train in ddk(samples)] == ["pa", "ta", "ka"]
    assert [train.sequence for train in ddk(samples[: 6 * RATE])] == ["ta", "ta"]


def test_the_statistics_of_a_train():
    cells = zip([None, 100, 150, 200], [10, 20, None, 30], strict=True)
    rows = [
        Syllable(train=1, syllable=1, label="pa", interval_ms=interval, vot_ms=vot, burst=vot)
        for interval, vot in cells
    ]
    train = train_row("pa", rows)
    assert (train.rate_hz, train.interval_cv) == pytest.approx((1000 / 150, 1 / 3))
    assert (train.rate_change_hz, train.vot_mean_ms, train.vot_sd_ms) == pytest.approx((-5, 20, 10))
    assert (train.syllables, train.no_burst, train.vowel_mean_ms) == (4, 1, None)


def test_the_correction_loop(run, tmp_path):
    soundfile.write(tmp_path / "a.wav", trains(STEADY, SLOWING), RATE)
    first = run("ddk", "a.wav", "--plot", "a.svg", cwd=tmp_path).stdout
    assert first.startswith("file,train,start,end,syllables,rate_hz,")
    assert "Train 2: 15 syllables" in (tmp_path / "a.svg").read_text("utf-8")
    run("ddk", "a.wav", "--format", "textgrid", "-o", "grids/", cwd=tmp_path)
    assert run("ddk", "a.wav", "--annotations", "grids", cwd=tmp_path).stdout == first

    path = tmp_path / "grids/a.TextGrid"
    grid = read_marks(path)
    grid.save(grid.stops[1].move(0.7, 0.73), grid.stops[2].exclude())
    annotation = read_textgrid(path)
    windows, syllables, *ours = annotation.tiers
    one, _ = (mark for mark in windows.marks if mark.label)
    kept = [mark for mark in syllables.marks if mark.label]
    kept[1] = replace(kept[1], end=0.83)
    tiers = (
        replace(windows, marks=(replace(one, label="da"),)),
        replace(syllables, marks=(*kept[:11], *kept[12:])),
    )
    path.write_text(format_textgrid(replace(annotation, tiers=(*tiers, *ours))), "utf-8")

    (train,) = plosive.ddk(tmp_path / "a.wav", annotation=path)
    assert (train.syllables, train.sequence, train.no_burst) == (11, "da", 0)
    table = run("ddk", "a.wav", "--annotations", "grids", "--syllables", cwd=tmp_path).stdout
    rows = list(csv.DictReader(table.splitlines()))
    assert [rows[1][name] for name in ("vot_ms", "vowel_ms")] == ["30.0", "100.0"]
    assert [row["state"] for row in rows[:3]] == ["unchecked", "corrected", "excluded"]
    assert float(rows[3]["interval_ms"]) == pytest.approx(200, abs=15)


def test_a_real_recording(data):
    found = plosive.ddk(data / "pa-ta-ka/trains.flac")
    assert [train.syllables for train in found] == pytest.approx([15, 15, 15, 30], abs=1)
    assert [train.sequence for train in found] == ["pa", "ta", "ka", "pa-ta-ka"]
