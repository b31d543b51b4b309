"""Model-labelled bursts, voicing and phones, from an alignment and an earlier model's guesses.

An alignment says which stops were meant and roughly when. The earlier model says where a burst
and a voicing onset could be. What the two do not settle is left unknown.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from clips import (
    BURST,
    PHASE,
    PHONE,
    PLACE,
    SILENCE,
    UNKNOWN,
    VOICED,
    VOICELESS,
    Clip,
    manner_of,
    pause,
    phone_class,
    place_of,
    run_length,
)
from corpora import Recording
from realigning import STEP_MS, band_power, fading

from plosive._types import Array
from plosive.decoding.phone_classes import SONORANTS, VOICED_STOPS
from plosive.decoding.scores import Phase
from plosive.detection.representation import Excerpt, Representation
from plosive.detection.sliding import pick_peaks, sliding_mean
from plosive.features import encoder
from plosive.features.burst_onset import MARK_BEFORE_CLICK_MS
from plosive.features.spectra import SAMPLES_PER_MS, band_powers, box_filters, decibels
from plosive.measures.model import VotModel
from plosive.speech.recipes import RECIPES
from plosive.svm.calibration import sigmoid

# The least probability of a burst where a release is sure, likely, and only possible.
SURE_BAR, LIKELY_BAR, POSSIBLE_BAR = 0.03, 0.1, 0.3
# A stop that may have no release is taken to have none if its best peak is below this.
UNRELEASED_BAR = 0.05
# Outside English, eSpeak writes these for b, d and g that a speaker may or may not weaken.
WEAKENED_STOPS = ("β", "ð", "ɣ")
LONGEST_LEAD_MS, LONGEST_RELEASE_MS = 450, 250
# A closure starts where the level above 700 Hz is this near its floor, or this far under the vowel.
CLOSED_OVER_FLOOR_DB, CLOSED_UNDER_VOWEL_DB, SHORTEST_BREATH_MS = 12, 24, 10

# Gives the voicing onset in ms after each of some bursts, and the confidence in it.
OnsetFinder = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Segment:
    """One aligned phone. Times are ms."""

    label: str
    phone: int
    start: int
    end: int

    @property
    def manner(self) -> str:
        return manner_of(self.phone)


def candidates(
    samples: Array, tracks: Representation, model: VotModel
) -> tuple[Array, OnsetFinder]:
    """The peaks of the encoder in `tracks`, and the model's voicing onsets, for `label`."""
    excerpt, recipe = Excerpt(samples, tracks), RECIPES["stop"]
    instants = recipe.proposals(excerpt, 0, excerpt.duration_ms)
    log_odds = excerpt.at(encoder.BURST, instants)[:, 0]
    kept = pick_peaks(instants, log_odds, recipe.separation_ms)
    times = tracks.refiners[recipe.refiner].refine(excerpt, instants[kept]) if kept.any() else []
    peaks = np.column_stack([np.add(times, MARK_BEFORE_CLICK_MS).clip(0), sigmoid(log_odds[kept])])
    return peaks, partial(model.onset.find, excerpt.using(model.representation))


def label(recording: Recording, peaks: Array, find_onsets: OnsetFinder) -> Clip:
    """`peaks` is `(n, 2)`: the time in ms and the probability of every candidate burst."""
    labels = pause(len(recording.pitch)).labels
    segments = list(_segments(recording))
    edge = Segment("", SILENCE, 0, 0)
    contexts = list(zip([edge, *segments[:-1]], segments, [*segments[1:], edge], strict=True))
    voice_db = _voice_level(recording.samples)
    labels[:, VOICED] = recording.pitch > 0
    for segment in segments:
        _label_phone(labels, segment, recording, voice_db)

    released, taken = [], -100
    for before, stop, after in contexts:
        if stop.manner == "stop":
            burst = _find_burst(
                labels, peaks[peaks[:, 0] > taken + 25], before, stop, after, recording
            )
            if burst is not None:
                released.append((before, stop, after, taken := burst))
    if released:
        onsets, confidences = find_onsets(np.array([burst for *_, burst in released]))
        for (*context, burst), onset, confidence in zip(released, onsets, confidences, strict=True):
            labels[max(burst - 20, 0) : burst + 25, BURST] = 0
            labels[burst, BURST] = 1
            _label_closure(labels, *context[:2], burst, recording.pitch > 0, voice_db)
            if context[0].manner == "vowel" and context[1].phone in VOICELESS:
                _label_preaspiration(labels, context[1], burst, recording.samples)
            _label_release(labels, *context[1:], burst, round(onset), confidence, recording.pitch)
            if context[2].phone == SILENCE:
                _label_last_release(labels, *context[1:], burst, recording.samples)
    for segment in segments:
        if segment.manner == "affricate":
            _label_affricate(labels, segment, peaks)
    for word in (recording.words[index] for index in recording.doubtful):
        labels[round(1000 * word[0].start) : round(1000 * word[-1].end)] = UNKNOWN
    if recording.corpus != "librispeech":
        # These phones were read off a text, so a plain burst elsewhere may well be real.
        for time in peaks[peaks[:, 1] > 0.8, 0].astype(int):
            near = labels[max(time - 25, 0) : time + 25]
            within_speech = (labels[max(time - 50, 0) : time + 25, PHONE] != SILENCE).all()
            if within_speech and not (near[:, BURST] == 1).any():
                near[:, BURST] = UNKNOWN
    return Clip(recording.samples, labels)


