"""Rebuild every bundled model from the speech that may ship.

python scripts/build_models.py "$PLOSIVE_DATA" build/

A build is one more round of training. The models that are bundled now align and label the speech,
the encoder goes on from theirs, and the SVMs are fitted on it. Every stage leaves its result in the
second folder, so the same command resumes.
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
from network import CLIP_MS, Network, batch, train
from realigning import realigned
from sampling import Sampler

from plosive.decoding.scores import PhoneModel, phone_model
from plosive.features.tracks import ENCODER, bundled_path, with_encoder
from plosive.io.model_file import ModelFile, grouped, ungrouped, write_model
from plosive.measures.model import load_model
from plosive.speech.bank import EVENTS

# The training steps of the encoder, and its learning rate as a share of that of a first round.
STEPS, RATE = 10_000, 0.6
DETECTORS = (*EVENTS, "occlusion")


def labelled(recordings: Sequence[Recording], path: Path) -> list[Clip]:
    """The recordings with labels from the bundled models."""
    if not path.exists():
        model = phone_model()
        clips = (
            label(
                realigned(own, model), *candidates(own.samples, model.representation, load_model())
            )
            for own in recordings
        )
        np.save(path.with_suffix(".part.npy"), np.concatenate([clip.labels for clip in clips]))
        path.with_suffix(".part.npy").replace(path)
    labels = np.split(np.load(path), np.cumsum([len(r.pitch) for r in recordings])[:-1])
    return [Clip(r.samples, own) for r, own in zip(recordings, labels, strict=True)]


def train_encoder(sampler: Sampler, folder: Path) -> PhoneModel:
    """The new encoder, as the representation of its heads."""
    torch.manual_seed(0)
    network, bundled, rng = Network(), phone_model(), np.random.default_rng(0)
    typical = batch([sampler.draw(CLIP_MS, rng) for _ in range(100)]).inputs
    network.start_from(
        {**bundled.representation.arrays, **grouped("head", bundled.arrays)}, typical
    )
    train(network, sampler.draw, STEPS, folder / "network.pt", rate=RATE, seed=STEPS)
    arrays = network.arrays()
    encoder = {name: array for name, array in arrays.items() if not name.startswith("head/")}
    return PhoneModel(with_encoder(encoder), ungrouped("head", arrays), bundled.costs)


def save(name: str, make: Callable[[], ModelFile], folder: Path) -> None:
    """The bundled models share one encoder, so their files do not carry it."""
    path, started = folder / f"{name}.model", time.perf_counter()
    if not path.exists():
        file = make().without("representation")
        write_model(path, replace(file, provenance={**file.provenance, **CREDIT}))
        print(f"{name}: {time.perf_counter() - started:.0f} s, {file.provenance}", flush=True)


def build(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    recordings, noises = list(read_recordings(data)), read_noises(data)
    clips = labelled(recordings, folder / "labels.npy")
    heard = [not recording.held_out for recording in recordings]
    sampler = Sampler([*compress(recordings, heard)], [*compress(clips, heard)], noises)
    phones = train_encoder(sampler, folder)
    material = cache(lambda: Material.draw(recordings, clips, noises, phones.representation))
    makers = {
        ENCODER: partial(ModelFile, ENCODER, phones.representation.arrays, {}),
        "phones": phones.to_file,
        **{name: lambda name=name: fit_detector(name, material()).to_file() for name in DETECTORS},
        "vot": lambda: fit_vot_model(material()).to_file(),
    }
    for name, make in makers.items():
        save(name, make, folder)
    # Only now, since the old models have been labelling, and fit no other encoder.
    for name in makers:
        shutil.copyfile(folder / f"{name}.model", bundled_path(name))


def bundle(file: ModelFile) -> None:
    """Replace the bundled model of a kind."""
    with tempfile.TemporaryDirectory() as scratch:
        write_model(Path(scratch, "model"), file.without("representation"))
        shutil.copyfile(Path(scratch, "model"), bundled_path(file.kind))


def held_out_sampler(data: Path, folder: Path) -> Sampler:
    """Clips of the speakers whom the models in `folder` never heard."""
    recordings = list(read_recordings(data))
    clips, kept = labelled(recordings, folder / "labels.npy"), [r.held_out for r in recordings]
    return Sampler([*compress(recordings, kept)], [*compress(clips, kept)], read_noises(data))


def arguments(description: str) -> dict[str, Path]:
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder that holds the corpora")
    parser.add_argument("folder", type=Path, help="a folder for checkpoints")
    return vars(parser.parse_args())


if __name__ == "__main__":
    build(**arguments(__doc__))
