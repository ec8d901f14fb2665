"""CSV tables, and the table of regions."""

import csv
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import ndimage

from cutline.core.arrays import Array
from cutline.core.image import Image
from cutline.core.regions import Regions
from cutline.io.atomic import PathLike, atomic_path
from cutline.io.pictures import check_size

# Spreadsheets run a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(
    path: PathLike,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *inputs: PathLike | None,
) -> None:
    """Write a table in which text stays text. The byte-order mark tells Excel that it is UTF-8."""
    with (
        atomic_path(path, *inputs) as draft,
        draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return f"{value:.9g}" if isinstance(value, float) else value


def write_table(path: PathLike, image: Image, labels: Array) -> None:
    """Write a row for each label: area, centre, box, and each band's mean and deviation."""
    check_size(labels, image)
    regions = Regions(labels, int(labels.max()))
    columns = {"label": np.arange(1, regions.count + 1), "pixels": regions.areas}
    if image.pixel_size is not None:
        columns[f"area_{image.pixel_unit}2"] = regions.areas * np.prod(image.pixel_size)
    columns["x"], columns["y"] = regions.centroids.T
    boxes = [
        (box[1].start, box[0].start, box[1].stop, box[0].stop) if box else (0, 0, 0, 0)
        for box in ndimage.find_objects(regions.labels)
    ]
    columns.update(zip(("x0", "y0", "x1", "y1"), np.reshape(boxes, (-1, 4)).T, strict=True))
    columns.update(_band_statistics(image, regions))
    rows = zip(*(column[regions.areas > 0].tolist() for column in columns.values()), strict=True)
    write_csv(path, list(columns), rows, image.path)


def _band_statistics(image: Image, regions: Regions) -> Iterator[tuple[str, Array]]:
    inside = regions.labels > 0
    nodes, areas = regions.labels[inside] - 1, np.maximum(regions.areas, 1)
    for band in range(image.bands):
        values = image.pixels[..., band][inside].astype(np.float64)
        means = np.bincount(nodes, values) / areas
        yield f"mean_{band + 1}", means
        yield f"sd_{band + 1}", np.sqrt(np.bincount(nodes, (values - means[nodes]) ** 2) / areas)
