"""What an object's prompts come to: strokes that guide a method, and exact paint over them."""

from collections.abc import Iterable, Sequence

import numpy as np

from cutline.annotator.images.grid import Grid, Shape, area_of, box_round
from cutline.core.spans import NO_SPANS, Spans
from cutline.core.strokes import BACKGROUND, OBJECT
from cutline.io.documents.annotations import (
    EXACT_TOOLS,
    AreaRecord,
    PolygonRecord,
    Prompt,
    StrokeRecord,
)
from cutline.io.imports.filling import inside_of
from cutline.kernels.arrays import Array

_GUIDES = {"object": OBJECT, "background": BACKGROUND}
_ADDING_TOOLS = ("paint", "add", "polygon")
# A longer stroke is filled as a polygon, whose round ends have this many sides a quarter.
_MOST_BRUSHED_PIXELS, _ARC_SIDES = 16_000_000, 128


def guiding(prompts: Iterable[Prompt]) -> list[StrokeRecord]:
    return [p for p in prompts if isinstance(p, StrokeRecord) and p.tool in _GUIDES]


def guides(prompts: Sequence[Prompt], grid: Grid) -> tuple[Array, Array]:
    """The strokes as uint8 OBJECT, BACKGROUND or 0; and bool, where exact paint covers them."""
    marks, painted = np.zeros(grid.shape, np.uint8), np.zeros(grid.shape, bool)
    for prompt in prompts:
        if not isinstance(prompt, StrokeRecord):
            grid.patch(_covered(prompt, grid.frame)).paint(painted, True)
            continue
        line = grid.stroke(prompt.points, prompt.radius)
        if prompt.tool == "erase":
            marks[line.window][line.mask & ~painted[line.window]] = 0
            line.paint(painted, False)
        elif prompt.tool in EXACT_TOOLS:
            line.paint(painted, True)
        else:
            line.paint(marks, _GUIDES[prompt.tool])
    return marks, painted


def inks(prompts: Sequence[Prompt], grid: Grid) -> Array:
    """uint8: the guiding strokes that show, which are those that no paint covers."""
    marks, painted = guides(prompts, grid)
    return np.where(painted, 0, marks)


def paint(prompts: Iterable[Prompt], shape: Shape) -> tuple[Spans, Spans]:
    """The pixels that are painted in, and those that are painted out."""
    added = removed = NO_SPANS
    for prompt in prompts:
        if prompt.tool in EXACT_TOOLS or (prompt.tool == "erase" and (added or removed)):
            covered = _covered(prompt, shape)
            added = added | covered if prompt.tool in _ADDING_TOOLS else added - covered
            is_removal = prompt.tool not in (*_ADDING_TOOLS, "erase")
            removed = removed | covered if is_removal else removed - covered
    return added, removed


def _covered(prompt: Prompt, shape: Shape) -> Spans:
    if isinstance(prompt, AreaRecord):
        return prompt.area.spans()
    if isinstance(prompt, PolygonRecord):
        return inside_of([prompt.points], shape)
    if area_of(box_round(prompt.points, prompt.radius, shape)) <= _MOST_BRUSHED_PIXELS:
        return Spans.of(Grid.whole(shape).stroke(prompt.points, prompt.radius))
    import shapely

    line = shapely.LineString([prompt.points[0], *prompt.points])
    rings = shapely.get_rings(shapely.get_parts(line.buffer(prompt.radius, quad_segs=_ARC_SIDES)))
    return inside_of([*map(shapely.get_coordinates, rings)], shape)
