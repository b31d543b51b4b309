"""The encoder: a small convolutional network over band energies, run in NumPy.

It works at two rates. A few layers at 5 ms see the detail of a burst, and deeper ones at 10 ms
see its context. Every layer is one matrix product. `scripts/network.py` trains it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, pairwise, takewhile

import numpy as np

from plosive._types import Array
from plosive.detection.representation import Excerpt, Reach, Track
from plosive.detection.sliding import delayed, sliding_max
from plosive.features.spectra import band_powers, box_filters, decibels, loudest, mel_filters
from plosive.svm.machine import checked

# The names of the encoder's tracks.
BANDS, LEARNED, BURST = "bands", "learned", "burst"

STEP_MS = 5
INPUTS = 89
# Those of the inputs that are the mel bands and their running peaks.
SPECTRUM = np.r_[0:32, 72:88]

_MEL_WINDOW, _FINE_WINDOW = 320, 64
# Each band hears a trace of all the others, so that an empty one holds no mere rounding noise.
_MEL_BANDS = mel_filters(_MEL_WINDOW, 32, 20, 7600) + np.float32(1e-9)
_FINE_EDGES = [0, 400, 900, 1600, 2400, 3400, 4600, 6000, 7700]
_FINE_BANDS = box_filters(_FINE_WINDOW, list(pairwise(_FINE_EDGES))) + np.float32(1e-9)
# The running peak, in frames. It looks ahead so that a burst is judged against its own vowel.
_PEAK_BACK, _PEAK_AHEAD = 240, 20
_DEPTH_DB = 75
_INPUT_REACH = Reach(STEP_MS * (_PEAK_BACK + 1) + 10, STEP_MS * _PEAK_AHEAD + 10)
_FURTHEST_TAP = 100

# Catmull-Rom weights of four frames, for each millisecond from the second frame to the third.
_CUBIC = np.array(
    np.vander(np.arange(STEP_MS) / STEP_MS, 4)
    @ np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]])
    / 2,
    np.float32,
).T


def band_energies(samples: Array) -> Array:
    """The network's input `(frames, INPUTS)`, from samples at 16 kHz.

    A frame holds 32 mel bands from a 20 ms window, 8 bands from a 4 ms window at each of its
    five milliseconds, 16 running band peaks, and the change of the running peak level. All are
    in decibels under that level, so the gain of a recording does not matter.
    """
    mel = decibels(band_powers(samples, _MEL_WINDOW, STEP_MS, _MEL_BANDS))
    fine = decibels(band_powers(samples, _FINE_WINDOW, 1, _FINE_BANDS))
    milliseconds = np.arange(STEP_MS * len(mel)) - STEP_MS // 2
    fine = fine.take(milliseconds, axis=0, mode="clip").reshape(len(mel), -1)
    peaks = sliding_max(np.maximum(mel[:, ::2], mel[:, 1::2]), _PEAK_BACK, _PEAK_AHEAD)
    # The lowest band is left out for its hum.
    level = loudest(peaks[:, 1:])
    inputs = np.hstack([mel, fine, peaks, level])
    inputs -= level
    np.maximum(inputs, -_DEPTH_DB, out=inputs)
    inputs *= 1 / 20
    inputs += 2
    inputs[:, -1:] = np.clip(level - delayed(level, 1), -15, 15) / 3
    return inputs


def noise_db(excerpt: Excerpt, instants: Array) -> Array:
    """The quietest that the upper bands were just before each instant, under the running peak."""
    bands = excerpt.at(BANDS, instants[:, None] - np.arange(0, 300, 20))[..., 16:32]
    return np.asarray(20 * (bands.mean(axis=2).min(axis=1) - 2))


_BANDS = Track(lambda excerpt: band_energies(excerpt.samples), STEP_MS, INPUTS, _INPUT_REACH)


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution and a rectifier. `weights` is `(taps * inputs, outputs)`.

    `taps` are the frames that it takes in, counted from its own. Past the ends they are zero.
    """

    weights: Array
    bias: Array
    taps: tuple[int, ...]

    def __call__(self, values: Array) -> Array:
        if self.taps != (0,):
            frames = len(values)
            window = np.empty((frames, len(self.taps), values.shape[1]), np.float32)
            for index, tap in enumerate(self.taps):
                first, last = min(max(-tap, 0), frames), max(frames - max(tap, 0), 0)
                window[:first, index] = window[last:, index] = 0
                window[first:last, index] = values[max(tap, 0) :][: last - first]
            values = window.reshape(frames, -1)
        outputs: Array = values @ self.weights
        outputs += self.bias
        return np.maximum(outputs, 0, out=outputs)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], name: str, inputs: int, outputs: int | None = None
    ) -> "Layer":
        taps = tuple(map(int, arrays[f"{name}/taps"]))
        if not -_FURTHEST_TAP <= taps[0] <= 0 <= taps[-1] <= _FURTHEST_TAP or any(
            np.diff(taps) < 1
        ):
            raise ValueError(f"the taps of {name} are out of range")
        weights = checked(arrays, f"{name}/weights", (len(taps), inputs, outputs))
        bias = checked(arrays, f"{name}/bias", weights.shape[2:])
        return cls(weights.reshape(-1, len(bias)), bias, taps)


