"""What a detector finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Event:
    """One detection. Times are seconds; a point event has `start == end`."""

    event: str
    start: float
    end: float
    probability: float
