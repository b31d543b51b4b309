"""The seismic tables of docs/accuracy.md. With --speed, only that of docs/speed.md.

With --search, the trigger is scored on the events that its design was chosen on. To print only
some tables, name them: trigger, montserrat, swarms, noise, classes.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import obspy
from scipy.signal import butter, sosfilt
from seismic_records import BAKER, MONTSERRAT, RATE, baker, conditions, events, is_searched, laid
from seismic_trigger import obspy_scores, score
from setting import cost_of, print_table

from plosive import seismic

SEISMIC = [sys.executable, "-m", "plosive", "seismic"]
TASKS = {
    "`eq` against `lf`, events held out": ["--labels", "eq,lf"],
    "`eq` against `lf`, stations held out": ["--labels", "eq,lf", "--group-by", "station"],
    "four classes, events held out": [],
}
# An onset this many seconds from a mark, or from the edge of a gap, belongs to it.
NEAR = 5
DAY = 86_400


def trace(samples: np.ndarray) -> obspy.Trace:
    return obspy.Trace(samples, {"sampling_rate": RATE, "channel": "HHZ"})


def train(step: int = 1) -> seismic.SeismicModel:
    """`eq` against `lf`, on the events that the trigger's design was chosen on."""
    own = [(r["label"], x) for r, x in baker() if is_searched(r) and r["label"] in ("eq", "lf")]
    labels, records = zip(*own[::step], strict=True)
    return seismic.train([trace(samples) for samples in records], labels)


def accuracy() -> Iterator[list[object]]:
    for task, options in TASKS.items():
        command = [*SEISMIC, "evaluate", BAKER / "labels.csv", "--json", *options]
        scores = json.loads(subprocess.check_output(command))
        recalls = [f"{name} {own['recall']:.2f}" for name, own in scores["classes"].items()]
        yield [
            *(task, scores["traces"], scores["balanced_accuracy"], ", ".join(recalls)),
            *(scores["joint"]["events"], scores["joint"]["balanced_accuracy"]),
            f"{scores['unlike_every_class']:.1%}",
        ]


def against_obspy(model: seismic.SeismicModel) -> Iterator[list[object]]:
    for name, records in conditions(searched="--search" in sys.argv).items():
        found, false = sum(
            score(
                record.onsets,
                np.array([e.start for e in seismic.scan(trace(record.samples), model)]),
            )
            for record in records
        )
        yield [name, found, false, max(f for f, wrong in obspy_scores(records) if wrong <= false)]


def swarms(model: seismic.SeismicModel) -> Iterator[list[object]]:
    """Swarms of 40 events of one class, none of which the model learned from."""
    rng = np.random.default_rng(0)
    for label in model.labels:
        pool = [event for event in events(searched=False) if event[0] == label]
        for spacing in 90, 30, 15:
            record = laid(
                [pool[i] for i in rng.permutation(len(pool))[:40]], "MCW", 30, spacing, rng
            )
            found = [
                event.label
                for event in seismic.scan(trace(record.samples), model)
                if score(record.onsets, np.array([event.start]))[0]
            ]
            right, unknown = found.count(label), found.count("unknown")
            yield [
                f"`{label}`, {spacing} s apart",
                len(found),
                right,
                unknown,
                len(found) - right - unknown,
            ]


def steady_noise(model: seismic.SeismicModel) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    frequencies = np.maximum(np.fft.rfftfreq(DAY * RATE, 1 / RATE), 0.05)
    white = rng.normal(size=DAY * RATE)
    days = {
        "pink": lambda: np.fft.irfft(np.fft.rfft(white) / frequencies**0.5),
        "red": lambda: np.fft.irfft(np.fft.rfft(white) / frequencies),
        "1 to 3 Hz": lambda: sosfilt(butter(4, (1, 3), "band", fs=RATE, output="sos"), white),
    }
    for name, make in days.items():
        found = seismic.scan(trace(make()), model)
        yield [name, len(found), sum(event.label != "unknown" for event in found)]


def montserrat(model: seismic.SeismicModel) -> list[object]:
    traces = obspy.read(MONTSERRAT).sort()
    first = traces[0].stats.starttime
    onsets = np.array([event.start - first.timestamp for event in seismic.scan(traces, model)])

    def touched(spans: list) -> str:
        hit = [((onsets > start - NEAR) & (onsets < end + NEAR)).any() for start, end in spans]
        return f"{sum(hit)} of {len(hit)}"

    marks = np.loadtxt(MONTSERRAT.with_name("picks.csv"), delimiter=",", skiprows=1, usecols=(0, 1))
    gaps = [(gap[4] - first, gap[5] - first) for gap in traces.get_gaps()]
    return [len(onsets), touched(marks.tolist()), touched(gaps)]


def speed(model: seismic.SeismicModel) -> Iterator[list[object]]:
    """Montserrat's longest unbroken segment, over and over, at 100 Hz in one file a day."""
    record = max(obspy.read(MONTSERRAT), key=len).resample(100)
    record.data = np.resize(record.data, 100 * DAY).astype(np.int32)
    with tempfile.TemporaryDirectory() as scratch:
        days, path = Path(scratch, "days"), Path(scratch, "baker.model")
        days.mkdir()
        model.save(path)
        for day in range(10):
            record.write(days / f"{day}.mseed", "MSEED", encoding="STEIM2")
            record.stats.starttime += DAY
        for name, records in ("a day", days / "0.mseed"), ("ten days", days):
            yield [f"{name} at 100 Hz", *cost_of([*SEISMIC, "scan", records, "--model", path])]


if __name__ == "__main__":
    if "--speed" in sys.argv:
        print_table(["", "seconds", "peak memory, MB"], speed(train(step=4)))
        sys.exit()
    classes = ["task", "traces", "balanced accuracy", "recall", "events", "from all stations"]
    tables = {
        "trigger": (["120 events", "found", "false triggers", "found by ObsPy"], against_obspy),
        "montserrat": (["rows", "on marked events", "on gaps"], lambda model: [montserrat(model)]),
        "swarms": (["40 events", "found", "right", "unknown", "wrong"], swarms),
        "noise": (["a day of noise", "rows", "with a class"], steady_noise),
        "classes": ([*classes, "unlike every class"], lambda _: accuracy()),
    }
    named = [tables[name] for name in sys.argv[1:] if name != "--search"]
    trained = train()
    for header, rows in named or tables.values():
        print_table(header, rows(trained))
