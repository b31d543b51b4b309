"""`plosive.ddk`: the rate, regularity and VOT of pa-ta-ka recordings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from plosive._types import Progress, StrPath, no_progress
from plosive.api.measure import check_annotation, labelled
from plosive.api.rows import Rows
from plosive.api.sources import Corpus, Source, resolve
from plosive.batch.jobs import DdkJob
from plosive.marks.label_files import with_labels
from plosive.studies.ddk import analyse
from plosive.studies.ddk_rows import Syllable, Train
from plosive.studies.options import MeasureOptions


def ddk(
    source: Source,
    *,
    syllables: bool = False,
    sample_rate: int | None = None,
    annotation: StrPath | None = None,
    annotations: StrPath | None = None,
    tier: str | None = None,
    metadata: StrPath | None = None,
    model: StrPath | None = None,
    detector: StrPath | None = None,
    threshold: float | None = None,
    channel: int | None = None,
    remeasure: bool = False,
    encoding: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Rows[Any]:
    """Find the trains of repeated syllables in a diadochokinesis recording, and measure each.

    It measures, and does not diagnose. The arguments that are not listed are those of `measure`.

    Args:
        source: A recording or many, as for `measure`.
        syllables: Give a row for each syllable, not for each train.
        tier: A tier of windows, each of which holds one train. By default trains are sought.

    Returns:
        One `Train` for each train, or one `Syllable` for each syllable.

    Raises:
        PlosiveError: If no recording holds a train, or an option cannot be used.

    Example:
        >>> [(train.syllables, round(train.rate_hz)) for train in ddk("examples/pataka.flac")]
        [(12, 5), (15, 6)]
    """
    options = MeasureOptions(
        tier=tier,
        metadata=None if metadata is None else Path(metadata),
        model=None if model is None else Path(model),
        detector=None if detector is None else Path(detector),
        threshold=threshold,
        channel=channel,
        remeasure=remeasure,
        encoding=encoding,
    )
    options.meter()
    kind = Syllable if syllables else Train
    recordings = resolve(source, sample_rate, jobs, scheduler, progress)
    check_annotation(recordings, annotation, annotations)
    if isinstance(recordings, Corpus):
        job, files = DdkJob(options, syllables), with_labels(recordings.files, annotations)
        job.check_tables(files)
        sent = job.absolute() if scheduler else job
        return Rows(replace(recordings, files=files).gather(sent.results), kind)
    rows: Rows[Any] = Rows(kind=kind)
    times = ("start", "end", *("burst", "voicing_onset", "vowel_onset") * syllables)
    for recording in recordings:
        with labelled(options, recording, annotation, annotations) as (audio, tiers):
            found = analyse(options, audio, tiers, recording.path)
        rows += recording.placed(found.syllables if syllables else found.trains, *times)
    return rows
