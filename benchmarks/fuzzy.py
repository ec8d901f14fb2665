"""Liu et al.'s experiment on BSDS500 val: region scores of the fuzzy methods under noise."""

import functools

import cutline
from benchmarks import data
from benchmarks.report import Table, mean_of
from benchmarks.variants import gaussian_noise, salt_and_pepper
from cutline import metrics

CLASSES = 4
NOISES = {
    "none": lambda image: image,
    **{f"Gaussian σ {s}": functools.partial(gaussian_noise, sigma=s) for s in (10, 25, 50)},
    **{
        f"salt and pepper {p:.0%}": functools.partial(salt_and_pepper, share=p)
        for p in (0.05, 0.1, 0.2)
    },
}
METHODS = {
    "ffcm": lambda image: cutline.segment(image, CLASSES, method="ffcm"),
    "sffcm": lambda image: cutline.segment(image, CLASSES, method="sffcm"),
    "fcm": lambda image: cutline.segment(image, CLASSES, method="fcm"),
    "re-sh": lambda image: cutline.superpixels(image, CLASSES, "re-sh"),
}


def main() -> None:
    cases = data.region_cases("val")
    table = Table(
        f"{len(cases)} photos, {CLASSES} classes; each cell is PRI / VOI / BDE / GCE",
        "noise",
        *METHODS,
    )
    for name, noise in NOISES.items():
        images, cells = [noise(case.image) for case in cases], []
        for method in METHODS.values():
            pairs = zip(images, cases, strict=True)
            rows = [
                metrics.region_scores(method(image).labels, case.truths) for image, case in pairs
            ]
            cells.append(
                "{:.3f} / {:.2f} / {:.1f} / {:.3f}".format(
                    *mean_of(rows, "pri", "voi", "bde", "gce")
                )
            )
        table.add(name, *cells)


if __name__ == "__main__":
    main()
