"""Other people's methods, behind the call shapes that the benchmarks use.

A function's defaults are its library's usual settings, which the speed benchmark times. The tables
at the end hold the settings that scored best in `benchmarks.tune`, which the accuracy benchmarks
use.
"""

import importlib
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from skimage import color, graph, measure, segmentation

from cutline.core.graph import Graph
from cutline.core.strokes import OBJECT
from cutline.kernels.arrays import Array


def grabcut(
    image: Array, strokes: Array, *, start: str = "background", connected: bool = False
) -> Array:
    """Five rounds of OpenCV's grabCut.

    Unmarked pixels `start` as probable "background", or with the class that the tuned
    "watershed" gives them. `connected` drops the parts of the result that hold no object mark.
    """
    state = np.array([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD], np.uint8)[strokes]
    if start == "watershed" and (state == cv2.GC_BGD).any():
        state[(strokes == 0) & watershed(image, strokes, sigma=3)] = cv2.GC_PR_FGD
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(
        np.ascontiguousarray(image[..., ::-1]), state, None, *models, 5, cv2.GC_INIT_WITH_MASK
    )
    mask = np.isin(state, (cv2.GC_FGD, cv2.GC_PR_FGD))
    return marked_parts(mask, strokes) if connected else mask


def marked_parts(mask: Array, strokes: Array) -> Array:
    """The connected parts of a mask that hold an object mark."""
    parts = measure.label(mask)
    return mask & np.isin(parts, parts[strokes == OBJECT])


def watershed(image: Array, strokes: Array, *, space: str = "rgb", sigma: float = 0) -> Array:
    """OpenCV's watershed from the strokes, in "rgb" or "lab", after a blur of `sigma` pixels."""
    labels = cv2.watershed(_opencv_input(image, space, sigma), strokes.astype(np.int32))
    return labels == OBJECT


def _opencv_input(image: Array, space: str, sigma: float) -> Array:
    blurred = cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image
    return cv2.cvtColor(blurred, cv2.COLOR_RGB2Lab) if space == "lab" else blurred


def _cell_side(image: Array, count: int) -> int:
    return round(np.sqrt(image.shape[0] * image.shape[1] / count))


def skimage_slic(image: Array, count: int, **settings: float) -> Array:
    return segmentation.slic(image, count, **settings)


def opencv_slic(
    image: Array,
    count: int,
    *,
    variant: str = "SLIC",
    ruler: float = 10,
    sigma: float = 0,
    least_percent: int = 25,
) -> Array:
    """`variant` is "SLIC", "SLICO" or "MSLIC". Parts under `least_percent` of a cell are merged."""
    slic = cv2.ximgproc.createSuperpixelSLIC(
        _opencv_input(image, "lab", sigma),
        getattr(cv2.ximgproc, variant),
        _cell_side(image, count),
        ruler,
    )
    slic.iterate(10)
    slic.enforceLabelConnectivity(least_percent)
    return slic.getLabels()


def opencv_lsc(image: Array, count: int, *, ratio: float = 0.075, space: str = "lab") -> Array:
    """Linear spectral clustering; a higher `ratio` gives more compact superpixels."""
    lsc = cv2.ximgproc.createSuperpixelLSC(
        _opencv_input(image, space, 0), _cell_side(image, count), ratio
    )
    lsc.iterate(10)
    lsc.enforceLabelConnectivity()
    return lsc.getLabels()


def opencv_seeds(image: Array, count: int, *, prior: int = 2, bins: int = 5) -> Array:
    """SEEDS on Lab, with four sizes of block; a higher `prior` gives smoother outlines."""
    height, width, bands = image.shape
    seeds = cv2.ximgproc.createSuperpixelSEEDS(width, height, bands, count, 4, prior, bins, True)
    seeds.iterate(_opencv_input(image, "lab", 0), 10)
    return seeds.getLabels()


def fast_slic(
    image: Array, count: int, *, variant: str = "Slic", sigma: float = 0, **settings: float
) -> Array:
    """`variant` is "Slic" or "LSC", in its AVX2 form where there is one. It uses every core."""
    import fast_slic  # It has no wheels, so only the `benchmarks` extra installs it.

    if "x64/avx2" in fast_slic.supported_archs:
        method = getattr(importlib.import_module("fast_slic.avx2"), f"{variant}Avx2")
    else:
        method = getattr(fast_slic, variant)
    return method(count, **settings).iterate(np.array(_opencv_input(image, "rgb", sigma)))


def scipy_walk(links: Graph, seeds: Array) -> Array:
    """The random walker by SciPy's direct solver, told that the matrix is positive definite."""
    free, known = np.flatnonzero(seeds == 0), seeds[:, None] == np.unique(seeds[seeds > 0])
    rows, scores = links.matrix()[free], known.astype(float)
    laplacian = sparse.csc_array(sparse.diags_array(rows.sum(axis=1)) - rows[:, free])
    factor = splu(laplacian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    scores[free] = factor.solve(rows @ scores)
    return scores


def skimage_ncut(image: Array) -> list[Array]:
    superpixels = segmentation.slic(image, 400, compactness=30)
    similarities = graph.rag_mean_color(image, superpixels, mode="similarity")
    return [graph.cut_normalized(superpixels, similarities, rng=0)]


def felzenszwalb(
    image: Array,
    *,
    space: str = "rgb",
    sigma: float = 0.8,
    scales: tuple[int, ...] = (200, 400, 700, 1200, 2000),
    size_per_scale: float = 0.5,
) -> list[Array]:
    """One segmentation for each scale, with `min_size` at `size_per_scale` times the scale."""
    colours = color.rgb2lab(image) / 100 if space == "lab" else image
    return [
        segmentation.felzenszwalb(colours, scale, sigma, round(scale * size_per_scale))
        for scale in scales
    ]


def asking_for(
    share: float, peer: Callable[..., Array], **settings: float | str
) -> Callable[[Array, int], Array]:
    """The peer, asked for `share` times the count, which makes it give about that count."""
    return lambda image, count: peer(image, round(share * count), **settings)


CUT = {
    "opencv-grabcut": partial(grabcut, start="watershed", connected=True),
    "opencv-grabcut-untuned": grabcut,
    "opencv-watershed": partial(watershed, sigma=3),
}
SUPERPIXELS = {
    "skimage-slic": asking_for(0.81, skimage_slic, compactness=5, sigma=1.2, min_size_factor=0.1),
    "opencv-slic": asking_for(0.79, opencv_slic, ruler=15, sigma=0.7, least_percent=10),
    "opencv-seeds": asking_for(2.4, opencv_seeds, prior=1, bins=9),
    "opencv-lsc": asking_for(0.97, opencv_lsc, ratio=0.04, space="rgb"),
    "fast-slic": partial(fast_slic, compactness=5, sigma=1.8, min_size_factor=0.1),
}
SEGMENT = {
    "skimage-ncut": skimage_ncut,
    "skimage-felzenszwalb": felzenszwalb,
}
