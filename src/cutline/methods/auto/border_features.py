"""The inputs of the merge cost: features of two touching regions and of the border between them.

No feature has a sign unless its comment gives one. Many are square or fourth roots, which spread
out the small values where most regions lie. Units are those of `superpixel_sums`.

No feature may change when other regions merge, since only the merged ones are described again.
"""

from enum import auto

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, load, total
from cutline.methods.auto.edge_network import DESCRIPTOR_SIZE
from cutline.methods.auto.feature_names import Feature, names_of, prefixed
from cutline.methods.auto.superpixel_sums import (
    AREA,
    BINS,
    BORDER_LENGTH,
    BORDER_RIDGE,
    BORDER_STEP,
    BORDER_STRENGTH,
    BORDER_STRENGTH_ROOT,
    BORDER_STRENGTH_SQUARE,
    CHROMA_SQUARES,
    COLOUR,
    COLUMNS,
    DESCRIPTOR,
    FRAME,
    GRADIENT,
    HISTOGRAM_COUNT,
    HISTOGRAMS,
    LIGHTNESS_SQUARES,
    RADIUS_SQUARES,
    STRENGTH,
    X,
    Y,
)
from cutline.solvers.rounds import Clusters


class RegionFeature(Feature):
    """Of one region. Its rim is its borders with other regions, without the image's frame."""

    LOG_AREA = auto()  # 0 for the whole image, negative for a part
    COMPACTNESS = auto()  # width over perimeter: high for a disc, low for a thin or ragged shape
    FRAME_SHARE = auto()  # the share of the perimeter that lies on the image's frame
    RIM_STRENGTH = auto()  # the mean edge strength along the rim
    INNER_STRENGTH = auto()  # the mean edge strength over all its pixels: high if cluttered
    GRADIENT = auto()  # the mean step in lightness from pixel to pixel: high if textured
    LIGHTNESS_SPREAD = auto()  # the standard deviation of L
    CHROMA_SPREAD = auto()  # the standard deviation of (a, b)
    LIGHTNESS = auto()  # the mean L, from 0 for black to 100 for white
    CHROMA = auto()  # the distance of the mean colour from grey
    OFF_CENTRE = auto()  # the distance of the centroid from the image's centre
    ELONGATION = auto()  # the variance of position over the area: least for a disc


class BorderFeature(Feature):
    """Of a border. A gap is a difference between the two regions' means: 0 if they are alike."""

    LOG_LENGTH = auto()  # 0 for a border as long as the image is wide, negative for a shorter one
    STRENGTH = auto()  # the mean edge strength along it, from 0 to 1
    ROOT_STRENGTH = auto()  # the mean root of the strength, which weak stretches lower
    RMS_STRENGTH = auto()  # the root of the mean square, which strong stretches lift
    RIDGE_STRENGTH = auto()  # the mean of the highest strength within a pixel of the border
    COLOUR_STEP = auto()  # the mean Lab distance between the two pixels across it
    IMAGE_STRENGTH = auto()  # the mean edge strength of the whole image: high if cluttered
    SHARE_OF_SMALLER_RIM = auto()  # 1 if the smaller region has no other neighbour
    SHARE_OF_LARGER_RIM = auto()
    L_GAP = auto()
    A_GAP = auto()
    B_GAP = auto()
    X_GAP = auto()
    Y_GAP = auto()
    # Hellinger distances, from 0 for equal histograms to 1 for ones that share no bin.
    L_HISTOGRAM_GAP = auto()
    A_HISTOGRAM_GAP = auto()
    B_HISTOGRAM_GAP = auto()
    GRADIENT_HISTOGRAM_GAP = auto()
    DESCRIPTOR_GAP = auto()  # over all of the edge network's descriptor; then value by value
    DESCRIPTOR_0_GAP = auto()
    DESCRIPTOR_1_GAP = auto()
    DESCRIPTOR_2_GAP = auto()
    DESCRIPTOR_3_GAP = auto()
    DESCRIPTOR_4_GAP = auto()
    DESCRIPTOR_5_GAP = auto()
    DESCRIPTOR_6_GAP = auto()
    DESCRIPTOR_7_GAP = auto()
    OTHER_RIM_STRENGTH = auto()  # the mean edge strength on the rest of the smaller region's rim


