"""The few images that are open, and what has been worked out for each."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from cutline.annotator import sidecars
from cutline.annotator.images.grid import Grid, Shape
from cutline.annotator.images.pages import Pages, pages_of
from cutline.annotator.images.pyramid import Made, Pyramid
from cutline.api.cutting import Scene, prepare
from cutline.batch.applying.samples import probe
from cutline.batch.inputs import Input
from cutline.core.image import Image
from cutline.core.strokes import Box
from cutline.io.documents.annotations import ImageRecord
from cutline.io.images.headers import count_photo_pixels
from cutline.io.images.tiles import Source

Value = TypeVar("Value")

# An image past either of these is large: all work on it is done in windows.
LARGE_PIXELS, _LARGE_BYTES = 16_000_000, 256 << 20
# Tiles are smaller where a pixel takes more than this.
_TILE, _SMALL_TILE, _MANY_BYTES = 512, 256, 32
_MOST_OPEN, _MOST_WEIGHT, _SLIDE_WEIGHT = 3, 80_000_000, 50_000_000
# Coarse levels take long to make and lie on disk, so they are kept for more images.
_MOST_MADE = 12


class Opened:
    """One page of an image. Each `slot` keeps its latest result, and has one thread at a time."""

    def __init__(self, given: Input, made: Made | None = None) -> None:
        self.given, self.digest = given, sidecars.image_digest(given)
        self.made: Made = {} if made is None else made
        self._slots: dict[str, tuple[object, Any]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def __reduce__(self) -> tuple[type, tuple[Input]]:
        """Another process opens the file for itself."""
        return Opened, (self.given,)

    def kept(self, slot: str, key: object, make: Callable[[], Value]) -> Value:
        with self._locks.setdefault(slot, threading.Lock()):
            if slot not in self._slots or self._slots[slot][0] != key:
                # The old result goes first, since two may not fit in memory.
                self._slots.pop(slot, None)
                self._slots[slot] = key, make()
            return self._slots[slot][1]

    @property
    def _header(self) -> Source:
        return self.kept("header", None, self.given.open)

    @property
    def is_large(self) -> bool:
        """No pixel is decoded for this but a TIFF's first."""
        return self.kept("is large", None, lambda: _is_large(self._header))

    @property
    def weight(self) -> int:
        """About how many pixels it will hold. Its header tells, so room can be made beforehand."""

        def weight() -> int:
            windowed = self._header.windowed_pixels
            return min(windowed, _SLIDE_WEIGHT) if windowed else count_photo_pixels(self.given.path)

        return self.kept("weight", None, weight)

    @property
    def source(self) -> Source:
        """It holds the whole image, unless that is a large TIFF."""

        def loaded() -> Source:
            if not (self.is_large and self._header.windowed_pixels):
                _ = self._header.whole
            return self._header

        return self.kept("source", None, loaded)

    @property
    def shape(self) -> Shape:
        return self._header.shape if self._header.windowed_pixels else self.source.shape

    @property
    def box(self) -> Box:
        return 0, 0, self.shape[1], self.shape[0]

    @property
    def tile_side(self) -> int:
        has_many = self._header.windowed_pixels and self._header.corner.pixels.nbytes > _MANY_BYTES
        return _SMALL_TILE if has_many else _TILE

    @property
    def record(self) -> ImageRecord:
        (height, width), given = self.shape, self.given
        return ImageRecord(
            width=width,
            height=height,
            sha256=self.digest,
            sampled=sidecars.is_sampled(given.path),
            page=given.page,
            level=given.pyramid_level,
        )

    @property
    def stack(self) -> Pages | None:
        """The stack of which this is a plane."""
        pages = isinstance(self.given.page, int) and pages_of(replace(self.given, page=None))
        return pages if pages and pages.stack else None

    @property
    def sample(self) -> Image:
        """Pixels from all over the file, by which `apply` would judge its values."""
        if stack := self.stack:
            return stack.probed[0]
        source = self.source
        return self.kept("sample", None, lambda: probe(source)) if self.is_large else source.whole

    @property
    def pyramid(self) -> Pyramid:
        given = self.given

        def open_stored(index: int) -> Source:
            return replace(given, pyramid_level=given.pyramid_level + 1 + index).open()

        def pyramid() -> Pyramid:
            stored = self.source.coarser_shapes if self.is_large else []
            return Pyramid(self.source, self.tile_side, stored, open_stored, self.made)

        return self.kept("pyramid", None, pyramid)

    def part(self, box: Box, most_pixels: int) -> tuple[Image, Grid]:
        """A box of a large image, as fine as so many pixels allow; or all of any other image."""
        if not self.is_large:
            return self.source.whole, Grid.whole(self.shape)
        affordable = _LARGE_BYTES // self.source.corner.pixels[0, 0].nbytes
        return self.pyramid.part(box, self.pyramid.level_for(box, min(most_pixels, affordable)))

    def scene(self, method: str, box: Box, most_pixels: int) -> tuple[Scene | None, Grid]:
        """A `part` that is ready to be cut; None if it holds no data."""

        def prepared() -> tuple[Scene | None, Grid]:
            image, grid = self.part(box, most_pixels)
            return prepare(image, method) if image.has_data.any() else None, grid

        slot = "default scene" if method == "auto" else "other scene"
        return self.kept(slot, (method, self.is_large and box), prepared)


def _is_large(source: Source) -> bool:
    if not source.windowed_pixels:
        return (count_photo_pixels(source.path) or math.prod(source.shape)) > LARGE_PIXELS
    size = source.windowed_pixels * source.corner.pixels.nbytes
    return source.windowed_pixels > LARGE_PIXELS or size > _LARGE_BYTES


def at_usual_page(file: Input) -> Input:
    pages = pages_of(file)
    return replace(file, page=pages.page_at({})) if pages else file


def check_readable(file: Input) -> None:
    """Raise what opening the image in the page would. A large one is judged by its header."""
    opened = Opened(at_usual_page(file))
    if not opened.is_large:
        _ = opened.source


class ImageCache:
    """Opens images, and forgets the ones least lately used."""

    def __init__(self) -> None:
        self._open: OrderedDict[Input, Opened] = OrderedDict()
        self._made: OrderedDict[tuple[Input, str], Made] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, given: Input) -> Opened:
        with self._lock:
            opened = self._found(given)
            # An image whose header cannot be read fails here, and is not kept.
            _ = opened.weight
            self._open[given] = opened
            self._open.move_to_end(given)
            while len(self._open) > _MOST_OPEN or (
                len(self._open) > 1 and sum(o.weight for o in self._open.values()) > _MOST_WEIGHT
            ):
                self._close_oldest()
            return opened

    def glance(self, given: Input) -> Opened:
        """As `open`, but an image that is not open yet pushes no other out, and is not kept."""
        with self._lock:
            return self._found(given)

    def _found(self, given: Input) -> Opened:
        digest, opened = sidecars.image_digest(given), self._open.get(given)
        if opened and opened.digest == digest:
            return opened
        return Opened(given, self._made.get((given, digest)))

    def _close_oldest(self) -> None:
        given, opened = self._open.popitem(last=False)
        if opened.made and opened.is_large:
            self._made.pop((given, opened.digest), None)
            self._made[given, opened.digest] = opened.made
        if len(self._made) > _MOST_MADE:
            self._made.popitem(last=False)
