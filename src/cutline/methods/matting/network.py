"""A small U-shaped network that says where a mask's edge is soft.

It reads `Evidence.features`, at about 11,000 multiplications a cell. `training/matting.py` builds
the same network from the table here, and fits it on program-drawn scenes.
"""

import functools
from pathlib import Path

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.layers import dense
from cutline.kernels.unet.network import Layer, UNet, inside
from cutline.methods.matting.evidence import FEATURE_NAMES

WEIGHT_FILE = Path(__file__).with_name("band.npz")

LAYERS = (
    Layer(len(FEATURE_NAMES), 16),
    Layer(16, 32, stride=2),  # 1/2 of the grid's size
    Layer(32, 32),
    Layer(32, 32, stride=2),  # 1/4
    Layer(32, 32),
    Layer(32, 32, stride=2),  # 1/8
    Layer(32, 32),
    Layer(32, 32),
    Layer(32, 32, skip=4),  # 1/4
    Layer(32, 16, skip=2),  # 1/2
    Layer(16, 16, skip=0),  # 1
)
_COARSEST_STEP = 8


@functools.cache
def _fitted() -> tuple[UNet, Array, Array]:
    """The convolutions, and the matrix and bias of the head."""
    with np.load(WEIGHT_FILE, allow_pickle=False) as entries:
        weights = {name: entries[name].astype(np.float32) for name in entries.files}
    return UNet(LAYERS, weights), weights["head"], weights["head_bias"]


def predict(features: Array) -> tuple[Array, Array]:
    """Each cell's mean alpha, and the chance that it is neither all object nor all backdrop."""
    (network, head, bias), (height, width, _) = _fitted(), features.shape
    # The grid is padded until every scale halves evenly.
    padding = (0, -height % _COARSEST_STEP), (0, -width % _COARSEST_STEP), (0, 0)
    padded = np.pad(features, padding, "edge")
    maps = network.blank_maps(*padded.shape[:2])
    inside(maps[0])[...] = padded
    network.run(maps)
    last = np.concatenate([inside(maps[-1])[:height, :width], features], axis=2)
    logits = dense(last.reshape(height * width, -1), head, bias).T.copy()
    alpha, mixed = (0.5 + 0.5 * np.tanh(logits / 2)).reshape(2, height, width)
    return alpha, mixed
