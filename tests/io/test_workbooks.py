import warnings
from datetime import date

import openpyxl
import pytest

from plosive._errors import PlosiveError, UsageError
from plosive.cli.output import open_rows
from plosive.io import workbooks
from plosive.io.delimited import read_delimited
from plosive.io.results import Column
from plosive.studies.word_list import read_word_list

COLUMNS = [Column("word"), Column("vot_ms", 1)]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_text_stays_text_and_numbers_are_numbers(tmp_path):
    words = ["tʰiː", "=1+1", "007", "-ing", "#N/A", "1-2", "TRUE"]
    with open_rows(COLUMNS, output=tmp_path / "a.xlsx") as write:
        write([(word, -12.34) for word in words])
        write([("bell\a", float("nan"))])
    _, *rows, last = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(a.value, a.data_type, b.value) for a, b in rows] == [(w, "s", -12.3) for w in words]
    assert [cell.value for cell in last] == ["bell_x0007_", None]
    assert [row.cells[0] for row in read_delimited(tmp_path / "a.xlsx").rows[:-1]] == words


def test_a_workbook_is_never_printed():
    with pytest.raises(UsageError, match="needs a file"), open_rows(COLUMNS, format="xlsx"):
        pass


def test_rows_past_the_end_of_a_sheet_go_on_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "_ROWS_IN_A_SHEET", 3)
    (tmp_path / "a.xlsx").write_bytes(workbooks.workbook_bytes(["n"], [[n] for n in range(4)]))
    sheets = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [[row[0] for row in sheet.values] for sheet in sheets] == [["n", 0, 1], ["n", 2, 3]]


def test_a_sheet_reads_as_it_is_shown(tmp_path):
    head = [["My study"], [], [None, "speaker", "age", "day", "ratio"]]
    path = workbook(tmp_path / "a.xlsx", [*head, [None, 7, 31.0, date(2020, 2, 1), 1.234]])
    book = openpyxl.load_workbook(path)
    book.worksheets[1]["B4"].number_format = "000"
    book.save(path)
    with warnings.catch_warnings(action="error"):
        table = read_delimited(path)
    assert table.header == ("speaker", "age", "day", "ratio")
    assert table.rows == ((4, ("007", "31", "2020-02-01", "1.234")),)


def test_a_word_list_in_one_column_and_a_sheet_left_over(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["dół"], ["say it, again"], ["кот"]], [["notes"]])
    with pytest.warns(UserWarning, match="only its first sheet"):
        words = [entry.ours["word"] for entry in read_word_list(path).entries]
    assert words == ["dół", "say it, again", "кот"]


def test_what_is_no_workbook_is_named(tmp_path):
    (tmp_path / "a.xlsx").write_text("word\ntea\n")
    with pytest.raises(PlosiveError, match=r"a\.xlsx: not an \.xlsx workbook"):
        read_delimited(tmp_path / "a.xlsx")
    with pytest.raises(PlosiveError, match="empty"):
        read_delimited(workbook(tmp_path / "a.xlsx"))