def _segments(recording: Recording) -> Iterator[Segment]:
    """The phones, and the pauses between them."""
    done = 0
    for mark in (phone for word in recording.words for phone in word):
        start, end = (min(round(1000 * t), len(recording.pitch)) for t in (mark.start, mark.end))
        if start > done:
            yield Segment("", SILENCE, done, start)
        if end > start:
            yield Segment(mark.label, phone_class(mark.label), start, end)
        done = end
    if done < len(recording.pitch):
        yield Segment("", SILENCE, done, len(recording.pitch))


def _voice_level(samples: Array) -> Array:
    """The level in dB of the first harmonics, for each millisecond."""
    power = band_powers(samples, 256, 1, box_filters(256, [(90, 400)]))
    return decibels(sliding_mean(power, 2, 2))[:, 0]


def _label_phone(labels: Array, segment: Segment, recording: Recording, voice_db: Array) -> None:
    start, end = segment.start, segment.end
    own = labels[start:end]
    own[:, PHONE] = segment.phone
    if segment.phone == SILENCE:
        # Hum is not a voice. A loud voice in a pause is speech that the aligner left out.
        speaking = (own[:, VOICED] == 1) & (voice_db[start:end][: len(own)] > voice_db.max() - 15)
        own[:, VOICED] = 0
        own[: 40 if start else 0, VOICED] = UNKNOWN
        own[speaking, :PLACE] = UNKNOWN
    elif segment.phone in VOICELESS:
        # Praat hears the echo of the vowel before as voicing.
        own[:, VOICED] = np.where(own[:, VOICED] == 1, UNKNOWN, 0)
        own[20:-20, VOICED] = 0
    elif segment.manner in SONORANTS:
        own[own[:, VOICED] == 0, VOICED] = UNKNOWN
    weakened = not recording.english and segment.label in WEAKENED_STOPS
    if weakened or segment.manner in ("stop", "affricate", "unknown"):
        own[:, PHASE] = UNKNOWN
    if weakened or segment.manner in ("affricate", "unknown"):
        labels[max(start - 15, 0) : end + 10, BURST] = UNKNOWN
    if weakened:
        own[:, PHONE] = UNKNOWN


def _label_affricate(labels: Array, affricate: Segment, peaks: Array) -> None:
    """Its release is a burst like any other, but has no VOT or place to learn from."""
    own = peaks[(peaks[:, 0] >= affricate.start - 10) & (peaks[:, 0] < affricate.end - 20)]
    if len(own) and own[:, 1].max() >= LIKELY_BAR:
        burst = round(own[own[:, 1].argmax(), 0])
        near = labels[max(burst - 25, 0) : burst + 25, BURST]
        if not (near == 1).any():
            near[:] = 0
            labels[burst, BURST] = 1


def _find_burst(
    labels: Array,
    peaks: Array,
    before: Segment,
    stop: Segment,
    after: Segment,
    recording: Recording,
) -> int | None:
    """The time of the stop's burst. If that is in doubt, the stop is labelled as unknown."""
    initial, final = before.phone == SILENCE, after.phone == SILENCE
    opens = after.manner in ("vowel", "approximant")
    first = stop.start - (30 if initial else 0)
    last = stop.end + (150 if final else 40 if initial and opens else 20)
    own = peaks[(peaks[:, 0] >= first) & (peaks[:, 0] < min(last, len(labels) - 1))]
    time, probability = own[own[:, 1].argmax()] if len(own) else (0, 0)
    coronal = place_of(stop.phone) == 1
    may_flap = recording.english and coronal and not initial and stop.end - stop.start < 65
    sure = opens and (initial or stop.phone in VOICELESS) and not may_flap
    if recording.english and coronal and after.label.upper() in ("S", "Z", "SH", "ʃ"):
        return None  # In "cats" the release is the start of the s.
    likely = opens and not may_flap
    if probability >= (SURE_BAR if sure else LIKELY_BAR if likely else POSSIBLE_BAR):
        return round(time)
    if sure or probability >= UNRELEASED_BAR or likely:
        labels[max(first - 10, 0) : last + 10, BURST] = UNKNOWN
    if initial:
        labels[max(stop.start - 200, before.start) : stop.start, :PLACE] = UNKNOWN
    if final:
        labels[stop.end : last, PHONE] = UNKNOWN
    return None


