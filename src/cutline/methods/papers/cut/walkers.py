"""The random walker (Grady 2006) and its normalized forms (Bampis, Maragos and Bovik 2017)."""

import numpy as np

from cutline.core.checks import positive_number
from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.core.image import Image
from cutline.core.regions import Regions
from cutline.core.segmentation import Segmentation, SoftLabels
from cutline.core.strokes import Strokes
from cutline.features.colour import unit_bands
from cutline.features.pairs import squared_gaps
from cutline.methods.prompts import Cutter
from cutline.solvers.walks.random_walk import RandomWalk

_LEAST_WEIGHT = 1e-5
_MOST_CLASSES = 256


def rw(image: Image, *, beta: float = 90.0) -> Cutter:
    """Give each pixel the class whose marks a random walk from it most often meets first.

    The result's `scores` are those probabilities.

    Parameters
    ----------
    beta : float
        How sharply a colour difference weakens a link, above 0. Higher makes edges harder to
        cross.

    References
    ----------
    L. Grady, "Random walks for image segmentation", IEEE Transactions on Pattern Analysis and
    Machine Intelligence 28(11), 1768–1783, 2006.
    """
    return _walker(image, beta, None)


def nrw(image: Image, *, beta: float = 90.0) -> Cutter:
    """The random walker under the normalized Laplacian; its `scores` are not probabilities.

    Parameters
    ----------
    beta : float
        How sharply a colour difference weakens a link, above 0. Higher makes edges harder to
        cross.

    References
    ----------
    C. G. Bampis, P. Maragos and A. C. Bovik, "Graph-driven diffusion and random walk schemes for
    image segmentation", IEEE Transactions on Image Processing 26(1), 35–50, 2017.
    """
    return _walker(image, beta, 1.0)


def nlrw(image: Image, *, beta: float = 90.0, alpha: float = 0.99) -> Cutter:
    """The normalized walker, made lazy: at each step it may stay where it is.

    Parameters
    ----------
    beta : float
        How sharply a colour difference weakens a link, above 0. Higher makes edges harder to
        cross.
    alpha : float
        The chance that the walker moves, above 0 and at most 1. At 1 this is `nrw`.

    References
    ----------
    C. G. Bampis, P. Maragos and A. C. Bovik, "Graph-driven diffusion and random walk schemes for
    image segmentation", IEEE Transactions on Image Processing 26(1), 35–50, 2017.
    """
    if positive_number(alpha, "alpha") > 1:
        raise CutlineError(f"alpha must be at most 1, not {alpha}.")
    return _walker(image, beta, alpha)


def walk_graph(image: Image, pixels: Regions, beta: float) -> Graph:
    """4-neighbours, weighted by exp(-β Δ), where the colour distances Δ run from 0 to 1."""
    pairs = pixels.adjacency()
    differences = np.sqrt(squared_gaps(unit_bands(image)[image.has_data], pairs))
    least, most = differences.min(initial=np.inf), differences.max(initial=0)
    stretched = (differences - least) / max(most - least, 1e-12)
    return pairs.with_weights(np.exp(-positive_number(beta, "beta") * stretched) + _LEAST_WEIGHT)


def _walker(image: Image, beta: float, alpha: float | None) -> Cutter:
    """With `alpha` None the Laplacian is not normalized."""
    pixels = Regions.of_pixels(image.has_data)
    walk = RandomWalk(walk_graph(image, pixels, beta))
    degrees = np.maximum(walk.degrees, _LEAST_WEIGHT)
    scales = None if alpha is None else (1 - alpha + alpha * degrees) ** -0.5

    def cut(strokes: Strokes) -> Segmentation:
        if len(classes := np.array(strokes.classes, np.int32)) > _MOST_CLASSES:
            raise CutlineError(f"A random walker takes at most {_MOST_CLASSES} classes.")
        scores = walk.scores(strokes.fixed[image.has_data], classes, scales)
        reached = scores.any(axis=1)
        best = np.where(reached, classes[scores.argmax(axis=1)], np.int32(strokes.leftover_class))
        return Segmentation(pixels.paint(best), "classes", soft=SoftLabels(pixels, scores))

    return cut
