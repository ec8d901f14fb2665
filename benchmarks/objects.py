"""`Model.objects` beside a threshold and a distance watershed, as Fiji and CellProfiler use them.

python -m benchmarks.objects [accuracy] [peer] [light] [stack] [speed]
"""

import itertools
import statistics
import sys
from collections.abc import Callable, Iterable

import numpy as np
import tifffile
from scipy import ndimage
from skimage import color, feature, filters, measure, segmentation

import cutline
from benchmarks import data
from benchmarks.report import Table, timed
from cutline import metrics
from cutline.kernels.arrays import Array

SETS = "gnf", "ic100", "he"
THRESHOLDS = {"Otsu": filters.threshold_otsu, "Li": filters.threshold_li}
THRESHOLDS["triangle"] = filters.threshold_triangle
# The peer's least distance between centres, as shares of the true objects' median diameter.
_DISTANCES = 0.2, 0.3, 0.4
_TAUGHT_SLICES = (10, 20), (8, 15), (14, 24), (5, 18)
_PEER_COLUMNS = "centroid", "area", "perimeter", "axis_major_length", "axis_minor_length"
_PEER_COLUMNS += "solidity", "intensity_mean", "intensity_std"


def files(name: str, part: str, kind: str) -> list[Array]:
    read = data.pixels if kind == "images" else cutline.read_labels
    return [read(path) for path in sorted((data.root() / "objects" / name / part / kind).iterdir())]


def taught(name: str, marks: str = "strokes") -> cutline.Model:
    images = files(name, "teach", "images")
    return cutline.learn(images, files(name, "teach", marks), outlines=marks == "truth")


def scores(results: Iterable[Array], truths: Iterable[Array]) -> list[float]:
    pairs = zip(results, truths, strict=True)
    matches = [metrics.match_objects(result, truth) for result, truth in pairs]
    loose, strict = metrics.object_scores(matches), metrics.object_scores(matches, 0.75)
    return [loose["f1"], strict["f1"], loose["panoptic_quality"], loose["count_error"]]


def score_table(title: str, *columns: str) -> Table:
    return Table(title, *columns, "F1 at 0.5", "F1 at 0.75", "panoptic quality", "count error")


def median_diameter(truths: list[Array]) -> float:
    areas = np.concatenate([np.unique(ids[ids > 0], return_counts=True)[1] for ids in truths])
    return 2 * (np.median(areas) / (np.pi if truths[0].ndim == 2 else 4 / 3 * np.pi)) ** (
        1 / truths[0].ndim
    )


def stain(image: Array) -> Array:
    """Haematoxylin for a colour image, and otherwise the one band."""
    return color.rgb2hed(image)[..., 0] if image.shape[-1] == 3 else image[..., 0].astype(float)


def peer_depth(values: Array, threshold: Callable[[Array], float], size: float) -> Array:
    smooth = ndimage.gaussian_filter(values, max(size / 40, 1))
    mask = ndimage.binary_fill_holes(smooth > threshold(smooth))
    return ndimage.distance_transform_edt(mask)


def peer_objects(depth: Array, size: float, distance: float) -> Array:
    peaks = feature.peak_local_max(depth, max(round(distance * size), 1), exclude_border=False)
    markers = np.zeros(depth.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-depth, markers, mask=depth > 0)
    return labels * (np.bincount(labels.ravel()) > (size / 3) ** depth.ndim)[labels]


def best_of_peer(images: list[Array], truths: list[Array]) -> list[object]:
    """Its settings and scores, with the settings chosen on the very images that are scored."""
    size, tried = median_diameter(truths), []
    for name, threshold in THRESHOLDS.items():
        depths = [peer_depth(values, threshold, size) for values in images]
        for distance in _DISTANCES:
            found = (peer_objects(depth, size, distance) for depth in depths)
            tried.append((scores(found, truths), f"{name}, {distance * size:.0f} pixels apart"))
    best, settings = max(tried)
    return [settings, *best]


