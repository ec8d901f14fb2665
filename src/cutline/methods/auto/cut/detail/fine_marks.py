"""Tell the marks that lie on something too thin or small for the coarse cut from the others.

The coarse cut would take such a mark to speak for the backdrop round it.
"""

import numpy as np

from cutline.core.regions import Regions
from cutline.core.strokes import OBJECT, Strokes, strokes_at
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.methods.auto.cut.detail.backdrop import (
    View,
    cells_near,
    checked_pixels,
    grid_shape,
    sums_near,
    view_of,
    widest_ridge,
)
from cutline.methods.auto.cut.detail.ridges import (
    Trails,
    ridge_contrasts,
    trails_from,
)
from cutline.methods.auto.cut.detail.surroundings import lies_in_the_open, stands_alone
from cutline.regions.reduction import Reduction

# About how many of a stroke's pixels are tested, and the least for each cell.
_TESTED, _LEAST_A_CELL = 150, 3
# The least contrast of a marked ridge, in thresholds; and of one that stands alone.
_LEAST_CONTRAST, FAINT_CONTRAST = 2.0, 0.7
# A stroke is fine throughout if this share of it is on ridges, and else wherever the second is.
_WHOLE_SHARE, _LOCAL_SHARE = 0.75, 0.55
# So is a very long one with this share on ridges that may be faint, as no texture would give it.
_FAINT_WHOLE_SHARE = 0.85
# A stroke with this share may be a wide brush over one ridge, if it spans this many cells.
_WIDE_BRUSH_SHARE, _LONG_STROKE, _MOST_TRACED = 0.06, 6, 64
# A colour within this share of a mark's contrast from its own may be of the same thing.
_SAME_COLOUR = 0.35
# Ridges are followed from about this many marks, and from at least this many in each cell.
_MOST_STARTS, _STARTS_A_CELL = 3000, 16
_GOLDEN_RATIO = 0.618034


def fine_marks(view: View, strokes: Strokes) -> Array:
    """bool, for each of `strokes.marked`: whether it marks a ridge."""
    fine = np.zeros(len(strokes.marked), bool)
    for class_id in strokes.classes:
        if (own := strokes.ids == class_id).any():
            fine[own] = _on_ridges(view, strokes.marked[own])
    return fine


def _on_ridges(view: View, pixels: Array) -> Array | bool:
    """Judge one class's marks by cells, so that a stroke which only crosses a wire is not fine."""
    shape = grid_shape(view)
    cells, marked = _by_cell(view, pixels)
    marked_near = sums_near(marked.reshape(shape))
    each_stroke = Regions.connected(marked_near > 0).labels.ravel()
    areas = np.bincount(each_stroke, marked).clip(1)
    chances = np.maximum(_TESTED / areas[each_stroke], _LEAST_A_CELL / marked.clip(1))
    tested = _chosen(cells, chances)
    contrasts, tested_cells = ridge_contrasts(view, pixels[tested]), cells[tested]
    if contrasts.max(initial=0) < FAINT_CONTRAST:
        return False
    stands_for = marked / np.bincount(tested_cells, minlength=len(marked)).clip(1)
    hits, faint_hits = (
        np.bincount(tested_cells, contrasts >= least, len(marked)) * stands_for
        for least in (_LEAST_CONTRAST, FAINT_CONTRAST)
    )
    shares, faint_shares = (np.bincount(each_stroke, each) / areas for each in (hits, faint_hits))
    whole, is_strong = shares >= _WHOLE_SHARE, shares >= _WIDE_BRUSH_SHARE
    is_long = np.bincount(each_stroke, marked > 0) >= _LONG_STROKE**2
    whole |= is_long & is_strong & (faint_shares >= _FAINT_WHOLE_SHARE)
    is_faint = faint_shares >= _LOCAL_SHARE
    for stroke in np.flatnonzero(~whole & (is_strong | is_faint))[:_MOST_TRACED]:
        least = FAINT_CONTRAST if is_faint[stroke] else _LEAST_CONTRAST
        starts = tested[(each_stroke[tested_cells] == stroke) & (contrasts >= least)]
        trails, own = trails_from(view, pixels[starts]), each_stroke[cells] == stroke
        if len(trails.y) and lies_in_the_open(view, trails):
            is_covered = is_strong[stroke] and _covers_one_ridge(
                view, pixels[own], cells[own], trails
            )
            whole[stroke] = is_covered or (is_faint[stroke] and stands_alone(view, trails))
    is_local = sums_near(hits.reshape(shape)) >= _LOCAL_SHARE * marked_near
    is_fine = (whole[each_stroke] | is_local.ravel()) & (marked > 0)
    return is_fine[cells] if is_fine.any() else False


def trace_marks(view: View, strokes: Strokes, fine: Array) -> None:
    """Give the ridges under the fine marks to their classes, as far as they go."""
    pixels, ids = strokes.marked[fine], strokes.ids[fine]
    cells, marked = _by_cell(view, pixels)
    starts = _chosen(cells, np.maximum(_MOST_STARTS / len(pixels), _STARTS_A_CELL / marked.clip(1)))
    # The leftover class holds most ridges already, yet must contest them with the other marks.
    classes = np.where(ids == strokes.leftover_class, 0, ids)
    trails = trails_from(view, pixels[starts], classes[starts], from_marks=True)
    view.labels[trails.y, trails.x] = ids[starts[trails.starts]].repeat(trails.areas)


