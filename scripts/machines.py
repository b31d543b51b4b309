"""The bundled SVMs: what each of them learns from, once the encoder is trained."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from clips import Clip
from corpora import Recording
from sampling import KINDS, Sampler
from synthesis import random_syllable
from truths import event_truth, labelled_stops, voice_bar_truth
from vot_model import train_vot_model

from plosive._types import Array
from plosive.detection.detector import Detector
from plosive.detection.examples import Example, Truth
from plosive.detection.representation import Excerpt, Representation, Track
from plosive.detection.training import train_detector
from plosive.features.encoder import LEARNED
from plosive.measures.model import VotModel
from plosive.measures.training import StopExample
from plosive.speech.degradation import hum, random_gain
from plosive.speech.recipes import RECIPES

CLIP_MS = 3200
TRAINING_CLIPS, HELD_OUT_CLIPS = 4000, 800
SYLLABLES = 1500
# The bundled model marks voicing this long after a synthetic glottis opens, as people do.
SYNTHETIC_ONSET_DELAY_MS = 3.0
# As `sampling.KINDS`, but with nothing spliced, for labels that splicing would falsify.
UNSPLICED = (0.02, 0, 0.13, 0.85, 0, 0)


class Clips(NamedTuple):
    """Clips of some speakers.

    Attributes:
        mixed: Drawn as for the encoder.
        english: English, with nothing spliced. It defines the categories of voicing.
        read: LibriSpeech, half of it as it came. It has the sharpest boundaries of phones.
    """

    mixed: list[Clip]
    english: list[Clip]
    read: list[Clip]


@dataclass(frozen=True)
class Material:
    """What the machines learn from, what calibrates them, and the tracks that they read."""

    training: Clips
    held_out: Clips
    representation: Representation

    @classmethod
    def draw(
        cls,
        recordings: Sequence[Recording],
        clips: Sequence[Clip],
        noises: Sequence[Array],
        representation: Representation,
    ) -> "Material":
        pairs = list(zip(recordings, clips, strict=True))
        training, held_out = ([p for p in pairs if p[0].held_out == out] for out in (False, True))
        return cls(
            _draw(training, noises, TRAINING_CLIPS),
            _draw(held_out, noises, HELD_OUT_CLIPS),
            _remembering(representation),
        )


def _draw(pairs: Sequence[tuple[Recording, Clip]], noises: Sequence[Array], count: int) -> Clips:
    rng = np.random.default_rng(0)
    english = [pair for pair in pairs if pair[0].english]
    read = [pair for pair in pairs if pair[0].corpus == "librispeech"]

    def some(
        pairs: Sequence[tuple[Recording, Clip]], count: int, kinds: Sequence[float]
    ) -> list[Clip]:
        sampler = Sampler(*zip(*pairs, strict=True), noises)
        return [sampler.draw(CLIP_MS, rng, kinds) for _ in range(count)]

    return Clips(
        some(pairs, count, KINDS),
        some(english, count // 4, UNSPLICED),
        some(read, count // 5, UNSPLICED) + [clip for _, clip in read],
    )


def fit_detector(event: str, material: Material) -> Detector:
    recipe = replace(RECIPES[event], copies=0)

    def examples(clips: Clips) -> list[Example]:
        # A few of the other clips show spans the pauses and the voices of other recordings.
        others = clips.mixed[: len(clips.mixed) // 16]
        chosen = clips.mixed + clips.english if recipe.finds_points else others
        return _examples(clips.read + chosen, partial(event_truth, event))

    training, held_out = examples(material.training), examples(material.held_out)
    return train_detector(recipe, material.representation, training, held_out=held_out)


def fit_vot_model(material: Material) -> VotModel:
    rng = np.random.default_rng(0)
    examples = [*stop_examples(material.training), *_syllables(rng)]
    return train_vot_model(
        [*examples, *_with_hum(examples, rng)],
        stop_examples(material.held_out),
        _examples(material.training.mixed[:2500], voice_bar_truth),
        material.representation,
        rng,
    )


def stop_examples(clips: Clips) -> list[StopExample]:
    return [
        StopExample.of(clip.samples, [*labelled_stops(clip, categories=own is not clips.mixed)], "")
        for own in clips
        for clip in own
    ]


def _examples(clips: Sequence[Clip], truth: Callable[[Clip], Truth]) -> list[Example]:
    return [Example(clip.samples, truth(clip), str(index)) for index, clip in enumerate(clips)]


def _syllables(rng: np.random.Generator) -> Iterator[StopExample]:
    """Their times are exact, so they keep model-labelled times from drifting over the rounds."""
    for _ in range(SYLLABLES):
        example = random_syllable(rng)
        (stop,) = example.stops
        stop = replace(stop, vowel=stop.vowel + SYNTHETIC_ONSET_DELAY_MS, closure=np.nan)
        yield replace(example, stops=(stop,)).distorted(rng)


def _with_hum(examples: Sequence[StopExample], rng: np.random.Generator) -> Iterator[StopExample]:
    """The stops after a pause again, in loud hum, which is easily taken for prevoicing."""
    for example in examples:
        if stops := [stop for stop in example.stops if stop.after_pause]:
            level = example.samples.std() * random_gain(rng, -28, -6)
            samples = example.samples + level * hum(len(example.samples), rng)
            yield StopExample.of(samples, stops, example.speaker)


def _remembering(representation: Representation) -> Representation:
    """Every machine learns from the same clips, so the costly tracks are measured only once."""

    def remembering(track: Track) -> Track:
        remembered: dict[int, tuple[Array, Array]] = {}

        def measure(excerpt: Excerpt) -> Array:
            if id(excerpt.samples) not in remembered:
                # The samples are kept too, so that no others can take their id.
                remembered[id(excerpt.samples)] = track.measure(excerpt), excerpt.samples
            return remembered[id(excerpt.samples)][0]

        return replace(track, measure=measure)

    costly = (LEARNED, "coarse", "level", "low", "onset", "repetition")
    return representation.extended({n: remembering(representation.tracks[n]) for n in costly}, {})
