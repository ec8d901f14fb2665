"""Fit each pixel's chance of being inside, in the band round the cut network's outline."""

import numpy as np

import cutline
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.logits import obeying_marks
from cutline.methods.auto.cut.outline_band import FEATURE_NAMES, outline_band
from cutline.methods.auto.cut.recipe import PreparedImage
from training import common
from training.augment import recoloured, reframed
from training.cut import objects
from training.cut.prompts import Target
from training.cut.strokes import Canvas
from training.sizes import Size

STEPS = 6000
DRAWN = 25
HIDDEN = (32, 16)
NOISE = 0.03
PIXELS_A_PHOTO = 3000


def band_rows(photo: objects.Photo, rng: np.random.Generator) -> Array:
    """Rows of features, each followed by its target and its weight."""
    pixels, (mask,) = reframed(
        np.ascontiguousarray(photo.image), photo.masks[:1], rng, objects.MOST_GROWTH
    )
    if not 0.01 < mask.mean() < 0.85:
        return np.empty((0, len(FEATURE_NAMES) + 2), np.float32)
    prepared = PreparedImage(
        cutline.Image(recoloured(pixels, rng) if rng.random() < 0.5 else pixels)
    )
    prompt = Target(Canvas.of(prepared.superpixels.labels, mask > 0, rng)).prompt(rng)
    logits = prepared.network.logits(prompt)
    band = outline_band(
        prepared.pixel_data, prepared.superpixels.paint(obeying_marks(logits, prompt))
    )
    some = rng.permutation(len(band.pixels))[:PIXELS_A_PHOTO]
    is_inside = mask.ravel()[band.pixels[some]]
    return np.column_stack([band.features[some], is_inside, np.ones(len(some))])


def train(size: Size) -> dict[str, Array]:
    # COCO's polygons and Berkeley's outlines are too rough to teach single pixels.
    rng, photos = common.seeded(4), list(objects.qu_photos(size))
    textures = [photo.image for photo in photos if min(photo.image.shape[:2]) >= 320]
    photos *= 2
    for _ in range(size.copies(DRAWN)):
        photos += [objects.drawn_photo(rng), objects.scattered_photo(textures, rng)]
    rows = np.concatenate([band_rows(photo, rng) for photo in photos])
    return common.fit_perceptron(rows, HIDDEN, size.steps(STEPS), NOISE).arrays("pixel")
