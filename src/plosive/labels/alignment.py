"""Finding and reading the tiers of an alignment, whichever aligner wrote it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from plosive.io.annotations import without_contexts
from plosive.io.tiers import Annotation, Mark, Tier, loosely, plain
from plosive.labels.phones import SILENCE, Phone, guess_phone_set, identify, is_pause

# The usual names of each kind of tier, the most specific first. MAU is WebMAUS's, and segment is
# LaBB-CAT's.
PHONE_TIERS = ("phones", "phone", "phonemes", "phoneme", "mau", "segment", "segments")
WORD_TIERS = ("words", "word", "ort-mau", "ort")

# The Montreal Forced Aligner and FAVE write "Anna - phones", and ELAN's users "phones@Anna".
_SPEAKER_FIRST = re.compile(r"(?P<speaker>.+)\s[-–—]\s(?P<kind>.+)", re.DOTALL)
_SPEAKER_LAST = re.compile(r"(?P<kind>.+?)(?:@| - )(?P<speaker>.+)", re.DOTALL)
# Labels whose times differ by less than this touch, in seconds.
_TOUCHING = 0.001


class Neighbour(NamedTuple):
    """The label on one side of another, and its phone if that is known."""

    label: str
    phone: Phone | None


@dataclass(frozen=True)
class SpeakerTier:
    """One speaker's tier, read as phones as far as its labels are phones.

    Attributes:
        tier: The marks.
        kind: The name of the tier in lower case, without the speaker.
        speaker: From the name of the tier, if it has one.
        words: The same speaker's tier of words.
        chosen_phone_set: The phone set that the user named.
    """

    tier: Tier
    kind: str
    speaker: str | None = None
    words: Tier | None = None
    chosen_phone_set: str | None = None

    @property
    def marks(self) -> tuple[Mark, ...]:
        return self.tier.marks

    @cached_property
    def labels(self) -> list[str]:
        """The label of each mark, without stray spaces or HTK's contexts."""
        labels = [plain(mark.label) for mark in self.marks]
        return without_contexts(labels) if self.kind in PHONE_TIERS else labels

    @cached_property
    def phone_set(self) -> str:
        return self.chosen_phone_set or guess_phone_set(self.labels)

    @cached_property
    def phones(self) -> list[Phone | None]:
        """The phone of each mark, or None where it is unknown."""
        return identify(self.labels, self.phone_set)

    @property
    def holds_words(self) -> bool:
        return self.kind in WORD_TIERS

    @cached_property
    def holds_phones(self) -> bool:
        """Whether this is an alignment. Its phones touch and include vowels; windows do not."""
        if self.tier.points or self.holds_words:
            return False
        if self.kind.endswith(("phones", "phone")) or self.kind == "mau":
            return True
        spoken = [index for index, label in enumerate(self.labels) if label]
        known = [phone.manner for index in spoken if (phone := self.phones[index])]
        touch = any(self.neighbour(index, 1).label for index in spoken)
        return touch and "vowel" in known and 2 * len(known) > len(spoken)

    def unknown_labels(self) -> Counter[str]:
        """The labels that are no phone of the phone set."""
        return Counter(a for a, phone in zip(self.labels, self.phones, strict=True) if not phone)

    def neighbour(self, index: int, step: int) -> Neighbour:
        """What lies before (`step` -1) or after (1) a mark. A gap or an end is a pause."""
        left, right = sorted((index, index + step))
        marks = self.marks
        if left < 0 or right >= len(marks) or marks[right].start - marks[left].end > _TOUCHING:
            return Neighbour("", SILENCE)
        return Neighbour(self.labels[index + step], self.phones[index + step])


def tiers_named(
    annotation: Annotation, name: str, phone_set: str | None = None
) -> list[SpeakerTier]:
    """The tier of that name, for every speaker who has one.

    If there is none, "phones" and "words" stand for what other aligners call those tiers.

    Raises:
        PlosiveError: If nothing fits. The message lists the tiers.
    """
    tiers = speaker_tiers(annotation, phone_set)
    exact = annotation.named(name)
    found = [t for t in tiers if any(t.tier is tier for tier in exact)]
    usual = next((kinds for kinds in (PHONE_TIERS, WORD_TIERS) if loosely(name) in kinds[:2]), ())
    # A file may have both "phones" and "Anna - phones".
    others = [t for t in tiers if t not in found and (t.speaker is not None or not found)]
    alike = _of_kind(others, [loosely(name), *usual])
    found += [t for t in alike if t.kind == loosely(name) or t.holds_phones or t.holds_words]
    if not found:
        raise annotation.error(f"no tier {name!r}")
    return _distinct(found)


