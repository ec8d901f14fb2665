"""Write labels, masks, cut-outs and pictures. The file name's ending chooses the format."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile

from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.matte import Matte, clear
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import Strokes
from cutline.io import pictures
from cutline.io.atomic import PathLike, atomic_path
from cutline.io.images.png import encode_png
from cutline.io.images.tiff_tags import resolution_tags
from cutline.kernels.arrays import Array
from cutline.kernels.threads import over_rows

TIFF_ENDINGS = (".tif", ".tiff")
EXACT_ENDINGS = (".png", *TIFF_ENDINGS)
PICTURE_ENDINGS = (*EXACT_ENDINGS, ".jpg", ".jpeg", ".webp")

_MAX_LENGTHS = {"JPEG": 65_500, "WEBP": 16_383}


def check_ending(path: PathLike | None, endings: tuple[str, ...]) -> None:
    if path is not None and Path(path).suffix.lower() not in endings:
        raise CutlineError(f"Cannot write {path}: end its name in {' or '.join(endings)}.")


def write_labels(path: PathLike, labels: Array, image: Image | None = None) -> None:
    """Write a label image, with every id kept exactly.

    Ids up to 255 get a palette, so that a viewer shows them in colours. Ids up to 65,535 take 16
    bits, and higher ones need a TIFF.

    Parameters
    ----------
    path : str or Path
        The file to write, ending in .png, .tif or .tiff.
    labels : ndarray of int, shape (H, W)
        Ids of 0 or more.
    image : Image, optional
        The image that was segmented. A TIFF then keeps its position and pixel size.

    Raises
    ------
    CutlineError
        If the file cannot be written or is the image's own, or the ids do not fit it.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> cutline.write_labels("labels.png", np.array([[1, 2, 300]]))
    >>> cutline.read_labels("labels.png").tolist()
    [[1, 2, 300]]
    """
    if labels.ndim != 2 or labels.dtype.kind not in "bui" or labels.min() < 0:
        raise CutlineError("Labels must be a (rows, columns) array of whole numbers from 0 up.")
    labels = labels.astype(np.min_scalar_type(int(labels.max())))
    if labels.itemsize > 2 and not _is_tiff(path):
        raise CutlineError(f"Ids up to {labels.max():,} do not fit a PNG; end the name in .tif.")
    _write_exact(path, labels, image, indexed=labels.itemsize == 1, nodata=True)


def write_mask(path: PathLike, mask: Array, image: Image | None = None) -> None:
    """Write a mask, with 255 for the object and 0 for the background.

    Parameters
    ----------
    path : str or Path
        The file to write, ending in .png, .tif or .tiff.
    mask : ndarray, shape (H, W)
        True, or not 0, on the object. Pass a result's `mask`, not its `labels`.
    image : Image, optional
        The image that was segmented. A TIFF then keeps its position and pixel size.

    Raises
    ------
    CutlineError
        If the file cannot be written or is the image's own.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> cutline.write_mask("mask.png", np.array([[False, True, False]]))
    >>> cutline.read_labels("mask.png").tolist()
    [[0, 255, 0]]
    """
    _write_exact(path, (mask != 0) * np.uint8(255), image)


def fits_png(image: Image) -> bool:
    return image.pixels.dtype.kind in "bu" and image.pixels.itemsize <= 2 and image.bands in (1, 3)


def write_cutout(path: PathLike, image: Image, mask: Array | Matte) -> None:
    """Write the object on a transparent ground, with the image's bit depth and colour profile.

    The transparent pixels are cleared, not merely hidden.

    Parameters
    ----------
    path : str or Path
        The file to write. A .png holds grey and colour of 8 or 16 bits; any other image needs
        a .tif or .tiff.
    image : Image
        The image to take the pixels from.
    mask : Matte, or ndarray of shape (H, W)
        The result of `matte` gives soft edges, free of the backdrop's colour. An array that is
        true, or not 0, on the object gives a hard edge, and keeps every value as it is.

    Raises
    ------
    CutlineError
        If the file cannot be written or is the image's own, if the format cannot hold the
        values, or if the mask has another size.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = cutline.Image(np.full((1, 3, 3), 90, np.uint8))
    >>> cutline.write_cutout("object.png", image, np.array([[False, True, False]]))
    >>> cutline.read_image("object.png").alpha.tolist()
    [[0, 255, 0]]
    >>> image = cutline.Image(np.tile(np.uint8([0] * 20 + [100] + [200] * 20), (40, 1)))
    >>> cutline.write_cutout("soft.png", image, cutline.matte(image, image.pixels[..., 0] > 150))
    >>> (cutline.read_image("soft.png").alpha[0, 18:23] / 255).round(1).tolist()
    [0.0, 0.0, 0.5, 1.0, 1.0]
    """
    soft = mask if isinstance(mask, Matte) else Matte(mask != 0, image.pixels)
    pictures.check_size(soft.alpha, image)
    if (soft.foreground.shape, soft.foreground.dtype) != (image.pixels.shape, image.pixels.dtype):
        raise CutlineError("The matte has other bands or another dtype than the image; remake it.")
    pixels = soft.foreground * np.uint8(255) if image.pixels.dtype == bool else soft.foreground
    if not fits_png(image) and not _is_tiff(path):
        raise CutlineError(
            f"A PNG cannot hold {image.bands} bands of {pixels.dtype}; use a .tif name."
        )
    layers = np.empty((*image.shape, image.bands + 1), pixels.dtype.newbyteorder("="))
    over_rows(_fill_layers, len(layers), image, pixels, soft.alpha, layers, shares=8)
    _write_exact(path, layers, image, profile=image.profile)


def _fill_layers(
    start: int, stop: int, image: Image, pixels: Array, alpha: Array, layers: Array
) -> None:
    """Some rows of a cut-out, whose last band is the image's own opacity times `alpha`."""
    rows = slice(start, stop)
    alpha, layers, opacity = alpha[rows], layers[rows], layers[rows, :, -1]
    for band in range(image.bands):
        layers[..., band] = pixels[rows, :, band]
    opaque = np.iinfo(layers.dtype).max if layers.dtype.kind in "ui" else 1
    opacity[:] = opaque if image.alpha is None else image.alpha[rows]
    mixed = (alpha > 0) & (alpha < 1)
    partial = opacity[mixed] * alpha[mixed].astype(float)
    opacity[mixed] = partial if layers.dtype.kind == "f" else np.rint(partial)
    # Hidden pixels are cleared: whoever receives the cut-out should not get the background too.
    clear(layers, (alpha <= 0) | (opacity == 0) | ~image.has_data[rows])


