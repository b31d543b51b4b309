"""Finding the trains of syllables in a diadochokinesis recording, and naming their sequence.

A syllable counts by its vowel, since a speaker with dysarthria may make no burst. What tells a
train from other speech is that one vowel comes again and again, at a pace.
"""

from collections.abc import Sequence
from itertools import pairwise, permutations

import numpy as np

from plosive._types import Array
from plosive.measures.model import PLACES
from plosive.measures.stop import Stop
from plosive.studies.landmarks import Vowel

MIN_SYLLABLES = 5
SYLLABLES = dict(zip(PLACES, ("pa", "ta", "ka"), strict=True))

# Seconds from one vowel to the next. Slower than this is a list of words.
_LONGEST_INTERVAL = 1.0
# A gap this many times the intervals around it ends a train. One missed syllable does not.
_BREAK, _NEIGHBOURS = 2.6, 4
# A peak this far under a vowel near it is a burst, a breath or an echo.
_STRAY_DB = 22.0
# Two peaks that are closer than this share of the intervals around them are one vowel.
_SAME_VOWEL = 0.4

# How a syllable differs from its like in the cycle before or after: in spectrum (dB), level (dB),
# length and interval (log ratios). At these differences it is as likely speech as a train, and
# at none it gains these log-odds. No syllable loses more than the last, as it may be slurred.
_EVEN_ODDS = np.array([5.5, 4.0, 0.4, 0.25])
_WEIGHTS = np.array([2.5, 0.4, 0.5, 1.0])
_WORST = -3.0
# The level dips this far between two syllables if the mouth closes at all.
_CLOSURE_DB = 10.0
# Trains tend to start and end at a pause, which gains these log-odds when their ends are sought.
_AT_PAUSE = 3.0
# Speech repeats itself a little by chance. A train needs these log-odds, and more a syllable.
_LEAST_TOTAL, _LEAST_EACH = 7.5, 0.6

# A place is never taken to be surer than this. A syllable out of sequence costs this in log-odds,
# and so does a sequence that is none of the usual tasks.
_SUREST_PLACE, _SLIP_COST, _UNUSUAL_COST = 0.8, 5.0, 6.0
# Some cycle fits wrong places by chance, so one of several places pays this for each syllable.
_CYCLE_COST = 0.3


def find_trains(vowels: Sequence[Vowel]) -> list[list[Vowel]]:
    """The vowels of each train. Other speech is left out."""
    return [train for phrase in _phrases(without_strays(vowels)) for train in _trains_in(phrase)]


def without_strays(vowels: Sequence[Vowel]) -> list[Vowel]:
    """Leave out peaks that are far softer than their neighbours, and join the halves of a vowel."""
    starts, levels = np.reshape([(vowel.start, vowel.level_db) for vowel in vowels], (-1, 2)).T
    near = np.searchsorted(starts, starts[:, None] + [-_LONGEST_INTERVAL, _LONGEST_INTERVAL])
    loud = [
        v
        for v, (a, b) in zip(vowels, near, strict=True)
        if v.level_db > levels[a:b].max() - _STRAY_DB
    ]
    kept = loud[:1]
    for vowel, interval, usual in zip(loud[1:], *_intervals(loud), strict=True):
        if interval < _SAME_VOWEL * min(usual, _LONGEST_INTERVAL / 2):
            louder = max(kept[-1], vowel, key=lambda own: own.level_db)
            kept[-1] = louder._replace(start=kept[-1].start, end=vowel.end, dip_db=kept[-1].dip_db)
        else:
            kept.append(vowel)
    return kept


def name_syllables(rows: Sequence[Stop]) -> tuple[str, list[str]]:
    """The sequence that a train repeats, such as "pa" or "pa-ta-ka", and each syllable's name.

    Every cycle of one to three places is aligned with the rows, allowing for syllables that were
    left out or said twice. With no burst at all, the names are "?".
    """
    if all(row.place is None for row in rows):
        return "?", ["?"] * len(rows)
    sure = np.array([min(row.place_probability or 1 / 3, _SUREST_PLACE) for row in rows])
    evidence = {
        place: np.log(np.where([row.place == place for row in rows], sure, (1 - sure) / 2))
        for place in PLACES
    }
    cycles = [
        c for n in (1, 2, 3) for c in permutations(PLACES, n) if c[0] == min(c, key=PLACES.index)
    ]
    paths = {cycle: _best_path(np.array([evidence[p] for p in cycle]).T) for cycle in cycles}

    def score(cycle: tuple[str, ...]) -> float:
        cost = _CYCLE_COST * len(rows) + _UNUSUAL_COST * (cycle != PLACES)
        return paths[cycle][0] - cost * (len(cycle) > 1)

    cycle = max(cycles, key=score)
    names = [SYLLABLES[place] for place in cycle]
    return "-".join(names), [names[step] for step in paths[cycle][1]]