def residual_layers(arrays: Mapping[str, Array], stage: str, width: int) -> tuple[Layer, ...]:
    """The numbered layers of one stage, all of one width."""
    names = takewhile(lambda name: f"{name}/taps" in arrays, (f"{stage}/{i}" for i in count()))
    return tuple(Layer.from_arrays(arrays, name, width, width) for name in names)


@dataclass(frozen=True, eq=False)
class Encoder:
    """The layers in the order in which they run. Those in tuples are residual."""

    input: Layer
    front: tuple[Layer, ...]
    down: Layer
    context: tuple[Layer, ...]
    up: Layer
    back: tuple[Layer, ...]
    burst_weights: Array
    burst_bias: Array

    def hidden(self, inputs: Array) -> Array:
        """The last hidden layer `(frames, width)`, from `band_energies`."""
        frames = len(inputs)
        fine = self.input(np.concatenate([inputs, inputs[frames - frames % 2 :]]))
        for layer in self.front:
            fine += layer(fine)
        # Two frames side by side are one frame at 10 ms.
        coarse = self.down(fine.reshape(len(fine) // 2, -1))
        for layer in self.context:
            coarse += layer(coarse)
        fine *= 0.5
        fine += self.up(coarse).reshape(fine.shape)
        for layer in self.back:
            fine += layer(fine)
        return fine[:frames]

    def burst_log_odds(self, hidden: Array) -> Array:
        """The network's own guess that a burst starts, `(milliseconds, 1)`."""
        frames = hidden @ self.burst_weights + self.burst_bias
        neighbours = np.hstack([delayed(frames, lag) for lag in (1, 0, -1, -2)])
        return np.asarray(neighbours @ _CUBIC).reshape(-1, 1)

    def tracks(self) -> dict[str, Track]:
        """`bands` is the input, and `learned` the last hidden layer. `burst` proposes bursts."""
        reach = _INPUT_REACH.widened(STEP_MS, STEP_MS)  # For the pairing of frames.
        for step, layers in ((1, (self.input, *self.front, *self.back)), (2, self.context)):
            for layer in layers:
                reach = reach.widened(*(step * STEP_MS * abs(layer.taps[end]) for end in (0, -1)))

        return {
            BANDS: _BANDS,
            LEARNED: Track(self._learned, STEP_MS, len(self.input.bias), reach),
            BURST: Track(self._burst, 1, 1, reach.widened(2 * STEP_MS, 2 * STEP_MS)),
        }

    def _learned(self, excerpt: Excerpt) -> Array:
        return self.hidden(excerpt[BANDS])

    def _burst(self, excerpt: Excerpt) -> Array:
        return self.burst_log_odds(excerpt[LEARNED])[: excerpt.duration_ms + 1]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Encoder":
        """Raises ValueError or KeyError if the arrays make no encoder."""
        first = Layer.from_arrays(arrays, "input", INPUTS)
        fine = len(first.bias)
        down = Layer.from_arrays(arrays, "down", 2 * fine)
        coarse = len(down.bias)
        return cls(
            first,
            residual_layers(arrays, "front", fine),
            down,
            residual_layers(arrays, "context", coarse),
            Layer.from_arrays(arrays, "up", coarse, 2 * fine),
            residual_layers(arrays, "back", fine),
            checked(arrays, "burst/weights", (fine, 1)),
            checked(arrays, "burst/bias", (1,)),
        )
