"""Mercer's condition, checked on data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plosive.svm._kernels import KernelChoice, make_gram


@dataclass(frozen=True)
class MercerCheck:
    """The extreme eigenvalues of the kernel matrix on `rows` rows.

    `holds` if the matrix is symmetric and no eigenvalue is below zero by more than rounding.
    """

    smallest_eigenvalue: float
    largest_eigenvalue: float
    symmetric: bool
    holds: bool
    rows: int


def check_mercer(
    X: Any,
    *,
    kernel: KernelChoice = "rbf",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
    max_rows: int = 2000,
) -> MercerCheck:
    """Whether a kernel, named as for `SVC`, is an inner product on the rows of `X`.

    Beyond `max_rows` a fixed random sample is checked: a failure on it is a failure on all.
    """
    gram = make_gram(X, kernel, gamma, degree, coef0)
    rows = np.random.default_rng(0).permutation(gram.X.shape[0])[:max_rows]
    matrix = gram.block(rows, rows)
    eigenvalues = np.linalg.eigvalsh((matrix + matrix.T) / 2)
    rounding = 100 * np.finfo(gram.X.dtype).eps * abs(eigenvalues).max()
    symmetric = bool(abs(matrix - matrix.T).max() <= rounding)
    holds = symmetric and bool(eigenvalues[0] >= -rounding)
    return MercerCheck(float(eigenvalues[0]), float(eigenvalues[-1]), symmetric, holds, len(rows))
