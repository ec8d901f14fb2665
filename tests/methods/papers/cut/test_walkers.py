"""The random walkers against scikit-image and dense algebra."""

import numpy as np
import pytest
from skimage.segmentation import random_walker

import cutline
from cutline.core.regions import Regions
from cutline.features.pairs import squared_gaps
from cutline.solvers.walks.random_walk import RandomWalk
from tests import scenes


def test_walks_agree_with_scikit_image_under_its_weights():
    grey = scenes.patchwork(0)[..., 0] / 255
    seeds = np.zeros(grey.shape, int)
    seeds[3, 3], seeds[30, 40], seeds[35, 5] = 1, 2, 3
    pairs = Regions.of_pixels(np.ones(grey.shape, bool)).adjacency()
    weights = np.exp(-130 * squared_gaps(grey.reshape(-1, 1), pairs) / (10 * grey.std())) + 1e-10
    ours = RandomWalk(pairs.with_weights(weights)).scores(seeds.ravel(), np.array([1, 2, 3]))
    theirs = random_walker(grey, seeds, mode="bf", return_full_prob=True)
    assert np.allclose(ours.T.reshape(theirs.shape), theirs, atol=1e-5)


@pytest.mark.parametrize(("method", "alpha"), [("nrw", 1.0), ("nlrw", 0.99)])
def test_normalized_walks_solve_their_own_laplacian(method, alpha):
    grey = np.random.default_rng(0).random((5, 6))
    grey[0, :2], grey[4, 4:] = 0, 1  # The whole range, so that scaling changes nothing.
    strokes = np.zeros((5, 6), int)
    strokes[0, :2], strokes[4, 4:] = 1, 2
    pairs = Regions.of_pixels(np.ones((5, 6), bool)).adjacency()
    gaps = np.abs(grey.ravel()[pairs.tails] - grey.ravel()[pairs.heads])
    weights = (
        pairs.with_weights(np.exp(-3 * (gaps - gaps.min()) / np.ptp(gaps)) + 1e-5)
        .matrix()
        .toarray()
    )
    lazy = (1 - alpha) * np.eye(30) + alpha * weights
    degrees = lazy.sum(axis=1)
    laplacian = (np.diag(degrees) - lazy) / np.sqrt(np.outer(degrees, degrees))
    free = strokes.ravel() == 0
    expected = np.linalg.solve(laplacian[free][:, free], -laplacian[free] @ (strokes.ravel() == 1))
    scores = cutline.cut(grey, strokes, method, beta=3).scores
    assert np.allclose(scores[..., 0].ravel()[free], expected, atol=1e-3)
