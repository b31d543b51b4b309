"""How well `plosive measure` agrees with people's marks.

--search leaves out the speakers who only confirm.
"""

import csv
import sys
from collections.abc import Iterator

import numpy as np
from setting import data_folder, is_searched, print_table, timit

import plosive
from plosive._types import no_progress
from plosive.io.corpus import Utterance
from plosive.labels.alignment import phone_tiers
from plosive.labels.phones import identify
from plosive.labels.tokens import find_tokens
from plosive.marks.agreement import WITHIN_MS, Pair, pair_stops, score_pairs
from plosive.measures.meter import load_meter
from plosive.measures.stop import Marked

SPEAKERS = ("1144",) if "--search" in sys.argv else ("1144", "1054")


def sentences(speaker: str) -> list[Pair]:
    """The marked /p/ or /b/ of each sentence, and ours, found with no window."""
    folder = data_folder() / "vot-sentences"
    with (folder / "stops.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["speaker"] == speaker]
    utterances = [Utterance(folder / row["file"], folder / "stops.tsv", speaker) for row in rows]
    marks = [[Marked(float(row["burst_s"]), float(row["voicing_s"]))] for row in rows]
    return pair_stops(load_meter(), utterances, marks, None, no_progress)


def agreement(pairs: dict[str, list[Pair]]) -> Iterator[list[object]]:
    for speaker, own in pairs.items():
        scores = score_pairs(own)
        for name in ("burst", "vot"):
            shares = [f"{scores[f'{name}_within_{ms}_ms']:.0%}" for ms in WITHIN_MS]
            bias = f"{scores[f'{name}_bias_ms']:+.1f}"
            yield [speaker, len(own), scores["missed"], name, *shares, bias]


def signs(pairs: list[Pair]) -> Iterator[list[object]]:
    clips = sorted((data_folder() / "vot-prevoiced").glob("*.wav"))
    # Each clip holds one stop, so the likeliest burst is our answer.
    best = [max(plosive.measure(c), key=lambda s: s.probability, default=None) for c in clips]
    lagging = [pair.stop for pair in pairs if pair.utterance.audio.parent.name == "voiced"]
    for name, stops in (("prevoiced clips", best), ("/b/ of the sentences", lagging)):
        negative = np.mean([bool(stop and (stop.vot_ms or 0) < 0) for stop in stops])
        yield [name, len(stops), stops.count(None), f"{negative:.0%}"]


def classes() -> Iterator[list[object]]:
    """Place, voicing and closure of the stops that are found within 20 ms of a marked burst."""
    rows = []
    for utterance in timit():
        annotation = utterance.annotation()
        (tier,) = phone_tiers(annotation)
        marks = [token.mark for token in find_tokens([tier])]
        closures = {(m.end, m.label): 1000 * (m.end - m.start) for m in tier.marks}
        wanted = [[Marked(mark.start, mark.end) for mark in marks]]
        pairs = pair_stops(load_meter(), [utterance], wanted, None, no_progress)
        phones = identify(mark.label for mark in marks)
        for (_, _, stop), mark, phone in zip(pairs, marks, phones, strict=True):
            if stop is not None:
                right = stop.place == phone.place, (stop.voicing == "voiced") == phone.voiced
                marked = closures.get((mark.start, f"{mark.label}cl"))
                close = [abs((stop.closure_ms or np.inf) - (marked or 0)) <= ms for ms in (10, 20)]
                rows.append(
                    (is_searched(utterance.speaker), *right, *(close if marked else [np.nan] * 2))
                )
    table = np.array(rows, float)
    for name, own in (("all", table), ("dialects 3–8", table[table[:, 0] == 0])):
        if len(own):
            yield [name, len(own), *(f"{share:.1%}" for share in np.nanmean(own[:, 1:], axis=0))]


if __name__ == "__main__":
    found = {speaker: sentences(speaker) for speaker in SPEAKERS}
    within = [f"within {ms} ms" for ms in WITHIN_MS]
    print_table(["speaker", "stops", "missed", "measure", *within, "bias, ms"], agreement(found))
    everything = [pair for own in found.values() for pair in own]
    print_table(["", "stops", "missed", "negative VOT"], signs(everything))
    closures = ["closure within 10 ms", "within 20 ms"]
    print_table(["TIMIT speakers", "stops found", "place", "voicing", *closures], classes())
