"""Give an object in a box the parts that the coarse cut lost, where their colours leave no doubt.

Odds are the natural log of how much commoner a colour is in the mask than somewhere else.
"""

import numpy as np

from cutline.core.regions import Regions
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.detail.backdrop import sums_near
from cutline.methods.auto.cut.outline_band import HISTOGRAM_SHAPE

# Against the outside of the box: the least odds of each pixel of a part, and of their mean.
_LEAST_ODDS, _LEAST_MEAN_ODDS = 1.0, 3.0
# Against all that the mask lacks. A shadow fails this, as its colours are not common in the mask.
_LEAST_MEAN_ODDS_AGAINST_REST = 0.5
# The least area of a part, as a share of the mask's; and of the outside, as one of the image's.
_LEAST_PART, _LEAST_OUTSIDE = 0.004, 0.07
# Added to each bin's share, so that the odds of a rare colour stay moderate.
_RARE = 2e-5
# The most pixels that the histograms count.
_SAMPLES = 50_000


def add_lost_parts(labels: Array, bins: Array, strokes: Strokes) -> None:
    """Add the pieces of the box that touch the object, and have colours found in it alone.

    All three are of one size. `bins` holds each pixel's flat index in a colour histogram.
    """
    if strokes.box is None:
        return
    x0, y0, x1, y1 = strokes.box
    box, outside = np.s_[y0:y1, x0:x1], labels != 0
    outside[box] = False
    stride = int(np.sqrt(labels.size / _SAMPLES)) + 1
    sampled_labels, sampled_bins, outside = (
        each[::stride, ::stride] for each in (labels, bins, outside)
    )
    mask, rest = sampled_labels == OBJECT, sampled_labels > OBJECT
    if not mask.any() or outside.mean() < _LEAST_OUTSIDE:
        return
    own, beyond = (_log_shares(sampled_bins[chosen]) for chosen in (mask, outside))
    odds, least_share = own - beyond, _LEAST_PART * mask.mean()
    if np.count_nonzero(odds[sampled_bins[rest]] > _LEAST_MEAN_ODDS) < least_share * mask.size / 3:
        return
    is_likely = (odds > _LEAST_ODDS).take(bins[box]) & (labels[box] == BACKGROUND)
    pieces, colours = Regions.connected(is_likely).labels[is_likely], bins[box][is_likely]
    areas = np.bincount(pieces)

    def means(values: Array) -> Array:
        return np.bincount(pieces, values) / areas.clip(1)

    is_part = (areas >= least_share * labels.size) & (means(odds[colours]) > _LEAST_MEAN_ODDS)
    if not is_part.any():
        return
    against_rest = own - _log_shares(sampled_bins[rest])
    is_part &= means(against_rest[colours]) > _LEAST_MEAN_ODDS_AGAINST_REST
    is_part &= means(sums_near(labels[box] == OBJECT)[is_likely]) > 0
    is_part &= means(strokes.marks[box][is_likely]) == 0
    labels[box][is_likely] = np.where(is_part[pieces], OBJECT, BACKGROUND)


def _log_shares(bins: Array) -> Array:
    """For each bin, the log of the share of these pixels that fall in it or near it."""
    counts = np.bincount(bins, minlength=np.prod(HISTOGRAM_SHAPE)).astype(np.float32)
    near = sums_near(counts.reshape(HISTOGRAM_SHAPE)).ravel()
    return np.log(near / max(near.sum(), 1) + np.float32(_RARE))
