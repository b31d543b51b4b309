"""Aligning a text with its recording: the grammar of a transcript, and what its path says."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from plosive.decoding.grammar import Builder, Grammar, Part, either
from plosive.decoding.listening import Segment, listen
from plosive.decoding.scores import Costs, PhoneModel, phone_model
from plosive.decoding.shapes import OTHER, PAUSE_SHAPE, other_shape, phone_shape
from plosive.decoding.words import Alignment, Sound, Turn, Word
from plosive.io.tiers import Mark
from plosive.speech.audio import Recording

# A text of which a smaller share is found, and fits well, belongs to another recording.
LEAST_FIT = 0.5
# A doubt may have to wait through a minute of talk that is not in the text.
PATIENCE_MS = 75_000
# Words are left out in runs, so each further one costs only this share of the first.
_FURTHER_SKIP = 0.2

# Montreal's aligner, too, writes this as the phone of a word such as "[laughs]".
_SPOKEN_NOISE = Sound("spn", "")
_SHORTEST_NOISE_FRAMES = 10
# A turn's times are rough: within this many seconds they are free, and then ever more costly.
_TURN_SLACK, _FIRMNESS = 0.3, 0.02
# The right words fit at about -0.7, and wrong ones that are forced on the sound at -3.5.
BAD_FIT = -2.5
# Shorter trouble than this, in ms, is a breath or a slurred word. Closer troubles are one.
_SHORTEST_DOUBT, _SAME_DOUBT = 400, 500


class Said(NamedTuple):
    """The tag of a phone's segment: the index of its word in the text, and its sound."""

    word: int
    sound: Sound


class Script(NamedTuple):
    """Turns that follow one another, and their grammar."""

    turns: Sequence[Turn]
    grammar: Grammar


def align(
    audio: Recording, turns: Sequence[Turn], model: PhoneModel | None = None
) -> list[Alignment]:
    """Find the words and phones of each speaker."""
    model = model or phone_model()
    scripts = scripts_of(turns, model.costs)
    paths: list[list[Segment]] = [[] for _ in scripts]
    for passage in listen(audio, [script.grammar for script in scripts], model=model):
        for index, path in enumerate(paths):
            path += passage.segments(index)
    return alignments_of(scripts, paths)


def scripts_of(turns: Sequence[Turn], costs: Costs) -> list[Script]:
    """With times, speakers may overlap, so each has a grammar. Without, they speak in turn."""
    groups = [turns]
    if any(turn.end < math.inf for turn in turns):
        turns = sorted(turns, key=lambda turn: turn.start)
        speakers = dict.fromkeys(turn.speaker for turn in turns)
        groups = [[turn for turn in turns if turn.speaker == speaker] for speaker in speakers]
    return [Script(own, transcript_grammar(own, costs)) for own in groups]


def transcript_grammar(turns: Sequence[Turn], costs: Costs) -> Grammar:
    """The words in order. Any may be skipped, and between two may lie a pause or other sound."""
    builder, further = Builder(), _FURTHER_SKIP * costs.skip
    words = [(word, turn) for turn in turns for word in turn.words]
    windows = [(turn.start - _TURN_SLACK, turn.end + _TURN_SLACK) for _, turn in words]
    windows = [(0.0, 0.0), *windows, (0.0, math.inf)]

    def gap(index: int, before: Part) -> tuple[Part, Part]:
        builder.window = windows[index][0], windows[index + 1][1]
        builder.ending = skipping(len(words) - index)
        pause, other = builder.add(PAUSE_SHAPE), builder.add(other_shape(costs.other))
        builder.link(before, pause, costs.pause * (0 < index < len(words)))
        builder.link(either([before, pause]), other, costs.stray)
        builder.link(other, pause)
        return pause, other

    def skipping(count: int) -> float:
        return costs.skip + further * (count - 1) if count else 0.0

    before, earlier, skip = builder.start, Part((), ()), 0.0
    pause, other = gap(0, before)
    for index, (word, _) in enumerate(words):
        builder.window = windows[index + 1]
        here = either([before, pause, other])
        before = _word(builder, word, index, costs, skipping(len(words) - index - 1))
        builder.link(here, before)
        builder.link(earlier, before, skip)
        earlier, skip, last_other = here, costs.skip * any(word.variants), other
        pause, other = gap(index + 1, before)
        builder.link(earlier, pause, skip)
        builder.link(last_other, other, further)
    is_timed = any(turn.end < math.inf for turn in turns)
    return builder.grammar(firmness=_FIRMNESS * is_timed, patience_ms=PATIENCE_MS)


