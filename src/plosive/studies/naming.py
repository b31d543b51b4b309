"""Giving the utterances of a recording their words, or else a TextGrid in which to correct them."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plosive._errors import PlosiveError
from plosive.io.corpus import speaker_of
from plosive.io.outputs import claim, writing_text
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier, plain
from plosive.labels.tokens import Token
from plosive.measures.stop import Stop
from plosive.studies.user_tables import Entry, UserTable
from plosive.studies.word_list import UTTERANCE_TIER, describe_parting, find_parting

# With as many utterances as words, a slip and a later one that cancels it must be this likely,
# in log-odds, to be worth a warning.
_SUSPICIOUS = 4.0


class Miscounted(PlosiveError):
    """A recording has more or fewer utterances than its list has words."""


def named_tokens(tokens: Sequence[Token], words: UserTable, path: Path | None) -> list[Token]:
    """The tokens with their words and phones. If the counts differ, they stay as they are."""
    named = list(tokens)
    for indices, entries in _by_speaker(tokens, words, path):
        for index, entry in zip(indices, entries, strict=False):
            if len(indices) == len(entries):
                label = plain(entry.ours.get("phone", "")) or tokens[index].label
                named[index] = replace(tokens[index], word=plain(entry.ours["word"]), label=label)
    return named


def named_rows(
    rows: Sequence[Stop], tokens: Sequence[Token], words: UserTable, path: Path | None
) -> list[Stop]:
    """The rows with the other columns of the list. A stop that a person added has none.

    Raises:
        Miscounted: If a speaker's tokens and words differ in number.
    """
    source = path or "the samples"
    places = {(row.start, row.end, row.speaker): index for index, row in enumerate(rows)}
    named = [replace(row, metadata=dict.fromkeys(words.columns)) for row in rows]
    for indices, entries in _by_speaker(tokens, words, path):
        keys = ((tokens[i].mark.start, tokens[i].mark.end, tokens[i].speaker) for i in indices)
        own = [places[key] for key in keys]
        listed, heard = [entry.ours["word"] for entry in entries], [rows[index] for index in own]
        parting = find_parting(listed, heard)
        where = f"; {describe_parting(parting, listed, heard)}" if parting else ""
        if len(heard) != len(listed):
            counts = (
                f"{_count(heard, 'utterance')}, but {words.source} has {_count(listed, 'word')}"
            )
            if len(heard) == 1 and not entries[0].file:
                where = "; if each file holds one word, give the list a column 'file'"
            raise Miscounted(f"{source}: {counts}{where}")
        if parting and parting.gain > _SUSPICIOUS:
            cause = f"the counts agree with {words.source}, but the words may not"
            warnings.warn(f"{source}: {cause}{where}", stacklevel=1)
        for index, entry in zip(own, entries, strict=True):
            named[index] = entry.added_to(named[index])
    return named


def utterance_tier(tokens: Sequence[Token]) -> Tier:
    """An interval for each utterance, labelled with its word or else its number."""
    marks = (
        Mark(token.mark.start, token.mark.end, token.word or str(number))
        for number, token in enumerate(tokens, 1)
    )
    return Tier(UTTERANCE_TIER, tuple(marks))


def offer_utterances(tokens: Sequence[Token], path: Path, duration: float, *, beside: bool) -> str:
    """Write the utterances as a TextGrid, and say how to go on. No file of the user's is replaced.

    It goes `beside` the recording if it can, and else into a folder in the working one.
    """
    text = format_textgrid(Annotation((utterance_tier(tokens),), 0.0, duration))
    apart = Path(UTTERANCE_TIER, speaker_of(path), f"{path.stem}.TextGrid")
    for grid in [*[path.with_suffix(".TextGrid")] * beside, apart]:
        with suppress(PlosiveError):
            with writing_text(claim(grid, inputs=[path])) as file:
                file.write(text)
            folder = f" --annotations {UTTERANCE_TIER}" * (grid is apart)
            return f"correct {grid} in Praat, and run again with --tier {UTTERANCE_TIER}{folder}"
    return f"{apart} is kept as it is; use it with --annotations {UTTERANCE_TIER}, or delete it"


def _by_speaker(
    tokens: Sequence[Token], words: UserTable, path: Path | None
) -> Iterator[tuple[list[int], list[Entry]]]:
    """For each speaker, the indices of the tokens that get rows and the entries of the list."""
    indices: dict[str | None, list[int]] = defaultdict(list)
    for index, token in enumerate(tokens):
        if token.chosen:
            indices[token.speaker].append(index)
    for speaker, own in indices.items() or [(None, [])]:
        entries = words.entries_for(path, speaker or (speaker_of(path) if path else None))
        if not entries:
            raise PlosiveError(
                f"{path or 'the samples'}: {words.source} has no words for this file or speaker"
            )
        yield own, entries


def _count(items: Sequence[object], noun: str) -> str:
    return f"{len(items)} {noun}{'s' * (len(items) != 1)}"
