from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from plosive._errors import PlosiveError
from plosive.io.audio import open_audio
from plosive.io.fingerprint import take_fingerprint
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.files import ChangedOnDisk, check_fit, read_marks
from plosive.marks.marked import Edges, MarkedStop, marked_vots
from plosive.marks.tiers import Marks, with_marks

MINE = Tier("mine", (Mark(0, 0.5, ""), Mark(0.5, 1.5, 'say "tü"'), Mark(1.5, 3.5, "")))


def measured(number, burst, onset, **more):
    return MarkedStop(
        number=number, burst=burst, voicing_onset=onset, measured=(burst, onset), **more
    )


EDGES = {"edges": Edges(0.39, 0.62), "measured_edges": Edges(0.39, 0.62)}
STOPS = (
    measured(
        2, 0.456, 0.5131, confidence=0.9, phone="t\\^h", word='"é"', speaker="A", note="n", **EDGES
    ),
    measured(1, 1.155, 1.1, confidence=0.2),
    measured(3, 1.899, None),
    measured(4, None, None, start=2.2, end=2.3, phone="k"),
)


@pytest.fixture
def path(example, tmp_path):
    with open_audio(example) as audio:
        recording = take_fingerprint(audio, "speech.wav", None, [0.456, 1.155, 1.899])
    grid = with_marks(Annotation((MINE,), 0, 3.5), Marks(STOPS, recording))
    (tmp_path / "a.TextGrid").write_text(format_textgrid(grid), "utf-8")
    return tmp_path / "a.TextGrid"


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def states(path):
    return {stop.number: stop.state for stop in read_marks(path).stops}


def test_every_change_comes_back_from_the_disk_and_from_praat(path):
    grid = read_marks(path)
    assert grid.stops == STOPS
    grid = grid.save(
        grid.stop(2).accept(),
        grid.stop(1).move(1.16, 1.1).exclude(),
        grid.stop(3).move(None),
        grid.stop(4).move(2.25, 2.28),
        MarkedStop(number=5).move(0.5, 0.47),  # It overlaps another.
    )
    assert states(path) == {2: "accepted", 1: "excluded"} | dict.fromkeys((3, 4, 5), "corrected")
    assert read_marks(path).stops == grid.stops
    assert read_marks(path).annotation.tiers[0] == MINE
    parselmouth = pytest.importorskip("parselmouth")
    for form in ("text", "short text", "binary"):
        in_praat = parselmouth.read(str(path))
        parselmouth.praat.call(in_praat, "Convert to Unicode")
        parselmouth.praat.call(in_praat, f"Save as {form} file", str(path))
        assert read_marks(path).marks == grid.marks


def test_undoing_restores_the_file(path):
    before, grid = path.read_bytes(), read_marks(path)
    added = MarkedStop(number=5).move(3.0)
    grid.save(grid.stop(2).exclude(), added).save(grid.stop(2), remove=[5])
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("pos #2", "neg #2", "corrected"),
        ("pos #2", "Prevoiced", "corrected"),
        ("pos #2", "pos", "unchecked"),
        ("pos #2", "pos #2 creaky", "unchecked"),
        ("pos #2", "pos #2 OK", "accepted"),
        ("pos #2", "", "excluded"),
        ("pos #2", "pos #2 excluded", "excluded"),
        ("pos #2", "no burst", "corrected"),
        ("= 0.5131", "= 0.514", "corrected"),
        ("= 0.39", "= 0.4", "corrected"),
    ],
)
def test_edits_in_praat(path, old, new, state):
    edit(path, old, new)
    assert states(path) == dict.fromkeys((1, 3, 4), "unchecked") | {2: state}


