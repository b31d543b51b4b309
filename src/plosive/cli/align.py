"""`plosive align`: tiers of words and phones, from recordings and their text."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from plosive._errors import UsageError
from plosive.batch.aligning import AlignJob, list_guesses, texts_in
from plosive.cli import options
from plosive.cli.batch import Batch, choose_destination
from plosive.io.results import AUDACITY, TEXTGRID
from plosive.studies.options import MeasureOptions


def command(
    paths: options.Paths,
    language: options.Language = None,
    dictionary: options.Dictionary = None,
    transcript: options.Transcript = None,
    tier: Annotated[
        str | None,
        Option(
            "--tier",
            metavar="NAME",
            help="Align the utterances of this tier, or of several tiers with commas between.",
        ),
    ] = None,
    annotations: options.Annotations = None,
    phone_set: Annotated[
        str | None,
        Option("--phone-set", metavar="NAME", help="That of the dictionary, if it is in doubt."),
    ] = None,
    encoding: options.Encoding = None,
    channel: options.Channel = None,
    output: options.FileOrFolder = None,
    format: Annotated[
        str | None,
        Option("--format", metavar="NAME", help="textgrid (the default), csv, jsonl or xlsx."),
    ] = None,
    force: options.Force = False,
    jobs: options.Jobs = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Find where each word and phone of a text lies in its recording.

    The text is NAME.txt, NAME.lab, NAME.srt or NAME.vtt beside the audio.

    \b
    Examples:
      plosive align corpus --language en -o grids/
      plosive align interview.wav --tier Anna,Ben --language es -o grids/
      plosive align corpus --transcript texts/ --dictionary words.dict -o grids/
    """
    if annotations is not None and tier is None:
        raise UsageError("--annotations finds the files of a --tier; for texts, give --transcript")
    aligning = MeasureOptions(
        align=True,
        language=language,
        dictionary=dictionary,
        transcript=transcript,
        tier=tier,
        phone_set=phone_set,
        encoding=encoding,
        channel=channel,
    )
    destination = choose_destination(output, format)
    if destination.format is None or (destination.is_folder and format is None):
        destination = replace(destination, format=TEXTGRID)
    if destination.format is AUDACITY:
        raise UsageError("words and phones need two tiers, so write a TextGrid or a table")
    aligning.check_text()
    with Batch(paths, jobs=jobs, scheduler=scheduler) as batch:
        if tier is not None:
            batch.find_labels(annotations)
        batch.deliver(AlignJob(aligning), replace(destination, force=force))
        list_guesses(aligning, texts_in(aligning, batch.files, follows=False), destination.path)
