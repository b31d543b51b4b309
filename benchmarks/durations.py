"""How right the durations of `plosive measure` are, and whether their errors say so.

--search leaves out the speakers who only confirm. --scale also prints the scales of the errors
that suit the searching speakers. docs/accuracy.md has the protocol.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from readings import read_table
from setting import data_folder, print_table
from words import Figures, share, table_rows, wanted

import plosive
from plosive.io.audio import read_audio
from plosive.measures.errors import SCALES

RATE, PADDING = 16_000, 0.3
NOISE_DB = 10
# The column of each duration, and that of its error.
COLUMNS = {
    "lag": ("lag_ms", "vot_error_ms"),
    "closure": ("closure_ms", "closure_error_ms"),
    "vowel": ("vowel_ms", "vowel_error_ms"),
}


class Marked(NamedTuple):
    """A stop, the durations in ms that people marked for it, and the row that was found."""

    searched: bool
    name: str
    position: str
    durations: dict[str, float]
    row: plosive.Stop | None

    def miss(self, duration: str) -> float:
        """How much longer we measure it. Infinite if we do not."""
        ours = self.row and getattr(self.row, COLUMNS[duration][0])
        return np.inf if ours is None else ours - self.durations[duration]

    def error(self, duration: str) -> float | None:
        return self.row and getattr(self.row, COLUMNS[duration][1])


def nearest(rows: Sequence[plosive.Stop], burst: float) -> plosive.Stop | None:
    near = [row for row in rows if row.burst is not None and abs(row.burst - burst) <= 0.02]
    return min(near, key=lambda row: abs(row.burst - burst), default=None)


def measured(samples: np.ndarray, text: str | None) -> Sequence[plosive.Stop]:
    if text is None:
        return plosive.measure(samples, sample_rate=RATE)
    with tempfile.TemporaryDirectory() as folder:
        (transcript := Path(folder, "text.txt")).write_text(text, "utf-8")
        try:
            return plosive.measure(samples, sample_rate=RATE, transcript=transcript, language="en")
        except plosive.PlosiveError:
            return []


def stop_parts(*, noisy: bool = False, aligned: bool = False) -> Iterator[Marked]:
    folder, rng = data_folder() / "stop-parts", np.random.default_rng(0)
    for name, group in groupby(read_table(folder / "stops.tsv"), lambda stop: stop["file"]):
        stops = list(group)
        if not wanted(searched := stops[0]["speaker"] <= "s3"):
            continue
        clip = read_audio(folder / name)[0]
        samples = np.pad(clip, round(PADDING * RATE))
        samples += noisy * rng.normal(0, clip.std() / 10 ** (NOISE_DB / 20), len(samples))
        rows = measured(samples, stops[0]["word"].replace("pause", "") if aligned else None)
        times = [
            {k: 1000 * float(v or "nan") for k, v in s.items() if k.endswith("_s")} for s in stops
        ]
        for stop, own in zip(stops, times, strict=True):
            durations = {"closure": own["burst_s"] - own["closure_s"]}
            if stop["position"] != "final":
                durations["lag"] = own["release_end_s"] - own["burst_s"]
            if len(stops) == 2 and stop is stops[0]:
                durations["vowel"] = times[1]["vowel_end_s"] - own["release_end_s"]
            known = {key: value for key, value in durations.items() if not np.isnan(value)}
            row = nearest(rows, PADDING + own["burst_s"] / 1000)
            yield Marked(searched, name, stop["position"], known, row)


def sentences() -> Iterator[Marked]:
    folder = data_folder() / "vot-sentences"
    for stop in read_table(folder / "stops.tsv"):
        if wanted(searched := stop["speaker"] == "1144"):
            burst, onset = float(stop["burst_s"]), float(stop["voicing_s"])
            row = nearest(plosive.measure(folder / stop["file"]), burst)
            yield Marked(searched, stop["file"], "initial", {"lag": 1000 * (onset - burst)}, row)


def having(stops: Sequence[Marked], duration: str) -> list[Marked]:
    return [stop for stop in stops if duration in stop.durations]


def within(stops: Sequence[Marked], duration: str, limit: float) -> str:
    return share([abs(stop.miss(duration)) <= limit for stop in having(stops, duration)])


def coverage(stops: Sequence[Marked], duration: str) -> Figures:
    """Of the rows that have the duration. A negative VOT is scored as `vot_ms` has it."""
    own = [stop for stop in having(stops, duration) if np.isfinite(stop.miss(duration))]
    errors = np.array([stop.error(duration) for stop in own])
    misses = [
        s.row.vot_ms - s.durations["lag"] if duration == "lag" else s.miss(duration) for s in own
    ]
    column = COLUMNS[duration][1]
    return {
        f"marks inside `{column}`": share(np.abs(misses) <= errors),
        f"median `{column}`": f"{np.median(errors):.1f}",
    }


def score_vot(stops: Sequence[Marked]) -> Figures:
    return {"VOT within 10 ms": within(stops, "lag", 10), **coverage(stops, "lag")}


def score(stops: Sequence[Marked]) -> Figures:
    found = sorted((s for s in having(stops, "lag") if s.row), key=lambda s: s.row.confidence)
    wrong = np.flatnonzero([abs(stop.miss("lag")) > 10 for stop in found])
    return {
        "final stops found": share([s.row is not None for s in stops if s.position == "final"]),
        "VOT within 5 ms": within(stops, "lag", 5),
        **score_vot(stops),
        "rows over 10 ms off that lie in the least confident fifth": share(wrong < len(found) / 5),
        "closure within 20 ms": within(stops, "closure", 20),
        **coverage(stops, "closure"),
        "vowel within 20 ms": within(stops, "vowel", 20),
        **coverage(stops, "vowel"),
    }


def best_scale(sets: Sequence[Sequence[Marked]], duration: str) -> tuple[float, float]:
    """The least error and the factor whose bounds are the best 90% quantiles of the misses."""
    own = [s for stops in sets for s in having(stops, duration) if s.searched and s.error(duration)]
    misses = np.abs([stop.miss(duration) for stop in own]).clip(0, 200)
    usual = (np.array([stop.error(duration) for stop in own]) - SCALES[duration][0]) / SCALES[
        duration
    ][1]

    def loss(scale: tuple[float, float]) -> float:
        beyond = misses - scale[0] - scale[1] * usual
        return float(np.maximum(0.9 * beyond, -0.1 * beyond).mean())

    # A smaller factor would not cover even the copies that the machines learned from.
    return min(((a / 2, b / 10) for a in range(2, 60) for b in range(20, 80)), key=loss)


def rows_of(name: str, stops: Sequence[Marked], scoring: Callable) -> Iterator[list[object]]:
    return (
        [figure.replace("`", "", 2), *rest] for figure, *rest in table_rows(name, stops, scoring)
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    clean, noisy, spoken = list(stop_parts()), list(stop_parts(noisy=True)), list(sentences())
    rows = [
        *rows_of("no tier", clean, score),
        *rows_of("in noise", noisy, lambda own: score_vot(own) | coverage(own, "closure")),
        *rows_of("with --align", list(stop_parts(aligned=True)), score),
        *rows_of("with --align, in noise", list(stop_parts(noisy=True, aligned=True)), score_vot),
        *rows_of("vot-sentences", spoken, score_vot),
    ]
    print_table(["", "all", "searching", "confirming"], rows)
    if "--scale" in sys.argv:
        print({duration: best_scale([clean, noisy, spoken], duration) for duration in COLUMNS})
