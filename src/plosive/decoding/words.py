"""What was said, as the grammars take it, and where it was found. Times are seconds."""

from dataclasses import dataclass
from typing import NamedTuple

from plosive.io.tiers import Mark


class Sound(NamedTuple):
    """One phone of a pronunciation.

    `label` is written to tiers and tables as it is. `ipa` says how it sounds, and is empty if
    nothing does. `stress` is that of a vowel: 1 primary, 2 secondary, 0 none.
    """

    label: str
    ipa: str
    stress: int | None = None


@dataclass(frozen=True)
class Word:
    """A word of a text, and the ways to say it.

    Attributes:
        text: Its label in the tier of words.
        variants: With none, it stands for any sound, as "[laughs]" does.
        guessed: Whether only its spelling says how it sounds.
    """

    text: str
    variants: tuple[tuple[Sound, ...], ...]
    guessed: bool = False


@dataclass(frozen=True)
class Turn:
    """Words that one speaker said in a row, between two rough times if those are known."""

    words: tuple[Word, ...]
    start: float = 0.0
    end: float = float("inf")
    speaker: str | None = None


class Alignment(NamedTuple):
    """Where one speaker's words and phones lie. Gaps are pauses, or speech that has no text.

    Attributes:
        speaker: That of the turns.
        words: The words that were found.
        phones: Their phones.
        unsaid: The words that were not found, each at the time where it was due.
        doubtful: The stretches that fit their text badly, or have speech and no text.
        fit: The share of the words that were found and fit well.
    """

    speaker: str | None
    words: tuple[Mark, ...]
    phones: tuple[Mark, ...]
    unsaid: tuple[Mark, ...]
    doubtful: tuple[Mark, ...]
    fit: float
