"""`plosive.evaluate`: how well detectors, a recipe or `measure` agree with a corpus's labels."""

from collections.abc import Iterable, Sequence

from plosive._errors import UsageError, refuse_options
from plosive._types import Progress, StrPath, no_progress
from plosive.api.references import find_references, report_unchecked, usable
from plosive.detection.threads import one_thread
from plosive.io.problems import merging_warnings
from plosive.io.tiers import split_labels
from plosive.marks.agreement import pair_stops, read_marks, score_pairs
from plosive.measures.meter import load_meter
from plosive.measures.model import KIND as VOT
from plosive.speech.bank import load_bank
from plosive.speech.corpus import without_shared_sentences
from plosive.speech.custom_recipes import choose_recipe
from plosive.speech.evaluation import cross_validate, evaluate_bank
from plosive.speech.scores import Scores


@merging_warnings()
def evaluate(
    corpus: StrPath | Iterable[StrPath],
    *,
    events: str | Sequence[str] | None = None,
    model: StrPath | None = None,
    threshold: float | None = None,
    tier: str | None = None,
    labels: str | Sequence[str] | None = None,
    phone_set: str | None = None,
    partial: bool = False,
    folds: int | None = None,
    recipe: StrPath | None = None,
    annotations: StrPath | None = None,
    channel: int | None = None,
    encoding: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> dict[str, Scores]:
    """Score detectors against the label files of a corpus.

    Points are matched one to one within 20 ms. Spans are compared at instants 10 ms apart.

    Args:
        corpus: Audio files, or folders of them. The folder of a recording names its speaker.
        events: The detectors to score, as in `detect`. The event "vot" stands alone, and compares
            `measure` with the VOT intervals in `tier`.
        model: A model file from `train`.
        threshold: The least probability of an event. By default each model has its own.
        tier: The tier that holds the marks.
        labels: The labels of the marks that are the event.
        phone_set: One such as "arpabet", "ipa" or "sampa". By default each tier decides.
        partial: Only some tokens are marked, so an event in unmarked speech is no false alarm.
        folds: Cross-validate `recipe` over this many folds of speakers, and score no saved model.
        recipe: The recipe to cross-validate, as in `train`.
        annotations: The folder of the label files, if they do not lie beside the audio.
        channel: The channel to use, counted from 1.
        encoding: That of label files that are not in Unicode, such as "cp1250".
        seed: The seed of the training in cross-validation.
        progress: Called with the name of a stage, the steps done and the steps in all.

    Returns:
        For each event a dict of scores, such as "precision", "recall" and "f1". It is plain JSON.

    Raises:
        PlosiveError: If the corpus, the model or an option cannot be used.

    Example:
        >>> evaluate("timit", events="vowel")["vowel"]["f1"]  # doctest: +SKIP
    """
    if folds is None and recipe is not None:
        raise UsageError("a recipe is scored by cross-validation, so give a number of folds too")
    if folds is None:
        refuse_options("scoring without folds", seed=seed)
    elif folds < 2 or events is not None or model is not None:
        raise UsageError("cross-validation takes 2 or more folds and a recipe, not events or model")
    scores_vot = [name.casefold() for name in split_labels(events)] == [VOT]
    if scores_vot:
        refuse_options("the event vot", partial=partial)
    references = find_references(corpus, annotations, phone_set, channel, encoding)
    utterances = usable(without_shared_sentences(references), tier, channel, progress)

    if scores_vot:
        report_unchecked(utterances, tier)
        marks = read_marks(utterances, tier, labels)
        meter = load_meter(model=model, threshold=threshold)
        with one_thread():
            return {VOT: score_pairs(pair_stops(meter, utterances, marks, channel, progress))}

    if folds is not None:
        chosen = choose_recipe(recipe, tier=tier, labels=labels, sample=utterances[0])
        scores = cross_validate(
            chosen,
            utterances,
            folds,
            threshold=threshold,
            partial=partial,
            channel=channel,
            seed=seed,
            progress=progress,
        )
        return {chosen.event: scores}

    with one_thread():
        return evaluate_bank(
            load_bank(events, model, threshold),
            utterances,
            tier=tier,
            labels=labels,
            partial=partial,
            channel=channel,
            progress=progress,
        )
