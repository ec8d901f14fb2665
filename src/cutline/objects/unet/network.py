"""A small U-Net that sees a mask and its image, and says where the separate objects lie.

It was fitted on program-drawn scenes alone, by `python -m training.splitting`.
"""

import functools
import itertools
from pathlib import Path

import numpy as np

from cutline.core.windows import widened
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.layers import SPARE, convolve, dense, framed

WEIGHTS = Path(__file__).parent / "splitting.npz"

# Its outputs: the logits that a cell is in an object and in that object's core, and the direction
# towards the object's middle.
BODY, CORE, DOWN, ACROSS = range(4)
# The sides of its input are multiples of this, and an output sees inputs this many cells away.
STRIDE, REACH = 4, 28

_BLOCK = 512


@functools.cache
def _weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as stored:
        return {name: np.ascontiguousarray(stored[name], np.float32) for name in stored}


def fields_of(inputs: Array) -> Array:
    """float32 (H, W, 4) outputs from (H, W, 3) inputs."""
    weights, (height, width) = _weights(), inputs.shape[:2]
    fields = np.empty((height, width, 4), np.float32)
    for top, left in itertools.product(range(0, height, _BLOCK), range(0, width, _BLOCK)):
        block = slice(top, min(top + _BLOCK, height)), slice(left, min(left + _BLOCK, width))
        wider, inner = widened(block, REACH, (height, width))
        features = _features(inputs[wider])[inner]
        rows = dense(features.reshape(-1, features.shape[2]), weights["head"], weights["head_bias"])
        fields[block] = rows.reshape(*features.shape[:2], 4)
    return fields


def _features(inputs: Array) -> Array:
    weights = _weights()

    def layer(name: str, source: Array, stride: int = 1) -> Array:
        return convolve(source, weights[name], weights[f"{name}_bias"], stride)

    def add_enlarged(name: str, source: Array, target: Array) -> Array:
        rows = _inside(source).reshape(-1, source.shape[2])
        _add_quarters(dense(rows, weights[name], weights[f"{name}_bias"]), target)
        return target

    source = framed(*inputs.shape)
    _inside(source)[...] = inputs
    fine = layer("fine", source)
    middle = layer("middle1", layer("middle0", fine, 2))
    coarse = layer("coarse1", layer("coarse0", middle, 2))
    coarse += layer("coarse3", layer("coarse2", coarse))
    middle = layer("middle2", add_enlarged("to_middle", coarse, middle))
    return _inside(add_enlarged("to_fine", middle, fine))


def _inside(framed_map: Array) -> Array:
    return framed_map[1:-1, 1 : 1 - SPARE]


@jit
def _add_quarters(rows: Array, target: Array) -> None:
    """Add each row's four quarters to 2 × 2 cells of a framed map, and rectify them."""
    height, width, channels = target.shape[0] - 2, target.shape[1] - SPARE, target.shape[2]
    for y in range(height):
        for x in range(width):
            row, cell = rows[y // 2 * (width // 2) + x // 2], target[y + 1, x + 1]
            quarter = row[(y % 2 * 2 + x % 2) * channels :]
            for channel in range(channels):
                cell[channel] = max(cell[channel] + quarter[channel], np.float32(0))
