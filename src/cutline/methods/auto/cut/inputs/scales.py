"""The three graphs that the cut's network works on: of superpixels, of parts and of regions.

Regions come from the hierarchy. Parts are finer regions that a grid divides further, so that none
is large. Each superpixel lies in one part, and each part in one region.
"""

from dataclasses import dataclass, replace

import numpy as np

from cutline.core.hierarchy import Hierarchy
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.layers import Sparse
from cutline.methods.auto.border_features import RegionFeature, region_features
from cutline.methods.auto.cut.inputs import look
from cutline.methods.auto.cut.inputs.features import SuperpixelFeatures
from cutline.methods.auto.cut.inputs.similarity import COLOUR, POSITION, TINT
from cutline.methods.auto.feature_names import names_of, prefixed
from cutline.methods.auto.oversegmentation import Oversegmentation
from cutline.solvers.rounds import Clusters

NAMES = ("superpixels", "parts", "regions")

# A node by itself. Its y is negative above the image's centre.
NODE_FEATURES = (
    *look.FEATURE_NAMES,
    *prefixed("region", names_of(RegionFeature)),
    "position.y",
    "tint.a",
    "tint.b",
)
LINK_FEATURES = (
    # The unit vector from the tail's centroid to the head's.
    "direction_x",
    "direction_y",
    "log_spacing",  # of the centroids, in widths of a node of the mean area
    "colour_gap",  # squashed
    "tint_gap",  # squashed
    "border_length",  # its root, in the same widths; 0 for regions that do not touch
    # Means along the border, doubled. The highest for regions that do not touch.
    "merge_cost",
    "edge_strength",
    "level",
)
DIRECTIONS = 2

_REGIONS, _FINER_REGIONS = 48, 150
# In units of the root of the image's area.
_GRID_STEP = 0.2
_LEAST = np.float32(1e-9)


@dataclass(frozen=True, eq=False)
class Scale:
    """One graph. Link i joins the nodes `tails[i]` and `heads[i]`.

    holders: the node that holds each superpixel.
    nodes, links: float32 rows of `NODE_FEATURES` and of `LINK_FEATURES`.
    shares: float32 (links, 2), how much a link counts among those of its tail, and of its head.
    pooling, spreading: take means by area from the next finer scale, and copy values back to it.
    """

    holders: Array
    nodes: Array
    tails: Array
    heads: Array
    links: Array
    shares: Array
    pooling: Sparse
    spreading: Sparse

    @property
    def count(self) -> int:
        return len(self.nodes)


def scales_of(
    start: Oversegmentation, features: SuperpixelFeatures, hierarchy: Hierarchy
) -> tuple[Scale, ...]:
    """A scale for each of `NAMES`."""
    graph, borders, areas = features.graph, features.borders, features.areas
    # `totals` add up as nodes merge: a node's area, then its appearance and look times that area;
    # a border's length, then its three measures times that length.
    by_area = [np.ones_like(areas), features.appearance[:, : COLOUR.stop], look.looks(start)]
    by_length = [np.ones_like(borders.length), borders.merge_cost, borders.strength, borders.level]
    totals = Clusters(
        graph.tails,
        graph.heads,
        np.column_stack(by_area) * areas[:, None],
        kernel_array(np.column_stack(by_length) * borders.length[:, None], np.float32),
    )
    sums, scales = start.sums, []
    holders = np.arange(graph.nodes, dtype=np.int32)
    for name, keys in zip(NAMES, _groupings(features, hierarchy), strict=True):
        finer_areas, groups = totals.node_sums[:, 0], np.empty(totals.count, np.int32)
        groups[holders] = np.unique(keys, return_inverse=True)[1]
        holders, count = groups[holders], int(groups.max()) + 1
        if name != NAMES[0]:
            sums, totals = sums.contracted(groups, count), totals.contracted(groups, count)
        scales.append(_scale(sums, totals, holders, groups, finer_areas, name == NAMES[-1]))
    return tuple(scales)


