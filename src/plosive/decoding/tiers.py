"""The grammar of a tier: an alignment, or rough windows, each with its times as a guide."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from plosive.decoding.grammar import Builder, Grammar, Part, either, optional
from plosive.decoding.lists import add_opening, add_readings, add_surroundings
from plosive.decoding.scores import Costs
from plosive.decoding.shapes import OCCLUSIONS, any_phone, free_speech, phone_shape
from plosive.labels.alignment import SpeakerTier
from plosive.labels.phones import as_ipa
from plosive.labels.tokens import Token

# The tag of a phone of an alignment that is no token.
LABELLED = object()

# An aligner's phone may lie this far off for free, and its burst this far outside its window.
_PHONE_SLACK, _BURST_SLACK = 0.05, 0.01
# Beyond that, 30 ms cost as much as the best burst gains.
_FIRMNESS = 3.0
# A closure and a release may reach this far out of a rough window.
_STOP_REACH = 0.5


def tier_grammars(tokens: Sequence[Token], manners: Sequence[str], costs: Costs) -> list[Grammar]:
    """One for each speaker. The segment of a token has the token's index as its tag.

    A rough window holds a phone of one of the `manners`.
    """
    groups: dict[object, dict[int, Token]] = defaultdict(dict)
    ends: dict[object, float] = {}
    for index, token in enumerate(tokens):
        # One path cannot go through a window that lies inside another.
        keys = ((id(token.tier), token.speaker, depth) for depth in count())
        key = next(key for key in keys if token.tier or ends.get(key, -math.inf) < token.mark.end)
        groups[key][index], ends[key] = token, token.mark.end
    return [
        _alignment_grammar(tier, own, costs)
        if (tier := next(iter(own.values())).tier)
        else _window_grammar(own, manners, costs)
        for own in groups.values()
    ]


def _alignment_grammar(tier: SpeakerTier, tokens: dict[int, Token], costs: Costs) -> Grammar:
    """The phones in order. Where there is none, anything may have been said."""
    by_place = {token.index: (index, token.window) for index, token in tokens.items()}
    builder, done, closure = Builder(), -math.inf, None
    before = builder.start
    for place, (mark, phone) in enumerate(zip(tier.marks, tier.phones, strict=True)):
        start, closure = closure or mark.start, None
        if place not in by_place and (phone is None or phone.manner in ("silence", "closure")):
            closure = mark.start if phone and phone.manner == "closure" else None
            continue
        if start - done > _BURST_SLACK:
            builder.window = done - _PHONE_SLACK, start + _PHONE_SLACK
            before = optional(builder, before, free_speech(builder, costs))
        builder.window, done = (start - _PHONE_SLACK, mark.end + _PHONE_SLACK), mark.end
        tag, (first, last) = by_place.get(place, (LABELLED, builder.window))
        shape = any_phone("stop", costs, token=True)
        if phone is not None:
            shape = phone_shape(as_ipa(tier.labels[place], tier.phone_set), costs, token=True)
        burst = (first - _BURST_SLACK, last + _BURST_SLACK) if shape.kind in OCCLUSIONS else None
        before = builder.chain([before, builder.add(shape, tag, burst)])
    builder.window = done - _PHONE_SLACK, math.inf
    builder.link(before, free_speech(builder, costs))
    return builder.grammar(firmness=_FIRMNESS)


def _window_grammar(tokens: dict[int, Token], manners: Sequence[str], costs: Costs) -> Grammar:
    """Free speech, which each token interrupts somewhere in its window, or fails to."""
    builder, opens = Builder(), 0.0
    before = builder.start
    for index, token in tokens.items():
        start, end = token.window
        builder.window = opens, start + _PHONE_SLACK if token.initial or token.readings else end
        speech = free_speech(builder, costs)
        builder.link(before, speech)
        own = _token(builder, token, index, manners, costs)
        builder.link(either([speech, before]), own)
        before = own if token.initial or token.readings else either([own, speech])
        opens = end - _PHONE_SLACK if token.readings else start
    builder.window = opens, math.inf
    builder.link(before, free_speech(builder, costs))
    return builder.grammar(firmness=_FIRMNESS)


def _token(
    builder: Builder, token: Token, index: int, manners: Sequence[str], costs: Costs
) -> Part:
    start, end = token.window
    if token.readings or token.initial:
        # An interval may hold a pause, a breath or a carrier besides its word.
        builder.window = start - _PHONE_SLACK, end + _PHONE_SLACK
        before = add_surroundings(builder, costs)
        if token.readings:
            word = add_readings(builder, token.readings, costs, index, LABELLED)
            word = optional(builder, word, add_surroundings(builder, costs))
        else:
            builder.window = start - _STOP_REACH, end + _PHONE_SLACK
            word = add_opening(builder, manners, costs, index, None, (start - _BURST_SLACK, end))
        builder.link(before, word)
        return Part([*before.ways_in, *word.ways_in], word.ways_out)
    builder.window = start - _STOP_REACH, end + _STOP_REACH
    parts = [builder.add(any_phone(m, costs, token=True), index, token.window) for m in manners]
    return either(parts)
