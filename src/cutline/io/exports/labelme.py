"""Labelme: a JSON file for each image, with a picture where Labelme could not show the image."""

import base64
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from cutline.core.patch import Patch
from cutline.io.atomic import write_text
from cutline.io.exports.job import Content, Labelled, Target
from cutline.io.exports.pictures import Picture, redrawn_note
from cutline.io.exports.polygons import nudged, rings_without_holes
from cutline.io.images.png import encode_png
from cutline.kernels.arrays import Array


def write_labelme(content: Content, target: Target) -> list[str]:
    pictures = [Picture.of(content, image, may_be_turned=True) for image in content.images]
    # Among the user's images a new picture would be taken for one of them, so it goes in the JSON.
    is_beside_images = target.home == content.root
    copies = {
        picture.image.full_name: picture.image.full_name + picture.ending
        for picture in pictures
        if target.home is None or not (picture.is_copy or is_beside_images)
    }
    paths = target.paths([*copies.values(), *(f"{i.full_name}.json" for i in content.images)])
    for picture in content.counted(pictures):
        image, embedded = picture.image, None
        if copy := copies.get(image.full_name):
            picture.write(paths[copy])
            image_path = Path(copy).name
        else:
            assert target.home is not None
            image_path = _path_from((target.home / image.name).parent, image.path)
            embedded = None if picture.is_copy else _in_base64(image.shown())
        document = {
            "version": "5.5.0",
            "flags": {},
            "shapes": _shapes(image, content),
            "imagePath": image_path,
            "imageData": embedded,
            "imageHeight": image.shape[0],
            "imageWidth": image.shape[1],
        }
        write_text(paths[f"{image.full_name}.json"], json.dumps(document))
    return redrawn_note(pictures)


def _path_from(folder: Path, image: Path) -> str:
    try:
        return Path(os.path.relpath(image, folder)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return str(image)


def _in_base64(values: Array) -> str:
    return base64.b64encode(encode_png(values)).decode()


def _shapes(image: Labelled, content: Content) -> list[dict[str, Any]]:
    return [
        {"label": thing.kind.name, "group_id": number, "description": "", "flags": {}, **shape}
        for number, thing in enumerate(image.things, 1)
        for shape in _parts(thing.mask.patch(), content)
    ]


def _parts(patch: Patch, content: Content) -> list[dict[str, Any]]:
    if content.polygons:
        return [
            {"shape_type": "polygon", "points": nudged(ring).round(3).tolist(), "mask": None}
            for ring in rings_without_holes(patch, content.exact)
        ]
    x, y, width, height = patch.box
    corners = [[x, y], [x + width - 1, y + height - 1]]
    return [
        {"shape_type": "mask", "points": corners, "mask": _in_base64(patch.mask.view(np.uint8))}
    ]
