"""COCO instance annotations, as exact run lengths or as polygons."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from cutline.core.spans import Spans, counted_from, odd_ones
from cutline.io.atomic import write_text
from cutline.io.exports.job import Content, Target
from cutline.io.exports.pictures import Picture, redrawn_note
from cutline.io.exports.polygons import rings_without_holes


def needs_pictures(content: Content) -> bool:
    """COCO cannot name a page or a pyramid level, so those must come as pictures of their own."""
    return any(image.part for image in content.images)


def write_coco(content: Content, target: Target, listing: Path | None = None) -> list[str]:
    """With `listing`, the JSON goes to that file, which lies beside the target's folder."""
    # All images or none are copied, so that every file_name starts from one folder. Only a slide
    # too large for a picture keeps its own name.
    pictured = [image for image in content.images if image.fits_picture] * needs_pictures(content)
    pictures = [Picture.of(content, image) for image in pictured]
    inner = "" if listing else "images/"
    copies = [f"{inner}{picture.image.full_name}{picture.ending}" for picture in pictures]
    paths = target.paths(copies if listing else [*copies, "annotations.json"])
    for picture, name in zip(pictures, copies, strict=True):
        picture.write(paths[name])
    outer = f"{target.home.name}/" if listing and target.home else ""
    copied = {image.full_name: outer + name for image, name in zip(pictured, copies, strict=True)}
    file_names = [copied.get(image.full_name, image.place) for image in content.images]
    write_text(listing or paths["annotations.json"], json.dumps(_document(content, file_names)))
    note = (
        f"COCO cannot name a page or a pyramid level, so the images are in {outer or inner}, "
        "beside the JSON file."
    )
    return [note, *redrawn_note(pictures)] if pictures else []


def _document(content: Content, file_names: list[str]) -> dict[str, Any]:
    images, annotations = [], list[dict[str, Any]]()
    for number, image in enumerate(content.counted(content.images), 1):
        (height, width), file_name = image.shape, file_names[number - 1]
        images.append({"id": number, "file_name": file_name, "width": width, "height": height})
        for thing in image.things:
            outline = (
                [
                    ring.ravel().tolist()
                    for ring in rings_without_holes(thing.pixels(), content.exact)
                ]
                if content.polygons
                else {
                    "size": [height, width],
                    "counts": _column_runs(thing.mask.spans(), image.shape),
                }
            )
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": thing.kind.id,
                    "segmentation": outline,
                    "area": thing.mask.area,
                    "bbox": thing.mask.box,
                    "iscrowd": 0,
                }
            )
    return {
        "info": {"description": "Annotated with cutline"},
        "licenses": [],
        "images": images,
        "categories": [
            {"id": kind.id, "name": kind.name, "supercategory": "", "color": kind.rgb}
            for kind in content.classes
        ],
        "annotations": annotations,
    }


def _column_runs(mask: Spans, shape: tuple[int, int]) -> list[int]:
    """Run lengths down the whole image's columns, starting with pixels outside."""
    ys, starts, stops = (mask ^ mask.moved(0, 1)).rows
    places = counted_from(starts, stops - starts) * shape[0] + np.repeat(ys, stops - starts)
    # A run that ends one column and one that starts the next are the same run.
    runs = np.diff(odd_ones(places), prepend=0, append=shape[0] * shape[1]).tolist()
    return runs if runs[-1] else runs[:-1]
