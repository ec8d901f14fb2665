from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from cutline import CutlineError, Regions
from tests.scenes import is_connected, is_dense, nests

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(20))
def test_pieces_borders_and_means_match_plain_numpy(seed):
    rng = np.random.default_rng(seed)
    given = rng.integers(0, 3, rng.integers(1, 14, 2))
    given[0, 0] = 1
    regions = Regions.connected(given)
    labels, ids = regions.labels, np.arange(1, regions.count + 1)
    assert regions.count == ndimage.label(given == 1)[1] + ndimage.label(given == 2)[1]
    assert is_dense(labels) and is_connected(labels) and nests(labels, given)

    sides = [(labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])]
    pairs = [sorted(pair) for a, b in sides for pair in zip(a.flat, b.flat, strict=True)]
    graph = regions.adjacency()
    found = dict(
        zip(zip(graph.tails + 1, graph.heads + 1, strict=True), graph.weights, strict=True)
    )
    assert found == Counter((a, b) for a, b in pairs if 0 < a < b)

    values = rng.random(labels.shape)
    assert np.allclose(regions.means(values)[:, 0], ndimage.mean(values, labels, ids))
    assert np.allclose(regions.centroids[:, ::-1], ndimage.center_of_mass(labels, labels, ids))
    assert np.array_equal(regions.paint(ids.astype(np.int32)), labels)


def test_labels_past_the_count_never_reach_a_kernel():
    with pytest.raises(CutlineError, match="from 0 to 1"):
        Regions(np.array([[1, 2]]), 1)
