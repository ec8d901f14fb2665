import heapq
import math

import higra
import numpy as np
import pytest

import cutline
from cutline.core.regions import Regions
from cutline.features.colour import lab
from cutline.solvers.greedy.merging import merge_greedily
from tests.scenes import patchwork

pytestmark = pytest.mark.kernels


def all_costs(nodes, values):
    """The cost of every border, from the pixels alone."""
    lengths = {}
    for a, b in ((nodes[:, :-1], nodes[:, 1:]), (nodes[:-1], nodes[1:])):
        for pair in zip(a.ravel(), b.ravel(), strict=True):
            if pair[0] != pair[1] and min(pair) >= 0:
                lengths[min(pair), max(pair)] = lengths.get((min(pair), max(pair)), 0) + 1

    def error(*members):
        inside = values[np.isin(nodes, members)]
        return ((inside - inside.mean(axis=0)) ** 2).sum()

    return {(a, b): (error(a, b) - error(a) - error(b)) / n for (a, b), n in lengths.items()}


@pytest.mark.parametrize("seed", range(24))
def test_every_merge_is_the_cheapest_that_a_slow_search_finds(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 8, 2)
    values = rng.random((*shape, rng.integers(1, 5)))
    if seed % 2:
        values = np.rint(values)  # many ties
    valid = rng.random(shape) > (0.25 if seed % 3 == 0 else 0)
    valid[0, 0] = True
    pixels = Regions.of_pixels(valid)
    merges = merge_greedily(
        pixels.adjacency(), values[valid], pixels.areas, rng.permutation(pixels.count)
    )
    nodes = pixels.labels - 1
    for node, cost in enumerate(merges.costs, pixels.count):
        costs = all_costs(nodes, values)
        pair = tuple(np.flatnonzero(merges.parents[:node] == node))
        assert cost == pytest.approx(costs[pair], abs=1e-9)
        assert cost == pytest.approx(min(costs.values()), abs=1e-9)
        nodes[np.isin(nodes, pair)] = node
    assert not all_costs(nodes, values)


def higra_merges(graph, means):
    """Higra's greedy loop under this cost. Its own Mumford-Shah tree looks at subtrees too."""
    sums, areas = list(means), [1] * len(means)
    edges = higra.UndirectedGraph(graph.nodes)
    edges.add_edges(graph.tails, graph.heads)
    lengths = dict.fromkeys(range(len(graph.tails)), 1)

    def costs(_, __, merged, first, second, borders):
        sums.append(sums[first] + sums[second])
        areas.append(areas[first] + areas[second])
        for border in borders:
            other, length = border.neighbour_vertex(), lengths[border.first_edge_index()]
            if border.num_edges() > 1:
                length += lengths[border.second_edge_index()]
            lengths[border.new_edge_index()] = length
            gap = sums[merged] / areas[merged] - sums[other] / areas[other]
            border.set_new_edge_weight(gap @ gap / (1 / areas[merged] + 1 / areas[other]) / length)

    first_costs = ((means[graph.tails] - means[graph.heads]) ** 2).sum(axis=1) / 2
    tree, altitudes = higra.binary_partition_tree(edges, costs, first_costs)
    return tree.parents(), altitudes[graph.nodes :]


def merges_by_a_heap_of_all_borders(graph, means):
    means, areas, borders = means.tolist(), [1] * len(means), [{} for _ in means]
    parents, costs, heap = list(range(2 * len(means) - 1)), [], []

    def add_border(a, b, length):
        borders[a][b] = borders[b][a] = length
        error = math.dist(means[a], means[b]) ** 2 / (1 / areas[a] + 1 / areas[b])
        heapq.heappush(heap, (error / length, a, b))

    for a, b in zip(graph.tails.tolist(), graph.heads.tolist(), strict=True):
        add_border(a, b, 1)
    while heap:
        cost, a, b = heapq.heappop(heap)
        if parents[a] == a and parents[b] == b:
            parents[a] = parents[b] = merged = len(means)
            areas.append(areas[a] + areas[b])
            pairs = zip(means[a], means[b], strict=True)
            means.append([(areas[a] * u + areas[b] * v) / areas[merged] for u, v in pairs])
            borders.append({})
            costs.append(cost)
            for other in {*borders[a], *borders[b]}:
                if parents[other] == other:
                    add_border(merged, other, borders[a].get(other, 0) + borders[b].get(other, 0))
    return parents, costs


# The larger images fill the pool, and have several buckets to an octave.
@pytest.mark.parametrize(
    ("reference", "shape", "bands"),
    [
        (higra_merges, (24, 30), 3),
        (merges_by_a_heap_of_all_borders, (90, 100), 1),
        (merges_by_a_heap_of_all_borders, (90, 100), 3),
    ],
)
def test_the_merges_are_those_of_a_plain_greedy_loop(reference, shape, bands):
    steps = np.random.default_rng(0).standard_normal((2, *shape, bands))
    means = (steps[0].cumsum(axis=0) + steps[1].cumsum(axis=1)).reshape(-1, bands)
    graph = Regions.of_pixels(np.ones(shape, bool)).adjacency()
    parents, costs = reference(graph, means)
    merges = merge_greedily(graph, means, np.ones(len(means), int))
    assert np.array_equal(merges.parents, parents)
    assert np.allclose(merges.costs, costs)


def test_a_tie_goes_to_the_smaller_pair():
    chain = cutline.Graph(4, [0, 1, 2], [1, 2, 3], np.ones(3, int))
    merges = merge_greedily(chain, np.zeros((4, 1)), np.array([5, 1, 3, 2]))
    assert merges.parents.tolist() == [6, 4, 4, 5, 5, 6, 6]


@pytest.mark.parametrize(
    "choice", [{"regions": 1}, {"regions": 7}, {"regions": 900}, {"level": 30.0}]
)
def test_reported_energy_equals_the_energy_of_the_labels(choice):
    image = patchwork(0, (90, 120))
    result = cutline.segment(image, method="mumford-shah", **choice)
    labels, colours = result.labels, lab(cutline.Image(image)).astype(float)
    error = sum(
        colours[labels == i].var(axis=0).sum() * (labels == i).sum() for i in np.unique(labels)
    )
    length = np.count_nonzero(np.diff(labels, axis=0)) + np.count_nonzero(np.diff(labels, axis=1))
    assert result.details["boundary_length"] == length
    assert result.details["energy"] == pytest.approx(error + result.details["lambda"] * length)


def test_a_flat_image_merges_in_a_balanced_tree():
    """One region that swallowed pixel after pixel would take quadratic time."""
    parents = cutline.segment(np.zeros((128, 128)), method="mumford-shah").hierarchy.parents
    nodes, depth = np.arange(128 * 128), 0
    while (nodes != parents[nodes]).any():
        nodes, depth = parents[nodes], depth + 1
    assert depth < 30
