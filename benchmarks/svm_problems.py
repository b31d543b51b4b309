"""The problems on which benchmarks/svm.py times the solvers. All are seeded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse
from setting import data_folder
from sklearn.datasets import (
    load_breast_cancer,
    load_digits,
    make_blobs,
    make_classification,
    make_friedman1,
)
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale

from plosive._types import Array
from plosive.detection.examples import Truth
from plosive.detection.representation import Excerpt, View
from plosive.detection.scoring import inside
from plosive.features.tracks import HAND_MADE
from plosive.io.audio import read_audio
from plosive.io.corpus import find_utterances
from plosive.speech.corpus import read_truths
from plosive.speech.recipes import RECIPES

_CEPSTRA = View("cepstra", (-60, -30, 0, 30, 60))


@dataclass(frozen=True, eq=False)
class Problem:
    """`load` makes the rows and their targets. `settings` go to the class named `estimator`."""

    name: str
    load: Callable[[], tuple[Any, Array]]
    settings: dict[str, Any] = field(default_factory=dict)
    estimator: str = "SVC"


def _clusters(rows: int, features: int, informative: int, **more: Any) -> tuple[Array, Array]:
    """Overlapping classes. All but two of the features that are not informative are noise."""
    X, y = make_classification(rows, features, n_informative=informative, random_state=0, **more)
    return scale(X), y


def _classes(count: int, rows_each: int) -> tuple[Array, Array]:
    return _clusters(count * rows_each, 30, 15, n_classes=count, n_clusters_per_class=1)


def _apart(rows: int, features: int) -> tuple[Array, Array]:
    """Two classes far apart, for which LIBSVM needs only a few kernel rows."""
    return make_blobs(rows, features, centers=2, random_state=0)


def _cancer() -> tuple[Array, Array]:
    X, y = load_breast_cancer(return_X_y=True)
    return scale(X), y


def _noisy_digits(rows: int) -> tuple[Array, Array]:
    """Odd against even, on digits drawn at twice their size, with noise and an offset."""
    rng, digits = np.random.default_rng(0), load_digits()
    drawn = rng.integers(len(digits.images), size=rows)
    X = digits.images[drawn].repeat(2, axis=1).repeat(2, axis=2).reshape(rows, -1)
    return X + rng.normal(100, 10, X.shape), digits.target[drawn] % 2


def _friedman(rows: int) -> tuple[Array, Array]:
    X, y = make_friedman1(rows, noise=1.0, random_state=0)
    return scale(X), y


def _chequerboard(rows: int) -> tuple[Array, Array]:
    X = np.random.default_rng(0).uniform(0, 4, (rows, 2))
    return X, X.astype(int).sum(axis=1) % 2


def _text(rows: int, vocabulary: int, words: int = 100) -> tuple[Any, Array]:
    """Tf-idf of words drawn by Zipf's law. A noisy weighted sum of them gives the class."""
    rng = np.random.default_rng(0)
    frequency = 1 / (10 + np.arange(vocabulary))
    drawn = rng.choice(vocabulary, rows * words, p=frequency / frequency.sum())
    places = np.arange(rows).repeat(words), drawn
    counts = sparse.csr_matrix((np.ones(len(drawn)), places), (rows, vocabulary))
    X = TfidfTransformer().fit_transform(counts)
    score = X @ rng.normal(size=vocabulary)
    score += rng.normal(0, 0.3 * score.std(), rows)
    return X, (score > np.median(score)).astype(int)


