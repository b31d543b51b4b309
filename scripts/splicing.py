"""Word lists spliced from sentences, with kinds of stop that read speech seldom has.

Most training speech is sentences, but most users bring words between pauses. Splicing also makes
prevoicing whose start is known exactly.
"""

import numpy as np
from clips import (
    BURST,
    PHASE,
    PHONE,
    PLACE,
    SILENCE,
    UNKNOWN,
    VOICED,
    Clip,
    joined,
    manner_of,
    pause,
    run_length,
    runs,
)
from numpy.random import Generator
from restyling import (
    breathy_end,
    creaks,
    creaky_end,
    ended_by_stop,
    faded,
    held,
    lag_of,
    other_release,
    restyled,
    varied_releases,
)

from plosive._types import Array
from plosive.decoding.phone_classes import MANNERS, SONORANTS, VOICED_STOPS
from plosive.decoding.scores import Phase
from plosive.features.spectra import SAMPLE_RATE, SAMPLES_PER_MS
from plosive.speech.degradation import random_gain


def click(rng: Generator) -> Array:
    """A mouse click, a tap or a lip smack: 64 ms of decaying noise, with a peak of one."""
    ms = np.arange(1024) / SAMPLES_PER_MS
    spectrum = np.fft.rfft(rng.standard_normal(len(ms)))
    knots = np.geomspace(1, len(spectrum), 12)
    spectrum *= np.exp(np.interp(np.arange(len(spectrum)), knots, rng.normal(0, 1.2, 12)))
    decay = np.exp(rng.uniform(np.log(0.3), np.log(15)))
    tail = np.exp(-ms / rng.uniform(10, 30)) * random_gain(rng, -50, -10) * (1 - ms / ms[-1])
    sound = np.fft.irfft(spectrum) * (np.exp(-ms / decay) + tail)
    kilohertz = np.exp(rng.uniform(np.log(0.1), np.log(7.5)))
    sound += (
        abs(sound).max() * rng.random() * np.sin(2 * np.pi * kilohertz * ms) * np.exp(-ms / decay)
    )
    return np.asarray(sound / abs(sound).max(), np.float32)


def word(sentence: Clip, pitch: Array, rng: Generator) -> Clip | None:
    """A stretch of the sentence that sounds as if it followed a pause; None if there is none."""
    if rng.random() < 0.36:
        return _word_without_stop(sentence, rng)
    bursts = [
        b for b in sentence.bursts.tolist() if b < len(sentence) - 120 and lag_of(sentence, b)
    ]
    if not len(bursts):
        return None
    # Voiced stops are the rarer, and have the more ways to start.
    odds = np.where(np.isin(sentence.labels[bursts, PHONE], VOICED_STOPS), 1.5, 1)
    burst = int(rng.choice(bursts, p=odds / odds.sum()))
    rest = _from_burst(
        _to_word_end(sentence, burst, burst + lag_of(sentence, burst) + 45, rng), rng
    )
    voiced = sentence.labels[burst, PHONE] in VOICED_STOPS
    lag = lag_of(rest, 0)
    if not lag or len(rest) < lag + 20 or burst < 20:
        return None
    loudness = float(rest.samples[lag * SAMPLES_PER_MS :][: 80 * SAMPLES_PER_MS].std())
    bar = _real_voice_bar(sentence, burst, rng) if voiced and rng.random() < 0.75 else None
    heard = pitch[burst + lag :][:80]
    if bar is None and lag < 30 and heard.any() and rng.random() < (0.45 if voiced else 0.1):
        bar = _made_voice_bar(float(np.median(heard[heard > 0])), loudness, rng)
    if bar is None:
        if rng.random() < 0.25:
            # A browser's gate or noise suppressor opens too slowly for a word's first burst.
            opening = rng.uniform(3, 28)
            rest.amplify([0, opening / 2, opening], [low := random_gain(rng, -26, -8), low**0.5, 1])
        lead_in = sentence.cut(burst - int(rng.integers(2, 6 if voiced else 20)), burst)
        lead_in.labels[:] = pause(len(lead_in)).labels
        lead_in.amplify([0, max(len(lead_in) - 1, 0.5)], [0, 1])
        lead_in.samples[:] *= min(1, rest.samples[:48].std() / (lead_in.samples.std() + 1e-9) / 2)
        return joined([lead_in, rest])
    if rng.random() < 0.3:
        _leak_formants(bar, rest.cut(lag, len(rest)), loudness, rng)
    bar.labels[:] = sentence.labels[burst, PHONE] if voiced else UNKNOWN, 1, Phase.PREVOICING, -1, 0
    _shape_voice_bar(bar, loudness, rng)
    return joined([bar, rest])


def first_word(sentence: Clip, onset: int, rng: Generator) -> Clip:
    """The word that really follows a pause at `onset`, with some of that pause."""
    quiet = run_length(sentence.labels[:onset, PHONE][::-1] <= SILENCE)
    start = onset - min(int(rng.uniform(100, 350)), quiet)
    clip = _to_word_end(sentence, start, onset + 100, rng)
    clip.amplify([0, min(40, (onset - start) / 2)], [0, 1])
    return varied_releases(clip, rng)


