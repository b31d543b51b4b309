"""Finding a recording's text, and judging and keeping its alignment."""

import warnings
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from plosive._errors import PlosiveError, UsageError
from plosive.decoding.transcripts import (
    Line,
    find_texts,
    read_transcript,
    tiers_of_text,
    utterances_in,
)
from plosive.decoding.words import Alignment, Turn
from plosive.io.journal import digest_of, versions_of
from plosive.io.problems import probing, some_of
from plosive.io.text import quoted
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.labels.alignment import tiers_named
from plosive.speech.audio import Recording
from plosive.studies.options import MeasureOptions, aligned_tiers

# Nobody says so many words in a second, so a longer text need not be tried.
_MOST_WORDS_A_SECOND = 20
# A message lists at most so many stretches, and so many runs of words.
_MOST_LISTED = 8


class AlignmentWarning(UserWarning):
    """Part of a recording fits its text badly. Each recording has its own, with its own times."""


@dataclass(frozen=True, slots=True)
class AlignedPhone:
    """One phone of an alignment, in the word that it belongs to. Times are seconds."""

    phone: str
    start: float = field(metadata={"decimals": 4})
    end: float = field(metadata={"decimals": 4})
    word: str | None = None
    word_start: float | None = field(default=None, metadata={"decimals": 4})
    word_end: float | None = field(default=None, metadata={"decimals": 4})
    speaker: str | None = None
    file: str | None = None


def turns_to_align(
    options: MeasureOptions, audio: Recording, annotation: Annotation | None, path: Path | None
) -> list[Turn] | None:
    """What was said in a recording, or None if `annotation` has phones that are to be followed."""
    if is_followed(options, annotation, path):
        return None
    return turns_of(options, lines_of(options, annotation, path), audio, path)


def is_followed(options: MeasureOptions, annotation: Annotation | None, path: Path | None) -> bool:
    """Whether a recording has phones that a person or another program may have had a hand in.

    Those that we made from its transcript are made again, since that or the options may differ now.
    """
    if annotation is None or options.tier_in(annotation) is None:
        return False
    if not texts_of(options, path) or not (versions := versions_of(annotation.source)):
        return True
    # A result that was made from another label file has a stamp of two parts, and its tiers.
    is_copy = any("+" in origin.stamp for origin in versions.values())
    return is_copy or digest_of(annotation.source) not in versions


def lines_of(
    options: MeasureOptions, annotation: Annotation | None, path: Path | None
) -> list[Line]:
    """The text of a recording: from the tier of the options, or else from its transcript."""
    if options.tier is not None and annotation is not None:
        return utterances_in(annotation, options.tier)
    if options.tier is not None:
        raise PlosiveError(
            f"{path or 'the samples'}: has no label file, so no tier {options.tier!r}"
        )
    if not (texts := texts_of(options, path)):
        raise _no_text(options, annotation, path)
    return read_transcript(texts[0], options.encoding)


def texts_of(options: MeasureOptions, path: Path | None) -> list[Path]:
    """The transcripts of a recording, if they are to be aligned. The first is used."""
    if not options.align or options.tier is not None:
        return []
    if path is None:
        return [options.transcript] if options.transcript and options.transcript.is_file() else []
    return find_texts(path, options.transcript)


def turns_of(
    options: MeasureOptions, lines: Sequence[Line], audio: Recording, path: Path | None
) -> list[Turn]:
    """Some lines with their pronunciations. Raises unless they could be the text of `audio`."""
    said = options.lexicon().words_of([line.text for line in lines])
    turns = [Turn(words, *line[1:]) for line, words in zip(lines, said, strict=True) if words]
    count, source = sum(len(turn.words) for turn in turns), path or "the samples"
    if not any(word.variants for turn in turns for word in turn.words):
        raise PlosiveError(f"{source}: its text has no words to align")
    if count > _MOST_WORDS_A_SECOND * max(audio.duration, 1):
        raise PlosiveError(
            f"{source}: its text has {count} words, too many for {audio.duration:.1f} s; "
            "it must be that of another recording"
        )
    _warn_of_other_texts(options, turns, path)
    return turns


def check_alignments(alignments: Sequence[Alignment], source: object) -> None:
    """Raise if the text belongs to another recording, and warn of the places that fit badly."""
    from plosive.decoding.aligning import LEAST_FIT

    counts = [len(own.words) + len(own.unsaid) for own in alignments]
    fit = sum(own.fit * count for own, count in zip(alignments, counts, strict=True)) / sum(counts)
    if fit < LEAST_FIT:
        raise PlosiveError(
            f"{source}: only {fit:.0%} of its text fits the sound; check that the text is that of "
            "this recording, and that --language is right"
        )
    for own in alignments:
        troubles = [trouble for trouble in (_doubtful(own), _unsaid(own)) if trouble]
        if troubles:
            whose = f"{source}: {quoted(own.speaker)}" if own.speaker else source
            warnings.warn(f"{whose}: {'; '.join(troubles)}", AlignmentWarning, stacklevel=1)


