"""KL_PBO (Tang, Ben Ayed and Boykov 2014): match the object's histogram by pseudo-bounds."""

import numpy as np

from cutline.core.arrays import positive_number
from cutline.core.image import Image
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import Strokes
from cutline.methods.hard_seeds import Cutter
from cutline.methods.pixel_graph import contrast_graph, occupied_bins, pixel_sides, two_classes
from cutline.solvers.binary_cut import IN
from cutline.solvers.pseudo_bound import HistogramEnergy


def prepare(image: Image, *, bins: int = 32, weight: float = 1000.0) -> Cutter:
    """The target histogram is that of the object strokes. `details["energies"]` never rise."""
    contrast, cells = contrast_graph(image), occupied_bins(image, bins)
    weight = positive_number(weight, "weight")

    def cut(strokes: Strokes) -> Segmentation:
        sides = pixel_sides(strokes, image)
        target = np.bincount(cells, sides == IN) / max(np.count_nonzero(sides == IN), 1)
        chosen, energies = HistogramEnergy(contrast, cells, target, weight).minimise(sides)
        return two_classes(chosen, strokes, image, energies=energies)

    return cut
