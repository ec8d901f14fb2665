"""Learn from whole outlines: the objects' size, and where this user draws their borders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.classify.auto.features import rounded
from cutline.classify.objects.looks import Look, Sample, shade_of
from cutline.core.image import Image
from cutline.kernels.arrays import Array
from cutline.metrics.objects import match_objects, object_scores
from cutline.objects import sizes
from cutline.objects.measuring.columns import columns
from cutline.objects.measuring.tally import Tally
from cutline.objects.owners import STRAY
from cutline.objects.pieces import pieces_of
from cutline.objects.splitting import Splitter
from cutline.objects.unet import borders, network
from cutline.objects.unet.borders import Borders
from cutline.objects.unet.grid import Grid
from cutline.objects.unet.inputs import network_inputs
from cutline.solvers.perceptron import Perceptron

# Fewer outlines give a size, but would make the network's borders worse.
_LEAST_OBJECTS = 30
# A piece of a class that fills less of its convex hull may be several objects.
_SOLID = 0.92
# As the network was taught: a core lies deeper than this share of the depth, or than these cells.
_CORE_SHARE, _CORE_CELLS = 0.42, 4
# Of those that do equally well, the first is taken.
_PEAKS = 0.5, 0.0, 1.0, -0.5, 1.5, 2.0
_UNITS, _STEPS, _NOISE, _DECAY = 16, 1500, 0.1, 1e-3


def objects_in_labels(inside: Array) -> Array:
    """Number the pieces of a class that are single objects. The other pieces are -1."""
    pieces, _ = pieces_of(inside)
    image = Image(inside)
    table = columns(Tally.of(image, pieces), image)
    return np.r_[0, np.where(table["solidity"] >= _SOLID, table["id"], -1)][pieces]


def look_from_outlines(class_id: int, lessons: Sequence[tuple[Sample, Array]]) -> Look | None:
    """Each sample comes with its objects' ids, in which -1 is an unknown number of objects."""
    samples, outlines = zip(*lessons, strict=True)
    in_single, in_any = (
        sum((ids > 0).sum() for ids in outlines),
        sum(map(np.count_nonzero, outlines)),
    )
    if in_single < in_any / 3:
        return None
    diameters = np.concatenate([sizes.diameters(np.maximum(ids, 0)) for ids in outlines])
    size, shade = sizes.typical_of(diameters), shade_of(samples, [ids != 0 for ids in outlines])
    if len(diameters) < _LEAST_OBJECTS:
        return Look(size, shade)

    scenes = []
    for sample, ids in lessons:
        grid = Grid.over(ids.shape, size)
        inputs = network_inputs(*sample.evidence(class_id, shade).cells(grid))
        cells = ids[np.ix_(grid.rows.pixels_at_centres(), grid.columns.pixels_at_centres())]
        scenes.append(
            _Scene(inputs, network.fields_of(inputs), np.where(inputs[..., 2] > 0.5, cells, -1))
        )
    layers = _fitted_layers(scenes)
    for scene in scenes:
        layers.correct(scene.inputs, scene.fields)
    tried = (replace(layers, peak=peak) for peak in _PEAKS)
    return Look(
        size, shade, max(tried, key=lambda own: _f1(Splitter(size, True, borders=own), scenes))
    )


@dataclass(frozen=True, eq=False)
class _Scene:
    """The network's inputs and outputs, and each cell's true id, which is -1 if unknown."""

    inputs: Array
    fields: Array
    ids: Array


def _fitted_layers(scenes: Sequence[_Scene]) -> Borders:
    clues = [borders.clues(scene.inputs, scene.fields)[scene.ids >= 0] for scene in scenes]
    parts = np.concatenate([_parts(scene.ids)[scene.ids >= 0] for scene in scenes])
    fitted = Perceptron.fit(
        np.concatenate(clues),
        parts,
        np.ones(len(parts)),
        3,
        units=_UNITS,
        steps=_STEPS,
        noise=np.full(borders.CLUES, _NOISE),
        decay=_DECAY,
    )
    return Borders(rounded(fitted.hidden), rounded(fitted.output), _PEAKS[0])


def _f1(splitter: Splitter, scenes: Sequence[_Scene]) -> float:
    matches = []
    for scene in scenes:
        keys = splitter.cell_keys(scene.inputs[..., 0], scene.fields)
        found = keys * ((keys != STRAY) & (scene.fields[..., network.BODY] > 0))
        matches.append(match_objects(found, np.maximum(scene.ids, 0), scene.ids < 0))
    return object_scores(matches)["f1"]


def _parts(cells: Array) -> Array:
    """Whether each cell is ground, rim or core."""
    from scipy import ndimage

    cross = ndimage.generate_binary_structure(2, 1)
    highest, lowest = (
        f(cells, footprint=cross) for f in (ndimage.maximum_filter, ndimage.minimum_filter)
    )
    # The outline runs half a cell beyond the outermost cells.
    depth = ndimage.distance_transform_edt((highest == lowest) & (cells > 0)) + 0.5
    numbers = np.maximum(cells, 0)
    deepest = np.zeros(numbers.max() + 1)
    np.maximum.at(deepest, numbers, depth)
    in_core = depth > np.minimum(_CORE_SHARE * deepest, _CORE_CELLS)[numbers]
    return np.select([cells == 0, in_core], [borders.GROUND, borders.IN_CORE], borders.RIM)
