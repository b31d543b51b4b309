"""What the stops that a person has checked can teach a model."""

import math
from collections.abc import Sequence

from plosive.marks.marked import MarkedStop
from plosive.measures.stop import Marked

MIN_TOKENS = 20
# One kind of mark teaches a machine only if there are this many.
MIN_OF_A_KIND = 8


def lessons(recordings: Sequence[Sequence[MarkedStop]]) -> list[list[Marked]]:
    """The marks of each recording's checked stops that have a VOT.

    Many people check only the VOT. So closures, and likewise the ends of vowels, count only if
    somebody has been correcting them.
    """
    checked = [[s for s in stops if s.is_checked and s.vot_ms is not None] for stops in recordings]
    ignored = {
        edge: math.nan
        for edge in ("closure_start", "vowel_end")
        if sum(stop.has_changed(edge) for stops in checked for stop in stops) < MIN_OF_A_KIND
    }
    return [[m._replace(**ignored) for s in stops if (m := s.marked)] for stops in checked]
