"""Read strokes as people make them: an index image, a painted layer, or paint on the photo."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from cutline.core.errors import CutlineError
from cutline.core.image import Image, as_image
from cutline.core.placement import Georeference
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes, check_same_size
from cutline.io.atomic import PathLike
from cutline.io.images.raster import Raster, reading
from cutline.io.images.read import read_raster
from cutline.io.marks.paint import MAX_PAINTS, colour_name, find_paints, likeliest_ground
from cutline.io.marks.soft_edges import has_blends
from cutline.io.marks.stored_values import single_band
from cutline.io.marks.void import outline_lengths, top_stands_apart
from cutline.io.pictures import display
from cutline.kernels.arrays import Array

_USUAL_CLASSES = {"green": OBJECT, "red": BACKGROUND, "blue": BACKGROUND}
# Up to this many values are too few for a photo, whatever their layout.
_FEW_IDS = 64
_MOST_SOFT_PAINTS = 4
# A void rim meets a class along half of its outline, and unmarked ground along the other.
_VOID_BORDERS = 0.3
_SAY_WHICH = "name them in class order, object first, with --colours (colours= in Python)"


def read_strokes(
    path: PathLike,
    image: Image | ArrayLike,
    *,
    colours: Sequence[str] | None = None,
    page: int | None = None,
) -> Strokes:
    """Read the strokes that were drawn for an image.

    An indexed or grey label image gives its own ids, less any void. In any other picture, green
    paint marks the object and red or blue the background. The paint may lie on a transparent
    layer, on black, on white or on a copy of the image.

    Parameters
    ----------
    path : str or Path
        The file of strokes, which must have the image's size.
    image : Image or array_like
        The image that they were drawn for.
    colours : sequence of str, optional
        The paints of class 1, 2, ..., as names or "#rrggbb", in place of green, red and blue.
    page : int, optional
        The page of a stack of strokes, from 1.

    Returns
    -------
    Strokes
        The class id of each marked pixel.

    Raises
    ------
    CutlineError
        If the file has another size or lies elsewhere on the map, or if its paints could be
        read in two ways. The message then lists the colours that were found.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> import PIL.Image
    >>> paint = np.zeros((40, 60, 3), np.uint8)
    >>> paint[18:22, 20:40] = (0, 255, 0)
    >>> paint[2:6, 5:55] = (255, 0, 0)
    >>> PIL.Image.fromarray(paint).save("strokes.png")
    >>> strokes = cutline.read_strokes("strokes.png", np.full((40, 60), 128, np.uint8))
    >>> int(strokes.marks[20, 30]), int(strokes.marks[4, 30])
    (1, 2)
    """
    path, image = Path(path), as_image(image)
    raster = read_raster(path, page)
    with reading(path):
        check_same_size(raster.samples.shape[:2], image.shape)
        check_same_ground(raster.extras.get("georeference"), image, image.shape)
        ids = None if colours else _ids(raster)
        return Strokes(_painted(raster, image, colours) if ids is None else _without_void(ids))


def _without_void(ids: Array) -> Array:
    """A full label image marks doubt by 255 or below 0."""
    if ids.dtype == bool:
        return ids
    ids = ids.clip(0, None)
    top = ids == ids.max()
    is_void = top_stands_apart(np.unique(ids)) and meets_classes(*outline_lengths(top, ids != 0))
    return np.where(top, 0, ids) if is_void else ids


def meets_classes(meeting: int, outline: int) -> bool:
    """Whether an area whose outline has these lengths is void. A stroke lies on unmarked ground."""
    return meeting > _VOID_BORDERS * outline


def check_same_ground(place: Georeference | None, image: Image, shape: tuple[int, int]) -> None:
    """Marks of the image's `shape` may still have been drawn for the next tile."""
    if place is None or image.georeference is None:
        return
    from cutline.io.images.geo.ground import map_coordinates, reproject

    height, width = shape
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)], float)
    own, wanted = (map_coordinates(p, corners) for p in (place, image.georeference))
    if place.crs and image.georeference.crs and place.crs != image.georeference.crs:
        from rasterio.crs import CRS

        own = reproject(CRS.from_wkt(place.crs), CRS.from_wkt(image.georeference.crs), own)
    pixel_steps = np.reshape(image.georeference.transform, (2, 3))[:, :2]
    offsets = np.linalg.solve(pixel_steps, (own - wanted).T)
    # Programs differ by half a pixel on whether a position is a pixel's corner or its centre.
    if not (np.abs(offsets) < 0.75).all():
        raise CutlineError(
            "It lies elsewhere on the map than the image; draw the strokes on the image's own "
            "grid, or check that the two files belong together."
        )


def _ids(raster: Raster) -> Array | None:
    """The file's own class ids, or None if it is a picture of paint."""
    values = single_band(raster)
    if values is None or (raster.lossy and values.max() > 0):
        return None
    ids, counts = np.unique(values, return_counts=True)
    if len(ids) > _FEW_IDS or (raster.palette is not None and len(ids) > MAX_PAINTS):
        # So many values are classes if they lie side by side, and shades if they blend.
        if ids[0] == 0 and not has_blends(values):
            return values
        if len(ids) > _FEW_IDS:
            return None
    if is_mask(raster, ids, counts):
        return values > 0
    return values if are_class_ids(raster, ids, counts) else None


