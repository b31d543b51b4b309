"""The grammar of pa-ta-ka: trains that repeat a cycle of syllables, among any other sound."""

from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

from plosive.decoding.grammar import Builder, Grammar, Part, costing, either
from plosive.decoding.scores import FRAME_MS, Column, Costs
from plosive.decoding.shapes import PAUSE, PAUSE_SHAPE, any_phone, other_shape, phone_shape, plain

# Each syllable, and the stops that it may be said with.
SYLLABLES = {"pa": "pb", "ta": "td", "ka": "kɡ"}
CYCLES = [
    cycle
    for size in (1, 2, 3)
    for cycle in permutations(SYLLABLES, size)
    if cycle[0] == min(cycle, key=list(SYLLABLES).index)
]

# A train must account for its sound nearly as well as any phones would, and for long enough.
_OTHER_TOLL, _START_COST = 1.0, 40.0
# A train may follow another after a rest, and it then needs less to be believed.
_REST = plain(PAUSE, *[Column.QUIET] * (400 // FRAME_MS))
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
    toll, start_cost = (2 * costs.remark, _SLIP) if is_vouched_for else (_OTHER_TOLL, _START_COST)
    between = either([builder.add(PAUSE_SHAPE), builder.add(other_shape(toll))])
    builder.link(either([builder.start, between]), between)
    rest = builder.add(_REST)
    for cycle in CYCLES:
        syllables = [_syllable(builder, Uttered(cycle, name), costs) for name in cycle]
        train = costing(either(syllables), _UNUSUAL * (cycle[1:] not in ((), ("ta", "ka"))))
        builder.link(either([builder.start, between]), train, start_cost)
        builder.link(rest, train, _SLIP)
        builder.link(train, either([between, rest]))
        for (step, syllable), (other, following) in product(enumerate(syllables), repeat=2):
            slip = _SLIP * (other != (step + 1) % len(cycle))
            builder.link(syllable, following, slip + _CYCLE_COST * bool(cycle[1:]))
    return builder.grammar(patience_ms=_PATIENCE_MS)


def _syllable(builder: Builder, tag: Uttered, costs: Costs) -> Part:
    """A syllable counts by its vowel, since a speaker with dysarthria may make no burst."""
    pause = builder.add(PAUSE_SHAPE, tag)
    stops = [builder.add(phone_shape(ipa, costs), tag) for ipa in SYLLABLES[tag.name]]
    stops.append(costing(builder.add(any_phone("stop", costs), tag), _WRONG_PLACE))
    vowel = builder.add(any_phone("vowel", costs), tag)
    builder.chain([pause, either(stops), vowel])
    builder.link(pause, vowel, costs.no_burst)
    return Part(either([pause, *stops]).ways_in, vowel.ways_out)
