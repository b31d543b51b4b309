from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import plosive
from plosive.decoding.scores import PhoneModel, phone_model
from plosive.features.encoder import INPUTS, SPECTRUM, Encoder, band_energies
from plosive.features.tracks import bundled_representation, with_encoder
from plosive.io.model_file import grouped, ungrouped, write_model
from plosive.speech.bank import bundled_detector, read_detector

PYTORCH_GAVE = Path(__file__).with_name("pytorch_gave.txt")


def test_the_gain_of_a_recording_changes_nothing(speech):
    samples = speech[0] + np.random.default_rng(0).normal(0, 1e-4, len(speech[0])).astype("f")
    assert band_energies(samples / 50) == pytest.approx(band_energies(samples), abs=0.01)


@pytest.mark.parametrize("count", [16, 80, 100, 1000, 5003])
def test_a_clip_shorter_than_the_reach_has_a_frame_every_5_ms(speech, count):
    encoder = Encoder.from_arrays(bundled_representation().arrays)
    hidden = encoder.hidden(band_energies(speech[0][8000:][:count]))
    assert len(hidden) == count // 80 + 1
    assert np.isfinite(hidden).all()


def test_a_saved_model_carries_its_encoder_and_shares_it_while_it_is_the_bundled_one(tmp_path):
    file = bundled_detector("stop").to_file()
    assert file.group("representation").keys() == bundled_representation().arrays.keys()
    write_model(tmp_path / "m", file)
    assert read_detector(tmp_path / "m").representation is bundled_representation()


def test_a_model_on_another_encoder_keeps_it_beside_the_bundled_models(example, tmp_path):
    arrays = dict(bundled_representation().arrays)
    arrays["burst/bias"] = arrays["burst/bias"] - 100
    deaf = replace(bundled_detector("stop"), representation=with_encoder(arrays))
    write_model(tmp_path / "m", deaf.to_file())
    events = plosive.detect(example, model=tmp_path / "m", events="stop,nasal")
    assert events == plosive.detect(example, events="nasal") != []


def test_an_encoder_whose_layers_do_not_fit_is_refused(example, tmp_path):
    file = bundled_detector("stop").to_file()
    name = "representation/down/weights"
    write_model(
        tmp_path / "m", replace(file, arrays={**file.arrays, name: file.arrays[name][:, 1:]})
    )
    with pytest.raises(plosive.PlosiveError, match="damaged model file: down/weights"):
        plosive.detect(example, model=tmp_path / "m")


def made_up_network():
    """Weights of the bundled shapes, and some input, which no random generator can change."""

    def waves(shape, seed):
        return np.sin(seed + np.arange(np.prod(shape)) ** 1.1).reshape(shape).astype("f")

    bundled = {**bundled_representation().arrays, **grouped("head", phone_model().arrays)}
    arrays = {
        name: own
        if name.endswith("taps")
        else waves(own.shape, len(name)) / own[..., 0].size ** 0.5
        for name, own in bundled.items()
    }
    return arrays, waves((90, INPUTS), 0)


def checked_outputs(bursts, head):
    return np.concatenate([bursts[::3], head[::4, ::23].ravel()])


def test_numpy_gives_what_pytorch_gave():
    arrays, inputs = made_up_network()
    encoder, head = (
        Encoder.from_arrays(arrays),
        PhoneModel(with_encoder(arrays), ungrouped("head", arrays)),
    )
    hidden = encoder.hidden(inputs)
    logits = head.logits(np.hstack([hidden.reshape(45, -1), inputs[::2, SPECTRUM]]))
    outputs = checked_outputs(encoder.burst_log_odds(hidden)[::5, 0], logits)
    assert outputs == pytest.approx(np.loadtxt(PYTORCH_GAVE), abs=1e-3)
    assert outputs.std() > 0.1


def test_pytorch_still_gives_that_and_hands_its_weights_back():
    torch = pytest.importorskip("torch")
    from network import Network

    (arrays, inputs), network = made_up_network(), Network()
    network.start_from(arrays, torch.from_numpy(inputs)[None])
    tasks, head = (own[0].detach().numpy() for own in network(torch.from_numpy(inputs)[None]))
    assert checked_outputs(tasks[:, 0], head) == pytest.approx(np.loadtxt(PYTORCH_GAVE), abs=1e-3)
    for name, array in network.arrays().items():
        assert array == pytest.approx(arrays[name], abs=1e-4), name
