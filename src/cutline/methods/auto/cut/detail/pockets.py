"""Give back the plain backdrop that a coarse cut took along with the strands that lie across it.

A pocket is a connected area of the mask that has the backdrop's colour. Its mouth is where it opens
on the backdrop, and its walls are where the colour changes. A white shirt against a white wall is
a pocket too, so one is cleared only if its walls are mostly thin.
"""

from typing import Any

import numpy as np

from cutline.core.scaling import TOP
from cutline.core.strokes import Strokes
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.methods.auto.cut.detail.backdrop import (
    COLOUR,
    THRESHOLD,
    Index,
    View,
    cell_at,
    checked_pixels,
    gap_at,
    grid_shape,
    is_free,
)
from cutline.methods.auto.cut.detail.ridges import DIRECTIONS, LEAST_COVER

# A backdrop is plain if this share of the range, squared, stands out from it.
_PLAIN = (0.18 * TOP) ** 2
# Contrasts in thresholds, squared: the most of a colour that is surely the backdrop's, the most
# within a pocket, and the least of a thin wall.
_SURE, _WITHIN, _WALL = 0.5**2, 1.3**2, 2.5**2
# The least share of the walls that are thin.
_THIN_SHARE = 0.55
# A flood gives up if less than this share is thin of walls that are this many widest ridges long.
_HOPELESS_SHARE, _TELLING_WALLS = 0.1, 12
# The least width of a mouth over the root of the area, so that a broken outline does not leak.
_LEAST_MOUTH = 0.15
# A pocket with no mouth is cleared in an object with hair or behind a cleared one's wall, if it has
# at most this share of the mask's area. A larger one may be the inside of a line drawing.
_LARGEST_CLOSED = 0.08
# An object has hair if this many strands leave it.
_LEAST_STRANDS = 6
# In place of a cell, for a wall's blurred flank: it goes with the pocket, but does not lead on.
_FLANK = -1
# What `seen` holds for a flooded pixel, and for one of a flood that gave up.
_FLOODED, _GIVEN_UP = 1, 2


def clear_pockets(view: View, strokes: Strokes, outline: Array, strands: int) -> Array:
    """Give the pockets along the `outline` to the leftover class, and say which cells held any.

    `strands` counts the long thin parts that leave the outline.
    """
    room, leftover = view.valid.size // 8 + 1, strokes.leftover_class
    starts, queue = np.empty((len(outline) + room, 3), np.int32), np.empty((room, 3), np.int32)
    rows, columns = np.divmod(checked_pixels(view, outline), view.valid.shape[1])
    starts[: len(outline), 0], starts[: len(outline), 1] = rows, columns
    sampled = view.labels[:: view.widest, :: view.widest]
    largest = _LARGEST_CLOSED * view.widest**2 * np.count_nonzero(sampled * (sampled != leftover))
    known = (
        strokes.marks,
        _marked_colour(view, strokes),
        leftover,
        largest,
        strands >= _LEAST_STRANDS,
    )
    seen, cleared = np.zeros(view.valid.shape, np.uint8), np.zeros(grid_shape(view), bool)
    _clear(view, known, starts, len(outline), seen, queue, cleared.ravel())
    return cleared


