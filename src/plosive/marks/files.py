"""A TextGrid with our marks as a store, to read, change and save while Praat may do the same.

grid = read_marks("grids/s1/a.TextGrid")
grid = grid.save(grid.stop(3).move(0.456, 0.512), grid.stop(4).accept())
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from plosive._errors import PlosiveError
from plosive._types import StrPath
from plosive.io.fingerprint import Sound
from plosive.io.journal import digest_of
from plosive.io.outputs import atomically
from plosive.io.text import read_bytes
from plosive.io.textgrid import format_textgrid, parse_textgrid
from plosive.io.tiers import MAX_ANNOTATION_BYTES, Annotation, rejoined
from plosive.marks.marked import MarkedStop
from plosive.marks.migration import presumed_recording
from plosive.marks.names import named, relabelled
from plosive.marks.record import RECORD_TIER
from plosive.marks.tiers import VOT_TIER, Marks, read_tiers, with_marks, without_marks


class ChangedOnDisk(PlosiveError):
    """Someone else saved the file after we read it. Read it again, and repeat the change."""


@dataclass(frozen=True)
class MarkFile:
    """A TextGrid as it was when read. `digest` names that version of the file."""

    path: Path
    digest: str
    annotation: Annotation
    marks: Marks

    @property
    def stops(self) -> tuple[MarkedStop, ...]:
        """Every stop in order of time, excluded ones and those with no burst too."""
        return self.marks.stops

    def stop(self, number: int) -> MarkedStop:
        """The stop with this number."""
        for stop in self.stops:
            if stop.number == number:
                return stop
        raise PlosiveError(f"{self.path}: has no stop #{number}")

    def is_current(self) -> bool:
        """Whether the file on disk is still this version."""
        try:
            return digest_of(self.path) == self.digest
        except OSError:
            return False

    def check_within(self, stop: MarkedStop) -> None:
        """Raise if the file has no room for a stop's marks."""
        if any(
            (t or 0) > self.annotation.end for t in (stop.burst, stop.voicing_onset, *stop.edges)
        ):
            raise PlosiveError(f"{self.path}: a mark lies past the end of the recording")

    def save(self, *changed: MarkedStop, remove: Collection[int] = ()) -> "MarkFile":
        """Write the file atomically, with the user's tiers as they are but for new names.

        Args:
            changed: Each takes the place of the stop with its number, or is added. To undo a
                change, save the stop as it was before.
            remove: The numbers of stops to forget, which undoes adding them.

        Returns:
            The new version.

        Raises:
            ChangedOnDisk: If the file is no longer this version. Nothing is written then.
        """
        for stop in changed:
            self.check_within(stop)
        by_number = {s.number: s for s in (*self.stops, *changed) if s.number not in remove}
        theirs = without_marks(self.annotation)
        stops = named(theirs, sorted(by_number.values(), key=lambda stop: stop.time))
        renamed, stops = relabelled(theirs, stops)
        if renamed != theirs:  # A word may have other stops.
            stops = named(renamed, stops)
        marks = self.marks._replace(stops=tuple(stops))
        annotation = with_marks(renamed, marks)
        data = format_textgrid(annotation).encode(errors="backslashreplace")
        with atomically(self.path) as scratch:
            scratch.write_bytes(data)
            if not self.is_current():
                raise ChangedOnDisk(f"{self.path}: was changed by another program meanwhile")
        digest = hashlib.sha256(data).hexdigest()
        return replace(self, digest=digest, annotation=annotation, marks=marks)


def read_marks(path: StrPath, encoding: str | None = None) -> MarkFile:
    """Read a TextGrid that has our tiers. No audio is opened and no model is loaded."""
    data = read_bytes(path, limit=MAX_ANNOTATION_BYTES)
    annotation = rejoined(parse_textgrid(data, str(path), encoding))
    if (marks := read_tiers(annotation)) is None:
        raise PlosiveError(f"{path}: has no tier {VOT_TIER!r}, so plosive has not measured it")
    return MarkFile(Path(path), hashlib.sha256(data).hexdigest(), annotation, marks)


def check_fit(
    annotation: Annotation, marks: Marks, sound: Sound, name: str, channel: int | None
) -> None:
    """Raise unless `marks` were made on `sound`, which is `channel` of the recording `name`."""
    if marks.recording is not None:
        cause = marks.recording.misfit(sound, channel)
        cause = cause and f"{cause}; if they do fit, remove the tier {RECORD_TIER!r}"
    elif any(stop.measured for stop in marks.stops):
        times = [stop.time for stop in marks.stops]
        cause = presumed_recording(annotation, times, name, channel).misfit(sound, channel)
    else:  # The user drew the tiers, on a TextGrid of any length.
        last = max((stop.time for stop in marks.stops), default=0.0)
        cause = (last > sound.duration) * f"one lies at {last:.2f} s, past the end of the audio"
    if cause:
        raise PlosiveError(f"{annotation.source}: its marks do not fit {name}: {cause}")
