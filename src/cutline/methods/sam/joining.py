"""Join SAM's mask with the marks and the default cut, pixel by pixel at the working size."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cutline.core.strokes import Strokes
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.logits import IMPOSSIBLE
from cutline.methods.auto.cut.outline_band import PixelData, outline_band
from cutline.methods.auto.cut.terms import hard_constraints, pairwise_terms, unary_terms
from cutline.methods.sam.points import outline_points, places
from cutline.solvers.binary_cut import BinaryProblem

# The default cut's margins count this much beside SAM's logits, and no further than this from 0.
_DEFAULT_WEIGHT, _DEFAULT_LIMIT = 0.2, 6.0
# On the outline: the weights of the joined margin and of the default's own unary term.
_MARGIN_WEIGHT, _UNARY_WEIGHT = 0.5, 0.4
# What the default cut's choice adds to a class where several compete, and the least that one has.
_TIE_BREAK, _UNCLAIMED = 1.0, -1.5
# A missed mark mends the mask up to this many times as far as it lies from the outline.
_REACH = 2.5
_MOST_MISSED = 2000
# The margin of what is mended: decided, though the outline may still move.
_MENDED = 4.0
# An unmarked piece is a speck up to this share of the largest piece's area.
_SPECK = 0.02
# A gap in a loop has at least this share of the mask's area, and a mean margin below the second.
_LEAST_GAP, _LUKEWARM = 0.03, 4.0
# Intersections of two colour histograms.
_UNLIKE, _LIKE = 0.05, 0.4
_EIGHT_WAYS = np.ones((3, 3), bool)


def joined_margins(
    sam: Array, default: Array, image: PixelData, strokes: Strokes, class_id: int
) -> Array:
    """float32 (H, W): one class against the rest, from SAM's logits and the default's margins."""
    margins = sam + _DEFAULT_WEIGHT * default.clip(-_DEFAULT_LIMIT, _DEFAULT_LIMIT)
    is_own = strokes.ids == class_id
    own, others = strokes.marked[is_own], strokes.marked[~is_own]
    # The default rules a class out across no-data, and a box rules the object out beyond it.
    margins[default < IMPOSSIBLE / 4] = IMPOSSIBLE
    if strokes.box is not None:
        margins[(strokes.fixed != class_id) & (strokes.fixed != strokes.marks)] = -_MENDED
    if not (len(own) or (margins > 0).any()):
        return default
    margins = without_backdrop(margins, default, image.bins)
    margins = -mended(-mended(margins, default, own), -default, others)
    return margins if class_id == strokes.leftover_class else without_strays(margins, own)


def contested_margins(margins: dict[int, Array], default: Array) -> tuple[Array, dict[int, Array]]:
    """The winner at each pixel, and each class's margin over its best rival.

    Where SAM gives a pixel to no class, the `default` cut's labels decide.
    """
    scores = {
        class_id: np.maximum(own, _UNCLAIMED) + np.float32(_TIE_BREAK) * (default == class_id)
        for class_id, own in margins.items()
    }
    winners = np.zeros(default.shape, np.int32)
    best, second = np.full((2, *default.shape), IMPOSSIBLE, np.float32)
    for class_id, own in scores.items():
        winners[own > best] = class_id
        second, best = np.maximum(second, np.minimum(own, best)), np.maximum(own, best)
    over_rivals = {
        class_id: own - np.where(winners == class_id, second, best)
        for class_id, own in scores.items()
    }
    return winners * (default > 0), over_rivals


def outlined(margins: Array, image: PixelData, fixed: Array, class_id: int) -> Array:
    """The pixels of positive margin, with their outline drawn to edges by a minimum cut."""
    band = outline_band(image, margins)
    own = band.margins.ravel()[band.pixels]
    unary = _MARGIN_WEIGHT * own + _UNARY_WEIGHT * unary_terms(band)
    pairwise, links_to_settled = pairwise_terms(band)
    problem = BinaryProblem(pairwise, unary + links_to_settled)
    mask = (band.margins > 0) & image.valid
    mask.ravel()[band.pixels] = problem.solve_with(hard_constraints(band, fixed, class_id))
    return mask


def mended(margins: Array, default: Array, marked: Array) -> Array:
    """The margins, positive also round the marks that they miss, as far as the default cut agrees.

    SAM may overlook a mark, and the user then expects the part under it to change, not one dot.
    `margins` and `default` are (H, W); `marked` holds flat indices.
    """
    mask = margins > 0
    missed = marked[~mask.ravel()[marked] & (default.ravel()[marked] > 0)]
    if not len(missed):
        return margins
    disputed = ndimage.label((default > 0) & ~mask)[0]
    is_marked = np.zeros(disputed.max() + 1, bool)
    is_marked[disputed.ravel()[missed]] = True
    pixels = np.flatnonzero(is_marked[disputed])

    points = places(missed[:: len(missed) // _MOST_MISSED + 1], mask.shape)
    reaches = _REACH * KDTree(outline_points(mask), balanced_tree=False).query(points)[0]
    distances, nearest = KDTree(points).query(
        places(pixels, mask.shape), distance_upper_bound=reaches.max()
    )
    reached = pixels[distances < np.r_[reaches, 0][nearest]]
    margins = margins.copy()
    margins.ravel()[reached] = np.minimum(default.ravel()[reached], _MENDED)
    return margins


def without_backdrop(margins: Array, default: Array, colour_bins: Array) -> Array:
    """The margins without the backdrop that shows through a loop, such as a bag's handle.

    SAM tends to fill a loop, though with little conviction. The default cut has its way in a large
    area if SAM is lukewarm there and the colours are those of the backdrop.
    """
    mask, agreed = margins > 0, default > 0
    disputed, least_area = mask & ~agreed, _LEAST_GAP * np.count_nonzero(mask)
    if np.count_nonzero(disputed) <= least_area:
        return margins
    bins = int(colour_bins.max()) + 1

    def histogram(where: Array) -> Array:
        return np.bincount(colour_bins[where], minlength=bins) / max(int(where.sum()), 1)

    areas = ndimage.label(disputed)[0]
    for area_id in 1 + np.flatnonzero(np.bincount(areas[disputed] - 1) > least_area):
        area = areas == area_id
        if margins[area].mean() < _LUKEWARM:
            like_object, like_backdrop = (
                np.minimum(histogram(area), histogram(where)).sum()
                for where in (mask & agreed, ~mask)
            )
            if like_object < _UNLIKE and like_backdrop > _LIKE:
                margins = np.where(area, np.float32(-_MENDED), margins)
    return margins


def without_strays(margins: Array, marked: Array) -> Array:
    """The margins without unmarked specks; if several things are marked, without all others.

    A larger unmarked piece beside one marked thing stays, as it is often a part of it that
    something in front cuts off.
    """
    pieces, count = ndimage.label(margins > 0, _EIGHT_WAYS)
    if count < 2:
        return margins
    areas = np.bincount(pieces[pieces > 0])
    is_marked = np.bincount(pieces.ravel()[marked], minlength=count + 1) > 0
    stray = ~is_marked
    if np.count_nonzero(is_marked[1:]) < 2:
        stray &= areas <= _SPECK * areas.max()
    stray[0] = False
    return np.where(stray[pieces], np.float32(-_MENDED), margins)
