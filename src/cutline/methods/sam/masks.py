"""What goes into SAM's decoder and what comes out, in a frame that runs from 0 to 1 both ways."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cutline.kernels.arrays import Array

# The side of the picture that SAM 2 was trained on, in pixels.
FULL_SIDE = 1024
PIXELS_A_TOKEN = 16
LOGITS_A_TOKEN = 4
# Masks are compared on a grid of this many rows and columns.
GRID = 128

NO_POINTS = np.empty((0, 2))


class PointKind(IntEnum):
    """SAM's own numbers for the points of a prompt."""

    OUTSIDE = 0
    INSIDE = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


@dataclass(frozen=True, eq=False)
class Question:
    """One prompt for SAM: (n, 2) points inside and outside as (x, y), and perhaps a (2, 2) box."""

    inside: Array
    outside: Array
    box: Array | None = None

    def points(self) -> tuple[Array, Array]:
        """All the points, a box's corners last, and the `PointKind` of each."""
        kinds = [PointKind.INSIDE] * len(self.inside) + [PointKind.OUTSIDE] * len(self.outside)
        if self.box is None:
            return np.vstack([self.inside, self.outside]), np.array(kinds)
        corners = [PointKind.TOP_LEFT, PointKind.BOTTOM_RIGHT]
        return np.vstack([self.inside, self.outside, self.box]), np.array(kinds + corners)

    def focus(self) -> Array:
        """The first point inside, or else the middle of the box."""
        return self.inside[0] if len(self.inside) else np.mean(self.points()[0][-2:], axis=0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bytes, ...]:
        return tuple(values.tobytes() for values in self.points())


@dataclass(frozen=True, eq=False)
class Masks:
    """Up to four answers to a question: SAM's one best mask, and then its three other readings.

    logits: float32 (n, H, W), positive inside. quality: (n,), the IoU that SAM expects of each.
    rows, columns: (H,) and (W,), where those of `logits` lie. They need not be evenly spaced.
    """

    logits: Array
    quality: Array
    rows: Array
    columns: Array

    def resampled(self, shape: tuple[int, int], which: int | slice = slice(None)) -> Array:
        """The logits on an even grid of this shape, by bilinear interpolation."""
        logits = self.logits[which]
        for axis, size, centres in ((-1, shape[1], self.columns), (-2, shape[0], self.rows)):
            places = np.interp(grid_centres(size), centres, np.arange(len(centres)))
            before = np.minimum(places.astype(int), len(centres) - 2)
            share = (places - before).astype(np.float32)
            low, high = logits.take(before, axis), logits.take(before + 1, axis)
            logits = low + (high - low) * (share if axis == -1 else share[:, None])
        return logits


def grid_centres(size: int) -> Array:
    return (np.arange(size) + 0.5) / size


def on_grid(values: Array) -> Array:
    """(H, W) values at the centres of the grid's cells."""
    return values[np.ix_(*((grid_centres(GRID) * side).astype(int) for side in values.shape))]


def cells_of(points: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The rows and columns, in a grid of this shape, of (x, y) points from 0 to 1."""
    return (points[:, 1] * shape[0]).astype(int), (points[:, 0] * shape[1]).astype(int)


def box_round(mask: Array) -> Array:
    """The (2, 2) corners of a mask from 0 to 1; the whole frame for an empty one."""
    lines = [np.asarray(mask.any(axis=axis)) for axis in (0, 1)]
    spans = [(line.argmax() / len(line), 1 - line[::-1].argmax() / len(line)) for line in lines]
    return np.transpose(spans)
