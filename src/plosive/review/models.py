"""The VOT models in a folder of TextGrids: the one that was learned, and the one in use.

A copy of the model that measured the folder is kept there, so that a later review measures new
recordings as the others were, even after more learning.
"""

import filecmp
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from plosive.io.outputs import atomically
from plosive.studies.options import MeasureOptions

ADAPTED, IN_USE = "adapted.model", "measured-with.model"


def adapted_path(options: MeasureOptions, folder: Path) -> Path:
    """Where learning saves its model. A review that was started with the last one keeps that."""
    path, given = folder / ADAPTED, options.model
    is_given = given is not None and path.exists() and path.samefile(given)
    return path.with_stem(f"{path.stem}-again") if is_given else path


def is_in_use(model: Path, folder: Path) -> bool:
    """Whether the folder was measured with this model."""
    return (folder / IN_USE).is_file() and filecmp.cmp(model, folder / IN_USE, shallow=False)


def put_in_use(model: Path, folder: Path) -> None:
    """Note that the folder was measured with this model."""
    if not is_in_use(model, folder):
        with atomically(folder / IN_USE) as scratch:
            shutil.copyfile(model, scratch)


def options_for(
    options: MeasureOptions, folder: Path, say: Callable[[str], None]
) -> MeasureOptions:
    """The options for measuring into the folder. What the user might not expect is said."""
    in_use, adapted = folder / IN_USE, folder / ADAPTED
    if options.model is not None:
        if in_use.is_file() and not options.remeasure and not is_in_use(options.model, folder):
            say(
                f"{folder} was measured with {in_use}, which is not {options.model}; "
                "add --remeasure to measure all unchecked tokens alike"
            )
        return options
    if in_use.is_file():
        name = f", a copy of {ADAPTED}" * (adapted.is_file() and is_in_use(adapted, folder))
        say(f"New recordings are measured as the others were, with {in_use}{name}.")
        return replace(options, model=in_use)
    if adapted.is_file():
        say(f"{adapted} is not in use; Measure again, in the view Learn, applies it.")
    return options
