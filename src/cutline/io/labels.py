"""Read label images and masks as other tools and people save them."""

from pathlib import Path

import numpy as np

from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.io.atomic import PathLike
from cutline.io.raster import Raster
from cutline.io.read import read_raster

UNDECIDED = -1


def single_band(raster: Raster) -> Array | None:
    """Palette indices or grey values, 0 where transparent; None if the file is in colour."""
    if raster.palette is not None:
        return raster.samples[..., 0]
    image = raster.image()
    values = image.pixels[..., 0]
    if not (image.pixels == values[..., None]).all():
        return None
    return values if image.valid is None else np.where(image.valid, values, 0)


def read_labels(path: PathLike) -> Array:
    """int64 (H, W) ids: palette indices, grey values, or one id for each colour, black being 0."""
    raster = read_raster(Path(path))
    values = single_band(raster)
    if values is None:
        image = raster.image()
        codes = np.zeros(image.shape, np.int64)
        for band in np.moveaxis(image.pixels * image.has_data[..., None], 2, 0):
            codes = codes * 65536 + band.astype(np.int64)
        colours, values = np.unique(codes, return_inverse=True)
        values = values.reshape(image.shape) + int(colours[0] != 0)
    if raster.lossy and Path(path).suffix.lower() != ".webp":
        raise CutlineError(f"{path} is compressed with loss, which changes ids; save it as PNG.")
    if values.dtype.kind == "f" and not (values == np.rint(values)).all():
        raise CutlineError(f"{path} holds fractions, so it is not a label image.")
    return values.astype(np.int64)


def read_mask(path: PathLike, undecided: int | None = 128) -> Array:
    """int8 (H, W): 1 for object, 0 for background, and -1 for the `undecided` grey value.

    Masks may be 0/1, 0/255, indexed, coloured on black, a transparent layer or a JPEG. In a file
    that holds the ids 1 and 2, as `cut` labels do, 1 is the object.
    """
    raster = read_raster(Path(path))
    image, values = raster.image(), single_band(raster)
    if image.alpha is not None and image.valid is not None:
        shown = image.pixels[image.valid]
        # Black and white under the transparency is a mask with no-data; all else is a layer.
        if len(shown) == 0 or not (shown.min() == 0 and np.isin(shown, (0, 1, 255)).all()):
            return (image.alpha > image.alpha.max() / 2).astype(np.int8)
        if (shown == 0).all():
            return image.valid.astype(np.int8)
    if raster.palette is not None and values is not None:
        greys = raster.palette[np.unique(values), :3]
        # A black-and-white picture saved with a palette may have its entries in any order.
        if (greys == greys[:, :1]).all() and (
            greys.max() > 128 or (len(greys) == 1 and not values.any())
        ):
            values = image.pixels[..., 0]
        elif not greys.any(axis=1).all() and greys[0].any():
            values = None
    if values is None:
        values = image.pixels.max(axis=2)
        return (values > max(values.max() / 2, 32 if raster.lossy else 0)).astype(np.int8)
    top = float(values.max())
    if top > 255:
        return (values > top / 2).astype(np.int8)
    if raster.lossy:
        return (values > 128).astype(np.int8)
    if values.dtype.kind == "f" and top <= 1:
        return (values > 0.5).astype(np.int8)
    if top < 128:
        return (values == 1 if values.min() > 0 and top == 2 else values > 0).astype(np.int8)
    present = set(np.unique(values).tolist())
    if present in ({0, 1, 255}, {1, 255}):
        # Pascal VOC marks its undecided rim with index 255.
        return np.where(values == 255, UNDECIDED, values == 1).astype(np.int8)
    return np.where(values == undecided, UNDECIDED, values > 128).astype(np.int8)