FEATURE_NAMES = (
    *prefixed("smaller", names_of(RegionFeature)),
    *prefixed("larger", names_of(RegionFeature)),
    *prefixed("border", names_of(BorderFeature)),
)

_PER_REGION, _PER_PAIR = len(RegionFeature), len(FEATURE_NAMES)
# The columns of a rim's sums.
_RIM_LENGTH, _RIM_STRENGTH = range(2)
# Keeps a mean along the rest of a rim finite where there is no rest: about one pixel.
_LEAST_LENGTH = np.float32(0.003)


def region_features(sums: Clusters) -> tuple[Array, Array]:
    """Each region's `RegionFeature`s, and its sums divided by its area; both float32."""
    regions = RegionTable(sums)
    regions.update(sums, np.ones(sums.count, bool))
    return regions.features, regions.means


def border_features(sums: Clusters) -> Array:
    """float32 (borders, features), in the order of `FEATURE_NAMES`."""
    regions = RegionTable(sums)
    regions.update(sums, np.ones(sums.count, bool))
    return regions.border_features(sums)


class RegionTable:
    """Each region's features; its means, with the roots of its histograms; and its rim's sums.

    A merge changes these for the merged region alone.
    """

    def __init__(self, sums: Clusters) -> None:
        self.features = np.empty((sums.count, _PER_REGION), np.float32)
        self.means = np.empty(sums.node_sums.shape, np.float32)
        self._rims = np.empty((sums.count, 2), np.float32)
        strength, area = (sums.node_sums[:, column].sum() for column in (STRENGTH, AREA))
        self._image_strength = np.float32(np.sqrt(strength / area))

    def update(self, sums: Clusters, changed: Array) -> None:
        """Describe the regions that are `changed`. `sums` must hold all their borders."""
        graph = sums.tails, sums.heads, sums.node_sums, sums.edge_sums
        _describe_regions(*graph, changed, self.features, self.means, self._rims)

    def border_features(self, sums: Clusters) -> Array:
        graph = sums.tails, sums.heads, sums.node_sums, sums.edge_sums
        out = np.empty((len(sums.tails), _PER_PAIR), np.float32)
        _describe_borders(*graph, self.features, self.means, self._rims, self._image_strength, out)
        return out


@jit(fastmath=True)
def _describe_regions(
    tails: Array,
    heads: Array,
    sums: Array,
    borders: Array,
    changed: Array,
    features: Array,
    means: Array,
    rims: Array,
) -> None:
    for node in range(len(sums)):
        if changed[node]:
            rims[node, _RIM_LENGTH] = rims[node, _RIM_STRENGTH] = 1e-6
    for edge in range(len(tails)):
        for node in (tails[edge], heads[edge]):
            if changed[node]:
                rims[node, _RIM_LENGTH] += borders[edge, BORDER_LENGTH]
                rims[node, _RIM_STRENGTH] += borders[edge, BORDER_STRENGTH]
    for node in range(len(sums)):
        if not changed[node]:
            continue
        row, mean, out, area = sums[node], means[node], features[node], sums[node, AREA]
        for column in range(COLUMNS):
            mean[column] = row[column] / area
        roots = mean[HISTOGRAMS:]
        for column in range(len(roots)):
            roots[column] = np.sqrt(roots[column])
        lightness, a, b, x, y = mean[COLOUR], mean[COLOUR + 1], mean[COLOUR + 2], mean[X], mean[Y]
        chroma_square = a * a + b * b
        perimeter = rims[node, _RIM_LENGTH] + row[FRAME]
        out[RegionFeature.LOG_AREA.value] = np.log(area)
        out[RegionFeature.COMPACTNESS.value] = np.sqrt(np.sqrt(area) / perimeter)
        out[RegionFeature.FRAME_SHARE.value] = row[FRAME] / perimeter
        out[RegionFeature.RIM_STRENGTH.value] = rims[node, _RIM_STRENGTH] / rims[node, _RIM_LENGTH]
        out[RegionFeature.INNER_STRENGTH.value] = np.sqrt(mean[STRENGTH])
        out[RegionFeature.GRADIENT.value] = np.sqrt(mean[GRADIENT])
        # Rounding can take a variance just below 0.
        lightness_variance = abs(mean[LIGHTNESS_SQUARES] - lightness * lightness)
        out[RegionFeature.LIGHTNESS_SPREAD.value] = np.sqrt(np.sqrt(lightness_variance))
        chroma_variance = abs(mean[CHROMA_SQUARES] - chroma_square)
        out[RegionFeature.CHROMA_SPREAD.value] = np.sqrt(np.sqrt(chroma_variance))
        out[RegionFeature.LIGHTNESS.value] = lightness
        out[RegionFeature.CHROMA.value] = np.sqrt(np.sqrt(chroma_square))
        out[RegionFeature.OFF_CENTRE.value] = np.sqrt(x * x + y * y)
        position_variance = abs(mean[RADIUS_SQUARES] - x * x - y * y)
        out[RegionFeature.ELONGATION.value] = np.sqrt(np.sqrt(position_variance / area))


