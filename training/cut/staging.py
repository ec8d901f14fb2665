"""Photos restaged as users take them: from close by, with a shadow, or with a part that blends in.

Few of the photos for fitting are like that.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks import instances, user
from cutline.kernels.arrays import Array
from training.cut.clutter import largest_thing, part_of
from training.cut.objects import Photo

# A smaller crop would be too blurred once it is enlarged.
_LEAST_CROP = 28_000
# The least and the most light that is left in a shadow.
_SHADOW_LIGHT = 0.05, 0.7


def tight_photo(entry: instances.Entry, rng: np.random.Generator) -> Photo:
    """The main objects fill the picture, and often run out of it, most of all at the bottom."""
    image, (mask,) = entry.read()
    if not mask.any():
        return Photo(image, [])
    low, high = np.reshape(user.tight_box(mask), (2, 2))
    margins = rng.uniform([[-0.12, -0.05], [-0.12, -0.4]], [[0.3, 0.25], [0.3, 0.1]]) * (high - low)
    left, top = np.maximum(low - margins[0], 0).astype(int)
    right, bottom = (high + margins[1]).astype(int)
    window = np.s_[top:bottom, left:right]
    if mask[window].size < _LEAST_CROP:
        return Photo(image, [])
    return Photo(image[window], [mask[window]], main=True, groups=True)


def shadowed_photo(
    entry: instances.Entry, textures: Sequence[Array], rng: np.random.Generator
) -> Photo:
    """An object with a drawn shadow, where it stood or on another ground."""
    image, thing = largest_thing(entry)
    if not 0.03 < thing.mean() < 0.6:
        return Photo(image, [])
    is_moved = rng.random() < 0.5
    ground = _ground(textures, thing.shape, rng) if is_moved else np.float32(image)
    heading = rng.normal(np.pi / 2, 1)
    away = np.array([np.sin(heading), np.cos(heading)])
    shadow = ndimage.gaussian_filter(_shadow(thing, away, rng), rng.uniform(0.7, 2.4) ** 2)
    light = np.exp(rng.uniform(*np.log(_SHADOW_LIGHT)) * rng.uniform(0.88, 1.12, 3))
    ground = ground * (1 + shadow[..., None] * (light - 1))

    # The side that faces the shadow gets less light too.
    along = np.tensordot(away, np.indices(thing.shape), 1)
    lit = np.interp(along, np.percentile(along[thing], [40, 100]), [1, rng.uniform(0.25, 1)])
    cover = ndimage.gaussian_filter(np.float32(thing), 0.7)[..., None]
    # The outermost pixels hold some of the old backdrop, which would give the outline away.
    cover = (2 * cover - 1).clip(0, 1)
    staged = cover * image * lit[..., None] + (1 - cover) * ground
    staged += rng.normal(0, rng.uniform(0, 2), staged.shape)
    return Photo(staged.clip(0, 255).astype(np.uint8), [thing])


def repainted_photo(entry: instances.Entry, rng: np.random.Generator) -> Photo:
    """An object with a part in another colour, which is often that of some of the backdrop."""
    image, thing = largest_thing(entry)
    part = part_of(image, thing, rng)
    if part is None or thing.all():
        return Photo(image, [])
    part = part if part.sum() < thing.sum() / 2 else thing & ~part
    colour = rng.choice(image[~thing]) if rng.random() < 0.7 else rng.uniform(0, 255, 3)
    paint = colour + rng.normal(0, 8, 3) + rng.uniform(0.3, 1) * (image - image[part].mean(axis=0))
    cover = ndimage.gaussian_filter(np.float32(part), 0.7)[..., None]
    return Photo((image + cover * (paint - image)).clip(0, 255).astype(np.uint8), [thing])


def _shadow(thing: Array, away: Array, rng: np.random.Generator) -> Array:
    """As under a thing that lies on the ground, or at the foot of one that stands on it."""
    side, mask = np.sqrt(thing.sum()), np.float32(thing)
    if rng.random() < 0.65:
        return ndimage.shift(mask, away * side * rng.uniform(0.04, 0.22), order=0)
    foot = np.flatnonzero(thing.any(axis=1))[-1] - side * rng.uniform(0, 0.15)
    # The thing is sheared and flattened about its foot.
    stretch, shear = rng.choice([-1, 1]) * rng.uniform(1.5, 5), rng.normal(0, 2)
    matrix = np.array([[stretch, 0], [shear, 1]])
    return ndimage.affine_transform(mask, matrix, [foot * (1 - stretch), -foot * shear], order=0)


def _ground(textures: Sequence[Array], shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """A table or a floor: one colour, with the grain of some photo."""
    photo = Image.fromarray(textures[rng.integers(len(textures))])
    size = np.array(photo.size) * rng.uniform(0.2, 1, 2)
    corner = rng.random(2) * (photo.size - size)
    texture = np.float32(photo.resize(shape[::-1], box=(*corner, *corner + size)))
    grain = texture - ndimage.uniform_filter(texture, (45, 45, 0))
    colour = rng.choice(texture.reshape(-1, 3)) * rng.uniform(0.7, 1.2) + rng.uniform(20, 90)
    shading = np.linspace(*rng.uniform(0.75, 1.1, 2), shape[0])[:, None, None]
    return (colour.clip(0, 250) + rng.uniform(0, 0.8) * grain) * shading
