"""One recording under review: its TextGrid, and the decisions that have yet to reach that."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from plosive._errors import PlosiveError
from plosive.io.audio import open_audio
from plosive.io.finding import AudioFile
from plosive.io.text import quoted
from plosive.io.tiers import loosely
from plosive.marks.files import ChangedOnDisk, MarkFile, check_fit, read_marks
from plosive.marks.marked import MarkedStop
from plosive.marks.tiers import without_marks
from plosive.review.decisions import ABSENT, Aspect, Decision, DecisionLog, Value, place_of, same
from plosive.studies.options import MeasureOptions
from plosive.studies.targets import items_of


class Change(NamedTuple):
    """Give an aspect of a stop the value `to`, if it still has one that the user has `seen`."""

    number: int
    aspect: Aspect
    seen: Sequence[Value]
    to: Value
    alone: bool = False


class Shared:
    """What the recordings of a review have in common.

    `changes` lists the index and number of each stop that anything has changed, in order. `lock`
    guards all state, and is never held while a TextGrid is read or written.
    """

    def __init__(self, folder: Path, options: MeasureOptions) -> None:
        self.folder, self.options = folder, options
        self.log = DecisionLog(folder)
        self.changes: list[tuple[int, int]] = []
        self.lock = threading.Lock()


class Recording:
    """Deciding is instant. `write` brings the TextGrid up to date, which Praat may be changing too.

    Attributes:
        grid: The TextGrid as it was last read or written.
        stops: Those of `grid` by number, with every decision made since.
        speaker: That of the stops which name none.
        unwritten: The stops and aspects whose decisions are only in the log so far.
        undone: Those whose decisions another program has overwritten with something older.
        edition: Grows whenever the user's tiers or the sound change.
        read_problem: Why the TextGrid cannot be used now. Likewise `write_problem`.
    """

    def __init__(
        self, index: int, file: AudioFile, grid: MarkFile, speaker: str, shared: Shared
    ) -> None:
        self.index, self.file, self.grid, self.speaker = index, file, grid, speaker
        self.stops: dict[int, MarkedStop] = {}
        self.edition = 0
        self.read_problem: str | None = None
        self.write_problem: str | None = None
        self._shared = shared
        self._name = grid.path.relative_to(shared.folder).as_posix()
        self._histories = shared.log.histories[self._name]
        self.unwritten = {key for key, own in self._histories.items() if not own.latest.written}
        self.undone: set[tuple[int, Aspect]] = set()
        # The sizes and times of the files at the last look, which spare reading to find no change.
        self._stamps: object = None
        self._file_lock = threading.Lock()
        self._adopt(grid)

    def turn_of(self, number: int) -> int | None:
        """When a stop was checked by itself, as a number that only grows."""
        history = self._histories.get((number, Aspect.MARKS))
        return history.turn if history else None

    def decide(self, changes: Sequence[Change]) -> list[tuple[Change, str]]:
        """Log the changes. Returns those that are refused, each with the cause."""
        self.refresh()
        refused = []
        with self._shared.lock:
            for change in changes:
                try:
                    self._decide(change)
                except PlosiveError as error:
                    refused.append((change, str(error)))
        return refused

    def settle_undone(self, number: int, *, restore: bool) -> None:
        """Make the undone decisions on a stop again, or give them up."""
        with self._shared.lock:
            target = number
            for aspect in (aspect for aspect in Aspect if (number, aspect) in self.undone):
                history, stop = self._histories[number, aspect], self.stops.get(target)
                if restore and stop and ABSENT in history.earlier and not history.is_about(stop):
                    target, stop = max(self.stops) + 1, None  # Its number has gone to another.
                if restore:
                    alone = history.turn is not None
                    self._decide(Change(target, aspect, [aspect.of(stop)], history.to, alone))
                if not restore or target != number:
                    self._shared.log.append([history.latest._replace(to=None)])
                    self.undone.discard((number, aspect))

    def refresh(self, *, wait: bool = False) -> None:
        """Read the TextGrid if another program has saved it.

        Without `wait`, that is left to any other thread that is reading or writing it.
        """
        stamps = stamp_of(self.grid.path), self.read_problem and stamp_of(self.file.path)
        if stamps != self._stamps and self._file_lock.acquire(blocking=wait):
            try:
                self._reread()
                self._stamps = stamps
            finally:
                self._file_lock.release()

    def write(self) -> None:
        """Put the unwritten decisions into the TextGrid. What another program changed is kept."""
        with self._file_lock:
            try:
                while self.unwritten:
                    with self._shared.lock:
                        due = {number: self.stops.get(number) for number, _ in self.unwritten}
                        written = [self._histories[key].latest for key in self.unwritten]
                    removed = [number for number, stop in due.items() if stop is None]
                    try:
                        grid = self.grid.save(*filter(None, due.values()), remove=removed)
                    except ChangedOnDisk:
                        self._reread()
                        if self.read_problem:
                            raise
                    else:
                        self._adopt(grid, written)
                        break
                self.write_problem = None
            except PlosiveError as error:
                self.write_problem = str(error)

    def save(self, grid: MarkFile) -> None:
        """Save `grid`, which has new marks, unless its file has changed since it was read."""
        with self._file_lock:
            self._adopt(grid.save())

    def check_sound(self, grid: MarkFile) -> None:
        """Raise unless the recording can be opened, and is the one that `grid` was made for."""
        name, channel = self.file.name, self._shared.options.channel
        with open_audio(name, channel=channel) as audio:
            check_fit(grid.annotation, grid.marks, audio, name, channel)

    def _decide(self, change: Change) -> None:
        number, aspect, seen, to, alone = change
        if self.read_problem:
            raise PlosiveError(self.read_problem)
        old = self.stops.get(number)
        before = aspect.of(old)
        if same(to, before):
            return  # A tab that closes may send a change twice.
        if not any(same(value, before) for value in seen):
            raise PlosiveError(
                f"{self.grid.path} was changed meanwhile by Praat or another tab. "
                "You now see that version."
            )
        new = aspect.given(old, number, to)
        if new is not None and aspect == Aspect.WORD:
            new = self._as_listed(new)
        if new is not None:
            self.grid.check_within(new)
        time = place_of(new or old or MarkedStop(number=number))
        decision = Decision(self._name, number, aspect, time, before, aspect.of(new), alone)
        self._shared.log.append([decision])
        _put(self.stops, number, new)
        self.unwritten.add((number, aspect))
        self.undone.discard((number, aspect))
        self._shared.changes.append((self.index, number))

    def _as_listed(self, stop: MarkedStop) -> MarkedStop:
        """With a word list, the table takes a stop's phone from its word, which must be listed."""
        options, word = self._shared.options, stop.own_word or stop.word or ""
        if (words := options.word_list()) is None or stop.measured is None:
            return stop
        entries = words.entries_for(self.file.path, stop.speaker or self.speaker)
        for item in items_of(entries, options.lexicon(), ("stop", "affricate")):
            if loosely(item.word) == loosely(word):
                return replace(stop, phone=item.phone)
        raise PlosiveError(f"{quoted(word)} is no word of {words.source} for this recording.")

    def _reread(self) -> None:
        try:
            if not self.grid.is_current():
                grid = read_marks(self.grid.path, self._shared.options.encoding)
                if grid.marks.recording != self.grid.marks.recording:
                    self.check_sound(grid)
                self._adopt(grid)
            self.read_problem = None
        except PlosiveError as error:
            self.read_problem = str(error)

    def _adopt(self, grid: MarkFile, written: Sequence[Decision] = ()) -> None:
        """Take up a version of the TextGrid. If it is our own, `written` have just gone into it."""
        stops = {stop.number: stop for stop in grid.stops}
        old_tiers, tiers = (without_marks(own.annotation).tiers for own in (self.grid, grid))
        is_relabelled = tiers != old_tiers
        with self._shared.lock:
            notes = self._lay_unwritten(stops, written)
            old, self.grid, self.stops = self.stops, grid, stops
            others = (number for number in old | stops if old.get(number) is not stops.get(number))
            changed = [number for number in others if old.get(number) != stops.get(number)]
            self._shared.changes += [(self.index, number) for number in changed]
            self.edition += is_relabelled
            for number in changed if written and is_relabelled else ():
                # Renaming a word renames its other stops too, in place of what they were called.
                history = self._histories.get((number, Aspect.WORD))
                if history and history.latest.written and not history.stands_in(stops.get(number)):
                    notes.append(history.latest._replace(to=None))
            with suppress(PlosiveError):  # At worst, the next start looks at them once more.
                self._shared.log.append(notes)
            if not written:
                histories = self._histories.items()
                self.undone = {key for key, h in histories if h.is_undone_in(stops.get(key[0]))}

    def _lay_unwritten(
        self, stops: dict[int, MarkedStop], written: Sequence[Decision]
    ) -> list[Decision]:
        """Lay the decisions still due over `stops`. Returns log lines for the rest."""
        notes = []
        for number, aspect in sorted(self.unwritten, key=lambda key: key[1] != Aspect.MARKS):
            history, stop = self._histories[number, aspect], stops.get(number)
            is_same_stop = stop is None or history.is_about(stop)
            if history.latest in written or history.stands_in(stop):
                before = None
            elif is_same_stop and history.is_undone_in(stop):
                _put(stops, number, aspect.given(stop, number, history.to))
                continue
            else:
                # Another program changed the stop just then. The user will choose between the two.
                before = aspect.of(stop) if is_same_stop else None
            notes.append(history.latest._replace(before=before, written=True))
            self.unwritten.remove((number, aspect))
        return notes


def stamp_of(path: Path) -> tuple[int, ...]:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ino


def _put(stops: dict[int, MarkedStop], number: int, stop: MarkedStop | None) -> None:
    if stop is None:
        stops.pop(number, None)
    else:
        stops[number] = stop
