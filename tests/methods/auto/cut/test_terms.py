import numpy as np
import pytest

from cutline.methods.auto.cut.outline_band import PixelData, outline_band
from cutline.methods.auto.cut.terms import OUTLINE_WEIGHTS, pixel_logits


def test_pytorch_and_numba_agree(torch, prepared, prompt, weights_folder):
    from training.common import Perceptron
    from training.cut.outlines import HIDDEN

    logits = prepared.network.logits(prompt)
    features = outline_band(prepared.pixel_data, prepared.superpixels.paint(logits)).features
    model = Perceptron(features, HIDDEN)
    expected = model(model.standardised(features)).numpy()
    OUTLINE_WEIGHTS.save(model.arrays("pixel"), weights_folder)
    # The file holds float16.
    assert np.abs(pixel_logits(features) - expected).max() < 0.05 * expected.std()


@pytest.mark.kernels
@pytest.mark.parametrize("shape", [(40, 50), (3, 30), (1, 1)])
def test_the_band_holds_the_pixels_near_the_outline_and_the_doubtful_ones(shape):
    rng = np.random.default_rng(0)
    margins = rng.choice(np.float32([-3, -0.4, 3]), shape, p=[0.985, 0.01, 0.005])
    valid = rng.random(shape) < 0.9
    image = PixelData.of(rng.uniform(0, 60, (*shape, 3)), rng.random((2, *shape)), valid)
    expected, mask = np.abs(margins) < 0.5, margins > 0
    for y, x in np.ndindex(shape):
        if (mask[y : y + 2, x] != mask[y, x]).any() or (mask[y, x : x + 2] != mask[y, x]).any():
            expected[max(y - 3, 0) : y + 5, max(x - 3, 0) : x + 5] = True
    assert np.array_equal(outline_band(image, margins).pixels, np.flatnonzero(expected & valid))
