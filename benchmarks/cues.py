"""The columns of `--cues` and `--sounds` against people's marks and labels.

--search leaves out the speakers who only confirm. --speed gives only the time against plain
`measure`, and needs a quiet machine. docs/cues.md has the protocol.
"""

import os

# Before NumPy loads: the times are of one core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from durations import PADDING, RATE, nearest
from readings import read_table
from setting import data_folder, is_searched, print_table
from words import share, wanted

import plosive
from plosive.io.audio import read_audio
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier

ALL_SOUNDS = "stops,affricates,fricatives"
SIBILANTS = ("s", "sh", "z", "zh")


class Case(NamedTuple):
    """One token: our value or None, and the marked value or the class that it should tell."""

    searched: bool
    ours: float | None
    truth: float | bool


Checks = dict[str, list[Case]]


def within(limit: float) -> Callable[[Sequence[Case]], str]:
    return lambda cases: share(
        [case.ours is not None and abs(case.ours - case.truth) <= limit for case in cases]
    )


def area(cases: Sequence[Case]) -> str:
    """The chance that a token of the class has the higher value. A missing value loses."""
    high, low = ([c.ours for c in cases if c.truth == side] for side in (True, False))
    wins = [(a > b) + (a == b) / 2 if None not in (a, b) else 0 for a in high for b in low]
    return f"{np.mean(wins):.2f} of {len(high)} and {len(low)}" if wins else "–"


def correlation(cases: Sequence[Case]) -> str:
    pairs = np.array([(case.ours or 0, case.truth) for case in cases])
    return f"{np.corrcoef(pairs.T)[0, 1]:.2f}" if len(pairs) > 2 else "–"


def stop_parts() -> Checks:
    folder, checks = data_folder() / "stop-parts", defaultdict(list)
    for name, group in groupby(read_table(folder / "stops.tsv"), lambda stop: stop["file"]):
        stops = list(group)
        if not wanted(searched := stops[0]["speaker"] <= "s3"):
            continue
        samples = np.pad(read_audio(folder / name)[0], round(PADDING * RATE))
        rows = plosive.measure(samples, sample_rate=RATE, cues=True)
        for stop in stops:
            ms = {key: 1000 * float(v) for key, v in stop.items() if key.endswith("_s") and v}
            if (row := nearest(rows, PADDING + ms["burst_s"] / 1000)) is None:
                continue
            place = "final" if stop["position"] == "final" else "before a vowel"
            checks[place].append(
                Case(searched, row.release_ms, ms["release_end_s"] - ms["burst_s"])
            )
            if "vowel_end_s" in ms and "closure_s" in ms:
                breath = ms["closure_s"] - ms["vowel_end_s"]
                checks["breath"].append(Case(searched, row.preaspiration_ms, breath))
    return checks


def timit_labels(path: Path) -> list[tuple[float, float, str]]:
    lines = map(str.split, path.with_suffix(".phn").read_text().splitlines())
    return [(int(first) / RATE, int(last) / RATE, label) for first, last, label in lines]


def overlapping(rows: Sequence[plosive.Stop], start: float, end: float) -> plosive.Stop | None:
    """The row whose frication overlaps an interval most."""

    def overlap(row: plosive.Stop) -> float:
        own = row.frication_start
        return 0 if own is None else min(end, own + row.frication_ms / 1000) - max(start, own)

    return max((row for row in rows if overlap(row) > 0), key=overlap, default=None)


def timit() -> Checks:
    checks = defaultdict(list)
    for path in sorted((data_folder() / "timit-sample").glob("dr*/*.wav")):
        if not wanted(searched := is_searched(path.parent.name)):
            continue
        samples, labels = read_audio(path)[0], timit_labels(path)
        words = [line.split()[2] for line in path.with_suffix(".wrd").read_text().splitlines()]
        with tempfile.TemporaryDirectory() as folder:
            (text := Path(folder, "text.txt")).write_text(" ".join(words), "utf-8")
            options = {"sample_rate": RATE, "sounds": ALL_SOUNDS}
            aligned = plosive.measure(samples, transcript=text, language="en", cues=True, **options)
        free = plosive.measure(samples, **options)
        for start, end, label in labels:
            row, length = overlapping(aligned, start, end), 1000 * (end - start)
            if label in SIBILANTS:
                checks["with text"].append(Case(searched, row and row.frication_ms, length))
                other = overlapping(free, start, end)
                checks["without"].append(Case(searched, other and other.frication_ms, length))
            if row and label in ("f", "v", "th", "dh", *SIBILANTS):
                is_voiced = label in ("v", "dh", "z", "zh")
                checks["voiced"].append(Case(searched, row.frication_voiced, is_voiced))
            if row and label in ("sh", "ch"):
                checks["rise"].append(Case(searched, row.frication_rise_ms, label == "sh"))
        for row in aligned:
            own = [
                label for start, end, label in labels if start <= (row.start + row.end) / 2 < end
            ]
            if row.phone in ("T", "D") and row.closure_dip_db and own[0] in ("dx", "tcl", "dcl"):
                checks["dip"].append(Case(searched, row.closure_dip_db, own[0] != "dx"))
            if row.phone in ("P", "T", "K") and row.preaspiration_ms is not None:
                checks["breath"].append(Case(searched, row.preaspiration_ms, 0))
            if row.phone in ("P", "T", "K") and row.silence_ms is not None:
                checks["silence"].append(Case(searched, row.silence_ms, 0))
    return checks


