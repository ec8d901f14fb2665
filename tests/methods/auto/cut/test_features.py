from dataclasses import replace

import numpy as np
from skimage.color import rgb2lab

import cutline
from cutline.methods.auto.cut.inputs import draft
from cutline.methods.auto.cut.inputs.features import FEATURE_NAMES
from cutline.methods.auto.cut.inputs.similarity import POSITION, TINT
from cutline.methods.auto.cut.recipe import PreparedImage


def named(features):
    return dict(zip(FEATURE_NAMES, features.T, strict=True))


def test_features_have_the_signs_that_their_names_say(prepared, prompt):
    for name, values in named(prepared.network.features.given(prompt)).items():
        group = name.partition(".")[0]
        on_own, on_other = values[prompt.own].mean(), values[prompt.other].mean()
        if group in ("nearer_to_own", "walk", "more_like_own"):
            assert on_own > 0 > on_other, name
        elif group in ("similarity_to_own", "distance_to_other") or name == "marked.own":
            assert on_own > on_other, name
        elif group in ("similarity_to_other", "distance_to_own", "offset"):
            assert on_own < on_other, name


def test_a_shadow_changes_the_colour_but_not_the_tint():
    lit, shaded = (250, 170, 110), (84, 55, 33)
    image = np.uint8([lit, shaded]).repeat(50, axis=0)[None].repeat(80, axis=0)
    lightness, *chroma = rgb2lab(np.uint8(lit))
    tints = PreparedImage(cutline.Image(image)).network.features.appearance[:, TINT]
    assert np.allclose(tints, 10 * np.divide(chroma, lightness + 16), rtol=0.05)


def test_all_outside_a_box_counts_as_marked_otherwise(prepared, prompt):
    nothing, box = np.zeros_like(prompt.own), np.array([[-0.2, -0.1], [0.2, 0.3]])
    found = named(
        prepared.network.features.given(replace(prompt, own=nothing, other=nothing, box=box))
    )
    outside = np.minimum(found["box.depth_in_x"], found["box.depth_in_y"]) < 0
    assert 0.5 < outside.mean() < 0.95
    assert np.array_equal(found["marked.other"], outside)


def test_slices_show_where_the_draft_does_not_cross_the_box(prepared, prompt):
    features, box = prepared.network.features, np.array([[-0.3, -0.3], [0.3, 0.3]])
    x, y = features.appearance[:, POSITION].T
    # The draft is the left of the box. To its right, the top is the likeliest.
    logits = np.float32(np.where(x < 0, 9, -9 - 10 * y))
    rows = draft.draft_features(features, replace(prompt, box=box), logits)
    found = dict(zip(draft.FEATURE_NAMES, rows.T, strict=True))
    in_box = np.maximum(abs(x), abs(y)) < 0.29
    missed = in_box & (x > 0.01)
    assert found["slice.best_x"][missed].max() < -1.9
    assert found["slice.best_x"][in_box & (x < 0)].min() > -0.1
    assert found["slice.best_y"][in_box].min() > -0.1
    assert y[missed & (found["slice.near_best_x"] == 1)].max() < -0.2
    assert not found["slice.near_best_x"][abs(x) > 0.31].any()
