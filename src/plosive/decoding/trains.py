"""The grammar of pa-ta-ka: trains that repeat a cycle of syllables, among any other sound."""

from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from plosive.decoding.grammar import Builder, Grammar, Part, costing, either
from plosive.decoding.scores import Costs
from plosive.decoding.shapes import PAUSE_SHAPE, any_phone, other_shape, phone_shape

# Each syllable, and the stops that it may be said with.
SYLLABLES = {"pa": "pb", "ta": "td", "ka": "kɡ"}
CYCLES = [
    cycle
    for size in (1, 2, 3)
    for cycle in permutations(SYLLABLES, size)
    if cycle[0] == min(cycle, key=list(SYLLABLES).index)
]

# A train must account for its sound nearly as well as any phones would, and for long enough.
_OTHER_TOLL, _START_COST = 1.5, 60.0
# A place is easily misheard, so a wrong one costs no more than this. A syllable left out or said
# twice costs a little more, and so does a cycle that is none of the usual tasks.
_WRONG_PLACE, _SLIP, _UNUSUAL = 6.0, 9.0, 12.0
# Some cycle fits wrong places by chance, so one of several pays this for each syllable.
_CYCLE_COST = 0.5
# No train is decided before it has ended.
_PATIENCE_MS = 40_000


class Uttered(NamedTuple):
    """The tag of a segment of a train: the cycle, and which of its syllables it belongs to."""

    cycle: tuple[str, ...]
    name: str


@lru_cache(maxsize=4)
def train_grammar(costs: Costs, *, is_vouched_for: bool = False) -> Grammar:
    """If somebody has said where the trains are, even a slurred one is better than none."""
    builder = Builder()
    toll, start_cost = (2 * costs.other, _SLIP) if is_vouched_for else (_OTHER_TOLL, _START_COST)
    between = either([builder.add(PAUSE_SHAPE), builder.add(other_shape(toll))])
    builder.link(either([builder.start, between]), between)
    for cycle in CYCLES:
        syllables = [_syllable(builder, Uttered(cycle, name), costs) for name in cycle]
        is_usual, each = cycle[1:] in ((), ("ta", "ka")), _CYCLE_COST * bool(cycle[1:])
        for step, syllable in enumerate(syllables):
            builder.link(
                either([builder.start, between]), syllable, start_cost + _UNUSUAL * (not is_usual)
            )
            builder.link(syllable, between)
            for other, following in enumerate(syllables):
                builder.link(syllable, following, each + _SLIP * (other != (step + 1) % len(cycle)))
    return builder.grammar(patience_ms=_PATIENCE_MS)


def _syllable(builder: Builder, tag: Uttered, costs: Costs) -> Part:
    """A syllable counts by its vowel, since a speaker with dysarthria may make no burst."""
    pause = builder.add(PAUSE_SHAPE, tag)
    stops = [builder.add(phone_shape(ipa, costs, token=True), tag) for ipa in SYLLABLES[tag.name]]
    stops.append(costing(builder.add(any_phone("stop", costs, token=True), tag), _WRONG_PLACE))
    vowel = builder.add(any_phone("vowel", costs), tag)
    builder.chain([pause, either(stops), vowel])
    builder.link(pause, vowel, _WRONG_PLACE)
    return Part(either([pause, *stops]).ways_in, vowel.ways_out)
