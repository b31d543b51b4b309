import errno
import os
import subprocess
import sys

import pytest

from plosive._errors import PlosiveError, UsageError
from plosive.io.journal import JOURNAL
from plosive.io.outputs import atomically, claim, writing_text


def write(path, text):
    with writing_text(path) as file:
        file.write(text)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), PlosiveError)],
)
def test_a_fault_leaves_the_old_file_and_nothing_else(tmp_path, fault, raised):
    path = tmp_path / "a.csv"
    write(path, "old")
    with pytest.raises(raised), writing_text(path) as file:
        file.write("half")
        raise fault
    assert sorted(p.name for p in tmp_path.iterdir()) == [JOURNAL, "a.csv"]
    assert path.read_text() == "old"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and links")
def test_links_and_pipes_are_written_through(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to(tmp_path / "real")
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        for path in (link, pipe):
            with writing_text(path) as file:
                file.write("new")
        assert reader.read() == (tmp_path / "real").read_text() == "new"
    assert link.is_symlink() and pipe.is_fifo()


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.wav").touch()
    with pytest.raises(UsageError, match="is an input"):
        claim(
            tmp_path / "sub/../a.wav",
            inputs=[tmp_path / "gone.wav", tmp_path / "a.wav"],
            force=True,
        )


def test_only_an_empty_file_or_our_own_unchanged_one_is_replaced(tmp_path):
    path = tmp_path / "a.csv"
    path.touch()
    write(claim(path), "first")
    write(claim(path), "second")
    path.write_text("second, with a column added")
    with pytest.raises(PlosiveError, match=r"has been edited.*--force"):
        claim(path)
    (tmp_path / "b.csv").write_text("second")
    with pytest.raises(PlosiveError, match="not written by plosive"):
        write(tmp_path / "b.csv", "third")
    write(claim(path, force=True), "third")
    assert path.read_text() == "third"


def test_a_file_that_was_saved_during_the_work_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(PlosiveError, match="is kept"), writing_text(claim(path)) as file:
        file.write("ours")
        path.write_text("mine")
    assert (path.read_text(), (tmp_path / "a.new.csv").read_text()) == ("mine", "ours")


def test_a_deleted_journal_is_forgotten(tmp_path):
    write(tmp_path / "a.csv", "ours")
    claim(tmp_path / "a.csv")
    (tmp_path / JOURNAL).unlink()
    write(tmp_path / "b.csv", "ours too")
    claim(tmp_path / "b.csv")
    with pytest.raises(PlosiveError, match="not written by plosive"):
        claim(tmp_path / "a.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(tmp_path, mode):
    path = tmp_path / "a.csv"
    write(path, "first")
    path.chmod(mode)
    write(path, "second")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("second", mode)


def test_a_read_only_result_is_kept_even_by_force(tmp_path):
    write(path := tmp_path / "a.csv", "first")
    path.chmod(0o444)
    with pytest.raises(PlosiveError, match="read-only"):
        claim(path, force=True)
    with pytest.raises(PlosiveError, match="read-only"), atomically(path):
        pass
    assert path.read_text() == "first"


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks a file that is open")
def test_a_file_that_is_open_is_found_first_and_costs_no_result(tmp_path):
    write(path := tmp_path / "a.csv", "first")
    output = claim(path)
    with path.open():
        with pytest.raises(PlosiveError, match="open in another program"):
            claim(path)
        with pytest.raises(PlosiveError, match=r"open in another program.*a\.new\.csv"):
            write(output, "second")
    assert (path.read_text(), (tmp_path / "a.new.csv").read_text()) == ("first", "second")


def test_the_scratch_of_a_killed_run_is_cleared_but_not_that_of_a_live_one(tmp_path):
    script = (
        "import sys; from plosive.io.outputs import writing_text\n"
        "with writing_text(sys.argv[1]): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        claim(tmp_path / "b.csv")
        assert len(list(tmp_path.glob(".*.part.csv"))) == 1
        run.kill()
        run.wait()
    claim(tmp_path / "b.csv")
    assert not list(tmp_path.iterdir())
