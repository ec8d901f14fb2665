"""Give an object in a box the parts that the coarse cut lost, where their colours leave no doubt.

Odds are the natural log of how much commoner a colour is in one place than in another.
"""

import numpy as np

from cutline.core.regions import Regions
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.detail.backdrop import sums_near
from cutline.methods.auto.cut.outline_band import HISTOGRAM_SHAPE

# In the mask or in the rest of the box, against its outside: the least odds of each pixel of a
# part, and of their mean.
_LEAST_ODDS, _LEAST_MEAN_ODDS = 1.0, 3.5
# In the mask, against all that it lacks. A shadow fails this, as little of the mask is like it.
_LEAST_MEAN_ODDS_AGAINST_REST = 1.5
# The least area of a part, as a share of the mask's; and of the outside, as one of the image's.
_LEAST_PART, _LEAST_OUTSIDE = 0.004, 0.07
# Added to each bin's share, so that the odds of a rare colour stay moderate.
_RARE = 2e-5
# The most pixels that the histograms count.
_SAMPLES = 50_000


def add_lost_parts(labels: Array, bins: Array, strokes: Strokes) -> None:
    """Add the pieces of the box whose colours are not found outside it, if they are the object's.

    Such a piece is larger than all the mask, or else touches it and has its colours. All three
    arguments are of one size. `bins` holds each pixel's flat index in a colour histogram.
    """
    if strokes.box is None:
        return
    x0, y0, x1, y1 = strokes.box
    box, outside = np.s_[y0:y1, x0:x1], labels != 0
    outside[box] = False
    stride = int(np.sqrt(labels.size / _SAMPLES)) + 1
    sampled, sampled_bins, outside = (each[::stride, ::stride] for each in (labels, bins, outside))
    mask, rest = sampled == OBJECT, sampled > OBJECT
    if outside.mean() < _LEAST_OUTSIDE:
        return
    beyond, left_out = _log_shares(sampled_bins[outside]), sampled_bins[rest & ~outside]
    mask_area = stride**2 * int(np.count_nonzero(mask))

    def parts(odds: Array, least_area: float) -> Array | None:
        """Ids in the box for the unmarked pieces of likely colours that have this area, else 0."""
        if stride**2 * np.count_nonzero(odds[left_out] > _LEAST_MEAN_ODDS) <= least_area / 3:
            return None
        pixel_odds = odds.take(bins[box])
        pieces = Regions.connected((pixel_odds > _LEAST_ODDS) & (labels[box] == BACKGROUND)).labels
        is_part = np.bincount(pieces.ravel()) >= least_area
        is_part &= _means(pieces, pixel_odds) > _LEAST_MEAN_ODDS
        is_part[pieces[strokes.marks[box] > 0]] = False
        return pieces * is_part[pieces]

    if (pieces := parts(_log_shares(left_out) - beyond, mask_area)) is not None:
        labels[box][pieces > 0] = OBJECT
    own = _log_shares(sampled_bins[mask])
    if (pieces := parts(own - beyond, _LEAST_PART * mask_area)) is not None and pieces.any():
        against_rest = (own - _log_shares(sampled_bins[rest])).take(bins[box])
        is_part = _means(pieces, against_rest) > _LEAST_MEAN_ODDS_AGAINST_REST
        is_part &= _means(pieces, sums_near(labels[box] == OBJECT)) > 0
        labels[box][is_part[pieces]] = OBJECT


def _means(pieces: Array, values: Array) -> Array:
    """For each id, the mean over its piece; 0 for the id 0."""
    chosen = pieces > 0
    areas = np.bincount(pieces[chosen], minlength=1)
    return np.bincount(pieces[chosen], values[chosen], minlength=1) / areas.clip(1)


def _log_shares(bins: Array) -> Array:
    """For each bin, the log of the share of these pixels that fall in it or near it."""
    counts = np.bincount(bins, minlength=np.prod(HISTOGRAM_SHAPE)).astype(np.float32)
    near = sums_near(counts.reshape(HISTOGRAM_SHAPE)).ravel()
    return np.log(near / max(near.sum(), 1) + np.float32(_RARE))
