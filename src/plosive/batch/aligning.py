"""Aligning many recordings, and the one list of the words that had to be guessed."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Self

from plosive.batch.jobs import MeasureJob, columns_of, named_files, table_rows
from plosive.decoding.pronunciations.dictionary import entry_lines
from plosive.io.annotations import read_annotation
from plosive.io.audio import open_audio
from plosive.io.finding import AudioFile
from plosive.io.journal import is_untouched
from plosive.io.outputs import writing_text
from plosive.io.problems import probing, some_of
from plosive.io.results import Column, Row
from plosive.io.text import quoted
from plosive.io.tiers import Annotation
from plosive.marks.clocks import read_labels_and_marks
from plosive.marks.label_files import label_file
from plosive.studies.aligning import (
    AlignedPhone,
    aligned,
    aligned_phones,
    is_followed,
    lines_of,
    texts_of,
)
from plosive.studies.options import MeasureOptions


@dataclass(frozen=True)
class AlignJob:
    """`plosive.align`, with those options of measuring that concern the text."""

    options: MeasureOptions

    @property
    def channel(self) -> int | None:
        return self.options.channel

    def columns(self) -> list[Column]:
        return columns_of(AlignedPhone)

    def results(self, file: AudioFile) -> list[AlignedPhone]:
        return aligned_phones(self.annotation(file, own_tiers_only=True))

    def rows(self, file: AudioFile) -> list[Row]:
        return table_rows(file.name, self.results(file), self.columns())

    def annotation(self, file: AudioFile, *, own_tiers_only: bool) -> Annotation:
        """Only our tiers, since programs such as new-fave take no others."""
        with open_audio(file.path, channel=self.channel) as audio:
            # With no text, the label file serves to suggest a tier.
            path = None if self.texts(file) else file.labels or label_file(file.path)
            labels = read_labels_and_marks(path, audio, self.options.encoding) if path else None
            lines = lines_of(self.options, labels, file.path)
            return aligned(self.options, lines, audio, file.path)

    def inputs(self) -> list[Path]:
        return named_files(self.options)

    def texts(self, file: AudioFile) -> list[Path]:
        return texts_of(self.options, file.path)

    def settings(self) -> object:
        return ["align", MeasureJob(self.options).settings()]

    def absolute(self) -> Self:
        return replace(self, options=MeasureJob(self.options).absolute().options)


def list_guesses(options: MeasureOptions, texts: Iterable[str], output: Path | None) -> None:
    """Warn of the words that only their spelling explains, and list them in or beside `output`."""
    if not options.align:
        return
    said = []
    with probing():
        said = options.lexicon().words_of(list(texts))
    guessed = {w.text: w for words in said for w in words if w.guessed and not w.text.endswith("-")}
    if not guessed:
        return
    names = some_of([quoted(text) for text in guessed], 5)
    what = f"guessed {len(guessed)} {'words' if len(guessed) > 1 else 'word'} from the spelling"
    if options.language is None and options.dictionary is None:
        what = f"no --language was given, so {what}"
    if output is None or not (output.is_dir() or output.is_file()):
        warnings.warn(f"{what}: {names}; with -o, they are listed in a file", stacklevel=1)
        return
    real = output.resolve() if output.is_symlink() else output  # As /dev/stdout is.
    folder = output if output.is_dir() else real.parent
    path = _free_name(folder, options.dictionary)
    with writing_text(path) as file:
        file.writelines(entry_lines(guessed.values()))
    remedy = f"add it to {options.dictionary}" if options.dictionary else "give it as --dictionary"
    warnings.warn(f"{what}: {names}; you can correct {path} and {remedy}", stacklevel=1)


def texts_in(options: MeasureOptions, files: Sequence[AudioFile], *, follows: bool) -> list[str]:
    """The text of every recording, even of those whose results were up to date.

    `follows` says that a recording with corrected phones was not aligned.
    """
    texts: list[str] = []
    for file in files if options.align else ():
        with probing():
            labels = None
            if file.labels and (follows or options.tier is not None):
                labels = read_annotation(file.labels, encoding=options.encoding)
            if not (follows and is_followed(options, labels, file.path)):
                texts += [line.text for line in lines_of(options, labels, file.path)]
    return texts


def _free_name(folder: Path, dictionary: Path | None) -> Path:
    """A list that was corrected, or is in use, stays as it is."""
    paths = (folder / f"guessed{f'-{number}' * (number > 1)}.dict" for number in count(1))
    return next(
        path
        for path in paths
        if not path.exists()
        or (is_untouched(path) and not (dictionary and path.samefile(dictionary)))
    )
