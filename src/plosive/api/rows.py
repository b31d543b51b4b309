"""The list of results that the public functions return."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from plosive._errors import PlosiveError
from plosive.io.headings import headings

if TYPE_CHECKING:
    import pandas

Item = TypeVar("Item")


class Rows(list[Item]):
    """A plain list of results, which can also make the table that the command writes.

    Example:
        >>> import plosive
        >>> table = plosive.detect("examples/speech.wav").to_pandas()
        >>> list(table.columns)
        ['file', 'event', 'start', 'end', 'probability']
    """

    def __init__(
        self, rows: Iterable[Item] = (), kind: type | None = None, detail: int = 0
    ) -> None:
        super().__init__(rows)
        self._kind = kind  # So that a table with no rows still has its columns.
        self._detail = detail

    def to_pandas(self) -> "pandas.DataFrame":
        """A `DataFrame` with the command's columns. Numbers are not rounded; empty cells are NaN.

        Raises:
            PlosiveError: If pandas is not installed.
        """
        try:
            import pandas
        except ImportError:
            raise PlosiveError("to_pandas needs pandas: pip install pandas") from None
        records = [as_record(row, self._detail) for row in self]
        if self._kind is None:
            return pandas.DataFrame(records)
        theirs = tuple(getattr(self[0], "metadata", ())) if self else ()
        own = headings(self._kind, theirs, self._detail)
        ours = ["file", *own]
        table = pandas.DataFrame(records) if records else pandas.DataFrame(columns=ours)
        for name in table.columns.difference(ours):
            # The user's columns are text. Codes such as 007 stay so.
            if table[name].dropna().astype(str).str.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?").all():
                table[name] = pandas.to_numeric(table[name])
        return table.astype({name: float for name in own if "decimals" in own[name].metadata})


def as_record(row: Any, detail: int | None = None) -> dict[str, Any]:
    """A result as a dict of its columns: the file first, and the user's own columns last."""
    if isinstance(row, Mapping):
        return dict(row)
    kind: type = type(row)
    theirs = dict(getattr(row, "metadata", {}))
    own = headings(kind, tuple(theirs), detail).items()
    ours = {name: getattr(row, field.name) for name, field in own}
    return {"file": getattr(row, "file", None), **ours, **theirs}
