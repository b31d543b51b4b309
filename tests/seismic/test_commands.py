import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

from plosive.seismic.training import Examples, split

obspy = pytest.importorskip("obspy")

START = obspy.UTCDateTime(2020, 1, 1)
# Each class rings at its own frequencies in Hz, and dies away over its own seconds.
CLASSES = {"LP": (1.5, 3, 6), "VT": (6, 14, 2)}


def record(seconds, events, rng, *, rate=50.0, start=START, channel="XX.A..HHZ"):
    time = np.arange(round(seconds * rate)) / rate
    samples = rng.normal(0, 10, len(time))
    for onset, label in events:
        low, high, decay = CLASSES[label]
        phases = 2 * np.pi * (np.outer(time, rng.uniform(low, high, 12)) + rng.random(12))
        envelope = np.exp(-np.maximum(time - onset, 0) / decay) * (time > onset)
        samples += rng.uniform(60, 200) * envelope * np.sin(phases).sum(axis=1)
    trace = obspy.Trace(samples.astype(np.int32), {"sampling_rate": rate, "starttime": start})
    trace.id = channel
    return trace


def save(path, *traces):
    obspy.Stream(list(traces)).write(str(path), "MSEED", encoding="INT32")
    return path


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def onsets(found):
    return [obspy.UTCDateTime(row["start"]) - START for row in found]


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    """A folder for each class, and a table of the same files."""
    root, rng = tmp_path_factory.mktemp("volcano"), np.random.default_rng(0)
    lines = ["file,label"]
    for index in range(48):
        label, channel = list(CLASSES)[index % 2], f"XX.S{index % 3}..HHZ"
        (root / "events" / label).mkdir(parents=True, exist_ok=True)
        events = [(rng.uniform(5, 12), label)]
        trace = record(45, events, rng, start=START + 3600 * index, channel=channel)
        save(root / "events" / label / f"{index}.mseed", trace)
        lines.append(f"events/{label}/{index}.mseed,{label}")
    (root / "catalogue.csv").write_text("\n".join(lines))
    return root


@pytest.fixture(scope="module")
def model(run, catalogue):
    result = run("seismic", "train", catalogue / "events", "-o", catalogue / "volcano.model")
    assert "24 LP, 24 VT" in result.stderr
    return catalogue / "volcano.model"


def test_cross_validation_beside_guessing(run, catalogue, tmp_path):
    options = ("--group-by", "station", "--json", "--plot", tmp_path / "a.svg")
    scores = json.loads(run("seismic", "evaluate", catalogue / "catalogue.csv", *options).stdout)
    assert scores["folds"] == 3
    assert scores["balanced_accuracy"] > 0.95
    assert scores["largest_class"]["balanced_accuracy"] == 0.5
    assert "Held out by station" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_held_out_stations_events_are_trained_on_at_no_other_station():
    events, stations = np.array(list("112345678")), np.array(list("ABAAABBBC"))
    examples = Examples(None, np.zeros((9, 1)), np.array(list("xxyxyxyxy")), events, stations)
    for training, test in split(examples, by_station=True):
        assert len(set(stations[test])) == 1
        assert not set(events[training]) & set(events[test])


def test_one_bad_record_is_reported_and_the_others_are_classified(run, model, tmp_path):
    rng = np.random.default_rng(1)
    record(50, [(8, "VT")], rng, rate=100).write(str(tmp_path / "a.sac"), "SAC")
    components = [record(50, [(8, "LP")], rng, channel=f"XX.B..HH{axis}") for axis in "ZNE"]
    save(tmp_path / "b.mseed", *components)
    dead = record(50, [], rng)
    dead.data[:] = 7
    result = run("seismic", "classify", save(tmp_path / "c.mseed", dead).parent, "--model", model)
    assert [(row["channel"], row["label"]) for row in rows(result)] == [
        ("HHZ", "VT"),
        ("HHZ", "LP"),
    ]
    assert result.returncode == 1
    assert "c.mseed: XX.A..HHZ is dead" in result.stderr


def test_a_scan_finds_the_events_and_not_the_gaps(run, model, tmp_path):
    events = [(60, "VT"), (250, "LP"), (520, "VT")]
    whole = record(600, events, np.random.default_rng(2), rate=75.19)
    whole.data[round(400 * 75.19) : round(410 * 75.19)] = -(2**31)
    late = whole.slice(START + 170).copy()
    late.data[late.data > -(2**31)] += 50_000
    path = save(tmp_path / "day.mseed", whole.slice(START, START + 150), late)
    found = rows(run("seismic", "scan", path, "--model", model))
    assert [row["label"] for row in found] == ["VT", "LP", "VT"]
    assert onsets(found) == pytest.approx([60, 250, 520], abs=0.5)

    outputs = ("-o", tmp_path / "a.xml", "--plot", tmp_path / "a.png", "--threshold", "0.99999")
    assert run("seismic", "scan", path, "--model", model, *outputs).returncode == 0
    from obspy.io.quakeml.core import _validate

    assert _validate(str(tmp_path / "a.xml"))
    described = [e.event_descriptions[0].text for e in obspy.read_events(str(tmp_path / "a.xml"))]
    assert described == ["unknown"] * 3


def test_an_event_across_two_files_is_one_event(run, model, tmp_path):
    whole = record(300, [(148, "LP")], np.random.default_rng(3))
    save(tmp_path / "1.mseed", whole.slice(START, START + 149.98))
    save(tmp_path / "2.mseed", whole.slice(START + 150))
    (row,) = rows(run("seismic", "scan", tmp_path, "--model", model))
    assert (row["label"], row["note"]) == ("LP", "")


def test_an_ambiguous_date_is_named(run, tmp_path):
    (tmp_path / "c.csv").write_text("File;Label;Start\na.mseed;LP;01/02/2020 10:00:00\n")
    result = run("seismic", "train", tmp_path / "c.csv", "-o", tmp_path / "m")
    assert "'01/02/2020 10:00:00' is not a clear time" in result.stderr


def test_without_obspy_one_line_says_how_to_install_it(tmp_path):
    script = "import sys; sys.modules['obspy'] = None; from plosive.cli import main; main()"
    command = [sys.executable, "-c", script, "seismic", "evaluate", str(tmp_path)]
    (line,) = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert "plosive[seismic]" in line


def test_mount_baker(run, data):
    catalogue = data / "seismic-baker" / "labels.csv"
    result = run("seismic", "evaluate", catalogue, "--labels", "eq,lf", "--json")
    assert json.loads(result.stdout)["balanced_accuracy"] >= 0.96


def test_montserrats_marked_events_trigger_and_its_gaps_do_not(run, model, data):
    path = data / "seismic-montserrat" / "MV.MBGA.SBZ.D.1997.003"
    traces = obspy.read(str(path)).sort()
    times = np.array(onsets(rows(run("seismic", "scan", path, "--model", model))))
    first = traces[0].stats.starttime - START
    for start, _ in np.loadtxt(
        path.with_name("picks.csv"), delimiter=",", skiprows=1, usecols=(0, 1)
    ):
        assert abs(times - first - start).min() < 10
    assert len(traces.get_gaps()) == 3
    for *_, begins, ends, _, _ in traces.get_gaps():
        assert not ((times > begins - START - 2) & (times < ends - START + 10)).any()
