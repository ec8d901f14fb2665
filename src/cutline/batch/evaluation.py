"""Score files of results against files of truth."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cutline import metrics
from cutline.batch.pairing import pair_by_name
from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.core.hierarchy import Hierarchy
from cutline.io.berkeley import BerkeleyFile, read_berkeley
from cutline.io.folders import IMAGE_ENDINGS, find_files
from cutline.io.hierarchies import HIERARCHY_ENDINGS, load_hierarchy
from cutline.io.labels import read_labels, read_mask, single_band
from cutline.io.read import read_raster
from cutline.metrics.matching import TOLERANCE

Pairs = list[tuple[Path, Path]]
Progress = Callable[[Pairs], Iterable[tuple[Path, Path]]]

_ENDINGS = IMAGE_ENDINGS + HIERARCHY_ENDINGS


@dataclass(frozen=True)
class Report:
    """`summary` maps each score to its columns, such as "mean", or "ods" and "ois"."""

    protocol: str
    summary: dict[str, dict[str, float]]
    images: list[dict[str, float]]
    curve: dict[str, list[float]] = field(default_factory=dict)


def pair_files(results: Path, truth: Path) -> Pairs:
    found, wanted = find_files([results], _ENDINGS), find_files([truth], _ENDINGS)
    if results.is_file() and truth.is_file():
        return [(results, truth)]
    if results.is_file():
        wanted = [path for path in wanted if path.stem == results.stem]
    return pair_by_name(found, wanted)


def score_masks(pairs: Pairs, progress: Progress, undecided: int | None) -> Report:
    def score(result: Path, truth: Path) -> dict[str, float]:
        return metrics.mask_scores(read_mask(result, None), read_mask(truth, undecided))

    left_out = "" if undecided is None else f"; truth pixels of value {undecided} are left out"
    return _means(
        f"Mean of per-image scores; F has β² = 0.3{left_out}.", _each(score, pairs, progress)
    )


def score_superpixels(pairs: Pairs, progress: Progress) -> Report:
    def score(result: Path, truth: Path) -> dict[str, float]:
        if len(levels := _label_maps(result).labels) > 1:
            raise CutlineError("It holds several label maps; superpixels take one.")
        return metrics.superpixel_scores(levels[0], _label_maps(truth).labels)

    protocol = (
        "Mean over truths, then images; boundary recall within 0.0025 of the diagonal; "
        "under-segmentation error after Neubert and Protzel."
    )
    return _means(protocol, _each(score, pairs, progress))


def score_regions(pairs: Pairs, progress: Progress, thresholds: int, by_count: bool) -> Report:
    by_count = by_count or _any_level_past_one(pairs)
    protocol = "Mean over truths, then images; covering is pooled over both; VOI in bits."

    def score(result: Path, truth: Path) -> tuple[metrics.RegionSweep, dict[str, float] | None]:
        truths, found = _label_maps(truth).labels, _region_result(result, by_count)
        single = not isinstance(found, Hierarchy) and len(found) == 1
        scores = metrics.region_scores(found[0], truths) if single else None  # type: ignore[index]
        return metrics.region_sweep(found, truths, metrics.thresholds(thresholds)), scores

    sweeps, singles = zip(*_each(score, pairs, progress), strict=True)
    summary = metrics.region_summary(sweeps)
    if None not in singles:
        report = _means(protocol, list(singles))
        report.summary["covering"]["mean"] = summary["covering"]["ods"]
        return report
    rows = [{name: sweep.best(name) for name in summary} for sweep in sweeps]
    return Report(f"{_sweep_protocol(len(sweeps[0].levels), by_count)} {protocol}", summary, rows)


def score_boundaries(pairs: Pairs, progress: Progress, thresholds: int, by_count: bool) -> Report:
    by_count = by_count or _any_level_past_one(pairs)

    def score(result: Path, truth: Path) -> metrics.BoundaryCounts:
        found, levels = _boundary_result(result, by_count), metrics.thresholds(thresholds)
        return metrics.boundary_counts(found, _true_boundaries(truth), levels)

    images = _each(score, pairs, progress)
    summary, levels = metrics.boundary_summary(images), images[0].levels
    own = [metrics.boundary_summary([image]) for image in images]
    rows = [
        {n: s[n]["ods"] for n in ("f", "precision", "recall")} | {"level": s["f"]["level"]}
        for s in own
    ]
    precision, recall, _ = metrics.precision_recall(np.sum([i.counts for i in images], axis=0))
    curve = {"level": levels.tolist(), "precision": precision.tolist(), "recall": recall.tolist()}
    protocol = (
        f"Thinned, then matched one to one with each truth within {TOLERANCE} of the diagonal."
    )
    return Report(f"{_sweep_protocol(len(levels), by_count)} {protocol}", summary, rows, curve)


def _each(score: Callable[[Path, Path], Any], pairs: Pairs, progress: Progress) -> list[Any]:
    scores = []
    for result, truth in progress(pairs):
        try:
            scores.append(score(result, truth))
        except CutlineError as error:
            named = str(result) in str(error) or str(truth) in str(error)
            raise CutlineError(str(error) if named else f"{result}: {error}") from error
    return scores


def _means(protocol: str, rows: list[dict[str, float]]) -> Report:
    summary = {name: {"mean": float(np.mean([row[name] for row in rows]))} for name in rows[0]}
    return Report(protocol, summary, rows)


def _sweep_protocol(levels: int, by_count: bool) -> str:
    scale = ", level t standing for 1000^(1-t) regions" if by_count else ""
    swept = f"{levels} level{'s' * (levels > 1)}{scale}"
    return f"{swept}; ODS is the best for the set, OIS for each image."


def _any_level_past_one(pairs: Pairs) -> bool:
    saved = (result for result, _ in pairs if result.suffix.lower() == ".npz")
    return any(load_hierarchy(path).altitudes[-1] > 1 for path in saved)


def _contents(path: Path) -> BerkeleyFile:
    return (
        read_berkeley(path) if path.suffix.lower() == ".mat" else BerkeleyFile([read_labels(path)])
    )


def _label_maps(path: Path) -> BerkeleyFile:
    if not (contents := _contents(path)).labels:
        raise CutlineError(f"{path} holds no label map; check the order of RESULTS and TRUTH.")
    return contents


def _region_result(path: Path, by_count: bool) -> Hierarchy | list[Array]:
    if path.suffix.lower() == ".npz":
        hierarchy = load_hierarchy(path)
    elif (contents := _contents(path)).ucm2 is not None:
        hierarchy = Hierarchy.from_ucm2(contents.ucm2)
    else:
        return contents.labels
    return hierarchy.with_levels_by_count() if by_count else hierarchy


def _boundary_result(path: Path, by_count: bool) -> Array | list[Array]:
    if (
        path.suffix.lower() == ".mat"
        and not by_count
        and (ucm2 := read_berkeley(path).ucm2) is not None
    ):
        return ucm2[2::2, 2::2]
    if (
        path.suffix.lower() not in HIERARCHY_ENDINGS
        and (strength := _contour_map(path)) is not None
    ):
        return strength
    found = _region_result(path, by_count)
    if isinstance(found, Hierarchy):
        return found.contours()
    return [metrics.label_boundaries(labels) for labels in found]


def _true_boundaries(path: Path) -> list[Array]:
    if path.suffix.lower() != ".mat" and (strength := _contour_map(path)) is not None:
        return [strength > strength.max() / 2]
    contents = _label_maps(path)
    return contents.boundaries or [metrics.label_boundaries(labels) for labels in contents.labels]


def _contour_map(path: Path) -> Array | None:
    """Strengths from 0 to 1 if a grey file shows lines; None if it shows labelled areas."""
    raster = read_raster(path)
    if raster.palette is not None or (values := single_band(raster)) is None:
        return None
    if values.dtype.kind == "f" and (values != np.rint(values)).any():
        return values
    # In labels and masks most non-zero pixels equal all their neighbours; on lines few do.
    core = values[1:-1, 1:-1]
    neighbours = values[2:, 1:-1], values[:-2, 1:-1], values[1:-1, 2:], values[1:-1, :-2]
    interior = np.logical_and.reduce([core == other for other in neighbours]) & (core > 0)
    if core[interior].sum(dtype=float) > 0.5 * core.sum(dtype=float):
        return None
    full = np.iinfo(values.dtype).max if values.dtype.kind == "u" and values.max() > 1 else 1
    return values / full
