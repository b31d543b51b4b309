"""The decoder on made-up scores, where the best path is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plosive.decoding import decoder as search
from plosive.decoding.decoder import Decoder
from plosive.decoding.grammar import Builder, Landmark
from plosive.decoding.phone_classes import MANNERS, classes_of
from plosive.decoding.scores import Column, Costs
from plosive.decoding.shapes import plain
from plosive.decoding.tiers import tier_grammars
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.labels.alignment import tiers_named
from plosive.labels.tokens import find_tokens


def blank(frames):
    scores = np.zeros((frames, max(Column) + 1), np.float32)
    scores[:, Column.BURST :] = -np.inf
    return scores


def decoded(grammar, scores, block):
    decoder, starts = Decoder(grammar), range(0, len(scores), block)
    for start in starts:
        decoder.push(scores[start : start + block])
    return np.concatenate([decoder.pop(ended=True) for _ in starts])


def steps_of(grammar):
    """The gain of going from each state to each other, as a plain matrix."""
    count = len(grammar.columns)
    steps = np.where(np.eye(count), 0, -np.inf)
    targets = np.arange(count).repeat(np.diff(grammar.first_arcs))
    np.maximum.at(steps, (grammar.sources, targets), -grammar.costs)
    return steps


@given(st.integers(0, 10**6), st.integers(1, 300))
def test_the_path_is_as_good_as_any(seed, block):
    rng, builder = np.random.default_rng(seed), Builder()
    parts = [builder.add(plain("x", *rng.integers(6, size=rng.integers(1, 4)))) for _ in range(5)]
    for before in [builder.start, *parts]:
        for index in rng.choice(5, 2, replace=False):
            builder.link(before, parts[index], rng.uniform(0, 3))
    grammar, scores = builder.grammar(), blank(250)
    scores[:, :6] = rng.normal(0, 2, (250, 6))
    steps, holding = steps_of(grammar), scores[:, grammar.columns] - grammar.tolls

    best = np.where(np.arange(len(steps)) == 0, 0, -np.inf)
    for frame in holding:
        best = (best[:, None] + steps).max(axis=0) + frame
    path = decoded(grammar, scores, block)
    ours = steps[np.append(0, path[:-1]), path].sum() + holding[np.arange(250), path].sum()
    assert ours - grammar.endings[path[-1]] == pytest.approx(
        (best - grammar.endings).max(), abs=0.01
    )


def test_a_long_chain_is_followed_within_a_narrow_beam(monkeypatch):
    widths, builder = [], Builder()
    builder.chain([builder.start, *(builder.add(plain("x", n % 7)) for n in range(3000))])
    scores, truth = blank(6000), np.arange(3000).repeat(2)
    scores[:, :7] = -8 * (truth[:, None] % 7 != np.arange(7))
    chunk = search._Chunk
    monkeypatch.setattr(
        search, "_Chunk", lambda *own: widths.append(own[1].shape[1]) or chunk(*own)
    )
    assert decoded(builder.grammar(), scores, 500).tolist() == (truth + 1).tolist()
    assert max(widths) < 500


def test_what_was_decided_stays_decided_when_later_sound_speaks_against_it():
    builder = Builder()
    for column in (0, 1):
        builder.link(builder.start, builder.add(plain("x", column, column + 2)))
    decoder, first, second = Decoder(builder.grammar()), blank(5), blank(5)
    first[:, 1:4], second[:, :3] = -1, -9
    decoder.push(first)
    assert decoder.pop(ended=False).tolist() == [1] * 5
    decoder.push(second)
    assert set(decoder.pop(ended=True).tolist()) <= {1, 2}


def test_an_affricate_does_not_take_the_next_stops_burst():
    edges = np.arange(5) * 0.08
    tier = Tier("phones", tuple(map(Mark, edges, edges[1:], ["IH1", "CH", "T", "AA1"])))
    tokens = find_tokens(tiers_named(Annotation((tier,), 0, 0.32), "phones"), ["CH"], rivals=True)
    (grammar,) = tier_grammars(tokens, ["stop"], Costs())
    scores = blank(32)
    scores[[12, 18], Column.BURST :] = [[-2, -4], [4, 8]]
    path = decoded(grammar, scores, 32)
    for frame, token in ((12, 0), (18, 1)):
        unit = grammar.units[grammar.unit_of[path[frame]]]
        assert (unit.tag, unit.shape.states[path[frame] - unit.first].landmark) == (
            token,
            Landmark.BURST,
        )


@pytest.mark.parametrize(
    ("ipa", "manners"),
    [
        ("kʷʼ", ["stop"]),
        ("t͡ʃʰ", ["affricate"]),
        ("ɡ͡b", ["stop"]),
        ("ᵐb", ["stop"]),
        ("mb", ["nasal", "stop"]),
        ("aɪ", ["vowel"]),
        ("w͡a", ["approximant", "vowel"]),
        ("tː", ["stop"]),
        ("ç", ["fricative"]),
        ("☃", []),
    ],
)
def test_any_phone_has_its_nearest_classes(ipa, manners):
    assert [MANNERS[own] for own in classes_of(ipa)] == manners
