"""The regions mode: a hierarchy, and its borders in an order for the page to slide through."""

from dataclasses import dataclass

import numpy as np

from cutline.annotator.cutting.layers import inks
from cutline.annotator.images.grid import Grid
from cutline.annotator.images.opened import Opened
from cutline.api import segmenting
from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.core.hierarchy import Hierarchy
from cutline.core.image import Image
from cutline.core.patch import Patch
from cutline.core.spans import NO_SPANS, Spans
from cutline.core.strokes import Box
from cutline.io import pictures
from cutline.io.documents.annotations import StrokeRecord
from cutline.kernels.arrays import Array
from cutline.methods.auto.photo import DEFAULT_LEVEL
from cutline.regions.reduction import Reduction
from cutline.regions.sharpening import sharpened_regions

_MOST_REGIONS = 1000
_SAMPLED_PIXELS = 700_000
_FULL_SIZE_PIXELS = 1_000_000
_DRAWN_PIXELS = 3_000_000
_WINDOW_PIXELS = 4_000_000


@dataclass(frozen=True, eq=False)
class Levels:
    """Over `grid`. `natural` is the count to start at, and `picture` the map of a sample."""

    grid: Grid
    hierarchy: Hierarchy
    natural: int
    picture: Array | None

    @classmethod
    def of(cls, opened: Opened, view: Box, sample: list[StrokeRecord]) -> "Levels":
        image, grid = opened.part(view, _WINDOW_PIXELS)
        if not image.has_data.any():
            raise CutlineError("The image has no data there.")
        marked = inks(sample, grid)
        if not marked.any():
            return cls._unguided(image, grid)
        reduction = Reduction.to(image, _SAMPLED_PIXELS)
        result = segmenting.segment(
            reduction.small, method="sms", sample=reduction.shrink_marks(marked)
        )
        tree = result.hierarchy
        assert tree
        small = tree.leaves.merged(
            tree.groups(int(np.clip(_MOST_REGIONS, tree.fewest, tree.leaves.count)))
        )
        superpixels, sources = sharpened_regions(reduction, small)
        return cls(
            grid,
            tree.carried_to(superpixels, small.sources(tree.leaves.labels - 1)[sources]),
            result.count,
            pictures.heat(result.details["map"]),
        )

    @classmethod
    def _unguided(cls, image: Image, grid: Grid) -> "Levels":
        """Asking for a count keeps the leaves of a large scene few enough to draw."""
        is_large = image.has_data.size > _FULL_SIZE_PIXELS
        result = segmenting.segment(image, _MOST_REGIONS if is_large else None)
        tree = result.hierarchy
        assert tree
        natural = min(tree.count_at(DEFAULT_LEVEL), result.count) if is_large else result.count
        return cls(grid, tree, natural, None)

    def borders(self) -> Array:
        """int32 rows (count, x0, y0, x1, y1): a full-size line, shown from `count` regions up."""
        tree = self.hierarchy
        step = int(np.sqrt(tree.leaves.labels.size / _DRAWN_PIXELS)) + 1
        labels, lines = tree.leaves.labels[::step, ::step], []
        for view, order in ((labels, [0, 1, 2, 3, 4]), (labels.T, [0, 2, 1, 4, 3])):
            first, second = view[:-1], view[1:]
            y, x = np.nonzero((first != second) & (first > 0) & (second > 0))
            pairs = Graph(tree.leaves.count, first[y, x] - 1, second[y, x] - 1, x)
            counts = 2 * tree.leaves.count - tree.joining_nodes(pairs) % len(tree.parents)
            goes_on = (np.diff(x) == 1) & (np.diff(y) == 0) & (np.diff(counts) == 0)
            starts, ends = np.r_[True, ~goes_on][: len(x)], np.r_[~goes_on, True][: len(x)]
            corners = np.array([x[starts], y[starts] + 1, x[ends] + 1, y[ends] + 1]) * step
            lines.append(np.vstack([counts[starts], corners])[order].T)
        rows, (ys, xs) = np.concatenate(lines), self.grid.edges
        rows[:, 1::2] = xs.take(rows[:, 1::2], mode="clip")
        rows[:, 2::2] = ys.take(rows[:, 2::2], mode="clip")
        return rows[np.argsort(rows[:, 0], kind="stable")].astype("<i4")

    def region_at(self, count: int, x: int, y: int) -> Spans:
        leaves, groups = self.hierarchy.leaves, self.hierarchy.groups(count)
        (height, width), (ys, xs) = leaves.labels.shape, self.grid.edges
        row, column = ys.searchsorted(y, "right") - 1, xs.searchsorted(x, "right") - 1
        if not (0 <= column < width and 0 <= row < height and leaves.labels[row, column]):
            return NO_SPANS
        own = groups[leaves.labels[row, column] - 1]
        return self.grid.spans(Patch.of(leaves.paint(groups == own)))
