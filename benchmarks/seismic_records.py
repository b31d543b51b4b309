"""Records with known onsets: Mount Baker's events laid into real noise."""

import csv
from dataclasses import dataclass
from functools import cache

import numpy as np
import obspy
from setting import data_folder

RATE = 50
BAKER = data_folder() / "seismic-baker"
MONTSERRAT = data_folder() / "seismic-montserrat" / "MV.MBGA.SBZ.D.1997.003"
PICK = 5 * RATE


@dataclass(frozen=True)
class Record:
    samples: np.ndarray
    onsets: np.ndarray
    labels: list[str]


@cache
def baker() -> list[tuple[dict[str, str], np.ndarray]]:
    with (BAKER / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [(row, obspy.read(BAKER / row["file"], "MSEED")[0].data.astype(float)) for row in rows]


def is_searched(row: dict[str, str]) -> bool:
    """The trigger's design was chosen on the events with even numbers. The others confirm."""
    return int(row["event"][-1]) % 2 == 0


def energy(samples: np.ndarray, seconds: float = 1) -> np.ndarray:
    """The running mean energy from 1 to 20 Hz."""
    trace = obspy.Trace(samples - samples.mean(), {"sampling_rate": RATE})
    size = round(seconds * RATE)
    passed = trace.filter("bandpass", freqmin=1, freqmax=20).data
    return np.convolve(passed**2, np.ones(size) / size, "same")


@cache
def events(searched: bool) -> list[tuple[str, np.ndarray]]:
    """Traces whose first 3 s after the pick stand 13 dB over their own noise; peak energy 1."""
    # A trace's own noise would be a second, unmarked onset, so it is faded in just before the pick.
    fade = np.interp(np.arange(50 * RATE) / RATE, [4.3, 4.8, 38, 50], [0, 1, 1, 0])
    chosen = []
    for row, samples in baker():
        if is_searched(row) == searched and len(samples) >= len(fade):
            own = energy(samples)
            if own[PICK : PICK + 3 * RATE].max() > 20 * own[RATE : PICK - RATE].mean():
                peak = own[PICK : PICK + 25 * RATE].max()  # A few traces hold a later event too.
                chosen.append((row["label"], samples[: len(fade)] * fade / np.sqrt(peak)))
    return chosen


@cache
def noise_pieces(source: str) -> list[np.ndarray]:
    """Montserrat's record between its events, or the seconds before the picks at a station."""
    if source != "Montserrat":
        before = [x[RATE // 2 : PICK - RATE // 2] for r, x in baker() if r["station"] == source]
        sizes = np.array([[np.std(x), np.std(np.diff(x))] for x in before])
        usual = (abs(np.log((sizes + 1e-9) / np.median(sizes, axis=0))) < 0.45).all(axis=1)
        return [piece for piece, keep in zip(before, usual, strict=True) if keep]
    pieces = []
    for trace in obspy.read(MONTSERRAT).detrend().resample(RATE, window=None):
        level = energy(trace.data, 3)
        quiet = np.diff(level < 2 * np.median(level), prepend=False, append=False)
        spans = np.flatnonzero(quiet).reshape(-1, 2)
        pieces += [trace.data[a + 2 * RATE : b - 2 * RATE] for a, b in spans if b - a > 14 * RATE]
    return pieces


def noise(source: str, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Pieces of real noise in random order, cross-faded at constant power; mean energy 1."""
    pieces, length = noise_pieces(source), round(seconds * RATE)
    fade = np.sin(np.linspace(0, np.pi / 2, RATE))
    samples, place = np.zeros(length + RATE + max(map(len, pieces))), 0
    while place < length + RATE:
        piece = pieces[rng.integers(len(pieces))]
        piece = (piece - piece.mean()) * np.r_[fade, np.ones(len(piece) - 2 * RATE), fade[::-1]]
        samples[place : place + len(piece)] += piece
        place += len(piece) - RATE
    samples = samples[RATE : RATE + length]
    return samples / np.sqrt(energy(samples).mean())


def laid(
    chosen: list[tuple[str, np.ndarray]],
    source: str,
    snr_db: float,
    spacing: float,
    rng: np.random.Generator,
    lead: float = 60,
) -> Record:
    """The events about `spacing` seconds apart, with peaks within 3 dB of `snr_db`."""
    steps = spacing * rng.uniform(0.8, 1.2, len(chosen) - 1)
    onsets = 5 + lead + np.r_[0, np.cumsum(steps)]
    samples = noise(source, onsets[-1] + 50, rng)
    for onset, (_, event) in zip(onsets, chosen, strict=True):
        first = round(onset * RATE) - PICK
        samples[first : first + len(event)] += event * 10 ** ((snr_db + rng.uniform(-3, 3)) / 20)
    return Record(samples[PICK:], onsets - 5, [label for label, _ in chosen])


def conditions(searched: bool, count: int = 40) -> dict[str, list[Record]]:
    """`count` events in each of three kinds of noise, for each level and spacing."""
    rng, pool = np.random.default_rng(0), events(searched)
    sources = "Montserrat", "MCW", "HTW"

    def drawn(size: int) -> list[tuple[str, np.ndarray]]:
        return [pool[index] for index in rng.choice(len(pool), size, replace=False)]

    records = {
        f"{spacing} s apart, {snr_db} dB": [
            laid(drawn(count), source, snr_db, spacing, rng) for source in sources
        ]
        for spacing in (90, 30, 15)
        for snr_db in (10, 20, 30)
    }
    for snr_db in 10, 20, 30:
        records[f"3 to 20 s into the record, {snr_db} dB"] = [
            laid([event], source, snr_db, 0, rng, lead=rng.uniform(3, 20))
            for source in sources
            for event in drawn(count)
        ]
    return records
