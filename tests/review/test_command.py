import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from urllib.request import ProxyHandler, build_opener

import pytest

from plosive.io.model_file import write_model
from plosive.marks.files import read_marks
from plosive.measures.model import load_model
from plosive.review.server import listen

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "plosive", "review", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield process
        finally:
            process.kill()


def ask(process, path, body=None):
    data = body and json.dumps(body).encode()
    with build_opener(ProxyHandler({})).open(process.address + path, data) as response:
        return json.load(response)


def test_a_killed_review_goes_on_and_measures_only_what_is_new(marked, tmp_path):
    audio, grids = shutil.copytree(marked / "s0", tmp_path / "audio"), tmp_path / "grids"
    arguments = (audio, "--tier", "vot", "-o", grids, "--no-browser")
    with started(*arguments) as process:
        tokens = ask(process, "api/corpus")["tokens"]
        assert [token["phone"] for token in tokens] == ["pos"] * 10
        marks = [
            tokens[0][key]
            for key in ("burst", "onset", "closure", "vowelEnd", "noiseStart", "noiseEnd")
        ]
        versions = {"seen": [[*marks, "unchecked"]], "to": [*marks, "excluded"]}
        change = tokens[0] | {"aspect": "marks", **versions}
        ask(process, "api/sync", {"since": 0, "changes": [change]})
    kept = read_marks(grids / "b.TextGrid")
    for suffix in (".wav", ".TextGrid"):
        shutil.copy(marked / "s1" / f"a{suffix}", audio / f"c{suffix}")
    (audio / "broken.wav").write_text("no sound")
    with started(*arguments) as process:
        corpus = ask(process, "api/corpus")
        process.send_signal(signal.SIGINT)
        messages = process.communicate()[1]
    assert [token["state"] for token in corpus["tokens"]] == ["excluded"] + ["unchecked"] * 14
    assert kept.is_current()
    assert read_marks(grids / "a.TextGrid").stops[0].excluded
    assert "broken.wav" in corpus["problems"][0]
    assert "broken.wav" in messages
    assert messages.endswith("15 tokens, 1 excluded, 14 unchecked\n")
    assert process.returncode == 1


def test_it_opens_the_browser_without_giving_it_the_secret(unstarted):
    grid = unstarted.grid("s0/a")
    grid.save(grid.stop(1).accept())
    with started(
        *(unstarted.audio / "s0", "-o", unstarted.grids / "s0", "--remeasure"),
        env=os.environ | {"BROWSER": "echo"},
    ) as process:
        opened = process.stdout.readline().strip()
        assert opened.startswith("http://127.0.0.1:")
        assert opened not in process.address
        with build_opener(ProxyHandler({})).open(opened) as page:
            assert page.url == process.address
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert [stop.word for stop in unstarted.grid("s0/a").stops if stop.word] == ["w0"]


def test_new_recordings_are_measured_with_the_model_of_the_others(marked, tmp_path):
    audio, grids, model = tmp_path / "audio", tmp_path / "grids", tmp_path / "late.model"
    write_model(model, replace(load_model(), burst_shift_ms=9).to_file())
    audio.mkdir()
    for name, options in (("a", ("--model", model)), ("b", ())):
        shutil.copy(marked / "s0/a.wav", audio / f"{name}.wav")
        with started(audio, "-o", grids, "--no-browser", *options) as process:
            process.terminate()
            messages = process.communicate()[1]
    assert "New recordings are measured as the others were" in messages
    assert read_marks(grids / "a.TextGrid").stops == read_marks(grids / "b.TextGrid").stops


def test_bad_arguments_end_it_before_anything_is_written(run, example, tmp_path):
    (tmp_path / "taken").write_text("mine")
    with listen() as listener:
        port = listener.getsockname()[1]
        for arguments, status, cause in (
            ((example, "-o", "grids", "--port", port), 1, f"--port {port}"),
            ((example, "-o", "taken"), 2, "need a folder"),
            (("absent", "-o", "grids"), 1, "absent: no such file"),
        ):
            result = run("review", *arguments, "--no-browser", cwd=tmp_path, timeout=120)
            assert (result.returncode, result.stdout) == (status, "")
            assert cause in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_other_commands_do_not_import_the_server():
    code = (
        "import sys; from plosive.cli.app import build_app; build_app([]);"
        "print({'starlette', 'uvicorn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
