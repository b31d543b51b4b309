import io
import sys

import pytest

from plosive._errors import UsageError
from plosive.cli.batch import choose_destination
from plosive.cli.output import open_rows
from plosive.io.results import Column

COLUMNS = [Column("file"), Column("start", 2)]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_a_table_of_plain_text(monkeypatch):
    monkeypatch.setattr(sys, "stdout", Terminal())
    with open_rows(COLUMNS) as write:
        write([("[bold]$x$", 1), ("\x1b[2J", None)])
        write([("=a", 12.5)])
    assert sys.stdout.getvalue().splitlines() == [
        "file       start",
        "[bold]$x$   1.00",
        "\\x1b[2J",
        "=a         12.50",
    ]


def test_a_file_appears_whole_in_the_format_of_its_name(tmp_path):
    path = tmp_path / "new" / "a.JSONL"
    with open_rows(COLUMNS, output=path) as write:
        write([("é", 1)])
        assert not path.exists()
    assert path.read_bytes() == '{"file": "é", "start": 1.0}\n'.encode()


@pytest.mark.parametrize(
    ("output", "format", "expected"),
    [
        (None, None, (None, False)),
        ("-", "JSONL", ("jsonl", False)),
        ("a.textgrid", None, ("textgrid", False)),
        ("a.txt", "csv", ("csv", False)),
        ("results", None, ("csv", True)),
        ("run.2/", "TextGrid", ("textgrid", True)),
    ],
)
def test_destinations(tmp_path, monkeypatch, output, format, expected):
    monkeypatch.chdir(tmp_path)
    destination = choose_destination(output, format)
    assert (destination.format and destination.format.name, destination.is_folder) == expected


@pytest.mark.parametrize(("output", "format"), [("a.ods", None), (None, "xml")])
def test_an_unknown_format_lists_the_known(output, format):
    with pytest.raises(UsageError, match="jsonl"):
        choose_destination(output, format)
