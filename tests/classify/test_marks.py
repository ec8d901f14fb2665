import numpy as np
import pytest
from scipy import ndimage

from cutline.classify.marks import sample_strokes


@pytest.mark.parametrize("seed", range(5))
def test_strokes_are_the_connected_marks(seed):
    rng = np.random.default_rng(seed)
    marked = (rng.random((40, 60)) < 0.5) & (rng.random((40, 1)) < 0.6) & (rng.random(60) < 0.6)
    numbers = ndimage.label(marked, np.ones((3, 3)))[0].ravel()
    for most in marked.size, 50:
        places, strokes, sizes = sample_strokes(np.flatnonzero(marked), 60, most)
        assert (strokes + 1 == numbers[places]).all()
        assert (sizes == np.bincount(numbers)[strokes + 1]).all()
        assert len(set(strokes)) == numbers.max()
