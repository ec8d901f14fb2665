import numpy as np
import pytest
from scipy import ndimage
from skimage.data import coins

import cutline
from benchmarks import data as sets
from tests.scenes import iou

# The (x, y) centres of the 24 coins of scikit-image's sample, row by row.
COINS = np.reshape(
    [
        [(45, 54), (100, 56), (155, 51), (215, 51), (276, 53), (335, 44)],
        [(45, 124), (102, 126), (153, 127), (205, 124), (273, 119), (336, 125)],
        [(44, 197), (102, 195), (154, 198), (212, 193), (274, 193), (347, 186)],
        [(46, 260), (114, 266), (176, 261), (244, 263), (301, 263), (358, 268)],
    ],
    (24, 2),
)


@pytest.mark.parametrize("chosen", [[0, 9, 14, 23], [7, 8, 13, 14], [0, 5, 18, 23]])
@pytest.mark.parametrize("stroked", [False, True])
def test_marks_on_four_coins_select_those_four(chosen, stroked):
    marks = np.zeros(coins().shape, np.uint8)
    marks[COINS[chosen, 1], COINS[chosen, 0]] = 1
    if stroked:
        marks = ndimage.maximum_filter(marks, (3, 21))
        marks[88:91, 20:360] = 2
    mask = cutline.cut(coins(), marks).mask
    covered = ndimage.uniform_filter(np.float32(mask), 21)[COINS[:, 1], COINS[:, 0]]
    assert covered[chosen].min() > 0.95
    assert np.delete(covered, chosen).max() < 0.05


def test_a_box_round_the_whole_photo_finds_its_main_object(data):
    """`qu` is fitted on, so this guards the behaviour and measures nothing."""
    scores = [
        iou(cutline.cut(case.image, box=(0, 0, *case.truth.shape[::-1])).mask, case.truth == 1)
        for case in sets.cut_cases("qu", 18)
    ]
    assert np.mean(scores) > 0.7


@pytest.mark.parametrize("x", [300, 2500, 5000])
def test_a_click_on_a_strip_s_band_takes_neither_of_its_sides(x):
    band = np.zeros((40, 6000), bool)
    band[12:28] = True
    image = np.uint8(np.where(band, 40, 128) + np.random.default_rng(0).normal(0, 6, band.shape))
    assert iou(cutline.cut(image, object_points=[(x, 20)]).mask, band) > 0.95