def _groupings(features: SuperpixelFeatures, hierarchy: Hierarchy) -> tuple[Array, ...]:
    """For each scale, a number for each superpixel that is the same within one node."""
    count = features.graph.nodes
    regions, finer = (
        hierarchy.groups(min(max(wanted, hierarchy.fewest), count))
        for wanted in (_REGIONS, _FINER_REGIONS)
    )
    cells = np.floor(features.appearance[:, POSITION] / _GRID_STEP).astype(np.int64)
    column, row = (cells - cells.min(axis=0)).T
    return np.arange(count), (row * (column.max() + 1) + column) * 2 * count + finer, regions


def _scale(
    sums: Clusters,
    totals: Clusters,
    holders: Array,
    groups: Array,
    finer_areas: Array,
    links_far: bool,
) -> Scale:
    """`groups` gives the node that holds each node of the finer scale."""
    areas, count = totals.node_sums[:, 0], totals.count
    means = totals.node_sums[:, 1:] / areas[:, None]
    appearance, looks = means[:, : COLOUR.stop], means[:, COLOUR.stop :]
    heights, tints = appearance[:, POSITION][:, 1:], appearance[:, TINT]
    nodes = np.hstack([looks, region_features(sums)[0], heights, tints])

    linked = _with_far_links(totals) if links_far else totals
    ends, lengths = np.column_stack([linked.tails, linked.heads]), linked.edge_sums[:, :1]
    shares = _shares(ends, np.hstack([lengths, lengths]))
    if links_far:
        shares += _shares(ends, np.sqrt(areas)[ends[:, ::-1]])

    shape, members = (count, len(groups)), np.arange(len(groups))
    return Scale(
        holders,
        nodes,
        linked.tails,
        linked.heads,
        _link_features(linked, appearance),
        kernel_array(shares, np.float32),
        Sparse.of(shape, groups, members, finer_areas / areas[groups]),
        Sparse.of(shape, groups, members, np.ones(len(groups))).transposed(),
    )


def _with_far_links(totals: Clusters) -> Clusters:
    """Link the largest nodes to all others: that is every pair, unless no-data leaves many."""
    every = np.arange(totals.count, dtype=np.int32)
    largest = every[np.argsort(-totals.node_sums[:, 0], kind="stable")[:_REGIONS]]
    no_border = np.zeros((len(every) * len(largest), totals.edge_sums.shape[1]), np.float32)
    return replace(
        totals,
        tails=np.concatenate([totals.tails, np.repeat(largest, len(every))]),
        heads=np.concatenate([totals.heads, np.tile(every, len(largest))]),
        edge_sums=np.vstack([totals.edge_sums, no_border]),
    ).contracted(every, totals.count)


def _shares(ends: Array, weights: Array) -> Array:
    """(links, 2) weights over the sum of all those at the same node."""
    return weights / (np.bincount(ends.ravel(), weights.ravel())[ends] + _LEAST)


def _link_features(linked: Clusters, appearance: Array) -> Array:
    gaps = (appearance.take(linked.heads, axis=0) - appearance.take(linked.tails, axis=0)).T
    spacing = np.hypot(*gaps[POSITION]) + _LEAST
    colour_gap, tint_gap = (np.sqrt(sum(gaps[columns] ** 2)) for columns in (COLOUR, TINT))
    lengths, *along_border = linked.edge_sums.T
    widths = np.sqrt(np.float32(linked.count))
    columns = [
        *gaps[POSITION] / spacing,
        np.log(spacing * widths + np.float32(0.1)),
        3 * colour_gap / (colour_gap + 2),
        3 * tint_gap / (tint_gap + 2),
        np.sqrt(lengths * widths),
        *(2 * (sums + _LEAST) / (lengths + _LEAST) for sums in along_border),
    ]
    return kernel_array(np.column_stack(columns), np.float32)
