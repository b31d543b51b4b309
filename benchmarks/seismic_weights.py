"""Fits the weights in src/plosive/seismic/phases.py, and prints them.

They are fitted on the events for searching, laid as in the accuracy table but drawn afresh. Those
are long and alike in size, so the records also hold events of very different sizes, made-up short
events such as a volcano's own, tremor and plain noise.
"""

import json
from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.signal import butter, sosfilt
from scipy.special import expit
from seismic_records import PICK, RATE, SOURCES, Record, conditions, energy, events, laid, noise
from seismic_trigger import EARLY, LATE

from plosive.seismic import phases
from plosive.seismic.band_energies import BandEnergies
from plosive.seismic.filters import resampled
from plosive.seismic.rises import Rises
from plosive.seismic.segments import Segment

Weights = dict[str, float]
rng = np.random.default_rng(0)


def between(low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def band(low: float, high: float, length: int) -> np.ndarray:
    passing = butter(3, (low, high), "band", fs=RATE, output="sos")
    motion = sosfilt(passing, rng.normal(size=length + 10 * RATE))[-length:]
    return motion / motion.std()


def short_event(decay: float | None = None, broad: bool = False) -> tuple[str, np.ndarray]:
    """Noise that rings about one frequency and dies away; the higher ones often with an S wave."""
    time, decay = (np.arange(50 * RATE) - PICK) / RATE, decay or between(0.7, 8)
    hz, spread = (
        (between(5, 7), between(2.5, 3.5)) if broad else (between(1.5, 10), between(1.5, 2.4))
    )
    rise = between(0.02, 4 / hz)

    def wave(hz: float, delay: float) -> np.ndarray:
        after = time - delay
        envelope = np.clip(after / rise, 0, 1) * np.exp(-np.maximum(after - rise, 0) / decay)
        return band(hz / spread, hz * spread, len(time)) * envelope

    samples = wave(hz, 0)
    if hz > 3 and not broad and rng.random() < 0.6:
        samples += rng.uniform(1, 3) * wave(0.75 * hz, decay * rng.uniform(0.3, 1))
    return "", samples / np.sqrt(energy(samples).max())


def of_all_sizes(chosen: list[tuple[str, np.ndarray]], source: str, least_db: float) -> Record:
    onsets = 60 + np.cumsum(between(6, 120, len(chosen)))
    samples = noise(source, onsets[-1] + 60, rng)
    for onset, (_, event) in zip(onsets, chosen, strict=True):
        size = 10 ** ((least_db + rng.exponential(12)) / 20)
        samples[round(onset * RATE) - PICK :][: len(event)] += size * event
    return Record(samples, onsets, [])


def swarm(source: str, snr_db: float) -> Record:
    """One event over and over, each on the coda of the last."""
    event = short_event(decay=between(3, 7))
    return laid([event] * 25, source, snr_db, between(9, 16), rng)


def foreshocks(source: str) -> Record:
    """Small events, each just before a far larger one."""
    onsets = (100 * np.arange(1, 7)[:, None] + [0, between(5, 15)]).ravel()
    samples = noise(source, 700, rng)
    for onset, snr_db in zip(onsets, [11, 45] * 6, strict=True):
        event = short_event()[1] * 10 ** (snr_db / 20)
        samples[round(onset * RATE) - PICK :][: len(event)] += event
    return Record(samples, onsets, [])


def tremor(source: str) -> Record:
    samples, hz, spread = noise(source, 500, rng), between(1.5, 6), rng.uniform(1.3, 2.2)
    envelope = np.interp(np.arange(len(samples)) / RATE, [100, 100.1, 400, 430], [0, 1, 1, 0])
    samples += between(3, 40) * band(hz / spread, hz * spread, len(samples)) * envelope
    return Record(samples, np.array([100.0]), [])


def records() -> Iterator[Record]:
    for seed in 1, 2, 3:
        for own in conditions(searched=True, seed=seed).values():
            yield from own
    pool = events(searched=True)
    for source in (*SOURCES, "white") * 3:
        for spacing, snr_db in (60, 18), (20, 30), (10, 25):
            yield laid([short_event() for _ in range(12)], source, snr_db, spacing, rng)
        yield from (swarm(source, snr_db) for snr_db in (8, 14, 30))
        yield of_all_sizes([short_event() for _ in range(25)], source, 18)
        yield of_all_sizes([pool[i] for i in rng.choice(len(pool), 25)], source, 12)
        yield from (foreshocks(source), tremor(source), tremor(source))
    # Real noise has bursts of its own. In steady noise, a fainter event can be told.
    for _ in range(8):
        yield laid([short_event() for _ in range(25)], "white", 8, 60, rng)
        faint = [short_event(between(4, 8), broad=True) for _ in range(25)]
        yield laid(faint, "white", 7, 12, rng)
    for samples in noise("white", 3600, rng), band(1, 3, 7200 * RATE):
        yield Record(samples, np.empty(0), [])


def rises_of(record: Record) -> Rises:
    return Rises(BandEnergies(resampled(Segment("", 0, RATE, record.samples), RATE)))


class Example:
    """The rises of a record, their cues as matrices, and what the rises really are."""

    def __init__(self, rises: Rises, onsets: np.ndarray, onset_weights: Weights) -> None:
        self.rises, cues = rises, phases.onset_cues(rises, onset_weights)
        self.onset_cues = np.array([cues[name] for name in onset_weights]).T
        self.phase_cues = np.array([rises.phase_cues[name] for name in phases.PHASE_WEIGHTS]).T
        # A rise's frame can come half a second before the onset that the trigger reports.
        first, last = np.searchsorted(rises.seconds, [onsets - EARLY - 0.5, onsets + LATE])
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
    axes = np.linalg.inv(np.linalg.cholesky(gradients.T @ gradients)).T

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        total = sum(example.loss(start + axes @ step) for example in examples)
        return total[0], total[1:] @ axes

    found = minimize(loss, 0 * start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    fitted = iter((start + axes @ found.x).round(2).tolist())
    return [{name: next(fitted) for name in names} for names in (for_onsets, for_phases)]


if __name__ == "__main__":
    marked = [(rises_of(record), record.onsets) for record in records()]
    weights = [phases.ONSET_WEIGHTS, phases.PHASE_WEIGHTS]
    for _ in range(2):  # The cue for a swarm depends on the weights of the others.
        weights = fit([Example(*own, weights[0]) for own in marked], *weights)
    print(*(json.dumps(own, indent=4) for own in weights), sep="\n")
