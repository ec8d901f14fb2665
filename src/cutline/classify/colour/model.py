"""The method `colour`: a pixel goes to the class of least polynomial Mahalanobis distance."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutline.classify.class_map import ClassMap, encode
from cutline.classify.encoding import Conversion
from cutline.classify.lookup import ColourLookup
from cutline.classify.model import Basics, Model
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.windows import Window
from cutline.io.documents.models import ColourRecord, DistanceRecord, StageRecord
from cutline.kernels.arrays import Array
from cutline.solvers.polynomial import PolynomialMahalanobis, Stage

# A colour is unlike a class past this squared Mahalanobis distance, and 10 more for each band.
_UNLIKE_DISTANCE = 100.0
_LEAST_COSINE = 0.9
# Mixtures of two classes are looked for among this many classes nearest to a colour.
_MOST_MIXED = 8


@dataclass(frozen=True, eq=False)
class ClassDistance:
    """`threshold` is the distance within which the class's own colours lie."""

    metric: PolynomialMahalanobis
    threshold: float

    @property
    def whitening(self) -> Array:
        """The matrix of the plain Mahalanobis distance, which is the polynomial's first stage."""
        return self.metric.stages[0].whitening

    @property
    def breadth(self) -> float:
        """A handicap that grows with its volume, or a class of many colours would win them all."""
        widths = -np.log(np.abs(np.diag(self.whitening)) + 1e-30)
        return float(np.exp(widths.mean() * min(len(widths), 3) / 4))

    def mahalanobis(self, offsets: Array) -> Array:
        """The squared length of (count, bands) offsets, in the class's standard deviations."""
        origin = np.zeros_like(self.metric.centre)
        return PolynomialMahalanobis(origin, self.metric.stages[:1]).evaluate(offsets)


def handicapped(distances: Sequence[ClassDistance], colours: Array) -> Array:
    """(classes, count) distances on one scale, the least of which wins."""
    return np.array([d.metric.evaluate(colours) / d.threshold * d.breadth for d in distances])


