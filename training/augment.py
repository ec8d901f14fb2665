"""Random changes to a photo's colours, so that the models also suit grey, noisy and dull images."""

import numpy as np
from PIL import Image

from cutline.kernels.arrays import Array


def recoloured(image: Array, rng: np.random.Generator) -> Array:
    """uint8 RGB in and out."""
    values = image.astype(np.float32)
    if rng.random() < 0.2:
        values = values[..., rng.permutation(3)]
    grey = values @ np.float32([0.299, 0.587, 0.114])[:, None]
    is_grey = rng.random() < 0.15
    values = grey if is_grey else grey + np.float32(rng.uniform(0.6, 1.3)) * (values - grey)
    exposure = rng.uniform(0.65, 1.25) * rng.uniform(0.93, 1.07, values.shape[2])
    values = values * exposure.astype(np.float32) + np.float32(rng.uniform(-15, 25))
    if rng.random() < 0.2:
        values += np.float32(rng.uniform(2, 22)) * rng.standard_normal(values.shape, np.float32)
    return np.broadcast_to(values.clip(0, 255).astype(np.uint8), image.shape)


def reframed(
    image: Array,
    maps: list[Array],
    rng: np.random.Generator,
    most_growth: float = np.inf,
    share: float = 1,
) -> tuple[Array, list[Array]]:
    """A photo and its label maps, cropped a little, resized to between 0.1 and 0.34 MP.

    `most_growth`, a ratio of areas, keeps a small photo near the low end, since enlarging blurs it.
    The result has `share` of that area.
    """
    size = np.array(image.shape[1::-1])
    kept = size * (rng.uniform(0.75, 1, 2) if rng.random() < 0.5 else 1)
    corner = rng.random(2) * (size - kept)
    most = np.clip(most_growth * size.prod(), 1.2e5, 3.4e5)
    area = share * np.exp(rng.uniform(np.log(1e5), np.log(most)))
    new = np.rint(kept * np.sqrt(area / kept.prod()))
    step = rng.choice([-1, 1])

    def resized(values: Array, kind: Image.Resampling) -> Array:
        picture = Image.fromarray(values).resize(
            new.astype(int).tolist(), kind, (*corner, *corner + kept)
        )
        return np.asarray(picture)[:, ::step]

    labels = [resized(labels.astype(np.int32), Image.Resampling.NEAREST) for labels in maps]
    return resized(image, Image.Resampling.BICUBIC), labels


def drawn_scene(rng: np.random.Generator, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Flat ellipses and rectangles with noise, as in microscopy; and their labels."""
    y, x = np.indices(shape)
    labels = np.zeros(shape, np.uint8)
    for label in range(1, rng.integers(2, 9)):
        angle = rng.uniform(0, np.pi) * (rng.random() < 0.7)
        centre, radii = rng.random(2) * shape, rng.uniform(0.05, 0.4, 2) * min(shape)
        u = ((x - centre[1]) * np.cos(angle) + (y - centre[0]) * np.sin(angle)) / radii[0]
        v = ((y - centre[0]) * np.cos(angle) - (x - centre[1]) * np.sin(angle)) / radii[1]
        labels[(np.hypot(u, v) if rng.random() < 0.6 else np.maximum(abs(u), abs(v))) < 1] = label
    noise = rng.normal(0, rng.choice([0, 3, 10, 20]), (*shape, rng.choice([1, 3])))
    return (rng.uniform(0, 255, (9, 3))[labels] + noise).clip(0, 255).astype(np.uint8), labels
