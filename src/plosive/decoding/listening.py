"""Listening to a recording once: from its samples to the segments of one or more grammars."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from plosive._types import Array
from plosive.decoding.decoder import Decoder
from plosive.decoding.grammar import START, Grammar, Landmark, Unit
from plosive.decoding.scores import FRAME_LEAD_MS, FRAME_MS, Column, PhoneModel, phone_model
from plosive.detection.detector import Detector, log_odds
from plosive.detection.events import PeakPicker
from plosive.detection.representation import Reach, widest
from plosive.detection.stream import Block, BlockStream
from plosive.features.burst_onset import MARK_BEFORE_CLICK_MS
from plosive.features.encoder import noise_db
from plosive.speech.audio import Recording
from plosive.speech.bank import bundled_detector
from plosive.svm.calibration import sigmoid

# Where a text or a tier says that there is a stop, this probability makes a burst worth a look.
FAINT_BURST = 0.01
# A passage has the path and the scores for at least this long on either side of its block.
CONTEXT_MS = 5000
# In the contest for a stop, no burst counts as more probable than this, unless it is certain.
_SUREST, _CERTAIN = log_odds(0.99), 100.0
# Noise hides bursts, so there a faint one counts for more: from these dB, by these log-odds.
_MASKING = ((-45, -30), (0, 4))
# A person's mark is a burst that outweighs all else, and stands for any candidate this near it.
_MARKED_LOG_ODDS, _SAME_BURST_MS = 200.0, 10
# A burst's time may be refined or shifted this far from where it was found.
_SLACK_MS = 50
# The bands of the first three formants, which leave out hum, voice bars and most frication.
_FORMANT_BANDS = slice(2, 14)


@dataclass(frozen=True, slots=True)
class Segment:
    """A phone or a pause on the best path. Times are ms, and NaN where there is no such landmark.

    Attributes:
        kind: A manner, "silence", or "other" for sound that the grammar does not account for.
        tag: What the grammar attached to it, such as its word or its token.
        start: Where it starts. In a stop, what comes before `closure` is preaspiration.
        end: Where it ends.
        fit: How its frames score on average, against 0 for the best state of each.
        closure: The start of its closure, or of prevoicing.
        release: The start of its release or frication.
        burst: The same, if that has a burst.
        probability: What the detector gives that burst.
    """

    kind: str
    tag: Any
    start: float
    end: float
    fit: float = 0.0
    closure: float = math.nan
    release: float = math.nan
    burst: float = math.nan
    probability: float = math.nan

    @property
    def time(self) -> float:
        """Its burst, or else its start."""
        return self.start if math.isnan(self.burst) else self.burst


class Bursts(NamedTuple):
    """Where candidates for bursts come from.

    Attributes:
        detector: Proposes those that pass its threshold.
        shift_ms: Is added to its times.
        certain: Those with this probability are in every path that can hold them.
        marks_ms: Bursts that a person marked, in order. They are fixed points of every path.
    """

    detector: Detector
    shift_ms: float = MARK_BEFORE_CLICK_MS
    certain: float = math.inf
    marks_ms: Sequence[float] = ()


class Passage(NamedTuple):
    """A block of the recording, once its path is decided.

    Attributes:
        block: Its samples and tracks.
        paths: For each grammar, the segments in and around the block.
        own: For each grammar, the indices of those whose `time` lies in this block.
        scores: The scores of the frames in and around it, block by block.
        first_frame: The frame of the recording at which they start.
        own_scores: Those of the block alone.
        until_ms: Where the block ends. The last never does.
    """

    block: Block
    paths: list[list[Segment]]
    own: list[range]
    scores: list[Array]
    first_frame: int
    own_scores: Array
    until_ms: float

    def segments(self, grammar: int = 0) -> list[Segment]:
        """The segments of one grammar that belong to this block."""
        return [self.paths[grammar][index] for index in self.own[grammar]]

    def formant_bands(self, vowel: Segment) -> Array:
        """The levels in dB at the loudest frame of one of the block's vowels."""
        instants = np.arange(vowel.start, vowel.end, FRAME_MS).astype(int) - self.block.origin_ms
        bands = self.block.excerpt.at("coarse", instants)[:, _FORMANT_BANDS]
        return np.asarray(bands[bands.mean(axis=1).argmax()])

    def scores_between(self, start_ms: float, end_ms: float) -> Array:
        """The scores of a stretch that lies near the block."""
        first, last = (max(frame_of(ms) - self.first_frame, 0) for ms in (start_ms, end_ms))
        starts = accumulate(map(len, self.scores), initial=0)
        pairs = zip(self.scores, starts, strict=False)
        return np.concatenate([own[max(first - at, 0) : max(last - at, 0)] for own, at in pairs])


