import numpy as np
import pytest

from plosive import seismic
from plosive.io.problems import InputWarning
from plosive.seismic.segments import FILL_VALUE

obspy = pytest.importorskip("obspy")

SWARM = 100 + 10 * np.arange(30)


def labels(arrivals):
    return [arrival.label for arrival in arrivals]


@pytest.mark.parametrize("label", ["LP", "VT"])
@pytest.mark.parametrize("identical", [False, True])
def test_each_event_of_a_swarm_gets_a_row_and_its_class(ground, scan, label, identical):
    record = ground(500)
    for onset in SWARM:
        if identical:
            record.rng = np.random.default_rng(1)
        record.event(onset, label, 600)
    arrivals, onsets = scan(record.trace())
    assert sum(abs(onsets - onset).min() < 1 for onset in SWARM) >= 27
    assert len(arrivals) <= 30
    assert labels(arrivals).count(label) >= 24
    assert not any(arrival.sustained for arrival in arrivals)


def test_faint_events_are_found_in_a_dense_swarm(ground, scan):
    record, swarm = ground(500), 100 + 12 * np.arange(25)
    for onset in swarm:
        after = record.time - onset
        record.samples += 20 * record.band(2, 20) * np.exp(-abs(after) / 6) * (after > 0)
    _, onsets = scan(record.trace())
    assert len(onsets) >= 13
    assert all(abs(swarm - onset).min() < 1.5 for onset in onsets)


def test_an_event_on_the_coda_of_a_larger_one_gets_a_row(ground, scan):
    arrivals, onsets = scan(ground(200, [(60, "LP", 3000), (72, "VT", 600)]).trace())
    assert onsets == pytest.approx([60, 72], abs=0.3)
    assert arrivals[0].end <= arrivals[1].start


def test_an_s_wave_is_no_new_event_but_a_far_larger_arrival_is(ground, scan):
    record = ground(300, [(200, "VT", 25), (206, "LP", 5000)])
    for onset, size, band in (60, 200, (4, 14)), (66, 400, (2, 7)):
        after = record.time - onset
        record.samples += size * record.band(*band) * np.exp(-abs(after) / 8) * (after > 0)
    assert scan(record.trace())[1] == pytest.approx([60, 200, 206], abs=0.5)


@pytest.mark.xfail(strict=True, reason="Three of the twelve later arrivals get a row.")
def test_a_late_s_wave_and_a_bump_in_the_coda_belong_to_their_event(ground, scan):
    onsets = 100 * np.arange(1, 7)
    record = ground(720)
    for onset in onsets:
        for delay, size, band in (0, 100, (2, 16)), (16, 200, (1.5, 7)), (27, 60, (1.5, 5)):
            after = record.time - onset - delay
            record.samples += size * record.band(*band) * np.exp(-abs(after) / 12) * (after > 0)
    assert scan(record.trace())[1] == pytest.approx(onsets, abs=0.3)


def test_a_higher_ratio_leaves_out_the_fainter_events(ground, scan):
    trace = ground(300, [(100, "VT", 40), (200, "VT", 2000)]).trace()
    assert scan(trace)[1] == pytest.approx([100, 200], abs=0.3)
    assert scan(trace, ratio=30)[1] == pytest.approx([200], abs=0.3)


def test_an_event_that_swells_slowly_is_found(ground, scan):
    record = ground(300)
    record.samples += 35 * record.band(2, 12) * np.interp(record.time, [100, 125, 150], [0, 1, 0])
    (onset,) = scan(record.trace())[1]
    assert 100 < onset < 115


@pytest.mark.parametrize("ramp", [0.01, 60])
def test_tremor_has_its_true_length_and_the_events_in_it_have_rows(ground, scan, ramp):
    record = ground(1800, [(690, "VT", 2000), (900, "VT", 2000)])
    record.tremor(600, 1200, ramp)
    (tremor, *events), onsets = scan(record.trace())
    assert onsets == pytest.approx([600, 690, 900], abs=0.5 + ramp / 6)
    assert tremor.end - ground.START == pytest.approx(1200, abs=5)
    assert tremor.note.startswith("sustained")
    assert tremor.label == "unknown"
    assert 1 < tremor.dominant_hz < 4
    assert labels(events) == ["VT", "VT"]


