"""What a file holds, from its header alone."""

from pathlib import Path

import tifffile

from cutline.core.errors import CutlineError
from cutline.io.images.photos import count_frames, open_photo
from cutline.io.images.raster import is_tiff, reading
from cutline.io.images.read import needs_gdal
from cutline.io.images.tiff_pages import count_planes


def count_pages(path: Path) -> int:
    """How many pages `read_image` can be asked for. Of a HEIC file, only the main one counts."""
    with reading(path):
        if not is_tiff(path):
            return _photo_header(path)[0]
        if driver := needs_gdal(path):
            from cutline.io.images.geo.reader import GeoReader

            return GeoReader(path, driver, page=1).page_count
        with tifffile.TiffFile(path) as file:
            return count_planes(file)


def count_photo_pixels(path: Path) -> int:
    """0 for a TIFF or a HEIC file."""
    with reading(path):
        return _photo_header(path)[1]


def _photo_header(path: Path) -> tuple[int, int]:
    try:
        with open_photo(path) as picture:
            return count_frames(picture), picture.width * picture.height
    except CutlineError:  # If it is no image at all, reading it says so.
        return 1, 0