def _bursts(sentences: int, rows: int) -> tuple[Array, Array]:
    """The 1999 paper's task: every burst against other instants, on 33 unscaled inputs."""
    rng = np.random.default_rng(0)
    inputs, labels = [], []
    for excerpt, truth in islice(_sentences("stop-1999"), sentences):
        bursts = np.rint(truth.events[:, 0]).astype(int)
        instants = np.arange(excerpt.duration_ms)
        others = rng.permutation(instants[~inside(instants, truth.events, margin=20)])
        chosen = np.concatenate([bursts, others])[: rows // sentences]
        inputs.append(excerpt.context(RECIPES["stop-1999"].views, chosen))
        labels.append(np.isin(chosen, bursts))
    return np.concatenate(inputs).astype(float), np.concatenate(labels).astype(int)


def _vowels(rows: int) -> tuple[Array, Array]:
    """Vowel or not, from standardised cepstra every 10 ms."""
    inputs, labels = [], []
    for excerpt, truth in _sentences("vowel"):
        instants = np.arange(0, excerpt.duration_ms, 10)
        inputs.append(excerpt.window(_CEPSTRA, instants))
        labels.append(inside(instants, truth.events))
    X, y = np.concatenate(inputs).astype(float), np.concatenate(labels).astype(int)
    chosen = np.random.default_rng(0).permutation(len(X))[:rows]
    return scale(X[chosen]), y[chosen]


def _sentences(recipe: str) -> Iterator[tuple[Excerpt, Truth]]:
    utterances = find_utterances(data_folder() / "timit-sample")
    truths = read_truths(utterances, RECIPES[recipe])
    for utterance, truth in zip(utterances, truths, strict=True):
        yield Excerpt(read_audio(utterance.audio)[0], HAND_MADE), truth


_LINEAR_KERNEL, _CACHE = {"kernel": "linear"}, {"cache_size": 500}
_digits = partial(load_digits, return_X_y=True)
_large_clusters = partial(_clusters, 20_000, 50, 20)

SMALL = [
    Problem("digits, linear", _digits, _LINEAR_KERNEL),
    Problem("digits", _digits),
    Problem("60 classes of 30 rows", partial(_classes, 60, 30)),
    Problem("100 classes of 20 rows", partial(_classes, 100, 20)),
    Problem("100 classes of 20 rows, linear", partial(_classes, 100, 20), _LINEAR_KERNEL),
    Problem("overlapping", partial(_clusters, 200, 20, 10)),
    Problem("overlapping", partial(_clusters, 2000, 20, 10)),
    Problem("overlapping, linear", partial(_clusters, 1000, 20, 10), _LINEAR_KERNEL),
    Problem("overlapping, `NuSVC`", partial(_clusters, 1000, 20, 10), {}, "NuSVC"),
    Problem("overlapping, `OneClassSVM`", partial(_clusters, 1000, 20, 10), {}, "OneClassSVM"),
    Problem("overlapping, `LinearSVC`", partial(_clusters, 1000, 20, 10), {}, "LinearSVC"),
    Problem("breast cancer", _cancer),
    Problem("hard chequerboard, C = 10,000", partial(_chequerboard, 600), {"C": 1e4, "gamma": 1}),
    Problem("regression, `SVR`", partial(_friedman, 2000), {"C": 10}, "SVR"),
    Problem("regression, `NuSVR`", partial(_friedman, 1000), {}, "NuSVR"),
    Problem("sparse text, linear", partial(_text, 500, 50_000), _LINEAR_KERNEL),
    Problem("far apart", partial(_apart, 200, 2)),
    Problem("far apart, linear", partial(_apart, 2000, 500), _LINEAR_KERNEL),
    Problem("far apart, `probability=True`", partial(_apart, 200, 5), {"probability": True}),
]
LARGE = [
    Problem("noisy digits", partial(_noisy_digits, 20_000), {"C": 3, "gamma": 2e-5, **_CACHE}),
    Problem("clusters", _large_clusters, _CACHE),
    Problem("noisy features", partial(_clusters, 20_000, 256, 20, class_sep=2), _CACHE),
    Problem("chequerboard", partial(_chequerboard, 50_000), {"C": 100, "gamma": 2, **_CACHE}),
    Problem("clusters, `NuSVC`", _large_clusters, _CACHE, "NuSVC"),
    Problem("clusters, `OneClassSVM`", _large_clusters, _CACHE, "OneClassSVM"),
    Problem("Friedman, `SVR`", partial(_friedman, 10_000), {"C": 10, **_CACHE}, "SVR"),
]
GROWING = Problem("clusters", partial(_clusters, 200_000, 50, 20), _CACHE)
SPEECH = [
    Problem("bursts", partial(_bursts, 160, 100_000), {"C": 10, "gamma": 100**-2, **_CACHE}),
    Problem("vowel frames", partial(_vowels, 20_000), _CACHE),
]
LINEAR = [
    Problem("`LinearSVC`, dense", partial(_clusters, 200_000, 100, 50), {}, "LinearSVC"),
    Problem("`LinearSVC`, sparse text", partial(_text, 50_000, 50_000), {}, "LinearSVC"),
]
