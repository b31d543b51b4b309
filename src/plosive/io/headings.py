"""Which fields of a kind of result are columns of its table, and under what headings."""

from collections.abc import Mapping
from dataclasses import Field, fields
from functools import lru_cache
from typing import Any

from plosive.io.tiers import loosely

# One of our columns gets this prefix where a user's own column has its name.
GIVES_WAY = "plosive_"


@lru_cache(maxsize=32)
def headings(
    kind: type, theirs: tuple[str, ...] = (), detail: int | None = None
) -> Mapping[str, Field[Any]]:
    """The fields between `file` and the user's columns `theirs`, by heading.

    A field that states a higher `detail` than is asked for is left out. With None, none is.
    """
    taken = set(map(loosely, theirs))
    return {
        GIVES_WAY * (field.name in taken) + field.name: field
        for field in fields(kind)
        if field.name not in ("file", "metadata")
        if detail is None or field.metadata.get("detail", 0) <= detail
    }
