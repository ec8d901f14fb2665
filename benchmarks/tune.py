"""Choose the peers' settings on a few of the photos that are meant for fitting.

python -m benchmarks.tune cut
python -m benchmarks.tune superpixels [PEER...]   # such as fast_slic; all by default
python -m benchmarks.tune segment
"""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import data, peers, user
from benchmarks.report import Table, mean_of
from cutline import metrics
from cutline.core.strokes import BACKGROUND, OBJECT
from cutline.kernels.arrays import Array

SUPERPIXELS = 620


def grid(**choices: tuple[Any, ...]) -> list[dict[str, Any]]:
    """Every combination of the choices."""
    return [
        dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())
    ]


def stroke_cases() -> list[data.CutCase]:
    """Photos of `qu` that are not scored; every second one gets sparse, program-drawn strokes."""
    scored, rng = set(data.names("grabcut/images")), np.random.default_rng(0)
    names = [name for name in data.names("qu/images") if name not in scored][::10]
    cases = [data.cut_case("qu", name) for name in names]
    for index, case in list(enumerate(cases))[::2]:
        strokes = np.zeros_like(case.strokes)
        strokes[user.sample_strokes(case.truth == 1, rng, 1)] = OBJECT
        strokes[user.sample_strokes(case.truth == 0, rng, 3)] = BACKGROUND
        cases[index] = data.CutCase(case.name, case.image, strokes, case.truth)
    return cases


def tune_cuts() -> None:
    cases = stroke_cases()
    table = Table(f"{len(cases)} photos of qu", "peer", "settings", "IoU")

    def mean_iou(masks: list[Array]) -> float:
        pairs = zip(masks, cases, strict=True)
        return mean_of([metrics.mask_scores(mask, c.truth) for mask, c in pairs], "jaccard")[0]

    for settings in grid(space=("rgb", "lab"), sigma=(0, 0.7, 1.5, 3, 4.5, 7)):
        masks = [peers.watershed(case.image, case.strokes, **settings) for case in cases]
        table.add("watershed", settings, mean_iou(masks))
    for settings in grid(start=("background", "watershed")):
        masks = [peers.grabcut(case.image, case.strokes, **settings) for case in cases]
        table.add("grabCut", settings, mean_iou(masks))
        masks = [peers.marked_parts(m, case.strokes) for m, case in zip(masks, cases, strict=True)]
        table.add("grabCut", settings | {"connected": True}, mean_iou(masks))


def tune_superpixels() -> None:
    cases = data.region_cases("train", 34)
    table = Table(f"{len(cases)} train photos", "peer", "settings", "asked for", "count", "ASA")
    candidates: dict[Callable[..., Array], list[dict[str, Any]]] = {
        peers.skimage_slic: grid(compactness=(10, 20), sigma=(0, 0.7), min_size_factor=(0.5, 0.1))
        + grid(compactness=(5,), sigma=(0.7,), min_size_factor=(0.1,))
        + grid(compactness=(5, 10), sigma=(1.2,), min_size_factor=(0.1,)),
        peers.opencv_slic: grid(ruler=(15, 30, 50), sigma=(0, 0.7), least_percent=(10,))
        + grid(ruler=(8,), sigma=(0.7,), least_percent=(10,))
        + grid(variant=("SLICO", "MSLIC"), ruler=(30,), least_percent=(10,)),
        peers.opencv_lsc: grid(ratio=(0.04, 0.075, 0.15), space=("lab", "rgb"))
        + grid(ratio=(0.02,), space=("rgb",)),
        peers.opencv_seeds: grid(prior=(1, 3), bins=(5, 9)),
        peers.fast_slic: grid(
            variant=("Slic", "LSC"),
            compactness=(5, 10, 20),
            sigma=(0, 0.7, 1.2, 1.8),
            min_size_factor=(0.1,),
        )
        + grid(compactness=(3, 5), sigma=(1.2,), min_size_factor=(0.25,), subsample_stride=(1, 3)),
    }
    for peer, choices in candidates.items():
        if sys.argv[2:] and peer.__name__ not in sys.argv[2:]:
            continue
        for settings in choices:
            # No peer gives the count that it is asked for, so a first run corrects the request.
            counts = [len(np.unique(peer(c.image, SUPERPIXELS, **settings))) for c in cases[::2]]
            asked = round(SUPERPIXELS**2 / np.mean(counts))
            rows = [
                metrics.superpixel_scores(peer(case.image, asked, **settings), case.truths)
                for case in cases
            ]
            count, asa = mean_of(rows, "count", "asa")
            table.add(peer.__name__, settings, asked, count, f"{asa:.4f}")


def tune_segments() -> None:
    cases = data.region_cases("train", 20)
    table = Table(f"Felzenszwalb, {len(cases)} train photos", "settings", "covering", "best scale")
    scales = (150, 400, 1000)
    choices = grid(space=("rgb", "lab"), sigma=(0.5, 1.0), size_per_scale=(1, 4))
    for settings in choices + grid(sigma=(0.8,), size_per_scale=(0.5,)):
        sweeps = [
            metrics.region_sweep(peers.felzenszwalb(c.image, scales=scales, **settings), c.truths)
            for c in cases
        ]
        covering = metrics.region_summary(sweeps)["covering"]
        table.add(settings, covering["ods"], scales[int(covering["level"]) - 1])


if __name__ == "__main__":
    {"cut": tune_cuts, "superpixels": tune_superpixels, "segment": tune_segments}[sys.argv[1]]()
