from pathlib import Path

import pytest

from plosive._errors import PlosiveError
from plosive.batch.jobs import DetectJob
from plosive.batch.result_folder import fill_folder, is_due, mirrored_names, origin_of
from plosive.batch.run import Runner
from plosive.io.finding import AudioFile
from plosive.io.journal import JOURNAL
from plosive.io.outputs import Output, writing_text
from plosive.io.results import CSV

NAME = Path("s1/a.TextGrid")


@pytest.fixture
def audio(tmp_path):
    """A recording whose result is in `tmp_path`, made with the settings "old"."""
    path = tmp_path / "a.wav"
    path.write_text("sound")
    write(path, "old", "result")
    return path


def output(audio, settings, force=False):
    return Output(audio.parent / NAME, force, origin_of(audio, settings), audio.parent)


def write(audio, settings, text):
    with writing_text(output(audio, settings)) as file:
        file.write(text)


def needs(audio, settings, force=False):
    return is_due(output(audio, settings, force))


def test_only_what_is_missing_or_stale_is_needed(audio):
    assert not needs(audio, "old")
    assert needs(audio, "new")
    audio.write_text("other sound")
    assert needs(audio, "old")


def test_a_deleted_result_is_needed(audio):
    (audio.parent / NAME).unlink()
    assert needs(audio, "old")


def test_going_back_to_earlier_settings_redoes_the_result(audio):
    write(audio, "new", "newer result")
    assert needs(audio, "old")


def test_a_corrected_result_is_never_replaced(audio):
    (audio.parent / NAME).write_text("corrected")
    assert not needs(audio, "old")
    with pytest.raises(PlosiveError, match="has been edited"):
        needs(audio, "new")


def test_a_file_that_is_not_ours_is_never_replaced(audio):
    (audio.parent / JOURNAL).write_bytes(b'\xff\n3\n["s1/a.Text')
    with pytest.raises(PlosiveError, match="not written by plosive"):
        needs(audio, "old")


def test_the_result_of_another_recording_is_replaced_only_once_that_is_gone(audio):
    other = audio.with_name("b.wav")
    other.write_text("sound")
    with pytest.raises(PlosiveError, match=r"belongs to .*a\.wav"):
        needs(other, "old")
    audio.unlink()
    assert needs(other, "old")


def test_recordings_that_share_a_stem_get_different_names():
    files = [AudioFile(name, Path(name)) for name in ("a.wav", "A.flac", "s/a.wav", "b.1.wav")]
    names = [name.as_posix() for name in mirrored_names(files, ".csv")]
    assert names == ["a.wav.csv", "A.flac.csv", "s/a.csv", "b.1.csv"]


def test_force_replaces_an_edited_result_but_redoes_no_finished_one(audio):
    assert not needs(audio, "old", force=True)
    (audio.parent / NAME).write_text("corrected")
    assert needs(audio, "old", force=True)


def test_a_result_that_cannot_be_written_stops_no_other(tmp_path, example):
    (tmp_path / "s1").write_text("a file where a folder is needed")
    names = {AudioFile(str(example), Path(name)): Path(name) for name in ("s1/a.csv", "b.csv")}
    runner = Runner()
    assert fill_folder(DetectJob(), names, tmp_path, CSV, runner).written == 1
    assert ["a.csv: cannot write" in line for line in runner.problems.take()] == [True]
