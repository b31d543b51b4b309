"""Accuracy on Mount Baker's catalogue, the trigger on Montserrat's record, and a day's scan."""

import csv
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import obspy
from setting import cost_of, data_folder, print_table

SEISMIC = [sys.executable, "-m", "plosive", "seismic"]
CATALOGUE = data_folder() / "seismic-baker" / "labels.csv"
MONTSERRAT = data_folder() / "seismic-montserrat"
RECORD = MONTSERRAT / "MV.MBGA.SBZ.D.1997.003"
TASKS = {
    "`eq` against `lf`, events held out": ["--labels", "eq,lf"],
    "`eq` against `lf`, stations held out": ["--labels", "eq,lf", "--group-by", "station"],
    "four classes, events held out": [],
}
# An onset this many seconds from a mark, or from the edge of a gap, belongs to it.
NEAR = 5


def output(*arguments: object) -> str:
    return subprocess.check_output([*SEISMIC, *map(str, arguments)], text=True)


def accuracy() -> Iterator[list[object]]:
    for task, options in TASKS.items():
        scores = json.loads(output("evaluate", CATALOGUE, "--json", *options))
        recalls = ", ".join(
            f"{name} {own['recall']:.2f}" for name, own in scores["classes"].items()
        )
        guess = scores["largest_class"]["balanced_accuracy"]
        yield [task, scores["traces"], scores["balanced_accuracy"], guess, recalls]


def triggers(model: Path) -> list[object]:
    traces = obspy.read(RECORD).sort()
    first = traces[0].stats.starttime
    rows = csv.DictReader(io.StringIO(output("scan", RECORD, "--model", model)))
    onsets = np.array([obspy.UTCDateTime(row["start"]) - first for row in rows])

    def touched(spans: list) -> str:
        hit = [((onsets > start - NEAR) & (onsets < end + NEAR)).any() for start, end in spans]
        return f"{sum(hit)} of {len(hit)}"

    marks = np.loadtxt(MONTSERRAT / "picks.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    gaps = [(gap[4] - first, gap[5] - first) for gap in traces.get_gaps()]
    return [len(onsets), touched(marks.tolist()), touched(gaps)]


def day(model: Path) -> tuple[float, int]:
    """Montserrat's longest unbroken stretch, over and over, at 100 Hz."""
    trace = max(obspy.read(RECORD), key=len).resample(100)
    trace.data = np.resize(trace.data, 100 * 86_400).astype(np.int32)
    path = model.with_name("day.mseed")
    trace.write(path, "MSEED", encoding="STEIM2")
    return cost_of([*SEISMIC, "scan", path, "--model", model])


if __name__ == "__main__":
    header = ["task", "traces", "balanced accuracy", "always the largest class", "recall"]
    print_table(header, accuracy())
    with tempfile.TemporaryDirectory() as scratch:
        trained = Path(scratch, "baker.model")
        output("train", CATALOGUE, "-o", trained)
        print_table(["triggers", "on marked events", "on gaps"], [triggers(trained)])
        print_table(["", "seconds", "peak memory, MB"], [["a day at 100 Hz", *day(trained)]])
