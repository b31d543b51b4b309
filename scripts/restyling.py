"""Kinds of stop and of vowel that read speech seldom has, made from those that it has.

Each change knows exactly where it put the landmarks, which no label of real speech does.
"""

import numpy as np
from clips import (
    PHASE,
    PHONE,
    PLACE,
    SILENCE,
    UNKNOWN,
    VOICELESS,
    Clip,
    joined,
    manner_of,
    pause,
    place_of,
    run_length,
    runs,
)
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft

from plosive._types import Array
from plosive.decoding.phone_classes import SONORANTS
from plosive.decoding.scores import Phase
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS
from plosive.speech.degradation import random_gain

LONGEST_LAG_MS = 400
# A sound that fades away ends where it has lost this much.
FADED_DB = -22


def restyled(clip: Clip, rng: Generator, *, share: float, after: int = 0) -> Clip:
    """The clip with a `share` of the closures changed, and half that of the releases.

    Stops up to the millisecond `after` stay as they are.
    """
    for burst in reversed(clip.bursts[clip.bursts > after].tolist()):
        if manner_of(clip.labels[burst, PHONE]) != "stop":
            continue
        if rng.random() < share / 2 and lag_of(clip, burst) and len(clip) > burst + 120:
            clip = joined([clip.cut(0, burst), other_release(clip.cut(burst, len(clip)), rng)])
        if rng.random() < share:
            clip = joined([other_closure(clip.cut(0, burst), rng), clip.cut(burst, len(clip))])
    return clip


def lag_of(clip: Clip, burst: int) -> int:
    """From a burst to the voiced sound after it, or 0 if that is not known."""
    lag = run_length(clip.labels[burst:, PHASE] == Phase.RELEASE)
    opens = burst + lag < len(clip) and manner_of(clip.labels[burst + lag, PHONE]) in SONORANTS
    return lag * opens


def other_release(clip: Clip, rng: Generator) -> Clip:
    """A clip that starts on a burst, less or more aspirated, or ejective."""
    lag, chance = lag_of(clip, 0), rng.random()
    if lag > 30 and chance < 0.3:
        return _bridged(clip, int(rng.uniform(5, 22)), lag - int(rng.uniform(0, 4)), 0)
    if lag > 15 and chance < 0.5 and clip.labels[0, PHONE] in VOICELESS:
        return _ejective(clip, lag, rng)
    return _longer_aspiration(clip, lag, rng) if lag > 40 else clip


def other_closure(clip: Clip, rng: Generator) -> Clip:
    """A clip that ends at a burst, with a longer closure, or with breath or creak before it."""
    length = run_length(clip.labels[::-1, PHASE] == Phase.CLOSURE)
    if not 25 <= length < len(clip):
        return clip
    before, closure = clip.cut(0, len(clip) - length), clip.cut(len(clip) - length, len(clip))
    vowel_ms = run_length(before.labels[::-1, PHONE] == before.labels[-1, PHONE])
    after_vowel = manner_of(before.labels[-1, PHONE]) == "vowel" and vowel_ms >= 55
    longer_ms = int(np.exp(rng.uniform(np.log(15), np.log(230))))
    if closure.labels[0, PHONE] not in VOICELESS:
        bar = held(closure.cut(length - 42, length), longer_ms, rng) if length > 50 else None
        if bar is None:
            return clip
        return joined([before, closure.cut(0, length - 17), bar, closure.cut(length - 17, length)])
    chance = rng.random()
    if after_vowel and chance < 0.6:
        closure = _quiet(closure, length + longer_ms * (rng.random() < 0.5), rng)
        return joined([*_preaspirated(before, vowel_ms, closure, rng), closure])
    if after_vowel and chance < 0.72:
        before = creaky_end(before, rng)
    turn = length - 8
    return joined(
        [before, closure.cut(0, turn), _quiet(closure, longer_ms, rng), closure.cut(turn, length)]
    )


