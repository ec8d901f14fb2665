"""How much each superpixel is like a chosen set of them, in colour, texture and position."""

from enum import auto

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, load, splat, store
from cutline.methods.auto import superpixel_sums as sums
from cutline.methods.auto.border_features import RegionFeature
from cutline.methods.auto.edge_network import DESCRIPTOR_SIZE
from cutline.methods.auto.feature_names import Feature

# A superpixel's appearance is one row: its x and y; its tint, which is what a shadow leaves of its
# colour; its colour, as L, a and b; and its texture, as the spread of L and the edge network's
# descriptor.
_X, _Y, _TINT, _COLOUR, _TEXTURE = 0, 1, 2, 4, 7
_COLUMNS = _TEXTURE + 1 + DESCRIPTOR_SIZE
POSITION, TINT = slice(_X, _TINT), slice(_TINT, _COLOUR)
COLOUR, TEXTURE = slice(_COLOUR, _TEXTURE), slice(_TEXTURE, _COLUMNS)


class Similarity(Feature):
    """Logs of sums or means over the set's members. All are higher for more alike, or nearer."""

    EXACT_COLOUR = auto()  # about how many members have almost the same colour
    NARROW_COLOUR = auto()  # about what share of them have a close colour
    WIDE_COLOUR = auto()  # the same, with more tolerance
    TEXTURE = auto()  # about what share have a close texture
    COLOUR_AND_TEXTURE = auto()  # about how many are close in both
    NEARBY_COLOUR = auto()  # as NARROW_COLOUR, with the nearer members counting more
    CLOSENESS = auto()  # falls steeply with distance, so it is all but that of the nearest member
    DENSITY = auto()  # the mean of 1 / distance²
    NEARBY_AND_ALIKE = auto()  # the sum of 1 / distance², weighted by colour and texture
    NEARBY_TINT = auto()  # as NEARBY_COLOUR, in whatever light


_SIMILARITIES = len(Similarity)
# The Lab differences that count as 1.
_COLOUR_UNITS = np.array([12, 7, 7], np.float32)
# Dimmer light scales a, b and L + 16 alike, so their ratios stay. This much of a ratio counts as 1.
_LIGHTNESS_OFFSET, _TINT_UNIT = 16, 0.1
# Added to squared distances: about the square of a superpixel's width.
_SOFTENING = np.float32(4e-4)


def appearances(features: Array, means: Array) -> Array:
    """Each superpixel's appearance, from the two results of `region_features`."""
    position = means[:, [sums.X, sums.Y]]
    lab = means[:, sums.COLOUR : sums.COLOUR + 3]
    tint = lab[:, 1:] / (lab[:, :1].clip(0) + _LIGHTNESS_OFFSET) / _TINT_UNIT
    spread = features[:, [RegionFeature.LIGHTNESS_SPREAD]] / 2
    descriptor = means[:, sums.DESCRIPTOR : sums.DESCRIPTOR + DESCRIPTOR_SIZE]
    return np.hstack([position, tint, lab / _COLOUR_UNITS, spread, descriptor])


def similarities(appearance: Array, chosen: Array, most: int = 96) -> tuple[Array, Array]:
    """Each superpixel's `Similarity`s to the `chosen` ones, and the (x, y) direction towards them.

    A direction is at most 1 long, and is short where the set surrounds the superpixel.
    Of a large set, only `most` evenly spaced members are compared.
    """
    count = len(chosen)
    if appearance.shape != (count, _COLUMNS):
        raise CutlineError(f"Expected {_COLUMNS} values for each superpixel.")
    members = np.flatnonzero(chosen)
    if len(members) > most:
        members = members[np.arange(most) * len(members) // most]
    by_column = np.zeros((_COLUMNS, count + -count % WIDTH), np.float32)
    by_column[:, :count] = appearance.T
    out = np.empty((_SIMILARITIES + 3, by_column.shape[1]), np.float32)
    _compare(by_column, kernel_array(appearance[members], np.float32), out)
    pulls, longest_squared = out[_SIMILARITIES:-1, :count], out[-1, :count]
    return np.log(out[:_SIMILARITIES, :count]).T, (pulls / np.sqrt(longest_squared)).T


def dot_products(first: Array, second: Array) -> Array:
    """Of two arrays of directions, row by row."""
    return first[:, _X] * second[:, _X] + first[:, _Y] * second[:, _Y]


@jit
def _compare(appearance: Array, members: Array, out: Array) -> None:
    """`appearance` and `out` have a column for each superpixel, so that eight are done at once.

    The rows of `out` are each `Similarity` before its log, the x and y of the members' pull, and
    the square of the longest that the pull could be.
    """
    line, one, tiny = appearance.shape[1], splat(1.0), splat(1e-6)
    share = splat(1 / max(len(members), 1))
    for at in range(0, line, WIDTH):
        exact_colour = narrow_colour = wide_colour = texture = both = splat(0.0)
        nearby_colour = closeness = density = nearby_and_alike = nearby_tint = splat(0.0)
        pull_x = pull_y = pulls = splat(0.0)
        for member in range(len(members)):
            dx = splat(members[member, _X]) - load(appearance, _X * line + at)
            dy = splat(members[member, _Y]) - load(appearance, _Y * line + at)
            tint_gap = colour_gap = texture_gap = splat(0.0)
            for column in range(_TINT, _COLOUR):
                gap = splat(members[member, column]) - load(appearance, column * line + at)
                tint_gap += gap * gap
            for column in range(_COLOUR, _TEXTURE):
                gap = splat(members[member, column]) - load(appearance, column * line + at)
                colour_gap += gap * gap
            for column in range(_TEXTURE, _COLUMNS):
                gap = splat(members[member, column]) - load(appearance, column * line + at)
                texture_gap += gap * gap
            # Each is 1 for an equal member, and falls towards 0 for an unlike one.
            narrow, wide = one / (one + splat(6.0) * colour_gap), one / (one + colour_gap)
            textured = one / (one + splat(4.0) * texture_gap)
            tinted = one / (one + splat(6.0) * tint_gap)
            near = splat(_SOFTENING) / (splat(_SOFTENING) + dx * dx + dy * dy)
            alike = wide * textured
            narrow_squared, wide_squared = narrow * narrow, wide * wide
            textured_squared, near_squared = textured * textured, near * near
            exact_colour += narrow_squared * narrow_squared
            narrow_colour += narrow_squared
            wide_colour += wide_squared * wide_squared
            texture += textured_squared * textured_squared
            both += alike * alike * alike
            nearby_colour += narrow_squared * near
            closeness += near_squared * near_squared
            density += near
            nearby_and_alike += near * alike
            nearby_tint += tinted * tinted * near
            pull_x += dx * near_squared
            pull_y += dy * near_squared
            pulls += near_squared
        # The added constants keep each log finite, even for an empty set.
        unit = splat(_SOFTENING)
        rows = (
            exact_colour + tiny * tiny,
            narrow_colour * share + tiny,
            wide_colour * share + tiny,
            texture * share + tiny,
            both + tiny,
            nearby_colour / (density + tiny * tiny) + tiny,
            closeness + tiny * tiny * tiny,
            density * share / unit + splat(1 / 8),
            nearby_and_alike / unit + splat(1 / 64),
            nearby_tint / (density + tiny * tiny) + tiny,
            pull_x,
            pull_y,
            density * pulls * unit + splat(1e-30),
        )
        for row in range(len(rows)):
            store(out, row * line + at, rows[row])
