import pytest

import plosive
from plosive._errors import PlosiveError


def table(path, header, *rows):
    path.write_text("\n".join([f"file,burst,vot_ms,phone,speaker{header}", *rows]))


def test_a_token_in_a_joint_table_and_its_own_counts_once(tmp_path):
    table(tmp_path / "a.csv", "", "a.wav,0.1,50,t,s1", "a.wav,0.9,70,t,s1")
    table(tmp_path / "b.csv", "", "a.wav,0.1,50,t,s2")
    table(tmp_path / "joint.csv", ",age", "c/s1/a.wav,0.1000,50,t,s1,7", "c/s1/a.wav,0.9,70,t,s1,7")
    with pytest.warns(UserWarning, match="2 rows repeat"):
        groups = plosive.summarize(tmp_path, by="speaker,age")
    assert [(g["speaker"], g["age"], g["tokens"]) for g in groups] == [
        ("s1", "7", 2),
        ("s2", None, 1),
    ]


def test_a_stale_table_is_named(tmp_path):
    table(tmp_path / "a.csv", "", "s1/a.wav,0.1,50,t,s1")
    table(tmp_path / "joint.csv", "", r".\s1\a.wav,0.1,62,t,Anna")
    with pytest.raises(PlosiveError, match=r"joint\.csv and .*a\.csv give different VOTs"):
        plosive.summarize(tmp_path)
