"""What a model finds in a part of an image: each pixel as `cutline apply` would give it.

The work is done tile by tile, a moment at a time, so that the page shows it as it comes and a
further stroke never waits long.
"""

import collections
import functools
import itertools
import math
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from cutline.annotator.images.grid import Grid, area_of, box_round
from cutline.annotator.images.opened import Opened
from cutline.batch.applying.job import ApplyJob
from cutline.batch.applying.objects import ObjectPart, Objects
from cutline.batch.applying.table import Totals
from cutline.batch.thumbnails import sampled
from cutline.classify.class_map import UNLIKE, ClassMap
from cutline.classify.model import Model
from cutline.classify.objects.finding import Finder
from cutline.core.image import Image
from cutline.core.strokes import Box
from cutline.core.windows import Window, overlap, whole, widened, window_of, within
from cutline.kernels.arrays import Array
from cutline.kernels.threads import thread_count, together
from cutline.objects.measuring.tally import HALO

Scope = Literal["image", "view", "sample"]

# The most pixels of which every one is classified. Of more, squares in a grid are.
MOST_PIXELS = 30_000_000
_SQUARES_A_SIDE, _SQUARE_SIDE = 12, 96
# An image this small is looked at whole, whatever is in view.
_SMALL_PIXELS = 600_000
_PICTURE_PIXELS, _SKETCH_PIXELS = 3_000_000, 1_000_000
_TILE, _LARGEST_TILE = 512, 2048
# Large objects depend on pixels far away. Counting in a view looks no further past it than this.
_MOST_CONTEXT = 400
# Tiles of objects that see more pixels than this take turns, since each needs much memory.
_MOST_PIXELS_SIDE_BY_SIDE = 2_000_000
_MOST_KEPT = 4

# A page that has moved on leaves its last request behind, and those must not pile up.
_counting = threading.Lock()


def _box_for(opened: Opened, view: Box) -> Box:
    """The part in view; or the whole image, if that is not much more."""
    pixels = area_of(opened.box)
    is_near = pixels <= min(max(1.5 * area_of(view), _SMALL_PIXELS), MOST_PIXELS)
    return opened.box if is_near else view


