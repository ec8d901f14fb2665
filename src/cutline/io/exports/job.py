"""What every export writer is given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.core.image import MAX_PIXELS
from cutline.core.patch import Patch
from cutline.core.spans import Spans
from cutline.io.documents.annotations import ImageRecord, KindRecord, MaskRecord
from cutline.io.images.tiles import Source
from cutline.kernels.arrays import Array

_MOST_PATCH_PIXELS = 64_000_000


@dataclass(frozen=True)
class Thing:
    """The mask is not empty."""

    kind: KindRecord
    mask: MaskRecord

    def pixels(self) -> Patch | Spans:
        """The form in which its outline is best found."""
        _, _, width, height = self.mask.box
        return self.mask.spans() if width * height > _MOST_PATCH_PIXELS else self.mask.patch()


@dataclass(frozen=True)
class Labelled:
    """An image, or one page of it, with its objects.

    place: its path within the folder, such as "day1/a.jpg".
    name: the stem for its outputs, such as "day1/a", which no other file has.
    open: gives the page and pyramid level that were annotated.
    shown: gives that as uint8 RGB, as it looked on screen.
    """

    path: Path
    place: str
    name: str
    record: ImageRecord
    things: list[Thing]
    open: Callable[[], Source]
    shown: Callable[[], Array]

    @property
    def shape(self) -> tuple[int, int]:
        return self.record.height, self.record.width

    @property
    def fits_picture(self) -> bool:
        return self.record.width * self.record.height <= MAX_PIXELS

    @property
    def part(self) -> str:
        """Such as "-page3" or "-level1"; empty if the file as a whole was annotated."""
        page, level = self.record.page, self.record.level
        return ("" if page is None else f"-page{page}") + (f"-level{level}" if level else "")

    @property
    def full_name(self) -> str:
        """The stem for outputs that are in the pixels of that page and level."""
        return self.name + self.part


@dataclass(frozen=True)
class Content:
    """What to write.

    root: the folder that holds the images.
    classes: by rising id, which may have gaps.
    polygons: use polygons where a format also has masks.
    exact: let polygons follow the edge of every pixel.
    restyled: whether the user has changed the look of plain 8-bit images with this many bands.
    counted: yields items, one an image, and shows the user how far they are.
    """

    root: Path
    images: list[Labelled]
    classes: list[KindRecord]
    polygons: bool
    exact: bool
    restyled: Callable[[int], bool]
    counted: Callable[[Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Target:
    """Where to write.

    home: the folder where the files will lie, or None if they will be moved, and so must name no
        path outside themselves.
    paths: gives the places to write these names to, or refuses. A writer calls it once, before its
        work.
    """

    home: Path | None
    paths: Callable[[list[str]], dict[str, Path]]
