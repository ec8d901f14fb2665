import numpy as np
import pytest

import cutline
from cutline.core.regions import Regions
from cutline.methods.auto.superpixels import _cell_graph

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(8))
def test_the_graph_of_the_cells_has_each_border_once(seed):
    rng = np.random.default_rng(seed)
    given = rng.integers(0, 6, rng.integers(1, 30, 2))
    given[0] = 1  # One cell with far more neighbours than it has slots.
    cells = Regions.connected(given)
    colours, sides = rng.random((*given.shape, 3), np.float32), np.ones((2, *given.shape), "f4")
    sides[1] = 100
    found, expected = _cell_graph(cells.labels, cells.count, colours, sides), cells.adjacency()
    lengths, strengths = found.edge_sums.T
    assert sorted(zip(found.tails, found.heads, lengths, strict=True)) == sorted(
        zip(expected.tails, expected.heads, expected.weights, strict=True)
    )
    labels = cells.labels
    across, down = (((v[1:] != v[:-1]) & (v[1:] * v[:-1] > 0)).sum() for v in (labels.T, labels))
    assert strengths.sum() == across + 100 * down
    assert np.allclose(found.node_sums[:, 1:] / found.node_sums[:, :1], cells.means(colours))


@pytest.mark.parametrize("count", [30, 600, 6000])  # Cells of 4, 2 and 1 pixels a side.
def test_superpixels_are_the_same_on_any_threads(photo, count, monkeypatch):
    found = []
    for threads in ("1", "5"):
        monkeypatch.setenv("CUTLINE_THREADS", threads)
        found.append(cutline.superpixels(photo, count).labels)
    assert np.array_equal(*found)
