"""`plosive plot`: a picture of a recording and what the detectors make of it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plosive._errors import UsageError
from plosive.cli import options
from plosive.cli.console import printable, say
from plosive.io.atomic import refuse_overwrite


def command(
    file: Annotated[str, Argument(metavar="FILE", help="An audio file.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The picture: .png, .svg or .pdf. By default, a .png named after FILE.",
        ),
    ] = None,
    events: options.Events = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    channel: options.Channel = None,
    start: Annotated[
        float, Option("--start", metavar="SECONDS", min=0, help="Where the picture starts.")
    ] = 0.0,
    end: Annotated[
        float | None,
        Option("--end", metavar="SECONDS", help="Where it ends. By default, 10 s later."),
    ] = None,
) -> None:
    """Draw the waveform, spectrogram, representation, scores and events.

    \b
    Examples:
      plosive plot interview.wav
      plosive plot interview.wav --events all --start 62 --end 65 -o picture.svg
    """
    if output is None:
        output = Path(f"{Path(file).stem}.png")
        if output.exists():
            raise UsageError(f"{output}: exists; to replace it, name it with -o")
    refuse_overwrite(output, [file] if model is None else [file, model])

    from plosive.plots.figure import save_figure
    from plosive.plots.recording import draw_recording
    from plosive.speech.detect import load_bank
    from plosive.speech.inspection import inspect

    bank = load_bank(events, model, threshold)
    seen = inspect(bank, file, start=start, end=end, channel=channel)
    save_figure(draw_recording(seen, bank, printable(file)), output)
    if end is None and seen.end < seen.duration:
        say(f"Drew {seen.start:g} to {seen.end:g} s of {seen.duration:.1f}; see --start and --end")
    say(f"Wrote {output}")
