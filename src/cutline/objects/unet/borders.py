"""A correction of the network's logits, which is fitted to a user's own outlines.

It sees only what the network is given and what it answers, at three scales, and none of its hidden
layers. So a stored correction keeps its meaning if the network is fitted anew.
"""

from dataclasses import dataclass

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array
from cutline.kernels.layers import dense
from cutline.objects.unet.inputs import blurred
from cutline.objects.unet.network import ACROSS, BODY, CORE, DOWN

# The classes that it tells apart.
GROUND, RIM, IN_CORE = range(3)
_BLURS = (1,), (2,), (2, 4)
CLUES = 5 * (len(_BLURS) + 1)


@dataclass(frozen=True, eq=False)
class Borders:
    """A perceptron: float32 `hidden` (`CLUES` + 1, units) and `output` (units + 1, 3).

    Biases come last. `peak` is the logit that a core must reach to count as an object.
    """

    hidden: Array
    output: Array
    peak: float

    REACH = 1 + sum(map(sum, _BLURS))

    def __post_init__(self) -> None:
        hidden = self.hidden
        if len(hidden) != CLUES + 1 or self.output.shape != (hidden.shape[1] + 1, 3):
            raise CutlineError("The layers for the objects' borders do not fit together.")

    def correct(self, inputs: Array, fields: Array) -> None:
        """Replace the two logits of (H, W, 4) fields."""
        rows = clues(inputs, fields).reshape(-1, CLUES)
        rows = dense(rows, self.hidden[:-1], self.hidden[-1], rectify=True)
        ground, rim, core = dense(rows, self.output[:-1], self.output[-1]).T
        fields[..., BODY] = (np.logaddexp(rim, core) - ground).reshape(fields.shape[:2])
        fields[..., CORE] += (core - np.logaddexp(rim, ground)).reshape(fields.shape[:2])
        fields[..., CORE] /= 2


def clues(inputs: Array, fields: Array) -> Array:
    """float32 (H, W, `CLUES`) of about unit spread."""
    spreading = np.gradient(fields[..., DOWN], axis=0) + np.gradient(fields[..., ACROSS], axis=1)
    logits = (fields[..., logit].clip(-6, 6) / 3 for logit in (BODY, CORE))
    planes = []
    for plane in (2 * inputs[..., 0] - 1, inputs[..., 1], *logits, 3 * spreading):
        planes.append(plane)
        for steps in _BLURS:
            planes.append(blurred(planes[-1], steps))
    return np.stack(planes, axis=-1)
