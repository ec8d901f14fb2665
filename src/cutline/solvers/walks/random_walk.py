"""The random walker (Grady 2006), whose variants differ only in how seeds are weighted."""

import numpy as np

from cutline.core.graph import Graph
from cutline.kernels.arrays import Array
from cutline.solvers.walks.cholesky import solve
from cutline.solvers.walks.dissection import Dissection


class RandomWalk:
    """A graph with weights above 0, and all the work on it that seeds do not change."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._plan = graph, Dissection.of(graph)
        self._components = graph.components()[0]
        ends = np.r_[graph.tails, graph.heads]
        self.degrees = np.bincount(ends, np.tile(graph.weights, 2), graph.nodes)

    def scores(self, seeds: Array, classes: Array, scales: Array | None = None) -> Array:
        """(nodes, classes): the chance that a walk from each node first meets each class of seed.

        With `scales` s, this solves with the Laplacian diag(s) L diag(s) instead. Nodes that no
        seed can reach score 0 for all classes.
        """
        graph, seeded = self._graph, seeds != 0
        reached = np.bincount(self._components[seeded], minlength=graph.nodes) > 0
        free = ~seeded & reached.take(self._components)
        scales = np.ones(graph.nodes) if scales is None else scales
        known = (seeds == classes[:, None]) * scales
        tail_is_free, head_is_free = free.take(graph.tails), free.take(graph.heads)
        # What the seeds pass to their free neighbours joins the right-hand side.
        edges = np.flatnonzero(tail_is_free != head_is_free)
        ends = graph.tails[edges], graph.heads[edges]
        inner, outer = np.where(tail_is_free[edges], ends, ends[::-1])
        np.add.at(known.T, inner, (known[:, outer] * graph.weights[edges]).T)
        # Every other node keeps its row, as x = its known value, so one order suits any seeds.
        on_edges = -graph.weights * (tail_is_free & head_is_free)
        solved = solve(self._plan, np.where(free, self.degrees, 1), on_edges, known)
        return np.ascontiguousarray((solved / scales).T)