def _word(builder: Builder, word: Word, index: int, costs: Costs, ending: float) -> Part:
    """Any variant of a word. `ending` is the cost if the recording ends with it."""
    builder.ending = ending
    if not any(word.variants):
        shape = other_shape(costs.other, _SHORTEST_NOISE_FRAMES)
        return builder.add(shape, Said(index, _SPOKEN_NOISE))
    variants = []
    for sounds in filter(None, word.variants):
        phones = []
        for place, sound in enumerate(sounds, 1):
            builder.ending = ending + costs.skip * (len(sounds) - place)
            shape = phone_shape(sound.ipa, costs, token=True)
            phones.append(builder.add(shape, Said(index, sound)))
        variants.append(builder.chain(phones))
    return either(variants)


def alignments_of(scripts: Sequence[Script], paths: Sequence[Sequence[Segment]]) -> list[Alignment]:
    """What the paths through the scripts' grammars say of each speaker."""
    return [
        _alignment(script.turns, speaker, path)
        for script, path in zip(scripts, paths, strict=True)
        for speaker in dict.fromkeys(turn.speaker for turn in script.turns)
    ]


def phone_mark(segment: Segment) -> Mark:
    """The interval of a phone's segment, as a tier holds it."""
    return Mark(seconds(segment.start), seconds(segment.end), segment.tag.sound.label)


def mean_fit(segments: Iterable[Segment]) -> float:
    """The fit of some segments together."""
    lengths = [(segment.end - segment.start, segment.fit) for segment in segments]
    return sum(length * fit for length, fit in lengths) / sum(length for length, _ in lengths)


def seconds(time_ms: float) -> float:
    """A time as tiers and tables hold it."""
    return round(time_ms / 1000, 4)


def _alignment(turns: Sequence[Turn], speaker: str | None, path: Sequence[Segment]) -> Alignment:
    text = [(word, turn) for turn in turns for word in turn.words]
    found: dict[int, list[Segment]] = {}
    troubles, turn = [], turns[0]
    for index, group in groupby(path, lambda segment: segment.tag and segment.tag.word):
        if index is not None:
            found[index], turn = list(group), text[index][1]
        elif turn.speaker == speaker:
            # Between a speaker's turns, other sound is only somebody else's speech.
            start, end = 1000 * turn.start, 1000 * turn.end
            others = ((max(s.start, start), min(s.end, end)) for s in group if s.kind == OTHER)
            troubles += [(first, last) for first, last in others if first < last]
    words, phones, unsaid, due, fitting = [], list[Mark](), [], 0.0, []
    for index, (word, turn) in enumerate(text):
        own = found.get(index, [])
        due = seconds(own[-1].end) if own else max(due, turn.start)
        if turn.speaker != speaker:
            continue
        if own:
            words.append(Mark(seconds(own[0].start), due, word.text))
            phones += map(phone_mark, own)
        if any(word.variants):
            fitting.append(bool(own) and mean_fit(own) >= BAD_FIT)
            unsaid += [Mark(due, due, word.text)] * (not own)
            troubles += [(own[0].start, own[-1].end)] if own and not fitting[-1] else []
    doubtful = tuple(_stretches(sorted(troubles)))
    fit = sum(fitting) / len(fitting) if fitting else 1.0
    return Alignment(speaker, tuple(words), tuple(phones), tuple(unsaid), doubtful, fit)


def _stretches(troubles: Sequence[tuple[float, float]]) -> Iterator[Mark]:
    joined: list[list[float]] = []
    for start, end in troubles:
        if not joined or start - joined[-1][1] > _SAME_DOUBT:
            joined.append([start, end, 0.0])
        joined[-1][1:] = end, joined[-1][2] + end - start
    for start, end, length in joined:
        if length >= _SHORTEST_DOUBT:
            yield Mark(seconds(start), seconds(end), "")
