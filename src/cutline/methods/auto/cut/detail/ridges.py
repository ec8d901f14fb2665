"""Find thin things at full resolution, one pixel at a time and only where asked.

A pixel lies on a ridge if its colour stands out from a plain backdrop, and that backdrop shows on
two opposite sides of it. Wires, strands and dots are ridges. The edge of something large is not.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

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
    is_free,
)

# What a pixel is found to be. A thick one stands out, but is on no ridge. For a pixel on a ridge,
# a number from `_RIDGE` up is its crossing: 8 times the distance at which the backdrop shows on
# both sides, plus the direction.
_UNTESTED, _THICK, _BACKDROP, _TAKEN, _RIDGE = 0, 1, 2, 3, 8

# These five are shares of contrasts, squared for comparing gaps.
# A ridge is followed while it has this share of the threshold, so that a shadow does not end it.
_FAINTEST = 0.6**2
# The most that the backdrop beside a pixel may have of that pixel's contrast.
_SIDE_CONTRAST = 0.4**2
# A pixel with less than this share of the contrast at the ridge's top is mostly backdrop.
LEAST_COVER = 0.45**2
# The top is handed on from pixel to pixel, and fades by this factor, so that the ridge may too.
_FADING = np.float32(0.97**2)
# On a marked ridge, a pixel below this share of that top may be a flank, and is measured anew.
_CORE = 0.7**2
# No more than this share of the image is followed, which bounds time and memory; but on a long
# strip, two of the widest ridges from end to end.
_MOST_FOLLOWED = 1 / 8
# Two pixels are of one colour if they depart from the backdrop at an angle with this cosine.
_SAME_HUE = 0.5
# Opposite directions are four apart.
DIRECTIONS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])


@dataclass(frozen=True, eq=False)
class Trails:
    """The pixels that were reached along ridges. A trail is a run of them from one start.

    starts, firsts: for each trail, the index of its start, and where its run begins.
    y, x: for each pixel, its row and column.
    contrasts: for each pixel, its contrast in thresholds, or 0 if it is thick.
    touching: for each pixel, whether it lies next to the class that was followed.
    """

    starts: Array
    firsts: Array
    y: Array
    x: Array
    contrasts: Array
    touching: Array

    @property
    def areas(self) -> Array:
        return np.append(self.firsts[1:], len(self.y)) - self.firsts

    def select(self, chosen: Array) -> "Trails":
        """Only the trails for which `chosen` is true."""
        areas, kept = self.areas[chosen], chosen.repeat(self.areas)
        pixels = (values[kept] for values in (self.y, self.x, self.contrasts, self.touching))
        return Trails(self.starts[chosen], areas.cumsum() - areas, *pixels)

    def largest(self) -> "Trails":
        return self.select(np.arange(len(self.firsts)) == self.areas.argmax())


def ridge_contrasts(view: View, pixels: Array) -> Array:
    """For each of these flat indices, its contrast in thresholds.

    That is negative if the pixel is thick, and 0 if it is backdrop.
    """
    contrasts = np.zeros(len(pixels), np.float32)
    _ridge_contrasts(view, checked_pixels(view, pixels), contrasts)
    return contrasts


def trails_from(
    view: View, starts: Array, classes: Array | int = 0, from_marks: bool = False
) -> Trails:
    """Follow ridges from each start in turn, for its class, until they end or meet that class.

    Pixels that the view's labels give to the class are no part of its backdrop. No pixel is
    reached twice. `from_marks`, rival classes set out at once, so that the nearest takes a pixel;
    and none turns off onto a ridge of another colour.
    """
    size, strip = view.valid.size, 2 * view.widest * max(view.valid.shape)
    room = min(max(int(_MOST_FOLLOWED * size), strip), size)
    kinds = np.int32, np.int32, np.float32, bool, np.int32, np.int32, np.float32
    queue, states = (
        tuple(np.empty(room, kind) for kind in kinds),
        np.zeros(view.valid.shape, np.uint8),
    )
    classes = np.full(len(starts), classes, np.int64)
    manner = from_marks, from_marks and bool((classes != classes[:1]).any())
    count = _follow(view, checked_pixels(view, starts), classes, manner, states, queue)
    origins = queue[4][:count]
    firsts = np.flatnonzero(np.diff(origins, prepend=np.int32(-1)))
    return Trails(origins[firsts], firsts, *(values[:count] for values in queue[:4]))


@jit(inline=True)
def _kind(
    view: View, class_id: Index, cell: Index, y: Index, x: Index, gap: Any
) -> tuple[Any, Any]:
    """What a pixel that stands out by this gap is, and the greatest gap that was seen round it."""
    top, radius, kind = gap, 1, _THICK
    while True:
        clear = 0  # a bit for each direction in which the backdrop shows
        for turn in range(8):
            v, u = y + radius * DIRECTIONS[turn, 0], x + radius * DIRECTIONS[turn, 1]
            if is_free(view, class_id, v, u):
                there = gap_at(view, cell, v, u)
                top = max(top, there)
                clear |= (there < _SIDE_CONTRAST * gap) << turn
            elif (
                radius <= 2
                and is_free(view, np.int64(0), v, u)
                and gap < LEAST_COVER * gap_at(view, cell, v, u)
            ):
                # The class's blurred rim leads nowhere, but a fainter part may start behind it.
                return _THICK, top
        if gap < LEAST_COVER * top:
            return _BACKDROP, top
        for turn in range(4):
            if kind == _THICK and clear >> turn & clear >> (turn + 4) & 1:
                kind = _RIDGE * radius + turn
        # The top of a blurred ridge can lie two pixels from its flank.
        if radius == view.widest or (kind != _THICK and radius > 1):
            return kind, top
        radius = min(radius + 1 + radius // 2, view.widest)


@jit
def _ridge_contrasts(view: View, pixels: Array, contrasts: Array) -> None:
    no_class = np.int64(0)
    for index in range(len(pixels)):
        y, x = divmod(pixels[index], view.valid.shape[1])
        cell = cell_at(view, no_class, y, x)
        gap, threshold = gap_at(view, cell, y, x), view.cells[cell, THRESHOLD]
        if gap >= _FAINTEST * threshold and view.valid[y, x]:
            kind = _kind(view, no_class, cell, y, x, gap)[0]
            contrasts[index] = np.sqrt(gap / threshold) * ((kind >= _RIDGE) - (kind == _THICK))


@jit(inline=True)
def _is_crossed(
    view: View, class_id: Index, cell: Index, y: Index, x: Index, gap: Any, crossing: Index
) -> bool:
    """Whether the backdrop shows at both ends of this crossing."""
    radius, turn = crossing // _RIDGE, crossing % _RIDGE
    for way in (radius, -radius):
        v, u = y + way * DIRECTIONS[turn, 0], x + way * DIRECTIONS[turn, 1]
        if not is_free(view, class_id, v, u) or gap_at(view, cell, v, u) >= _SIDE_CONTRAST * gap:
            return False
    return True


@jit(inline=True)
def _agreement(view: View, cell: Index, y: Index, x: Index, v: Index, u: Index) -> Any:
    """The dot product of two pixels' departures from the backdrop."""
    product = np.float32(0)
    for band in range(view.scaled.shape[2]):
        backdrop = view.cells[cell, COLOUR + band]
        product += (view.scaled[y, x, band] - backdrop) * (view.scaled[v, u, band] - backdrop)
    return product


