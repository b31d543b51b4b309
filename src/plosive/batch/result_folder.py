"""A folder with one result for each recording, which resumes where an earlier run stopped.

The journal tells a finished result from a stale one, and ours from one that a person corrected.
"""

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from plosive._errors import PlosiveError
from plosive.batch.jobs import Job
from plosive.batch.run import Runner
from plosive.io.audio import open_audio, write_wav
from plosive.io.finding import LOSSY, AudioFile
from plosive.io.journal import DECODED, Origin, digest_of, record_tiers, versions_of
from plosive.io.outputs import InUse, Output, kept, replacing
from plosive.io.problems import faults_of, some_of
from plosive.io.results import Format, LabelFormat, RowFormat, WorkbookFormat
from plosive.io.scratch import clear_scratch
from plosive.io.tiers import OUR_PREFIX, Annotation, loosely

if TYPE_CHECKING:
    from plosive.marks.files import MarkFile


class Filled(NamedTuple):
    """How many results were written, and how many were up to date."""

    written: int
    up_to_date: int


class Result(NamedTuple):
    """The contents of one recording's result, and its tiers if it has any.

    `start_varies` says that other programs would show those marks at other places in the sound.
    """

    data: bytes
    annotation: Annotation | None = None
    start_varies: bool = False


def mirrored_names(files: Sequence[AudioFile], suffix: str) -> list[Path]:
    """Each recording's place in the folder. Two that share a stem keep their own extensions."""
    plain = [file.relative.with_suffix(suffix) for file in files]
    uses = Counter(loosely(str(name)) for name in plain)
    return [
        name if uses[loosely(str(name))] == 1 else Path(f"{file.relative}{suffix}")
        for file, name in zip(files, plain, strict=True)
    ]


def fill_folder(
    job: Job,
    names: Mapping[AudioFile, Path],
    folder: Path,
    format: Format,
    runner: Runner,
    *,
    force: bool = False,
) -> Filled:
    """Write each result that is missing or out of date.

    Args:
        job: What to do with each recording.
        names: The recordings, each with the name of its result below `folder`.
        folder: Holds the results and their journal.
        format: That of the results.
        runner: Runs the job, and collects the results that may not be replaced.
        force: Replace results that a person made or edited too, unless they are inputs.
    """
    settings = [version("plosive"), format.name, job.settings(), [*map(digest_of, job.inputs())]]
    read = [*job.inputs(), *(path for file in names for path in (file.path, file.labels) if path)]
    texts = {file: job.texts(file) for file in names}
    inputs = {path.resolve() for path in chain(read, *texts.values())}
    for below in {name.parent for name in names.values()}:
        clear_scratch(folder / below)
    due: dict[AudioFile, Output] = {}
    written = up_to_date = 0
    for file, name in names.items():
        with runner.problems.catching(), faults_of(file):
            target = folder / name
            in_rows = file.name if not isinstance(format, LabelFormat) else None
            stamps = [origin_of(path, None).stamp for path in texts[file]]
            origin = _origin(file, target, [settings, in_rows, *stamps])
            is_input = target.resolve() in inputs
            output = Output(target, force and not is_input, origin, folder, is_input)
            if is_due(output):
                due[file] = output
            else:
                up_to_date += 1

    decoded: list[Path] = []
    sent = job if runner.scheduler is None else job.absolute()
    for file, result in runner.run(partial(make_result, sent, format), list(due)):
        output, tiers = due[file], result.annotation
        with runner.problems.catching(), faults_of(file):
            with suppress(InUse):  # The result is then saved under another name.
                if not is_due(output):  # Someone saved a correction while the batch ran.
                    up_to_date += 1
                    continue
            if result.start_varies:
                decoded.append(_write_decoded(file, output, job.channel))
            with replacing(output) as scratch:
                scratch.write_bytes(result.data)
            if tiers is not None and not any(t.name.startswith(OUR_PREFIX) for t in tiers.tiers):
                record_tiers(output.path, tiers, folder)
            written += 1
    if decoded:
        warnings.warn(
            "programs disagree on where MP3, M4A and the like start, so open the marks with the "
            f"WAV that was written beside them: {some_of(decoded)} ({len(decoded)} in all)",
            stacklevel=2,
        )
    return Filled(written, up_to_date)


