import math

import pytest

from plosive import PlosiveError
from plosive.decoding.transcripts import find_texts, parse_transcript, utterances_in
from plosive.io.tiers import Annotation, Mark, Tier


def said(text):
    return [(line.speaker, " ".join(line.text.split())) for line in parse_transcript(text)]


@pytest.mark.parametrize(
    "text",
    [
        "Pick a table\nby the door.\n",
        "0 46797 Pick a table by the door.\n",
        "[00:01] Pick a table (0:02) by 00:00:03 the door. #00:00:04-2#",
        "0:01\nPick a table\n\n0:02 by the door.",
    ],
)
def test_a_plain_transcript_is_one_line_without_its_stamps(text):
    assert parse_transcript(text) == [("Pick a table by the door.", 0, math.inf, None)]


@pytest.mark.parametrize(
    "text",
    [
        "Anna: Tea at 10:30?\nDr. Ben Li: Yes,\nplease.\nANNA: Good.",
        "[00:01] Anna: Tea at 10:30?\nDr. Ben Li (00:02): Yes, please.\n\nAnna:\nGood.",
        "Anna  0:01\nTea at 10:30?\n\nDr. Ben Li  0:02\nYes, please.\n\nAnna  0:04\nGood.",
        "*Anna:\tTea at 10:30?\n*Dr. Ben Li:\tYes, please.\n*Anna:\tGood.",
        "A\tAnna\t0\t1.5\tTea at 10:30?\nB\tDr. Ben Li\t2\t3\tYes, please.\nA\tAnna\t4\t5\tGood.",
    ],
)
def test_speakers_are_named(text):
    assert said(text) == [
        ("Anna", "Tea at 10:30?"),
        ("Dr. Ben Li", "Yes, please."),
        ("Anna", "Good."),
    ]


@pytest.mark.parametrize("text", ["Warning: wet floor", "He said: go.\nShe said: no."])
def test_a_colon_in_prose_names_no_speaker(text):
    assert said(text) == [(None, text.replace("\n", " "))]


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:00,500 --> 00:00:02,000\n<i>Salt</i> & tea\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\n\n3\n01:00:02,000 --> 01:00:04,250\n{\\an8}2\n\n",
        "WEBVTT\n\nNOTE by us\n\n00:00.500 --> 00:02.000 align:start\nSalt &amp; <00:01.000>tea\n\n"
        "last\n01:00:02.000 --> 01:00:04.250\n2",
        "[00:00.500 --> 00:02.000]  Salt & tea\n[01:00:02.000 --> 01:00:04.250]  2\n",
    ],
)
def test_subtitles_keep_their_times(text):
    lines = [(line.text.strip(), line.start, line.end) for line in parse_transcript(text)]
    assert lines == [("Salt & tea", 0.5, 2), ("2", 3602, 3604.25)]


@pytest.mark.parametrize("label", ["<v Anna>", "[Anna]: "])
def test_subtitles_name_speakers(label):
    assert said(f"WEBVTT\n\n00:00.000 --> 00:01.000\n{label}Tea</v>\n") == [("Anna", "Tea")]


def test_a_row_with_a_bad_time_is_named():
    with pytest.raises(PlosiveError, match=r"expected a speaker.*n/a"):
        parse_transcript("who\tfrom\tto\ttext\n" + 3 * "A\t0\t1\tTea\n" + "B\tn/a\t2\tYes\n")


def test_the_text_beside_a_recording_is_told_from_its_labels(tmp_path):
    audio = tmp_path / "a.wav"
    (tmp_path / "a.txt").write_text("0.1\t0.2\tpos\n")
    (tmp_path / "a.lab").write_text("0 1000000 sil\n1000000 2000000 t\n")
    assert find_texts(audio) == []
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\ntea\n")
    (tmp_path / "a.lab").write_text("tea")
    assert [path.name for path in find_texts(audio)] == ["a.lab", "a.srt"]
    (tmp_path / "a.txt").write_text("0 46797 Pick a table.\n")
    assert find_texts(audio)[0].name == "a.txt"


def test_a_folder_of_texts_may_mirror_the_corpus(tmp_path):
    texts = tmp_path / "texts"
    (texts / "s1").mkdir(parents=True)
    for name in ("a.txt", "s1/a.txt"):
        (texts / name).write_text("tea")
    assert find_texts(tmp_path / "c/s1/a.wav", texts) == [texts / "s1/a.txt"]
    assert find_texts(tmp_path / "c/s2/a.wav", texts) == [texts / "a.txt"]
    assert find_texts(tmp_path / "c/s1/b.wav", texts) == []


@pytest.mark.parametrize(
    ("names", "tier"),
    [
        (("Anna", "Ben"), "anna, Ben"),
        (("Anna - text", "Ben - text"), "text"),
        (("tx@Anna", "tx@Ben"), "tx"),
    ],
)
def test_tiers_give_the_utterances_of_several_speakers(names, tier):
    first = Tier(names[0], (Mark(0, 1, ""), Mark(1, 2, "Yes")))
    annotation = Annotation((first, Tier(names[1], (Mark(0.5, 1.2, "Tea?"),))), 0, 2)
    assert utterances_in(annotation, tier) == [("Tea?", 0.5, 1.2, "Ben"), ("Yes", 1, 2, "Anna")]


def test_a_tier_of_phones_is_no_text():
    annotation = Annotation((Tier("phones", (Mark(0, 1, "T"), Mark(1, 2, "IY1"))),), 0, 2)
    with pytest.raises(PlosiveError, match="holds phones"):
        utterances_in(annotation, "phones")
