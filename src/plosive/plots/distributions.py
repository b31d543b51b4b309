"""The distribution of a measure in each group of tokens, at the size and in a journal's type."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plosive._errors import PlosiveError, UsageError
from plosive._types import Array
from plosive.api.summarize import summary_of
from plosive.plots.figure import literal, new_figure
from plosive.studies.summary import VOT, Group, Question, Summary, sort_key, unit_of

Panels: TypeAlias = dict[tuple[str | None, ...], dict[str | None, Group]]

MAX_PANELS, MAX_ROWS = 64, 60

# Okabe and Ito's colours, which readers with any kind of colour vision can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^Dv"
# In inches: one column of a journal, and its whole page.
_COLUMN, _PAGE = 3.4, 7.0
_DPI, _POINTS = 300, 8
# Fewer tokens than this have no shape worth drawing.
_FEWEST_FOR_DENSITY = 8
# More dots than this are drawn as an image, to keep a PDF small.
_MOST_VECTOR_DOTS = 500


def plot_vot(
    stops: Any,
    *,
    by: str | Sequence[str] | None = None,
    measure: str = VOT,
    against: str | None = None,
    max_error: float | None = None,
    takes: str = "all",
    encoding: str | None = None,
) -> Figure:
    """Draw the figure of `plosive summarize --plot`. The arguments are those of `summarize`.

    The last column of `by` makes the rows, and the others make the panels. Each row shows a
    density, the median and quartiles, every token as a dot, and the number of tokens. With a
    column `against`, each panel is a scatter plot, and the last column of `by` makes the colours.

    Returns:
        A Matplotlib figure, to change as you like and then save with its `savefig`.

    Example:
        >>> rows = [{"phone": "p", "vot_ms": vot} for vot in (55, 62, 71)]
        >>> plot_vot(rows, by="phone").axes[0].get_yticklabels()[0].get_text()
        'p'
    """
    question = Question(measure, against, max_error, takes)
    return draw_summary(summary_of(stops, by, question, encoding))


def draw_summary(summary: Summary, title: str | None = None) -> Figure:
    """A raincloud or a cloud of dots for each group. All panels have the same scale."""
    measure, against = summary.question.measure, summary.question.against
    panels: Panels = defaultdict(dict)
    for group in summary.groups:
        if np.isfinite(group.others if against else group.values).any():
            panels[group.key[:-1]][group.key[-1] if group.key else "all"] = group
    if not panels:
        wanted = f"both {measure} and {against}" if against else measure.replace(VOT, "a VOT")
        raise PlosiveError(f"no row has {wanted}, so there is nothing to draw")
    column = summary.by[-1] if summary.by else ""
    names = {name for groups in panels.values() for name in groups}
    rows = sorted(names, key=lambda name: sort_key(column, name))
    most = len(_COLOURS) * len(_MARKERS) if against else MAX_ROWS
    if len(panels) > MAX_PANELS or len(rows) > most or len(panels) * len(rows) > 1000:
        raise UsageError(
            f"{len(panels)} panels of {len(rows)} rows fit no figure; group by fewer columns"
        )

    across = min(len(panels), 2 if len(panels) == 4 else 3 if len(panels) < 10 else 4)
    down = math.ceil(len(panels) / across)
    row_height = 0.42 if down * len(rows) < 20 else 0.26
    panel_height = 2.8 - 0.3 * across if against else 0.35 + row_height * len(rows)
    height = 0.45 + 0.2 * bool(title) + down * panel_height
    figure = new_figure(_COLUMN if across == 1 else _PAGE, height, _DPI)
    grid = [figure.add_subplot(down, across, index + 1) for index in range(len(panels))]
    for index, (axes, key) in enumerate(zip(grid, panels, strict=True)):
        if key:
            axes.set_title(", ".join(map(_label, key)), loc="left", size=_POINTS, weight="bold")
        if index + across >= len(panels):
            axes.set_xlabel(_axis_label(against or measure), size=_POINTS)
    (_scatters if against else _rainclouds)(grid, across, panels, rows, measure)
    if title:
        figure.suptitle(literal(title), x=0.01, ha="left", fontsize=_POINTS)
    return figure


def _rainclouds(
    grid: Sequence[Axes], across: int, panels: Panels, rows: Sequence[str | None], measure: str
) -> None:
    values = np.concatenate([group.values for own in panels.values() for group in own.values()])
    # Durations count from a landmark, so their zero is worth showing.
    limits = _limits(np.append(values, 0) if unit_of(measure) == "ms" else values)
    for index, (axes, groups) in enumerate(zip(grid, panels.values(), strict=True)):
        _frame(axes, rows, limits, is_first=index % across == 0)
        for row, name in enumerate(rows):
            if name in groups:
                own = np.array(groups[name].values)
                density = _vot_density(own) if measure == VOT else _density(own, limits)
                _raincloud(axes, row, own, density, _COLOURS[row % len(_COLOURS)])


def _scatters(
    grid: Sequence[Axes], across: int, panels: Panels, names: Sequence[str | None], measure: str
) -> None:
    """Every token as a dot, and for each group its medians and quartiles as a cross."""
    everything, handles = [], {}
    for index, (axes, groups) in enumerate(zip(grid, panels.values(), strict=True)):
        axes.tick_params(labelsize=_POINTS, width=0.6, length=2.5, labelleft=index % across == 0)
        axes.locator_params(nbins=5, steps=[1, 2, 2.5, 5, 10])
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_linewidth(0.6)
        axes.set_ylabel(_axis_label(measure) * (index % across == 0), size=_POINTS)
        for name, group in groups.items():
            shape, tint = divmod(number := names.index(name), len(_COLOURS))
            points = np.array([group.others, group.values])[:, np.isfinite(group.others)]
            everything.append(points)
            style: dict[str, Any] = {"color": _COLOURS[tint], "marker": _MARKERS[shape], "ls": ""}
            (dots,) = axes.plot(*points, **style, ms=2.6, mew=0, alpha=0.7 * _alpha(points[0]))
            dots.set_rasterized(points.shape[1] > _MOST_VECTOR_DOTS)
            (left, low), (x, y), (right, high) = np.percentile(points, [25, 50, 75], axis=1)
            cross = [left, right, np.nan, x, x], [y, y, np.nan, low, high]
            axes.plot(*cross, color=_COLOURS[tint], linewidth=1.1, zorder=3)
            (handles[number],) = axes.plot(x, y, **style, ms=5, mec="0.1", mew=0.6, zorder=4)
    xs, ys = np.hstack(everything)
    for axes in grid:
        axes.set(xlim=_limits(xs), ylim=_limits(ys))
    shown = [handles[number] for number in range(len(names))], list(map(_label, names))
    columns = math.ceil(len(names) / 12)
    look: dict[str, Any] = {"frameon": False, "handletextpad": 0, "columnspacing": 0.4}
    grid[0].figure.legend(
        *shown, loc="outside right upper", ncols=columns, fontsize=_POINTS, **look
    )


def _limits(values: Array) -> tuple[float, float]:
    margin = 0.05 * float(np.ptp(values)) or 1
    return values.min() - margin, values.max() + margin


def _alpha(values: Array) -> float:
    return float(np.clip(6 / len(values) ** 0.5, 0.08, 0.8))


def _axis_label(column: str) -> str:
    unit = unit_of(column)
    name = (column.rpartition("_")[0] if unit else column).replace("_", " ")
    return literal(("VOT" if name == "vot" else name) + (f" ({unit})" if unit else ""))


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


def _raincloud(
    axes: Axes, row: int, values: Array, cloud: tuple[Array, Array], colour: str
) -> None:
    """The y axis points down, so the cloud lies at smaller values than `row`."""
    if len(values) >= _FEWEST_FOR_DENSITY:
        grid, density = cloud
        shown = density > 0.01
        axes.fill_between(grid, row, row - 0.55 * density, shown, color=colour, alpha=0.4, lw=0)
    jitter = np.random.default_rng(0).uniform(0.12, 0.3, len(values))
    style = {"color": colour, "markersize": 2.2, "markeredgewidth": 0}
    dots = axes.plot(values, row + jitter, "o", alpha=_alpha(values))[0]
    dots.set(**style, rasterized=len(values) > _MOST_VECTOR_DOTS)
    first, median, third = np.percentile(values, [25, 50, 75])
    axes.plot([first, third], [row, row], color="0.1", linewidth=1.6, solid_capstyle="butt")
    axes.plot(median, row, "o", color="white", markersize=3.6, mec="0.1", markeredgewidth=0.8)
    edge = axes.get_yaxis_transform()
    axes.text(1.01, row, f"n = {len(values)}", transform=edge, va="center", size=6.5, color="0.35")


def _density(values: Array, limits: tuple[float, float]) -> tuple[Array, Array]:
    """A grid, and a Gaussian kernel density on it whose peak is 1, by Silverman's rule."""
    counts, edges = np.histogram(values, 600, limits)
    grid = (edges[1:] + edges[:-1]) / 2
    width = max(0.9 * values.std() * len(values) ** -0.2, (limits[1] - limits[0]) / 100)
    density = np.exp(-0.5 * ((grid[:, None] - grid) / width) ** 2) @ counts
    return grid, density / density.max()


def _vot_density(vots: Array) -> tuple[Array, Array]:
    """Likewise, but lead and lag are smoothed apart.

    One width for both would blur the narrow peak of short lags, and would show tokens in the gap
    below zero where there are none.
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
