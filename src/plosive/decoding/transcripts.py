"""What was said, from a transcript, subtitles or a tier of utterances."""

import html
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.annotations import has_times
from plosive.io.problems import probing
from plosive.io.text import MIB, quoted, read_text
from plosive.io.tiers import OUR_PREFIX, Annotation, Tier, loosely, plain, split_labels
from plosive.labels.alignment import PHONE_TIERS, speaker_tiers, tiers_named
from plosive.labels.phones import is_pause

# Where a recording has several texts, the first of these wins.
TEXT_SUFFIXES = (".txt", ".lab", ".srt", ".vtt")

_LARGEST = 16 * MIB
_TIME = r"\d+(?::\d\d){1,2}(?:[.,]\d+)?"
# The times of a subtitle, on a line of their own or, as Whisper prints them, before the text.
_CUE = re.compile(rf"^[ \t]*\[?({_TIME})[ \t]*-->[ \t]*({_TIME})(?:\]|.*\n?)", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.\S+)? ([^<>]+)>")
_MARKUP = re.compile(r"</?(?:[ibuvc]|font|lang|ruby|rt|\d+:\d)\b[^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}")
# As FAVE takes it and ELAN exports it: a code, the speaker, the start, the end and the text.
_ROW = re.compile(
    r"(?:[^\t]*\t)??([^\t]+)\t+(\d+(?:[.,]\d+)?)\t(\d+(?:[.,]\d+)?)\t(?:[\d.,]+\t)?(.*)"
)
# TIMIT starts a sentence with its first and last sample.
_SAMPLES = re.compile(r"\A\s*0 +\d{4,} ")
# A time such as 10:30 is a stamp only in brackets, or at the start of a line.
_STAMP = re.compile(
    rf"[\[(<#]{_TIME}(?: *[-–] *(?:{_TIME}|\d))?[\])>#]|\b\d+:\d\d:\d\d(?:[.,]\d+)?\b|^\s*{_TIME}\b"
)
# Services such as Otter give a speaker and a time a line of their own.
_HEADING = re.compile(rf"^(\w[\w. ]{{0,40}}?)(?:  |\t)\s*{_TIME}\s*$")
_LABEL = re.compile(r"[\s*>-]*\[?(\w[\w.'’-]*(?: [\w.'’-]+){0,2})\]? *(?::(?:\s|$)|：)")


class Line(NamedTuple):
    """Some text, with who said it and roughly when, as far as that is known."""

    text: str
    start: float = 0.0
    end: float = math.inf
    speaker: str | None = None


def find_texts(recording: Path, given: Path | None = None) -> list[Path]:
    """The files that hold a recording's text, the one to use first.

    They lie beside it, unless a file or a folder is `given`. In a folder they lie at the top, or
    below folders with the names of the recording's own.
    """
    if given is not None and not given.is_dir():
        return [given]
    above = recording.absolute().parent.parts[1:]
    ends = (above[start:] for start in range(len(above) + 1))
    for folder in [given.joinpath(*end) for end in ends] if given else [recording.parent]:
        if found := [path for path in _named_after(recording, folder) if not _has_labels(path)]:
            return found
    return []


def read_transcript(path: Path, encoding: str | None = None) -> list[Line]:
    """The lines of a plain transcript, of SRT or WebVTT subtitles, or of a table with times."""
    if path.suffix.lower() in (".textgrid", ".eaf"):
        raise PlosiveError(f"{path}: has tiers; put it beside the audio, and name one with --tier")
    if path.suffix.lower() in (".doc", ".docx", ".odt", ".pdf", ".rtf", ".pages", ".json"):
        raise PlosiveError(f"{path}: is no plain text; save it as a .txt file")
    return parse_transcript(read_text(path, limit=_LARGEST, encoding=encoding), path)


def parse_transcript(text: str, source: StrPath = "the text") -> list[Line]:
    """Like `read_transcript`. What one speaker says in a row with no times becomes one line.

    Example:
        >>> [(line.speaker, line.text) for line in parse_transcript("A: Hi. [0:03]\\nB: Oh,\\nhi")]
        [('A', 'Hi.'), ('B', 'Oh, hi')]
    """
    if _CUE.search(text):
        return _with_speakers(list(_subtitles(text)))
    rows = [row for row in _MARKUP.sub("", _SAMPLES.sub("", text)).split("\n") if row.strip()]
    if 2 * sum(bool(_row(row)) for row in rows) > len(rows):
        return list(_table(rows, source))
    lines = _with_speakers([Line(_STAMP.sub(" ", _HEADING.sub(r"\1:", row))) for row in rows])
    return [
        Line(" ".join(" ".join(line.text for line in own).split()), speaker=speaker)
        for speaker, own in groupby(lines, lambda line: line.speaker)
    ]


