"""A weighted graph as three arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.checks import whole_number
from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.labelling import number_sets, unite

# Solvers number both directions of every edge, and spare room, in 32 bits.
MAX_EDGES = 700_000_000


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted graph, as a list of edges.

    Edge i joins the node ``tails[i]`` to the node ``heads[i]``. Each edge is listed once.

    Parameters
    ----------
    nodes : int
        The number of nodes, which are numbered from 0. At most 700 million.
    tails, heads : array_like of int, shape (edges,)
        The two ends of each edge, from 0 to ``nodes - 1``. At most 700 million edges.
    weights : array_like, shape (edges,)
        A number for each edge, such as a capacity, an affinity or a border's length.

    Raises
    ------
    CutlineError
        If the three arrays differ in length, or an edge names a node that does not exist.

    See Also
    --------
    minimum_cut : Split a graph in two at the least cost.
    Regions.adjacency : The graph of the regions that touch.

    Examples
    --------
    >>> import cutline
    >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
    >>> chain.nodes, chain.weights.tolist()
    (3, [5, 2])
    """

    nodes: int
    tails: Array
    heads: Array
    weights: Array

    def __post_init__(self) -> None:
        nodes = whole_number(self.nodes, "A graph's node count", least=0)
        tails, heads, weights = map(np.asarray, (self.tails, self.heads, self.weights))
        if tails.ndim != 1 or not tails.shape == heads.shape == weights.shape:
            raise CutlineError("A graph needs one tail, one head and one weight for each edge.")
        if max(nodes, len(tails)) > MAX_EDGES:
            raise CutlineError(f"A graph may have at most {MAX_EDGES:,} nodes and as many edges.")
        for ends in (tails, heads):
            if ends.size and (ends.dtype.kind not in "ui" or ends.min() < 0 or ends.max() >= nodes):
                raise CutlineError(f"Edges must join whole node numbers from 0 to {nodes - 1}.")
        object.__setattr__(self, "nodes", nodes)
        object.__setattr__(self, "tails", kernel_array(tails, np.int32))
        object.__setattr__(self, "heads", kernel_array(heads, np.int32))
        object.__setattr__(self, "weights", weights)

    def with_weights(self, weights: ArrayLike) -> "Graph":
        """Give the same edges other weights.

        Parameters
        ----------
        weights : array_like, shape (edges,)
            The new weight of each edge.

        Returns
        -------
        Graph
            A new graph; this one is unchanged.

        Examples
        --------
        >>> import cutline
        >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
        >>> chain.with_weights(10 * chain.weights).weights.tolist()
        [50, 20]
        """
        return Graph(self.nodes, self.tails, self.heads, np.asarray(weights))

    def select(self, edges: Array) -> "Graph":
        """Keep all nodes, and only some of the edges.

        Parameters
        ----------
        edges : ndarray
            The indices of the edges to keep, or a boolean for each edge.

        Returns
        -------
        Graph
            A new graph with the same node numbers.

        Examples
        --------
        >>> import cutline
        >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
        >>> chain.select(chain.weights > 3).heads.tolist()
        [1]
        """
        return Graph(self.nodes, self.tails[edges], self.heads[edges], self.weights[edges])

    def components(self) -> tuple[Array, int]:
        """Find the connected components.

        Returns
        -------
        component : ndarray of int32, shape (nodes,)
            Each node's component, numbered from 0 in the order of their first nodes.
        count : int
            The number of components.

        Examples
        --------
        >>> import cutline
        >>> component, count = cutline.Graph(3, [0], [2], [1.0]).components()
        >>> component.tolist(), count
        ([0, 1, 0], 2)
        """
        sets = np.arange(self.nodes, dtype=np.int32)
        return sets, _components(self.tails, self.heads, sets)

    def cheapest_edges(self) -> Array:
        """Find each node's edge of least weight.

        Returns
        -------
        ndarray of int32, shape (nodes,)
            The index of that edge, the first among equals, or -1 for a node with no edge.

        Examples
        --------
        >>> import cutline
        >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
        >>> chain.cheapest_edges().tolist()
        [0, 1, 1]
        """
        return cheapest(self.tails, self.heads, kernel_array(self.weights, np.float64), self.nodes)

    def contract(self, groups: Array, count: int) -> tuple["Graph", Array]:
        """Turn each group of nodes into one node.

        Parameters
        ----------
        groups : ndarray of int, shape (nodes,)
            Each node's group, from 0 to ``count - 1``.
        count : int
            The number of groups.

        Returns
        -------
        graph : Graph
            The graph of the groups. Edges between the same two groups become one, with the sum
            of their weights.
        edge_map : ndarray of int32, shape (edges,)
            Each old edge's index in the new graph, or -1 if it lies inside a group.

        Raises
        ------
        CutlineError
            If a node has no group in that range.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
        >>> graph, edge_map = chain.contract(np.array([0, 0, 1]), 2)
        >>> graph.weights.tolist(), edge_map.tolist()
        ([2], [-1, 0])
        """
        if groups.shape != (self.nodes,) or not 0 <= groups.min() <= groups.max() < count:
            raise CutlineError(f"Expected a group from 0 to {count - 1} for each node.")
        tails, heads, edge_map = contracted_edges(
            self.tails, self.heads, kernel_array(groups, np.int32), count
        )
        sums = np.bincount(edge_map + 1, self.weights, len(tails) + 1)[1:]
        return Graph(count, tails, heads, sums.astype(self.weights.dtype, copy=False)), edge_map

    def matrix(self) -> Any:
        """Convert the graph to a sparse matrix.

        Returns
        -------
        scipy.sparse.csr_array of float64, shape (nodes, nodes)
            The symmetric matrix of the weights.

        Examples
        --------
        >>> import cutline
        >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
        >>> chain.matrix().toarray().tolist()
        [[0.0, 5.0, 0.0], [5.0, 0.0, 2.0], [0.0, 2.0, 0.0]]
        """
        from scipy import sparse

        ends = np.r_[self.tails, self.heads], np.r_[self.heads, self.tails]
        weights = np.tile(self.weights.astype(np.float64), 2)
        return sparse.csr_array((weights, ends), shape=(self.nodes, self.nodes))


