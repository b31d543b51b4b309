"""The word, phone and speaker of each marked stop, which the user's tiers have the last say on.

So a label that is changed in Praat reaches its stop, a stop that a person adds is named by where
it lies, and renaming a stop relabels its interval.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

from plosive.io.tiers import Annotation, Mark, Tier, plain
from plosive.labels.alignment import SpeakerTier, speaker_tiers
from plosive.labels.phones import is_pause
from plosive.marks.marked import SAME_STOP, MarkedStop

# The tier in which a word list has an interval for each word.
_UTTERANCES = "utterances"


class _Source(NamedTuple):
    """The tiers that name the stops of one speaker."""

    phones: SpeakerTier | None = None
    words: Tier | None = None


def named(theirs: Annotation, stops: Sequence[MarkedStop]) -> list[MarkedStop]:
    """The stops, with the names that the user's tiers give them now."""
    sources = _sources(theirs, stops)
    return [_named(stop, sources) for stop in stops] if sources else list(stops)


def relabelled(
    theirs: Annotation, stops: Sequence[MarkedStop]
) -> tuple[Annotation, list[MarkedStop]]:
    """Move each name that a person gave into the tier that holds the old one, if there is one."""
    renamed = any(stop.own_word or stop.own_phone for stop in stops)
    sources = _sources(theirs, stops) if renamed else {}
    labels: dict[int, dict[Mark, str]] = defaultdict(dict)
    settled = []
    for stop in stops:
        phones, words = sources.get(stop.speaker, _Source())
        # An added stop has no interval of its own, and may lie in that of a vowel.
        own_tier = phones.tier if phones and stop.measured else None
        for field, tier in (("own_phone", own_tier), ("own_word", words)):
            name = getattr(stop, field)
            if name and tier and (at := _index(tier.marks, stop)) is not None:
                mark = tier.marks[at]
                if _is_name(mark.label) and any(tier is other for other in theirs.tiers):
                    labels[id(tier)][mark] = name
                    changes: dict[str, Any] = {field: None, field.removeprefix("own_"): name}
                    stop = replace(stop, **changes)
        settled.append(stop)
    tiers = (_with_labels(t, labels[id(t)]) if id(t) in labels else t for t in theirs.tiers)
    return replace(theirs, tiers=tuple(tiers)), settled


def _with_labels(tier: Tier, labels: dict[Mark, str]) -> Tier:
    marks = (replace(mark, label=labels[mark]) if mark in labels else mark for mark in tier.marks)
    return replace(tier, marks=tuple(marks))


def _sources(theirs: Annotation, stops: Iterable[MarkedStop]) -> dict[str | None, _Source]:
    """For each speaker, the tier that was followed is the one that holds most of the tokens."""
    tokens: dict[str | None, dict[object, MarkedStop]] = defaultdict(dict)
    for stop in stops:
        if stop.measured and stop.start is not None:
            tokens[stop.speaker][stop.start, stop.end] = stop
    tiers = speaker_tiers(theirs) if tokens else []
    utterances, sources = theirs.find(_UTTERANCES), {}
    for speaker, own in tokens.items():
        # A word of one phone is in two tiers, and then the labels tell which.
        held = Counter[int]()
        for place, tier in enumerate(tiers):
            for mark in tier.marks if tier.speaker == speaker else ():
                if there := own.get((mark.start, mark.end)):
                    held[place] += 1 + (mark.label == (there.label or there.phone or there.word))
        best = max(held, key=held.__getitem__, default=None)
        if best is None or tiers[best].tier is utterances:
            sources[speaker] = _Source(None, utterances)
        elif (followed := tiers[best]).holds_words:
            sources[speaker] = _Source(None, followed.tier)
        else:
            sources[speaker] = _Source(followed, followed.words or utterances)
    return sources


def _named(stop: MarkedStop, sources: dict[str | None, _Source]) -> MarkedStop:
    speakers = [stop.speaker] if stop.measured else list(sources)
    found = [(*_names(stop, sources.get(speaker, _Source())), speaker) for speaker in speakers]
    # An added stop belongs to whoever is speaking.
    phone, word, speaker = max(found, key=lambda n: not is_pause(n[0] or n[1] or ""))
    if (phone, word, speaker) == (stop.phone, stop.word, stop.speaker):
        return stop
    return replace(stop, phone=phone, word=word, speaker=speaker)


def _names(stop: MarkedStop, source: _Source) -> tuple[str | None, str | None]:
    phone, word = (stop.phone, stop.word) if stop.measured else (None, None)
    if (tier := source.phones) and (at := _index(tier.marks, stop)) is not None:
        at = at if stop.measured else _stop_near(tier, at, stop.time)
        if tier.labels[at] and tier.marks[at].label != stop.label:
            phone = tier.labels[at]
    if source.words and (at := _index(source.words.marks, stop)) is not None:
        label = source.words.marks[at].label
        word = plain(label) if _is_name(label) and label != stop.label else word
    return phone, word


def _index(marks: Sequence[Mark], stop: MarkedStop) -> int | None:
    """The mark that holds the middle of a stop's token, or else its burst."""
    time = stop.time if stop.start is None or stop.end is None else (stop.start + stop.end) / 2
    at = bisect_right(marks, time, key=attrgetter("start")) - 1
    return at if at >= 0 and time <= marks[at].end else None


def _stop_near(tier: SpeakerTier, at: int, burst: float) -> int:
    """An aligner may put a burst just into the sound beside its stop."""
    for index in (at, max(at - 1, 0), min(at + 1, len(tier.marks) - 1)):
        mark, phone = tier.marks[index], tier.phones[index]
        if (
            phone
            and phone.manner == "stop"
            and mark.start - SAME_STOP < burst < mark.end + SAME_STOP
        ):
            return index
    return at


def _is_name(label: str) -> bool:
    """An utterance that has no word is labelled with its number."""
    return bool(label.strip()) and not label.strip().isdigit()