def is_mask(raster: Raster, ids: Array, counts: Array) -> bool:
    """Whether a file with these rising values, in these counts, has white strokes on black."""
    is_white_on_black = ids.tolist() in ([0, 255], [0, 65535]) and counts[0] > counts[1]
    return raster.palette is None and bool(is_white_on_black)


def are_class_ids(raster: Raster, ids: Array, counts: Array) -> bool:
    """Whether a file with these rising values, in these counts, has ids and not paint."""
    if raster.palette is not None:
        return _is_index_image(raster.palette.take(ids, 0, mode="clip"), ids, counts)
    if raster.alpha is not None and ids[-1] == 0:
        return False
    return bool(ids[-1] < 255 or OBJECT in ids)


def _is_index_image(entries: Array, ids: Array, counts: Array) -> bool:
    """Tell class ids from a drawing that was merely saved with a palette."""
    names = [colour_name(entry[:3]) for entry in entries]
    blank = names[0] in ("black", "white") or (entries.shape[1] == 4 and entries[0, 3] == 0)
    if ids[0] != 0 or not blank:
        return ids[0] != 0 and ids[-1] <= BACKGROUND and not {"black", "white"} & set(names)
    paper = counts.argmax() != 0 and names[counts.argmax()] in ("black", "white")
    by_colour = [_USUAL_CLASSES.get(name) for name in names[1:]]
    if ids[1:].tolist() == [OBJECT, BACKGROUND] and by_colour == [BACKGROUND, OBJECT]:
        raise CutlineError(
            f"Index 1 (the object) is {names[1]} and index 2 is green, so either could be "
            f"the object; {_SAY_WHICH}."
        )
    if paper and len(ids) > 2 and ids[counts.argmax()] != OBJECT:
        return False
    # A soft brush leaves many shades of each paint, and a paint program its own numbering.
    hues = set(names) - {"black", "grey", "white"}
    if 0 < len(hues) <= _MOST_SOFT_PAINTS and len(names) > 2 * len(hues) + 2:
        return False
    all_usual = None not in by_colour and OBJECT in by_colour
    return not (all_usual and (len(set(names[1:])) < len(names) - 1 or ids[1] != OBJECT))


def _painted(raster: Raster, image: Image, colours: Sequence[str] | None) -> Array:
    layer = raster.image()
    picture = _eight_bit(layer)
    shape = picture.shape
    if layer.alpha is not None and np.mean(~layer.has_data & image.has_data) > 0.01:
        solid = layer.alpha > layer.alpha.max() / 2
        # Whatever the paint, the ground opposite to it in every band is far from it.
        ground = np.where(solid[..., None], np.where(picture < 128, 255, 0), 0).astype(np.uint8)
        picture = picture * solid[..., None]
    else:
        papers = [np.broadcast_to(np.uint8(shade), shape) for shade in (0, 255)]
        ground = likeliest_ground(picture, [*papers, _eight_bit(image), display(image)])
        picture = np.where(layer.has_data[..., None], picture, ground)
    paints, numbers = find_paints(picture, ground, raster.lossy)
    if len(paints) > MAX_PAINTS or numbers.all():
        raise CutlineError(
            "It does not look like strokes on a blank layer or on this image; check its name."
        )
    classes = _named_classes(paints, colours) if colours else _usual_classes(paints)
    return np.array([0, *classes], np.uint16)[numbers]


def _eight_bit(image: Image) -> Array:
    """The image as a paint program shows it."""
    if image.bands in (1, 3) and image.pixels.dtype in (np.uint8, np.uint16):
        shown = (image.pixels >> 8 * (image.pixels.itemsize - 1)).astype(np.uint8)
        return np.broadcast_to(shown, (*image.shape, 3))
    return display(image)


def _listing(paints: Array) -> str:
    return ", ".join(f"{colour_name(p)} (#{p.astype(np.uint8).tobytes().hex()})" for p in paints)


def _usual_classes(paints: Array) -> list[int]:
    names = [colour_name(paint) for paint in paints]
    if set(names) - set(_USUAL_CLASSES) or set(names) == {"red", "blue"}:
        raise CutlineError(
            f"Its strokes are {_listing(paints)}, not green for the object and red or blue for "
            f"the background; {_SAY_WHICH}."
        )
    return [_USUAL_CLASSES[name] for name in names]


def _named_classes(paints: Array, colours: Sequence[str]) -> list[int]:
    try:
        wanted = np.array([ImageColor.getrgb(colour.strip())[:3] for colour in colours], float)
    except ValueError:
        raise CutlineError(f"Give colours as names or #rrggbb, not {list(colours)}.") from None
    classes = []
    for paint in paints:
        gaps = np.linalg.norm(wanted - paint, axis=1)
        alike = np.array([colour_name(colour) == colour_name(paint) for colour in wanted]) | (
            gaps < 40
        )
        if not alike.any():
            raise CutlineError(f"Its strokes are {_listing(paints)}; list every one of them.")
        classes.append(int(np.where(alike, gaps, np.inf).argmin()) + 1)
    return classes
