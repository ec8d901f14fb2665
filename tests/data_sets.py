"""Small folders of annotated images, for the tests of imports and exports."""

import json

import numpy as np
import PIL.Image
import tifffile

from cutline.annotator import classes, store
from cutline.annotator.folder import open_folder
from cutline.annotator.images.opened import Opened
from cutline.annotator.importing import import_data_set
from cutline.batch.inputs import Input
from cutline.core.patch import Patch
from cutline.io.documents.annotations import MaskRecord, ObjectRecord
from cutline.io.images.png import encode_png
from cutline.io.imports.data_sets import Options
from tests import scenes

SHAPE = 40, 52
NAME = '=ü: "x" #1 🌱'


def awkward_masks():
    ring, parts, square, pixel, line, diagonal, columns = np.zeros((7, *SHAPE), bool)
    ring[5:20, 5:20], ring[9:14, 10:15] = True, False
    parts[0:4, 0:4] = parts[30:, 45:] = square[25:35, 3:13] = pixel[39, 51] = True
    line[22, 4:40] = columns[:, 30:33] = diagonal[range(9), range(20, 29)] = True
    noise = np.random.default_rng(0).random(SHAPE) < 0.7
    return [ring, parts, square, pixel, line, diagonal, columns, noise]


MASKS = awkward_masks()


def block(x0, y0, x1, y1, shape=SHAPE):
    mask = np.zeros(shape, bool)
    mask[y0:y1, x0:x1] = True
    return mask


def disc(x, y, radius, shape=SHAPE):
    rows, columns = np.indices(shape) + 0.5
    return np.hypot(columns - x, rows - y) <= radius


def put(path, content=None):
    """Write a file and its folders: by default a photo; else pixels, text, or anything as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None or isinstance(content, np.ndarray):
        pixels = scenes.patchwork(0) if content is None else content
        PIL.Image.fromarray(pixels.astype(np.uint8) if pixels.dtype == int else pixels).save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def put_pyramid(path):
    """A slide whose level 1 has the usual shape."""
    with tifffile.TiffWriter(path) as file:
        file.write(
            scenes.patchwork(1).repeat(2, axis=0).repeat(2, axis=1), subifds=1, tile=(16, 16)
        )
        file.write(scenes.patchwork(1), subfiletype=1, tile=(16, 16))
    return path


def put_stack(path):
    """Two times of three slices each."""
    planes = np.reshape([scenes.patchwork(seed)[..., 0] for seed in range(6)], (2, 3, *SHAPE))
    tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "TZYX"})
    return path


def put_unusual_images(folder):
    """Annotated images that other programs would show as black, or not at all."""
    folder.mkdir(exist_ok=True)
    photo = scenes.patchwork(0)
    twelve_bits = photo * np.uint16(16)
    (folder / "colour12.png").write_bytes(encode_png(twelve_bits))
    (folder / "grey12.png").write_bytes(encode_png(twelve_bits[..., 0]))
    tifffile.imwrite(folder / "floats.tif", photo[..., 0] / np.float32(255))
    PIL.Image.fromarray(photo).convert("CMYK").save(folder / "inks.jpg")
    PIL.Image.fromarray(photo).save(folder / "palette.gif")
    paths = sorted(folder.iterdir())
    for path in paths:
        annotate(path, MASKS)
    return paths


def annotate(path, masks, names=(NAME,), root=None, **reading):
    """Save these masks on an image, under each of the class names in turn, and mark it done."""
    root, given = root or path.parent, Input(path, **reading)
    wanted = [classes.Wanted("object"), *(classes.Wanted(n, colour="#010203") for n in names)]
    kinds = classes.ensure(root, wanted)[1:]
    objects = [
        ObjectRecord(id=n + 1, kind=kinds[n % len(kinds)].key, mask=MaskRecord.of(Patch.of(mask)))
        for n, mask in enumerate(masks)
    ]
    record = Opened(given).record
    store.save(path, record, store.Change(revision="", objects=objects, done=True), root)


def work(path, root=None):
    return store.load(path, root).annotation


def objects(path, root=None):
    """The class name and the full-size mask of each of an image's saved objects."""
    annotation, found = work(path, root), []
    names = {kind.key: kind.name for kind in annotation.classes}
    for thing in annotation.objects:
        mask = np.zeros((annotation.image.height, annotation.image.width), bool)
        thing.mask.patch().paint(mask, True)
        found.append((names[thing.kind], mask))
    return found


def assert_objects(path, wanted, root=None):
    found = objects(path, root)
    assert [name for name, _ in found] == [name for name, _ in wanted]
    for (name, mask), (_, truth) in zip(found, wanted, strict=True):
        assert np.array_equal(mask, truth), name


def class_ids(root):
    return {kind.name: kind.id for kind in store.classes(root)}


def imported(images, source, add=False, **options):
    return import_data_set(open_folder(images), source, add=add, options=Options(**options))
