"""A small U-shaped network that says where people would draw borders.

It works on 2 × 2 blocks of pixels and on three coarser scales, at about 3,800 multiplications a
pixel. `training/edges.py` builds the same network from the tables here, and fits it.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.layers import SPARE
from cutline.kernels.simd import WIDTH, larger, load, smaller, splat, store
from cutline.kernels.threads import over_rows
from cutline.kernels.unet.network import Layer, UNet, inside
from cutline.methods.auto.weight_files import Contents, WeightFile

# The inputs are the scaled L, a and b of each pixel of a block.
FEATURE_NAMES = tuple(
    f"{band}.{pixel}"
    for band in ("l", "a", "b")
    for pixel in ("top_left", "top_right", "bottom_left", "bottom_right")
)
# Lightness then runs from -2 for black to 2 for white, and a and b keep their signs.
LIGHTNESS_SCALE, LIGHTNESS_SHIFT, CHROMA_SCALE = 0.04, 2.0, 0.08

LAYERS = (
    Layer(len(FEATURE_NAMES), 16),  # 1/2 of the image's size
    Layer(16, 16),
    Layer(16, 32, stride=2),  # 1/4
    Layer(32, 32),
    Layer(32, 48, stride=2),  # 1/8
    Layer(48, 48),
    Layer(48, 48, stride=2),  # 1/16
    Layer(48, 48),
    Layer(48, 48),
    Layer(48, 32, skip=5),  # 1/8
    Layer(32, 16, skip=3),  # 1/4
    Layer(16, 16, skip=1),  # 1/2
)
# The last layer's output gives each block a logit for two sides of each of its four pixels.
SIDES_A_BLOCK = 8
# The descriptor is read from this layer's input, which has one value for 4 × 4 pixels.
DESCRIPTOR_LAYER, DESCRIPTOR_STEP, DESCRIPTOR_SIZE = 10, 4, 8
# The layers whose outputs the cut reads, and how many pixels one step of each spans.
CONTEXT_LAYERS = {8: 16, 9: 8}

EDGE_WEIGHTS = WeightFile("edges", FEATURE_NAMES)

_COARSEST_STEP = 16
# Past this, a logit's strength is within rounding of 0 or 1.
_SUREST_LOGIT = 16.0


@dataclass(frozen=True, eq=False)
class Edges:
    """The network's outputs.

    sides: float32 (2, H, W) from 0 to 1: the strength of the border between each pixel and its
        neighbour to the right, and its neighbour below.
    descriptor: float32 (H / 4, W / 4, 8), rounded up; it is alike within one region.
    context: the outputs of `CONTEXT_LAYERS`, as float32 (rows, columns, channels).
    """

    sides: Array
    descriptor: Array
    context: tuple[Array, ...] = ()


def find_edges(colours: Array) -> Edges:
    """Run the network on (H, W, 3) Lab."""
    contents, (height, width, _) = EDGE_WEIGHTS.contents(), colours.shape
    network, weights = _network(contents), contents.weights
    # The image is padded until every scale halves evenly.
    rows, columns = (math.ceil(n / _COARSEST_STEP) * _COARSEST_STEP // 2 for n in (height, width))
    maps = network.blank_maps(rows, columns)
    over_rows(_gather_blocks, rows, kernel_array(colours, np.float32), maps[0])
    network.run(maps)

    outputs, described = maps[1:], LAYERS[DESCRIPTOR_LAYER].skip
    assert described is not None
    sides = np.empty((2, height, width), np.float32)
    cells = math.ceil(height / DESCRIPTOR_STEP), math.ceil(width / DESCRIPTOR_STEP)
    descriptor = np.empty((*cells, DESCRIPTOR_SIZE), np.float32)

    def read_out(start: int, stop: int) -> None:
        head = weights["descriptor"], weights["descriptor_bias"]
        _project(start, outputs[described], *head, descriptor[start:stop])
        # A cell of the descriptor is two blocks high.
        logits = np.empty((2 * (stop - start), columns, SIDES_A_BLOCK), np.float32)
        _project(2 * start, outputs[-1], weights["sides"], weights["sides_bias"], logits)
        _spread_strengths(2 * start, logits, sides)

    over_rows(read_out, len(descriptor))
    return Edges(sides, descriptor, tuple(inside(outputs[i]).copy() for i in CONTEXT_LAYERS))


@functools.lru_cache(1)
def _network(contents: Contents) -> UNet:
    return UNet(LAYERS, contents.weights)


@jit
def _gather_blocks(start: int, stop: int, colours: Array, out: Array) -> None:
    """Scale the colours, and stack each 2 × 2 block as 12 channels. The border is repeated."""
    height, width, _ = colours.shape
    for row in range(start, stop):
        for dy in range(2):
            line, target = colours[min(2 * row + dy, height - 1)], out[row + 1]
            for x in range(np.uint32(2 * (out.shape[1] - SPARE))):
                source = np.uint32(min(x, width - 1))
                column = np.uint32(x // 2 + 1)
                place = np.uint32(2 * dy + x % 2)
                lightness = line[source, 0] * np.float32(LIGHTNESS_SCALE)
                target[column, place] = lightness - np.float32(LIGHTNESS_SHIFT)
                target[column, place + 4] = line[source, 1] * np.float32(CHROMA_SCALE)
                target[column, place + 8] = line[source, 2] * np.float32(CHROMA_SCALE)


@jit
def _project(top: int, values: Array, matrix: Array, bias: Array, out: Array) -> None:
    """A 1 × 1 convolution to eight outputs, of as much of a framed map as fills `out`."""
    rows, columns, _ = out.shape
    for row in range(rows):
        for column in range(columns):
            even, odd, here = load(bias, 0), splat(0.0), values[top + row + 1, column + 1]
            for pair in range(len(here) // 2):
                even += load(matrix, WIDTH * 2 * pair) * splat(here[2 * pair])
                odd += load(matrix, WIDTH * (2 * pair + 1)) * splat(here[2 * pair + 1])
            store(out, WIDTH * (row * columns + column), even + odd)


@jit
def _spread_strengths(top: int, logits: Array, sides: Array) -> None:
    """Each block's eight logits are ordered by (right or below, row, column) of its pixels."""
    _, height, width = sides.shape
    for at in range(0, logits.size, WIDTH):
        store(logits, at, _logistic(load(logits, at)))
    for y in range(2 * top, min(2 * (top + len(logits)), height)):
        for downwards in range(2):
            blocks, first = logits[y // 2 - top], 4 * downwards + 2 * (y % 2)
            line = sides[downwards, y]
            for x in range(width):
                line[x] = blocks[np.uint64(x >> 1), np.uint64(first + (x & 1))]


@jit(inline=True)
def _logistic(logits: Any) -> Any:
    """1 / (1 + exp(-x)) for a vector: the series of exp(-x / 32) - 1, then five doublings."""
    one, two = splat(1), splat(2)
    small = smaller(larger(logits, splat(-_SUREST_LOGIT)), splat(_SUREST_LOGIT)) * splat(-1 / 32)
    less_one = splat(0)
    for power in range(7, 0, -1):
        term = small * splat(1 / power)
        less_one = term + term * less_one
    for _ in range(5):
        less_one *= less_one + two
    return one / (less_one + two)
