"""Pairing recordings with their label files, and reading those on the recording's own clock."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.annotations import LABEL_FORMATS, LABEL_SUFFIXES, has_times, read_annotation
from plosive.io.audio import Audio, open_audio
from plosive.io.clocks import clock_of
from plosive.io.finding import AUDIO_SUFFIXES, AudioFile, files_below, find_audio
from plosive.io.fingerprint import Sound
from plosive.io.journal import is_untouched
from plosive.io.problems import probing, some_of
from plosive.io.text import read_text
from plosive.io.tiers import MAX_ANNOTATION_BYTES, OUR_PREFIX, Annotation, Mark

# A TextGrid's span and its audio's duration may differ by this much, in seconds.
_SAME_SPAN = 0.03

# The folders and the stem of a path, without regard to case or Unicode form.
_Key = tuple[str, ...]


@dataclass(frozen=True)
class Utterance:
    """A recording, its label file, who speaks, and the phone set and encoding if named."""

    audio: Path
    labels: Path
    speaker: str
    phone_set: str | None = None
    encoding: str | None = field(default=None, kw_only=True)

    def annotation(self) -> Annotation:
        """The labels, even if they run past the end of the audio."""
        with open_audio(self.audio) as audio:
            return read_labels(self.labels, audio, self.encoding)


@dataclass(frozen=True)
class Pairing:
    """The `labels` of some of `files`, and the `strays`: label files that have no recording."""

    files: Sequence[AudioFile]
    labels: Mapping[AudioFile, Path]
    strays: Sequence[Path]

    @property
    def unlabelled(self) -> list[AudioFile]:
        return [file for file in self.files if file not in self.labels]

    def joined(self, more: Mapping[AudioFile, Path]) -> "Pairing":
        """The pairing with some more pairs."""
        used = set(more.values())
        return Pairing(
            self.files, {**self.labels, **more}, [p for p in self.strays if p not in used]
        )

    def unpaired(self, fate: str) -> str:
        """One line that counts what is left over on either side, or nothing.

        `fate` says what becomes of the recordings.
        """
        counts = []
        if lone := self.unlabelled:
            share = f"{len(lone)} of {len(self.files)}"
            counts.append(f"{fate} {share} recordings, which have no label file: {some_of(lone)}")
        if count := len(self.strays):
            files = "label file" if count == 1 else "label files"
            counts.append(f"no recording for {count} {files}: {some_of(self.strays)}")
        return "; ".join(counts)


def read_labels(path: StrPath, audio: Sound, encoding: str | None = None) -> Annotation:
    """A label file with times that count from the first sample of `audio`."""
    recording, clocks = (audio.path, audio.clocks) if isinstance(audio, Audio) else (None, ())
    annotation = read_annotation(
        path, sample_rate=audio.sample_rate, recording=recording, encoding=encoding
    )
    is_theirs = Path(path).suffix.lower() == ".textgrid" and not _is_ours(annotation)
    clock = clock_of(annotation.end, audio.duration, clocks)
    if is_theirs and annotation.start == 0 and clock is not None:
        warnings.warn(f"{path}: {clock.describe()}", stacklevel=1)
        return clock.moved(annotation, audio.duration)
    return _from_zero(annotation, audio)


def _from_zero(annotation: Annotation, audio: Sound) -> Annotation:
    """Praat can cut out a part and "preserve times". The saved sound still starts at 0."""
    shift, span = annotation.start, annotation.end - annotation.start
    fits_as_it_is = abs(annotation.end - audio.duration) <= _SAME_SPAN
    if abs(span - audio.duration) > _SAME_SPAN or fits_as_it_is:
        if shift > 0 and annotation.end > audio.duration + _SAME_SPAN:
            raise PlosiveError(
                f"{annotation.source}: runs from {shift:g} to {annotation.end:g} s, which does not "
                f"fit its audio of {audio.duration:.2f} s; in Praat, shift its times to those of "
                "the audio"
            )
        return annotation

    def moved(mark: Mark) -> Mark:
        return Mark(round(mark.start - shift, 9), round(mark.end - shift, 9), mark.label)

    tiers = tuple(replace(tier, marks=tuple(map(moved, tier.marks))) for tier in annotation.tiers)
    return replace(annotation, tiers=tiers, start=0.0, end=round(span, 9))


def speaker_of(audio: Path) -> str:
    """The name of a recording's folder."""
    return _full(audio).parent.name


def find_utterances(
    paths: StrPath | Iterable[StrPath],
    *,
    annotations: StrPath | None = None,
    report: Callable[[str], None] = warnings.warn,
    pair: Callable[[Sequence[AudioFile], StrPath | None], Pairing] | None = None,
) -> list[Utterance]:
    """Every labelled recording in `paths`, in a stable order.

    Args:
        paths: Audio files and folders. One that is missing is an error, and so is having no labels.
        annotations: The folder of the label files. By default they lie beside the audio.
        report: Takes one line that counts the recordings and label files left out.
        pair: Does the work of `pair_labels`.
    """
    found = find_audio(paths)
    if found.problems or not found.files:
        raise PlosiveError(found.problems[0] if found.problems else "no corpus was named")
    pairing = (pair or pair_labels)(found.files, annotations)
    if not pairing.labels:
        place = "beside it" if annotations is None else f"in {annotations}"
        others = ", nor has any other recording" if len(found.files) > 1 else ""
        raise PlosiveError(f"{found.files[0]}: has no {LABEL_FORMATS} file {place}{others}")
    if message := pairing.unpaired("left out"):
        report(message)
    labelled = (file for file in found.files if file in pairing.labels)
    return [Utterance(f.path, pairing.labels[f], speaker_of(f.path)) for f in labelled]


