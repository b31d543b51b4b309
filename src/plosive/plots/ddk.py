"""The trains of a diadochokinesis recording: each syllable on the waveform, and its interval."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plosive._errors import UsageError
from plosive._types import StrPath
from plosive.io.audio import open_audio
from plosive.plots.figure import literal, new_figure
from plosive.speech.audio import Recording
from plosive.studies.ddk_rows import Syllable, train_row

MAX_TRAINS = 24

_VOT, _VOWEL = "#d55e00", "#0072b2"
# Seconds of sound on either side of a train, so that a syllable that was missed there shows.
_CONTEXT = 0.4
_COLUMNS_OF_WAVEFORM = 2400
_MOST_LABELS = 60


def plot_ddk(path: StrPath, syllables: Sequence[Syllable], *, channel: int | None = None) -> Figure:
    """Draw the picture of `plosive ddk --plot`.

    Args:
        path: One recording.
        syllables: What `ddk(path, syllables=True)` returned.
        channel: The channel to draw, counted from 1.

    Returns:
        A Matplotlib figure with one row for each train.

    Example:
        >>> from plosive import ddk
        >>> path = "examples/pataka.flac"
        >>> len(plot_ddk(path, ddk(path, syllables=True)).axes)
        4
    """
    if (
        not all(isinstance(row, Syllable) for row in syllables)
        or len({s.file for s in syllables}) != 1
    ):
        raise UsageError("give the rows of ddk(path, syllables=True) for one recording")
    trains = [list(own) for _, own in groupby(syllables, key=lambda row: row.train)]
    if len(trains) > MAX_TRAINS:
        raise UsageError(f"{path}: has {len(trains)} trains, and one picture holds {MAX_TRAINS}")
    figure = new_figure(12, 0.5 + 1.9 * len(trains))
    grid = figure.subplots(len(trains), 2, width_ratios=[4, 1], squeeze=False)
    longest = max((row.interval_ms or 0 for row in syllables), default=0)
    with open_audio(path, channel=channel) as audio:
        for (waveform, intervals), own in zip(grid, trains, strict=True):
            _draw_train(waveform, audio, own)
            _draw_intervals(intervals, own, 1.15 * longest + 1)
    grid[-1, 0].set_xlabel("seconds", size=8)
    grid[-1, 1].set_xlabel("syllable", size=8)
    keys = [grid[0, 0].axvspan(0, 0, color=c, alpha=0.35, linewidth=0) for c in (_VOT, _VOWEL)]
    figure.legend(keys, ["VOT", "vowel"], loc="outside upper right", ncols=2, frameon=False)
    return figure


def _draw_train(axes: Axes, audio: Recording, syllables: Sequence[Syllable]) -> None:
    train = train_row("", syllables)
    start, end = max(train.start - _CONTEXT, 0), min(train.end + _CONTEXT, audio.duration)
    samples = np.concatenate(list(audio.blocks(start=start, end=end)))
    firsts = np.unique(np.linspace(0, len(samples) - 1, _COLUMNS_OF_WAVEFORM).astype(int))
    low, high = (extreme.reduceat(samples, firsts) for extreme in (np.minimum, np.maximum))
    axes.fill_between(start + firsts / audio.sample_rate, low, high, color="0.2", linewidth=0.3)
    top = axes.get_xaxis_transform()
    for row in syllables:
        axes.axvspan(row.vowel_onset, row.end, color=_VOWEL, alpha=0.2, linewidth=0)
        if row.burst is not None:
            axes.axvspan(row.burst, row.voicing_onset or row.burst, color=_VOT, alpha=0.35, lw=0)
            axes.axvline(row.burst, color=_VOT, linewidth=0.6)
        if len(syllables) <= _MOST_LABELS:
            middle, label = (row.start + row.end) / 2, literal(row.label[:8])
            axes.text(middle, 0.9, label, transform=top, ha="center", size=8)
    title = [f"Train {train.train}: {train.syllables} syllables"]
    title += [] if train.rate_hz is None else [f"{train.rate_hz:.2f} a second"]
    title += [] if train.vot_mean_ms is None else [f"mean VOT {train.vot_mean_ms:.0f} ms"]
    title += [f"{train.no_burst} with no burst"] * bool(train.no_burst)
    axes.set_title(", ".join(title), loc="left", size=9)
    axes.set(xlim=(start, end), yticks=[], ymargin=0.2)
    axes.tick_params(labelsize=8)


def _draw_intervals(axes: Axes, syllables: Sequence[Syllable], top_ms: float) -> None:
    pairs = [(row.syllable, row.interval_ms) for row in syllables[1:]]
    axes.plot(*np.reshape(np.array(pairs, float), (-1, 2)).T, "o-", color=_VOWEL, ms=3, lw=0.8)
    axes.set_ylim(0, top_ms)
    axes.set_ylabel("interval (ms)", size=8)
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
