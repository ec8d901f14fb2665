"""The way between full-size coordinates and the pixels of a window at some level of detail."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.patch import Patch
from cutline.core.spans import Spans
from cutline.core.strokes import Box
from cutline.core.windows import window_of
from cutline.io.documents.annotations import MaskRecord
from cutline.kernels.arrays import Array
from cutline.kernels.brush import brush

Shape = tuple[int, int]

# On a coarser grid, the thinnest stroke still covers each pixel that it crosses.
_LEAST_RADIUS = 0.71


def area_of(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def box_round(points: ArrayLike, margin: float, shape: Shape) -> Box:
    """The left, top, right and bottom of a box round (x, y) points, within an image."""
    points = np.reshape(points, (-1, 2))
    corners = [np.floor(points.min(axis=0) - margin), np.ceil(points.max(axis=0) + margin)]
    left, top, right, bottom = np.clip(corners, 0, shape[::-1]).astype(int).ravel().tolist()
    return left, top, right, bottom


def box_within(corners: Sequence[float], shape: Shape) -> Box:
    """At least one pixel of the image, even if the box lies beside it."""
    left, top, right, bottom = box_round(corners, 0, shape)
    left, top = min(left, shape[1] - 1), min(top, shape[0] - 1)
    return left, top, max(right, left + 1), max(bottom, top + 1)


@dataclass(frozen=True)
class Grid:
    """The `pixels` of a level, each of which spans `shrink` (x, y) pixels of the whole `frame`."""

    frame: Shape
    pixels: Box
    shrink: tuple[float, float] = (1.0, 1.0)

    @classmethod
    def whole(cls, frame: Shape) -> "Grid":
        return cls(frame, (0, 0, frame[1], frame[0]))

    @classmethod
    def over(cls, frame: Shape, box: Box, shrink: tuple[float, float]) -> "Grid":
        """The fewest pixels of a level that cover a full-size box."""
        # A stored level's shrink is a quotient, so this one may miss a whole number by a hair.
        corners = (np.reshape(box, (2, 2)) / shrink).round(6)
        (left, top), (right, bottom) = np.floor(corners[0]), np.ceil(corners[1])
        return cls(frame, (int(left), int(top), int(right), int(bottom)), shrink)

    @classmethod
    def of_about(cls, frame: Shape, box: Box, most_pixels: int) -> "Grid":
        step = math.ceil(math.sqrt(area_of(box) / most_pixels))
        return cls.over(frame, box, (step, step))

    @property
    def shape(self) -> Shape:
        left, top, right, bottom = self.pixels
        return bottom - top, right - left

    @property
    def is_coarse(self) -> bool:
        return self.shrink != (1, 1)

    @property
    def place(self) -> list[float]:
        """The x, y, width and height at which the page draws a picture of these pixels."""
        return (np.array([self.pixels[:2], self.shape[::-1]]) * self.shrink).ravel().tolist()

    @cached_property
    def edges(self) -> tuple[Array, Array]:
        """The full-size places of the lines round its rows, and of those round its columns."""
        rows, columns = (
            np.rint(np.arange(span.start, span.stop + 1) * step).astype(np.int64).clip(0, side)
            for span, step, side in zip(
                window_of(self.pixels), self.shrink[::-1], self.frame, strict=True
            )
        )
        return rows, columns

    @cached_property
    def centres(self) -> tuple[Array, Array]:
        """The full-size row in the middle of each of its rows, and likewise the columns."""
        rows, columns = ((edges[:-1] + edges[1:]) // 2 for edges in self.edges)
        return rows, columns

    def local(self, points: ArrayLike) -> Array:
        """Full-size (x, y) points, in its own pixels."""
        return np.reshape(points, (-1, 2)) / self.shrink - self.pixels[:2]

    def stroke(self, points: ArrayLike, radius: float) -> Patch:
        """Its pixels whose centres lie within a full-size `radius` of a full-size line."""
        line = self.local(points)
        radius = max(radius / max(self.shrink), _LEAST_RADIUS) if self.is_coarse else radius
        left, top, right, bottom = box_round(line, radius, self.shape)
        layer = np.zeros((bottom - top, right - left), np.uint8)
        brush(layer, line - (left, top), radius, 1)
        return Patch(left, top, layer.view(bool))

    def patch(self, mask: Spans) -> Patch:
        """Its pixels whose centres lie in a full-size mask."""
        (x, y, width, height), (ys, xs) = mask.box, self.centres
        top, bottom = ys.searchsorted([y, y + height])
        left, right = xs.searchsorted([x, x + width])
        return Patch(int(left), int(top), mask.sampled(ys[top:bottom], xs[left:right]))

    def saved_patch(self, mask: MaskRecord) -> Patch:
        """As `patch`, and much quicker for each of thousands of small objects."""
        (x, y, width, height), (left, top, right, bottom) = mask.box, self.pixels
        if self.is_coarse or x < left or y < top or x + width > right or y + height > bottom:
            return self.patch(mask.spans())
        return Patch(x - left, y - top, mask.patch().mask)

    def spans(self, patch: Patch) -> Spans:
        """The full-size mask that these of its pixels cover."""
        own = Spans.of(patch)
        return own.enlarged(*self.edges) if self.is_coarse else own.moved(*self.pixels[:2])
