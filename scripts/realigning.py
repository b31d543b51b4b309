"""Align the training speech again, and move each boundary to where the sound changes.

A network sees the neighbouring phones, so it can learn boundaries that lie tens of milliseconds
from the change, and hand them on from round to round. A phone's own spectrum cannot.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from clips import manner_of, phone_class, run_length
from corpora import Recording

from plosive._types import Array
from plosive.decoding.aligning import mean_fit, phone_mark, transcript_grammar
from plosive.decoding.listening import listen
from plosive.decoding.phone_classes import SONORANTS
from plosive.decoding.scores import PhoneModel
from plosive.decoding.words import Sound, Turn, Word
from plosive.detection.sliding import sliding_mean
from plosive.features.spectra import SAMPLE_RATE, band_powers, decibels, mel_filters
from plosive.io.tiers import Mark
from plosive.speech.audio import Samples

STEP_MS = 2
WINDOW, DEPTH_DB = 192, 55
BANDS = mel_filters(WINDOW, 18, 60, 7600)
# A phone's spectrum is taken this far from a boundary, which usually lies within the second time
# of the decoder's. Both are three times as long between two vowels or glides.
SIDE_MS, USUAL_MS = 45, 12
# A phone before a pause ends this far under its peak, or this near the noise, within so many ms.
FADED_DB, NOISE_DB, FURTHEST_END_MS = 25, 6, 120
# A voiced sound after a pause starts this far under the peak of its first 100 ms.
RISEN_DB = 20
# A word that fits worse than this was not said as its phones have it.
WORST_FIT = -5.0


def realigned(recording: Recording, model: PhoneModel) -> Recording:
    """The recording with new times for the same phones. Its pauses are found afresh."""
    turns = [Turn((as_word(own),), own[0].start, own[-1].end) for own in recording.words]
    grammar = transcript_grammar(turns, replace(model.costs, skip=1e4, stray=1e4))
    passages = listen(Samples(recording.samples, SAMPLE_RATE), [grammar], model=model)
    spoken = [s for passage in passages for s in passage.segments() if s.tag is not None]
    releases = [segment.release / 1000 for segment in spoken]
    phones = iter(sharpened(recording.samples, list(map(phone_mark, spoken)), releases))
    words, doubtful = [], []
    for index, group in groupby(spoken, lambda segment: segment.tag.word):
        segments = list(group)
        words.append(tuple(next(phones) for _ in segments))
        if index in recording.doubtful or mean_fit(segments) < WORST_FIT:
            doubtful.append(len(words) - 1)
    return replace(recording, words=tuple(words), doubtful=tuple(doubtful))


def as_word(phones: Sequence[Mark]) -> Word:
    return Word("", (tuple(Sound(phone.label, phone.label) for phone in phones),))


def sharpened(samples: Array, phones: Sequence[Mark], releases: Sequence[float]) -> list[Mark]:
    """`phones` are in IPA and in order, with gaps for the pauses. A stop's end stays as it is.

    Each has its release in seconds, or NaN.
    """
    power = band_power(samples)
    noise = np.quantile(power, 0.1, axis=0)
    bands = decibels(power + noise + power.max() * 10 ** (-DEPTH_DB / 10))
    moved = np.array([(mark.start, mark.end) for mark in phones]) * 1000 / STEP_MS
    edges = [*np.rint(moved).astype(int).clip(0, len(bands) - 1).tolist(), [len(bands)] * 2]
    manners = [manner_of(phone_class(mark.label)) for mark in phones]
    for index, ((start, end), (following, last)) in enumerate(pairwise(edges)):
        if manners[index] == "stop" or end - start < 8:
            continue
        if manners[index] in SONORANTS and (not index or edges[index - 1][1] < start):
            level = decibels(power[start : min(end - 4, start + 100 // STEP_MS), 1:].sum(axis=1))
            moved[index, 0] += (level > level.max() - RISEN_DB).argmax()
        if following == end and index + 1 < len(phones):
            # What a stop sounds like at its start is its closure.
            last = int(np.fmin(last, 1000 * releases[index + 1] / STEP_MS))
        if following > end:
            room = min((following - end) // 2, FURTHEST_END_MS // STEP_MS)
            moved[index, 1] = start + fading(power[start : end + room], end - start, noise)
        elif last - end >= 8:
            gliding = {*manners[index : index + 2]} <= {"vowel", "approximant"}
            change = _change(bands, start, end, last, 3 if gliding else 1)
            moved[index, 1] = moved[index + 1, 0] = change
    times = np.maximum.accumulate(moved.ravel()).reshape(-1, 2) * STEP_MS / 1000
    return [Mark(*own, mark.label) for own, mark in zip(times.tolist(), phones, strict=True)]


def band_power(samples: Array) -> Array:
    """`(frames, bands)`, every `STEP_MS`."""
    return sliding_mean(band_powers(samples, WINDOW, STEP_MS, BANDS), 2, 2)


def fading(power: Array, length: int, noise: Array) -> float:
    """The frame at which a sound has died away. Its peak lies in the first `length` frames."""
    level = decibels(sliding_mean(power[:, 1:].sum(axis=1), 3, 3))
    loudest = int(level[:length].argmax())
    bar = max(level[loudest] - FADED_DB, decibels(noise[1:].sum()) + NOISE_DB)
    return max(loudest + run_length(level[loudest:] > bar), length / 2)


def _change(bands: Array, start: int, edge: int, end: int, slowness: int) -> float:
    """Where the frames stop being nearer to the one phone's spectrum than to the other's."""
    side = slowness * SIDE_MS // STEP_MS
    first = max(start + (edge - start) // 4, edge - side)
    last = min(end - (end - edge) // 4, edge + side)
    one = bands[first : (first + edge) // 2 + 1].mean(axis=0)
    other = bands[(edge + last) // 2 : last + 1].mean(axis=0)
    direction = other - one
    progress = (bands[first:last] - (one + other) / 2) @ direction / (direction @ direction + 1e-9)
    places = np.arange(first + 1, last + 1)
    distances = (places - edge) * STEP_MS / (slowness * USUAL_MS)
    return float(places[(progress.clip(-0.5, 0.5).cumsum() + distances**2 / 2).argmin()]) - 0.5
