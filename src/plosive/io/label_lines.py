"""Formats with one label on each line: TIMIT, Audacity, HTK and xwaves."""

import math
import re
from collections.abc import Iterable, Iterator

from plosive._errors import PlosiveError
from plosive.io.text import quoted
from plosive.io.tiers import Mark

_HTK_UNITS_PER_SECOND = 10_000_000
_XWAVES_HEADER_END = re.compile(r"(?m)^#[ \t]*$")
# The phone itself in HTK's `left-phone+right`, and in the longer contexts of HTS.
_HTK_CONTEXT = re.compile(r"[^-+]+-([^-+]+)\+.+")


def parse_spans(text: str, source: str, *, units_per_second: float = 1) -> list[Mark]:
    """Lines of start, end and label: Audacity's in seconds, TIMIT's in samples."""
    marks = []
    for where, line in _lines(text, source):
        if line.startswith("\\"):  # Audacity gives a label's frequency range a line of its own.
            continue
        fields = line.split(maxsplit=2)
        if len(fields) < 2:
            raise PlosiveError(f"{where}: expected a start, an end and a label in {quoted(line)}")
        start, end = (_time(field, where) / units_per_second for field in fields[:2])
        if end < start:
            raise PlosiveError(f"{where}: the label ends before it starts")
        marks.append(Mark(start, end, "".join(fields[2:])))
    return marks


def parse_lab(text: str, source: str) -> list[Mark]:
    """A `.lab` file: xwaves, HTK in units of 100 ns, or the like of HTK in seconds."""
    if header := _XWAVES_HEADER_END.search(text):
        blanked_header = "\n" * text.count("\n", 0, header.end())
        return list(_xwaves_marks(blanked_header + text[header.end() :], source))
    marks = parse_spans(text, source)
    if any(mark.end % 1 for mark in marks) or all(mark.end < 100_000 for mark in marks):
        return marks
    scale = _HTK_UNITS_PER_SECOND
    return [Mark(mark.start / scale, mark.end / scale, _htk_phone(mark.label)) for mark in marks]


def has_times(text: str) -> bool:
    """Whether a `.lab` or `.txt` file holds timed labels, for it may be a transcript."""
    return bool(re.match(r"\s*[-\d.,]+[ \t]+[-\d.,]+\s", text) or _XWAVES_HEADER_END.search(text))


def audacity_lines(marks: Iterable[Mark]) -> Iterator[str]:
    """A label track for Audacity's File > Import > Labels."""
    return (f"{m.start:.6f}\t{m.end:.6f}\t{' '.join(m.label.split())}\n" for m in marks)


def _xwaves_marks(text: str, source: str) -> Iterator[Mark]:
    start = 0.0
    for where, line in _lines(text, source):
        fields = line.split(maxsplit=2)  # The end, a colour, the label.
        end = _time(fields[0], where)
        if end < start:
            raise PlosiveError(f"{where}: the label ends before it starts")
        yield Mark(start, end, "".join(fields[2:]).partition(";")[0].strip())
        start = end


def _htk_phone(label: str) -> str:
    name = label.split()[0] if label else ""  # A score and a word may follow.
    context = _HTK_CONTEXT.fullmatch(name)
    return context[1] if context else name


def _lines(text: str, source: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{source}: line {number}", line.strip()


def _time(field: str, where: str) -> float:
    try:
        # Audacity has written the decimal mark of the user's locale.
        if math.isfinite(value := float(field.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise PlosiveError(f"{where}: {quoted(field)} is not a time; expected start, end and label")
