"""A list of the words that were read, and where it parts from the utterances of a recording."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from plosive._errors import PlosiveError, UsageError
from plosive._types import Array
from plosive.io.delimited import MAX_TABLE_BYTES, Delimited, is_number, is_workbook, read_delimited
from plosive.io.problems import some_of
from plosive.io.text import quoted, read_text
from plosive.io.tiers import loosely, plain
from plosive.measures.stop import Stop
from plosive.studies.user_tables import Entry, UserTable, user_table

UTTERANCE_TIER = "utterances"
WORD_HEADINGS = ("word", "words", "item", "stimulus", "utterance")
# At the top of a plain list, these could be its first word.
_TABLE_HEADINGS = ("target word", "target", "stimuli", "orthography", "text")
_DIGIT = re.compile(r"\d")

# The letters that spell each place in the IPA and in Latin, Greek and Cyrillic script.
_LETTERS = {"labial": "pbπпб", "alveolar": "tdʈɖτтд", "velar": "kgɡqcκкг"}
# A place is never taken to be surer than this, since spelling misleads and so does the model.
_SUREST_PLACE = 0.9
# The spread of an utterance's log duration, around what its number of letters predicts.
_DURATION_SPREAD = 0.3
# The cost, in log-odds, of a word left out or an utterance too many. A lapse of the rhythm of
# reading by this factor or more at that point takes off this much.
_SLIP_COST, _LAPSE, _LAPSE_GAIN = 6.0, 1.6, 2.5
# Places for the first slip that are within this of the best, in log-odds, are all named.
_NEARLY_AS_LIKELY = 1.5


class Parting(NamedTuple):
    """Where a list and a recording first differ: before word and utterance `first` to `last`.

    Those count from 0. `gain` is the log-odds for this over their not differing, or infinity.
    """

    first: int
    last: int
    gain: float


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


def find_parting(words: Sequence[str], rows: Sequence[Stop]) -> Parting | None:
    """Align the words with the row of each utterance, to find the first slip in the reading.

    The evidence is the place of each stop, the length of each word, and the rhythm of reading.
    It is good enough to say where to look, and is never used to label.
    """
    if not words or not rows:
        return None
    match, (extra, missing) = _match_costs(words, rows), _slip_costs(rows)
    shared, steps = min(len(words), len(rows)), np.arange(len(words) + 1)
    # slips[i] is the least cost from utterance and word i on, if the first slip is there, and
    # rest[j] is that of aligning the utterances from i on with the words from j on.
    slips, paired, rest = np.full(shared + 1, np.inf), np.zeros(shared), missing[-1] * steps[::-1]
    if len(words) > len(rows):
        slips[-1] = rest[shared]
    for i in reversed(range(len(rows))):
        costs, skipped, left_out = match(i), rest + extra[i], missing[i] * steps
        best = np.minimum(skipped, np.append(rest[1:] + costs, np.inf))
        rest = np.minimum.accumulate((best + left_out)[::-1])[::-1] - left_out
        if i <= shared:
            slips[i] = skipped[i]
        if i < shared:
            slips[i], paired[i] = min(slips[i], missing[i] + rest[i + 1]), costs[i]
    in_step = np.append(0, paired.cumsum())
    slips += in_step
    likely = np.flatnonzero(slips <= slips.min() + _NEARLY_AS_LIKELY)
    gain = in_step[-1] - slips.min() if len(words) == len(rows) else np.inf
    return Parting(int(likely[0]), int(likely[-1]), float(gain))


def describe_parting(parting: Parting, words: Sequence[str], rows: Sequence[Stop]) -> str:
    """Where to look, as the end of a sentence."""

    def place(index: int) -> str:
        word = f"word {index + 1}, {quoted(words[index])}"
        time = rows[index].start if index < len(rows) else rows[-1].end
        return f"{word if index < len(words) else 'the end of the list'} ({time:.1f} s)"

    if parting.first == parting.last:
        return f"they seem to part at {place(parting.first)}"
    return f"they seem to part between {place(parting.first)} and {place(parting.last)}"


def _word_column(table: Delimited) -> int | None:
    """The column headed "word", or else the first of the like that holds no mere numbers."""
    if (word := table.find(*WORD_HEADINGS[:2])) is not None:
        return word
    headed = [
        i for name in (*WORD_HEADINGS, *_TABLE_HEADINGS) if (i := table.find(name)) is not None
    ]
    cells = {index: [row.cells[index] for row in table.rows] for index in headed}
    spelled = [i for i in headed if not cells[i] or not all(map(is_number, cells[i]))]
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


def _match_costs(words: Sequence[str], rows: Sequence[Stop]) -> Callable[[int], Array]:
    """A function from the index of an utterance to the log-odds against its being each word."""
    initials = [normalize("NFD", word.casefold().lstrip("/[*ˈˌ'") + " ")[0] for word in words]
    places = np.array([next((p for p, own in _LETTERS.items() if a in own), "") for a in initials])
    heard = np.log([max((row.end or 0) - (row.start or 0), 0.01) for row in rows])
    spelled = 0.5 * np.log([len(word) for word in words])
    heard, spelled = heard - np.median(heard), spelled - np.median(spelled)

    def costs(index: int) -> Array:
        sure = min(rows[index].place_probability or 1 / 3, _SUREST_PLACE)
        chance = np.where(places == (rows[index].place or ""), sure, (1 - sure) / 2)
        misfit = np.minimum(0.5 * ((heard[index] - spelled) / _DURATION_SPREAD) ** 2, 3) - 0.5
        return np.asarray(misfit - np.log(3 * chance) * (places != ""))

    return costs


def _slip_costs(rows: Sequence[Stop]) -> tuple[Array, Array]:
    """The cost of each utterance being one too many, and of a word missing before it or last.

    A false start or a word split in two is close to a neighbour. A missed word leaves a long gap.
    """
    extra, missing = np.full(len(rows), _SLIP_COST), np.full(len(rows) + 1, _SLIP_COST)
    if len(rows) > 2:
        gaps = np.diff([row.start or 0.0 for row in rows])
        short, long = gaps * _LAPSE < np.median(gaps), gaps > _LAPSE * np.median(gaps)
        extra -= _LAPSE_GAIN * (np.append(short, False) | np.append(False, short))
        missing[1:-1] -= _LAPSE_GAIN * long
    return extra, missing