def ended_by_stop(clip: Clip, burst: int, rng: Generator) -> Clip:
    """The clip up to a stop, which is released as the last sound of a word is."""
    lag = max(run_length(clip.labels[burst:, PHASE] == Phase.RELEASE), 8)
    before, phone = other_closure(clip.cut(0, burst), rng), clip.labels[burst, PHONE]
    if phone in VOICELESS and lag > 15:
        kept = min(lag - 4, int(rng.uniform(12, 60)))
        release = clip.cut(burst, burst + kept)
        # A last t is often drawn out into a hiss, and may hardly have a click.
        hissed = place_of(phone) == 1 and rng.random() < 0.5
        model = release.cut(3, 25) if hissed else release.cut(kept - 12, kept)
        tail = pause(int(rng.uniform(30, 260)))
        tail.samples[:] = _noise_like(model.samples, len(tail), rng) * model.loudness
        tail.amplify([0, 30, len(tail)], [1, swell := random_gain(rng, -6, 9 * hissed), swell])
        release = joined([release, tail])
        if rng.random() < 0.4:
            release.amplify([0, rng.uniform(6, 40)], [random_gain(rng, -14, -3), 1])
        fade = int(len(tail) * rng.uniform(0.3, 1))
    else:
        release = clip.cut(burst, burst + lag + int(rng.uniform(10, 60)))
        fade = len(release) * 3 // 4
    release.labels[1:] = phone, UNKNOWN, Phase.RELEASE, UNKNOWN, 0
    release.labels[:25, PLACE] = clip.labels[burst, PLACE]
    release.samples[:] *= random_gain(rng, -13, 4)
    # A release must stand out from the noise of its closure.
    last, first = (np.diff(own).std() for own in (before.samples[-240:], release.samples[:400]))
    quieter = min(first / (last + 1e-9) / rng.uniform(2.5, 8), 1)
    closed = len(before) - run_length(before.labels[::-1, PHASE] == Phase.CLOSURE)
    before.amplify([closed, min(closed + 15, len(before)), len(before)], [1, quieter, quieter])
    return joined([before, faded(release, fade)])


def faded(clip: Clip, fade_ms: int) -> Clip:
    """The clip dying away over its last milliseconds, in place. The faintest part is a pause."""
    decibels = np.array([0, -6, -14, FADED_DB, -35, -70])
    times = len(clip) - fade_ms * np.array([1, 0.75, 0.5, 0.3, 0.15, 0])
    clip.amplify(times, 10 ** (decibels / 20))
    clip.labels[max(round(times[3]), 1) :] = SILENCE, UNKNOWN, Phase.NONE, UNKNOWN, 0
    return clip


def breathy_end(clip: Clip, duration_ms: int, rng: Generator) -> Clip:
    """In place: over its last milliseconds a vowel loses its upper harmonics, and gains noise."""
    end = clip.samples[-duration_ms * SAMPLES_PER_MS :]
    spectrum = fft.rfft(end)
    hertz = np.linspace(0, SAMPLE_RATE / 2, len(spectrum))
    soft = fft.irfft(spectrum / (1 + (hertz / rng.uniform(350, 1200)) ** 4), len(end))
    breath = _breath(end, duration_ms, rng) * end.std() * random_gain(rng, -32, -12)
    share = np.linspace(0, rng.uniform(1, 2.5), len(end)).clip(0, 1)
    end += share * (soft + breath - end)
    return clip


def creaky_end(clip: Clip, rng: Generator) -> Clip:
    """A vowel with a few slow, uneven pulses added to its end."""
    last = clip.cut(len(clip) - 35, len(clip))
    return joined([clip.cut(0, len(clip) - 15), *creaks(last, int(rng.integers(2, 6)), rng)])


def creaks(vowel: Clip, count: int, rng: Generator) -> list[Clip]:
    """Single pulses in the voice of a vowel, each with the gap after it."""
    pulses = []
    start = int(abs(vowel.samples[: 10 * SAMPLES_PER_MS]).argmax()) // SAMPLES_PER_MS
    for _ in range(count):
        pulse = vowel.cut(start, start + int(rng.uniform(9, 24)))
        level = random_gain(rng, -16, -2)
        pulse.amplify([0, 0.5, 4, 9, len(pulse) + 1], level * np.array([0, 1, 0.5, 0.1, 0.03]))
        pulse.samples[1:] -= rng.uniform(0, 0.9) * pulse.samples[:-1]
        pulses.append(pulse)
    return pulses


def varied_releases(clip: Clip, rng: Generator) -> Clip:
    """The clip with some bursts weaker or stronger, in place. Labial ones are the faintest."""
    for burst in clip.bursts[rng.random(len(clip.bursts)) < 0.25]:
        end = burst + max(run_length(clip.labels[burst:, PHASE] == Phase.RELEASE), 6)
        change = random_gain(rng, -15 if clip.labels[burst, PLACE] == 0 else -10, 6)
        clip.amplify([burst - 4, burst - 1, end - 2, end + 4], [1, change, change, 1])
    return clip


