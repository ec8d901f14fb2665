"""Go through the teaching images one at a time, keeping only samples of each."""

from collections.abc import Callable

import numpy as np

from cutline.classify.appearance import Appearance
from cutline.classify.classes import MAX_CLASSES, Classes, Names
from cutline.classify.encoding import Conversion, Encoding, metres_a_pixel, sample_of
from cutline.classify.marks import Marks, Reservoir, sample_strokes
from cutline.classify.model import Basics
from cutline.classify.quality import Quality
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.strokes import Strokes
from cutline.kernels.arrays import Array

# An image, or a window of a huge one, with its marks.
Example = tuple[Image, Strokes]
# What a method measures at the given rows and columns of an image, as (pixels, planes).
Measure = Callable[[Image, Conversion, Array, Array], Array]

_SCENE_PIXELS = 20_000
_DENSE = 0.7


class Teaching:
    """Samples of the marks, and of the colours of the whole `scene`, on the first image's scale.

    most_marks: how many pixels of a class are taken from one image. Twice that are kept in all.
    """

    def __init__(self, most_marks: int, measure: Measure | None = None) -> None:
        self.scene = Reservoir(2 * _SCENE_PIXELS)
        self._most_marks, self._measure = most_marks, measure
        self._first: Encoding | None = None
        self._marked: set[int] = set()
        # For each class id, rows of a stroke's number and size, the colour, and the planes.
        self._rows: dict[int, Reservoir] = {}
        self.marked_images = 0
        self._strokes = self._marked_pixels = self._pixels = 0
        self._pixel_sizes: list[float] = []

    def add(self, image: Image, strokes: Strokes) -> Conversion | None:
        """Return how the image was read, if any of its marks lie on data."""
        self._marked.update(np.unique(strokes.ids).tolist())
        if len(self._marked) > MAX_CLASSES:
            raise CutlineError(
                f"{len(self._marked)} classes are marked and the limit is {MAX_CLASSES}; "
                "give all objects of one kind the same id."
            )
        if not image.has_data.any():
            return None
        conversion = self._conversion(image)
        self.scene.add(conversion(sample_of(image, _SCENE_PIXELS)))
        self._pixel_sizes += filter(None, [metres_a_pixel(image)])
        on_data = image.has_data.flat[strokes.marked]
        places, marks = strokes.marked[on_data], strokes.ids[on_data]
        samples = {
            class_id: sample_strokes(places[marks == class_id], image.shape[1], self._most_marks)
            for class_id in np.unique(marks).tolist()
        }
        if not samples:
            return None
        self.marked_images += 1
        self._marked_pixels += len(strokes.marked)
        self._pixels += int(np.count_nonzero(image.has_data))
        y, x = np.unravel_index(np.concatenate([s[0] for s in samples.values()]), image.shape)
        measured = [conversion(image.pixels[y, x])]
        if self._measure:
            measured.append(self._measure(image, conversion, y, x))
        ends = np.cumsum([len(sample[0]) for sample in samples.values()])
        parts = np.split(np.hstack(measured), ends[:-1])
        for (class_id, (_, numbers, sizes)), values in zip(samples.items(), parts, strict=True):
            kept = self._rows.setdefault(class_id, Reservoir(2 * self._most_marks))
            kept.add(np.column_stack([numbers + self._strokes, sizes, values]))
            self._strokes += numbers.max() + 1
        return conversion

    def _conversion(self, image: Image) -> Conversion:
        if self._first is None:
            self._first = Encoding.of(image)
            return Conversion()
        try:
            return self._first.conversion(image, check_values=False)
        except CutlineError as error:
            raise CutlineError(
                f"{image.path or 'An image'} does not go with the first image. {error}"
            ) from None

    def classes(
        self, names: Names, background: int | str | None, ignore: int | str | None
    ) -> Classes:
        classes = Classes.marked(sorted(self._marked), names, background, ignore)
        for class_id in sorted(self._marked - self._rows.keys()):
            name = classes.names[classes.ids.index(class_id)]
            raise CutlineError(
                f"All marks of class {class_id} ({name}) lie on no-data; mark pixels with data."
            )
        return classes

    def marks(self, classes: Classes) -> Marks:
        by_class = [self._rows[i].rows for i in classes.ids if i in self._rows]
        labels = np.repeat(np.arange(len(by_class)), [len(rows) for rows in by_class])
        rows, bands = np.concatenate(by_class), self.encoding.bands
        strokes = rows[:, 0].astype(int)
        # Full labels are a fair sample as they are, and their specks are no corrections.
        says = rows[:, 1] if self.is_dense else np.sqrt(rows[:, 1])
        weights = says / np.bincount(strokes)[strokes]
        weights /= np.bincount(labels, weights)[labels]
        return Marks(labels, strokes, weights, rows[:, 2 : 2 + bands], rows[:, 2 + bands :])

    @property
    def is_dense(self) -> bool:
        """Whether the marks are full labels, which show borders and all that a class can be."""
        return self._marked_pixels > _DENSE * self._pixels

    @property
    def encoding(self) -> Encoding:
        assert self._first
        return self._first.seen_in(self.scene.rows, self._pixel_sizes)

    def basics(self, classes: Classes, marks: Marks, quality: Quality | None) -> Basics:
        """What every kind of model holds."""
        encoding = self.encoding
        return classes, encoding, Appearance.of(marks, self.scene.rows, encoding.step), quality
