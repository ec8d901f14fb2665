"""An object's outline as polygons: exact, or with few enough corners to edit."""

import numpy as np
import shapely

from cutline.core.patch import Patch
from cutline.core.spans import Spans
from cutline.io.outlines import patch_polygons, solid_rings
from cutline.kernels.arrays import Array

# Smoothing the stairs moves the outline by up to half a pixel, so the two together stay within one.
_TOLERANCE = 0.49
# A small or thin object gets a tolerance of this share of its area over its perimeter, since a
# chord always cuts a round outline on the inside, and would make it too small.
_TOLERANCE_PER_THICKNESS = 0.05
_NUDGE = 0.01


def outline(mask: Patch | Spans, exact: bool) -> Array:
    """A valid Shapely polygon, holes and all, for each separate part."""
    parts = patch_polygons(mask) if isinstance(mask, Patch) else _span_polygons(mask)
    if exact:
        return parts
    rings, owners = shapely.get_rings(parts, return_index=True)
    lines = shapely.multilinestrings([shapely.LineString(_smoothed(ring)) for ring in rings])
    thickness = shapely.area(parts).sum() / shapely.length(parts).sum()
    # As lines, the rings keep their first points, which makes the tolerance a true bound.
    simple = shapely.simplify(lines, min(_TOLERANCE, _TOLERANCE_PER_THICKNESS * thickness))
    points, ring_numbers = shapely.get_coordinates(shapely.get_parts(simple), return_index=True)
    simplified = shapely.polygons(shapely.linearrings(points, indices=ring_numbers), indices=owners)
    return simplified if shapely.multipolygons(simplified).is_valid else parts


def _span_polygons(mask: Spans) -> Array:
    """The union of rectangles, each of which holds the equal stretches of several rows."""
    ys, starts, stops = np.array(mask.rows)[:, np.lexsort(mask.rows)]
    breaks = (np.diff(ys) != 1) | (np.diff(starts) != 0) | (np.diff(stops) != 0)
    first, last = np.r_[True, breaks], np.r_[breaks, True]
    boxes = shapely.box(starts[first], ys[first], stops[first], ys[last] + 1)
    return shapely.get_parts(shapely.simplify(shapely.union_all(boxes), 0))


def _smoothed(ring: shapely.LinearRing) -> Array:
    """The closed line through the middle of each step of the stairs that pixels make of a slope.

    True corners stay, and no pixel's centre changes sides.
    """
    corners = shapely.get_coordinates(ring)[:-1]
    edges = np.roll(corners, -1, axis=0) - corners
    # A step is one pixel long, and the edges before and after it run the same way.
    goes_on = (np.roll(edges, 1, axis=0) * np.roll(edges, -1, axis=0)).sum(axis=1) > 0
    is_step = goes_on & (np.abs(edges).sum(axis=1) == 1)
    is_true_corner = ~(is_step | np.roll(is_step, 1))
    points = np.stack([corners, corners + edges / 2], axis=1)
    kept = points[np.column_stack([is_true_corner, np.ones(len(edges), bool)])]
    return np.vstack([kept, kept[:1]])


def rings_without_holes(mask: Patch | Spans, exact: bool) -> list[Array]:
    """The (x, y) corners of solid polygons that together are the outline; holes are cut open."""
    if exact and isinstance(mask, Patch):
        return solid_rings(mask)
    rings, waiting = [], list(outline(mask, exact))[::-1]
    while waiting:
        if not (polygon := waiting.pop()).interiors:
            rings.append(shapely.get_coordinates(polygon)[:-1].round(3))
            continue
        # Corners and pixel centres lie at multiples of a half, so this cut meets neither.
        lefts = np.sort(shapely.bounds(shapely.get_rings(polygon)[1:])[:, 0])
        cut = lefts[len(lefts) // 2] + 0.25
        left, top, right, bottom = polygon.bounds
        sides = shapely.box([left - 1, cut], top - 1, [cut, right + 1], bottom + 1)
        pieces = shapely.get_parts(shapely.intersection(polygon, sides))
        waiting += list(pieces[shapely.area(pieces) > 0])
    return rings


def nudged(ring: Array, is_hole: bool = False) -> Array:
    """The open ring, with each corner moved a hair's breadth into the object.

    Labelme and Ultralytics round corners down to whole pixels and fill those too, which would add
    a row and a column to every object.
    """
    edges = np.roll(ring, -1, axis=0) - ring
    headings = edges / np.maximum(np.hypot(*edges.T), 1e-9)[:, None]
    along = headings + np.roll(headings, 1, axis=0)
    inward = 1 if shapely.LinearRing(ring).is_ccw != is_hole else -1
    return ring + inward * _NUDGE * np.sign(along[:, ::-1].round(9) * (-1, 1))
