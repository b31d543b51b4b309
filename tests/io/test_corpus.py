from pathlib import Path

import numpy as np
import pytest
import soundfile

from plosive._errors import PlosiveError
from plosive.io.corpus import Utterance, find_utterances
from plosive.io.tiers import Mark


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names, text="0 4000 t\n"):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return make


def labels_of(utterances):
    return {u.audio.as_posix(): u.labels.as_posix() for u in utterances}


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_the_full_timit_layout(tree, case):
    stem = case("timit/train/dr1/fcjf0/sa1")
    audio, phones = stem + case(".wav"), stem + case(".phn")
    tree(phones, stem + case(".txt"), stem + case(".wrd"))
    soundfile.write(audio, np.zeros(8000), 8000, format="NIST")
    [utterance] = find_utterances(case("timit"))
    assert utterance == Utterance(Path(audio), Path(phones), case("fcjf0"))
    assert utterance.annotation().tier("phones").marks == (Mark(0, 0.5, "t"),)


def test_stems_match_despite_case_and_form(tree):
    tree("c/Cafe\u0301.v2.wav", "c/café.v2.textgrid", "c/café.TextGrid")
    assert [u.labels.name for u in find_utterances(["c"])] == ["café.v2.textgrid"]


def test_a_transcript_is_no_label_file_and_its_audio_is_reported(tree):
    tree("c/a.wav", "c/a.txt", "c/b.wav")
    tree("c/b.lab", text="2 cats sat\n")
    with pytest.warns(UserWarning, match=r"left out 1 of 2 recordings.*b\.wav"):
        assert labels_of(find_utterances(["c"])) == {"c/a.wav": "c/a.txt"}


def test_labels_in_a_mirrored_tree(tree):
    tree("wav/s1/a.wav", "wav/s2/a.wav", "grids/s1/a.TextGrid", "grids/s2/a.TextGrid")
    expected = {"wav/s1/a.wav": "grids/s1/a.TextGrid", "wav/s2/a.wav": "grids/s2/a.TextGrid"}
    assert labels_of(find_utterances(["wav"], annotations="grids")) == expected
    [one] = find_utterances(["wav/s2/a.wav"], annotations="grids")
    assert (one.labels, one.speaker) == (Path("grids/s2/a.TextGrid"), "s2")


def test_a_flat_folder_of_labels_serves_only_stems_that_are_unique(tree):
    tree("wav/s1/a.wav", "wav/s2/a.wav", "wav/s2/b.wav", "grids/a.TextGrid", "grids/b.TextGrid")
    reports = []
    found = find_utterances(["wav"], annotations="grids", report=reports.append)
    assert labels_of(found) == {"wav/s2/b.wav": "grids/b.TextGrid"}
    assert "left out 2 of 3" in reports[0]


def test_one_speaker_never_gets_the_labels_of_another(tree):
    tree("wav/s1/a.wav", "wav/s2/b.wav", "grids/s2/a.TextGrid", "grids/s2/b.TextGrid")
    found = find_utterances(["wav"], annotations="grids", report=[].append)
    assert labels_of(found) == {"wav/s2/b.wav": "grids/s2/b.TextGrid"}


def test_what_is_no_corpus_says_what_was_expected(tree):
    tree("c/a.wav")
    with pytest.raises(PlosiveError, match=r"a\.wav: has no \.TextGrid"):
        find_utterances(["c"])
    with pytest.raises(PlosiveError, match="missing: no such file"):
        find_utterances(["c", "missing"])
    with pytest.raises(PlosiveError, match="missing: no such folder"):
        find_utterances(["c"], annotations="missing")