def test_praat_itself_edits_every_tier_and_overlaps_stay_apart(path):
    parselmouth = pytest.importorskip("parselmouth")
    call, grid = parselmouth.praat.call, read_marks(path)
    # Its VOT overlaps that of stop 2, and its closure starts at the same instant.
    grid.save(MarkedStop(number=5).move(0.5, 0.55, Edges(0.39, None)))
    praat = parselmouth.read(str(path))
    count = call(praat, "Get number of tiers")
    tier = {call(praat, "Get tier name", n): n for n in range(1, count + 1)}
    assert {"plosive-vot (overlap 1)", "plosive-closure (overlap 1)"} < tier.keys()
    call(praat, "Remove right boundary", tier["plosive-vot (overlap 1)"], 2)
    call(praat, "Insert boundary", tier["plosive-vot (overlap 1)"], 0.56)
    call(praat, "Remove point", tier["plosive-vowel-end"], 1)
    call(praat, "Insert point", tier["plosive-closure"], 1.08, "")
    call(praat, "Insert point", tier["plosive-vowel-end"], 1.3, "")
    call(praat, "Save as text file", str(path))
    for _ in ("from Praat", "saved again"):
        grid = read_marks(path)
        assert (grid.stop(5).voicing_onset, grid.stop(5).edges) == (0.56, Edges(0.39, None))
        assert (grid.stop(2).edges, grid.stop(1).edges) == (Edges(0.39, None), Edges(1.08, 1.3))
        assert states(path) == dict.fromkeys((1, 2, 5), "corrected") | dict.fromkeys(
            (3, 4), "unchecked"
        )
        grid.save()


def test_a_vot_replaces_a_bare_burst_only_if_it_was_drawn_for_it(path):
    read_marks(path).save(MarkedStop(number=5).move(1.91, 1.95))
    assert [stop.burst for stop in read_marks(path).stops[2:4]] == [1.899, 1.91]
    edit(path, "pos #5", "pos")
    assert (read_marks(path).stop(3).burst, len(states(path))) == (1.91, 4)


@pytest.mark.parametrize("label", ["neg", "prevoicing", "mVOT", "minus vot", "-VOT", "VOT-"])
def test_the_usual_labels_of_a_negative_vot(label):
    tier = Tier("vot", (Mark(1, 1.1, label), Mark(2, 2.1, "VOT")))
    assert [mark.burst for mark in marked_vots(Annotation((tier,), 0, 3), "vot")] == [1.1, 2]


def test_an_unknown_label_is_no_positive_vot(path):
    edit(path, "neg #1", "lead")
    with pytest.raises(PlosiveError, match=r"unknown label 'lead' at 1\.100 s"):
        read_marks(path)


def test_a_damaged_record_names_the_remedy(path):
    edit(path, '""measured"": [0.456', '""measured"": [x')
    with pytest.raises(PlosiveError, match="remove the tier"):
        read_marks(path)


def test_what_praat_saved_meanwhile_is_not_overwritten(path):
    grid = read_marks(path)
    edit(path, "pos #2", "neg #2")
    with pytest.raises(ChangedOnDisk):
        grid.save(grid.stop(1).accept())
    assert states(path)[2] == "corrected"


def fit(path, samples, rate, *, name="b.wav", channel=None, **changes):
    soundfile.write(path.parent / name, samples, rate)
    grid = read_marks(path)
    marks = grid.marks._replace(recording=replace(grid.marks.recording, **changes))
    with open_audio(path.parent / name, channel=channel) as audio:
        check_fit(grid.annotation, marks, audio, name, channel)


def test_marks_fit_a_converted_copy(path, speech):
    samples, rate = speech
    fit(path, 0.3 * soxr.resample(samples, rate, 22050), 22050, name="b.flac")
    fit(path, samples, rate, name="b.ogg")


def test_marks_do_not_fit_other_sound(path, speech):
    samples, rate = speech
    with pytest.raises(PlosiveError, match="trimmed"):
        fit(path, samples[rate // 10 :], rate)
    for other in (samples[::-1], np.roll(samples, rate // 50), 0 * samples):
        with pytest.raises(PlosiveError, match="another recording"):
            fit(path, other, rate)
    with pytest.raises(PlosiveError, match="all channels together"):
        fit(path, np.c_[samples, samples[::-1]], rate, channel=2)
