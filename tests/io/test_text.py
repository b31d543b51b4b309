import warnings

import pytest

from plosive._errors import PlosiveError, UsageError
from plosive.io.annotations import has_times, read_annotation
from plosive.io.text import decode
from plosive.studies.word_list import read_word_list

TEXTS = {"cp1250": "dół", "windows-1251": "кот", "KOI8-R": "кот", "mac-roman": "été", "gbk": "他们"}


@pytest.mark.parametrize(("encoding", "text"), TEXTS.items())
def test_a_named_encoding_settles_it_and_leaves_unicode_alone(encoding, text):
    with warnings.catch_warnings(action="error"):
        for saved_as in (encoding, "utf-8", "utf-16"):
            assert decode(text.encode(saved_as), "a", encoding) == text


def test_text_that_is_not_unicode_is_never_read_silently():
    with pytest.warns(UserWarning, match="a: its encoding is not Unicode.*--encoding"):
        assert decode("été".encode("cp1252"), "a") == "été"
    with pytest.raises(PlosiveError, match=r"another encoding.*--encoding"):
        decode("Ťava".encode("cp1250"), "a")
    with pytest.raises(UsageError, match="--encoding polish"):
        decode(b"a", "a", "polish")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 46797 She had your dark suit\n", False),
        ("1 2 3 testing", False),
        ("10 20 years ago\nwe lived\nby the sea\n", False),
        ("0 1300000 sil\n", True),
        ("1\t2\tsay it\n\\\t10\t20\n", True),
        ("0.5 0.7 say it\n1 x typo\n2 3 b\n", True),
    ],
)
def test_a_transcript_may_start_with_numbers(text, expected):
    assert has_times(text) == expected


def test_buckeyes_phones_come_with_their_words(tmp_path):
    head = "signal a\nseparator ;\nnfields 1\n#\n"
    (tmp_path / "a.phones").write_text(f"{head}  0.1 122 SIL\n  0.2 122 t; *\n  0.3 122 iy\n")
    (tmp_path / "a.words").write_text(f"{head}  0.1 122 <SIL>; S; S\n  0.3 122 tea; t iy; t iy\n")
    tiers = read_annotation(tmp_path / "a.phones").tiers
    labels = {tier.name: [mark.label for mark in tier.marks] for tier in tiers}
    assert labels == {"words": ["<SIL>", "tea"], "phones": ["SIL", "t", "iy"]}


@pytest.mark.parametrize(
    "table",
    [
        "item,target,phone\n1,tea,t\n2,key,k\n",
        "Item;Stimulus\nw01;tea\nw02;key\n",
        "item,target\n1,tea\n2a,key\n",
        "item,target\ntea,t\nkey,k\n",
    ],
)
def test_the_numbers_of_items_are_no_words(tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    assert [e.ours["word"] for e in read_word_list(tmp_path / "a.csv").entries] == ["tea", "key"]
    (tmp_path / "a.csv").write_text("item,gloss\n1,tea\n2,key\n")
    with pytest.raises(PlosiveError, match="head the column of words"):
        read_word_list(tmp_path / "a.csv")