class Preview:
    """`shown` and `objects` have the pixels of `grid`, and fill in with each call of `advance`.

    shown: class ids; or `with_doubt`, from 1 where the model is sure to 255. 0 is nothing.
    objects: the ids of the `counted` class's objects, once they are being counted.
    shares, count: None until they are known.
    """

    def __init__(
        self,
        model: Model,
        opened: Opened,
        box: Box,
        with_doubt: bool,
        counted: str | None,
        focus: Sequence[float] = (),
    ) -> None:
        self._model, self._box, self._with_doubt = model, box, with_doubt
        self._source, self._sample = opened.source, opened.sample
        self._conversion = model.conversion(self._sample)
        is_sampled = area_of(box) > MOST_PIXELS
        self.scope: Scope = "sample" if is_sampled else "image" if box == opened.box else "view"
        most = _SKETCH_PIXELS if is_sampled else _PICTURE_PIXELS
        self._step = step = math.ceil(math.sqrt(area_of(box) / most))
        left, top, right, bottom = (-(-side // step) for side in box)
        self.grid = Grid(opened.shape, (left, top, right, bottom), (step, step))
        self.shown = np.zeros(self.grid.shape, np.uint8)
        self.objects: Array | None = None
        self.shares: dict[str, float | None] | None = None
        self.count: int | None = None
        self._totals: list[Totals] = []

        # Each is a method and its arguments. A bound one would keep a dropped preview in memory.
        self._tasks = collections.deque[tuple[Callable[..., bool | None], tuple[object, ...]]]()
        self._lock = threading.Lock()
        # Texture shows only at full size, but colours give a quick sketch of what is to come.
        level = opened.pyramid.level_for(box, _SKETCH_PIXELS)
        is_long = area_of(box) > 2 * _SKETCH_PIXELS
        self.has_sketch = is_long and not model.uses_texture and opened.pyramid.is_ready(level)
        if self.has_sketch:
            part = opened.kept("sketch", box, lambda: opened.pyramid.part(box, level))
            self._tasks.append((Preview._sketch, part))
        side = opened.tile_side * (1 if model.uses_texture else 2)
        self._windows = _squares(box) if is_sampled else _tiles(box, side, focus)
        self._add_tasks(Preview._classify, self._windows, thread_count())
        if counted and not is_sampled:
            self._tasks.append((Preview._start_counting, (counted,)))

    @property
    def is_done(self) -> bool:
        return not self._tasks

    def advance(self, seconds: float) -> None:
        """Work for about this long, or until a task says that its result should be seen now."""
        end = time.monotonic() + seconds
        with self._lock:
            while self._tasks:
                # A task that fails stays, so that the work cannot pass for finished.
                work, arguments = self._tasks[0]
                is_counting = self.shares is not None
                if is_counting and not _counting.acquire(timeout=seconds):
                    return
                try:
                    is_worth_showing = work(self, *arguments)
                finally:
                    if is_counting:
                        _counting.release()
                self._tasks.popleft()
                if is_worth_showing or time.monotonic() > end:
                    return

    def _add_tasks(
        self, work: Callable[..., bool | None], windows: list[Window], size: int, *more: object
    ) -> None:
        """Each task does `size` of the windows side by side."""
        batches = (windows[start : start + size] for start in range(0, len(windows), size))
        self._tasks.extend((work, (batch, *more)) for batch in batches)

    def _sketch(self, image: Image, grid: Grid) -> bool:
        values = self._verdicts(image, whole(image.shape))[1]
        for axis, (edges, centres) in enumerate(zip(grid.edges, self.grid.centres, strict=True)):
            values = values.take(edges.searchsorted(centres, "right") - 1, axis, mode="clip")
        self.shown[:] = values
        return True

    def _verdicts(self, image: Image, window: Window) -> tuple[ClassMap, Array]:
        found = self._model.classify(image, self._conversion, window)
        if not self._with_doubt:
            return found, found.labels
        scores = self._model.scores(image, self._conversion, window)
        # Half is as unsure as a choice between two classes can be.
        doubt = np.minimum(2 * (1 - functools.reduce(np.maximum, np.moveaxis(scores, 2, 0))), 1)
        # A network is sure even of colours that it has never met.
        doubt[found.codes >= UNLIKE] = 1
        return found, (1 + 254 * doubt).astype(np.uint8) * image.has_data[window]

    def _classify(self, windows: list[Window]) -> bool:
        def totals_in(window: Window) -> Totals:
            seen, inner = widened(window, self._model.margin, self._source.shape)
            found, values = self._verdicts(self._source.read(seen), inner)
            self.shown[self._place_of(window)] = sampled(values, window, self._step)
            return Totals.of(found, self._source.corner.pixel_areas(*window))

        self._totals += together([functools.partial(totals_in, window) for window in windows])
        if len(self._totals) < len(self._windows):
            return False
        self.shares = sum(self._totals[1:], self._totals[0]).measured.shares
        return True

    def _start_counting(self, name: str) -> None:
        """Objects' sizes take a while to learn, so the classes have not waited for them."""
        source, job = self._source, ApplyJob(self._model.to_json(), objects=(name,))
        (finder,) = job.setup(source, self._sample).finders
        found = Objects(source.corner, source.shape, job.min_area, Path(tempfile.gettempdir()))
        weakref.finalize(self, found.close)
        self.objects = np.zeros(self.grid.shape, np.int32)
        side = min(max(3 * finder.margin, _TILE), _LARGEST_TILE)
        is_heavy = (side + 2 * finder.margin) ** 2 > _MOST_PIXELS_SIDE_BY_SIDE
        at_once = 1 if is_heavy else thread_count()
        self._add_tasks(Preview._split, _tiles(self._box, side), at_once, finder, found)
        self._tasks.append((Preview._finish_counting, (found,)))

    def _split(self, windows: list[Window], finder: Finder, found: Objects) -> None:
        context = window_of(box_round(self._box, _MOST_CONTEXT, self._source.shape))

        def part_in(window: Window) -> ObjectPart:
            seen = overlap(widened(window, finder.margin + HALO, self._source.shape)[0], context)
            inner = within(window, seen)
            image, corner = self._source.read(seen), (seen[0].start, seen[1].start)
            with_halo = widened(inner, HALO, image.shape)[0]
            ids = finder.classified(image, self._conversion, with_halo, corner)[1]
            return ObjectPart.of(image.part(with_halo), ids, window, self._source.shape, self._step)

        assert self.objects is not None
        parts = together([functools.partial(part_in, window) for window in windows])
        for window, part in zip(windows, parts, strict=True):
            self.objects[self._place_of(window)] = found.add(window, part)

    def _finish_counting(self, found: Objects) -> None:
        assert self.objects is not None
        found.finish()
        self.objects, self.count = found.ids_of(self.objects), found.count

    def _place_of(self, window: Window) -> Window:
        """Where what `sampled` takes from a window lies in the pictures."""
        rows, columns = (slice(-(-s.start // self._step), -(-s.stop // self._step)) for s in window)
        return within((rows, columns), window_of(self.grid.pixels))


class Previews:
    """The latest few of one model on one image. A model holds much memory, so no other is kept."""

    def __init__(self) -> None:
        self._kept = weakref.WeakKeyDictionary[Opened, tuple[Model, dict[object, Preview]]]()
        self._lock = threading.Lock()

    def make_room(self) -> None:
        with self._lock:
            self._kept.clear()

    def of(
        self,
        model: Model,
        opened: Opened,
        view: Box,
        doubt: bool,
        counted: str | None,
        focus: Sequence[float],
    ) -> Preview:
        """A new one starts its work at the (x, y) `focus`, if there is one."""
        box = _box_for(opened, view)
        key = box, doubt, counted, opened.pyramid.progress == 1
        with self._lock:
            if opened not in self._kept or self._kept[opened][0] is not model:
                self._kept.clear()
                self._kept[opened] = model, {}
            kept = self._kept[opened][1]
            kept[key] = (
                kept.pop(key) if key in kept else Preview(model, opened, box, doubt, counted, focus)
            )
            if len(kept) > _MOST_KEPT:
                del kept[next(iter(kept))]
            return kept[key]


def _spans(box: Box, counts: tuple[int, ...]) -> list[list[slice]]:
    """Its rows, and its columns, each in so many equal parts."""
    return [
        [*itertools.starmap(slice, itertools.pairwise(bounds.astype(int).tolist()))]
        for span, count in zip(window_of(box), counts, strict=True)
        for bounds in [np.linspace(span.start, span.stop, count + 1)]
    ]


def _tiles(box: Box, side: int, focus: Sequence[float] = ()) -> list[Window]:
    """Equal tiles that cover the box, from an (x, y) in it, or else from its middle, outwards."""
    counts = tuple(-(-(span.stop - span.start) // side) for span in window_of(box))
    low, high = np.reshape(box, (2, 2))
    start = focus if focus and ((low <= focus) & (focus <= high)).all() else (low + high) / 2

    def distance(tile: Window) -> float:
        return math.dist([(span.start + span.stop) / 2 for span in tile[::-1]], start)

    rows, columns = _spans(box, counts)
    return sorted(itertools.product(rows, columns), key=distance)


def _squares(box: Box) -> list[Window]:
    """A square somewhere in each cell of a grid, where no pattern in the image can line up."""
    rng = np.random.default_rng(0)

    def somewhere_in(span: slice) -> slice:
        side = min(_SQUARE_SIDE, span.stop - span.start)
        start = int(rng.integers(span.start, span.stop - side + 1))
        return slice(start, start + side)

    counts = tuple(min(_SQUARES_A_SIDE, span.stop - span.start) for span in window_of(box))
    cells = itertools.product(*_spans(box, counts))
    return [(somewhere_in(rows), somewhere_in(columns)) for rows, columns in cells]