def _label_closure(
    labels: Array, before: Segment, stop: Segment, burst: int, voiced: Array, voice_db: Array
) -> None:
    initial = before.phone == SILENCE
    start = min(stop.start, burst)
    closure = labels[start:burst]
    closure[:, PHONE] = SILENCE if initial else stop.phone
    closure[:, PHASE] = Phase.NONE if initial else Phase.CLOSURE
    if stop.phone not in VOICED_STOPS:
        closure[0 if initial else 20 :, VOICED] = 0
    elif initial or before.phone in VOICELESS:
        earliest = max(burst - LONGEST_LEAD_MS, before.start + 40 * bool(before.start))
        if not initial:
            earliest = max(start - 20, 0)
        lead = _lead_ms(voiced[earliest:burst], voice_db[earliest:burst], voice_db[burst:][:100])
        if lead is None:
            labels[max(min(burst - 250, start), earliest) : burst, :PLACE] = UNKNOWN
        elif lead:
            labels[burst - lead : burst, :PLACE] = stop.phone, 1, Phase.PREVOICING
            labels[max(burst - 40, burst - lead) : burst, VOICED] = UNKNOWN
        else:
            closure[:, VOICED] = 0


def _label_preaspiration(labels: Array, stop: Segment, burst: int, samples: Array) -> None:
    """The closure is made only when the noise after the vowel has died down."""
    if burst - stop.start < 30 or stop.start < 50:
        return
    power = band_power(samples[(stop.start - 50) * SAMPLES_PER_MS : (burst - 10) * SAMPLES_PER_MS])
    low, high = (decibels(own).mean(axis=1) for own in np.split(power, [4], axis=1))
    start = 50 // STEP_MS
    after = high[start : start + high[start:].argmin() + 1]
    bar = max(after[-1] + CLOSED_OVER_FLOOR_DB, high[:start].max() - CLOSED_UNDER_VOWEL_DB)
    frames = len(after) - run_length(after[::-1] <= bar)
    if STEP_MS * frames >= SHORTEST_BREATH_MS:
        # The echo of a room keeps the low harmonics as long as the high ones. Breath does not.
        low_drop, high_drop = (own[:start].max() - own[start + frames - 1] for own in (low, high))
        is_echo = STEP_MS * frames > 2 * SHORTEST_BREATH_MS and low_drop < high_drop - 3
        breath = labels[stop.start : stop.start + STEP_MS * frames]
        breath[:, PHASE] = UNKNOWN if is_echo else Phase.PREASPIRATION


def _lead_ms(voiced: Array, level: Array, vowel_level: Array) -> int | None:
    """The length of the prevoicing that ends with these milliseconds; None if it is unclear."""
    # The last few already hold the burst.
    voiced, level = voiced[:-10][::-1], level[:-10][::-1]
    if len(level) < 25:
        return None
    floor, bar = np.quantile(level, 0.1), np.quantile(level[:70], 0.8)
    if bar < vowel_level.max() - 38 or (bar < floor + 5 and bar < vowel_level.max() - 22):
        return 0
    strongest = int(level[:70].argmax())
    length = strongest + run_length(level[strongest:] > max(bar - 14, (bar + floor) / 2))
    if length < 12 or not voiced[:length].any():
        return 0 if bar < vowel_level.max() - 22 else None
    clear = bar > floor + 10 and 25 <= length < len(level) - 5 and voiced[:length].mean() > 0.6
    return length + 10 if clear and not voiced[length + 25 : length + 60].any() else None


def _label_release(
    labels: Array, stop: Segment, after: Segment, burst: int, onset: int, sure: float, pitch: Array
) -> None:
    labels[burst : burst + 25, PLACE] = place_of(stop.phone)
    end = max(stop.end, burst + 10)
    labels[burst:end, PHONE] = stop.phone
    labels[burst : end + 15, PHASE] = UNKNOWN
    voices = after.manner in SONORANTS and pitch[onset : onset + 35].any()
    if voices and sure > 0.5 and burst < onset < after.end:
        labels[burst:onset, :PLACE] = stop.phone, 0, Phase.RELEASE
        if stop.phone in VOICED_STOPS:
            labels[burst:onset, VOICED] = UNKNOWN
        labels[onset : max(end + 15, onset + 15), PHASE] = Phase.NONE
        labels[onset : max(end, onset + 15), :PHASE] = after.phone, 1


def _label_last_release(
    labels: Array, stop: Segment, after: Segment, burst: int, samples: Array
) -> None:
    """Before a pause, a release lasts until its noise has died away."""
    last = min(max(after.end - 30, stop.end, burst + 30), burst + LONGEST_RELEASE_MS)
    first = max(burst - 60, 0)
    power = band_power(samples[first * SAMPLES_PER_MS : (last + 20) * SAMPLES_PER_MS])
    release = power[(burst - first) // STEP_MS : (last - first) // STEP_MS]
    end = burst + round(STEP_MS * fading(release, 20, np.quantile(power, 0.1, axis=0)))
    labels[end : stop.end + 15, :PLACE] = SILENCE, UNKNOWN, Phase.NONE
    labels[burst:end, [PHONE, PHASE]] = stop.phone, Phase.RELEASE
