"""The work on one window, which any thread or machine can do."""

import contextlib
import math
import threading
from dataclasses import dataclass

import numpy as np

from cutline.batch.applying.objects import ObjectPart
from cutline.batch.applying.overlay import preview_step
from cutline.batch.applying.samples import Sample
from cutline.batch.applying.settings import Settings, Setup
from cutline.batch.applying.table import Totals
from cutline.batch.thumbnails import sampled
from cutline.classify.class_map import ClassMap
from cutline.classify.encoding import Conversion
from cutline.classify.specks import without_specks
from cutline.core.windows import Window, widened, within
from cutline.io.images.tile_store import Packed, pack
from cutline.io.images.tiles import Source
from cutline.io.outlines import polygons
from cutline.kernels.arrays import Array
from cutline.objects.measuring.tally import HALO

# Large objects need a wide margin. Windows that see more pixels than this take turns, so that
# memory does not grow with the number of cores.
_MOST_PIXELS_SIDE_BY_SIDE = 16_000_000
_heavy_work = threading.Lock()


@dataclass(frozen=True, eq=False)
class Part:
    """What one window adds to each output. `preview` has sampled pixels, and their kinds."""

    labels: Packed
    totals: Totals
    sample: Sample
    preview: tuple[Array, Array]
    outlines: tuple[Array, Array] | None
    probabilities: list[Packed]
    objects: list[ObjectPart]


def margin_of(settings: Settings, setup: Setup) -> int:
    """How far round a window its pixels are read."""
    return max([settings.model.margin, *(finder.margin + HALO for finder in setup.finders)])


def work_on(settings: Settings, setup: Setup, source: Source, window: Window) -> Part:
    seen = widened(window, margin_of(settings, setup), source.shape)[0]
    is_heavy = math.prod(span.stop - span.start for span in seen) > _MOST_PIXELS_SIDE_BY_SIDE
    with _heavy_work if is_heavy and setup.finders else contextlib.nullcontext():
        return _part(settings, setup, source, window, seen)


def _part(settings: Settings, setup: Setup, source: Source, window: Window, seen: Window) -> Part:
    model, conversion, step = settings.model, setup.conversion, preview_step(settings, source.shape)
    inner = within(window, seen)
    image, found, objects = source.read(seen), None, []
    for finder in setup.finders:
        with_halo, core = widened(inner, HALO, image.shape)
        classes, ids = finder.classified(
            image, conversion, with_halo, (seen[0].start, seen[1].start)
        )
        found = classes[core]
        objects.append(ObjectPart.of(image.part(with_halo), ids, window, source.shape, step))
    if settings.min_area > 1:
        found = _without_specks(settings, conversion, source, window)
    elif found is None:
        found = model.classify(image, conversion, inner)

    labels, outlines, probabilities = found.labels, None, []
    if settings.outlines and not settings.objects:
        foreground = labels * np.isin(labels, found.classes.foreground)
        outlines = polygons(foreground, (window[1].start, window[0].start))
    if settings.probabilities:
        scores = model.scores(image, conversion, inner)
        probabilities = [pack(window, plane) for plane in np.moveaxis(scores, 2, 0)]
    pixels = image.pixels[inner]
    return Part(
        pack(window, labels),
        Totals.of(found, source.corner.pixel_areas(*window)),
        Sample.of(source.shape, window, pixels, image.has_data[inner], labels),
        (sampled(pixels, window, step), sampled(found.kinds, window, step)),
        outlines,
        probabilities,
        objects,
    )


def _without_specks(
    settings: Settings, conversion: Conversion, source: Source, window: Window
) -> ClassMap:
    """The classes that the whole image would give the window, once the specks are absorbed."""
    model, margin = settings.model, 4 * math.isqrt(settings.min_area - 1)
    while True:
        wider, inner = widened(window, margin, source.shape)
        seen, wider_in_seen = widened(wider, model.margin, source.shape)
        found = model.classify(source.read(seen), conversion, wider_in_seen)
        (rows, columns), (height, width) = wider, source.shape
        cut_sides = rows.start > 0, rows.stop < height, columns.start > 0, columns.stop < width
        kinds, doubtful = without_specks(found.kinds, settings.min_area, cut_sides)
        if not doubtful[inner].any():
            return found.with_kinds(kinds)[inner]
        margin *= 2
