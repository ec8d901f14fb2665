"""Decode everything but TIFF: Pillow's formats, the depths that it would change, and HEIF."""

import os
import threading
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from cutline.core.errors import CutlineError
from cutline.io.images.raster import Page, Raster, check_fits, page_index, partial_depth
from cutline.kernels.arrays import Array

HEIF_ENDINGS = (".heic", ".heif", ".hif")

# Listed so that no file can reach the plug-ins that start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM")
_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF")
_PNG_DEPTH_OFFSET = 24
# A JPEG 2000 codestream starts with its SIZ segment, which gives each component's precision.
_CODESTREAM_START, _PRECISION_OFFSET = b"\xff\x4f\xff\x51", 42
# The flags for 10 and for 12 bits, in the third byte of an AVIF's av1C box.
_AV1_HIGH_DEPTH, _AV1_TWELVE_BITS = 0x40, 0x20
_PIXELS_AT_ONCE = 4_000_000
_pillow_limit = threading.Lock()


def read_photo(path: Path, page: Page, least_side: int | None = None) -> Raster:
    """With `least_side`, a JPEG may come reduced to no less than that, which is much quicker."""
    with open_photo(path) as picture:
        check_fits(picture.height, picture.width, 8)
        if least_side:
            picture.draft(None, (least_side, least_side))
        if index := page_index(page, count_frames(picture)):
            picture.seek(index)
        # A profile for inks does not describe the RGB that they are converted to.
        profile = None if picture.mode == "CMYK" else picture.info.get("icc_profile")
        if exact := _decode_exactly(picture, path, index):
            (samples, bits), palette = exact, None
        else:
            (samples, palette), bits = _decode(picture), None
        if picture.format == "PNG" and palette is None:
            bits = _significant_bits(path, samples)
        depth = partial_depth(bits, samples.dtype)
        count = samples.shape[2]
        raster = Raster(
            samples,
            rgb=count >= 3,
            alpha=count - 1 if count in (2, 4) else None,
            palette=palette,
            lossy=picture.format in _LOSSY,
            extras={"profile": profile or None, "path": path, "bit_depth": depth},
        )
        return raster.upright(picture.getexif().get(Base.Orientation))


def count_frames(picture: PIL.Image.Image) -> int:
    # The further frames of a phone's JPEG are previews and depth maps.
    return 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)


def open_photo(path: Path) -> PIL.Image.Image:
    # Pillow's own limit refuses a 200-megapixel phone photo; `check_fits` applies ours instead.
    with _pillow_limit:
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            return PIL.Image.open(path, formats=_FORMATS)
        except PIL.UnidentifiedImageError:
            raise CutlineError(
                "It is not a JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP, JPEG 2000 or PPM image."
            ) from None
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit


def _decode_exactly(picture: PIL.Image.Image, path: Path, frame: int) -> tuple[Array, int] | None:
    """The samples and their bits, at the depths that Pillow would cut to 8 or stretch to 16."""
    if picture.format not in ("PNG", "JPEG2000", "AVIF"):
        return None
    data = path.read_bytes()
    if picture.format == "PNG" and data[_PNG_DEPTH_OFFSET] == 16:
        return np.atleast_3d(imagecodecs.png_decode(data)), 16
    if picture.format == "JPEG2000" and picture.mode not in ("P", "PA", "CMYK"):
        # The top bit says that the values are signed.
        precision = data[data.index(_CODESTREAM_START) + _PRECISION_OFFSET]
        if (bits := (precision & 0x7F) + 1) != 8:
            return np.atleast_3d(imagecodecs.jpeg2k_decode(data)), bits
    if picture.format == "AVIF" and (flags := data[data.index(b"av1C") + 6]) & _AV1_HIGH_DEPTH:
        samples = np.atleast_3d(imagecodecs.avif_decode(data, index=frame))
        return samples, 12 if flags & _AV1_TWELVE_BITS else 10
    return None


def _significant_bits(path: Path, samples: Array) -> int | None:
    """A PNG's sBIT, if the values are stored as they were measured.

    The standard has them shifted up to fill the dtype, but some cameras leave them as they are.
    """
    with path.open("rb") as file:
        file.seek(8)
        while len(head := file.read(8)) == 8 and head[4:] not in (b"sBIT", b"IDAT"):
            file.seek(int.from_bytes(head[:4]) + 4, os.SEEK_CUR)
        if head[4:] != b"sBIT":
            return None
        colours = 3 if samples.shape[2] >= 3 else 1
        bits = max(file.read(colours))
    if partial_depth(bits, samples.dtype) is None:
        return None
    used = int(np.bitwise_or.reduce(samples[..., :colours], axis=None))
    # A dark picture that was shifted up is small too, but its lowest bits are empty.
    lowest_bits = (1 << 8 * samples.itemsize - bits) - 1
    return bits if used < 1 << bits and used & lowest_bits else None


def _decode(picture: PIL.Image.Image) -> tuple[Array, Array | None]:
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
    return _copied(picture if picture.mode == mode else picture.convert(mode)), None


def _copied(picture: PIL.Image.Image) -> Array:
    """8-bit samples. Pillow hands them over through two copies, so many go by rows."""
    (width, height), tall = picture.size, max(_PIXELS_AT_ONCE // picture.width, 1)
    if tall >= height:
        return np.atleast_3d(np.asarray(picture))
    samples = np.empty((height, width, len(picture.getbands())), np.uint8)
    for top in range(0, height, tall):
        rows = picture.crop((0, top, width, min(top + tall, height)))
        samples[top : top + tall] = np.atleast_3d(np.asarray(rows))
    return samples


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
