"""Rebuild every bundled model from the speech that may ship.

python scripts/build_models.py "$PLOSIVE_DATA" build/

Each round labels the speech with the latest encoder, and trains the new one further. The first
labels, and all voicing onsets, come from the models that are bundled now. Then the SVMs are fitted
on the encoder. Every stage leaves its result in the second folder, so the same command resumes.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from clips import Clip
from corpora import CREDIT, Recording, read_noises, read_recordings
from labelling import candidates, label
from machines import Material, fit_detector, fit_vot_model
from network import Network, train
from sampling import Sampler

from plosive._types import Array
from plosive.features.tracks import ENCODER, bundled_path, bundled_representation, with_encoder
from plosive.io.model_file import ModelFile, write_model
from plosive.measures.model import load_model
from plosive.speech.bank import EVENTS

# The training steps of each round, and its learning rate as a share of the usual one.
ROUNDS = ((13000, 1.0), (12000, 0.6))
DETECTORS = (*EVENTS, "occlusion")


def labelled(
    recordings: Sequence[Recording], encoder: dict[str, Array] | None, path: Path
) -> list[Clip]:
    """The recordings with labels from this encoder, or else from the bundled one."""
    if not path.exists():
        tracks = bundled_representation() if encoder is None else with_encoder(encoder)
        clips = (label(r, *candidates(r.samples, tracks, load_model())) for r in recordings)
        np.save(path.with_suffix(".part.npy"), np.concatenate([clip.labels for clip in clips]))
        path.with_suffix(".part.npy").replace(path)
    labels = np.split(np.load(path), np.cumsum([len(r.pitch) for r in recordings])[:-1])
    return [Clip(r.samples, own) for r, own in zip(recordings, labels, strict=True)]


def train_encoder(
    recordings: Sequence[Recording], noises: Sequence[Array], folder: Path
) -> dict[str, Array]:
    torch.manual_seed(0)
    network, encoder = Network(), None
    heard = [not recording.held_out for recording in recordings]
    for number, (steps, rate) in enumerate(ROUNDS):
        clips = labelled(recordings, encoder, folder / f"labels-{number}.npy")
        sampler = Sampler([*compress(recordings, heard)], [*compress(clips, heard)], noises)
        train(
            network, sampler.draw, steps, folder / f"round-{number + 1}.pt", rate=rate, seed=number
        )
        encoder = network.arrays()
    return encoder


def save(name: str, make: Callable[[], ModelFile], folder: Path) -> None:
    """The bundled models share one encoder, so their files do not carry it."""
    path, started = folder / f"{name}.model", time.perf_counter()
    if not path.exists():
        file = make().without("representation")
        write_model(path, replace(file, provenance={**file.provenance, **CREDIT}))
        print(f"{name}: {time.perf_counter() - started:.0f} s, {file.provenance}", flush=True)


def build(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        recordings, noises = list(read_recordings(data, Path(scratch))), read_noises(data)
    encoder = train_encoder(recordings, noises, folder)
    clips = labelled(recordings, encoder, folder / f"labels-{len(ROUNDS)}.npy")
    material = cache(lambda: Material.draw(recordings, clips, noises, with_encoder(encoder)))
    makers = {
        ENCODER: partial(
            ModelFile, ENCODER, encoder, {}, {"steps": sum(steps for steps, _ in ROUNDS)}
        ),
        **{name: lambda name=name: fit_detector(name, material()).to_file() for name in DETECTORS},
        "vot": lambda: fit_vot_model(material()).to_file(),
    }
    for name, make in makers.items():
        save(name, make, folder)
    # Only now, since the old models have been labelling, and fit no other encoder.
    for name in makers:
        shutil.copyfile(folder / f"{name}.model", bundled_path(name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder that holds the corpora")
    parser.add_argument("folder", type=Path, help="a folder for checkpoints")
    build(**vars(parser.parse_args()))