@jit
def _follow(
    view: View, starts: Array, classes: Array, manner: tuple[bool, bool], states: Array, queue: Any
) -> int:
    """A breadth-first search. Each pixel in the queue carries its crossing and its ridge's top."""
    from_marks, at_once = manner
    rows, columns, contrasts, touching, origins, crossings, tops = queue
    (height, width), started, done, count = states.shape, 0, 0, 0
    while started < len(starts) or done < count:
        if started < len(starts) and (at_once or done == count):
            origin, crossing, top = np.int64(started), np.int64(0), np.float32(0)
            y, x = divmod(starts[origin], width)
            started += 1
        else:
            origin, crossing, top = np.int64(origins[done]), np.int64(crossings[done]), tops[done]
            y, x = np.int64(rows[done]), np.int64(columns[done])
            done += 1
            # Only ridge pixels lead on, and a contrast of 0 tells the others from them.
            if contrasts[done - 1] == 0:
                continue
        # A step may cross thick pixels, as at a knot or at the root of a part. Such a root is
        # wide, so every fourth start is enough to find it.
        longest_step = view.widest // 2 + 2 if crossing or origin % 4 == 0 else 3
        class_id, is_marked_ridge = classes[origin], from_marks and crossing > 0
        for turn in range(8):
            dy, dx = DIRECTIONS[turn, 0], DIRECTIONS[turn, 1]
            taken, kind, new_top, contrast = 0, np.int64(_THICK), top, 0.0
            for length in range(1, longest_step + 1):
                v, u = y + length * dy, x + length * dx
                if not (0 <= v < height and 0 <= u < width) or states[v, u] > _THICK:
                    break
                if not is_free(view, class_id, v, u):
                    if crossing and view.valid[v, u]:
                        taken, touching[done - 1] = length - 1, True
                    break
                if states[v, u] == _THICK:
                    continue
                cell = cell_at(view, class_id, v, u)
                gap, threshold = gap_at(view, cell, v, u), view.cells[cell, THRESHOLD]
                if gap < max(_FAINTEST * threshold, LEAST_COVER * top):
                    # Of something up to twice the widest ridge, only the middle is a ridge.
                    if is_marked_ridge and crossing // _RIDGE > view.widest // 2:
                        taken = length - 1
                    break
                if is_marked_ridge:
                    least = _SAME_HUE * np.sqrt(gap * gap_at(view, cell, y, x))
                    if _agreement(view, cell, y, x, v, u) < least:
                        continue
                # Most pixels of a ridge are crossed as their neighbour is. Deep in a thick area,
                # it is enough to test a lattice that every direction meets.
                is_core = crossing > 0 and gap >= _CORE * top * from_marks
                if is_core and _is_crossed(view, class_id, cell, v, u, gap, crossing):
                    kind, new_top = crossing, gap
                elif length <= 3 or (v + 2 * u) % 5 == 0:
                    kind, new_top = _kind(view, class_id, cell, v, u, gap)
                states[v, u] = kind if kind < _RIDGE else _UNTESTED
                if kind != _THICK:
                    taken, contrast = length if kind >= _RIDGE else 0, np.sqrt(gap / threshold)
                    break
            for length in range(1, min(taken, len(rows) - count) + 1):
                rows[count], columns[count] = y + length * dy, x + length * dx
                contrasts[count], touching[count] = contrast * (length == taken), False
                origins[count], crossings[count] = origin, kind
                tops[count] = max(new_top, _FADING * top)
                states[y + length * dy, x + length * dx] = _TAKEN
                count += 1
    return count
