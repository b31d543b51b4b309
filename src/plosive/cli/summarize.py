"""`plosive summarize`: the VOT of each group of tokens, as a table and a figure."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plosive.api.summarize import find_tables, records_of
from plosive.cli import options
from plosive.cli.console import say
from plosive.cli.output import open_rows
from plosive.io.outputs import claim
from plosive.studies.summary import group_stops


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
    plot: Annotated[
        Path | None,
        Option("--plot", metavar="FILE", help="Draw the distributions too: .pdf, .svg or .png."),
    ] = None,
    output: options.Output = None,
    format: options.Format = None,
    force: options.Force = False,
) -> None:
    """Count the tokens of each group, and give the median and spread of their VOT.

    \b
    Examples:
      plosive summarize stops.csv --by speaker,phone
      plosive summarize stops.csv --by language,phone -o summary.csv --plot vot.pdf
    """
    tables = find_tables(paths)
    picture = plot and claim(plot, inputs=tables, force=force)
    summary = group_stops(records_of(tables), by)
    destination = open_rows(
        summary.columns(), output=output, format=format, inputs=tables, force=force
    )
    with destination as write:
        write(summary.rows())
        if picture:
            from plosive.plots.distributions import draw_distributions
            from plosive.plots.figure import save_figure

            save_figure(draw_distributions(summary), picture)
            say(f"Wrote {picture}")