class _Heard(NamedTuple):
    """A block, and for each of its frames the scores, and the time in ms of an edge or a burst."""

    block: Block
    first_frame: int
    scores: Array
    edges: Array
    bursts: Array
    probabilities: Array

    @property
    def end_ms(self) -> int:
        return FRAME_MS * (self.first_frame + len(self.scores))


def listen(
    audio: Recording,
    grammars: Sequence[Grammar],
    bursts: Bursts | None = None,
    *,
    reach: Reach | None = None,
    model: PhoneModel | None = None,
) -> Iterator[Passage]:
    """Decode a recording by each grammar, in one pass and in flat memory.

    Args:
        audio: The recording.
        grammars: One for each speaker.
        bursts: By default, even the faint ones of the bundled detector.
        reach: The context that the caller needs around each block.
        model: By default, the bundled one.
    """
    bursts = bursts or Bursts(replace(bundled_detector("stop"), threshold=FAINT_BURST))
    ear = _Ear(model or phone_model(), bursts, reach or Reach(0, 0))
    paths = [_Path(grammar) for grammar in grammars]
    patience_ms = max(grammar.patience_ms for grammar in grammars)
    # A block waits for its path, then for the path after it, and is then kept as context.
    undecided, waiting, given = deque[_Heard](), deque[_Heard](), deque[_Heard]()

    def decide(*, ended: bool) -> None:
        waiting.append(undecided.popleft())
        for path in paths:
            path.extend(waiting[-1], ended=ended)

    def give(until_ms: float) -> Passage:
        given.append(heard := waiting.popleft())
        while given[0].end_ms < FRAME_MS * heard.first_frame - CONTEXT_MS:
            given.popleft()
        segments, own = zip(*(path.take(until_ms) for path in paths), strict=True)
        scores = [other.scores for other in (*given, *waiting)]
        first_frame = given[0].first_frame
        return Passage(
            heard.block, list(segments), list(own), scores, first_frame, heard.scores, until_ms
        )

    for heard in BlockStream([ear], audio.sample_rate).results(audio.blocks()):
        undecided.append(heard)
        for path in paths:
            path.decoder.push(heard.scores)
        while heard.end_ms - undecided[0].end_ms > patience_ms:
            decide(ended=False)
        while waiting and waiting[-1].end_ms - waiting[0].end_ms > CONTEXT_MS:
            yield give(waiting[0].end_ms)
    while undecided:
        decide(ended=True)
    for path in paths:
        path.close(1000 * audio.duration)
    while waiting:
        yield give(waiting[0].end_ms if len(waiting) > 1 else math.inf)


def frame_of(time_ms: float) -> int:
    """The frame whose start is nearest to a time."""
    return math.floor((time_ms + FRAME_LEAD_MS) / FRAME_MS + 0.5)


