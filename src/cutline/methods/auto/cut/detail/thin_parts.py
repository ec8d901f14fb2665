"""Follow thin parts out from what the coarse cut found."""

import functools
from itertools import pairwise

import numpy as np

from cutline.core.strokes import Box, Strokes
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.threads import together
from cutline.methods.auto.cut.detail.backdrop import View, sums_near
from cutline.methods.auto.cut.detail.pockets import clear_pockets
from cutline.methods.auto.cut.detail.ridges import DIRECTIONS, Trails, trails_from

# The least mean contrast of a part, in thresholds: for a short one, and for a long one. A trail
# needs less if it has the colour of the object at its root, or leads back to the object.
_LEAST_IF_RELATED, _LEAST_OTHERWISE = (1.6, 1.15), (4.0, 3.0)
# In widest ridges: a long trail, and one long enough for its leading back to count.
_LONG, _LOOP = 1.5, 4.0
# A trail leads back if it meets the object this far from its root, as a share of its length.
_FAR_END = 0.4
# The same colour is one within this share of the colours' range round the root.
_SAME_COLOUR = 0.15
# How many of a trail's pixels are tested for their colour, and for lying beside a body.
_PROBED = 12
_AROUND = np.argwhere(np.ones((7, 7))) - 3
# In pixels: what one thread scans for the outline, and an outline that is worth two threads.
_PIXELS_A_TASK, _LONG_OUTLINE = 2_000_000, 4000


