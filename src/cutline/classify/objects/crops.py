"""Keep a few crops of the teaching images, and learn from them how each class's objects look."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cutline.classify.encoding import Conversion
from cutline.classify.model import Model
from cutline.classify.objects.looks import SIDES, Look, Sample, looks_of
from cutline.classify.objects.outlines import look_from_outlines, objects_in_labels
from cutline.core.image import Image
from cutline.core.strokes import Strokes
from cutline.core.windows import Window, whole
from cutline.kernels.arrays import Array
from cutline.objects.sizes import diameters, middle_of, typical_of, window_round

_MOST_CROPS, _MOST_BYTES_A_CROP = 4, 1 << 25
# Looking at the crops may cost as much as classifying this share of the teaching images.
_SHARE_OF_PIXELS, _FREE_PIXELS = 0.45, 600_000
# A model of more classes is a map of cover. A size is then found when it is first needed.
_MOST_CLASSES = 8
# The side of a window that borders are learnt from, in objects and at the most in pixels.
_SIZES_A_LESSON, _LONGEST_LESSON = 19, 1024


@dataclass(frozen=True, eq=False)
class _Crop:
    """marks: class ids. outlines: object ids, if the user gave them."""

    image: Image
    conversion: Conversion
    marks: Array
    outlines: Array | None

    def window(self, side: int, marked: Array) -> Window:
        middle = middle_of(marked if marked.any() else self.marks > 0)
        return window_round(middle, side, self.image.shape)

    def sample(self, model: Model, window: Window) -> Sample:
        # With no margin the edges are a little less sure, and the work is a third.
        part = self.image.part(window)
        return Sample.of(model, part, self.conversion, whole(part.shape))


class _LazyLooks(Mapping[int, Look]):
    """Found when first used or saved, so that trying one more stroke does not wait for them."""

    def __init__(self, find: Callable[[], dict[int, Look]]) -> None:
        self._find = find

    @functools.cached_property
    def _found(self) -> dict[int, Look]:
        return self._find()

    def __getitem__(self, class_id: int) -> Look:
        return self._found[class_id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __reduce__(self) -> tuple[type, tuple[dict[int, Look]]]:
        return dict, (self._found,)


class Crops:
    """They are spread over all the images that are added, in bounded memory."""

    def __init__(self) -> None:
        self._crops: list[_Crop] = []
        self._images = self._pixels = 0
        self._stride = 1

    def add(
        self, image: Image, conversion: Conversion, strokes: Strokes, outlines: Array | None
    ) -> None:
        marks = strokes.marks
        self._pixels += marks.size
        self._images += 1
        if (self._images - 1) % self._stride:
            return
        side = min(SIDES[-1], math.isqrt(_MOST_BYTES_A_CROP // image.pixels[0, 0].nbytes))
        # The lowest id is the objects' more often than not.
        lowest = strokes.ids.min()
        window = window_round(middle_of(marks == lowest), side, image.shape)
        valid = None if image.valid is None else image.valid[window].copy()
        kept = Image(image.pixels[window].copy(), valid, image.rgb, bit_depth=image.bit_depth)
        outlines = None if outlines is None else outlines[window].copy()
        self._crops.append(_Crop(kept, conversion, marks[window].copy(), outlines))
        if len(self._crops) > _MOST_CROPS:
            self._crops, self._stride = self._crops[::2], 2 * self._stride

    def taught(self, model: Model) -> Model:
        """The model, with the looks of its classes' objects."""
        if len(model.classes.foreground) > _MOST_CLASSES:
            return model
        return replace(model, looks=_LazyLooks(functools.partial(self._looks, model)))

    def _looks(self, model: Model) -> dict[int, Look]:
        class_ids = model.classes.foreground
        looks = {i: look for i in class_ids if (look := self._from_outlines(model, i))}

        def samples_of(side: int) -> list[Sample]:
            windows = (crop.window(side, np.isin(crop.marks, class_ids)) for crop in self._crops)
            return [crop.sample(model, w) for crop, w in zip(self._crops, windows, strict=True)]

        looks |= looks_of(model, [i for i in class_ids if i not in looks], samples_of, self._sides)
        return dict(sorted(looks.items()))

    @property
    def _sides(self) -> list[int]:
        """Those that can be afforded, and that show more than the one before."""
        budget, sides, seen = max(_SHARE_OF_PIXELS * self._pixels, _FREE_PIXELS), list[int](), 0
        for side in SIDES:
            pixels = sum(crop.marks[:side, :side].size for crop in self._crops)
            if not sides or seen < pixels <= budget:
                sides, seen = [*sides, side], pixels
        return sides

    def _from_outlines(self, model: Model, class_id: int) -> Look | None:
        lessons = []
        for crop in self._crops:
            inside = crop.marks == class_id
            is_full = model.classes.background and (crop.marks > 0)[crop.image.has_data].all()
            if not (is_full and inside.any()):
                continue
            ids = objects_in_labels(inside) if crop.outlines is None else crop.outlines
            if (ids > 0).any():
                size = typical_of(diameters(np.maximum(ids, 0)))
                side = min(round(_SIZES_A_LESSON * size), _LONGEST_LESSON)
                window = crop.window(max(side, SIDES[0]), ids > 0)
                lessons.append((crop.sample(model, window), ids[window]))
        return look_from_outlines(class_id, lessons) if lessons else None
