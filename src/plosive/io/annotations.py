"""Any label file as an `Annotation`, and the formats that have one label on each line."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.text import MIB, quoted, read_bytes, read_text
from plosive.io.textgrid import read_textgrid
from plosive.io.tiers import MAX_ANNOTATION_BYTES, Annotation, Mark, Tier, in_order, rejoined

# Where a recording has several label files, the first of these wins.
LABEL_SUFFIXES = (".phn", ".textgrid", ".eaf", ".phones", ".words", ".lab", ".txt")
LABEL_FORMATS = ".TextGrid, .eaf, .phn, .phones, .lab or Audacity .txt"

_TIMIT_SAMPLE_RATE = 16_000
_HTK_UNITS_PER_SECOND = 10_000_000
_XWAVES_HEADER_END = re.compile(r"(?m)^#[ \t]*$")
_TIMED_LINE = re.compile(r"\s*+(?P<start>[-\d.,]++)[ \t]++[-\d.,]++(?P<label>\s.*|)")
# The phone itself in HTK's `left-phone+right`, with either side or both, and in HTS's contexts.
_HTK_CONTEXT = re.compile(r"(?:[^-+]+-)?([^-+]+)(?:\+.+)?")


def read_annotation(
    path: StrPath,
    *,
    sample_rate: float | None = None,
    recording: Path | None = None,
    encoding: str | None = None,
) -> Annotation:
    """Read the labels of Praat, ELAN, TIMIT, Buckeye, HTK, xwaves or Audacity.

    `.phn` and `.lab` give one tier, "phones", and Audacity gives one, "labels". Buckeye's
    `.phones` and `.words` are read together.

    Args:
        path: The file, whose extension gives its format.
        sample_rate: For `.phn`, whose times are samples. By default it is TIMIT's 16 kHz.
        recording: For ELAN, which has an offset for each recording that it links.
        encoding: That of text which is not Unicode.
    """
    source, suffix = str(path), Path(path).suffix.lower()
    if suffix == ".textgrid":
        return rejoined(read_textgrid(path, encoding))
    if suffix == ".eaf":
        from plosive.io.elan import parse_elan

        data = read_bytes(path, limit=MAX_ANNOTATION_BYTES)
        return _spanning(parse_elan(data, source, recording), source)
    if suffix in (".phones", ".words"):
        return _spanning(list(_buckeye_tiers(Path(path), encoding)), source)
    if suffix not in LABEL_SUFFIXES:
        raise PlosiveError(f"{path}: label files end in {LABEL_FORMATS}")
    text = read_text(path, limit=MAX_ANNOTATION_BYTES, encoding=encoding)
    if suffix == ".phn":
        rate = sample_rate or _TIMIT_SAMPLE_RATE
        tier = _tier("phones", _parse_spans(text, source, units_per_second=rate))
    elif suffix == ".lab":
        tier = _tier("phones", _parse_lab(text, source))
    else:
        tier = _tier("labels", _parse_spans(text, source))
    return _spanning([tier], source)


def _tier(name: str, marks: list[Mark]) -> Tier:
    return Tier(name, in_order(marks), points=all(mark.start == mark.end for mark in marks))


def _spanning(tiers: list[Tier], source: str) -> Annotation:
    end = max((mark.end for tier in tiers for mark in tier.marks), default=0.0)
    return Annotation(tuple(tiers), 0.0, end, source)


def _buckeye_tiers(path: Path, encoding: str | None) -> Iterator[Tier]:
    for name in ("words", "phones"):
        own = path.with_suffix(f".{name.upper() if path.suffix.isupper() else name}")
        if path.suffix.lower() == f".{name}" or own.is_file():
            text = read_text(own, limit=MAX_ANNOTATION_BYTES, encoding=encoding)
            yield _tier(name, _parse_lab(text, str(own)))


def _parse_spans(text: str, source: str, *, units_per_second: float = 1) -> list[Mark]:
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


def _parse_lab(text: str, source: str) -> list[Mark]:
    """A `.lab` file: xwaves, HTK in units of 100 ns, or the like of HTK in seconds."""
    if header := _XWAVES_HEADER_END.search(text):
        blanked_header = "\n" * text.count("\n", 0, header.end())
        return list(_xwaves_marks(blanked_header + text[header.end() :], source))
    marks = _parse_spans(text, source)
    if any(mark.end % 1 for mark in marks) or all(mark.end < 100_000 for mark in marks):
        return _htk_phones(marks)
    scale = _HTK_UNITS_PER_SECOND
    # A score and a word may follow the label.
    return _htk_phones(
        [Mark(m.start / scale, m.end / scale, "".join(m.label.split()[:1])) for m in marks]
    )


def has_times(text: str) -> bool:
    """Whether a `.lab` or `.txt` file holds timed labels, for it may be a transcript."""
    lines = [line for line in text[:MIB].split("\n") if line.strip() and line[0] != "\\"]
    timed = [match for line in lines if (match := _TIMED_LINE.fullmatch(line))]
    # TIMIT's sentence follows two numbers, and any transcript may start with some.
    if len(lines) == len(timed) == 1 and " " in timed[0]["label"].strip():
        return "\t" in lines[0] or "." in timed[0]["start"]
    return 2 * len(timed) > len(lines) or bool(_XWAVES_HEADER_END.search(text))


def audacity_lines(annotation: Annotation) -> Iterator[str]:
    """One label track, with the marks of all tiers, for Audacity's File > Import > Labels."""
    marks = in_order(mark for tier in annotation.tiers for mark in tier.marks)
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


def without_contexts(labels: list[str]) -> list[str]:
    """The phones of HTK's labels in context: `t` for `sil-t+uw`, `t+uw` and `ae-t`.

    Labels with no plus sign among them stay as they are, since TIMIT has a phone `ax-h`.
    """
    if not any("+" in label and re.match(r"[^\s+]+\+\w", label) for label in labels):
        return labels
    return [match[1] if (match := _HTK_CONTEXT.fullmatch(a)) else a for a in labels]


def _htk_phones(marks: list[Mark]) -> list[Mark]:
    labels = without_contexts([mark.label for mark in marks])
    return [replace(mark, label=label) for mark, label in zip(marks, labels, strict=True)]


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
