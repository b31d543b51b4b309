import json

import pandas
import pytest

import plosive
from plosive import PlosiveError

TABLE = """file,vot_ms,phone,state,speaker
s10/a.wav,50,k,unchecked,s10
s2/a.wav,-90,b,unchecked,s2
s2/a.wav,-70,b,corrected,s2
s2/a.wav,10,b,accepted,s2
s2/a.wav,14,b,unchecked,s2
s2/a.wav,,b,unchecked,s2
s2/a.wav,,b,excluded,s2
s2/a.wav,,$p_$,unchecked,s2
"""
SUMMARY = """speaker,phone,tokens,no_vot,median_ms,q1_ms,q3_ms,mean_ms,sd_ms,prevoiced,excluded
s2,b,5,1,-30.0,-75.0,11.0,-34.0,53.8,0.500,1
s2,$p_$,1,1,,,,,,,0
s10,k,1,0,50.0,50.0,50.0,50.0,,0.000,0
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "stops.csv").write_text(TABLE)
    return tmp_path / "stops.csv"


def test_the_statistics_of_each_group(run, table):
    assert run("summarize", table, "--by", "speaker,phone").stdout == SUMMARY


def test_other_forms_of_the_table_give_the_same(table, tmp_path):
    expected, frame = plosive.summarize(table), pandas.read_csv(table)
    (tmp_path / "r.csv").write_text(frame.to_csv(sep=";", decimal=",", na_rep="NA"))
    (tmp_path / "old.csv").write_text(frame.drop(columns="speaker").to_csv(index=False))
    (tmp_path / "many").mkdir()
    for number, row in enumerate(json.loads(frame.to_json(orient="records"))):
        (tmp_path / "many" / f"{number}.jsonl").write_text(json.dumps(row))
    others = [tmp_path / name for name in ("r.csv", "old.csv", "many")]
    for source in (frame, frame.convert_dtypes(), [table, table], *others):
        assert plosive.summarize(source, by=["Speaker", "phone"]) == expected


@pytest.mark.parametrize(
    ("text", "by", "cause"),
    [
        (TABLE, "sex", "no column 'sex'; columns present: 'file'"),
        ("file,start\na,1\n", None, "no column 'vot_ms'"),
        ("file,vot_ms,phone\na,1,\n", "phone", "empty in every row; measure with --tier"),
        ("file,vot_ms\na,1\nb,long\n", None, "line 3, column 'vot_ms': 'long' is not a number"),
        ("file,vot_ms\n", None, "no rows"),
    ],
)
def test_what_cannot_be_summarized_says_why(table, text, by, cause):
    table.write_text(text)
    with pytest.raises(PlosiveError, match=cause):
        plosive.summarize(table, by=by)


def test_the_figure_shows_every_vot_in_its_panel_and_row(table):
    first, second = plosive.plot_vot(table).axes
    assert (first.get_title("left"), second.get_title("left")) == ("s2", "s10")
    assert [label.get_text() for label in first.get_yticklabels()] == ["b", "k"]
    assert list(first.lines[1].get_xdata()) == [-90, -70, 10, 14]
    assert round(second.lines[1].get_ydata()[0]) == 1


LIST = """file,word,phone,vot_ms,vot_error_ms,f0_start_hz,take,state,note
a.wav,pa,p,10,3,200,1,unchecked,
a.wav,pa,p,20,3,210,2,unchecked,
a.wav,pa,p,,,,3,excluded,excluded
a.wav,po,p,,,,,unchecked,not said
a.wav,pi,p,30,25,,1,unchecked,
a.wav,pa,p,40,25,250,1,accepted,
"""


@pytest.mark.parametrize(
    ("options", "tokens", "mean_ms"),
    [({}, 4, 25), ({"takes": "first"}, 3, 80 / 3), ({"takes": "Last"}, 3, 30)],
)
def test_words_not_said_and_repeats_are_counted_apart(table, options, tokens, mean_ms):
    table.write_text(LIST)
    (group,) = plosive.summarize(table, by="phone", **options)
    assert (group["tokens"], group["mean_ms"]) == (tokens, pytest.approx(mean_ms))
    assert [group[name] for name in ("no_vot", "excluded", "not_said", "repeats")] == [0, 1, 1, 1]


def test_rows_with_a_large_error_are_left_out_unless_a_person_checked_them(table):
    table.write_text(LIST)
    (group,) = plosive.summarize(table, by="phone", max_error=10)
    assert (group["tokens"], group["uncertain"], group["median_ms"]) == (3, 1, 20)


def test_any_column_is_summarized_in_its_unit_and_plotted_against_another(table):
    table.write_text(LIST.replace(",", ";").replace("210", "210,5"))
    (group,) = plosive.summarize(table, by="phone", measure="F0_start_Hz")
    assert (group["no_value"], group["median_hz"], "prevoiced" in group) == (1, 210.5, False)
    (axes,) = plosive.plot_vot(table, by="phone", measure="f0_start_hz", against="vot_ms").axes
    assert axes.lines[0].get_xydata().tolist() == [[10, 200], [20, 210.5], [40, 250]]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("VOT (ms)", "f0 start (Hz)")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"measure": "murmur_ms"}, "no column 'murmur_ms'; measure with --cues"),
        ({"measure": "phone"}, "'k' is not a number"),
        ({"max_error": 5}, "no column 'vot_error_ms'"),
        ({"max_error": float("nan")}, "above 0"),
        ({"takes": "best"}, "one of all, first, last"),
    ],
)
def test_a_question_that_the_table_cannot_answer_says_why(table, options, cause):
    with pytest.raises(PlosiveError, match=cause):
        plosive.summarize(table, **options)


def test_a_figure_that_fails_leaves_no_table(run, table, tmp_path):
    result = run("summarize", table, "-o", tmp_path / "s.csv", "--plot", tmp_path / "a.doc")
    assert result.returncode == 2
    assert not (tmp_path / "s.csv").exists()


def test_the_distribution_goes_by_the_user_s_phones(run, marked, tmp_path):
    options = ["--distribution", "--tier", "vot", "-o", tmp_path / "a.svg"]
    assert run("plot", marked / "s0", *options).returncode == 0
    drawn = (tmp_path / "a.svg").read_text("utf-8")
    assert "<!-- pos -->" in drawn
    assert "voiceless" not in drawn