def add_thin_parts(view: View, strokes: Strokes) -> None:
    """Give each class the ridges that lead from it into the leftover class, and end there.

    Labels that obey the strokes still do so afterwards.
    """
    outline = _outline(view.labels, strokes.leftover_class)
    strands = _add_parts(view, strokes, outline)
    if (cleared := clear_pockets(view, strokes, outline, strands)).any():
        # The coarse outline may have run along the middle of a strand that now lies free.
        outline = _outline(view.labels, strokes.leftover_class)
        y, x = np.divmod(outline, view.labels.shape[1])
        _add_parts(view, strokes, outline[sums_near(cleared)[y // view.widest, x // view.widest]])


def _add_parts(view: View, strokes: Strokes, outline: Array) -> int:
    """Add the parts that leave these pixels, and count the long ones."""
    labels, strands = view.labels, 0
    # A long outline is searched in halves on any number of threads, so that the result is the same.
    halves = np.array_split(outline, 2) if len(outline) > _LONG_OUTLINE else [outline]
    views = view, view._replace(cells=view.cells.copy(), samples=view.samples.copy())
    tasks = [functools.partial(_parts, views[i], strokes, half) for i, half in enumerate(halves)]
    for parts, classes in together(tasks):
        y, x = parts.y, parts.x
        kept = (labels[y, x] == strokes.leftover_class) & _in_box(y, x, strokes.box, 0)
        labels[y[kept], x[kept]] = classes.repeat(parts.areas)[kept]
        strands += int(np.count_nonzero(_lengths(parts) >= _LONG * view.widest))
    return strands


def _parts(view: View, strokes: Strokes, starts: Array) -> tuple[Trails, Array]:
    """The trails from these pixels that are parts, and the class of each."""
    classes = view.labels.ravel()[starts]
    trails = trails_from(view, starts, classes)
    least = np.take(_LEAST_IF_RELATED, _lengths(trails) >= _LONG * view.widest)
    trails = trails.select(_mean_contrasts(trails) >= least)
    if len(trails.firsts):
        trails = trails.select(_are_parts(view, strokes, trails, classes[trails.starts]))
    return trails, classes[trails.starts]


def _lengths(trails: Trails) -> Array:
    """The diagonal of each trail's box."""
    height, width = (
        np.maximum.reduceat(axis, trails.firsts) - np.minimum.reduceat(axis, trails.firsts)
        for axis in (trails.y, trails.x)
    )
    return np.hypot(height, width)


def _mean_contrasts(trails: Trails) -> Array:
    return np.add.reduceat(trails.contrasts, trails.firsts) / trails.areas


def _are_parts(view: View, strokes: Strokes, trails: Trails, classes: Array) -> Array:
    """For each trail, whether it is a part of the object and not a line in the backdrop."""
    labels, widest, (height, width) = view.labels, view.widest, view.labels.shape
    y, x, firsts, areas = trails.y, trails.x, trails.firsts, trails.areas
    lengths, pixel_classes = _lengths(trails), classes.repeat(areas)
    is_long = lengths >= _LONG * widest

    down, across = ((axis - axis[firsts].repeat(areas)).astype(np.float32) for axis in (y, x))
    from_root = np.sqrt(down * down + across * across)
    # A trail may stop just short of the object, as at a ring or a bead of another colour.
    arrives, sampled = trails.touching.copy(), np.s_[::widest]
    arrives[sampled] |= _class_lies_at(
        labels, y[sampled], x[sampled], pixel_classes[sampled], [widest]
    ).any(axis=0)
    leads_back = np.maximum.reduceat(from_root * arrives, firsts) > _FAR_END * lengths
    some = firsts[:, None] + areas[:, None] * np.arange(_PROBED) // _PROBED
    # A blurred strand shows its own colour only where it stands out most.
    purest = np.take_along_axis(some, trails.contrasts[some].argsort(axis=1)[:, _PROBED // 2 :], 1)
    colours = view.scaled[y[purest], x[purest]].mean(axis=1, dtype=np.float32)
    is_alike = _matches_root(view, y[firsts], x[firsts], classes, colours)
    is_related = is_alike | leads_back & (lengths >= _LOOP * widest)
    # A long line close beside a body is more often a highlight or a shadow than a part. A body
    # shows in two neighbouring directions, unlike the rest of a strand whose gap the line fills.
    some = some[is_long]
    towards = _class_lies_at(labels, y[some], x[some], pixel_classes[some], [widest, 2 * widest])
    beside = (towards & np.roll(towards, 1, axis=0)).any(axis=0)
    is_related[is_long] &= beside.mean(axis=1) <= 0.7

    # What bears another class's mark, or leaves the box or the picture, belongs to the backdrop.
    # Only a strand of the object's colour may leave the picture, and only close to the object.
    marks = strokes.marks[y, x]
    is_foreign = (marks != 0) & (marks != pixel_classes) | ~_in_box(y, x, strokes.box, widest)
    on_frame = ~_in_box(y, x, (1, 1, width - 1, height - 1), 0)
    to_frame = np.minimum.reduceat(np.where(on_frame, from_root, np.inf), firsts)
    sampled_areas = np.bincount(labels[::widest, ::widest].ravel(), minlength=classes.max() + 1)
    object_size = widest * np.sqrt(sampled_areas[classes])
    may_be_part = np.isinf(to_frame) | is_alike & (to_frame < object_size)
    may_be_part &= ~np.logical_or.reduceat(is_foreign, firsts)
    stands_out = _mean_contrasts(trails) >= np.take(_LEAST_OTHERWISE, is_long)
    return may_be_part & (is_related | stands_out)


def _class_lies_at(
    labels: Array, y: Array, x: Array, classes: Array, distances: list[int]
) -> Array:
    """For each direction and each pixel, whether its class is at all these distances."""
    offsets = np.multiply.outer(distances, DIRECTIONS)
    found = labels[_moved(y, x, offsets, labels.shape)] == classes
    return np.asarray(found.all(axis=0))


def _moved(y: Array, x: Array, offsets: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Each pixel moved by each of (..., 2) offsets, whose axes come first, within the image."""
    rows = np.add.outer(offsets[..., 0], y).clip(0, shape[0] - 1)
    return rows, np.add.outer(offsets[..., 1], x).clip(0, shape[1] - 1)


def _in_box(y: Array, x: Array, box: Box | None, slack: int) -> Array:
    """For each pixel, whether it is in the box, if there is one."""
    if box is None:
        return np.ones(len(y), bool)
    x0, y0, x1, y1 = box
    return (y >= y0 - slack) & (y < y1 + slack) & (x >= x0 - slack) & (x < x1 + slack)


def _matches_root(view: View, y: Array, x: Array, classes: Array, colours: Array) -> Array:
    """For each trail, whether its class has the trail's colour near its first pixel."""
    around = _moved(y, x, _AROUND * (view.widest // 10 + 1), view.labels.shape)
    differences, labels = view.scaled[around] - colours, view.labels[around]
    gaps = np.einsum("...b,...b", differences, differences)
    nearest = np.where(labels == classes, gaps, np.inf).min(axis=0)
    return nearest < _SAME_COLOUR**2 * (gaps * (labels > 0)).max(axis=0)


def _outline(labels: Array, leftover: int) -> Array:
    """The flat indices of the pixels of other classes that lie next to the leftover."""

    def in_rows(start: int, stop: int) -> Array:
        found = np.empty((stop - start) * labels.shape[1] // 8, np.int64)
        return found[: _find_outline(start, stop, labels, leftover, found)]

    bounds = np.linspace(0, len(labels), labels.size // _PIXELS_A_TASK + 2).astype(int).tolist()
    return np.concatenate(
        together([functools.partial(in_rows, *rows) for rows in pairwise(bounds)])
    )


@jit
def _find_outline(start: int, stop: int, labels: Array, leftover: int, found: Array) -> int:
    (height, width), count = labels.shape, 0
    for y in range(start, stop):
        row, above, below = labels[y], labels[max(y - 1, 0)], labels[min(y + 1, height - 1)]
        # Most stretches hold one label, which a vectorised loop finds out quickly.
        for left in range(0, width, 64):
            differences, right = np.int32(0), min(left + 64, width)
            for x in range(np.uint32(max(left - 1, 0)), np.uint32(min(right + 1, width))):
                differences |= (row[x] ^ row[left]) | (above[x] ^ row[x]) | (below[x] ^ row[x])
            for x in range(left, right if differences else left):
                is_beside = (row[max(x - 1, 0)] == leftover) | (above[x] == leftover)
                is_beside |= (row[min(x + 1, width - 1)] == leftover) | (below[x] == leftover)
                if is_beside and row[x] != leftover and row[x] != 0 and count < len(found):
                    found[count] = y * width + x
                    count += 1
    return count
