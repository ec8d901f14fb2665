"""Make the coarse levels that a file lacks, in one pass over it and in bounded memory."""

import functools
import math
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cutline.annotator.images.grid import Shape
from cutline.core.image import Image
from cutline.core.windows import Window
from cutline.io.images.raster import squares
from cutline.io.images.tile_store import Packed, TileStore, pack
from cutline.kernels.arrays import Array
from cutline.kernels.threads import thread_count, together

Reader = Callable[[Window], Image]

# Each level that is kept is this many times coarser than the one before.
STEP = 4
_BYTES_AT_ONCE = 12 << 20


def divided(shape: Shape, step: int) -> Shape:
    return -(-shape[0] // step), -(-shape[1] // step)


def pixels_at_once(like: Image) -> int:
    return _BYTES_AT_ONCE // like.pixels[0, 0].nbytes


def reduced(image: Image, step: int) -> Image:
    """The mean stored values of the pixels with data in each square of 2 or 4 pixels a side."""
    dtype = image.pixels.dtype
    wide = np.dtype(np.uint16) if dtype == np.uint8 else np.result_type(dtype, np.float32)
    if image.valid is None:
        sums, counts, valid = _sums(image.pixels, step, wide), wide.type(step * step), None
    else:
        sums = _sums(np.where(image.valid[..., None], image.pixels, 0), step, wide)
        counts = _sums(image.valid[..., None], step, wide)
        valid, counts = counts[..., 0] > 0, np.maximum(counts, 1)
    if dtype == np.uint8:
        means = (sums + counts // 2) // counts
    else:
        means = sums / counts if dtype.kind == "f" else np.rint(sums / counts)
    return replace(image, pixels=means.astype(dtype), valid=valid, alpha=None)


def _sums(values: Array, step: int, dtype: np.dtype) -> Array:
    height, width = values.shape[:2]
    if height % step or width % step:
        values = np.pad(values, [(0, -height % step), (0, -width % step), (0, 0)], "edge")
    sums = values[::step].astype(dtype)
    for row in range(1, step):
        sums += values[row::step]
    # Sums at every column cost less than picking some, since NumPy then runs along whole rows.
    for gap in (1, 2)[: step // 2]:
        sums = sums[:, :-gap] + sums[:, gap:]
    return np.ascontiguousarray(sums[:, ::step])


class CoarseLevels:
    """`count` levels above an image of `shape`. What is not made yet reads as no-data.

    They lie in temporary files without names, which the system frees however the process ends.
    """

    def __init__(self, shape: Shape, count: int, like: Image, in_strips: bool) -> None:
        self._like = replace(like, pixels=like.pixels[:1, :1].copy(), valid=None, alpha=None)
        folder = Path(tempfile.gettempdir())
        self._stores = [(TileStore(folder), TileStore(folder)) for _ in range(count)]
        self._windows = _windows(shape, STEP**count, pixels_at_once(like), in_strips)
        self._done, self._lock = 0, threading.Lock()

    @property
    def progress(self) -> float:
        return self._done / len(self._windows)

    def make(self, read: Reader, seconds: float = math.inf) -> None:
        """Go on from where the last call stopped, for about this long."""
        end = time.monotonic() + seconds
        while self.progress < 1:
            with self._lock:
                batch = self._windows[self._done : self._done + 2 * thread_count()]
                for packed in together([functools.partial(self._packed, read, w) for w in batch]):
                    for stores, parts in zip(self._stores, packed, strict=True):
                        for store, part in zip(stores, parts, strict=True):
                            store.add(part)
                self._done += len(batch)
            if time.monotonic() > end:
                return

    def _packed(self, read: Reader, window: Window) -> list[tuple[Packed, Packed]]:
        image, packed = read(window), []
        for _ in self._stores:
            image = reduced(image, STEP)
            rows, columns = (slice(s.start // STEP, -(-s.stop // STEP)) for s in window)
            window, flat = (rows, columns), image.pixels.reshape(len(image.pixels), -1)
            packed.append((pack(self._flattened(window), flat), pack(window, image.has_data)))
        return packed

    def _flattened(self, window: Window) -> Window:
        """A store holds one band, so a pixel's bands lie side by side in it."""
        rows, columns = window
        return rows, slice(columns.start * self._like.bands, columns.stop * self._like.bands)

    def read(self, index: int, window: Window) -> Image:
        values, validity = self._stores[index]
        valid = validity.read(window, bool)
        flat = values.read(self._flattened(window), self._like.pixels.dtype)
        return replace(self._like, pixels=flat.reshape(*valid.shape, -1), valid=valid)


def _windows(shape: Shape, unit: int, pixels: int, in_strips: bool) -> list[Window]:
    """Windows of about so many pixels, which start at multiples of `unit`, a power of two."""
    if not in_strips:
        return squares(shape, max(1 << math.isqrt(pixels).bit_length() - 1, unit))
    height, width = shape
    tall = max(pixels // width // unit, 1) * unit
    return [(slice(y, min(y + tall, height)), slice(0, width)) for y in range(0, height, tall)]
