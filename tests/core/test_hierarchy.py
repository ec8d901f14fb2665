import numpy as np
import pytest
from scipy.cluster import hierarchy as scipy_hierarchy
from skimage.measure import label

import cutline
from cutline import CutlineError, Hierarchy, Regions
from tests.scenes import is_connected, is_dense, nests, patchwork, same_partition

pytestmark = pytest.mark.kernels


@pytest.fixture(scope="module")
def tree():
    return cutline.segment(patchwork(1, (14, 17)), method="mumford-shah").hierarchy


def test_every_count_is_exact_connected_and_nested(tree):
    finer = tree.leaves.labels
    for count in range(tree.leaves.count, 0, -1):
        labels = tree.cut(regions=count)
        assert labels.max() == count
        assert is_dense(labels) and is_connected(labels) and nests(finer, labels)
        finer = labels


@pytest.mark.parametrize("level", [0.5, 4.0, 30.0, 500.0])
def test_contours_ucm2_and_linkage_all_agree_with_the_cut(tree, level):
    labels = tree.cut(level=level)
    padded = np.pad(labels, ((0, 1), (0, 1)), "edge")
    block = np.stack([padded[:-1, :-1], padded[1:, :-1], padded[:-1, 1:], padded[1:, 1:]])
    assert np.array_equal(tree.contours() > level, np.ptp(block, axis=0) > 0)
    assert same_partition(label(tree.ucm2() <= level, connectivity=2)[1::2, 1::2], labels)
    assert same_partition(Hierarchy.from_ucm2(tree.ucm2()).cut(level=level), labels)
    assert scipy_hierarchy.is_valid_linkage(tree.linkage())
    assert same_partition(scipy_hierarchy.fcluster(tree.linkage(), level, "distance"), labels)


@pytest.mark.parametrize(
    ("parents", "altitudes"),
    [
        ([2, 2, 3], [0, 0, 1]),
        ([2, 1, 2], [0, 0, 1]),
        ([1, 2, 2], [0, 0, 1]),
        ([2, 2, -1], [0, 0, 1]),
        ([2, 2, 0], [0, 0, 1]),
        ([2, 2, 2], [0, 0, np.nan]),
        ([2, 2, 2], [0, 0, -1]),
        ([2, 2, 2], [0, 0]),
        ([0], [0]),
    ],
)
def test_a_damaged_tree_is_refused(parents, altitudes):
    with pytest.raises(CutlineError, match="damaged"):
        Hierarchy(Regions(np.array([[1, 2]]), 2), np.array(parents), np.array(altitudes))


@pytest.mark.parametrize(
    "choice", [{}, {"regions": 0}, {"regions": 2.5}, {"level": np.nan}, {"regions": 2, "level": 1}]
)
def test_an_impossible_cut_is_refused(tree, choice):
    with pytest.raises(CutlineError):
        tree.cut(**choice)
