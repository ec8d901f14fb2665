"""Measure the backdrop round a pixel at full resolution, only where it is asked for.

A pixel's contrast is the root mean square, over the bands, of its distance from the backdrop's
colour. The kernels compare gaps, which are the sums of those squares.
"""

from typing import Any, NamedTuple

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.scaling import TOP
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, below, load, splat, store, total

# The widest ridge, as a share of the root of the image's area: half a superpixel of the cut.
_WIDEST, _LEAST_WIDEST = 1 / 70, 4
# A backdrop is measured once for each square cell of that width, on a spiral of pixels round it.
_SAMPLES, _LEAST_SAMPLES, _SPIRAL_RADIUS = 5 * WIDTH, 8, 2.0
# A pixel surely stands out if its contrast passes the threshold: this many times the samples'
# median contrast, and no less than the second number, which is a share of the range.
_SPREADS, _LEAST_CONTRAST = 4.0, 0.05
# A cell's row holds the class that it was measured for, its threshold as a gap, and its colour.
_FOR_CLASS, THRESHOLD, COLOUR = range(3)
# The rows of `View.samples`: 1 for each sample that was found, its gap, its weight, and its bands.
_FOUND, _GAPS, _WEIGHTS, _BANDS = (row * _SAMPLES for row in range(4))

# Kernels pass NumPy integers, since each literal one would compile its callee once more.
Index = int | np.int64


class View(NamedTuple):
    """What the kernels share.

    labels: empty if there are none yet.
    cells: two rows a cell. The first is measured on all pixels, the second without one class's.
    cell_rows, cell_columns: for each row and column of pixels, what it adds to its cell's index.
    """

    scaled: Array
    valid: Array
    labels: Array
    widest: int
    cells: Array
    cell_rows: Array
    cell_columns: Array
    spiral: Array
    samples: Array


def view_of(image: Image, labels: Array | None = None) -> View:
    """Labels are C-ordered int32, and 0 on no-data. The view sees later changes to them."""
    if labels is not None and labels.shape != image.shape:
        raise CutlineError("Expected a label for each pixel.")
    widest, (height, width) = widest_ridge(image), image.shape
    rows, columns = height // widest + 1, width // widest + 1
    return View(
        image.scaled,
        kernel_array(image.has_data, bool),
        np.zeros((0, 0), np.int32) if labels is None else labels,
        widest,
        np.full((2 * rows * columns, COLOUR + image.bands), -1, np.float32),
        np.arange(height) // widest * columns,
        np.arange(width) // widest,
        spiral(_SAMPLES, widest),
        np.zeros(_BANDS + image.bands * _SAMPLES, np.float32),
    )


def widest_ridge(image: Image) -> int:
    """In pixels."""
    return max(round(_WIDEST * np.sqrt(image.shape[0] * image.shape[1])), _LEAST_WIDEST)


def grid_shape(view: View) -> tuple[int, int]:
    """The rows and columns of cells."""
    return view.valid.shape[0] // view.widest + 1, view.valid.shape[1] // view.widest + 1


