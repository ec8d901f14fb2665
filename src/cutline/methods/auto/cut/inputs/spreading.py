"""Spread distances and heat from seeds over a small graph, under eight weightings at once.

Both run a fixed number of sweeps along the node order. That converges quickly where nodes
are in raster order, and the results are features for a fitted model, which saw the same shortfall.
"""

from dataclasses import dataclass

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, larger, load, smaller, splat, store

FAR = 20.0

_PATH_SWEEPS = 6
_HEAT_SWEEPS = 28
_OVERSHOOT = 1.7


@dataclass(frozen=True, eq=False)
class Links:
    """Node i reaches `others[starts[i]:starts[i + 1]]`, along the same span of `edges`."""

    starts: Array
    others: Array
    edges: Array

    @classmethod
    def of(cls, graph: Graph) -> "Links":
        ends = np.concatenate([graph.tails, graph.heads])
        order = np.argsort(ends, kind="stable")
        starts = np.searchsorted(ends[order], np.arange(graph.nodes + 1))
        others = np.concatenate([graph.heads, graph.tails])[order]
        return cls(
            kernel_array(starts, np.uint32),
            kernel_array(others, np.uint32),
            kernel_array(order % max(len(graph.tails), 1), np.uint32),
        )

    def path_costs(self, steps: Array, floors: Array, seeds: Array) -> Array:
        """(nodes, 8) least costs from any seed, at most `FAR`.

        An edge adds its row of `steps` to a path's cost, and then lifts it to its row of `floors`.
        """
        costs = np.full((len(seeds), WIDTH), FAR, np.float32)
        costs[seeds] = 0
        self._check(costs, steps, floors)
        if seeds.any():
            _relax(self.starts, self.others, self.edges, steps, floors, costs)
        return costs

    def heat(self, conductances: Array, leaks: Array, start: Array, fixed: Array) -> Array:
        """(nodes, 8) steady heat, from the guess `start` (nodes,), which `fixed` nodes keep.

        Each node also loses heat to 0, through its row of `leaks`, which must be above 0.
        """
        values = np.repeat(kernel_array(start, np.float32)[:, None], WIDTH, axis=1)
        self._check(values, conductances)
        self._check(leaks)
        free = np.flatnonzero(~fixed.reshape(len(values)))
        _diffuse(self.starts, self.others, self.edges, conductances, leaks, free, values)
        return values

    def _check(self, by_node: Array, *by_edge: Array) -> None:
        fits = all(rows.shape == (len(self.edges) // 2, WIDTH) for rows in by_edge)
        if not fits or by_node.shape != (len(self.starts) - 1, WIDTH):
            raise CutlineError(f"Expected {WIDTH} values for each node and each edge.")


@jit
def _relax(
    starts: Array, others: Array, edges: Array, steps: Array, floors: Array, costs: Array
) -> None:
    for sweep in range(_PATH_SWEEPS):
        for turn in range(len(costs)):
            node = len(costs) - 1 - turn if sweep % 2 else turn
            best = load(costs, WIDTH * node)
            for link in range(starts[node], starts[node + 1]):
                there, edge = load(costs, WIDTH * others[link]), WIDTH * edges[link]
                best = smaller(best, larger(there + load(steps, edge), load(floors, edge)))
            store(costs, WIDTH * node, best)


@jit
def _diffuse(
    starts: Array,
    others: Array,
    edges: Array,
    conductances: Array,
    leaks: Array,
    free: Array,
    values: Array,
) -> None:
    gains = np.empty((len(free), WIDTH), np.float32)
    for place in range(len(free)):
        node = free[place]
        weight = load(leaks, WIDTH * node)
        for link in range(starts[node], starts[node + 1]):
            weight += load(conductances, WIDTH * edges[link])
        store(gains, WIDTH * place, splat(_OVERSHOOT) / weight)
    for _ in range(_HEAT_SWEEPS):
        for place in range(len(free)):
            node, inflow = free[place], splat(0.0)
            for link in range(starts[node], starts[node + 1]):
                conductance = load(conductances, WIDTH * edges[link])
                inflow += conductance * load(values, WIDTH * others[link])
            kept = splat(1 - _OVERSHOOT) * load(values, WIDTH * node)
            store(values, WIDTH * node, kept + load(gains, WIDTH * place) * inflow)
