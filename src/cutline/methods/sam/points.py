"""Sum up marked pixels in a few points, since SAM takes points and no strokes."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from cutline.kernels.arrays import Array

_MOST_PIXELS = 1500
_ROUNDS = 2


def thinned(pixels: Array, spacing: float) -> Array:
    """Fewer of the (n, 2) pixels if they are many. A lone click is never lost."""
    if len(pixels) <= _MOST_PIXELS:
        return pixels
    cells = (pixels // (spacing / 4)).astype(np.int64)
    return pixels[np.unique(cells[:, 1] * 2**32 + cells[:, 0], return_index=True)[1]]


def farthest_points(pixels: Array, most: int, spacing: float) -> Array:
    """Up to `most` of the (n, 2) pixels: the most central, and then the ends of the strokes.

    Pixels within `spacing` of a point need no other, so a click with a wide brush is one point.
    """
    if not (len(pixels) and most):
        return pixels[:0]
    chosen = [cdist(pixels.mean(axis=0)[None], pixels).argmin()]
    gaps = cdist(pixels[chosen], pixels)[0]
    while len(chosen) < most and gaps.max() > spacing:
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, cdist(pixels[chosen[-1:]], pixels)[0])
    return pixels[chosen]


def central_points(pixels: Array, most: int, spacing: float) -> Array:
    """As many points, each moved to the middle of its own stretch of the marks by k-means."""
    points = farthest_points(pixels, most, spacing)
    for _ in range(_ROUNDS if len(points) else 0):
        nearest = cdist(pixels, points, "sqeuclidean").argmin(axis=1)
        members = nearest == np.arange(len(points))[:, None]
        middles = members @ pixels / members.sum(axis=1, keepdims=True)
        gaps = np.where(members, cdist(middles, pixels, "sqeuclidean"), np.inf)
        points = pixels[gaps.argmin(axis=1)]
    return points


def count_marks(pixels: Array, spacing: float) -> int:
    """How many separate strokes and clicks the (n, 2) pixels make."""
    cells = (pixels // (spacing / 3)).astype(int)
    marked = np.zeros(cells.max(axis=0, initial=0) + 1, bool)
    marked[tuple(cells.T)] = True
    return ndimage.label(marked, np.ones((3, 3)))[1]


def outline_points(mask: Array) -> Array:
    """The (x, y) of each pixel that differs from the one above it or to its left."""
    on_outline = np.zeros(mask.shape, bool)
    on_outline[1:] = mask[1:] != mask[:-1]
    on_outline[:, 1:] |= mask[:, 1:] != mask[:, :-1]
    return places(np.flatnonzero(on_outline), mask.shape) - 0.25


def places(flat_indices: Array, shape: tuple[int, ...]) -> Array:
    """The (x, y) centres of these pixels."""
    return np.column_stack(np.divmod(flat_indices, shape[1])[::-1]) + 0.5
