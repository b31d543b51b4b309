import csv
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from spliced_examples import trains
from synthesis import syllable

import plosive
from plosive.detection.stream import resample
from plosive.io.textgrid import format_textgrid, read_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.measures.acoustics import burst_spectrum, first_pitch
from plosive.measures.meter import load_meter
from plosive.measures.stop import Marked
from plosive.speech.audio import Samples

RATE = 16_000


def rows(result):
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def with_tiers(example, folder, *tiers):
    audio = shutil.copy(example, folder / "a.wav")
    grid = format_textgrid(Annotation(tiers, 0, max(tier.marks[-1].end for tier in tiers)))
    (folder / "a.TextGrid").write_text(grid, "utf-8")
    return audio


@pytest.fixture(scope="module")
def clear(example):
    """The stops of the example that are surest, in order of time."""
    return [stop for stop in plosive.measure(example) if stop.probability > 0.9 and stop.vot_ms]


@pytest.mark.parametrize(("lag", "lead"), [(15, 0), (70, 0), (10, 90)])
def test_signed_vot_of_syllables_whose_vot_is_known(lag, lead):
    rng, errors = np.random.default_rng(7), []
    for _ in range(15):
        made = syllable(rng, lag_ms=lag, lead_ms=lead, pause=True)
        for stop in plosive.measure(made.samples, sample_rate=RATE):
            if abs(1000 * stop.burst - made.stops[0].burst) < 10 and stop.vot_ms is not None:
                errors.append(stop.vot_ms - (-lead or lag))
    assert len(errors) >= 10
    assert np.median(np.abs(errors)) < 5


def test_level_centre_and_pitch_of_tones():
    time, at = np.arange(RATE) / RATE, np.array([500.0])
    level, centre = burst_spectrum(0.1 * np.sin(2 * np.pi * 3000 * time), at, at + 50)
    assert (level[0], centre[0]) == pytest.approx((-23, 3000), rel=0.01)
    assert first_pitch(time * 140 % 1, at)[0] == pytest.approx(140, rel=0.01)


