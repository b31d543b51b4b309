"""What a batch does with each recording: detect or measure, as rows or as tiers.

A job holds only options, so that it is cheap to send to a worker, which loads the models itself.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from plosive.detection.events import Event
from plosive.io.finding import AudioFile
from plosive.io.headings import GIVES_WAY, headings
from plosive.io.journal import identity
from plosive.io.problems import probing
from plosive.io.results import Column, Row
from plosive.io.tiers import Annotation, Mark, Tier

if TYPE_CHECKING:
    from plosive.speech.bank import Bank
    from plosive.studies.options import MeasureOptions

TIME_DECIMALS = 4

Options = TypeVar("Options", "DetectJob", "MeasureOptions")


class Job(Protocol):
    """One command with its options."""

    @property
    def channel(self) -> int | None:
        """The channel that it listens to."""

    def columns(self) -> list[Column]:
        """The columns of the rows. The first is the file."""

    def rows(self, file: AudioFile) -> list[Row]:
        """Do the work, for a table."""

    def annotation(self, file: AudioFile, *, own_tiers_only: bool) -> Annotation:
        """Do the work, for a label file. Not every format has room for the user's tiers."""

    def inputs(self) -> list[Path]:
        """The files that it reads besides recordings and labels. Asking checks the models."""

    def texts(self, file: AudioFile) -> list[Path]:
        """The transcripts that it reads for one recording."""

    def settings(self) -> object:
        """All else that shapes a result, as plain JSON."""

    def absolute(self) -> Self:
        """The same job for a worker with another working folder."""


@dataclass(frozen=True)
class DetectJob:
    """The options of `plosive.detect`."""

    events: str | None = None
    model: Path | None = None
    threshold: float | None = None
    channel: int | None = None

    def bank(self) -> "Bank":
        """The detectors, loaded once in each process for as long as the model stays the same."""
        return _load_bank(self, self.model and self.model.is_file() and identity(self.model))

    def columns(self) -> list[Column]:
        return [
            Column("file"),
            Column("event", width=max(map(len, self.bank().tiers))),
            Column("start", TIME_DECIMALS, width=8),
            Column("end", TIME_DECIMALS, width=8),
            Column("probability", 3),
        ]

    def find(self, file: AudioFile) -> list[Event]:
        return self.bank().detect_file(file.path, channel=self.channel)[0]

    def rows(self, file: AudioFile) -> list[Row]:
        return event_rows(file.name, self.find(file))

    def annotation(self, file: AudioFile, *, own_tiers_only: bool) -> Annotation:
        bank = self.bank()
        events, duration = bank.detect_file(file.path, channel=self.channel)
        marks: dict[str, list[Mark]] = {name: [] for name in bank.tiers}
        for event in events:
            tier = bank.tier_of(event)
            start, end = (_as_in_rows(time, duration) for time in (event.start, event.end))
            marks[tier].append(Mark(start, end, event.event.removeprefix(f"{tier}:")))
        tiers = (Tier(name, tuple(marks[name]), points) for name, points in bank.tiers.items())
        return Annotation(tuple(tiers), 0.0, duration)

    def inputs(self) -> list[Path]:
        return list(self.bank().paths)

    def texts(self, file: AudioFile) -> list[Path]:
        return []

    def settings(self) -> object:
        return ["detect", list(self.bank().tiers), self.threshold, self.channel]

    def absolute(self) -> "DetectJob":
        return _with_absolute_paths(self)


