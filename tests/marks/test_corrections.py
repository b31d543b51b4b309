import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pytest import approx

import plosive
from plosive.batch.marking import mark_corpus, measure_again, table_lines
from plosive.batch.run import Runner
from plosive.io.finding import find_audio
from plosive.io.textgrid import format_textgrid, read_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.labels.tokens import Token
from plosive.marks.files import read_marks
from plosive.marks.label_files import with_labels
from plosive.marks.marked import Edges, MarkedStop
from plosive.marks.rows import mark_of
from plosive.studies.options import MeasureOptions


@pytest.fixture(scope="module")
def clear(example):
    """Four sure stops of the example, well apart."""
    sure = [stop for stop in plosive.measure(example) if stop.probability > 0.8 and stop.vot_ms]
    return [s for s, before in zip(sure[1:], sure, strict=False) if s.burst > before.burst + 0.2][
        :4
    ]


@pytest.fixture
def audio(example, clear, tmp_path, monkeypatch):
    """corpus/s1/a.wav, whose alignment has P, B, T and B on the clear stops."""
    monkeypatch.chdir(tmp_path)
    Path("corpus/s1").mkdir(parents=True)
    phones = []
    for label, stop in zip("PBTB", clear, strict=True):
        edges = stop.burst + np.array([-0.05, 0.05, 0.12])
        phones += map(Mark, edges, edges[1:], [label, "AA1"])
    save(
        "corpus/s1/a.TextGrid", Tier("phones", tuple(phones)), end=soundfile.info(example).duration
    )
    return Path(shutil.copy(example, "corpus/s1/a.wav"))


def save(path, *tiers, start=0, end):
    Path(path).write_text(format_textgrid(Annotation(tiers, start, end)), "utf-8")


def mark(paths="corpus", **options):
    runner = Runner()
    grids = mark_corpus(MeasureOptions(**options), find_audio(paths).files, Path("grids"), runner)
    assert runner.problems.take() == []
    return next(iter(grids.values()))


def measure(audio, grid, **options):
    return plosive.measure(audio, annotation=grid.path, **options)


@pytest.mark.parametrize("tier", [None, "phones"])
def test_untouched_marks_give_the_same_rows(audio, tier):
    assert measure(audio, mark(tier=tier), tier=tier) == plosive.measure(audio, tier=tier)


def test_each_row_says_what_a_person_did(audio):
    grid = mark(tier="phones")
    p, b, t, last = grid.stops
    far = p.move(p.burst - 0.12, p.voicing_onset)
    added = MarkedStop(number=5).move(3.4, 3.42)
    grid.save(far, b.exclude(), t.accept(), last.move(None), added)
    for tier in ("phones", None):
        rows = measure(audio, grid, tier=tier)
        assert [(row.phone, row.state, row.burst, row.speaker) for row in rows] == [
            ("P", "corrected", far.burst, "s1"),
            ("B", "excluded", None, "s1"),
            ("T", "accepted", t.burst, "s1"),
            ("B", "corrected", None, "s1"),
            (None, "corrected", 3.4, "s1"),
        ]
        assert (rows[1].note, rows[3].note) == ("excluded", "corrected; no burst")


def test_a_closure_and_a_vowel_that_a_person_marked_are_those_of_the_row(audio):
    grid = mark()
    first, second = [stop for stop in grid.stops if all(stop.edges[:2]) and stop.vot_ms > 0][:2]
    moved = Edges(first.burst - 0.033, first.voicing_onset + 0.044)
    grid.save(replace(first, edges=moved), replace(second, edges=Edges()))
    rows = {row.burst: row for row in measure(audio, grid)}
    one, other = rows[first.burst], rows[second.burst]
    assert (one.state, one.closure_error_ms, one.vowel_error_ms) == ("corrected", 0, 0)
    assert (one.closure_ms, one.vowel_ms) == approx((33, 44))
    assert (other.closure_ms, other.vowel_ms, other.vot_ms) == (None, None, approx(second.vot_ms))


def test_a_vowel_that_is_corrected_in_the_alignment_is_followed(audio):
    grid = mark(tier="phones")
    phones, *ours = grid.annotation.tiers
    shorter = [replace(m, end=m.end - 0.01) if m.label == "AA1" else m for m in phones.marks]
    before = measure(audio, grid, tier="phones")[-1]
    save(grid.path, Tier("phones", tuple(shorter)), *ours, end=grid.annotation.end)
    after = measure(audio, grid, tier="phones")[-1]
    assert (after.vowel_ms, after.state) == (approx(before.vowel_ms - 10, abs=0.1), "unchecked")


