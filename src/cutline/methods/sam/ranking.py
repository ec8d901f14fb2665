"""Choose among SAM's masks, by its own confidence, their shapes, the marks and the default cut."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from cutline.kernels.arrays import Array
from cutline.methods.sam.clues import Clues
from cutline.methods.sam.masks import GRID, Masks, Question, box_round, cells_of
from cutline.methods.sam.points import outline_points

# A mark this many cells on the wrong side of the outline is half a miss.
_NEAR = 3.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rough mask: its (GRID, GRID) logits, and the IoU that SAM expects of it."""

    logits: Array
    quality: float
    had_box: bool  # whether SAM was given one
    is_replay: bool  # whether it corrects the mask for fewer clicks

    @cached_property
    def mask(self) -> Array:
        return self.logits > 0

    @cached_property
    def outline(self) -> Array:
        return outline_points(self.mask)

    def depths(self, points: Array) -> Array:
        """How many cells inside the mask each point lies; negative if it is outside."""
        distances = cdist(points * GRID, self.outline).min(axis=1, initial=GRID)
        return np.where(self.mask[cells_of(points, self.mask.shape)], distances, -distances)


def candidates_of(answer: Masks, had_box: bool = False, is_replay: bool = False) -> list[Candidate]:
    masks = zip(answer.resampled((GRID, GRID)), answer.quality, strict=True)
    return [Candidate(logits, quality, had_box, is_replay) for logits, quality in masks]


class Signs(NamedTuple):
    """The signs of a good or a bad mask; or else what each adds to its score."""

    quality: float = 0
    stability: float = 0  # near 1 if few logits are near 0
    log_area: float = 0
    raggedness: float = 0  # the log of the outline's length over the root of the area
    # The worst miss, from 0 to 1 by its distance from the outline, plus the share of marks missed.
    missed_inside: float = 0
    missed_outside: float = 0
    # The mean log of the distance from the outline to the marks; of those inside, that it holds.
    room_inside: float = 0
    room_outside: float = 0
    farthest_outside: float = 0  # the log of the greatest such distance
    like_default: float = 0  # IoU with the default cut
    fills_box: float = 0  # IoU of its own box with the user's
    guessed_box: float = 0  # 1 if SAM was given a box that the user did not draw
    is_replay: float = 0


# These are rounded from softmax rankings that were fitted for the highest IoU on objects of
# Qu et al. and COCO. The default cut knows those photos, so its weight was lowered.
_ONE_CLICK = Signs(quality=7.5, stability=6, log_area=3, raggedness=-6)
_BOX = Signs(quality=3.7, stability=6, raggedness=-5.3, like_default=3, fills_box=6)
# A click outside usually trims a mask that was nearly right, and so lies by its outline.
_CLICKS = Signs(
    quality=1.7,
    stability=3,
    raggedness=-4.3,
    missed_inside=-1,
    missed_outside=-1,
    room_inside=2.8,
    farthest_outside=-3.5,
    fills_box=6,
    guessed_box=-1,
    is_replay=4.2,
)
_STROKES = Signs(
    quality=2.8,
    stability=6.5,
    raggedness=-2.4,
    missed_inside=-2.7,
    missed_outside=-6.3,
    room_inside=4.2,
    room_outside=-4,
    like_default=2,
    fills_box=6,
)
# People mean the whole thing that lies between their strokes, not the part under one.
_STROKES_ON_BOTH_SIDES = _STROKES._replace(log_area=1.3)


def best_candidate(candidates: list[Candidate], marks: Question, clues: Clues) -> Candidate:
    """The best mask for `marks`, which are the clues' probes or the first few of them."""
    weights = _weights(marks, clues.are_clicks)
    return max(candidates, key=lambda each: np.dot(weights, _signs(each, marks, clues.default)))


def _weights(marks: Question, are_clicks: bool) -> Signs:
    count = len(marks.inside) + len(marks.outside)
    if count == 0:
        return _BOX
    if are_clicks:
        return _ONE_CLICK if count == 1 and marks.box is None else _CLICKS
    return _STROKES_ON_BOTH_SIDES if len(marks.outside) else _STROKES


def _signs(candidate: Candidate, marks: Question, default: Array) -> Signs:
    logits, mask = candidate.logits, candidate.mask
    inside, outside = candidate.depths(marks.inside), -candidate.depths(marks.outside)
    # The added cells keep the logs of a speck moderate.
    area, length = np.count_nonzero(mask) + 10, len(candidate.outline) + 12
    return Signs(
        quality=candidate.quality,
        stability=_share(logits > 1, logits > -1),
        log_area=np.log(area),
        raggedness=np.log(length / np.sqrt(area)),
        missed_inside=_missed(inside),
        missed_outside=_missed(outside),
        room_inside=_room(inside[inside > 0]),
        room_outside=_room(np.abs(outside)),
        farthest_outside=np.log1p(np.abs(outside).max(initial=0) / _NEAR),
        like_default=_share(mask & default, mask | default),
        fills_box=0 if marks.box is None else _box_overlap(box_round(mask), marks.box),
        guessed_box=candidate.had_box and marks.box is None,
        is_replay=candidate.is_replay,
    )


def _missed(margins: Array) -> float:
    """`margins` are the marks' distances from the outline, and negative on its wrong side."""
    worst = margins.min(initial=0) ** 2
    return worst / (worst + _NEAR**2) + np.count_nonzero(margins < 0) / max(len(margins), 1)


def _room(distances: Array) -> float:
    return np.log1p(distances / _NEAR).sum() / max(len(distances), 1)


def _share(part: Array, whole: Array) -> float:
    return int(np.count_nonzero(part)) / max(int(np.count_nonzero(whole)), 1)


def _box_overlap(first: Array, second: Array) -> float:
    shared = (np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])).clip(0).prod()
    return float(shared / (np.ptp(first, axis=0).prod() + np.ptp(second, axis=0).prod() - shared))
