"""From the entries of a catalogue, or from cut records, to the onsets that they point at."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from plosive._errors import PlosiveError
from plosive._types import Progress, no_progress
from plosive.io.problems import Problems
from plosive.seismic.archive import Selection, Station, is_fast_enough, sparing_the_rest, too_slow
from plosive.seismic.band_energies import BandEnergies
from plosive.seismic.catalogue import Entry
from plosive.seismic.channels import preference, station_of
from plosive.seismic.events import Arrival
from plosive.seismic.filters import resampled
from plosive.seismic.model import SeismicModel
from plosive.seismic.scanning import onsets_in
from plosive.seismic.segments import Segment
from plosive.seismic.times import utc
from plosive.seismic.trigger import ON_RATIO, STA_SECONDS, OnsetFinder
from plosive.seismic.windows import (
    HISTORY_SECONDS,
    MAX_WINDOW_SECONDS,
    MIN_WINDOW_SECONDS,
    Onset,
    cut_window,
)

# A longer file is a continuous record, in which one event cannot be meant without a start.
MAX_CUT_SECONDS = 600.0

# The onset is sought from this long before an entry's start, and with no end, this long after it.
_EARLY_SECONDS, _LATE_SECONDS = 2.0, 30.0


@dataclass(frozen=True, eq=False)
class Cut:
    """The segments of one channel in which an entry's onset lies, between `start` and `end`."""

    entry: Entry
    source: str
    segments: tuple[Segment, ...]
    start: float
    end: float

    @property
    def channel(self) -> str:
        return self.segments[0].channel


def read_cuts(
    entries: Sequence[Entry],
    selection: Selection,
    problems: Problems,
    archive: Sequence[Station] = (),
    progress: Progress = no_progress,
) -> list[Cut]:
    """One cut for each entry and station. Entries that name no file are sought in `archive`."""
    stations_in = lru_cache(lambda file: selection.read([file], problems))
    cuts: list[Cut] = []
    for done, entry in enumerate(entries):
        progress("Reading records", done, len(entries))
        with sparing_the_rest(entry.file.path if entry.file else "archive", problems):
            if entry.file is None:
                cuts += _cuts_from_archive(entry, archive, problems)
            elif stations := stations_in(entry.file):
                cuts += cuts_from_record(entry, entry.file.path, stations, problems)
    return _best_channels(cuts)


def cuts_from_record(
    entry: Entry, name: str, stations: Sequence[Station], problems: Problems
) -> Iterator[Cut]:
    """The cuts of an entry from the `stations` of one file or stream, which is called `name`."""
    first, last = min(s.start for s in stations), max(s.end for s in stations)
    if entry.start is None:
        start, end = first, last if entry.end is None else entry.end.after(first)
        if end - start > MAX_CUT_SECONDS:
            raise PlosiveError(
                f"{name}: too long for one cut event (over {MAX_CUT_SECONDS / 60:g} minutes); "
                "give its start in a catalogue, or use plosive seismic scan"
            )
    else:
        start, end = _span(entry, name, first)
        if not first < end or start >= last:
            raise PlosiveError(
                f"{name}: the start {utc(start + _EARLY_SECONDS)} is outside the record, "
                f"{utc(first)} to {utc(last)}"
            )
    # In a file of one station, the catalogue may call that station what it likes.
    if entry.station and len(stations) > 1:
        stations = [station for station in stations if station.is_called(entry.station)]
        if not stations:
            raise PlosiveError(f"{name}: no station {entry.station!r} in this file")
    for station in stations:
        if cut := _cut(entry, station, start, end, problems):
            yield cut
        else:
            where = "" if entry.start is None else f" at {utc(start + _EARLY_SECONDS)}"
            problems.add(
                f"{name}: {station.channels[0].name} is dead or has under "
                f"{MIN_WINDOW_SECONDS:g} s of unbroken record{where}"
            )


def _cuts_from_archive(entry: Entry, archive: Sequence[Station], problems: Problems) -> list[Cut]:
    start, end = _span(entry, "catalogue", 0)
    name = f"{entry.station} {utc(start + _EARLY_SECONDS)}".strip()
    stations = [s for s in archive if not entry.station or s.is_called(entry.station)]
    if not stations:
        raise PlosiveError(f"{entry.station}: the archive has no such station")
    cuts = [cut for station in stations if (cut := _cut(entry, station, start, end, problems))]
    if not cuts:
        raise PlosiveError(f"{name}: the archive has no live record at this time")
    return cuts


