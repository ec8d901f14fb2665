"""A small scene with two objects, and saved work on it."""

import numpy as np
import tifffile

from cutline.annotator import store
from cutline.annotator.images.opened import Opened
from cutline.batch.inputs import Input
from cutline.core.patch import Patch
from cutline.io.documents.annotations import MaskRecord, ObjectRecord

_Y, _X = np.indices((96, 128)) + 0.5
RED_AT, BLUE_AT = (34.5, 48.5), (93.5, 48.5)
RED, BLUE = (np.hypot(_X - x, _Y - y) < 20 for x, y in (RED_AT, BLUE_AT))


def two_discs():
    image = np.full((96, 128, 3), (200, 195, 180)) + np.random.default_rng(0).normal(
        0, 2, (96, 128, 3)
    )
    image[RED] -= (10, 150, 140)
    image[BLUE] -= (160, 130, 0)
    return image.astype(np.uint8)


def give_objects(image, *masks, kind="object", root=None, page=None, **fields):
    """Save finished objects for an image."""
    records = [MaskRecord.of(Patch.of(mask)) for mask in masks]
    objects = [ObjectRecord(id=n, kind=kind, imported=m, mask=m) for n, m in enumerate(records, 1)]
    change = store.Change(revision=store.revision_of(image, page), objects=objects, **fields)
    store.save(image, Opened(Input(image, page)).record, change, root)


def write_slide(path, across=4, down=4, **options):
    """`two_discs` over and over, in pixels of half a micrometre."""
    scale = {"resolution": (20_000, 20_000), "resolutionunit": "CENTIMETER"}
    tifffile.imwrite(path, np.tile(two_discs(), (down, across, 1)), **scale, **options)
    return path


def write_stack(path):
    """Three slices. The red disc is bright in the first, and the blue one in the last."""
    noise = np.random.default_rng(0).integers(90, 110, (3, 96, 128), np.uint16)
    planes = noise + np.uint16(900) * np.array([RED, RED & BLUE, BLUE])
    tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "ZYX"})
    return path
