"""Sums over superpixels and their borders. Being sums, they add up when regions merge.

The unit of length is the root of the image's area, so areas are shares of the image and nothing
depends on its size. Positions are measured from the image's centre, x to the right and y down.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.graph import add_rows, contracted_edges
from cutline.core.regions import Regions
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, load, store
from cutline.kernels.threads import together
from cutline.methods.auto.edge_network import DESCRIPTOR_SIZE, DESCRIPTOR_STEP, Edges
from cutline.solvers.rounds import Clusters

# The columns of a region's row; divided by AREA, a column is a mean over the region's pixels.
# The unused columns let each group start a SIMD vector.
AREA = 0
X, Y = 1, 2
RADIUS_SQUARES = 3  # x² + y²
FRAME = 4  # not a mean: the length of the image's frame that the region touches
STRENGTH = 5  # the edge strength to the right plus that below
GRADIENT = 6  # the step in L to the right plus that below, both without sign
COLOUR = 8  # three columns: L, a, b
LIGHTNESS_SQUARES = 11  # L²
CHROMA_SQUARES = 12  # a² + b²
DESCRIPTOR = 16  # the edge network's descriptor
HISTOGRAMS = DESCRIPTOR + DESCRIPTOR_SIZE  # of L, a, b and the gradient, one after another
HISTOGRAM_COUNT, BINS = 4, 16
COLUMNS = HISTOGRAMS + HISTOGRAM_COUNT * BINS

# The columns of a border's row; divided by BORDER_LENGTH, a column is a mean along the border.
BORDER_LENGTH = 0
BORDER_STRENGTH = 1  # the edge strength, from 0 to 1
BORDER_STRENGTH_ROOT = 2
BORDER_STRENGTH_SQUARE = 3
BORDER_RIDGE = 4  # the highest edge strength within a pixel, across the border
BORDER_STEP = 5  # the Lab distance between the two pixels across it
_BORDER_COLUMNS = 6


def superpixel_sums(superpixels: Regions, colours: Array, edges: Edges) -> Clusters:
    """A float32 row of sums for each superpixel, and one for each border between two."""
    labels, count = superpixels.labels, superpixels.count
    colours, descriptor = (kernel_array(v, np.float32) for v in (colours, edges.descriptor))
    if colours.shape != (*labels.shape, 3) or edges.sides.shape != (2, *labels.shape):
        raise CutlineError("The regions, colours and edges must be of one size.")

    def borders() -> tuple[Array, Array, Array]:
        tails, heads, side_rows = _border_sides(labels, colours, edges.sides)
        each_alone = np.arange(count, dtype=np.int32)
        tails, heads, border_of = contracted_edges(tails, heads, each_alone, count)
        return tails, heads, add_rows(side_rows, border_of, len(tails))

    tasks: list[Callable[[], Any]] = [
        functools.partial(_region_sums, labels, count, colours, edges.sides, descriptor),
        borders,
    ]
    region_sums, (tails, heads, border_sums) = together(tasks)
    return Clusters(tails, heads, region_sums, border_sums)


@jit(inline=True)
def _chroma_bin(value: float) -> np.uint32:
    """Bins are narrow near grey, where most colours lie."""
    return np.uint32(np.float32(8) + np.float32(7.99) * value / (abs(value) + np.float32(16)))


def _region_sums(
    labels: Array, count: int, colours: Array, sides: Array, descriptor: Array
) -> Array:
    width, unit = labels.shape[1], np.float32(1 / np.sqrt(labels.size))
    sums = np.zeros((count + 1, COLUMNS), np.float32)
    room = np.zeros((width, DESCRIPTOR), np.float32), np.empty((HISTOGRAM_COUNT, width), np.uint32)
    _add_pixels(labels, colours, sides, descriptor, unit, sums, *room)
    sums *= unit * unit
    on_frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    sums[:, FRAME] = np.bincount(on_frame, minlength=count + 1) * unit
    return sums[1:]


@jit(fastmath=True)
def _add_pixels(
    labels: Array,
    colours: Array,
    sides: Array,
    descriptor: Array,
    unit: np.float32,
    sums: Array,
    pixel: Array,
    bins: Array,
) -> None:
    """For one row of the image, `pixel` is what each adds to the columns before the descriptor."""
    height, width = labels.shape
    for y in range(height):
        row, line, below = labels[y], colours[y], colours[min(y + 1, height - 1)]
        from_centre_y = np.float32(y - (height - 1) / 2) * unit
        for x in range(np.uint32(width)):
            lightness, a, b = line[x, 0], line[x, 1], line[x, 2]
            across = abs(line[np.uint32(min(x + 1, width - 1)), 0] - lightness)
            down = abs(below[x, 0] - lightness)
            gradient, from_centre_x = across + down, np.float32(x - (width - 1) / 2) * unit
            pixel[x, AREA], pixel[x, X], pixel[x, Y] = 1, from_centre_x, from_centre_y
            pixel[x, RADIUS_SQUARES] = from_centre_x * from_centre_x + from_centre_y * from_centre_y
            pixel[x, STRENGTH], pixel[x, GRADIENT] = sides[0, y, x] + sides[1, y, x], gradient
            pixel[x, COLOUR], pixel[x, COLOUR + 1], pixel[x, COLOUR + 2] = lightness, a, b
            pixel[x, LIGHTNESS_SQUARES], pixel[x, CHROMA_SQUARES] = (
                lightness * lightness,
                a * a + b * b,
            )
            bins[0, x] = np.uint32(min(max(lightness * np.float32(0.16), 0), BINS - 1))
            bins[1, x], bins[2, x] = _chroma_bin(a), _chroma_bin(b)
            # Eight bins of size, each split by the gradient's main direction.
            size_bin = np.uint32(np.float32(7.99) * gradient / (gradient + np.float32(6)))
            bins[3, x] = 2 * size_bin + (across > down)
        start = y // DESCRIPTOR_STEP * descriptor.shape[1]
        for x in range(np.uint32(width)):
            region = np.uint32(row[x])
            at = np.int64(region) * COLUMNS
            store(sums, at, load(sums, at) + load(pixel, DESCRIPTOR * x))
            store(sums, at + WIDTH, load(sums, at + WIDTH) + load(pixel, DESCRIPTOR * x + WIDTH))
            own = load(descriptor, DESCRIPTOR_SIZE * (start + x // DESCRIPTOR_STEP))
            store(sums, at + DESCRIPTOR, load(sums, at + DESCRIPTOR) + own)
            for kind in range(HISTOGRAM_COUNT):
                sums[region, np.uint32(HISTOGRAMS + kind * BINS + bins[kind, x])] += np.float32(1)


@jit
def _border_sides(labels: Array, colours: Array, sides: Array) -> tuple[Array, Array, Array]:
    """The two regions and the row of sums for each pixel side that lies on a border."""
    height, width = labels.shape
    places, found = np.empty(2 * labels.size + 1, np.int32), np.uint64(0)
    for downwards in range(2):
        for y in range(height - downwards):
            row, others = labels[y], labels[y + downwards, 1 - downwards :]
            for x in range(len(others)):
                places[found] = 2 * (y * width + x) + downwards
                found += np.uint64((row[x] != others[x]) & (min(row[x], others[x]) > 0))
    tails, heads = np.empty(found, np.int32), np.empty(found, np.int32)
    rows, unit = (
        np.empty((found, _BORDER_COLUMNS), np.float32),
        np.float32(1 / np.sqrt(height * width)),
    )
    for index in range(found):
        downwards, (y, x) = places[index] & 1, divmod(places[index] >> 1, width)
        other_y, other_x = y + downwards, x + 1 - downwards
        tails[index], heads[index] = labels[y, x] - 1, labels[other_y, other_x] - 1
        strength, step = sides[downwards, y, x], np.float32(0)
        # The border may lie a pixel off the ridge that the network found.
        beside = max(
            sides[downwards, other_y, other_x],
            sides[downwards, max(y - downwards, 0), max(x - 1 + downwards, 0)],
        )
        for band in range(3):
            step += (colours[y, x, band] - colours[other_y, other_x, band]) ** 2
        row = rows[index]
        row[BORDER_LENGTH] = unit
        row[BORDER_STRENGTH] = unit * strength
        row[BORDER_STRENGTH_ROOT] = unit * np.sqrt(strength)
        row[BORDER_STRENGTH_SQUARE] = unit * strength**2
        row[BORDER_RIDGE] = unit * max(strength, beside)
        row[BORDER_STEP] = unit * np.sqrt(step)
    return tails, heads, rows
