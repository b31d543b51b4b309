import shutil
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile

import plosive
from plosive import PlosiveError
from plosive._errors import UsageError
from plosive.io.annotations import read_annotation
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.studies.aligning import AlignmentWarning
from plosive.studies.options import MeasureOptions

TEXT = "Pick a table by the door, and keep two cups of good tea."
WORDS = "pick a table by the door and keep two cups of good tea".split()  # noqa: SIM905
OTHER = "She sells seashells while the nervous women wash all year long."


@pytest.fixture
def corpus(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c").mkdir()
    shutil.copy(example, "c/a.wav")
    Path("c/a.txt").write_text(TEXT)
    return Path("c")


def words_in(grid, tier="words"):
    return [mark.label for mark in read_annotation(grid).tier(tier).marks if mark.label]


def test_the_command_writes_pairs_of_tiers_and_refuses_a_wrong_text(corpus, run):
    for name in "bc":
        shutil.copy("c/a.wav", f"c/{name}.wav")
    Path("c/b.txt").write_text(OTHER)
    result = run("align", "c", "--language", "en", "-o", "grids/")
    assert result.returncode == 1
    assert "b.wav: only" in result.stderr
    assert "c.wav: has no .txt" in result.stderr
    assert "passed over" not in result.stderr
    assert [path.name for path in Path("grids").glob("[!.]*")] == ["a.TextGrid"]
    words, phones = read_annotation("grids/a.TextGrid").tiers
    assert (words.name, phones.name) == ("words", "phones")
    assert words_in("grids/a.TextGrid") == WORDS
    assert {m.start for m in words.marks} <= {m.start for m in phones.marks}
    assert all(a.end == b.start for a, b in pairwise(phones.marks))


def test_samples_and_a_text_give_phones_in_their_words(speech):
    phones = plosive.align(speech[0], sample_rate=speech[1], text=TEXT, language="en")
    assert [p.phone for p in phones if p.word == "table"] == ["T", "EY1", "B", "AH0", "L"]
    assert all(p.word_start <= p.start < p.end <= p.word_end for p in phones)


def test_words_not_said_and_speech_with_no_text_are_reported_by_time(corpus):
    Path("c/a.txt").write_text("Pick a table by the door, and keep two cups of good tea, Sheila.")
    with pytest.warns(AlignmentWarning, match=r"not found: 'sheila' at \d\.\d s"):
        plosive.align("c/a.wav", language="en")
    Path("c/a.txt").write_text("Pick a table by the door")
    with pytest.warns(AlignmentWarning, match=r"fits badly at 1\.\d-[23]\.\d s"):
        plosive.align("c/a.wav", language="en")


def test_a_changed_text_is_aligned_again_but_an_edited_textgrid_is_kept(corpus):
    grid = Path("grids/a.TextGrid")
    plosive.align("c", language="en", output="grids")
    written = grid.stat().st_mtime_ns
    plosive.align("c", language="en", output="grids")
    assert grid.stat().st_mtime_ns == written
    Path("c/a.txt").write_text(TEXT.replace("two", "2"))
    assert "2" in [phone.word for phone in plosive.align("c", language="en", output="grids")]
    edited = grid.read_text().replace('"door"', '"floor"')
    grid.write_text(edited)
    assert "floor" in [phone.word for phone in plosive.align("c", language="en", output="grids")]
    Path("c/a.txt").write_text(TEXT)
    with pytest.raises(PlosiveError, match="has been edited, so it is kept"):
        plosive.align("c", language="en", output="grids")
    assert grid.read_text() == edited


def test_guessed_words_are_listed_once_and_can_be_passed_back(corpus):
    shutil.copy("c/a.wav", "c/b.wav")
    for name in "ab":
        Path(f"c/{name}.txt").write_text(TEXT.replace("table", "taybul"))
    with pytest.warns(UserWarning, match="guessed 1 word") as given:
        plosive.align("c", language="en", output="grids")
    assert len(given) == 1
    listed = Path("grids/guessed.dict")
    assert listed.read_text().startswith("taybul\tT EY1 B ")
    listed.write_text("taybul\tT EY2 B L\n")
    Path("c/b.txt").write_text(TEXT.replace("door", "doarr"))
    with pytest.warns(UserWarning, match="guessed-2.dict"):
        phones = plosive.align("c", language="en", dictionary=listed, output="grids")
    assert [p.phone for p in phones if p.word == "taybul"] == ["T", "EY2", "B", "L"]
    assert listed.read_text() == "taybul\tT EY2 B L\n"


@pytest.mark.parametrize("source", ["labels", "tiers"])
def test_each_speaker_gets_a_pair_of_tiers(corpus, speech, source):
    samples, rate = speech
    soundfile.write("c/a.wav", np.tile(samples, 3), rate)
    length, tier = len(samples) / rate, None
    if source == "labels":
        Path("c/a.txt").write_text(f"Anna: {TEXT}\nBen: {TEXT}\nAnna: {TEXT}")
    else:
        turns = [Mark(n * length, (n + 1) * length, TEXT) for n in range(3)]
        tiers, tier = (Tier("Anna", tuple(turns[::2])), Tier("Ben", (turns[1],))), "Anna,Ben"
        Path("c/a.TextGrid").write_text(format_textgrid(Annotation(tiers, 0, 3 * length)))
    phones = plosive.align("c", tier=tier, language="en", output="grids")
    names = [tier.name for tier in read_annotation("grids/a.TextGrid").tiers]
    assert names == ["Anna - words", "Anna - phones", "Ben - words", "Ben - phones"]
    assert words_in("grids/a.TextGrid", "Anna - words") == 2 * WORDS
    assert {p.start // length for p in phones if p.speaker == "Ben"} == {1}


def test_measure_follows_corrected_tiers_and_their_copies_but_not_our_own(corpus, run):
    def words(**options):
        return {stop.word for stop in plosive.measure("c", align=True, language="en", **options)}

    plosive.align("c", language="en", output="c")
    Path("c/a.txt").write_text(TEXT.replace("two", "2"))
    assert "2" in words()
    grid = Path("c/a.TextGrid")
    grid.write_text(grid.read_text().replace('"door"', '"floor"'))
    assert {"two", "floor"} <= words()
    run("measure", "c", "--align", "--language", "en", "--format", "textgrid", "-o", "grids/")
    assert {"two", "floor"} <= words(annotations="grids")


def test_two_texts_that_differ_are_pointed_out(corpus):
    Path("c/a.srt").write_text(f"1\n00:00:00,000 --> 00:00:04,000\n{TEXT.upper()}\n")
    with warnings.catch_warnings(action="error"):
        plosive.align("c/a.wav", language="en")
    Path("c/a.txt").write_text(TEXT.replace("two", "too"))
    with pytest.warns(UserWarning, match=r"a\.srt: has other words than a\.txt"):
        plosive.align("c/a.wav", language="en")


@pytest.mark.parametrize(
    ("text", "cause"), [("... [laughs]", "no words to align"), (50 * TEXT, "650 words, too many")]
)
def test_a_text_that_cannot_be_right_is_refused(corpus, text, cause):
    with pytest.raises(PlosiveError, match=cause):
        plosive.align("c/a.wav", text=text, language="en")


def test_options_imply_others_and_are_tidied():
    options = MeasureOptions(carrier="say __, again*", sounds="Fricative, stops")
    assert (options.carrier, options.initial) == ("say _ , again *", True)
    assert options.sound_list == ("stops", "fricatives")
    assert MeasureOptions(transcript=Path("a.txt")).align


@pytest.mark.parametrize(
    "options",
    [
        {"carrier": "say it again"},
        {"carrier": "_ and _"},
        {"any_order": True},
        {"language": "en"},
        {"align": True, "words": ("tea",)},
        {"transcript": Path("a.txt"), "tier": "text"},
        {"sounds": "vowels"},
    ],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(UsageError):
        MeasureOptions(**options)
