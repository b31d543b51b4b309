from datetime import UTC, datetime

import numpy as np
import pytest

from plosive import PlosiveError
from plosive.io.problems import Problems
from plosive.seismic.catalogue import read_catalogue
from plosive.seismic.evaluation import split
from plosive.seismic.examples import Examples
from plosive.seismic.quakeml import LabelSource
from plosive.seismic.times import parse_time

TIME = datetime(2010, 10, 23, 14, 54, 5, 200_000, UTC).timestamp()


def start_of(folder, start, column="start", **options):
    (folder / "c.csv").write_text(f"file;label;{column}\na.mseed;LP;{start}\n")
    return read_catalogue(folder / "c.csv", Problems(), **options)[0].start


@pytest.mark.parametrize(
    "day",
    ["2010-10-23T", "2010/10/23 ", "23.10.2010 ", "10/23/2010 ", "23-OCT-2010 ", "Oct 23, 2010 "],
)
def test_a_date_with_one_meaning_is_read(tmp_path, day):
    assert start_of(tmp_path, f"{day}14:54:05.2").seconds == TIME


@pytest.mark.parametrize("clock", ["2:54:05.2 PM", "17:54:05,2 UTC+03", "09:54:05.2-05:00"])
def test_clocks_and_zones(clock):
    assert parse_time(f"2010-10-23 {clock}") == TIME


@pytest.mark.parametrize(
    "text", ["01/02/2020 10:00:00", "2010-10-23 14:54:05 JST", "2010-10-23 14:54", "14:54:05"]
)
def test_an_unclear_time_is_named(tmp_path, text):
    with pytest.raises(PlosiveError, match=f"'{text}' is not a clear time"):
        start_of(tmp_path, text)


def test_a_spreadsheets_day_numbers_are_never_taken_for_seconds(tmp_path):
    for options in {}, {"has_archive": True}:
        with pytest.raises(PlosiveError, match="count of days"):
            start_of(tmp_path, "40212.9542", **options)
    assert start_of(tmp_path, "40212.9542", "start_s").relative
    assert start_of(tmp_path, "12.5").relative


def test_an_observatorys_quakeml(tmp_path):
    quakeml = pytest.importorskip("obspy.core.event")

    def pick(station, delay, phase):
        stream = quakeml.WaveformStreamID("XX", station)
        return quakeml.Pick(time=TIME + delay, waveform_id=stream, phase_hint=phase)

    def event(kind, comment, picks):
        return quakeml.Event(
            event_type=kind,
            event_descriptions=[quakeml.EventDescription("Mount Baker", "region name")],
            comments=[quakeml.Comment(text=comment)],
            origins=[quakeml.Origin(time=TIME, latitude=48, longitude=-121)],
            picks=picks,
        )

    picks = [pick("A", 2, "Pg"), pick("A", 1, "P"), pick("A", 4, "S"), pick("B", 9, "IAML")]
    events = [event("earthquake", "VT", picks), event("ice quake", "LP", [])]
    path = tmp_path / "c.xml"
    quakeml.Catalog([*events, event("not existing", "VT", picks)]).write(str(path), "QUAKEML")
    entries = read_catalogue(path, Problems(), has_archive=True)
    assert [(e.label, e.station, round(e.start.seconds - TIME)) for e in entries] == [
        ("earthquake", "A", 1),
        ("ice quake", "", 0),
    ]
    entries = read_catalogue(path, Problems(), has_archive=True, label_source=LabelSource.comment)
    assert [entry.label for entry in entries] == ["VT", "LP"]
    with pytest.raises(PlosiveError, match="--archive"):
        read_catalogue(path, Problems())
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(PlosiveError, match="cannot read as QuakeML"):
        read_catalogue(path, Problems(), has_archive=True)


def test_a_held_out_stations_events_are_trained_on_at_no_other_station():
    events, stations = np.array(list("112345678")), np.array(list("ABAAABBBC"))
    examples = Examples(None, [], None, np.array(list("xxyxyxyxy")), events, stations)
    for training, test in split(examples, by_station=True):
        assert len(set(stations[test])) == 1
        assert not set(events[training]) & set(events[test])


def test_no_quakeml_event_is_lost_for_a_value_that_the_standard_lacks(tmp_path):
    pytest.importorskip("obspy")

    def event(kind, time="2010-10-23T14:54:05.2Z"):
        region = "<description><text>Baker</text><type>volcano name</type></description>"
        origin = f"<origin><time><value>{time}</value></time></origin>"
        return f"<event><x:type>extra</x:type><type>{kind}</type>{region}{origin}</event>"

    events = [*map(event, ["volcanic long-period", "quarry_blast", "VT"]), event("VT", "noon")]
    (path := tmp_path / "c.xml").write_text(
        '<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2" xmlns:x="urn:x" '
        'xmlns:q="http://quakeml.org/xmlns/quakeml/1.2">'
        f"<eventParameters>{''.join(events)}</eventParameters></q:quakeml>"
    )
    with Problems((messages := []).append) as problems:
        entries = read_catalogue(path, problems, has_archive=True)
    assert [entry.label for entry in entries] == ["volcanic long-period", "quarry blast", "VT"]
    assert {entry.start.seconds for entry in entries} == {TIME}
    assert len({entry.event for entry in entries}) == 3
    assert "number 4 has the unreadable time 'noon'" in messages[0]
