"""Cut long strips, along which distances are beyond any that the network was fitted on."""

import numpy as np

from cutline.core.graph import Graph
from cutline.core.hierarchy import Hierarchy
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.inputs.similarity import COLOUR, POSITION
from cutline.methods.auto.cut.marks import Prompt

_LEAST_ASPECT = 8
# A border within a region is below this level, and below this gap in the appearance's colour.
_WEAK_LEVEL, _WEAK_COLOUR_GAP = 0.25, 0.7
# Below this gap the level does not count, as a rough hierarchy may join the wrong ones first.
_SAME_COLOUR_GAP = 0.2
_SURE = 5.0
# About a photo's diagonal, in units of the root of the image's area.
_FARTHEST, _FAR_PENALTY = 1.5, 20.0


def strip_regions(
    shape: tuple[int, int], graph: Graph, hierarchy: Hierarchy, appearance: Array
) -> Array | None:
    """Each superpixel's region, joined across weak borders; None unless the image is a strip."""
    if max(shape) < _LEAST_ASPECT * min(shape):
        return None
    levels = hierarchy.altitudes[hierarchy.joining_nodes(graph)]
    gaps = np.linalg.norm(appearance[graph.tails, COLOUR] - appearance[graph.heads, COLOUR], axis=1)
    is_weak = gaps < np.where(levels < _WEAK_LEVEL, _WEAK_COLOUR_GAP, _SAME_COLOUR_GAP)
    return graph.select(is_weak).components()[0]


def with_whole_regions(logits: Array, prompt: Prompt, regions: Array, appearance: Array) -> Array:
    """One class's logits, with each of the superpixels' `regions` going whole to its only marks.

    An unmarked region that runs far from the class's marks is all but ruled out.
    """
    own, other = (np.isin(regions, regions[marked]) for marked in (prompt.own, prompt.other))
    x, y = appearance[:, POSITION].T
    gaps = np.hypot(x[:, None] - x[prompt.own], y[:, None] - y[prompt.own])
    runs_far = np.isin(regions, regions[gaps.min(axis=1, initial=np.inf) > _FARTHEST])
    # Lowered alike for each class, so that the best of several still wins.
    logits = logits - _FAR_PENALTY * (runs_far & ~own & ~other)
    return np.where(own == other, logits, np.where(own, _SURE, -_SURE)).astype(np.float32)
