import numpy as np
import pytest

from cutline.methods.auto.cut.filling import filling_box
from cutline.methods.auto.cut.marks import Prompt

# Superpixels along a row, of which the first and the last lie outside the box.
X = np.array([-0.2, 0.05, 0.2, 0.5, 0.8, 0.95, 1.2])
POSITIONS, BOX = np.column_stack([X, np.full(7, 0.5)]), np.array([(0.0, 0.0), (1.0, 1.0)])
NONE = np.zeros(7, bool)


def tried(logits, other=NONE, box=BOX):
    """The superpixels that were marked for a second try."""
    logits = np.array(logits, float)
    result = filling_box(logits, Prompt(NONE, other, box), POSITIONS, lambda p: logits + 2 * p.own)
    return np.flatnonzero(result == logits + 1).tolist()


@pytest.mark.parametrize(
    ("logits", "marked"),
    [
        ([-9, 5, 5, 5, 5, 5, -9], []),
        ([-9, -1, 5, 5, 5, -8, -9], [1]),
        ([9, -8, -7, 5, 5, 5, -9], [2]),
    ],
    ids=["a full box", "doubt by one side, a loose box by the other", "far short of a side"],
)
def test_a_side_that_the_mask_misses_gets_a_mark(logits, marked):
    assert tried(logits) == marked


def test_background_marks_and_a_box_round_everything_are_left_alone():
    short = [-9, -1, -1, 5, -1, -1, -9]
    assert tried(short) and not tried(short, other=X > 0.9) and not tried(short, box=3 * BOX - 1)