def pair_labels(files: Sequence[AudioFile], annotations: StrPath | None = None) -> Pairing:
    """Give each of `files` the label file with its name: `a.wav.TextGrid`, or else `a.TextGrid`."""
    candidates, spare = _beside(files) if annotations is None else _in_tree(files, annotations)
    chosen = (_preferred(paths, file) for file, paths in zip(files, candidates, strict=True))
    labels = {file: path for file, path in zip(files, chosen, strict=True) if path}
    if annotations is None and len(labels) == len(files):
        return Pairing(files, labels, [])
    claimed = {path for paths in candidates for path in paths}
    return Pairing(files, labels, sorted(p for p in spare if p not in claimed and _holds_labels(p)))


def _beside(files: Sequence[AudioFile]) -> tuple[list[list[Path]], list[Path]]:
    """The candidates of each file, and the label files with no audio of their name beside them."""
    by_stem, spare = defaultdict(list), []
    for folder in {file.path.parent for file in files}:
        paths = [path for path in folder.iterdir() if not path.name.startswith("._")]
        audio = (path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES)
        names = {_loose(name) for path in audio for name in (path.name, path.stem)}
        for path in filter(_is_label_file, paths):
            by_stem[folder, _loose(path.stem)].append(path)
            spare += [path] * (_loose(path.stem) not in names)
    return [
        by_stem[f.path.parent, _loose(f.path.name)] + by_stem[f.path.parent, _loose(f.path.stem)]
        for f in files
    ], spare


def _in_tree(
    files: Sequence[AudioFile], annotations: StrPath
) -> tuple[list[list[Path]], list[Path]]:
    """A label file's path below `annotations` must be how just one recording's path ends."""
    if not Path(annotations).is_dir():
        raise PlosiveError(f"{annotations}: no such folder")
    everything = list(
        filter(_is_label_file, map(Path, files_below(os.fspath(annotations), _refuse)))
    )
    by_place: dict[_Key, list[Path]] = defaultdict(list)
    for path in everything:
        by_place[_key(path.relative_to(annotations))].append(path)
    keys = [_key(_full(file.path)) for file in files]
    recordings_ending = Counter(ending for key in set(keys) for ending in _endings(key))

    def candidates(file: AudioFile, key: _Key) -> list[Path]:
        own = (ending for ending in _endings(key) if recordings_ending[ending] == 1)
        for place in [_key(file.relative), *own]:
            with_suffix = (*place[:-1], _loose(file.path.name))
            if paths := by_place.get(with_suffix, []) + by_place.get(place, []):
                return paths
        return []

    return [candidates(file, key) for file, key in zip(files, keys, strict=True)], everything


def _preferred(paths: list[Path], file: AudioFile) -> Path | None:
    """Our marks, which may be corrected, come first. What `detect` wrote comes last."""

    def rank(path: Path) -> tuple[bool, bool, bool, int, bool, str]:
        has_marks = len(usable) > 1 and _has_our_tiers(path)
        is_detected = len(usable) > 1 and not has_marks and is_untouched(path)
        is_shared = _loose(path.stem) != _loose(file.path.name)
        suffix = LABEL_SUFFIXES.index(path.suffix.lower())
        return not has_marks, is_detected, is_shared, suffix, path.stem != file.path.stem, path.name

    usable = list(filter(_holds_labels, paths))
    return min(usable, key=rank, default=None)


def _is_ours(annotation: Annotation) -> bool:
    return any(tier.name.startswith(OUR_PREFIX) for tier in annotation.tiers)


def _has_our_tiers(path: Path) -> bool:
    if path.suffix.lower() != ".textgrid":
        return False
    with probing():
        return _is_ours(read_annotation(path))
    return True  # It may hold corrections, so its error must be heard.


def _holds_labels(path: Path) -> bool:
    """Corpora also keep plain transcripts in `.lab` and `.txt` files."""
    if path.suffix.lower() not in (".lab", ".txt"):
        return True
    with probing():
        return has_times(read_text(path, limit=MAX_ANNOTATION_BYTES, encoding="latin-1"))
    return False


def _is_label_file(path: Path) -> bool:
    return path.suffix.lower() in LABEL_SUFFIXES


def _loose(name: str) -> str:
    return normalize("NFC", name).casefold()


def _key(path: Path) -> _Key:
    return tuple(map(_loose, (*path.parent.parts, path.stem)))


def _endings(key: _Key) -> list[_Key]:
    return [key[start:] for start in range(len(key))]


def _full(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _refuse(problem: str) -> None:
    raise PlosiveError(problem)
