"""Reading the list of the words that were said."""

import re
from collections.abc import Sequence
from pathlib import Path

from plosive._errors import PlosiveError, UsageError
from plosive.io.delimited import MAX_TABLE_BYTES, Delimited, is_number, is_workbook, read_delimited
from plosive.io.problems import some_of
from plosive.io.text import quoted, read_text
from plosive.io.tiers import loosely, plain
from plosive.studies.user_tables import Entry, UserTable, user_table

UTTERANCE_TIER = "utterances"
WORD_HEADINGS = ("word", "words", "item", "stimulus", "utterance")
# At the top of a plain list, these could be its first word.
_TABLE_HEADINGS = ("target word", "target", "stimuli", "orthography", "text")
_DIGIT = re.compile(r"\d")


def read_word_list(words: Path | Sequence[str], encoding: str | None = None) -> UserTable:
    """Read a text file with a word on each line, or a table with a column `word`."""
    if not isinstance(words, Path):
        if not words or not all(map(plain, words)):
            raise UsageError("words must be a file, or a list of words with none empty")
        return _plain_list("the word list", list(enumerate(words, 1)))
    if not is_workbook(words):
        text = read_text(words, limit=MAX_TABLE_BYTES, encoding=encoding)
        lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        # A phrase may have a comma in it. In a table, nearly every line has a separator.
        parted = max(sum(mark in line for _, line in lines) for mark in "\t,;|")
        if 2 * parted <= len(lines):
            return _plain_list(str(words), _without_heading(lines, words))
    # "Total" is a word too.
    table = read_delimited(words, refuse_totals=False, encoding=encoding)
    if len(table.header) == 1:
        lines = [(0, table.header[0])] * table.has_header
        lines += [(row.line, row.cells[0]) for row in table.rows]
        return _plain_list(str(words), _without_heading(lines, words))
    if (word := _word_column(table)) is None:
        raise PlosiveError(
            f"{words}: give one word on each line, or head the column of words 'word'; "
            f"its first row has {some_of(list(map(quoted, table.header)), 10)}"
        )
    for row in table.rows:
        if not row.cells[word]:
            raise table.error(row, word, "empty, but every row needs a word")
    phone = table.find("phone")
    return user_table(table, {"word": word} | ({} if phone is None else {"phone": phone}))


def _word_column(table: Delimited) -> int | None:
    """The column headed "word", or else the first of the like that holds no mere numbers."""
    if (word := table.find(*WORD_HEADINGS[:2])) is not None:
        return word
    headed = [
        i for name in (*WORD_HEADINGS, *_TABLE_HEADINGS) if (i := table.find(name)) is not None
    ]
    cells = {index: [row.cells[index] for row in table.rows] for index in headed}
    spelled = [i for i in headed if 2 * sum(map(is_number, cells[i])) <= len(cells[i])]
    # Codes such as "w01" come last. They may be words, as pinyin's "ba1" is.
    return min(spelled, key=lambda i: all(_DIGIT.search(cell) for cell in cells[i]), default=None)


def _plain_list(source: str, lines: Sequence[tuple[int, str]]) -> UserTable:
    entries = (Entry(line, "", "", {"word": plain(word)}, {}) for line, word in lines)
    return UserTable(source, (), tuple(entries))


def _without_heading(lines: Sequence[tuple[int, str]], path: Path) -> list[tuple[int, str]]:
    """The lines under a heading such as "word", or all. A spreadsheet may have quoted them."""
    cells = [(n, text[1:-1].strip() if text[0] == text[-1] == '"' else text) for n, text in lines]
    headings = [i for i, (_, text) in enumerate(cells[:5]) if loosely(text) in WORD_HEADINGS]
    cells = cells[headings[0] + 1 :] if headings else cells
    words = [(n, text) for n, text in cells if text and not text.startswith(("#", "sep="))]
    if not words:
        raise PlosiveError(f"{path}: holds no words")
    return words