@jit
def _components(tails: Array, heads: Array, sets: Array) -> int:
    for edge in range(len(tails)):
        unite(sets, tails[edge], heads[edge])
    return number_sets(sets)


@jit
def cheapest(tails: Array, heads: Array, weights: Array, nodes: int) -> Array:
    best = np.full(nodes, -1, np.int32)
    for edge in range(len(tails)):
        for node in (tails[edge], heads[edge]):
            if best[node] < 0 or weights[edge] < weights[best[node]]:
                best[node] = edge
    return best


@jit
def contracted_edges(
    tails: Array, heads: Array, groups: Array, count: int
) -> tuple[Array, Array, Array]:
    """The tails and heads of the edges between groups, and each old edge's new index or -1."""
    # Sort the edges by their lower group; equal pairs then meet within one run. Edges inside a
    # group go last. No step branches on the data, which a processor could not predict.
    ends, edge_map = np.empty(count + 1, np.int32), np.empty(len(tails), np.int32)
    new_tails, new_heads = np.empty(len(tails), np.int32), np.empty(len(tails), np.int32)
    edge_to = np.empty(count + 1, np.int32)
    for group in range(count + 1):
        ends[group], edge_to[group] = 0, -1
    for edge in range(len(tails)):
        first, second = groups[np.uint32(tails[edge])], groups[np.uint32(heads[edge])]
        edge_map[edge] = min(first, second) if first != second else count
        ends[np.uint32(edge_map[edge])] += 1
    for group in range(count):
        ends[group + 1] += ends[group]
    # The new heads overwrite the sorted edges as those are read.
    in_order = new_heads
    for edge in range(len(tails)):
        run = np.uint32(edge_map[edge])
        ends[run] -= 1
        in_order[np.uint32(ends[run])], edge_map[edge] = edge, -1
    made = start = previous = 0
    for index in range(ends[count]):
        old = np.uint32(in_order[index])
        first, second = groups[np.uint32(tails[old])], groups[np.uint32(heads[old])]
        low, high = min(first, second), np.uint32(max(first, second))
        start, previous = max(start, made * (low != previous)), low
        is_new = edge_to[high] < start
        new_tails[np.uint64(made)], new_heads[np.uint64(made)] = low, high
        edge_map[old] = edge_to[high] = max(edge_to[high], (made + 1) * is_new - 1)
        made += is_new
    return new_tails[:made], new_heads[:made], edge_map


def add_rows(rows: Array, targets: Array, count: int) -> Array:
    """float32 sums of the rows that share a target. Rows whose target is -1 are dropped."""
    sums = np.zeros((count + 1, rows.shape[1]), np.float32)
    _add_rows(rows, targets, sums)
    return sums[1:]


@jit
def _add_rows(rows: Array, targets: Array, sums: Array) -> None:
    for row in range(len(rows)):
        target = np.uint32(targets[row] + 1)
        for column in range(rows.shape[1]):
            sums[target, column] += rows[row, column]
