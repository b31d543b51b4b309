"""`plosive ddk`: one row for each train of a pa-ta-ka recording."""

from pathlib import Path
from typing import Annotated

from typer import Option

from plosive._errors import UsageError, refuse_options
from plosive.batch.jobs import DdkJob
from plosive.cli import options
from plosive.cli.batch import Batch, choose_destination
from plosive.cli.console import say
from plosive.io.outputs import Output, claim
from plosive.io.problems import recorded_warnings
from plosive.io.results import LabelFormat
from plosive.studies.ddk import analyse_file
from plosive.studies.options import MeasureOptions


def command(
    paths: options.Paths,
    syllables: Annotated[
        bool, Option("--syllables", help="Give a row for each syllable, not for each train.")
    ] = False,
    plot: Annotated[
        Path | None,
        Option("--plot", metavar="FILE", help="Draw one recording's trains: .png, .svg or .pdf."),
    ] = None,
    tier: Annotated[
        str | None,
        Option("--tier", metavar="NAME", help="A tier of windows, each of which holds one train."),
    ] = None,
    metadata: options.Metadata = None,
    model: options.Model = None,
    detector: options.Detector = None,
    threshold: options.Threshold = None,
    channel: options.Channel = None,
    remeasure: options.Remeasure = False,
    annotations: options.Annotations = None,
    encoding: options.Encoding = None,
    output: options.FileOrFolder = None,
    format: options.AnyFormat = None,
    force: options.Force = False,
    jobs: options.Jobs = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure the rate, regularity and VOT of repeated syllables, such as pa-ta-ka.

    It finds the trains in a raw recording. It measures, and does not diagnose.

    \b
    Examples:
      plosive ddk session.wav --plot session.png
      plosive ddk clinic --format textgrid -o grids/
      plosive ddk clinic --annotations grids/ -o trains.csv
    """
    destination = choose_destination(output, format, force)
    if isinstance(destination.format, LabelFormat):
        task = f"the format {destination.format.name}"
        refuse_options(task, metadata=metadata, syllables=syllables)
    measuring = MeasureOptions(
        tier=tier,
        metadata=metadata,
        model=model,
        detector=detector,
        threshold=threshold,
        channel=channel,
        remeasure=remeasure,
        encoding=encoding,
    )
    job = DdkJob(measuring, syllables)
    measuring.meter()  # A bad model is one error, not one for each recording.
    with Batch(paths, jobs=jobs, scheduler=scheduler) as batch:
        if plot and len(batch.files) > 1:
            raise UsageError("--plot draws one recording, so name one file")
        batch.find_labels(annotations)
        job.check_tables(batch.files)
        picture = plot and claim(plot, inputs=batch.inputs(job), force=force)
        batch.deliver(job, destination)
        if picture and not batch.problems.count:
            _plot(batch, measuring, picture)


def _plot(batch: Batch, measuring: MeasureOptions, picture: Output) -> None:
    from plosive.plots.ddk import plot_ddk
    from plosive.plots.figure import save_figure

    (file,) = batch.files
    with recorded_warnings():  # They were given with the rows.
        syllables = analyse_file(measuring, file).syllables
    save_figure(plot_ddk(file.path, syllables, channel=measuring.channel), picture)
    say(f"Wrote {picture}")
