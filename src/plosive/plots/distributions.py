"""The distribution of VOT in each group of tokens, at the size and in the type of a journal."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plosive._errors import PlosiveError, UsageError
from plosive._types import Array
from plosive.api.summarize import records_of
from plosive.plots.figure import literal, new_figure
from plosive.studies.summary import Group, Summary, group_stops, sort_key

MAX_PANELS, MAX_ROWS = 64, 60

# Okabe and Ito's colours, which readers with any kind of colour vision can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
# In inches: one column of a journal, and its whole page.
_COLUMN, _PAGE = 3.4, 7.0
_DPI, _POINTS = 300, 8
# Fewer tokens than this have no shape worth drawing.
_FEWEST_FOR_DENSITY = 8
# More dots than this are drawn as an image, to keep a PDF small.
_MOST_VECTOR_DOTS = 500


def plot_vot(stops: Any, *, by: str | Sequence[str] | None = None) -> Figure:
    """Draw the figure of `plosive summarize --plot`. The arguments are those of `summarize`.

    The last column of `by` makes the rows, and the others make the panels. Each row shows a
    density, the median and quartiles, every token as a dot, and the number of tokens.

    Returns:
        A Matplotlib figure, to change as you like and then save with its `savefig`.

    Example:
        >>> rows = [{"phone": "p", "vot_ms": vot} for vot in (55, 62, 71)]
        >>> plot_vot(rows, by="phone").axes[0].get_yticklabels()[0].get_text()
        'p'
    """
    return draw_distributions(group_stops(records_of(stops), by))


def draw_distributions(summary: Summary, title: str | None = None) -> Figure:
    """A raincloud plot for each group. All panels have the same rows and the same scale."""
    panels: dict[tuple[str | None, ...], dict[str | None, Group]] = defaultdict(dict)
    for group in summary.groups:
        if group.vots_ms:
            panels[group.key[:-1]][group.key[-1] if group.key else "all"] = group
    if not panels:
        raise PlosiveError("no row has a VOT, so there is nothing to draw")
    column = summary.by[-1] if summary.by else ""
    names = {name for groups in panels.values() for name in groups}
    rows = sorted(names, key=lambda name: sort_key(column, name))
    if len(panels) > MAX_PANELS or len(rows) > MAX_ROWS or len(panels) * len(rows) > 1000:
        raise UsageError(
            f"{len(panels)} panels of {len(rows)} rows fit no figure; group by fewer columns"
        )

    across = min(len(panels), 2 if len(panels) == 4 else 3 if len(panels) < 10 else 4)
    down = math.ceil(len(panels) / across)
    row_height = 0.42 if down * len(rows) < 20 else 0.26
    height = 0.45 + 0.2 * bool(title) + down * (0.35 + row_height * len(rows))
    figure = new_figure(_COLUMN if across == 1 else _PAGE, height, _DPI)
    vots = np.concatenate([group.vots_ms for group in summary.groups])
    low, high = min(vots.min(), 0), max(vots.max(), 0)
    limits = (low - 0.04 * (high - low) - 2, high + 0.04 * (high - low) + 2)
    for index, (key, groups) in enumerate(panels.items()):
        axes = figure.add_subplot(down, across, index + 1)
        _frame(axes, rows, limits, is_first=index % across == 0)
        if key:
            axes.set_title(", ".join(map(_label, key)), loc="left", size=_POINTS, weight="bold")
        if index + across >= len(panels):
            axes.set_xlabel("VOT (ms)", size=_POINTS)
        for row, name in enumerate(rows):
            if name in groups:
                colour = _COLOURS[row % len(_COLOURS)]
                _raincloud(axes, row, np.array(groups[name].vots_ms), colour)
    if title:
        figure.suptitle(literal(title), x=0.01, ha="left", fontsize=_POINTS)
    return figure


def _frame(
    axes: Axes, rows: Sequence[str | None], limits: tuple[float, float], *, is_first: bool
) -> None:
    axes.set(xlim=limits, ylim=(len(rows) - 0.6, -0.65))
    axes.set_yticks(range(len(rows)), [_label(name) * is_first for name in rows])
    axes.tick_params(labelsize=_POINTS, width=0.6, length=2.5)
    axes.tick_params(axis="y", length=0, labelsize=_POINTS + 1)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 2.5, 5, 10])
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_linewidth(0.6)
    axes.axvline(0, color="0.55", linewidth=0.6, linestyle=(0, (3, 2)), zorder=0)


def _raincloud(axes: Axes, row: int, vots: Array, colour: str) -> None:
    """The y axis points down, so the cloud lies at smaller values than `row`."""
    if len(vots) >= _FEWEST_FOR_DENSITY:
        grid, density = _density(vots)
        shown = density > 0.01
        axes.fill_between(grid, row, row - 0.55 * density, shown, color=colour, alpha=0.4, lw=0)
    jitter = np.random.default_rng(0).uniform(0.12, 0.3, len(vots))
    style = {"color": colour, "markersize": 2.2, "markeredgewidth": 0}
    dots = axes.plot(vots, row + jitter, "o", alpha=np.clip(6 / len(vots) ** 0.5, 0.08, 0.8))[0]
    dots.set(**style, rasterized=len(vots) > _MOST_VECTOR_DOTS)
    first, median, third = np.percentile(vots, [25, 50, 75])
    axes.plot([first, third], [row, row], color="0.1", linewidth=1.6, solid_capstyle="butt")
    axes.plot(median, row, "o", color="white", markersize=3.6, mec="0.1", markeredgewidth=0.8)
    edge = axes.get_yaxis_transform()
    axes.text(1.01, row, f"n = {len(vots)}", transform=edge, va="center", size=6.5, color="0.35")


def _density(vots: Array) -> tuple[Array, Array]:
    """A grid in ms, and a Gaussian kernel density on it whose peak is 1.

    Lead and lag are smoothed apart, by Silverman's rule. One width for both would blur the narrow
    peak of short lags, and would show tokens in the gap below zero where there are none.
    """
    grid = np.linspace(vots.min() - 30, vots.max() + 30, 600)
    density = np.zeros_like(grid)
    for own, side in ((vots[vots < 0], grid < 0), (vots[vots >= 0], grid >= 0)):
        if len(own):
            width = np.clip(0.9 * own.std() * len(own) ** -0.2, 2, 12) if len(own) > 2 else 12
            values, counts = np.unique(own.round(), return_counts=True)
            density += (
                side * (np.exp(-0.5 * ((grid[:, None] - values) / width) ** 2) @ counts) / width
            )
    return grid, density / density.max()


def _label(name: str | None) -> str:
    return "(none)" if name is None else literal(name if len(name) <= 30 else name[:29] + "…")
