"""Supervised Mumford-Shah (Sobieranski et al.): merging under a metric learnt from a sample."""

from dataclasses import replace

import numpy as np

from cutline.core.arrays import Array, positive_number
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.scaling import TOP
from cutline.core.segmentation import Segmentation
from cutline.features.colour import lab
from cutline.methods.mumford_shah import segment_features
from cutline.solvers.polynomial import PolynomialMahalanobis

_MOST_SAMPLE_PIXELS = 4000


def learn_metric(image: Image, sample: Array | None, order: int) -> PolynomialMahalanobis:
    if sample is None or not (sample & image.has_data).any():
        raise CutlineError(
            "The method sms needs a sample; mark some of the object and pass it with --sample "
            "(sample= in Python)."
        )
    colours = image.levels[sample & image.has_data]
    colours = colours[:: -(-len(colours) // _MOST_SAMPLE_PIXELS)]
    return PolynomialMahalanobis.fit(colours, order, step=TOP / 255)


def likeness(metric: PolynomialMahalanobis, colours: Array) -> Array:
    """The topological map: near 1 for colours like the sample's, falling to 0 far from them."""
    typical = sum(len(level.factors) for level in metric.levels)
    return 1 / (1 + np.log1p(metric.distance(colours) / typical).astype(np.float32) ** 2 / 4)


def segment(
    image: Image,
    regions: int | None,
    level: float | None,
    *,
    sample: Array | None = None,
    order: int = 3,
    weight: float = 100.0,
) -> Segmentation:
    """Merge on colour and the topological map, whose whole range counts as `weight` Lab units."""
    metric = learn_metric(image, sample, order)
    topology = likeness(metric, image.levels) * image.has_data
    features = np.dstack([lab(image), topology * np.float32(positive_number(weight, "weight"))])
    result = segment_features(features, image.has_data, regions, level)
    return replace(result, details={**result.details, "metric": metric, "map": topology})
