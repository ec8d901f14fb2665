"""Reduce a mask file to one whole number a pixel: a grey value, a palette index or a colour.

Soft edges are made hard on the way, and a file that is not made of flat values is refused.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cutline.core.errors import CutlineError
from cutline.io.images.raster import Raster
from cutline.io.marks.colour_codes import BLACK, WHITE, colour_codes
from cutline.io.marks.soft_edges import distinct, hardened, has_blends, has_wide_blends
from cutline.io.marks.void import middle_grey
from cutline.io.pictures import PALETTE
from cutline.kernels.arrays import Array

# Values that span less than this are too dark to be a drawing, so they are ids.
_LEAST_CONTRAST = 32
# A few thin classes are told from blends of colours by their number.
_LEAST_COLOUR_BLENDS = 6
_COMPRESSION_SHIFT = 8


@dataclass(frozen=True, eq=False)
class StoredValues:
    """One int64 a pixel, and what it stands for.

    no_data: the pixels that the file itself marks as holding no data.
    clear: the empty part of a transparent layer, where black is a paint like any other.
    soft: whether soft edges were made hard.
    unclear: whether these are grey values with no flat areas, as in a photo.
    """

    values: Array
    meaning: Literal["grey", "index", "colour"]
    no_data: Array
    clear: Array | None = None
    soft: bool = False
    unclear: bool = False


def single_band(raster: Raster) -> Array | None:
    """Palette indices or grey values, 0 where transparent; None if the file is in colour."""
    if raster.palette is not None:
        return raster.samples[..., 0]
    image = raster.image()
    values = image.pixels[..., 0]
    if not (image.pixels == values[..., None]).all():
        return None
    return values if image.valid is None else np.where(image.valid, values, 0)


def stored_values(raster: Raster, lossy: bool) -> StoredValues:
    """The file's values. `lossy` says that compression may have shifted them."""
    # 0 is the background whether or not the file calls it no-data.
    raster = replace(raster, nodata=raster.nodata or None)
    if raster.palette is not None and _is_grey_ramp(raster.palette):
        raster = replace(raster, palette=None)
    if raster.palette is not None and _indices_are_ids(raster):
        no_data = ~replace(raster, palette=None).image().has_data
        return StoredValues(raster.samples[..., 0].astype(np.int64), "index", no_data)
    image = raster.image()
    if image.alpha is not None and image.alpha.min() <= image.alpha.max() / 2:
        return _layer_values(image.pixels, image.alpha)
    return _picture_values(image.pixels, ~image.has_data, lossy)


def has_cutline_palette(raster: Raster) -> bool:
    """Whether the file has the palette that `write_labels` gives."""
    return raster.palette is not None and np.array_equal(raster.palette[:256, :3], PALETTE)


def _is_grey_ramp(palette: Array) -> bool:
    """Whether a palette only shows grey values, upright or, as for ImageJ's masks, inverted."""
    ramp, colours = np.arange(256)[:, None], palette[:, :3]
    is_opaque = bool((palette[:, 3:] == 255).all())
    return (
        len(palette) == 256 and is_opaque and any((colours == r).all() for r in (ramp, ramp[::-1]))
    )


def _indices_are_ids(raster: Raster) -> bool:
    """Tell ids from a picture that was merely saved with a palette, in any order."""
    assert raster.palette is not None
    if has_cutline_palette(raster):
        return True
    indices = raster.samples[..., 0]
    used = distinct(indices)
    entries = raster.palette.take(used, axis=0, mode="clip")
    colours = colour_codes(entries[:, :3])
    if entries.shape[1] == 4:
        faint = entries[:, 3] < entries[:, 3].max()
        if (faint & (used != 0) & (used != 255)).any():
            return False
    # A paint program numbers the colours that it finds from 0, with no regard for black.
    if used[-1] == len(used) - 1 and len(set(colours.tolist())) == len(used):
        if BLACK in colours[1:] or colours.tolist() == [WHITE]:
            return False
        if colours.tolist() in ([BLACK, 0x808080, WHITE], [BLACK, WHITE, 0x808080]):
            greys = entries[indices, 0]
            return middle_grey(greys, distinct(greys)) is None
    if not has_blends(indices, _LEAST_COLOUR_BLENDS):
        return True
    picture = raster.palette[:, :3].take(indices, axis=0, mode="clip")
    drawing = hardened(picture, np.ones(indices.shape, bool))
    return drawing is None or len(distinct(colour_codes(drawing))) < 2


def _picture_values(pixels: Array, no_data: Array, lossy: bool) -> StoredValues:
    pixels = np.where(no_data[..., None], 0, pixels)
    if (pixels == pixels[..., :1]).all():
        return _grey_values(pixels[..., 0], no_data, lossy)
    if pixels.shape[2] != 3:
        raise CutlineError(
            f"It has {pixels.shape[2]} bands, and a mask has one or is RGB; save one id a pixel."
        )
    picture = _eight_bit(pixels)
    codes = colour_codes(picture)
    if not lossy and not has_blends(codes, 2 if _are_of_one_paint(codes) else _LEAST_COLOUR_BLENDS):
        return StoredValues(codes, "colour", no_data)
    if (drawing := hardened(picture, ~no_data)) is None:
        raise CutlineError(
            "It is not made of flat colours, so it is a photo or an overlay and no mask; "
            "check its name."
        )
    if (drawing == drawing[..., :1]).all():
        return StoredValues(drawing[..., 0].astype(np.int64), "grey", no_data, soft=True)
    return StoredValues(colour_codes(_pure_ends(drawing)), "colour", no_data, soft=True)


