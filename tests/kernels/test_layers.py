import numpy as np
import pytest
from scipy import signal, sparse

from cutline.kernels.layers import Sparse, convolve, dense, framed, perceptron

pytestmark = pytest.mark.kernels


def normal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


@pytest.mark.parametrize("stride", [1, 2])
def test_convolution_agrees_with_scipy(stride):
    values, filters, bias, source = (
        normal(6, 10, 5),
        normal(3, 3, 5, 16),
        normal(16),
        framed(6, 10, 5),
    )
    source[1:-1, 1:11] = values
    padded = np.pad(values, [(1, 1), (1, 1), (0, 0)])
    expected = (
        np.dstack([signal.correlate(padded, filters[..., k], "valid") for k in range(16)]) + bias
    )
    found = convolve(source, filters, bias, stride)[1:-1, 1 : 1 + 10 // stride]
    assert np.allclose(found, expected.clip(0)[::stride, ::stride], atol=1e-4)


@pytest.mark.parametrize(("rows", "outputs"), [(0, 1), (1, 1), (7, 16), (10, 35), (20_003, 35)])
def test_dense_products(rows, outputs):
    values, matrix, bias = normal(rows, 9), normal(9, outputs), normal(outputs)
    assert np.allclose(dense(values, matrix, bias), values @ matrix + bias, atol=1e-4)


def test_a_perceptron_of_any_widths():
    weights = {
        "a0": normal(9, 20),
        "a0_bias": normal(20),
        "a1": normal(20, 3),
        "a1_bias": normal(3),
    }
    hidden = (normal(7, 9) @ weights["a0"] + weights["a0_bias"]).clip(0)
    expected = hidden @ weights["a1"] + weights["a1_bias"]
    assert np.allclose(perceptron(normal(7, 9), weights, "a"), expected, atol=1e-4)


def test_sparse_products():
    matrix = sparse.random_array((5, 9), density=0.4, rng=0)
    ours = Sparse.of(matrix.shape, matrix.row, matrix.col, matrix.data)
    assert np.allclose(ours @ normal(9, 16), matrix @ normal(9, 16), atol=1e-5)
    assert np.allclose(ours.transposed() @ normal(5, 8), matrix.T @ normal(5, 8), atol=1e-5)
