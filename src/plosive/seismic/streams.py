"""The Python interface, which takes ObsPy streams and leaves them as they are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from plosive._errors import PlosiveError, UsageError
from plosive._types import StrPath
from plosive.io.problems import Problems
from plosive.seismic.archive import Selection, Station
from plosive.seismic.catalogue import Entry
from plosive.seismic.cuts import Cut, classify_cuts, cuts_from_record
from plosive.seismic.events import COINCIDENCE_SECONDS, Event, associate
from plosive.seismic.examples import gather_examples
from plosive.seismic.model import SeismicModel, load_model
from plosive.seismic.records import stream_headers
from plosive.seismic.scanning import Scan
from plosive.seismic.trigger import ON_RATIO

_NOTHING_USABLE = "the stream has no channel of ground motion at 10 Hz or more"


def scan(
    stream: Any,
    model: SeismicModel | StrPath,
    *,
    channels: str = "",
    ratio: float = ON_RATIO,
    threshold: float | None = None,
    min_stations: int = 1,
    coincidence: float = COINCIDENCE_SECONDS,
) -> list[Event]:
    """Find and classify the events in continuous records.

    Args:
        stream: An ObsPy `Stream` or `Trace`, of any stations and with any gaps.
        model: A model, or the path of one.
        channels: Patterns with commas between, such as "HH?,EHZ". By default, all ground motion.
        ratio: About the rise in energy that triggers; 2 or more.
        threshold: The least probability that gives a class. By default, the model's own.
        min_stations: Leave out the events that fewer stations saw.
        coincidence: Onsets within this many seconds of the first are one event.

    Returns:
        The events in order of time. A station that cannot be used gives an `InputWarning`.

    Example:
        for event in scan(obspy.read("day.mseed"), "volcano.model", min_stations=2):
            print(obspy.UTCDateTime(event.start), event.label)
    """
    if not ratio >= 2:
        raise UsageError("ratio must be 2 or more")
    model = open_model(model, threshold)
    selection = Selection(split_patterns(channels), model.windowing.sample_rate)
    with Problems() as problems:
        stations = _stations(stream, selection, problems)
        scans = list(map(Scan.over(stations, model, ratio), stations)) if stations else []
        for message in (message for own in scans for message in own.problems):
            problems.add(message)
        if not any(own.seconds_scanned for own in scans):
            raise selection.nothing_found(problems, _NOTHING_USABLE)
    arrivals = (arrival for own in scans for arrival in own.arrivals)
    return associate(arrivals, model.threshold, coincidence, min_stations)


def classify(
    stream: Any,
    model: SeismicModel | StrPath,
    *,
    channels: str = "",
    threshold: float | None = None,
) -> Event:
    """Classify the one event that a cut record of up to 10 minutes holds, from all its stations.

    The arguments are those of `scan`.

    Example:
        classify(obspy.read("event.mseed"), "volcano.model").label
    """
    model = open_model(model, threshold)
    selection = Selection(split_patterns(channels), model.windowing.sample_rate)
    with Problems() as problems:
        cuts = _cuts(stream, Entry(None), "stream", selection, problems)
        arrivals = classify_cuts(cuts, model, problems)
        if not arrivals:
            raise selection.nothing_found(problems, _NOTHING_USABLE)
    return associate(arrivals, model.threshold, coincidence=float("inf"))[0]


def train(
    streams: Sequence[Any],
    labels: Sequence[str],
    *,
    channels: str = "",
    window: float | None = None,
    seed: int = 0,
) -> SeismicModel:
    """Train a model on cut events.

    Args:
        streams: One ObsPy `Stream` or `Trace` for each event, with a few seconds before its onset.
        labels: The class of each.
        channels: As for `scan`.
        window: The seconds to use after each onset. By default 40, or less for shorter records.
        seed: The same seed gives the same model.

    Example:
        train([obspy.read(path) for path in paths], ["LP", "VT", ...]).save("volcano.model")
    """
    from plosive.seismic.training import fit_model

    if len(streams) != len(labels):
        raise UsageError(f"there are {len(streams)} streams, but {len(labels)} labels")
    selection, cuts = Selection(split_patterns(channels)), []
    with Problems() as problems:
        for index, (stream, label) in enumerate(zip(streams, labels, strict=True)):
            name = f"stream {index}"
            with problems.catching():
                cuts += _cuts(
                    stream, Entry(None, str(label), event=name), name, selection, problems
                )
        if not cuts:
            raise selection.nothing_found(problems, _NOTHING_USABLE)
        return fit_model(gather_examples(cuts, problems, seconds=window, seed=seed), seed=seed)


def open_model(model: SeismicModel | StrPath, threshold: float | None) -> SeismicModel:
    """A model or the one at a path, with `threshold` in place of its own if that is given."""
    if threshold is not None and not 0 < threshold < 1:
        raise UsageError("threshold must be a probability between 0 and 1")
    loaded = model if isinstance(model, SeismicModel) else load_model(model)
    return loaded if threshold is None else replace(loaded, threshold=threshold)


def split_patterns(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _stations(stream: Any, selection: Selection, problems: Problems) -> list[Station]:
    traces = (
        list(stream) if isinstance(stream, Iterable) and not hasattr(stream, "stats") else [stream]
    )
    if not all(hasattr(trace, "stats") for trace in traces):
        raise UsageError("expected an ObsPy Stream or Trace; open a file with obspy.read")
    return selection.stations(stream_headers(traces), problems)


def _cuts(
    stream: Any, entry: Entry, name: str, selection: Selection, problems: Problems
) -> list[Cut]:
    if not (stations := _stations(stream, selection, problems)):
        raise PlosiveError(f"{name}: no channel of ground motion that is chosen and fast enough")
    return list(cuts_from_record(entry, name, stations, problems))