def _best_path(evidence: Array) -> tuple[float, list[int]]:
    """The score and the steps of the best walk round a cycle. `evidence` is `(rows, steps)`."""
    size = evidence.shape[1]
    costs = _SLIP_COST * (1 - np.roll(np.eye(size), 1, axis=1))
    scores, sources = evidence[0], []
    for row in evidence[1:]:
        arrivals = scores[:, None] - costs
        sources.append(arrivals.argmax(axis=0))
        scores = arrivals.max(axis=0) + row
    path = [int(scores.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return float(scores.max()), path[::-1]


def _intervals(vowels: Sequence[Vowel]) -> tuple[Array, Array]:
    """The seconds from each vowel to the next, and the median of the intervals around each."""
    intervals = np.diff([vowel.start for vowel in vowels])
    near = (intervals[max(i - _NEIGHBOURS, 0) : i + _NEIGHBOURS + 1] for i in range(len(intervals)))
    return intervals, np.array([np.median(own) for own in near])


def _phrases(vowels: Sequence[Vowel]) -> list[list[Vowel]]:
    intervals, usual = _intervals(vowels)
    cuts = 1 + np.flatnonzero(intervals > np.minimum(_BREAK * usual, _LONGEST_INTERVAL))
    return [list(vowels[first:last]) for first, last in pairwise([0, *cuts, len(vowels)])]


def _trains_in(phrase: Sequence[Vowel]) -> list[list[Vowel]]:
    """The likeliest train of a phrase, and then those in what is left on either side of it."""
    if len(phrase) < MIN_SYLLABLES:
        return []
    cycles = [size for size in (1, 2, 3) if len(phrase) >= 2 * size + 1]
    evidence = [_repetition(phrase, size) for size in cycles]
    runs, parts = [], [(0, len(phrase))]
    while parts:
        first, last = parts.pop()
        if last - first < MIN_SYLLABLES:
            continue
        total, start, end = max(_best_run(own, first, last) for own in evidence)
        if total >= _LEAST_TOTAL:
            total -= _AT_PAUSE * ((start == 0) + (end == len(phrase)))
            runs += [(start, end)] * (total >= _LEAST_TOTAL + _LEAST_EACH * (end - start))
            parts += [(first, start), (end, last)]
    return [list(phrase[start:end]) for start, end in sorted(runs)]


def _repetition(phrase: Sequence[Vowel], cycle: int) -> Array:
    """The log-odds that each syllable is part of a train that repeats every `cycle` syllables."""
    start, end, level, dip = np.array([vowel[:4] for vowel in phrase]).T
    spectra, intervals = np.array([vowel.spectrum for vowel in phrase]), np.log(np.diff(start))
    # Before a pause there is no interval, so the one of the cycle before stands in.
    traits = np.column_stack([level, np.log(end - start), np.append(intervals, intervals[-cycle])])
    distances = np.sqrt(np.mean((spectra[cycle:] - spectra[:-cycle]) ** 2, axis=1))
    differences = np.column_stack([distances, abs(traits[cycle:] - traits[:-cycle])])
    pairs = np.maximum(1 - differences / _EVEN_ODDS, -1) @ _WEIGHTS
    never = np.full(cycle, -np.inf)
    odds = np.maximum(np.append(never, pairs), np.append(pairs, never))
    odds += _WORST * np.clip(1 - (level - dip) / _CLOSURE_DB, 0, 1)
    return np.asarray(np.maximum(odds, _WORST))


def _best_run(odds: Array, first: int, last: int) -> tuple[float, int, int]:
    """The highest sum of `odds` over enough syllables from `first` to `last`, and its bounds."""
    sums = np.append(0, odds.cumsum())
    sums[0] -= _AT_PAUSE
    sums[-1] += _AT_PAUSE
    sums = sums[first : last + 1]
    totals = sums[MIN_SYLLABLES:] - np.minimum.accumulate(sums[:-MIN_SYLLABLES])
    start, end = int(sums[: totals.argmax() + 1].argmin()), int(totals.argmax()) + MIN_SYLLABLES
    return float(totals.max()), first + start, first + end
