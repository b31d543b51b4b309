"""The marks of a stop: where its landmarks are, and who put them there."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from plosive._errors import PlosiveError
from plosive.io.tiers import Annotation, plain
from plosive.measures.stop import Marked

NEGATIVE_LABEL = re.compile(
    r"neg|prevoic|m(?:inus)?[ _]?vot|[-−]|vot[ _]?(?:-$|neg)", re.IGNORECASE
)

# Two bursts that are this near, in seconds, are of one stop.
SAME_STOP = 0.025
# Some programs round the times of a TextGrid that they save. That is no correction.
_SAME_TIME = 2e-5


class State(StrEnum):
    """What a person has done about a stop."""

    UNCHECKED = "unchecked"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    EXCLUDED = "excluded"


class Edges(NamedTuple):
    """The landmarks besides the burst and the voicing, in seconds. None means no mark."""

    closure_start: float | None = None
    vowel_end: float | None = None
    frication_start: float | None = None
    frication_end: float | None = None


_NO_EDGES = Edges()


@dataclass(frozen=True, slots=True, kw_only=True)
class MarkedStop:
    """One stop, affricate or fricative in a TextGrid that plosive wrote. Times are seconds.

    Attributes:
        number: Names the stop within its file. At first, 1 is the least confident. Measuring
            again keeps it.
        burst: Where the burst is marked now. None means "no burst".
        voicing_onset: Where voicing is marked now. None means that the stop has no VOT.
        measured: The burst and the voicing onset that plosive gave. None if a person added it.
        edges: Where the closure, the end of the vowel and the frication are marked now.
        measured_edges: Where plosive put those.
        accepted: Whether a person has confirmed the marks.
        excluded: Whether a person has dropped the stop.
        held: Whether a person has held it back, to be checked by itself.
        own_phone: A phone that a person gave it, and no tier holds. Likewise `own_word`.
        comment: What a person wrote in the label, after our own words.
        doubt: Why its word was in doubt, when that was `doubted_word`. Its chance is `trust`.
        label: That of its token's interval, if its names came from elsewhere, as from a word list.
        speaker: From the name of the tier. If it is None, the recording's folder is the speaker.

    The fields from `confidence` on are those of the stop's row when it was measured, but that its
    names follow the user's tiers.
    """

    number: int
    burst: float | None = None
    voicing_onset: float | None = None
    measured: tuple[float | None, float | None] | None = None
    edges: Edges = _NO_EDGES
    measured_edges: Edges = _NO_EDGES
    accepted: bool = False
    excluded: bool = False
    held: bool = False
    own_phone: str | None = None
    own_word: str | None = None
    comment: str = ""
    doubt: str = ""
    doubted_word: str | None = None
    trust: float | None = None
    label: str | None = None
    confidence: float | None = None
    phone: str | None = None
    word: str | None = None
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    note: str = ""
    take: int | None = None
    previous: str | None = None
    manner: str | None = None
    lag_ms: float | None = None
    release_ms: float | None = None
    preaspiration_ms: float | None = None
    vot_error_ms: float | None = None
    closure_error_ms: float | None = None
    vowel_error_ms: float | None = None

    @property
    def state(self) -> State:
        """A stop is corrected if its marks are not where plosive put them."""
        if self.excluded:
            return State.EXCLUDED
        if self.measured is None:
            return State.CORRECTED
        marks = (self.burst, self.voicing_onset, *self.edges)
        measured = (*self.measured, *self.measured_edges)
        if marks != measured and not all(map(same_time, marks, measured)):
            return State.CORRECTED
        return State.ACCEPTED if self.accepted else State.UNCHECKED

    @property
    def is_checked(self) -> bool:
        """Whether a person stands behind its marks."""
        return self.state in (State.ACCEPTED, State.CORRECTED)

    @property
    def is_fricative(self) -> bool:
        """Its frication is all that a fricative has marks for."""
        return self.manner == "fricative"

    @property
    def in_view_of_doubt(self) -> tuple[float | None, str]:
        """Its confidence and its note. A doubt about its word counts until it is renamed."""
        if not self.doubt or self.doubted_word != (self.own_word or self.word):
            return self.confidence, self.note
        confidence = self.confidence and self.confidence * (self.trust or 1)
        return confidence, "; ".join(filter(None, [self.note, self.doubt]))

    @property
    def may_move(self) -> bool:
        """Whether measuring the stop again is sure to undo nobody's work."""
        return self.state == State.UNCHECKED and not self.comment

    @property
    def vot_ms(self) -> float | None:
        """The voicing onset minus the burst, so negative for a prevoiced stop."""
        if self.burst is None or self.voicing_onset is None:
            return None
        return round(1000 * (self.voicing_onset - self.burst), 6)

    @property
    def time(self) -> float:
        """Where to look for the stop, even if it has no burst."""
        measured = self.measured[0] if self.measured else None
        start, end = self.measured_edges[2:] if self.is_fricative else (self.start, self.end)
        middle = ((start or self.start or 0.0) + (end or self.end or 0.0)) / 2
        return next(time for time in (self.burst, measured, middle) if time is not None)

    @property
    def marked(self) -> Marked | None:
        """The landmarks that the stop's row takes as they are, or None if it gets no measures.

        An edge is left to be measured if it is out of order, or was found for another burst.
        `page/tokens.js` has the same rule.
        """
        if self.burst is None or self.excluded:
            return None
        burst, onset = self.burst, self.voicing_onset
        closure, vowel_end = self._own_edges()[:2]
        return Marked(
            burst,
            math.nan if onset is None else onset,
            # The closure was made at the latest when prevoicing began.
            min(closure, burst if onset is None else onset) if closure < burst else math.nan,
            vowel_end if onset is not None and vowel_end > max(burst, onset) else math.nan,
        )

    @property
    def frication(self) -> tuple[float, float] | None:
        """The start and the end that its row takes as they are, by the same rule."""
        start, end = self._own_edges()[2:]
        return (start, end) if start < end and not self.excluded else None

    def _own_edges(self) -> list[float]:
        found_at = self.measured[0] if self.measured else None
        is_elsewhere = found_at is not None and abs((self.burst or math.inf) - found_at) > SAME_STOP
        return [
            math.nan if time is None or (is_elsewhere and not self.has_changed(edge)) else time
            for edge, time in zip(Edges._fields, self.edges, strict=True)
        ]

    def has_changed(self, edge: str) -> bool:
        """Whether a person has moved, added or removed one of the `Edges`."""
        return not same_time(getattr(self.edges, edge), getattr(self.measured_edges, edge))

    def accept(self) -> Self:
        """The stop, confirmed as it is."""
        return replace(self, accepted=True, excluded=False)

    def exclude(self) -> Self:
        """The stop, dropped from the results."""
        return replace(self, accepted=False, excluded=True)

    def move(
        self, burst: float | None, voicing_onset: float | None = None, edges: Edges | None = None
    ) -> Self:
        """The stop with the marks that a person chose. `move(None)` says that it has no burst."""
        edges = self.edges if edges is None else edges
        if burst is None and voicing_onset is not None:
            raise PlosiveError("a voicing onset needs a burst")
        if not all(0 <= t < math.inf for t in (burst, voicing_onset, *edges) if t is not None):
            raise PlosiveError("a mark must lie within the recording")
        if burst is not None and burst == voicing_onset:
            voicing_onset = burst + 1e-6  # Praat has no interval of length zero.
        if burst is None and self.measured is None and self.start is None:
            return replace(self, start=self.time, end=self.time).move(None)  # To keep its place.
        return replace(self, burst=burst, voicing_onset=voicing_onset, edges=edges).accept()


def marked_vots(annotation: Annotation, name: str, labels: Collection[str] = ()) -> list[Marked]:
    """The VOTs in a tier of the user's own, in order of time.

    Each labelled interval runs from a burst to voicing, or the other way if it says `neg`.
    """
    tier = annotation.tier(name)
    if tier.points and tier.marks:
        raise PlosiveError(
            f"{annotation.source}: tier {tier.name!r} holds points, but a VOT is an interval"
        )
    return sorted(
        Marked(m.end, m.start) if NEGATIVE_LABEL.match(label) else Marked(m.start, m.end)
        for m in tier.marks
        if (label := plain(m.label)) and (not labels or label in labels)
    )


def same_time(one: float | None, other: float | None) -> bool:
    """Whether two marks, either of which may be missing, are at one time."""
    return one is other if one is None or other is None else abs(one - other) < _SAME_TIME
