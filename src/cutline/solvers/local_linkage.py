"""`cost_linkage` for costs that a merge changes only on the merged cluster's own edges.

A round then costs little more than its merges do, since the graph is changed where it lies.
"""

from collections.abc import Callable

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.graph import Graph, add_rows, contracted_edges
from cutline.kernels import heap
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.labelling import find
from cutline.solvers.rounds import Clusters

# Is given every edge of the clusters that a mask marks as changed, and gives those edges' costs.
# A cluster keeps the number of its first node, and the rows of its other nodes are out of date.
LocalCost = Callable[[Clusters, Array], Array]

_NO_EDGE = 2**63 - 1


def local_linkage(start: Clusters, merge_cost: LocalCost, share: float) -> Graph:
    """The merges of `cost_linkage`, up to the order of equal costs. Sums and costs are float32."""
    nodes = start.count
    graph = Graph(nodes, start.tails, start.heads, np.empty(len(start.tails), np.float32))
    if len(start.edge_sums) != len(graph.tails):
        raise CutlineError("Expected one row of sums for each edge.")
    tails, heads, costs = graph.tails.copy(), graph.heads.copy(), graph.weights
    node_sums, edge_sums = (
        np.array(sums, np.float32, order="C") for sums in (start.node_sums, start.edge_sums)
    )
    sets, changed = np.arange(nodes, dtype=np.int32), np.ones(nodes, bool)
    clusters = node_sums, sets, changed, np.full(nodes, -np.inf)
    merges = ends, merge_levels = np.empty((nodes, 2), np.int32), np.empty(nodes)
    room = np.empty(nodes, np.int64), np.empty(nodes), np.empty(nodes, np.int64)
    # The edges that are left come first in their arrays, and the new ones are the last of those.
    made, new = 0, slice(0, len(tails))
    while live := new.stop:
        costs[new] = merge_cost(
            Clusters(tails[new], heads[new], node_sums, edge_sums[new]), changed
        )
        most = made + int(share * (nodes - made)) + 1
        made = _merge_cheapest(made, most, tails, heads, costs[:live], *clusters, *merges, *room)
        kept = _set_aside(tails, heads, costs[:live], edge_sums, sets, changed)
        stale = slice(kept, live)
        new_tails, new_heads, new_edge = contracted_edges(tails[stale], heads[stale], sets, nodes)
        new = slice(kept, kept + len(new_tails))
        tails[new], heads[new] = new_tails, new_heads
        edge_sums[new] = add_rows(edge_sums[stale], new_edge, len(new_tails))
    return Graph(nodes, ends[:made, 0], ends[:made, 1], merge_levels[:made])


@jit
def _merge_cheapest(
    made: int,
    most: int,
    tails: Array,
    heads: Array,
    costs: Array,
    node_sums: Array,
    sets: Array,
    changed: Array,
    levels: Array,
    ends: Array,
    merge_levels: Array,
    best: Array,
    keys: Array,
    items: Array,
) -> int:
    """Merge along the cheapest of the clusters' cheapest edges, until `most` merges are made."""
    for node in range(len(sets)):
        best[node], changed[node] = _NO_EDGE, False
    for edge in range(len(costs)):
        # A float's bits sort as the float does, once those of a negative one are flipped.
        bits = np.int64(np.float32(costs[edge]).view(np.int32))
        key = (bits ^ (bits >> 32 & 0x7FFFFFFF)) << 32 | edge
        tail, head = np.uint32(tails[edge]), np.uint32(heads[edge])
        best[tail], best[head] = min(best[tail], key), min(best[head], key)
    size = 0
    for node in range(len(sets)):
        if best[node] != _NO_EDGE:
            edge = best[node] & 0xFFFFFFFF
            size = heap.push(keys, items, size, costs[edge], edge)
    while size > 0 and made < most:
        cost, edge = keys[0], items[0]
        size = heap.pop(keys, items, size)
        one, other = find(sets, tails[edge]), find(sets, heads[edge])
        if one != other:
            keeper, joiner = min(one, other), max(one, other)
            sets[joiner], changed[keeper], changed[joiner] = keeper, True, False
            for column in range(node_sums.shape[1]):
                node_sums[keeper, column] += node_sums[joiner, column]
            ends[made, 0], ends[made, 1] = keeper, joiner
            merge_levels[made] = levels[keeper] = max(cost, levels[keeper], levels[joiner])
            made += 1
    return made


@jit
def _set_aside(
    tails: Array, heads: Array, costs: Array, sums: Array, sets: Array, changed: Array
) -> int:
    """Move the edges of changed clusters to the end, and count the others. Flattens `sets`."""
    for node in range(len(sets)):
        sets[node] = sets[np.uint32(sets[node])]
    kept = len(costs)
    for edge in range(len(costs) - 1, -1, -1):
        tail, head = np.uint32(tails[edge]), np.uint32(heads[edge])
        if changed[np.uint32(sets[tail])] | changed[np.uint32(sets[head])]:
            kept -= 1
            tails[edge], heads[edge], costs[edge] = tails[kept], heads[kept], costs[kept]
            tails[kept], heads[kept] = tail, head
            for column in range(sums.shape[1]):
                sums[edge, column], sums[kept, column] = sums[kept, column], sums[edge, column]
    return kept
