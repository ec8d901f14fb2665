import numpy as np
import pytest
from skimage import color

from cutline import Graph, Image, Regions
from cutline.features.colour import lab, luv
from cutline.features.histograms import bhattacharyya, colour_bins, region_histograms
from tests.scenes import blobs, patchwork

pytestmark = pytest.mark.kernels


def test_lab_and_luv_match_scikit_image():
    pixels = np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8)
    pixels[0, :2] = [[0] * 3, [255] * 3]
    assert np.abs(lab(Image(pixels)) - color.rgb2lab(pixels)).max() < 0.02
    assert np.abs(luv(Image(pixels)) - color.rgb2luv(pixels)).max() < 0.05


def test_one_hot_pixel_does_not_flatten_a_band():
    band = np.random.default_rng(0).integers(100, 4000, (100, 100)).astype(np.uint16)
    band[0, 0] = 65535
    assert lab(Image(band)).std() > 8


def test_bhattacharyya_matches_dense_histograms():
    pixels, regions = patchwork(3), Regions(blobs(4), 6)
    dense = np.array(
        [
            np.histogramdd(pixels[regions.labels == i], 16, [(0, 256)] * 3)[0].ravel()
            for i in range(1, 7)
        ]
    )
    roots = np.sqrt(dense / dense.sum(axis=1, keepdims=True))
    tails, heads = np.random.default_rng(0).integers(0, 6, (2, 40))
    histograms = region_histograms(regions, *colour_bins(Image(pixels)))
    found = bhattacharyya(histograms, Graph(6, tails, heads, np.ones(40)))
    assert np.allclose(found, (roots @ roots.T)[tails, heads])
