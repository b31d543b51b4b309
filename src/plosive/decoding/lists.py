"""The grammars of reading aloud: utterances between pauses, and the words of a list."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from plosive._types import Array
from plosive.decoding.aligning import PATIENCE_MS
from plosive.decoding.decoder import Decoder
from plosive.decoding.grammar import Builder, Grammar, Part, Window, costing, either, optional
from plosive.decoding.scores import FRAME_MS, Column, Costs
from plosive.decoding.shapes import (
    OCCLUSIONS,
    OTHER,
    PAUSE,
    PAUSE_SHAPE,
    any_of,
    any_phone,
    free_speech,
    other_shape,
    phone_shape,
    plain,
)
from plosive.labels.tokens import Reading

# This much silence parts two utterances. A closure is shorter.
_GAP = plain(PAUSE, *[Column.QUIET] * (250 // FRAME_MS))
# A pause within an utterance costs this a frame, so that a long one always ends it.
_PAUSE_TOLL = 1.5
# Words of a list are seldom closer than this to one another, or to other sound.
_BREATH = plain(PAUSE, *[Column.QUIET] * (150 // FRAME_MS))
# The cost of another consonant beside the stop that opens an utterance, and of there being none.
_CLUSTER_COST, _NO_TARGET_COST = 6.0, 10.0
# A speaker who turns two pages leaves out many words, so each further one costs little.
_FURTHER_SKIP = 0.1

Readings = tuple[Reading, ...]


class Read(NamedTuple):
    """The tag of a segment that belongs to an item of a list, or to an utterance."""

    item: int
    is_target: bool = False
    in_carrier: bool = False


class Carrier(NamedTuple):
    """The words on either side of each item. One with no readings is any speech."""

    before: tuple[Readings, ...] = ()
    after: tuple[Readings, ...] = ()


# The tags of an utterance's first sounds, and of the pause that ends it.
TARGET, OPENING, GAP = Read(0, is_target=True), Read(0), object()


@lru_cache(maxsize=4)
def utterance_grammar(carrier: Carrier, manners: tuple[str, ...], costs: Costs) -> Grammar:
    """Utterances that start, after any carrier, with a phone of one of the `manners`."""
    builder = Builder()
    between = add_surroundings(builder, costs, GAP)
    builder.link(builder.start, between)
    before = _add_words(builder, either([builder.start, between]), carrier.before, costs, 0)
    opening = add_opening(builder, manners, costs, TARGET, OPENING)
    builder.link(before, opening)
    # Free speech fits better than a carrier does, and would take its place in every utterance.
    rest = (
        free_speech(builder, costs, pause_toll=_PAUSE_TOLL)
        if carrier == Carrier()
        else _any_speech(builder, costs, OPENING)
    )
    rest = _add_words(builder, optional(builder, opening, rest), carrier.after, costs, 0)
    gap = builder.add(_GAP, GAP)
    builder.link(rest, gap)
    builder.link(gap, between)
    return builder.grammar()


def list_grammar(items: Sequence[Readings], carrier: Carrier, costs: Costs, rounds: int) -> Grammar:
    """The items in order, up to so many times over. Any may be left out or said again."""
    builder, further, nothing = Builder(), _FURTHER_SKIP * costs.slip, Part((), ())

    def leaving_out(count: int) -> float:
        return costs.slip + further * (count - 1) if count else 0.0

    builder.ending = leaving_out(len(items))
    here = either([builder.start, _add_gap(builder, nothing, builder.start, costs)])
    last, skipped = nothing, nothing
    for place in range(rounds * len(items)):
        index = place % len(items)
        again = 2 * costs.slip * (place > index == 0)
        builder.ending = leaving_out(len(items) - index - 1)
        item = _add_item(builder, index, items[index], carrier, costs)
        skipping = builder.add(plain(PAUSE, Column.QUIET))
        builder.link(here, item, again)
        builder.link(last, item, again + 3 * costs.aside)
        builder.link(here, skipping, again + costs.slip)
        builder.link(skipped, skipping, again + further)
        here = _add_gap(builder, item, skipping, costs)
        builder.link(here, item, costs.slip)
        builder.link(here, last, 2 * costs.slip)
        last, skipped = item, skipping
    return builder.grammar(patience_ms=PATIENCE_MS)


def any_order_grammar(items: Sequence[Readings], carrier: Carrier, costs: Costs) -> Grammar:
    """Any item, then any other."""
    builder = Builder()
    spoken = either([_add_item(builder, *pair, carrier, costs) for pair in enumerate(items)])
    gap = _add_gap(builder, spoken, builder.start, costs)
    builder.link(either([builder.start, gap]), spoken, costs.aside)
    return builder.grammar()


def likeness(items: tuple[Readings, ...], scores: Array, costs: Costs) -> Array:
    """How well each of some items accounts for a stretch of frames, against the best of them."""
    grammar, ends = _rivals_grammar(items, costs)
    decoder = Decoder(grammar)
    decoder.push(scores)
    return decoder.totals()[ends]


@lru_cache(maxsize=2)
def _rivals_grammar(items: tuple[Readings, ...], costs: Costs) -> tuple[Grammar, list[int]]:
    builder, ends = Builder(), []
    before = optional(builder, builder.start, builder.add(other_shape(costs.remark)))
    for readings in items:
        end = builder.add(other_shape(costs.remark))
        builder.chain([before, add_readings(builder, readings, costs, None, None), end])
        ends.append(end.ways_out[0][0])
    return builder.grammar(), ends


def add_surroundings(builder: Builder, costs: Costs, tag: object = None) -> Part:
    """Pauses, and any other sound at a price."""
    pause, noise = builder.add(PAUSE_SHAPE, tag), builder.add(other_shape(costs.remark), tag)
    builder.link(pause, noise, costs.switch)
    builder.link(noise, pause)
    return either([pause, noise])


def add_opening(
    builder: Builder,
    manners: Iterable[str],
    costs: Costs,
    target: object,
    tag: object,
    burst: Window | None = None,
) -> Part:
    """The start of a word up to its vowel, with or without a `target` of one of the `manners`."""
    consonant = any_of(builder, ("fricative", "glottal", "nasal"), costs, tag)
    # Whether a release is long and noisy does not matter when only its burst is sought.
    manners = [m for m in manners if m != "affricate" or "stop" not in manners]
    own = either(
        builder.add(any_phone(m, costs, token=True), target, burst if m in OCCLUSIONS else None)
        for m in manners
    )
    builder.link(consonant, own, _CLUSTER_COST)
    own = optional(builder, own, any_of(builder, ("fricative", "nasal"), costs, tag), _CLUSTER_COST)
    vowel = any_of(builder, ("approximant", "vowel"), costs, tag)
    builder.link(own, vowel)
    builder.link(consonant, vowel, _NO_TARGET_COST)
    return Part(either([consonant, own, costing(vowel, _NO_TARGET_COST)]).ways_in, vowel.ways_out)


def add_readings(
    builder: Builder, readings: Readings, costs: Costs, target: object, tag: object
) -> Part:
    """Any one of some readings. Its target gets one tag, and its other phones the other."""
    variants = []
    for phones, aim in readings:
        part = None
        for place, ipa in enumerate(phones):
            if ipa == " " and part is not None:
                part = optional(builder, part, builder.add(PAUSE_SHAPE, tag), costs.pause)
                continue
            phone = builder.add(
                phone_shape(ipa, costs, token=True), target if place == aim else tag
            )
            part = builder.chain([part, phone]) if part else phone
        variants += [part] if part else []
    return either(variants)


def _add_item(
    builder: Builder, index: int, readings: Readings, carrier: Carrier, costs: Costs
) -> Part:
    if not readings:
        return Part((), ())
    parts = [_add_word(builder, own, costs, index) for own in carrier.before]
    parts.append(add_readings(builder, readings, costs, Read(index, is_target=True), Read(index)))
    parts += [_add_word(builder, own, costs, index) for own in carrier.after]
    return builder.chain(parts)


def _add_words(
    builder: Builder, before: Part, words: Sequence[Readings], costs: Costs, index: int
) -> Part:
    for readings in words:
        before = builder.chain([before, _add_word(builder, readings, costs, index)])
    return before


def _add_word(builder: Builder, readings: Readings, costs: Costs, index: int) -> Part:
    """A word of a carrier, which may have a pause on either side."""
    tag = Read(index, in_carrier=True)
    pause = builder.add(PAUSE_SHAPE, tag)
    word = add_readings(builder, readings, costs, tag, tag)
    if not readings:
        word = _any_speech(builder, costs, tag)
    builder.link(pause, word, costs.pause)
    word = Part([*pause.ways_in, *word.ways_in], word.ways_out)
    return optional(builder, word, builder.add(PAUSE_SHAPE, tag), costs.pause)


def _any_speech(builder: Builder, costs: Costs, tag: object) -> Part:
    """Sound with no pause in it, so that it cannot run on into the next utterance."""
    return builder.add(plain(OTHER, *[Column.SOUND] * 10, toll=costs.remark / 2), tag)


def _add_gap(builder: Builder, word: Part, quiet: Part, costs: Costs) -> Part:
    """What lies between two words. It follows a `word`, or what is `quiet` already."""
    breath, pause = builder.add(_BREATH), builder.add(plain(PAUSE, Column.QUIET))
    other = builder.add(other_shape(costs.remark))
    builder.link(either([word, other]), breath)
    builder.link(either([breath, quiet]), pause)
    builder.link(either([quiet, pause]), other, costs.aside)
    builder.link(word, other, 2 * costs.aside)
    return Part((), [*pause.ways_out, *((state, costs.aside) for state, _ in other.ways_out)])
