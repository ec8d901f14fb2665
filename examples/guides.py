"""Draw the pictures of the manual's guides, from the marks and settings that they show.

python -m examples.guides
"""

import numpy as np
from PIL import Image, ImageDraw

import cutline
from cutline.io import pictures
from examples.panels import PHOTO, STROKES, inked, save

OBJECT_CLICK, BACKGROUND_CLICK, BOX = (290, 140), (140, 360), (70, 10, 490, 395)


def cutout(result: cutline.Segmentation) -> np.ndarray:
    return np.where(result.mask[..., None], PHOTO.pixels, np.uint8(255))


def with_clicks() -> np.ndarray:
    picture = Image.fromarray(PHOTO.pixels)
    for (x, y), colour in ((OBJECT_CLICK, "lime"), (BACKGROUND_CLICK, "red")):
        ImageDraw.Draw(picture).circle((x, y), 10, colour, "white", 3)
    return np.asarray(picture)


def with_box() -> np.ndarray:
    picture = Image.fromarray(PHOTO.pixels)
    ImageDraw.Draw(picture).rectangle(BOX, outline="lime", width=4)
    return np.asarray(picture)


def in_mean_colours(labels: np.ndarray) -> np.ndarray:
    return pictures.overlay(cutline.Image(pictures.mean_colours(PHOTO, labels)), labels)


def main() -> None:
    scene = cutline.prepare(PHOTO)
    clicked = scene.cut(object_points=[OBJECT_CLICK], background_points=[BACKGROUND_CLICK])
    cuts = {
        "strokes": pictures.overlay(PHOTO, np.ones(PHOTO.shape, int), strokes=STROKES),
        "two clicks": with_clicks(),
        "a box": with_box(),
        "cut by the strokes": cutout(scene.cut(STROKES)),
        "cut by the clicks": cutout(clicked),
        "cut by the box": cutout(scene.cut(box=BOX)),
    }
    save("cut", cuts, columns=3)

    result = cutline.segment(PHOTO)
    outputs = {
        "regions.png": pictures.label_colours(result.labels),
        "regions-overlay.jpg": pictures.overlay(PHOTO, result.labels),
        "regions-mean.png": pictures.mean_colours(PHOTO, result.labels),
    }
    save("segment", outputs)

    tree = result.hierarchy
    levels = {f"{count} regions": in_mean_colours(tree.cut(count)) for count in (8, 40)}
    save("hierarchy", levels | {"contours()": inked(tree.contours())})

    superpixels = cutline.superpixels(PHOTO, 600).labels
    jobs = {
        "cut": cutout(scene.cut(STROKES)),
        "segment": in_mean_colours(result.labels),
        "superpixels": pictures.overlay(PHOTO, superpixels),
    }
    save("jobs", jobs)
    outputs = {
        "600 superpixels": pictures.overlay(PHOTO, superpixels),
        "each in its mean colour": pictures.mean_colours(PHOTO, superpixels),
    }
    save("superpixel-means", outputs)


if __name__ == "__main__":
    main()
