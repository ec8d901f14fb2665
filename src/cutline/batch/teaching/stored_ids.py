"""Strokes in a TIFF of one band that is too large to be read whole."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cutline.core.strokes import OBJECT
from cutline.core.windows import Window
from cutline.io.images.raster import Raster, reading
from cutline.io.marks.stored_values import single_band
from cutline.io.marks.strokes import are_class_ids, is_mask, meets_classes
from cutline.io.marks.void import TOP_VALUES, outline_lengths, top_stands_apart
from cutline.kernels.arrays import Array


class StoredIds:
    """Surveys all `windows` once, so that a value means what it would in a file read whole.

    are_classes: whether the values are class ids, and not paint.
    """

    def __init__(self, path: Path, read: Callable[[Window], Raster], windows: list[Window]) -> None:
        self._path, self._read = path, read
        self._values_at: dict[tuple[int, int], list[int]] = {}
        areas = Counter[int]()
        outlines = {top: np.zeros(2, int) for top in TOP_VALUES}
        for rows, columns in windows:
            values = self._stored((rows, columns))
            present, counts = np.unique(values[values != 0], return_counts=True)
            self._values_at[rows.start, columns.start] = present.tolist()
            areas.update(dict(zip(present.tolist(), counts.tolist(), strict=True)))
            areas += Counter({0: values.size - int(counts.sum())})
            for top in set(TOP_VALUES).intersection(present.tolist()):
                outlines[top] += outline_lengths(values == top, values != 0)

        ids, counts = (np.array(column) for column in zip(*sorted(areas.items()), strict=True))
        corner, top = read((slice(0, 1), slice(0, 1))), ids[-1].item()
        # The class of each value that does not stand for itself.
        self._meanings: dict[int, int] = {}
        if is_white_on_black := is_mask(corner, ids, counts):
            self._meanings[top] = OBJECT
        elif top_stands_apart(ids) and meets_classes(*outlines[top]):
            self._meanings[top] = 0
        self.are_classes = is_white_on_black or are_class_ids(corner, ids, counts)

    def marks(self, window: Window) -> Array:
        marks = self._stored(window)
        for value, class_id in self._meanings.items():
            marks[marks == value] = class_id
        return marks

    def classes_in(self, window: Window) -> set[int]:
        values = self._values_at[window[0].start, window[1].start]
        return {self._meanings.get(value, value) for value in values} - {0}

    def _stored(self, window: Window) -> Array:
        with reading(self._path):
            values = single_band(self._read(window))
        assert values is not None
        return values.clip(0, None)
