"""Turn polygons and boxes into pixels. Coordinates are those of pixel corners."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.patch import Patch
from cutline.core.spans import NO_SPANS, Spans, counted_from
from cutline.kernels.arrays import Array

NOTHING = Patch(0, 0, np.zeros((0, 0), bool))


def filled(rings: Sequence[ArrayLike], shape: tuple[int, int]) -> Patch:
    return inside_of(rings, shape).patch()


def inside_of(rings: Sequence[ArrayLike], shape: tuple[int, int]) -> Spans:
    """The pixels whose centres lie inside an odd number of these rings of (x, y) corners.

    So a ring inside another is a hole, and a bridge that is walked both ways leaves no trace.
    """
    corners = [np.reshape(np.asarray(ring, float), (-1, 2)) - 0.5 for ring in rings]
    if not sum(map(len, corners)):
        return NO_SPANS
    starts = np.concatenate(corners)
    ends = np.concatenate([np.roll(ring, 1, axis=0) for ring in corners])
    bounds = np.ceil([starts.min(axis=0), starts.max(axis=0)]).clip(0, shape[::-1])
    (left, top), (right, bottom) = bounds.astype(int).tolist()
    first_rows, stop_rows = np.ceil(np.sort([starts[:, 1], ends[:, 1]], axis=0)).clip(top, bottom)
    counts = (stop_rows - first_rows).astype(int)
    # One item for each crossing of an edge with a row of pixel centres.
    edges = np.repeat(np.arange(len(starts)), counts)
    rows = counted_from(first_rows.astype(int), counts)
    (x0, y0), (x1, y1) = starts[edges].T, ends[edges].T
    columns = np.ceil(x0 + (rows - y0) * (x1 - x0) / (y1 - y0)).clip(left, right)
    return Spans.toggled_at(rows, columns.astype(int))


def filled_box(corners: ArrayLike, shape: tuple[int, int]) -> Patch:
    """The rectangle between two opposite (x, y) corners, which is at least a pixel wide."""
    low, high = np.sort(np.reshape(corners, (2, 2)), axis=0)
    if (low == high).any():
        return NOTHING
    first, stop = np.floor(low + 0.5), np.floor(high + 0.5)
    first = np.where(first == stop, np.floor((low + high) / 2), first)
    bounds = np.clip([first, np.maximum(stop, first + 1)], 0, shape[::-1])
    (left, top), (right, bottom) = bounds.astype(int).tolist()
    return Patch(left, top, np.ones((bottom - top, right - left), bool))


def filled_circle(centre: ArrayLike, radius: float, shape: tuple[int, int]) -> Patch:
    x, y = np.asarray(centre, float)
    box = filled_box([x - radius, y - radius, x + radius, y + radius], shape)
    rows, columns = np.ogrid[box.window]
    return trimmed(box.x, box.y, np.hypot(columns + 0.5 - x, rows + 0.5 - y) <= radius)


def trimmed(x: int, y: int, mask: Array) -> Patch:
    """The smallest patch that holds a mask whose first pixel lies at (x, y)."""
    tight = Patch.of(mask)
    return Patch(x + tight.x, y + tight.y, tight.mask) if tight.mask.size else NOTHING


def union(patches: Sequence[Patch]) -> Patch:
    patches = [patch for patch in patches if patch.mask.size]
    if len(patches) <= 1:
        return patches[0] if patches else NOTHING
    boxes = np.array([patch.box for patch in patches])
    left, top = boxes[:, :2].min(axis=0).tolist()
    right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(axis=0).tolist()
    mask = np.zeros((bottom - top, right - left), bool)
    for patch in patches:
        Patch(patch.x - left, patch.y - top, patch.mask).paint(mask, True)
    return Patch(left, top, mask)


def seen_in(patch: Patch, box: tuple[int, int, int, int]) -> Array:
    """bool: the part of a patch that lies in the box (x, y, width, height), at the box's size."""
    x, y, width, height = box
    rows, columns = patch.window
    top, left = max(rows.start, y), max(columns.start, x)
    bottom, right = min(rows.stop, y + height), min(columns.stop, x + width)
    part = np.zeros((height, width), bool)
    if top < bottom and left < right:
        part[top - y : bottom - y, left - x : right - x] = patch.mask[
            top - patch.y : bottom - patch.y, left - patch.x : right - patch.x
        ]
    return part
