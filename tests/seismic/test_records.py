import gzip
import warnings
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from plosive import PlosiveError
from plosive.io.problems import Problems
from plosive.seismic import archive, scanning
from plosive.seismic.archive import Selection
from plosive.seismic.channels import preference
from plosive.seismic.records import RecordFile, find_records, read_headers, read_segments
from plosive.seismic.scanning import Scan

obspy = pytest.importorskip("obspy")

SAMPLES = Path(obspy.__file__).parent / "io"
FORMATS = "ah alsep ascii css cybershake dmx gcf gse2 kinemetrics mseed nied pdas reftek rg16 sac"
FORMATS += " seg2 segy seisan sh wav win y"
RECORD_SAMPLES, RECORD_BYTES = 100, 512
TIMES = [60, 150, 240]


def sample(name):
    folder, _, file = name.partition("/")
    if not (path := SAMPLES / folder / "tests" / "data" / file).exists():
        pytest.skip("this ObsPy has no such test file")
    return path


def records(trace, late=0.0):
    """The bytes of each record. Each starts `late` seconds after the last one's samples end."""
    made = []
    for index, first in enumerate(range(0, len(trace), RECORD_SAMPLES)):
        start = trace.stats.starttime + first * trace.stats.delta + index * late
        part = obspy.Trace(header={**trace.stats, "starttime": start})
        part.data = trace.data[first : first + RECORD_SAMPLES].copy()
        part.write(file := BytesIO(), "MSEED", encoding="STEIM2", reclen=RECORD_BYTES)
        made.append(file.getvalue())
    return made


@pytest.fixture(scope="module")
def trace(ground):
    return ground(300, [(time, "VT") for time in TIMES]).trace()


@pytest.fixture(scope="module")
def sound(trace):
    return records(trace)


@pytest.fixture
def scanned(model, ground):
    """The onsets in a file or a folder, the seconds that were not scanned, and the messages."""

    def scan(path):
        with Problems((messages := []).append) as problems:
            stations = Selection().read(find_records([str(path)], problems), problems)
        scans = list(map(Scan.over(stations, model), stations))
        onsets = [arrival.start - ground.START for own in scans for arrival in own.arrivals]
        messages += [message for own in scans for message in own.problems]
        return onsets, sum(own.seconds_missed for own in scans), " ".join(messages)

    return scan


def stations_in(path):
    return Selection().read([RecordFile(str(path))], Problems(pytest.fail))


@pytest.mark.parametrize(
    ("late", "kept"),
    [(0.008, "whole"), (-0.008, "gzip"), (0.008, "apart"), (0.015, "whole"), (-0.03, "whole")],
)
def test_each_record_keeps_its_time(trace, scanned, tmp_path, late, kept):
    drifting = records(trace, late)
    if kept == "apart":
        for index, record in enumerate(drifting):
            (tmp_path / f"{index}.mseed").write_bytes(record)
    elif kept == "gzip":
        (tmp_path / "a.mseed.gz").write_bytes(gzip.compress(b"".join(drifting)))
    else:
        (tmp_path / "a.mseed").write_bytes(b"".join(drifting))
    onsets, missed, messages = scanned(tmp_path)
    assert onsets == pytest.approx([time + late * time / 2 for time in TIMES], abs=0.08)
    assert (missed, messages) == (0, "")


DAMAGE = {
    "undecodable frames": lambda record: record[:64] + b"\xff" * 448,
    "one wrong difference": lambda record: record[:83] + bytes([record[83] ^ 1]) + record[84:],
    "unknown encoding": lambda record: record[:52] + b"\x63" + record[53:],
    "no header": lambda record: b"\xee" * 64 + record[64:],
    "zeros": lambda _: bytes(RECORD_BYTES),
    "cut short": lambda record: record[:301],
}


@pytest.mark.parametrize("index", [0, 50])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_record_is_a_gap(sound, scanned, tmp_path, damage, index):
    damaged = [*sound[:index], DAMAGE[damage](sound[index]), *sound[index + 1 :]]
    (tmp_path / "a").write_bytes(b"".join(damaged))
    onsets, missed, messages = scanned(tmp_path)
    assert onsets == pytest.approx(TIMES, abs=0.1)
    assert missed == pytest.approx(2) or (index, missed) == (0, 0)
    assert "a: damaged in part" in messages


@pytest.mark.parametrize("extra", [bytes(1000), b"\n", b"000151" + b" " * 506])
def test_padding_and_oddities_of_a_header_are_no_damage(sound, scanned, tmp_path, extra):
    miscounted = [record[:39] + b"\x05" + record[40:] for record in sound]
    (tmp_path / "a").write_bytes(b"".join(miscounted) + extra)
    assert scanned(tmp_path) == (pytest.approx(TIMES, abs=0.1), 0, "")


