"""`plosive train`: a detector from labelled or aligned recordings."""

from pathlib import Path
from typing import Annotated

from typer import Option

from plosive.cli import options
from plosive.cli.console import progress_bar, say


def command(
    corpus: options.Corpus,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    recipe: options.Recipe = None,
    tier: options.Tier = None,
    labels: options.Labels = None,
    phone_set: options.PhoneSet = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="What to call the event in results.")
    ] = None,
    partial: options.Partial = False,
    annotations: options.Annotations = None,
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Learn a detector from recordings with label files or forced alignments.

    A recording's folder names its speaker. Held-out speakers set the threshold.

    \b
    Examples:
      plosive train corpus -o stop.model
      plosive train corpus --tier phones --labels S,Z,SH,ZH --name sibilant -o sibilant.model
      plosive train marked --recipe vot --tier vot -o vot.model
    """
    from plosive.api.train import train

    with progress_bar() as progress:
        summary = train(
            corpus,
            output,
            recipe=recipe,
            tier=tier,
            labels=labels,
            phone_set=phone_set,
            name=name,
            partial=partial,
            annotations=annotations,
            channel=channel,
            encoding=encoding,
            seed=seed,
            force=force,
            progress=progress,
        )
    say(f"Wrote {output}")
    for key, value in summary.items():
        say(f"  {key.replace('_', ' ')}: {value}")
