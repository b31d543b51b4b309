"""Reduced-set machines: a few free vectors in place of many support vectors."""

from dataclasses import replace

import numpy as np

from plosive._types import Array
from plosive.svm._machine import Machine

_STEPS = 4000
_BATCH = 256
_RATE = 0.03


def compact(
    machine: Machine, points: Array, positive: Array | None, count: int, rng: np.random.Generator
) -> Machine:
    """An RBF machine of `count` vectors that decides on `points` as `machine` does.

    It starts from some support vectors, weighted by least squares, and moves both vectors and
    weights downhill. Given labels, it aims half way between the machine and the right side of
    the margin, and so learns from the points that were too many for the solver.
    """
    targets = machine.decision(points).astype(np.float32)
    if positive is not None:
        signs = np.where(positive, 1, -1).astype(np.float32)
        targets += signs * np.maximum(1 - signs * targets, 0) / 2
    points = (points - machine.centre).astype(np.float32)
    vectors = machine.vectors[rng.choice(len(machine.vectors), count, replace=False)].copy()
    some = rng.choice(len(points), min(len(points), 20_000), replace=False)
    basis = machine.kernel(points[some], vectors)
    centred = basis - basis.mean(axis=0)
    gram = (centred.T @ centred).astype(np.float64)
    gram += 0.01 * np.trace(gram) / count * np.eye(count)
    weights = np.linalg.solve(gram, centred.T @ targets[some]).astype(np.float32)
    bias = np.array([np.mean(targets[some] - basis @ weights)], np.float32)

    sizes = (points.std(), abs(weights).mean(), 0.1)
    descents = [_Adam(p, size) for p, size in zip((vectors, weights, bias), sizes, strict=True)]
    for step in range(_STEPS):
        batch = rng.integers(len(points), size=_BATCH)
        basis = machine.kernel(points[batch], vectors)
        errors = _errors(basis @ weights + bias, targets[batch])
        pull = errors @ basis
        towards = basis.T @ (points[batch] * errors[:, None]) - pull[:, None] * vectors
        gradients = (weights[:, None] * towards, pull, errors.sum(keepdims=True))
        rate = _RATE * min(step / 100, 1 - step / _STEPS)
        for descent, gradient in zip(descents, gradients, strict=True):
            descent.step(gradient, rate)
    return replace(machine, vectors=vectors, weights=weights, bias=float(bias[0]))


def _errors(values: Array, targets: Array) -> Array:
    """How far past the margin a point lies matters little, so that error counts a tenth."""
    errors: Array = values - targets
    errors[(values * targets > 0) & (np.minimum(abs(values), abs(targets)) > 1)] *= 0.1
    return errors


class _Adam:
    """Changes `values` in place, by steps of about `size` times the rate."""

    def __init__(self, values: Array, size: float) -> None:
        self._values, self._size = values, float(size)
        self._mean, self._square = np.zeros_like(values), 0.0

    def step(self, gradient: Array, rate: float) -> None:
        self._mean += 0.1 * (gradient - self._mean)
        # One scale for each vector and not each coordinate, which would favour the noisy axes.
        square = np.mean(gradient**2, axis=-1, keepdims=True)
        self._square += 0.02 * (square - self._square)
        self._values -= self._mean * (rate * self._size / (np.sqrt(self._square) + 1e-12))
