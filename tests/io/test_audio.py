import io
import os
import struct
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy import signal

from plosive._errors import PlosiveError, UsageError
from plosive.io.audio import open_audio, read_audio
from plosive.io.samples import BLOCK_SAMPLES, check_sample_rate, pcm_blocks, to_mono

RATE = 16_000
SOUND = (0.4 * np.sin(np.arange(RATE) ** 1.2 / 40)).astype(np.float32)


def save(path, samples=SOUND, rate=RATE, **options):
    soundfile.write(path, samples, rate, **options)
    return path


@pytest.mark.parametrize(
    ("format", "subtype", "error"),
    [
        ("WAV", "PCM_U8", 0.01),
        ("WAV", "PCM_16", 1e-4),
        ("WAV", "PCM_24", 1e-6),
        ("WAV", "PCM_32", 1e-6),
        ("WAV", "DOUBLE", 1e-6),
        ("FLAC", "PCM_16", 1e-4),
        ("NIST", "ULAW", 0.02),
        ("AIFF", "PCM_16", 1e-4),
        ("OGG", "VORBIS", 0.1),
        ("VOC", "PCM_16", 1e-4),
        ("MP3", "MPEG_LAYER_III", 0.1),
    ],
)
def test_formats_read_whatever_the_name(tmp_path, format, subtype, error):
    path = save(tmp_path / "Tür [1].WAV", format=format, subtype=subtype)
    samples, rate = read_audio(path)
    assert (rate, samples.dtype, samples.shape) == (RATE, np.float32, SOUND.shape)
    assert np.abs(samples - SOUND).mean() < error


@pytest.mark.parametrize(
    "format", ["WAV", "FLAC", "NIST", "AIFF", "AU", "W64", "RF64", "OGG", "MP3"]
)
def test_a_truncated_file_is_one_line(tmp_path, capfd, format):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 3 * RATE)
    path = save(tmp_path / "cut", noise, format=format)
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(PlosiveError, match=r"cut: .*truncated"):
        read_audio(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000])
def test_a_wav_written_to_a_pipe_is_not_truncated(tmp_path, size):
    data = save(tmp_path / "a.wav").read_bytes()
    (tmp_path / "a.wav").write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    assert len(read_audio(tmp_path / "a.wav")[0]) == RATE


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b"dear diary" * 20, "not WAV"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not WAV"),
        (b"\0\0\0\x20ftypM4A " + bytes(200), "(damaged|no sound track)"),
        (b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\n", "shorten"),
    ],
)
@pytest.mark.parametrize("name", ["bad.wav", "bad.mp3"])
def test_what_is_not_audio_is_named(tmp_path, capfd, name, contents, cause):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(PlosiveError, match=f"{name}: .*{cause}"):
        read_audio(tmp_path / name)
    assert capfd.readouterr().err == ""


def test_unusable_audio_is_named(tmp_path):
    for path, cause in {
        tmp_path / "missing.wav": "no such file",
        tmp_path: "folder",
        save(tmp_path / "none.wav", []): "no samples",
        save(tmp_path / "slow.wav", rate=4000): "8000",
        save(tmp_path / "nan.wav", [0, np.nan], subtype="FLOAT"): "NaN",
        save(tmp_path / "inf.wav", [[0, 0], [0, np.inf]], subtype="FLOAT"): "infinite",
    }.items():
        with pytest.raises(PlosiveError, match=f"{path.name}: .*{cause}"):
            read_audio(path)


@pytest.mark.parametrize("right", [1, -1, 0], ids=["same", "opposite", "silent"])
def test_no_channel_cancels_or_dilutes_another(tmp_path, right):
    # The sound starts just before the edge of the second block, after digital zeros.
    left = np.concatenate([np.zeros(BLOCK_SAMPLES - 100, np.float32), SOUND])
    stereo = np.column_stack([left, right * left])
    samples, _ = read_audio(save(tmp_path / "a.wav", stereo, subtype="FLOAT"))
    np.testing.assert_allclose(samples, left, atol=1e-6)
    np.testing.assert_allclose(to_mono(stereo), left, atol=1e-6)


