"""Average linkage on a graph: always open the border of least mean strength."""

import numpy as np

from cutline.core.arrays import Array
from cutline.core.graph import Graph


def average_linkage(borders: Graph, strengths: Array) -> Graph:
    """The merges, as one edge each whose weight is the mean strength at which it happens.

    `borders.weights` are lengths. A merged border is never weaker than both its parts, so every
    pair that is each other's best can merge in the same round, with the greedy order's result.
    """
    sums, leaf = strengths * borders.weights, np.arange(borders.nodes)
    nodes, merges = borders.nodes, [(leaf[:0], leaf[:0], sums[:0])]
    while len(borders.tails):
        means = sums / borders.weights
        best, edges = borders.with_weights(means).cheapest_edges(), np.arange(len(means))
        # Ties at the very bottom all open at once, or a flat image would take a round a merge.
        mutual = (best[borders.tails] == edges) & (best[borders.heads] == edges) | (means == 0)
        merges.append((leaf[borders.tails[mutual]], leaf[borders.heads[mutual]], means[mutual]))
        groups, count = borders.select(mutual).components()
        members = np.empty(count, int)
        members[groups] = leaf
        borders, went = borders.contract(groups, count)
        sums, leaf = np.bincount(went + 1, sums, len(borders.tails) + 1)[1:], members
    return Graph(nodes, *map(np.concatenate, zip(*merges, strict=True)))
