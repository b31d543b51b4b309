"""Measuring a diadochokinesis recording, from its samples or from its corrected TextGrid.

The tier `trains` has an interval for each train, and `syllables` one from each burst to the end
of its vowel. What a label file has of them is taken as it is. The VOTs are those of `measure`,
in the same tiers.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from plosive._errors import PlosiveError
from plosive.io.audio import open_audio
from plosive.io.corpus import read_labels, speaker_of
from plosive.io.finding import AudioFile
from plosive.io.tiers import Annotation, Mark, Tier, in_order, loosely, plain
from plosive.labels.tokens import Token
from plosive.marks.corrections import Measured
from plosive.measures.meter import StopMeter
from plosive.speech.audio import Recording
from plosive.studies.annotated import (
    as_tiers,
    check_length,
    labels_to_extend,
    measure_tokens,
    own_marks,
)
from plosive.studies.ddk_rows import Syllable, Train, syllable_rows, train_row
from plosive.studies.landmarks import Landmarks, Vowel, find_landmarks
from plosive.studies.options import MeasureOptions
from plosive.studies.trains import MIN_SYLLABLES, find_trains, name_syllables, without_strays
from plosive.studies.user_tables import with_metadata
from plosive.studies.utterances import first_burst

TRAIN_TIER, SYLLABLE_TIER = OWN_TIERS = ("trains", "syllables")

# A train's interval has this much room at either end, in seconds.
_ROOM = 0.02

Span = TypeVar("Span", Mark, Vowel)


class Analysis(NamedTuple):
    """The rows of a recording, and in `measured` what its TextGrid holds."""

    trains: list[Train]
    syllables: list[Syllable]
    measured: Measured


def analyse_file(options: MeasureOptions, file: AudioFile) -> Analysis:
    """Measure one recording of a batch, whose label file has been looked for."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = read_labels(file.labels, audio) if file.labels else None
        return analyse(options, audio, annotation, file.path)


