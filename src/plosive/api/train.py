"""`plosive.train`: a detector, or an adapted VOT model, from labelled recordings."""

from collections.abc import Iterable, Sequence
from typing import Any

from plosive._errors import refuse_options
from plosive._types import Progress, StrPath, no_progress
from plosive.api.references import find_references, report_unchecked, usable, with_edges
from plosive.io.model_file import write_model
from plosive.io.outputs import claim
from plosive.io.problems import merging_warnings
from plosive.marks.adaptation import MarkedRecording, adapt
from plosive.marks.agreement import read_marks
from plosive.measures.model import KIND as VOT
from plosive.speech.corpus import read_truths
from plosive.speech.custom_recipes import choose_recipe
from plosive.speech.training import train_on_corpus


@merging_warnings()
def train(
    corpus: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    recipe: StrPath | None = None,
    tier: str | None = None,
    labels: str | Sequence[str] | None = None,
    phone_set: str | None = None,
    name: str | None = None,
    partial: bool = False,
    annotations: StrPath | None = None,
    channel: int | None = None,
    encoding: str | None = None,
    seed: int = 0,
    force: bool = False,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Learn a detector from recordings with label files, and save it.

    Recordings that have no labels or cannot be read are left out, with a warning. So are labels
    that are no known phone, and what plosive marked itself and nobody has checked.

    Args:
        corpus: Audio files, or folders of them. The folder of a recording names its speaker.
        output: The model file to write.
        recipe: The name of a built-in recipe, "stop" by default, or a TOML file. The recipe "vot"
            adapts the model of `measure` to the VOT intervals in `tier`.
        tier: The tier that holds the marks.
        labels: The labels of the marks that are the event.
        phone_set: "arpabet", "ipa", "sampa", "disc" or "pinyin". By default each tier decides.
        name: What to call the event in results.
        partial: Only some tokens are marked, so unmarked speech is no counterexample.
        annotations: The folder of the label files, if they do not lie beside the audio.
        channel: The channel to use, counted from 1.
        encoding: That of label files that are not in Unicode, such as "cp1250".
        seed: The same recordings and seed give the same model.
        force: Replace `output` even if plosive did not write it.
        progress: Called with the name of a stage, the steps done and the steps in all.

    Returns:
        A summary to read, with the scores on held-out speakers.

    Raises:
        PlosiveError: If the corpus or an option cannot be used.

    Example:
        >>> train("corpus", "s.model", tier="phones", labels="S,Z", name="s")  # doctest: +SKIP
    """
    adapts_vot = str(recipe).lower() == VOT
    if adapts_vot:
        refuse_options("the recipe vot", name=name, partial=partial)
    utterances = find_references(corpus, annotations, phone_set, channel, encoding)
    inputs = [path for utterance in utterances for path in (utterance.audio, utterance.labels)]
    output = claim(output, inputs=inputs if recipe is None else [*inputs, recipe], force=force)
    utterances = usable(utterances, tier, channel, progress)

    if adapts_vot:
        report_unchecked(utterances, tier)
        vots = read_marks(utterances, tier, labels)
        marked = zip(utterances, with_edges(utterances, vots), strict=True)
        recordings = [MarkedRecording(u.audio, u.speaker, marks) for u, marks in marked]
        model = adapt(recordings, channel=channel, seed=seed, progress=progress)
        write_model(output, model.to_file())
        return dict(model.provenance)

    chosen = choose_recipe(recipe, tier=tier, labels=labels, name=name, sample=utterances[0])
    truths = read_truths(utterances, chosen, partial=partial)
    detector = train_on_corpus(
        chosen, utterances, truths, channel=channel, seed=seed, progress=progress
    )
    write_model(output, detector.to_file())
    return {"event": chosen.event, **detector.provenance, "threshold": round(detector.threshold, 3)}
