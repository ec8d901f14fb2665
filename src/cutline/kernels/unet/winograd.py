"""A 3 × 3 convolution with a quarter of the multiplications: Winograd's F(4 × 4, 3 × 3).

A tile of 6 × 6 inputs and the filter are each taken for a polynomial, and evaluated at 0, 1, -1,
2, -2 and infinity along both axes. There the convolution is one product a point, and interpolating
the 36 products gives 4 × 4 outputs (Lavin and Gray 2016). The rounding of an output depends on its
place in its tile, and not on how the tiles are shared among threads.
"""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.layers import NO_FLOOR, PLACES, SPARE, aligned, six_products
from cutline.kernels.simd import WIDE, WIDTH, larger, load, splat, store

TILE = 4
_SPAN = TILE + 2
_POINTS = _SPAN * _SPAN

# Evaluates a filter's three taps at the six points, with the divisors of the interpolation.
_FILTER_AT_POINTS = np.array(
    [[1, 0, 0], [1, 1, 1], [1, -1, 1], [1, 2, 4], [1, -2, 4], [0, 0, 1]]
) / np.array([[4], [-6], [-6], [24], [24], [1]])


def at_points(filters: Array, bias: Array) -> tuple[Array, Array]:
    """From (3, 3, inputs, outputs) filters: a matrix and a bias for each of the 36 points."""
    both_axes = np.kron(_FILTER_AT_POINTS, _FILTER_AT_POINTS)
    matrices = aligned((_POINTS, *filters.shape[2:]))
    matrices[...] = np.einsum("pt,tio->pio", both_axes, filters.reshape(9, *filters.shape[2:]))
    biases = np.zeros((_POINTS, len(bias)), np.float32)
    # The product at the point (1, 1) goes into every output once.
    biases[_SPAN + 1] = bias
    return matrices, biases


def convolve_tiles(
    start: int, stop: int, source: Array, matrices: Array, biases: Array, out: Array
) -> None:
    """Convolve and rectify these rows of tiles, from one framed map to another.

    Both maps need room for whole tiles, and what the tiles write past the map is left there.
    """
    _, inputs, outputs = matrices.shape
    # Vectors run past the last channel into the next pixel. The products leave that out.
    room = aligned((2, _POINTS * PLACES * max(inputs + -inputs % WIDTH, outputs)))
    halfway = aligned((_POINTS * WIDTH,))
    _convolve_tiles(start, stop, source, matrices, biases, out, room[0], room[1], halfway)


@jit(inline=True)
def _convolve_tiles(
    start: int,
    stop: int,
    source: Array,
    matrices: Array,
    biases: Array,
    out: Array,
    values: Array,
    products: Array,
    halfway: Array,
) -> None:
    """`values` and `products` are (point, tile, channel), for six tiles at a time."""
    _, inputs, outputs = matrices.shape
    columns, step = source.shape[1], inputs + -inputs % WIDTH
    across = (columns - SPARE + TILE - 1) // TILE
    for first in range(start * across, stop * across, PLACES):
        for place in range(PLACES):
            tile = min(first + place, stop * across - 1)
            corner = TILE * (tile // across * columns + tile % across) * inputs
            for channel in range(0, inputs, WIDTH):
                for x in range(_SPAN):
                    at = corner + x * inputs + channel
                    _evaluate(source, at, columns * inputs, halfway, x * WIDTH, _SPAN * WIDTH)
                for y in range(_SPAN):
                    to = (y * _SPAN * PLACES + place) * step + channel
                    _evaluate(halfway, y * _SPAN * WIDTH, WIDTH, values, to, PLACES * step)
        for point in range(_POINTS):
            at, to = point * PLACES * step, point * PLACES * outputs
            places = at, at + step, at + 2 * step, at + 3 * step, at + 4 * step, at + 5 * step
            matrix = matrices[point]
            bias = biases[point]
            for block in range(0, outputs, WIDE):
                six_products(
                    values, places, 1, 0, inputs, matrix, bias, block, NO_FLOOR, products, to
                )
        for place in range(min(PLACES, stop * across - first)):
            tile = first + place
            corner = (TILE * (tile // across * columns + tile % across) + columns + 1) * outputs
            for channel in range(0, outputs, WIDTH):
                for x in range(_SPAN):
                    at, gap = (x * PLACES + place) * outputs + channel, _SPAN * PLACES * outputs
                    _interpolate(products, at, gap, halfway, x * WIDTH, _SPAN * WIDTH, False)
                for y in range(TILE):
                    to = corner + y * columns * outputs + channel
                    _interpolate(halfway, y * _SPAN * WIDTH, WIDTH, out, to, outputs, True)


@jit(inline=True)
def _evaluate(source: Array, at: int, gap: int, out: Array, to: int, out_gap: int) -> None:
    """Six inputs that lie `gap` apart, to their values at the six points."""
    a, b, c = load(source, at), load(source, at + gap), load(source, at + 2 * gap)
    d, e, f = load(source, at + 3 * gap), load(source, at + 4 * gap), load(source, at + 5 * gap)
    two, four = splat(2), splat(4)
    even_at_one, odd_at_one, even_at_two, odd_at_two = e - four * c, d - four * b, e - c, d - b
    store(out, to, even_at_two + four * (a - c))
    store(out, to + out_gap, even_at_one + odd_at_one)
    store(out, to + 2 * out_gap, even_at_one - odd_at_one)
    store(out, to + 3 * out_gap, even_at_two + two * odd_at_two)
    store(out, to + 4 * out_gap, even_at_two - two * odd_at_two)
    store(out, to + 5 * out_gap, f - d - four * odd_at_two)


@jit(inline=True)
def _interpolate(
    source: Array, at: int, gap: int, out: Array, to: int, out_gap: int, rectify: bool
) -> None:
    """The products at the six points, which lie `gap` apart, to four outputs."""
    a, b, c = load(source, at), load(source, at + gap), load(source, at + 2 * gap)
    d, e, f = load(source, at + 3 * gap), load(source, at + 4 * gap), load(source, at + 5 * gap)
    even_at_one, odd_at_one, even_at_two, odd_at_two = b + c, b - c, d + e, d - e
    for output in (
        a + even_at_one + even_at_two,
        odd_at_one + splat(2) * odd_at_two,
        even_at_one + splat(4) * even_at_two,
        odd_at_one + splat(8) * odd_at_two + f,
    ):
        store(out, to, larger(output, splat(0)) if rectify else output)
        to += out_gap
