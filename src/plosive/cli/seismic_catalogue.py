"""`plosive seismic train` and `evaluate`: the commands that read a catalogue."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plosive.cli import options
from plosive.cli.console import print_table, printable, progress_bar, say
from plosive.cli.seismic_records import Channels, reporting
from plosive.io.outputs import Output, claim
from plosive.seismic.archive import Selection
from plosive.seismic.catalogue import read_catalogue
from plosive.seismic.examples import Examples, read_examples
from plosive.seismic.model import DEFAULT_THRESHOLD
from plosive.seismic.quakeml import LabelSource
from plosive.seismic.streams import split_patterns

# A class with fewer events gets a warning.
_FEW_EVENTS = 20


class Grouping(StrEnum):
    event = "event"
    station = "station"


Catalogue = Annotated[
    Path,
    Argument(
        metavar="CATALOGUE",
        help="A CSV with the columns file and label, and optionally start, end, event and "
        "station; a folder with one folder for each class; or, with --archive, QuakeML or a CSV "
        "of times and labels.",
    ),
]
Archive = Annotated[
    list[str] | None,
    Option("--archive", metavar="DIR", help="Continuous records that hold the catalogue's events."),
]
LabelFrom = Annotated[
    LabelSource | None,
    Option("--label-from", case_sensitive=False, help="Where QuakeML holds an event's class."),
]
WindowSeconds = Annotated[
    float | None,
    Option(
        "--window",
        metavar="SECONDS",
        min=5,
        max=120,
        help="How much to use after each onset. By default 40, or less if the records are shorter.",
    ),
]


def train(
    catalogue: Catalogue,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    archive: Archive = None,
    labels: options.Labels = None,
    label_from: LabelFrom = None,
    channels: Channels = None,
    window: WindowSeconds = None,
    seed: options.Seed = 0,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Train a classifier on labelled events.

    Example: plosive seismic train catalogue.csv --labels LP,VT,TC,OT -o volcano.model
    """
    claim(output, inputs=[catalogue], force=force)
    examples, inputs = _read(
        catalogue, archive, labels, label_from, channels, window, seed, encoding
    )
    claimed = claim(output, inputs=inputs, force=force)

    from plosive.seismic.training import fit_model

    with progress_bar() as progress:
        model = fit_model(examples, seed=seed, progress=progress)
    replace(model, provenance={"catalogue": catalogue.name, **model.provenance}).save(claimed)
    counts = ", ".join(f"{count} {label}" for label, count in model.provenance["traces"].items())
    say(
        f"{output}: trained on {counts}; "
        f"windows of {model.windowing.seconds:g} s at {model.windowing.sample_rate:g} Hz"
    )


def evaluate(
    catalogue: Catalogue,
    archive: Archive = None,
    group_by: Annotated[
        Grouping,
        Option(
            "--group-by",
            case_sensitive=False,
            help="Hold out events, or whole stations together with the events that they saw.",
        ),
    ] = Grouping.event,
    labels: options.Labels = None,
    label_from: LabelFrom = None,
    channels: Channels = None,
    folds: Annotated[
        int | None,
        Option("--folds", metavar="N", min=2, help="By default 5, or each of up to 10 stations."),
    ] = None,
    window: WindowSeconds = None,
    threshold: options.Threshold = None,
    seed: options.Seed = 0,
    plot: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw the confusion matrix here.")
    ] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Cross-validate training on a catalogue.

    Example: plosive seismic evaluate catalogue.csv --group-by station --plot confusion.png
    """
    if plot is not None:
        claim(plot, inputs=[catalogue], force=force)
    examples, inputs = _read(
        catalogue, archive, labels, label_from, channels, window, seed, encoding
    )
    picture = None if plot is None else claim(plot, inputs=inputs, force=force)

    from plosive.seismic import evaluation

    with progress_bar() as progress:
        report = evaluation.evaluate(
            examples,
            by_station=group_by is Grouping.station,
            folds=folds,
            threshold=threshold or DEFAULT_THRESHOLD,
            seed=seed,
            progress=progress,
        )
    if as_json:
        print(json.dumps(report, ensure_ascii=False, indent=2))
    else:
        _print_report(report)
    if picture is not None:
        _plot_report(report, picture)


def _read(
    catalogue: Path,
    archive: list[str] | None,
    labels: str | None,
    label_from: LabelSource | None,
    channels: str | None,
    window: float | None,
    seed: int,
    encoding: str | None,
) -> tuple[Examples, list[str]]:
    """The examples, and the records that they came from."""
    selection, wanted = Selection(split_patterns(channels)), (labels or "").split(",")
    with reporting(selection) as problems, progress_bar() as progress:
        entries = read_catalogue(
            catalogue,
            problems,
            filter(str.strip, wanted),
            has_archive=bool(archive),
            label_source=label_from,
            encoding=encoding,
        )
        examples = read_examples(
            entries,
            selection,
            problems,
            archive=archive or (),
            seconds=window,
            seed=seed,
            progress=progress,
        )
    for label in sorted({entry.label for entry in entries}):
        if (count := examples.count_events(label)) < _FEW_EVENTS:
            say(f"{label} has only {count} event{'s' * (count != 1)}; expect it to be unreliable")
    return examples, selection.records


def _print_report(report: dict[str, Any]) -> None:
    classes, guessing, sure = report["classes"], report["largest_class"], report["at_threshold"]
    print_table(
        ["class", "events", "traces", "recall", "precision", *(f"as {name}" for name in classes)],
        [
            [
                *(name, str(own["events"]), str(own["traces"])),
                *(f"{own['recall']:.3f}", f"{own['precision']:.3f}", *map(str, counts)),
            ]
            for (name, own), counts in zip(classes.items(), report["confusion"], strict=True)
        ],
    )
    both = "balanced accuracy {balanced_accuracy:.3f}, accuracy {accuracy:.3f}"
    print(f"\n{report['folds']} folds by {report['group_by']}: {both.format(**report)}")
    print(f"always guessing {printable(guessing['label'])}: {both.format(**guessing)}")
    if (joint := report["joint"])["at_several_stations"]:
        print(f"{joint['events']} events, each from all its stations: {both.format(**joint)}")
    print(f"unknown as unlike every class: {report['unlike_every_class']:.1%} of traces")
    accuracy = "" if sure["accuracy"] is None else f", accuracy {sure['accuracy']:.3f}"
    print(
        f"probability {sure['threshold']:g} or more: {sure['classified']:.0%} of traces{accuracy}"
    )


def _plot_report(report: dict[str, Any], path: Output) -> None:
    import numpy as np

    from plosive.plots.confusion import plot_confusion
    from plosive.plots.figure import save_figure

    title = "Held out by {group_by}: balanced accuracy {balanced_accuracy:.3f}".format(**report)
    save_figure(plot_confusion(list(report["classes"]), np.array(report["confusion"]), title), path)