class _Ear:
    """Scores the frames of each block."""

    def __init__(self, model: PhoneModel, bursts: Bursts, reach: Reach) -> None:
        self._model, self._bursts, self._picker = model, bursts, PeakPicker(bursts.detector)
        self._marks = np.array(bursts.marks_ms, float)
        self.representation = model.representation
        self.reach = widest([model.reach, self._picker.reach, reach]).widened(_SLACK_MS, _SLACK_MS)

    def process(self, block: Block) -> list[_Heard]:
        first, last = (-(-instant // FRAME_MS) for instant in (block.first, block.last))
        if first == last:
            return []
        scores, edges = self._model.frames(block.excerpt, first, last)
        first_frame = first + block.origin_ms // FRAME_MS
        bursts, probabilities = np.full((2, len(scores)), np.nan)
        is_last = block.last > block.excerpt.duration_ms
        for time, evidence, probability in self._candidates(block):
            frame = frame_of(time) - first_frame
            frame = min(frame, len(scores) - 1) if is_last else frame
            if 0 <= frame < len(scores):
                # With twice the weight, a token gets the clearer of two bursts.
                scores[frame, Column.BURST :] = evidence, 2 * evidence
                bursts[frame], probabilities[frame] = time, probability
        edges = np.maximum(edges + block.origin_ms, 0)
        edges[0] *= first_frame > 0
        return [_Heard(block, first_frame, scores, edges, bursts, probabilities)]

    def flush(self, duration: float) -> list[_Heard]:
        return []

    def _candidates(self, block: Block) -> Iterator[tuple[float, float, float]]:
        """The time, the evidence and the probability of each burst in or near a block."""
        wider = replace(block, first=block.first - _SLACK_MS, last=block.last + _SLACK_MS)
        times, odds = self._picker.peaks(wider)
        times = (times + self._bursts.shift_ms).clip(0, block.excerpt.duration_ms)
        masking = np.interp(noise_db(block.excerpt, times.astype(int)), *_MASKING)
        times, probabilities = (block.origin_ms + times).round(1), sigmoid(odds)
        bounds = block.origin_ms + np.array([wider.first, wider.last])
        marks = self._marks[slice(*np.searchsorted(self._marks, bounds))]
        distances = abs(marks[:, None] - times)
        unmarked = ~(distances <= _SAME_BURST_MS).any(axis=0)
        evidence = np.minimum(odds + masking, _SUREST) + _CERTAIN * (
            probabilities >= self._bursts.certain
        )
        own = (times, evidence, probabilities)
        yield from zip(*(values[unmarked].tolist() for values in own), strict=True)
        for mark, near in zip(marks.tolist(), distances <= _SAME_BURST_MS, strict=True):
            yield mark, _MARKED_LOG_ODDS, max(probabilities[near].tolist(), default=math.nan)


class _Path:
    """One grammar's decoder, and the segments of its path that are still needed."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self.decoder = grammar, Decoder(grammar)
        self._segments: list[Segment] = []
        # How many of them earlier passages have owned.
        self._given = 0
        # The segment that is still open.
        self._state, self._unit = START, grammar.units[0]
        self._start, self._total, self._frames = 0.0, 0.0, 0
        self._landmarks: dict[str, float] = {}

    def extend(self, heard: _Heard, *, ended: bool) -> None:
        states = self.decoder.pop(ended=ended)
        fits = heard.scores[np.arange(len(states)), self._grammar.columns[states]]
        firsts = np.append(0, np.flatnonzero(np.diff(states)) + 1)
        runs = (
            *(own[firsts] for own in (states, heard.edges, heard.bursts, heard.probabilities)),
            self._grammar.unit_of[states[firsts]],
            np.add.reduceat(fits, firsts),
            np.diff(firsts, append=len(states)),
        )
        for state, edge, burst, probability, index, total, frames in zip(
            *(own.tolist() for own in runs), strict=True
        ):
            if state != self._state:
                self._enter(self._grammar.units[index], state, edge, burst, probability)
            self._total += total
            self._frames += frames

    def _enter(self, unit: Unit, state: int, edge: float, burst: float, probability: float) -> None:
        landmark = unit.shape.states[state - unit.first].landmark
        time = burst if landmark is Landmark.BURST else edge
        if unit is not self._unit or not _leads_on(unit, self._state, state):
            self.close(time)
            self._unit = unit
        self._state = state
        if landmark is Landmark.CLOSURE:
            self._landmarks.setdefault("closure", time)
        elif landmark is not None:
            self._landmarks["release"] = time
        if landmark is Landmark.BURST:
            self._landmarks |= {"burst": time, "probability": probability}

    def close(self, end: float) -> None:
        """End the open segment, and start the next."""
        if self._frames:
            end = max(end, self._start + 0.1, self._landmarks.get("release", 0) + 0.1)
            shape, _, tag = self._unit
            fit = self._total / self._frames
            self._segments.append(
                Segment(shape.kind, tag, self._start, end, fit, **self._landmarks)
            )
        self._start, self._total, self._frames, self._landmarks = end, 0.0, 0, {}

    def take(self, until_ms: float) -> tuple[list[Segment], range]:
        """The segments at hand, and which of them are new and lie before a time."""
        segments, first = self._segments, self._given
        while self._given < len(segments) and segments[self._given].time < until_ms:
            self._given += 1
        own = range(first, self._given)
        past = bisect_left(segments, until_ms - CONTEXT_MS, hi=self._given, key=lambda s: s.end)
        # One more is kept, since a long pause must not hide what came before it.
        self._segments, self._given = segments[(past := max(past - 1, 0)) :], self._given - past
        return segments, own


def _leads_on(unit: Unit, source: int, target: int) -> bool:
    """Whether a step lies within a unit's shape. If not, the path has gone round to it again."""
    step = (source - unit.first, target - unit.first)
    return any(own[:2] == step for own in unit.shape.steps)