@jit(fastmath=True)
def _describe_borders(
    tails: Array,
    heads: Array,
    sums: Array,
    borders: Array,
    by_region: Array,
    means: Array,
    rims: Array,
    image_strength: np.float32,
    features: Array,
) -> None:
    for edge in range(len(tails)):
        small, large = tails[edge], heads[edge]
        if sums[small, AREA] > sums[large, AREA]:
            small, large = large, small
        for feature in range(_PER_REGION):
            of_small, of_large = by_region[small, feature], by_region[large, feature]
            features[edge, feature], features[edge, _PER_REGION + feature] = of_small, of_large
        out = features[edge, 2 * _PER_REGION :]
        border = borders[edge]
        first = means[small]
        second = means[large]
        length = border[BORDER_LENGTH]
        out[BorderFeature.LOG_LENGTH.value] = np.log(length)
        out[BorderFeature.STRENGTH.value] = border[BORDER_STRENGTH] / length
        out[BorderFeature.ROOT_STRENGTH.value] = border[BORDER_STRENGTH_ROOT] / length
        out[BorderFeature.RMS_STRENGTH.value] = np.sqrt(border[BORDER_STRENGTH_SQUARE] / length)
        out[BorderFeature.RIDGE_STRENGTH.value] = border[BORDER_RIDGE] / length
        out[BorderFeature.COLOUR_STEP.value] = np.sqrt(border[BORDER_STEP] / length)
        out[BorderFeature.IMAGE_STRENGTH.value] = image_strength
        out[BorderFeature.SHARE_OF_SMALLER_RIM.value] = np.sqrt(length / rims[small, _RIM_LENGTH])
        out[BorderFeature.SHARE_OF_LARGER_RIM.value] = np.sqrt(length / rims[large, _RIM_LENGTH])
        for band in range(3):
            band_gap = abs(first[COLOUR + band] - second[COLOUR + band])
            out[BorderFeature.L_GAP.value + band] = np.sqrt(band_gap)
        out[BorderFeature.X_GAP.value] = np.sqrt(abs(first[X] - second[X]))
        out[BorderFeature.Y_GAP.value] = np.sqrt(abs(first[Y] - second[Y]))
        for histogram in range(HISTOGRAM_COUNT):
            # A histogram is two SIMD vectors, at these flat offsets.
            a = small * COLUMNS + HISTOGRAMS + histogram * BINS
            b = large * COLUMNS + HISTOGRAMS + histogram * BINS
            overlap = total(
                load(means, a) * load(means, b) + load(means, a + WIDTH) * load(means, b + WIDTH)
            )
            hellinger = np.sqrt(max(np.float32(1) - overlap, np.float32(0)))
            out[BorderFeature.L_HISTOGRAM_GAP.value + histogram] = hellinger
        gap = load(means, small * COLUMNS + DESCRIPTOR) - load(means, large * COLUMNS + DESCRIPTOR)
        out[BorderFeature.DESCRIPTOR_GAP.value] = np.sqrt(np.sqrt(total(gap * gap)))
        for index in range(DESCRIPTOR_SIZE):
            value_gap = abs(first[DESCRIPTOR + index] - second[DESCRIPTOR + index])
            out[BorderFeature.DESCRIPTOR_0_GAP.value + index] = np.sqrt(value_gap)
        other_strength = abs(rims[small, _RIM_STRENGTH] - border[BORDER_STRENGTH])
        other_length = rims[small, _RIM_LENGTH] - length + _LEAST_LENGTH
        out[BorderFeature.OTHER_RIM_STRENGTH.value] = np.sqrt(other_strength / other_length)