def _by_cell(view: View, pixels: Array) -> tuple[Array, Array]:
    """The cell of each of these rising flat indices, and the count of pixels in each cell."""
    cells, counts = np.empty(len(pixels), np.int32), np.zeros(grid_shape(view), np.int64).ravel()
    _count_by_cell(view, checked_pixels(view, pixels), cells, counts)
    return cells, counts


def _chosen(cells: Array, chances: Array) -> Array:
    """Choose each pixel with its cell's chance. The golden ratio spreads them evenly."""
    chosen = np.empty(len(cells), np.int64)
    return chosen[: _choose(cells, chances, chosen)]


@jit
def _count_by_cell(view: View, pixels: Array, cells: Array, counts: Array) -> None:
    width, y = view.valid.shape[1], 0
    for index in range(len(pixels)):
        while pixels[index] >= (y + 1) * width:
            y += 1
        cells[index] = cell = view.cell_rows[y] + view.cell_columns[pixels[index] - y * width]
        counts[cell] += 1


@jit
def _choose(cells: Array, chances: Array, chosen: Array) -> int:
    count = 0
    for index in range(len(cells)):
        chosen[count], place = index, index * _GOLDEN_RATIO
        count += place - np.floor(place) < chances[cells[index]]
    return count


def _covers_one_ridge(view: View, stroke: Array, cells: Array, trails: Trails) -> bool:
    """Whether a brush that is wider than a ridge ran along it, or a dab covers a whole speck."""
    ridge = trails.largest()
    along = cells_near(view, ridge.y, ridge.x)
    if along.ravel()[cells].mean() < 0.95:
        return False
    if max(np.ptp(axis) for axis in np.divmod(cells, along.shape[1])) >= _LONG_STROKE:
        return True
    return bool(np.isin(ridge.y * view.valid.shape[1] + ridge.x, stroke).mean() > 0.8)


def coarse_strokes(reduction: Reduction, strokes: Strokes, fine: Array) -> Strokes:
    """The strokes without their fine marks.

    A class that is left with no mark gets one on whatever large thing its ridges lead to.
    """
    if not fine.any():
        return strokes
    shape, box, leftover = reduction.full.shape, strokes.box, strokes.leftover_class
    pixels, ids = strokes.marked[~fine], strokes.ids[~fine]
    provided = {leftover, *np.flatnonzero(np.bincount(ids)).tolist(), *([OBJECT] if box else [])}
    for class_id in set(strokes.classes) - provided:
        bodies = _bodies(reduction, strokes.marked[strokes.ids == class_id])
        pixels, ids = np.r_[pixels, bodies], np.r_[ids, np.full(len(bodies), class_id)]
    coarse = strokes_at(shape, pixels, ids, box)
    if not coarse.classes or coarse.leftover_class == leftover:
        return coarse
    # With no background, the highest class takes what is left, and so it must stay marked.
    own = strokes.ids == leftover
    return strokes_at(shape, np.r_[strokes.marked[own], pixels], np.r_[strokes.ids[own], ids], box)


def _bodies(reduction: Reduction, marked: Array) -> Array:
    """A pixel well inside each thick area of the marks' colour that their ridges lead to."""
    image, small, step = reduction.full, reduction.small, reduction.step
    width, span = image.shape[1], 2 * (widest_ridge(image) // step) + 1
    marked = marked[:: len(marked) // _MOST_STARTS + 1]
    colour = np.median(image.scaled.reshape(-1, image.bands)[marked], axis=0).astype(np.float32)
    offsets = small.scaled - colour
    gaps = np.einsum("yxb,yxb->yx", offsets, offsets)
    row, column = np.divmod(marked[len(marked) // 2], width)
    around = gaps[max(row // step - span, 0) :, max(column // step - span, 0) :]
    alike = (gaps < _SAME_COLOUR**2 * np.median(around[: 2 * span, : 2 * span])) & small.has_data
    if np.count_nonzero(alike) < span**2:
        return np.empty(0, np.int64)

    from scipy import ndimage

    if not (cores := ndimage.minimum_filter(alike, span)).any():
        return np.empty(0, np.int64)
    # A core grows back to the whole area, even where that is round.
    thick = ndimage.label(ndimage.maximum_filter(cores, 2 * span + 1) & alike)[0]
    labels = reduction.enlarge(np.where(thick > 0, 1, 2).astype(np.int32) * small.has_data)
    trails = trails_from(view_of(image, labels), marked, 1)
    y, x = trails.y[trails.touching], trails.x[trails.touching]
    met = np.unique(ndimage.maximum_filter(thick, span)[y // step, x // step])
    depth = ndimage.uniform_filter(np.float32(cores), 4 * span) * cores
    deepest = [np.argmax(depth * (thick == area)) for area in met[met > 0]]
    rows, columns = np.divmod(np.array(deepest, np.int64), thick.shape[1])
    bodies = (rows * width + columns)[cores[rows, columns]] * step
    return bodies[image.has_data.ravel()[bodies]]
