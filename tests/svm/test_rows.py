import numpy as np
import pytest
from numpy.testing import assert_allclose

from plosive.svm._dual.gram import KernelGram
from plosive.svm._dual.rows import CompiledKernel
from plosive.svm.machine import KERNELS, Kernel


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(("height", "width", "features"), [(1, 1, 1), (7, 17, 3), (23, 530, 300)])
def test_rows_of_any_shape_agree_with_numpy(dtype, error, name, height, width, features):
    """The shapes leave short groups of rows, panels and strips."""
    rng = np.random.default_rng(0)
    X, kernel = rng.normal(size=(600, features)) / features**0.5, Kernel(name, 0.7, 3, -0.2)
    gram, weights = KernelGram(X, kernel), rng.normal(size=height)
    rows, columns = rng.integers(600, size=height), rng.integers(600, size=width)
    expected = kernel(gram.points(rows), gram.points(columns))
    assert_allclose(gram.block(rows, columns, dtype), expected, atol=error, rtol=error)
    product = gram.times(columns, rows, weights, dtype)
    assert_allclose(product, weights @ expected, atol=error, rtol=error)


def test_a_row_is_at_no_distance_from_itself_however_large_gamma():
    X = np.random.default_rng(0).normal(size=(40, 21))
    assert (KernelGram(X, Kernel("rbf", 1e12)).diagonal(np.arange(40)) == 1).all()


@pytest.mark.parametrize(
    ("dtype", "lowest", "rtol"), [(np.float32, -59, 2.5e-7), (np.float64, -590, 2e-15)]
)
def test_the_compiled_exponential_agrees_with_numpy(dtype, lowest, rtol):
    products = np.linspace(lowest, 0, 100_002).astype(dtype).reshape(2, -1)
    expected = np.exp(products.astype(float))
    # The error may grow with the exponent, as that of the exponent itself does.
    allowed = rtol * (1 - products / 2)
    assert (abs(CompiledKernel("rbf").finish(products) / expected - 1) <= allowed).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_and_overflow_leave_the_kernel_between_0_and_1(dtype):
    products = np.array([0, 1e-3, -1e30, -np.inf, np.nan], dtype)
    exact, rounded, *far = CompiledKernel("rbf").finish(products).tolist()
    assert exact == 1
    assert 0.99 < rounded <= 1
    assert all(0 <= value < 1e-25 for value in far)
