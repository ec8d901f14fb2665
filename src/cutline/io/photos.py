"""Decode everything but TIFF: Pillow's formats, 16-bit PNG and HEIF."""

import threading
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.io.raster import Page, Raster, check_fits, page_index

HEIF_ENDINGS = (".heic", ".heif")

# Listed so that no file can reach the plug-ins that start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM")
_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF")
_PNG_DEPTH_OFFSET = 24
_pillow_limit = threading.Lock()


def read_photo(path: Path, page: Page) -> Raster:
    with open_photo(path) as picture:
        check_fits(picture.height, picture.width, 8)
        # The further frames of a phone's JPEG are previews and depth maps.
        frames = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        if index := page_index(page, frames):
            picture.seek(index)
        # A profile for inks does not describe the RGB that they are converted to.
        profile = None if picture.mode == "CMYK" else picture.info.get("icc_profile")
        samples, palette = _decode(picture, path)
        count = samples.shape[2]
        raster = Raster(
            samples,
            rgb=count >= 3,
            alpha=count - 1 if count in (2, 4) else None,
            palette=palette,
            lossy=picture.format in _LOSSY,
            extras={"profile": profile or None, "path": path},
        )
        return raster.upright(picture.getexif().get(Base.Orientation))


def open_photo(path: Path) -> PIL.Image.Image:
    # Pillow's own limit refuses a 200-megapixel phone photo; `check_fits` applies ours instead.
    with _pillow_limit:
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            return PIL.Image.open(path, formats=_FORMATS)
        except PIL.UnidentifiedImageError:
            raise CutlineError(
                "It is not a JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF or BMP image."
            ) from None
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit


def _decode(picture: PIL.Image.Image, path: Path) -> tuple[Array, Array | None]:
    if picture.format == "PNG" and (data := path.read_bytes())[_PNG_DEPTH_OFFSET] == 16:
        return np.atleast_3d(imagecodecs.png_decode(data)), None
    if picture.mode == "P":
        transparent = picture.has_transparency_data
        picture.load()
        picture.apply_transparency()
        entries = picture.getpalette("RGBA" if transparent else "RGB")
        palette = np.array(entries, np.uint8).reshape(-1, 4 if transparent else 3)
        return np.atleast_3d(np.asarray(picture)), palette
    if picture.mode.startswith(("I", "F")):
        return np.atleast_3d(np.asarray(picture)), None
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if picture.has_transparency_data else ""
    return np.atleast_3d(
        np.asarray(picture if picture.mode == mode else picture.convert(mode))
    ), None


def read_heif(path: Path, page: Page) -> Raster:
    try:
        import pillow_heif
    except ImportError:
        raise CutlineError("HEIC needs an extra package; run `pip install pillow-heif`.") from None
    file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    picture = file[file.primary_index if page is None else page_index(page, len(file))]
    check_fits(picture.size[1], picture.size[0], 8)
    # The decoder has already turned the picture upright.
    samples = np.atleast_3d(np.array(picture))
    count = samples.shape[2]
    extras = {"profile": picture.info.get("icc_profile") or None, "path": path}
    return Raster(
        samples, count >= 3, count - 1 if picture.has_alpha else None, lossy=True, extras=extras
    )
