"""Continuous records with their events, drawn in lines like the pages of a drum recorder."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from plosive._types import Array
from plosive.plots.figure import literal, new_figure
from plosive.seismic.filters import HIGHEST_SHARE, band_passed, resampled
from plosive.seismic.model import UNKNOWN, SeismicEvent
from plosive.seismic.traces import Trace, utc

MAX_CHANNELS = 8

_RATE, _SAMPLES_IN_STEP = 50.0, 25
_BLOCK_SECONDS = 600
_MOST_LINES, _COLUMNS = 24, 1200
_LINE_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440)


class Outlines:
    """The peak size of band-passed records in each half second, gathered while they are scanned."""

    def __init__(self) -> None:
        self._parts: dict[str, list[tuple[Array, Array]]] = defaultdict(list)

    def add(self, stretch: Trace) -> None:
        size = round(_BLOCK_SECONDS * stretch.sample_rate)
        for first in range(0, len(stretch.samples), size):
            block = stretch.part(first, first + size)
            if block.end - block.start < 1:
                continue
            block = resampled(block, _RATE)
            motion = np.abs(band_passed(block, [(1.0, HIGHEST_SHARE * _RATE)])[0])
            steps = np.arange(0, len(motion), _SAMPLES_IN_STEP)
            outline = block.start + steps / _RATE, np.maximum.reduceat(motion, steps)
            self._parts[stretch.channel].append(outline)

    def plot(self, labels: Sequence[str], events: Sequence[SeismicEvent]) -> Figure:
        """One panel for each channel, with each event in the colour of its label."""
        palette = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 8, 9)]
        colours: dict[str, ColorType] = {
            label: palette[index % len(palette)] for index, label in enumerate(labels)
        } | {UNKNOWN: "0.65"}
        figure = new_figure(10, 0.5 + 4.5 * len(self._parts))
        panels = figure.subplots(len(self._parts), squeeze=False)[:, 0]
        for axes, (channel, parts) in zip(panels, self._parts.items(), strict=True):
            times, sizes = (np.concatenate(column) for column in zip(*parts, strict=True))
            spans = [(e.start, e.end, colours[e.label]) for e in events if e.channel == channel]
            _draw_channel(axes, times, sizes, spans)
            axes.set_title(literal(channel), loc="left")
        patches = [Patch(color=colour) for colour in colours.values()]
        names = [literal(label) for label in colours]
        figure.legend(patches, names, loc="outside upper right", ncols=8, frameon=False)
        return figure


def _draw_channel(
    axes: Axes, times: Array, sizes: Array, spans: list[tuple[float, float, ColorType]]
) -> None:
    minutes = np.ptp(times) / 60
    fitting = (m for m in _LINE_MINUTES if minutes / m < (8 if m < 60 else _MOST_LINES))
    line = 60 * next(fitting, 1440 * math.ceil(minutes / 1440 / _MOST_LINES))
    origin = times.min() // line * line
    lines = int((times.max() - origin) // line) + 1
    columns = min(_COLUMNS, int(line))
    # A column that no sample falls in stays NaN, so gaps stay blank.
    peaks = np.full(lines * columns, np.nan)
    np.fmax.at(peaks, ((times - origin) / line * columns).astype(int), sizes)
    # The square root keeps small events visible beside large ones.
    heights = np.minimum(0.05 * np.sqrt(peaks / np.nanmedian(peaks)), 0.48).reshape(lines, columns)
    across = (np.arange(columns) + 0.5) * line / columns / 60
    for row, height in enumerate(heights):
        axes.fill_between(across, row - height, row + height, color="0.1", linewidth=0, zorder=2)
        begins = origin + row * line
        shown = [span for span in spans if span[0] < begins + line and span[1] > begins]
        bars = [((start - begins) / 60, (end - start) / 60) for start, end, _ in shown]
        axes.broken_barh(bars, (row - 0.45, 0.9), facecolors=[s[2] for s in shown], alpha=0.55)
    starts = [utc(origin + row * line)[:16].replace("T", " ") for row in range(lines)]
    axes.set_yticks(range(lines), starts, fontsize=8)
    axes.set(xlim=(0, line / 60), ylim=(lines - 0.5, -0.5), xlabel="minutes after the UTC time")
