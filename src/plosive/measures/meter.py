"""Measuring the stops of a recording, from its samples to the rows of the table.

Inside, all times are milliseconds. `rows.py` converts them to seconds, once.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from plosive._errors import UsageError
from plosive._types import Array, StrPath
from plosive.detection.detector import Detector, log_odds
from plosive.detection.events import PeakPicker
from plosive.detection.examples import as_intervals
from plosive.detection.representation import Excerpt, widest
from plosive.detection.scoring import inside
from plosive.detection.stream import Block, BlockStream
from plosive.features.tracks import bundled_path
from plosive.labels.tokens import Token, assign, several_stops
from plosive.measures.acoustics import burst_spectrum, first_pitch
from plosive.measures.model import KIND, MAX_SHIFT_MS, PLACES, VOWEL_LAGS_MS, VotModel, load_model
from plosive.measures.rows import Measurement, make_rows
from plosive.measures.stop import Marked, Stop
from plosive.measures.voice_bar import voice_bars
from plosive.speech.audio import Recording
from plosive.speech.bank import load_bank
from plosive.svm.calibration import sigmoid

# Where a tier or a mark says that there is a stop, fainter evidence of a burst is enough.
_THRESHOLD_FOR_KNOWN_STOPS = 0.03
# How far outside its token's window a detected burst may lie.
_MARGIN_MS = 25
# A marked burst takes the probability of a detected one within this distance.
_SAME_BURST_MS = 10
# A marked voicing onset may lie this much further from its burst than the model would look.
_MARKED_REACH_MS = 500
# A vowel goes on while its machine decides above this, since u and o score nearly as low as w.
_STILL_VOWEL = -0.6
# It also goes on while the bands of its first formants stay this near to where they began.
_STEADY_DB, _STEADY_BANDS = 4, 3
# The search for the exact end of a vowel starts this long before the vowel fades.
_BEFORE_END_MS = 60
_SHORT_VOWEL_MS = 300
# In the contest for a token, no burst counts as more probable than this.
_SURE = 0.99


@dataclass(frozen=True)
class StopMeter:
    """The models that find and measure stops.

    Attributes:
        detector: Finds the bursts.
        model: Measures each stop, given its burst.
        threshold: The least probability of a burst, if the user chose one.
        paths: The files of the two models.
    """

    detector: Detector
    model: VotModel
    threshold: float | None = None
    paths: tuple[Path, ...] = ()

    def measure(self, audio: Recording, *, tokens: Sequence[Token] | None = None) -> list[Stop]:
        """Find the bursts, measure each, give each token its burst, and make the rows.

        Args:
            audio: The recording.
            tokens: Where a tier says that the stops are. Each gets exactly one row.
        """
        default = self.detector.threshold if tokens is None else _THRESHOLD_FOR_KNOWN_STOPS
        detector = replace(self.detector, threshold=self.threshold or default)
        processor = _DetectedStops(detector, self.model, tokens)
        measurements = BlockStream([processor], audio.sample_rate).run(audio.blocks())
        if tokens is None:
            return make_rows([(m, None) for m in measurements], 1000 * audio.duration)
        assigned = _assign(measurements, tokens)
        sure = sorted(m.burst_ms for m in measurements if m.probability >= self.detector.threshold)
        tokens = [_with_count(token, sure) for token in tokens]
        return make_rows(list(zip(assigned, tokens, strict=True)), 1000 * audio.duration)

    def measure_marked(
        self, audio: Recording, pairs: Sequence[tuple[Marked | None, Token | None]]
    ) -> list[Stop]:
        """One row for each pair of marked times and their token. The times stay as they are."""
        marked = sorted((mark for mark, _ in pairs if mark), key=lambda mark: mark.burst)
        threshold = min(self.threshold or 1, _THRESHOLD_FOR_KNOWN_STOPS)
        processor = _MarkedStops(replace(self.detector, threshold=threshold), self.model, marked)
        blocks = audio.blocks() if marked else ()
        measured = {
            id(m.marked): m for m in BlockStream([processor], audio.sample_rate).run(blocks)
        }
        return make_rows(
            [(measured.get(id(m)), token) for m, token in pairs], 1000 * audio.duration
        )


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


def measure_bursts(
    model: VotModel,
    block: Block,
    bursts: Array,
    probabilities: Array,
    marked_vowels: Array | None = None,
) -> list[Measurement]:
    """Take every measure of each burst, whether or not it applies to that stop.

    Args:
        model: The machines.
        block: Holds the bursts, and the context that the model needs around them.
        bursts: Times in ms from the start of the excerpt.
        probabilities: The probability of each burst.
        marked_vowels: The first glottal pulse after each burst, or NaN where none is marked.
    """
    if not len(bursts):
        return []
    excerpt, at_burst = block.excerpt.using(model.representation), _nearest_instants(bursts)

    vowels, vowel_confidence = model.onset.find(excerpt, at_burst)
    vowels = np.maximum(vowels, bursts + 1).round(1)
    if marked_vowels is not None:
        vowels = np.where(np.isnan(marked_vowels), vowels, marked_vowels)
    at_vowel = _nearest_instants(vowels)
    closures, _ = model.closure.find(excerpt, at_burst)
    vowel_ends = _vowel_ends(model, excerpt, at_vowel)
    bars = voice_bars(model, excerpt, closures, at_burst, at_vowel)
    place = model.place.probabilities(excerpt, at_burst, at_vowel)
    voiced, voice_follows, after_pause = (
        classifier.probabilities(excerpt, at_burst, at_vowel)[:, 0]
        for classifier in (model.voiced, model.voice_follows, model.after_pause)
    )
    burst_db, burst_centre_hz = burst_spectrum(excerpt.samples, bursts, vowels)

    # These go into the columns of `Stop` that have the same names.
    columns = {
        "closure_voiced": bars.share,
        "place": np.array(PLACES)[place.argmax(axis=1)],
        "place_probability": place.max(axis=1),
        "voicing": np.where(voiced > 0.5, "voiced", "voiceless"),
        "voicing_probability": np.maximum(voiced, 1 - voiced),
        "burst_db": burst_db,
        "burst_centre_hz": burst_centre_hz,
        "f0_hz": first_pitch(excerpt.samples, vowels),
    }
    # From these, the rules in `rows.py` work out the other columns.
    landmarks = {
        "burst_ms": block.origin_ms + bursts,
        "vowel_ms": block.origin_ms + vowels,
        "prevoicing_ms": np.maximum(block.origin_ms + bars.onset, 0),
        "closure_ms": block.origin_ms + closures,
        "vowel_end_ms": block.origin_ms + vowel_ends,
    }
    evidence = {name: times.round(1) for name, times in landmarks.items()} | {
        "probability": probabilities,
        "vowel_confidence": vowel_confidence,
        "voice_follows": voice_follows,
        "after_pause": after_pause,
        "prevoiced": bars.prevoiced,
        "prevoicing_confidence": bars.onset_confidence,
        "voiced_ms": bars.unbroken_ms.round(1),
        "runs_on": bars.runs_on,
    }
    pairs = zip(_records(evidence), _records(columns), strict=True)
    return [Measurement(**own, columns=own_columns) for own, own_columns in pairs]


def _vowel_ends(model: VotModel, excerpt: Excerpt, vowels: Array) -> Array:
    """Where the vowels that start at these instants end. NaN if one outlasts the search.

    Each vowel is followed frame by frame, and the boundary machine then finds its exact end.
    """
    lags = np.array(VOWEL_LAGS_MS)
    instants = vowels[:, None] + lags
    bands = excerpt.at("outline", instants)[:, :, :_STEADY_BANDS]
    steady = (abs(bands - bands[:, :1]) < _STEADY_DB).all(axis=2)
    goes_on = np.zeros(instants.shape, bool)
    # Most vowels are short, so the later frames are scored only for those that last.
    for frames in (lags <= _SHORT_VOWEL_MS, lags > _SHORT_VOWEL_MS):
        lasting = frames[0] | goes_on[:, frames.argmax() - 2 :][:, :2].any(axis=1)
        scored = lasting[:, None] & frames & (instants <= excerpt.duration_ms)
        goes_on[scored] = model.vowel.decision(excerpt, instants[scored]) > _STILL_VOWEL
        goes_on |= scored & steady & goes_on[:, :2].any(axis=1, keepdims=True)
    # A vowel ends where it is absent from two frames in a row.
    goes_on = goes_on[:, :-1] | goes_on[:, 1:]
    skipped = np.maximum(lags[goes_on.argmin(axis=1)] - _BEFORE_END_MS, 0)
    ends, _ = model.vowel_end.find(excerpt, vowels + skipped)
    return np.where(goes_on.all(axis=1), np.nan, ends)


class _StopProcessor:
    """The part of measuring that is the same for detected and for marked bursts."""

    def __init__(self, detector: Detector, model: VotModel) -> None:
        self._picker, self._model = PeakPicker(detector), model
        self.representation = model.representation
        self._slack_ms = MAX_SHIFT_MS + _SAME_BURST_MS
        self.reach = widest([self._picker.reach, model.reach]).widened(*[self._slack_ms] * 2)

    def _detect(self, block: Block) -> tuple[Array, Array]:
        """The bursts in ms from the start of the excerpt, and their probabilities."""
        times, scores = self._picker.peaks(block)
        bursts = (times + self._model.burst_shift_ms).clip(0, block.excerpt.duration_ms)
        return bursts.round(1), sigmoid(scores)

    def flush(self, duration: float) -> list[Measurement]:
        return []


class _DetectedStops(_StopProcessor):
    """Measures the detected bursts. If there are tokens, it skips those far from any."""

    def __init__(self, detector: Detector, model: VotModel, tokens: Sequence[Token] | None) -> None:
        super().__init__(detector, model)
        windows = [(0, np.inf)] if tokens is None else [token.window for token in tokens]
        self._windows_ms = 1000 * as_intervals(windows) + np.array([-_MARGIN_MS, _MARGIN_MS])

    def process(self, block: Block) -> list[Measurement]:
        bursts, probabilities = self._detect(block)
        wanted = inside(block.origin_ms + bursts, self._windows_ms)
        return measure_bursts(self._model, block, bursts[wanted], probabilities[wanted])


class _MarkedStops(_StopProcessor):
    """Measures the marked bursts. The detector only gives their probabilities."""

    def __init__(self, detector: Detector, model: VotModel, marked: Sequence[Marked]) -> None:
        super().__init__(detector, model)
        self.reach = self.reach.widened(0, _MARKED_REACH_MS)
        self._marked = marked
        self._times_ms = 1000 * as_intervals([(m.burst, m.voicing_onset) for m in marked])

    def process(self, block: Block) -> list[Measurement]:
        bounds = block.origin_ms + np.array([block.first, block.last])
        own = slice(*np.searchsorted(self._times_ms[:, 0], bounds))
        if not self._marked[own]:
            return []
        bursts, onsets = (self._times_ms[own] - block.origin_ms).round(6).T
        wider = replace(block, first=block.first - self._slack_ms, last=block.last + self._slack_ms)
        detected, probabilities = self._detect(wider)
        distances = abs(bursts[:, None] - np.append(detected, np.inf))
        probabilities = np.append(probabilities, np.nan)[distances.argmin(axis=1)]
        probabilities[distances.min(axis=1) > _SAME_BURST_MS] = np.nan
        vowels = np.where(onsets > bursts, onsets, np.nan)
        measurements = measure_bursts(self._model, block, bursts, probabilities, vowels)
        pairs = zip(measurements, self._marked[own], strict=True)
        return [replace(measurement, marked=mark) for measurement, mark in pairs]


def _assign(
    measurements: Sequence[Measurement], tokens: Sequence[Token]
) -> list[Measurement | None]:
    """The measurement of each token, or None if no burst is left for it."""
    bursts = np.array([m.burst_ms / 1000 for m in measurements])
    odds = np.array([log_odds(min(m.probability, _SURE)) for m in measurements])
    chosen = assign([token.window for token in tokens], bursts, odds, _MARGIN_MS / 1000)
    return [None if index < 0 else measurements[index] for index in chosen]


def _with_count(token: Token, bursts_ms: Sequence[float]) -> Token:
    """A word or a rough window, unlike a phone, may hold several of the sorted bursts."""
    first, last = (bisect_left(bursts_ms, 1000 * time) for time in token.window)
    note = several_stops(last - first) if token.next is None else ""
    return replace(token, note=note) if note else token


def _nearest_instants(times_ms: Array) -> Array:
    # Halves go up, whatever rounding error a time picked up on its way through a TextGrid.
    return np.floor(times_ms + 0.501).astype(int)


def _records(columns: Mapping[str, Array]) -> Iterator[dict[str, Any]]:
    """Turn named arrays into one dict of Python values for each row."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return (dict(zip(columns, row, strict=True)) for row in rows)
