from dataclasses import replace

import numpy as np
import pytest

import plosive
from plosive.features.encoder import Encoder, band_energies
from plosive.features.tracks import bundled_representation, with_encoder
from plosive.io.model_file import write_model
from plosive.speech.bank import bundled_detector, read_detector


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


def test_numpy_runs_the_network_that_pytorch_trains(speech):
    torch = pytest.importorskip("torch")
    from network import Network

    torch.manual_seed(0)
    network, samples = Network(), speech[0][: 399 * 80]
    inputs = torch.from_numpy(band_energies(samples))[None]
    network(inputs)  # This moves the statistics of batch normalisation off their start.
    expected = network.eval()(inputs)[0][0, :, 0].detach().numpy()
    encoder = Encoder.from_arrays(network.arrays())
    assert encoder.burst_log_odds(encoder.hidden(band_energies(samples)))[::5, 0] == pytest.approx(
        expected, abs=1e-3
    )
