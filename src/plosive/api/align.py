"""`plosive.align`: where the words and phones of a text lie, in one recording or many."""

from dataclasses import replace
from pathlib import Path

from plosive._errors import UsageError
from plosive._types import Progress, StrPath, no_progress
from plosive.api.measure import check_annotation, labelled
from plosive.api.rows import Rows
from plosive.api.sources import Corpus, Single, Source, resolve
from plosive.batch.aligning import AlignJob, list_guesses, texts_in
from plosive.batch.result_folder import fill_folder, mirrored_names
from plosive.batch.run import Runner
from plosive.decoding.transcripts import parse_transcript
from plosive.io.annotations import read_annotation
from plosive.io.finding import AudioFile
from plosive.io.results import TEXTGRID
from plosive.marks.label_files import label_file, with_labels
from plosive.studies.aligning import AlignedPhone, aligned, aligned_phones, lines_of
from plosive.studies.options import MeasureOptions


def align(
    source: Source,
    *,
    sample_rate: int | None = None,
    text: str | None = None,
    transcript: StrPath | None = None,
    tier: str | None = None,
    annotation: StrPath | None = None,
    annotations: StrPath | None = None,
    language: str | None = None,
    dictionary: StrPath | None = None,
    phone_set: str | None = None,
    encoding: str | None = None,
    channel: int | None = None,
    output: StrPath | None = None,
    force: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Rows[AlignedPhone]:
    """Find where each word and phone of a text lies in its recording.

    Args:
        source: An audio file, a folder, a list of those, a parselmouth `Sound` or a list of them,
            or samples of shape `(n,)` or `(n, channels)`. In a folder or a list, a file that
            cannot be used is left out with a warning.
        sample_rate: The rate of the samples in Hz. A file or a `Sound` states its own.
        text: What was said in one recording.
        transcript: A file of the text, or a folder of them. By default it lies beside the audio.
        tier: A tier of utterances that holds the text, or several with commas between.
        annotation: The label file with `tier`, for one recording. By default it lies beside it.
        annotations: The folder of the label files, if they do not lie beside the audio.
        language: Such as "en" or "es". All but English need the program eSpeak NG.
        dictionary: A file of pronunciations, which come before those of `language`.
        phone_set: That of the dictionary. By default its labels decide.
        encoding: That of your text files, such as "cp1251", if they are not Unicode.
        channel: The channel to use, counted from 1.
        output: A folder for a TextGrid of each file, and the list of guessed words. The run
            resumes there, and the phones that it returns are those of the TextGrids.
        force: Replace TextGrids that a person has edited.
        jobs: The number of processes for many files, or 0 for as many cores as pay.
        scheduler: The address of a Dask cluster whose workers see the same files.
        progress: Called with the name of a stage, the files done and the files in all.

    Returns:
        One `AlignedPhone` for each phone of each recording, in order of time.

    Raises:
        PlosiveError: If an option, the dictionary or all of the recordings cannot be used, as when
            the text is that of another recording.

    Example:
        >>> phones = align("examples/speech.wav", language="en")
        >>> [phone.phone for phone in phones if phone.word == "keep"]
        ['K', 'IY1', 'P']
    """
    options = MeasureOptions(
        align=True,
        transcript=None if transcript is None else Path(transcript),
        tier=tier,
        language=language,
        dictionary=None if dictionary is None else Path(dictionary),
        phone_set=phone_set,
        encoding=encoding,
        channel=channel,
    )
    if tier is None and (annotation or annotations):
        raise UsageError("a label file gives the text only with tier; for texts, give transcript")
    options.check_text()
    recordings = resolve(source, sample_rate, jobs, scheduler, progress)
    check_annotation(recordings, annotation, annotations)
    is_one = not isinstance(recordings, Corpus) and len(recordings) == 1
    if text is not None and (not is_one or transcript or tier or output):
        raise UsageError("text is for one recording, with no transcript, tier or output")
    if isinstance(recordings, Corpus):
        files = with_labels(recordings.files, annotations) if tier else recordings.files
        corpus = replace(recordings, files=files)
    elif output is not None:
        corpus = _as_corpus(recordings[0], annotation, annotations, has_tier=tier is not None)
    else:
        phones: Rows[AlignedPhone] = Rows(kind=AlignedPhone)
        texts: list[str] = []
        for recording in recordings:
            with labelled(options, recording, annotation, annotations) as (audio, tiers):
                path = recording.path
                lines = lines_of(options, tiers, path) if text is None else parse_transcript(text)
                found = aligned_phones(aligned(options, lines, audio, path))
            phones += recording.placed(found, "start", "end", "word_start", "word_end")
            texts += [line.text for line in lines]
        list_guesses(options, texts, None)
        return phones
    job, folder = AlignJob(options), None if output is None else Path(output)
    if folder is None:
        rows = corpus.gather((job.absolute() if scheduler else job).results)
    else:
        rows = _through_folder(job, corpus, folder, force)
    list_guesses(options, texts_in(options, corpus.files, follows=False), folder)
    return Rows(rows, AlignedPhone)


def _as_corpus(
    recording: Single, annotation: StrPath | None, annotations: StrPath | None, *, has_tier: bool
) -> Corpus:
    if (path := recording.path) is None:
        raise UsageError("TextGrids are named after their recordings, so give paths with output")
    labels = Path(annotation) if annotation else label_file(path, annotations) if has_tier else None
    return Corpus([AudioFile(recording.name or str(path), Path(path.name), labels)], Runner())


def _through_folder(job: AlignJob, corpus: Corpus, folder: Path, force: bool) -> list[AlignedPhone]:
    """The phones of each recording's TextGrid, which is written first if it is due."""
    if folder.is_file() or (folder.suffix.lower() == ".textgrid" and not folder.exists()):
        raise UsageError(f"{folder}: output is a folder for the TextGrids, and not a file")
    names = dict(zip(corpus.files, mirrored_names(corpus.files, TEXTGRID.suffix), strict=True))
    phones = []
    with corpus.runner.problems as problems:
        if not any(fill_folder(job, names, folder, TEXTGRID, corpus.runner, force=force)):
            raise problems.fatal()
        for file, name in names.items():
            with problems.catching():
                own = (
                    aligned_phones(read_annotation(folder / name))
                    if (folder / name).exists()
                    else []
                )
                phones += [replace(phone, file=file.name) for phone in own]
    return phones