def sibilants(tier: str | None = None) -> list[Case]:
    """Ours is whether a clip lies above its speaker's midpoint. A `tier` may hold its edges."""
    folder, cases = data_folder() / "sibilants", []
    for speaker, group in groupby(read_table(folder / "fricatives.tsv"), lambda r: r["speaker"]):
        if not wanted(searched := speaker <= "s3"):
            continue
        centres = []
        for token in group:
            path, edges = (
                folder / token["file"],
                (float(token["start_s"]), float(token["voicing_s"])),
            )
            with tempfile.TemporaryDirectory() as scratch:
                grid = Annotation((Tier(tier or "", (Mark(*edges, "s"),)),), 0, edges[1] + 0.06)
                (labels := Path(scratch, "a.TextGrid")).write_text(format_textgrid(grid))
                given = {"annotation": labels, "tier": tier, "phone_set": "ipa"} if tier else {}
                rows = plosive.measure(path, sounds="affricates,fricatives", **given)
            row = overlapping(rows, *edges)
            centres.append((row and row.frication_centre_hz, token["phone"] == "s"))
        means = [np.mean([c for c, is_s in centres if c and is_s == side]) for side in (0, 1)]
        cases += [Case(searched, c and float(c > np.mean(means)), is_s) for c, is_s in centres]
    return cases


def marathi() -> Checks:
    folder, checks = data_folder() / "marathi-lists", defaultdict(list)
    for name in ("s1.opus", "s2.opus"):
        if wanted(searched := name.startswith("s1")):
            for row in plosive.measure(folder / name, words=folder / "words.csv", cues=True):
                if row.word and row.phone[0] in "bdɖ":
                    for column in ("murmur_ms", "lag_ms", "h1h2_third_db", "cpp_third_db"):
                        is_high = ("ʱ" in row.phone) != column.startswith("cpp")
                        checks[column].append(Case(searched, getattr(row, column), is_high))
    return checks


def ejectives() -> list[Case]:
    """Only one language of `world-words` has them."""
    rows = plosive.measure(data_folder() / "world-words" / "cji", tier="phones", cues=True)
    voiceless = (row for row in rows if row.lag_ms and row.phone[0] in "ptkq")
    return [Case(True, row.silence_ms, "ʼ" in row.phone) for row in voiceless]


def accuracy() -> Iterator[list[str]]:
    parts, sentences, lists = stop_parts(), timit(), marathi()
    usual = np.median([case.truth for case in parts["breath"] if case.searched])
    checks = {
        "`stop-parts`: final `release_ms` within 30 ms": (parts["final"], within(30)),
        "other `release_ms` within 10 ms": (parts["before a vowel"], within(10)),
        "`preaspiration_ms` within 20 ms": (parts["breath"], within(20)),
        "the same for a constant guess": (
            [case._replace(ours=usual) for case in parts["breath"]],
            within(20),
        ),
        "`preaspiration_ms`: correlation": (parts["breath"], correlation),
        "`timit-sample`: sibilants' `frication_ms` within 20 ms": (
            sentences["with text"],
            within(20),
        ),
        "the same within 10 ms": (sentences["with text"], within(10)),
        "without text, within 20 ms": (sentences["without"], within(20)),
        "without text, within 10 ms": (sentences["without"], within(10)),
        "voiced against voiceless fricatives by `frication_voiced`": (sentences["voiced"], area),
        "ʃ against tʃ by `frication_rise_ms`": (sentences["rise"], area),
        "closed against flapped t and d by `closure_dip_db`": (sentences["dip"], area),
        "p, t and k with `preaspiration_ms` up to 20": (sentences["breath"], within(20)),
        "p, t and k with no `silence_ms`": (sentences["silence"], within(0)),
        "`sibilants`: on their side by `frication_centre_hz`": (sibilants(), within(0)),
        "the same with a window marked on each": (sibilants("windows"), within(0)),
        "the same with a tier of phones": (sibilants("phones"), within(0)),
        "`marathi-lists`: breathy against plain by `murmur_ms`": (lists["murmur_ms"], area),
        **{f"the same by `{name}`": (lists[name], area) for name in list(lists)[1:]},
        "`world-words`: ejectives against other stops by `silence_ms`": (ejectives(), area),
    }
    for name, (cases, score) in checks.items():
        groups = [cases, *([c for c in cases if c.searched == part] for part in (True, False))]
        yield [name, *map(score, groups)]


def speed() -> Iterator[list[str]]:
    """Seconds of CPU, the least of three turns. Every turn judges the voices anew."""
    from plosive.studies.cues import _pooled

    folder = data_folder()
    sources = {
        "sentences, a file for each": sorted(folder.glob("timit-sample/dr[12]*/*.wav")),
        "words, a file for each": sorted(folder.glob("vot-words/s0*/*.flac")),
        "a word list at 48 kHz": [folder / "marathi-lists" / "s1.opus"],
    }
    ways = ({}, {"cues": True}, {"sounds": ALL_SOUNDS}, {"cues": True, "sounds": ALL_SOUNDS})

    def seconds(paths: Sequence[Path], options: dict[str, object]) -> float:
        _pooled.cache_clear()
        started = time.process_time()
        plosive.measure(paths, **options)
        return time.process_time() - started

    for name, paths in sources.items():
        plain, *others = np.min([[seconds(paths, way) for way in ways] for _ in range(3)], axis=0)
        yield [name, *(f"{own / plain:.1f}×" for own in others)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "--speed" in sys.argv:
        print_table(["against plain `measure`", "`--cues`", "all `--sounds`", "both"], speed())
    else:
        print_table(["", "all", "searching", "confirming"], accuracy())
