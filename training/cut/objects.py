"""The photos and object masks that the cut is fitted on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

import cutline
from benchmarks import data, instances
from cutline.kernels.arrays import Array
from training import common
from training.augment import drawn_scene
from training.sizes import Size

# The `most_growth` of these photos when they are resized.
MOST_GROWTH = 1.4


@dataclass(frozen=True)
class Photo:
    """A photo, and masks of what a user might want from it.

    strokes: people's own, for the first mask.
    main: whether the first mask is the main object, which a box round the whole photo asks for.
    groups: whether a mask may be several separate things, each of which needs a mark.
    parts: whether the two masks are the parts of one object.
    """

    image: Array
    masks: list[Array]
    strokes: Array | None = None
    main: bool = False
    groups: bool = False
    parts: bool = False


def qu_photos(size: Size) -> Iterator[Photo]:
    for name in sorted(set(data.names("qu/images")) - common.held_back())[:: size.every]:
        case = data.cut_case("qu", name)
        yield Photo(case.image, [case.truth == 1], case.strokes, main=True)


def coco_photos(size: Size) -> Iterator[Photo]:
    folder = data.root() / "coco"
    for name in data.names("coco/images")[:: size.every]:
        masks = [cutline.read_mask(path) == 1 for path in sorted(folder.glob(f"masks/{name}_*"))]
        image = data.pixels(folder / "images" / f"{name}.jpg")
        yield Photo(np.broadcast_to(image, (*image.shape[:2], 3)), masks)


def duts_photo(entry: instances.Entry, rng: np.random.Generator) -> Photo:
    """The main objects together and, where there are several, one of them alone."""
    image, (mask,) = entry.read()
    things = instances.separate_things(mask)
    alone = [things[rng.integers(len(things))]] if len(things) > 1 else []
    return Photo(image, [mask, *alone], main=True, groups=True)


def cluttered_photo(entry: instances.Entry, rng: np.random.Generator) -> Photo:
    """Up to three of a photo's instances."""
    chosen = [entry.objects[index] for index in rng.permutation(len(entry.objects))[:3]]
    return Photo(*replace(entry, objects=chosen).read())


def berkeley_photo(case: data.RegionCase, rng: np.random.Generator) -> Photo:
    """Objects are a person's region, or all the regions that lie clear of the frame with it."""
    masks = []
    for _ in range(4):
        labels = case.truths[rng.integers(len(case.truths))]
        areas = np.bincount(labels.ravel()) / labels.size
        rim = np.r_[labels[0], labels[:, 0], labels[:, -1], labels[-1, ::4]]
        on_frame = np.bincount(rim, minlength=len(areas)) / np.sqrt(areas * labels.size + 1)
        chances = np.sqrt(areas) * (areas > 0.005) * np.where(on_frame > 0.6, 0.15, 1)
        chosen = rng.choice(len(areas), p=chances / chances.sum())
        mask = labels == chosen
        if on_frame[chosen] <= 0.6 and rng.random() < 0.7:
            things = ndimage.label((on_frame <= 0.6)[labels])[0]
            mask = things == things[mask][0]
        masks.append(ndimage.binary_fill_holes(mask) if rng.random() < 0.5 else mask)
    return Photo(case.image, masks)


def drawn_photo(rng: np.random.Generator) -> Photo:
    image, labels = drawn_scene(rng, tuple(rng.integers(200, 400, 2)))
    masks = [labels == label for label in rng.permutation(np.unique(labels))[:3]]
    return Photo(np.broadcast_to(image, (*labels.shape, 3)), masks)


def spiky_photo(rng: np.random.Generator) -> Photo:
    """A body with thin spikes, on a graded backdrop. Its box holds much that is not object."""
    layer, centre = Image.new("L", (800, 640)), rng.uniform((280, 220), (520, 420))
    pen, radii = ImageDraw.Draw(layer), rng.uniform(40, 170, 2)
    (pen.ellipse if rng.random() < 0.5 else pen.rectangle)([*centre - radii, *centre + radii], 255)
    heading, fan = rng.uniform(0, 2 * np.pi), rng.choice([0, 0.5, 3])
    for _ in range(rng.choice([2, 4, 8, 30])):
        root, angle = centre + radii * rng.uniform(-0.7, 0.7, 2), heading + rng.uniform(-fan, fan)
        tip = root + rng.uniform(150, 340) * np.array([np.cos(angle), np.sin(angle)])
        pen.line([*root, *tip], 255, int(rng.integers(1, 7)))
    cover = np.asarray(layer.reduce(2))[..., None] / 255
    slope = np.linspace(-1, 1, len(cover))[:, None, None] * rng.uniform(-40, 40, 3)
    image = cover * rng.uniform(0, 255, 3) + (1 - cover) * (rng.uniform(40, 230, 3) + slope)
    image += rng.normal(0, rng.choice([0, 2, 6]), image.shape)
    return Photo(image.clip(0, 255).astype(np.uint8), [cover[..., 0] > 0.5], main=True)


def scattered_photo(textures: list[Array], rng: np.random.Generator) -> Photo:
    """Many things of one colour, like plants, cells or coins. The object is a few, or one."""
    blobs = _ragged_blobs(rng) if rng.random() < 0.6 else _discs(rng)
    layers = []
    for _ in range(2):
        texture = textures[rng.integers(len(textures))][:320, :320].astype(np.float32)
        detail = texture - ndimage.uniform_filter(texture, (35, 35, 0))
        layers.append(rng.uniform(30, 220, 3) + rng.uniform(0.1, 0.7) * detail)
    cover = ndimage.gaussian_filter(blobs.astype(float), rng.uniform(0.3, 1.2))[..., None]
    image = (cover * layers[0] + (1 - cover) * layers[1]).clip(0, 255).astype(np.uint8)
    each = ndimage.label(blobs)[0]
    masks = [np.isin(each, rng.choice(each[blobs], count)) for count in (8, 3, 1)]
    return Photo(image, masks, groups=True)


def _ragged_blobs(rng: np.random.Generator) -> Array:
    field = ndimage.gaussian_filter(rng.standard_normal((320, 320)), rng.uniform(3, 14))
    return field > np.quantile(field, rng.uniform(0.6, 0.92))


def _discs(rng: np.random.Generator) -> Array:
    """Discs on a shaken grid."""
    spacing = rng.uniform(40, 90)
    layer = Image.new("1", (320, 320))
    for cell in np.ndindex(2 * (int(320 / spacing),)):
        centre = (np.array(cell) + rng.uniform(0.42, 0.58, 2)) * spacing
        radius = spacing * rng.uniform(0.25, 0.42)
        ImageDraw.Draw(layer).ellipse([*centre - radius, *centre + radius], 1)
    return np.asarray(layer)
