"""`plosive svm train`, `predict` and `evaluate`."""

import json
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from plosive.cli import options
from plosive.cli import svm_options as shared
from plosive.cli.console import print_table, progress_bar, say
from plosive.cli.output import open_rows
from plosive.io.outputs import claim
from plosive.io.results import Column
from plosive.io.text import quoted

if TYPE_CHECKING:
    from plosive.svm.validation import ClassScores

# With more classes, the confusion matrix no longer fits on a terminal.
_MOST_IN_MATRIX = 12
_ROWS_AT_A_TIME = 10_000

Model = Annotated[Path, Option("--model", metavar="FILE", help="A model from plosive svm train.")]


def train(
    table: shared.Table,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    label_column: shared.LabelColumn = None,
    ignore: shared.Ignore = None,
    keep: shared.Keep = None,
    kernel: shared.Kernel = shared.KernelName.rbf,
    cost: Annotated[float | None, shared.COST] = None,
    gamma: Annotated[float | None, shared.GAMMA] = None,
    balanced: shared.Balanced = False,
    folds: Annotated[
        int, Option("--folds", metavar="N", min=2, max=100, help="Folds of cross-validation.")
    ] = 5,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Train a classifier, and print its cross-validated scores.

    Features are standardised. C and gamma are searched for unless they are given.

    Example: plosive svm train flowers.csv --label-column species -o flowers.model
    """
    from plosive.tabular.classification import train_classifier
    from plosive.tabular.model import write_classifier

    destination = claim(output, inputs=[table], force=force)
    examples = shared.read_table(table, label_column, ignore, keep, encoding)
    with progress_bar() as progress:
        training = train_classifier(
            examples,
            kernel=kernel.value,
            C=cost,
            gamma=gamma,
            balanced=balanced,
            folds=folds,
            seed=seed,
            progress=progress,
        )
    write_classifier(destination, training.model, training.provenance)

    classifier, (rows, features) = training.model.classifier, examples.X.shape
    chosen: dict[str, Any] = {"C": classifier.C}
    if kernel is not shared.KernelName.linear:
        chosen["gamma"] = classifier.machine.kernel.gamma
    say(
        f"{output}: tells {quoted(examples.layout.label)} from {features} "
        f"feature{'s' * (features != 1)}; {kernel.value} kernel, "
        + ", ".join(f"{name} {value:g}" for name, value in chosen.items())
    )
    report = {"kernel": kernel.value, **chosen, "folds": folds} | _report(training.scores)
    _print_report(report, f"{rows} rows in {folds} folds", as_json)


def predict(
    table: shared.Table,
    model: Model,
    output: options.Output = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Give each row its likeliest class. Columns are matched by name.

    Example: plosive svm predict new.csv --model flowers.model -o classes.csv
    """
    from plosive.tabular.classification import classify_rows
    from plosive.tabular.model import read_classifier

    destination = None if output is None else claim(output, inputs=[table, model], force=force)
    answers = classify_rows(read_classifier(model), table, encoding)
    columns = [Column("row"), Column("label"), Column("probability", 3)]
    rows = ((number, *answer) for number, answer in enumerate(answers, 1))
    with open_rows(columns, output=destination, format=format) as write:
        while some := list(islice(rows, _ROWS_AT_A_TIME)):
            write(some)


def evaluate(
    table: shared.Table,
    model: Model,
    plot: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw the confusion matrix here.")
    ] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Score a model on labelled rows, class by class.

    Example: plosive svm evaluate test.csv --model flowers.model --plot confusion.png
    """
    from plosive.tabular.classification import score_classifier
    from plosive.tabular.model import read_classifier

    picture = None if plot is None else claim(plot, inputs=[table, model], force=force)
    scores = score_classifier(read_classifier(model), table, encoding)
    if picture is not None:
        from plosive.plots.confusion import plot_confusion
        from plosive.plots.figure import save_figure

        title = f"{table.name}: accuracy {scores.accuracy:.3f}"
        save_figure(plot_confusion(list(scores.labels), scores.confusion, title), picture)
    _print_report(_report(scores), f"{scores.support.sum()} rows", as_json)


def _report(scores: "ClassScores") -> dict[str, Any]:
    return {
        "rows": int(scores.support.sum()),
        "accuracy": scores.accuracy,
        "balanced_accuracy": scores.balanced_accuracy,
        "classes": {
            label: {
                "rows": int(scores.support[index]),
                "recall": float(scores.recall[index]),
                "precision": float(scores.precision[index]),
                "f1": float(scores.f1[index]),
            }
            for index, label in enumerate(scores.labels)
        },
        "confusion": scores.confusion.tolist(),
    }


def _print_report(report: dict[str, Any], scope: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, ensure_ascii=False, indent=2))
        return
    classes, shares = report["classes"], ("recall", "precision", "f1")
    called = [f"as {name}" for name in classes] if len(classes) <= _MOST_IN_MATRIX else []
    print_table(
        ["class", "rows", *shares, *called],
        [
            [
                *(name, str(own["rows"])),
                *(f"{own[share]:.3f}" for share in shares),
                *map(str, counts[: len(called)]),
            ]
            for (name, own), counts in zip(classes.items(), report["confusion"], strict=True)
        ],
    )
    both = "accuracy {accuracy:.3f}, balanced accuracy {balanced_accuracy:.3f}"
    print(f"\n{scope}: {both.format(**report)}")
