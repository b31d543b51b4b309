"""What phones, cameras and editors make is read whole, and on the clock of its labels."""

import warnings
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

import plosive
from plosive._errors import PlosiveError
from plosive.batch.result_folder import refitted
from plosive.io.audio import open_audio, read_audio
from plosive.io.corpus import read_labels
from plosive.io.finding import AudioFile
from plosive.io.fingerprint import take_fingerprint
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.clocks import read_labels_and_marks
from plosive.marks.files import check_fit, read_marks
from plosive.marks.tiers import read_tiers
from plosive.studies.annotated import mark_file
from plosive.studies.options import MeasureOptions

RATE = 16_000
CLICKS = (0.5, 1.5, 2.5, 4.5)


def clicks(rate=RATE):
    samples = np.random.default_rng(0).normal(0, 0.003, 5 * rate).astype(np.float32)
    for time in CLICKS:
        at = round(time * rate)
        samples[at : at + rate // 1000] = 0.8 * np.hanning(rate // 1000)
    return samples


def times_of(samples, rate):
    loud = np.flatnonzero(samples > 0.35)
    return (loud[np.diff(loud, prepend=-rate) > rate // 10] / rate).tolist()


def encode(path, codec, samples=None, *, rate=RATE, late=None, lose=(0, 0), format=None):
    """With `late`, a video. The packets between the times `lose` are left out."""
    with av.open(str(path), "w", format=format) as media:
        if late is not None:
            pictures = media.add_stream("mpeg4", rate=25, width=16, height=16)
        stream = media.add_stream(codec, rate=rate, layout="mono")
        samples = clicks(rate) if samples is None else samples
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
        frame.pts = round((late or 0) * rate)
        for number in range(0 if late is None else 5):
            picture = av.VideoFrame(16, 16, "yuv420p")
            picture.pts = number
            media.mux(pictures.encode(picture))
        if late is not None:
            media.mux(pictures.encode())
        packets = stream.encode(frame) + stream.encode()
        media.mux([p for p in packets if not lose[0] < p.pts * p.time_base < lose[1]])
    return path


def assert_heard_at(path, times, slack=0.002):
    samples, rate = read_audio(path)
    assert times_of(samples, rate) == pytest.approx(times, abs=slack)
    excerpt, _ = read_audio(path, start=4.25, end=5)
    np.testing.assert_allclose(excerpt, samples[round(4.25 * rate) : 5 * rate], atol=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.m4a", "aac"), ("a.m4a", "alac"), ("a.caf", "alac"), ("a.mka", "flac"), ("a.oga", "flac")],
)
def test_what_players_open_is_read_in_time(tmp_path, name, codec):
    assert_heard_at(encode(tmp_path / name, codec), CLICKS)


def test_mp3_in_wav(tmp_path):
    delay = 1105 / RATE
    assert_heard_at(encode(tmp_path / "a.wav", "libmp3lame"), np.add(CLICKS, delay))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "flac"), ("a.ts", "mp2")])
def test_sound_that_starts_after_the_picture(tmp_path, name, codec):
    assert_heard_at(encode(tmp_path / name, codec, rate=48_000, late=0.3), np.add(CLICKS, 0.3))


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus")])
def test_a_gap_in_the_packets_moves_nothing(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, rate=48_000, lose=(1.8, 2.1))
    with pytest.warns(UserWarning, match=r"breaks off at 1\.8\d s.* 0\.[23]\d s in all"):
        assert_heard_at(path, CLICKS)


def test_a_voice_message_with_no_end_flag(tmp_path):
    data = encode(tmp_path / "a.opus", "libopus", rate=48_000).read_bytes()
    (tmp_path / "a.opus").write_bytes(data[: data.rindex(b"OggS")])
    assert_heard_at(tmp_path / "a.opus", CLICKS)


def saved(path, rate=44_100, **options):
    soundfile.write(path, clicks(rate), rate, **options)
    return path.read_bytes()


@pytest.mark.filterwarnings("ignore:.*breaks off")
@pytest.mark.parametrize(
    ("name", "between", "rate"),
    [
        ("a.mp3", b"", 44_100),
        ("a.mp3", bytes(5000), 44_100),
        ("a.mp3", b"", 32_000),
        ("a.ogg", b"", 44_100),
    ],
    ids=["plain", "padded", "another rate", "ogg"],
)
def test_files_that_were_joined_are_read_whole(tmp_path, capfd, name, between, rate):
    path = tmp_path / name
    path.write_bytes(saved(path) + between + saved(path, rate))
    times = times_of(*read_audio(path))
    assert times[:4] == pytest.approx(CLICKS, abs=0.002)
    assert times[4:] == pytest.approx(np.add(CLICKS, 5.07), abs=0.08)
    assert capfd.readouterr().err == ""


def without_tag(data):
    return data[data.index(data[:2], 200) :]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("edit", [bytes, without_tag])
@pytest.mark.parametrize("padding", [bytes(5000), np.random.default_rng(0).bytes(3000)], ids="0r")
def test_padding_after_an_mp3_changes_nothing(tmp_path, capfd, edit, padding):
    path = tmp_path / "a.mp3"
    path.write_bytes(data := edit(saved(path, bitrate_mode="CONSTANT", compression_level=0.5)))
    expected, _ = soundfile.read(path, dtype="float32")
    path.write_bytes(data + padding)
    np.testing.assert_allclose(read_audio(path)[0], expected, atol=1e-5)
    assert capfd.readouterr().err == ""


