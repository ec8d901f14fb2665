"""What is promised of `auto` alone."""

import numpy as np
import pytest

import cutline
from benchmarks import data as sets
from benchmarks import field, run, variants
from cutline import metrics, sample
from tests import scenes
from tests.methods import demo_photo


def large_disc(radius, centre=(700, 900), shape=(1500, 2000)):
    y, x = np.ogrid[: shape[0], : shape[1]]
    mask = np.hypot(y - centre[0], x - centre[1]) < radius
    noise = np.random.default_rng(0).integers(0, 12, (*shape, 3), np.uint8)
    return np.array([(40, 80, 150), (220, 130, 50)], np.uint8)[mask * 1] + noise, mask


@pytest.mark.kernels
@pytest.mark.parametrize("radius", [400, 9])
def test_outlines_of_a_large_image_are_at_full_resolution(radius):
    image, mask = large_disc(radius)
    found = cutline.cut(image, object_points=[(900, 700)], background_points=[(900, 680 - radius)])
    assert np.count_nonzero(found.mask != mask) < 0.1 * 2 * np.pi * radius


@pytest.mark.kernels
def test_regions_of_a_large_image_are_sharp_connected_and_as_many_as_asked():
    image, mask = large_disc(400)
    valid = np.ones(mask.shape, bool)
    valid[:, 1801] = False
    result = cutline.segment(cutline.Image(image, valid), 3)
    assert np.count_nonzero((result.labels == result.labels[700, 900]) != mask) < 250
    superpixels = cutline.superpixels(cutline.Image(image, valid), 500).labels
    for labels, count in ((result.labels, 3), (result.hierarchy.cut(300), 300), (superpixels, 500)):
        assert labels.max() == count
        assert np.array_equal(labels > 0, valid)
        assert scenes.is_connected(labels)


@pytest.mark.parametrize("count", [1, 2, 37, 600, 2080])
def test_superpixels_are_exactly_as_many_as_asked(count):
    labels = cutline.superpixels(scenes.patchwork(0), count).labels
    assert labels.max() == count
    assert scenes.is_dense(labels) and scenes.is_connected(labels)


def test_a_flat_image_is_one_region_and_a_disc_two():
    assert cutline.segment(np.full((200, 300, 3), 90, np.uint8)).count == 1
    result = cutline.segment(scenes.disc(200, 60)[0])
    assert result.count == 2
    assert 0 <= result.hierarchy.altitudes.min() <= result.hierarchy.altitudes.max() <= 1


def test_a_faint_disc_is_found():
    image, mask, strokes = scenes.disc(120, 35)
    faint = (image // 24 + 10).astype(np.uint8)
    assert scenes.iou(cutline.cut(faint, strokes).mask, mask) > 0.95
    assert scenes.best_iou(cutline.segment(faint).labels, mask) > 0.95


def test_noisy_bands_do_not_hide_the_one_that_differs():
    image = np.random.default_rng(0).normal(1000, 20, (96, 128, 5))
    image[:, :64, 4] += 300
    half = np.indices((96, 128))[1] < 64
    assert scenes.best_iou(cutline.segment(image, 2).labels, half) > 0.97
    assert (
        scenes.iou(
            cutline.cut(image, object_points=[(30, 48)], background_points=[(99, 48)]).mask, half
        )
        > 0.97
    )


DEMO_BOX = {"box": (70, 10, 490, 395)}


@pytest.fixture(scope="module")
def demo():
    """The prepared demo photo, and its parts."""
    parts = demo_photo.regions().repeat(2, axis=0).repeat(2, axis=1)
    return cutline.prepare(cutline.read_image(sample.PHOTO)), parts


@pytest.mark.parametrize("marks", [{"object_points": [(290, 140)]}, DEMO_BOX])
def test_a_background_click_takes_a_whole_part_away(demo, marks):
    scene, parts = demo
    mask = scene.cut(**marks, background_points=[(130, 230)]).mask
    assert mask[parts == demo_photo.CUP].mean() > 0.9
    assert mask[parts == demo_photo.SAUCER].mean() < 0.3


@pytest.mark.parametrize("click", [(80, 215), (130, 325), (476, 228), (300, 385), (285, 22)])
def test_a_background_click_just_inside_the_outline_only_trims_it(demo, click):
    scene, _ = demo
    before, after = (scene.cut(**DEMO_BOX, background_points=on).mask for on in ([], [click]))
    assert before[click[::-1]] and not after[click[::-1]]
    assert (before ^ after).sum() < 0.005 * before.sum()


def test_a_box_leaves_the_saucers_shadow_out(demo):
    scene, parts = demo
    truth = ~np.isin(parts, (demo_photo.TABLE, demo_photo.FLOOR))
    assert (scene.cut(**DEMO_BOX).mask ^ truth).sum() < 0.03 * truth.sum()


def test_a_correction_changes_the_mask_near_it(data):
    rows = [run.correction(case) for case in sets.cut_cases("grabcut-sparse")]
    joined, elsewhere = np.mean(rows, axis=0)
    assert elsewhere < 0.03 and elsewhere < joined / 4


# The ratchet: each floor lies just under what the shipped weights score on these subsets.
@pytest.mark.parametrize(
    ("strokes", "variant", "floor"),
    [
        ("sparse", "original", 0.91),
        ("dense", "original", 0.95),
        ("dense", "grey", 0.905),
        ("dense", "noisy", 0.94),
        ("dense", "enlarged", 0.95),
    ],
)
def test_cut_quality(data, strokes, variant, floor):
    rows = run.cut_scores("auto", sets.cut_cases(f"grabcut-{strokes}", 3), variant)
    assert np.mean([row["jaccard"] for row in rows]) >= floor


@pytest.mark.parametrize(
    ("variant", "covering", "pri", "voi"),
    [("original", 0.705, 0.84, 1.17), ("grey", 0.66, 0.815, 1.33), ("noisy", 0.675, 0.828, 1.27)],
)
def test_segment_quality(data, variant, covering, pri, voi):
    change = variants.VARIANTS[variant][0]
    sweeps = [
        metrics.region_sweep(cutline.segment(change(c.image)).hierarchy, c.truths)
        for c in sets.region_cases("val", 4)
    ]
    found = {name: row["ods"] for name, row in metrics.region_summary(sweeps).items()}
    assert found["covering"] >= covering and found["pri"] >= pri and found["voi"] <= voi


def test_cutting_plants_in_false_colour(data):
    scores = [
        scenes.iou(cutline.cut(image, strokes).mask, field.case(name)[1])
        for image, strokes, name in zip(*field.teaching(), field.TAUGHT, strict=True)
    ]
    assert np.mean(scores) >= 0.8


def test_superpixel_quality(data):
    scores = [
        metrics.superpixel_scores(cutline.superpixels(c.image, 620).labels, c.truths)
        for c in sets.region_cases("val", 4)
    ]
    assert np.mean([row["asa"] for row in scores]) >= 0.976