def test_a_doubt_about_a_word_outlasts_measuring_again_but_not_a_new_name(audio):
    grid = mark(tier="phones")
    sure = measure(audio, grid, tier="phones")[0]
    interval = Mark(sure.start, sure.end, "P")
    token = Token(interval, (sure.start, sure.end), "P", note="word in doubt", trust=0.5)
    row = replace(sure, confidence=sure.confidence / 2, note=f"{sure.note}; word in doubt")
    grid = grid.save(replace(mark_of(row, token), number=grid.stops[0].number))
    for remeasure in (False, True):
        row = measure(audio, grid, tier="phones", remeasure=remeasure)[0]
        assert (row.confidence, "in doubt" in row.note) == (approx(sure.confidence / 2), True)
    grid.save(replace(grid.stops[0], own_word="other"))
    assert measure(audio, grid, tier="phones")[0] == replace(sure, word="other")


def test_a_fricative_keeps_its_row_and_takes_the_marks_of_a_person(data, audio):
    options = {"sounds": "stops,fricatives"}
    spoken = min(p for p in (data / "timit-sample").rglob("*") if p.name.lower() == "sa1.wav")
    grid = mark(audio := shutil.copy(spoken, "spoken.wav"), **options)
    first, second, *others = [stop for stop in grid.stops if stop.is_fricative]
    start, end = first.frication
    grid.save(
        replace(first, edges=first.edges._replace(frication_end=end - 0.02)), second.exclude()
    )
    for remeasure in (False, True):
        rows = [r for r in measure(audio, grid, remeasure=remeasure, **options) if r.burst is None]
        assert [(row.frication_start, row.frication_ms) for row in rows] == [
            (start, approx(1000 * (end - start) - 20)),
            (None, None),
            *((a, approx(1000 * (b - a))) for a, b in (stop.frication for stop in others)),
        ]
        assert (rows[0].manner, rows[0].note) == ("fricative", "corrected")
        assert rows[0].frication_centre_hz


def test_labels_changed_in_praat_reach_the_stops_and_lose_no_checked_one(audio):
    grid = mark(tier="phones")
    grid.save(*(stop.accept() for stop in grid.stops))
    text = grid.path.read_text().replace('= "P"', '= "S"').replace('= "T"', '= "CH"')
    grid.path.write_text(text)
    assert [stop.phone for stop in read_marks(grid.path).stops] == ["S", "B", "CH", "B"]
    with pytest.warns(UserWarning, match="1 checked stops have no row.*'CH'"):
        rows = measure(audio, grid, tier="phones")
    assert [row.phone for row in rows] == ["S", "B", "B"]
    assert "no token of the tier" in rows[0].note


def test_an_added_stop_is_named_by_the_speaker_who_is_talking(audio):
    alignment = read_textgrid("corpus/s1/a.TextGrid")
    marks, end = [mark for mark in alignment.tiers[0].marks if mark.label], alignment.end
    tiers = []
    for speaker, own in (("Anna", marks[:4]), ("Ben", [*marks[4:], Mark(3.35, 3.45, "CH")])):
        word = Mark(own[0].start, own[-1].end, f"by {speaker}")
        tiers += [Tier(f"{speaker} - words", (word,)), Tier(f"{speaker} - phones", tuple(own))]
    save("corpus/s1/a.TextGrid", *tiers, end=end)
    Path("speakers.csv").write_text("speaker,age\nAnna,31\nBen,64\n")
    grid = mark(tier="phones").save(MarkedStop(number=9).move(3.4, 3.42))
    row = measure(audio, grid, tier="phones", metadata="speakers.csv")[-1]
    assert (row.speaker, row.word, row.phone, row.metadata) == (
        "Ben",
        "by Ben",
        "CH",
        {"age": "64"},
    )


@pytest.mark.parametrize("tier", [None, "phones"])
def test_a_new_name_goes_into_its_tier_if_it_has_one_and_always_into_the_row(audio, tier):
    grid = mark(tier=tier)
    grid = grid.save(replace(grid.stops[0], own_phone="K", own_word="kay"))
    labels = [mark.label for mark in read_textgrid(grid.path).tier("phones").marks if mark.label]
    assert labels[0] == ("K" if tier else "P")
    row = measure(audio, grid, tier=tier)[0]
    assert (row.phone, row.word, row.state) == ("K", "kay", "unchecked")


def test_marks_written_for_some_labels_leave_the_others_to_be_measured(audio):
    grid = mark(tier="phones", labels="P,T")
    assert measure(audio, grid, tier="phones") == plosive.measure(audio, tier="phones")


