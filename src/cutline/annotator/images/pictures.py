"""The pictures that are sent to the page: tiles, thumbnails and tints."""

import base64
import functools
import io
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageCms

from cutline.annotator.images.display import Look, display_of
from cutline.annotator.images.opened import Opened
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.io.documents.annotations import DisplayRecord
from cutline.io.images.headers import count_photo_pixels
from cutline.io.images.photos import read_photo
from cutline.io.images.raster import reading
from cutline.io.images.read import needs_gdal
from cutline.kernels.arrays import Array

Encoded = tuple[bytes, str]

_LOSSLESS_PIXELS = 1_500_000
_THUMBNAIL_SIDE = 192
# Until its coarse levels are made, a slide's thumbnail has this many spots along its longer side.
_SPOTS, _SPOT_SIDE = 20, 32

# These bound the memory of the requests that a page makes side by side.
_few_tiles, _one_thumbnail = threading.Semaphore(3), threading.Lock()


def tile(opened: Opened, level: int, column: int, row: int, display: DisplayRecord) -> Encoded:
    pyramid, look = opened.pyramid, Look.of(opened, display)
    height, width = pyramid.levels[level].shape if level < len(pyramid.levels) else (0, 0)
    top, left, side = row * opened.tile_side, column * opened.tile_side, opened.tile_side
    if top >= height or left >= width:
        raise CutlineError("The image has no such tile; reload the page.")
    window = slice(top, min(top + side, height)), slice(left, min(left + side, width))
    with _few_tiles:
        picture = _in_srgb(look, pyramid.levels[level].read(window))
        return encoded(picture, opened.shape[0] * opened.shape[1] <= _LOSSLESS_PIXELS)


def _in_srgb(look: Look, image: Image) -> PIL.Image.Image:
    """A scanner's profile can be larger than a tile, so it is applied here and not sent."""
    picture = PIL.Image.fromarray(look.picture(image))
    is_true_colour = image.rgb and look.bands == (0, 1, 2)
    transform = _to_srgb(image.profile) if image.profile and is_true_colour else None
    return transform.apply(picture) if transform else picture


@functools.lru_cache(4)
def _to_srgb(profile: bytes) -> PIL.ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged, which a browser would ignore too."""
    try:
        srgb = PIL.ImageCms.createProfile("sRGB")
        # Without the one-pixel cache, threads may share the transform.
        flags = PIL.ImageCms.Flags.NOCACHE
        return PIL.ImageCms.buildTransform(io.BytesIO(profile), srgb, "RGB", "RGB", flags=flags)
    except PIL.ImageCms.PyCMSError:
        return None


def thumbnail(opened: Opened, root: Path) -> Encoded:
    with _one_thumbnail:
        image = _sketch(opened)
        picture = _in_srgb(Look.of_samples([image], display_of(image, root)), image)
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    return encoded(picture, lossless=False)


def _sketch(opened: Opened) -> Image:
    """A small picture of the whole image, at the least cost."""
    given = opened.given
    if count_photo_pixels(given.path) > _LOSSLESS_PIXELS and not needs_gdal(given.path):
        with reading(given.path):
            image = read_photo(given.path, given.page, _THUMBNAIL_SIDE).image(given.bands)
    elif opened.is_large and opened.source.windowed_pixels:
        return opened.pyramid.top() or _spots(opened)
    else:
        image = opened.source.whole
    step = max(max(image.shape) // (2 * _THUMBNAIL_SIDE), 1)
    return image.part((slice(None, None, step),) * 2)


def _spots(opened: Opened) -> Image:
    gap, like = -(-max(opened.shape) // _SPOTS), opened.source.corner
    tops, lefts = (range(min(gap, side) // 2, side, gap) for side in opened.shape)
    pixels = np.zeros((len(tops), len(lefts), like.bands), like.pixels.dtype)
    valid = np.zeros(pixels.shape[:2], bool)
    for place in np.ndindex(valid.shape):
        starts = tops[place[0]], lefts[place[1]]
        rows, columns = (
            slice(start, min(start + _SPOT_SIDE, side))
            for start, side in zip(starts, opened.shape, strict=True)
        )
        spot = opened.source.read((rows, columns))
        if spot.has_data.any():
            pixels[place], valid[place] = spot.pixels[spot.has_data].mean(axis=0), True
    return replace(like, pixels=pixels, valid=valid, alpha=None)


def encoded(picture: PIL.Image.Image, lossless: bool) -> Encoded:
    """The bytes and their media type."""
    out = io.BytesIO()
    if lossless:
        picture.save(out, "PNG", compress_level=0, icc_profile=None)
        return out.getvalue(), "image/png"
    picture.save(out, "JPEG", quality=95, subsampling=0)
    return out.getvalue(), "image/jpeg"


def indexed_address(labels: Array, palette: list[list[int]]) -> str:
    """A data address of small labels under an RGBA palette."""
    out, shown = io.BytesIO(), PIL.Image.fromarray(labels.astype(np.uint8))
    shown.putpalette(np.array(palette, np.uint8).tobytes(), "RGBA")
    shown.save(out, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(out.getvalue()).decode()}"
