import numpy as np
import pytest

import cutline
from cutline.core.regions import Regions
from cutline.features.colour import lab
from cutline.solvers.merging import merge_greedily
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
    merges = merge_greedily(pixels.adjacency(), values[valid], pixels.areas)
    nodes = pixels.labels - 1
    for node, cost in enumerate(merges.costs, pixels.count):
        costs = all_costs(nodes, values)
        pair = tuple(np.flatnonzero(merges.parents[:node] == node))
        assert cost == pytest.approx(costs[pair], abs=1e-9)
        assert cost == pytest.approx(min(costs.values()), abs=1e-9)
        nodes[np.isin(nodes, pair)] = node
    assert not all_costs(nodes, values)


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
