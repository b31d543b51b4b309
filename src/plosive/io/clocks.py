"""The clocks of other programs, which decode the same recording to sound that starts elsewhere.

A TextGrid spans exactly the sound that it was made on, so its length tells which clock it is on.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace

from plosive.io.tiers import Annotation, Mark, Tier

# Some programs save the times of a TextGrid to the millisecond.
_SAME_LENGTH = 0.0006


@dataclass(frozen=True)
class Clock:
    """One decoding of a recording. All times are seconds.

    Attributes:
        name: What such a TextGrid was made on, for a message.
        duration: The length of that sound.
        starts: The times on this clock from which each of `shifts` holds, the first being 0.
        shifts: What to add to get our time.
        was_ours: Whether plosive 0.2.0 decoded the recording so.
    """

    name: str
    duration: float
    starts: tuple[float, ...] = (0.0,)
    shifts: tuple[float, ...] = (0.0,)
    was_ours: bool = False

    def shift_at(self, time: float) -> float:
        return self.shifts[max(bisect_right(self.starts, time) - 1, 0)]

    def ours(self, time: float) -> float:
        """The same instant of the sound on our clock."""
        return round(time + self.shift_at(time), 9)

    def moved(self, annotation: Annotation, duration: float) -> Annotation:
        """Labels that were made on this clock, on our sound of that `duration`."""

        def on_the_sound(tier: Tier) -> Tier:
            times = ((self.ours(m.start), self.ours(m.end), m.label) for m in tier.marks)
            marks = (Mark(max(start, 0.0), min(end, duration), text) for start, end, text in times)
            # What lies wholly outside our sound marked nothing but a decoder's padding.
            kept = (m for m in marks if m.start < m.end or (tier.points and m.start == m.end))
            return replace(tier, marks=tuple(kept))

        return replace(annotation, tiers=tuple(map(on_the_sound, annotation.tiers)), end=duration)

    def describe(self) -> str:
        """What moving does, as the end of a sentence."""
        if not (shift := max(self.shifts, key=abs)):
            return f"was made {self.name}, and has no labels after {self.duration:.2f} s"
        amount = f"{'up to ' * (len(self.shifts) > 1)}{1000 * abs(shift):.0f} ms"
        direction = "later" if shift > 0 else "earlier"
        return (
            f"was made {self.name}, so its labels were moved {amount} {direction}, onto the sound"
        )


def clock_of(span: float, duration: float, clocks: Iterable[Clock]) -> Clock | None:
    """The one of `clocks` on which sound is `span` long, unless that is our own `duration`."""
    if abs(span - duration) <= _SAME_LENGTH:
        return None
    return next((clock for clock in clocks if abs(span - clock.duration) <= _SAME_LENGTH), None)
