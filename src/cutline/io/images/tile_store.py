"""Keep an image that is made window by window on disk, until it can be written in order."""

import itertools
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import DTypeLike

from cutline.core.windows import Window, overlap, within
from cutline.io.images.raster import STORED_TILE
from cutline.kernels.arrays import Array

# Past this, the pieces move from memory to a temporary file.
_MEMORY_BYTES = 8 << 20

# Compressed values, in pieces that each lie within one of a TIFF's tiles: (window, type, bytes).
Packed = list[tuple[Window, str, bytes]]


def pack(window: Window, values: Array) -> Packed:
    """A window's (rows, columns) values, small enough to wait in a queue or cross a network."""
    pieces = []
    for piece in _cut_by_tiles(window):
        part = np.ascontiguousarray(values[within(piece, window)])
        pieces.append((piece, part.dtype.str, imagecodecs.zstd_encode(part, level=1)))
    return pieces


class _Piece(NamedTuple):
    window: Window
    dtype: str
    start: int
    length: int
    offset: int


class TileStore:
    """One band of an image of any size. What was never added reads as 0. Threads may read it."""

    def __init__(self, folder: Path) -> None:
        """The temporary file lies in `folder`, since the system's own may be held in memory."""
        folder.mkdir(parents=True, exist_ok=True)
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115
        self._pieces = defaultdict[tuple[int, int], list[_Piece]](list)
        self._size, self._lock = 0, threading.Lock()
        self.close = weakref.finalize(self, self._file.close)

    def add(self, packed: Packed, offset: int = 0) -> None:
        """`offset` is added to each value but 0, so that windows may number objects from 1."""
        with self._lock:
            self._file.seek(self._size)
            for piece, dtype, data in packed:
                self._pieces[_tile_of(piece)].append(
                    _Piece(piece, dtype, self._size, len(data), offset)
                )
                self._size += self._file.write(data)

    def read(self, window: Window, dtype: DTypeLike) -> Array:
        out = np.zeros(_shape(window), dtype)
        for wanted in _cut_by_tiles(window):
            for piece in self._pieces.get(_tile_of(wanted), ()):
                common = overlap(piece.window, wanted)
                if min(_shape(common)) > 0:
                    target = out[within(common, window)]
                    target[...] = self._values(piece)[within(common, piece.window)]
                    if piece.offset:
                        target += (target > 0) * out.dtype.type(piece.offset)
        return out

    def _values(self, piece: _Piece) -> Array:
        with self._lock:
            self._file.seek(piece.start)
            data = self._file.read(piece.length)
        return np.frombuffer(imagecodecs.zstd_decode(data), piece.dtype).reshape(
            _shape(piece.window)
        )


def _cut_by_tiles(window: Window) -> Iterator[Window]:
    def spans(side: slice) -> list[slice]:
        first_edge = (side.start // STORED_TILE + 1) * STORED_TILE
        edges = [side.start, *range(first_edge, side.stop, STORED_TILE), side.stop]
        return [slice(start, stop) for start, stop in itertools.pairwise(edges)]

    return itertools.product(spans(window[0]), spans(window[1]))


def _tile_of(piece: Window) -> tuple[int, int]:
    return piece[0].start // STORED_TILE, piece[1].start // STORED_TILE


def _shape(window: Window) -> tuple[int, int]:
    return window[0].stop - window[0].start, window[1].stop - window[1].start
