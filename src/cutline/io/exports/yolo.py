"""A YOLO segmentation data set: images, one ring an object, and the YAML file that lists them."""

import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import shapely

from cutline.io.atomic import folded, write_text
from cutline.io.exports import layout
from cutline.io.exports.job import Content, Labelled, Target
from cutline.io.exports.pictures import Picture, redrawn_note
from cutline.io.exports.polygons import nudged, outline
from cutline.io.ledger import short_digest
from cutline.kernels.arrays import Array

_ONE_IN = 8


def filler_name(number: int) -> str:
    """YOLO's classes have no gaps, so a number that is not in use needs a name too."""
    return f"unused {number}"


def write_yolo(content: Content, target: Target) -> list[str]:
    stems = _stems(content.images)
    pictures = [Picture.of(content, image) for image in content.images]
    copies = [f"images/{stem}{p.ending}" for stem, p in zip(stems, pictures, strict=True)]
    labels = [f"labels/{stem}.txt" for stem in stems]
    paths, bridged = target.paths([*copies, *labels, "data.yaml"]), 0
    for picture, copy, label in zip(content.counted(pictures), copies, labels, strict=True):
        picture.write(paths[copy])
        bridged += _write_rows(paths[label], picture.image, content.exact)
    splits = [stem.partition("/")[0] for stem in stems]
    train = "train" if "train" in splits else splits[0]
    val = "val" if "val" in splits else train
    names = {kind.id - 1: kind.name for kind in content.classes}
    count = max(names) + 1
    # With no `path`, Ultralytics looks beside this file, wherever the data set is moved to.
    lines = [f"train: images/{train}", f"val: images/{val}"]
    lines += ["test: images/test"] * ("test" in splits) + ["names:"]
    lines += [f"  {n}: {_quoted(names.get(n) or filler_name(n))}" for n in range(count)]
    write_text(paths["data.yaml"], "\n".join(lines) + "\n")
    gaps = count - len(names)
    notes = {
        f"Objects whose holes or parts are joined by zero-width bridges: {bridged:,}.": bridged,
        f"Class numbers named “unused”, so that the others keep theirs: {gaps:,}.": gaps,
        "No image was held back for validation, so val repeats train.": train == val,
    }
    return [*(note for note, applies in notes.items() if applies), *redrawn_note(pictures)]


def _stems(images: list[Labelled]) -> list[str]:
    """Each image's split and name, such as "train/day1/a"."""
    stems = []
    for image in images:
        *folders, name = image.full_name.split("/")
        # Unless a folder gives it, the name alone decides the split, so that it never changes.
        by_name = "train" if zlib.crc32(ascii(image.name).encode()) % _ONE_IN else "val"
        split = next(filter(None, map(layout.split_of, folders)), by_name)
        # Ultralytics finds the labels by replacing the last folder that is named "images".
        kept = [part for part in folders if folded(part) != "images" and not layout.split_of(part)]
        stems.append("/".join([split, *kept, name]))
    uses = Counter(map(folded, stems))
    return [
        stem if uses[folded(stem)] == 1 else f"{stem}.{short_digest(image.place)}"
        for stem, image in zip(stems, images, strict=True)
    ]


def _quoted(text: str) -> str:
    """YAML reads JSON's strings, but for the pairs in which JSON escapes rare letters."""
    return '"' + "".join(json.dumps(c)[1:-1] if ord(c) < 0x10000 else c for c in text) + '"'


def _write_rows(path: Path, image: Labelled, exact: bool) -> int:
    """Write one image's objects, and return how many needed bridges."""
    rows, bridged = [], 0
    for thing in image.things:
        rings = [
            nudged(shapely.get_coordinates(ring)[:-1], is_hole=place > 0)
            for part in outline(thing.pixels(), exact)
            for place, ring in enumerate(shapely.get_rings(part))
        ]
        shares = (_one_ring(rings) / image.shape[::-1]).clip(0, 1)
        rows.append(
            " ".join([str(thing.kind.id - 1), *(f"{v:.7f}" for v in shares.ravel())]) + "\n"
        )
        bridged += len(rings) > 1
    write_text(path, "".join(rows))
    return bridged


def _one_ring(rings: list[Array]) -> Array:
    """Visit every other ring from the nearest corner of the longest, and come back the same way."""
    from scipy.spatial import KDTree

    main, *others = sorted(rings, key=len, reverse=True)
    corners, stops = KDTree(main), [[point[None]] for point in main]
    for ring in others:
        gaps, nearest = corners.query(ring)
        start = int(gaps.argmin())
        stops[nearest[start]] += [ring[start:], ring[: start + 1], main[nearest[start]][None]]
    return np.concatenate([part for stop in stops for part in stop])
