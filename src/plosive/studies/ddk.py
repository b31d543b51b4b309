"""Measuring a diadochokinesis recording, from its samples or from its corrected TextGrid.

The tier `trains` has an interval for each train, and `syllables` one from each burst to the end
of its vowel. What a label file has of them is taken as it is. The VOTs are those of `measure`,
in the same tiers.
"""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plosive._errors import PlosiveError
from plosive._types import Array
from plosive.decoding.aligning import seconds
from plosive.decoding.listening import Segment
from plosive.decoding.scores import phone_model
from plosive.decoding.trains import SYLLABLES, train_grammar
from plosive.io.audio import open_audio
from plosive.io.corpus import speaker_of
from plosive.io.finding import AudioFile
from plosive.io.tiers import Annotation, Mark, Tier, in_order, loosely, plain
from plosive.labels.tokens import Token
from plosive.marks.corrections import Measured
from plosive.measures.measurement import Measurement
from plosive.measures.meter import StopMeter
from plosive.measures.model import PLACES
from plosive.speech.audio import Recording
from plosive.studies.annotated import (
    as_tiers,
    labels_of,
    labels_to_extend,
    measure_found,
    own_marks,
)
from plosive.studies.ddk_rows import Syllable, Train, syllable_rows, train_row
from plosive.studies.finding import Found, check_length
from plosive.studies.options import MeasureOptions
from plosive.studies.user_tables import with_metadata

TRAIN_TIER, SYLLABLE_TIER = OWN_TIERS = ("trains", "syllables")

# A train's interval has this much room at either end, in seconds.
_ROOM = 0.02
_FEWEST_SYLLABLES = 5
# Slower than this, in seconds from one syllable to the next, is a list of words. A gap of so many
# times the intervals around it also ends a train, where one missed syllable does not.
_LONGEST_INTERVAL, _BREAK, _NEIGHBOURS = 1.0, 2.6, 4
# Speech, too, has runs of stops and vowels, but in a train a vowel is like the one a cycle before.
# Every dB by which it is nearer than the first number speaks for a train, which needs the second.
_ALIKE_DB, _LEAST_LIKENESS = 4.5, 10.0


class _Heard(NamedTuple):
    """A syllable, the sequence of its train, its measures and the shape of its vowel's spectrum."""

    token: Token
    sequence: str = ""
    measured: Measurement | None = None
    spectrum: Array = np.zeros(0)


class Analysis(NamedTuple):
    """The rows of a recording, and in `measured` what its TextGrid holds."""

    trains: list[Train]
    syllables: list[Syllable]
    measured: Measured


def analyse_file(options: MeasureOptions, file: AudioFile) -> Analysis:
    """Measure one recording of a batch, whose label file has been looked for."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = labels_of(options, file, audio)
        return analyse(options, audio, annotation, file.path)


def mark_trains(options: MeasureOptions, file: AudioFile) -> Annotation:
    """The TextGrid of one recording: the user's tiers, the trains, the syllables and the VOTs."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = labels_to_extend(options, file, audio)
        measured = analyse(options, audio, annotation, file.path).measured
        return as_tiers(measured, audio, file.path, options.channel)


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
    heard = [syllable for own in windows.values() for syllable in own]
    taken = [own.measured for own in heard] if all(own.sequence for own in heard) else None
    found = Found(annotation, [own.token for own in heard], taken)
    measured = measure_found(options, meter, audio, found, marks)
    stops = [replace(stop, speaker=speaker_of(path) if path else None) for stop in measured.stops]
    if metadata := options.metadata_table():
        stops = with_metadata(stops, metadata, path)
    by_token = {(stop.start, stop.end): stop for stop in stops}
    if strays := sum(stop.state != "excluded" and "no token" in stop.note for stop in stops):
        cause = f"{strays} marked stops lie in no interval of the tier {SYLLABLE_TIER!r}"
        warnings.warn(f"{path or 'the samples'}: {cause}, and do not count", stacklevel=1)

    trains, syllables, train_marks = list[Train](), [], []
    for window, own in windows.items():
        intervals = [syllable.token.mark for syllable in own]
        train_marks.append(replace(window, label=plain(window.label) or _sequence(own)))
        if own:
            own_stops = [by_token[mark.start, mark.end] for mark in intervals]
            rows = syllable_rows(len(trains) + 1, intervals, own_stops)
            trains.append(train_row(train_marks[-1].label, rows))
            syllables += rows

    kept = dict.fromkeys(
        [*(own.token.mark for own in heard), *(_intervals(annotation, SYLLABLE_TIER) or ())]
    )
    tiers = (
        *(t for t in (annotation.tiers if annotation else ()) if loosely(t.name) not in OWN_TIERS),
        Tier(TRAIN_TIER, in_order(train_marks)),
        Tier(SYLLABLE_TIER, in_order(kept)),
    )
    return Analysis(trains, syllables, Measured(stops, measured.marks, tiers))


