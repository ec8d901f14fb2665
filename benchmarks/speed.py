"""Each of our parts beside a peer that does the same work, in one run.

The peers run at their libraries' usual settings, not at those tuned for accuracy, unless a row
says so. fast-slic needs the `benchmarks` extra.

python -m benchmarks.speed [WORD...]   # only the rows whose names hold one of the words
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import higra
import maxflow
import numpy as np
import skfuzzy
from skimage import color, filters, morphology, segmentation

import cutline
from benchmarks import data, field, peers
from benchmarks.report import Table, timed
from cutline import metrics
from cutline.features.histograms import bhattacharyya, colour_bins, region_histograms
from cutline.kernels.arrays import Array
from cutline.methods.papers.cut.pixel_graph import contrast_graph
from cutline.methods.papers.cut.walkers import walk_graph
from cutline.metrics.thinning import thin
from cutline.regions.seeding import sole_classes

PHOTOS = 10

# Makes (ours, the peer's) for one photo.
Pair = Callable[[Any], tuple[Callable[[], Any], Callable[[], Any]]]


def higra_merging(image: Array) -> Any:
    grid, colours = higra.get_4_adjacency_graph(image.shape[:2]), color.rgb2lab(image)
    return higra.binary_partition_tree_MumfordShah_energy(grid, colours.reshape(-1, 3))


def skimage_mgr_wt(image: Array, radii: int) -> Array:
    colours = color.rgb2lab(filters.gaussian(image, channel_axis=2))
    gradient = np.linalg.norm([filters.sobel(band) for band in np.moveaxis(colours, 2, 0)], axis=0)
    relief = np.zeros_like(gradient)
    for disc in (morphology.disk(radius) for radius in range(3, 3 + radii)):
        opened = morphology.reconstruction(morphology.erosion(gradient, disc), gradient)
        closed = morphology.reconstruction(morphology.dilation(opened, disc), opened, "erosion")
        relief = np.maximum(relief, closed)
    return segmentation.watershed(relief)


def higra_matching(strength: Array, truths: list[Array]) -> None:
    for level in metrics.thresholds():
        lines = thin(strength >= level)
        for truth in truths:
            higra.match_pixels_image_2d(lines, truth, 0.0075, "relative")


def pymaxflow_cut(graph: cutline.Graph, source: Array, sink: Array) -> Array:
    solver = maxflow.Graph[int](graph.nodes, len(graph.tails))
    nodes = solver.add_grid_nodes(graph.nodes)
    solver.add_edges(graph.tails, graph.heads, graph.weights, graph.weights)
    solver.add_grid_tedges(nodes, source, sink)
    solver.maxflow()
    return solver.get_grid_segments(nodes)


def flow(case: data.CutCase, kind: str) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """A cut between the strokes, on superpixels or pixels, or on pixels with a colour term."""
    image = cutline.Image(case.image)
    cells, bins = colour_bins(image)
    graph, seeds = contrast_graph(image), case.strokes.ravel()
    if kind == "superpixels":
        regions = cutline.Regions.connected(cutline.superpixels(image, method="mean-shift").labels)
        graph, seeds = regions.adjacency(), sole_classes(regions, case.strokes)
        graph = graph.with_weights(bhattacharyya(region_histograms(regions, cells, bins), graph))
    graph = graph.with_weights(np.rint(1000 * graph.weights).astype(np.int64))
    unary = np.select([seeds == 1, seeds == 2], [10**7, -(10**7)])
    if kind == "colours":
        shares = [np.bincount(cells[case.strokes == k], minlength=bins) + 1 for k in (1, 2)]
        unary += np.rint(
            50 * np.log(shares[0] / shares[0].sum() / shares[1] * shares[1].sum())
        ).astype(int)[cells.ravel()]
    problem = graph, unary.clip(0), (-unary).clip(0)
    return functools.partial(cutline.minimum_cut, *problem), functools.partial(
        pymaxflow_cut, *problem
    )


def on_photo(ours: Callable[[Array], Any], theirs: Callable[[Array], Any]) -> Pair:
    return lambda case: (functools.partial(ours, case.image), functools.partial(theirs, case.image))


def further_cut(case: data.CutCase) -> tuple[Callable[[], Any], Callable[[], Any]]:
    scene = cutline.prepare(case.image)
    return lambda: scene.cut(case.strokes), lambda: peers.grabcut(case.image, case.strokes)


def further_walk(case: data.CutCase, method: str) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """SciPy is given the graph. The three methods' matrices differ only by a scaling."""
    image = cutline.Image(case.image)
    scene = cutline.prepare(image, method)
    graph = walk_graph(image, cutline.Regions.of_pixels(image.has_data), beta=90)
    return lambda: scene.cut(case.strokes), lambda: peers.scipy_walk(graph, case.strokes.ravel())


