"""Shapes from QuPath, in full-size pixels, and from a GIS, on the map."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from cutline.core.errors import CutlineError
from cutline.core.spans import Spans
from cutline.io.exports import layout
from cutline.io.imports import filling
from cutline.io.imports.entries import Contents, DataSet, Entry, Frame, NamedClass
from cutline.io.marks.polygons.files import QUPATH_FIELD, Drawing, read_drawing
from cutline.io.marks.polygons.placing import in_pixels

DRAWING_ENDINGS = (".geojson", ".geojson.gz", ".gpkg", ".shp")

# The attributes that may hold the class. Words are preferred to numbers.
_CLASS_FIELDS = (
    QUPATH_FIELD, "class_name", "classname", "class", "label", "category", "landcover", "type",
    "name", "class_id", "classid", "classvalue",
)  # fmt: skip


def is_geojson(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and ("features" in first or "geometry" in first)


def add_drawing(data_set: DataSet, path: Path, root: Path, field: str | None) -> None:
    """`field` names the attribute that holds the class."""
    stem = Path(path.name.removesuffix(".gz")).stem
    read = functools.partial(_read, path, field)
    data_set.entries.append(Entry(path, (stem,), layout.folders_of(path, root), read, on_map=True))


@functools.lru_cache(1)
def _parsed(path: Path, changed: int) -> Drawing:
    """One file may be read for every tile of a map."""
    return read_drawing(path)


def _read(path: Path, field: str | None, frame: Frame) -> Contents:
    drawing, contents = _parsed(path, path.stat().st_mtime_ns), Contents()
    if len(drawing.shapes) == 0:
        return contents
    kinds = _classes(drawing, field, contents)
    shapes = in_pixels(drawing, frame.shape, frame.place, frame.shrink)
    on_plane = (drawing.planes == frame.plane).all(axis=1) | (not drawing.from_qupath)
    on_image = shapely.intersects(shapes, shapely.box(0, 0, *frame.shape[::-1]))
    contents.left_out["shapes that lie on other pages of a stack"] += int((~on_plane).sum())
    # A map usually reaches past each of its tiles, and nothing is lost by that.
    if drawing.from_qupath or frame.place is None or not on_image.any():
        contents.left_out["shapes that lie outside the image"] += int((on_plane & ~on_image).sum())
    for index in np.flatnonzero(on_plane & on_image):
        parts = shapely.get_parts(shapely.get_parts(shapes[index]))
        polygons = parts[shapely.get_dimensions(parts) == 2]
        if len(polygons) == 0:
            contents.left_out["points and lines, which have no area"] += 1
            continue
        rings = ([*map(shapely.get_coordinates, shapely.get_rings(part))] for part in polygons)
        contents.add(kinds[index], Spans.union(filling.inside_of(r, frame.shape) for r in rings))
    return contents


def _classes(drawing: Drawing, field: str | None, contents: Contents) -> list[NamedClass | None]:
    columns = {name.casefold(): values for name, values in drawing.fields.items()}
    if field is not None and field.casefold() not in columns:
        raise CutlineError(f"It has no attribute “{field}”, only {', '.join(drawing.fields)}.")
    # QuPath's other attributes describe the object: its "name" is no class.
    usual = (QUPATH_FIELD,) if drawing.from_qupath else _CLASS_FIELDS
    sought = usual if field is None else (field.casefold(),)
    found = next(
        (name for name in sought if any(v is not None for v in columns.get(name, ()))), None
    )
    if found is None:
        if drawing.fields and not drawing.from_qupath:
            listed = ", ".join(drawing.fields)
            contents.remarks[
                f"Images whose shapes have no class, only the attributes {listed}"
            ] += 1
        return [None] * len(drawing.shapes)
    return [
        NamedClass(f"class {value}", value)
        if isinstance(value, int)
        else NamedClass.of(value, None, drawing.colours.get(value))
        for value in columns[found]
    ]
