"""Fit a polynomial Mahalanobis distance to each class of strokes, and calibrate its threshold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.methods.colour_model import (
    MAX_CLASSES,
    ColourClass,
    ColourModel,
    dtype_name,
    gain_between,
)
from cutline.solvers.polynomial import PolynomialMahalanobis

_MOST_FROM_ONE_IMAGE = 20_000
_OWN_SHARE = 0.9
# The most that a class alone widens its threshold, for each degree of its polynomial.
_MOST_WIDENING = 12.0


def learn_colours(
    lessons: Iterable[tuple[Image, Strokes]],
    names: Sequence[str] | Mapping[int, str],
    ignore: int | str | None,
    order: int | None,
) -> ColourModel:
    """Only samples are kept of each image, so `lessons` may read them one at a time."""
    samples, unmarked = defaultdict[int, list[Array]](list), list[Array]()
    dtype, white, bands = "", None, 0
    for image, strokes in lessons:
        if not dtype:
            dtype, white, bands = dtype_name(image), image.white, image.bands
        if image.bands != bands:
            raise CutlineError(
                f"{image.path or 'An image'} has {image.bands} bands and the first has {bands}."
            )
        gain = gain_between(dtype_name(image), dtype, white)
        marked = strokes.marked[image.has_data.ravel()[strokes.marked]]
        colours = image.pixels[np.unravel_index(marked, image.shape)]
        ids = strokes.marks.ravel()[marked]
        for class_id in np.unique(ids).tolist():
            samples[class_id].append(_thinned(colours[ids == class_id]) * gain)
        stride = int(np.sqrt(image.has_data.size / _MOST_FROM_ONE_IMAGE)) + 1
        unmarked.append(image.pixels[::stride, ::stride][image.has_data[::stride, ::stride]] * gain)
    if not 0 < len(samples) <= MAX_CLASSES:
        raise CutlineError(
            f"{len(samples)} classes are marked; draw strokes on from 1 to {MAX_CLASSES}."
        )
    named, scene = _names(sorted(samples), names), np.concatenate(unmarked)
    points = {class_id: np.concatenate(samples[class_id]) for class_id in named}
    if order is None:
        order = _supported_order(min(map(len, points.values())), bands)
    # Smaller differences than one step of an 8-bit picture are not taught.
    step = white / 255 if white else float(np.abs(scene).max(initial=0)) / 1000
    step = (step or 1.0) if dtype == "float" else max(step, 1.0)
    classes = []
    for class_id, name in named.items():
        metric = PolynomialMahalanobis.fit(points[class_id], order, step)
        # Half a step off in every band is always within the class, even if its marks are all alike.
        own = np.quantile(metric.evaluate(points[class_id]), _OWN_SHARE)
        threshold = float(max(own, metric.evaluate(metric.centre[None] + step / 2)[0]))
        if len(named) == 1:
            # Whole values would leave gaps among the distances that look like valleys.
            jitter = np.random.default_rng(0).uniform(-step / 2, step / 2, scene.shape)
            threshold = _widened(
                threshold, metric.evaluate(scene + jitter), 2 ** (len(metric.levels) - 1)
            )
        classes.append(ColourClass(class_id, name, metric, threshold))
    ignored = [i for i, name in named.items() if ignore in (name, i, str(i))]
    if ignore is not None and not ignored:
        raise CutlineError(f"There is no class {ignore!r} to ignore; they are {[*named.values()]}.")
    return ColourModel(tuple(classes), dtype, white, ignored[0] if ignored else None)


def _supported_order(marks: int, bands: int) -> int:
    """Each level needs about ten marks for each of its terms."""
    return 1 if marks < 5 * bands * (bands + 3) else 2 if marks < 1000 else 3


def _thinned(rows: Array) -> Array:
    return rows[:: len(rows) // _MOST_FROM_ONE_IMAGE + 1].astype(np.float64)


def _names(ids: list[int], given: Sequence[str] | Mapping[int, str]) -> dict[int, str]:
    if not isinstance(given, Mapping):
        if len(given) not in (0, len(ids)):
            raise CutlineError(
                f"{len(given)} names are given for the {len(ids)} marked classes {ids}."
            )
        given = dict(zip(ids, given, strict=False))
    usual = {OBJECT: "object", BACKGROUND: "background"} if ids[-1] <= BACKGROUND else {}
    return {i: str(given.get(i, usual.get(i, f"class {i}"))) for i in ids}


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