def accuracy() -> None:
    table = score_table("Objects, by cutline", "set", "taught from")
    for name, marks in itertools.product(SETS, ("strokes", "truth")):
        model = taught(name, marks)
        found = (model.objects(image, 1).labels for image in files(name, "score", "images"))
        table.add(name, marks, *scores(found, files(name, "score", "truth")))


def peer() -> None:
    table = score_table("Objects, by a threshold and a watershed", "set", "best settings")
    for name in SETS:
        images = [stain(image) for image in files(name, "score", "images")]
        table.add(name, *best_of_peer(images, files(name, "score", "truth")))


def light() -> None:
    """On the teaching images, so that only the light differs."""
    changes: dict[str, Callable[[Array], Array]] = {
        "as taught": lambda image: image,
        "half": lambda image: image / 2,
        "twice, clipped": lambda image: image * 2.0,
        "ground + 30": lambda image: image + 30.0,
        "uneven": lambda image: image * np.linspace(0.5, 1.2, image.shape[1])[:, None],
    }
    table = Table("F1 at 0.5 under other light", "set", *changes)
    for name in SETS[:2]:
        model, row = taught(name), []
        for change in changes.values():
            images = (
                change(i).clip(0, 255).astype(np.uint8) for i in files(name, "teach", "images")
            )
            found = (model.objects(image, 1).labels for image in images)
            row.append(scores(found, files(name, "teach", "truth"))[0])
        table.add(name, *row)


def strokes_on(truth: Array) -> Array:
    """Every seventh row of a slice, but for the pixels beside an outline."""
    strokes = ndimage.binary_erosion(truth > 0) + 2 * ndimage.binary_erosion(truth == 0)
    return strokes * (np.arange(len(truth)) % 7 == 3)[:, None]


def stack() -> None:
    folder = data.root() / "scenes/stack"
    image, truth = (tifffile.imread(folder / f"nuclei{end}.tif") for end in ("", "-truth"))
    table = score_table("Objects in three dimensions", "method", "settings")
    table.add("threshold and watershed", *best_of_peer([image.astype(float)], [truth]))
    for slices, marks in itertools.product(_TAUGHT_SLICES, ("strokes", "truth")):
        drawn = [truth[z] if marks == "truth" else strokes_on(truth[z]) for z in slices]
        model = cutline.learn([image[z] for z in slices], drawn, outlines=marks == "truth")
        found = model.objects(image, 1, spacing=1).labels
        table.add("cutline", f"{marks} on slices {slices}", *scores([found], [truth]))


def speed() -> None:
    """From pixels to a table of measurements. The peer is given its size and its threshold."""

    def ours(model: cutline.Model, image: Array) -> None:
        cutline.measure(image, model.objects(image, 1).labels)

    def theirs(size: float, image: Array) -> None:
        labels = peer_objects(peer_depth(stain(image), filters.threshold_otsu, size), size, 0.3)
        measure.regionprops_table(labels, image, _PEER_COLUMNS)

    table = Table("Finding and measuring, ms an image", "set", "cutline", "peer", "ratio")
    for name in SETS:
        model, size = taught(name), median_diameter(files(name, "teach", "truth"))
        images = files(name, "score", "images")[:4]
        rounds = [(timed(ours, model, i)[1], timed(theirs, size, i)[1]) for i in images * 2][1:]
        own, other = (statistics.median(times) for times in zip(*rounds, strict=True))
        table.add(name, own, other, f"{other / own:.1f}×")

    ids = np.arange(1, 1_000_001, dtype=np.int32).reshape(1000, 1000)
    labels = np.kron(ids, np.pad(np.ones((4, 4), np.int32), (0, 1)))
    image, few = (labels % 251).astype(np.uint8), np.s_[:200, :200]
    own = timed(cutline.measure, image, labels)[1] / ids.size
    other = timed(measure.regionprops_table, labels[few], image[few], _PEER_COLUMNS)[1] / 40**2
    table = Table("Measuring alone, µs an object", "cutline, of 1,000,000", "regionprops, of 1,600")
    table.add(1000 * own, 1000 * other)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, peer, light, stack, speed)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
