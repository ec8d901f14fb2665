"""Measure the planes at the marked pixels of the teaching images."""

import hashlib
import threading

import numpy as np

from cutline.classify.auto.components import component_basis
from cutline.classify.auto.features import rounded
from cutline.classify.auto.measuring import measure_window
from cutline.classify.auto.model import tiles_of
from cutline.classify.auto.planes import MARGIN, planes_of
from cutline.classify.encoding import Conversion
from cutline.classify.marks import Reservoir
from cutline.core.image import Image
from cutline.core.windows import Window, whole, widened
from cutline.kernels.arrays import Array
from cutline.kernels.workspace import Workspace

_SCENE_PIXELS_AN_IMAGE, _MOST_SCENE_PIXELS = 5000, 10_000
_MOST_REMEMBERED_BYTES = 100 << 20


class Neighbourhoods:
    """Measures the planes at marked pixels, and at a `scene` of other pixels in the same tiles."""

    def __init__(self) -> None:
        self.basis = np.empty((0, 0), np.float32)
        self.scene = Reservoir(_MOST_SCENE_PIXELS)
        self._workspace = Workspace()

    def __call__(self, image: Image, conversion: Conversion, y: Array, x: Array) -> Array:
        if self.basis.size == 0:
            self.basis = rounded(component_basis(image))
        marked = []
        for rows, columns in tiles_of(whole(image.shape)):
            inside = (rows.start <= y) & (y < rows.stop) & (columns.start <= x) & (x < columns.stop)
            if inside.any():
                marked.append(((rows, columns), np.flatnonzero(inside)))
        found = np.empty((len(y), len(planes_of(self.basis.shape[1]))), np.float32)
        rng, others = np.random.default_rng(0), []
        for tile, own in marked:
            has_data = image.has_data[tile]
            at_marks = (y[own] - tile[0].start) * has_data.shape[1] + x[own] - tile[1].start
            elsewhere = rng.choice(
                np.flatnonzero(has_data), _SCENE_PIXELS_AN_IMAGE // len(marked) + 1
            )
            planes = self._measured(image, conversion, tile, np.concatenate([at_marks, elsewhere]))
            found[own] = planes[: len(own)]
            others.append(planes[len(own) :])
        self.scene.add(np.concatenate(others))
        return found

    def _measured(self, image: Image, conversion: Conversion, tile: Window, places: Array) -> Array:
        """(places, planes) values at flat places in a tile."""
        seen, inner = widened(tile, MARGIN, image.shape)
        pixels = image.pixels[seen]
        digest = hashlib.sha256(repr((pixels.shape, pixels.dtype, inner, conversion)).encode())
        for values in (pixels, np.packbits(image.has_data[seen]), self.basis):
            digest.update(np.ascontiguousarray(values).data)
        known, planes = _remembered.get(digest.digest()) or (
            np.empty(0, int),
            np.empty((0, len(planes_of(self.basis.shape[1]))), np.float32),
        )
        if (new := np.setdiff1d(places, known)).size:
            y, x = np.divmod(new, tile[1].stop - tile[1].start)
            fresh = self._measure(image, conversion, y + tile[0].start, x + tile[1].start)
            known, planes = np.concatenate([known, new]), np.concatenate([planes, fresh])
        order = np.argsort(known)
        found = planes[order[np.searchsorted(known, places, sorter=order)]]
        _remember(digest.digest(), places, found)
        return found

    def _measure(self, image: Image, conversion: Conversion, y: Array, x: Array) -> Array:
        """A pixel's values are the same in any window, so the least that holds them all will do."""
        top, left = int(y.min()), int(x.min())
        window = slice(top, int(y.max()) + 1), slice(left, int(x.max()) + 1)
        stack = measure_window(image, window, conversion, self.basis, self._workspace)
        return stack[:, y - top, x - left].T


# The places and the values last asked for in the latest tiles, so that learning again after a
# further stroke measures only where it lies.
_remembered: dict[bytes, tuple[Array, Array]] = {}
_lock = threading.Lock()


def _remember(key: bytes, places: Array, planes: Array) -> None:
    with _lock:
        _remembered.pop(key, None)
        _remembered[key] = places, planes
        while sum(each.nbytes for _, each in _remembered.values()) > _MOST_REMEMBERED_BYTES:
            del _remembered[next(iter(_remembered))]
