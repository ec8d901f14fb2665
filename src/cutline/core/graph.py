"""A weighted graph as three arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Array, plain, whole_number
from cutline.core.errors import CutlineError

# Solvers number both directions of every edge, and spare room, in 32 bits.
MAX_EDGES = 700_000_000


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes 0 to `nodes - 1`; edge i joins `tails[i]` to `heads[i]` and is listed once."""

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
        object.__setattr__(self, "tails", plain(tails, np.int32))
        object.__setattr__(self, "heads", plain(heads, np.int32))
        object.__setattr__(self, "weights", weights)

    def with_weights(self, weights: ArrayLike) -> "Graph":
        """The same edges with other weights."""
        return Graph(self.nodes, self.tails, self.heads, np.asarray(weights))
