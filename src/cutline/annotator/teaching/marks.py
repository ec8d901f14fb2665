"""What an image's saved work teaches, pixel by pixel, as the page shows it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cutline.annotator.cutting.layers import guiding, inks
from cutline.annotator.images.grid import Grid, Shape, box_round, box_within
from cutline.core.patch import Patch
from cutline.core.strokes import BACKGROUND, OBJECT, Box
from cutline.io.documents.annotations import ObjectRecord, TeachingRecord
from cutline.kernels.arrays import Array

# The key and the name of the Background tool's class. No listed class can have that key.
BACKGROUND_KEY, BACKGROUND_NAME = "", "background"

_MOST_SEARCHED_PIXELS = 4_000_000


def reach_of(thing: ObjectRecord, shape: Shape) -> Box:
    """A box round its mask and its strokes."""
    x, y, width, height = thing.mask.box
    boxes = [box_round(line.points, line.radius, shape) for line in guiding(thing.prompts)]
    own = x, y, x + width, y + height
    return box_round([own, *boxes], 0, shape) if boxes else own


def object_marks(objects: Sequence[ObjectRecord], ids: Mapping[str, int], grid: Grid) -> Array:
    """uint16: what the objects teach, as the `ids` of their classes' keys.

    An object teaches by its strokes, or by its whole mask if it has none.
    """
    marks, background = np.zeros(grid.shape, np.uint16), np.zeros(grid.shape, bool)
    masks = [grid.saved_patch(thing.mask) for thing in objects]
    for thing, mask in zip(objects, masks, strict=True):
        teaches = mask
        if guiding(thing.prompts):
            own, around = _strokes_of(thing, grid)
            around.paint(background, True)
            teaches = own if _has_own_strokes(thing, own, grid) else mask
        teaches.paint(marks, ids[thing.kind])
    if background.any():
        # What is background to one object may be another object.
        for mask in masks:
            mask.paint(background, False)
        marks[background & (marks == 0)] = ids[BACKGROUND_KEY]
    return marks


def _strokes_of(thing: ObjectRecord, grid: Grid) -> tuple[Patch, Patch]:
    """Its object strokes and its background strokes. Only the pixels near them are looked at."""
    lines = guiding(thing.prompts)
    margin = max(line.radius for line in lines) / min(grid.shrink) + 1
    points = [point for line in lines for point in line.points]
    near = box_round(grid.local(points), margin, grid.shape)
    pixels = np.add(near, grid.pixels[:2] * 2).tolist()
    found = inks(thing.prompts, replace(grid, pixels=tuple(pixels)))
    return Patch(*near[:2], found == OBJECT), Patch(*near[:2], found == BACKGROUND)


def _has_own_strokes(thing: ObjectRecord, in_grid: Patch, grid: Grid) -> bool:
    if in_grid.mask.any() or not any(prompt.tool == "object" for prompt in thing.prompts):
        return bool(in_grid.mask.any())
    # They may lie outside this grid, or have been rubbed out.
    reach = box_within(reach_of(thing, grid.frame), grid.frame)
    everywhere = Grid.of_about(grid.frame, reach, _MOST_SEARCHED_PIXELS)
    return bool(_strokes_of(thing, everywhere)[0].mask.any())


def draw_over(marks: Array, strokes: Iterable[tuple[TeachingRecord, int]], grid: Grid) -> None:
    """Each stroke covers what came before it with its number, or with 0 if it is the eraser's."""
    for stroke, number in strokes:
        grid.stroke(stroke.points, stroke.radius).paint(marks, number * (stroke.tool == "teach"))
