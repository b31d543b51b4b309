"""Whether the states of phones are better scored by the bundled head or by SVMs.

The SVMs learn the states that the head gives the frames of LibriSpeech, from its inputs at three
times.
Boundaries and bursts are scored alike for all. Only searching speakers are aligned.
"""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import alignment
import numpy as np
from setting import data_folder, print_table, seconds

from plosive.decoding.aligning import align
from plosive.decoding.phone_classes import STATES
from plosive.decoding.scores import PhoneModel, phone_model
from plosive.decoding.words import Turn
from plosive.detection.representation import Excerpt
from plosive.detection.sliding import delayed
from plosive.io.audio import read_audio
from plosive.speech.audio import Samples
from plosive.svm import SVC, LinearSVC

ROWS, COMPONENTS, TAPS = 30_000, 128, (-3, 0, 3)


@dataclass(frozen=True, eq=False)
class WithSvm(PhoneModel):
    """`slope` turns the decisions of `svm`, on the `axes` of the inputs, into logits."""

    svm: Any = None
    axes: Any = None
    slope: float = 1.0

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        logits = super().logits(inputs)
        logits[:, :STATES] = -50
        logits[:, self.svm.classes_] = self.slope * self.svm.decision_function(
            in_context(inputs) @ self.axes
        )
        return logits


def in_context(inputs: np.ndarray) -> np.ndarray:
    return np.hstack([delayed(inputs, tap) for tap in TAPS])


def frames() -> tuple[np.ndarray, np.ndarray]:
    """Frames of the training speech, and the state that the bundled head gives each."""
    model, rows, states = phone_model(), [], []
    for path in sorted((data_folder() / "librispeech").glob("*/*.flac")):
        excerpt = Excerpt(read_audio(path)[0], model.representation)
        inputs = model.inputs(excerpt, 0, excerpt.duration_ms // 10)
        rows.append(in_context(inputs)[::4])
        states.append(model.logits(inputs)[::4, :STATES].argmax(axis=1))
    chosen = np.random.default_rng(0).permutation(sum(map(len, rows)))[: ROWS + 2000]
    return np.concatenate(rows)[chosen], np.concatenate(states)[chosen]


def best_slope(svm: Any, points: np.ndarray, states: np.ndarray) -> float:
    known = np.isin(states, svm.classes_)
    decisions = svm.decision_function(points[known])
    own = decisions[np.arange(known.sum()), np.searchsorted(svm.classes_, states[known])]
    slopes = np.geomspace(0.05, 20, 30)
    losses = [(np.logaddexp.reduce(s * decisions, axis=1) - s * own).mean() for s in slopes]
    return float(slopes[np.argmin(losses)])


def phones(model: PhoneModel, samples: np.ndarray, words: list) -> list:
    return align(Samples(samples, alignment.RATE), [Turn(tuple(words))], model)[0].phones


if __name__ == "__main__":
    sys.argv.append("--search")
    head, (rows, states) = phone_model(), frames()
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    axes = (axes / variances.clip(1e-6) ** 0.25)[:, -COMPONENTS:].astype(np.float32)
    points, models = rows @ axes, {"the head": head}
    for name, svm in {"linear SVMs": LinearSVC(C=0.03), "RBF SVMs": SVC(C=3)}.items():
        svm.fit(points[:ROWS], states[:ROWS])
        slope = best_slope(svm, points[ROWS:], states[ROWS:])
        models[name] = WithSvm(head.representation, head.arrays, head.costs, {}, svm, axes, slope)
    table = []
    for name, model in models.items():
        timit, aligner = [], partial(phones, model)
        time = seconds(lambda timit=timit, aligner=aligner: timit.extend(alignment.timit(aligner)))
        shares = (
            f"{np.mean([abs(miss.ms) <= limit for miss in misses]):.1%}"
            for misses, limit in ((timit, 10), (timit, 20), (alignment.world_words(aligner), 20))
        )
        table.append([name, *shares, f"{time:.1f}"])
    print_table(["", "TIMIT, 10 ms", "20 ms", "`world-words`, 20 ms", "seconds for TIMIT"], table)