def make_result(job: Job, format: Format, file: AudioFile) -> Result:
    """Do the job for one recording."""
    if isinstance(format, RowFormat):
        return Result(_encoded(format.table(job.columns(), job.rows(file))))
    if isinstance(format, WorkbookFormat):
        return Result(format.data(job.columns(), job.rows(file)))
    annotation = job.annotation(file, own_tiers_only=not format.has_tiers)
    with open_audio(file.path, channel=job.channel) as audio:
        return Result(_encoded(format.lines(annotation)), annotation, audio.start_varies)


def refitted(grid: "MarkFile", file: AudioFile, channel: int | None) -> "MarkFile":
    """`grid`, saved again with its WAV if 0.2.0 made it on sound that we now decode otherwise."""
    from plosive.marks.clocks import on_our_clock
    from plosive.marks.files import check_fit
    from plosive.marks.tiers import read_tiers

    if file.path.suffix.lower() not in LOSSY:
        return grid
    with open_audio(file.path, channel=channel) as audio:
        moved = on_our_clock(grid.annotation, audio)
        if moved is grid.annotation or (marks := read_tiers(moved)) is None:
            return grid
        check_fit(moved, marks, audio, file.name, channel)
    _write_decoded(file, Output(grid.path, origin=Origin(str(file.path.resolve()))), channel)
    return replace(grid, annotation=moved, marks=marks).save()


def origin_of(recording: Path, settings: object) -> Origin:
    """The origin of a result made now. `settings` is plain JSON: all else that shapes it."""
    try:
        status = recording.stat()
    except OSError as error:
        raise PlosiveError(f"{recording}: cannot read: {error.strerror}") from error
    facts = json.dumps([status.st_size, status.st_mtime_ns, settings], sort_keys=True)
    return Origin(str(recording.resolve()), hashlib.sha256(facts.encode()).hexdigest())


def is_due(output: Output) -> bool:
    """Whether a result is missing or out of date. Raises if it is, but may not be replaced."""
    if not output.path.is_file() or not output.path.stat().st_size:
        return True
    digest, origin = digest_of(output), output.origin
    versions = versions_of(output)
    made_from = versions.get(digest)
    if made_from == origin:
        return False
    if made_from is None and origin in versions.values() and not output.force:
        return False  # Corrected since, and we have nothing newer to offer.
    output.check()
    other = made_from and made_from.recording != origin.recording and made_from.recording
    if other and Path(other).exists() and not output.force:
        raise kept(output, f"belongs to {other}")
    return True


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(lines).encode(errors="backslashreplace")


def _origin(file: AudioFile, target: Path, settings: object) -> Origin:
    """The stamp has a second part, which changes with the label file."""
    origin = origin_of(file.path, settings)
    if file.labels is None:
        return origin
    if file.labels.resolve() != target.resolve():
        return origin._replace(stamp=f"{origin.stamp}+{origin_of(file.labels, None).stamp[:16]}")
    # A result that a later run finds as its label file is no reason to redo itself.
    versions = versions_of(target)
    current = versions.get(digest_of(target))
    earlier = [current] if current else list(versions.values())
    return next((old for old in earlier if old.stamp.startswith(origin.stamp)), origin)


def _write_decoded(file: AudioFile, marks: Output, channel: int | None) -> Path:
    """Save the sound as we decoded it, beside its marks."""
    origin = Origin(marks.origin.recording, DECODED)
    # A WAV file of that name may be a recording of the user's.
    for number in count():
        suffix = f".decoded{number if number > 1 else ''}.wav" if number else ".wav"
        path = marks.path.with_suffix(suffix)
        made_from = versions_of(path).get(digest_of(path)) if path.is_file() else None
        if not path.exists() or (made_from and made_from.stamp == DECODED):
            with suppress(PlosiveError):  # One that is read-only or open is left as it is.
                Output(path).check()
                break
    with open_audio(file.path, channel=channel) as audio:
        write_wav(audio, Output(path, origin=origin, folder=marks.folder))
    return path
