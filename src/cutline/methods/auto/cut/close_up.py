"""Choose the part of an image in which to cut a small object again, in finer superpixels."""

import numpy as np

from cutline.core.image import Image
from cutline.core.strokes import Box, Strokes
from cutline.kernels.arrays import Array
from cutline.regions.reduction import Reduction

_MARGIN = 0.4
_LEAST_MARGIN = 12
_LARGEST_SHARE = 0.12
_SMALLEST_IMAGE = 128**2


def close_up_box(labels: Array, strokes: Strokes, reduction: Reduction) -> Box | None:
    """The full-size box round all but the leftover class, if that is a small part of the image.

    `labels` are at the reduced size. Boxes snap to a coarse grid, so that most corrections fall
    in the same one.
    """
    wanted = (labels != strokes.leftover_class) & (labels != 0)
    blocks, ids = reduction.marked_blocks(strokes)
    wanted.flat[blocks[ids != strokes.leftover_class]] = True
    corners = [] if strokes.box is None else [*np.reshape(strokes.box, (2, 2)) / reduction.step]
    if wanted.any():
        spans = [np.flatnonzero(wanted.any(axis=axis))[[0, -1]] + [0, 1] for axis in (0, 1)]
        corners += [*np.transpose(spans)]
    size = np.array(reduction.full.shape[::-1])
    if not corners or size.prod() <= _SMALLEST_IMAGE:
        return None
    low, high = np.min(corners, axis=0) * reduction.step, np.max(corners, axis=0) * reduction.step
    margin = max(_MARGIN * np.sqrt((high - low).prod()), _LEAST_MARGIN, 2 * reduction.step)
    # The greatest power of two within the margin.
    grid = 2 ** int(np.log2(margin))
    low = np.maximum((low - margin) // grid * grid, 0).astype(int)
    high = np.minimum(np.ceil((high + margin) / grid) * grid, size).astype(int)
    if (high - low).prod() > _LARGEST_SHARE * size.prod():
        return None
    return int(low[0]), int(low[1]), int(high[0]), int(high[1])


def strokes_within(strokes: Strokes, crop_box: Box, crop: Image) -> Strokes:
    """The marks in the crop, with the leftover class along its frame where the image goes on."""
    x0, y0, x1, y1 = crop_box
    marks = strokes.marks[y0:y1, x0:x1].copy()
    if strokes.box is not None:
        left, top, right, bottom = strokes.box
        return Strokes(marks, (left - x0, top - y0, right - x0, bottom - y0))
    height, width = strokes.marks.shape
    frame = (
        (np.s_[:, 0], x0 > 0),
        (np.s_[0, :], y0 > 0),
        (np.s_[:, -1], x1 < width),
        (np.s_[-1, :], y1 < height),
    )
    for line, image_goes_on in frame:
        if image_goes_on:
            marks[line][(marks[line] == 0) & crop.has_data[line]] = strokes.leftover_class
    return Strokes(marks)
