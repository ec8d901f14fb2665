"""Fit a polynomial Mahalanobis distance to each class of strokes, and calibrate its threshold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.methods.colour_model import MAX_CLASSES, ColourClass, ColourModel, dtype_name, gain_between
from cutline.solvers.polynomial import PolynomialMahalanobis

_MOST_FROM_ONE_IMAGE = 20_000
_OWN_SHARE = 0.95
# A class alone may widen its threshold this far, if the images show a gap there.
_MOST_WIDENING = 100.0


def learn_colours(
    lessons: Iterable[tuple[Image, Strokes]],
    names: Sequence[str] | Mapping[int, str],
    ignore: int | str | None,
    order: int,
) -> ColourModel:
    """Only samples are kept of each image, so `lessons` may read them one at a time."""
    samples, unmarked = defaultdict[int, list[Array]](list), list[Array]()
    dtype, white, bands = "", None, 0
    for image, strokes in lessons:
        if not dtype:
            dtype, white, bands = dtype_name(image), image.white, image.bands
        if image.bands != bands:
            raise CutlineError(f"{image.path or 'An image'} has {image.bands} bands and the first has {bands}.")
        gain = gain_between(dtype_name(image), dtype, white)
        marked = strokes.marked[image.has_data.ravel()[strokes.marked]]
        colours, ids = image.pixels[np.unravel_index(marked, image.shape)], strokes.marks.ravel()[marked]
        for class_id in np.unique(ids).tolist():
            samples[class_id].append(_thinned(colours[ids == class_id]) * gain)
        stride = int(np.sqrt(image.has_data.size / _MOST_FROM_ONE_IMAGE)) + 1
        unmarked.append(image.pixels[::stride, ::stride][image.has_data[::stride, ::stride]] * gain)
    if not 0 < len(samples) <= MAX_CLASSES:
        raise CutlineError(f"{len(samples)} classes are marked; draw strokes on from 1 to {MAX_CLASSES}.")
    named, scene = _names(sorted(samples), names), np.concatenate(unmarked)
    step = 1.0 if dtype != "float" else (white or float(np.abs(scene).max(initial=0)) or 1) / 255
    classes = []
    for class_id, name in named.items():
        points = np.concatenate(samples[class_id])
        metric = PolynomialMahalanobis.fit(points, order, step * (white == 65535 and 257 or 1))
        threshold = max(float(np.quantile(metric.evaluate(points), _OWN_SHARE)), 12.0 * bands if len(points) < 20 else 1.0)
        if len(named) == 1:
            threshold = _widened(threshold, metric.evaluate(scene))
        classes.append(ColourClass(class_id, name, metric, threshold))
    ignored = next((i for i, name in named.items() if ignore in (name, i, str(i))), ignore)
    return ColourModel(tuple(classes), dtype, white, ignored)  # type: ignore[arg-type]


def _thinned(rows: Array) -> Array:
    return rows[:: len(rows) // _MOST_FROM_ONE_IMAGE + 1].astype(np.float64)


def _names(ids: list[int], given: Sequence[str] | Mapping[int, str]) -> dict[int, str]:
    if not isinstance(given, Mapping):
        if len(given) not in (0, len(ids)):
            raise CutlineError(f"{len(given)} names are given for the {len(ids)} marked classes {ids}.")
        given = dict(zip(ids, given, strict=False))
    usual = {OBJECT: "object", BACKGROUND: "background"} if ids[-1] <= BACKGROUND else {}
    return {i: str(given.get(i, usual.get(i, f"class {i}"))) for i in ids}


def _widened(threshold: float, distances: Array) -> float:
    """Strokes show only part of a class's spread: move out to where the images' colours part."""
    from skimage.filters import threshold_otsu

    # Clipping hides the differences among colours that are all far away, such as glass and ink.
    ratios = np.log((distances / threshold).clip(1, _MOST_WIDENING**2))
    widening = np.exp(threshold_otsu(ratios)) if np.ptp(ratios) else 1.0
    return threshold * float(np.clip(widening, 3, _MOST_WIDENING))
