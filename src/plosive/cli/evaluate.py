"""`plosive evaluate`: how well detectors agree with a corpus's labels."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from plosive._errors import UsageError
from plosive.cli import options
from plosive.cli.console import print_table, progress_bar
from plosive.io.outputs import claim

_NAMES = {
    "f1": "F1",
    "strict_f1": "strict F1",
    "equal_error_rate": "equal error rate, per reference",
}


def command(
    corpus: options.Corpus,
    events: options.Events = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    tier: options.Tier = None,
    labels: options.Labels = None,
    phone_set: options.PhoneSet = None,
    partial: options.Partial = False,
    folds: Annotated[
        int | None,
        Option(
            "--folds",
            metavar="N",
            min=2,
            help="Cross-validate --recipe over N folds of speakers, and score no saved model.",
        ),
    ] = None,
    recipe: options.Recipe = None,
    annotations: options.Annotations = None,
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    plot: Annotated[
        Path | None,
        Option("--plot", metavar="FILE", help="With --events vot, draw ours against your marks."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Score detectors against label files.

    Points match one to one within 20 ms. Spans are compared at instants 10 ms apart.
    With --events vot, plosive measure is compared with the VOT intervals in --tier.

    \b
    Examples:
      plosive evaluate timit --events all
      plosive evaluate corpus --folds 4 --recipe stop --json
      plosive evaluate marked --events vot --tier vot --plot agreement.png
    """
    from plosive.api.evaluate import evaluate

    if plot is not None and (events or "").strip().lower() != "vot":
        raise UsageError("--plot needs --events vot")
    picture = plot and claim(plot, inputs=filter(None, [model, *corpus]), force=force)
    with progress_bar() as progress:
        scores = evaluate(
            corpus,
            events=events,
            model=model,
            threshold=threshold,
            tier=tier,
            labels=labels,
            phone_set=phone_set,
            partial=partial,
            folds=folds,
            recipe=recipe,
            annotations=annotations,
            channel=channel,
            encoding=encoding,
            seed=seed,
            progress=progress,
        )
    if picture is not None:
        from plosive.plots.figure import save_figure
        from plosive.plots.stops import draw_agreement

        save_figure(draw_agreement(scores["vot"]), picture)
    if as_json:
        print(json.dumps(scores, ensure_ascii=False, indent=1))
        return
    columns = [_cells(its) for its in scores.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    print_table(["", *scores], ([name, *(c.get(name, "") for c in columns)] for name in names))


def _cells(scores: Mapping[str, Any]) -> dict[str, str]:
    """The scores that fit a table, by a readable name."""
    values = {_NAMES.get(key, key.replace("_", " ")): value for key, value in scores.items()}
    for label, recall in scores.get("recall_by_label", {}).items():
        values[f"recall of {label or 'unlabelled points'}"] = recall
    return {
        name: f"{value:.3f}" if isinstance(value, float) else str(value)
        for name, value in values.items()
        if isinstance(value, int | float)
    }
