"""Work on a smaller copy of a large image, and carry the result back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cutline.core.hierarchy import Hierarchy
from cutline.core.image import Image
from cutline.core.regions import Regions
from cutline.core.segmentation import Segmentation, SoftLabels
from cutline.core.strokes import Strokes, check_same_size
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.threads import over_rows


@dataclass(frozen=True, eq=False)
class Reduction:
    """`small` is `full` with each block of `step` × `step` pixels averaged."""

    full: Image
    small: Image
    step: int

    @classmethod
    def to(cls, image: Image, most_pixels: int | None) -> "Reduction":
        """Reduce by the least whole step that leaves about `most_pixels`; None keeps the size."""
        height, width = image.shape
        step = math.ceil(math.sqrt(height * width / most_pixels)) if most_pixels else 1
        return cls.by(image, step)

    @classmethod
    def by(cls, image: Image, step: int) -> "Reduction":
        height, width = image.shape
        if step == 1:
            return cls(image, image, 1)
        shape = -(-height // step), -(-width // step)
        scaled, valid = np.zeros((*shape, image.bands), np.uint16), np.zeros(shape, bool)
        over_rows(_average, shape[0], image.scaled, image.has_data, step, scaled, valid)
        return cls(image, Image.of_scaled(scaled, valid, image.white is not None), step)

    def shrink_marks(self, marks: Array) -> Array:
        """Mark each block that holds a mark, with the class of the mark nearest its centre."""
        if self.step == 1:
            return marks
        return self.shrink_strokes(Strokes(marks)).marks

    def shrink_strokes(self, strokes: Strokes) -> Strokes:
        if self.step == 1:
            return strokes
        check_same_size(strokes.marks.shape, self.full.shape)
        marks, nearest = np.zeros(self.small.shape, np.uint16), np.zeros(self.small.shape[1], int)
        _central_marks(strokes.marked, strokes.ids, self.full.shape[1], self.step, nearest, marks)
        if strokes.box is None:
            return Strokes(marks)
        x0, y0, x1, y1 = strokes.box
        step = self.step
        return Strokes(marks, (x0 // step, y0 // step, -(-x1 // step), -(-y1 // step)))

    def marked_blocks(self, strokes: Strokes) -> tuple[Array, Array]:
        """The flat indices in `small` of the blocks that hold marks, and those marks' ids.

        A block may be listed several times, and is listed with every id that it holds.
        """
        if self.step == 1:
            return strokes.marked, strokes.ids
        pixels, ids, width = strokes.marked.astype(np.int32), strokes.ids, self.full.shape[1]
        y = pixels // width
        blocks = y // self.step * self.small.shape[1] + (pixels - y * width) // self.step
        is_new = np.ones(len(ids), bool)
        is_new[1:] = (blocks[1:] != blocks[:-1]) | (ids[1:] != ids[:-1])
        firsts = np.flatnonzero(is_new)
        return blocks[firsts], ids[firsts]

    def enlarge(self, small: Array) -> Array:
        """Repeat each value over its block, and put 0 where there is no data."""
        if self.step == 1:
            return small
        height, width = self.full.shape
        full = small.repeat(self.step, axis=1)[:, :width].repeat(self.step, axis=0)[:height]
        if self.full.valid is not None:
            full[~self.full.valid] = 0
        return full

    def restore(self, result: Segmentation) -> Segmentation:
        """The result at full size, with a note that says at which size it was found."""
        if self.step == 1:
            return result
        labels, hierarchy, soft = self.enlarge(result.labels), result.hierarchy, result.soft
        if hierarchy is not None:
            hierarchy = self._enlarge_hierarchy(hierarchy)
            labels = hierarchy.cut(max(result.count, hierarchy.fewest))
        elif result.kind == "regions" and self.full.valid is not None:
            labels = Regions.connected(labels).labels
        if soft is not None:
            assert isinstance(soft, SoftLabels), "Only scores kept by region can be enlarged."
            regions = Regions(self.enlarge(soft.regions.labels), soft.regions.count)
            soft = SoftLabels(regions, soft.values)
        height, width = self.small.shape
        note = f"Worked at {width}×{height} pixels, so outlines move in steps of {self.step}."
        notes = (*result.notes, note)
        return replace(result, labels=labels, hierarchy=hierarchy, soft=soft, notes=notes)

    def _enlarge_hierarchy(self, small: Hierarchy) -> Hierarchy:
        labels = self.enlarge(small.leaves.labels)
        if self.full.valid is None:
            return Hierarchy(Regions(labels, small.leaves.count), small.parents, small.altitudes)
        # A thin line of no-data can cut a leaf, or part two leaves, at full size only.
        leaves = Regions.connected(labels)
        return small.carried_to(leaves, leaves.sources(labels) - 1)


@jit
def _average(
    start: int, stop: int, scaled: Array, valid: Array, step: int, small: Array, small_valid: Array
) -> None:
    height, width, bands = scaled.shape
    sums, counts = np.zeros((width, bands), np.uint32), np.zeros(width, np.uint32)
    flat_sums = sums.reshape(-1)
    for row in range(start, stop):
        # No-data pixels hold 0, so whole rows can be added before anything is looked at.
        for y in range(row * step, min((row + 1) * step, height)):
            line, line_valid = scaled[y].reshape(-1), valid[y]
            for index in range(len(line)):
                flat_sums[index] += line[index]
            for x in range(width):
                counts[x] += line_valid[x]
        for column in range(small.shape[1]):
            left, right = column * step, min((column + 1) * step, width)
            count = 0
            for x in range(left, right):
                count += counts[x]
                counts[x] = 0
            small_valid[row, column] = count > 0
            for band in range(bands):
                total = 0
                for x in range(left, right):
                    total += sums[x, band]
                    sums[x, band] = 0
                small[row, column, band] = total / max(count, 1) + 0.5


@jit
def _central_marks(
    pixels: Array, ids: Array, width: int, step: int, nearest: Array, small: Array
) -> None:
    """The pixels rise, so one row of `nearest` distances from the blocks' centres is enough."""
    y = row = 0
    for index in range(len(pixels)):
        while pixels[index] >= (y + 1) * width:
            y, row = y + 1, (y + 1) // step
        x = pixels[index] - y * width
        column = np.int64(np.uint32(x) // np.uint32(step))
        down, across = 2 * (y - row * step) + 1 - step, 2 * (x - column * step) + 1 - step
        distance = down * down + across * across
        if small[row, column] == 0 or distance < nearest[column]:
            small[row, column], nearest[column] = ids[index], distance
