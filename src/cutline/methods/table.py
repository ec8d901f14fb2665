"""The one table of methods. It feeds the API, the command line, the annotator and the tests.

A recipe's keyword-only parameters are the method's options. By job, a recipe is:

    cut          recipe(image, **options) -> a function from Strokes to Segmentation
    segment      recipe(image, regions, level, **options) -> Segmentation
    superpixels  recipe(image, count, **options) -> Segmentation
"""

import importlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cutline.core.errors import CutlineError

Job = Literal["cut", "segment", "superpixels"]


@dataclass(frozen=True)
class Method:
    """A row of the table.

    recipe: "module.function" under `cutline.methods`, imported on first use.
    work_pixels: larger images are reduced to this many pixels, and the result says so.
    many_classes: a cut that takes more than object and background.
    needs_both: a cut that needs marks of at least two classes.
    strokes_hold: a cut whose marked pixels always keep their class.
    """

    job: Job
    name: str
    recipe: str
    summary: str
    source: str = ""
    work_pixels: int | None = None
    many_classes: bool = True
    needs_both: bool = True
    strokes_hold: bool = True

    def load(self) -> Callable[..., Any]:
        module, function = self.recipe.split(".")
        return getattr(importlib.import_module(f"cutline.methods.{module}"), function)

    def options(self) -> dict[str, Any]:
        """Each option's name and default."""
        parameters = inspect.signature(self.load()).parameters.values()
        return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}

    def check(self, options: Mapping[str, Any]) -> None:
        """Refuse options that the method does not have."""
        for name in options:
            if name not in (known := self.options()):
                offer = f"its options are {', '.join(known)}" if known else "it has none"
                raise CutlineError(f"The method {self.name} has no option {name!r}; {offer}.")


_QU = "Qu et al., superpixels with pseudoflow"

METHODS = (
    Method("cut", "auto", "mbh.prepare", "the default", work_pixels=2_000_000),
    Method(
        "cut", "mbh", "mbh.prepare", "mean shift, Bhattacharyya weights, pseudoflow", _QU,
        work_pixels=2_000_000,
    ),
    Method("segment", "auto", "mumford_shah.segment", "the default"),
    Method(
        "segment", "mumford-shah", "mumford_shah.segment", "exact greedy merging from pixels",
        "Koepfler, Lopez and Morel 1994",
    ),
    Method(
        "superpixels", "mean-shift", "mean_shift.superpixels", "modes of position and colour",
        "Comaniciu and Meer 2002", work_pixels=2_000_000,
    ),
)  # fmt: skip


def names(job: Job) -> list[str]:
    return [method.name for method in METHODS if method.job == job]


def find_method(job: Job, name: str) -> Method:
    for method in METHODS:
        if (method.job, method.name) == (job, name):
            return method
    raise CutlineError(f"There is no {job} method {name!r}; choose from {', '.join(names(job))}.")
