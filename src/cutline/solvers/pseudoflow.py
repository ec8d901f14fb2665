"""Minimum s-t cut by Hochbaum's pseudoflow algorithm (2008), highest label first.

Terminal arcs start saturated, which leaves each node an excess or a deficit. Nodes form trees in
which only roots are unbalanced. A tree with excess hangs itself under a node one label lower and
pushes its excess towards that node's root, splitting wherever an arc fills up.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit

MAX_TOTAL_CAPACITY = 2**62

_NONE = -1
# The columns of a node's record.
_PARENT = 0  # _NONE for a root
_UP = 1  # the arc from the node to its parent
_CHILD = 2  # its first child
_NEXT = 3  # its next sibling; for a queued root, the next root with the same label
_PREVIOUS = 4  # its previous sibling
_ARC = 5  # its first arc not yet ruled out at the present label
_FIELDS = 6
# The columns of an arc's record.
_HEAD = 0
_SISTER = 1  # the same edge in the other direction
# The columns of a label's record.
_FIRST = 0  # the queue of roots with excess
_LAST = 1
_MEMBERS = 2  # how many nodes have the label


@dataclass(frozen=True, eq=False)
class MinimumCut:
    """The result of `minimum_cut`.

    Attributes
    ----------
    value : int
        The capacity of the cut, which equals the maximum flow.
    source_side : ndarray of bool, shape (nodes,)
        True for the nodes that stay with the source. Where several cuts tie, this is the one with
        the fewest such nodes.
    """

    value: int
    source_side: Array


def minimum_cut(
    graph: Graph, source: ArrayLike, sink: ArrayLike, reverse: ArrayLike | None = None
) -> MinimumCut:
    """Find the cheapest set of edges whose removal separates the source from the sink.

    The source and the sink are not nodes of `graph`; each node has a capacity to either. All
    capacities are integers of at least 0, and each array must sum to less than 2**62.

    Parameters
    ----------
    graph : Graph
        The edges. Its weights are the capacities from tail to head.
    source : array_like of int, shape (nodes,)
        The capacity from the source to each node: the cost of putting it on the sink's side.
    sink : array_like of int, shape (nodes,)
        The capacity from each node to the sink: the cost of putting it on the source's side.
    reverse : array_like of int, shape (edges,), optional
        The capacities from head to tail. By default they equal those from tail to head.

    Returns
    -------
    MinimumCut
        The cut's `value` and its `source_side`. The flow on each edge is not computed.

    Raises
    ------
    CutlineError
        If an array has the wrong length, or a capacity is no integer, negative or too large.

    References
    ----------
    D. S. Hochbaum, "The pseudoflow algorithm: a new algorithm for the maximum-flow problem",
    Operations Research 56(4), 992–1009, 2008.

    Examples
    --------
    A chain of three nodes, from the source to the sink, breaks at its weaker edge.

    >>> import cutline
    >>> chain = cutline.Graph(3, tails=[0, 1], heads=[1, 2], weights=[5, 2])
    >>> cut = cutline.minimum_cut(chain, source=[9, 0, 0], sink=[0, 0, 9])
    >>> cut.value, cut.source_side.tolist()
    (2, [True, True, False])
    """
    forward = _capacities(graph.weights, len(graph.tails), "edge")
    backward = forward if reverse is None else _capacities(reverse, len(forward), "reverse")
    supply = _capacities(source, graph.nodes, "source")
    demand = _capacities(sink, graph.nodes, "sink")
    count, arc_count = graph.nodes, 2 * len(forward)
    starts, arcs = np.zeros(count + 2, np.uint32), np.empty((arc_count, 2), np.uint32)
    residual, excess = np.empty(arc_count, np.int64), supply - demand
    labels, nodes = np.empty(count, np.int32), np.empty((count, _FIELDS), np.int32)
    _file_arcs(graph.tails, graph.heads, forward, backward, starts, arcs, residual)
    _settle(starts, arcs, residual, excess, labels, nodes, np.empty((count + 3, 3), np.int32))
    side = np.empty(count, bool)
    return MinimumCut(_read_cut(starts, arcs, residual, supply, excess, side, labels), side)


def _capacities(given: ArrayLike, count: int, name: str) -> Array:
    values = np.asarray(given)
    if values.shape != (count,):
        raise CutlineError(f"Expected {count} {name} capacities, not shape {values.shape}.")
    if count and values.dtype.kind not in "bui":
        raise CutlineError(f"The {name} capacities must be integers; scale and round them first.")
    values = kernel_array(values, np.int64)
    if not _fits(values):
        raise CutlineError("Capacities must be at least 0, and each array sum to less than 2**62.")
    return values


@jit(inline=True)
def _fits(capacities: Array) -> bool:
    # Summing the halves apart cannot overflow, and a negative value sets the sign of `bits`.
    high = low = bits = 0
    for index in range(len(capacities)):
        high += capacities[index] >> 32
        low += capacities[index] & 0xFFFFFFFF
        bits |= capacities[index]
    return bits >= 0 and high + (low >> 32) < MAX_TOTAL_CAPACITY >> 32


@jit(inline=True)
def _file_arcs(
    tails: Array,
    heads: Array,
    forward: Array,
    backward: Array,
    starts: Array,
    arcs: Array,
    residual: Array,
) -> None:
    """Sort both directions of each edge by node: a node's arcs begin at `starts[node]`."""
    for edge in range(len(tails)):
        starts[tails[edge] + 2] += 1
        starts[heads[edge] + 2] += 1
    for node in range(2, len(starts)):
        starts[node] += starts[node - 1]
    for edge in range(len(tails)):
        tail, head = tails[edge], heads[edge]
        out = starts[tail + 1]
        starts[tail + 1] += 1
        back = starts[head + 1]
        starts[head + 1] += 1
        arcs[out, _HEAD], arcs[out, _SISTER], residual[out] = head, back, forward[edge]
        arcs[back, _HEAD], arcs[back, _SISTER], residual[back] = tail, out, backward[edge]


