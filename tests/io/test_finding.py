from pathlib import Path

import pytest

from plosive.io.finding import find_audio


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()

    return make


def test_folders_are_searched_in_depth_and_in_order(tree):
    tree(
        "c/z/a.wav", "c/b/a.WAV", "c/é [1].flac", "c/._a.wav", "c/.git/a.wav", "c/a.txt", "c/b.txt"
    )
    found = find_audio("c")
    assert [f.relative.as_posix() for f in found.files] == ["é [1].flac", "b/a.WAV", "z/a.wav"]
    assert [f.path for f in found.files] == ["c" / f.relative for f in found.files]
    assert (found.problems, found.passed_over) == ([], [Path("c/a.txt"), Path("c/b.txt")])


def test_files_keep_their_spelling_and_order_and_come_once(tree):
    tree("x/b/a.wav", "x/a/a.take2")
    found = find_audio(["./x/b/a.wav", "x/a/a.take2", "x/b"])
    assert [f.name for f in found.files] == ["./x/b/a.wav", "x/a/a.take2"]
    assert [f.relative for f in found.files] == [Path("b/a.wav"), Path("a/a.take2")]


def test_paths_that_give_nothing_are_reported(tree):
    tree("notes/a.txt", "a.wav")
    found = find_audio(["missing.wav", "notes", "a.wav"])
    assert [f.name for f in found.files] == ["a.wav"]
    assert found.problems == [
        "missing.wav: no such file or folder",
        "notes: no audio files in this folder",
    ]


def test_a_converted_copy_stands_for_its_m4a(tree):
    tree("c/new.m4a", "c/done.m4a", "c/done.wav")
    assert [f.relative.name for f in find_audio("c").files] == ["done.wav", "new.m4a"]


def test_linked_folders_are_followed_but_not_in_circles(tree):
    tree("c/a.wav", "elsewhere/b.wav")
    try:
        Path("c/loop").symlink_to(Path("c").resolve(), target_is_directory=True)
        Path("c/more").symlink_to(Path("elsewhere").resolve(), target_is_directory=True)
    except OSError:
        pytest.skip("needs the right to make links")
    if not Path("c/more").is_symlink():
        pytest.skip("Wine reports success, but makes no link")
    assert [f.relative for f in find_audio("c").files] == [Path("a.wav"), Path("more/b.wav")]