def _to_word_end(sentence: Clip, start: int, earliest: int, rng: Generator) -> Clip:
    """The sentence from `start` to some way after `earliest`, ending as a word does."""
    rest, earliest = sentence.cut(start, earliest + 800), earliest - start
    finals = [
        burst
        for burst in rest.bursts.tolist()
        if earliest + 25 < burst < min(earliest + 500, len(rest) - 70)
        if rest.labels[burst, PHASE] == Phase.RELEASE
        and rest.labels[burst - 20, PHASE] == Phase.CLOSURE
    ]
    if finals and rng.random() < 0.6:
        return ended_by_stop(rest, finals[int(rng.random() ** 2 * len(finals))], rng)
    last = min(earliest + int(rng.uniform(0, 420)), len(rest) - 1)
    phone = rest.labels[last, PHONE]
    end = last + run_length(rest.labels[last:, PHONE] == phone)
    length = run_length(rest.labels[:end, PHONE][::-1] == phone)
    if manner_of(phone) not in (*SONORANTS, "fricative") or length < 60 or end < earliest + 35:
        clip = rest.cut(0, end + 60 * (manner_of(phone) == "stop"))
        fade = min(int(rng.uniform(15, 70)), len(clip) // 2)
        clip.amplify([len(clip) - fade, len(clip)], [1, 0])
        clip.labels[-fade:] = UNKNOWN
    else:
        clip = _dying_away(rest.cut(0, end - length // 4), length - length // 4, rng)
    return restyled(clip, rng, share=0.3, after=earliest)


def _dying_away(clip: Clip, phone_ms: int, rng: Generator) -> Clip:
    """The last phone of a word is drawn out, and often ends breathy or creaky."""
    manner = manner_of(clip.labels[-1, PHONE])
    steady = held(clip.cut(len(clip) - 45, len(clip)), int(rng.uniform(30, 220)), rng)
    if manner in SONORANTS and steady is not None:
        clip, phone_ms = joined([clip.cut(0, len(clip) - 20), steady]), phone_ms + len(steady) - 20
    fade, chance = int(phone_ms * rng.uniform(0.3, 0.85)), rng.random()
    if manner == "vowel" and chance < 0.15:
        return creaky_end(clip, rng)
    return faded(breathy_end(clip, fade, rng) if manner == "vowel" and chance < 0.6 else clip, fade)


def _word_without_stop(sentence: Clip, rng: Generator) -> Clip | None:
    """Without these, whatever follows a pause would be learned as a burst."""
    phones = sentence.labels[:, PHONE]
    starts, ends = runs(phones).T
    manners = MANNERS[phones[starts]]
    usable = (phones[starts] > SILENCE) & ~np.isin(manners, ("stop", "affricate"))
    usable &= (ends - starts >= 45) & (starts < len(sentence) - 150)
    if not usable.any():
        return None
    chosen = rng.choice(np.flatnonzero(usable))
    start = int(starts[chosen] + 0.2 * (ends[chosen] - starts[chosen]))
    clip = _to_word_end(sentence, start, start + 70, rng)
    if clip.labels[:40, BURST].any():
        return None
    if (
        manners[chosen] == "vowel"
        and ends[chosen] - start > 70
        and len(clip) > 150
        and rng.random() < 0.6
    ):
        return _glottal_attack(clip.cut(int(0.3 * (ends[chosen] - start)), len(clip)), rng)
    fade = rng.uniform(6, 40)
    clip.amplify([0, fade / 2, fade], [0, 0.3, 1])
    return clip


def _glottal_attack(vowel: Clip, rng: Generator) -> Clip:
    """An abrupt start, after up to two creaks. Unlike after a stop, the formants do not move."""
    pulses = creaks(vowel, int(rng.integers(3)), rng)
    vowel.amplify([0, rng.uniform(1, 8)], [0, 1])
    return joined([*pulses, vowel])


def _from_burst(clip: Clip, rng: Generator) -> Clip:
    """A word that starts on its burst, sometimes weakened, more or less aspirated, or ejective."""
    if rng.random() < 0.65:
        clip = other_release(clip, rng)
    if rng.random() < 0.35:
        lag, weaker = (
            lag_of(clip, 0),
            random_gain(rng, -20 if clip.labels[0, PLACE] == 0 else -16, 0),
        )
        clip.amplify([0, max(lag - 2, 1), lag + 4], [weaker, weaker, 1])
    return clip


def _real_voice_bar(sentence: Clip, burst: int, rng: Generator) -> Clip | None:
    """The stop's own voiced closure. A nasal before it makes a longer and stronger one."""
    back = sentence.labels[:burst][::-1]
    closure = run_length(np.isin(back[:, PHASE], (Phase.CLOSURE, Phase.PREVOICING)))
    if closure < 15 or np.mean(back[:closure, VOICED] != 0) < 0.8:
        return None
    length = closure - 8
    if closure < len(back) and manner_of(back[closure, PHONE]) == "nasal":
        length = closure + run_length(back[closure:, PHONE] == back[closure, PHONE]) - 15
    leak = 0
    if closure < len(back) and manner_of(back[closure, PHONE]) == "vowel" and rng.random() < 0.5:
        # A strong voice bar can start with formants, as the end of a vowel has them.
        leak = int(rng.uniform(20, 60))
        length = closure + leak
    if not 35 <= length <= burst:
        return None
    bar = sentence.cut(burst - length, burst)
    if leak:
        vowel, rest = np.split(bar.samples, [leak * SAMPLES_PER_MS])
        level = min(rest.std() / (vowel.std() + 1e-9) * random_gain(rng, -5, 2), 0.4)
        bar.amplify([0, leak, leak + 15], [level, level, 1])
    if rng.random() < 0.6:
        # Closed lips let little but the first harmonics through. The release stays as it is.
        spectrum = np.fft.rfft(bar.samples)
        hertz = np.linspace(0, SAMPLE_RATE / 2, len(spectrum))
        spectrum /= np.sqrt(1 + (hertz / rng.uniform(300, 1000)) ** 4)
        muffled = np.fft.irfft(spectrum, len(bar.samples))
        share = np.minimum(np.arange(len(muffled))[::-1] / (10 * SAMPLES_PER_MS), 1)
        bar.samples[:] += share * (muffled - bar.samples)
    change = random_gain(rng, -10, 5)
    bar.amplify([0, length - 8, length], [change, change, 1])
    return bar


def _made_voice_bar(f0: float, loudness: float, rng: Generator) -> Clip:
    """A few harmonics of a wavering pitch, 30 to 450 ms long."""
    bar = pause(int(np.clip(np.exp(rng.normal(np.log(120), 0.6)), 30, 450)))
    count = len(bar.samples)

    def wavering(spread: float, every_ms: int) -> Array:
        knots = rng.normal(0, spread, len(bar) // every_ms + 2)
        return np.exp(np.interp(np.linspace(0, len(knots) - 1, count), range(len(knots)), knots))

    f0 *= rng.uniform(0.72, 1)
    angle = np.cumsum(2 * np.pi * f0 / SAMPLE_RATE * wavering(0.05, 60) * wavering(0.015, 8))
    resonance, slope = rng.uniform(170, 330), rng.uniform(1.5, 4)
    for harmonic in range(1, int(1100 / f0)):
        level = random_gain(rng, -4, 4) / (1 + (harmonic * f0 / resonance) ** 2) ** (slope / 2)
        bar.samples[:] += level * np.sin(harmonic * angle + rng.uniform(0, 1.5) * harmonic)
    bar.samples[:] *= wavering(0.25, 50) * loudness * random_gain(rng, -24, -2) / bar.samples.std()
    bar.amplify([len(bar) - 2, len(bar)], [1, 0])
    return bar


def _leak_formants(bar: Clip, vowel: Clip, loudness: float, rng: Generator) -> None:
    """Make it a strong voice bar in the voice of `vowel`, whose formants show while it starts."""
    steady = held(vowel.cut(10, 55), len(bar) + 30, rng) if len(vowel) > 75 else None
    if steady is None:
        return
    sound = steady.samples[: len(bar.samples)]
    hertz = np.fft.rfftfreq(len(sound), 1 / SAMPLE_RATE)
    closed = 1 / (1 + (hertz / rng.uniform(180, 350)) ** 4)
    murmur = np.fft.irfft(np.fft.rfft(sound) * closed, len(sound))
    fading = np.exp(-np.arange(len(sound)) / (rng.uniform(20, 80) * SAMPLES_PER_MS))
    leak = np.diff(sound, prepend=sound[0]) * fading
    mixed = murmur / murmur.std() + leak / leak.std() * random_gain(rng, -38, -18)
    bar.samples[:] = mixed * loudness * random_gain(rng, -12, -1)
    bar.amplify([0, len(bar) - 3, len(bar)], [1, low := random_gain(rng, -9, 0), low / 2])


def _shape_voice_bar(bar: Clip, loudness: float, rng: Generator) -> None:
    """Fade it in; sometimes start it with a click, let it die, or swell as an implosive's does."""
    length = len(bar)
    bar.amplify([0, rng.uniform(2, min(25, length / 2))], [0, 1])
    if length > 60 and rng.random() < 0.3:
        silent = int(rng.uniform(0, min(60, length / 2.5)))
        low = random_gain(rng, -40, -10)
        bar.amplify(
            [(length - silent) * rng.uniform(0.3, 0.85), length - silent, length], [1, low, low]
        )
        bar.labels[length - silent - 10 :, VOICED] = UNKNOWN
    elif rng.random() < 0.2:
        swell = max(loudness * random_gain(rng, -8, 1) / (bar.loudness + 1e-9), 1)
        bar.amplify([0, length - 5, length], [random_gain(rng, -8, 0), swell, 1])
    if length > 50 and rng.random() < 0.15:
        sound = click(rng)[: len(bar.samples)]
        bar.samples[: len(sound)] += sound * loudness * random_gain(rng, -18, 3)
