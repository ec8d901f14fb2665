"""The layers that the fitted networks need: a 3 × 3 convolution, and dense and sparse products.

All add in a fixed order. A library's matrix product does not promise that, and results must not
depend on the number of threads.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDE, WIDTH, larger, load, load_wide, splat, splat_wide, store
from cutline.kernels.threads import over_rows

# The columns that a framed map has besides its pixels.
SPARE = 14

# Six sums of sixteen values fill the registers of a processor whose vectors hold eight.
PLACES = 6
NO_FLOOR = -3e38
_CACHE_LINE_BYTES = 64
# A product of fewer multiplications is over before a second thread has woken.
_WORTH_SHARING = 6_000_000


def aligned(shape: tuple[int, ...]) -> Array:
    """Uncleared float32 that starts on a cache line, since a wide load across two costs double."""
    room = np.empty(math.prod(shape) + _CACHE_LINE_BYTES, np.float32)
    start = -room.ctypes.data % _CACHE_LINE_BYTES // room.itemsize
    return room[start : start + math.prod(shape)].reshape(shape)


def framed(height: int, width: int, channels: int) -> Array:
    """Room for a map with a frame of zeros, and spare columns for the last tile of a row."""
    values = np.empty((height + 2, width + SPARE, channels), np.float32)
    values[0] = values[-1] = values[:, 0] = values[:, width + 1 :] = 0
    return values


def convolve(source: Array, filters: Array, bias: Array, stride: int) -> Array:
    """A 3 × 3 convolution and rectifier from one `framed` map to a new one.

    `filters` is (3, 3, inputs, outputs), the outputs being a multiple of 16.
    """
    if filters.shape != (3, 3, source.shape[2], len(bias)) or len(bias) % WIDE:
        raise CutlineError("The filters do not fit the map.")
    height, width = (source.shape[0] - 2) // stride, (source.shape[1] - SPARE) // stride
    out = framed(height, width, len(bias))
    over_rows(convolve_rows, height, source, filters, bias, stride, out)
    return out


def dense(rows: Array, matrix: Array, bias: Array, rectify: bool = False) -> Array:
    """float32 `rows @ matrix + bias`."""
    if rows.ndim != 2 or matrix.shape != (rows.shape[1], len(bias)):
        raise CutlineError("The matrix does not fit the rows.")
    rows, floor = kernel_array(rows, np.float32), 0.0 if rectify else NO_FLOOR
    return _product(rows, *_widened(matrix, bias), floor)[:, : len(bias)]


class Perceptron:
    """The layers `name`0, `name`1 and so on, with rectifiers between them."""

    def __init__(self, weights: Mapping[str, Array], name: str) -> None:
        self._layers: list[tuple[Array, Array, float]] = []
        self._inputs = self._outputs = len(weights[f"{name}0"])
        spare = 0
        while (layer := f"{name}{len(self._layers)}") in weights:
            matrix, bias = weights[layer], weights[f"{layer}_bias"]
            if matrix.shape != (self._outputs, len(bias)):
                raise CutlineError(f"The matrix {layer} does not fit the layer before it.")
            if spare:
                matrix = np.concatenate([matrix, np.zeros((spare, len(bias)), np.float32)])
            is_hidden = f"{name}{len(self._layers) + 1}" in weights
            self._layers.append((*_widened(matrix, bias), 0.0 if is_hidden else NO_FLOOR))
            self._outputs, spare = len(bias), -len(bias) % WIDE

    def __call__(self, rows: Array) -> Array:
        if rows.shape[1:] != (self._inputs,):
            raise CutlineError("The matrix does not fit the rows.")
        rows = kernel_array(rows, np.float32)
        for matrix, bias, floor in self._layers:
            rows = _product(rows, matrix, bias, floor)
        return rows[:, : self._outputs]


def perceptron(rows: Array, weights: Mapping[str, Array], name: str) -> Array:
    """Run a `Perceptron` once."""
    return Perceptron(weights, name)(rows)


def _widened(matrix: Array, bias: Array) -> tuple[Array, Array]:
    """With columns of zeros, up to a multiple of `WIDE`."""
    if spare := -len(bias) % WIDE:
        matrix = np.concatenate([matrix, np.zeros((len(matrix), spare), np.float32)], axis=1)
        bias = np.concatenate([bias, np.zeros(spare, np.float32)])
    return matrix, bias


def _product(rows: Array, matrix: Array, bias: Array, floor: float) -> Array:
    count = len(rows)
    out = np.empty((count + PLACES - 1, len(bias)), np.float32)
    if count * matrix.size < _WORTH_SHARING:
        multiply(rows, matrix, bias, floor, out)
    else:
        over_rows(_multiply_sixes, math.ceil(count / PLACES), rows, matrix, bias, floor, out)
    return out[:count]


def _multiply_sixes(
    start: int, stop: int, rows: Array, matrix: Array, bias: Array, floor: float, out: Array
) -> None:
    """Whole sixes of rows, so that no thread writes past its own."""
    multiply(rows[PLACES * start : PLACES * stop], matrix, bias, floor, out[PLACES * start :])


@dataclass(frozen=True, eq=False)
class Sparse:
    """A matrix of `shape` that holds float32 `weights` at int32 `rows` and `columns`."""

    shape: tuple[int, int]
    rows: Array
    columns: Array
    weights: Array

    @classmethod
    def of(cls, shape: tuple[int, int], rows: Array, columns: Array, weights: Array) -> "Sparse":
        return cls(
            shape,
            kernel_array(rows, np.int32),
            kernel_array(columns, np.int32),
            kernel_array(weights, np.float32),
        )

    def transposed(self) -> "Sparse":
        return Sparse((self.shape[1], self.shape[0]), self.columns, self.rows, self.weights)

    def __matmul__(self, values: Array) -> Array:
        if len(values) != self.shape[1] or values.shape[1] % WIDTH:
            raise CutlineError("The values do not fit the matrix.")
        out = np.zeros((self.shape[0], values.shape[1]), np.float32)
        _add_products(self.rows, self.columns, self.weights, kernel_array(values, np.float32), out)
        return out


@jit
def _add_products(rows: Array, columns: Array, weights: Array, values: Array, out: Array) -> None:
    width = values.shape[1]
    for entry in range(len(rows)):
        target, source, weight = rows[entry] * width, columns[entry] * width, splat(weights[entry])
        for at in range(0, width, WIDTH):
            store(out, target + at, load(out, target + at) + weight * load(values, source + at))


@jit
def convolve_rows(
    start: int, stop: int, source: Array, filters: Array, bias: Array, stride: int, out: Array
) -> None:
    inputs, outputs, width = source.shape[2], len(bias), out.shape[1] - SPARE
    line, step = source.shape[1] * inputs, stride * inputs
    for y in range(start, stop):
        for block in range(0, outputs, WIDE):
            for x in range(0, width, PLACES):
                at = y * stride * line + x * step
                places = at, at + step, at + 2 * step, at + 3 * step, at + 4 * step, at + 5 * step
                target = ((y + 1) * out.shape[1] + x + 1) * outputs
                six_products(
                    source, places, 3, line, 3 * inputs, filters, bias, block, 0.0, out, target
                )
        out[y + 1, width + 1 :].fill(0)


@jit
def multiply(rows: Array, matrix: Array, bias: Array, floor: float, out: Array) -> None:
    """`max(rows @ matrix + bias, floor)`, for kernels. The columns are a multiple of `WIDE`, and
    `out` needs five spare rows, since rows are done six at a time."""
    step = rows.shape[1]
    last = (len(rows) - 1) * step
    for row in range(0, len(rows), PLACES):
        at = row * step
        b, c, d = min(at + step, last), min(at + 2 * step, last), min(at + 3 * step, last)
        places = at, b, c, d, min(at + 4 * step, last), min(at + 5 * step, last)
        for block in range(0, len(bias), WIDE):
            six_products(rows, places, 1, 0, step, matrix, bias, block, floor, out, row * len(bias))


@jit(inline=True)
def six_products(
    values: Array,
    places: Any,
    runs: int,
    gap: int,
    length: int,
    matrix: Array,
    bias: Array,
    block: int,
    floor: float,
    out: Array,
    target: int,
) -> None:
    """16 outputs at six places, each from `runs` runs of `length` values that lie `gap` apart."""
    outputs, weight = len(bias), block
    a = b = c = d = e = f = load_wide(bias, block)
    for run in range(runs):
        for index in range(run * gap, run * gap + length):
            weights = load_wide(matrix, weight)
            weight += outputs
            a += weights * splat_wide(values.flat[np.uint64(places[0] + index)])
            b += weights * splat_wide(values.flat[np.uint64(places[1] + index)])
            c += weights * splat_wide(values.flat[np.uint64(places[2] + index)])
            d += weights * splat_wide(values.flat[np.uint64(places[3] + index)])
            e += weights * splat_wide(values.flat[np.uint64(places[4] + index)])
            f += weights * splat_wide(values.flat[np.uint64(places[5] + index)])
    for sums in (a, b, c, d, e, f):
        store(out, target + block, larger(sums, splat_wide(floor)))
        target += outputs
