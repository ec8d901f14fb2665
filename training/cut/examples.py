"""An endless supply of objects to fit the cut on."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import cutline
from benchmarks import instances
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.cut.network import GraphNetwork
from cutline.methods.auto.cut.recipe import SUPERPIXELS, PreparedImage
from training import common
from training.augment import recoloured, reframed
from training.cut import clutter, objects, staging
from training.cut.prompts import Target, centres_of_things, peoples_strokes, spots_in
from training.cut.strokes import Canvas, box_round
from training.sizes import Size

SHARES = {
    "duts": 0.28,
    "tight": 0.11,
    "shadowed": 0.08,
    "repainted": 0.04,
    "crowded": 0.09,
    "parted": 0.06,
    "coco-train": 0.15,
    "coco": 0.035,
    "qu": 0.04,
    "berkeley": 0.03,
    "drawn": 0.01,
    "spiky": 0.015,
    "scattered": 0.035,
    "cells": 0.025,
}
# An example costs as much as several prompts, so each gets this many, besides their corrections.
USES = 8
# How many are held at once.
POOL = 1600
RECOLOURED = 0.6


@dataclass(frozen=True)
class Example:
    """`share` of each superpixel is object; `areas` are in units of the object's area."""

    network: GraphNetwork
    target: Target
    share: Array
    areas: Array


class Supply:
    """Draws examples from each source by its share, from pools that are renewed with use.

    `detail` is the share of the usual pixels and superpixels that new examples get.
    """

    def __init__(self, size: Size, rng: np.random.Generator, detail: float) -> None:
        self._rng, self.detail = rng, detail
        self._streams = {name: self._stream(photos) for name, photos in _sources(size, rng)}
        self._pools = {name: deque(maxlen=int(POOL * SHARES[name])) for name in self._streams}
        self._shares = np.array([SHARES[name] for name in self._streams])
        for name, pool in self._pools.items():
            pool.extend(next(self._streams[name]) for _ in range(size.copies(pool.maxlen // 8)))

    def draw(self) -> tuple[Example, Prompt]:
        name = self._rng.choice(list(self._streams), p=self._shares / self._shares.sum())
        pool = self._pools[name]
        if self._rng.random() < 1 / USES:
            pool.append(next(self._streams[name]))
        example = pool[self._rng.integers(len(pool))]
        return example, example.target.prompt(self._rng)

    def _stream(self, photos: Iterator[objects.Photo]) -> Iterator[Example]:
        for photo in photos:
            yield from _examples(photo, self.detail, self._rng)


def _sources(size: Size, rng: np.random.Generator) -> Iterator[tuple[str, Iterator[objects.Photo]]]:
    def endless(items: Sequence[Any], photo_of: Callable[..., objects.Photo]) -> Iterator[Any]:
        while True:
            yield from (photo_of(items[index], rng) for index in rng.permutation(len(items)))

    berkeley = common.berkeley_cases(size)
    textures = [case.image for case in berkeley]
    if duts := _for_fitting("duts", instances.duts(), size):
        yield "duts", endless(duts, objects.duts_photo)
        yield "tight", endless(duts, staging.tight_photo)
        yield "shadowed", endless(duts, lambda one, _: staging.shadowed_photo(one, textures, rng))
        yield "repainted", endless(duts, staging.repainted_photo)
        yield "crowded", iter(lambda: clutter.crowded_photo(duts, rng), None)
        yield "parted", endless(duts, clutter.parted_photo)
    if coco_train := _for_fitting("coco-train", instances.coco_train(), size):
        yield "coco-train", endless(coco_train, objects.cluttered_photo)
    yield "coco", endless(list(objects.coco_photos(size)), lambda photo, _: photo)
    yield "qu", endless(list(objects.qu_photos(size)), lambda photo, _: photo)
    yield "berkeley", endless(berkeley, objects.berkeley_photo)
    yield "drawn", iter(lambda: objects.drawn_photo(rng), None)
    yield "spiky", iter(lambda: objects.spiky_photo(rng), None)
    yield "scattered", iter(lambda: objects.scattered_photo(textures, rng), None)
    yield "cells", iter(lambda: clutter.cells_photo(rng), None)


def _for_fitting(name: str, entries: list[instances.Entry], size: Size) -> list[instances.Entry]:
    if not entries and size.needs_all_sets:
        raise cutline.CutlineError(
            f"CUTLINE_DATA has no {name}/; docs/methods/default-cut.md says where to get it."
        )
    return [entry for entry in entries if not entry.validates]


def _examples(photo: objects.Photo, detail: float, rng: np.random.Generator) -> Iterator[Example]:
    """Each object in its whole photo, or if it is small often in a close-up, as the cut sees it."""
    people = [] if photo.strokes is None else [photo.strokes]
    pixels, maps = reframed(
        np.ascontiguousarray(photo.image), [*photo.masks, *people], rng, objects.MOST_GROWTH, detail
    )
    image = cutline.Image(recoloured(pixels, rng) if rng.random() < RECOLOURED else pixels)
    whole, count = None, int(detail * SUPERPIXELS)
    for index, mask in enumerate(labels > 0 for labels in maps[: len(photo.masks)]):
        if not 0.0015 < mask[::2, ::2].mean() < 0.85:
            continue
        window = None if photo.parts else _close_up(mask, rng)
        if window is None:
            prepared = whole = whole or PreparedImage(image, count)
        else:
            prepared, mask = PreparedImage(image.crop(*window), count), mask[window]
        superpixels, is_first = prepared.superpixels, index == 0 and window is None
        labels = superpixels.labels
        target = Target(
            Canvas.of(labels, mask, rng),
            people=peoples_strokes(labels, maps[-1]) if people and is_first else None,
            things=centres_of_things(mask) if photo.groups else (),
            other_part=spots_in(maps[1 - index] > 0, rng) if photo.parts else (),
            whole_box=box_round(mask | (maps[1 - index] > 0)) if photo.parts else None,
            is_main=photo.main and is_first,
            frame=() if window is None else _frame(labels, window, image.shape),
        )
        share = np.float32(common.overlaps(superpixels, mask)[:, 1] / superpixels.areas)
        yield Example(prepared.network, target, share, np.float32(superpixels.areas / mask.sum()))


def _close_up(mask: Array, rng: np.random.Generator) -> tuple[slice, slice] | None:
    low, high = np.transpose([np.flatnonzero(mask.any(axis=axis))[[0, -1]] for axis in (1, 0)])
    margins = np.maximum(rng.uniform(0.3, 0.75, (2, 2)) * np.sqrt((high - low).prod()), 12)
    # Even corners keep the pixels that the strokes' half size sees.
    low = np.maximum(low - margins[0], 0).astype(int) // 2 * 2
    high = np.minimum(high + margins[1], mask.shape).astype(int)
    if rng.random() > np.interp((high - low).prod() / mask.size, [0.1, 0.5], [0.65, 0]):
        return None
    return slice(low[0], high[0]), slice(low[1], high[1])


def _frame(labels: Array, window: tuple[slice, slice], shape: tuple[int, int]) -> tuple[Array, ...]:
    """The superpixels along each side of a close-up beyond which the photo goes on."""
    rows, columns = window
    sides = labels[0], labels[-1], labels[:, 0], labels[:, -1]
    goes_on = rows.start > 0, rows.stop < shape[0], columns.start > 0, columns.stop < shape[1]
    return tuple(np.unique(side) - 1 for side, more in zip(sides, goes_on, strict=True) if more)
