"""The tree of commands."""

from importlib import import_module
from typing import Annotated

import typer

# Each module has a function `command`, or a Typer `app` of subcommands.
COMMANDS = (
    "detect",
    "align",
    "measure",
    "review",
    "summarize",
    "ddk",
    "train",
    "evaluate",
    "plot",
    "reproduce",
    "svm",
    "seismic",
)


def build_app(named: list[str]) -> typer.Typer:
    """Import only the command that is named, since start-up is most of a short run."""
    app = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    if named == ["--version"]:
        return app
    for name in [name for name in named if name in COMMANDS] or COMMANDS:
        module = import_module(f"plosive.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"plosive {version('plosive')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find phonetic events in speech with support vector machines.

    Example: plosive detect interview.wav
    """
