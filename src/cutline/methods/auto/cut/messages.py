"""The step by which each node of a graph hears from its neighbours.

A message is the neighbour's state less the node's own, let through by one of eight gates: channel
c takes the gate c % 8, so that the gates are one SIMD vector. How far a gate opens is learnt. It
depends on the border between the two nodes, on each one's state, and on how the states differ.
"""

from typing import Any

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, larger, load, splat, store
from cutline.methods.auto.cut.inputs.scales import DIRECTIONS, LINK_FEATURES, Scale

GATES = WIDTH

_PER_LINK = len(LINK_FEATURES)


def with_messages(
    scale: Scale, state: Array, by_node: Array, by_link: Array, by_gap: Array
) -> tuple[Array, Array]:
    """Each node's state followed by the sum of its messages; and the gates' logits.

    A logit is the sum of three terms:
    by_node: (nodes, 2 × 8), what a node adds as it hears, and as it is heard.
    by_link: (link features, 8), the weights of the link's features.
    by_gap: (channels,), the weights of the squared differences in the gate's own channels.

    The logits are (links, 2 × 8): as the tail hears the head, and as the head hears the tail.
    """
    nodes, channels = scale.count, len(by_gap)
    shapes = state.shape, by_node.shape, by_link.shape
    if channels % GATES or shapes != ((nodes, channels), (nodes, 2 * GATES), (_PER_LINK, GATES)):
        raise CutlineError("The state and the gates do not fit the graph.")
    out = np.empty((nodes, 2 * channels), np.float32)
    logits = np.empty((len(scale.tails), 2 * GATES), np.float32)
    graph = scale.tails, scale.heads, scale.links, scale.shares
    state, by_node, by_link, by_gap = (
        kernel_array(values, np.float32) for values in (state, by_node, by_link, by_gap)
    )
    _add_messages(*graph, state, by_node, by_link, by_gap, logits, out)
    return out, logits


@jit(inline=True)
def opening(logit: Any) -> Any:
    """A gate: 1 for a logit of 0, falling towards 0 below that and rising towards 4 above."""
    one = splat(1.0)
    root = one + logit / (one + larger(logit, splat(0.0) - logit))
    return root * root


@jit
def _add_messages(
    tails: Array,
    heads: Array,
    links: Array,
    shares: Array,
    state: Array,
    by_node: Array,
    by_link: Array,
    by_gap: Array,
    logits: Array,
    out: Array,
) -> None:
    channels = state.shape[1]
    for node in range(len(state)):
        for at in range(node * channels, (node + 1) * channels, GATES):
            store(out, node * channels + at, load(state, at))
            store(out, (node + 1) * channels + at, splat(0.0))
    for link in range(len(tails)):
        tail, head = tails[link] * channels, heads[link] * channels
        # The direction changes sign when the link is seen from its other end; the rest does not.
        towards = common = splat(0.0)
        for feature in range(DIRECTIONS):
            towards += splat(links[link, feature]) * load(by_link, GATES * feature)
        for feature in range(DIRECTIONS, _PER_LINK):
            common += splat(links[link, feature]) * load(by_link, GATES * feature)
        for at in range(0, channels, GATES):
            gap = load(state, head + at) - load(state, tail + at)
            common += load(by_gap, at) * gap * gap
        of_tail, of_head = 2 * GATES * tails[link], 2 * GATES * heads[link]
        at_tail = common + towards + load(by_node, of_tail) + load(by_node, of_head + GATES)
        at_head = common - towards + load(by_node, of_head) + load(by_node, of_tail + GATES)
        store(logits, 2 * GATES * link, at_tail)
        store(logits, 2 * GATES * link + GATES, at_head)
    for link in range(len(tails)):
        tail, head = tails[link] * channels, heads[link] * channels
        at_tail = splat(shares[link, 0]) * opening(load(logits, 2 * GATES * link))
        at_head = splat(shares[link, 1]) * opening(load(logits, 2 * GATES * link + GATES))
        for at in range(0, channels, GATES):
            gap = load(state, head + at) - load(state, tail + at)
            to_tail, to_head = 2 * tail + channels + at, 2 * head + channels + at
            store(out, to_tail, load(out, to_tail) + at_tail * gap)
            store(out, to_head, load(out, to_head) - at_head * gap)
