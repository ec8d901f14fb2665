import numpy as np
import pytest
from skimage import morphology

from cutline.features.morphology import erode, reconstruct
from cutline.regions.watershed import watershed_regions

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(8))
def test_erosion_and_reconstruction_agree_with_scikit_image(seed):
    rng = np.random.default_rng(seed)
    relief, radius = rng.integers(0, 60000, rng.integers(2, 40, 2), np.uint16), 1 + seed
    marker = morphology.erosion(relief, morphology.disk(radius), mode="ignore")
    assert np.array_equal(erode(relief, radius), marker)
    expected = morphology.reconstruction(marker, relief, footprint=morphology.diamond(1))
    assert np.array_equal(reconstruct(marker, relief), expected)


def test_a_flat_ridge_parts_in_the_middle():
    relief = np.tile(np.array([0] * 5 + [9] * 10 + [0] * 5, np.uint16), (8, 1))
    labels = watershed_regions(relief, np.ones(relief.shape, bool)).labels
    assert (labels[:, :9] == 1).all() and (labels[:, 11:] == 2).all()
