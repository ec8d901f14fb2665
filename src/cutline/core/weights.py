"""The fitted numbers that ship with the package. `python -m training` rebuilds them."""

import functools
from pathlib import Path

import numpy as np

from cutline.core.arrays import Array, plain

FOLDER = Path(__file__).parents[1] / "weights"


@functools.cache
def load_weights(name: str) -> dict[str, Array]:
    with np.load(FOLDER / f"{name}.npz", allow_pickle=False) as arrays:
        return {key: plain(arrays[key], np.float32) for key in arrays.files}
