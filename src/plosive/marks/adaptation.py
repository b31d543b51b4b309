"""Adapting the VOT model to where one user puts the landmarks of a stop."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array, Progress, StrPath, no_progress
from plosive.detection.representation import Excerpt
from plosive.features.spectra import SAMPLE_RATE
from plosive.io.audio import open_audio
from plosive.marks.agreement import nearest_stops
from plosive.marks.lessons import MIN_OF_A_KIND, MIN_TOKENS
from plosive.measures.boundary import Boundary
from plosive.measures.classifier import Classifier
from plosive.measures.meter import StopMeter, load_meter
from plosive.measures.model import MAX_SHIFT_MS, VotModel
from plosive.measures.stop import Marked
from plosive.measures.training import (
    BoundaryTimes,
    LabelledStop,
    StopExample,
    fit_boundary,
    with_copies,
)
from plosive.speech.audio import Samples, read_resampled
from plosive.svm.fitting import fit_machine
from plosive.svm.machine import Machine
from plosive.svm.validation import assign_folds

MAX_TOKENS = 500

_FOLDS = 4
_COPIES = 4
# The shares of the weight that the user's own machine may get. The first that does best is taken.
_OWN_SHARES = (0.0, 0.25, 0.5, 0.75)
# Likewise, the log-odds of prevoicing that the margin of the user's machine for the sign is worth.
_OWN_LOG_ODDS = (0.0, 2.0, 4.0, 8.0, 16.0)
# An error counts for no more than this, so that one wild token decides nothing.
_MAX_ERROR_MS = 15
# Seconds of audio that are kept before each marked burst, and after its last mark.
_BEFORE, _AFTER = 1.6, 0.5
# The vowel of a prevoiced stop starts about this long after its burst.
_SHORT_LAG_MS = 12
# The end of a long vowel is sought from this long before it, as it is in measuring.
_LAST_OF_VOWEL_MS = 200


class MarkedRecording(NamedTuple):
    """An audio file, its speaker, and the stops that a person marked in it."""

    audio: StrPath
    speaker: str
    marks: Sequence[Marked]


def adapt(
    recordings: Sequence[MarkedRecording],
    *,
    meter: StopMeter | None = None,
    channel: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> VotModel:
    """Adapt a VOT model to a user's marks. Only the two seconds around each mark are read.

    Positive marks teach the voicing onset after the burst, negative ones the start of prevoicing,
    and both together the sign. Closures and the ends of vowels are learned where they are marked.
    Each gets a further machine, fitted to the marks, whose weight cross-validation chooses. The
    times also get the user's median shifts.

    Args:
        recordings: The marks. Those with a VOT and a burst that is found are used.
        meter: Holds the model to start from, by default the bundled one.
        channel: The channel to use, counted from 1.
        seed: The same marks and seed give the same model.
        progress: Called with the name of a stage, the steps done and the steps in all.

    Returns:
        The model. Its provenance gives the agreement on held-out tokens, before and after.
    """
    meter, rng = meter or load_meter(), np.random.default_rng(seed)
    model = meter.model
    usable = list(islice(_read_examples(meter, recordings, channel, rng, progress), MAX_TOKENS))
    if len(usable) < MIN_TOKENS:
        raise PlosiveError(
            f"of {sum(len(r.marks) for r in recordings)} marked stops, {len(usable)} have a "
            f"VOT and a burst that was found; {MIN_TOKENS} are needed, and 50 to 100 "
            "are better"
        )
    examples, delays_ms = zip(*usable, strict=True)

    onset, lags = _adapt_boundary(model, model.onset, examples, _lag, rng, progress)
    prevoicing, leads = _adapt_boundary(model, model.prevoicing, examples, _lead, rng, progress)
    prevoiced, signs = _adapt_sign(model, examples, rng)
    before, after = np.mean(abs(np.hstack([lags, leads])) <= 5, axis=1).round(3).tolist()

    delay_ms = round(float(np.median(delays_ms)), 1)
    shift_ms = float(np.clip(model.burst_shift_ms + delay_ms, -MAX_SHIFT_MS, MAX_SHIFT_MS))
    provenance = {
        "tokens": len(examples),
        "bursts_later_by_ms": delay_ms,
        "onsets_within_5_ms_before": before,
        "onsets_within_5_ms_held_out": after,
        "signs_right_before": round(signs[0], 3),
        "signs_right_held_out": round(signs[1], 3),
        "seed": seed,
    }
    adapted = replace(model, onset=onset, prevoicing=prevoicing, prevoiced=prevoiced)
    for part, times in (("closure", _closure), ("vowel_end", _vowel)):
        boundary, errors = _adapt_boundary(
            model, getattr(model, part), examples, times, rng, progress
        )
        if errors.shape[1] >= MIN_OF_A_KIND:
            adapted = replace(adapted, **{part: boundary})  # type: ignore[arg-type]
            shares = np.mean(abs(errors) <= 10, axis=1).round(3).tolist()
            keys = (f"{part}s_within_10_ms_{when}" for when in ("before", "held_out"))
            provenance |= zip(keys, shares, strict=True)
    return replace(adapted, burst_shift_ms=shift_ms, provenance=provenance)


def _lag(stop: LabelledStop) -> tuple[float, float]:
    return stop.burst, stop.vowel


def _lead(stop: LabelledStop) -> tuple[float, float]:
    return stop.burst, stop.prevoicing


def _closure(stop: LabelledStop) -> tuple[float, float]:
    return stop.burst, stop.closure


def _vowel(stop: LabelledStop) -> tuple[float, float]:
    start = stop.burst + _SHORT_LAG_MS if np.isnan(stop.vowel) else stop.vowel
    return max(start, stop.vowel_end - _LAST_OF_VOWEL_MS), stop.vowel_end


def _read_examples(
    meter: StopMeter,
    recordings: Sequence[MarkedRecording],
    channel: int | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[tuple[StopExample, float]]:
    """The usable marks in random order: each as an example, and its ms after the detected burst."""
    earliest = min(meter.model.prevoicing.recipe.lags_ms) / 1000
    latest = max(meter.model.onset.recipe.lags_ms) / 1000
    marks = [
        (recording, mark)
        for recording in recordings
        for mark in recording.marks
        if earliest < mark.voicing_onset - mark.burst < latest
    ]
    for done, index in enumerate(rng.permutation(len(marks))):
        progress("Reading marked stops", done, len(marks))
        recording, mark = marks[index]
        # A start on the 10 ms grid gives the frames that the whole recording has.
        start = max(round(mark.burst - _BEFORE, 2), 0)
        end = float(np.fmax(mark.burst, mark.vowel_end)) + _AFTER
        with open_audio(recording.audio, channel=channel) as audio:
            samples = read_resampled(audio, start, end)
        mark = Marked(*(time - start for time in mark))
        (found,) = nearest_stops([mark], meter.measure(Samples(samples, SAMPLE_RATE)))
        if found is not None and found.burst is not None:
            burst, onset, closure, vowel_end = (1000 * time for time in mark)
            stop = LabelledStop(burst, onset, closure, vowel_end, prevoiced=False)
            if onset < burst:
                stop = replace(stop, vowel=np.nan, prevoicing=onset, prevoiced=True)
            example = StopExample.of(samples, [stop], recording.speaker)
            yield example, 1000 * (mark.burst - found.burst)


def _adapt_boundary(
    model: VotModel,
    base: Boundary,
    examples: Sequence[StopExample],
    times: BoundaryTimes,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Boundary, Array]:
    """The boundary with one more cascade, and its errors in ms `(2, marks)` before and after.

    Each error after is that of a machine which never heard the mark.
    """
    lags = base.recipe.lags_ms
    spans = np.diff([times(example.stops[0]) for example in examples]).ravel()
    # A mark that is missing, or further off than the machine looks, teaches it nothing.
    examples = [*compress(examples, abs(spans) <= max(map(abs, lags)))]
    if not examples:
        return base, np.empty((2, 0))
    anchors, marked = np.array([times(example.stops[0]) for example in examples]).T
    anchors = np.rint(anchors).astype(int)
    excerpts = (Excerpt(example.samples, model.representation) for example in examples)
    inputs = np.concatenate([*map(base.recipe.inputs, excerpts, anchors[:, None])])
    if len(examples) < MIN_OF_A_KIND:
        return base, np.tile(anchors + base.choose(base.decisions(inputs))[0] - marked, (2, 1))

    def extended(taught: Sequence[StopExample]) -> Boundary:
        copies = with_copies(taught, _COPIES, rng)
        own = fit_boundary(base.recipe, model.representation, copies, times, rng)
        return replace(base, cascades=base.cascades + own.cascades)

    folds = assign_folds(np.arange(len(examples)), _FOLDS)
    decisions = np.empty((*inputs.shape[:2], len(base.cascades) + 1))
    for fold in range(_FOLDS):
        progress("Fitting machines", fold, _FOLDS)
        held = folds == fold
        decisions[held] = extended([*compress(examples, ~held)]).decisions(inputs[held])
    weights = [np.append((1 - s) * base.weights, s * base.weights.sum()) for s in _OWN_SHARES]
    errors = anchors - marked + [replace(base, weights=w).choose(decisions)[0] for w in weights]
    biases = np.median(errors, axis=1)
    residuals = errors - biases[:, None]
    best = abs(residuals).clip(max=_MAX_ERROR_MS).mean(axis=1).argmin()
    shift_ms = base.shift_ms - float(biases[best])
    adapted = replace(extended(examples), weights=weights[best], shift_ms=shift_ms)
    return adapted, np.array([errors[0], residuals[best]])


def _adapt_sign(
    model: VotModel, examples: Sequence[StopExample], rng: np.random.Generator
) -> tuple[Classifier, tuple[float, float]]:
    """The classifier of prevoicing with the user's machine added to it.

    Also gives the share of signs that are right before, and after on held-out marks.
    """
    classifier, rows = model.prevoiced, []
    for index, example in enumerate(examples):
        for copy, version in enumerate(with_copies([example], _COPIES, rng)):
            excerpt = Excerpt(version.samples, model.representation)
            for stop in (stop for stop in version.stops if stop.prevoiced is not None):
                burst = np.array([round(stop.burst)])
                vowel = np.rint(model.onset.find(excerpt, burst)[0]).astype(int)
                point = classifier.points(excerpt, burst, vowel)[0]
                rows.append((point, stop.prevoiced, index, copy == 0))
    points, prevoiced, tokens, original = map(np.array, zip(*rows, strict=True))
    (base,) = classifier.machines
    log_odds, own = base.decision(points), np.zeros(len(points))

    def fit(taught: Array) -> Machine:
        return fit_machine(points[taught], prevoiced[taught], kernel=base.kernel, C=10)

    if np.bincount(prevoiced[original], minlength=2).min() >= MIN_OF_A_KIND:
        folds = assign_folds(tokens, _FOLDS, classes=prevoiced)
        for fold in range(_FOLDS):
            own[folds == fold] = fit(folds != fold).decision(points[folds == fold])
    right = [np.mean(((log_odds + k * own > 0) == prevoiced)[original]) for k in _OWN_LOG_ODDS]
    if best := int(np.argmax(right)):
        summed = _sum(base, fit(np.ones(len(points), bool)), _OWN_LOG_ODDS[best])
        classifier = replace(classifier, machines=(summed,))
    return classifier, (float(right[0]), float(right[best]))


def _sum(base: Machine, own: Machine, weight: float) -> Machine:
    """One machine that decides as `base + weight * own`. The two have the same RBF kernel."""
    vectors = np.concatenate([base.vectors, own.vectors + own.centre - base.centre])
    return replace(
        base,
        vectors=vectors.astype(base.vectors.dtype),
        weights=np.concatenate([base.weights, weight * own.weights]),
        bias=base.bias + weight * own.bias,
    )
