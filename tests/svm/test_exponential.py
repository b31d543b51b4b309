import numpy as np
import pytest
from numpy.testing import assert_allclose

from plosive.svm._exponential import CompiledKernel


@pytest.mark.parametrize(
    ("dtype", "lowest", "rtol"), [(np.float32, -59, 4e-7), (np.float64, -599, 5e-14)]
)
def test_the_compiled_exponential_agrees_with_numpy(dtype, lowest, rtol):
    products = np.linspace(lowest, 0, 100_002).astype(dtype).reshape(2, -1)
    expected = np.exp(products.astype(float))
    assert_allclose(CompiledKernel("rbf").finish(products), expected, rtol=rtol)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_and_overflow_leave_the_kernel_between_0_and_1(dtype):
    products = np.array([1e-3, -1e30, -np.inf, np.nan], dtype)
    assert CompiledKernel("rbf").finish(products).tolist() == [1, 0, 0, 0]