def _span(entry: Entry, name: str, first_sample: float) -> tuple[float, float]:
    assert entry.start is not None
    start = entry.start.after(first_sample)
    end = start + _LATE_SECONDS if entry.end is None else entry.end.after(first_sample)
    if end < start:
        raise PlosiveError(f"{name}: the event at {utc(start)} ends before it starts")
    return start - _EARLY_SECONDS, min(end, start + MAX_WINDOW_SECONDS)


def _cut(
    entry: Entry, station: Station, start: float, end: float, problems: Problems
) -> Cut | None:
    """From the best channel that is alive there."""
    for channel in station.channels:
        if not channel.holds(start, end):
            continue
        segments = tuple(
            segment.copy()
            for segment in channel.read(start - HISTORY_SECONDS, end + MAX_WINDOW_SECONDS, problems)
            if segment.end - max(segment.start, start) >= MIN_WINDOW_SECONDS
            and end - max(segment.start, start) >= STA_SECONDS
        )
        if segments:
            return Cut(entry, channel.source(start), segments, start, end)
    return None


def _best_channels(cuts: list[Cut]) -> list[Cut]:
    """Formats such as SAC put each channel in a file of its own; keep each station's best."""
    alike = defaultdict(list)
    for cut in cuts:
        alike[station_of(cut.channel), cut.entry.label, cut.start // MIN_WINDOW_SECONDS].append(cut)
    return [
        cut
        for cut in cuts
        if not any(
            preference(other.channel) < preference(cut.channel)
            and abs(other.start - cut.start) < MIN_WINDOW_SECONDS
            for step in (-1, 0, 1)
            for other in alike[
                station_of(cut.channel), cut.entry.label, cut.start // MIN_WINDOW_SECONDS + step
            ]
        )
    ]


def find_onsets(
    cuts: Sequence[Cut], sample_rate: float, problems: Problems, progress: Progress = no_progress
) -> Iterator[tuple[Cut, Onset]]:
    """The event in each cut, with its record at `sample_rate`."""
    for done, cut in enumerate(cuts):
        progress("Finding onsets", done, len(cuts))
        if not is_fast_enough(own_rate := cut.segments[0].sample_rate, sample_rate):
            problems.add(too_slow(cut.source or "stream", cut.channel, own_rate, sample_rate))
            continue
        found = []
        with sparing_the_rest(cut.source, problems):
            found = [_main_onset(segment, cut, sample_rate) for segment in cut.segments]
        if found:
            yield cut, max(found, key=_merit)


def _merit(onset: Onset) -> tuple[bool, float]:
    return onset.seconds_recorded >= MIN_WINDOW_SECONDS, onset.trigger.ratio


def _main_onset(segment: Segment, cut: Cut, sample_rate: float) -> Onset:
    """The event that a catalogue means, even if it is too weak to trigger."""
    energies = BandEnergies(resampled(segment, sample_rate))
    onsets = [o for o in onsets_in(segment, energies, ON_RATIO) if o.trigger.onset >= cut.start]
    inside = [onset for onset in onsets if onset.trigger.onset <= cut.end]
    if not inside:
        trigger = OnsetFinder(energies).likeliest_onset(cut.start, cut.end)
        until = onsets[0].trigger.onset if onsets else math.inf
        return Onset(segment, energies.segment, trigger, until, triggered=False)
    if cut.entry.start is not None and inside[0].trigger.onset < cut.start + 2 * _EARLY_SECONDS:
        return inside[0]  # The start is a pick.
    # A weaker event shortly before the strongest is usually its P wave.
    strongest = max(onset.trigger.ratio for onset in inside)
    return next(o for o in inside if o.trigger.ratio >= min(strongest, strongest**0.5))


def classify_cuts(
    cuts: Sequence[Cut], model: SeismicModel, problems: Problems, progress: Progress = no_progress
) -> list[Arrival]:
    """The one event that each cut holds."""
    arrivals = []
    for cut, onset in find_onsets(cuts, model.windowing.sample_rate, problems, progress):
        with sparing_the_rest(cut.source, problems):
            arrivals += model.arrivals([cut_window(onset, model.windowing.seconds)], [cut.source])
    return arrivals
