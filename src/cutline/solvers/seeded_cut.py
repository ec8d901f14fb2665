"""Label a graph from hard seeds by minimum cuts."""

import numpy as np

from cutline.core.arrays import Array
from cutline.core.graph import Graph
from cutline.solvers.pseudoflow import minimum_cut


def seeded_cut(graph: Graph, seeds: Array, leftover: int) -> Array:
    """Give each node a class, cutting as little of the integer edge weight as possible.

    `seeds` holds a class id or 0 for each node. Each class but `leftover` takes the smallest
    side of its cheapest cut from all other seeds; such sides never overlap. `leftover` takes the
    rest, ties and unlinked nodes included. For two classes this is the exact minimum.
    """
    free = seeds == 0
    classes = np.where(free, leftover, seeds).astype(np.int32)
    # Seeds become part of the terminals, which holds them without an "infinite" capacity.
    tail_free, head_free = free[graph.tails], free[graph.heads]
    inner, mixed = tail_free & head_free, tail_free != head_free
    number = np.cumsum(free) - 1
    count = int(np.count_nonzero(free))
    free_graph = Graph(
        count, number[graph.tails[inner]], number[graph.heads[inner]], graph.weights[inner]
    )
    tails, heads, weights = graph.tails[mixed], graph.heads[mixed], graph.weights[mixed]
    free_end = number[np.where(free[tails], tails, heads)]
    seed_class = np.maximum(seeds[tails], seeds[heads])
    for class_id in np.setdiff1d(seed_class, [leftover]):
        terminals = np.zeros((2, count), np.int64)
        np.add.at(terminals, ((seed_class != class_id).astype(np.intp), free_end), weights)
        side = minimum_cut(free_graph, terminals[0], terminals[1]).source_side
        classes[np.flatnonzero(free)[side]] = class_id
    return classes
