"""Reading a recording's labels, and then measuring it. Every command and Python come this way."""

from dataclasses import replace
from pathlib import Path

from plosive._errors import PlosiveError
from plosive.decoding.offsets import LabelsMisplaced
from plosive.io.annotations import read_annotation
from plosive.io.audio import open_audio
from plosive.io.finding import AudioFile
from plosive.io.fingerprint import take_fingerprint
from plosive.io.journal import is_untouched
from plosive.io.problems import probing
from plosive.io.tiers import Annotation
from plosive.labels.alignment import tiers_named
from plosive.marks.clocks import read_labels_and_marks
from plosive.marks.corrections import Measured, measure_marked, unmarked
from plosive.marks.files import check_fit
from plosive.marks.marked import State
from plosive.marks.tiers import Marks, read_tiers, with_marks, without_marks
from plosive.measures.meter import StopMeter
from plosive.measures.stop import Stop
from plosive.speech.audio import Recording
from plosive.studies.aligning import lines_of
from plosive.studies.finding import Found, default_speaker, find
from plosive.studies.naming import with_list
from plosive.studies.options import MeasureOptions
from plosive.studies.user_tables import with_metadata

# Alignments end up to a frame short of their audio, in seconds. A tier should not gain a sliver.
_SLIVER = 0.02


def measure_file(options: MeasureOptions, file: AudioFile) -> list[Stop]:
    """The rows of one recording of a batch, whose label file has been looked for."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = labels_of(options, file, audio)
        return measure_recording(options, audio, annotation, file.path).stops


def mark_file(options: MeasureOptions, file: AudioFile) -> Annotation:
    """The TextGrid of one recording of a batch: all the user's tiers, and ours after them."""
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = labels_to_extend(options, file, audio)
        return mark_recording(options, audio, annotation, file.path)


def labels_of(options: MeasureOptions, file: AudioFile, audio: Recording) -> Annotation | None:
    """The labels of one recording of a batch, on the clock of its sound."""
    return read_labels_and_marks(file.labels, audio, options.encoding) if file.labels else None


def labels_to_extend(
    options: MeasureOptions, file: AudioFile, audio: Recording
) -> Annotation | None:
    """The labels that a new TextGrid of a recording starts from."""
    annotation = labels_of(options, file, audio)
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
    return as_tiers(measured, audio, path, options.channel)


def as_tiers(measured: Measured, audio: Recording, path: Path, channel: int | None) -> Annotation:
    """A TextGrid with the tiers and the marks of `measured`."""
    stops = measured.marks
    times = sorted(stop.burst for stop in stops if stop.burst is not None)
    recording = take_fingerprint(audio, path.name, channel, times)
    tiers = measured.tiers
    end = max((tier.marks[-1].end for tier in tiers if tier.marks), default=0.0)
    end = end if audio.duration - _SLIVER < end < audio.duration else audio.duration
    return with_marks(Annotation(tiers, 0.0, end), Marks(tuple(stops), recording))


def measure_recording(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> Measured:
    """Find the tokens of the tier, read the marks that are there already, and measure.

    `path` is that of the audio, unless it is samples in memory.
    """
    meter = replace(options.meter(), manners=tuple(s[:-1] for s in options.sounds or ()))
    marks = own_marks(options, audio, annotation, path)
    found = find(options, meter, audio, annotation, path)
    measured = measure_found(options, meter, audio, found, marks)
    stops = measured.stops
    for named, items in found.lists:
        stops = with_list(stops, named, items, str(path or "the samples"))
    blank = dict.fromkeys(words.columns if (words := options.word_list()) else ())
    speaker = default_speaker(annotation, path)
    stops = [
        replace(s, speaker=s.speaker or speaker, metadata={**blank, **s.metadata}) for s in stops
    ]
    if metadata := options.metadata_table():
        stops = with_metadata(stops, metadata, path)
    if options.detail:
        from plosive.studies.cues import with_cues

        stops = with_cues(options, stops, audio, path)
    return Measured(stops, measured.marks, found.annotation.tiers if found.annotation else ())


def measure_found(
    options: MeasureOptions, meter: StopMeter, audio: Recording, found: Found, marks: Marks | None
) -> Measured:
    """Measure the tokens that have no measures yet, with any `marks` that the labels hold."""
    tokens, source = found.tokens, found.annotation.source if found.annotation else ""
    try:
        if marks is not None:
            labels, again = options.label_list, options.remeasure
            return measure_marked(
                meter, audio, tokens, marks, labels=labels, remeasure=again, source=source
            )
        if tokens is None or found.measured is None:
            return unmarked(meter.measure(audio, tokens=tokens), tokens)
    except LabelsMisplaced as error:
        raise PlosiveError(f"{source}: {error}") from None
    return unmarked(meter.rows(list(zip(found.measured, tokens, strict=True)), audio), tokens)


def own_marks(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> Marks | None:
    """What our tiers hold, if there are any. Raises unless they were made on this recording."""
    if annotation is None or (marks := read_tiers(annotation)) is None:
        return None
    check_fit(annotation, marks, audio, str(path or "the samples"), options.channel)
    return marks


def speakers_in(options: MeasureOptions, file: AudioFile) -> set[str]:
    """The speakers that the rows of a recording will have, before any table says otherwise."""
    named: set[str | None] = {None}
    annotation = None
    with probing():  # The run will name it.
        annotation = (
            read_annotation(file.labels, encoding=options.encoding) if file.labels else None
        )
        if annotation and (tier := options.tier_in(annotation)):
            named = {own.speaker for own in tiers_named(annotation, tier, options.phone_set)}
        elif options.align:
            named = {line.speaker for line in lines_of(options, annotation, file.path)}
    return {speaker or default_speaker(annotation, file.path) or "" for speaker in named}
