import numpy as np
import pytest

from cutline.core.graph import Graph
from cutline.core.regions import Regions
from cutline.solvers.walks.cholesky import solve
from cutline.solvers.walks.dissection import Dissection

pytestmark = pytest.mark.kernels


def grid(shape, gaps=0.0):
    return Regions.of_pixels(np.random.default_rng(0).random(shape) >= gaps).adjacency()


def with_hubs(nodes, hubs):
    """Far from flat: its rims overflow the room that a grid needs."""
    tails, heads = np.indices((hubs, nodes - hubs)).reshape(2, -1)
    return Graph(nodes, tails, hubs + heads, np.ones(len(tails)))


GRAPHS = {
    "one node": grid((1, 1)),
    "no edges": Graph(5, [], [], []),
    "a line": grid((1, 200)),
    "a grid": grid((23, 31)),
    "holes": grid((25, 25), 0.2),
    "islands": grid((30, 30), 0.45),
    "hubs": with_hubs(150, 10),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_solutions_agree_with_dense_algebra(name):
    graph, rng = GRAPHS[name], np.random.default_rng(1)
    on_edges = rng.uniform(-1, 1, len(graph.tails))
    matrix = graph.with_weights(on_edges).matrix().toarray()
    diagonal = np.abs(matrix).sum(axis=1) + 0.01
    right_sides = rng.standard_normal((3, graph.nodes))
    found = solve(Dissection.of(graph), diagonal, on_edges, right_sides)
    assert np.allclose(found, np.linalg.solve(matrix + np.diag(diagonal), right_sides.T).T)


def test_a_grid_has_no_front_much_wider_than_its_side():
    plan = Dissection.of(grid((120, 120)))
    assert (np.diff(plan.starts) + np.diff(plan.rim_starts)).max() <= 2 * 120
