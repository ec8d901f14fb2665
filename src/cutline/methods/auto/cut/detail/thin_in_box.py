"""A box round nothing but a wire or a speck, in which the coarse cut would find only backdrop."""

import numpy as np

from cutline.core.strokes import Box
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.detail.backdrop import View, cells_near
from cutline.methods.auto.cut.detail.fine_marks import FAINT_CONTRAST
from cutline.methods.auto.cut.detail.ridges import (
    Trails,
    ridge_contrasts,
    trails_from,
)
from cutline.methods.auto.cut.detail.surroundings import stands_alone

# Colours are compared on a lattice of this side, and about this many pixels are tested for ridges.
_LATTICE, _MOST_TESTED = 32, 3000
# As shares of the ridges' contrast: how far the backdrop in the box may be from that round it, and
# how uneven that may be.
_SAME_BACKDROP, _MOST_UNEVEN = 0.12, 0.7
# The most tested pixels that are thick, for each one on a ridge.
_MOST_THICK = 0.1
# Noise may make this many points of the lattice stand out.
_MOST_STRAYS = 2
# The largest ridge spans the box but for this share of each side, or this many widest ridges.
_UNFILLED_SHARE, _UNFILLED_RIDGES = 0.4, 5


def thin_thing_in(view: View, box: Box) -> Trails | None:
    """The ridges in a box, if all else in it is the plain backdrop that lies round it."""
    x0, y0, x1, y1 = box
    if min(x1 - x0, y1 - y0) <= view.widest:  # A ridge may fill such a box, and leave no backdrop.
        trails = _ridges_across(view, box)
        return (
            trails if trails and _spans(view, trails, box) and stands_alone(view, trails) else None
        )
    rows, columns = _spread(y0, y1, _LATTICE), _spread(x0, x1, _LATTICE)
    departures, unevenness = _from_backdrop(view, box, rows, columns)
    contrasts = np.linalg.norm(departures, axis=2)
    standing_out = np.mean(contrasts > unevenness + _SAME_BACKDROP * contrasts.max())
    # The second share is that of the widest ridge, if it were as long as the box's outline.
    if standing_out > min(0.5, 2 * view.widest * (1 / (x1 - x0) + 1 / (y1 - y0))):
        return None
    trails = _ridges_across(view, box)
    if trails is None or _encloses(trails) or not _spans(view, trails.largest(), box):
        return None
    colour = view.scaled[trails.y, trails.x].mean(axis=0)
    contrast = np.linalg.norm(colour - np.median(view.scaled[np.ix_(rows, columns)], axis=(0, 1)))
    near = cells_near(view, trails.y, trails.x)[np.ix_(rows // view.widest, columns // view.widest)]
    strays = np.count_nonzero(contrasts[~near] > max(unevenness, _SAME_BACKDROP * contrast))
    is_plain = unevenness < _MOST_UNEVEN * contrast and strays <= _MOST_STRAYS
    is_same = np.linalg.norm(np.median(departures, axis=(0, 1))) <= _SAME_BACKDROP * contrast
    return trails if is_plain and is_same and stands_alone(view, trails) else None


def _spread(start: int, stop: int, count: int) -> Array:
    count = min(count, stop - start)
    return start + (2 * np.arange(count) + 1) * (stop - start) // (2 * count)


def _from_backdrop(view: View, box: Box, rows: Array, columns: Array) -> tuple[Array, float]:
    """The lattice's colours less an even slope that is fitted to the pixels just outside the box.

    The second result is twice the distance from that slope within which nine in ten of those lie.
    """
    (x0, y0, x1, y1), (height, width) = box, view.valid.shape
    y, x = np.meshgrid(
        [max(y0 - 2, 0), *rows, min(y1 + 1, height - 1)],
        [max(x0 - 2, 0), *columns, min(x1 + 1, width - 1)],
        indexing="ij",
    )
    around, inside = np.ones(y.shape, bool), np.s_[1:-1, 1:-1]
    around[inside] = False
    colours, places = view.scaled[y, x].astype(float), np.dstack([y - y0, x - x0, np.ones(y.shape)])
    departures = colours - places @ np.linalg.lstsq(places[around], colours[around])[0]
    distances = np.sort(np.linalg.norm(departures[around], axis=1))
    return departures[inside], 2 * distances[-len(distances) // 10]


def _ridges_across(view: View, box: Box) -> Trails | None:
    """The clearest ridges on some lines across the box, unless something thick is on those too."""
    (x0, y0, x1, y1), width = box, view.valid.shape[1]
    lines = max(_MOST_TESTED // (x1 - x0 + y1 - y0), 1)
    across = np.add.outer(_spread(y0, y1, lines) * width, np.arange(x0, x1))
    down = np.add.outer(_spread(x0, x1, lines), np.arange(y0, y1) * width)
    pixels = np.concatenate([across.ravel(), down.ravel()])
    contrasts = ridge_contrasts(view, pixels)
    starts = pixels[contrasts >= max(contrasts.max() / 2, FAINT_CONTRAST)]
    if np.count_nonzero(contrasts <= -1) >= _MOST_THICK * len(starts):
        return None
    trails = trails_from(view, starts, from_marks=True)
    return trails if len(trails.y) else None


def _spans(view: View, ridge: Trails, box: Box) -> bool:
    x0, y0, x1, y1 = box
    return all(
        side - np.ptp(axis) <= max(_UNFILLED_SHARE * side, _UNFILLED_RIDGES * view.widest)
        for axis, side in ((ridge.y, y1 - y0), (ridge.x, x1 - x0))
    )


def _encloses(trails: Trails) -> bool:
    """Whether both middle lines cross the ridges twice, as they do the outline of a white cup."""
    return all(
        np.diff(np.sort(along[across == (across.min() + across.max()) // 2])).max(initial=0) > 2
        for along, across in ((trails.x, trails.y), (trails.y, trails.x))
    )
