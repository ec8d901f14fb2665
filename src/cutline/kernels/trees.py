"""Kernels on merge trees given as parent arrays, in which a parent follows its children."""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.labelling import find


@jit
def is_merge_tree(parents: Array, altitudes: Array, leaves: int, children: Array) -> bool:
    """`children` is an int32 zero for each node."""
    floor = 0.0
    for node in range(len(parents)):
        if parents[node] < node or children[node] != (0 if node < leaves else 2):
            return False
        if not floor <= altitudes[node] < np.inf or (node < leaves and altitudes[node] != 0):
            return False
        floor = altitudes[node]
        children[parents[node]] += 1
    return True


@jit
def ancestors(parents: Array, made: int) -> Array:
    """Each node's highest ancestor among the first `made` nodes."""
    top = np.empty(made, np.int32)
    for node in range(made - 1, -1, -1):
        top[node] = top[parents[node]] if node < parents[node] < made else node
    return top


@jit
def link(
    tails: Array, heads: Array, leaves: int, parents: Array, sets: Array, opened: Array
) -> None:
    """Merge along the edges in turn, and mark those that do. All nodes start as their own roots."""
    node = leaves
    for edge in range(len(tails)):
        first, second = find(sets, tails[edge]), find(sets, heads[edge])
        if first != second:
            parents[first] = parents[second] = sets[first] = sets[second] = node
            opened[edge] = True
            node += 1


@jit
def shallow_tree(parents: Array, leaves: int) -> tuple[Array, Array]:
    """Replay the merges as union by size: each leaf's link, and the node that made the link.

    The merge tree can be as deep as it has leaves; this one is logarithmic.
    """
    links, times = np.empty(leaves, np.int32), np.empty(leaves, np.int32)
    sizes = np.empty(leaves, np.int32)
    leader = np.zeros(len(parents), np.int32)
    for leaf in range(leaves):
        links[leaf], times[leaf], sizes[leaf], leader[leaf] = -1, len(parents), 1, leaf + 1
    waiting = np.zeros(len(parents), np.int32)
    for node in range(len(parents)):
        if node >= leaves:
            big, small = leader[leader[node] - 1] - 1, leader[waiting[node]] - 1
            if sizes[big] < sizes[small]:
                big, small = small, big
            links[small], times[small] = big, node
            sizes[big] += sizes[small]
            leader[node] = big + 1
        # Until its turn comes, a merge keeps its two children in `leader` and `waiting`.
        if leader[parents[node]] == 0:
            leader[parents[node]] = node + 1
        else:
            waiting[parents[node]] = node
    return links, times


@jit
def joins(
    start: int, stop: int, tails: Array, heads: Array, links: Array, times: Array, nodes: Array
) -> None:
    for edge in range(start, stop):
        first, second = tails[edge], heads[edge]
        node = first
        while first != second and node >= 0:
            if times[second] < times[first]:
                first, second = second, first
            node = times[first] if links[first] >= 0 else -1
            first = links[first]
        nodes[edge] = node


@jit
def add_upwards(parents: Array, values: Array) -> None:
    """Add each node's value to all its ancestors."""
    for node in range(len(parents)):
        if parents[node] != node:
            values[parents[node]] += values[node]
