"""Measured stops: close up, and against a user's own marks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plosive.features.spectra import SAMPLE_RATE
from plosive.measures.close_ups import CloseUp
from plosive.measures.stop import Detail, Stop, vowel_points
from plosive.plots.figure import literal, new_figure
from plosive.plots.recording import draw_spectrogram

_BURST, _VOICE, _CLOSURE, _NOISE = "#d1262b", "#2b6cb0", "#8d8d8d", "#e69f00"
_COLUMNS = 4


class _Interval(NamedTuple):
    """It lasts `ms` from `time`, which is in seconds. A negative length ends there."""

    label: str
    time: float | None
    ms: float | None
    colour: str

    def edges(self) -> tuple[float, float] | None:
        if self.time is None or not self.ms:
            return None
        other = self.time + self.ms / 1000
        return min(self.time, other), max(self.time, other)


def draw_close_ups(close_ups: Sequence[CloseUp], title: str, detail: Detail) -> Figure:
    """A waveform over a spectrogram for each sound, with the intervals that were measured."""
    columns, rows = min(len(close_ups), _COLUMNS), math.ceil(len(close_ups) / _COLUMNS)
    heights = [1, 1.3, *[0.9] * (detail == Detail.CUES)]
    figure = new_figure(max(3.3 * columns, 5), 0.4 + 1.35 * sum(heights) * rows)
    figure.suptitle(literal(title), x=0.01, ha="left", fontsize=10)
    grid = figure.add_gridspec(len(heights) * rows, columns, height_ratios=heights * rows)
    for index, close_up in enumerate(close_ups):
        row, column = divmod(index, columns)
        axes = [
            figure.add_subplot(grid[len(heights) * row + i, column]) for i in range(len(heights))
        ]
        span = close_up.start, close_up.start + len(close_up.samples) / SAMPLE_RATE
        _draw_close_up(axes[0], axes[1], close_up, span)
        if detail == Detail.CUES:
            _draw_cues(axes[1], axes[2], close_up.stop, is_first=column == 0)
        for own in axes:
            own.set_xlim(span)
            own.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
            own.tick_params(labelsize=8, bottom=own is axes[-1], labelbottom=own is axes[-1])
        axes[-1].ticklabel_format(axis="x", useOffset=False)
        axes[-1].set_xlabel("seconds", fontsize=8)
    return figure


def _draw_close_up(
    waveform: Axes, spectrogram: Axes, close_up: CloseUp, span: tuple[float, float]
) -> None:
    stop, samples = close_up.stop, close_up.samples
    waveform.plot(np.linspace(*span, len(samples)), samples, color="0.2", linewidth=0.5)
    waveform.set(yticks=[], ymargin=0.25)
    draw_spectrogram(spectrogram, samples, *span)
    waveform.set_title(literal(f"{close_up.number}: {_caption(stop)}"), fontsize=9)

    intervals = [
        _Interval("closure", stop.burst, -(stop.closure_ms or 0), _CLOSURE),
        _Interval("VOT", stop.burst, stop.vot_ms, _BURST),
        _Interval("vowel", _later(stop.burst, stop.lag_ms), stop.vowel_ms, _VOICE),
        _Interval(
            "frication" * (stop.burst is None), stop.frication_start, stop.frication_ms, _NOISE
        ),
    ]
    for interval in intervals:
        if edges := interval.edges():
            label, colour = interval.label, interval.colour
            waveform.axvspan(*edges, color=colour, alpha=0.15, linewidth=0)
            place = (np.clip(edges, *span).mean(), 0.03 if label == "VOT" else 0.88)
            transform = waveform.get_xaxis_transform()
            waveform.text(*place, label, transform=transform, ha="center", color=colour, size=8)
    marks = [(stop.burst, _BURST), (stop.voicing_onset, _VOICE)]
    marks += [(edge, _NOISE) for edge in intervals[-1].edges() or () if edge != stop.burst]
    for axes in (waveform, spectrogram):
        for mark, colour in marks:
            if mark is not None:
                axes.axvline(mark, color=colour, linewidth=0.8)


def _draw_cues(spectrogram: Axes, lanes: Axes, stop: Stop, *, is_first: bool) -> None:
    """The spectral cues on the spectrogram, and under it a lane for each further duration."""
    top = SAMPLE_RATE / 2
    for point, time in vowel_points(stop).items():
        formants = np.array([getattr(stop, f"f{n}_{point}_hz") for n in (1, 2, 3)], float)
        spectrogram.plot([time] * 3, formants / top, "o", color=_BURST, ms=3.5, mec="w", mew=0.5)
    middle = _later(stop.frication_start, (stop.frication_ms or 0) / 2)
    for at, centre, spread in (
        (_later(stop.burst, 4), stop.burst_mean_hz, stop.burst_spread_hz),
        (middle, stop.frication_centre_hz, stop.frication_spread_hz),
    ):
        if at and centre and spread:
            spectrogram.errorbar(at, centre / top, spread / top, fmt="D", color=_NOISE, ms=4)
    spectrogram.set_ylim(0, 1)

    intervals = [
        _Interval("preaspiration", stop.preaspiration_start, stop.preaspiration_ms, _NOISE),
        _Interval("release", stop.burst, stop.release_ms, _BURST),
        _Interval("silence", _later(stop.burst, stop.release_ms), stop.silence_ms, _CLOSURE),
        _Interval("murmur", stop.burst, stop.murmur_ms, _VOICE),
        _Interval("rise", stop.frication_start, stop.frication_rise_ms, _NOISE),
    ]
    for lane, interval in enumerate(intervals):
        if edges := interval.edges():
            lanes.barh(lane, edges[1] - edges[0], 0.7, edges[0], color=interval.colour)
            lanes.text(edges[1], lane, f" {interval.ms:.0f} ms", va="center", size=7, clip_on=True)
    lanes.set_yticks(range(len(intervals)), [own.label * is_first for own in intervals])
    lanes.set_ylim(len(intervals) - 0.4, -0.6)
    lanes.tick_params(axis="y", length=0)
    lanes.grid(axis="y", color="0.92")
    lanes.set_axisbelow(True)


def _caption(stop: Stop) -> str:
    name = (stop.phone, stop.word) if stop.phone else (stop.voicing, stop.place)
    if stop.burst is None:
        measure = f"frication {stop.frication_ms:.0f} ms"
    else:
        measure = "no VOT" if stop.vot_ms is None else f"VOT {stop.vot_ms:.0f} ms"
    return f"{' '.join(filter(None, name)) or stop.manner}, {measure}"


def _later(time: float | None, ms: float | None) -> float | None:
    return None if time is None or ms is None else time + ms / 1000


def draw_agreement(scores: Mapping[str, Any]) -> Figure:
    """Our VOT against the marked one, from the scores of `evaluate`."""
    pairs = [(token["marked_vot_ms"], token["vot_ms"]) for token in scores["tokens"]]
    marked, ours = np.array(pairs, dtype=float).T
    limits = np.array([np.nanmin([marked, ours]) - 10, np.nanmax([marked, ours]) + 10])
    figure = new_figure(5.5, 5.7)
    axes = figure.subplots()
    axes.fill_between(limits, limits - 5, limits + 5, color="0.9", label="within 5 ms")
    axes.plot(marked, ours, "o", color=_VOICE, markersize=4, alpha=0.6)
    lost = marked[np.isnan(ours)]
    axes.plot(lost, np.full(len(lost), limits[0] + 3), "x", color=_BURST, label="not measured")
    axes.set(xlim=limits, ylim=limits, xlabel="marked VOT in ms", ylabel="measured VOT in ms")
    axes.set_title(f"{scores['vot_within_5_ms']:.0%} of {len(marked)} within 5 ms", fontsize=10)
    axes.legend(frameon=False, loc="upper left")
    return figure
