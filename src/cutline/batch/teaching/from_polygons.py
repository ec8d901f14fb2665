"""Teach from the class polygons of QuPath or a GIS."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cutline.batch.inputs import Input
from cutline.batch.teaching.lesson import Lesson
from cutline.batch.teaching.windows import examples_in
from cutline.classify.teaching import Example
from cutline.core.errors import CutlineError
from cutline.core.strokes import Strokes
from cutline.io.images.stacks import read_stack
from cutline.io.marks.polygons.files import Drawing, read_drawing
from cutline.io.marks.polygons.legend import Legend
from cutline.io.marks.polygons.placing import placed
from cutline.kernels.arrays import Array


def from_polygons(
    pairs: list[tuple[Input, Path]], field: str | None, layer: str | None, order: Sequence[str]
) -> Lesson:
    """Images that lie on a map may share one file, and those that it misses are passed over."""
    drawings = {path: read_drawing(path, layer) for path in dict.fromkeys(p for _, p in pairs)}
    legend = Legend.of(list(drawings.values()), field, order)
    ids = {path: legend.ids_in(drawing) for path, drawing in drawings.items()}
    notes = [f"The classes are those of the attribute {legend.field!r}."]
    if unclassed := sum(int((own == 0).sum()) for own in ids.values()):
        notes.append(f"Shapes with no class are left out: {unclassed}.")
    # QuPath leaves every class whose name ends in a star out of its measurements. A model leaves
    # out one, so they are learnt as one.
    starred = [class_id for class_id, name in legend.names.items() if name.endswith("*")]
    if starred:
        ids = {path: np.where(np.isin(own, starred), starred[0], own) for path, own in ids.items()}
        listed = " and ".join(legend.names[class_id] for class_id in starred)
        verb = "is" if len(starred) == 1 else "are learnt as one class, which is"
        notes.append(f"{listed} {verb} left out of the shares' total.")

    def examples() -> Iterator[Example]:
        unplaced, taught = {path for path in drawings if ids[path].any()}, set(starred[1:])
        for given, path in pairs:
            for plane, own in _by_plane(given, drawings[path], ids[path]):
                source = plane.open()
                place = source.corner.georeference
                if len(pairs) > len(drawings) and (place is None or drawings[path].from_qupath):
                    raise CutlineError(
                        f"Only images on a map can share the shapes of {path}; give a folder "
                        "with a file for each image, named as the images are."
                    )
                shapes = placed(drawings[path], own, source.shape, place, source.shrink)
                if len(shapes.ids):
                    unplaced.discard(path)
                    for image, strokes in examples_in(source, shapes):
                        # Shapes are drawn for a district, and may lie in this scene's gaps.
                        on_data = Strokes(strokes.marks * image.has_data)
                        taught.update(on_data.classes)
                        yield image, on_data
        if unplaced:
            raise CutlineError(
                f"No shape of {min(unplaced)} lies on its image; check that the two go together."
            )
        if missed := [name for class_id, name in legend.names.items() if class_id not in taught]:
            notes.append(f"Not learnt, since none of its shapes lies on data: {', '.join(missed)}.")

    return Lesson(examples(), legend.names, min(starred, default=None), notes=notes)


def _by_plane(given: Input, drawing: Drawing, ids: Array) -> Iterator[tuple[Input, Array]]:
    """Each plane that has shapes, and ids that are 0 for the shapes of the other planes."""
    stack = None if given.page == "all" else read_stack(given.path)
    if stack is None or not drawing.from_qupath:
        yield given, ids
        return
    for plane in given.planes():
        position = stack.positions[int(plane.page or 1) - 1]
        on_it = (drawing.planes == (position.get("z", 0), position.get("t", 0))).all(axis=1)
        if ids[on_it].any():
            yield plane, np.where(on_it, ids, 0)
