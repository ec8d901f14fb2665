import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from cutline.core.regions import Regions
from cutline.methods.auto.cut.inputs.spreading import Links
from cutline.solvers.walks.random_walk import RandomWalk

pytestmark = pytest.mark.kernels

GRID = Regions.of_pixels(np.ones((7, 9), bool)).adjacency()
WEIGHTS = np.random.default_rng(0).uniform(0.3, 1, (len(GRID.tails), 8)).astype(np.float32)


def test_path_costs_agree_with_dijkstra():
    found = Links.of(GRID).path_costs(WEIGHTS, 0 * WEIGHTS, np.isin(np.arange(63), [5, 40]))
    for column, weights in enumerate(WEIGHTS.T):
        expected = dijkstra(GRID.with_weights(weights).matrix(), indices=[5, 40], min_only=True)
        assert np.allclose(found[:, column], expected, atol=1e-5)


def test_heat_agrees_with_the_random_walker():
    seeds = np.zeros(63, int)
    seeds[:9], seeds[-9:] = 1, 2
    found = Links.of(GRID).heat(WEIGHTS, np.full((63, 8), 1e-9, np.float32), seeds == 1, seeds > 0)
    for column, weights in enumerate(WEIGHTS.T):
        assert np.allclose(
            found[:, column],
            RandomWalk(GRID.with_weights(weights)).scores(seeds, np.array([1]))[:, 0],
            atol=1e-3,
        )