@jit(inline=True)
def _settle(
    starts: Array,
    arcs: Array,
    residual: Array,
    excess: Array,
    labels: Array,
    nodes: Array,
    queues: Array,
) -> None:
    """Move excess until none can reach a deficit."""
    unreachable = len(nodes) + 2
    for label in range(len(queues)):
        queues[label, _FIRST], queues[label, _MEMBERS] = _NONE, 0
    for node in range(len(nodes)):
        labels[node] = excess[node] > 0
        nodes[node, _PARENT] = nodes[node, _CHILD] = _NONE
        nodes[node, _ARC] = starts[node]
        queues[labels[node], _MEMBERS] += 1
        if excess[node] > 0:
            _enqueue(queues, nodes, node, np.int64(labels[node]))
    label = 1
    while label >= 0:
        root: Any = np.int64(queues[label, _FIRST])
        if root == _NONE:
            label -= 1
            continue
        queues[label, _FIRST] = nodes[root, _NEXT]
        if label > 0 and queues[label - 1, _MEMBERS] == 0:
            # No path to a deficit can skip a label.
            _retire_tree(root, unreachable, labels, nodes, queues)
            continue
        node, arc = _search(root, starts, arcs, residual, labels, nodes, queues)
        if arc == _NONE:
            label += 1
            _enqueue(queues, nodes, root, label)
        else:
            _hang(node, arc, arcs, nodes)
            _push(root, arcs, residual, excess, labels, nodes, queues)


@jit(inline=True)
def _search(
    root: int,
    starts: Array,
    arcs: Array,
    residual: Array,
    labels: Array,
    nodes: Array,
    queues: Array,
) -> tuple[int, int]:
    """Find an open arc to the label below among the nodes at the root's label, or raise them."""
    label = labels[root]
    node = root
    while True:
        for arc in range(nodes[node, _ARC], starts[node + 1]):
            if labels[arcs[arc, _HEAD]] == label - 1 and residual[arc] > 0:
                nodes[node, _ARC] = arc
                return node, arc
        nodes[node, _ARC] = starts[node + 1]
        child = nodes[node, _CHILD]
        while True:
            while child != _NONE and labels[child] != label:
                child = nodes[child, _NEXT]
            if child != _NONE:
                break
            labels[node] = label + 1
            queues[label, _MEMBERS] -= 1
            queues[label + 1, _MEMBERS] += 1
            nodes[node, _ARC] = starts[node]
            if node == root:
                return root, _NONE
            child, node = nodes[node, _NEXT], nodes[node, _PARENT]
        node = child


