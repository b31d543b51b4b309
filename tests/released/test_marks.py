"""TextGrids and result folders of each released format open whole. Never remake these files.

All were measured along the tier `phones` of `1/speech.wav`, and corrected by a script.
`2/results/typed.TextGrid` is what format 2 made of `1/corrected.TextGrid`.
"""

import shutil
from pathlib import Path

import pytest

import plosive
from plosive.marks.files import read_marks

HERE = Path(__file__).parent
AUDIO = HERE / "1/speech.wav"
# The first onset was typed, and the second dragged.
TYPED = [
    ("P", 0.15, 0.21, "unchecked"),
    ("T", 0.456, 0.5187341, "corrected"),
    ("B", 0.694, None, "unchecked"),
    ("D", 1.155, 1.1739, "unchecked"),
]
CORRECTED = [
    ("P", 0.15, 0.2065, "accepted"),
    ("T", 0.456, 0.5187, "corrected"),
    ("B", None, None, "corrected"),
    (None, 0.85, None, "corrected"),
    ("D", None, None, "excluded"),
]


@pytest.mark.filterwarnings("ignore:.*stops stay")
@pytest.mark.parametrize(
    ("name", "expected"),
    [("1/corrected", TYPED), ("2/results/typed", TYPED), ("2/results/corrected", CORRECTED)],
)
def test_no_mark_is_lost_or_moved_even_by_measuring_again(name, expected, tmp_path):
    grid = shutil.copy(HERE / f"{name}.TextGrid", tmp_path)
    for _ in ("as released", "saved again"):
        rows = plosive.measure(AUDIO, annotation=grid, tier="phones", remeasure=True)
        assert [(row.phone, row.burst, row.voicing_onset, row.state) for row in rows] == expected
        read_marks(grid).save()


def test_comments_and_the_marks_of_an_excluded_stop_are_kept():
    grid = read_marks(HERE / "2/results/corrected.TextGrid")
    assert grid.stop(1).comment == "creaky"
    assert (grid.stop(4).burst, grid.stop(4).voicing_onset) == (1.155, 1.1729)


def test_a_result_folder_still_tells_corrected_results_from_untouched_ones(run, tmp_path):
    results = shutil.copytree(HERE / "2/results", tmp_path / "results")
    for name in ("corrected", "untouched"):
        shutil.copy(AUDIO, tmp_path / f"{name}.wav")
    before = {path.stem: path.read_bytes() for path in results.glob("*.TextGrid")}
    arguments = ("corrected.wav", "untouched.wav", "--format", "textgrid", "-o", "results/")
    assert "has been edited" in run("measure", *arguments, cwd=tmp_path).stderr
    changed = [p.stem for p in results.glob("*.TextGrid") if p.read_bytes() != before[p.stem]]
    assert changed == ["untouched"]
