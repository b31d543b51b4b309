"""The main figures of the bundled models, with searching and confirming speakers apart.

--search leaves out the speakers who only confirm. --speed adds the speed against the phone loop.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from setting import german, is_searched, pooled_f1, print_table, timit
from stops import changed_scores, scores_of, with_noise
from words import word_rows

import plosive

GROUPS = (lambda speaker: True, is_searched, lambda speaker: not is_searched(speaker))


def sentence_rows() -> Iterator[list[object]]:
    scores = plosive.evaluate([u.audio for u in timit()], events="stop,vowel,nasal,fricative")
    named = {
        "`timit-sample`: bursts, F1": scores.pop("stop"),
        "`timit-sample`: the same in noise at 20 dB": changed_scores(timit(), with_noise),
        "`bursts-german`: F1": scores_of(german()),
        **{f"`timit-sample`: {event}, F1": own for event, own in scores.items()},
    }
    for name, own in named.items():
        yield [name, *(pooled_f1(own, group) for group in GROUPS)]


if __name__ == "__main__":
    print_table(["", "all", "searching", "confirming"], [*word_rows(), *sentence_rows()])
    if "--speed" in sys.argv:
        # In a process of its own, which is limited to one thread before NumPy loads.
        subprocess.run([sys.executable, Path(__file__).with_name("speed.py")], check=True)
