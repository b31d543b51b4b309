import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from spliced_examples import RATE, WORDS, laid_out, piece, word_list

import plosive
from plosive import PlosiveError, Stop
from plosive.batch.marking import mark_corpus, measure_again, table_lines
from plosive.batch.run import Runner
from plosive.io.finding import find_audio
from plosive.io.textgrid import format_textgrid, read_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.marked import MarkedStop
from plosive.studies.options import MeasureOptions
from plosive.studies.word_list import find_parting, read_word_list

LIST = list(WORDS)
BURSTS = pytest.approx(np.arange(6) + 0.5, abs=0.015)


def initial(samples, **options):
    return plosive.measure(samples, sample_rate=RATE, initial=True, **options)


def save(path, words):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, word_list(words), RATE)
    return path


def test_each_utterance_gets_the_row_of_its_first_stop():
    rows = initial(word_list(LIST))
    assert [row.burst for row in rows] == BURSTS
    assert all(row.start < row.burst < row.end and row.vot_ms for row in rows)


def test_clicks_and_breaths_are_no_utterances_and_no_bursts():
    samples, rng = word_list(LIST), np.random.default_rng(0)
    for time in (0.2, 1.1, 2.25, 4.3):
        samples[round(time * RATE) :][:64] += rng.normal(0, 0.3, 64) * np.exp(-np.arange(64) / 12)
    samples[3 * RATE :][:4000] += rng.normal(0, 0.01, 4000) * np.hanning(4000)
    assert [row.burst for row in initial(samples)] == BURSTS