@jit(inline=True)
def _hang(node: int, arc: int, arcs: Array, nodes: Array) -> None:
    """Make `node` the root of its tree, then hang it under the head of `arc`."""
    parent = arcs[arc, _HEAD]
    while True:
        old_parent, old_arc = nodes[node, _PARENT], nodes[node, _UP]
        if old_parent != _NONE:
            _detach(node, nodes)
        sibling = nodes[parent, _CHILD]
        nodes[node, _PARENT], nodes[node, _UP] = parent, arc
        nodes[node, _NEXT], nodes[node, _PREVIOUS] = sibling, _NONE
        nodes[parent, _CHILD] = node
        if sibling != _NONE:
            nodes[sibling, _PREVIOUS] = node
        if old_parent == _NONE:
            return
        parent, node, arc = node, old_parent, arcs[old_arc, _SISTER]


@jit(inline=True)
def _push(
    node: int,
    arcs: Array,
    residual: Array,
    excess: Array,
    labels: Array,
    nodes: Array,
    queues: Array,
) -> None:
    """Send a former root's excess up its tree. What an arc cannot take stays, in a new root."""
    amount = excess[node]
    excess[node] = 0
    while amount > 0 and nodes[node, _PARENT] != _NONE:
        parent, arc = nodes[node, _PARENT], nodes[node, _UP]
        if residual[arc] < amount:
            excess[node] = amount - residual[arc]
            amount = residual[arc]
            _detach(node, nodes)
            _enqueue(queues, nodes, node, np.int64(labels[node]))
        residual[arc] -= amount
        residual[arcs[arc, _SISTER]] += amount
        node = parent
    if excess[node] <= 0 < excess[node] + amount:
        _enqueue(queues, nodes, node, np.int64(labels[node]))
    excess[node] += amount


@jit(inline=True)
def _detach(node: int, nodes: Array) -> None:
    before, after = nodes[node, _PREVIOUS], nodes[node, _NEXT]
    if before == _NONE:
        nodes[nodes[node, _PARENT], _CHILD] = after
    else:
        nodes[before, _NEXT] = after
    if after != _NONE:
        nodes[after, _PREVIOUS] = before
    nodes[node, _PARENT] = _NONE


@jit(inline=True)
def _enqueue(queues: Array, nodes: Array, root: int, label: int | np.int64) -> None:
    """Callers pass int64 alone, since each other type would compile it again."""
    nodes[root, _NEXT] = _NONE
    if queues[label, _FIRST] == _NONE:
        queues[label, _FIRST] = root
    else:
        nodes[queues[label, _LAST], _NEXT] = root
    queues[label, _LAST] = root


@jit(inline=True)
def _retire_tree(root: int, unreachable: int, labels: Array, nodes: Array, queues: Array) -> None:
    node = root
    while True:
        queues[labels[node], _MEMBERS] -= 1
        labels[node] = unreachable
        if nodes[node, _CHILD] != _NONE:
            node = nodes[node, _CHILD]
            continue
        while node != root and nodes[node, _NEXT] == _NONE:
            node = nodes[node, _PARENT]
        if node == root:
            return
        node = nodes[node, _NEXT]


@jit(inline=True)
def _read_cut(
    starts: Array,
    arcs: Array,
    residual: Array,
    supply: Array,
    excess: Array,
    reached: Array,
    stack: Array,
) -> int:
    """Mark all that open arcs lead to from the nodes with excess, and return the cut's value."""
    size = value = 0
    for node in range(len(reached)):
        reached[node] = excess[node] > 0
        value += supply[node] - max(excess[node], 0)
        if reached[node]:
            stack[size] = node
            size += 1
    while size:
        size -= 1
        node = stack[size]
        for arc in range(starts[node], starts[node + 1]):
            head = arcs[arc, _HEAD]
            if not reached[head] and residual[arc] > 0:
                reached[head] = True
                stack[size] = head
                size += 1
    return value