def write_overlay(
    path: PathLike, image: Image, result: Segmentation, strokes: Strokes | None = None
) -> None:
    """Write a picture of the image with a result's outlines on it, to check by eye.

    Parameters
    ----------
    path : str or Path
        The file to write, ending in .png, .jpg, .jpeg, .webp, .tif or .tiff.
    image : Image
        The image to draw on.
    result : Segmentation
        Regions are outlined. Classes are also tinted, or of two the background is dimmed.
    strokes : Strokes, optional
        Marks to draw too.

    Raises
    ------
    CutlineError
        If the file cannot be written or is the image's own, or the result has another size.

    Examples
    --------
    >>> import cutline
    >>> from cutline.sample import PHOTO
    >>> image = cutline.read_image(PHOTO)
    >>> cutline.write_overlay("check.jpg", image, cutline.segment(image))
    >>> cutline.read_image("check.jpg").shape
    (400, 600)
    """
    picture = pictures.overlay(image, result.labels, result.kind == "classes", strokes)
    write_picture(path, picture, image)


def write_mean_colours(path: PathLike, image: Image, labels: Array) -> None:
    """Write a picture in which each region is filled with its mean colour.

    Parameters
    ----------
    path : str or Path
        The file to write, ending in .png, .jpg, .jpeg, .webp, .tif or .tiff.
    image : Image
        The image to take the colours from. Of more than three bands, the first three are shown.
    labels : ndarray of int, shape (H, W)
        Ids from 1. Pixels of 0 are black.

    Raises
    ------
    CutlineError
        If the file cannot be written or is the image's own, or the labels have another size.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = cutline.Image(np.array([[[200, 0, 0], [100, 0, 0]]], np.uint8))
    >>> cutline.write_mean_colours("mean.png", image, np.array([[1, 1]]))
    >>> cutline.read_image("mean.png").pixels.tolist()
    [[[150, 0, 0], [150, 0, 0]]]
    """
    write_picture(path, pictures.mean_colours(image, labels), image)


