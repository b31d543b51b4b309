"""Reading the marks of earlier formats into today's record. No other code knows of them.

Format 1, from 0.1.0, has no record, so one is presumed. The same serves for tiers that a person
drew, or whose record they removed. Every mark is kept, and none moves.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from plosive._errors import PlosiveError
from plosive.io.audio import open_audio
from plosive.io.fingerprint import Fingerprint, take_fingerprint
from plosive.io.journal import is_untouched, versions_of
from plosive.io.tiers import Annotation, Tier
from plosive.labels.alignment import phone_tiers
from plosive.labels.tokens import find_tokens

# A time that looks like ours may have been typed. With a comment, a stop is never measured again.
_KEPT = {"remark": "kept as found"}
# In seconds: the longest VOT of format 1, and how far a burst may lie from its phone.
_LONGEST_VOT, _MARGIN = 0.31, 0.03

Entry = dict[str, Any]


def upgraded(entry: Entry) -> Entry:
    """An entry of any record, as today's format has it."""
    return entry | _KEPT if "maybe_typed" in entry else entry


def presumed_record(
    annotation: Annotation,
    vots: Tier | None,
    marks: Sequence[tuple[int | None, float, float | None]],
) -> list[Entry]:
    """What plosive must have written, for `marks` that are each a number, a burst and an onset.

    It numbered each mark, rounded its times to 0.1 ms, and put all bursts on one grid of 0.5 ms.
    A boundary that was dragged, or an onset that was relabelled as a burst, is off these.
    """
    kept = {} if is_untouched(annotation.source) else _KEPT
    numbered = [(number, burst, onset) for number, burst, onset in marks if number is not None]
    phases = Counter([0] + [_phase(burst) for _, burst, _ in numbered if _is_round(burst)] * 2)
    usual = phases.most_common(1)[0][0]
    entries: dict[int, Entry] = {}
    for number, burst, onset in numbered:
        is_ours = _is_round(burst, onset or 0) and _phase(burst) == usual
        entry = {"measured": (burst, onset), **kept} if is_ours else {"measured": (None, None)}
        entries.setdefault(number, entry)
    last, gone = max(entries, default=0), list(_cleared(vots))
    if kept and entries:
        bursts = [burst for _, burst, _ in marks] + [entry["measured"][0] for entry in gone]
        gone += _unmarked(annotation, bursts, deleted=last - len(bursts))
    entries |= enumerate(gone, last + 1)
    return [entry | {"number": number} for number, entry in entries.items()]


def presumed_recording(
    annotation: Annotation, times: Sequence[float], name: str, channel: int | None
) -> Fingerprint:
    """The TextGrid spans its recording, and the journal may name that."""
    others = made_from(annotation.source)
    for other in () if Path(name).resolve() in others else others:
        with suppress(PlosiveError), open_audio(other, channel=channel) as audio:
            heard = take_fingerprint(audio, other.name, channel, times)
            return replace(heard, duration=annotation.end)
    return Fingerprint(name, channel, annotation.end, ())


def made_from(grid: str | Path) -> set[Path]:
    """The recordings, still in their place, for which the journal says that we wrote a file."""
    paths = {Path(origin.recording) for origin in versions_of(grid).values()}
    return {path for path in paths if path.is_file()}


def _cleared(tier: Tier | None) -> Iterator[Entry]:
    """Intervals whose label was cleared: plosive never wrote two blank ones side by side."""
    marks, free_from = tier.marks if tier else (), 0.0
    for before, mark, after in zip(marks, marks[1:], marks[2:], strict=False):
        is_blank = not (before.label + mark.label + after.label).strip() and mark.start > free_from
        if is_blank and _is_round(mark.start, mark.end) and mark.end - mark.start < _LONGEST_VOT:
            yield {"measured": (mark.start, mark.end)}
            free_from = mark.end


def _unmarked(annotation: Annotation, bursts: Sequence[float], deleted: int) -> Iterator[Entry]:
    """Stops of the alignment that have no mark, though others with their label have one.

    Measuring them would bring back what a person deleted, which left at most a gap in the numbers.
    """
    tokens = find_tokens(phone_tiers(annotation))
    spans = [(token.mark.start - _MARGIN, token.mark.end + _MARGIN) for token in tokens]
    counts = np.diff(np.searchsorted(sorted(bursts), spans)).ravel()
    marked = {token.label for token, count in zip(tokens, counts, strict=True) if count}
    bare = [t for t, count in zip(tokens, counts, strict=True) if not count and t.label in marked]
    for token in bare:
        place = {"start": token.mark.start, "end": token.mark.end, "speaker": token.speaker}
        fate = {"excluded": (None, None)} if len(bare) <= deleted else _KEPT
        yield {"measured": (None, None), **place, **fate}


def _is_round(*times: float) -> bool:
    return all(round(time, 4) == time for time in times)


def _phase(time: float) -> int:
    return round(time * 10_000) % 5
