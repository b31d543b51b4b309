"""How well the span detectors do on the TIMIT sample, beside pocketsphinx's phone loop.

--search leaves out the speakers who only confirm. --views instead trains each class on
several representations, two minutes a class; name classes to do only those.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from setting import data_folder, is_searched, pooled_f1, print_table, timit

import plosive
from plosive.detection.events import Event
from plosive.io.audio import read_audio
from plosive.io.corpus import Utterance, find_utterances
from plosive.io.model_file import write_model
from plosive.io.tiers import Mark
from plosive.labels.phones import SILENCE, classes_of, identify
from plosive.paper.phone_loop import PhoneLoop
from plosive.speech.bank import EVENTS, MANNER_DETECTORS
from plosive.speech.corpus import read_truths
from plosive.speech.recipes import CEPSTRAL_VIEWS, LEARNED_VIEW, OWN_VIEWS, RECIPES
from plosive.speech.scores import Detections, score, score_labelling
from plosive.speech.training import train_on_corpus

SPANS = [event for event in EVENTS if not RECIPES[event].finds_points]


def as_events(marks: list[Mark]) -> Iterator[Event]:
    """A recogniser's phones as the spans of each class. Its noises count as silence."""
    for mark, phone in zip(marks, identify(mark.label for mark in marks), strict=True):
        for event in OWN_VIEWS:
            if classes_of(phone or SILENCE) & set(RECIPES[event].target.classes):
                yield Event(event, mark.start, mark.end, 1.0)


def phone_loop_scores(utterances: list[Utterance]) -> dict[str, float]:
    loop, detections = PhoneLoop(), []
    for utterance in utterances:
        samples, rate = read_audio(utterance.audio)
        events = list(as_events(loop.decode(samples)))
        detections.append(Detections(utterance, events, len(samples) / rate))
    truths = {event: read_truths(utterances, RECIPES[event]) for event in OWN_VIEWS}
    manners = {event: truths[event] for event in MANNER_DETECTORS.values()}
    scores = {event: score(RECIPES[event], detections, truths[event])["f1"] for event in SPANS}
    return scores | {"manner": score_labelling(detections, manners)["accuracy"]}


def bundled(utterances: list[Utterance]) -> Iterator[list[object]]:
    ours = plosive.evaluate([u.audio for u in utterances], events=[*SPANS, "manner"])
    theirs = phone_loop_scores(utterances)
    for event in SPANS:
        confirmed = pooled_f1(ours[event], lambda speaker: not is_searched(speaker))
        figures = [ours[event][name] for name in ("precision", "recall", "accuracy", "f1")]
        yield [event, *figures, confirmed, theirs[event]]
    yield ["manner", "", "", ours["manner"]["accuracy"], "", "", f"accuracy {theirs['manner']:.3f}"]


def by_views(utterances: list[Utterance], folder: Path) -> Iterator[list[object]]:
    training = find_utterances(data_folder() / "librispeech")[::2]
    test = [u.audio for u in utterances]
    for event in [name for name in SPANS if name in sys.argv] or SPANS:
        truths, row = read_truths(training, RECIPES[event]), [event]
        own = OWN_VIEWS[event]
        for views in (own, CEPSTRAL_VIEWS, (LEARNED_VIEW,), (LEARNED_VIEW, *own)):
            recipe = replace(RECIPES[event], views=views, svm=RECIPES["vowel"].svm, copies=0)
            detector = train_on_corpus(recipe, training, truths)
            write_model(folder / "trial.model", detector.to_file())
            row.append(plosive.evaluate(test, model=folder / "trial.model")[event]["f1"])
        yield row


if __name__ == "__main__":
    if "--views" in sys.argv:
        with tempfile.TemporaryDirectory() as scratch:
            header = ["class", "own representation", "shared cepstra", "learned", "learned and own"]
            print_table(header, by_views(timit(), Path(scratch)))
    else:
        header = ["class", "precision", "recall", "accuracy", "F1", "F1, dialects 3–8"]
        print_table([*header, "F1 of the phone loop"], bundled(timit()))
