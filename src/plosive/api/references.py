"""The recordings and labels that training and scoring may take as the truth.

What plosive wrote and nobody has checked is never the truth, and a recording that cannot be read
does not end the work.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from plosive._errors import PlosiveError
from plosive._types import Progress, StrPath
from plosive.batch.jobs import TIME_DECIMALS, DetectJob
from plosive.decoding.listening import FAINT_BURST
from plosive.io.audio import open_audio
from plosive.io.corpus import Utterance, find_utterances
from plosive.io.finding import AudioFile
from plosive.io.journal import untouched_tiers, versions_of
from plosive.io.problems import Problems, Tally
from plosive.io.text import check_encoding
from plosive.io.tiers import Annotation, Tier
from plosive.labels.alignment import tiers_named
from plosive.labels.phones import check_phone_set
from plosive.marks.clocks import read_labels_and_marks
from plosive.marks.files import check_fit
from plosive.marks.label_files import pair_recognising
from plosive.marks.lessons import lessons
from plosive.marks.marked import State
from plosive.marks.record import RECORD_TIER
from plosive.marks.tiers import EDGE_TIERS, VOT_TIER, Marks, read_tiers, with_marks, without_marks
from plosive.measures.stop import Marked
from plosive.speech.bank import EVENTS, MANNER


@dataclass(frozen=True)
class Reference(Utterance):
    """An utterance whose annotation holds only what a person or an aligner put there."""

    channel: int | None = None

    def annotation(self) -> Annotation:
        annotation = _as_saved(self)
        if (marks := read_tiers(annotation)) is not None:
            checked = tuple(stop for stop in marks.stops if stop.is_checked)
            # Users choose among marks by label, so the labels are plain "pos" and "neg".
            annotation = with_marks(annotation, Marks(checked), numbered=False)
            ours = [t for t in annotation.tiers if t.name in (RECORD_TIER, *EDGE_TIERS.values())]
        else:
            ours = []
        ours += untouched_tiers(self.labels, without_marks(annotation), whole_file=marks is None)
        ours += self._detected_tiers
        return replace(annotation, tiers=tuple(t for t in annotation.tiers if t not in ours))

    @cached_property
    def _detected_tiers(self) -> list[Tier]:
        """What `detect` wrote into a file that has since been parted from its journal."""
        if versions_of(self.labels):
            return []
        return [tier for tier in _as_saved(self).tiers if self._is_detected(tier)]

    def _is_detected(self, tier: Tier) -> bool:
        """Whether a bundled detector gives exactly these marks: for bursts, at any threshold."""
        marks = [mark for mark in tier.marks if mark.label]
        labels = {mark.label for mark in marks}
        event = MANNER if tier.name == MANNER else labels.pop() if len(labels) == 1 else None
        # Times that a person clicked are not round, so their tiers cost no detecting.
        is_round = all(round(mark.start, TIME_DECIMALS) == mark.start for mark in marks)
        if event not in (*EVENTS, MANNER) or not is_round:
            return False
        is_burst = event == "stop"
        job = DetectJob(event, threshold=FAINT_BURST if is_burst else None, channel=self.channel)
        events = job.find(AudioFile(str(self.audio), self.audio))
        if is_burst:
            events = sorted(events, key=lambda found: -found.probability)[: len(marks)]
        starts = sorted(round(found.start, TIME_DECIMALS) for found in events)
        if not marks or starts != [mark.start for mark in marks]:
            return False
        return is_burst or all(
            abs(found.end - mark.end) < 10**-TIME_DECIMALS and found.event.endswith(mark.label)
            for found, mark in zip(events, marks, strict=True)
        )


def _as_saved(utterance: Utterance) -> Annotation:
    """All its labels and marks, on the clock of its sound."""
    with open_audio(utterance.audio) as audio:
        return read_labels_and_marks(utterance.labels, audio, utterance.encoding)


def find_references(
    corpus: StrPath | Iterable[StrPath],
    annotations: StrPath | None,
    phone_set: str | None,
    channel: int | None,
    encoding: str | None = None,
) -> list[Utterance]:
    """Every labelled recording. No file is read whole yet."""
    phone_set, encoding = check_phone_set(phone_set), check_encoding(encoding)
    found = find_utterances(corpus, annotations=annotations, pair=pair_recognising)
    return [
        Reference(own.audio, own.labels, own.speaker, phone_set, channel, encoding=encoding)
        for own in found
    ]


def usable(
    references: Sequence[Utterance], tier: str | None, channel: int | None, progress: Progress
) -> list[Utterance]:
    """Those whose audio and labels can be read. The others are reported as `InputWarning`s."""
    good = []
    with Problems() as problems:
        for done, reference in enumerate(references):
            progress("Checking recordings", done, len(references))
            with problems.catching():
                _check(reference, tier, channel)
                good.append(reference)
        if not good:
            raise problems.fatal()
    return good


def _check(reference: Utterance, tier: str | None, channel: int | None) -> None:
    as_saved = _as_saved(reference)
    annotation = reference.annotation()
    missing_tier = tier is not None and as_saved.find(tier) and not annotation.find(tier)
    if missing_tier or (as_saved.tiers and not annotation.tiers):
        raise PlosiveError(
            f"{reference.labels}: holds what plosive detected, and nobody has changed it, so it "
            "cannot be the truth; correct it first"
        )
    if tier is not None:
        tiers_named(annotation, tier)
    with open_audio(reference.audio, channel=channel) as audio:
        if (marks := read_tiers(as_saved)) is not None:
            check_fit(as_saved, marks, audio, str(reference.audio), channel)
        for _ in audio.blocks():  # Some damage shows only in decoding.
            pass


def report_unchecked(references: Sequence[Utterance], tier: str | None) -> None:
    """Count, by speaker, our own VOTs that are left out because nobody has looked at them."""
    counts: Counter[str] = Counter()
    for reference in references if tier in (None, VOT_TIER) else ():
        annotation = _as_saved(reference)
        if (tier or not annotation.find("vot")) and (marks := read_tiers(annotation)):
            with_vot = (stop for stop in marks.stops if stop.vot_ms is not None)
            counts[reference.speaker] += sum(stop.state == State.UNCHECKED for stop in with_vot)
    if counts.total():
        subject = "of plosive's own VOTs were left out, since nobody accepted or corrected them"
        warnings.warn(Tally(subject, +counts), stacklevel=1)


def with_edges(
    references: Sequence[Utterance], vots: Sequence[Sequence[Marked]]
) -> list[list[Marked]]:
    """The marked VOTs. Those from our own tier bring their closures and vowels along."""
    ours = (read_tiers(_as_saved(reference)) for reference in references)
    taught = lessons([marks.stops if marks else () for marks in ours])
    whole = ({mark[:2]: mark for mark in marks} for marks in taught)
    return [[own.get(v[:2], v) for v in marks] for own, marks in zip(whole, vots, strict=True)]