def test_a_long_list_in_digital_silence_crosses_blocks():
    samples = np.concatenate([np.pad(piece(*WORDS[word]), RATE // 4) for word in LIST * 8])
    rows = initial(samples)
    assert len(rows) == 48
    assert all(row.burst for row in rows)


def test_a_word_with_no_burst_keeps_its_row():
    vowel = piece(1.22, 1.5)
    vowel[:800] *= np.linspace(0, 1, 800) ** 2
    rows = initial(laid_out([piece(*WORDS["tea"]), vowel], [0.5, 1.5]), threshold=0.5)
    assert [row.note == "no burst" for row in rows] == [False, True]


def test_silence_has_no_utterance_and_says_so():
    with pytest.warns(UserWarning, match="found no utterance"):
        assert initial(np.zeros(RATE)) == []


@pytest.mark.parametrize(
    "text",
    [
        "pat\r\n\r\ntea, please\r\nkey\r\n",
        "# block 1\npat\ntea, please\nkey",
        'Word\n"pat"\n"tea, please"\n"key"\n',
        "List A\nn;Item\n1;pat\n2;tea, please\n3;key\n",
        "word\tx\npat\t1\ntea, please\t\nkey\t3\n",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    (tmp_path / "list.txt").write_text(text, "utf-8-sig")
    entries = read_word_list(tmp_path / "list.txt").entries
    assert [entry.ours["word"] for entry in entries] == ["pat", "tea, please", "key"]


def test_the_last_word_may_be_total(tmp_path):
    (tmp_path / "list.csv").write_text("word,block\npato,1\ntotal,2\n")
    assert len(read_word_list(tmp_path / "list.csv").entries) == 2


def test_a_table_with_no_column_of_words_is_refused(tmp_path):
    (tmp_path / "list.csv").write_text("pat,a\ntea,b\n")
    with pytest.raises(PlosiveError, match="head the column of words 'word'"):
        read_word_list(tmp_path / "list.csv")


def test_each_speaker_has_an_order_of_their_own(tmp_path):
    save(tmp_path / "s1/a.wav", ["tea", "door"])
    save(tmp_path / "s2/a.wav", ["door", "tea"])
    table = "speaker,word,phone,target\ns1,tea,t,y\ns2,door,d,n\ns1,door,d,n\ns2,tea,t,y\n"
    (tmp_path / "list.csv").write_text(table)
    rows = plosive.measure(tmp_path, words=tmp_path / "list.csv")
    assert [(r.speaker, r.word, r.phone, r.metadata["target"]) for r in rows] == [
        ("s1", "tea", "t", "y"),
        ("s1", "door", "d", "n"),
        ("s2", "door", "d", "n"),
        ("s2", "tea", "t", "y"),
    ]


def test_counts_that_differ_label_nothing_until_the_textgrid_is_corrected(run, tmp_path):
    save(tmp_path / "c/good.wav", LIST)
    save(tmp_path / "c/repeats.wav", [*LIST[:3], "keep", *LIST[3:]])
    (tmp_path / "list.txt").write_text("\n".join(LIST))
    result = run("measure", "c", "--words", "list.txt", cwd=tmp_path)
    assert result.returncode == 1
    assert "repeats.wav" not in result.stdout
    assert "7 utterances, but list.txt has 6 words; they seem to part" in result.stderr

    path = tmp_path / "c/repeats.TextGrid"
    grid = read_textgrid(path)
    marks = [mark for mark in grid.tier("utterances").marks if mark.label]
    assert [mark.label for mark in marks] == list("1234567")
    kept = Tier("utterances", (*marks[:2], *marks[3:]))
    path.write_text(format_textgrid(replace(grid, tiers=(kept,))))
    result = run("measure", "c", "--words", "list.txt", "--tier", "utterances", cwd=tmp_path)
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert (result.returncode, [row["word"] for row in rows]) == (0, LIST * 2)
    assert float(rows[8]["burst"]) == pytest.approx(3.5, abs=0.015)

    save(tmp_path / "c/repeats.wav", LIST)
    with pytest.raises(PlosiveError, match="if that was edited, delete the TextGrid"):
        plosive.measure(tmp_path / "c/repeats.wav", words=LIST)


def test_a_user_s_label_file_is_not_replaced_by_the_utterances(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audio = save(tmp_path / "s1/a.wav", LIST[:3])
    theirs = format_textgrid(Annotation((Tier("notes", (Mark(0, 1, "x"),)),), 0, 3))
    audio.with_suffix(".TextGrid").write_text(theirs)
    with pytest.raises(PlosiveError, match="--tier utterances --annotations utterances"):
        plosive.measure(audio, words=LIST)
    assert audio.with_suffix(".TextGrid").read_text() == theirs
    assert len(plosive.measure(audio, words=LIST[:3], annotations="utterances")) == 3
    assert Path("utterances/s1/a.TextGrid").is_file()


def heard(words):
    places = {"p": "labial", "t": "alveolar", "k": "velar"}
    return [
        Stop(place=places[word[0]], place_probability=0.9, start=float(n), end=n + 0.4)
        for n, word in enumerate(words)
    ]


def test_the_parting_is_where_the_reading_slipped():
    words = ["pa", "ta", "ka"] * 10
    assert find_parting(words, heard(words[:13] + words[14:]))[:2] == (13, 13)
    assert find_parting(words, heard(words[:20] + words[19:]))[:2] == (19, 20)
    assert find_parting(words, heard(words[:-2]))[1] == 28
    assert find_parting(words, heard(words)).gain < 0
    cancelling = find_parting(words, heard(words[:5] + words[6:25] + words[24:]))
    assert (cancelling.first, cancelling.gain > 4) == (5, True)


def test_a_word_of_a_tier_gives_its_first_stop_and_counts_the_others(tmp_path):
    samples = laid_out([piece(*WORDS[w]) for w in ("door", "table", "tea")], [0.5, 0.92, 2])
    tier = Tier("words", (Mark(0.45, 1.3, "door-table"), Mark(1.9, 2.4, "tea")))
    (tmp_path / "a.TextGrid").write_text(format_textgrid(Annotation((tier,), 0, 2.5)))
    options = {"sample_rate": RATE, "annotation": tmp_path / "a.TextGrid", "tier": "words"}
    first, second = plosive.measure(samples, initial=True, **options)
    assert (first.word, first.phone) == ("door-table", None)
    assert first.burst == pytest.approx(0.5, abs=0.015)
    for rows in ([first, second], plosive.measure(samples, **options)):
        assert ["window holds" in row.note for row in rows] == [True, False]


def test_corrections_stay_with_their_words_through_the_store_of_review(tmp_path):
    save(tmp_path / "c/a.wav", LIST)
    (tmp_path / "l.csv").write_text("word,n\n" + "".join(f"{w},{n}\n" for n, w in enumerate(LIST)))
    options, files = MeasureOptions(words=tmp_path / "l.csv"), find_audio(tmp_path / "c").files
    ((file, grid),) = mark_corpus(options, files, tmp_path / "grids", Runner()).items()
    assert [stop.word for stop in grid.stops] == LIST
    added = MarkedStop(number=len(LIST) + 1).move(6)
    grid = grid.save(grid.stops[1].move(1.4, 1.45), grid.stops[2].exclude(), added)
    grid = measure_again(options, file, grid).save()
    rows = list(csv.DictReader(table_lines(options, {file: grid}, Runner())))
    assert [row["word"] for row in rows] == [*LIST, ""]
    assert [row["n"] for row in rows] == [*"012345", ""]
    assert (rows[1]["vot_ms"], rows[1]["state"]) == ("50.0", "corrected")
    assert rows[2]["state"] == "excluded"
