"""Make the network's logits obey the marks, and compare the classes."""

import numpy as np

from cutline.core.graph import Graph
from cutline.core.strokes import Strokes
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.marks import Marks, Prompt

# A superpixel whose margin is no further than this from 0 is decided pixel by pixel.
DOUBTFUL = 0.5
# The logit of a class in a place that it must not take.
IMPOSSIBLE = -1000.0

# The least margin of a marked superpixel.
_MARKED = 1.0
# Loses to any logit of the network, yet beats `IMPOSSIBLE`.
_LAST_RESORT = IMPOSSIBLE / 2
# The highest logit of a place that is too far from the marked things to be part of them.
_UNMARKED = -3.0
# An unmarked piece next to a marked one is part of it up to this share of the largest one's area.
_LARGEST_FRAGMENT = 0.25


def within_reach(logits: Array, prompt: Prompt, islands: Array) -> Array:
    """One class's logits, so that a box holds something and strokes do not leap over no-data.

    `islands` numbers, for each superpixel, the connected part of the data that it lies in.
    """
    if prompt.box is not None:
        return logits + max(_MARKED - logits.max(), 0)
    return np.where(_in_group_with(prompt.own, islands), logits, np.float32(IMPOSSIBLE))


def only_marked_things(logits: Array, prompt: Prompt, graph: Graph, areas: Array) -> Array:
    """The object's logits without the things that merely look like the marked ones.

    A small piece stays if at most one superpixel lies between it and a piece that stays, as a leaf
    does whose stalk was missed.
    """
    inside = (logits > 0) | prompt.own
    pieces = graph.select(inside[graph.tails] & inside[graph.heads]).components()[0]
    sizes, marked = np.bincount(pieces, areas)[pieces], _in_group_with(prompt.own, pieces)
    candidates = marked | inside & (sizes <= _LARGEST_FRAGMENT * sizes[marked].max(initial=0))
    # Links from a candidate to any neighbour join the candidates that share a neighbour.
    groups = graph.select(candidates[graph.tails] | candidates[graph.heads]).components()[0]
    return np.where(_in_group_with(marked, groups), logits, np.minimum(logits, _UNMARKED))


def _in_group_with(chosen: Array, groups: Array) -> Array:
    """For each superpixel, whether its group holds a chosen one."""
    return np.bincount(groups, chosen)[groups] > 0


def leftover_logits(logits: Array, marks: Marks, strokes: Strokes) -> Array:
    """The leftover class takes unmarked islands; with no marks of its own, all that is unlikely."""
    is_marked = strokes.leftover_class in strokes.classes
    return logits[marks.leftover].clip(_LAST_RESORT if is_marked else 0)


def margin_over_rivals(logits: Array, index: int) -> Array:
    """One row of (classes, superpixels) logits less the best of the others: positive if it wins."""
    return logits[index] - np.delete(logits, index, axis=0).max(axis=0)


def obeying_marks(margins: Array, prompt: Prompt) -> Array:
    """float32 margins in which a marked superpixel goes to its class, or if shared is in doubt."""
    only_own, only_other = prompt.own & ~prompt.other, prompt.other & ~prompt.own
    shared = prompt.own & prompt.other
    lowest = np.where(only_own, _MARKED, IMPOSSIBLE)
    highest = np.where(only_other, -_MARKED, -IMPOSSIBLE)
    lowest[shared], highest[shared] = -DOUBTFUL, DOUBTFUL
    return margins.clip(lowest, highest).astype(np.float32)
