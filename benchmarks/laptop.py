"""`plosive measure` with its default options on a laptop: beside a busy program, and on all cores.

Each command runs as a user would start it, with no limit on threads in the environment.
"""

import compileall
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from setting import data_folder, print_table, seconds

import plosive
from plosive.batch.processes import usable_cores
from plosive.detection.threads import ONE_THREAD

COMMAND = ("-m", "plosive", "measure")
LIBRARY = ("-c", "import plosive, sys; plosive.measure(sys.argv[1:])")
AS_IT_COMES = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}


def run(*arguments: object, one_thread: bool = False) -> None:
    environment = AS_IT_COMES | ONE_THREAD if one_thread else AS_IT_COMES
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([sys.executable, *map(str, arguments)], check=True, env=environment, **quiet)


def in_turns(one: Callable[[], None], other: Callable[[], None], turns: int) -> list[float]:
    """The median seconds of each. In turns, a slow spell of the machine hits both alike."""
    return np.median([[seconds(one), seconds(other)] for _ in range(turns)], axis=0).tolist()


@contextmanager
def busy_program() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as program:
        try:
            yield
        finally:
            program.kill()


def beside_a_busy_program() -> Iterator[list[object]]:
    words = sorted((data_folder() / "vot-words").glob("*/*.flac"))[:100]
    for name, start in {"the command": COMMAND, "`plosive.measure`": LIBRARY}.items():
        work = partial(run, *start, *words)
        held = partial(work, *("--jobs", 1) * (start is COMMAND), one_thread=True)
        with busy_program():
            ours, theirs = in_turns(work, held, 3)
        yield [name, len(words), f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"]


def on_all_cores() -> Iterator[list[object]]:
    for name, turns in {"vot-words": 1, "librispeech": 2}.items():
        work = partial(run, *COMMAND, data_folder() / name)
        ours, theirs = in_turns(work, partial(work, "--jobs", 1, one_thread=True), turns)
        yield [f"`{name}`", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}×"]


if __name__ == "__main__":
    # As pip does, unless the install is editable.
    compileall.compile_dir(Path(plosive.__file__).parent, quiet=1)
    print_table(
        ["beside one busy program", "files", "default, s", "one thread, s", "times as long"],
        beside_a_busy_program(),
    )
    print_table(
        [f"a folder, on {usable_cores()} cores", "default, s", "`--jobs 1`, s", "speed-up"],
        on_all_cores(),
    )
