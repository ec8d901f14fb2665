"""Read an image window by window, and write labels tile by tile."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import DTypeLike

from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.windows import Window
from cutline.io.atomic import atomic_path
from cutline.io.images.raster import MAX_TILED_PIXELS, STORED_TILE, Page, is_tiff, reading, squares
from cutline.io.images.read import mention_alpha, open_reader, read_image
from cutline.io.images.tiff_tags import resolution_tags
from cutline.io.images.tile_store import TileStore, pack
from cutline.io.pictures import PALETTE
from cutline.kernels.arrays import Array


class Source:
    """An image file. An upright TIFF is read by window; any other is read whole on first use."""

    def __init__(
        self,
        path: Path,
        page: Page = None,
        bands: Sequence[int] | None = None,
        pyramid_level: int = 0,
        pixel_size: str | None = None,
        bit_depth: int | None = None,
    ) -> None:
        """The options are those of `read_image`, which calls the pyramid level `level`."""
        self.path, self._page, self._bands, self._pyramid_level = path, page, bands, pyramid_level
        self._pixel_size, self._bit_depth = pixel_size, bit_depth
        with reading(path):
            reader = open_reader(path, page, pyramid_level) if is_tiff(path) else None
            self._reader = reader if reader and reader.orientation == 1 else None
            if self.windowed_pixels > MAX_TILED_PIXELS:
                raise CutlineError(f"It has over {MAX_TILED_PIXELS:,} pixels; use a pyramid level.")

    @cached_property
    def whole(self) -> Image:
        return read_image(
            self.path,
            page=self._page,
            bands=self._bands,
            level=self._pyramid_level,
            pixel_size=self._pixel_size,
            bit_depth=self._bit_depth,
        )

    @property
    def windowed_pixels(self) -> int:
        """Its size if it can be read by window, and 0 otherwise; no pixel is read."""
        return self._reader.shape[0] * self._reader.shape[1] if self._reader else 0

    @property
    def shape(self) -> tuple[int, int]:
        return self._reader.shape if self._reader else self.whole.shape

    @property
    def shrink(self) -> tuple[float, float]:
        """How many full-size pixels one of this pyramid level spans, as (x, y)."""
        return self._reader.shrink if self._reader else (1.0, 1.0)

    @property
    def coarser_shapes(self) -> list[tuple[int, int]]:
        """The shapes of the pyramid levels that follow this one."""
        with reading(self.path):
            return self._reader.coarser_shapes if self._reader else []

    @property
    def in_strips(self) -> bool:
        """Whether reading part of a row costs as much as reading all of it."""
        return bool(self._reader and self._reader.in_strips)

    @cached_property
    def corner(self) -> Image:
        """The first pixel, which carries the file's bands, position and pixel size."""
        if not self._reader:
            return self.whole
        image = self.read((slice(0, 1), slice(0, 1)))
        mention_alpha(image)
        return image

    def read(self, window: Window) -> Image:
        """A window's pixels, with the whole file's position, pixel areas, depth and band names."""
        if not self._reader or "whole" in vars(self):
            return self.whole.part(window)
        with reading(self.path):
            raster = self._reader.read(window)
            return raster.calibrated(self._pixel_size, self._bit_depth).image(self._bands)

    def windows(self, side: int, any_shape: bool = False) -> list[Window]:
        """Squares in raster order; with `any_shape`, spans of rows if those read faster."""
        if not (any_shape and self.in_strips):
            return squares(self.shape, side)
        height, width = self.shape
        tall = max(side * side // width, 1)
        return [(slice(y, min(y + tall, height)), slice(0, width)) for y in range(0, height, tall)]


def write_tiled_labels(
    path: Path, source: Source, dtype: DTypeLike, tiles: Iterable[Array]
) -> None:
    """Write a tiled TIFF placed as `source` is, from its windows' labels in raster order."""
    with (
        atomic_path(path, source.path) as draft,
        contextlib.closing(TileStore(draft.parent)) as kept,
    ):
        top = left = 0
        for tile in tiles:
            height, width = tile.shape
            kept.add(pack((slice(top, top + height), slice(left, left + width)), tile))
            top, left = (
                (top + height, 0) if left + width == source.shape[1] else (top, left + width)
            )
        _write_tiles(draft, source, dtype, lambda window: kept.read(window, dtype))


def write_labels_by_window(
    path: Path, source: Source, dtype: DTypeLike, read: Callable[[Window], Array]
) -> None:
    """As `write_tiled_labels`, from a function that gives the labels in any window."""
    with atomic_path(path, source.path) as draft:
        _write_tiles(draft, source, dtype, read)


def _write_tiles(
    draft: Path, source: Source, dtype: DTypeLike, read: Callable[[Window], Array]
) -> None:
    height, width = source.shape
    windows, indexed = source.windows(STORED_TILE), np.dtype(dtype) == np.uint8
    stored = (read(window).astype(dtype, copy=False) for window in windows)
    if (place := source.corner.georeference) is not None:
        from cutline.io.images.geo.writer import write_geotiff

        parts, palette = zip(windows, stored, strict=True), PALETTE if indexed else None
        write_geotiff(draft, place, (height, width, 1), dtype, parts, palette, nodata=0)
        return
    tags = resolution_tags(source.corner)
    if indexed:
        tags.update(photometric="palette", colormap=PALETTE.T * np.uint16(257))
    tifffile.imwrite(
        draft,
        stored,
        shape=(height, width),
        dtype=dtype,
        tile=(STORED_TILE, STORED_TILE),
        bigtiff=height * width * np.dtype(dtype).itemsize > 2**31,
        compression="zlib",
        compressionargs={"level": 1},
        maxworkers=1,
        metadata=None,
        **tags,
    )
