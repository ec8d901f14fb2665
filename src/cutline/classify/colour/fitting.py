"""Fit a polynomial Mahalanobis distance to each class of strokes, and calibrate its threshold."""

import numpy as np

from cutline.classify.classes import Classes
from cutline.classify.colour.model import ClassDistance, ColourModel, handicapped
from cutline.classify.quality import Quality, folds_of
from cutline.classify.teaching import Teaching
from cutline.kernels.arrays import Array
from cutline.solvers.polynomial import PolynomialMahalanobis

_OWN_SHARE = 0.9
# The most that a class alone widens its threshold, for each degree of its polynomial.
_MOST_WIDENING = 12.0


def fit_colours(teaching: Teaching, classes: Classes, order: int | None) -> ColourModel:
    marks, encoding = teaching.marks(classes), teaching.encoding
    sizes = np.bincount(marks.labels)
    chosen_order = _supported_order(sizes.min(), encoding.bands) if order is None else order

    def fitted(taught: Array) -> tuple[ClassDistance, ...]:
        samples = (marks.colours[taught & (marks.labels == label)] for label in range(len(sizes)))
        return tuple(_fitted(colours, chosen_order, encoding.step) for colours in samples)

    distances, quality = fitted(np.ones(len(marks.labels), bool)), None
    if len(distances) == 1:
        distances = (_against_the_scene(distances[0], teaching.scene.rows, encoding.step),)
    else:
        folds, own = folds_of(marks), handicapped(distances, marks.colours).argmin(axis=0)
        held_out = own.copy()
        for fold in range(folds.max() + 1):
            held = folds == fold
            held_out[held] = handicapped(fitted(~held), marks.colours[held]).argmin(axis=0)
        quality = Quality.of(classes, marks, own, held_out)
    return ColourModel(*teaching.basics(classes, marks, quality), distances)


def _supported_order(marks: int, bands: int) -> int:
    """Each stage needs about ten marks for each of its terms."""
    return 1 if marks < 5 * bands * (bands + 3) else 2 if marks < 1000 else 3


def _fitted(colours: Array, order: int, step: float) -> ClassDistance:
    metric = PolynomialMahalanobis.fit(colours, order, step)
    own = np.quantile(metric.evaluate(colours), _OWN_SHARE)
    # Half a step off in every band is always within the class, even if its marks are all alike.
    half_a_step = metric.evaluate(metric.centre[None] + step / 2)[0]
    return ClassDistance(metric, float(max(own, half_a_step)))


def _against_the_scene(alone: ClassDistance, scene: Array, step: float) -> ClassDistance:
    # Whole values would leave gaps among the distances that look like valleys.
    jitter = np.random.default_rng(0).uniform(-step / 2, step / 2, scene.shape)
    distances, degree = alone.metric.evaluate(scene + jitter), 2 ** (len(alone.metric.stages) - 1)
    return ClassDistance(alone.metric, _widened(alone.threshold, distances, degree))


def _widened(threshold: float, distances: Array, degree: int) -> float:
    """Strokes show only part of a class's spread: move out to the first valley in the distances."""
    counts, edges = np.histogram(
        np.log(distances / threshold + 1e-9), 48, (0, degree * np.log(_MOST_WIDENING))
    )
    counts = np.convolve(np.pad(counts, 1, "edge"), np.ones(3), "valid") / 3
    rising = counts > 1.5 * np.minimum.accumulate(counts) + len(distances) / 5000
    before = counts[: np.r_[rising, True].argmax()]
    floor = np.flatnonzero(before == before.min())
    return threshold * float(np.exp(edges[floor[len(floor) // 2] + 1]))
