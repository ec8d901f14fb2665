"""The energy that the minimum cut lowers: unary and pairwise terms on the band's pixels."""

import numpy as np

from cutline.core.graph import Graph
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.layers import perceptron
from cutline.methods.auto.cut.logits import IMPOSSIBLE
from cutline.methods.auto.cut.network import CUT_WEIGHTS
from cutline.methods.auto.cut.outline_band import FEATURE_NAMES, Band
from cutline.methods.auto.weight_files import WeightFile
from cutline.solvers.binary_cut import FREE, OUT, constraints_for

OUTLINE_WEIGHTS = WeightFile(
    "outlines", FEATURE_NAMES, fitted_on=(*CUT_WEIGHTS.fitted_on, CUT_WEIGHTS)
)

# The weight of the pairwise terms against the logits. Higher gives shorter outlines.
_SMOOTHING = 3.0


def pixel_logits(features: Array) -> Array:
    """For each row of a band's features, the logit that the pixel is inside the mask."""
    return perceptron(features, OUTLINE_WEIGHTS.load(), "pixel")[:, 0]


def unary_terms(band: Band) -> Array:
    """What each pixel earns by being inside the mask; negative if it is better outside."""
    return pixel_logits(band.features) / _SMOOTHING


def pairwise_terms(band: Band) -> tuple[Graph, Array]:
    """The cost of parting two neighbours: near 1 in a flat area, and near 0 across an edge.

    Pixels beyond the band are settled, so a link to one acts as a unary term. The second result
    is each pixel's sum of these: positive for links into the mask, negative for links out of it.
    """
    image, count = band.image, len(band.pixels)
    # Each band pixel's index plus 1, and 0 beyond the band.
    numbers = np.zeros(band.margins.shape, np.int32)
    numbers.ravel()[band.pixels] = np.arange(1, count + 1)
    tails, heads = np.empty((2, 2 * count), np.int32)
    weights, to_settled = np.empty(2 * count), np.zeros(count)
    inputs = band.pixels, numbers, band.margins, image.colours, image.sides, image.valid
    made = _links(*inputs, tails, heads, weights, to_settled)
    return Graph(count, tails[:made], heads[:made], weights[:made]), to_settled


def hard_constraints(band: Band, fixed: Array, class_id: int) -> Array:
    """Pixels keep the class that `fixed` gives them, and stay out where the class is impossible."""
    constraints = constraints_for(fixed.ravel()[band.pixels], class_id)
    impossible = band.margins.ravel()[band.pixels] <= IMPOSSIBLE
    constraints[impossible & (constraints == FREE)] = OUT
    return constraints


@jit
def _links(
    pixels: Array,
    numbers: Array,
    margins: Array,
    colours: Array,
    sides: Array,
    valid: Array,
    tails: Array,
    heads: Array,
    weights: Array,
    to_settled: Array,
) -> int:
    """Fill the last four, and return the number of links."""
    (height, width), made = margins.shape, 0
    for index in range(len(pixels)):
        y, x = divmod(pixels[index], width)
        for vertical, v, u in ((0, y, x + 1), (1, y + 1, x), (0, y, x - 1), (1, y - 1, x)):
            if not (0 <= v < height and 0 <= u < width and valid[v, u]):
                continue
            number = numbers[v, u]
            if 0 < number <= index:
                continue  # an earlier pixel has made this link
            colour_gap = 0.0
            for band in range(3):
                gap = colours[y, x, band] - colours[v, u, band]
                colour_gap += gap * gap
            weakness = 1.0 - sides[vertical, min(y, v), min(x, u)]
            weight = weakness * weakness * weakness / (1 + 0.01 * colour_gap)
            if number:
                tails[made], heads[made], weights[made] = index, number - 1, weight
                made += 1
            else:
                to_settled[index] += weight if margins[v, u] > 0 else -weight
    return made