def cells_near(view: View, y: Array, x: Array) -> Array:
    """bool, on the grid: the cells that hold these pixels, and their neighbours."""
    holding = np.zeros(grid_shape(view), bool)
    holding[y // view.widest, x // view.widest] = True
    return sums_near(holding)


def sums_near(values: Array) -> Array:
    """Each value plus those of all its neighbours. For bool, whether any of them is true."""
    for _ in range(values.ndim):
        sums = values.copy()
        sums[1:] += values[:-1]
        sums[:-1] += values[1:]
        values = sums.transpose(*range(1, sums.ndim), 0)
    return values


def spiral(count: int, widest: int) -> Array:
    """(count, 2) offsets that are spread evenly over the surroundings of a ridge."""
    turns = np.arange(count) * np.pi * (3 - np.sqrt(5))
    radii = np.sqrt(0.01 + 0.99 * np.arange(count) / (count - 1)) * _SPIRAL_RADIUS * widest
    return np.rint(radii[:, None] * np.column_stack([np.sin(turns), np.cos(turns)])).astype(int)


def checked_pixels(view: View, pixels: Array) -> Array:
    if len(pixels) and not 0 <= pixels.min() <= pixels.max() < view.valid.size:
        raise CutlineError("Expected pixels of the image.")
    return kernel_array(pixels, np.int64)


@jit(inline=True)
def is_free(view: View, class_id: Index, y: Index, x: Index) -> bool:
    """Whether there is a pixel with data here, which the class does not have."""
    valid, labels = view.valid, view.labels
    if np.uint64(y) >= np.uint64(valid.shape[0]) or np.uint64(x) >= np.uint64(valid.shape[1]):
        return False
    if len(labels) == 0:
        return valid[np.uint64(y), np.uint64(x)]
    label = labels[np.uint64(y), np.uint64(x)]
    return (label != class_id) & (label != 0)


@jit(inline=True)
def gap_at(view: View, cell: Index, y: Index, x: Index) -> Any:
    gap = np.float32(0)
    for band in range(np.uint64(view.scaled.shape[2])):
        value = np.float32(view.scaled[np.uint64(y), np.uint64(x), band])
        difference = value - view.cells[np.uint64(cell), np.uint64(COLOUR + band)]
        gap += difference * difference
    return gap


@jit(inline=True)
def cell_at(view: View, class_id: Index, y: Index, x: Index) -> Any:
    """The row of a pixel's cell, measured without the pixels of this class, if that is above 0."""
    cell = 2 * (view.cell_rows[np.uint64(y)] + view.cell_columns[np.uint64(x)]) + (class_id > 0)
    if view.cells[np.uint64(cell), _FOR_CLASS] != class_id:
        _measure_backdrop(view, class_id, y, x, cell)
    return cell


@jit
def _measure_backdrop(view: View, class_id: Index, y: Index, x: Index, cell: Index) -> None:
    """Fill a cell with the commonest colour round it, and the gap that stands out there."""
    cells, samples, widest, bands = view.cells, view.samples, view.widest, view.scaled.shape[2]
    y, x, count = y - y % widest + widest // 2, x - x % widest + widest // 2, 0
    for index in range(_SAMPLES):
        v, u = y + view.spiral[index, 0], x + view.spiral[index, 1]
        found = is_free(view, class_id, v, u)
        samples[_FOUND + index], samples[_GAPS + index], count = found, 0, count + found
        for band in range(bands * found):
            samples[_BANDS + band * _SAMPLES + index] = view.scaled[v, u, band]
    cells[cell, _FOR_CLASS], cells[cell, THRESHOLD] = class_id, np.inf
    if count < _LEAST_SAMPLES:
        return
    # Means that weigh each sample by its nearness to the last mean move quickly to the mode.
    zero, softening = splat(0.0), splat(bands * (0.02 * TOP) ** 2)
    for _ in range(4):
        weights = zero
        for at in range(0, _SAMPLES, WIDTH):
            weight = load(samples, _FOUND + at) / (load(samples, _GAPS + at) + softening)
            store(samples, _WEIGHTS + at, weight)
            store(samples, _GAPS + at, zero)
            weights += weight
        for band in range(bands):
            first, sums = _BANDS + band * _SAMPLES, zero
            for at in range(0, _SAMPLES, WIDTH):
                sums += load(samples, _WEIGHTS + at) * load(samples, first + at)
            cells[cell, COLOUR + band] = mean = total(sums) / total(weights)
            for at in range(0, _SAMPLES, WIDTH):
                difference = load(samples, first + at) - splat(mean)
                store(samples, _GAPS + at, load(samples, _GAPS + at) + difference * difference)
    median = np.float32(0)
    for index in range(_SAMPLES):
        gap, nearer = samples[_GAPS + index] * samples[_FOUND + index], zero
        for at in range(0, _SAMPLES, WIDTH):
            nearer += load(samples, _FOUND + at) * below(load(samples, _GAPS + at), splat(gap))
        median = max(median, gap * (2 * total(nearer) < count))
    cells[cell, THRESHOLD] = max(_SPREADS**2 * median, bands * (_LEAST_CONTRAST * TOP) ** 2)