def drawn_out(clip: Clip, rng: Generator) -> Clip:
    """The clip with its vowels held for longer, as they are in words that are read one by one."""
    parts, done = [], 0
    for start, end in runs(clip.labels[:, PHONE]):
        if manner_of(clip.labels[start, PHONE]) == "vowel" and end - start >= 72:
            middle = int(start + (end - start) * rng.uniform(0.35, 0.65))
            longer_ms = int(np.exp(rng.uniform(np.log(30), np.log(500))))
            if (steady := held(clip.cut(middle - 25, middle + 20), longer_ms, rng)) is not None:
                parts += [clip.cut(done, middle), steady]
                done = middle
    return joined([*parts, clip.cut(done, len(clip))])


def held(vowel: Clip, duration_ms: int, rng: Generator) -> Clip | None:
    """Repeats the whole periods that end 25 ms into `vowel`. None if it is not periodic."""
    turn, compared = 25 * SAMPLES_PER_MS, 10 * SAMPLES_PER_MS
    windows = sliding_window_view(vowel.samples[: turn + compared], compared)
    similarity = windows @ windows[turn] / (np.linalg.norm(windows, axis=1) + 1e-9)
    first = int(similarity[: turn - compared].argmax())
    if not similarity[first] > 0.8 * similarity[turn]:
        return None
    # The loop starts as the vowel goes on, so that its seam does not click.
    loop = vowel.samples[first:turn].copy()
    loop[:compared] += (windows[turn] - loop[:compared]) * np.linspace(1, 0, compared)
    cycles = np.tile(loop, max(duration_ms * SAMPLES_PER_MS // len(loop), 1))
    count = len(cycles) // SAMPLES_PER_MS
    # The pitch wavers a little, and the last period ends on a whole millisecond.
    pace = np.interp(np.linspace(0, 4, count * SAMPLES_PER_MS), range(5), rng.normal(1, 0.01, 5))
    times = (np.cumsum(pace) - pace[0]) * len(cycles) / pace.sum()
    samples = np.interp(times, np.arange(len(cycles)), cycles).astype(np.float32)
    return Clip(samples, vowel.labels[25:26].repeat(count, axis=0))


def _preaspirated(before: Clip, vowel_ms: int, closure: Clip, rng: Generator) -> list[Clip]:
    """The vowel ending breathy, and then the breath alone."""
    steady = before.cut(len(before) - min(vowel_ms, 70), len(before) - 15)
    # Its own last pulses are those of a closing mouth.
    before = before.cut(0, len(before) - (dropped := int(rng.uniform(4, 14))))
    if rng.random() < 0.4 and (longer := held(before.cut(len(before) - 40, len(before)), 60, rng)):
        before, vowel_ms = joined([before.cut(0, len(before) - 15), longer]), vowel_ms + 30
    breathy_ms = int((vowel_ms - dropped) * rng.uniform(0.25, 0.7))
    breathy_end(before, breathy_ms, rng)
    dying = [len(before) - breathy_ms, len(before) - rng.uniform(2, 10), len(before)]
    before.amplify(dying, [1, random_gain(rng, -18, -3), 0.03])

    breath = pause(int(np.clip(np.exp(rng.normal(np.log(35), 0.6)), 10, 160)))
    overlap = min(int(rng.uniform(10, 35)), breathy_ms)
    noise = _breath(steady.samples, overlap + len(breath), rng)
    level = steady.loudness * random_gain(rng, -30, -11)
    noise *= max(level, 2 * closure.loudness)
    # The noise dies away, or flares up as the mouth closes.
    times = overlap + len(breath) * np.array([0, 0.5, 0.85, 1])
    gains = np.array([1, random_gain(rng, -8, 1), random_gain(rng, -14, 3), 0.08])
    noise *= np.interp(np.arange(len(noise)) / SAMPLES_PER_MS, [0, *times], [0, *gains])
    under, breath.samples[:] = np.split(noise, [overlap * SAMPLES_PER_MS])
    before.samples[-len(under) :] += under
    breath.labels[:, :PLACE] = closure.labels[0, PHONE], 0, Phase.PREASPIRATION
    return [before, breath]


def _quiet(closure: Clip, duration_ms: int, rng: Generator) -> Clip:
    """The sound of the quietest part of a closure, for as long as is wanted."""
    pieces = closure.samples[: len(closure) // 10 * 10 * SAMPLES_PER_MS].reshape(-1, 160)
    quietest = pieces[pieces.std(axis=1).argmin()]
    quiet = pause(duration_ms)
    quiet.samples[:] = _noise_like(quietest, duration_ms, rng) * quietest.std()
    quiet.labels[:, :PLACE] = closure.labels[0, PHONE], 0, Phase.CLOSURE
    return quiet


def _ejective(clip: Clip, lag: int, rng: Generator) -> Clip:
    """A strong, short release, silence behind the shut glottis, and an abrupt or creaky vowel."""
    kept = min(int(rng.uniform(10, 50)), lag - 4)
    clip.amplify([kept / 2, kept], [1, 0])
    clip.amplify([0, kept], [random_gain(rng, 0, 14)] * 2)
    if rng.random() < 0.6 and run_length(clip.labels[lag:, PHONE] == clip.labels[lag, PHONE]) > 55:
        vowel = clip.cut(lag + int(rng.uniform(10, 25)), len(clip))
        clip = joined([clip.cut(0, lag), *creaks(vowel, int(rng.integers(3)), rng), vowel])
    return _bridged(clip, kept, lag, int(rng.uniform(20, 140)))


def _longer_aspiration(clip: Clip, lag: int, rng: Generator) -> Clip:
    """More of the later part of the release: played back and forth, or as noise of its colour."""
    turn = lag - 8
    repeated = clip.cut(int(rng.uniform(max(15, turn - 50), turn - 10)), turn)
    backwards = Clip(repeated.samples[::-1], repeated.labels)
    room = max(LONGEST_LAG_MS - 5 - lag, 30)
    extra_ms = int(np.exp(rng.uniform(np.log(25), np.log(room))))
    extra = joined([backwards, repeated] * max(extra_ms // (2 * len(repeated)), 1))
    if rng.random() < 0.6:
        extra.samples[:] = _noise_like(repeated.samples, len(extra), rng) * repeated.loudness
    extra.amplify([0, len(extra) / 2, len(extra)], [1, random_gain(rng, -8, 3), 1])
    extra.labels[:, PLACE] = UNKNOWN
    return joined([clip.cut(0, turn), extra, clip.cut(turn, len(clip))])


def _bridged(clip: Clip, end: int, resume: int, gap_ms: int) -> Clip:
    """The release up to `end`, then a silent gap, then what comes from `resume` on."""
    first, gap, second = clip.cut(0, end), pause(gap_ms), clip.cut(resume, len(clip))
    first.amplify([end - 1, end], [1, 0])
    second.amplify([0, 1.5], [0, 1])
    gap.labels[:, :PLACE] = clip.labels[0, :PLACE]
    return joined([first, gap, second])


def _breath(vowel: Array, duration_ms: int, rng: Generator) -> Array:
    """Noise of unit power with the formants of a vowel. An open glottis damps the first."""
    hertz = np.linspace(1, SAMPLE_RATE / 2, 129)
    corner, slope = rng.uniform(500, 2500), rng.uniform(0, 0.9)
    gains = (hertz / 1000) ** slope / np.sqrt(1 + (corner / hertz) ** 2) ** rng.uniform(1, 2.5)
    return _noise_like(vowel, duration_ms, rng, gains)


def _noise_like(model: Array, duration_ms: int, rng: Generator, gains: Array | float = 1) -> Array:
    """Noise of unit power with the spectrum of `model`, too blurred to show its harmonics."""
    pieces = sliding_window_view(model - model.mean(), 64)[::16] * np.hanning(64)
    shape = np.sqrt((abs(fft.rfft(pieces, 256)) ** 2).mean(axis=0)) * gains + 1e-12
    size = fft.next_fast_len(duration_ms * SAMPLES_PER_MS, real=True)
    spectrum = fft.rfft(rng.standard_normal(size))
    spectrum *= np.interp(np.linspace(0, 128, len(spectrum)), np.arange(129), shape)
    noise = fft.irfft(spectrum, size)[: duration_ms * SAMPLES_PER_MS]
    return np.asarray(noise / noise.std(), np.float32)
