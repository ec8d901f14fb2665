"""Tell a background click that trims the outline from one that takes a part away.

The network sees only which superpixels are marked. A click on a sliver of backdrop often marks one
that is mostly object, and would read as the wish to lose all that is like it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.marks import Prompt

# Marks on more superpixels than this are strokes, which one slip does not sway.
_MOST_CLICKED = 12
# A touch-up lies within this many widths of a superpixel from the outline.
_REACH = 0.65
_AROUND = np.argwhere(np.ones((3, 3))) - 1


def logits_without_touch_ups(
    logits_of: Callable[[Prompt], Array], prompt: Prompt, superpixels: Array, background: Array
) -> Array:
    """The object's logits, leaving out the clicks just inside the mask that its own marks give.

    `superpixels` labels the pixels from 1. `background` has the flat indices of those marked so.
    """
    shows_object = prompt.own.any() or prompt.box is not None
    if not (shows_object and 0 < prompt.other.sum() <= _MOST_CLICKED):
        return logits_of(prompt)
    other = np.zeros_like(prompt.other)
    unclicked = logits_of(replace(prompt, other=other))
    is_inside, clicked = np.r_[False, unclicked > 0], superpixels.ravel()[background]

    reach = round(_REACH * np.sqrt(np.count_nonzero(superpixels) / len(unclicked)))
    centres = np.column_stack(np.divmod(background, superpixels.shape[1]))
    y, x = (centres + reach * _AROUND[:, None]).clip(0, np.array(superpixels.shape) - 1).T
    is_touch_up = is_inside[clicked] & ~is_inside[superpixels[y, x]].all(axis=1)
    other[clicked[~is_touch_up] - 1] = True
    return logits_of(replace(prompt, other=other)) if other.any() else unclicked
