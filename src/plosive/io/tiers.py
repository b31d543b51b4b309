"""Annotations in memory, whatever format they came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import normalize

from plosive._errors import PlosiveError

MAX_ANNOTATION_BYTES = 256 << 20


@dataclass(frozen=True, slots=True)
class Mark:
    """A labelled stretch of time in seconds; a point has `start == end`."""

    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    """Marks in order of time: all points, or all intervals."""

    name: str
    marks: tuple[Mark, ...]
    points: bool = False


@dataclass(frozen=True)
class Annotation:
    """The tiers of one recording. `source` names the file in messages."""

    tiers: tuple[Tier, ...]
    start: float
    end: float
    source: str = "annotation"

    def find(self, name: str) -> Tier | None:
        """The first tier so named, or failing that one that differs in case, spaces or form."""
        exact = (tier for tier in self.tiers if tier.name == name)
        loose = (tier for tier in self.tiers if loosely(tier.name) == loosely(name))
        return next(exact, None) or next(loose, None)

    def tier(self, name: str) -> Tier:
        """Like `find`, but a missing tier is an error that lists those present."""
        tier = self.find(name)
        if tier is None:
            present = ", ".join(repr(tier.name) for tier in self.tiers) or "none"
            raise PlosiveError(f"{self.source}: no tier {name!r}; tiers present: {present}")
        return tier


def in_order(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    """`marks` as a tier holds them."""
    return tuple(sorted(marks, key=lambda mark: (mark.start, mark.end)))


def loosely(name: str) -> str:
    """`name` without regard to case, surrounding spaces or Unicode form."""
    return normalize("NFC", name).strip().casefold()