def mark_trains(options: MeasureOptions, file: AudioFile) -> Annotation:
    """The TextGrid of one recording: the user's tiers, the trains, the syllables and the VOTs."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = labels_to_extend(options, file, audio)
        measured = analyse(options, audio, annotation, file.path).measured
        if annotation is not None:
            others = (tier for tier in annotation.tiers if loosely(tier.name) not in OWN_TIERS)
            annotation = replace(annotation, tiers=tuple(others))
        return as_tiers(measured, audio, annotation, file.path, options.channel)


def analyse(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> Analysis:
    """Find the trains and their syllables, measure the stop of each, and name them.

    `options.tier` names a tier of windows, each of which holds one train.

    Raises:
        PlosiveError: If the recording holds no train.
    """
    marks = own_marks(options, audio, annotation, path)
    # Not a low threshold, as for words: the abrupt start of a vowel would pass for a faint burst,
    # and its VOT of nearly zero would go into the mean.
    meter = options.meter()
    meter = replace(meter, threshold=meter.threshold or meter.detector.threshold)
    windows = _find_syllables(meter, audio, annotation, options.tier, str(path or "the samples"))
    tokens = [token for own in windows.values() for token in own]
    measured = measure_tokens(options, meter, audio, tokens, annotation, marks)
    stops = [replace(stop, speaker=speaker_of(path) if path else None) for stop in measured.stops]
    if metadata := options.metadata_table():
        stops = with_metadata(stops, metadata, path)
    by_token = {(stop.start, stop.end): stop for stop in stops}
    if strays := sum(stop.state != "excluded" and "no token" in stop.note for stop in stops):
        cause = f"{strays} marked stops lie in no interval of the tier {SYLLABLE_TIER!r}"
        warnings.warn(f"{path or 'the samples'}: {cause}, and do not count", stacklevel=1)

    trains, syllables, train_marks, labels = list[Train](), [], [], dict[Mark, Mark]()
    for window, own in windows.items():
        own_stops = [by_token[token.mark.start, token.mark.end] for token in own]
        sequence, names = name_syllables(own_stops)
        train_marks.append(replace(window, label=plain(window.label) or sequence))
        for token, name in zip(own, names, strict=True):
            labels[token.mark] = replace(token.mark, label=token.label or name)
        if own:
            rows = syllable_rows(len(trains) + 1, [labels[t.mark] for t in own], own_stops)
            trains.append(train_row(train_marks[-1].label, rows))
            syllables += rows

    left_out = (m for m in _intervals(annotation, SYLLABLE_TIER) or () if m not in labels)
    tiers = (
        Tier(TRAIN_TIER, in_order(train_marks)),
        Tier(SYLLABLE_TIER, in_order([*labels.values(), *left_out])),
    )
    phones = {(mark.start, mark.end): mark.label for mark in labels.values()}
    named = [replace(s, phone=phones.get((s.start or 0, s.end or 0))) for s in measured.marks]
    return Analysis(trains, syllables, Measured(stops, named, tiers))


def _find_syllables(
    meter: StopMeter, audio: Recording, annotation: Annotation | None, tier: str | None, source: str
) -> dict[Mark, list[Token]]:
    """The interval of each train, and a token for each of its syllables."""
    landmarks = cache(lambda: find_landmarks(audio, meter.detector, meter.threshold))
    windows, drawn = (_intervals(annotation, name) for name in OWN_TIERS)
    if annotation is not None and (windows or drawn):
        check_length(annotation, audio)
    if windows is None and tier is not None:
        if annotation is None:
            raise PlosiveError(f"{source}: has no label file, so no tier {tier!r}")
        labelled = _intervals(annotation, annotation.tier(tier).name) or ()
        windows = [replace(mark, label="") for mark in labelled]

    trains: dict[Mark, list[Token]] = {window: [] for window in windows or ()}
    for vowels in find_trains(landmarks().vowels) if windows is None else ():
        own = _tokens(landmarks(), vowels)
        start, end = max(own[0].mark.start - _ROOM, 0), own[-1].mark.end + _ROOM
        trains[Mark(round(start, 4), min(round(end, 4), audio.duration), "")] = own
    for window, own in trains.items():
        if marks := _within(drawn or [], window):
            # The burst of a syllable that a person drew lies at its start.
            trains[window] = [_token(mark, (mark.start, mark.start + _ROOM)) for mark in marks]
        elif not own:
            vowels = without_strays(_within(landmarks().vowels, window))
            trains[window] = _tokens(landmarks(), vowels)

    if not any(trains.values()):
        raise PlosiveError(
            f"{source}: found no train of {MIN_SYLLABLES} or more repeated syllables; "
            "if there is one, draw a window round it in Praat and name its tier with --tier"
        )
    if empty := [f"{window.start:.1f} s" for window, own in trains.items() if not own]:
        warnings.warn(f"{source}: no syllable in the window at {', '.join(empty)}", stacklevel=1)
    return trains


def _tokens(landmarks: Landmarks, vowels: Sequence[Vowel]) -> list[Token]:
    """Each vowel with the burst that leads into it, if it has one."""
    tokens, free_from = [], 0.0
    for vowel in vowels:
        burst = first_burst(landmarks, vowel, free_from)
        start = vowel.start if burst is None or burst >= vowel.end else burst
        tokens.append(_token(Mark(round(start, 4), round(vowel.end, 4), ""), (start, start)))
        free_from = vowel.end
    return tokens


def _token(mark: Mark, window: tuple[float, float]) -> Token:
    return Token(mark, window, plain(mark.label), voice_follows=True)


def _intervals(annotation: Annotation | None, name: str) -> list[Mark] | None:
    """The labelled intervals of a tier, or None if there is no such tier."""
    if annotation is None or (tier := annotation.find(name)) is None:
        return None
    if tier.points:
        raise PlosiveError(f"{annotation.source}: tier {tier.name!r} holds points, not intervals")
    return [mark for mark in tier.marks if plain(mark.label)]


def _within(spans: Sequence[Span], window: Mark) -> list[Span]:
    return [span for span in spans if window.start <= (span.start + span.end) / 2 < window.end]
