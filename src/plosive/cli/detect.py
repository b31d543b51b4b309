"""`plosive detect`: the events in recordings, or in live audio."""

import sys
from io import BufferedIOBase
from typing import Annotated, cast

from typer import Argument, Option

from plosive._errors import UsageError
from plosive.batch.jobs import DetectJob, event_rows
from plosive.cli import options
from plosive.cli.batch import Batch, Destination, choose_destination
from plosive.cli.output import open_rows
from plosive.io.results import LabelFormat
from plosive.io.samples import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, pcm_blocks

STANDARD_INPUT = "-"


def command(
    paths: Annotated[
        list[str],
        Argument(
            metavar="PATH...",
            help="Audio files, folders to search in depth, or - for raw samples on standard input.",
        ),
    ],
    events: options.Events = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    channel: options.Channel = None,
    output: options.FileOrFolder = None,
    format: options.AnyFormat = None,
    force: options.Force = False,
    jobs: options.Jobs = 0,
    scheduler: options.Scheduler = None,
    sample_rate: Annotated[
        int | None,
        Option(
            "--sample-rate",
            metavar="HZ",
            min=MIN_SAMPLE_RATE,
            max=MAX_SAMPLE_RATE,
            help="The rate of the 16-bit little-endian mono samples on standard input.",
        ),
    ] = None,
) -> None:
    """Find stop bursts and other events in speech, with no transcript.

    \b
    Examples:
      plosive detect interview.wav
      plosive detect corpus --events all --format textgrid -o grids/
      arecord -q -t raw -f S16_LE -r 16000 | plosive detect - --sample-rate 16000
    """
    destination = choose_destination(output, format, force)
    job = DetectJob(events, model, threshold, channel)
    if STANDARD_INPUT in paths:
        if len(paths) > 1 or channel not in (None, 1) or scheduler is not None:
            raise UsageError("- reads one channel, with no other PATH and no --scheduler")
        _detect_live(job, sample_rate, destination)
        return
    if sample_rate is not None:
        raise UsageError("--sample-rate is only for -; an audio file states its own rate")

    job.bank()  # A bad model is one error, not one for each recording.
    with Batch(paths, jobs=jobs, scheduler=scheduler) as batch:
        batch.deliver(job, destination)


def _detect_live(job: DetectJob, sample_rate: int | None, destination: Destination) -> None:
    if sample_rate is None:
        raise UsageError("- needs --sample-rate, since raw samples do not state their rate")
    if destination.is_folder or isinstance(destination.format, LabelFormat):
        raise UsageError("- gives a table, on standard output or in one file")
    if sys.stdin.isatty():
        raise UsageError("- reads samples from a pipe; plosive detect --help has an example")
    stream = job.bank().stream(sample_rate)
    with open_rows(
        job.columns(),
        output=destination.path,
        format=destination.format,
        inputs=job.inputs(),
        force=destination.force,
    ) as write:
        for block in pcm_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input"):
            write(event_rows(STANDARD_INPUT, stream.push(block)))
        write(event_rows(STANDARD_INPUT, stream.finish()))
