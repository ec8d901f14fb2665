"""The parts of an image that teach: all of it, or on a large one a few windows for each mark.

A further stroke leaves most windows as they were, so what is known of each can be kept.
"""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import imagecodecs
import numpy as np

from cutline.annotator.cutting.layers import guiding
from cutline.annotator.images.grid import Grid, Shape, box_round
from cutline.annotator.images.opened import Opened
from cutline.annotator.teaching.marks import BACKGROUND_KEY, draw_over, object_marks, reach_of
from cutline.classify.auto.planes import MARGIN
from cutline.core.image import Image
from cutline.core.strokes import Box, Strokes
from cutline.core.windows import window_of
from cutline.io.documents.annotations import Annotation, ObjectRecord, TeachingRecord
from cutline.io.ledger import short_digest
from cutline.kernels.arrays import Array

# More would add time and no knowledge, since a few thousand pixels are kept of each class.
_WINDOWS_A_STROKE, _WINDOWS_A_CLASS_OF_OBJECTS = 4, 12

# A window's column and row.
Cell = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Marks:
    """One window's marks, as numbers from 1. `box` has the margin that texture depends on.

    keys: the class of each number.
    shown: the stroke, or for objects the class, of each number that has a pixel, by its name.
    """

    box: Box
    packed: bytes
    keys: tuple[str, ...]
    shown: frozenset[str]

    def numbers(self) -> Array:
        left, top, right, bottom = self.box
        stored = np.frombuffer(imagecodecs.zstd_decode(self.packed), np.uint16)
        return stored.reshape(bottom - top, right - left)

    def keys_on(self, image: Image) -> frozenset[str]:
        """The classes that have a mark where the window has data."""
        numbers = self.numbers()
        marked = numbers > 0 if image.valid is None else (numbers > 0) & image.valid
        return frozenset(self.keys[n - 1] for n in np.flatnonzero(np.bincount(numbers[marked])))

    def strokes(self, ids: Mapping[str, int]) -> Strokes:
        numbers, table = self.numbers(), np.array([0, *(ids.get(key, 0) for key in self.keys)])
        marked, marks = np.flatnonzero(numbers > 0), np.zeros(numbers.shape, np.uint16)
        marks.ravel()[marked] = table[numbers.ravel()[marked]]
        return Strokes(marks)


def pixels_for(marks: Marks, opened: Opened) -> Image:
    """They keep no more of the image in memory than their own."""
    if not opened.is_large:
        return replace(opened.source.whole, alpha=None)
    image = opened.source.read(window_of(marks.box))
    return replace(image, pixels=image.pixels.copy(), alpha=None)


class Marking:
    """Finds the windows in which an annotation teaches. `known` has those of its last version."""

    def __init__(self, annotation: Annotation, opened: Opened, known: Mapping[object, Marks]):
        self._shape: Shape = annotation.image.height, annotation.image.width
        self._side = 2 * opened.tile_side if opened.is_large else max(self._shape)
        self._known, self.found = known, dict[object, Marks]()
        self._objects = collections.defaultdict[Cell, list[tuple[str, ObjectRecord]]](list)
        self._strokes = collections.defaultdict[Cell, list[tuple[str, TeachingRecord]]](list)
        # The cells that each stroke may show in, and those of each class's objects.
        self._of_strokes: dict[str, list[Cell]] = {}
        self._of_classes = collections.defaultdict[str, set[Cell]](set)
        for thing in annotation.objects:
            name = _name(thing)
            for cell in self._cells_in(reach_of(thing, self._shape)):
                self._objects[cell].append((name, thing))
            for key, cells in self._cells_of_object(thing):
                self._of_classes[key].update(cells)
        for stroke in annotation.teaching:
            name, cells = _name(stroke), self._cells_along(stroke.points, stroke.radius)
            for cell in cells:
                self._strokes[cell].append((name, stroke))
            if stroke.tool == "teach":
                self._of_strokes[name] = cells

    def windows(self) -> list[Marks]:
        """Every stroke that shows anywhere shows in one of these."""
        chosen = set[Cell]()
        for name, cells in self._of_strokes.items():
            chosen.update(self._showing(name, cells, _WINDOWS_A_STROKE))
        for key, own in self._of_classes.items():
            chosen.update(self._showing(key, sorted(own), _WINDOWS_A_CLASS_OF_OBJECTS))
        return [self._marks(cell) for cell in sorted(chosen)]

    def _showing(self, name: str, cells: Sequence[Cell], most: int) -> Iterator[Cell]:
        """Multiples of the golden ratio give an order whose every beginning is spread evenly."""
        order = np.argsort(np.arange(1, len(cells) + 1) * (5**0.5 - 1) / 2 % 1)
        spread = (cells[place] for place in np.argsort(order))
        return itertools.islice((cell for cell in spread if name in self._marks(cell).shown), most)

    def _cells_in(self, box: Box) -> list[Cell]:
        columns, rows = (range(box[a] // self._side, -(-box[a + 2] // self._side)) for a in (0, 1))
        return list(itertools.product(columns, rows))

    def _cells_along(self, points: Sequence[Sequence[float]], radius: float) -> list[Cell]:
        cells = self._cells_in(box_round(points, radius, self._shape))
        if len(cells) < 2:
            return cells
        import shapely

        line, corners = shapely.LineString([points[0], *points]), np.array(cells).T * self._side
        squares = shapely.box(*corners, *(corners + self._side))
        return list(itertools.compress(cells, shapely.dwithin(line, squares, radius)))

    def _cells_of_object(self, thing: ObjectRecord) -> Iterator[tuple[str, list[Cell]]]:
        lines, (x, y, width, height) = guiding(thing.prompts), thing.mask.box
        for line in lines:
            key = thing.kind if line.tool == "object" else BACKGROUND_KEY
            yield key, self._cells_along(line.points, line.radius)
        # Only paint or the eraser can leave a stroked object to teach by its mask.
        if len(lines) < len(thing.prompts) or not any(line.tool == "object" for line in lines):
            yield thing.kind, self._cells_in((x, y, x + width, y + height))

    def _marks(self, cell: Cell) -> Marks:
        objects, strokes = self._objects[cell], self._strokes[cell]
        state = cell, tuple(name for name, _ in objects), tuple(name for name, _ in strokes)
        if state not in self.found:
            self.found[state] = self._known.get(state) or self._drawn(cell)
        return self.found[state]

    def _drawn(self, cell: Cell) -> Marks:
        corners = np.add(cell, [[0], [1]]) * self._side
        core, box = (box_round(corners, margin, self._shape) for margin in (0, MARGIN))
        grid, objects = Grid(self._shape, core), [thing for _, thing in self._objects[cell]]
        names = list(dict.fromkeys([BACKGROUND_KEY, *(thing.kind for thing in objects)]))
        numbers = object_marks(objects, {key: n for n, key in enumerate(names, 1)}, grid)
        strokes = [stroke for _, stroke in self._strokes[cell]]
        draw_over(numbers, zip(strokes, itertools.count(len(names) + 1)), grid)
        keys = (*names, *(stroke.kind or BACKGROUND_KEY for stroke in strokes))
        names += [name for name, _ in self._strokes[cell]]
        shown = frozenset(names[n - 1] for n in np.flatnonzero(np.bincount(numbers[numbers > 0])))
        margins = [(core[a] - box[a], box[a + 2] - core[a + 2]) for a in (1, 0)]
        return Marks(box, imagecodecs.zstd_encode(np.pad(numbers, margins), level=1), keys, shown)


def _name(mark: ObjectRecord | TeachingRecord) -> str:
    return short_digest(mark.model_dump_json(), 32)