def _are_of_one_paint(codes: Array) -> bool:
    """Whether all the colours lie on one line, as the blends of a paint with its ground do."""
    colours = np.stack(np.unravel_index(distinct(codes), (256, 256, 256)), axis=1)
    spreads = np.linalg.svd(colours - colours.mean(axis=0), compute_uv=False)
    return bool(spreads[1:].sum() < 0.02 * spreads[0])


def _grey_values(greys: Array, no_data: Array, lossy: bool) -> StoredValues:
    if greys.dtype.kind == "f" and (greys != np.rint(greys)).any():
        return _opacity_values(greys, no_data)
    greys = greys.astype(np.int64)
    lowest, highest = int(greys.min()), int(greys.max())
    if highest - lowest < _LEAST_CONTRAST or lowest < 0:
        if lossy and lowest < highest:
            raise CutlineError("It is compressed with loss, which changes ids; save it as PNG.")
        return StoredValues(greys, "grey", no_data)
    # Between 8 and 16 bits there are no shades, only the ids of many objects.
    scale = 1 if highest <= 255 else 257 if 65535 / 2 < highest <= 65535 else None
    if scale is None:
        return StoredValues(greys, "grey", no_data)
    values = distinct(greys)
    # Thin classes under a void of 255 can look like blends, but blends climb all the way.
    climbs = values[-2] > highest / 8
    if not (lossy or (climbs and (has_blends(greys) or has_wide_blends(greys // scale)))):
        return StoredValues(greys, "grey", no_data)
    if (drawing := hardened(greys[..., None] // scale, ~no_data)) is not None:
        return StoredValues(_pure_ends(drawing)[..., 0] * scale, "grey", no_data, soft=True)
    if lossy:
        raise CutlineError("It is not made of flat greys, so it is no mask; check its name.")
    return StoredValues(greys, "grey", no_data, unclear=True)


def _opacity_values(fractions: Array, no_data: Array) -> StoredValues:
    """Probabilities or opacities, to 1 or to 255. Resizing may overshoot either end a little."""
    full = 1 if fractions.max() < 1.5 else 255
    shares = fractions / full
    if shares.min() < -0.3 or shares.max() > 1.3 or (full == 255 and shares.max() <= 0.5):
        raise CutlineError(
            "It holds fractions that are neither ids nor opacities; save whole numbers, "
            "or values from 0 to 1."
        )
    greys = np.rint(shares.clip(0, 1) * 255).astype(np.int64)
    if distinct(greys).tolist() == [0, 128, 255]:
        return StoredValues(greys, "grey", no_data)
    return StoredValues((shares > 0.5) * np.int64(255), "grey", no_data, soft=True)


def _layer_values(pixels: Array, alpha: Array) -> StoredValues:
    """Paint on a transparent layer, a cut-out, or a whole label image in a transparent margin."""
    painted = alpha > alpha.max() / 2
    nowhere = np.zeros(alpha.shape, bool)
    soft = len(distinct(alpha)) > 2
    outline = StoredValues(painted * np.int64(255), "grey", nowhere, soft=soft)
    if not painted.any() or pixels.shape[2] not in (1, 3):
        return outline
    pixels = np.where(painted[..., None], pixels, 0)
    is_grey = bool((pixels == pixels[..., :1]).all())
    if is_grey and pixels.dtype.kind != "f":
        values = pixels[..., 0].astype(np.int64)
    else:
        is_grey, values = False, colour_codes(_eight_bit(pixels).repeat(4 - pixels.shape[2], 2))
    if has_blends(np.where(painted, values, -2), _LEAST_COLOUR_BLENDS):
        drawing = None if is_grey else hardened(_eight_bit(pixels), painted)
        # Two paints could as well be the light and shade of a cut-out, unless they are flat.
        if drawing is None or np.mean((drawing == pixels).all(axis=2)[painted]) < 0.7:
            return outline
        values, soft = colour_codes(drawing) * painted, True
    paints = distinct(values[painted]).tolist()
    if paints == [BLACK]:
        return outline
    on_black = paints[0] == BLACK and (is_grey or np.mean(values[painted] == BLACK) > 0.5)
    if on_black:
        return StoredValues(values, "grey" if is_grey else "colour", ~painted, soft=soft)
    if is_grey:
        return StoredValues(values, "grey", nowhere, soft=soft)
    return StoredValues(values, "colour", nowhere, clear=~painted, soft=soft)


def _eight_bit(pixels: Array) -> Array:
    highest = pixels.max()
    if pixels.dtype.kind == "f" and highest <= 1:
        pixels = np.rint(pixels * 255)
    elif highest > 255:
        pixels = pixels // 256
    return pixels.clip(0, 255).astype(np.uint8)


def _pure_ends(drawing: Array) -> Array:
    """Restore the black and the white that compression has shifted."""
    black = drawing.max(axis=2, keepdims=True) <= _COMPRESSION_SHIFT
    white = drawing.min(axis=2, keepdims=True) >= 255 - _COMPRESSION_SHIFT
    return np.where(black, 0, np.where(white, 255, drawing)).astype(np.int64)