def test_a_recorder_that_writes_no_check_values_is_still_read(sound, scanned, tmp_path):
    (tmp_path / "a").write_bytes(b"".join(own[:72] + b"\x7f" * 4 + own[76:] for own in sound))
    onsets, _, messages = scanned(tmp_path)
    assert onsets == pytest.approx(TIMES, abs=0.1)
    assert "integrity check" in messages


def test_two_different_records_of_one_time_are_named(ground, trace, scanned, tmp_path):
    ground.save(tmp_path / "a.mseed", trace)
    ground.save(tmp_path / "copy.mseed", trace.slice(trace.stats.starttime + 100))
    assert not scanned(tmp_path)[2]
    ground.save(tmp_path / "other.mseed", ground(50, seed=1).trace(start=20))
    assert "two different records of the time from 2020-01-01T00:00:20" in scanned(tmp_path)[2]


@pytest.mark.parametrize(
    ("module", "step"),
    [(archive, "read_headers"), (archive, "live_parts"), (scanning, "onsets_in")],
)
def test_a_fault_of_ours_in_one_file_spares_the_others(
    ground, scanned, tmp_path, monkeypatch, module, step
):
    for hour in range(3):
        ground.save(tmp_path / f"{hour}.mseed", ground(100, [(50, "VT")]).trace(start=3600 * hour))
    working, calls = getattr(module, step), []

    def failing(*arguments):
        calls.append(arguments)
        return [][0] if len(calls) == 2 else working(*arguments)

    monkeypatch.setattr(module, step, failing)
    onsets, _, messages = scanned(tmp_path)
    assert onsets == pytest.approx([50, 7250], abs=0.1)
    assert "1.mseed: a fault in plosive" in messages


@pytest.mark.parametrize("folder", FORMATS.split())
def test_obspys_own_files_give_all_their_samples_or_a_message(folder):
    compared = 0
    for path in sorted(filter(Path.is_file, sample(f"{folder}/").rglob("*"))):
        problems, ours = Problems(), []
        with warnings.catch_warnings(action="ignore"):
            try:
                headers = read_headers(RecordFile(str(path)), problems)
            except PlosiveError:
                continue
            for header in {header.channel: header for header in headers}.values():
                own = [other for other in headers if other.channel == header.channel]
                span = min(h.start for h in own), max(h.end for h in own)
                ours += read_segments(header, *span, problems)
            if problems.count:
                assert path.name in ("brokenlastrecord.mseed", "infinite-loop.mseed")
                continue
            theirs = obspy.read(str(path), round_sampling_interval=False)
        expected = [
            (round(t.stats.starttime.timestamp, 5), round(t.stats.sampling_rate, 5), len(t))
            for t in theirs
            if len(t) and t.stats.sampling_rate and t.data.dtype.kind != "S"
        ]
        found = [(round(s.start, 5), round(s.sample_rate, 5), len(s.samples)) for s in ours]
        assert sum(count for *_, count in found) == sum(count for *_, count in expected), path
        assert min(found, default=[0])[:2] == min(expected, default=[0])[:2], path
        if folder == "mseed":
            assert {segment.channel for segment in ours} <= {trace.id for trace in theirs}
        compared += 1
    assert compared


def test_each_channel_of_win_and_each_geophone_of_seg2_is_a_station():
    assert [str(own) for own in stations_in(sample("win/10030302.00"))] == [".a100", ".a101"]
    assert len(stations_in(sample("seg2/20130107_103041000.CET.3c.cont.0.seg2.gz"))) == 3


def test_minutes_that_a_win_file_lacks_are_a_gap(tmp_path):
    minutes = [sample(f"win/10030302.0{minute}").read_bytes() for minute in (0, 2)]
    (tmp_path / "a.win").write_bytes(b"".join(minutes))
    station = stations_in(tmp_path / "a.win")[0]
    parts = list(station.channels[0].read(-np.inf, np.inf, Problems(pytest.fail)))
    assert [(own.start - station.start, len(own.samples)) for own in parts] == [
        (0, 6000),
        (120, 6000),
    ]


def test_a_reftek_file_that_lacks_a_packet_is_named(tmp_path):
    packets = sample("reftek/225051000_00008656").read_bytes()
    (tmp_path / "a").write_bytes(packets[:5120] + packets[6144:])
    with Problems((messages := []).append) as problems:
        assert read_headers(RecordFile(str(tmp_path / "a")), problems)
    assert "damaged in part" in messages[0]


@pytest.mark.parametrize("codes", [["S Z", "SLZ", "A Z"], ["HHZ", "SBZ", "SLZ", "HNZ"]])
def test_low_gain_comes_after_a_source_that_is_not_stated(codes):
    channels = [f".A..{code}" for code in codes]
    assert all(preference(a) < preference(b) for a, b in pairwise(channels))
