"""Marks carried to a reduced image, against brute force."""

import numpy as np
import pytest

import cutline
from cutline.core.strokes import Strokes, as_strokes
from cutline.regions.reduction import Reduction


@pytest.mark.kernels
@pytest.mark.parametrize("step", [2, 3, 7])
def test_a_block_takes_its_most_central_mark_and_lists_them_all(step):
    rng = np.random.default_rng(step)
    marks = rng.integers(1, 5, (23, 31)) * (rng.random((23, 31)) < 0.2)
    reduction, strokes = Reduction.by(cutline.Image(np.zeros(marks.shape)), step), Strokes(marks)
    expected, pairs = np.zeros(reduction.small.shape, int), set()
    places = np.argwhere(marks)
    off_centre = np.square(places % step - (step - 1) / 2).sum(axis=1)
    for y, x in places[np.argsort(off_centre, kind="stable")[::-1]]:
        expected[y // step, x // step] = marks[y, x]
        pairs.add((y // step * expected.shape[1] + x // step, marks[y, x]))
    assert np.array_equal(reduction.shrink_marks(marks), expected)
    assert set(zip(*reduction.marked_blocks(strokes), strict=True)) == pairs


def test_clicks_replace_the_marks_under_them_and_leave_the_given_array_alone():
    marks = np.zeros((4, 5), np.uint16)
    marks[1, 1:4] = 7
    strokes = as_strokes(marks, marks.shape, [(4, 3), (2, 1)], [(0, 0)])
    assert strokes.marked.tolist() == np.flatnonzero(strokes.marks).tolist() == [0, 6, 7, 8, 19]
    assert (strokes.ids.tolist(), strokes.classes) == ([2, 7, 1, 7, 1], (1, 2, 7))
    assert marks.sum() == 21
