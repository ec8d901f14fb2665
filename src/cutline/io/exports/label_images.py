"""Label images: class ids in NAME.png, object numbers in objects/NAME.png, and classes.csv.

Those of an image too large for a PNG are tiled TIFFs.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cutline.core.spans import Spans
from cutline.core.windows import Window, whole
from cutline.io.exports.job import Content, Labelled, Target
from cutline.io.images.tiles import write_labels_by_window
from cutline.io.images.write import write_labels
from cutline.io.tables import write_csv
from cutline.kernels.arrays import Array


def write_label_images(content: Content, target: Target) -> list[str]:
    names = [f"{i.full_name}{'.png' if i.fits_picture else '.tif'}" for i in content.images]
    paths = target.paths([*names, *(f"objects/{name}" for name in names), "classes.csv"])
    hidden = 0
    for image, name in zip(content.counted(content.images), names, strict=True):
        masks = [thing.mask.spans() for thing in image.things]
        hidden += sum(mask.area for mask in masks) - Spans.union(masks).area
        _write(paths[f"objects/{name}"], image, masks, range(1, len(masks) + 1))
        _write(paths[name], image, masks, [thing.kind.id for thing in image.things])
    write_csv(paths["classes.csv"], ["id", "name"], [(k.id, k.name) for k in content.classes])
    note = f"Pixels where objects overlap, which went to the later one: {hidden:,}."
    return [note] if hidden else []


def _write(path: Path, image: Labelled, masks: Sequence[Spans], values: Sequence[int]) -> None:
    dtype = np.min_scalar_type(max(values, default=0))
    if image.fits_picture:
        write_labels(path, painter(masks, values, dtype)(whole(image.shape)))
    else:
        write_labels_by_window(path, image.open(), dtype, painter(masks, values, dtype))


def painter(
    masks: Sequence[Spans], values: Sequence[int], dtype: np.dtype
) -> Callable[[Window], Array]:
    """Gives any window of the image in which each mask has its value. The later one wins."""
    lows, sizes = np.reshape([mask.box for mask in masks], (-1, 2, 2)).swapaxes(0, 1)

    def paint(window: Window) -> Array:
        rows, columns = window
        out = np.zeros((rows.stop - rows.start, columns.stop - columns.start), dtype)
        corner = np.array([columns.start, rows.start])
        firsts, stops = (
            np.maximum(lows - corner, 0),
            np.minimum(lows + sizes - corner, out.shape[::-1]),
        )
        for index in np.flatnonzero((firsts < stops).all(axis=1)).tolist():
            (left, top), (right, bottom) = firsts[index], stops[index]
            inside = masks[index].sampled(
                np.arange(top, bottom) + rows.start, np.arange(left, right) + columns.start
            )
            out[top:bottom, left:right][inside] = values[index]
        return out

    return paint