def test_tremor_is_one_row_across_hours_and_gaps(ground, scan):
    record = ground(8000)
    record.tremor(1000, 7000)
    record.samples[3000 * 50 : 3030 * 50] = 0
    (tremor,), onsets = scan(record.trace())
    assert [*onsets, tremor.end - ground.START] == pytest.approx([1000, 7000], abs=5)


def test_a_long_coda_is_no_tremor(ground, scan):
    record = ground(700)
    after = record.time - 100
    record.samples += 1e4 * record.band(1, 10) * np.exp(-abs(after) / 30) * (after > 0)
    (arrival,), _ = scan(record.trace())
    assert not arrival.sustained
    assert arrival.end - arrival.start > 180


def test_events_3_s_into_a_record_and_after_a_gap_are_found_and_gaps_are_not(ground, scan):
    record = ground(400, [(3, "VT"), (123, "LP"), (333, "VT")], rate=75.19)
    record.samples += 3000 * record.band(0.1, 0.3) + 50_000 * (record.time > 110)
    for start, end, filler in (100, 120, FILL_VALUE), (220, 222, 0), (300, 330, 50_000):
        record.samples[(record.time > start) & (record.time < end)] = filler
    arrivals, onsets = scan(record.trace())
    assert onsets == pytest.approx([3, 123, 333], abs=0.4)
    assert labels(arrivals) == ["VT", "LP", "VT"]


def test_missing_samples_are_bridged(ground, scan):
    times = 90 + 100 * np.arange(17)
    trace = ground(1800, [(time, "VT") for time in times]).trace()
    trace.data = np.ma.masked_where(np.arange(len(trace)) % 3000 == 600, trace.data)
    arrivals, onsets = scan(*trace.split())
    assert onsets == pytest.approx(times, abs=0.3)
    assert {(arrival.label, arrival.note) for arrival in arrivals} == {("VT", "")}


