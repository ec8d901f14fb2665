"""The band of pixels near a mask's outline, and the features that say if each is inside.

A margin is a class's logit less that of its best rival, so the mask is where it is positive.
"""

from dataclasses import dataclass
from enum import auto

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.threads import over_rows
from cutline.methods.auto.cut.logits import DOUBTFUL
from cutline.methods.auto.feature_names import Feature, names_of


class PixelFeature(Feature):
    """A vote is a nearby pixel's margin, squashed to lie between -1 (outside) and 1 (inside)."""

    MARGIN = auto()  # its superpixel's, squashed to lie between -5 (outside) and 5 (inside)
    COLOUR_LOG_RATIO = auto()  # from -6 to 6: positive if its colour is commoner inside the mask
    EDGE_STRENGTH = auto()  # the highest on its four sides, from 0 to 1
    # The mean vote of each ring of neighbours.
    INNER_VOTE = auto()
    MIDDLE_VOTE = auto()
    OUTER_VOTE = auto()
    # The same, with neighbours of a like colour counting more.
    INNER_VOTE_BY_COLOUR = auto()
    MIDDLE_VOTE_BY_COLOUR = auto()
    OUTER_VOTE_BY_COLOUR = auto()
    # Near 1 if the middle or outer ring has a pixel of its colour that is surely inside, or surely
    # outside; near 0 if not.
    BEST_MATCH_INSIDE = auto()
    BEST_MATCH_OUTSIDE = auto()
    # The same for every pixel: 0 if inside and outside share no colour, 1 if they share all.
    COLOUR_OVERLAP = auto()


FEATURE_NAMES = names_of(PixelFeature)

_LIGHTNESS_BINS, _CHROMA_BINS = 16, 32
HISTOGRAM_SHAPE = _LIGHTNESS_BINS, _CHROMA_BINS, _CHROMA_BINS
_COLOUR_BINS = _LIGHTNESS_BINS * _CHROMA_BINS**2
_RING_SIZE = 8
_ANGLES = np.arange(_RING_SIZE) * 2 * np.pi / _RING_SIZE
# The inner, middle and outer ring of neighbours, as (row, column) offsets.
_RINGS = np.rint(
    [
        [radius * np.sin(angle + turn), radius * np.cos(angle + turn)]
        for radius, turn in ((1.3, 0), (3.6, 0.4), (8, 0))
        for angle in _ANGLES
    ]
).astype(np.int64)
_REACH = int(_RINGS.max())


@dataclass(frozen=True, eq=False)
class PixelData:
    """Lab colours, each one's histogram bin, the strengths of pixel sides, and where data is.

    `histogram` counts the pixels with data in each bin.
    """

    colours: Array
    bins: Array
    sides: Array
    valid: Array
    histogram: Array

    @classmethod
    def of(cls, colours: Array, sides: Array, valid: Array) -> "PixelData":
        colours, bins = kernel_array(colours, np.float32), np.empty(valid.shape, np.uint16)
        if colours.shape != (*valid.shape, 3) or sides.shape != (2, *valid.shape):
            raise CutlineError("The colours, sides and validity mask must be of one size.")
        over_rows(_colour_bins, len(bins), colours, bins)
        sides, valid = kernel_array(sides, np.float32), kernel_array(valid, bool)
        return cls(colours, bins, sides, valid, np.bincount(bins[valid], minlength=_COLOUR_BINS))


@dataclass(frozen=True, eq=False)
class Band:
    """`pixels` are flat indices into the (H, W) `margins`; `features` has a row for each."""

    image: PixelData
    margins: Array
    pixels: Array
    features: Array


def outline_band(image: PixelData, margins: Array) -> Band:
    """The pixels near the outline of `margins > 0`, and those whose margin is doubtful."""
    if margins.shape != image.valid.shape:
        raise CutlineError("Expected a margin for each pixel.")
    margins = kernel_array(margins, np.float32)
    mask = margins > 0
    in_band = _near_outline(mask) | (margins >= -DOUBTFUL) & (margins <= DOUBTFUL)
    pixels = np.flatnonzero(in_band & image.valid)
    log_ratios, overlap = _colour_evidence(image, mask)

    features = np.empty((len(pixels), len(PixelFeature)), np.float32)
    inputs = pixels, margins, image.colours, image.bins, log_ratios, image.sides
    over_rows(_pixel_features, len(pixels), *inputs, features)
    features[:, PixelFeature.COLOUR_OVERLAP] = overlap
    return Band(image, margins, pixels, features)


