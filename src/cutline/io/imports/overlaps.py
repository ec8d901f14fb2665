"""Recognise the objects that an image has already, so that an import doubles none."""

from collections.abc import Iterable

import numpy as np

from cutline.io.documents.annotations import MaskRecord, ObjectRecord
from cutline.io.imports.entries import Found

# Two outlines are of one object when they share more than this of their union.
_SAME_OBJECT = 0.7


class Known:
    """Saved objects are known whatever their class or corrections; those just read, only as is."""

    def __init__(self, saved: Iterable[ObjectRecord] = ()) -> None:
        saved = list(saved)
        self._masks = [mask for thing in saved for mask in (thing.mask, thing.imported) if mask]
        corners = [(x, y, x + w, y + h) for x, y, w, h in (mask.box for mask in self._masks)]
        drawn = [thing.box for thing in saved if thing.box]
        self._corners = np.reshape([*corners, *drawn], (-1, 4))
        self._read = set[object]()

    def add(self, found: Iterable[Found]) -> None:
        self._read.update(map(_identity, found))

    def holds(self, thing: Found) -> bool:
        if self._read and _identity(thing) in self._read:
            return True
        x, y, width, height = thing.mask.box
        low = np.maximum(self._corners[:, :2], (x, y))
        high = np.minimum(self._corners[:, 2:], (x + width, y + height))
        shared = (high - low).clip(0).prod(axis=1)
        if thing.is_box:
            areas = np.abs(self._corners[:, 2:] - self._corners[:, :2]).prod(axis=1)
            return bool((shared > _SAME_OBJECT * (areas + width * height - shared)).any())
        near = np.flatnonzero(shared[: len(self._masks)])
        return any(_are_alike(thing.mask, self._masks[index]) for index in near)


def _identity(thing: Found) -> object:
    return thing.kind and thing.kind.name, thing.mask.box, tuple(thing.mask.runs)


def _are_alike(first: MaskRecord, second: MaskRecord) -> bool:
    areas = first.area, second.area
    if min(areas) <= _SAME_OBJECT * max(areas):
        return False
    shared = (first.spans() & second.spans()).area
    return bool(shared > _SAME_OBJECT * (sum(areas) - shared))
