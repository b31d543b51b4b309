"""Measuring a recording: one pass that decodes it and measures its segments, and then the rows."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plosive._errors import UsageError
from plosive._types import StrPath
from plosive.decoding.grammar import Grammar
from plosive.decoding.listening import FAINT_BURST, Bursts, Passage, Segment, listen
from plosive.decoding.offsets import OffsetFinder
from plosive.decoding.scores import phone_model
from plosive.decoding.shapes import free_grammar
from plosive.decoding.tiers import tier_grammars
from plosive.detection.detector import Detector
from plosive.features.tracks import bundled_path
from plosive.labels.tokens import Token
from plosive.measures.errors import Judge, bundled_errors
from plosive.measures.landmarks import Context, context_of
from plosive.measures.measurement import Measurement, measure_bursts
from plosive.measures.model import KIND, VotModel, load_model
from plosive.measures.rows import make_rows
from plosive.measures.stop import Marked, Stop
from plosive.speech.audio import Recording
from plosive.speech.bank import load_bank

# Where a tier or a text says that there is a stop, fainter evidence of a burst is enough.
KNOWN_STOP = 0.03
# So it is, down to this, where the decoder hears a closure. After a pause there is none.
BORNE_OUT = 0.1
# A marked voicing onset may lie this much further from its burst than the model would look.
_MARKED_REACH_MS = 500


@dataclass(frozen=True)
class StopMeter:
    """The models that find and measure stops.

    Attributes:
        detector: Finds the bursts.
        model: Measures each stop, given its burst.
        threshold: The least probability of a burst, if the user chose one.
        paths: The files of the two models.
        manners: Those of the sounds that get rows. With none, every burst does.
        judge: Gives the errors of the durations.
    """

    detector: Detector
    model: VotModel
    threshold: float | None = None
    paths: tuple[Path, ...] = ()
    manners: tuple[str, ...] = ()
    judge: Judge = bundled_errors

    def hear(
        self,
        audio: Recording,
        grammars: Sequence[Grammar],
        is_wanted: Callable[[Segment], bool],
        threshold: float,
        marks: Sequence[Marked] = (),
        certain: float = math.inf,
    ) -> Iterator[tuple[Passage, list[list[Measurement]]]]:
        """Each passage of a recording, and for each grammar its wanted segments, measured.

        `threshold` is the least probability of a burst, unless the user chose one. One that has
        the probability `certain` is always taken.
        """
        detector = replace(self.detector, threshold=self.threshold or threshold)
        bursts = Bursts(
            detector, self.model.burst_shift_ms, certain, [1000 * mark.burst for mark in marks]
        )
        reach = self.model.reach.widened(0, _MARKED_REACH_MS * bool(marks))
        for passage in listen(audio, grammars, bursts, reach=reach):
            pairs = zip(passage.paths, passage.own, strict=True)
            found = ([_bare(path, i) for i in own if is_wanted(path[i])] for path, own in pairs)
            yield passage, [self._measured(passage, own) for own in found]

    def measure(self, audio: Recording, *, tokens: Sequence[Token] | None = None) -> list[Stop]:
        """One row for each of the `tokens` of a tier or, with none, for each sound found."""
        if tokens is not None:
            return self.rows(self._follow(audio, tokens), audio)
        grammars, certain = (
            [free_grammar(phone_model().costs)],
            self.threshold or self.detector.threshold,
        )
        heard = self.hear(audio, grammars, self._gets_row, BORNE_OUT, certain=certain)
        found = (own for _, (some,) in heard for own in some)
        kept = (m for m in found if not (m.segment.probability < certain and m.context.after_pause))
        return self.rows([(own, None) for own in kept], audio)

    def measure_marked(
        self, audio: Recording, pairs: Sequence[tuple[Marked | None, Token | None]]
    ) -> list[Stop]:
        """One row for each pair of marked times and their token. The times stay as they are."""
        marks = sorted({mark for mark, _ in pairs if mark}, key=lambda mark: mark.burst)
        tokens, costs = [token for _, token in pairs if token], phone_model().costs
        # A mark that its token cannot reach, or that has none, is heard as part of free speech.
        grammars = [free_grammar(costs), *tier_grammars(tokens, self.manners or ("stop",), costs)]
        threshold = KNOWN_STOP if tokens else BORNE_OUT
        by_mark, by_token = dict[Marked | None, Measurement](), dict[int, Measurement]()
        waiting = deque(marks)
        for passage, found in (
            self.hear(audio, grammars, _has_no_burst, threshold, marks) if pairs else ()
        ):
            by_token |= {id(tokens[own.segment.tag]): own for some in found for own in some}
            due = []
            while waiting and 1000 * waiting[0].burst < passage.until_ms:
                due.append(_marked_segment(waiting.popleft(), passage.paths))
            by_mark |= {own.marked: own for own in self._measured(passage, due)}
        measured = [(by_mark.get(mark) if mark else by_token.get(id(t)), t) for mark, t in pairs]
        return self.rows(measured, audio)

    def rows(
        self, pairs: Sequence[tuple[Measurement | None, Token | None]], audio: Recording
    ) -> list[Stop]:
        """One row for each pair of a measurement and its token. Either may be missing."""
        return make_rows(pairs, 1000 * audio.duration)

    def _gets_row(self, segment: Segment) -> bool:
        has_burst = not math.isnan(segment.burst)
        if not self.manners:
            return has_burst
        return segment.kind in self.manners and (has_burst or segment.kind != "stop")

    def _follow(
        self, audio: Recording, tokens: Sequence[Token]
    ) -> list[tuple[Measurement | None, Token]]:
        if not tokens:
            return []
        grammars = tier_grammars(tokens, self.manners or ("stop",), phone_model().costs)
        threshold = FAINT_BURST if tokens[0].initial else KNOWN_STOP
        measured: dict[int, Measurement] = {}
        offsets, sure = OffsetFinder(tokens), set[float]()
        for passage, found in self.hear(audio, grammars, _is_token, threshold):
            measured |= {own.segment.tag: own for some in found for own in some}
            offsets.add(passage)
            sure |= {
                s.burst for s in passage.segments() if s.probability >= self.detector.threshold
            }
        offsets.check()
        measured = _without_rivals(measured, tokens)
        bursts = sorted(sure)
        return [(measured.get(i), _with_count(token, bursts)) for i, token in enumerate(tokens)]

    def _measured(self, passage: Passage, bare: Sequence[Measurement]) -> list[Measurement]:
        bursting = [own for own in bare if not math.isnan(own.segment.burst)]
        measured = iter(measure_bursts(self.model, self.judge, passage.block, bursting))
        return [own if math.isnan(own.segment.burst) else next(measured) for own in bare]


def load_meter(
    *,
    model: StrPath | None = None,
    detector: StrPath | None = None,
    threshold: float | None = None,
) -> StopMeter:
    """Load the models, by default the bundled ones. The arguments are as in `plosive.measure`."""
    bank = load_bank(None, detector, threshold)
    (burst_detector,) = bank.detectors.values()
    if not burst_detector.recipe.finds_points:
        raise UsageError(f"{detector}: finds spans, but bursts are points")
    paths = (*bank.paths, bundled_path(KIND) if model is None else Path(model))
    return StopMeter(burst_detector, load_model(model), threshold, paths)


def _bare(path: Sequence[Segment], index: int) -> Measurement:
    return Measurement(segment=path[index], context=context_of(path, index))


def _marked_segment(mark: Marked, paths: Sequence[Sequence[Segment]]) -> Measurement:
    """As the last of the paths has it that takes the mark. No path takes two in one frame."""
    burst = 1000 * mark.burst
    for path in reversed(paths):
        index = bisect_left(path, burst, key=lambda segment: segment.time)
        if index < len(path) and path[index].burst == burst:
            return replace(_bare(path, index), marked=mark)
    alone = Segment("stop", None, burst, burst + 1, release=burst, burst=burst)
    unknown = Context(None, False, None, math.nan, math.nan, 0.0)
    return Measurement(segment=alone, context=unknown, marked=mark)


def _without_rivals(
    measured: Mapping[int, Measurement], tokens: Sequence[Token]
) -> dict[int, Measurement]:
    """No burst serves two tokens, and none that lies in a window serves the one beside it."""
    starts, ends = np.array([token.window for token in tokens]).T * 1000
    kept, taken = {}, set[float]()
    for index, own in sorted(
        measured.items(), key=lambda pair: (-pair[1].segment.fit, ends[pair[0]] - starts[pair[0]])
    ):
        burst = own.segment.burst
        is_beside = not tokens[index].tier and not starts[index] <= burst <= ends[index]
        if burst in taken or (is_beside and ((starts <= burst) & (burst <= ends)).any()):
            continue
        kept[index] = own
        taken |= {burst} if own.has_burst else set()
    return kept


def _has_no_burst(segment: Segment) -> bool:
    return _is_token(segment) and math.isnan(segment.burst)


def _is_token(segment: Segment) -> bool:
    return isinstance(segment.tag, int)


def _with_count(token: Token, bursts_ms: Sequence[float]) -> Token:
    """A word or a rough window, unlike a phone, may hold several of the sorted bursts."""
    first, last = (bisect_left(bursts_ms, 1000 * time) for time in token.window)
    if token.tier is not None or token.position or last - first < 2:
        return token
    return replace(token, note=f"window holds {last - first} stops")