@pytest.mark.parametrize("hertz", [50, 62, 66, 140, 300, 520, 800])
def test_pitch_from_the_lowest_voice_to_the_highest(hertz):
    time, harmonics = np.arange(RATE)[:, None] / RATE, hertz * np.arange(1, 4000 // hertz)
    formant = 1 / np.hypot(1, (harmonics - 700) / 150)
    for voice in (time[:, 0] * hertz % 1, np.sin(2 * np.pi * harmonics * time) @ formant):
        assert first_pitch(voice, np.array([500.0, 507.0])) == pytest.approx(hertz, rel=0.01)


def test_a_recording_with_no_sound_above_4_khz_says_which_columns_that_changes(speech):
    narrow = resample(speech[0], RATE, 8000)
    for samples, rate in ((narrow, 8000), (resample(narrow, 8000, 44_100), 44_100)):
        notes = [stop.note for stop in plosive.measure(samples, sample_rate=rate)]
        assert notes
        assert all("burst_centre_hz and place lack the sound above 4 kHz" in note for note in notes)
    assert not any("4 kHz" in stop.note for stop in plosive.measure(speech[0], sample_rate=RATE))


def test_every_burst_of_detect_has_a_row_and_every_gap_a_reason(speech):
    # The last word comes again after a pause, and so has no closure.
    samples = np.concatenate([speech[0], np.zeros(RATE), speech[0][round(3.1 * RATE) :]])
    stops = plosive.measure(samples, sample_rate=RATE)
    clicks = [event.start + 0.0015 for event in plosive.detect(samples, sample_rate=RATE)]
    assert [stop.burst for stop in stops] == pytest.approx(clicks)
    options = {"sample_rate": RATE, "threshold": 0.6}
    assert len(plosive.measure(samples, **options)) == len(plosive.detect(samples, **options)) < 12
    assert any(stop.closure_ms is None for stop in stops)
    for stop in stops:
        assert (stop.vot_ms is None) == ("no VOT" in stop.note)
        assert (stop.closure_ms is None) == ("no closure" in stop.note)
        if stop.vot_ms is not None:
            assert stop.vot_ms == pytest.approx(1000 * (stop.voicing_onset - stop.burst))


def test_an_alignment_gives_one_row_for_each_stop_token(example, clear, tmp_path):
    edges = clear[1].burst + np.array([-0.09, -0.05, 0.04, 0.1, 0.13, 0.15])
    phones = map(Mark, edges, edges[1:], ["AH0", "T", "EY1", "D", "AH0"])
    word = Mark(edges[0], edges[-1], "[ta]")
    audio = with_tiers(example, tmp_path, Tier("words", (word,)), Tier("phones", tuple(phones)))
    found, absent = plosive.measure(audio, tier="phones")
    assert (found.phone, found.previous, found.next, found.word) == ("T", "AH0", "EY1", "[ta]")
    assert found.burst == clear[1].burst
    assert (absent.phone, absent.burst) == ("D", None)
    assert absent.note == "no burst; the sound does not fit the label"


def test_rough_windows_may_overlap_or_run_past_the_end(example, clear, tmp_path):
    burst = clear[1].burst
    windows = [(burst - 0.05, burst + 0.05), (burst + 0.04, burst + 0.08), (clear[-1].burst, 99)]
    audio = shutil.copy(example, tmp_path / "a.wav")
    (tmp_path / "a.txt").write_text("".join(f"{a}\t{b}\twindow\n" for a, b in windows))
    first, second, last = plosive.measure(audio, tier="labels")
    assert (first.burst, second.burst) == (burst, None)
    assert "overlaps" in first.note
    assert "past the end" in last.note


def test_windows_may_come_seven_a_second_or_lie_inside_one_another(tmp_path):
    times = 0.5 + np.arange(60) / 7
    soundfile.write(tmp_path / "a.wav", trains((["ta"] * 60, times)), RATE)
    windows = [(0.4, 1.2), *((time - 0.03, time + 0.06) for time in times[3:])]
    (tmp_path / "a.txt").write_text("".join(f"{a}\t{b}\twindow\n" for a, b in windows))
    outer, *rows = plosive.measure(tmp_path / "a.wav", tier="labels")
    assert [row.burst for row in rows] == pytest.approx(times[3:], abs=0.01)
    assert "window holds 5 stops" in outer.note


def test_marks_that_lie_in_one_frame_all_get_their_rows(speech):
    marks = [Marked(0.499, 0.44), Marked(0.502, 0.556), Marked(0.51, np.nan), Marked(0.52, np.nan)]
    rows = load_meter().measure_marked(Samples(*speech), [(mark, None) for mark in marks])
    assert [(row.burst, row.vot_ms) for row in rows] == [
        (0.499, -59),
        (0.502, 54),
        (0.51, None),
        (0.52, None),
    ]


def test_corrections_in_praat_are_taken_as_they_are_and_never_lost(run, example, tmp_path):
    audio = with_tiers(example, tmp_path, Tier("mine", (Mark(0.5, 1.5, 'say "tü"'),)))
    before = rows(run("measure", audio))
    write = ("measure", audio, "--format", "textgrid", "-o", f"{tmp_path}/grids/")
    assert run(*write).returncode == 0
    path = tmp_path / "grids" / "a.TextGrid"
    parselmouth = pytest.importorskip("parselmouth")
    grid, call = parselmouth.read(str(path)), parselmouth.praat.call
    names = [call(grid, "Get tier name", n + 1) for n in range(call(grid, "Get number of tiers"))]
    assert names[:4] == ["mine", "plosive-vot", "plosive-burst", "plosive-record"]
    again = ("measure", audio, "--annotations", tmp_path / "grids")
    assert [row["vot_ms"] for row in rows(run(*again))] == [row["vot_ms"] for row in before]

    onset = call(grid, "Get end time of interval", 2, 2)
    call(grid, "Insert boundary", 2, onset + 0.0123)
    call(grid, "Remove boundary at time", 2, onset)
    grid.save(str(path))
    edited = path.read_bytes()
    first, *others = rows(run(*again))
    assert float(first["vot_ms"]) == pytest.approx(float(before[0]["vot_ms"]) + 12.3)
    assert first["note"].startswith("corrected")
    assert not any("corrected" in row["note"] for row in others)
    run(*write, "--threshold", "0.9")
    assert path.read_bytes() == edited


def test_a_negative_vot_stays_a_number_and_a_formula_stays_text(run, example, clear, tmp_path):
    burst = clear[1].burst
    window, mark = Mark(burst - 0.05, burst + 0.05, "=A1"), Mark(burst - 0.06, burst, "neg")
    audio = with_tiers(example, tmp_path, Tier("w", (window,)), Tier("plosive-vot", (mark,)))
    (row,) = rows(run("measure", audio, "--tier", "w"))
    assert (row["vot_ms"], row["phone"]) == ("-60.0", "'=A1")


def test_a_missing_tier_lists_those_present(run, marked):
    result = run("measure", marked / "s0" / "a.wav", "--tier", "phones")
    assert result.returncode == 1
    assert "no tier 'phones'; tiers present: 'bursts', 'vot'" in result.stderr


def test_adapting_learns_where_one_user_puts_the_marks(marked, unheard, tmp_path):
    for corpus in (marked, unheard):
        for path in shutil.copytree(corpus, tmp_path / corpus.name).rglob("*.TextGrid"):
            grid = read_textgrid(path)
            late = tuple(
                Mark(m.start + 0.004, m.end + 0.016, m.label)
                for m in grid.tier("vot").marks
                if m.label
            )
            path.write_text(format_textgrid(replace(grid, tiers=(Tier("vot", late),))))
    plosive.train(tmp_path / marked.name, tmp_path / "m", recipe="vot")
    bundled, adapted = (
        plosive.evaluate(tmp_path / unheard.name, events="vot", model=model)["vot"]
        for model in (None, tmp_path / "m")
    )
    assert bundled["vot_bias_ms"] < -8
    assert abs(adapted["vot_bias_ms"]) < 3
    assert abs(adapted["burst_bias_ms"]) < 1
    assert adapted["vot_within_5_ms"] > bundled["vot_within_5_ms"] + 0.4


def test_real_prevoicing_is_negative(data):
    clips = sorted((data / "vot-prevoiced").glob("*.wav"))
    negative = [any((stop.vot_ms or 0) < 0 for stop in plosive.measure(clip)) for clip in clips]
    assert np.mean(negative) >= 0.7


def test_real_sentences_against_their_authors_marks(data):
    with (data / "vot-sentences" / "stops.tsv").open() as file:
        tokens = [row for row in csv.DictReader(file, delimiter="\t") if row["speaker"] == "1054"]
    errors = []
    for token in tokens:
        burst, onset = float(token["burst_s"]), float(token["voicing_s"])
        stops = plosive.measure(data / "vot-sentences" / token["file"])
        stop = min(stops, key=lambda stop: abs(stop.burst - burst))
        errors.append([1000 * (stop.burst - burst), (stop.vot_ms or 999) - 1000 * (onset - burst)])
    bursts, vots = np.abs(errors).T
    assert len(tokens) == 70
    assert np.sum(bursts <= 5) >= 68
    assert np.sum(vots <= 5) >= 50
    assert np.sum(vots <= 10) >= 58
