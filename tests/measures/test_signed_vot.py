"""The hard cases of the sign of VOT, built around words of the example with known times."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from synthesis import syllable

import plosive
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier

RATE = 16_000
PAUSE = 0.8
# The bursts of "door", "table", "keep" and "tea", and the start of the vowel of "keep".
DOOR, TABLE, KEEP, TEA, KEEP_VOWEL = 1.1550, 0.4560, 1.8990, 3.1220, 1.9728


def cut(speech, start, seconds):
    part = speech[0][round(start * RATE) :][: round(seconds * RATE)].astype(float)
    return part * np.minimum(np.arange(len(part))[::-1] / 80, 1)


def voice_bar(seconds, level, fading=0.0):
    """Three harmonics of a pitch that sags as the pressure behind the closure rises."""
    time = np.arange(round(seconds * RATE)) / RATE
    angle = 2 * np.pi * np.cumsum(175 - 25 * time / seconds + 3 * np.sin(50 * time)) / RATE
    bar = np.sin(angle) + 0.25 * np.sin(2 * angle + 1) + 0.03 * np.sin(3 * angle)
    envelope = np.minimum(time / 0.008, 1) * (1 + 0.15 * np.sin(30 * time))
    if fading:
        envelope *= np.clip((seconds - fading - time) / 0.04, 0, 1)
    return level * bar * envelope


def after_a_pause(*parts):
    samples = np.concatenate([np.zeros(round(PAUSE * RATE)), *parts, np.zeros(RATE // 2)])
    return samples + np.random.default_rng(0).normal(0, 1e-4, len(samples))


def only_stop_until(samples, burst):
    """The row of the burst, which must be the first of the recording."""
    stop = plosive.measure(samples, sample_rate=RATE)[0]
    assert stop.burst == pytest.approx(burst, abs=0.006)
    return stop


@pytest.mark.parametrize(
    ("lead", "level", "fading", "click"),
    [(0.11, 0.09, 0, 0), (0.13, 0.03, 0.03, 0), (0.11, 0.03, 0, 0.03), (0.4, 0.03, 0, 0)],
    ids=["strong", "fading before the release", "starting with a click", "400 ms long"],
)
def test_prevoicing_is_negative(speech, lead, level, fading, click):
    bar = voice_bar(lead, level, fading)
    bar[:32] += click * np.random.default_rng(1).normal(size=32) * np.exp(-np.arange(32) / 8)
    stop = only_stop_until(after_a_pause(bar, cut(speech, DOOR, 0.3)), PAUSE + lead)
    assert stop.vot_ms == pytest.approx(-1000 * lead, abs=15)
    assert stop.lead_ms == -stop.vot_ms
    assert stop.lag_ms == pytest.approx(18, abs=8)
    assert "runs on" not in stop.note


def test_an_ejective_has_one_row_and_its_silence_counts(speech):
    parts = 2 * cut(speech, KEEP, 0.025), np.zeros(1600), cut(speech, KEEP_VOWEL, 0.1)
    samples = after_a_pause(*parts)
    assert only_stop_until(samples, PAUSE).vot_ms == pytest.approx(125, abs=10)
    assert len(plosive.measure(samples, sample_rate=RATE)) == 1


@pytest.mark.parametrize("hertz", [50, 100, 120, 180])
@pytest.mark.parametrize(("burst", "lag"), [(TEA, 95), (DOOR, 18)], ids=["long lag", "short lag"])
def test_hum_is_no_prevoicing(speech, hertz, burst, lag):
    samples = after_a_pause(cut(speech, burst, 0.3))
    angle = 2 * np.pi * hertz * np.arange(len(samples)) / RATE
    stop = only_stop_until(samples + 0.008 * (np.sin(angle) + 0.3 * np.sin(2 * angle)), PAUSE)
    assert (stop.vot_ms, stop.lead_ms) == pytest.approx((lag, 0), abs=10)


def test_the_echo_of_a_vowel_is_no_voice_bar(speech):
    time = np.arange(RATE // 3) / RATE
    room = (
        np.random.default_rng(0).normal(size=len(time)) * 10 ** (-3 * time / 0.4) * (time > 0.004)
    )
    room *= 0.35 / np.linalg.norm(room)
    room[0] = 1
    stops = plosive.measure(np.convolve(speech[0], room), sample_rate=RATE)
    for burst in (TABLE, KEEP):
        (stop,) = (stop for stop in stops if abs(stop.burst - burst) < 0.01)
        assert stop.vot_ms > 40
        assert stop.closure_voiced < 0.5


def test_voicing_that_runs_on_has_a_lead_and_a_lag(example):
    (b,) = (stop for stop in plosive.measure(example) if abs(stop.burst - 0.8425) < 0.01)
    assert "runs on" in b.note
    assert b.lag_ms == b.vot_ms == pytest.approx(7, abs=5)
    assert b.lead_ms == pytest.approx(b.closure_ms, abs=0.11)
    assert b.lead_ms == pytest.approx(60, abs=20)


def test_voicing_never_runs_on_from_a_pause_in_the_alignment(example, tmp_path):
    phones = Mark(0, 0.79, "sil"), Mark(0.79, 0.85, "B"), Mark(0.85, 0.97, "AY1")
    (tmp_path / "a.TextGrid").write_text(
        format_textgrid(Annotation((Tier("phones", phones),), 0, 1))
    )
    (b,) = plosive.measure(example, annotation=tmp_path / "a.TextGrid", tier="phones")
    assert b.vot_ms < 0
    assert "runs on" not in b.note


ENDS_EARLY = pytest.mark.xfail(strict=True, reason="the decoder takes its end for a nasal")


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0.25, 250), pytest.param(0.9, 900, marks=ENDS_EARLY), (1.1, 1100), (2.6, None)],
)
def test_a_long_vowel_has_its_whole_length_or_a_note(speech, seconds, expected):
    # The word goes back and forth through the steady part of its vowel.
    start, steady = cut(speech, DOOR, 0.2)[:1600], cut(speech, DOOR, 0.2)[800:1600]
    peaks = 800 + np.array([steady[:120].argmax(), 680 + steady[680:].argmax()])
    cycles = np.resize(start[peaks[0] : peaks[1]], round((seconds + 0.018) * RATE) - peaks[0])
    cycles *= np.minimum(np.arange(len(cycles))[::-1] / 240, 1)
    stop = only_stop_until(after_a_pause(start[: peaks[0]], cycles), PAUSE)
    assert stop.vowel_ms == pytest.approx(expected, abs=40)
    assert ("longer than 2 s" in stop.note) == (expected is None)


def test_adapting_learns_from_negative_marks(tmp_path):
    """This user starts prevoicing 15 ms late, and ignores leads under 70 ms."""
    rng = np.random.default_rng(0)
    for number in range(70):
        lead = rng.uniform(100, 160) if number % 2 else rng.uniform(35, 50)
        made = syllable(rng, lag_ms=10, lead_ms=lead, pause=True)
        stop = replace(made.stops[0], prevoicing=made.stops[0].prevoicing + 15)
        times = (stop.prevoicing, stop.burst) if number % 2 else (stop.burst, stop.vowel)
        mark = Mark(*(time / 1000 for time in times), "neg" if number % 2 else "pos")
        path = tmp_path / ("marked" if number < 50 else "unheard") / f"{number}.wav"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, made.samples, RATE)
        grid = Annotation((Tier("vot", (mark,)),), 0, len(made.samples) / RATE)
        path.with_suffix(".TextGrid").write_text(format_textgrid(grid))
    plosive.train(tmp_path / "marked", tmp_path / "m", recipe="vot")
    bundled, adapted = (
        plosive.evaluate(tmp_path / "unheard", events="vot", model=model)["vot"]["vot_within_10_ms"]
        for model in (None, tmp_path / "m")
    )
    assert bundled < 0.3
    assert adapted >= 0.75
