"""Where a recording's tokens come from: a tier, a text to align, or a reading of a list."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from plosive._errors import PlosiveError, UsageError
from plosive.decoding.aligning import BAD_FIT, Said, alignments_of, phone_mark, scripts_of
from plosive.decoding.listening import Segment
from plosive.decoding.scores import phone_model
from plosive.decoding.shapes import OCCLUSIONS
from plosive.decoding.words import Turn
from plosive.io.corpus import speaker_of
from plosive.io.text import quoted
from plosive.io.tiers import Annotation, Mark
from plosive.labels.alignment import lone_speaker, tiers_named
from plosive.labels.tokens import Token, cautions, find_tokens, nothing_chosen
from plosive.measures.measurement import Measurement
from plosive.measures.meter import KNOWN_STOP, StopMeter
from plosive.speech.audio import Recording
from plosive.studies.aligning import check_alignments, turns_to_align, with_alignment
from plosive.studies.naming import (
    BY_SPELLING,
    Named,
    named_by_labels,
    named_by_sound,
    unnamed,
    utterance_tier,
)
from plosive.studies.options import MeasureOptions
from plosive.studies.takes import listen_to_reading
from plosive.studies.targets import Item, carrier_of, items_of
from plosive.studies.word_list import UTTERANCE_TIER

# A TextGrid that is this much longer or shorter than its audio was made for other audio.
_OTHER_LENGTH = 0.1


@dataclass(frozen=True)
class Found:
    """The tokens of a recording, or None if every sound that is heard is one.

    Attributes:
        annotation: The recording's labels, with any tiers that finding the tokens has added.
        tokens: In order of time.
        measured: The measures of each, if they were taken on the way.
        lists: For each speaker who read a list, the tokens that it names and its items.
    """

    annotation: Annotation | None
    tokens: list[Token] | None
    measured: list[Measurement | None] | None = None
    lists: list[tuple[list[Named], list[Item]]] = field(default_factory=list)


def find(
    options: MeasureOptions,
    meter: StopMeter,
    audio: Recording,
    annotation: Annotation | None,
    path: Path | None,
) -> Found:
    """`path` is that of the audio, unless it is samples in memory."""
    if options.align and (turns := turns_to_align(options, audio, annotation, path)):
        return _aligned(options, meter, audio, annotation, turns, path)
    if (name := options.tier_in(annotation)) is None:
        if options.initial:
            return _read_aloud(options, meter, audio, annotation, path)
        return Found(annotation, None)
    if annotation is None and path is None:
        raise UsageError(f"following the tier {name!r} needs a label file")
    if annotation is None:
        raise PlosiveError(f"{path}: has no label file, so no tier {name!r}")
    if name == UTTERANCE_TIER and options.initial:
        check_length(annotation, audio)
    elif options.carrier and not options.words:
        raise UsageError(f"to find a word in its carrier within the tier {name!r}, give --words")
    tokens = _tier_tokens(options, meter, annotation, name)
    return (
        _listed(options, meter, annotation, tokens, path)
        if options.words
        else Found(annotation, tokens)
    )


def check_length(annotation: Annotation, audio: Recording) -> None:
    """Raise if a TextGrid was made before a false start was cut out of its recording."""
    is_textgrid = annotation.source.lower().endswith(".textgrid")
    if is_textgrid and abs(annotation.end - audio.duration) > _OTHER_LENGTH:
        raise PlosiveError(
            f"{annotation.source}: was made for {annotation.end:.2f} s of audio, but the recording "
            f"has {audio.duration:.2f} s; if that was edited, delete the TextGrid"
        )


def default_speaker(annotation: Annotation | None, path: Path | None) -> str | None:
    """Who speaks where no tier says so."""
    return lone_speaker(annotation) or (speaker_of(path) if path else None)


def _tier_tokens(
    options: MeasureOptions, meter: StopMeter, annotation: Annotation, name: str
) -> list[Token]:
    tiers, labels = tiers_named(annotation, name, options.phone_set), options.label_list
    tokens = find_tokens(tiers, labels, manners=meter.manners or ("stop",), rivals=True)
    for caution in cautions(tiers, labels):
        warnings.warn(caution, stacklevel=1)
    if not options.initial:
        return tokens
    return [
        _as_initial(token, name == UTTERANCE_TIER, options.words is not None) for token in tokens
    ]


def _as_initial(token: Token, is_utterance: bool, has_list: bool) -> Token:
    if token.tier is not None:
        # In an alignment, a stop is initial if it starts a word or, failing words, follows a pause.
        follows_pause = token.after_pause or not token.previous
        return replace(
            token, chosen=token.chosen and (token.position == "initial" or follows_pause)
        )
    token = replace(token, initial=True, voice_follows=True)
    if not is_utterance:
        return token
    # The label of an utterance is its word, unless it is only the number that we gave it.
    word = token.word if (token.label or "").isdigit() and not has_list else token.label
    return replace(token, label=None, word=word, position="initial")


def _aligned(
    options: MeasureOptions,
    meter: StopMeter,
    audio: Recording,
    annotation: Annotation | None,
    turns: Sequence[Turn],
    path: Path | None,
) -> Found:
    costs, kinds = phone_model().costs, {*meter.manners, "stop", "affricate"}
    scripts = scripts_of(turns, costs)
    texts = [[(word, turn.speaker) for turn in own.turns for word in turn.words] for own in scripts]

    def is_wanted(segment: Segment) -> bool:
        is_said = isinstance(segment.tag, Said)
        return is_said and (segment.kind in kinds or segment.tag.sound.label in options.label_list)

    paths: list[list[Segment]] = [[] for _ in scripts]
    measured: dict[tuple[Mark, str | None], tuple[Measurement, bool]] = {}
    for passage, found in meter.hear(audio, [s.grammar for s in scripts], is_wanted, KNOWN_STOP):
        for index, text in enumerate(texts):
            paths[index] += passage.segments(index)
            for own in found[index]:
                word, speaker = text[own.segment.tag.word]
                measured[phone_mark(own.segment), speaker] = own, word.guessed
    alignments = alignments_of(scripts, paths)
    check_alignments(alignments, path or "the samples")
    annotation = with_alignment(annotation, alignments, audio.duration)
    tokens = _tier_tokens(options, meter, annotation, "phones")
    if options.labels and not any(token.chosen for token in tokens):
        present = Counter(mark.label for own in alignments for mark in own.phones)
        warnings.warn(
            str(nothing_chosen(path or "the samples", "phones", options.label_list, present)),
            stacklevel=1,
        )
    pairs = [measured.get((token.mark, token.speaker), (None, False)) for token in tokens]
    noted = [replace(t, note=BY_SPELLING * own[1]) for t, own in zip(tokens, pairs, strict=True)]
    return Found(annotation, noted, [own for own, _ in pairs])


def _read_aloud(
    options: MeasureOptions,
    meter: StopMeter,
    audio: Recording,
    annotation: Annotation | None,
    path: Path | None,
) -> Found:
    source, any_order = str(path or "the samples"), options.any_order
    items = _items(options, meter, path, default_speaker(annotation, path))
    carrier = carrier_of(options.carrier, options.lexicon())
    utterances, takes = listen_to_reading(meter, audio, items, carrier, any_order=any_order)
    if 2 * sum(own.carrier_fit < BAD_FIT for own in utterances) > len(utterances):
        raise PlosiveError(
            f"{source}: the carrier {quoted(options.carrier or '')} does not fit the sound; "
            "check it, and try --language or * for its words"
        )
    if len(utterances) == 1 < len(items) and len(takes) < 2 and not items[0].entry.file:
        raise PlosiveError(
            f"{source}: 1 utterance, but the list has {len(items)} words; "
            "if each file holds one word, give the list a column 'file'"
        )
    if items:
        named = named_by_sound(
            utterances, takes, items, audio.duration, source, any_order=any_order
        )
    elif not (named := unnamed(utterances, audio.duration)):
        warnings.warn(f"{source}: found no utterance", stacklevel=1)
    tokens = [own.token for own in named]
    annotation = annotation or Annotation((), 0.0, audio.duration)
    annotation = replace(annotation, tiers=(*annotation.tiers, utterance_tier(tokens)))
    return Found(
        annotation, tokens, [own.measured for own in named], [(named, items)] * bool(items)
    )


def _listed(
    options: MeasureOptions,
    meter: StopMeter,
    annotation: Annotation,
    tokens: Sequence[Token],
    path: Path | None,
) -> Found:
    """The tokens of a tier, with the words of each speaker's list."""
    indices: dict[str | None, list[int]] = defaultdict(list)
    for index, token in enumerate(tokens):
        if token.chosen:
            indices[token.speaker].append(index)
    result, lists = list(tokens), []
    for speaker, own in indices.items() or [(None, [])]:
        items = _items(options, meter, path, speaker or default_speaker(annotation, path))
        lists.append(
            (named_by_labels([tokens[i] for i in own], items, annotation.source, options), items)
        )
        for index, named in zip(own, lists[-1][0], strict=True):
            result[index] = named.token
    return Found(annotation, result, None, lists)


def _items(
    options: MeasureOptions, meter: StopMeter, path: Path | None, speaker: str | None
) -> list[Item]:
    if (words := options.word_list()) is None:
        return []
    if not (entries := words.entries_for(path, speaker)):
        raise PlosiveError(
            f"{path or 'the samples'}: {words.source} has no words for this file or speaker"
        )
    items = items_of(entries, options.lexicon(), meter.manners or OCCLUSIONS, words.source)
    # With no language and no dictionary, it goes without saying that the spelling was the guide.
    return (
        items
        if options.language or options.dictionary
        else [i._replace(guessed=False) for i in items]
    )
