import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from skimage.metrics import variation_of_information
from sklearn import metrics as learn

from cutline import metrics
from tests import scenes


@pytest.mark.parametrize("seed", range(5))
def test_region_scores_agree_with_scikit_learn_and_scikit_image(seed):
    labels, truth = scenes.blobs(seed), scenes.blobs(seed + 9, count=4)
    found, flat = metrics.region_scores(labels, truth), (truth.ravel(), labels.ravel())
    (_, split), (joined, both) = learn.pair_confusion_matrix(*flat)
    assert found["pri"] == pytest.approx(learn.rand_score(*flat))
    assert found["fowlkes_mallows_distance"] == pytest.approx(
        1 - learn.fowlkes_mallows_score(*flat)
    )
    assert found["jaccard_distance"] == pytest.approx(1 - both / (both + split + joined))
    assert found["voi"] == pytest.approx(variation_of_information(truth, labels).sum())


def test_region_scores_by_hand():
    labels, truth = np.array([[1, 1, 1, 1, 2, 2]]), np.array([[1, 1, 1, 2, 2, 2]])
    found = metrics.region_scores(labels, truth)
    assert found["covering"] == pytest.approx((3 / 4 + 2 / 3) / 2)
    assert found["van_dongen_distance"] == pytest.approx(2 / 12)
    assert found["gce"] == pytest.approx(min(1 - (10 / 4 + 2) / 6, 1 - (3 + 5 / 3) / 6))
    assert found["bde"] == pytest.approx(0.5)
    assert metrics.region_scores(labels, [truth, labels])["covering"] == pytest.approx(
        (found["covering"] + 1) / 2
    )


def test_nothing_overflows_at_100_megapixels():
    halves = np.broadcast_to(np.arange(10_000) // 5000, (10_000, 10_000)).astype(np.uint8)
    found = metrics.region_scores(halves, halves.T, bde=False)
    assert (found["pri"], found["voi"], found["fowlkes_mallows_distance"]) == pytest.approx(
        (0.5, 2, 0.5)
    )


def test_mask_scores_leave_the_undecided_out():
    rng = np.random.default_rng(0)
    mask, truth = rng.random((20, 30)) < 0.4, rng.integers(-1, 2, (20, 30))
    pair, found = (truth[truth >= 0], mask[truth >= 0]), metrics.mask_scores(mask, truth)
    assert found["jaccard"] == pytest.approx(learn.jaccard_score(*pair))
    assert found["f"] == pytest.approx(learn.fbeta_score(*pair, beta=0.3**0.5))
    assert found["accuracy"] == pytest.approx(learn.accuracy_score(*pair))
    assert metrics.mask_scores(mask & False, truth)["f"] == 0


def test_superpixel_scores_by_hand():
    labels, truth = np.array([[1, 1, 1, 1, 2, 2, 2, 2]]), np.array([[1, 1, 1, 2, 2, 2, 2, 2]])
    found = metrics.superpixel_scores(labels, truth, radius=0)
    assert found == {
        "count": 2,
        "asa": 7 / 8,
        "boundary_recall": 0.5,
        "undersegmentation_error": 2 / 8,
    }


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(20))
def test_matching_is_as_large_as_scipy_s_assignment(seed):
    found, truth = np.random.default_rng(seed).random((2, 16, 20)) < 0.15
    gaps = np.linalg.norm(np.argwhere(found)[:, None] - np.argwhere(truth), axis=2)
    pairs = linear_sum_assignment(np.where(gaps <= 2.3, gaps, 1e4))
    assert metrics.match_boundaries(found, truth, 2.3).sum() == (gaps[pairs] <= 2.3).sum()
