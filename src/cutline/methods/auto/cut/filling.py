"""People draw a box close round their object, so a mask should come near each of its sides."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.marks import Prompt

# Strips along a side, as shares of the box, each with the least logit that is still worth a try.
# A loose box leaves a narrow strip empty too, so there the network must have been in doubt.
_STRIPS = (0.25, -np.inf), (0.1, -3.0)


def filling_box(
    logits: Array, prompt: Prompt, positions: Array, logits_for: Callable[[Prompt], Array]
) -> Array:
    """The mean of these logits and those for a mark by each side that the mask falls short of.

    `positions` are the superpixels' (x, y), in the units of the box. Background marks say that
    the box is not to be filled, and a box round the whole image says nothing of the object's size.
    """
    if prompt.box is None or prompt.other.any():
        return logits
    shares = (positions - prompt.box[0]) / (prompt.box[1] - prompt.box[0])
    from_sides = np.hstack([shares, 1 - shares]).T
    in_box = (from_sides > 0).all(axis=0)
    if in_box.all():
        return logits
    own = prompt.own.copy()
    for from_side in from_sides:
        for width, least_logit in _STRIPS:
            strip = np.flatnonzero(in_box & (from_side < width))
            if len(strip) and least_logit < logits[strip].max() < 0:
                own[strip[logits[strip].argmax()]] = True
                break
    if np.array_equal(own, prompt.own):
        return logits
    return (logits + logits_for(replace(prompt, own=own))) / 2