def _find_syllables(
    meter: StopMeter, audio: Recording, annotation: Annotation | None, tier: str | None, source: str
) -> dict[Mark, list[_Heard]]:
    """The interval of each train, and its syllables."""
    windows, drawn = (_intervals(annotation, name) for name in OWN_TIERS)
    if annotation is not None and (windows or drawn):
        check_length(annotation, audio)
    if windows is None and tier is not None:
        if annotation is None:
            raise PlosiveError(f"{source}: has no label file, so no tier {tier!r}")
        labelled = _intervals(annotation, annotation.tier(tier).name) or ()
        windows = [replace(mark, label="") for mark in labelled]

    # The burst of a syllable that a person drew lies at its start.
    given = [_Heard(_token(mark, mark.start + _ROOM)) for mark in drawn or ()]
    runs = []
    if windows is None or not all(_within(given, window) for window in windows):
        runs = list(_listen(meter, audio, is_vouched_for=windows is not None))
    if windows is None:
        trains = (own for run in runs for own in _unbroken(run) if _is_train(own))
        edges = (
            (own[0].token.mark.start - _ROOM, own[-1].token.mark.end + _ROOM) for own in trains
        )
        windows = [
            Mark(round(max(a, 0), 4), min(round(b, 4), audio.duration), "") for a, b in edges
        ]
    heard = [syllable for run in runs for syllable in run]
    found = {window: _within(given, window) or _within(heard, window) for window in windows}

    found |= _three_tasks(found, source)
    if not any(found.values()):
        raise PlosiveError(
            f"{source}: found no train of {_FEWEST_SYLLABLES} or more repeated syllables; "
            "if there is one, draw a window round it in Praat and name its tier with --tier"
        )
    if empty := [f"{window.start:.1f} s" for window, own in found.items() if not own]:
        warnings.warn(f"{source}: no syllable in the window at {', '.join(empty)}", stacklevel=1)
    return found


def _listen(meter: StopMeter, audio: Recording, *, is_vouched_for: bool) -> Iterator[list[_Heard]]:
    """The syllables of each stretch in which one cycle is repeated."""
    grammar = train_grammar(phone_model().costs, is_vouched_for=is_vouched_for)
    path: list[Segment] = []
    stops, bands = dict[float, Measurement](), dict[float, Array]()
    for passage, (found,) in meter.hear(audio, [grammar], _is_stop, meter.detector.threshold):
        path += passage.segments()
        stops |= {own.segment.end: own for own in found if own.has_burst}
        bands |= {s.end: passage.formant_bands(s) for s in passage.segments() if s.kind == "vowel"}
    for cycle, group in groupby(path, lambda segment: segment.tag and segment.tag.cycle):
        syllables = []
        for vowel in (segment for segment in group if cycle and segment.kind == "vowel"):
            stop = stops.get(vowel.start)
            start = stop.segment.burst if stop else vowel.start
            mark = Mark(seconds(start), seconds(vowel.end), vowel.tag.name)
            shape = bands[vowel.end] - bands[vowel.end].mean()
            syllables.append(_Heard(_token(mark, mark.start), "-".join(cycle), stop, shape))
        yield syllables


def _is_stop(segment: Segment) -> bool:
    return segment.kind == "stop"


