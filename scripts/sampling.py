"""An endless supply of training clips: sentences, word lists and noise, degraded afresh."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from clips import (
    BURST,
    PHASE,
    PHONE,
    SILENCE,
    UNKNOWN,
    Clip,
    joined,
    manner_of,
    pause,
    run_length,
    runs,
)
from corpora import SHARES, Recording
from numpy.random import Generator
from restyling import drawn_out, restyled, varied_releases
from splicing import click, first_word, word
from synthesis import random_syllable

from plosive._types import Array
from plosive.decoding.scores import Phase
from plosive.features.spectra import SAMPLES_PER_MS
from plosive.speech.degradation import background, degrade, random_gain

# The shares of clips without speech, of spliced word lists, of lists of the words that really
# follow pauses, of running speech as it is and restyled, and of synthetic syllables.
KINDS = (0.03, 0.24, 0.13, 0.43, 0.14, 0.03)
SYLLABLES = 1500
# The share of clips in noise that is nearly as loud as the speech, and its level in dB.
NOISY, LOUD_NOISE_DB = 0.16, (-24, -5)
# Stops and vowels after a pause are the hardest to tell apart, so they are drawn more often.
ONSET_SHARES = {"stop": 0.38, "vowel": 0.37, "other": 0.25}


class Sampler:
    """Draws from labelled recordings, so that each corpus gets its share."""

    def __init__(
        self, recordings: Sequence[Recording], clips: Sequence[Clip], noises: Sequence[Array]
    ) -> None:
        self._recordings, self._clips, self._noises = recordings, clips, noises
        spoken = np.array([np.count_nonzero(c.labels[:, PHONE] != SILENCE) for c in clips])
        totals = Counter[str]()
        for recording, length in zip(recordings, spoken, strict=True):
            totals[recording.corpus] += length
        odds = spoken * [SHARES[r.corpus] / totals[r.corpus] for r in recordings]
        self._cumulative = np.cumsum(odds / odds.sum())[:-1]
        self._pauses = [part for clip in clips for part in _pauses(clip)]
        self._onsets: dict[str, list[tuple[Clip, int]]] = {manner: [] for manner in ONSET_SHARES}
        for clip in clips:
            for onset, manner in _onsets(clip):
                self._onsets.get(manner, self._onsets["other"]).append((clip, onset))

    def draw(self, duration_ms: int, rng: Generator, kinds: Sequence[float] = KINDS) -> Clip:
        restyled_speech = partial(self._speech, restyle=0.4)
        makers = (
            self._no_speech,
            self._word_list,
            self._first_words,
            self._speech,
            restyled_speech,
            _syllables,
        )
        make = makers[rng.choice(len(kinds), p=kinds)]
        # Faster is further from 1 than slower, to reach the voices of children.
        speed = np.exp(rng.uniform(np.log(0.82), np.log(1.22))) if rng.random() < 0.8 else 1
        speed = rng.uniform(1.2, 1.4) if rng.random() < 0.04 else speed
        clip = make(int(duration_ms * speed) + 5, rng)
        clip = (clip if speed == 1 else clip.at_speed(speed)).cut(0, duration_ms)
        self._add_clicks(clip, rng)
        chance, quiet = rng.random(), clip.labels[:, PHONE] == SILENCE
        samples = clip.samples if chance < 0.2 else degrade(clip.samples, rng, self._noises)
        if rng.random() < 0.1:
            # Recorders and editors leave digital silence around the sound of the room.
            for own, ends in ((samples, quiet), (samples[::-1], quiet[::-1])):
                own[: int(run_length(ends) * rng.random() ** 0.5) * SAMPLES_PER_MS] = 0
        if rng.random() < NOISY and not quiet.all():
            level = samples.reshape(len(clip), -1)[~quiet].std() * random_gain(rng, *LOUD_NOISE_DB)
            white = rng.standard_normal(len(samples), np.float32)
            samples += level * (white if rng.random() < 0.4 else background(len(samples), rng))
        return Clip(samples, clip.labels)

    def _choose(self, rng: Generator) -> int:
        return int(np.searchsorted(self._cumulative, rng.random()))

    def _speech(self, duration_ms: int, rng: Generator, restyle: float = 0.0) -> Clip:
        """A stretch of one recording, and of further ones if that is too short."""
        parts = []
        while (left := duration_ms - sum(map(len, parts))) > 0:
            clip = self._clips[self._choose(rng)]
            spoken = np.flatnonzero(clip.labels[:, PHONE] != SILENCE)
            first = max(int(spoken[0] - rng.uniform(0, 600)), 0)
            if not parts and rng.random() < 0.8:
                first = int(rng.uniform(first, max(spoken[-1] + 300 - left, first)))
            part = clip.cut(first, min(first + left, spoken[-1] + 300))
            if parts:
                part.amplify([0, 5], [0, 1])
            part.amplify([len(part) - 5, len(part)], [1, 0])
            part.samples[:] /= clip.loudness
            parts.append(varied_releases(restyled(part, rng, share=restyle), rng))
        return joined(parts).cut(0, duration_ms)

    def _word_list(self, duration_ms: int, rng: Generator) -> Clip:
        """Words of one speaker, at the pace of a list or of pa-ta-ka."""
        longest = 160 if rng.random() < 0.15 else 650
        parts = [pause(int(rng.uniform(2, 60) if rng.random() < 0.2 else rng.uniform(60, 700)))]
        index = self._choose(rng)
        while sum(map(len, parts)) < duration_ms:
            cut = word(self._clips[index], self._recordings[index].pitch, rng)
            if cut is None:
                index = self._choose(rng)
            else:
                cut.samples[:] *= random_gain(rng, -5, 5) / self._clips[index].loudness
                if longest > 160 and rng.random() < 0.3:
                    cut = drawn_out(cut, rng)
                parts += [cut, pause(int(rng.uniform(longest / 4, longest)))]
        clip = joined(parts).cut(0, duration_ms)
        if rng.random() < 0.5:
            clip.samples[:] += self._room_sound(len(clip.samples), rng) * random_gain(rng, -48, -22)
        return clip

    def _first_words(self, duration_ms: int, rng: Generator) -> Clip:
        parts = [pause(int(rng.uniform(1, 300)))]
        while sum(map(len, parts)) < duration_ms:
            onsets = self._onsets[rng.choice([*ONSET_SHARES], p=[*ONSET_SHARES.values()])]
            clip, onset = onsets[rng.integers(len(onsets))]
            cut = first_word(clip, onset, rng)
            cut.samples[:] *= random_gain(rng, -5, 5) / clip.loudness
            parts += [cut, pause(int(rng.uniform(1, 200)))]
        return joined(parts).cut(0, duration_ms)

    def _room_sound(self, count: int, rng: Generator) -> Array:
        """A real pause with its breaths and clicks, played to and fro, at unit power."""
        part = self._pauses[rng.integers(len(self._pauses))]
        indices = rng.integers(len(part)) + np.arange(count)
        return np.concatenate([part, part[::-1]]).take(indices, mode="wrap") / part.std()

    def _no_speech(self, duration_ms: int, rng: Generator) -> Clip:
        clip = pause(duration_ms)
        count = len(clip.samples)
        noise = (
            self._room_sound(count, rng)
            if rng.random() < 0.55
            else background(count, rng, self._noises)
        )
        clip.samples[:] = noise * random_gain(rng, -45, -15) * (rng.random() < 0.9)
        if rng.random() < 0.3:
            clip.samples[: rng.integers(count // 2)] = 0
        self._add_clicks(clip, rng, share=0.5)
        return clip

    def _add_clicks(self, clip: Clip, rng: Generator, share: float = 0.3) -> None:
        """In pauses, and far enough ahead of speech not to pass for its burst."""
        quiet = (clip.labels[:, PHONE] == SILENCE) & (clip.labels[:, BURST] == 0)
        for start, end in runs(quiet):
            if quiet[start] and end - start > 150 and rng.random() < share:
                for time in rng.integers(start + 30, end - 70, rng.integers(1, 4)):
                    sound = click(rng) * random_gain(rng, -36, 10)
                    clip.samples[time * SAMPLES_PER_MS :][: len(sound)] += sound


def _syllables(duration_ms: int, rng: Generator) -> Clip:
    """Synthetic stops, as in the stimuli of experiments on perception."""
    parts: list[Clip] = []
    while sum(map(len, parts)) < duration_ms:
        parts += [pause(int(rng.uniform(1, 300))), _syllable(int(rng.integers(SYLLABLES)))]
    return joined(parts).cut(0, duration_ms)


@cache
def _syllable(seed: int) -> Clip:
    example = random_syllable(np.random.default_rng(seed))
    (stop,) = example.stops
    labels = pause(len(example.samples) // SAMPLES_PER_MS).labels
    burst = round(stop.burst)
    start = round(stop.prevoicing) if stop.prevoiced else burst
    labels[start if stop.after_pause else 0 :, : PHASE + 1] = UNKNOWN
    labels[start:burst, PHASE] = Phase.PREVOICING
    labels[burst : round(stop.vowel), PHASE] = Phase.RELEASE
    labels[burst, BURST] = 1
    return Clip(example.samples / example.samples.std(), labels)


def _onsets(clip: Clip) -> list[tuple[int, str]]:
    """Where speech starts after a pause, and the manner of its first phone."""
    phones = clip.labels[:, PHONE]
    return [
        (int(end), manner_of(phones[end]))
        for start, end in runs(phones <= SILENCE)
        if phones[start] == SILENCE and end - start > 120 and end < len(clip) - 200
    ]


def _pauses(clip: Clip) -> list[Array]:
    quiet = ~clip.labels[:, [PHONE, BURST]].any(axis=1)
    parts = (
        clip.samples[(start + 200) * SAMPLES_PER_MS : (end - 150) * SAMPLES_PER_MS]
        for start, end in runs(quiet)
        if quiet[start] and end - start > 750
    )
    return [part for part in parts if part.std() > 1e-5]
