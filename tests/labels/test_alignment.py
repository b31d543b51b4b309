import pytest

from plosive.io.tiers import Annotation, Mark, Tier
from plosive.labels.alignment import lone_speaker, phone_tiers, tiers_named
from plosive.labels.tokens import cautions, find_tokens
from plosive.labels.truth import Survey, read_truth
from plosive.speech.custom_recipes import retarget
from plosive.speech.recipes import RECIPES


def tier(name, labels, start=0, step=0.1):
    edges = [round(start + step * i, 3) for i in range(len(labels.split()) + 1)]
    return Tier(name, tuple(map(Mark, edges, edges[1:], labels.split())))


def grid(*tiers):
    return Annotation(tiers, 0, 9)


def tokens(annotation, name="phones", labels=()):
    found = find_tokens(tiers_named(annotation, name), labels)
    return [(token.label, token.word, token.speaker) for token in found]


@pytest.mark.parametrize(
    ("phones", "words", "speaker"),
    [
        ("phone", "word", None),
        ("MAU", "ORT-MAU", None),
        ("Ann - B - phones", "Ann - B - words", "Ann - B"),
        ("phones@Ann", "words@Ann", "Ann"),
    ],
)
def test_measuring_and_training_find_each_aligners_tiers(phones, words, speaker):
    canonical = tier("KAN-MAU", "T", step=0.3)
    annotation = grid(tier(words, "thick", step=0.3), canonical, tier(phones, "T I k_h"))
    assert tokens(annotation) == tokens(annotation, phones) == [("k_h", "thick", speaker)]
    assert [own.tier.name for own in phone_tiers(annotation)] == [phones]


TWO = grid(
    tier("A - words", "pa", step=0.2),
    tier("A - phones", "p a sil sil sil sil"),
    tier("B - words", "ti", 0.3, 0.2),
    tier("B - phones", "t i", 0.3),
)


def test_every_speaker_is_measured_with_their_own_words():
    assert tokens(TWO) == [("p", "pa", "A"), ("t", "ti", "B")]
    assert tokens(TWO, "B - phones") == [("t", "ti", "B")]


def test_a_lone_speakers_tiers_say_who_speaks():
    assert lone_speaker(grid(tier("Anna - phones", "p a"), tier("VOT - checked", "x"))) == "Anna"
    assert [lone_speaker(a) for a in (TWO, grid(tier("phones", "p a")), None)] == [None] * 3


def test_two_tiers_of_one_name_both_count_unless_one_is_a_copy():
    first, second = tier("phones", "T AA1"), tier("phones", "B AA1", 1)
    annotation = grid(tier("words", "ta"), first, tier("words", "ba", 1), second, first)
    assert tokens(annotation) == [("T", "ta", None), ("B", "ba", None)]


def test_one_speakers_bursts_are_no_false_alarms_of_another():
    def truth(recipe, name=None):
        aimed = retarget(RECIPES[recipe], tier=name, labels=None)
        return read_truth(TWO, aimed, partial=False, survey=Survey())

    assert truth("stop").expected[:, 0].tolist() == [5, 305]
    assert [300, 400] in truth("stop", "A - phones").unknown.tolist()
    assert truth("silence").events[1:].tolist() == [[200, 300], [500, 600]]


def test_a_tier_of_words_fills_word():
    assert tokens(grid(tier("words", "a sil pie")), "words") == [
        (None, "a", None),
        (None, "pie", None),
    ]


def test_contexts_and_trigraphs_do_not_hide_stops():
    assert tokens(grid(tier("phones", "p+ih p-ih+k ih-k"))) == [(a, None, None) for a in "pk"]
    assert len(tokens(grid(tier("phones", r"k\^h \ae k")), labels=["kʰ"])) == 1


def test_what_gets_no_row_is_counted():
    tiers = tiers_named(grid(tier("phones", "k a kʰ a tʰ ☃ pʰ kʰ")), "phones")
    unknown, passed_over = cautions(tiers, ["k", "t"])
    assert (unknown.counts, passed_over.counts) == ({"☃": 1}, {"kʰ": 2, "tʰ": 1})
