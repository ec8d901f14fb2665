"""Two-class labelling by one minimum cut, with some nodes fixed beforehand."""

from dataclasses import dataclass

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.solvers.pseudoflow import minimum_cut

IN, FREE, OUT = 1, 0, -1

_INTEGER_RANGE = 2.0**50


@dataclass(frozen=True, eq=False)
class BinaryProblem:
    """Choose the nodes that maximise their summed `unary` less the weight of the edges cut."""

    graph: Graph
    unary: Array

    def fixing(self, constraints: Array) -> "BinaryProblem":
        """The problem on the `FREE` nodes alone, in order; edges to the others become unary.

        This holds fixed nodes without an "infinite" capacity, and makes the graph smaller.
        """
        graph = self.graph
        if not constraints.shape == self.unary.shape == (graph.nodes,):
            raise CutlineError("Expected one constraint and one unary term for each node.")
        constraints = kernel_array(constraints, np.int8)
        free = constraints == FREE
        numbers, left = np.cumsum(free, dtype=np.int32) - 1, self.unary[free].astype(float)
        edges = graph.tails.copy(), graph.heads.copy(), graph.weights.astype(float)
        kept = _fix(constraints, numbers, *edges, left)
        return BinaryProblem(Graph(len(left), *(values[:kept] for values in edges)), left)

    def solve(self) -> Array:
        """bool (nodes,): the smallest best choice. Weights are rounded to about 15 digits."""
        size = max(float(np.abs(self.unary).sum() + self.graph.weights.sum()), 1e-200)
        # A power of two keeps whole numbers exact.
        scale = 2.0 ** np.floor(np.log2(_INTEGER_RANGE / size))
        unary, weights = ((v * scale).astype(np.int64) for v in (self.unary, self.graph.weights))
        return minimum_cut(
            self.graph.with_weights(weights), unary.clip(0), (-unary).clip(0)
        ).source_side

    def solve_with(self, constraints: Array) -> Array:
        """`solve`, with each node `IN`, `OUT` or `FREE`."""
        chosen = constraints == IN
        chosen[constraints == FREE] = self.fixing(constraints).solve()
        return chosen


def constraints_for(seeds: Array, class_id: int) -> Array:
    """`IN` for seeds of this class, `OUT` for other seeds, and `FREE` where `seeds` is 0."""
    return np.where(seeds == class_id, np.int8(IN), (seeds != 0) * np.int8(OUT))


def seeded_cut(graph: Graph, seeds: Array, leftover: int) -> Array:
    """Give each node a class, cutting as little edge weight as possible.

    `seeds` holds a class id or 0 for each node. Each class but `leftover` takes the smallest
    set that a cheapest cut parts from all other seeds; these never overlap. `leftover` takes
    the rest, ties and unlinked nodes included. For two classes this is the exact minimum.
    """
    classes = np.full(graph.nodes, leftover, np.int32)
    problem = BinaryProblem(graph, np.zeros(graph.nodes))
    for class_id in np.setdiff1d(seeds, [0, leftover]):
        classes[problem.solve_with(constraints_for(seeds, class_id))] = class_id
    return classes


@jit
def _fix(
    constraints: Array, numbers: Array, tails: Array, heads: Array, weights: Array, unary: Array
) -> int:
    """Move the edges between free nodes to the front, under their `numbers`, and count them."""
    kept = 0
    for edge in range(len(tails)):
        tail, head, weight = tails[edge], heads[edge], weights[edge]
        if constraints[tail] == FREE and constraints[head] == FREE:
            tails[kept], heads[kept], weights[kept] = numbers[tail], numbers[head], weight
            kept += 1
        elif constraints[tail] == FREE:
            unary[numbers[tail]] += constraints[head] * weight
        elif constraints[head] == FREE:
            unary[numbers[head]] += constraints[tail] * weight
    return kept
