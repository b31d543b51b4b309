"""Type names shared by every layer."""

from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
StrPath: TypeAlias = str | PathLike[str]

# Called with the name of a stage, the steps done and the steps in all.
Progress: TypeAlias = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who wants none."""
