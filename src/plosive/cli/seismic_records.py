"""`plosive seismic classify` and `scan`: the commands that run a model over records."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plosive._errors import PlosiveError, UsageError
from plosive.batch.workers import map_in_order
from plosive.cli import options
from plosive.cli.console import progress_bar, say
from plosive.cli.output import open_rows
from plosive.io.outputs import Output, claim, writing_text
from plosive.io.problems import Problems, merging_warnings
from plosive.io.results import ROW_FORMATS, FileFormat, choose_format
from plosive.seismic.archive import Selection, Station
from plosive.seismic.catalogue import Entry
from plosive.seismic.cuts import classify_cuts, read_cuts
from plosive.seismic.events import COINCIDENCE_SECONDS, COLUMNS, Arrival, Event, associate, rows
from plosive.seismic.quakeml import QUAKEML, format_quakeml
from plosive.seismic.records import find_records, require_obspy
from plosive.seismic.scanning import Scan, StationScan, coverage
from plosive.seismic.streams import open_model, split_patterns
from plosive.seismic.times import parse_time, utc
from plosive.seismic.trigger import ON_RATIO

Paths = Annotated[
    list[str],
    Argument(
        metavar="PATH...", help="miniSEED, SAC or other records, or folders to search in depth."
    ),
]
Model = Annotated[
    Path, Option("--model", metavar="FILE", help="A model from plosive seismic train.")
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="csv, jsonl, xlsx or quakeml. By default, the extension of --output; .xml is quakeml.",
    ),
]
Channels = Annotated[
    str | None,
    Option(
        "--channels",
        metavar="A,B",
        help="Use only these, such as 'HH?,EHZ' or 'UW.VDB.*'. By default, all ground motion.",
    ),
]
Coincidence = Annotated[
    float,
    Option(
        "--coincidence",
        metavar="SECONDS",
        min=0,
        help="Onsets at other stations this soon after the first are the same event.",
    ),
]


@contextmanager
def reporting(selection: Selection) -> Iterator[Problems]:
    """Collect the inputs that fail. Afterwards name them, and what `selection` passed over."""
    require_obspy()
    with Problems() as problems, merging_warnings():
        try:
            yield problems
        finally:
            for line in selection.passed_over():
                say(line)


def classify(
    paths: Paths,
    model: Model,
    channels: Channels = None,
    threshold: options.Threshold = None,
    coincidence: Coincidence = COINCIDENCE_SECONDS,
    output: options.Output = None,
    format: Format = None,
    force: options.Force = False,
) -> None:
    """Classify cut events, one in each file.

    Example: plosive seismic classify events/ --model volcano.model -o events.csv
    """
    chosen = choose_format(format, output, (*ROW_FORMATS, QUAKEML))
    loaded = open_model(model, threshold)
    selection = Selection(split_patterns(channels))
    with reporting(selection) as problems, progress_bar() as progress:
        if output is not None:
            claim(output, inputs=[model, *paths], force=force)
        entries = [Entry(file) for file in find_records(paths, problems)]
        cuts = read_cuts(entries, selection, problems, progress=progress)
        claimed = None if output is None else claim(output, inputs=selection.records, force=force)
        if not (arrivals := classify_cuts(cuts, loaded, problems, progress)):
            raise selection.nothing_found(problems, "no record could be classified")
        _write(associate(arrivals, loaded.threshold, coincidence), claimed, chosen, arrivals)


def scan(
    paths: Paths,
    model: Model,
    channels: Channels = None,
    start: Annotated[
        str | None,
        Option("--start", metavar="TIME", help="Scan from 2024-03-01 or 2024-03-01T06:00, in UTC."),
    ] = None,
    end: Annotated[str | None, Option("--end", metavar="TIME", help="Scan up to then.")] = None,
    threshold: options.Threshold = None,
    ratio: Annotated[
        float,
        Option("--ratio", metavar="R", min=2, help="The rise that triggers; more gives fewer."),
    ] = ON_RATIO,
    min_stations: Annotated[
        int,
        Option("--min-stations", metavar="N", min=1, help="Leave out events that fewer saw."),
    ] = 1,
    coincidence: Coincidence = COINCIDENCE_SECONDS,
    output: options.Output = None,
    format: Format = None,
    plot: Annotated[
        Path | None,
        Option("--plot", metavar="FILE", help="Draw counts per hour and the records here."),
    ] = None,
    jobs: options.Jobs = 1,
    force: options.Force = False,
) -> None:
    """Find and classify the events in continuous records.

    Example: plosive seismic scan archive/ --model volcano.model -o events.xml --plot day.png
    """
    chosen = choose_format(format, output, (*ROW_FORMATS, QUAKEML))
    first, last = _time("--start", start), _time("--end", end)
    if first is not None and last is not None and last <= first:
        raise UsageError(f"--end {end}: must be later than --start")
    loaded = open_model(model, threshold)
    selection = Selection(split_patterns(channels), loaded.windowing.sample_rate)
    with reporting(selection) as problems, progress_bar() as progress:
        stations = selection.read(find_records(paths, problems), problems, progress)
        if not stations:
            raise selection.nothing_found(problems, "no record could be scanned")
        if min_stations > len(stations):
            raise UsageError(f"--min-stations {min_stations}: the records hold {len(stations)}")
        claimed, picture = (
            None if path is None else claim(path, inputs=[model, *selection.records], force=force)
            for path in (output, plot)
        )
        work = Scan.over(stations, loaded, ratio, first, last, keep_outlines=plot is not None)
        scans: list[StationScan] = []
        progress("Stations", 0, len(stations))
        for done in _scan_stations(work, stations, jobs, problems):
            scans.append(done)
            progress("Stations", len(scans), len(stations))
        if not any(own.seconds_scanned for own in scans):
            span = f"{utc(min(s.start for s in stations))} to {utc(max(s.end for s in stations))}"
            raise selection.nothing_found(problems, f"nothing to scan; the records run from {span}")
        arrivals = [arrival for own in scans for arrival in own.arrivals]
        events = associate(arrivals, loaded.threshold, coincidence, min_stations)
        _write(events, claimed, chosen)
        if picture is not None:
            from plosive.plots.figure import save_figure
            from plosive.plots.seismic import plot_scan

            save_figure(plot_scan(scans, events, loaded.labels), picture)
    if left_out := len(arrivals) - sum(len(event.arrivals) for event in events):
        say(f"left out {left_out} arrivals of events at fewer than {min_stations} stations")
    say(f"{len(events)} event{'s' * (len(events) != 1)}; {coverage(scans)}")


def _time(option: str, text: str | None) -> float | None:
    try:
        return None if text is None else parse_time(text)
    except ValueError:
        remedy = "write it as 2024-03-01 or 2024-03-01T06:00:00"
        raise UsageError(f"{option} {text}: not a clear time; {remedy}") from None


def _scan_stations(
    work: Scan, stations: Sequence[Station], jobs: int, problems: Problems
) -> Iterator[StationScan]:
    with closing(map_in_order(work, stations, jobs=jobs)) as attempts:
        for result, given in attempts:
            for warning in given:
                warnings.warn(warning, stacklevel=1)
            if isinstance(result, PlosiveError):
                problems.add(result)
                continue
            for message in result.problems:
                problems.add(message)
            yield result


def _write(
    events: Sequence[Event],
    output: Output | None,
    format: FileFormat | None,
    order: Sequence[Arrival] = (),
) -> None:
    if format is not QUAKEML:
        with open_rows(COLUMNS, output=output, format=format) as write:
            write(rows(events, order))
    elif output is None:
        print(format_quakeml(events), end="")
    else:
        with writing_text(output) as file:
            file.write(format_quakeml(events))
