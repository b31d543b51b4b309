from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plosive._errors import PlosiveError
from plosive.io.textgrid import format_textgrid, read_textgrid
from plosive.io.tiers import MAX_ANNOTATION_BYTES, Annotation, Mark, Tier, rejoined

WORDS = (Mark(0, 0.3, "café"), Mark(0.3, 0.6, 'say "Tür"\n! 2'), Mark(0.6, 1, "tʰ 𝄞"))
GRID = Annotation(
    (
        Tier("words", WORDS),
        Tier("words", (Mark(0, 1, ""),)),
        Tier("bursts ", (Mark(1e-05, 1e-05, "k"),), points=True),
    ),
    0,
    1,
)


def save(path, annotation=GRID):
    path.write_bytes(format_textgrid(annotation).encode())
    return path


def as_praat_finds(path):
    parselmouth = pytest.importorskip("parselmouth")
    grid, call = parselmouth.read(str(path)), parselmouth.praat.call
    tiers = []
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        points = not call(grid, "Is interval tier", tier)
        kind = "point" if points else "interval"
        times = ["Get time"] * 2 if points else ["Get start time", "Get end time"]
        marks = tuple(
            Mark(*(call(grid, f"{query} of {kind}", tier, n) for query in [*times, "Get label"]))
            for n in range(1, call(grid, f"Get number of {kind}s", tier) + 1)
        )
        tiers.append(Tier(call(grid, "Get tier name", tier), marks, points))
    return Annotation(tuple(tiers), grid.xmin, grid.xmax, str(path))


def test_every_sample_reads_as_in_praat(data):
    paths = sorted(data.glob("formats/*/*.TextGrid"))
    assert len(paths) == 37
    for path in paths:
        assert read_textgrid(path) == as_praat_finds(path), path


def test_praat_opens_what_we_write(tmp_path):
    assert as_praat_finds(save(tmp_path / "a.TextGrid")).tiers == GRID.tiers


@pytest.mark.parametrize("form", ["text", "short text", "chronological text", "binary"])
def test_we_open_what_praat_writes(tmp_path, form):
    path = save(tmp_path / "a.TextGrid")
    parselmouth = pytest.importorskip("parselmouth")
    parselmouth.praat.call(parselmouth.read(str(path)), f"Save as {form} file", str(path))
    assert read_textgrid(path) == replace(GRID, source=str(path))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_encodings_and_line_endings(tmp_path, encoding, newline):
    grid = Annotation((Tier("mots", WORDS[:2]),), 0, 0.6)
    (tmp_path / "a").write_text(format_textgrid(grid), encoding=encoding, newline=newline)
    assert read_textgrid(tmp_path / "a").tiers == grid.tiers


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize("label", ["½ µs °", "¿É?", "ß"])
def test_odd_letters_do_not_mislead_the_decoder(tmp_path, label, encoding):
    grid = Annotation((Tier("", tuple(Mark(n, n + 1, label) for n in range(40))),), 0, 40)
    (tmp_path / "a").write_text(format_textgrid(grid), encoding=encoding)
    assert read_textgrid(tmp_path / "a").tiers == grid.tiers


def test_no_label_is_lost_or_cut_for_overlapping_or_lying_past_the_end(tmp_path):
    spans = (Mark(0.1, 0.1, "dot"), Mark(0.25, 0.75, "a"), Mark(0.5, 1.2, "b"), Mark(2, 3, "late"))
    points = (Mark(1, 1, "k"), Mark(1, 1, "twin"))
    grid = Annotation((Tier("spans", spans), Tier("empty", ()), Tier("p", points, True)), 0, 1)
    found = as_praat_finds(save(tmp_path / "a.TextGrid", grid))
    assert {tier.name: [mark.label for mark in tier.marks] for tier in found.tiers} == {
        "spans": ["", "a", "", "late"],
        "spans (overlap 1)": ["dot"],
        "spans (overlap 2)": ["", "b", ""],
        "empty": [""],
        "p": ["k"],
        "p (overlap 1)": ["twin"],
    }
    assert [tier.marks for tier in rejoined(found).tiers] == [spans, (Mark(0, 3, ""),), points]


LABELS = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('"\n!<ʃé'))


@given(marks=st.dictionaries(st.floats(0, 1e5), LABELS, max_size=6), name=LABELS)
def test_round_trip(tmp_path_factory, marks, name):
    points = tuple(Mark(time, time, marks[time]) for time in sorted(marks))
    grid = Annotation((Tier(name, points, points=True),), 0, 1e5)
    path = save(tmp_path_factory.getbasetemp() / "round.TextGrid", grid)
    assert read_textgrid(path).tiers == grid.tiers


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("points: size = 1", "points: size = 999999999999", "truncated"),
        ("xmax = 0.3", "xmax = 0,3", "line 17: '0,3' is not a time"),
        ("xmax = 0.3", "xmax = 1e999", "not a time"),
        ("xmax = 0.6", "xmax = 0.2", "before its start"),
        ('"TextGrid"', '"Pitch 1"', "holds a Praat 'Pitch 1'"),
        ("ooTextFile", "", "not a TextGrid"),
    ],
)
def test_damage_is_located(tmp_path, old, new, cause):
    (tmp_path / "a").write_bytes(format_textgrid(GRID).replace(old, new).encode())
    with pytest.raises(PlosiveError, match=cause):
        read_textgrid(tmp_path / "a")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("intervals: size = 3", "intervals: size = 999999999999"),
        ("intervals: size = 3", "intervals: size = 1"),
        ("points: size = 1", "points: size = 0"),
        ("<exists> \nsize = ", "<exists> \nsize = 1 !"),
    ],
)
def test_a_wrong_size_loses_nothing(tmp_path, old, new):
    right = read_textgrid(save(tmp_path / "a", GRID))
    (tmp_path / "a").write_bytes(format_textgrid(GRID).replace(old, new).encode())
    with pytest.warns(UserWarning, match=r"says size = \d+, but the count is \d"):
        assert read_textgrid(tmp_path / "a") == right


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "a").open("wb") as file:
        file.truncate(MAX_ANNOTATION_BYTES + 1)
    with pytest.raises(PlosiveError, match="limit of"):
        read_textgrid(tmp_path / "a")


def test_tiers_are_found_despite_spaces_case_and_form():
    assert GRID.tier("Bursts") is GRID.tiers[2]
    assert Annotation((Tier("e\u0301", ()),), 0, 1).find("é")
    with pytest.raises(PlosiveError, match="tiers present: 'words', 'words', 'bursts '"):
        GRID.tier("phones")
