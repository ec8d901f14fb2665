import numpy as np
import pytest

from cutline.core.hierarchy import Hierarchy
from cutline.core.regions import Regions
from cutline.solvers.linkage import cost_linkage
from cutline.solvers.local_linkage import local_linkage
from cutline.solvers.rounds import Clusters

pytestmark = pytest.mark.kernels


def signed_cost(now, changed=None):
    areas = now.node_sums[now.tails, 0] + now.node_sums[now.heads, 0]
    return now.edge_sums[:, 0] / now.edge_sums[:, 1] + np.log(areas) / 4


@pytest.mark.parametrize("share", [0, 0.03, 0.25, 1])
@pytest.mark.parametrize("seed", range(4))
def test_the_merges_are_those_of_costing_every_edge_in_every_round(seed, share):
    rng = np.random.default_rng(seed)
    pixels = Regions.of_pixels(rng.random((11, 13)) > 0.1 * seed)
    grid = pixels.adjacency()
    edge_sums = np.column_stack([rng.uniform(-1, 1, len(grid.tails)), grid.weights])
    start = Clusters(grid.tails, grid.heads, rng.uniform(1, 2, (grid.nodes, 1)), edge_sums)
    expected = cost_linkage(start, lambda now: signed_cost(now) + 1, share)
    found = local_linkage(start, signed_cost, share)
    assert np.allclose(found.weights + 1, expected.weights, atol=1e-5)
    trees = [
        Hierarchy.from_borders(pixels, merges.with_weights(np.arange(len(merges.tails))))
        for merges in (found, expected)
    ]
    assert np.array_equal(trees[0].parents, trees[1].parents)


def test_only_the_edges_of_merged_clusters_are_costed_again():
    chain = np.arange(6, dtype=np.int32)
    edge_sums = np.column_stack([[9, 8, 1, 7, 6], np.ones(5)])
    asked = []

    def recording(now, changed):
        pairs = sorted(zip(now.tails.tolist(), now.heads.tolist(), strict=True))
        asked.append((np.flatnonzero(changed).tolist(), pairs))
        return signed_cost(now)

    local_linkage(Clusters(chain[:-1], chain[1:], np.ones((6, 1)), edge_sums), recording, 0)
    assert asked[1:3] == [([2], [(1, 2), (2, 4)]), ([4], [(2, 4)])]