@dataclass(frozen=True, eq=False)
class ColourModel(Model):
    """A `Model` in which a pixel goes to the class of least polynomial Mahalanobis distance.

    A pixel's class depends on its own values and nothing else. ``learn(..., method="colour")``
    gives one, as does learning one class alone, and so do the files of cutline 0.1.

    References
    ----------
    G. Grudic and J. Mulligan, "Outdoor path labeling using polynomial Mahalanobis distance",
    Robotics: Science and Systems, 2006.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = np.zeros((20, 40, 3), np.uint8)
    >>> image[:, :10] = (150, 90, 40)
    >>> strokes = np.zeros((20, 40), np.uint8)
    >>> strokes[5, 2:8], strokes[5, 20:30] = 1, 2
    >>> model = cutline.learn([image], [strokes], method="colour")
    >>> isinstance(model, cutline.ColourModel), model.apply(image).details["shares"]["object"]
    (True, 0.25)
    """

    distances: tuple[ClassDistance, ...]

    method = "colour"

    def __post_init__(self) -> None:
        if max(len(self.distances), 2) != len(self.ids):
            raise CutlineError("Each class that was taught needs one distance.")
        if any(len(each.metric.centre) != self.encoding.bands for each in self.distances):
            raise CutlineError("The classes of a model must all have the same bands.")

    @property
    def tells_unlike(self) -> bool:
        return len(self.distances) > 1

    def classify(self, image: Image, conversion: Conversion, window: Window) -> ClassMap:
        return ClassMap(self.classes, self._lookup(image, conversion, window))

    def probabilities(self, image: Image, conversion: Conversion, window: Window) -> Array:
        """Not calibrated: each class's share of the inverse squares of the distances.

        :meta private:
        """
        out = np.zeros((*image.has_data[window].shape, len(self.ids)), np.float32)
        for row, pixels, valid in zip(
            out, image.pixels[window], image.has_data[window], strict=True
        ):
            distances = handicapped(self.distances, conversion(pixels[valid]))
            if len(distances) == 1:
                distances = np.array(
                    [distances[0], np.full(valid.sum(), self.distances[0].breadth)]
                )
            closeness = ((distances.min(axis=0) + 1e-30) / (distances + 1e-30)) ** 2
            row[valid] = (closeness / closeness.sum(axis=0)).T
        return out

    @cached_property
    def _lookup(self) -> ColourLookup:
        return ColourLookup(self._codes)

    def _codes(self, colours: Array) -> Array:
        if len(self.distances) == 1:
            alone = self.distances[0]
            return np.where(alone.metric.evaluate(colours) <= alone.threshold, 1, 2).astype(
                np.uint8
            )
        nearest = handicapped(self.distances, colours).argmin(axis=0)
        unlike, keeps_class = self._unlike(colours), np.zeros(len(colours), bool)
        keeps_class[unlike] = self._more_so(colours[unlike], nearest[unlike])
        return encode(self.classes, nearest, unlike, keeps_class)

    def _unlike(self, colours: Array) -> Array:
        """Which colours are far from every class, and from the mixtures where two classes meet."""
        far = _UNLIKE_DISTANCE + 10 * self.encoding.bands
        left = np.arange(len(colours))
        for each in self.distances:
            left = left[each.mahalanobis(colours[left] - each.metric.centre) > far]
        for first, second in self._neighbouring_pairs:
            if len(left) == 0:
                break
            offsets = colours[left] - first.metric.centre
            line = second.metric.centre - first.metric.centre
            along = ((offsets * line).sum(axis=1) / max(line @ line, 1e-300)).clip(0, 1)
            # Half as far, since these are not colours that the user marked.
            left = left[first.mahalanobis(offsets - along[:, None] * line) > far / 4]
        unlike = np.zeros(len(colours), bool)
        unlike[left] = True
        return unlike

    @cached_property
    def _neighbouring_pairs(self) -> list[tuple[ClassDistance, ClassDistance]]:
        centres = self._centres
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
        ranks = gaps.argsort(axis=1, kind="stable").argsort(axis=1, kind="stable")
        return [
            (self.distances[a], self.distances[b])
            for a, b in itertools.permutations(range(len(centres)), 2)
            if ranks[a, b] < _MOST_MIXED
        ]

    @property
    def _centres(self) -> Array:
        return np.array([each.metric.centre for each in self.distances])

    def _more_so(self, colours: Array, nearest: Array) -> Array:
        """Which colours differ from the background as their class does, but more.

        A darker stain and a brighter cell do, and they keep their class.
        """
        if self.classes.takes_unlike is None:
            return np.zeros(len(colours), bool)
        centres = self._centres
        beyond = colours - centres[nearest]
        onwards = centres[nearest] - centres[self.ids.index(self.classes.takes_unlike)]
        lengths = np.linalg.norm(beyond, axis=1) * np.linalg.norm(onwards, axis=1)
        return (beyond * onwards).sum(axis=1) > _LEAST_COSINE * lengths

    def classifier_record(self) -> ColourRecord:
        def saved(stage: Stage) -> StageRecord:
            return StageRecord(**{name: array.tolist() for name, array in vars(stage).items()})

        return ColourRecord(
            distances=[
                DistanceRecord(
                    threshold=each.threshold,
                    centre=each.metric.centre.tolist(),
                    levels=[saved(stage) for stage in each.metric.stages],
                )
                for each in self.distances
            ]
        )

    @classmethod
    def from_record(cls, basics: Basics, record: ColourRecord) -> "ColourModel":
        """The inverse of `classifier_record`.

        :meta private:
        """

        def stage(saved: StageRecord) -> Stage:
            shape = len(saved.projection), len(saved.factors)
            projection = np.array(saved.projection, float).reshape(shape)
            return Stage(np.array(saved.factors), np.array(saved.whitening), projection)

        def distance(saved: DistanceRecord) -> ClassDistance:
            metric = PolynomialMahalanobis(np.array(saved.centre), (*map(stage, saved.levels),))
            return ClassDistance(metric, saved.threshold)

        return cls(*basics, (*map(distance, record.distances),))
