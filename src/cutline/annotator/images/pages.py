"""The pages of a file that has several, such as the planes of a stack."""

import functools
from dataclasses import dataclass

import numpy as np

from cutline.batch.applying.samples import probe_planes
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.scaling import Range
from cutline.io.images.headers import count_pages
from cutline.io.images.raster import reading
from cutline.io.images.stacks import Stack


@dataclass(frozen=True, eq=False)
class Pages:
    """`stack` is None where the pages are not planes of one thing."""

    file: Input
    count: int
    stack: Stack | None

    @property
    def axes(self) -> dict[str, int]:
        """The size of "z", "t" or "page", the slowest first."""
        if self.stack is None:
            return {"page": self.count}
        return dict(zip(self.stack.axes.lower(), self.stack.sizes, strict=True))

    def page_at(self, position: dict[str, int]) -> int:
        """Along an axis that is not given: the first, or the middle slice, as the ends are dark."""
        usual = {"z": self.axes.get("z", 0) // 2}
        place = [(usual | position).get(axis, 0) for axis in self.axes]
        return int(np.ravel_multi_index(place, tuple(self.axes.values()))) + 1

    @functools.cached_property
    def probed(self) -> tuple[Image, list[Range]]:
        """Pixels of several planes of a stack, and each band's range in those planes."""
        return probe_planes(self.file.planes())


def pages_of(file: Input) -> Pages | None:
    """None if the file has one page, or if one was chosen."""
    with reading(file.path):
        return None if file.page is not None else _pages_of(file, file.stamp())


@functools.lru_cache(64)
def _pages_of(file: Input, stamp: tuple[int, ...]) -> Pages | None:
    if (count := count_pages(file.path)) == 1:
        return None
    try:
        stack = file.stack()
    except CutlineError:  # Its pages run over other axes too, and can still be shown one by one.
        stack = None
    return Pages(file, count, stack)
