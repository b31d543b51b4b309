"""Reading a recording's labels, and then measuring it. Every command and Python come this way."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plosive._errors import PlosiveError, UsageError
from plosive.io.annotations import read_annotation
from plosive.io.audio import open_audio
from plosive.io.corpus import read_labels, speaker_of
from plosive.io.finding import AudioFile
from plosive.io.fingerprint import take_fingerprint
from plosive.io.journal import is_untouched
from plosive.io.tiers import Annotation
from plosive.labels.alignment import tiers_named
from plosive.labels.tokens import Token, cautions, find_tokens
from plosive.marks.corrections import (
    Measured,
    measure_afresh,
    measure_marked,
)
from plosive.marks.files import check_fit
from plosive.marks.marked import State
from plosive.marks.tiers import Marks, read_tiers, with_marks, without_marks
from plosive.measures.meter import StopMeter
from plosive.measures.stop import Stop
from plosive.speech.audio import Recording
from plosive.studies.landmarks import FAINT_BURST
from plosive.studies.naming import (
    Miscounted,
    named_rows,
    named_tokens,
    offer_utterances,
    utterance_tier,
)
from plosive.studies.options import MeasureOptions
from plosive.studies.user_tables import with_metadata
from plosive.studies.utterances import initial_tokens
from plosive.studies.word_list import UTTERANCE_TIER

# Alignments end up to a frame short of their audio, in seconds. A tier should not gain a sliver.
_SLIVER = 0.02
# A TextGrid that is this much longer or shorter than its audio was made for other audio.
_OTHER_LENGTH = 0.1


def measure_file(options: MeasureOptions, file: AudioFile) -> list[Stop]:
    """The rows of one recording of a batch, whose label file has been looked for."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = read_labels(file.labels, audio) if file.labels else None
        return measure_recording(options, audio, annotation, file.path).stops


