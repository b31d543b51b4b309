"""The `plosive` command. Each module parses, calls the library and prints."""

import sys
from importlib import import_module

import typer

from plosive._errors import PlosiveError, UsageError
from plosive.cli.console import complain

# Each module has a function `command`, or a Typer `app` of subcommands.
COMMANDS = ("detect", "measure", "train", "evaluate", "plot", "reproduce", "svm", "seismic")


def main() -> None:
    """Run the command line and turn our errors into one line and an exit status."""
    try:
        _build_app(sys.argv[1:2])(prog_name="plosive")
    except PlosiveError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _build_app(named: list[str]) -> typer.Typer:
    """Import only the command that is named, since start-up is most of a short run."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name in [name for name in named if name in COMMANDS] or COMMANDS:
        module = import_module(f"plosive.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def _root() -> None:
    """Find phonetic events in speech with support vector machines.

    Example: plosive detect interview.wav
    """
