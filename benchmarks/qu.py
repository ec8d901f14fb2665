"""Qu et al.'s comparison of eight methods, beside the figures in their text.

python -m benchmarks.qu [METHOD ...] [--every N]
"""

import argparse

from benchmarks import data
from benchmarks.report import Table, mean_of
from benchmarks.run import cut_scores
from cutline.metrics.masks import f_measure

# Precision, recall, F and accuracy, where the paper's text states them.
PUBLISHED = {
    "mbh": "0.960 / 0.951 / 0.958 / 0.982",
    "sgh": "0.962 / 0.928 / 0.954 / 0.983",
    "ssncut": "– / 0.934 / – / –",
    "onecut": "–",
    "rw": "–",
    "nrw": "– / 0.939 / – / 0.983",
    "nlrw": "– / 0.936 / – / 0.982",
    "pbo": "0.967 / 0.938 / 0.960 / 0.982",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(PUBLISHED))
    parser.add_argument("--every", type=int, default=1, help="use one photo in this many")
    args = parser.parse_args()
    cases = data.cut_cases("qu", args.every)
    columns = (
        "Jaccard",
        "precision",
        "recall",
        "F of means",
        "mean F",
        "accuracy",
        "first ms",
        "further ms",
    )
    table = Table(f"{len(cases)} photos", "method", *columns, "published P / R / F / accuracy")
    for name in args.methods:
        rows = cut_scores(name, cases)
        jaccard, precision, recall, *rest = mean_of(
            rows, "jaccard", "precision", "recall", "f", "accuracy", "first", "further"
        )
        table.add(
            name, jaccard, precision, recall, f_measure(precision, recall), *rest, PUBLISHED[name]
        )


if __name__ == "__main__":
    main()
