"""The speed of detection against pocketsphinx's phone loop and against Python's own start-up.

--long adds the time and memory for a recording of over an hour.
"""

import os

# Before NumPy loads: every comparison is of one core with one core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import compileall
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from alignment import Pocketsphinx, english, timit_sentences
from setting import cost_of, print_table, seconds, timit

import plosive
from plosive.io.audio import read_audio
from plosive.paper.phone_loop import PhoneLoop

RATE = 16_000
PLOSIVE = [shutil.which("plosive", path=Path(sys.executable).parent)]


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def throughput(sentences: list[np.ndarray]) -> Iterator[list[object]]:
    """Each is given the same sentences, one at a time, with its models loaded."""
    duration = sum(map(len, sentences)) / RATE
    loop = PhoneLoop()
    peer = seconds(lambda: [loop.decode(samples) for samples in sentences])
    yield ["pocketsphinx's phone loop", f"{duration / peer:,.0f}×", "1×"]
    works = {
        "`detect`": plosive.detect,
        "`detect --events all`": partial(plosive.detect, events="all"),
        "`measure`": plosive.measure,
    }
    # In turns, so that a slow spell of the machine hits all alike.
    turns = [
        [seconds(lambda w=w: [w(s, sample_rate=RATE) for s in sentences]) for w in works.values()]
        for _ in range(7)
    ]
    for name, ours in zip(works, np.min(turns, axis=0), strict=True):
        yield [name, f"{duration / ours:,.0f}×", f"{peer / ours:.1f}×"]


def pauses(sentences: list[np.ndarray]) -> Iterator[list[object]]:
    """A minute of running speech, and one in which half a second of every two is speech."""
    speech = np.concatenate(sentences)[: 60 * RATE]
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(speech)).astype(speech.dtype)
    sparse = np.where(np.arange(len(speech)) % (2 * RATE) < RATE // 2, speech, hiss)
    for name, samples in {"running speech": speech, "three quarters pauses": sparse}.items():
        took = seconds(partial(plosive.measure, samples, sample_rate=RATE), 5)
        yield [f"`measure` on a minute: {name}", f"{60 / took:,.0f}×"]


def aligning() -> Iterator[list[object]]:
    """Each is given the same sentences and their words, and finds the phones."""
    sentences = [(samples, words) for _, samples, words, _ in timit_sentences()]
    duration, peer = sum(len(samples) for samples, _ in sentences) / RATE, Pocketsphinx()
    works = {
        "pocketsphinx's aligner": lambda samples, words: peer(samples, english(words)),
        "`align`": lambda samples, words: plosive.align(
            samples, sample_rate=RATE, text=" ".join(words), language="en"
        ),
    }
    turns = [
        [seconds(lambda w=w: [w(*own) for own in sentences]) for w in works.values()]
        for _ in range(2)
    ]
    times = np.min(turns, axis=0)
    for name, own in zip(works, times, strict=True):
        yield [name, f"{duration / own:,.0f}×", f"{times[0] / own:.1f}×"]


def start_up(speech: np.ndarray, folder: Path) -> Iterator[list[object]]:
    # As pip does, unless the install is editable.
    compileall.compile_dir(Path(plosive.__file__).parent, quiet=1)
    path = folder / "short.wav"
    soundfile.write(path, speech[: 3 * RATE], RATE)
    imports = seconds(partial(run, sys.executable, "-c", "import numpy, soundfile"), 15)
    yield ['`python -c "import numpy, soundfile"`', imports, "1×"]
    for command in ("detect", "measure"):
        ours = seconds(partial(run, *PLOSIVE, command, path), 15)
        yield [f"`plosive {command}` on 3 s", ours, f"{ours / imports:.1f}×"]


def long_files(folder: Path) -> Iterator[list[object]]:
    """The sentences as one recording, once and many times over, with a text that has no times."""
    sentences, path = list(timit_sentences()), folder / "long.wav"
    speech = np.concatenate([samples for _, samples, _, _ in sentences])
    text = "".join(f"{' '.join(words)}\n" for _, _, words, _ in sentences)
    for rounds in (1, 10):
        soundfile.write(path, np.tile(speech, rounds), RATE)
        path.with_suffix(".txt").write_text(text * rounds, "utf-8")
        for command in ("detect", "measure --align --language en"):
            name = f"`{command}` on {rounds * len(speech) / RATE / 60:.0f} min"
            yield [name, *cost_of([*PLOSIVE, *command.split(), path])]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    recordings = [read_audio(utterance.audio)[0] for utterance in timit()]
    joined = np.concatenate(recordings)
    print_table(["", "against real time", "against the phone loop"], throughput(recordings))
    print_table(["", "against real time"], pauses(recordings))
    print_table(["", "against real time", "against pocketsphinx"], aligning())
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["", "seconds", "against the imports"], start_up(joined, Path(scratch)))
        if "--long" in sys.argv:
            print_table(["", "seconds", "peak memory, MB"], long_files(Path(scratch)))
