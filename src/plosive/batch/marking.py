"""A folder of TextGrids as the store of a corpus's marks, for checking them one by one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from plosive._types import StrPath
from plosive.batch.jobs import MeasureJob
from plosive.batch.result_folder import fill_folder, mirrored_names, refitted
from plosive.batch.run import Runner
from plosive.io.audio import open_audio
from plosive.io.finding import AudioFile
from plosive.io.results import CSV, TEXTGRID
from plosive.marks.files import MarkFile, read_marks
from plosive.marks.label_files import earlier_grids, with_labels
from plosive.marks.tiers import USUAL_TIERS, read_tiers
from plosive.studies.annotated import mark_recording
from plosive.studies.options import MeasureOptions


def grid_names(files: Sequence[AudioFile], folder: Path) -> dict[AudioFile, Path]:
    """The place of each recording's TextGrid below `folder`.

    A recording that was renamed keeps the TextGrid that it has, since a new one would hide the
    corrections in that.
    """
    names = dict(zip(files, mirrored_names(files, TEXTGRID.suffix), strict=True))
    present = {folder / name for name in names.values() if (folder / name).is_file()}
    if len(present) < len(files) and folder.is_dir():
        for file, path in earlier_grids(files, folder, present).items():
            if folder / names[file] not in present:
                names[file] = path.relative_to(folder)
    return names


def mark_corpus(
    options: MeasureOptions,
    files: Sequence[AudioFile],
    folder: Path,
    runner: Runner,
    *,
    annotations: StrPath | None = None,
) -> dict[AudioFile, MarkFile]:
    """The marks of each recording. Those that have no TextGrid in `folder` are measured first.

    Args:
        options: How to measure.
        files: The recordings. One that fails goes to the runner's problems, and is left out.
        folder: Holds the TextGrids.
        runner: Runs the measuring.
        annotations: The folder of the alignments, if they do not lie beside the audio.
    """
    names = grid_names(files, folder)
    if missing := [file for file in files if not (folder / names[file]).is_file()]:
        job = MeasureJob(options)
        labelled = dict(zip(files, with_labels(files, annotations), strict=True))
        job.check_choice(list(labelled.values()))
        fill_folder(job, {labelled[f]: names[f] for f in missing}, folder, TEXTGRID, runner)
    paths = {file: folder / name for file, name in names.items() if (folder / name).is_file()}
    grids = {}
    for done, (file, path) in enumerate(paths.items()):
        runner.progress("Reading TextGrids", done, len(paths))
        with runner.problems.catching():
            grids[file] = refitted(read_marks(path, options.encoding), file, options.channel)
    # A list of stops shows their confidences and every landmark, which not all TextGrids hold.
    partial_grids = {replace(f, labels=g.path): f for f, g in grids.items() if not _is_whole(g)}
    if partial_grids:
        completing = partial(measure_grid, replace(options, remeasure=False))
        for file, grid in runner.run(completing, list(partial_grids)):
            with runner.problems.catching():
                grids[partial_grids[file]] = grid.save()
    return grids


def measure_again(options: MeasureOptions, file: AudioFile, grid: MarkFile) -> MarkFile:
    """`grid` with its unchecked stops measured again, ready to `save`. Checked ones never move."""
    return measure_grid(replace(options, remeasure=True), replace(file, labels=grid.path))


def measure_grid(options: MeasureOptions, file: AudioFile) -> MarkFile:
    """The TextGrid `file.labels` as measuring with these options leaves it, ready to `save`."""
    assert file.labels is not None
    grid = read_marks(file.labels, options.encoding)
    with open_audio(file.path, channel=options.channel) as audio:
        annotation = mark_recording(options, audio, grid.annotation, file.path)
    marks = read_tiers(annotation)
    assert marks is not None
    # Measuring may have found the tokens too, and their tiers go with the marks.
    return replace(grid, annotation=replace(grid.annotation, tiers=annotation.tiers), marks=marks)


def table_lines(
    options: MeasureOptions, grids: Mapping[AudioFile, MarkFile], runner: Runner
) -> Iterator[str]:
    """The CSV that `plosive measure --annotations` gives for these TextGrids."""
    job = MeasureJob(replace(options, remeasure=False))
    files = [replace(file, labels=grid.path) for file, grid in grids.items()]
    return CSV.table(job.columns(), (r for _, rows in runner.run(job.rows, files) for r in rows))


def _is_whole(grid: MarkFile) -> bool:
    return all(map(grid.annotation.find, USUAL_TIERS))