def _unbroken(run: Sequence[_Heard]) -> Iterator[Sequence[_Heard]]:
    intervals = np.diff([own.token.mark.start for own in run])
    near = (intervals[max(i - _NEIGHBOURS, 0) : i + _NEIGHBOURS + 1] for i in range(len(intervals)))
    longest = _BREAK * np.array([np.median(own) for own in near])
    # Beside a syllable that is like no other, less is a break.
    strange = _unlikeness(run) > _ALIKE_DB
    longest /= np.where(strange[1:] | strange[:-1], 1.5, 1)
    cuts = 1 + np.flatnonzero(intervals > np.minimum(longest, _LONGEST_INTERVAL))
    return (run[first:last] for first, last in pairwise([0, *cuts, len(run)]))


def _is_train(syllables: Sequence[_Heard]) -> bool:
    likeness = (_ALIKE_DB - _unlikeness(syllables)).sum()
    return len(syllables) >= _FEWEST_SYLLABLES and likeness >= _LEAST_LIKENESS


def _unlikeness(syllables: Sequence[_Heard]) -> Array:
    """How many dB each vowel's spectrum lies from the nearer of its likes before and after it."""
    distances, latest = np.full(len(syllables), 2 * _ALIKE_DB), dict[str | None, int]()
    for index, own in enumerate(syllables):
        if (other := latest.get(own.token.label)) is not None:
            distance = np.sqrt(np.mean((own.spectrum - syllables[other].spectrum) ** 2))
            distances[[other, index]] = np.minimum(distances[[other, index]], distance)
        latest[own.token.label] = index
    return distances


def _three_tasks(trains: dict[Mark, list[_Heard]], source: str) -> dict[Mark, list[_Heard]]:
    """Three trains of one syllable each, of which two sound alike, are taken for pa, ta and ka.

    Noise or a slow tempo makes all places sound more like one of them, but keeps their order.
    """
    single = {
        w: own
        for w, own in trains.items()
        if own and own[0].sequence and _sequence(own) in SYLLABLES
    }
    if len(single) != len(SYLLABLES) or len({_sequence(own) for own in single.values()}) != 2:
        return {}
    heard = [[s.measured.columns for s in own if s.measured] for own in single.values()]

    def likeness(names: Sequence[str]) -> float:
        places = (PLACES[list(SYLLABLES).index(name)] for name in names)
        # Where the sound hardly tells, the usual order of the tasks does.
        return 0.1 * (list(names) == list(SYLLABLES)) + sum(
            stop["place_probability"] / len(stops)
            for place, stops in zip(places, heard, strict=True)
            for stop in stops
            if stop["place"] == place
        )

    names = max(permutations(SYLLABLES), key=likeness)
    cause = f"two trains sound alike, but the three are taken for {', '.join(names)}; check them"
    warnings.warn(f"{source}: {cause}", stacklevel=1)
    return {
        window: [
            s._replace(
                token=_token(replace(s.token.mark, label=name), s.token.window[1]), sequence=name
            )
            for s in own
        ]
        for (window, own), name in zip(single.items(), names, strict=True)
    }


def _sequence(syllables: Sequence[_Heard]) -> str:
    """What most of the syllables repeat or, if a person drew them, their labels."""
    labels = "-".join(dict.fromkeys(own.token.label or "?" for own in syllables))
    counts = Counter(own.sequence or labels for own in syllables)
    return max(counts, key=counts.__getitem__, default="?")


def _token(mark: Mark, latest: float) -> Token:
    return Token(mark, (mark.start, latest), plain(mark.label), voice_follows=True)


def _intervals(annotation: Annotation | None, name: str) -> list[Mark] | None:
    """The labelled intervals of a tier, or None if there is no such tier."""
    if annotation is None or (tier := annotation.find(name)) is None:
        return None
    if tier.points:
        raise PlosiveError(f"{annotation.source}: tier {tier.name!r} holds points, not intervals")
    return [mark for mark in tier.marks if plain(mark.label)]


def _within(syllables: Sequence[_Heard], window: Mark) -> list[_Heard]:
    middles = ((own, (own.token.mark.start + own.token.mark.end) / 2) for own in syllables)
    return [own for own, middle in middles if window.start <= middle < window.end]
