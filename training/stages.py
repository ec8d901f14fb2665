"""Fit the networks in order in a work folder, and install them once all are done."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cutline.methods.auto.cut.network import CUT_WEIGHTS
from cutline.methods.auto.cut.terms import OUTLINE_WEIGHTS
from cutline.methods.auto.edge_network import EDGE_WEIGHTS
from cutline.methods.auto.hierarchy import MERGE_WEIGHTS
from cutline.methods.auto.scene.merge_cost import SCENE_WEIGHTS
from cutline.methods.auto.weight_files import FOLDER, WeightFile, Weights, weights_in
from training import edges, merging, scenes
from training.cut import cutting, outlines
from training.sizes import Size


class Stage(NamedTuple):
    file: WeightFile
    train: Callable[[Size], Weights]


# Each is fitted on top of all those before it.
STAGES = (
    Stage(EDGE_WEIGHTS, edges.train),
    Stage(MERGE_WEIGHTS, merging.train),
    Stage(SCENE_WEIGHTS, scenes.train),
    Stage(CUT_WEIGHTS, cutting.train),
    Stage(OUTLINE_WEIGHTS, outlines.train),
)
NAMES = [stage.file.name for stage in STAGES]


def fit(work: Path, first: str, size: Size) -> None:
    """Fit the stage `first` and all after it.

    Earlier stages keep the weights that `work` holds, or else take the package's.
    """
    work.mkdir(parents=True, exist_ok=True)
    start = NAMES.index(first)
    with weights_in(work):
        for file, _ in STAGES[:start]:
            if not file.path(work).exists():
                shutil.copyfile(file.path(FOLDER), file.path(work))
            file.load()
        for file, train in STAGES[start:]:
            print(f"Fitting {file.name}.", flush=True)
            file.save(train(size), work)


def install(work: Path, target: Path) -> None:
    """Copy the weights to `target`, if all are there and each was fitted on top of the others."""
    with weights_in(work):
        for file, _ in STAGES:
            file.load()
    target.mkdir(parents=True, exist_ok=True)
    # All are copied before any is replaced, so that a full disk leaves the old set whole.
    copies = {file: file.path(target).with_suffix(".new") for file, _ in STAGES}
    try:
        for file, copy in copies.items():
            shutil.copyfile(file.path(work), copy)
        for file, copy in copies.items():
            copy.replace(file.path(target))
    finally:
        for copy in copies.values():
            copy.unlink(missing_ok=True)
