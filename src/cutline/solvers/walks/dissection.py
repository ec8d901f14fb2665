"""An order of elimination that keeps a factor sparse: nested dissection (George and Liu 1978).

A level of a breadth-first search cuts a connected part of the graph into pieces, and is eliminated
after them. The pieces are cut in the same way. The order depends on the edges alone.
"""

from dataclasses import dataclass

import numpy as np

from cutline.core.graph import Graph
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit

# A part of at most this many nodes is eliminated whole.
_LARGEST_LEAF = 24
_UNPLACED = -1


@dataclass(frozen=True, eq=False)
class Dissection:
    """Nodes have *positions* in the order. A *front* is a run of them that is eliminated at once.

    arc_starts, arc_heads, arc_edges: each node's neighbours, and the edges that lead to them.
    order, positions: the node at each position, and the position of each node.
    starts: front f has the positions from `starts[f]` to `starts[f + 1]`.
    parents: the later front that cut each front's part off, or -1.
    rims, rim_starts: for each front, the later positions that its part touches, in order.
    """

    arc_starts: Array
    arc_heads: Array
    arc_edges: Array
    order: Array
    positions: Array
    starts: Array
    parents: Array
    rims: Array
    rim_starts: Array

    @classmethod
    def of(cls, graph: Graph) -> "Dissection":
        nodes, arc_tails = graph.nodes, np.r_[graph.tails, graph.heads]
        by_tail = np.argsort(arc_tails, kind="stable")
        arc_starts = np.r_[0, np.bincount(arc_tails, minlength=nodes).cumsum()]
        arc_heads = np.r_[graph.heads, graph.tails][by_tail]
        arc_edges = (by_tail % max(len(graph.tails), 1)).astype(np.int32)
        count, room = -1, 4 * nodes  # The rims of a grid need a little over three a node.
        while count < 0:
            order, positions = np.arange(nodes), np.full(nodes, _UNPLACED)
            fronts, rims = np.empty((nodes, 3), np.int64), np.empty(room, np.int64)
            scratch = np.zeros((3, nodes + 1), np.int64)
            waiting = np.empty((nodes, 3), np.int64)
            count = _dissect(
                arc_starts, arc_heads, order, positions, fronts, rims, waiting, *scratch
            )
            room *= 2
        # Fronts were made from the last to the first.
        firsts, parents, rim_ends = fronts[:count].T
        rim_sizes = np.diff(rim_ends, prepend=0)
        owners = np.arange(count)[::-1].repeat(rim_sizes)
        rims = np.sort(owners * nodes + rims[: len(owners)]) % max(nodes, 1)
        return cls(
            arc_starts,
            arc_heads,
            arc_edges,
            order,
            positions,
            np.r_[firsts[::-1], nodes],
            np.where(parents < 0, -1, count - 1 - parents)[::-1].copy(),
            rims,
            np.r_[0, rim_sizes[::-1].cumsum()],
        )


@jit
def _dissect(
    arc_starts: Array,
    arc_heads: Array,
    order: Array,
    positions: Array,
    fronts: Array,
    rims: Array,
    waiting: Array,
    seen: Array,
    queue: Array,
    levels: Array,
) -> int:
    """Count the fronts, or give -1 if `rims` is too short.

    A row of `fronts` is (first position, parent, end of its rim). One of `waiting` is a connected
    part: (its start in `order`, its end there, its parent).
    """
    count = parts = rim_end = search = low = 0
    high = len(order)
    while True:
        # Gather the pieces of what is left of the part, each in the order of a search.
        search += 1
        filled = low
        for index in range(low, high):
            node = order[index]
            if positions[node] == _UNPLACED and seen[node] != search:
                queue[filled], seen[node], start = node, search, filled
                filled += 1
                head = start
                while head < filled:
                    for arc in range(arc_starts[queue[head]], arc_starts[queue[head] + 1]):
                        other = np.uint32(arc_heads[np.uint64(arc)])
                        if seen[other] != search and positions[other] == _UNPLACED:
                            queue[filled], seen[other] = other, search
                            filled += 1
                    head += 1
                waiting[parts, 0], waiting[parts, 1], waiting[parts, 2] = start, filled, count - 1
                parts += 1
        for index in range(low, high):
            order[index] = queue[index]
        if parts == 0:
            return count
        parts -= 1
        low, high = waiting[parts, 0], waiting[parts, 1]

        # The node that the last search reached last is a far end, so levels from it are narrow.
        search += 1
        queue[low], seen[order[high - 1]] = order[high - 1], search
        levels[0], depth, filled = low, 0, low + 1
        for head in range(low, high):
            if head == levels[depth]:
                depth += 1
                levels[depth] = filled
            for arc in range(arc_starts[queue[head]], arc_starts[queue[head] + 1]):
                other = np.uint32(arc_heads[np.uint64(arc)])
                if seen[other] == search:
                    continue
                seen[other] = search
                if positions[other] == _UNPLACED:
                    queue[filled] = other
                    filled += 1
                elif rim_end == len(rims):
                    return -1
                else:
                    rims[rim_end] = positions[other]
                    rim_end += 1

        # The best level is narrow, and has many nodes on both sides.
        first, last, best = low, high, 0.0
        for level in range(depth if high - low > _LARGEST_LEAF else 0):
            start, stop = levels[level], levels[level + 1]
            merit = (start - low) * (high - stop) / (stop - start)
            if merit > best:
                first, last, best = start, stop, merit
        fronts[count, 0], fronts[count, 1] = high - (last - first), waiting[parts, 2]
        fronts[count, 2] = rim_end
        count += 1
        for index in range(first, last):
            positions[queue[index]] = high - last + index
        # The level goes to the end of the part, and the next pass puts the pieces before it.
        for index in range(low, high):
            order[index] = queue[index]
        for index in range(first, last):
            queue[high - last + index] = order[index]
