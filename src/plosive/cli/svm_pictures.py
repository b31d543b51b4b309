"""`plosive svm plot` and `compare`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from plosive._errors import PlosiveError, UsageError
from plosive.cli import options
from plosive.cli import svm_options as shared
from plosive.cli.console import print_table, progress_bar
from plosive.io.outputs import claim

if TYPE_CHECKING:
    from plosive.svm.primal import Comparison

_PICTURE = Option("--output", "-o", metavar="FILE", help="The picture: .png, .svg or .pdf.")
_FORMATS = {
    "objective": ".6g",
    "excess": ".1e",
    "evaluations": "d",
    "seconds": ".4f",
    "errors": "d",
    "margin": ".3f",
}


def plot(
    table: shared.Table,
    output: Annotated[Path, _PICTURE],
    columns: Annotated[
        str | None,
        Option("--columns", metavar="X,Y", help="The two features. By default, the first two."),
    ] = None,
    label_column: shared.LabelColumn = None,
    labels: options.Labels = None,
    ignore: shared.Ignore = None,
    keep: shared.Keep = None,
    kernel: shared.Kernel = shared.KernelName.rbf,
    cost: Annotated[float, shared.COST] = 1.0,
    gamma: Annotated[float, shared.GAMMA] = 0.5,
    balanced: shared.Balanced = False,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Fit a machine to two features, and draw its boundary, margins and support vectors.

    Example: plosive svm plot flowers.csv --kernel linear -C 100 -o boundary.png
    """
    if columns is not None and len(set(shared.names(columns))) != 2:
        raise UsageError("--columns takes two different names, with a comma between")
    picture = claim(output, inputs=[table], force=force)
    examples = shared.read_table(table, label_column, ignore, keep, encoding)
    examples = examples.of_classes(shared.names(labels))

    from plosive.plots.figure import save_figure
    from plosive.plots.svm import MAX_DRAWN_CLASSES, plot_machine
    from plosive.tabular.exploration import fit_two_features

    if len(set(examples.labels)) > MAX_DRAWN_CLASSES:
        raise PlosiveError(f"{table}: choose at most {MAX_DRAWN_CLASSES} classes with --labels")
    fit = fit_two_features(
        examples, shared.names(columns), kernel=kernel.value, C=cost, gamma=gamma, balanced=balanced
    )
    title = f"{kernel.value} kernel, C = {cost:g}: {len(fit.machine.support_)} support vectors"
    figure = plot_machine(
        fit.machine,
        fit.X,
        examples.labels,
        transform=fit.standardise,
        columns=fit.columns,
        title=title,
    )
    save_figure(figure, picture)


def compare(
    table: shared.Table,
    output: Annotated[Path | None, _PICTURE] = None,
    label_column: shared.LabelColumn = None,
    labels: options.Labels = None,
    ignore: shared.Ignore = None,
    keep: shared.Keep = None,
    cost: Annotated[float, shared.COST] = 1.0,
    evaluations: Annotated[
        int,
        Option(
            "--evaluations",
            metavar="N",
            min=1,
            max=1_000_000,
            help="The most passes over the rows for each optimiser.",
        ),
    ] = 5000,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Race ten optimisers and the perceptron on a linear machine for two classes.

    The picture shows the objective against time.

    Example: plosive svm compare flowers.csv --labels versicolor,virginica -o race.png
    """
    picture = None if output is None else claim(output, inputs=[table], force=force)
    examples = shared.read_table(table, label_column, ignore, keep, encoding)
    examples = examples.of_classes(shared.names(labels))

    from plosive.tabular.exploration import race_optimisers

    with progress_bar() as progress:
        comparison = race_optimisers(
            examples, C=cost, evaluations=evaluations, seed=seed, progress=progress
        )
    if picture is not None:
        from plosive.plots.figure import save_figure
        from plosive.plots.svm import plot_comparison

        rows, features = examples.X.shape
        title = f"{table.name}: {rows} rows, {features} features, C = {cost:g}"
        save_figure(plot_comparison(comparison, title), picture)
    report = _report(comparison)
    if as_json:
        print(json.dumps(report, indent=2))
        return
    print_table(
        ["method", *_FORMATS],
        [
            [
                method,
                *(f"{own[key]:{spec}}" if key in own else "" for key, spec in _FORMATS.items()),
            ]
            for method, own in report.items()
        ],
    )


def _report(comparison: "Comparison") -> dict[str, dict[str, Any]]:
    report: dict[str, dict[str, Any]] = {
        method: {
            "objective": float(trace.objective[-1]),
            "excess": float(comparison.excess(trace)[-1]),
            "evaluations": len(trace.objective),
            "seconds": float(trace.seconds[-1]),
        }
        for method, trace in comparison.traces.items()
    }
    report["dual solver"] = {"objective": comparison.optimum, "seconds": comparison.svm_seconds}
    report["perceptron"] = {}
    planes = [*comparison.traces.values(), comparison.svm, comparison.perceptron]
    for own, plane in zip(report.values(), planes, strict=True):
        own["errors"] = plane.errors
        if math.isfinite(plane.margin):
            own["margin"] = plane.margin
    return report
