"""Agglomeration on a graph in rounds, each of which makes many merges at once."""

from collections.abc import Callable

import numpy as np

from cutline.core.arrays import Array, plain
from cutline.core.errors import CutlineError
from cutline.core.graph import Graph, add_rows, contracted_edges
from cutline.core.jit import jit
from cutline.core.labelling import find, number_sets, unite

# (tails, heads, node sums, edge sums) -> the price of each edge
Pricing = Callable[[Array, Array, Array, Array], Array]


def average_linkage(borders: Graph, strengths: Array) -> Graph:
    """Always open the border of least mean strength; give each merge as an edge of that weight.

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


def priced_linkage(
    graph: Graph, node_sums: Array, edge_sums: Array, price: Pricing, share: float
) -> Graph:
    """The merges under any price, as one edge each; no merge weighs less than those beneath it.

    In each round every node proposes its cheapest edge, and the cheapest `share` of proposals
    are carried out. The rows of sums add up as nodes and edges merge.
    """
    if (len(node_sums), len(edge_sums)) != (graph.nodes, len(graph.tails)):
        raise CutlineError("Expected one row of sums for each node and each edge.")
    state = graph.tails, graph.heads, plain(node_sums, np.float32), plain(edge_sums, np.float32)
    leaves, heights = np.arange(graph.nodes, dtype=np.int32), np.zeros(graph.nodes)
    merges = np.empty((graph.nodes, 3))
    while len(state[0]):
        prices = plain(price(*state), np.float64).reshape(len(state[0]))
        done = merges[graph.nodes - len(leaves) :]
        state, leaves, heights = _merge_round(*state, prices, share, leaves, heights, done)
    tails, heads, weights = merges[: graph.nodes - len(leaves)].T
    return Graph(graph.nodes, tails.astype(np.int32), heads.astype(np.int32), weights)


@jit
def _merge_round(
    tails: Array,
    heads: Array,
    node_sums: Array,
    edge_sums: Array,
    prices: Array,
    share: float,
    leaves: Array,
    heights: Array,
    merges: Array,
) -> tuple[tuple[Array, Array, Array, Array], Array, Array]:
    """`leaves` holds one original node of each node, and `heights` its latest merge's weight."""
    nodes = len(leaves)
    best, offers = np.zeros(nodes, np.int32), np.full(nodes, np.inf)
    for edge in range(len(tails)):
        for node in (tails[edge], heads[edge]):
            if prices[edge] < offers[node]:
                best[node], offers[node] = edge, prices[edge]
    groups, made = np.arange(nodes).astype(np.int32), 0
    for node in np.argsort(offers, kind="mergesort"):
        if offers[node] == np.inf or made > share * nodes:
            break
        first, second = find(groups, tails[best[node]]), find(groups, heads[best[node]])
        if unite(groups, first, second):
            height = max(offers[node], heights[first], heights[second])
            merges[made, 0], merges[made, 1], merges[made, 2] = (
                leaves[first],
                leaves[second],
                height,
            )
            heights[min(first, second)] = height
            made += 1
    kept = 0
    for node in range(nodes):
        if groups[node] == node:
            leaves[kept], heights[kept] = leaves[node], heights[node]
            kept += 1
    number_sets(groups)
    tails, heads, went = contracted_edges(tails, heads, groups, kept)
    sums = add_rows(node_sums, groups, kept), add_rows(edge_sums, went, len(tails))
    return (tails, heads, sums[0], sums[1]), leaves[:kept], heights[:kept]
