import errno
import os

import pytest

from plosive._errors import PlosiveError, UsageError
from plosive.io.atomic import refuse_overwrite, writing_text


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), PlosiveError)],
)
def test_a_fault_leaves_the_old_file_and_nothing_else(tmp_path, fault, raised):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(raised), writing_text(path) as file:
        file.write("half")
        raise fault
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.csv", "old")]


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
        refuse_overwrite(tmp_path / "sub/../a.wav", [tmp_path / "gone.wav", tmp_path / "a.wav"])
