"""However recordings and label files come and go, each recording is measured or named."""

import shutil
import warnings

import pytest
import soundfile
import typer
from hypothesis import example, given, settings
from hypothesis import strategies as st

from plosive.batch.jobs import MeasureJob
from plosive.cli.batch import Batch, choose_destination
from plosive.io.delimited import read_delimited
from plosive.studies.options import MeasureOptions

STEMS = st.sampled_from(["a", "b", "s2/a"])
SUFFIXES = st.sampled_from([".wav", ".TextGrid"])
STEPS = st.one_of(
    st.tuples(st.just("record"), STEMS, st.integers(0, 2)),
    st.tuples(st.just("mark"), STEMS, STEMS),
    st.tuples(st.just("rename"), STEMS, STEMS, SUFFIXES),
    st.tuples(st.sampled_from(["remove", "damage"]), STEMS, SUFFIXES),
)


def measure(paths, output, format=None):
    """What the command does. Returns its complaints."""
    complaints = []
    with warnings.catch_warnings(action="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("plosive.cli.batch.complain", complaints.append)
        try:
            with Batch(paths) as batch:
                batch.find_labels(None)
                batch.deliver(MeasureJob(MeasureOptions()), choose_destination(str(output), format))
        except typer.Exit:
            assert complaints
    return " ".join(complaints)


@pytest.fixture(scope="module")
def takes(tmp_path_factory, speech):
    """Three short recordings, two of them equally long, each with our TextGrid."""
    folder, (samples, rate) = tmp_path_factory.mktemp("takes"), speech
    for number, (start, end) in enumerate([(0.2, 0.8), (2.2, 2.8), (1.8, 2.6)]):
        soundfile.write(
            folder / f"{number}.wav", samples[int(start * rate) : int(end * rate)], rate
        )
    assert not measure([folder], folder, "textgrid")
    return folder


@settings(max_examples=30)
@given(steps=st.lists(STEPS, max_size=6))
@example(steps=[("mark", "a", "b"), ("record", "a", 2)])
def test_every_recording_is_measured_or_named(tmp_path_factory, takes, steps):
    root = tmp_path_factory.mktemp("corpus")
    (root / "s2").mkdir()
    held = {}
    for action, stem, *rest in [("record", "a", 0), ("record", "kept", 1), *steps]:
        if action == "record":
            shutil.copy(takes / f"{rest[0]}.wav", root / f"{stem}.wav")
            held[stem] = rest[0]
        elif action == "mark":
            shutil.copy(takes / f"{held.get(stem, 0)}.TextGrid", root / f"{rest[0]}.TextGrid")
        elif (path := root / f"{stem}{rest[-1]}").exists():
            if action == "rename":
                path.replace(root / f"{rest[0]}{rest[-1]}")
            elif action == "remove":
                path.unlink()
            else:
                path.write_bytes(path.read_bytes()[:30])

    complaints = measure([root], root / "stops.csv")
    measured = {row.cells[0] for row in read_delimited(root / "stops.csv").rows}
    assert str(root / "kept.wav") in measured
    for path in root.rglob("*.wav"):
        is_named = str(path.with_suffix("")) + "." in complaints
        assert (str(path) in measured) != is_named
    assert "a fault in plosive" not in complaints
