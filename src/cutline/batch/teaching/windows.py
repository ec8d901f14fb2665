"""Teach from a huge image by the windows that are marked, and read no others."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cutline.classify.auto.planes import MARGIN
from cutline.classify.teaching import Example
from cutline.core.strokes import Strokes
from cutline.core.windows import Window, whole, widened
from cutline.io.images.tiles import Source
from cutline.kernels.arrays import Array

MOST_PIXELS_AT_ONCE = 16_000_000
SIDE = 1024
# More would add time and no knowledge, since a few thousand pixels are kept of each class.
_MOST_WINDOWS_A_CLASS = 24


class Marking(Protocol):
    """An image's marks, of which any window can be had."""

    def marks(self, window: Window) -> Array: ...

    def classes_in(self, window: Window) -> set[int]: ...


@dataclass(frozen=True)
class RasterMarking:
    marks: Callable[[Window], Array]

    def classes_in(self, window: Window) -> set[int]:
        marks = self.marks(window)
        return set(np.unique(marks[marks != 0]).tolist())


def is_large(source: Source) -> bool:
    return source.shape[0] * source.shape[1] > MOST_PIXELS_AT_ONCE


def examples_in(source: Source, marking: Marking) -> Iterator[Example]:
    """The whole image, or else marked windows with the margin that their texture depends on."""
    if not is_large(source):
        yield source.whole, Strokes(marking.marks(whole(source.shape)))
        return
    for window in _chosen(source.windows(SIDE), marking):
        wider, inner = widened(window, MARGIN, source.shape)
        image = source.read(wider)
        marks = np.zeros(image.shape, np.uint16)
        marks[inner] = Strokes(marking.marks(window)).marks
        yield image, Strokes(marks)


def _chosen(windows: list[Window], marking: Marking) -> list[Window]:
    """For each class, all of its windows or an even spread of them."""
    by_class = defaultdict(list)
    for place, window in enumerate(windows):
        for class_id in marking.classes_in(window):
            by_class[class_id].append(place)
    chosen = set[int]()
    for places in by_class.values():
        count = min(len(places), _MOST_WINDOWS_A_CLASS)
        chosen.update(places[i] for i in np.linspace(0, len(places) - 1, count).round().astype(int))
    return [windows[place] for place in sorted(chosen)]
