"""Carry the user's strokes and box from pixels to superpixels."""

from dataclasses import dataclass

import numpy as np

from cutline.core.regions import Regions
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.kernels.arrays import Array
from cutline.regions.reduction import Reduction


@dataclass(frozen=True, eq=False)
class Prompt:
    """One class against the rest.

    own, other: bool (superpixels,), where marks of the class lie, and marks of any other class.
    box: the top left and bottom right corners, as (x, y) in the units of `superpixel_sums`.
    """

    own: Array
    other: Array
    box: Array | None = None


@dataclass(frozen=True, eq=False)
class Marks:
    """All classes' marks.

    classes: the ids, rising, with the leftover class among them even if it has no marks.
    touched: bool (classes, superpixels), where each class's marks lie.
    leftover: the index in `classes` of the class that takes what no other does.
    background: the flat indices, at the reduced size, of the pixels that are marked as background.
    """

    classes: Array
    touched: Array
    box: Array | None
    leftover: int
    background: Array

    @classmethod
    def of(cls, strokes: Strokes, superpixels: Regions, reduction: Reduction) -> "Marks":
        """`strokes` are at full size, and `superpixels` at the reduced size."""
        classes = np.union1d(strokes.classes, [strokes.leftover_class]).astype(np.int32)
        height, width = reduction.full.shape
        blocks, ids = reduction.marked_blocks(strokes)
        touched = np.zeros((len(classes), superpixels.count), bool)
        touched[np.searchsorted(classes, ids), superpixels.labels.ravel()[blocks] - 1] = True
        box = None
        if strokes.box is not None:
            centre = np.array([width, height]) / 2
            box = (np.reshape(strokes.box, (2, 2)) - centre) / np.sqrt(height * width)
        leftover = int(np.searchsorted(classes, strokes.leftover_class))
        return cls(classes, touched, box, leftover, blocks[ids == BACKGROUND])

    def prompts(self) -> dict[int, Prompt]:
        """The prompt of each class that needs deciding, by its index in `classes`.

        Of two classes, the leftover one is simply what the other leaves.
        """
        classes_here = self.touched.sum(axis=0)
        return {
            index: Prompt(own, classes_here > own, self.box if class_id == OBJECT else None)
            for index, (class_id, own) in enumerate(zip(self.classes, self.touched, strict=True))
            if index != self.leftover or len(self.classes) > 2
        }
