import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import soundfile

import plosive
from plosive.batch.jobs import MeasureJob
from plosive.io.audio import read_audio
from plosive.io.finding import AudioFile
from plosive.measures.close_ups import close_ups
from plosive.measures.stop import Detail, Stop
from plosive.plots.stops import draw_close_ups
from plosive.studies.options import MeasureOptions

pytest.importorskip("parselmouth")


@pytest.fixture
def words(example, tmp_path):
    """A folder with a file for each of six words."""
    samples, rate = read_audio(example.with_name("words.flac"))
    for n, stop in enumerate(plosive.measure(samples, sample_rate=rate, initial=True)):
        piece = samples[round((stop.start - 0.1) * rate) : round((stop.end + 0.1) * rate)]
        soundfile.write(tmp_path / f"{n}.wav", piece, rate)
    return tmp_path


@pytest.mark.parametrize(
    ("options", "last"),
    [
        ({}, "vowel_error_ms"),
        ({"sounds": "fricatives"}, "frication_peak_hz"),
        ({"cues": True}, "cpp_half_db"),
    ],
)
def test_a_table_has_only_the_columns_that_were_asked_for(example, options, last):
    columns = [column.name for column in MeasureJob(MeasureOptions(**options)).columns()]
    assert list(plosive.measure(example, **options).to_pandas().columns) == columns
    assert columns[-1] == last


def test_a_user_s_column_keeps_a_name_that_ours_has_too(example, tmp_path):
    (metadata := tmp_path / "m.csv").write_text("file,manner,Take\nspeech,slow,b\n")
    options = {"metadata": metadata, "sounds": "stops"}
    job = MeasureJob(MeasureOptions(**options))
    names = [column.name for column in job.columns()]
    table = plosive.measure(example, **options).to_pandas()
    assert list(table.columns) == names
    assert "plosive_take" in names
    written = dict(zip(names, job.rows(AudioFile(str(example), Path()))[0], strict=True))
    for row in (written, table.iloc[0]):
        assert (row["manner"], row["plosive_manner"], row["Take"]) == ("slow", "stop", "b")


def test_each_kind_of_sound_has_its_own_cues(example):
    rows = plosive.measure(example, align=True, language="en", sounds="stops,fricatives", cues=True)
    t, s = (next(row for row in rows if row.phone == phone) for phone in "TS")
    assert (s.manner, s.vot_ms, s.burst_skew, s.f0_start_hz) == ("fricative", None, None, None)
    assert s.frication_centre_hz > 5000
    assert s.frication_voiced < 0.4
    assert (t.frication_ms, t.silence_ms, t.release_ms) == (None, 0, t.lag_ms)
    assert t.closure_dip_db > 20
    assert t.f2_half_hz > 2200


def test_one_word_files_share_their_speaker_s_median(words):
    medians = {row.speaker_f0_hz for row in plosive.measure(words, cues=True, initial=True)}
    (alone,) = plosive.measure(words / "0.wav", cues=True, initial=True)
    assert medians == {alone.speaker_f0_hz}
    assert alone.f0_half_st == pytest.approx(12 * np.log2(alone.f0_half_hz / medians.pop()))


def test_a_lone_word_has_no_semitones_and_says_why(words):
    samples, rate = read_audio(words / "2.wav")
    (row,) = plosive.measure(samples, sample_rate=rate, cues=True, initial=True)
    assert row.f0_half_hz > 150
    assert row.f0_half_st is None
    assert "no semitones" in row.note


def test_two_voices_in_one_folder_are_pooled_only_as_the_metadata_says(words):
    lines = ["file,speaker"]
    for n in range(6):
        samples, rate = read_audio(words / f"{n}.wav")
        soundfile.write(words / f"low{n}.wav", samples, rate // 2)
        lines += [f"{n},high", f"low{n},low"]
    (words / "who.csv").write_text("\n".join(lines))
    (words / "broken.wav").write_text("no audio")
    options = {"cues": True, "initial": True}
    assert plosive.measure(words / "2.wav", **options)[0].speaker_f0_hz is None
    high, low = (
        plosive.measure(words / name, metadata=words / "who.csv", **options)[0].speaker_f0_hz
        for name in ("0.wav", "low0.wav")
    )
    assert high / low == pytest.approx(2, rel=0.1)


def test_only_the_cues_need_parselmouth(example):
    program = f"""
import sys, plosive
sys.modules["parselmouth"] = None
plosive.measure({str(example)!r})
assert not any(".cues" in name for name in sys.modules)
assert plosive.measure({str(example)!r}, sounds="fricatives")[0].frication_centre_hz
assert "scipy" not in sys.modules
plosive.measure({str(example)!r}, cues=True)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "plosive[cues]"' in result.stderr.splitlines()[-1]


def test_a_close_up_holds_a_long_lead_on_one_time_axis(example):
    stop = Stop(burst=1.0, voicing_onset=0.7, vot_ms=-300.0, lag_ms=10.0)
    figure = draw_close_ups(close_ups(example, [stop], "1", None), "", Detail.CUES)
    ((start, end),) = {axes.get_xlim() for axes in figure.axes}
    assert start < 0.7 < 1.2 < end


def test_the_manual_defines_every_cue():
    manual = (Path(__file__).parents[2] / "docs" / "cues.md").read_text("utf-8")
    for name in (own.name for own in fields(Stop) if own.metadata.get("detail")):
        assert f"`{re.sub('_(third|half)_', '_start_', name)}`" in manual
