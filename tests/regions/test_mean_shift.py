import numpy as np
import pytest

import cutline
from cutline.regions.mean_shift import mean_shift_filter
from tests.scenes import blobs, nests, patchwork

pytestmark = pytest.mark.kernels


def climb(colours, valid, y, x, spatial, colour):
    points = np.column_stack([np.argwhere(valid), colours[valid]])
    centre = np.r_[y, x, colours[y, x]]
    for _ in range(100):
        squares = (points - centre) ** 2
        squares[:, 2] *= 4 if centre[2] > 80 else 1
        near = (squares[:, :2].sum(axis=1) < spatial**2) & (squares[:, 2:].sum(axis=1) < colour**2)
        move = points[near].mean(axis=0) - centre
        centre += move
        if move @ move < 0.01:
            break
    return centre[2:]


@pytest.mark.parametrize(("bands", "spatial"), [(1, 2.7), (3, 7.1), (5, 4.3)])
def test_filter_matches_a_plain_climb(bands, spatial):
    rng = np.random.default_rng(bands)
    colours = rng.normal(79, 3, (15, 19, bands)).astype(np.float32)
    valid = rng.random((15, 19)) > 0.1
    modes = mean_shift_filter(colours, valid, spatial, 6.5, lightness=True)
    expected = [climb(colours, valid, y, x, spatial, 6.5) for y, x in np.argwhere(valid)]
    # Rounding can move a pixel across the window's edge, and a climb with it.
    assert np.mean(np.abs(modes[valid] - expected).max(axis=1) < 1e-3) > 0.98


def test_regions_follow_the_patches_and_none_is_small():
    labels = cutline.superpixels(patchwork(0), method="mean-shift", min_area=25).labels
    assert np.bincount(labels.ravel())[1:].min() >= 25
    assert nests(labels, blobs(0))
