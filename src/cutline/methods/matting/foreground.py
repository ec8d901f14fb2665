"""The object's own colours in the pixels that it covers in part.

Given alpha, the colours F of the object and B of the backdrop should mix to the image, and should
change little from a pixel to the next, least of all where alpha changes. That is the cost of
Germer, Uelwer, Conrad and Harmeling (2020). Here it is minimised on the mixed pixels alone, by
Gauss-Seidel sweeps that start from the colours of the nearest pure pixels.
"""

import functools
from itertools import pairwise

import numpy as np

from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.threads import together

_SWEEPS = 6
# The weight of a difference between two neighbours, and what a full step in alpha adds to it.
_SMOOTHNESS = 0.01
_EDGE_SMOOTHNESS = 0.1
_BANDS_AT_ONCE = 4
# The rows of pixels that one thread sweeps at a time.
_STRIP = 128
_NONE = -1


def remove_backdrop(pixels: Array, has_data: Array, alpha: Array) -> None:
    """Replace the mixed pixels of a C-ordered (H, W, C) image by F, in its own units."""
    mixed = (alpha > 0) & (alpha < 1)
    if not mixed.any():
        return
    # The nodes are the mixed pixels and the pure ones that touch them.
    is_node = mixed.copy()
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        is_node[one] |= mixed[other]
        is_node[other] |= mixed[one]
    is_node &= has_data
    places, width = np.flatnonzero(is_node), alpha.shape[1]
    neighbours, alphas = _neighbours(places, width), kernel_array(alpha.take(places), np.float32)
    nearest = together([functools.partial(_nearest, neighbours, alphas == pure) for pure in (1, 0)])
    strips = list(
        pairwise(np.searchsorted(places, np.arange(0, len(alpha) + _STRIP, _STRIP) * width))
    )
    mixed_nodes, flat = np.flatnonzero(mixed.take(places)), pixels.reshape(alpha.size, -1)
    mixed_places = places[mixed_nodes]
    for first in range(0, pixels.shape[2], _BANDS_AT_ONCE):
        bands = flat[:, first : first + _BANDS_AT_ONCE]
        seen = np.column_stack([band[places] for band in bands.T])
        # From 0 to 1, any dtype's values fit float32.
        low, high = float(seen.min()), float(seen.max())
        values = kernel_array((seen - low) / (high - low or 1), np.float32)
        objects, backdrops = (values.take(nodes, axis=0) for nodes in nearest)
        problem = neighbours, alphas, values, objects, backdrops
        for sweep in range(_SWEEPS):
            # Strips that do not touch can be swept at once, with the same result on any threads.
            for apart in (strips[0::2], strips[1::2]):
                together(
                    [functools.partial(_relax, *strip, sweep % 2, *problem) for strip in apart]
                )
        for band, shares in zip(bands.T, objects.T, strict=True):
            found = low + shares[mixed_nodes].astype(float) * (high - low)
            band[mixed_places] = found if pixels.dtype.kind == "f" else np.rint(found)


@jit
def _neighbours(places: Array, width: int) -> Array:
    """int32 (nodes, 4): the nodes to the left, right, top and bottom, given rising flat places."""
    neighbours = np.full((len(places), 4), _NONE, np.int32)
    above = 0
    for node in range(1, len(places)):
        if places[node - 1] == places[node] - 1 and places[node] % width:
            neighbours[node, 0], neighbours[node - 1, 1] = node - 1, node
        while places[above] < places[node] - width:
            above += 1
        if places[above] == places[node] - width:
            neighbours[node, 2], neighbours[above, 3] = above, node
    return neighbours


@jit
def _nearest(neighbours: Array, is_pure: Array) -> Array:
    """The pure node that is fewest steps from each node, or the node itself if none is reached."""
    nearest, queue = np.empty(len(is_pure), np.int32), np.empty(len(is_pure), np.int32)
    reached, done, count = is_pure.copy(), 0, 0
    for node in range(len(is_pure)):
        nearest[node] = queue[count] = node
        count += is_pure[node]
    while done < count:
        node = queue[done]
        done += 1
        for side in range(4):
            other = neighbours[node, side]
            if other != _NONE and not reached[other]:
                reached[other], nearest[other], queue[count] = True, nearest[node], other
                count += 1
    return nearest


@jit
def _relax(
    start: int,
    stop: int,
    backwards: int,
    neighbours: Array,
    alphas: Array,
    values: Array,
    objects: Array,
    backdrops: Array,
) -> None:
    """Give each mixed node in turn the F and B that cost least, its neighbours being fixed."""
    others, weights = np.empty(4, np.uint32), np.empty((2, 4))
    for index in range(stop - start):
        node = stop - 1 - index if backwards else start + index
        alpha, rest = alphas[node], 1 - alphas[node]
        if alpha == 0 or rest == 0:
            continue
        on_object = on_backdrop = 0.0
        for side in range(4):
            other = node if neighbours[node, side] == _NONE else neighbours[node, side]
            weight = _SMOOTHNESS + _EDGE_SMOOTHNESS * abs(alpha - alphas[other])
            # A pure pixel shows nothing of the other side, so the node stands in for it.
            others[side] = other
            weights[0, side] = weight if alphas[other] > 0 else 1e-9
            weights[1, side] = weight if alphas[other] < 1 else 1e-9
            on_object += weights[0, side]
            on_backdrop += weights[1, side]
        per_object, per_backdrop = 1 / on_object, 1 / on_backdrop
        gain = 1 / (1 + alpha * alpha * per_object + rest * rest * per_backdrop)
        for band in range(values.shape[1]):
            front = back = 0.0
            for side in range(4):
                front += weights[0, side] * objects[others[side], band]
                back += weights[1, side] * backdrops[others[side], band]
            front, back = front * per_object, back * per_backdrop
            # F and B leave their neighbours' means by shares of what those fail to explain.
            misfit = (values[node, band] - alpha * front - rest * back) * gain
            objects[node, band] = min(max(front + alpha * per_object * misfit, 0), 1)
            backdrops[node, band] = min(max(back + rest * per_backdrop * misfit, 0), 1)