def test_bridges_do_not_trigger_in_a_smooth_signal_or_where_they_hide_a_step(ground, scan):
    record = ground(900)
    record.samples += 200 * record.band(1, 4) + 60 * (record.time // 30 % 2)
    trace = record.trace()
    trace.data = np.ma.masked_where(np.arange(len(trace)) % 1500 < 8, trace.data)
    assert scan(trace)[0] == []


@pytest.mark.parametrize("seed", range(4))
def test_clipped_events_are_found_and_noted(ground, scan, seed):
    times = 100 * np.arange(1, 11)
    record = ground(1100, [(time, "LP", 30_000) for time in times], seed=seed)
    record.samples[100 * 50 + 20 : 101 * 50 + 20] = 2047
    record.samples = record.samples.clip(-2048, 2047)
    arrivals, onsets = scan(record.trace())
    assert onsets == pytest.approx(times, abs=0.3)
    assert all(arrival.note.startswith("clipped") for arrival in arrivals)


def test_every_event_is_found_once_at_the_edges_of_blocks(ground, scan):
    times = [2099.9, 4200.1, 6299.0, 8400.0]
    assert scan(ground(9000, [(t, "VT") for t in times]).trace())[1] == pytest.approx(
        times, abs=0.3
    )


def test_spikes_steps_and_calibration_signals_get_no_class(ground, scan):
    record = ground(900)
    time, samples = record.time, record.samples
    samples[[100 * 50, 200 * 50]] += 5000, -300
    samples += 3000 * (time > 300)
    samples += 2000 * np.sin(10 * np.pi * time) * (abs(time - 405) < 5)
    samples += 2000 * np.sign(np.sin(2 * np.pi * time)) * (abs(time - 505) < 5)
    samples += 9000 * np.sin(4.5 * (time - 600)) * np.exp(-4.4 * abs(time - 600)) * (time > 600)
    assert labels(scan(record.trace())[0]) == ["unknown"] * 6


def test_noise_gets_no_class(ground, model, scan):
    records = [ground(60, seed=seed) for seed in range(40)]
    assert {seismic.classify(record.trace(), model).label for record in records} == {"unknown"}
    record = ground(4 * 3600)
    record.samples = 1000 * record.band(1, 3)
    assert set(labels(scan(record.trace())[0])) <= {"unknown"}


def test_an_event_unlike_every_class_is_unknown(ground, scan):
    record = ground(200)
    after = record.time - 60
    record.samples += 900 * np.sin(36 * np.pi * after) * np.exp(-abs(after) / 12) * (after > 0)
    (arrival,), _ = scan(record.trace())
    assert (arrival.label, arrival.note) == ("unknown", "unlike every class")


def test_tremor_gets_a_class_if_the_catalogue_has_one_for_it(ground, cut_events):
    records = [ground(70, seed=seed) for seed in range(21)] + [ground(900)]
    for record in records:
        record.tremor(*((8, 70) if len(record.time) < 4000 else (200, 700)))
    *examples, long = (record.trace() for record in records)
    model = seismic.train(cut_events[0] + examples, cut_events[1] + ["TR"] * 21)
    assert [event.label for event in seismic.scan(long, model)] == ["TR"]


def test_amplitude_and_frequencies(ground, scan):
    record = ground(200, [(120, "VT")], rate=100)
    after = record.time - 60
    record.samples += 7000 + 2000 * np.sin(3 * np.pi * after) * np.exp(-abs(after) / 8) * (
        after > 0
    )
    (low, high), _ = scan(record.trace())
    assert low.peak_amplitude == pytest.approx(2000, rel=0.07)
    assert low.dominant_hz == pytest.approx(1.5, abs=0.05)
    assert low.frequency_index < -1.3 < 0 < high.frequency_index
    assert not low.clipped


@pytest.mark.parametrize(
    ("codes", "used"),
    [("EW NS UD", "UD"), ("HNZ HHE HHZ EHZ BDF", "EHZ"), ("EW2 UD2", "UD2"), ("HDF SBZ", "SBZ")],
)
def test_a_station_gives_one_row_for_each_event(ground, scan, codes, used):
    record = ground(300, [(100, "VT"), (200, "VT")])
    arrivals, _ = scan(*(record.trace(f"XX.A..{code}") for code in codes.split()))
    assert [arrival.channel for arrival in arrivals] == [f"XX.A..{used}"] * 2


def test_another_channel_stands_in_where_the_best_is_dead(ground, scan):
    record = ground(600, [(100, "VT"), (300, "VT"), (500, "VT")])
    vertical, north = record.trace(), record.trace("XX.A..HHN")
    vertical.data[250 * 50 : 400 * 50] = 0
    assert [arrival.channel[-1] for arrival in scan(vertical, north)[0]] == ["Z", "N", "Z"]
    vertical.data[:] = 0
    with pytest.warns(InputWarning, match="HHZ is dead"):
        assert len(scan(vertical, north)[0]) == 3


def test_a_swarm_at_three_stations_is_joined_event_by_event(ground, model):
    delays = {"A": 0, "B": 1.5, "C": 3}
    # The first event is too small for all but one station.
    traces = [
        ground(250, [(t + delay, "VT") for t in SWARM[name != "B" : 8]]).trace(f"XX.{name}..HHZ")
        for name, delay in delays.items()
    ]
    before = [trace.copy() for trace in traces]
    events = seismic.scan(obspy.Stream(traces), model)
    assert [len(event.arrivals) for event in events] == [1] + [3] * 7
    assert {event.label for event in events} == {"VT"}
    assert len({event.name for event in events}) == 8
    assert seismic.scan(obspy.Stream(traces), model, min_stations=2) == events[1:]
    assert traces == before


def test_an_events_class_comes_from_all_its_stations(ground, model):
    traces = [
        ground(50, [(8, label)]).trace(f"XX.{name}..HHZ")
        for name, label in zip("ABCDE", ["LP", "VT", "VT", "VT", "VT"], strict=True)
    ]
    event = seismic.classify(obspy.Stream(traces), model)
    assert (event.label, sorted(labels(event.arrivals))) == ("VT", ["LP"] + ["VT"] * 4)


def test_montserrats_marked_events_trigger_and_its_gaps_do_not(model, data):
    path = data / "seismic-montserrat" / "MV.MBGA.SBZ.D.1997.003"
    traces = obspy.read(str(path)).sort()
    times = np.array([event.start for event in seismic.scan(traces, model)])
    for start in np.loadtxt(path.with_name("picks.csv"), delimiter=",", skiprows=1, usecols=0):
        assert abs(times - traces[0].stats.starttime.timestamp - start).min() < 10
    assert len(traces.get_gaps()) == 3
    for *_, begins, ends, _, _ in traces.get_gaps():
        # Real events come 7 s after two of the gaps.
        assert not ((times > begins.timestamp - 5) & (times < ends.timestamp + 5)).any()
