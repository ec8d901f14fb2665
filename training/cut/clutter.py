"""Program-made clutter, since few photos for fitting show things that touch or that have parts."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

import cutline
from benchmarks import instances
from cutline.core.patch import Patch
from cutline.kernels.arrays import Array
from training import crowds
from training.cut.objects import Photo

# The share of pasted things that go behind the others.
_BEHIND = 0.45
# A thing that shows less than this share of itself is not asked for.
_LEAST_VISIBLE = 0.5
# The least share of an object that each of its two parts holds.
_LEAST_PART = 0.2


def crowded_photo(entries: Sequence[instances.Entry], rng: np.random.Generator) -> Photo:
    """A photo's main object, with others pasted beside it, in front of it and behind it."""
    index = rng.integers(len(entries))
    original, main = largest_thing(entries[index])
    if not main.any():
        return Photo(original, [])
    image, owners, areas = original.astype(np.float32), main.astype(np.uint8), [main.sum()]
    centre = np.array(ndimage.center_of_mass(main))
    for owner in range(2, 2 + rng.integers(1, 4)):
        # Like things are the hardest to part. Files of one kind of object sort together.
        other = rng.choice([index, index - rng.integers(1, 6), rng.integers(len(entries))])
        pixels, thing = (original, main) if other == index else largest_thing(entries[other])
        if not thing.any():
            areas.append(0)
            continue
        side = min(np.sqrt(areas[0]), 0.45 * np.sqrt(main.size)) * rng.uniform(0.45, 1.15)
        heading = rng.choice([0, np.pi]) + rng.normal(0, 0.8)
        distance = rng.uniform(0.25, 0.65) * (side + np.sqrt(areas[0]))
        place = centre + distance * np.array([np.sin(heading), np.cos(heading)])
        pixels, cover = _placed(pixels, thing, side, place, main.shape, rng.choice([-1, 1]))
        areas.append((cover > 0.5).sum())
        if rng.random() < _BEHIND:
            cover = cover * (owners == 0)
        image += cover[..., None] * (pixels * np.float32(rng.uniform(0.85, 1.1)) - image)
        owners[cover > 0.5] = owner
    shown = np.bincount(owners.ravel(), minlength=1 + len(areas))[1:]
    asked = 1 + rng.permutation(np.flatnonzero(shown > _LEAST_VISIBLE * np.array(areas)))
    masks = [owners == owner for owner in asked[:2]]
    if len(masks) == 2 and rng.random() < 0.25:
        masks[1] |= masks[0]
    return Photo(image.clip(0, 255).astype(np.uint8), masks, groups=True)


def parted_photo(entry: instances.Entry, rng: np.random.Generator) -> Photo:
    """An object in two parts."""
    image, thing = largest_thing(entry)
    part = part_of(image, thing, rng)
    return Photo(image, [] if part is None else [part, thing & ~part], parts=True)


def part_of(image: Array, thing: Array, rng: np.random.Generator) -> Array | None:
    """A part that meets the rest of the thing along a strong border, if it has one."""
    if thing.mean() < 0.03:
        return None
    window = Patch.of(thing).window
    tree = cutline.segment(cutline.Image(image[window], valid=thing[window])).hierarchy
    for count in range(tree.fewest + 1, tree.fewest + 5):
        labels = np.zeros(thing.shape, np.int32)
        labels[window] = tree.cut(count)
        shares = np.bincount(labels[thing]) / thing.sum()
        if len(fitting := np.flatnonzero(np.minimum(shares, 1 - shares) > _LEAST_PART)):
            return labels == rng.choice(fitting)
    return None


def cells_photo(rng: np.random.Generator) -> Photo:
    """Touching cells or grains, in any two colours. Each object is one of them."""
    _, labels, picture = crowds.scene(rng)
    low, high = np.percentile(picture, [0.5, 99.5])
    brightness = (picture[..., None] - low) / (high - low + 1e-6)
    dark, light = rng.uniform(0, 90, 3), rng.uniform(120, 255, 3)
    ground, body = (dark, light) if rng.random() < 0.55 else (light, dark)
    image = (ground + brightness * (body - ground)).clip(0, 255).astype(np.uint8)
    chosen = rng.permutation(np.unique(labels[labels > 0]))[:3]
    return Photo(image, [labels == label for label in chosen])


def largest_thing(entry: instances.Entry) -> tuple[Array, Array]:
    image, (mask,) = entry.read()
    return image, instances.separate_things(mask)[0] if mask.any() else mask


def _placed(
    pixels: Array, thing: Array, side: float, place: Array, shape: tuple[int, int], facing: int
) -> tuple[Array, Array]:
    """The pixels and the thing's cover, moved so that its area is `side` squared about `place`."""
    step = np.sqrt(thing.sum()) / side
    steps = np.array([step, step * facing])
    top, left = ndimage.center_of_mass(thing) - steps * place
    moved = (
        Image.fromarray(values).transform(
            shape[::-1],
            Image.Transform.AFFINE,
            (steps[1], 0, left, 0, step, top),
            Image.Resampling.BILINEAR,
        )
        for values in (pixels, np.float32(thing))
    )
    return tuple(np.float32(picture) for picture in moved)
