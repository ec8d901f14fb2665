"""What is known of one class before SAM is asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from cutline.core.strokes import OBJECT, Strokes
from cutline.kernels.arrays import Array
from cutline.methods.sam.masks import GRID, Question, box_round, cells_of, on_grid
from cutline.methods.sam.points import central_points, count_marks, farthest_points, places, thinned

# Marks nearer than this share of the image's side, or this many pixels, make one point.
_SPACING, _LEAST_SPACING = 0.02, 8.0
_PROBES = 24
# A box round this share of the image says only that the main object is wanted.
_WHOLE_IMAGE = 0.92


@dataclass(frozen=True, eq=False)
class Clues:
    """One class against the rest.

    inside, outside: (n, 2) centres of marked pixels as (x, y), of the class and of all others.
    box: (2, 2) corners, from 0 to 1.  size: the image's width and height.
    spacing: marks within this many pixels of a point need no other.
    default: bool (GRID, GRID), the default cut.
    """

    inside: Array
    outside: Array
    box: Array | None
    size: Array
    spacing: float
    default: Array

    @classmethod
    def of(cls, strokes: Strokes, class_id: int, default_margins: Array) -> "Clues":
        size = np.array(strokes.marks.shape[::-1])
        spacing = max(_SPACING * float(np.sqrt(size.prod())), _LEAST_SPACING)
        pixels = places(strokes.marked, strokes.marks.shape)
        own = strokes.ids == class_id
        default, box = on_grid(default_margins) > 0, None
        if strokes.box is not None and class_id == OBJECT:
            box = np.reshape(strokes.box, (2, 2)) / size
            if np.ptp(box, axis=0).prod() > _WHOLE_IMAGE:
                box = box_round(default)
        inside, outside = (thinned(pixels[which], spacing) for which in (own, ~own))
        return cls(inside, outside, box, size, spacing, default)

    def ends(self, most: int) -> Array:
        """Up to `most` points from 0 to 1, at the middle and the ends of the class's strokes."""
        return farthest_points(self.inside, most, self.spacing) / self.size

    def points(self, pixels: Array, most: int) -> Array:
        """Up to `most` points from 0 to 1 that stand for these pixels."""
        return central_points(pixels, most, self.spacing) / self.size

    @cached_property
    def probes(self) -> Question:
        """All the marks, as points at which to test a mask. A click counts as much as a dash."""
        inside, outside = (self.points(pixels, _PROBES) for pixels in (self.inside, self.outside))
        return Question(inside, outside, self.box)

    @cached_property
    def are_clicks(self) -> bool:
        """Whether the marks are dots. Two that touch take two probes, and a stroke takes more."""
        return all(
            len(probes) < _PROBES and len(probes) <= 2 * count_marks(pixels, self.spacing)
            for pixels, probes in (
                (self.inside, self.probes.inside),
                (self.outside, self.probes.outside),
            )
        )

    @cached_property
    def default_pieces(self) -> Array:
        """(GRID, GRID): an id for each marked piece of the default cut, and 0 elsewhere."""
        marked = cells_of(self.probes.inside, (GRID, GRID))
        mask = self.default.copy()
        mask[marked] = True
        pieces = ndimage.label(mask)[0]
        return pieces * np.isin(pieces, pieces[marked])
