"""The inputs of the network's second pass: how each superpixel relates to the first pass's mask.

That mask is the draft. A piece is a connected part of it, or of what it leaves out.
"""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.inputs.features import GEODESICS, SuperpixelFeatures
from cutline.methods.auto.cut.inputs.similarity import (
    POSITION,
    Similarity,
    dot_products,
    similarities,
)
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.feature_names import names_of, prefixed

_GEODESICS = ("merge_cost", "colour", "texture", "highest_level")
_CONTRASTED = [
    Similarity.NARROW_COLOUR,
    Similarity.WIDE_COLOUR,
    Similarity.TEXTURE,
    Similarity.NEARBY_COLOUR,
    Similarity.NEARBY_TINT,
]
_GROUPS = {
    # The first pass's logit, squashed to lie between -1 and 1, gently and steeply.
    "draft": ("gentle", "steep"),
    # Log geodesic distances to the nearest superpixel that is surely inside, or surely outside.
    "distance_to_inside": _GEODESICS,
    "distance_to_outside": _GEODESICS,
    # Positive if more like the sure inside than like the sure outside.
    "more_like_inside": names_of(_CONTRASTED),
    # As the first pass's "direction", towards the sure inside.
    "towards_inside": ("squared", "y"),
    # From the centre of the draft's bounding box, in halves of its size, squashed. y is signed.
    "place_in_draft": ("x", "y"),
    # How far the draft falls short of the box on the superpixel's side, as a share of the box.
    "short_of_box": ("x", "y"),
    # The log of its area over the draft's; whether marks or the frame touch it (1 or 0); and the
    # mean merge cost along its outline, which is high for a whole object.
    "piece": ("log_area", "own_marks", "other_marks", "on_frame", "outline_cost"),
    # The same for every superpixel: the draft's log area, and its width and height over the box's.
    "whole": ("log_area", "box_width_filled", "box_height_filled"),
    # An object crosses every slice of a tight box. The highest logit in the superpixel's upright
    # and level slices, from -2 to 0; and 1 if that is its own, falling to 0 for much lower ones.
    "slice": ("best_x", "best_y", "near_best_x", "near_best_y"),
}
FEATURE_NAMES = tuple(name for group in _GROUPS for name in prefixed(group, _GROUPS[group]))

_SURE = 1.5
_MOST_COMPARED = 64
_SLICES = 12
# Keeps logs and ratios finite: a short distance, and about the area of one superpixel.
_NEAR_ZERO, _LEAST_AREA = 0.03, 1e-3


def draft_features(image: SuperpixelFeatures, prompt: Prompt, logits: Array) -> Array:
    """float32 (superpixels, features), in the order of `FEATURE_NAMES`."""
    inside = (logits > 0) | prompt.own
    sure_inside, sure_outside = (logits > _SURE) | prompt.own, (logits < -_SURE) & ~prompt.own
    chosen = [GEODESICS.index(name) for name in _GEODESICS]
    to_inside, to_outside = (
        image.links.path_costs(image.steps, image.floors, seeds)[:, chosen]
        for seeds in (sure_inside, sure_outside)
    )
    like_inside, towards = similarities(image.appearance, sure_inside, _MOST_COMPARED)
    like_outside, _ = similarities(image.appearance, sure_outside, _MOST_COMPARED)

    positions = image.appearance[:, POSITION]
    held = positions[inside | (logits == logits.max())]
    low, high = held.min(axis=0), held.max(axis=0)
    place = np.tanh((positions - (low + high) / 2) / (high - low + _NEAR_ZERO))
    filled, short_of_box = np.zeros(2), np.zeros(positions.shape)
    if prompt.box is not None:
        (near, far), size = prompt.box, np.ptp(prompt.box, axis=0)
        filled = (high - low) / size
        short_of_box = (np.where(place < 0, low - near, far - high) / size).clip(-0.5, 1)
    log_area = np.log(image.areas[inside].sum() + _LEAST_AREA)

    groups = {
        "draft": np.tanh(logits[:, None] / np.array([8, 2], np.float32)),
        "distance_to_inside": np.log(to_inside + _NEAR_ZERO),
        "distance_to_outside": np.log(to_outside + _NEAR_ZERO),
        "more_like_inside": np.tanh((like_inside - like_outside)[:, _CONTRASTED] / 4),
        "towards_inside": np.column_stack([dot_products(towards, towards), towards[:, 1]]),
        "place_in_draft": np.column_stack([np.abs(place[:, 0]), place[:, 1]]),
        "short_of_box": short_of_box,
        "piece": _piece_features(image, prompt, inside, log_area),
        "whole": np.broadcast_to([log_area, *np.minimum(filled, 1.5)], (len(logits), 3)),
        "slice": _slice_features(positions, prompt.box, logits),
    }
    return np.concatenate([groups[group] for group in _GROUPS], axis=1, dtype=np.float32)


def _slice_features(positions: Array, box: Array | None, logits: Array) -> Array:
    """0 beyond the box, and without one."""
    features = np.zeros((len(logits), len(_GROUPS["slice"])), np.float32)
    if box is None:
        return features
    slices = np.floor((positions - box[0]) / (box[1] - box[0]) * _SLICES).astype(int)
    in_box = ((slices >= 0) & (slices < _SLICES)).all(axis=1)
    for axis, holders in enumerate(slices[in_box].T):
        best = np.full(_SLICES, -np.inf, logits.dtype)
        np.maximum.at(best, holders, logits[in_box])
        features[in_box, axis] = np.tanh(best[holders] / 3) - 1
        features[in_box, 2 + axis] = np.exp((logits[in_box] - best[holders]) / 1.5)
    return features


def _piece_features(
    image: SuperpixelFeatures, prompt: Prompt, inside: Array, log_area: float
) -> Array:
    """For each superpixel, the features of the piece that it is in."""
    graph = image.graph
    on_outline = inside[graph.tails] != inside[graph.heads]
    pieces, count = graph.select(~on_outline).components()
    sides = pieces[np.r_[graph.tails[on_outline], graph.heads[on_outline]]]
    lengths, costs = (np.tile(v[on_outline], 2) for v in (graph.weights, image.borders.merge_cost))
    columns = [
        np.log(np.bincount(pieces, image.areas) + _LEAST_AREA) - log_area,
        *(np.bincount(pieces, where) > 0 for where in (prompt.own, prompt.other, image.on_frame)),
        np.bincount(sides, lengths * costs, count) / (np.bincount(sides, lengths, count) + 1e-6),
    ]
    return np.column_stack(columns).take(pieces, axis=0)
