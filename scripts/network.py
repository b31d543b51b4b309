"""The encoder in PyTorch, and its training. `plosive.features.encoder` runs the result."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from clips import BURST, PHASE, PHONE, PLACE, UNKNOWN, VOICED, Clip
from torch import Tensor, nn
from torch.nn import functional
from truths import boundaries, phone_states

from plosive.decoding.phone_classes import MANNERS, PARTS, STATES
from plosive.decoding.scores import Phase
from plosive.features.encoder import INPUTS, SPECTRUM, STEP_MS, band_energies
from plosive.io.model_file import grouped, ungrouped

FINE_WIDTH, COARSE_WIDTH = 64, 96
# The frames that each residual layer takes in: at 5 ms, then at 10 ms, then at 5 ms again.
TAPS = {
    "front": ((-1, 0, 1),),
    "context": ((-1, 0, 1), (-2, 0, 2), (-12, -6, 0), (-4, 0, 4), (-28, -14, 0), (-3, 0, 3)),
    "back": ((-2, 0, 2), (-1, 0, 1)),
}
# The head for phones works at 10 ms. It serves no live audio, so it may look further ahead.
HEAD_WIDTH, HEAD_TAPS = 128, ((-2, 0, 2), (-6, 0, 6))
# For each column of labels: its classes, and its weight in the loss.
TASKS = {PHONE: (len(MANNERS), 0.3), VOICED: (2, 1.0), PHASE: (len(Phase), 3.0), PLACE: (3, 0.3)}
BURST_WEIGHT, BURST_SIGMA_MS = 25.0, 5.0
STATE_WEIGHT, BOUNDARY_WEIGHT, BOUNDARY_SIGMA_MS = 1.2, 4.0, 6.0
BATCH, CLIP_MS, ECHO_STEPS = 16, 1595, 300
CHECKPOINT_EVERY = 500
# The length that training gives the weights of one unit. It sets how fast Muon turns them.
TRAINED_NORM = 1.5


class Layer(nn.Module):
    """A convolution over evenly spaced taps, batch normalisation and a rectifier."""

    def __init__(self, inputs: int, outputs: int, taps: tuple[int, ...]) -> None:
        super().__init__()
        self.taps = taps
        spacing = taps[1] - taps[0] if len(taps) > 1 else 1
        self.convolution = nn.Conv2d(
            inputs,
            outputs,
            (1, len(taps)),
            dilation=(1, spacing),
            padding=(0, -taps[0]),
            bias=False,
        )
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)

    def forward(self, values: Tensor) -> Tensor:
        convolved = self.convolution(values)
        if convolved.shape[3] != values.shape[3]:
            convolved = convolved[..., : values.shape[3]].contiguous(
                memory_format=torch.channels_last
            )
        return self.norm(convolved).relu_()

    def arrays(self) -> dict[str, np.ndarray]:
        """Weights `(taps, inputs, outputs)` and a bias, with the normalisation folded in."""
        scale = self.norm.weight / torch.sqrt(self.norm.running_var + self.norm.eps)
        weights = self.convolution.weight[:, :, 0].permute(2, 1, 0) * scale
        bias = self.norm.bias - self.norm.running_mean * scale
        return {
            "weights": weights.detach().contiguous().numpy(),
            "bias": bias.detach().numpy(),
            "taps": np.array(self.taps, np.int32),
        }

    @torch.no_grad()
    def unfold(self, arrays: Mapping[str, np.ndarray], values: Tensor) -> None:
        """The reverse of `arrays`. `values` are typical inputs, which give the normalisation."""
        weights = torch.tensor(arrays["weights"]).permute(2, 1, 0)[:, :, None]
        scale = weights.flatten(1).norm(dim=1) / TRAINED_NORM + 1e-12
        self.convolution.weight.copy_(weights / scale[:, None, None, None])
        variance, mean = torch.var_mean(self.convolution(values)[..., : values.shape[3]], (0, 2, 3))
        self.norm.running_mean.copy_(mean)
        self.norm.running_var.copy_(variance)
        self.norm.weight.copy_(scale * torch.sqrt(variance + self.norm.eps))
        self.norm.bias.copy_(torch.tensor(arrays["bias"]) + scale * mean)


class PhoneHead(nn.Module):
    """Gives the states of phones every 10 ms, and "a boundary is here" every 5 ms."""

    def __init__(self) -> None:
        super().__init__()
        self.input = Layer(2 * FINE_WIDTH + len(SPECTRUM), HEAD_WIDTH, (0,))
        self.context = nn.ModuleList(Layer(HEAD_WIDTH, HEAD_WIDTH, taps) for taps in HEAD_TAPS)
        self.outputs = nn.Linear(HEAD_WIDTH, STATES + 2)
        self.register_buffer("priors", torch.full((STATES,), 1 / STATES))

    def forward(self, fine: Tensor, inputs: Tensor) -> Tensor:
        pairs = fine.permute(0, 2, 3, 1).reshape(len(fine), -1, 2 * FINE_WIDTH)
        joined = torch.cat([pairs, inputs[:, ::2, SPECTRUM]], dim=2)
        values = self.input(joined[:, None].permute(0, 3, 1, 2))
        for layer in self.context:
            values = values + layer(values)
        return self.outputs(values.permute(0, 2, 3, 1)[:, 0])


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input = Layer(INPUTS, FINE_WIDTH, (-1, 0, 1))
        self.front = nn.ModuleList(Layer(FINE_WIDTH, FINE_WIDTH, t) for t in TAPS["front"])
        self.down = Layer(2 * FINE_WIDTH, COARSE_WIDTH, (0,))
        self.context = nn.ModuleList(Layer(COARSE_WIDTH, COARSE_WIDTH, t) for t in TAPS["context"])
        self.up = Layer(COARSE_WIDTH, 2 * FINE_WIDTH, (0,))
        self.back = nn.ModuleList(Layer(FINE_WIDTH, FINE_WIDTH, t) for t in TAPS["back"])
        self.outputs = nn.Linear(FINE_WIDTH, 1 + sum(classes for classes, _ in TASKS.values()))
        self.head = PhoneHead()
        with torch.no_grad():
            self.outputs.weight *= 0.2
            self.outputs.bias[0] = -4
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """From an even number of frames `(clips, frames, INPUTS)` to the logits of both heads."""
        fine = self.input(inputs[:, None].permute(0, 3, 1, 2))
        for layer in self.front:
            fine = fine + layer(fine)
        coarse = self.down(_regrouped(fine, 2 * FINE_WIDTH))
        for layer in self.context:
            coarse = coarse + layer(coarse)
        # The detail is turned down, so that it leaves room for what the context says.
        fine = 0.5 * fine + _regrouped(self.up(coarse), FINE_WIDTH)
        for layer in self.back:
            fine = fine + layer(fine)
        return self.outputs(fine.permute(0, 2, 3, 1)[:, 0]), self.head(fine, inputs)

    def arrays(self) -> dict[str, np.ndarray]:
        """What `Encoder.from_arrays` takes, and under "head/" what `PhoneModel` does."""
        arrays = {}
        for name, layer in self._layers():
            arrays |= grouped(name, layer.arrays())
        for name, (weights, bias) in self._outputs().items():
            arrays |= grouped(name, {"weights": weights.T, "bias": bias})
        arrays["head/priors"] = self.head.priors
        return {name: torch.as_tensor(own).detach().numpy().copy() for name, own in arrays.items()}

    @torch.no_grad()
    def start_from(self, arrays: Mapping[str, np.ndarray], inputs: Tensor) -> None:
        """Take over what `arrays` gave. `inputs` are typical clips."""
        hooks = [
            layer.register_forward_pre_hook(lambda own, given, a=found: own.unfold(a, *given))
            for name, layer in self._layers()
            if (found := ungrouped(name, arrays))
        ]
        self.eval()(inputs)
        for hook in hooks:
            hook.remove()
        self.head.priors.copy_(torch.tensor(arrays["head/priors"]))
        for name, (weights, bias) in self._outputs().items():
            if found := ungrouped(name, arrays):
                weights.copy_(torch.tensor(found["weights"]).T)
                bias.copy_(torch.tensor(found["bias"]))

    def _layers(self) -> Iterator[tuple[str, Layer]]:
        layers = (pair for pair in self.named_modules() if isinstance(pair[1], Layer))
        return ((name.replace(".", "/"), layer) for name, layer in layers)

    def _outputs(self) -> dict[str, tuple[Tensor, Tensor]]:
        """The weights and biases of the outputs that are kept."""
        sizes = [1, *(classes for classes, _ in TASKS.values())]
        tasks = list(
            zip(self.outputs.weight.split(sizes), self.outputs.bias.split(sizes), strict=True)
        )
        return {
            "burst": tasks[0],
            "head/phase": tasks[1 + list(TASKS).index(PHASE)],
            "head/outputs": (self.head.outputs.weight, self.head.outputs.bias),
        }


def _regrouped(values: Tensor, width: int) -> Tensor:
    """Pairs of frames side by side as one, or the reverse."""
    return values.permute(0, 2, 3, 1).reshape(len(values), 1, -1, width).permute(0, 3, 1, 2)


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal by Newton-Schulz steps (Jordan et al. 2024).

    PyTorch's own takes no convolutions, and works in bfloat16, which many processors emulate.
    """

    def __init__(self, parameters: list[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 0.07)
            update = weights.grad.lerp(momentum, 0.93).reshape(len(weights), -1)
            update /= update.norm() + 1e-9
            for _ in range(4):
                gram = update @ update.T
                polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                update = torch.addmm(update, polynomial, update, beta=3.4445)
            weights.mul_(1 - group["lr"] * group["weight_decay"])
            weights.sub_(update.view(weights.shape), alpha=group["lr"])


class Batch(NamedTuple):
    """Each is `(clips, frames, ...)`. Bumps lie around bursts and boundaries; -1 is unknown."""

    inputs: Tensor
    labels: Tensor
    states: Tensor
    burst_bumps: Tensor
    boundary_bumps: Tensor


def batch(clips: list[Clip]) -> Batch:
    inputs = np.stack([band_energies(clip.samples) for clip in clips])
    times = STEP_MS * np.arange(inputs.shape[1])
    labels = np.stack([clip.labels.take(times, axis=0, mode="clip") for clip in clips])
    states = np.stack([phone_states(clip).take(times[::2] + 2, mode="clip") for clip in clips])

    def distances(events: list[np.ndarray]) -> np.ndarray:
        return np.array([abs(times[:, None] - own).min(axis=1, initial=999) for own in events])

    def bumps(events: list[np.ndarray], sigma_ms: float, unknown: np.ndarray) -> Tensor:
        heights = np.exp(-0.5 * np.minimum(distances(events) / sigma_ms, 6) ** 2)
        return torch.from_numpy(np.where(unknown, UNKNOWN, heights)).float()

    sure, doubtful = zip(*map(boundaries, clips), strict=True)
    unsure = (labels[..., PHONE] == UNKNOWN) | (distances(doubtful) < 3 * BOUNDARY_SIGMA_MS)
    return Batch(
        torch.from_numpy(inputs),
        torch.from_numpy(labels).long(),
        torch.from_numpy(states).long(),
        bumps([clip.bursts for clip in clips], BURST_SIGMA_MS, labels[..., BURST] == UNKNOWN),
        bumps(sure, BOUNDARY_SIGMA_MS, unsure),
    )


def losses(logits: Tensor, head: Tensor, wanted: Batch) -> Iterator[Tensor]:
    def of_bumps(own: Tensor, bumps: Tensor) -> Tensor:
        known = (bumps.flatten() != UNKNOWN).float()
        return functional.binary_cross_entropy_with_logits(own.flatten(), bumps.flatten(), known)

    def of_classes(logs: Tensor, labels: Tensor) -> Tensor:
        total = functional.nll_loss(logs, labels.flatten(), ignore_index=UNKNOWN, reduction="sum")
        return total / (labels != UNKNOWN).sum().clamp(min=1)

    burst, *others = logits.flatten(0, 1).split([1, *(n for n, _ in TASKS.values())], dim=1)
    yield BURST_WEIGHT * of_bumps(burst, wanted.burst_bumps)
    for own, (column, (_, weight)) in zip(others, TASKS.items(), strict=True):
        yield weight * of_classes(own.log_softmax(1), wanted.labels[..., column])

    logs = head[..., :STATES].flatten(0, 1).log_softmax(1)
    states = wanted.states.flatten()
    # A label past the last state stands for any of the states of a class.
    firsts = (PARTS * (states - STATES)).clamp(min=0)
    any_part = logs.gather(1, firsts[:, None] + torch.arange(PARTS)).logsumexp(1, keepdim=True)
    yield STATE_WEIGHT * of_classes(torch.cat([logs, any_part], dim=1), states.clamp(max=STATES))
    yield BOUNDARY_WEIGHT * of_bumps(head[..., STATES:], wanted.boundary_bumps)


def train(
    network: Network,
    draw: Callable[[int, np.random.Generator], Clip],
    steps: int,
    checkpoint: Path,
    *,
    rate: float,
    seed: int,
) -> None:
    """Train in place on clips from `draw`. If the checkpoint exists, go on from there.

    The learning rates fall evenly to zero, from `rate` times their usual values.
    """
    torch.set_flush_denormal(True)
    learned = list(network.parameters())
    kernels, others = ([p for p in learned if (p.ndim == 4) == own] for own in (True, False))
    optimisers = (Muon(kernels, 0.012, 0.04), torch.optim.AdamW(others, 0.004, weight_decay=0.01))
    peak_rates = [rate * optimiser.defaults["lr"] for optimiser in optimisers]
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["steps"]
        for part, state in zip((network, *optimisers), saved["states"], strict=True):
            part.load_state_dict(state)
    network.train()
    recent, heard = [], deque[Batch](maxlen=ECHO_STEPS)
    for step in range(done, steps):
        rng = np.random.default_rng([seed, step])
        # Drawing clips takes as long as learning from them, so each is heard again a little later.
        heard.append(batch([draw(CLIP_MS, rng) for _ in range(BATCH // 2)]))
        wanted = Batch(*map(torch.cat, zip(heard[0], heard[-1], strict=True)))
        logits, head = network(wanted.inputs)
        parts = torch.stack(list(losses(logits, head, wanted)))
        if step % 10 == 0:
            network.head.priors.lerp_(head.detach()[..., :STATES].softmax(2).mean((0, 1)), 0.03)
        network.zero_grad()
        parts.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for optimiser, peak in zip(optimisers, peak_rates, strict=True):
            optimiser.param_groups[0]["lr"] = peak * min((step + 1) / 60, 1 - step / steps)
            optimiser.step()
        recent.append(parts.detach())
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            states = [part.state_dict() for part in (network, *optimisers)]
            torch.save({"steps": step + 1, "states": states}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            means = " ".join(f"{loss:.3f}" for loss in torch.stack(recent).mean(dim=0))
            print(f"{checkpoint.stem}: step {step + 1} of {steps}, losses {means}", flush=True)
            recent.clear()
    network.eval()