def mark_file(options: MeasureOptions, file: AudioFile) -> Annotation:
    """The TextGrid of one recording of a batch: all the user's tiers, and ours after them."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = labels_to_extend(options, file, audio)
        return mark_recording(options, audio, annotation, file.path)


def labels_to_extend(
    options: MeasureOptions, file: AudioFile, audio: Recording
) -> Annotation | None:
    """The labels that a new TextGrid of a recording starts from."""
    annotation = read_labels(file.labels, audio) if file.labels else None
    marks = annotation and file.labels and is_untouched(file.labels) and read_tiers(annotation)
    if annotation and marks and all(stop.state == State.UNCHECKED for stop in marks.stops):
        # Our own earlier result, with nobody's work in it, gives way to the new one.
        if without_marks(annotation).tiers:
            check_fit(annotation, marks, audio, file.name, options.channel)
        annotation = without_marks(annotation)
    return annotation


def mark_recording(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path
) -> Annotation:
    """`annotation` with our tiers, which are bound to this recording and channel."""
    measured = measure_recording(options, audio, annotation, path)
    return as_tiers(measured, audio, annotation, path, options.channel)


def as_tiers(
    measured: Measured,
    audio: Recording,
    annotation: Annotation | None,
    path: Path,
    channel: int | None,
) -> Annotation:
    """`annotation` with the tiers and marks of `measured`."""
    stops = measured.marks
    times = sorted(stop.burst for stop in stops if stop.burst is not None)
    recording = take_fingerprint(audio, path.name, channel, times)
    tiers = (*(annotation.tiers if annotation else ()), *measured.tiers)
    end = max((tier.marks[-1].end for tier in tiers if tier.marks), default=0.0)
    end = end if audio.duration - _SLIVER < end < audio.duration else audio.duration
    return with_marks(Annotation(tiers, 0.0, end), Marks(tuple(stops), recording))


def measure_recording(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> Measured:
    """Find the tokens of the tier, read the marks that are there already, and measure.

    `path` is that of the audio, unless it is samples in memory.
    """
    meter, words, again = options.meter(), options.word_list(), options.remeasure
    tokens = tier_tokens(options, audio, annotation, path)
    marks = own_marks(options, audio, annotation, path)
    sought = options.initial and tokens is None
    is_alignment = any(token.next is not None for token in tokens or ())
    if options.initial and not is_alignment:
        kept = [s for s in marks.stops if not (again and s.may_move)] if marks else []
        tokens = initial_tokens(meter, audio, tokens, kept)
        meter = replace(meter, threshold=meter.threshold or FAINT_BURST)
        if not tokens:
            warnings.warn(f"{path or 'the samples'}: found no utterance", stacklevel=1)
    if words and tokens is not None:
        tokens = named_tokens(tokens, words, path)

    measured = measure_tokens(options, meter, audio, tokens, annotation, marks)
    stops = measured.stops
    if words and tokens is not None:
        try:
            stops = named_rows(stops, tokens, words, path)
        except Miscounted as error:
            remedy = "correct the list"
            if annotation and not sought:
                remedy += f", or the tier {options.tier_in(annotation)!r} of {annotation.source}"
            elif path and tokens:
                remedy = offer_utterances(tokens, path, audio.duration, beside=annotation is None)
            raise PlosiveError(f"{error}; {remedy}") from None
    folder = speaker_of(path) if path else None
    stops = [stop if stop.speaker else replace(stop, speaker=folder) for stop in stops]
    if metadata := options.metadata_table():
        stops = with_metadata(stops, metadata, path)
    return Measured(stops, measured.marks, (utterance_tier(tokens or ()),) * sought)


def measure_tokens(
    options: MeasureOptions,
    meter: StopMeter,
    audio: Recording,
    tokens: Sequence[Token] | None,
    annotation: Annotation | None,
    marks: Marks | None,
) -> Measured:
    """Measure afresh, or with the `marks` that were read from `annotation`."""
    if annotation is None or marks is None:
        return measure_afresh(meter, audio, tokens)
    labels, again, source = options.label_list, options.remeasure, annotation.source
    return measure_marked(
        meter, audio, tokens, marks, labels=labels, remeasure=again, source=source
    )


def tier_tokens(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> list[Token] | None:
    """The tokens of the tier that is followed, or None if there is no such tier."""
    if (name := options.tier_in(annotation)) is None:
        return None
    if annotation is None and path is None:
        raise UsageError(f"following the tier {name!r} needs a label file")
    if annotation is None:
        raise PlosiveError(f"{path}: has no label file, so no tier {name!r}")
    tiers, labels = tiers_named(annotation, name, options.phone_set), options.label_list
    tokens = find_tokens(tiers, labels, rivals=True)
    for caution in cautions(tiers, labels):
        warnings.warn(caution, stacklevel=1)
    if not options.initial:
        return tokens
    if name == UTTERANCE_TIER:
        check_length(annotation, audio)
        return [_as_utterance(token) for token in tokens]
    # In an alignment, a stop is initial if it starts a word or, failing words, follows a pause.
    return [
        token
        if token.next is None or token.starts_word or token.after_pause
        else replace(token, chosen=False)
        for token in tokens
    ]


def own_marks(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> Marks | None:
    """What our tiers hold, if there are any. Raises unless they were made on this recording."""
    if annotation is None or (marks := read_tiers(annotation)) is None:
        return None
    check_fit(annotation, marks, audio, str(path or "the samples"), options.channel)
    return marks


def check_length(annotation: Annotation, audio: Recording) -> None:
    """Raise if a TextGrid was made before a false start was cut out of its recording."""
    is_textgrid = annotation.source.lower().endswith(".textgrid")
    if is_textgrid and abs(annotation.end - audio.duration) > _OTHER_LENGTH:
        raise PlosiveError(
            f"{annotation.source}: was made for {annotation.end:.2f} s of audio, but the recording "
            f"has {audio.duration:.2f} s; if that was edited, delete the TextGrid"
        )


def speakers_in(options: MeasureOptions, file: AudioFile) -> set[str]:
    """The speakers that the rows of a recording will have, before any table says otherwise."""
    named: set[str | None] = {None}
    if options.tier is not None and file.labels is not None:
        with suppress(PlosiveError):  # The run will name it.
            tiers = tiers_named(read_annotation(file.labels), options.tier, options.phone_set)
            named = {tier.speaker for tier in tiers}
    return {speaker or speaker_of(file.path) for speaker in named}


def _as_utterance(token: Token) -> Token:
    """The label of an utterance is its word, unless it is only the number that we gave it."""
    label = token.label or ""
    word = token.word if label.isdigit() else label
    return Token(token.mark, token.window, None, token.chosen, word=word, after_pause=True)
