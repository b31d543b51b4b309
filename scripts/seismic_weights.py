"""Fits the weights in src/plosive/seismic/phases.py on made-up records, and prints them.

It needs no data, and takes only the cues' names from the weights that are there.
"""

import json

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from seismograms import RATE, Record, records

from plosive.seismic import phases
from plosive.seismic.band_energies import BandEnergies
from plosive.seismic.rises import Rises
from plosive.seismic.segments import Segment

Weights = dict[str, float]
# The first rise from this long before an onset to this long after it is that onset.
EARLY, LATE = 1.5, 3.0
# The search starts from the guess that only a sudden rise is an onset or a later phase.
GUESS = {"any rise": -10.0, "any pair": -8.0, "is sudden": 4.0}
# A slight pull to zero. Without it, the weights can run off to where no rise is a later phase.
PULL = 0.05


def rises_of(record: Record) -> Rises:
    return Rises(BandEnergies(Segment("", 0, RATE, record.samples)))


class Example:
    """The rises of a record, their cues as matrices, and what the rises really are."""

    def __init__(self, rises: Rises, onsets: np.ndarray, onset_weights: Weights) -> None:
        self.rises, cues = rises, phases.onset_cues(rises, onset_weights)
        self.onset_cues = np.array([cues[name] for name in onset_weights]).T
        self.phase_cues = np.array([rises.phase_cues[name] for name in phases.PHASE_WEIGHTS]).T
        first, last = np.searchsorted(rises.seconds, [onsets - EARLY, onsets + LATE])
        indices = np.arange(len(rises.frames))
        self.is_onset = np.isin(indices, first[last > first])
        latest = np.maximum.accumulate(np.where(self.is_onset, indices, -1))
        self.is_pair = latest[rises.pairs.later] == rises.pairs.earlier

    def loss(self, weights: np.ndarray) -> np.ndarray:
        """The negative log likelihood of the truth, followed by its gradient."""
        for_onsets, for_phases = np.split(weights, [self.onset_cues.shape[1]])
        onsets, later = self.onset_cues @ for_onsets, self.phase_cues @ for_phases
        believed = phases.beliefs(self.rises, onsets, later)
        truth = onsets[self.is_onset].sum() + np.logaddexp(0, later[self.is_pair]).sum()
        return np.r_[
            believed.log_total - truth,
            (believed.onsets - self.is_onset) @ self.onset_cues,
            ((believed.pairs - self.is_pair) * expit(later)) @ self.phase_cues,
        ]


def fit(examples: list[Example], for_onsets: Weights, for_phases: Weights) -> list[Weights]:
    """The likeliest weights, sought from those given."""
    start = np.array([*for_onsets.values(), *for_phases.values()])
    # The cues go together, and the gradients of the examples show how.
    gradients = np.array([example.loss(start)[1:] for example in examples])
    gradients -= gradients.mean(axis=0)
    axes = np.linalg.inv(np.linalg.cholesky(gradients.T @ gradients + np.eye(len(start)))).T

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start + axes @ step
        total = sum(example.loss(weights) for example in examples)
        return total[0] + PULL * weights @ weights / 2, (total[1:] + PULL * weights) @ axes

    found = minimize(loss, 0 * start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    values = iter((start + axes @ found.x).round(2).tolist())
    return [{name: next(values) for name in names} for names in (for_onsets, for_phases)]


def fitted(marked: list[tuple[Rises, np.ndarray]]) -> list[Weights]:
    shipped = phases.ONSET_WEIGHTS, phases.PHASE_WEIGHTS
    weights = [{name: GUESS.get(name, 0.0) for name in names} for names in shipped]
    # The cue for a swarm depends on the other weights. A part of the records gives a quick start.
    for step in 5, 5, 1, 1, 1:
        weights = fit([Example(*own, weights[0]) for own in marked[::step]], *weights)
    return weights


if __name__ == "__main__":
    for own in fitted([(rises_of(record), record.onsets) for record in records()]):
        print(json.dumps(own, indent=4))
