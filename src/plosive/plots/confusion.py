"""A confusion matrix as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from plosive._types import Array
from plosive.plots.figure import literal, new_figure

# With more classes, the counts no longer fit in their cells.
_MOST_WITH_COUNTS = 20


def plot_confusion(labels: Sequence[str], confusion: Array, title: str) -> Figure:
    """`confusion[i, j]` counts the members of `labels[i]` that were called `labels[j]`."""
    side = min(3.2 + 0.45 * len(labels), 14)
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(labels) <= _MOST_WITH_COUNTS:
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else "black"
            axes.text(column, row, str(confusion[row, column]), ha="center", va="center", c=colour)
    names = [literal(label if len(label) <= 30 else label[:29] + "…") for label in labels]
    axes.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 6 else 0)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="classified as", ylabel="true class", title=literal(title))
    figure.colorbar(image, label="share of the true class", shrink=0.8)
    return figure
