"""Fit the machines that say how far off each duration may be, for the bundled models.

python scripts/build_errors.py "$PLOSIVE_DATA" build/

The bundled models measure degraded and spliced copies of speakers whom they never heard. The labels
of the originals, and the splices, say by how much they erred.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from build_models import arguments, bundle, held_out_sampler
from clips import Clip
from corpora import CREDIT
from truths import labelled_stops

from plosive._types import Array
from plosive.decoding.scores import phone_model
from plosive.decoding.shapes import free_grammar
from plosive.detection.compaction import compact
from plosive.features.spectra import SAMPLE_RATE
from plosive.measures.errors import DURATIONS, ErrorModel
from plosive.measures.meter import BORNE_OUT, load_meter
from plosive.speech.audio import Samples
from plosive.svm import SVR
from plosive.svm.machine import Kernel, Machine

CLIPS, CLIP_MS = 1200, 6000
# A burst that is found this near a labelled one is the same.
SAME_BURST_MS = 20
# The kernel's width, as a multiple of the evidence's variance, and the vectors that are kept.
GAMMA, VECTORS = 0.3, 64


def misses(clip: Clip) -> Iterator[tuple[str, list[float], float]]:
    """For each duration that is known, its name, its evidence and its error in ms."""
    meter = replace(load_meter(), judge=lambda duration, evidence: evidence)
    audio, grammar = Samples(clip.samples, SAMPLE_RATE), free_grammar(phone_model().costs)
    stops = list(labelled_stops(clip))
    heard = meter.hear(
        audio, [grammar], lambda s: s.burst >= 0, BORNE_OUT, certain=meter.detector.threshold
    )
    for own in (own for _, (found,) in heard for own in found):
        burst = own.segment.burst
        for stop in (stop for stop in stops if abs(stop.burst - burst) <= SAME_BURST_MS):
            errors = {
                "lag": own.vowel - burst - (stop.vowel - stop.burst),
                "lead": own.prevoicing - burst - (stop.prevoicing - stop.burst),
                "closure": own.closure - burst - (stop.closure - stop.burst),
                "vowel": own.vowel_end - own.vowel - (stop.vowel_end - stop.vowel),
            }
            known = {name: abs(error) for name, error in errors.items() if abs(error) < 500}
            yield from ((name, own.errors[name], error) for name, error in known.items())


def fit(evidence: Array, errors: Array, rng: np.random.Generator) -> Machine:
    """By support vector regression, since a squared loss would chase the labels' own slips."""
    kernel = Kernel("rbf", GAMMA / evidence.shape[1])
    svr = SVR(C=0.5, epsilon=0.4, gamma=kernel.gamma).fit(evidence, np.log1p(errors))
    centre = evidence.mean(axis=0)
    vectors, weights = svr.support_vectors_ - centre, svr.dual_coef_[0]
    return compact(
        Machine(kernel, vectors, weights, float(svr.intercept_[0]), centre), VECTORS, rng
    )


def build(data: Path, folder: Path) -> None:
    sampler, rng = held_out_sampler(data, folder), np.random.default_rng(0)
    rows = defaultdict(list)
    for _ in range(CLIPS):
        for name, evidence, error in misses(sampler.draw(CLIP_MS, rng)):
            rows[name].append([*evidence, error])
    tables = {name: np.array(rows[name]) for name in DURATIONS}
    spreads = {name: table[:, :-1].std(axis=0) + 1e-3 for name, table in tables.items()}
    machines = {n: fit(t[:, :-1] / spreads[n], t[:, -1], rng) for n, t in tables.items()}
    counts = {name: len(table) for name, table in tables.items()}
    bundle(ErrorModel(machines, spreads, counts | CREDIT).to_file())
    print(counts)


if __name__ == "__main__":
    build(**arguments(__doc__))
