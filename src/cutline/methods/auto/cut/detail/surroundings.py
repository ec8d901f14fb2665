"""Judge ridges by what lies round them, where their own contrast does not settle what is meant.

Spots of 2 × 2 pixels are compared, in which noise is halved.
"""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.detail.backdrop import View, spiral
from cutline.methods.auto.cut.detail.ridges import Trails

# This many spots lie round each of this many pixels of the ridges.
_SPOTS, _ANCHORS = 80, 12
_SPOT = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
# A ridge stands alone if it has this area, and round this share of the anchors no spot is like it.
_LEAST_AREA, _ALONE_SHARE = 6, 2 / 3
# It lies in the open if, this many times further out, this share of spots are like its backdrop.
_FAR, _OPEN_SHARE = 4, 0.6
# Such a spot is within this share of the ridge's contrast, or within this many near spots' spreads.
_LIKE_CONTRAST, _LIKE_SPREADS = 0.25, 3


def stands_alone(view: View, trails: Trails) -> bool:
    """Whether these ridges are all that stands out where they lie, unlike one hair in fur."""
    if len(trails.y) < _LEAST_AREA:
        return False
    y, x = _spots_round(view, trails, view.widest)
    spots, width = view.scaled[y, x].mean(axis=2), view.valid.shape[1]
    backdrops = np.median(spots, axis=0)
    ridge = _colour(view, trails) - backdrops
    is_like = ((spots - backdrops) * ridge).sum(axis=2) > np.square(ridge).sum(axis=1) / 2
    is_other = view.valid[y, x] & ~np.isin(y * width + x, trails.y * width + trails.x, kind="table")
    return bool(1 - (is_like & is_other.all(axis=2)).any(axis=0).mean() >= _ALONE_SHARE)


def lies_in_the_open(view: View, trails: Trails) -> bool:
    """Whether the ridges' backdrop goes on, unlike the small thing on which a speck may lie."""
    near, far = (
        view.scaled[_spots_round(view, trails, reach)].mean(axis=2)
        for reach in (view.widest, _FAR * view.widest)
    )
    backdrops = np.median(near, axis=0)
    contrasts, spreads, distances = (
        np.linalg.norm(colours - backdrops, axis=-1)
        for colours in (_colour(view, trails), near, far)
    )
    limits = np.maximum(_LIKE_CONTRAST * contrasts, _LIKE_SPREADS * np.median(spreads, axis=0))
    return bool((distances <= np.minimum(limits, contrasts / 2)).mean() >= _OPEN_SHARE)


def _spots_round(view: View, trails: Trails, widest: int) -> tuple[Array, Array]:
    """Rows and columns, as (spots, anchors, 4)."""
    some = np.arange(_ANCHORS) * len(trails.y) // _ANCHORS
    anchors = np.column_stack([trails.y[some], trails.x[some]])
    offsets = spiral(_ANCHORS * _SPOTS, widest).reshape(_SPOTS, _ANCHORS, 2)
    places = ((anchors + offsets)[:, :, None] + _SPOT).clip(0, np.array(view.valid.shape) - 1)
    return places[..., 0], places[..., 1]


def _colour(view: View, trails: Trails) -> Array:
    every = len(trails.y) // 500 + 1
    return view.scaled[trails.y[::every], trails.x[::every]].mean(axis=0)