def utterances_in(annotation: Annotation, names: str) -> list[Line]:
    """The intervals of a tier, for every speaker who has one, or of several tiers with commas.

    Of several tiers, one that names no speaker is taken to be named after its own.
    """
    wanted = [names] if annotation.named(names) else split_labels(names)
    found = [own for name in wanted for own in _tiers_of_speakers(annotation, name)]
    lines = []
    for tier, speaker in found:
        if tier.points:
            raise annotation.error(f"the tier {tier.name!r} has points, and no utterances")
        speaker = speaker or (plain(tier.name) if len(found) > 1 else None)
        said = (mark for mark in tier.marks if not is_pause(mark.label))
        lines += [Line(mark.label, mark.start, mark.end, speaker) for mark in said]
    return sorted(lines, key=lambda line: line.start)


def tiers_of_text(annotation: Annotation) -> list[str]:
    """The names of the tiers that may hold utterances."""
    return [
        own.tier.name
        for own in speaker_tiers(annotation)
        if not own.tier.points and not own.tier.name.startswith(OUR_PREFIX)
        if own.kind not in PHONE_TIERS and any(own.labels)
    ]


def _named_after(recording: Path, folder: Path) -> list[Path]:
    stems = (
        normalize(form, a) for a in (recording.name, recording.stem) for form in ("NFC", "NFD")
    )
    found = []
    for stem in dict.fromkeys(stems):
        for suffix in TEXT_SUFFIXES:
            paths = (folder / f"{stem}{own}" for own in (suffix, suffix.upper()))
            with suppress(OSError):  # The name may be too long.
                found += [path for path in paths if path.is_file()][:1]
    return found


def _has_labels(path: Path) -> bool:
    """Whether a file is an Audacity track, or HTK's labels. What is wrong with it shows later."""
    with probing():
        return path.suffix.lower() in (".txt", ".lab") and has_times(
            read_text(path, limit=_LARGEST)
        )
    return False


def _subtitles(text: str) -> Iterator[Line]:
    parts = _CUE.split(text)
    for start, end, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        # After an empty line come the number of the next one, and comments.
        said = re.split(r"(?m)^[ \t]*\n", body)[0]
        said = _MARKUP.sub("", _VOICE.sub(r"\n[\1]: ", said))
        first, last = sorted((_seconds(start), _seconds(end)))
        yield from (
            Line(html.unescape(row), first, last) for row in said.split("\n") if row.strip()
        )


def _table(rows: Sequence[str], source: StrPath) -> Iterator[Line]:
    """Rows that have no time, such as a title and a header, are passed over."""
    for row in rows:
        if match := _row(row):
            start, end = sorted((_seconds(match[2]), _seconds(match[3])))
            yield Line(match[4], start, end, plain(match[1]))
        elif re.search(r"\t[\d.,]+\t.*\w", row):
            raise PlosiveError(
                f"{source}: expected a speaker, a start, an end and some text in {quoted(row)}"
            )


def _row(row: str) -> re.Match[str] | None:
    return _ROW.fullmatch(row.replace('"', ""))


def _with_speakers(lines: Sequence[Line]) -> list[Line]:
    """Labels such as "Anna:" hold until the next. One colon in some prose makes no speaker."""
    labels = [_label(line.text) for line in lines]
    names = {loosely(label[1]): plain(label[1]) for label in reversed(labels) if label}
    uses = Counter(loosely(label[1]) for label in labels if label)
    is_bracketed = any(label and "]" in label[0] for label in labels)
    if not is_bracketed and not (uses.total() > 1 and (labels[0] or max(uses.values()) > 1)):
        return list(lines)
    speaker = names[next(iter(uses))]
    named = []
    for line, label in zip(lines, labels, strict=True):
        speaker = names[loosely(label[1])] if label else speaker
        named.append(line._replace(text=line.text[label.end() if label else 0 :], speaker=speaker))
    return named


def _label(text: str) -> re.Match[str] | None:
    """A name is one word, or a few that start with capitals, which "He said" does not."""
    match = _LABEL.match(text)
    is_name = match and not any(word.islower() for word in match[1].split()[1:])
    return match if is_name else None


def _tiers_of_speakers(annotation: Annotation, name: str) -> list[tuple[Tier, str | None]]:
    # ELAN's users write "utterance@Anna".
    parted = ((tier, *plain(tier.name).partition("@")[::2]) for tier in annotation.tiers)
    if found := [
        (t, who)
        for t, kind, who in parted
        if who and loosely(name) in (loosely(kind), loosely(t.name))
    ]:
        return list(found)
    tiers = tiers_named(annotation, name)
    if any(own.kind in PHONE_TIERS and own.holds_phones for own in tiers):
        raise annotation.error(f"the tier {name!r} holds phones; name a tier of text")
    return [(own.tier, own.speaker) for own in tiers]


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))
