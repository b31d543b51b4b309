"""The `plosive` command. Each module parses, calls the library and prints.

Imports wait until `main` runs, so that Ctrl-C during start-up is as quiet as at any other time.
"""

import errno
import io
import os
import signal
import sys
import warnings

from plosive._errors import PlosiveError, UsageError

# These train no model, so they have only small matrix products.
_ON_ONE_THREAD = ("detect", "measure", "align", "ddk")


def main() -> None:
    """Run the command line. Whatever is not a bug ends in at most one line and an exit status."""
    # As an exception, termination removes scratch files and ends workers on its way out.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run() -> None:
    from plosive.detection.threads import ONE_THREAD

    if any(name in _ON_ONE_THREAD for name in sys.argv[1:2]):
        os.environ.update(ONE_THREAD)  # Before NumPy loads, so that it starts no threads.

    from plosive.cli.app import build_app
    from plosive.cli.console import complain
    from plosive.io.problems import InputWarning

    failures, said = [], set()

    def show(message: Warning | str, category: type[Warning], *where: object) -> None:
        if issubclass(category, InputWarning):
            failures.append(message)
            complain(str(message))
        elif str(message) not in said:  # A file may be read several times.
            said.add(str(message))
            complain(f"warning: {message}")

    warnings.showwarning = show  # type: ignore[assignment]
    warnings.simplefilter("always", InputWarning)
    try:
        try:
            build_app(sys.argv[1:2])(prog_name="plosive")
        finally:
            sys.stdout.flush()
    except SystemExit as done:
        sys.exit(done.code or int(bool(failures)))
    except PlosiveError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        complain("not enough memory")
        sys.exit(1)
    except OSError as error:
        # Windows calls writing to a closed pipe an invalid argument.
        is_closed = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
        if not isinstance(error, BrokenPipeError) and not is_closed:
            complain(f"{error.filename or 'input or output failed'}: {error.strerror or error}")
        # Python flushes once more as it exits, and would report the same fault again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
