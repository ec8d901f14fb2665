"""Soft edges beside PyMatting, on the photos and true alphas of Rhemann et al. 2009.

python -m benchmarks.matting [accuracy] [drawn] [plants] [speed] [large]   # all if none is named

The error is the sum of the absolute differences in alpha over a photo, in thousands.
"""

import functools
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage

import cutline
from benchmarks import composites, data
from benchmarks.report import Table, timed
from benchmarks.scale import apart
from benchmarks.user import tight_box
from cutline import sample
from cutline.kernels.arrays import Array

LARGE = (4000, 3000)
# PyMatting is given a mask as a trimap whose unknown band reaches this far to either side.
PEER_BAND = 10


@dataclass(frozen=True)
class Case:
    image: Array
    trimap: Array
    alpha: Array


def photos(every: int = 1) -> list[Case]:
    found = []
    for name in data.names("matting/images")[::every]:
        image, trimap, alpha = (
            data.pixels(data.root() / "matting" / folder / f"{name}.png")
            for folder in ("images", "trimaps", "alphas")
        )
        found.append(Case(image, trimap[..., 0], alpha[..., 0] / 255))
    return found


def error(alpha: Array, truth: Array) -> float:
    return float(np.abs(alpha - truth).sum() / 1000)


def ours(image: Array, trimap: Array) -> Array:
    return cutline.matte(image, trimap=trimap).alpha


def closed_form(image: Array, trimap: Array, **tolerance: float) -> Array:
    import pymatting  # Importing it compiles all its kernels.

    return pymatting.estimate_alpha_cf(image / 255, trimap / 255, cg_kwargs=tolerance)


def closed_form_round(image: Array, mask: Array) -> Array:
    objects, backdrops = (ndimage.distance_transform_edt(m) > PEER_BAND for m in (mask, ~mask))
    if not (objects.any() and backdrops.any()):
        return mask
    return closed_form(image, np.select([objects, backdrops], [255, 0], 128))


def accuracy() -> None:
    table = Table("Mean error in alpha", "Given", "Hard mask", "PyMatting", "cutline.matte")
    rows: dict[str, list[list[float]]] = {"the trimap": [], "the true mask": [], "a tight box": []}
    for case in photos():
        image, true_mask, scene = case.image, case.alpha > 0.5, cutline.prepare(case.image)
        strokes = np.select([case.trimap == 255, case.trimap == 0], [1, 2])
        found = [
            [scene.cut(strokes).mask, closed_form(image, case.trimap), ours(image, case.trimap)]
        ]
        for mask in (true_mask, scene.cut(box=tight_box(true_mask)).mask):
            found.append([mask, closed_form_round(image, mask), cutline.matte(image, mask).alpha])
        for errors, alphas in zip(rows.values(), found, strict=True):
            errors.append([error(alpha, case.alpha) for alpha in alphas])
    for given, errors in rows.items():
        table.add(given, *(f"{mean:.1f}" for mean in np.mean(errors, axis=0)))


def drawn() -> None:
    """Scenes like those on which the settings were chosen, on photos that the network never saw."""
    backdrops = [data.berkeley_image("train", n) for n in data.names("bsds500/images/train")[::5]]
    table = Table("Mean error on drawn scenes", "Edge", "Rough mask", "Its matte", "From a trimap")
    rng = np.random.default_rng(99)
    for edge in composites.EDGES:
        errors = []
        for _ in range(8):
            scene = composites.composite(backdrops, edge, rng)
            mask, trimap = composites.rough_mask(scene, rng), composites.trimap(scene, rng)
            alphas = mask, cutline.matte(scene.image, mask).alpha, ours(scene.image, trimap)
            errors.append([error(alpha, scene.alpha) for alpha in alphas])
        table.add(edge, *(f"{mean:.2f}" for mean in np.mean(errors, axis=0)))


def plants() -> None:
    """Leafy scenes, like those on which the rule for a box's lost parts was chosen."""
    backdrops = [data.berkeley_image("train", n) for n in data.names("bsds500/images/train")[::5]]
    table = Table("Mean error on drawn plants, from a tight box", "Hard mask", "Its matte")
    rng, errors = np.random.default_rng(99), []
    for scene in (composites.plant(backdrops, rng) for _ in range(24)):
        mask = cutline.cut(scene.image, box=tight_box(scene.alpha > 0.5)).mask
        errors.append(
            [error(a, scene.alpha) for a in (mask, cutline.matte(scene.image, mask).alpha)]
        )
    table.add(*(f"{mean:.2f}" for mean in np.mean(errors, axis=0)))


def speed() -> None:
    """Ours also finds the foreground's colours; the peer finds alpha alone."""
    cases = photos(every=3)
    methods: dict[str, Callable[[Array, Array], Array]] = {
        "cutline.matte": ours,
        "PyMatting": closed_form,
        "PyMatting, stopped early": functools.partial(closed_form, rtol=1e-3),
    }
    table = Table(f"From the trimap, {len(cases)} photos", "Method", "Error", "ms", "Times ours")
    means = []
    for name, method in methods.items():
        method(cases[0].image, cases[0].trimap)
        runs = [timed(method, case.image, case.trimap) for case in cases]
        errors = [error(alpha, case.alpha) for (alpha, _), case in zip(runs, cases, strict=True)]
        means.append(float(np.mean([milliseconds for _, milliseconds in runs])))
        table.add(name, f"{np.mean(errors):.1f}", means[-1], f"{means[-1] / means[0]:.1f}")


def large() -> None:
    """Photos enlarged to 12 megapixels, with noise so that they compress as a camera's do."""
    cup = data.pixels(sample.PHOTO)
    hairiest = max(photos(), key=lambda case: np.count_nonzero(case.trimap % 255))
    scenes = {
        "the demo's cup": (cup, cutline.cut(cup, sample.strokes()).mask),
        "the photo with most hair": (hairiest.image, hairiest.alpha > 0.5),
    }
    table = Table("At 12 megapixels", "Photo", "matte, ms", "Writing the PNG, ms", "Peak MB")
    for name, scene in scenes.items():
        times, peak = apart(_cut_out, *scene)
        table.add(name, *times, peak)


def _cut_out(small: Array, small_mask: Array) -> tuple[float, float]:
    cutline.matte(small, small_mask)  # Loads the kernels.
    pixels, mask = (
        np.asarray(PIL.Image.fromarray(picture).resize(LARGE, PIL.Image.Resampling.BICUBIC))
        for picture in (small, small_mask * np.uint8(255))
    )
    noise = np.random.default_rng(0).integers(6, size=pixels.shape, dtype=np.uint8)
    image = cutline.Image(pixels.clip(0, 250) + noise)
    soft, matting = timed(cutline.matte, image, mask > 127)
    with tempfile.TemporaryDirectory() as folder:
        return matting, timed(cutline.write_cutout, Path(folder, "cutout.png"), image, soft)[1]


if __name__ == "__main__":
    # A child's peak memory counts its parent's, so `large` runs before the peer is loaded.
    for part in (large, speed, accuracy, drawn, plants):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
