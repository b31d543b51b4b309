"""Models saved in each released format still give their output. Never remake these files.

Their training data is synthetic.
"""

import csv
from pathlib import Path

import pytest

FORMATS = sorted(p.parent for p in Path(__file__).parent.glob("*/table.model"))
COMMANDS = {
    "table": "svm predict table.csv",
}


def value(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: f"format {folder.name}")
def test_a_released_model_gives_its_output(run, folder, name):
    result = run(*COMMANDS[name].split(), "--model", f"{name}.model", cwd=folder)
    saved = (folder / f"{name}.expected.csv").read_text("utf-8")
    found, expected = (list(csv.DictReader(text.splitlines())) for text in (result.stdout, saved))
    assert len(found) == len(expected) > 1, result.stderr
    for ours, theirs in zip(found, expected, strict=True):
        for column, cell in theirs.items():
            # Machines may round the last printed digit differently.
            digit = 10.0 ** -len(cell.partition(".")[2])
            assert value(ours[column]) == pytest.approx(value(cell), abs=1.5 * digit), column
