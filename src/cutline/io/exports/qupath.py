"""GeoJSON for QuPath: a file for each image, in full-size pixels."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from cutline.io import geojson
from cutline.io.atomic import write_text
from cutline.io.exports.job import Content, Labelled, Target
from cutline.io.exports.polygons import outline
from cutline.io.images.raster import Page
from cutline.io.images.stacks import read_stack


def plane_of(path: Path, page: Page) -> tuple[int, int]:
    """A page's place along z and time, from 0. QuPath shows other pages as images of their own."""
    stack = read_stack(path) if isinstance(page, int) and page > 1 else None
    position = stack.positions[int(page or 1) - 1] if stack else {}
    return position.get("z", 0), position.get("t", 0)


def write_qupath(content: Content, target: Target) -> list[str]:
    pages, files = defaultdict(list), Counter(image.path for image in content.images)
    for image in content.images:
        # The planes of a stack share a file; other pages are images of their own.
        has_others = files[image.path] > 1 and not read_stack(image.path)
        pages[f"{image.full_name if has_others else image.name}.geojson"].append(image)
    for name, path in content.counted(list(target.paths(list(pages)).items())):
        features = [feature for page in pages[name] for feature in _features(page, content.exact)]
        write_text(path, json.dumps({"type": "FeatureCollection", "features": features}))
    return []


def _features(image: Labelled, exact: bool) -> list[dict[str, Any]]:
    shrink = np.array(image.open().shrink if image.record.level else (1, 1))
    z, t = plane_of(image.path, image.record.page)
    plane = {"plane": {"c": -1, "z": z, "t": t}} if z or t else {}
    features = []
    for thing in image.things:
        parts = shapely.transform(outline(thing.pixels(), exact), shrink.__mul__)
        shape = parts[0] if len(parts) == 1 else shapely.multipolygons(parts)
        features.append(
            {
                "type": "Feature",
                "geometry": shapely.geometry.mapping(shape) | plane,
                "properties": geojson.qupath_properties(
                    "annotation", thing.kind.name, thing.kind.rgb
                ),
            }
        )
    return features