def test_opposite_phase_is_seen_through_a_shared_offset():
    mixed = to_mono(np.column_stack([0.5 + SOUND / 10, 0.5 - SOUND / 10]))
    np.testing.assert_allclose(np.abs(mixed), np.abs(SOUND / 10), atol=1e-6)


def noise(samples, level):
    return np.random.default_rng(0).normal(0, level, len(samples))


def test_channels_with_different_sounds_are_not_mixed(speech, tmp_path):
    one, rate = speech
    first, second = np.r_[one, 0 * one], np.r_[0 * one, one]
    larynx = signal.sosfiltfilt(signal.butter(4, 400, fs=rate, output="sos"), one)
    for stereo in (
        np.c_[first, second],
        np.c_[first + 0.2 * second, second + 0.2 * first],
        np.c_[one, one[::-1]],
        np.c_[one, larynx],
        np.c_[one, noise(one, 0.05)],
    ):
        with pytest.raises(PlosiveError, match=r"a\.wav: channels 1 and 2 .*--channel"):
            read_audio(save(tmp_path / "a.wav", stereo, rate))
        with pytest.raises(PlosiveError, match="different sounds"):
            to_mono(stereo)


def test_two_microphones_on_one_speaker_are_mixed(speech, tmp_path):
    one, rate = speech
    far = 0.4 * np.roll(one, 11) + 0.15 * np.roll(one, 90) + noise(one, 0.002)
    for other in (far, noise(one, 0.002)):
        samples, _ = read_audio(save(tmp_path / "a.wav", np.c_[one, other], rate))
        assert np.corrcoef(samples, one)[0, 1] > 0.8


@pytest.mark.parametrize("stated", [0, 4000])
def test_a_header_that_states_too_little_hides_nothing(tmp_path, stated):
    data = save(tmp_path / "a.wav").read_bytes()
    head = data[:4] + struct.pack("<I", 36 + stated) + data[8:40] + struct.pack("<I", stated)
    (tmp_path / "a.wav").write_bytes(head + data[44:])
    with pytest.warns(UserWarning, match=r"a\.wav: its header .* all 1\.00 s"):
        np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[0], SOUND, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tag", [b"LIST" + struct.pack("<I", 900), b"ID3\x03"])
def test_tags_after_the_samples_are_no_sound(tmp_path, tag):
    (tmp_path / "a.wav").write_bytes(save(tmp_path / "a.wav").read_bytes() + tag + b"x" * 900)
    assert len(read_audio(tmp_path / "a.wav")[0]) == RATE