def save_grid(path, end, *times):
    marks = tuple(Mark(time, time + 0.1, "t") for time in times)
    path.write_text(format_textgrid(Annotation((Tier("phones", marks),), 0, end)))
    return path


def starts(labels, recording):
    with open_audio(recording) as audio:
        return [mark.start for mark in read_labels(labels, audio).tiers[0].marks if mark.label]


@pytest.mark.parametrize("edit", [bytes, without_tag])
@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_a_textgrid_made_in_praat_on_an_mp3_is_moved(tmp_path, edit, rate):
    parselmouth, path = pytest.importorskip("parselmouth"), tmp_path / "a.mp3"
    path.write_bytes(edit(saved(path, rate, bitrate_mode="CONSTANT", compression_level=0.5)))
    sound, (samples, _) = parselmouth.Sound(str(path)), read_audio(path)
    grid = save_grid(tmp_path / "a.TextGrid", sound.duration, *times_of(sound.values[0], rate))
    with pytest.warns(UserWarning, match=r"made in Praat on the MP3.* moved \d+ ms"):
        assert starts(grid, path) == pytest.approx(times_of(samples, rate), abs=1e-4)
    with warnings.catch_warnings(action="error"):
        assert starts(save_grid(grid, len(samples) / rate, 1.0), path) == [1.0]


def test_a_textgrid_made_on_the_sound_track_alone_is_moved(tmp_path):
    video = encode(tmp_path / "a.mkv", "flac", late=0.3)
    assert starts(save_grid(tmp_path / "a.TextGrid", 5.3, 0.8), video) == [0.8]
    with pytest.warns(UserWarning, match="300 ms later"):
        assert starts(save_grid(tmp_path / "a.TextGrid", 5.0, 0.5), video) == [0.8]


def test_marks_stored_for_a_video_by_its_samples_alone_still_fit(tmp_path, example, speech):
    video = encode(tmp_path / "a.mkv", "flac", speech[0], late=0.3)
    path = tmp_path / "a.TextGrid"
    path.write_text(format_textgrid(mark_file(MeasureOptions(), AudioFile(str(example), example))))
    grid = read_marks(path)
    before = grid.save(grid.stop(2).move(0.45, 0.5), grid.stop(3).accept()).stops
    with pytest.warns(UserWarning, match="300 ms later"), open_audio(video) as audio:
        annotation = read_labels_and_marks(path, audio)
        check_fit(annotation, read_tiers(annotation), audio, "a.mkv", None)
        refitted(read_marks(path), AudioFile(str(video), video), None)
    after = read_marks(path).stops
    assert after == read_tiers(annotation).stops
    assert [s.burst - 0.3 for s in after] == pytest.approx([s.burst for s in before])
    assert [s.state for s in after] == [s.state for s in before]
    assert soundfile.info(tmp_path / "a.wav").duration == pytest.approx(annotation.end)
    moved = next(stop for stop in plosive.measure(video) if stop.state == "corrected")
    assert (moved.burst, moved.vot_ms) == pytest.approx((0.75, 50))


def elan(path, *media):
    links = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///{url}" MIME_TYPE="{kind}" TIME_ORIGIN="{origin}"/>'
        for url, kind, origin in media
    )
    path.write_text(
        f"<ANNOTATION_DOCUMENT><HEADER>{links}</HEADER><TIME_ORDER>"
        '<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="50"/>'
        '</TIME_ORDER><TIER TIER_ID="t"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="x" '
        'TIME_SLOT_REF1="a" TIME_SLOT_REF2="b"><ANNOTATION_VALUE>t</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )
    return path


def test_elan_gives_the_offset_of_the_recording_that_is_measured(tmp_path):
    (tmp_path / "head").mkdir()
    soundfile.write(sound := tmp_path / "head" / "my a.wav", np.zeros(RATE), RATE)
    room, labels = ("C:/field/room.wav", "audio/x-wav", 900), tmp_path / "a.eaf"
    for media in [
        [room, ("C:/field/My%20A.WAV", "audio/x-wav", 140)],
        [room, ("C:/field/my a.mp4", "video/mp4", 140)],
        [("room/my a.wav", "audio/x-wav", 900), ("head/my a.wav", "audio/x-wav", 140)],
        [("camera.mp4", "video/mp4", 900), ("renamed.wav", "audio/x-wav", 140)],
    ]:
        assert starts(elan(labels, *media), sound) == [0.14]
    with pytest.raises(PlosiveError, match="different offsets"):
        starts(elan(labels, room, ("other.wav", "audio/x-wav", 140)), sound)


def test_an_excerpt_from_the_end_of_vorbis_is_in_place(tmp_path, speech):
    soundfile.write(path := tmp_path / "a.ogg", *speech)
    whole, rate = read_audio(path)
    np.testing.assert_array_equal(read_audio(path, start=3.25)[0], whole[round(3.25 * rate) :])
    with open_audio(path) as audio:
        taken = take_fingerprint(audio, "a.ogg", None, [2.4])
        late = replace(taken, passages=tuple((t - 0.02, heard) for t, heard in taken.passages))
        assert late.misfit(audio, None) is None
        assert replace(late, name="a.wav").misfit(audio, None)
