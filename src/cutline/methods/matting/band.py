"""The doubtful band round a mask: narrow at a crisp edge, and wide in hair.

The network proposes it. The rules here keep to the mask wherever the image does not clearly say
otherwise, since a user chose that mask.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cutline.kernels.arrays import Array
from cutline.kernels.threads import together
from cutline.methods.matting.evidence import FEATURE_NAMES, REACH, Evidence, Side
from cutline.methods.matting.network import predict
from cutline.methods.matting.sampling import Sources
from cutline.methods.matting.trimaps import BACKDROP, OBJECT, UNKNOWN

# A cell is doubtful above the first chance of being mixed, and clearly mixed above the second.
_DOUBTFUL, _CLEARLY_MIXED = 0.65, 0.8
# A cell is doubtful too unless its alpha is this near to 0 or 1.
_SURE = 0.1
# The distance of the cells that touch the outline, and that at which a crisp edge's band ends.
_ON_OUTLINE, _CRISP_CELLS = 2, 3.5
# An edge is soft where this share of the cells in a square is clearly mixed, beyond that band.
_SOFT_SHARE, _SOFT_SQUARE = 0.06, 15
# It starts to be soft, and is fully so, where one of those in a larger square has this much alpha.
_SOLID_ALPHA, _SOLID_SQUARE = (0.2, 0.4), 31
# The mask counts as right where alpha stays about this near to it.
_AGREEMENT = 0.15
# A part is thin if it has no cell that lies deeper than this.
_THIN_CELLS = 3
# On the features' scales: votes with a variance under 0.001, and odds under 2.5 to 1.
_CLEAR, _EVEN_ODDS = -1.3, 0.15
# The sides start to differ, and differ fully, when their mean odds are this far apart.
_DISTINCT_ODDS = (0.4, 0.7)
# A patch of lookalike cells shields the square of this side round each of them.
_SHIELD = 11
_ALL_EIGHT = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Band:
    """All on the grid of cells.

    alpha: a first guess.
    agreement: from 0 to 1, how far the mask's own outline can be believed.
    sides: where to sample the object and the backdrop.
    """

    trimap: Array
    alpha: Array
    agreement: Array
    sides: tuple[Sources, Sources]


def find_band(evidence: Evidence) -> Band:
    coverage, distance, features = evidence.coverage, np.abs(evidence.depth), evidence.features()
    alpha, chance = predict(features)
    doubtful = (chance > _DOUBTFUL) | (np.abs(alpha - 0.5) < 0.5 - _SURE)
    is_close = distance < _CRISP_CELLS
    may_change = (distance < REACH) & ~_near_lookalikes(features, alpha, doubtful)
    changed = (doubtful | (np.abs(alpha - coverage) > 0.5)) & may_change
    # Only what is joined to the outline may change: a white button on a white ground is no hole.
    changed = _joined(changed | is_close, is_close)

    clearly_mixed = changed & ~is_close & (chance > _CLEARLY_MIXED)
    share = ndimage.uniform_filter(clearly_mixed, _SOFT_SQUARE, np.float32)
    distinctness = _distinctness(features, coverage, distance < REACH)
    softness = np.minimum(share / _SOFT_SHARE, 1)
    # Hair has a strand or a tuft that is nearly solid, and a shadow has none.
    solidest = ndimage.maximum_filter(np.abs(alpha - coverage) * clearly_mixed, _SOLID_SQUARE)
    softness *= np.interp(solidest, _SOLID_ALPHA, (0, 1)).astype(np.float32)
    # At a crisp edge, the network may only move a cell all the way to the other side.
    departure = (alpha - coverage) * (changed & ~_dropped(coverage, alpha))
    departure *= np.maximum(softness, (3 * np.abs(departure) - 1.7).clip(0, 1))
    departure *= distinctness
    alpha = coverage + departure

    doubtful &= changed & (is_close | (softness * distinctness > 0.5))
    doubtful |= (np.abs(alpha - 0.5) < 0.5 - _SURE) | (distance <= _ON_OUTLINE)
    # Where the colours leave no doubt, one more cell costs nothing and catches the faintest rim.
    doubtful |= ndimage.maximum_filter(doubtful, 3) & (_feature(features, "far.noise") < _CLEAR)
    trimap = np.select([doubtful, alpha > 0.5], [UNKNOWN, OBJECT], BACKDROP).astype(np.uint8)
    most_nearby = ndimage.uniform_filter(ndimage.maximum_filter(np.abs(departure), 3), 3)
    objects, backdrops = together(
        [
            functools.partial(_sources, evidence, side, trimap == value, np.abs(departure) < 0.25)
            for side, value in zip(evidence.sides, (OBJECT, BACKDROP), strict=True)
        ]
    )
    return Band(trimap, alpha, np.exp(-np.square(most_nearby / _AGREEMENT)), (objects, backdrops))


def _feature(features: Array, name: str) -> Array:
    return features[..., FEATURE_NAMES.index(name)]


def _distinctness(features: Array, coverage: Array, within_reach: Array) -> Array:
    """From 0 to 1, how well colour tells the two sides apart round each cell.

    An outline drawn across noise or a smooth slope has no edge to follow, soft or crisp.
    """
    odds, means = _feature(features, "far.object_odds"), []
    for side in (coverage * within_reach, (1 - coverage) * within_reach):
        total, area = (ndimage.uniform_filter(part, 2 * REACH + 1) for part in (odds * side, side))
        means.append(total / np.maximum(area, 1e-6))
    return np.interp(means[0] - means[1], _DISTINCT_ODDS, (0, 1)).astype(np.float32)


def _near_lookalikes(features: Array, alpha: Array, doubtful: Array) -> Array:
    """The cells beside a solid patch of one side that has the other side's colours.

    The outline of such a patch, like that of a touching twin of the object, passes for a strand.
    """
    object_odds = _feature(features, "far.object_odds")
    own_odds = np.where(alpha > 0.5, object_odds, -object_odds)
    # Beyond the band's reach, the features are 0.
    patches = ndimage.minimum_filter(~doubtful & (own_odds < _EVEN_ODDS) & (own_odds != 0), 3)
    return ndimage.maximum_filter(patches, _SHIELD)


def _joined(cells: Array, seeds: Array) -> Array:
    pieces, count = ndimage.label(cells, _ALL_EIGHT)
    return (np.bincount(pieces[seeds], minlength=count + 1) > 0)[pieces]


def _dropped(coverage: Array, alpha: Array) -> Array:
    """The separate pieces of the mask that would mostly vanish."""
    pieces, _ = ndimage.label(coverage > 0, _ALL_EIGHT)
    before, after = (np.bincount(pieces.ravel(), values.ravel()) for values in (coverage, alpha))
    return (after < before / 2)[pieces]


def _sources(evidence: Evidence, side: Side, known: Array, is_believed: Array) -> Sources:
    """The known cells, and the middles of the parts that are too thin to have any."""
    # The outermost known cells may still hold a trace of the other side.
    known = ndimage.minimum_filter(known, 3) & evidence.has_data
    middles = side.core(1)
    is_thin = ndimage.maximum_filter(side.depth, 2 * _THIN_CELLS + 1) <= _THIN_CELLS + 1
    chosen = known | (middles & is_thin & is_believed)
    colours = np.where(known, evidence.colours, side.pixels.colours)
    return Sources.of(chosen if chosen.any() else middles, colours)
