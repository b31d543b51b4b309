"""The one collector of inputs that could not be used, and of warnings from many files."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from traceback import extract_tb
from types import TracebackType
from typing import Self, cast

from plosive._errors import PlosiveError, UsageError

# Messages read "file: cause". Two causes are alike if only their numbers and paths differ.
_PARTICULARS = re.compile(r"\S*[/\\]\S+|\d+(?:\.\d+)?")
_MOST_NAMES = 50


class InputWarning(UserWarning):
    """An input could not be used, and the work went on without it."""


class Tally(UserWarning):
    """A warning that counts labels. Those on one subject add up over the files of a batch."""

    def __init__(self, subject: str, counts: Counter[str]) -> None:
        super().__init__(subject, counts)
        self.subject, self.counts = subject, counts

    def __str__(self) -> str:
        return f"{self.counts.total()} {self.subject}: {listed(self.counts)}"


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


class Problems:
    """Collects messages of the form "file: cause", and reports one line for each kind of cause.

    The lines go to `report` when the block ends. By default they are `InputWarning`s, which the
    command prints as errors and which make it exit with status 1.

        with Problems() as problems:
            for path in paths:
                with problems.catching():
                    read(path)
    """

    def __init__(self, report: Callable[[str], None] = _warn) -> None:
        self.count = 0
        self._report = report
        self._by_cause: dict[str, list[str]] = defaultdict(list)

    def add(self, message: object) -> None:
        """Note one input that could not be used. `message` may be its error."""
        self.count += 1
        cause = str(message).partition(": ")[2] or str(message)
        self._by_cause[_PARTICULARS.sub("", cause)].append(str(message))

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Note a `PlosiveError` and go on. Wrong usage would be the same for every input."""
        try:
            yield
        except UsageError:
            raise
        except PlosiveError as error:
            self.add(error)

    def report(self) -> None:
        """Report what has been noted so far, without waiting for the block to end."""
        for line in self.take():
            self._report(line)

    def take(self) -> list[str]:
        """The lines that have not been reported yet, which now count as reported."""
        lines = [_summary(list(dict.fromkeys(alike))) for alike in self._by_cause.values()]
        self._by_cause.clear()
        return lines

    def fatal(self) -> PlosiveError:
        """The error to raise when no input is left: the first kind of trouble."""
        first, *others = self.take()
        for line in others:
            self._report(line)
        return PlosiveError(first)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.report()


@contextmanager
def faults_of(item: object) -> Iterator[None]:
    """Turn whatever goes wrong with one input into a `PlosiveError`, so that a batch goes on."""
    try:
        yield
    except PlosiveError:
        raise
    except MemoryError:
        raise PlosiveError(f"{item}: not enough memory") from None
    except OSError as error:
        raise PlosiveError(f"{item}: {error}") from error
    except Exception as error:
        frame = extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        cause = f"a fault in plosive; please report it: {error!r:.200} in {where}"
        raise PlosiveError(f"{item}: {cause}") from error


@contextmanager
def recorded_warnings() -> Iterator[list[Warning]]:
    """Hold back the warnings of a block. The list is filled when the block ends."""
    held: list[Warning] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield held
        finally:
            held += [own.message for own in caught if isinstance(own.message, Warning)]


def probing() -> AbstractContextManager[object, bool]:
    """For a look at an input ahead of the work, which will report its errors and warnings."""
    stack = ExitStack()
    stack.enter_context(recorded_warnings())
    stack.enter_context(suppress(Exception))
    return cast(AbstractContextManager[object, bool], stack)  # The type says that it suppresses.


@contextmanager
def merging_warnings() -> Iterator[None]:
    """Give the warnings of a block when it ends, one for each kind."""
    held: list[Warning] = []
    try:
        with recorded_warnings() as held:
            yield
    finally:
        for warning in merged_warnings(held):
            warnings.warn(warning, stacklevel=3)


def merged_warnings(given: Iterable[Warning]) -> list[Warning]:
    """One warning for each kind, however many files gave it."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    alike, others = Problems(), {}
    for warning in given:
        if isinstance(warning, Tally):
            tallies[warning.subject] += warning.counts
        elif type(warning) is UserWarning:
            alike.add(warning)
        else:
            others[str(warning)] = warning
    counted = (Tally(subject, counts) for subject, counts in tallies.items())
    return [*others.values(), *map(UserWarning, alike.take()), *counted]


def listed(counts: Counter[str], most: int = 60) -> str:
    """Labels with their counts, the commonest first, for a message."""
    return some_of([f"{name[:30]!r} ({n})" for name, n in counts.most_common()], most) or "none"


def some_of(names: Sequence[object], most: int = 3) -> str:
    """The first few of `names`, for a message."""
    return ", ".join(map(str, names[:most])) + (", …" if len(names) > most else "")


def _summary(messages: list[str]) -> str:
    first, *others = messages
    if not others:
        return first
    names = some_of([message.partition(": ")[0] for message in others], _MOST_NAMES)
    return f"{first} (likewise {len(others)} more, {len(messages)} in all: {names})"