@pytest.mark.parametrize(("name", "subtype"), [("a.wav", "GSM610"), ("a.mp3", None)])
def test_excerpts_of_awkward_formats_are_those_of_the_whole(tmp_path, capfd, name, subtype):
    path = save(tmp_path / name, np.tile(SOUND, 3), subtype=subtype)
    whole, _ = read_audio(path)
    with open_audio(path) as audio:
        for start in (2, 1):
            excerpt = np.concatenate(list(audio.blocks(start=start, end=start + 0.5)))
            np.testing.assert_allclose(excerpt, whole[start * RATE :][: RATE // 2], atol=1e-4)
    assert capfd.readouterr().err == ""


def test_channels_count_from_one(tmp_path):
    path = save(tmp_path / "a.wav", np.column_stack([0 * SOUND, SOUND]), subtype="FLOAT")
    assert not read_audio(path, channel=1)[0].any()
    np.testing.assert_array_equal(read_audio(path, channel=2)[0], SOUND)
    with pytest.raises(PlosiveError, match=r"a\.wav: no channel 3"):
        read_audio(path, channel=3)
    with pytest.raises(UsageError):
        read_audio(path, channel=0)


@pytest.mark.parametrize(("start", "end"), [(0.25, 0.5), (0.75, 9), (-1, 0.5), (2, 3), (0.5, 0.25)])
def test_an_excerpt_is_cut_to_the_audio(tmp_path, start, end):
    path = save(tmp_path / "a.wav", np.column_stack([SOUND, SOUND]), subtype="FLOAT")
    expected = SOUND[int(max(start, 0) * RATE) : int(end * RATE)]
    np.testing.assert_array_equal(read_audio(path, start=start, end=end)[0], expected)


def test_mp3_blocks_join_without_a_click(tmp_path):
    path = save(tmp_path / "a.mp3", np.tile(SOUND, 18))
    assert 18 * RATE > BLOCK_SAMPLES
    np.testing.assert_allclose(read_audio(path)[0], soundfile.read(path)[0], atol=1e-5)


def without_stated_length(path, mode):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, RATE)
    data = save(path, np.r_[noise, SOUND], bitrate_mode=mode, compression_level=0.5).read_bytes()
    path.write_bytes(data[data.index(data[:2], 200) :])
    return path


def test_an_mp3_that_states_no_length_is_read_whole(tmp_path):
    assert len(read_audio(without_stated_length(tmp_path / "a.mp3", "CONSTANT"))[0]) >= 2 * RATE
    assert len(read_audio(without_stated_length(tmp_path / "a.mp3", "VARIABLE"))[0]) >= 2 * RATE


def test_blocks_keep_memory_flat(tmp_path):
    path = save(tmp_path / "long.wav", np.zeros((300 * RATE, 2), np.int16))
    tracemalloc.start()
    with open_audio(path) as audio:
        assert sum(map(len, audio.blocks())) == audio.duration * RATE == 300 * RATE
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 << 20


@pytest.mark.parametrize(
    "samples",
    [
        np.array([0, -16384], np.int16),
        np.array([0, -(2**30)], np.int32),
        np.array([128, 64], np.uint8),
        [0, -16384],
        [[0.0], [-0.5]],
    ],
)
def test_arrays_come_to_one_scale(samples):
    mono = to_mono(samples)
    assert (mono.dtype, mono.tolist()) == (np.float32, [0, -0.5])


@pytest.mark.parametrize(
    "samples", [[0, np.nan], [1e300], np.zeros((2, RATE)), np.zeros((4, 2, 2)), [1j], ["a"], 0.5]
)
def test_unusable_arrays_are_refused(samples):
    with pytest.raises(PlosiveError):
        to_mono(samples)


def test_sample_rates():
    assert check_sample_rate(np.int32(8000)) == 8000
    assert check_sample_rate(44100.0) == 44100
    for rate in (16, 7999, 16000.5, float("nan"), 1e9, None, "16000"):
        with pytest.raises(PlosiveError, match="sample rate"):
            check_sample_rate(rate)


def test_pcm_may_arrive_in_the_middle_of_a_sample():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(3)

    samples = np.arange(-50, 50, dtype="<i2")
    blocks = pcm_blocks(Trickle(samples.tobytes()), "pipe")
    np.testing.assert_array_equal(np.concatenate(list(blocks)) * 32768, samples)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "no samples"), (b"RIFF....", "audio file"), (bytes(9), "truncated")]
)
def test_bad_pcm_is_named(data, cause):
    with pytest.raises(PlosiveError, match=cause):
        list(pcm_blocks(io.BytesIO(data), "pipe"))


def test_other_programs_audio(data):
    paths = [path for path in data.glob("formats/*/*") if path.suffix in (".wav", ".sph")]
    assert len(paths) >= 10
    for path in paths:
        expected, _ = soundfile.read(path, dtype="float32", always_2d=True)
        np.testing.assert_array_equal(read_audio(path, channel=1)[0], expected[:, 0])
