"""An image at every level of detail, each about half the size of the one before.

A level is the file's own where it has one that fits. Those in between are averaged from a finer
one as they are read, and only those that would cost too much that way are made and kept.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cutline.annotator.images.coarse_levels import (
    STEP,
    CoarseLevels,
    Reader,
    divided,
    pixels_at_once,
    reduced,
)
from cutline.annotator.images.grid import Grid, Shape, area_of
from cutline.core.image import Image
from cutline.core.strokes import Box
from cutline.core.windows import Window, whole, window_of
from cutline.io.images.raster import squares
from cutline.io.images.tiles import Source
from cutline.kernels.threads import together

# A stored level is the next one if it is at most this many times coarser than the last.
_WIDEST_GAP = 2.9
# Levels above one this small are made as soon as they are read, with no word to the user.
_QUICKLY_MADE_PIXELS = 16_000_000

# The levels that were made for an image, by the shape of the stored level that they come from.
Made = dict[Shape, CoarseLevels]


@dataclass(frozen=True)
class Level:
    """`shrink` is how many full-size pixels one of its own spans, as (x, y).

    is_awaited: whether it is complete only once `Pyramid.make` has finished.
    """

    shape: Shape
    shrink: tuple[float, float]
    read: Reader
    is_awaited: bool = False

    def coarser(self, step: int, read: Reader) -> "Level":
        shrink = self.shrink[0] * step, self.shrink[1] * step
        return Level(divided(self.shape, step), shrink, read, self.is_awaited)


class Pyramid:
    """`levels` run from full size to one that fits a `tile`. Threads may share it."""

    def __init__(
        self,
        source: Source,
        tile: int,
        stored: list[Shape],
        open_stored: Callable[[int], Source],
        made: Made,
    ) -> None:
        """`open_stored(n)` gives the level of the shape `stored[n]`. `made` is added to."""
        self._like, self._made, self._in_strips = source.corner, made, source.in_strips
        self._awaited: list[tuple[CoarseLevels, Reader]] = []
        self.levels = [Level(source.shape, (1, 1), source.read)]
        (height, width), opened = source.shape, functools.cache(open_stored)

        def read_stored(index: int, window: Window) -> Image:
            return opened(index).read(window)

        for index, shape in enumerate(stored):
            shrink = width / shape[1], height / shape[0]
            if shrink[0] > self.levels[-1].shrink[0] and max(self.levels[-1].shape) > tile:
                self._fill_up(shrink[0] / _WIDEST_GAP, most_averaged=2)
                self.levels.append(Level(shape, shrink, functools.partial(read_stored, index)))
        self._fill_up(max(source.shape) / tile, most_averaged=1)

    def _fill_up(self, shrink: float, most_averaged: int) -> None:
        """Halve the last level until its pixels span at least so many."""
        base = self.levels[-1]
        halvings = math.ceil(math.log2(shrink / base.shrink[0]))
        if halvings <= most_averaged:
            self.levels += [self._averaged(base, 2**n) for n in range(1, halvings + 1)]
            return
        if base.shape not in self._made:
            self._made[base.shape] = CoarseLevels(
                base.shape, halvings // 2, self._like, self._in_strips
            )
        made, is_slow = self._made[base.shape], math.prod(base.shape) > _QUICKLY_MADE_PIXELS
        self._awaited += [(made, base.read)] * is_slow

        def read_made(index: int, window: Window) -> Image:
            if not is_slow:
                made.make(base.read)
            return made.read(index, window)

        for halving in range(halvings):
            if halving % 2 == 0:
                self.levels.append(self._averaged(self.levels[-1], 2))
            else:
                level = self.levels[-2].coarser(STEP, functools.partial(read_made, halving // 2))
                self.levels.append(replace(level, is_awaited=is_slow))

    def _averaged(self, fine: Level, step: int) -> Level:
        # A reader that held the pyramid would keep the image in memory after it was closed.
        like = self._like
        side = max(math.isqrt(pixels_at_once(like)) // step, 1)

        def read(window: Window) -> Image:
            shape = window[0].stop - window[0].start, window[1].stop - window[1].start
            pixels = np.empty((*shape, like.bands), like.pixels.dtype)
            valid = np.empty(shape, bool)

            def fill(piece: Window) -> None:
                rows, columns = (
                    slice((w.start + p.start) * step, min((w.start + p.stop) * step, length))
                    for w, p, length in zip(window, piece, fine.shape, strict=True)
                )
                small = reduced(fine.read((rows, columns)), step)
                pixels[piece], valid[piece] = small.pixels, small.has_data

            together([functools.partial(fill, piece) for piece in squares(shape, side)])
            return replace(like, pixels=pixels, valid=valid, alpha=None)

        return fine.coarser(step, read)

    @property
    def progress(self) -> float:
        """How far the levels that take long to make have come, from 0 to 1."""
        return min((made.progress for made, _ in self._awaited), default=1)

    def make(self, seconds: float = math.inf) -> None:
        for made, read in self._awaited:
            made.make(read, seconds)

    def is_ready(self, level: Level) -> bool:
        return not level.is_awaited or self.progress == 1

    def level_for(self, box: Box, most_pixels: int) -> Level:
        """The finest level in which a full-size box has no more pixels than this."""
        fitting = (a for a in self.levels if area_of(box) <= most_pixels * math.prod(a.shrink))
        return next(fitting, self.levels[-1])

    def part(self, box: Box, level: Level) -> tuple[Image, Grid]:
        if not self.is_ready(level):
            self.make()
        grid = Grid.over(self.levels[0].shape, box, level.shrink)
        return level.read(window_of(grid.pixels)), grid

    def top(self) -> Image | None:
        """The whole image within one tile, unless that has yet to be made."""
        level = self.levels[-1]
        return level.read(whole(level.shape)) if self.is_ready(level) else None
