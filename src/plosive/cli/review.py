"""`plosive review`: check the stops of a corpus in the browser."""

import gc
import signal
import sys
from collections import Counter
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from plosive._errors import UsageError
from plosive.cli import options
from plosive.cli.console import complain, progress_bar, say
from plosive.studies.options import MeasureOptions

if TYPE_CHECKING:
    from plosive.review.corpus import Corpus


@options.with_measure_options
def command(
    paths: options.Paths,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="DIR", help="The folder of TextGrids that keeps the marks."
        ),
    ],
    measuring: MeasureOptions,
    annotations: options.Annotations = None,
    jobs: options.Jobs = 0,
    port: Annotated[
        int,
        Option("--port", metavar="N", min=0, max=65535, help="Listen here; 0 for any free port."),
    ] = 0,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Print the address, but do not open it.")
    ] = False,
) -> None:
    """Check and correct the stops of a corpus in your browser, least confident first.

    Recordings that have no TextGrid in the folder yet are measured first. Each change is saved
    there at once. Stop with Ctrl-C; the same command goes on from where you were.

    \b
    Example:
      plosive review corpus --tier phones -o grids/
    """
    import webbrowser

    from plosive.batch.aligning import list_guesses, texts_in
    from plosive.batch.marking import mark_corpus
    from plosive.batch.run import Runner
    from plosive.io.finding import find_audio
    from plosive.marks.label_files import with_labels
    from plosive.review.corpus import Corpus
    from plosive.review.measuring import Measuring, measure_unchecked
    from plosive.review.models import IN_USE, options_for, put_in_use
    from plosive.review.routes import Routes
    from plosive.review.server import Server, listen

    if output.exists() and not output.is_dir():
        raise UsageError(f"{output}: is a file, but the TextGrids need a folder")
    if measuring.model or measuring.detector:
        measuring.meter()  # A bad model is an error now, and not after an hour of checking.
    in_use = options_for(measuring, output, say)
    gc.set_threshold(100_000)  # Searching so many marks for cycles would slow the start by a fifth.
    # The port is taken first, so that a busy one does not waste the time of measuring.
    with listen(port) as listener:
        found = find_audio(paths)
        with progress_bar() as progress:
            runner = Runner(jobs=jobs, progress=progress)
            grids = mark_corpus(in_use, found.files, output, runner, annotations=annotations)
            if measuring.align:
                labelled = with_labels(found.files, annotations, lambda message: None)
                list_guesses(measuring, texts_in(measuring, labelled, follows=True), output)
            corpus = Corpus(grids, output, measuring)
            if measuring.remeasure:
                corpus.flush()
                measure_unchecked(corpus, in_use, runner)
            elif grids and measuring.model and not (output / IN_USE).exists():
                put_in_use(measuring.model, output)
        problems = found.problems + runner.problems.take()
        for problem in problems:
            complain(problem)
        if not grids:
            raise Exit(1)

        routes = Routes(corpus, Measuring(corpus, measuring, jobs), problems)
        server = Server(routes, listener)
        sys.setswitchinterval(0.001)  # Writing a long TextGrid must not hold up a request.
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))  # A closed terminal.
        try:
            say(f"{output}: {_summary(corpus)}. Review them at this address; Ctrl-C stops.")
            print(server.address, flush=True)
            if not no_browser:
                Thread(target=webbrowser.open, args=[server.launch_address], daemon=True).start()
            server.run()
        except KeyboardInterrupt:
            pass
        finally:  # However it is told to stop, it first writes what has been decided.
            for problem in (stuck := corpus.close()):
                complain(f"{problem}; your changes are kept, and the next review writes them")
    say(f"{output}: {_summary(corpus)}")
    raise Exit(int(bool(problems or stuck)))


def _summary(corpus: "Corpus") -> str:
    states = Counter(stop.state for r in corpus.recordings for stop in r.stops.values())
    counts = [f"{count:,} {state}" for state, count in sorted(states.items())]
    return ", ".join([f"{states.total():,} tokens", *counts])
