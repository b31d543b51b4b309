"""TextGrids with no record, as 0.1.0 wrote them and people then edited them."""

from pathlib import Path

import pytest
import soundfile

import plosive
from plosive.io.journal import Origin
from plosive.io.outputs import Output, writing_text
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.files import read_marks

BURSTS = (0.15, 0.456, 1.155, 1.899)
PHONES = Tier("phones", tuple(Mark(burst - 0.05, burst + 0.05, "T") for burst in BURSTS))


@pytest.fixture
def text(example):
    """The TextGrid in which the stops with these numbers are left, each with a VOT of 123 ms."""

    def with_stops(*numbers):
        times = ((BURSTS[n - 1], round(BURSTS[n - 1] + 0.123, 4), f"pos #{n}") for n in numbers)
        tiers = (PHONES, Tier("plosive-vot", tuple(Mark(*mark) for mark in times)))
        return format_textgrid(Annotation(tiers, 0, soundfile.info(example).duration))

    return with_stops


@pytest.fixture
def grid(tmp_path):
    return tmp_path / "a.TextGrid"


def test_corrections_are_told_without_a_model(grid):
    vots = (
        Mark(0.15, 0.2071, "pos #5"),
        Mark(0.456, 0.51873412, "pos #4"),
        Mark(0.8425, 0.8499, "neg #1"),
        Mark(1.155, 1.1739, ""),
        Mark(1.85, 1.899, "neg #6"),
        Mark(2.204, 2.2886, "pos"),
    )
    grid.write_text(format_textgrid(Annotation((Tier("plosive-vot", vots),), 0, 3.5)))
    expected = ["unchecked", "corrected", "corrected", "excluded", "unchecked", "corrected"]
    for _ in ("as it was", "with a record"):
        assert [stop.state for stop in read_marks(grid).stops] == expected
        read_marks(grid).save()


def test_a_deleted_stop_does_not_come_back(example, grid, text):
    for left, gone, state in (((1, 3, 4), 1, "excluded"), ((1, 2, 3), 3, "unchecked")):
        grid.write_text(text(*left))
        rows = plosive.measure(example, annotation=grid, tier="phones")
        assert [row.burst is None for row in rows] == [index == gone for index in range(4)]
        assert rows[gone].state == state


@pytest.mark.parametrize("tier", [None, "phones"])
def test_times_that_may_have_been_typed_are_not_measured_again(example, grid, text, tier):
    grid.write_text(text(1, 2, 3, 4))
    with pytest.warns(UserWarning, match="4 unchecked stops stay"):
        rows = plosive.measure(example, annotation=grid, tier=tier, remeasure=True)
    assert [round(row.vot_ms) for row in rows] == [123] * 4


def test_what_nobody_edited_is_measured_again(example, grid, text):
    with writing_text(grid) as file:
        file.write(text(1, 2, 3, 4))
    rows = plosive.measure(example, annotation=grid, tier="phones", remeasure=True)
    assert rows[1].vot_ms == pytest.approx(57, abs=8)


def test_it_is_refused_for_another_clip_of_the_same_length(example, speech, grid, text):
    with writing_text(Output(grid, origin=Origin(str(Path(example).resolve())))) as file:
        file.write(text(2))
    assert plosive.measure(example, annotation=grid)
    soundfile.write(grid.with_suffix(".wav"), speech[0][::-1], speech[1])
    with pytest.raises(plosive.PlosiveError, match="another recording"):
        plosive.measure(grid.with_suffix(".wav"))