def phone_tiers(annotation: Annotation, phone_set: str | None = None) -> list[SpeakerTier]:
    """The tiers whose names say that they hold phones, or else those whose labels do."""
    tiers = [t for t in speaker_tiers(annotation, phone_set) if not t.tier.points]
    named = _of_kind(tiers, PHONE_TIERS[:-2])
    return _distinct(named or [tier for tier in tiers if _is_mostly_phones(tier)])


def speaker_tiers(annotation: Annotation, phone_set: str | None = None) -> list[SpeakerTier]:
    """Every tier, with its speaker and that speaker's words."""
    names = [_kind_and_speaker(tier.name) for tier in annotation.tiers]
    # A lone tier "VOT - checked" has no speaker called VOT.
    uses = Counter(part for name in names if name[1] for part in name)
    bare = [
        SpeakerTier(tier, kind, speaker)
        if kind in PHONE_TIERS + WORD_TIERS or max(uses[kind], uses[speaker]) > 1
        else SpeakerTier(tier, loosely(tier.name))
        for tier, (kind, speaker) in zip(annotation.tiers, names, strict=True)
    ]
    seen: Counter[tuple[str, str | None]] = Counter()
    tiers = []
    for own in bare:
        # Merging two TextGrids in Praat gives two tiers "phones", each with its own "words".
        place = seen[own.kind, own.speaker]
        seen[own.kind, own.speaker] += 1
        kinds = [own.kind.replace("phone", "word"), *WORD_TIERS]
        others = [tier for tier in bare if tier is not own and tier.kind != own.kind]
        words = _of_kind([tier for tier in others if tier.speaker == own.speaker], kinds)
        words = words or _of_kind([tier for tier in others if tier.speaker is None], kinds)
        word_tier = words[min(place, len(words) - 1)].tier if words else None
        tiers.append(SpeakerTier(own.tier, own.kind, own.speaker, word_tier, phone_set))
    return tiers


def lone_speaker(annotation: Annotation | None) -> str | None:
    """Who speaks in a recording, if the names of its tiers give just one speaker."""
    speakers = {tier.speaker for tier in speaker_tiers(annotation)} - {None} if annotation else ()
    return next(iter(speakers)) if len(speakers) == 1 else None


def _kind_and_speaker(name: str) -> tuple[str, str | None]:
    last, first = _SPEAKER_LAST.fullmatch(plain(name)), _SPEAKER_FIRST.fullmatch(plain(name))
    match = last if last and loosely(last["kind"]) in PHONE_TIERS + WORD_TIERS else first
    return (loosely(match["kind"]), plain(match["speaker"])) if match else (loosely(name), None)


def _of_kind(tiers: Sequence[SpeakerTier], kinds: Sequence[str]) -> list[SpeakerTier]:
    """For each speaker, the tiers of the first of `kinds` that the speaker has."""
    present = {(tier.speaker, tier.kind) for tier in tiers}
    return [
        tier
        for tier in tiers
        if tier.kind == next((kind for kind in kinds if (tier.speaker, kind) in present), None)
    ]


def _distinct(tiers: Iterable[SpeakerTier]) -> list[SpeakerTier]:
    """A tier that was duplicated, and left as it was, counts once."""
    kept: list[SpeakerTier] = []
    for tier in tiers:
        if not any(tier.tier == other.tier for other in kept):
            kept.append(tier)
    return kept


def _is_mostly_phones(tier: SpeakerTier) -> bool:
    if tier.kind.endswith(("phones", "phone", "phonemes")):
        return True
    spoken = sum(not is_pause(label) for label in tier.labels)
    return not tier.holds_words and tier.unknown_labels().total() < 0.3 * spoken
