"""`plosive.measure`: one row for each stop, in one recording or many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from plosive._errors import UsageError
from plosive._types import Progress, StrPath, no_progress
from plosive.api.rows import Rows
from plosive.api.sources import Corpus, Single, Source, resolve
from plosive.batch.aligning import list_guesses, texts_in
from plosive.batch.jobs import MeasureJob
from plosive.io.finding import AudioFile
from plosive.io.tiers import Annotation
from plosive.labels.alignment import tiers_named
from plosive.labels.tokens import nothing_chosen
from plosive.marks.clocks import read_labels_and_marks
from plosive.marks.label_files import label_file, with_labels
from plosive.measures.stop import Stop
from plosive.speech.audio import Recording
from plosive.studies.aligning import is_followed, lines_of
from plosive.studies.annotated import measure_recording
from plosive.studies.options import MeasureOptions


def measure(
    source: Source,
    *,
    sample_rate: int | None = None,
    annotation: StrPath | None = None,
    annotations: StrPath | None = None,
    tier: str | None = None,
    labels: str | Sequence[str] | None = None,
    phone_set: str | None = None,
    initial: bool = False,
    words: StrPath | Sequence[str] | None = None,
    metadata: StrPath | None = None,
    model: StrPath | None = None,
    detector: StrPath | None = None,
    threshold: float | None = None,
    channel: int | None = None,
    remeasure: bool = False,
    align: bool = False,
    language: str | None = None,
    dictionary: StrPath | None = None,
    transcript: StrPath | None = None,
    carrier: str | None = None,
    any_order: bool = False,
    cues: bool = False,
    sounds: str | Sequence[str] | None = None,
    encoding: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Rows[Stop]:
    """Measure voice onset time, closure, place and voicing of every stop.

    Args:
        source: An audio file, a folder, a list of those, a parselmouth `Sound` or a list of them,
            or samples of shape `(n,)` or `(n, channels)`. In a folder or a list, a file that
            cannot be used is left out with a warning.
        sample_rate: The rate of the samples in Hz. A file or a `Sound` states its own.
        annotation: The label file of one recording, by default the one beside the audio. Times in
            the tiers that plosive wrote there are taken as they are.
        annotations: The folder of the label files, if they do not lie beside the audio.
        tier: An alignment, or a tier of rough windows. Each of its tokens gets exactly one row.
        labels: The labels of the marks in `tier` that are tokens. By default, the stops.
        phone_set: "arpabet", "ipa", "sampa", "disc" or "pinyin". By default the tier decides.
        initial: Every utterance starts with a stop. Give exactly one row for each.
        words: The words that were read, as a list, a text file with one on each line, or a table
            with a column `word`. They are followed by sound. It implies `initial`.
        metadata: A table with a column `file` or `speaker`, whose other columns join the rows.
        model: A VOT model from `train`.
        detector: A detector of bursts from `train`.
        threshold: The least probability of a burst.
        channel: The channel to use, counted from 1.
        remeasure: Measure again those stops in plosive's tiers that nobody has checked.
        align: Align each recording with its text first, as `plosive.align` does, and follow the
            phones. `tier` then names a tier of utterances.
        language: The language of the text or the words, such as "en".
        dictionary: A file of pronunciations, which come before those of `language`.
        transcript: The text file of one recording, or a folder of them. It implies `align`.
        carrier: The phrase around each word, such as "say _ again", where `*` is any speech. It
            implies `initial`.
        any_order: The `words` were read in any order.
        cues: Measure the other cues too, such as pitch, formants and spectra.
        sounds: Which of "stops", "affricates" and "fricatives" get rows. By default, stops.
        encoding: That of your text files, such as "cp1251", if they are not Unicode.
        jobs: The number of processes for many files, or 0 for as many cores as pay.
        scheduler: The address of a Dask cluster whose workers see the same files.
        progress: Called with the name of a stage, the files done and the files in all.

    Returns:
        One `Stop` for each burst or token of each recording, in order of time.

    Raises:
        PlosiveError: If a model, a table, an option or all of the recordings cannot be used.

    Example:
        >>> stops = measure("examples/speech.wav")
        >>> max(stop.vot_ms for stop in stops if stop.vot_ms is not None) > 40
        True
    """
    options = MeasureOptions(
        tier=tier,
        labels=labels if labels is None or isinstance(labels, str) else tuple(labels),
        phone_set=phone_set,
        initial=initial,
        words=_path_or_words(words),
        metadata=None if metadata is None else Path(metadata),
        model=None if model is None else Path(model),
        detector=None if detector is None else Path(detector),
        threshold=threshold,
        channel=channel,
        remeasure=remeasure,
        align=align,
        language=language,
        dictionary=None if dictionary is None else Path(dictionary),
        transcript=None if transcript is None else Path(transcript),
        carrier=carrier,
        any_order=any_order,
        cues=cues,
        sounds=sounds if sounds is None or isinstance(sounds, str) else tuple(sounds),
        encoding=encoding,
    )
    options.meter()
    recordings = resolve(source, sample_rate, jobs, scheduler, progress)
    check_annotation(recordings, annotation, annotations)
    if isinstance(recordings, Corpus):
        job, files = MeasureJob(options), with_labels(recordings.files, annotations)
        job.check_choice(files)
        sent = job.absolute() if scheduler else job
        rows = replace(recordings, files=files).gather(sent.results)
        list_guesses(options, texts_in(options, files, follows=True), None)
        return Rows(rows, Stop, options.detail)
    options.check_text()
    stops: Rows[Stop] = Rows(kind=Stop, detail=options.detail)
    for recording in recordings:
        with labelled(options, recording, annotation, annotations) as (audio, tiers):
            own = measure_recording(options, audio, tiers, recording.path).stops
        if not own and tiers is not None:
            _check_choice(options, tiers)
        if options.align and not is_followed(options, tiers, recording.path):
            list_guesses(options, (a.text for a in lines_of(options, tiers, recording.path)), None)
        stops += recording.placed(
            own, "burst", "voicing_onset", "start", "end", "frication_start", "preaspiration_start"
        )
    return stops


def check_annotation(
    recordings: Corpus | Sequence[Single], annotation: StrPath | None, annotations: StrPath | None
) -> None:
    """Raise if one label file is given for many recordings."""
    if annotation is not None and (isinstance(recordings, Corpus) or recordings[1:] or annotations):
        raise UsageError("annotation is for one recording; annotations names a folder for many")


@contextmanager
def labelled(
    options: MeasureOptions,
    recording: Single,
    annotation: StrPath | None,
    annotations: StrPath | None,
) -> Iterator[tuple[Recording, Annotation | None]]:
    """Open one recording, and read its label file if it has one."""
    path = recording.path
    if path is None and (annotations or options.metadata):
        raise UsageError("annotations and metadata go by file names, so give paths")
    with recording.open(options.channel) as audio:
        labels = Path(annotation) if annotation else path and label_file(path, annotations)
        if path is not None:
            file = AudioFile(str(path), Path(path.name), labels)
            MeasureJob(options).check_tables([file], all_rows=False)
        yield audio, read_labels_and_marks(labels, audio, options.encoding) if labels else None


def _check_choice(options: MeasureOptions, annotation: Annotation) -> None:
    """A word may well have no stop, but labels that select nothing are a mistake."""
    if (tier := options.tier_in(annotation)) is None:
        return
    followed = tiers_named(annotation, tier, options.phone_set)
    present = Counter(label for own in followed for label in own.labels)
    spoken = any(phone and phone.manner != "silence" for own in followed for phone in own.phones)
    if options.labels or not spoken:
        raise nothing_chosen(annotation.source, tier, options.label_list, present)


def _path_or_words(words: StrPath | Sequence[str] | None) -> Path | tuple[str, ...] | None:
    if words is None:
        return None
    return Path(words) if isinstance(words, str | PathLike) else tuple(map(str, words))
