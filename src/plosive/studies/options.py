"""The options of measuring, as one value that commands, workers and Python share."""

import re
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from plosive._errors import PlosiveError, UsageError
from plosive.io.journal import identity
from plosive.io.text import check_encoding, quoted
from plosive.io.tiers import Annotation, loosely, split_labels
from plosive.labels.alignment import PHONE_TIERS, SpeakerTier, speaker_tiers
from plosive.labels.phones import check_phone_set, is_pause
from plosive.measures.stop import Detail
from plosive.studies.user_tables import UserTable, read_metadata
from plosive.studies.word_list import UTTERANCE_TIER, read_word_list

if TYPE_CHECKING:
    from plosive.decoding.pronunciations import Lexicon
    from plosive.measures.meter import StopMeter

SOUNDS = ("stops", "affricates", "fricatives")


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    """All that shapes the rows of a recording. `plosive.measure` describes each option.

    A new option goes here, and into `MEASURE_OPTIONS` in `cli/options.py`. One that names a file
    has the type `Path`, which makes it an input of the run and makes results depend on it.
    """

    tier: str | None = None
    labels: str | tuple[str, ...] | None = None
    phone_set: str | None = None
    initial: bool = False
    words: Path | tuple[str, ...] | None = None
    metadata: Path | None = None
    model: Path | None = None
    detector: Path | None = None
    threshold: float | None = None
    channel: int | None = None
    remeasure: bool = False
    align: bool = False
    language: str | None = None
    dictionary: Path | None = None
    transcript: Path | None = None
    carrier: str | None = None
    any_order: bool = False
    cues: bool = False
    sounds: str | tuple[str, ...] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        is_list = self.words is not None or self.carrier is not None
        settled = {
            "align": self.align or self.transcript is not None,
            "initial": self.initial or is_list,
            "phone_set": check_phone_set(self.phone_set),
            "encoding": check_encoding(self.encoding),
            "carrier": _check_carrier(self.carrier),
            "sounds": _check_sounds(self.sounds),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        has_tier = self.tier is not None or self.align
        if self.labels is not None and not has_tier:
            raise UsageError("labels choose among the marks of a tier, so name the tier too")
        if self.phone_set is not None and not has_tier and self.dictionary is None:
            raise UsageError("a phone set says how to read a tier, so name the tier too")
        if self.align and is_list:
            raise UsageError("a word list or carrier is followed without --align or --transcript")
        if self.transcript is not None and self.tier is not None:
            raise UsageError("the text to align is either a transcript or a tier, so name only one")
        if (self.language or self.dictionary) and not (self.align or is_list):
            raise UsageError("a language or dictionary is for a text; add --align or --words")
        if self.any_order and self.words is None:
            raise UsageError("--any-order is for a word list, so give --words too")
        if self.cues and find_spec("parselmouth") is None:
            raise PlosiveError('--cues needs Parselmouth: pip install "plosive[cues]"')

    @property
    def sound_list(self) -> tuple[str, ...]:
        """Those of `SOUNDS` that get rows."""
        return split_labels(self.sounds) or SOUNDS[:1]

    @property
    def detail(self) -> Detail:
        """Which columns the table has."""
        return Detail.CUES if self.cues else Detail.SOUNDS if self.sounds else Detail.PLAIN

    @property
    def label_list(self) -> tuple[str, ...]:
        return split_labels(self.labels)

    def tier_in(self, annotation: Annotation | None) -> str | None:
        """The tier to follow in one recording's labels.

        With `initial`, a tier of utterances is followed wherever there is one. Only some
        recordings need theirs corrected, so the others may lack it. With `align`, it is the tier of
        phones once there is one.
        """
        if self.align:
            return "phones" if aligned_tiers(annotation) else None
        if not self.initial or loosely(self.tier or UTTERANCE_TIER) != UTTERANCE_TIER:
            return self.tier
        return UTTERANCE_TIER if annotation and annotation.find(UTTERANCE_TIER) else None

    def word_list(self) -> UserTable | None:
        """The list of `words`, read once in each process for as long as its file stays the same."""
        if self.words is None:
            return None
        return _word_list(self.words, self.encoding, _version(self.words))

    def metadata_table(self) -> UserTable | None:
        """The table `metadata`, likewise. It names the word or phone if nothing else does."""
        if self.metadata is None:
            return None
        words = self.word_list()
        named = (
            {"word", "phone"}
            if self.tier or self.align
            else set(words.entries[0].ours if words else ())
        )
        fills = frozenset({"word", "phone"} if self.initial else {"word"}) - named
        taken = words.columns if words else ()
        return _metadata(self.metadata, fills, taken, self.encoding, _version(self.metadata))

    def user_tables(self) -> list[UserTable]:
        """The word list and the metadata, if any, in the order of their columns."""
        return [table for table in (self.word_list(), self.metadata_table()) if table]

    def lexicon(self) -> "Lexicon":
        """The pronunciations, which each process keeps while the dictionary stays the same."""
        given = (self.language, self.dictionary, self.phone_set, self.encoding)
        return _lexicon(*given, _version(self.dictionary))

    def check_text(self) -> None:
        """Raise or warn once, before the work starts, of what would spoil every text."""
        if self.transcript is not None and not self.transcript.exists():
            raise PlosiveError(f"{self.transcript}: no such file or folder")
        if self.language or self.dictionary:
            self.lexicon().check_language()

    def meter(self) -> "StopMeter":
        """The models, loaded once in each process for as long as their files stay the same."""
        versions = (_version(self.model), _version(self.detector))
        return _load(self.model, self.detector, self.threshold, versions)


def aligned_tiers(annotation: Annotation | None) -> list[SpeakerTier]:
    """The tiers that have the name of an alignment's phones, and hold some."""
    return [
        own
        for own in (speaker_tiers(annotation) if annotation else ())
        if own.kind in PHONE_TIERS and own.holds_phones
        if 2 * own.unknown_labels().total() < sum(not is_pause(label) for label in own.labels)
    ]


def _check_carrier(carrier: str | None) -> str | None:
    """A carrier with single spaces, and its `_` and `*` standing as words."""
    if carrier is None:
        return None
    parts = re.sub(r"_+|\*+", lambda run: f" {run[0][0]} ", carrier).split()
    if parts.count("_") != 1:
        raise UsageError(
            f'the carrier {quoted(carrier)} needs one _ for the word, as in "say _ again"'
        )
    return " ".join(parts)


def _check_sounds(sounds: str | tuple[str, ...] | None) -> tuple[str, ...] | None:
    """The sounds as a user named them, as some of `SOUNDS` in its order."""
    if sounds is None:
        return None
    named = {loosely(name).removesuffix("s") + "s" for name in split_labels(sounds)}
    if not named or not named <= set(SOUNDS):
        raise UsageError(f"--sounds takes some of {', '.join(SOUNDS)}, with commas between")
    return tuple(name for name in SOUNDS if name in named)


def _version(path: object) -> object:
    return isinstance(path, Path) and path.is_file() and identity(path)


@lru_cache(maxsize=1)
def _word_list(words: Path | tuple[str, ...], encoding: str | None, version: object) -> UserTable:
    return read_word_list(words, encoding)


@lru_cache(maxsize=1)
def _metadata(
    path: Path, fills: frozenset[str], taken: tuple[str, ...], encoding: str | None, version: object
) -> UserTable:
    return read_metadata(path, fills, taken, encoding)


@lru_cache(maxsize=1)
def _lexicon(
    language: str | None,
    dictionary: Path | None,
    phone_set: str | None,
    encoding: str | None,
    version: object,
) -> "Lexicon":
    from plosive.decoding.pronunciations import Lexicon

    return Lexicon(language, dictionary, phone_set, encoding)


@lru_cache(maxsize=1)
def _load(
    model: Path | None, detector: Path | None, threshold: float | None, versions: object
) -> "StopMeter":
    from plosive.measures.meter import load_meter

    return load_meter(model=model, detector=detector, threshold=threshold)
