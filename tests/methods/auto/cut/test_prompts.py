"""The program-drawn prompts that the cut is fitted on."""

from dataclasses import replace

import numpy as np
import pytest

from cutline.methods.auto.cut.marks import Prompt
from training.cut.prompts import Target, spots_in
from training.cut.strokes import Canvas, box_round


def target_of(mask, rng):
    """With a superpixel for each pixel at half size, so that every mark can be checked."""
    numbers = np.arange(mask.size // 4).reshape(mask[::2, ::2].shape) + 1
    return Target(Canvas.of(numbers.repeat(2, axis=0).repeat(2, axis=1), mask, rng))


Y, X = np.indices((120, 160))
MASKS = {
    "disc": np.hypot(Y - 60, X - 70) < 35,
    "ring": np.abs(np.hypot(Y - 60, X - 70) - 40) < 6,
    "corner": (Y < 100) & (X < 140),
    "line": (Y == 50) & (X > 20),
}


@pytest.mark.parametrize("name", MASKS)
def test_marks_lie_on_their_own_side_of_the_outline(name):
    rng, inside = np.random.default_rng(0), MASKS[name][::2, ::2].ravel()
    target = target_of(MASKS[name], rng)
    prompts = [target.prompt(rng) for _ in range(150)]
    assert sum(prompt.other.any() for prompt in prompts) > 50
    for prompt in prompts:
        assert prompt.own.any() or prompt.box is not None
        assert not (prompt.own & ~inside).any() and not (prompt.other & inside).any()


def test_every_prompt_for_a_part_clicks_the_other_part_as_background():
    rng, part, rest = np.random.default_rng(0), MASKS["disc"] & (Y < 50), MASKS["disc"] & (Y >= 50)
    whole_box = box_round(MASKS["disc"])
    target = replace(target_of(part, rng), other_part=spots_in(rest, rng), whole_box=whole_box)
    prompts = [target.prompt(rng) for _ in range(30)]
    assert 5 < sum(prompt.box is None for prompt in prompts) < 25
    for prompt in prompts:
        if prompt.box is None:
            assert prompt.own.any()
        else:
            assert prompt.box[1, 1] > 0.95 * whole_box[1, 1] > 0
        assert prompt.other.any()
        assert rest[::2, ::2].ravel()[prompt.other].mean() > 0.5


def test_a_correction_goes_into_the_larger_error():
    rng = np.random.default_rng(0)
    target = target_of(MASKS["disc"], rng)
    missed, extra = (MASKS["disc"] & (X > 97))[::2, ::2].ravel(), (X > 120)[::2, ::2].ravel()
    logits = np.where((MASKS["disc"][::2, ::2].ravel() | extra) & ~missed, 5, -5)
    nothing = np.zeros(len(logits), bool)
    corrected = target.corrected(Prompt(nothing, nothing), logits, rng)
    assert not corrected.own.any()
    assert corrected.other.any() and extra[corrected.other].all()