def _marked_colour(view: View, strokes: Strokes) -> Array:
    """The median colour under the marks of all but the leftover class, as a table of one cell."""
    marked, table = strokes.marked[strokes.ids != strokes.leftover_class], view.cells[:1].copy()
    colours = view.scaled.reshape(view.valid.size, -1)[marked[:: len(marked) // 100 + 1]]
    table[0, COLOUR:] = np.sort(colours, axis=0)[len(colours) // 2] if len(marked) else np.inf
    return table


@jit(inline=True)
def _gap_between(cells: Array, cell: Index, others: Array, other: Index) -> Any:
    gap = np.float32(0)
    for band in range(COLOUR, cells.shape[1]):
        difference = cells[cell, band] - others[other, band]
        gap += difference * difference
    return gap


@jit(inline=True)
def _behind_wall(
    view: View, cell: Index, threshold: float, y: Index, x: Index, turn: int
) -> tuple[Any, Any]:
    """How many steps away the backdrop shows behind a thin wall, or else 0; and the wall's top."""
    top = np.float32(0)
    for length in range(1, view.widest + 2):
        v, u = y + length * DIRECTIONS[turn, 0], x + length * DIRECTIONS[turn, 1]
        if not is_free(view, np.int64(0), v, u):
            break
        gap = gap_at(view, cell, v, u)
        if gap < _SURE * threshold:
            return length * (top >= _WALL * threshold), top
        top = max(top, gap)
    return 0, top


@jit
def _clear(
    view: View,
    known: tuple[Array, Array, int, float, bool],
    starts: Array,
    outline_length: int,
    seen: Array,
    queue: Array,
    cleared: Array,
) -> None:
    """Flood from each start: first the outline's pixels, and then those found behind walls.

    A start, like a queued pixel, is a row, a column and the cell that it is compared with.
    """
    marks, marked_colour, leftover, largest_closed, has_hair = known
    labels, cells, listed = view.labels, view.cells, outline_length
    for index in range(len(starts)):
        if index == listed:
            break
        y, x = np.int64(starts[index, 0]), np.int64(starts[index, 1])
        class_id, on_outline = np.int64(labels[y, x]), index < outline_length
        if seen[y, x] or class_id == leftover:
            continue
        cell = cell_at(view, class_id, y, x) if on_outline else np.int64(starts[index, 2])
        threshold = cells[cell, THRESHOLD]
        # Whoever marks the backdrop's colour as a thing, such as the inside of a drawing, wants it.
        is_wanted = _gap_between(cells, cell, marked_colour, np.int64(0)) < threshold
        if is_wanted or threshold > _PLAIN * view.scaled.shape[2]:
            continue
        is_backdrop = gap_at(view, cell, y, x) < _SURE * threshold
        # A mouth ends at a thin wall. In hair, the outline may itself be the wall of a pocket.
        by_wall, may_be_wall = not on_outline, has_hair and index % 3 == 0
        for turn in range(0, 8 * (on_outline and (is_backdrop or may_be_wall)), 2):
            length = _behind_wall(view, cell, threshold, y, x, turn)[0]
            by_wall |= length > 0
            if length and has_hair and listed < len(starts):
                _put(starts, listed, y, x, turn, length, cell)
                listed += 1
        if not (is_backdrop and by_wall):
            continue
        queue[0, 0], queue[0, 1], queue[0, 2], seen[y, x] = y, x, cell, _FLOODED
        area, mouth, walls, thin_walls = _flood(view, marks, leftover, seen, queue, starts[listed:])
        may_be_closed = (has_hair or not on_outline) and area <= largest_closed
        is_open = mouth >= _LEAST_MOUTH * np.sqrt(area)
        if (is_open or may_be_closed) and thin_walls > _THIN_SHARE * walls:
            for member in range(area):
                v, u = queue[member, 0], queue[member, 1]
                labels[v, u], cleared[view.cell_rows[v] + view.cell_columns[u]] = leftover, True
            listed += thin_walls


@jit(inline=True)
def _flood(
    view: View, marks: Array, leftover: int, seen: Array, queue: Array, behind_walls: Array
) -> tuple[int, int, int, int]:
    """The area of the first queued pixel's pocket, and the lengths of mouth, walls and thin walls.

    The flood gives up, with no thin walls, if the pocket bears a mark, fills the queue, has
    hopeless walls, or joins one that was given up.
    """
    labels, cells, no_class = view.labels, view.cells, np.int64(0)
    class_id, threshold = np.int64(labels[queue[0, 0], queue[0, 1]]), cells[queue[0, 2], THRESHOLD]
    done, area, mouth, walls, thin_walls, gives_up = 0, 1, 0, 0, 0, False
    while done < area and not gives_up:
        y, x, cell = np.int64(queue[done, 0]), np.int64(queue[done, 1]), np.int64(queue[done, 2])
        done += 1
        is_hopeless = walls > _TELLING_WALLS * view.widest and thin_walls < _HOPELESS_SHARE * walls
        gives_up = is_hopeless or marks[y, x] == class_id or area == len(queue)
        if cell == _FLANK:
            continue
        # The reference follows a graded backdrop, but does not jump to the object's colour.
        here = cell_at(view, no_class, y, x)
        if (
            here != cell
            and cells[here, THRESHOLD] <= 2 * threshold
            and _gap_between(cells, here, cells, cell) < _SURE * threshold
        ):
            cell = here
        for turn in range(0, 8, 2):
            v, u = y + DIRECTIONS[turn, 0], x + DIRECTIONS[turn, 1]
            if not is_free(view, no_class, v, u):
                continue
            if seen[v, u]:
                gives_up |= seen[v, u] == _GIVEN_UP
                continue
            gap, reference = gap_at(view, cell, v, u), cell
            if gap >= _WITHIN * threshold:
                walls += 1
                length, top = _behind_wall(view, cell, threshold, y, x, turn)
                if length and thin_walls < len(behind_walls):
                    _put(behind_walls, thin_walls, y, x, turn, length, cell)
                    thin_walls += 1
                if not length or gap >= LEAST_COVER * top:
                    continue
                reference = np.int64(_FLANK)
            if labels[v, u] != class_id:
                mouth += labels[v, u] == leftover and reference != _FLANK
            elif area < len(queue):
                _put(queue, area, y, x, turn, np.int64(1), reference)
                seen[v, u] = _FLOODED
                area += 1
    for member in range(area * gives_up):
        seen[queue[member, 0], queue[member, 1]] = _GIVEN_UP
    return area, mouth, walls, 0 if gives_up else thin_walls


@jit(inline=True)
def _put(
    rows: Array, index: int, y: Index, x: Index, turn: int, length: Index, value: Index
) -> None:
    """List the pixel that is `length` steps away, with a value."""
    rows[index, 0] = y + length * DIRECTIONS[turn, 0]
    rows[index, 1] = x + length * DIRECTIONS[turn, 1]
    rows[index, 2] = value
