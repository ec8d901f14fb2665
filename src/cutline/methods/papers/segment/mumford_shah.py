"""Piecewise-constant Mumford-Shah segmentation by greedy merging (Koepfler et al. 1994)."""

import numpy as np

from cutline.core.hierarchy import Hierarchy
from cutline.core.image import Image
from cutline.core.regions import Regions
from cutline.core.segmentation import Segmentation
from cutline.features.colour import lab
from cutline.kernels.arrays import Array
from cutline.methods.counts import chosen_count
from cutline.solvers.greedy.merging import merge_greedily

# The records of 8 × 8 pixels then share a page of memory.
_STRIP_ROWS = 8


def segment(image: Image, regions: int | None, level: float | None) -> Segmentation:
    """Merge from single pixels in Lab, always the pair with the least merge cost.

    A level is λ, the weight in the energy of one pixel's length of border. The method has no
    options.

    References
    ----------
    G. Koepfler, C. Lopez and J. M. Morel, "A multiscale algorithm for image segmentation by
    variational method", SIAM Journal on Numerical Analysis 31(1), 282–299, 1994.
    """
    return segment_features(lab(image), image.has_data, regions, level)


def segment_features(
    features: Array, valid: Array, regions: int | None, level: float | None
) -> Segmentation:
    """The same on any (H, W, C) features, with the energy of the chosen cut in `details`."""
    pixels = Regions.of_pixels(valid)
    means = features.reshape(valid.size, -1) if pixels.count == valid.size else features[valid]
    areas = np.broadcast_to(1, pixels.count)
    merges = merge_greedily(pixels.adjacency(), means, areas, _places_by_strips(valid))
    hierarchy = Hierarchy.from_merges(pixels, merges.parents, merges.costs)
    count = chosen_count(hierarchy, regions, level)
    labels, merged = hierarchy.cut(count), pixels.count - count
    # A merge's cost is the squared error that it adds for each unit of border that it removes.
    error = float(merges.costs[:merged] @ merges.lengths[:merged])
    length = int(merges.lengths[merged:].sum())
    border_weight = (
        float(hierarchy.altitudes[pixels.count + merged - 1]) if level is None else level
    )
    details = {
        "squared_error": error,
        "boundary_length": length,
        "lambda": border_weight,
        "energy": error + border_weight * length,
    }
    return Segmentation(labels, hierarchy=hierarchy, details=details)


def _places_by_strips(valid: Array) -> Array:
    """Number the valid pixels strip by strip, and column by column within a strip."""
    height, width = valid.shape
    strips = np.pad(valid, [(0, -height % _STRIP_ROWS), (0, 0)]).reshape(-1, _STRIP_ROWS, width)
    places = np.cumsum(strips.swapaxes(1, 2), dtype=np.int32) - 1
    return places.reshape(-1, width, _STRIP_ROWS).swapaxes(1, 2).reshape(-1, width)[:height][valid]
