import csv
import warnings

import numpy as np
import pytest
import soundfile
from spliced_examples import RATE, WORDS, laid_out, piece, word_list

import plosive
from plosive import PlosiveError
from plosive.batch.marking import mark_corpus, measure_again, table_lines
from plosive.batch.run import Runner
from plosive.io.finding import find_audio
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.marked import MarkedStop
from plosive.studies.options import MeasureOptions
from plosive.studies.word_list import read_word_list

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


def listed(said, words=LIST, **options):
    with warnings.catch_warnings(record=True, action="always") as given:
        rows = plosive.measure(word_list(said), sample_rate=RATE, words=words, **options)
    return rows, " ".join(str(warning.message) for warning in given)


def test_a_repeat_gets_a_take_of_its_own_and_a_word_not_said_a_row():
    rows, message = listed(["door", "keep", "two", "cups", "tea", "tea"])
    assert [(row.word, row.take) for row in rows] == [
        ("table", None),
        *((word, 1) for word in LIST[1:]),
        ("tea", 2),
    ]
    assert (rows[0].burst, rows[0].note) == (None, "not said")
    assert [row.burst for row in rows[1:]] == BURSTS
    assert "not said: 'table'" in message


def test_an_utterance_that_the_list_lacks_gets_no_row_and_is_counted():
    rows, message = listed(["door", "keep", "table", "cups"], words=["door", "keep", "cups"])
    assert [(row.word, round(row.burst, 1)) for row in rows] == [
        ("door", 0.5),
        ("keep", 1.5),
        ("cups", 3.5),
    ]
    assert "1 other utterance got no row, at 2.5 s" in message


def test_a_list_may_be_read_twice():
    rows, message = listed(LIST * 2)
    assert [(row.word, row.take) for row in rows] == [(w, take) for take in (1, 2) for w in LIST]
    assert not message


def test_a_phone_that_names_no_sound_of_the_word_is_only_a_label(tmp_path):
    (tmp_path / "list.csv").write_text("word,phone\ntable,th\ncups,velar\ntea,m\n")
    rows, _ = listed(["table", "cups", "tea"], words=tmp_path / "list.csv")
    assert [(r.phone, round(r.burst, 1)) for r in rows] == [("th", 0.5), ("velar", 1.5), ("m", 2.5)]
    with pytest.raises(PlosiveError, match="'r' in 'door' is no stop"):
        listed(["door"], words=["doo[r]"])


def test_silence_is_no_take_and_a_wrong_carrier_is_refused():
    with pytest.raises(PlosiveError, match="0 utterances, but the list has 1 word"):
        plosive.measure(np.zeros(RATE), sample_rate=RATE, words=["tea"])
    with pytest.raises(PlosiveError, match="the carrier 'say _ again' does not fit"):
        listed(LIST, carrier="say _ again")


def test_a_shuffled_list_is_named_by_sound():
    said = ["cups", "door", "tea", "table"]
    rows, _ = listed(said, words=sorted(said), any_order=True)
    assert [row.word for row in rows] == said


def test_words_that_sound_alike_are_in_doubt_where_the_order_cannot_tell():
    rows, message = listed(
        ["door", "tea", "cups"], words=["door", "tea", "tee", "cups"], language="en"
    )
    (doubted,) = (row for row in rows if row.word in ("tea", "tee") and row.burst)
    assert "word in doubt: it may be" in doubted.note
    assert doubted.confidence <= 0.5
    assert "1 name in doubt" in message


def test_names_that_do_not_spell_the_words_go_by_their_order_and_say_so():
    rows, _ = listed(LIST[:3], words=["41", "42", "43"])
    assert [row.word for row in rows] == ["41", "42", "43"]
    assert all("named by its place in the list alone" in row.note for row in rows)
    with pytest.raises(PlosiveError, match="3 utterances, but the list has 4 words"):
        listed(LIST[:3], words=["smash", "shoes", "sunshine", "fishes"])


@pytest.mark.parametrize("text", ["word\nta[b]le\ndoor\n", "word,phone\ntable,b\ndoor,d\n"])
def test_the_target_may_lie_inside_the_word(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    (inside, first), _ = listed(["table", "door"], words=tmp_path / "list.csv")
    assert (inside.word, inside.phone, inside.position) == ("table", "b", "medial")
    assert inside.burst == pytest.approx(0.5 + 0.694 - 0.456, abs=0.015)
    assert first.position == "initial"


def in_carrier(words):
    """Each word between "by the" and "of good"."""
    before, after = piece(0.8, 1.1), piece(2.7, 3.0)
    phrases = [np.concatenate([before, piece(*WORDS[word]), after]) for word in words]
    return laid_out(phrases, 0.5 + 2 * np.arange(len(words))), 0.5 + len(before) / RATE


@pytest.mark.parametrize("carrier", ["by the _ of good", "by the _ *"])
def test_a_carrier_is_passed_over(carrier):
    samples, first = in_carrier(["table", "cups", "door"])
    options = {"sample_rate": RATE, "carrier": carrier, "language": "en"}
    for words in (["table", "cups", "door"], None):
        rows = plosive.measure(samples, words=words, **options)
        assert [row.burst for row in rows] == pytest.approx(first + 2 * np.arange(3), abs=0.015)


def test_a_word_is_found_in_an_interval_that_holds_its_carrier_too(example, tmp_path):
    tier = Tier("sentences", (Mark(0.1, 3.4, "table"),))
    (tmp_path / "a.TextGrid").write_text(format_textgrid(Annotation((tier,), 0, 3.5)))
    options = {"annotation": tmp_path / "a.TextGrid", "tier": "sentences", "language": "en"}
    (row,) = plosive.measure(example, words=["table"], carrier="pick a _ by the *", **options)
    assert row.burst == pytest.approx(0.456, abs=0.01)


def test_a_carrier_that_was_not_declared_is_noticed():
    samples, _ = in_carrier(["table", "cups", "door"])
    with pytest.warns(UserWarning, match="seem to be said in a phrase"):
        plosive.measure(samples, sample_rate=RATE, words=["table", "cups", "door"])


def test_a_tier_of_utterances_is_followed_by_its_words_or_by_its_order(tmp_path):
    audio = save(tmp_path / "a.wav", ["table", "door", "door", "keep"])

    def rows(*labels, end=None):
        marks = tuple(Mark(n + 0.1, n + 0.95, label) for n, label in enumerate(labels))
        grid = Annotation((Tier("utterances", marks),), 0, end or soundfile.info(audio).duration)
        audio.with_suffix(".TextGrid").write_text(format_textgrid(grid))
        found = plosive.measure(audio, words=LIST[:3], tier="utterances")
        return [(row.word, row.take, round(row.burst, 1)) for row in found]

    assert rows("1", "", "3", "x") == [("table", 1, 0.5), ("door", 1, 2.5), ("keep", 1, 3.5)]
    assert rows("table", "Door", "door", "keep")[1:3] == [("door", 1, 1.5), ("door", 2, 2.5)]
    with pytest.raises(PlosiveError, match="4 utterances, but the list has 3 words"):
        rows("1", "2", "3", "4")
    with pytest.raises(PlosiveError, match="and not 'kep'"):
        rows("", "door", "door", "kep")
    with pytest.raises(PlosiveError, match="if that was edited, delete the TextGrid"):
        rows("1", "2", "3", end=9)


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
