"""What the `plosive svm` commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from plosive.tabular.table import FeatureTable


class KernelName(StrEnum):
    rbf = "rbf"
    linear = "linear"
    poly = "poly"
    sigmoid = "sigmoid"


def _positive(value: float | None) -> float | None:
    if value is not None and not 1e-9 <= value <= 1e9:
        raise BadParameter("must be a number from 1e-9 to 1e9")
    return value


def names(text: str | None) -> list[str]:
    """The items of a comma list."""
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def read_table(
    table: Path,
    label_column: str | None,
    ignore: str | None,
    keep: str | None,
    encoding: str | None,
) -> "FeatureTable":
    """The examples that the options choose."""
    from plosive.tabular.table import read_examples

    return read_examples(
        table, label=label_column, ignore=names(ignore), keep=names(keep), encoding=encoding
    )


Table = Annotated[Path, Argument(metavar="TABLE", help="A CSV, TSV, Excel or LIBSVM-format file.")]
LabelColumn = Annotated[
    str | None,
    Option(
        "--label-column",
        metavar="NAME",
        help="The column of classes. By default the one named label, class or target; "
        "else the one with text; else the last.",
    ),
]
Ignore = Annotated[
    str | None,
    Option("--ignore", metavar="A,B", help="Columns that are no features, with commas between."),
]
Keep = Annotated[
    str | None,
    Option("--keep", metavar="A,B", help="Columns that are features, although they look like ids."),
]
Kernel = Annotated[KernelName, Option("--kernel", case_sensitive=False, help="The kernel.")]
Balanced = Annotated[
    bool, Option("--balanced", help="Give each class the same weight, however rare it is.")
]
COST = Option("-C", metavar="X", callback=_positive, help="The cost of a margin error.")
GAMMA = Option(
    "--gamma", metavar="X", callback=_positive, help="The kernel's gamma, on standardised features."
)
