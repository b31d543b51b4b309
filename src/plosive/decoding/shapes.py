"""The states that each kind of phone goes through, and free speech as any sequence of them."""

from collections.abc import Sequence
from functools import lru_cache

from plosive.decoding.grammar import Builder, Grammar, Landmark, Part, Shape, State, costing, either
from plosive.decoding.phone_classes import (
    MANNERS,
    PARTS,
    PREASPIRATION,
    PREVOICING,
    SILENCE,
    VOICED_STOPS,
    classes_of,
)
from plosive.decoding.scores import Column, Costs

# The kinds of segment that are no manner of phone. "other" is sound that nothing accounts for.
PAUSE, OTHER = "silence", "other"
OCCLUSIONS = ("stop", "affricate")

_MANNERS = (*OCCLUSIONS, "fricative", "glottal", "nasal", "approximant", "vowel")
# A stop that a text or a tier vouches for takes any burst that is not hopeless.
_TOKEN_GAIN = 8.0
# Glides are brief. What sounds like w or l for long is a back vowel.
_GLIDE_TOLL = 1.2


def plain(kind: str, *columns: int, toll: float = 0.0) -> Shape:
    """One state after another, each for at least a frame."""
    entries = (Column.BOUNDARY, *[Column.ANY] * len(columns))
    states = tuple(State(*own, toll=toll) for own in zip(columns, entries, strict=False))
    steps = tuple((index, index + 1, 0.0) for index in range(len(states) - 1))
    return Shape(kind, states, steps, ((0, 0.0),), ((len(states) - 1, 0.0),))


# A shorter silence is a closure, or the gap between two pulses.
_PAUSE = (SILENCE,) * 4
PAUSE_SHAPE = plain(PAUSE, *_PAUSE)


@lru_cache(maxsize=16)
def other_shape(toll: float, frames: int = 1) -> Shape:
    """Any sound at all, at a price for each frame."""
    return plain(OTHER, *[Column.ANY] * frames, toll=toll)


@lru_cache(maxsize=4096)
def phone_shape(ipa: str, costs: Costs, *, token: bool = False) -> Shape:
    """The shape of a phone in IPA. The burst of a `token` is sought harder than others are."""
    classes = classes_of(ipa)
    if not classes:
        return (
            plain("glottal", Column.GLOTTAL_STOP) if "ʔ" in ipa else other_shape(costs.other, PARTS)
        )
    manners = [str(MANNERS[own]) for own in classes]
    first, last = PARTS * classes[0], PARTS * classes[-1]
    if manners[-1] == "stop":
        # A prenasalised stop starts as its nasal does.
        closure = (first + (manners[0] != "stop"), last + 1)
        lead_in = PREVOICING if classes[-1] in VOICED_STOPS else PREASPIRATION
        return _occlusion("stop", [lead_in], closure, (last + 2,), costs, token)
    if manners[-1] == "affricate" or manners[0] == "stop":
        kind = "affricate" if manners[-1] in ("affricate", "fricative") else "stop"
        return _occlusion(kind, [], (first,), (last + 1, last + 2), costs, token)
    kind = "vowel" if "vowel" in manners else manners[0]
    return plain(kind, first, *(PARTS * own + 1 for own in classes), last + 2)


@lru_cache(maxsize=32)
def any_phone(manner: str, costs: Costs, *, token: bool = False) -> Shape:
    """A phone of a manner, whatever its place and voicing."""
    if manner == "stop":
        closure, release = (Column.CLOSURE,) * 2, (Column.RELEASE,)
        return _occlusion(manner, [PREASPIRATION], closure, release, costs, token)
    columns = (Column[manner.upper()],) * PARTS
    if manner == "affricate":
        return _occlusion(manner, [], (Column.CLOSURE,), columns, costs, token)
    return plain(manner, *columns, toll=_GLIDE_TOLL * (manner == "approximant"))


def any_of(builder: Builder, manners: Sequence[str], costs: Costs, tag: object = None) -> Part:
    """One phone of any of some manners."""
    return either(builder.add(any_phone(manner, costs), tag) for manner in manners)


def free_phones(builder: Builder, costs: Costs) -> Part:
    """Any phones in any order, told apart by manner alone."""
    shapes = (any_phone(manner, costs) for manner in _MANNERS)
    phones = costing(either(map(builder.add, shapes)), costs.switch)
    builder.link(phones, phones)
    return phones


def free_speech(builder: Builder, costs: Costs, *, pause_toll: float = 0.0) -> Part:
    """Any phones and pauses."""
    pause = costing(builder.add(plain(PAUSE, *_PAUSE, toll=pause_toll)), costs.switch)
    phones = free_phones(builder, costs)
    builder.link(pause, phones)
    builder.link(phones, pause)
    return either([pause, phones])


@lru_cache(maxsize=4)
def free_grammar(costs: Costs) -> Grammar:
    """Speech of which nothing is known."""
    builder = Builder()
    builder.link(builder.start, free_speech(builder, costs))
    return builder.grammar()


def _occlusion(
    kind: str,
    lead_ins: list[int],
    closure: tuple[int, ...],
    release: tuple[int, ...],
    costs: Costs,
    token: bool,
) -> Shape:
    """Perhaps breath or prevoicing, a closure, and a release that may start with a burst.

    After a pause the closure is silence, so the phone may start at its burst.
    """
    burst_entry, gain = (Column.TOKEN_BURST, _TOKEN_GAIN) if token else (Column.BURST, 0.0)
    states = [
        State(column, Column.BOUNDARY, Landmark.CLOSURE if column == PREVOICING else None)
        for column in lead_ins
    ]
    closed = len(states)
    states += [State(closure[0], Column.BOUNDARY, Landmark.CLOSURE), *map(State, closure[1:])]
    burst, silent, rest = range(len(states), len(states) + 3)
    states += [
        State(release[0], burst_entry, Landmark.BURST),
        State(release[0], Column.ANY, Landmark.RELEASE),
        *map(State, release[1:]),
    ]
    steps = [
        (index, index + 1, 0.0) for index in (*range(burst - 1), *range(rest, len(states) - 1))
    ]
    held = [index for index in range(burst) if states[index].column != PREASPIRATION]
    steps += [(index, burst, -gain) for index in held] + [(burst - 1, silent, costs.no_burst)]
    ways_in = [*((index, 0.0) for index in range(closed + 1)), (burst, -gain)]
    if release[1:]:
        steps += [(burst, rest, 0.0), (silent, rest, 0.0)]
        ways_in.append((silent, 2 * costs.no_burst))
        ways_out = [(len(states) - 1, 0.0)]
    else:
        ways_out = [(burst, 0.0), (silent, 0.0), (burst - 1, costs.no_burst)]
    return Shape(kind, tuple(states), tuple(steps), tuple(ways_in), tuple(ways_out))
