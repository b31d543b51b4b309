import csv
import shutil
from pathlib import Path

import pytest

import plosive
from plosive import PlosiveError, Stop
from plosive.studies.user_tables import read_metadata, with_metadata


@pytest.fixture
def join(tmp_path):
    def joined(text, path, speaker=None):
        (tmp_path / "m.csv").write_text(text, "utf-8")
        table = read_metadata(tmp_path / "m.csv", ["word"])
        stop = Stop(speaker=speaker or Path(path).parent.name)
        return with_metadata([stop], table, Path(path))[0]

    return joined


@pytest.mark.parametrize("name", ["s1/a.wav", "a.wav", "A", "./c/s1/a", "S1\\a.WAV", "/c/s1/a.wav"])
def test_a_file_is_named_by_any_end_of_its_path(join, name):
    assert join(f"file,x\nb.wav,no\n{name},yes\n", "/c/s1/a.wav").metadata == {"x": "yes"}


def test_the_longest_name_wins_and_part_of_a_name_is_none(join):
    table = "file,x\na.wav,any\ns1/a.wav,own\n1/a.wav,part\n"
    assert join(table, "/c/s1/a.wav").metadata == {"x": "own"}
    assert join(table, "/c/s11/a.wav").metadata == {"x": "any"}
    assert join(table, "/c/s1/ba.wav").metadata == {"x": None}


def test_a_table_with_both_keys_names_the_speaker_of_a_flat_folder(join):
    stop = join("File;Participant;Word;note;rate\na;Anna;tea;hoarse;3,5\n", "/all/a.wav")
    assert (stop.speaker, stop.word, stop.note) == ("Anna", "tea", "")
    assert stop.metadata == {"user_note": "hoarse", "rate": "3.5"}


def test_a_speaker_of_a_tier_never_gets_another_s_row(join):
    stop = join("file,speaker,age\na,Anna,30\n", "/all/a.wav", speaker="Bob")
    assert (stop.speaker, stop.metadata) == ("Bob", {"age": None})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,age\ns1,3\n", "needs a column 'file' or 'speaker'"),
        ("speaker,age\ns1,3\nS1,4\n", "lines 2 and 3 are both for 'S1'"),
        ("speaker,age\n", "no rows"),
        ("speaker,age,sex\ns1,3,f\n,4,m\n", "line 3, column 'speaker': empty"),
    ],
)
def test_a_table_that_cannot_be_joined_says_why(join, text, cause):
    with pytest.raises(PlosiveError, match=cause):
        join(text, "/c/s1/a.wav")


@pytest.fixture
def corpus(example, tmp_path):
    for speaker in ("s1", "s2"):
        (tmp_path / "c" / speaker).mkdir(parents=True)
        shutil.copy(example, tmp_path / "c" / speaker / "a.wav")
    return tmp_path / "c"


def test_what_found_no_match_is_named(run, corpus, tmp_path):
    (tmp_path / "m.csv").write_text("speaker,age,code,remark\nS1,30,007,=1+1\ns9,40,8,\n")
    result = run("measure", corpus, "--metadata", tmp_path / "m.csv")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert list(rows[0])[-3:] == ["age", "code", "remark"]
    assert {(r["speaker"], r["age"], r["remark"]) for r in rows} == {
        ("s1", "30", "'=1+1"),
        ("s2", "", ""),
    }
    assert "no row for 1 speaker: s2" in result.stderr
    assert "no recording for 1 name: s9" in result.stderr
    with pytest.warns(UserWarning, match="no r"):
        table = plosive.measure(corpus, metadata=tmp_path / "m.csv").to_pandas()
    assert (table.age[0], table.code[0]) == (30, "007")
    refused = run("measure", corpus, "--metadata", tmp_path / "m.csv", "-o", tmp_path / "m.csv")
    assert "is an input" in refused.stderr


def test_one_speaker_s_row_is_not_given_to_another_s_file(corpus, tmp_path):
    (tmp_path / "m.csv").write_text("file,speaker\na.wav,Anna\n")
    with pytest.raises(PlosiveError, match="fits several recordings"):
        plosive.measure(corpus, metadata=tmp_path / "m.csv")