def alignment_tiers(alignments: Iterable[Alignment]) -> tuple[Tier, ...]:
    """The tiers "words" and "phones", or for each speaker "Anna - words" and "Anna - phones"."""
    return tuple(
        Tier(f"{own.speaker} - {kind}" if own.speaker else kind, marks)
        for own in alignments
        if own.words
        for kind, marks in (("words", own.words), ("phones", own.phones))
    )


def with_alignment(
    annotation: Annotation | None, alignments: Sequence[Alignment], duration: float
) -> Annotation:
    """`annotation` with the tiers of `alignments`, which take the place of an earlier one.

    A tier of the user's that has the name of one of ours stays, as "words (text)".
    """
    ours = alignment_tiers(alignments)
    if annotation is None:
        return Annotation(ours, 0.0, duration)
    outdated = [tier for own in aligned_tiers(annotation) for tier in (own.tier, own.words)]
    taken = [tier for own in ours for tier in annotation.named(own.name)]
    kept = (
        replace(tier, name=f"{tier.name} (text)") if tier in taken else tier
        for tier in annotation.tiers
        if tier not in outdated
    )
    return replace(annotation, tiers=(*kept, *ours))


def aligned(
    options: MeasureOptions, lines: Sequence[Line], audio: Recording, path: Path | None
) -> Annotation:
    """The tiers of words and phones for one recording and its text."""
    from plosive.decoding.aligning import align

    alignments = align(audio, turns_of(options, lines, audio, path))
    check_alignments(alignments, path or "the samples")
    return with_alignment(None, alignments, audio.duration)


def aligned_phones(annotation: Annotation) -> list[AlignedPhone]:
    """The phones of every speaker, in order of time."""
    phones = []
    for own in tiers_named(annotation, "phones"):
        words = [mark for mark in own.words.marks if mark.label] if own.words else []
        for mark in (mark for mark in own.marks if mark.label):
            middle = (mark.start + mark.end) / 2
            place = bisect_right(words, middle, key=lambda word: word.start)
            phone = AlignedPhone(mark.label, mark.start, mark.end, speaker=own.speaker)
            if place and (word := words[place - 1]).end > middle:
                phone = replace(phone, word=word.label, word_start=word.start, word_end=word.end)
            phones.append(phone)
    return sorted(phones, key=lambda phone: phone.start)


def _no_text(
    options: MeasureOptions, annotation: Annotation | None, path: Path | None
) -> PlosiveError:
    if path is None:
        return UsageError("samples have no text beside them, so give a transcript or a tier")
    if options.transcript is not None:
        return PlosiveError(f"{path}: has no text of its name in {options.transcript}")
    remedy = "save what was said beside it, under the same name, or give --transcript"
    if names := tiers_of_text(annotation) if annotation else []:
        remedy = f"if a tier holds the text, name it with --tier: {some_of([*map(repr, names)], 6)}"
    return PlosiveError(f"{path}: has no .txt, .lab, .srt or .vtt file of its text; {remedy}")


def _warn_of_other_texts(options: MeasureOptions, turns: Sequence[Turn], path: Path | None) -> None:
    """Whisper writes several files at once, and people correct only one of them."""
    used, *others = texts_of(options, path) or [Path()]
    words = [word.text for turn in turns for word in turn.words]
    for other in others:
        theirs = words
        with probing():
            texts = [line.text for line in read_transcript(other, options.encoding)]
            theirs = [word.text for own in options.lexicon().words_of(texts) for word in own]
        if theirs != words:
            cause = f"has other words than {used.name}, which is used; remove one of them"
            warnings.warn(f"{other}: {cause}", stacklevel=1)


def _doubtful(alignment: Alignment) -> str:
    """The longest stretches, in order of time."""
    longest = sorted(alignment.doubtful, key=lambda mark: mark.start - mark.end)[:_MOST_LISTED]
    times = [f"{m.start:.1f}-{m.end:.1f}" for m in sorted(longest, key=lambda mark: mark.start)]
    more = len(alignment.doubtful) - len(times)
    return f"the text fits badly at {', '.join(times)} s{_and_shorter(more)}" if times else ""


def _unsaid(alignment: Alignment) -> str:
    """The longest runs of words, in order of time."""
    runs: list[list[Mark]] = [[*own] for _, own in groupby(alignment.unsaid, lambda m: m.start)]
    longest = sorted(sorted(runs, key=len, reverse=True)[:_MOST_LISTED], key=lambda r: r[0].start)
    places = [
        f"{quoted(' '.join(m.label for m in run))} at {run[0].start:.1f} s" for run in longest
    ]
    return f"not found: {', '.join(places)}{_and_shorter(len(runs) - len(places))}" if runs else ""


def _and_shorter(count: int) -> str:
    return f" (and {count} shorter)" if count else ""
