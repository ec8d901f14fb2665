"""All the objects of one image as a mask or as a cut-out. Each writer adds the ending."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cutline.annotator import store
from cutline.annotator.cutting import masks
from cutline.annotator.images.grid import area_of, box_round
from cutline.annotator.images.opened import Opened
from cutline.api.matting import matte
from cutline.batch.jobs import TILED_PIXELS
from cutline.core.errors import CutlineError
from cutline.core.image import MAX_PIXELS
from cutline.core.placement import Georeference
from cutline.core.spans import Spans
from cutline.core.windows import whole, window_of
from cutline.io.exports.label_images import painter
from cutline.io.images import write
from cutline.io.images.tiles import write_labels_by_window

# Soft edges need some of the backdrop round the objects.
_MARGIN = 64


def write_mask(opened: Opened, root: Path, stem: Path) -> Path:
    mask, like = _all_objects(opened, root), opened.source.corner
    fits = area_of(opened.box) <= MAX_PIXELS
    path = _named(stem, as_png=fits and like.georeference is None)
    if fits:
        write.write_mask(path, mask.within(whole(opened.shape)), like)
    else:
        dtype = np.dtype(np.uint8)
        write_labels_by_window(path, opened.source, dtype, painter([mask], [255], dtype))
    return path


def write_cutout(opened: Opened, root: Path, stem: Path) -> Path:
    """That of a slide is only as large as its objects."""
    mask, box = _all_objects(opened, root), opened.box
    if opened.source.windowed_pixels > TILED_PIXELS:
        x, y, width, height = mask.box
        box = box_round((x, y, x + width, y + height), _MARGIN, opened.shape)
        if area_of(box) > TILED_PIXELS:
            raise CutlineError(
                f"The objects spread over {width:,}×{height:,} pixels, too many for one cut-out; "
                "download the mask instead."
            )
    image = opened.source.read(window_of(box))
    if image.georeference:
        image = replace(image, georeference=_moved(image.georeference, *box[:2]), area_scale=None)
    path = _named(stem, as_png=image.georeference is None and write.fits_png(image))
    write.write_cutout(path, image, matte(image, mask.within(window_of(box))))
    return path


def _named(stem: Path, as_png: bool) -> Path:
    return stem.with_name(stem.name + (".png" if as_png else ".tif"))


def _moved(place: Georeference, left: int, top: int) -> Georeference:
    """The position of the part of an image that starts at this pixel."""
    a, b, c, d, e, f = place.transform
    points = tuple(
        (x - left, y - top, east, north, z) for x, y, east, north, z in place.control_points
    )
    transform = a, b, c + a * left + b * top, d, e, f + d * left + e * top
    return Georeference(transform, place.crs, points)


def _all_objects(opened: Opened, root: Path) -> Spans:
    """A mask that lags behind its marks is cut first, so that a download is never stale."""
    path = opened.given.path
    annotation = store.load(path, root, opened.given.page).annotation
    if annotation and annotation.image != opened.record:
        raise CutlineError(f"{path} has changed since it was annotated.")
    objects = masks.settled(annotation.objects if annotation else [], opened)
    if not (mask := Spans.union(thing.mask.spans() for thing in objects)):
        raise CutlineError(f"{path} has no objects yet; draw one first.")
    return mask
