"""The utterances of a word list, and the stop that starts each of them. Times are seconds."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plosive._types import Array
from plosive.detection.detector import log_odds
from plosive.io.tiers import Mark
from plosive.labels.tokens import Token, several_stops
from plosive.marks.marked import MarkedStop, State
from plosive.measures.meter import StopMeter
from plosive.speech.audio import Recording
from plosive.studies.landmarks import FRAME, Landmarks, Vowel, find_landmarks, frames

# This much silence parts two utterances. A closure is shorter.
_PAUSE = 0.25
# So does this long a stretch with no vowel, whatever noises fill it.
_NO_VOWEL = 0.6
# Sound this far under the speaker's vowels is silence, whatever the detector says.
_SILENT_DB = 50
# An utterance has this much vowel, and is at most this much softer than the speaker's usual one.
_SHORTEST_VOWELS, _SOFTEST_DB = 0.035, 20
# A vowel this much softer starts an utterance only if a burst leads into it. The softer it is,
# the clearer that must be, up to these log-odds.
_SOFT_DB, _CLEAR_LOG_ODDS = 10, 2.0
# Its consonants reach at most this far from its vowels, and it is given this much room beyond.
_CONSONANTS, _ROOM = 0.3, 0.03

# A burst lies at most this far before its vowel, and this far into it as the detector has it.
_LONGEST_LAG, _INTO_VOWEL = 0.5, 0.03
# Beyond this lag, and for silence between it and the vowel, a burst loses log-odds by the second.
_USUAL_LAG, _LAG_COST, _SILENCE_COST = 0.13, 20, 30
_LEAST_LOG_ODDS = -6.0
# An aligner or a person may start a word this long after its burst.
_LATE_START = 0.04


def initial_tokens(
    meter: StopMeter,
    audio: Recording,
    windows: Sequence[Token] | None,
    marked: Sequence[MarkedStop] = (),
) -> list[Token]:
    """One token for each utterance, whose window is the instant of its first burst.

    Args:
        meter: Its detector proposes the bursts.
        audio: The recording.
        windows: The utterances or words of a tier. Without them, utterances are sought.
        marked: Stops whose marks are kept, so that their tokens need no search.
    """
    if windows is not None and len(known := _marked_times(windows, marked)) == len(windows):
        return [_at(token, known[index]) for index, token in enumerate(windows)]
    landmarks = find_landmarks(audio, meter.detector, meter.threshold)
    if windows is None:
        tokens = find_utterances(landmarks, audio.duration)
    else:
        middles = [(vowel.start + vowel.end) / 2 for vowel in landmarks.vowels]
        sure = log_odds(meter.detector.threshold)
        ends = {(token.speaker, token.mark.end) for token in windows}
        # A burst just before a word is its own, unless another word ends there.
        early = [_LATE_START * ((t.speaker, t.mark.start) not in ends) for t in windows]
        pairs = zip(windows, early, strict=True)
        tokens = [_in_window(landmarks, middles, token, slack, sure) for token, slack in pairs]
    known = _marked_times(tokens, marked)
    return [_at(token, known.get(index, token.window[0])) for index, token in enumerate(tokens)]


def find_utterances(landmarks: Landmarks, duration: float) -> list[Token]:
    """The stretches of speech between pauses. Clicks, breaths and smacks have no vowel."""
    if not landmarks.vowels:
        return []
    usual_db = _usual_level(landmarks.vowels)
    silent = (landmarks.silence > 0.5) | (landmarks.level_db < usual_db - _SILENT_DB)
    groups: list[list[Vowel]] = []
    for vowel in landmarks.vowels:
        if vowel.level_db < usual_db - _SOFTEST_DB:
            continue
        end = groups[-1][-1].end if groups else -np.inf
        if vowel.start - end > _NO_VOWEL or FRAME * silent[frames(end, vowel.start)].sum() > _PAUSE:
            under_db = usual_db - vowel.level_db
            least = np.interp(under_db, [_SOFT_DB, _SOFTEST_DB], [_LEAST_LOG_ODDS, _CLEAR_LOG_ODDS])
            if under_db > _SOFT_DB and first_burst(landmarks, vowel, end, least) is None:
                continue
            groups.append([])
        groups[-1].append(vowel)
    groups = [vowels for vowels in groups if _length(vowels) >= _SHORTEST_VOWELS]
    tokens, free_from = [], 0.0
    for vowels, following in zip(groups, [*groups[1:], None], strict=False):
        first, last = vowels[0], vowels[-1]
        burst = first_burst(landmarks, first, free_from)
        onset = min(burst or first.start, first.start)
        start = onset - _sound(silent[frames(onset - _CONSONANTS, onset)][::-1]) - _ROOM
        end = last.end + _sound(silent[frames(last.end, last.end + _CONSONANTS)]) + _ROOM
        end = min(end, (2 * last.end + following[0].start) / 3 if following else duration)
        mark = Mark(max(round(start, 3), free_from), min(round(end, 3), duration), "")
        token = Token(mark, (0, 0), after_pause=True, voice_follows=True)
        tokens.append(_at(token, _aim(burst, first)))
        free_from = mark.end
    return tokens


def first_burst(
    landmarks: Landmarks, vowel: Vowel, earliest: float, least: float = _LEAST_LOG_ODDS
) -> float | None:
    """The burst after `earliest` that most likely leads into a vowel, if any has `least` log-odds.

    A click or a lip smack may be a better burst than the real one, but silence follows it.
    """
    near = landmarks.bursts_in(max(earliest, vowel.start - _LONGEST_LAG), vowel.start + _INTO_VOWEL)
    times = landmarks.bursts[near]
    silences = [
        FRAME * float(landmarks.silence[frames(t + FRAME, vowel.start)].sum()) for t in times
    ]
    scores = landmarks.log_odds[near] - _SILENCE_COST * np.array(silences)
    scores -= _LAG_COST * np.maximum(vowel.start - times - _USUAL_LAG, 0)
    return float(times[scores.argmax()]) if (scores > least).any() else None


def _marked_times(tokens: Sequence[Token], marked: Sequence[MarkedStop]) -> dict[int, float]:
    """By the index of a token, the time of its stop among the `marked`, which are in order.

    That is the stop that was measured for it or, if a person has moved the token's edges since,
    the first checked stop inside it.
    """
    by_token = {(stop.start, stop.end, stop.speaker): stop.time for stop in marked}
    checked = [stop.time for stop in marked if stop.state != State.UNCHECKED]
    times = {}
    for index, token in enumerate(tokens):
        start, end = token.mark.start, token.mark.end
        first = bisect_left(checked, start - _LATE_START)
        if (key := (start, end, token.speaker)) in by_token:
            times[index] = by_token[key]
        elif first < len(checked) and checked[first] < (start + end) / 2:
            times[index] = checked[first]
    return times


def _at(token: Token, time: float) -> Token:
    """The token, with its burst expected at one instant."""
    return replace(token, window=(time, time))


def _in_window(
    landmarks: Landmarks, middles: Sequence[float], token: Token, slack: float, sure: float
) -> Token:
    """Aim a word of a tier at the burst before its first vowel. `middles` are those of all vowels.

    The burst may lie `slack` before the word. Bursts with log-odds over `sure` count as stops.
    """
    start, end = token.mark.start, token.mark.end
    own = landmarks.vowels[bisect_left(middles, start) : bisect_left(middles, end)]
    near = landmarks.bursts_in(start - slack, end)
    stops = landmarks.bursts[near][landmarks.log_odds[near] > sure]
    token = replace(token, note=several_stops(int((stops >= start).sum())))
    if not own:  # The word may be whispered.
        return _at(token, float(stops[0]) if len(stops) else start)
    loudest_db = max(vowel.level_db for vowel in own)
    first = next(vowel for vowel in own if vowel.level_db > loudest_db - _SOFTEST_DB)
    burst = first_burst(landmarks, first, start - slack)
    return _at(replace(token, voice_follows=True), _aim(burst, first))


def _aim(burst: float | None, vowel: Vowel) -> float:
    """With no burst, aim inside the vowel, out of reach of those that were rejected."""
    return vowel.start + _INTO_VOWEL if burst is None else burst


def _length(vowels: Sequence[Vowel]) -> float:
    return sum(vowel.end - vowel.start for vowel in vowels)


def _usual_level(vowels: Sequence[Vowel]) -> float:
    """The level in dB of the median vowel. Soft ones, as in the background, weigh little."""
    levels, lengths = np.array(sorted((v.level_db, v.end - v.start) for v in vowels)).T
    weights = lengths * 10 ** (levels / 20)
    return float(levels[np.searchsorted(weights.cumsum(), weights.sum() / 2)])


def _sound(silent: Array) -> float:
    """How long the frames go on before the first silent one."""
    return FRAME * int(np.append(silent, True).argmax())
