"""`plosive summarize`: one measure of each group of tokens, as a table and a figure."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plosive._errors import UsageError
from plosive.api.summarize import find_tables, summary_of
from plosive.cli import options
from plosive.cli.console import say
from plosive.cli.output import open_rows
from plosive.io.outputs import claim
from plosive.studies.summary import VOT, Question


def command(
    paths: Annotated[
        list[Path],
        Argument(metavar="TABLE...", help="Tables from plosive measure, or folders of them."),
    ],
    by: Annotated[
        str | None,
        Option(
            "--by",
            metavar="A,B",
            help="The columns that make the groups. By default speaker,phone, "
            "or place and voicing where no phone is known.",
        ),
    ] = None,
    measure: Annotated[
        str, Option("--measure", metavar="COLUMN", help="Any column of numbers, such as lag_ms.")
    ] = VOT,
    max_error: Annotated[
        float | None,
        Option("--max-error", metavar="MS", help="Leave out rows whose error is larger than this."),
    ] = None,
    takes: Annotated[
        str,
        Option("--takes", metavar="WHICH", help="Of a repeated word: all, first or last."),
    ] = "all",
    plot: Annotated[
        Path | None,
        Option("--plot", metavar="FILE", help="Draw the distributions too: .pdf, .svg or .png."),
    ] = None,
    against: Annotated[
        str | None,
        Option("--against", metavar="COLUMN", help="Plot the measure against this column instead."),
    ] = None,
    encoding: options.Encoding = None,
    output: options.Output = None,
    format: options.Format = None,
    force: options.Force = False,
) -> None:
    """Count the tokens of each group, and give the median and spread of their VOT or another cue.

    \b
    Examples:
      plosive summarize stops.csv --by speaker,phone
      plosive summarize stops.csv --by language,phone -o summary.csv --plot vot.pdf
      plosive summarize stops.csv --measure f0_start_st --against vot_ms --plot f0.pdf
    """
    if against and not plot:
        raise UsageError("--against is for the figure, so give --plot too")
    question = Question(measure, against, max_error, takes)
    tables = find_tables(paths)
    picture = plot and claim(plot, inputs=tables, force=force)
    summary = summary_of(tables, by, question, encoding)
    destination = open_rows(
        summary.columns(), output=output, format=format, inputs=tables, force=force
    )
    with destination as write:
        write(summary.rows())
        if picture:
            from plosive.plots.distributions import draw_summary
            from plosive.plots.figure import save_figure

            save_figure(draw_summary(summary), picture)
            say(f"Wrote {picture}")
