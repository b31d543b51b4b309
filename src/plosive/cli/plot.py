"""`plosive plot`: a recording and its events, some stops close up, or the spread of VOT."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plosive._errors import PlosiveError, UsageError
from plosive.batch.jobs import DetectJob, MeasureJob
from plosive.cli import options
from plosive.cli.batch import Batch
from plosive.cli.console import printable, say
from plosive.io.outputs import Output, claim
from plosive.studies.options import MeasureOptions


@options.with_measure_options
def command(
    path: Annotated[
        str, Argument(metavar="PATH", help="An audio file; with --distribution, or a folder.")
    ],
    measuring: MeasureOptions,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The picture: .png, .svg or .pdf. By default, a .png named after PATH.",
        ),
    ] = None,
    events: options.Events = None,
    start: Annotated[
        float, Option("--start", metavar="SECONDS", min=0, help="Where the picture starts.")
    ] = 0.0,
    end: Annotated[
        float | None,
        Option("--end", metavar="SECONDS", help="Where it ends. By default, 10 s later."),
    ] = None,
    stops: Annotated[
        str | None,
        Option(
            "--stops",
            metavar="1,4",
            help="Show these rows of plosive measure close up, or with doubtful the least certain.",
        ),
    ] = None,
    distribution: Annotated[
        bool,
        Option("--distribution", help="Show VOT by your phones, or else by place and voicing."),
    ] = False,
    annotations: options.Annotations = None,
    force: options.Force = False,
) -> None:
    """Draw a recording with its scores and events, stops close up, or VOT distributions.

    With --stops and --distribution, the other options are those of plosive measure.

    \b
    Examples:
      plosive plot interview.wav --events all --start 62 --end 65 -o picture.svg
      plosive plot interview.wav --stops doubtful
      plosive plot corpus --distribution --tier phones -o vot.png
    """
    measures = stops is not None or distribution
    if measures and (events or start or end is not None or (stops is not None and distribution)):
        raise UsageError("choose one of --stops, --distribution, and --events with --start, --end")
    job = DetectJob(events, measuring.model, measuring.threshold, measuring.channel)
    shared = MeasureOptions(model=job.model, threshold=job.threshold, channel=job.channel)
    if not measures and (measuring != shared or annotations):
        raise UsageError("--tier, --annotations and their like need --stops or --distribution")
    output = output or Path(f"{Path(path).resolve().stem}.png")
    if not measures:
        _plot_recording(
            job, path, start, end, claim(output, inputs=[path, *job.inputs()], force=force)
        )
        return

    if stops is not None and Path(path).is_dir():
        raise UsageError(f"{path}: is a folder, but --stops shows the rows of one recording")
    with Batch([path]) as batch:
        batch.find_labels(annotations)
        picture = claim(output, inputs=batch.inputs(MeasureJob(measuring)), force=force)
        MeasureJob(measuring).check_choice(batch.files)
        _plot_stops(batch, measuring, path, stops, picture)


def _plot_recording(
    job: DetectJob, path: str, start: float, end: float | None, output: Output
) -> None:
    from plosive.plots.figure import save_figure
    from plosive.plots.recording import draw_recording
    from plosive.speech.inspection import inspect

    seen = inspect(job.bank(), path, start=start, end=end, channel=job.channel)
    save_figure(draw_recording(seen, job.bank(), printable(path)), output)
    if end is None and seen.end < seen.duration:
        say(f"Drew {seen.start:g} to {seen.end:g} s of {seen.duration:.1f}; see --start and --end")
    say(f"Wrote {output}")


def _plot_stops(
    batch: Batch, measuring: MeasureOptions, path: str, choice: str | None, output: Output
) -> None:
    """Draw the rows in `choice` close up, or without a choice the distribution of all."""
    from plosive.api.rows import as_record
    from plosive.measures.close_ups import close_ups
    from plosive.plots.distributions import draw_summary
    from plosive.plots.figure import save_figure
    from plosive.plots.stops import draw_close_ups
    from plosive.studies.annotated import measure_file
    from plosive.studies.summary import Question, group_stops, stop_categories

    results = list(batch.show_progress().run(partial(measure_file, measuring), batch.files))
    if not results:
        batch.give_up()
    stops = [stop for _, own in results for stop in own]
    if choice is not None:
        chosen = close_ups(path, stops, choice, measuring.channel)
        figure = draw_close_ups(chosen, printable(path), measuring.detail)
    elif any(stop.vot_ms is not None for stop in stops):
        records = [as_record(stop, measuring.detail) for stop in stops]
        summary = group_stops(records, stop_categories(records), Question())
        figure = draw_summary(summary, printable(path))
    else:
        raise PlosiveError(f"{path}: found no stop with a VOT")
    save_figure(figure, output)
    say(f"Wrote {output}")
