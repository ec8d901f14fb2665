"""Which of a TIFF's stored pages are pictures, and which of those are channels of one plane."""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

from cutline.core.errors import CutlineError
from cutline.io.images.raster import Page, page_index
from cutline.kernels.arrays import Array

Series = tifffile.TiffPageSeries

_SIDE_PICTURES = ("label", "macro", "thumbnail", "overview", "label image", "macro image")
# An (H, W, C) array saved with no hint is stored as H pages that are C pixels wide.
_MOST_UNHINTED_BANDS = 16


@contextlib.contextmanager
def opened(path: Path, page: Page) -> Iterator[tifffile.TiffFile]:
    """The open file. The later pages of a stack share one reading of its list of pages."""
    if page in (None, "all", 1):
        with tifffile.TiffFile(path) as file:
            yield file
        return
    status = path.stat()
    file, lock = _parsed(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))
    with lock, contextlib.closing(file):
        file.filehandle.open()
        yield file


# Two, since a stack is often read beside its strokes or its labels.
@functools.lru_cache(2)
def _parsed(path: Path, stamp: tuple[int, ...]) -> tuple[tifffile.TiffFile, threading.Lock]:
    with tifffile.TiffFile(path) as file:
        return file, threading.Lock()


def pictures(file: tifffile.TiffFile) -> list[Series]:
    """The series that are no mask, preview or slide label."""
    # An NDPI file's map shows where the scanner found tissue.
    side_pictures = (*_SIDE_PICTURES, "map") if file.is_ndpi else _SIDE_PICTURES
    found = [
        series
        for series in file.series
        if series.name.lower() not in side_pictures
        and not (series.keyframe.is_mask or series.keyframe.is_reduced)
    ] or file.series[:1]
    if not found:
        raise CutlineError("It holds no image; copy or download it again.")
    if found[0].keyframe.imagedepth > 1:
        raise CutlineError("It holds a volume within one page; save it with a page for each slice.")
    return found


def check_complete(file: tifffile.TiffFile) -> None:
    """Refuse a stack whose later pages are missing; tifffile gives those that are left."""
    # Other kinds of file list their planes, so that a missing one fails when it is read.
    if file.series[0].kind not in ("generic", "uniform", "shaped"):
        return
    # Some programs leave a stray pointer after a lone page, in a file with no room for a second.
    has_room = file.filehandle.size >= 2 * sum(file.pages.first.databytecounts)
    if has_room or len(file.pages) > 1 or file.is_imagej or file.is_shaped:
        last_pointer = file.pages.next_page_offset
        assert last_pointer is not None
        file.filehandle.seek(last_pointer)
        pointer = file.filehandle.read(file.tiff.offsetsize)
        if any(pointer) or len(pointer) < file.tiff.offsetsize:
            raise CutlineError("It is cut short; copy or download it again.")


def choose_series(file: tifffile.TiffFile, page: Page) -> tuple[Series, int | None]:
    """The series that holds the page, and the page's place there; None for all its pages."""
    found, firsts = _numbered(file)
    if page in (None, "all"):
        check_complete(file)
    if page == "all":
        return found[0], None
    index = page_index(page, int(firsts[-1]))
    place = int(np.searchsorted(firsts, index, side="right")) - 1
    return found[place], index - int(firsts[place])


def count_planes(file: tifffile.TiffFile) -> int:
    return int(_numbered(file)[1][-1])


# A stack that was saved page by page has thousands of series, and each plane asks for these two.
@functools.lru_cache(2)
def _numbered(file: tifffile.TiffFile) -> tuple[list[Series], Array]:
    """The pictures, and how many planes come before each of them and in all."""
    found = pictures(file)
    return found, np.cumsum([0, *(math.prod(n for _, n in plane_axes(s)) for s in found)])


@functools.lru_cache(2)
def masks(file: tifffile.TiffFile) -> list[Series]:
    """The masks of no-data, at every pyramid level."""
    return [level for series in file.series for level in series.levels if level.keyframe.is_mask]


def band_pages(series: Series, plane: int | None) -> list[int]:
    """The stored pages that hold a plane's bands."""
    grid = _page_grid(series)
    return (grid.ravel() if plane is None else grid[plane]).tolist()


def has_bands_last(series: Series) -> bool:
    narrow = series.shape[-1] <= _MOST_UNHINTED_BANDS and series.shape[-1] < min(series.shape[:2])
    return series.kind == "shaped" and series.axes in ("QYX", "YXC") and narrow


def plane_axes(series: Series) -> list[tuple[str, int]]:
    """tifffile's letter and the size of each axis that runs over planes, the slowest first."""
    return [(axis, size) for axis, size in _page_axes(series) if axis != "C" and size > 1]


def _page_axes(series: Series) -> list[tuple[str, int]]:
    """The leading axes, which run over pages. An LSM file's channels lie within its pages."""
    if has_bands_last(series):
        return []
    count = series.size // series.keyframe.size
    for length in range(len(series.shape)):
        if math.prod(series.shape[:length]) == count:
            return list(zip(series.axes[:length], series.shape[:length], strict=True))
    return [("I", count)]


def _page_grid(series: Series) -> Array:
    """The series' page numbers as (planes, channel pages)."""
    sizes, letters = [n for _, n in _page_axes(series)], [a for a, _ in _page_axes(series)]
    numbers = np.arange(math.prod(sizes)).reshape(sizes)
    if "C" not in letters:
        return numbers.reshape(-1, 1)
    return np.moveaxis(numbers, letters.index("C"), -1).reshape(-1, sizes[letters.index("C")])