def matching(case: data.RegionCase) -> tuple[Callable[[], Any], Callable[[], Any]]:
    strength = cutline.segment(case.image).hierarchy.contours()
    return lambda: metrics.boundary_counts(strength, case.boundaries), lambda: higra_matching(
        strength, case.boundaries
    )


def distance(image: Array) -> tuple[Callable[[], Any], Callable[[], Any]]:
    images, strokes = field.teaching()
    sample = images[0][strokes[0] == 1]
    ours, theirs = cutline.PolynomialMahalanobis.fit(sample), field.peer_metric(sample)
    return lambda: ours.distance(image), lambda: theirs(image)


def rows() -> Iterator[tuple[str, str, list[Any], Pair]]:
    photos = data.region_cases("val", 100 // PHOTOS)
    cuts = data.cut_cases("grabcut-dense", 50 // PHOTOS)

    def segment(method: str, count: int | None = None) -> Callable[[Array], Any]:
        return lambda image: cutline.segment(image, count, method=method)

    def superpixels(method: str, count: int | None = 600, **options: Any) -> Callable[[Array], Any]:
        return lambda image: cutline.superpixels(image, count, method, **options)

    def sms(image: Array) -> Any:
        sample = np.zeros(image.shape[:2], bool)
        sample[150:155, 100:220] = True
        return cutline.segment(image, method="sms", sample=sample)

    # Asked for 760, scikit-image gives about 620.
    slic, equal_slic = (functools.partial(peers.skimage_slic, count=n) for n in (600, 760))
    for name, peer, ours, theirs in (
        ("auto segment", "scikit-image slic", segment("auto"), slic),
        ("auto superpixels", "scikit-image slic", superpixels("auto", 620), equal_slic),
        ("mumford-shah", "Higra", segment("mumford-shah"), higra_merging),
        ("sms", "our mumford-shah", sms, segment("mumford-shah")),
        (
            "mean-shift",
            "OpenCV, filter only",
            superpixels("mean-shift", None),
            lambda i: cv2.pyrMeanShiftFiltering(i, 7, 6.5 * 2.55, maxLevel=0),
        ),
        ("slic", "OpenCV", superpixels("slic"), functools.partial(peers.opencv_slic, count=600)),
        (
            "mgr-wt, ten radii",
            "scikit-image",
            superpixels("mgr-wt", None, radii=10, tolerance=0),
            lambda i: skimage_mgr_wt(i, 10),
        ),
        ("ncut", "scikit-image", segment("ncut"), peers.skimage_ncut),
        (
            "ffcm",
            "scikit-fuzzy on pixels",
            segment("ffcm", 4),
            lambda i: skfuzzy.cmeans(color.rgb2lab(i).reshape(-1, 3).T, 4, 2, 1e-5, 50, seed=0),
        ),
    ):
        yield name, peer, photos, on_photo(ours, theirs)
    yield (
        "auto cut, first",
        "OpenCV grabCut",
        cuts,
        lambda c: (
            lambda: cutline.cut(c.image, c.strokes),
            lambda: peers.grabcut(c.image, c.strokes),
        ),
    )
    yield "auto cut, further", "OpenCV grabCut", cuts, further_cut
    for kind in ("superpixels", "pixels", "colours"):
        yield f"pseudoflow, {kind}", "PyMaxflow", cuts, functools.partial(flow, kind=kind)
    yield (
        "polynomial distance, 1.25 MP",
        "polymahalanobis",
        [i for i, _ in field.trials()],
        distance,
    )
    yield "boundary scores", "Higra", photos[:1], matching
    for method in ("rw", "nrw", "nlrw"):
        yield (
            f"{method}, further",
            "SciPy",
            cuts[::4],
            functools.partial(further_walk, method=method),
        )
    for peer, theirs in (
        ("fast-slic", peers.fast_slic),
        ("fast-slic, tuned", peers.SUPERPIXELS["fast-slic"]),
    ):
        pair = on_photo(superpixels("auto", 620), functools.partial(theirs, count=620))
        yield "superpixels, fastest peer", peer, photos, pair


def main() -> None:
    table = Table(
        "mean over photos of the best of up to five runs",
        "ours",
        "peer",
        "ours ms",
        "peer ms",
        "ratio",
    )
    for name, peer, cases, pair in rows():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        ours, theirs = np.mean([[best_time(work) for work in pair(case)] for case in cases], axis=0)
        table.add(name, peer, ours, theirs, f"{theirs / ours:.{2 if theirs < ours else 1}f}×")


def best_time(work: Callable[[], Any]) -> float:
    times = [timed(work)[1]]
    while len(times) < 2 or (len(times) < 5 and sum(times) < 1000):
        times.append(timed(work)[1])
    return min(times)


if __name__ == "__main__":
    main()
