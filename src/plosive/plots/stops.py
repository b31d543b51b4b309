"""Measured stops: close up, and against a user's own marks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plosive.features.spectra import SAMPLE_RATE
from plosive.measures.close_ups import CloseUp
from plosive.plots.figure import literal, new_figure
from plosive.plots.recording import draw_spectrogram

_BURST, _VOICE, _CLOSURE = "#d1262b", "#2b6cb0", "#8d8d8d"
_COLUMNS = 4


def draw_close_ups(close_ups: Sequence[CloseUp], title: str) -> Figure:
    """A waveform over a spectrogram for each stop, with the intervals that were measured."""
    columns, rows = min(len(close_ups), _COLUMNS), math.ceil(len(close_ups) / _COLUMNS)
    figure = new_figure(max(3.3 * columns, 5), 0.4 + 3.1 * rows)
    figure.suptitle(literal(title), x=0.01, ha="left", fontsize=10)
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[1, 1.3] * rows)
    for index, close_up in enumerate(close_ups):
        row, column = divmod(index, columns)
        waveform = figure.add_subplot(grid[2 * row, column])
        _draw_close_up(waveform, figure.add_subplot(grid[2 * row + 1, column]), close_up)
    return figure


def _draw_close_up(waveform: Axes, spectrogram: Axes, close_up: CloseUp) -> None:
    stop, start, samples = close_up.stop, close_up.start, close_up.samples
    assert stop.burst is not None
    end = start + len(samples) / SAMPLE_RATE
    waveform.plot(np.linspace(start, end, len(samples)), samples, color="0.2", linewidth=0.5)
    waveform.set(xlim=(start, end), xticks=[], yticks=[], ymargin=0.25)
    draw_spectrogram(spectrogram, samples, start, end)
    spectrogram.set_xlabel("seconds", fontsize=8)
    name = (
        f"{stop.voicing} {stop.place}" if stop.phone is None else f"{stop.phone} {stop.word or ''}"
    )
    vot = "no VOT" if stop.vot_ms is None else f"VOT {stop.vot_ms:.0f} ms"
    waveform.set_title(literal(f"{close_up.number}: {name.strip()}, {vot}"), fontsize=9)

    intervals = [("closure", stop.burst, -(stop.closure_ms or 0), _CLOSURE)]
    intervals.append(("VOT", stop.burst, stop.vot_ms or 0, _BURST))
    if stop.voicing_onset is not None and stop.voicing_onset > stop.burst:
        intervals.append(("vowel", stop.voicing_onset, stop.vowel_ms or 0, _VOICE))
    for label, time, ms, colour in intervals:
        if ms:
            other = min(max(time + ms / 1000, start), end)
            waveform.axvspan(time, other, color=colour, alpha=0.15, linewidth=0)
            place = ((time + other) / 2, 0.03 if label == "VOT" else 0.88)
            transform = waveform.get_xaxis_transform()
            waveform.text(*place, label, transform=transform, ha="center", color=colour, size=8)
    for axes in (waveform, spectrogram):
        for mark, colour in ((stop.burst, _BURST), (stop.voicing_onset, _VOICE)):
            if mark is not None:
                axes.axvline(mark, color=colour, linewidth=0.8)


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
