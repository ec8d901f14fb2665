import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

from cutline import CutlineError, Graph, Regions, minimum_cut
from cutline.solvers.binary_cut import seeded_cut

pytestmark = pytest.mark.kernels


def random_problem(rng, nodes, top):
    """Loops, parallel edges, zero capacities and unlinked nodes all occur."""
    edges = rng.integers(0, 4 * nodes)
    graph = Graph(nodes, *rng.integers(0, nodes, (2, edges)), rng.integers(0, top, edges))
    source, sink = rng.integers(0, 2 * top, (2, nodes)) * (rng.random((2, nodes)) < rng.random())
    return graph, source, sink, rng.integers(0, top, edges)


def capacity(side, graph, source, sink, reverse):
    tail, head = side[..., graph.tails], side[..., graph.heads]
    return (tail & ~head) @ graph.weights + (head & ~tail) @ reverse + ~side @ source + side @ sink


def scipy_value(graph, source, sink, reverse):
    n, nodes = graph.nodes, np.arange(graph.nodes)
    rows = np.r_[graph.tails, graph.heads, np.full(n, n), nodes]
    columns = np.r_[graph.heads, graph.tails, nodes, np.full(n, n + 1)]
    weights = np.r_[graph.weights, reverse, source, sink].astype(np.int32)
    matrix = sparse.csr_array((weights, (rows, columns)), shape=(n + 2, n + 2))
    return maximum_flow(matrix, n, n + 1).flow_value


@pytest.mark.parametrize("top", [3, 100, 2**55])
def test_finds_the_smallest_best_side_that_brute_force_finds(top):
    rng = np.random.default_rng(top)
    for _ in range(1000):
        problem = random_problem(rng, rng.integers(1, 9), top)
        sides = np.array(list(itertools.product([False, True], repeat=problem[0].nodes)))
        values = capacity(sides, *problem)
        cut = minimum_cut(*problem)
        assert cut.value == values.min()
        assert np.array_equal(cut.source_side, sides[values == values.min()].all(axis=0))


def test_agrees_with_scipy_on_larger_graphs():
    rng = np.random.default_rng(1)
    for _ in range(2000):
        problem = random_problem(rng, rng.integers(2, 150), rng.choice([2, 10, 1000]))
        cut = minimum_cut(*problem)
        assert cut.value == scipy_value(*problem) == capacity(cut.source_side, *problem)


def test_agrees_with_scipy_on_seeded_grids():
    rng = np.random.default_rng(2)
    grid = Regions.of_pixels(np.ones((30, 40), bool)).adjacency()
    for _ in range(30):
        graph = grid.with_weights(rng.integers(0, 50, len(grid.tails)))
        source, sink = 10**5 * (rng.random((2, grid.nodes)) < 0.005)
        assert minimum_cut(graph, source, sink).value == scipy_value(
            graph, source, sink, graph.weights
        )


def test_a_graph_with_no_nodes_has_an_empty_cut():
    assert minimum_cut(Graph(0, [], [], []), [], []).value == 0


@pytest.mark.parametrize("weights", [[-1, 1], [0.5, 1], [2**61, 2**61], np.uint64([2**63, 1])])
def test_refuses_capacities_that_it_cannot_hold(weights):
    with pytest.raises(CutlineError, match="apacities"):
        minimum_cut(Graph(2, [0, 1], [1, 0], weights), [1, 0], [0, 1])


@pytest.mark.parametrize("head", [-1, 2, 2**32, 0.5])
def test_refuses_edges_that_leave_the_graph(head):
    with pytest.raises(CutlineError, match="from 0 to 1"):
        Graph(2, [0], [head], [1])


def test_seeded_cut_parts_three_classes_at_the_weak_links():
    chain = Graph(7, range(5), range(1, 6), [9, 1, 9, 2, 9])
    seeds = np.array([1, 0, 0, 5, 0, 2, 0])
    assert seeded_cut(chain, seeds, leftover=2).tolist() == [1, 1, 5, 5, 2, 2, 2]
