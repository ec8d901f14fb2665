"""Teach from pictures of strokes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cutline.batch.inputs import Input
from cutline.batch.teaching.lesson import Lesson, paired_planes
from cutline.batch.teaching.stored_ids import StoredIds
from cutline.batch.teaching.windows import SIDE, Marking, RasterMarking, examples_in, is_large
from cutline.classify.teaching import Example
from cutline.core.errors import CutlineError
from cutline.core.image import MAX_PIXELS
from cutline.core.strokes import check_same_size
from cutline.io.images.raster import is_tiff, reading
from cutline.io.images.read import open_reader
from cutline.io.images.tiles import Source
from cutline.io.marks.strokes import check_same_ground, read_strokes

# Strokes seldom cover this much of an image, and full labels nearly always do.
_DENSE = 0.15


def from_strokes(pairs: list[tuple[Input, Path]], colours: Sequence[str] | None) -> Lesson:
    notes: list[str] = []

    def examples() -> Iterator[Example]:
        for given, path in pairs:
            for plane, page in paired_planes(given, path):
                source = plane.open()
                marking: Marking | None = None if colours else _by_window(source, path, page)
                if marking is None:
                    marks = read_strokes(path, source.whole, colours=colours, page=page).marks
                    marking = RasterMarking(marks.__getitem__)
                    unmarked = np.mean(marks[source.whole.has_data] == 0)
                    if not notes and _DENSE < 1 - unmarked < 1 - _DENSE:
                        notes.append(
                            f"The 0 in {path} ({unmarked:.0%} of it) is taken as unmarked; "
                            "if it is a class, give the files as --labels."
                        )
                    if page is not None and unmarked == 1:
                        continue
                yield from examples_in(source, marking)

    return Lesson(examples(), notes=notes)


def _by_window(source: Source, path: Path, page: int | None) -> Marking | None:
    """The marks of a large image, if they are a TIFF of class ids. Paint has to be seen whole."""
    if not (source.windowed_pixels and is_large(source)):
        return None
    with reading(path):
        reader = open_reader(path, page, 0) if is_tiff(path) else None
        if reader is None or reader.orientation != 1:
            return None
        check_same_size(reader.shape, source.shape)
        corner = reader.read((slice(0, 1), slice(0, 1)))
        check_same_ground(corner.extras.get("georeference"), source.corner, source.shape)
        if corner.samples.shape[2] == 1 and not corner.lossy:
            stored = StoredIds(path, reader.read, source.windows(SIDE))
            if stored.are_classes:
                return stored
        if source.windowed_pixels <= MAX_PIXELS:
            return None
        raise CutlineError("Strokes this large must be one band of class ids, without loss.")