@pytest.mark.parametrize("tier", [None, "phones"])
def test_a_new_model_corrects_nothing_and_moves_only_unchecked_stops(audio, tier):
    grid = mark(tier=tier)
    fresh = [stop.burst for stop in grid.stops]
    older = []  # As a model that put every mark 3 ms later would have left them.
    for stop in grid.stops:
        burst, onset = stop.burst + 0.003, stop.voicing_onset and stop.voicing_onset + 0.003
        older.append(replace(stop, burst=burst, voicing_onset=onset, measured=(burst, onset)))
    # Their numbers run against their ranks now, and one is held back.
    numbers = reversed([stop.number for stop in older])
    older = [replace(stop, number=n, held=n == 1) for stop, n in zip(older, numbers, strict=True)]
    grid = grid.save(older[0].accept(), older[1].exclude(), *older[2:])
    assert {row.state for row in measure(audio, grid, tier=tier)[2:]} == {"unchecked"}
    (file,) = find_audio(audio).files
    measure_again(MeasureOptions(tier=tier), file, grid).save()
    stops = read_marks(grid.path).stops
    assert stops[:2] == grid.stops[:2]
    assert [stop.burst for stop in stops[2:]] == fresh[2:]
    assert [(s.number, s.held) for s in stops] == [(s.number, s.held) for s in grid.stops]


def test_marks_are_refused_for_another_recording_or_channel(audio, speech):
    samples, rate = speech
    soundfile.write("two.wav", np.c_[samples, samples[::-1]], rate)
    grid = mark("two.wav", channel=1)
    assert measure(audio, grid)
    with pytest.raises(plosive.PlosiveError, match="made on channel 1, not on channel 2"):
        measure("two.wav", grid, channel=2)
    soundfile.write(audio, samples[::-1], rate)
    with pytest.raises(plosive.PlosiveError, match="do not fit"):
        measure(audio, grid)


def test_our_own_files_are_paired_beside_a_twin_and_after_a_renaming(audio, speech):
    samples, rate = speech
    soundfile.write("corpus/s1/a.flac", samples[rate:], rate)
    Path("corpus/s2").mkdir()
    soundfile.write("corpus/s2/a.wav", samples[::-1], rate)
    mark()
    Path("corpus/s2").rename("corpus/anna")
    soundfile.write("corpus/anna/new.wav", samples[:rate], rate)
    Path("grids/gone.TextGrid").touch()
    with pytest.warns(UserWarning, match=r"1 of 4 recordings.*new\.wav.* 1 label file.*gone"):
        files = with_labels(find_audio("corpus").files, "grids")
    assert [file.labels and file.labels.relative_to("grids").as_posix() for file in files] == [
        "s2/a.TextGrid",
        None,
        "s1/a.flac.TextGrid",
        "s1/a.wav.TextGrid",
    ]


def test_only_checked_marks_are_the_truth(audio):
    grid = mark(tier="phones")
    with pytest.warns(UserWarning), pytest.raises(plosive.PlosiveError, match="person accepted"):
        plosive.evaluate("corpus", events="vot", annotations="grids")
    grid.save(grid.stops[0].accept())
    with pytest.warns(UserWarning, match="3 of plosive's own VOTs were left out"):
        scores = plosive.evaluate("corpus", events="vot", annotations="grids")
    assert scores["vot"]["references"] == 1


def test_a_textgrid_with_preserved_times_is_moved_onto_its_audio(audio):
    before = [stop.burst for stop in plosive.measure(audio, tier="phones")]
    grid = read_textgrid("corpus/s1/a.TextGrid")
    later = tuple(Mark(m.start + 1.5, m.end + 1.5, m.label) for m in grid.tiers[0].marks)
    save("corpus/s1/a.TextGrid", Tier("phones", later), start=1.5, end=grid.end + 1.5)
    assert [stop.burst for stop in plosive.measure(audio, tier="phones")] == before


def test_labels_that_select_nothing_list_those_present(audio):
    with pytest.raises(plosive.PlosiveError, match=r"no label 'p'; labels present: .*'P' \(1\)"):
        plosive.measure(audio, tier="phones", labels="p")


def test_the_table_of_a_folder_is_that_of_the_command(run, audio):
    grid = mark(tier="phones")
    grid.save(grid.stops[1].exclude())
    (file,) = find_audio("corpus").files
    table = "".join(table_lines(MeasureOptions(tier="phones"), {file: grid}, Runner()))
    assert table == run("measure", "corpus", "--tier", "phones", "--annotations", "grids").stdout
    assert ",note,state,speaker,lead_ms,lag_ms," in table.splitlines()[0]


def test_measuring_again_after_a_renaming_does_not_hide_the_corrections(run, audio, speech):
    grid = mark()
    grid.save(grid.stops[0].exclude())
    Path("corpus/s1").rename("corpus/anna")
    soundfile.write("corpus/anna/a.flac", speech[0][::-1], speech[1])
    run("measure", "corpus", "--format", "textgrid", "-o", "grids")
    table = run("measure", "corpus", "--annotations", "grids")
    assert (table.stdout.count(",excluded,anna"), table.stderr.count("warning")) == (1, 0)
