import numpy as np
import pytest

from cutline.methods.auto.border_features import border_features
from cutline.methods.auto.hierarchy import MERGE_WEIGHTS, merge_costs, merge_hierarchy
from cutline.methods.auto.oversegmentation import Oversegmentation
from cutline.solvers.linkage import cost_linkage


def test_pytorch_and_numba_agree(torch, photo, weights_folder):
    from training.common import Perceptron
    from training.merging import HIDDEN

    sums = Oversegmentation.of(photo, 200).sums
    features = border_features(sums)
    model = Perceptron(features, HIDDEN)
    expected = model(model.standardised(features)).sigmoid().numpy()
    MERGE_WEIGHTS.save(model.arrays("cost"), weights_folder)
    # The file holds float16.
    assert np.abs(merge_costs(sums) - expected).max() < 0.05 * expected.std()


@pytest.mark.kernels
def test_the_hierarchy_is_that_of_describing_every_region_in_every_round(photo):
    start = Oversegmentation.of(photo, 200)
    expected = cost_linkage(start.sums, merge_costs, 0.05)
    found = merge_hierarchy(start.superpixels, start.sums, 0.05)
    assert np.allclose(found.altitudes[200:], np.sort(expected.weights), atol=1e-3)