@dataclass(frozen=True)
class MeasureJob:
    """`plosive.measure` with these options. Its imports wait, so that detecting starts quickly."""

    options: "MeasureOptions"

    @property
    def channel(self) -> int | None:
        return self.options.channel

    def kind(self) -> type:
        """The class of its results."""
        from plosive.measures.stop import Stop

        return Stop

    def results(self, file: AudioFile) -> Sequence[object]:
        from plosive.studies.annotated import measure_file

        return measure_file(self.options, file)

    def tiers(self, file: AudioFile) -> Annotation:
        from plosive.studies.annotated import mark_file

        return mark_file(self.options, file)

    def columns(self) -> list[Column]:
        theirs = tuple(name for table in self.options.user_tables() for name in table.columns)
        return columns_of(self.kind(), theirs, self.options.detail)

    def rows(self, file: AudioFile) -> list[Row]:
        return table_rows(file.name, self.results(file), self.columns())

    def annotation(self, file: AudioFile, *, own_tiers_only: bool) -> Annotation:
        from plosive.marks.tiers import BURST_TIER, VOT_TIER

        annotation = self.tiers(file)
        if not own_tiers_only:
            return annotation
        return replace(annotation, tiers=(annotation.tier(VOT_TIER), annotation.tier(BURST_TIER)))

    def inputs(self) -> list[Path]:
        return list(dict.fromkeys([*self.options.meter().paths, *named_files(self.options)]))

    def texts(self, file: AudioFile) -> list[Path]:
        if not self.options.align:
            return []
        from plosive.studies.aligning import texts_of

        return texts_of(self.options, file.path)

    def settings(self) -> object:
        # Installing eSpeak NG changes the pronunciations.
        voice = self.options.language and self.options.lexicon().voice
        return ["measure", asdict(self.options) | dict.fromkeys(_paths(self.options)), voice]

    def absolute(self) -> Self:
        return replace(self, options=_with_absolute_paths(self.options))

    def check_choice(self, files: Sequence[AudioFile]) -> None:
        """Raise, before the work starts, if the tier and labels select no token in any file.

        Also warn of what the user's tables and the recordings do not have in common.
        """
        from plosive.io.corpus import Utterance
        from plosive.labels.alignment import tiers_named
        from plosive.labels.tokens import find_tokens, nothing_chosen

        self.options.check_text()
        self.check_tables(files)
        options, read = self.options, []
        manners = [name.removesuffix("s") for name in options.sound_list]
        present: Counter[str] = Counter()
        for file in files:
            if options.tier is None or options.align or file.labels is None:
                continue
            with probing():
                utterance = Utterance(file.path, file.labels, "", encoding=options.encoding)
                annotation = utterance.annotation()
                if options.tier_in(annotation) is None:
                    return
                tiers = tiers_named(annotation, options.tier, options.phone_set)
                if find_tokens(tiers, options.label_list, manners=manners):
                    return
                present.update(label for tier in tiers for label in tier.labels)
                read.append(file.labels)
        if read and options.tier is not None:
            where = f"{read[0]} and {len(read) - 1} more" if read[1:] else read[0]
            raise nothing_chosen(where, options.tier, options.label_list, present)

    def check_tables(self, files: Sequence[AudioFile], *, all_rows: bool = True) -> None:
        """Warn of recordings that have no row in the user's tables, and of `all_rows` left over."""
        from plosive.studies.annotated import speakers_in

        tables = self.options.user_tables()
        speakers = {file.path: speakers_in(self.options, file) for file in files if tables}
        for table in tables:
            lacking, spare = table.unmatched(speakers)
            # A recording that a word list lacks is an error of its own.
            for message in (table is not self.options.word_list() and lacking, all_rows and spare):
                if message:
                    warnings.warn(message, stacklevel=1)
            speakers = {
                path: {table.speaker_for(path, speaker) for speaker in own}
                for path, own in speakers.items()
            }


@dataclass(frozen=True)
class DdkJob(MeasureJob):
    """`plosive.ddk` with these options, for rows of trains or of `syllables`."""

    syllables: bool = False

    def kind(self) -> type:
        from plosive.studies.ddk_rows import Syllable, Train

        return Syllable if self.syllables else Train

    def results(self, file: AudioFile) -> Sequence[object]:
        from plosive.studies.ddk import analyse_file

        analysis = analyse_file(self.options, file)
        return analysis.syllables if self.syllables else analysis.trains

    def tiers(self, file: AudioFile) -> Annotation:
        from plosive.studies.ddk import mark_trains

        return mark_trains(self.options, file)

    def settings(self) -> object:
        return ["ddk", self.syllables, super().settings()]


def named_files(options: "MeasureOptions") -> list[Path]:
    """The files that some options name. A folder of transcripts is none."""
    return [path for path in _paths(options).values() if not path.is_dir()]


def columns_of(kind: type, theirs: tuple[str, ...] = (), detail: int = 0) -> list[Column]:
    """The file, the fields of a kind of result, and the user's columns `theirs`."""
    own = headings(kind, theirs, detail).items()
    ours = (Column(name, field.metadata.get("decimals")) for name, field in own)
    return [Column("file"), *ours, *map(Column, theirs)]


def table_rows(name: str, results: Iterable[Any], columns: Sequence[Column]) -> list[Row]:
    """The rows of the file `name`. A column is a field of each result, or in its `metadata`."""

    def cell(result: Any, column: str) -> Any:
        theirs = getattr(result, "metadata", {})
        ours = column.removeprefix(GIVES_WAY)
        return theirs[column] if column in theirs else getattr(result, ours, None)

    return [(name, *(cell(result, c.name) for c in columns[1:])) for result in results]


def event_rows(name: str, events: Iterable[Event]) -> list[Row]:
    """The rows of `detect` for the file `name`."""
    return [(name, event.event, event.start, event.end, event.probability) for event in events]


@lru_cache(maxsize=1)
def _load_bank(job: DetectJob, version: object) -> "Bank":
    from plosive.speech.bank import load_bank

    return load_bank(job.events, job.model, job.threshold)


def _paths(options: Options) -> dict[str, Path]:
    return {name: value for name, value in vars(options).items() if isinstance(value, Path)}


def _with_absolute_paths(options: Options) -> Options:
    changes: dict[str, Any] = {name: path.absolute() for name, path in _paths(options).items()}
    return replace(options, **changes)


def _as_in_rows(time: float, duration: float) -> float:
    """Rounded, but never past the end of the audio or a sliver short of it."""
    rounded = round(time, TIME_DECIMALS)
    return duration if rounded >= round(duration, TIME_DECIMALS) else rounded
