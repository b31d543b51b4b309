"""A seismic model saved in each released format still decides as it did. Never remake these files.

`seismic.expected.csv` holds the onsets that the release found in `record.mseed`, with its answers.
The answers at those onsets are pinned; the trigger is free to improve. The data is synthetic.
"""

import csv
from pathlib import Path

import pytest

from plosive import seismic
from plosive.seismic.filters import resampled
from plosive.seismic.records import stream_headers
from plosive.seismic.times import parse_time
from plosive.seismic.trigger import Trigger
from plosive.seismic.windows import Onset, cut_window

obspy = pytest.importorskip("obspy")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize(
    "folder",
    sorted(p.parent for p in Path(__file__).parent.glob("*/seismic.model")),
    ids=lambda p: p.name,
)
def test_a_released_model_gives_the_same_answers(folder, saved_again, tmp_path):
    model, stream = (
        seismic.load_model(folder / "seismic.model"),
        obspy.read(folder / "record.mseed"),
    )
    if saved_again:
        model.save(tmp_path / "again.model")
        model = seismic.load_model(tmp_path / "again.model")
    expected = list(csv.DictReader((folder / "seismic.expected.csv").read_text().splitlines()))
    record = stream_headers(stream)[0].segment
    for row in expected:
        trigger = Trigger(parse_time(row["start"]), parse_time(row["end"]), energy=1, ratio=100)
        onset = Onset(record, resampled(record, model.windowing.sample_rate), trigger)
        (arrival,) = model.arrivals([cut_window(onset, model.windowing.seconds)], [""])
        assert arrival.label == row["label"]
        assert arrival.probability == pytest.approx(float(row["probability"]), abs=0.001)
    assert [event.label for event in seismic.scan(stream, model)] == ["LP", "VT"]