def _near_outline(mask: Array) -> Array:
    """Where a side between the mask and the rest is within four pixels, along both axes."""
    height, width = mask.shape
    # With spare columns between the rows, every shift is one quick run through memory.
    near = np.zeros((height, width + 4), bool)
    near[:, : width - 1] = mask[:, :-1] != mask[:, 1:]
    near[:-1, :width] |= mask[:-1] != mask[1:]
    run = near.ravel()
    for step in (1, near.shape[1]):
        # A side follows its pixel, so the band reaches four pixels on and three back.
        for shift in (step, 2 * step, step):
            run[shift:] |= run[:-shift]
        for shift in (step, 2 * step):
            run[:-shift] |= run[shift:]
    return near[:, :width]


def _colour_evidence(image: PixelData, mask: Array) -> tuple[Array, float]:
    """Each bin's `COLOUR_LOG_RATIO`, and the `COLOUR_OVERLAP`."""
    used = np.flatnonzero(image.histogram > 0)
    inside = np.bincount(image.bins[mask & image.valid], minlength=_COLOUR_BINS)[used]
    outside = image.histogram[used] - inside
    inside_area, outside_area = inside.sum(), outside.sum()
    # The added counts keep a ratio moderate for a rare colour or a small mask.
    ratios = (inside + 0.5) / (outside + 0.5) * ((outside_area + 50) / (inside_area + 50))
    log_ratios = np.zeros(_COLOUR_BINS, np.float32)
    log_ratios[used] = np.log(ratios).clip(-6, 6)
    bhattacharyya = np.sqrt(inside * outside / ((inside_area + 1) * (outside_area + 1))).sum()
    return log_ratios, np.sqrt(bhattacharyya)


@jit
def _colour_bins(start: int, stop: int, colours: Array, out: Array) -> None:
    for y in range(start, stop):
        for x in range(out.shape[1]):
            index = min(max(int(colours[y, x, 0] * np.float32(0.16)), 0), _LIGHTNESS_BINS - 1)
            for band in (1, 2):
                # Bins are narrow near grey, where most colours lie.
                value = colours[y, x, band]
                from_grey = np.float32(15.9) * value / (abs(value) + np.float32(40))
                index = _CHROMA_BINS * index + int(np.float32(_CHROMA_BINS // 2) + from_grey)
            out[y, x] = index


@jit(fastmath=True)
def _pixel_features(
    start: int,
    stop: int,
    pixels: Array,
    margins: Array,
    colours: Array,
    bins: Array,
    log_ratios: Array,
    sides: Array,
    out: Array,
) -> None:
    height, width = margins.shape
    one, flat_margins, flat_colours = np.float32(1), margins.ravel(), colours.ravel()
    for index in range(start, stop):
        pixel = pixels[index]
        y, x = divmod(pixel, width)
        row, lightness, a, b = out[index], colours[y, x, 0], colours[y, x, 1], colours[y, x, 2]
        margin = margins[y, x]
        row[PixelFeature.MARGIN.value] = margin / (one + abs(margin) / np.float32(5))
        row[PixelFeature.COLOUR_LOG_RATIO.value] = log_ratios[bins[y, x]]
        row[PixelFeature.EDGE_STRENGTH.value] = max(
            sides[0, y, x], sides[1, y, x], sides[0, y, max(x - 1, 0)], sides[1, max(y - 1, 0), x]
        )
        like_inside = like_outside = np.float32(1e-4)
        near_frame = min(y, x, height - 1 - y, width - 1 - x) < _REACH
        for ring in range(3):
            votes = weighted = weights = np.float32(0)
            for step in range(_RING_SIZE * ring, _RING_SIZE * (ring + 1)):
                down, right = _RINGS[step, 0], _RINGS[step, 1]
                if near_frame:
                    down = min(max(down, -y), height - 1 - y)
                    right = min(max(right, -x), width - 1 - x)
                there = pixel + down * width + right
                l_gap = flat_colours[np.uint64(3 * there)] - lightness
                a_gap = flat_colours[np.uint64(3 * there + 1)] - a
                b_gap = flat_colours[np.uint64(3 * there + 2)] - b
                gap = l_gap * l_gap + np.float32(3) * (a_gap * a_gap + b_gap * b_gap)
                likeness = one / (one + gap * np.float32(0.012))
                theirs = flat_margins[np.uint64(there)]
                weight, vote = likeness * likeness, theirs / (one + abs(theirs))
                votes, weighted, weights = votes + vote, weighted + weight * vote, weights + weight
                if ring:
                    like_inside = max(like_inside, weight * vote)
                    like_outside = max(like_outside, -weight * vote)
            row[PixelFeature.INNER_VOTE.value + ring] = votes / np.float32(_RING_SIZE)
            row[PixelFeature.INNER_VOTE_BY_COLOUR.value + ring] = weighted / weights
        row[PixelFeature.BEST_MATCH_INSIDE.value] = np.sqrt(np.sqrt(like_inside))
        row[PixelFeature.BEST_MATCH_OUTSIDE.value] = np.sqrt(np.sqrt(like_outside))
