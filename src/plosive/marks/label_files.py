"""The label file that goes with a recording, which may hold an alignment or our own marks."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.annotations import read_annotation
from plosive.io.audio import open_audio
from plosive.io.corpus import Pairing, pair_labels
from plosive.io.finding import AudioFile
from plosive.io.problems import probing
from plosive.io.tiers import Annotation, loosely
from plosive.marks.files import check_fit
from plosive.marks.migration import made_from
from plosive.marks.tiers import Marks, read_tiers

# Recordings whose durations differ by more than this, in seconds, are not compared further.
_SAME_DURATION = 0.06


def with_labels(
    files: Sequence[AudioFile],
    annotations: StrPath | None = None,
    report: Callable[[str], None] = warnings.warn,
) -> list[AudioFile]:
    """`files`, each with its label file if it has one.

    Args:
        files: The recordings.
        annotations: The folder of the label files. By default they lie beside the audio.
        report: Takes one line that counts the recordings and label files left unpaired.
    """
    pairing = pair_recognising(files, annotations)
    if annotations is not None and not pairing.labels:
        raise PlosiveError(f"{annotations}: holds no label file for {files[0].name}")
    # Without a folder of labels, a recording that has none is nothing to remark on.
    if (annotations is not None or pairing.strays) and (message := pairing.unpaired("found")):
        report(message)
    return [replace(file, labels=pairing.labels.get(file)) for file in files]


def label_file(audio: StrPath, annotations: StrPath | None = None) -> Path | None:
    """The label file of one recording, if it has one."""
    file = AudioFile(str(audio), Path(Path(audio).name))
    if not file.path.is_file():
        return None
    return with_labels([file], annotations, lambda message: None)[0].labels


def pair_recognising(files: Sequence[AudioFile], annotations: StrPath | None) -> Pairing:
    """Pair by name, and then find by their sound the recordings of our own TextGrids.

    So marks are not lost when a recording or its speaker's folder is renamed.
    """
    pairing = pair_labels(files, annotations=annotations)
    grids = [path for path in pairing.strays if path.suffix.lower() == ".textgrid"]
    ours = [(path, *read) for path in grids if pairing.unlabelled and (read := _our_marks(path))]
    by_duration = defaultdict(list)
    for file in pairing.unlabelled if ours else ():
        with probing(), open_audio(file.path) as audio:
            by_duration[round(audio.duration / _SAME_DURATION)].append(file)
    fits = []
    for path, annotation, marks in ours:
        step = round(
            (marks.recording.duration if marks.recording else annotation.end) / _SAME_DURATION
        )
        near = [file for offset in (-1, 0, 1) for file in by_duration[step + offset]]
        found = [file for file in near if _fits(path, annotation, marks, file)]
        found = [file for file in found if _is_named_after(path, file)] or found
        if len(found) == 1:
            fits.append((found[0], path))
    claims = Counter(file for file, _ in fits)
    return pairing.joined({file: path for file, path in fits if claims[file] == 1})


def earlier_grids(
    files: Sequence[AudioFile], folder: Path, taken: set[Path]
) -> dict[AudioFile, Path]:
    """Our TextGrids in `folder` that were made for some of `files` under other names.

    Each goes to one recording at most, and those in `taken` to none.
    """
    grids: dict[AudioFile, Path] = {}
    taken = set(taken)
    for file, path in pair_recognising(files, folder).labels.items():
        if path not in taken and (ours := _our_marks(path)) and _fits(path, *ours, file):
            grids[file] = path
            taken.add(path)
    return grids


def _our_marks(path: Path) -> tuple[Annotation, Marks] | None:
    with probing():
        annotation = read_annotation(path)
        if (marks := read_tiers(annotation)) is not None:
            return replace(annotation, tiers=()), marks
    return None


def _fits(path: Path, annotation: Annotation, marks: Marks, file: AudioFile) -> bool:
    if marks.recording is None:
        # With no record there is only a name and a duration, so the recording must have moved.
        stayed = made_from(path) - {file.path.resolve()}
        if stayed or not _is_named_after(path, file):
            return False
    channel = marks.recording.channel if marks.recording else None
    with probing(), open_audio(file.path, channel=channel) as audio:
        check_fit(annotation, marks, audio, file.name, channel)
        return True
    return False


def _is_named_after(labels: Path, file: AudioFile) -> bool:
    return loosely(labels.stem) in (loosely(file.path.stem), loosely(file.path.name))
