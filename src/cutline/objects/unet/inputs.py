"""What the network is shown: the mask, the image's local contrast, and where there is data."""

import numpy as np

from cutline.kernels.arrays import Array

# The network works on a grid on which a typical object is this many cells across.
DIAMETER = 14
INPUTS = "mask", "contrast", "data"

_BLUR_STEPS = 1, 2, 4, 8, 8
CONTRAST_REACH = sum(_BLUR_STEPS)
# In units of the taught contrast. It keeps the noise of an empty field from being blown up.
_LEAST_SPREAD = np.float32(0.08)
_MOST_CONTRAST = 4


def network_inputs(mask: Array, shade: Array, data: Array) -> Array:
    """float32 (H, W, 3) from a plane of cells.

    mask, data: the shares of each cell that are in the mask, and that hold data.
    shade: the image where it holds data, from about 0 on the ground to about 1 on objects, times
        `data`. Only its local contrast is used, so neither exposure nor ground matters.
    """
    own = shade / np.maximum(data, np.float32(1e-6))
    weight = np.maximum(blurred(data), np.float32(1e-6))
    mean, mean_square = blurred(shade) / weight, blurred(shade * own) / weight
    spread = np.sqrt(np.maximum(mean_square - mean * mean, 0) + _LEAST_SPREAD**2)
    contrast = np.clip((own - mean) / spread, -_MOST_CONTRAST, _MOST_CONTRAST)
    return np.stack([mask, contrast * data, data], axis=-1)


def blurred(values: Array, steps: tuple[int, ...] = _BLUR_STEPS) -> Array:
    """Taps of (1, 2, 1) / 4 at each step along every axis, with zeros past the edge."""
    for axis in range(values.ndim):
        values = values.swapaxes(0, axis)
        for step in steps:
            sums = values + values
            sums[step:] += values[:-step]
            sums[:-step] += values[step:]
            values = sums
        values = values.swapaxes(0, axis)
    return values * np.float32(0.25 ** (len(steps) * values.ndim))
