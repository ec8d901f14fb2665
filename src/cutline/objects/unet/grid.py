"""The grid of cells that the network works on.

It is fixed to the frame's first pixel, so a cell has the same value in any window that holds it.
"""

import math
from dataclasses import dataclass

import numpy as np

from cutline.kernels.arrays import Array
from cutline.objects.unet.inputs import DIAMETER
from cutline.objects.unet.network import STRIDE

_MOST_ZOOM = 2.0


def zoom_for(size: float) -> float:
    """The cells to a pixel's side, for objects of this diameter in pixels."""
    return min(DIAMETER / size, _MOST_ZOOM)


@dataclass(frozen=True)
class Axis:
    """`pixels` pixels from `origin` on, and the cells that cover them, `zoom` to a pixel."""

    origin: int
    pixels: int
    zoom: float

    @property
    def first(self) -> int:
        return math.floor(self.origin * self.zoom / STRIDE) * STRIDE

    @property
    def cells(self) -> int:
        return math.ceil((self.origin + self.pixels) * self.zoom / STRIDE) * STRIDE - self.first

    def taps(self) -> tuple[Array, Array]:
        """(cells, taps) pixels and weights of a triangle filter that repeats the end pixels."""
        centres = (np.arange(self.first, self.first + self.cells)[:, None] + 0.5) / self.zoom - 0.5
        radius = max(1 / self.zoom, 1)
        pixels = np.floor(centres - radius).astype(int) + 1 + np.arange(math.ceil(2 * radius))
        weights = np.maximum(radius - np.abs(pixels - centres), 0)
        weights /= weights.sum(axis=1, keepdims=True)
        return (pixels - self.origin).clip(0, self.pixels - 1), weights.astype(np.float32)

    def averaged(self, values: Array) -> Array:
        """float32 (cells, n) from (pixels, n)."""
        from scipy import sparse

        pixels, weights = self.taps()
        starts = np.arange(0, pixels.size + 1, pixels.shape[1])
        shape = self.cells, self.pixels
        return sparse.csr_array((weights.ravel(), pixels.ravel(), starts), shape) @ values

    def pixels_at_centres(self) -> Array:
        centres = (np.arange(self.first, self.first + self.cells) + 0.5) / self.zoom
        return (centres.astype(int) - self.origin).clip(0, self.pixels - 1)

    def between(self) -> tuple[Array, Array]:
        """For each pixel, the cell before its centre, and how far it lies towards the next."""
        places = (np.arange(self.origin, self.origin + self.pixels) + 0.5) * self.zoom - 0.5
        places = places.clip(self.first, self.first + self.cells - 1)
        before = np.minimum(places.astype(np.int64), self.first + self.cells - 2)
        return before - self.first, places - before


@dataclass(frozen=True)
class Grid:
    rows: Axis
    columns: Axis

    @classmethod
    def over(cls, shape: tuple[int, ...], size: float, origin: tuple[int, int] = (0, 0)) -> "Grid":
        return cls(*(Axis(origin[axis], shape[axis], zoom_for(size)) for axis in (0, 1)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.cells, self.columns.cells

    def averaged(self, values: Array) -> Array:
        """float32 cells from (H, W) pixels."""
        return np.ascontiguousarray(self.columns.averaged(self.rows.averaged(values).T).T)
