"""The layers that the fitted networks need: a 3 × 3 convolution, and dense and sparse products.

All add in a fixed order. A library's matrix product does not promise that, and results must not
depend on the number of threads.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Array, plain
from cutline.core.errors import CutlineError
from cutline.core.jit import jit
from cutline.core.lanes import WIDTH, larger, load, splat, store
from cutline.core.threads import over_rows

BLOCK = 2 * WIDTH

_NO_FLOOR = -3e38


def framed(height: int, width: int, channels: int) -> Array:
    """Room for a map with a frame of zeros, and spare columns to round rows up to four pixels."""
    values = np.empty((height + 2, width + 10, channels), np.float32)
    values[0] = values[-1] = values[:, 0] = values[:, width + 1 :] = 0
    return values


def convolve(source: Array, filters: Array, bias: Array, stride: int) -> Array:
    """A 3 × 3 convolution and rectifier from one `framed` map to a new one.

    `filters` is (3, 3, inputs, outputs), the outputs being a multiple of 16.
    """
    if filters.shape != (3, 3, source.shape[2], len(bias)) or len(bias) % BLOCK:
        raise CutlineError("The filters do not fit the map.")
    height, width = (source.shape[0] - 2) // stride, (source.shape[1] - 10) // stride
    out = framed(height, width, len(bias))
    over_rows(_convolve_rows, height, source, filters, bias, stride, out)
    return out


def dense(rows: Array, matrix: Array, bias: Array, rectify: bool = False) -> Array:
    """float32 `rows @ matrix + bias`."""
    count, outputs = len(rows), len(bias)
    if rows.ndim != 2 or matrix.shape != (rows.shape[1], outputs):
        raise CutlineError("The matrix does not fit the rows.")
    if spare := -outputs % BLOCK:
        matrix = np.concatenate([matrix, np.zeros((len(matrix), spare), np.float32)], axis=1)
        bias = np.concatenate([bias, np.zeros(spare, np.float32)])
    out = np.empty((count + 3, len(bias)), np.float32)
    _dense(plain(rows, np.float32), matrix, bias, 0.0 if rectify else _NO_FLOOR, out)
    return out[:count, :outputs]


def perceptron(rows: Array, weights: Mapping[str, Array], name: str) -> Array:
    """Run the layers `name`0, `name`1 and so on, with rectifiers between them."""
    index = 0
    while (layer := f"{name}{index}") in weights:
        index += 1
        rows = dense(rows, weights[layer], weights[f"{layer}_bias"], f"{name}{index}" in weights)
    return rows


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
            shape, plain(rows, np.int32), plain(columns, np.int32), plain(weights, np.float32)
        )

    def transposed(self) -> "Sparse":
        return Sparse((self.shape[1], self.shape[0]), self.columns, self.rows, self.weights)

    def __matmul__(self, values: Array) -> Array:
        if len(values) != self.shape[1] or values.shape[1] % WIDTH:
            raise CutlineError("The values do not fit the matrix.")
        out = np.zeros((self.shape[0], values.shape[1]), np.float32)
        _add_products(self.rows, self.columns, self.weights, plain(values, np.float32), out)
        return out


@jit
def _add_products(rows: Array, columns: Array, weights: Array, values: Array, out: Array) -> None:
    width = values.shape[1]
    for entry in range(len(rows)):
        target, source, weight = rows[entry] * width, columns[entry] * width, splat(weights[entry])
        for at in range(0, width, WIDTH):
            store(out, target + at, load(out, target + at) + weight * load(values, source + at))


@jit
def _convolve_rows(
    start: int, stop: int, source: Array, filters: Array, bias: Array, stride: int, out: Array
) -> None:
    inputs, outputs, width = source.shape[2], len(bias), out.shape[1] - 10
    values, line, step = source.reshape(-1), source.shape[1] * inputs, stride * inputs
    for y in range(start, stop):
        for block in range(0, outputs, BLOCK):
            for x in range(0, width, 4):
                first = y * stride * line + x * step
                places = first, first + step, first + 2 * step, first + 3 * step
                target = ((y + 1) * out.shape[1] + x + 1) * outputs
                _tile(values, places, 3, line, 3 * inputs, filters, bias, block, 0.0, out, target)
        out[y + 1, width + 1 :].fill(0)


@jit
def _dense(rows: Array, matrix: Array, bias: Array, floor: float, out: Array) -> None:
    values, inputs, last = rows.reshape(-1), rows.shape[1], len(rows) - 1
    for row in range(0, len(rows), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        places = row * inputs, second * inputs, third * inputs, fourth * inputs
        for block in range(0, len(bias), BLOCK):
            _tile(values, places, 1, 0, inputs, matrix, bias, block, floor, out, row * len(bias))


@jit(inline=True)
def _tile(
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
    """16 outputs at four places, each from `runs` runs of `length` values that lie `gap` apart."""
    outputs, weight = len(bias), block
    a0 = b0 = c0 = d0 = load(bias, block)
    a1 = b1 = c1 = d1 = load(bias, block + WIDTH)
    for run in range(runs):
        for index in range(run * gap, run * gap + length):
            low, high = load(matrix, weight), load(matrix, weight + WIDTH)
            weight += outputs
            a, b = (
                splat(values[np.uint64(places[0] + index)]),
                splat(values[np.uint64(places[1] + index)]),
            )
            c, d = (
                splat(values[np.uint64(places[2] + index)]),
                splat(values[np.uint64(places[3] + index)]),
            )
            a0, a1, b0, b1 = a0 + a * low, a1 + a * high, b0 + b * low, b1 + b * high
            c0, c1, d0, d1 = c0 + c * low, c1 + c * high, d0 + d * low, d1 + d * high
    least = splat(floor)
    for low, high in ((a0, a1), (b0, b1), (c0, c1), (d0, d1)):
        store(out, target + block, larger(low, least))
        store(out, target + block + WIDTH, larger(high, least))
        target += outputs
