"""`cutline evaluate` against what the official MATLAB benchmark printed."""

import json

import numpy as np
import pytest


@pytest.fixture
def score(data, cli):
    folder = data / "bsds500-reference"

    def score(kind, results, run, file):
        printed = cli(
            "evaluate", kind, folder / results, folder / "groundTruth", "--thresholds", 5, "--json"
        )
        return json.loads(printed)["scores"], np.loadtxt(folder / run / file)

    return score


@pytest.mark.parametrize(
    ("results", "run"), [("ucm2", "test_1"), ("segs", "test_4"), ("segs", "test_5")]
)
def test_region_scores(score, results, run):
    found, official = score("regions", results, run, "eval_cover.txt")
    assert [found["covering"][key] for key in ("ods", "ois", "best")] == pytest.approx(
        official[1:], abs=1e-4
    )
    found, official = score("regions", results, run, "eval_RI_VOI.txt")
    ours = [found[name][key] for name in ("pri", "voi") for key in ("ods", "ois")]
    assert ours == pytest.approx(official[[1, 2, 4, 5]], abs=1e-4)


@pytest.mark.parametrize(
    ("results", "run"),
    [("ucm2", "test_1"), ("png", "test_2"), ("segs", "test_3"), ("segs", "test_4")],
)
def test_boundary_scores(score, results, run):
    found, official = score("boundaries", results, run, "eval_bdry.txt")
    ours = [found[name][key] for key in ("ods", "ois") for name in ("recall", "precision", "f")]
    assert [*ours, found["ap"]["value"]] == pytest.approx(official[1:], abs=2e-3)