def write_picture(path: PathLike, picture: Array, image: Image | None = None) -> None:
    """Write uint8 RGB, under the profile of the image that it shows."""
    check_ending(path, PICTURE_ENDINGS)
    profile = image.profile if image and image.rgb else None
    file_format = PIL.Image.registered_extensions()[Path(path).suffix.lower()]
    if max(picture.shape[:2]) > (longest := _MAX_LENGTHS.get(file_format, math.inf)):
        raise CutlineError(
            f"Cannot write {path}: a {file_format} is at most {longest:,} pixels long; use .png."
        )
    extras = {"quality": 92} if file_format in ("JPEG", "WEBP") else {"compress_level": 3}
    # Given a file, Pillow's encoders write to its descriptor and miss a write that falls short.
    encoded = io.BytesIO()
    PIL.Image.fromarray(picture).save(encoded, file_format, icc_profile=profile, **extras)
    with atomic_path(path, image.path if image else None) as draft:
        draft.write_bytes(encoded.getbuffer())


def _is_tiff(path: PathLike) -> bool:
    return Path(path).suffix.lower() in TIFF_ENDINGS


def _write_exact(
    path: PathLike,
    values: Array,
    image: Image | None,
    indexed: bool = False,
    nodata: bool = False,
    profile: bytes | None = None,
) -> None:
    """Write (H, W) values, or (H, W, C) whose last band is alpha."""
    check_ending(path, EXACT_ENDINGS)
    with atomic_path(path, image.path if image else None) as draft:
        if not _is_tiff(path):
            draft.write_bytes(encode_png(values, pictures.PALETTE if indexed else None, profile))
            return
        if image is not None and image.georeference is not None:
            from cutline.io.images.geo.writer import write_geotiff

            options: dict[str, Any] = {"nodata": 0} if nodata else {}
            if values.ndim == 3:
                options.update(photometric="RGB" if image.rgb else "MINISBLACK", last_is_alpha=True)
            if profile:
                options["source_icc_profile"] = base64.b64encode(profile).decode()
            (height, width), layers = values.shape[:2], np.atleast_3d(values)
            parts = [((slice(0, height), slice(0, width)), layers)]
            shape, palette = (height, width, layers.shape[2]), pictures.PALETTE if indexed else None
            write_geotiff(draft, image.georeference, shape, values.dtype, parts, palette, **options)
            return
        tags = resolution_tags(image) if image else {}
        if indexed:
            tags.update(photometric="palette", colormap=pictures.PALETTE.T * np.uint16(257))
        elif values.ndim == 3:
            rgb = image is not None and image.rgb
            extras = ["unspecified"] * (values.shape[2] - (4 if rgb else 2)) + ["unassalpha"]
            tags.update(photometric="rgb" if rgb else "minisblack", extrasamples=extras)
            tags.update(planarconfig="contig", iccprofile=profile)
        tifffile.imwrite(draft, values, compression="zlib", metadata=None, **tags)


def label_ending(image: Image, highest: int) -> str:
    """PNG, unless the ids or the image's position or pixel size need a TIFF."""
    return ".tif" if highest > 65535 or image.georeference or image.pixel_size else ".png"
