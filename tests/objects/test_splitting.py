"""`split`, in planes and in stacks."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label, regionprops

import cutline
from cutline import metrics
from cutline.core.windows import widened
from cutline.objects import spool
from cutline.objects.splitting import Evidence, Splitter
from cutline.objects.unet import network
from cutline.objects.unet.borders import CLUES, Borders


def balls(shape, centres, radii, spacing=1):
    """Each point goes to the ball that it lies deepest in."""
    points = np.moveaxis(np.indices(shape), 0, -1) * [spacing, 1, 1][-len(shape) :]
    depths = np.reshape(radii, (-1, *[1] * len(shape))) - np.array(
        [np.linalg.norm(points - centre, axis=-1) for centre in centres]
    )
    return (depths.argmax(axis=0) + 1) * (depths.max(axis=0) > 0)


def f1(found, truth, threshold=0.5):
    return metrics.object_scores(metrics.match_objects(found, truth), threshold)["f1"]


@pytest.mark.parametrize("radius", [4, 10, 40])
def test_a_clump_of_discs_is_split_at_any_scale_and_keeps_its_pixels(radius):
    centres = np.array([(2, 2), (2, 3.7), (3.5, 2.8), (3.6, 4.6), (6.5, 2), (0.3, 7)]) * radius
    truth = balls((8 * radius, 8 * radius), centres, radius)
    result = cutline.split(truth > 0)
    assert f1(result.labels, truth, 0.75) == 1
    assert np.array_equal(result.labels > 0, truth > 0)
    assert result.details["size"] == pytest.approx(2 * radius, rel=0.15)
    firsts = np.unique(result.labels, return_index=True)[1][1:]
    assert (np.diff(firsts) > 0).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_dip_in_the_image_splits_what_the_shape_alone_does_not(sign):
    y, x = np.mgrid[:60, :80]
    mask = np.hypot((y - 30) / 13, (x - 40) / 22) < 1
    image = sign * ndimage.gaussian_filter(mask * (1 - 0.7 * (abs(x - 40) < 2)), 1)
    assert cutline.split(mask, size=22).count == 1
    assert cutline.split(mask, image, size=22).count == 2


def test_rods_squares_and_a_giant_among_discs_stay_whole():
    mask = (
        balls((260, 300), [(20, 20 + 30 * i) for i in range(9)] + [(170, 90)], [9] * 9 + [70]) > 0
    )
    mask[50:60, 20:150] = mask[50:80, 200:230] = mask[120:240, 220:232] = True
    assert np.array_equal(cutline.split(mask, size=18).labels, label(mask))


@pytest.mark.kernels
def test_specks_are_dropped_with_a_note_unless_they_are_wanted():
    mask = balls((60, 90), [(30, 25), (30, 65)], 15) > 0
    mask[3, 3] = mask[55, 44:46] = True
    usual = cutline.split(mask)
    assert usual.count == 2
    assert "3 pixels" in usual.notes[0]
    assert [cutline.split(mask, min_area=least).count for least in (0, 2, 9999)] == [4, 3, 0]


@pytest.mark.kernels
def test_redrawing_fills_holes_and_keeps_off_no_data():
    truth = balls((60, 120), [(30, 25), (30, 60), (30, 95)], 14)
    image = ndimage.gaussian_filter(np.sign(truth) * 1.0, 0.7)
    image[:, 100:] = np.nan
    mask = (truth > 0) & (np.random.default_rng(0).random(truth.shape) > 0.03)
    labels = cutline.split(mask, image, redraw=True).labels
    assert f1(labels, truth * np.isfinite(image), 0.9) == 1
    assert np.array_equal(ndimage.binary_fill_holes(labels), labels > 0)
    assert not labels[:, 100:].any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 2), (40, 40), (2, 9, 9)])
@pytest.mark.kernels
def test_empty_and_full_masks(shape):
    assert cutline.split(np.zeros(shape, bool)).count == 0
    assert cutline.split(np.ones(shape, bool), np.ones(shape)).labels.all()


@pytest.mark.parametrize(("size", "redraws"), [(6.3, False), (11.0, True), (19.7, True)])
def test_a_window_with_its_margin_agrees_with_the_whole(size, redraws):
    rng = np.random.default_rng(0)
    borders = None
    if size == 11:
        borders = Borders(
            *(rng.normal(size=s).astype("f4") for s in ((CLUES + 1, 16), (17, 3))), 0.5
        )
        borders.output[:-1] /= 20
        borders.output[-1] = 2, 0, 3
    splitter = Splitter(size, redraws, borders=borders)
    shape = 2 * splitter.reach + 90, 2 * splitter.reach + 61
    shade = ndimage.gaussian_filter(rng.normal(size=shape), size / 5).astype(np.float32) * size
    valid = np.ones(shape, bool)
    valid[-9:, :30] = False
    evidence = Evidence((shade > 0) & valid, shade * valid, valid)
    whole, start = splitter.split(evidence), splitter.reach + 13
    for window in (np.s_[start : start + 57, start : start + 40], np.s_[0:33, start : shape[1]]):
        wider, inner = widened(window, splitter.reach, shape)
        part = splitter.split(evidence[wider], inner, (wider[0].start, wider[1].start))
        assert part.max() > 1
        assert np.array_equal(part, label(whole[window]))


def test_the_network_sees_no_farther_than_it_says():
    inputs = np.random.default_rng(0).random((8, 96, 3), np.float32)
    before = network.fields_of(inputs)
    for column in range(44, 48):
        changed = inputs.copy()
        changed[:, column] += 50
        moved = np.flatnonzero((network.fields_of(changed) != before).any(axis=(0, 2)))
        assert 10 < np.abs(moved - column).max() <= network.REACH


@pytest.mark.parametrize("spacing", [1, 3])
def test_balls_that_touch_along_any_axis_are_split_in_a_stack(spacing, monkeypatch):
    monkeypatch.setattr(spool, "_MAPPED_BYTES", 50_000)
    centres = [(12, 12, 12), (28, 13, 12), (12, 28, 13), (29, 14, 28), (33, 37, 37)]
    truth = balls((48 // spacing, 50, 50), centres, 9, spacing)
    labels = cutline.split(truth > 0, spacing=spacing).labels
    assert f1(labels, truth, 0.8) == 1
    assert np.array_equal(labels > 0, truth > 0)
    assert (np.diff(np.unique(labels, return_index=True)[1][1:]) > 0).all()


def test_volumes_agree_with_regionprops():
    labels = balls((12, 30, 40), [(9, 12, 10), (14, 16, 19), (21, 15, 33)], [6, 7, 5], 2)
    values = np.random.default_rng(0).random(labels.shape)
    planes = [cutline.Image(plane, pixel_size=(0.5, 0.5), pixel_unit="um") for plane in values]
    table = cutline.measure(planes, labels, spacing=2)
    regions = regionprops(labels, values, spacing=(1, 0.5, 0.5))
    pairs = {"volume": "area", "major_axis": "axis_major_length", "minor_axis": "axis_minor_length"}
    for ours, theirs in (pairs | {"mean_1": "intensity_mean", "std_1": "intensity_std"}).items():
        np.testing.assert_allclose(table[ours], [region[theirs] for region in regions])
    centres = np.column_stack([table["z"], table["y"] / 2, table["x"] / 2])
    np.testing.assert_allclose(centres, [region.centroid for region in regions])
    assert table["touches_edge"].tolist() == [False, False, True]
    assert table["unit"][0] == "um"
    assert cutline.measure(planes, labels)["unit"][0] == "px"
    assert len(cutline.measure(values, labels * 0)["volume"]) == 0


def test_bad_arguments_are_named():
    mask = np.ones((8, 9), bool)
    calls = {
        "probabilities": lambda: cutline.split(mask / 2),
        "must agree": lambda: cutline.split(mask, mask.T),
        "in colour": lambda: cutline.split(np.ones((8, 9, 3))),
        "above 0": lambda: cutline.split(mask, size=0),
        "Only a stack": lambda: cutline.split(mask, spacing=2),
        "read_mask": lambda: cutline.split("mask.png"),
        "cutline.split": lambda: cutline.measure(mask, mask),
        "0 or more": lambda: cutline.measure(mask, -mask.astype(int)),
    }
    for words, call in calls.items():
        with pytest.raises(cutline.CutlineError, match=words):
            call()


def test_the_compiled_network_is_the_one_that_is_fitted(monkeypatch):
    torch = pytest.importorskip("torch")
    from training import splitting

    twin = splitting.fit(splitting.draw(2), steps=3)
    arrays = {name: np.ascontiguousarray(values) for name, values in twin.arrays().items()}
    monkeypatch.setattr(network, "_weights", lambda: arrays)
    monkeypatch.setattr(network, "_BLOCK", 32)
    inputs = torch.rand(1, 3, 24, 100)
    expected = twin(inputs)[0].permute(1, 2, 0).detach().numpy()
    found = network.fields_of(inputs[0].permute(1, 2, 0).numpy())
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_giant_does_not_set_the_size_and_a_line_keeps_clear_of_its_neighbours():
    centres = [(20, 20 + 30 * i) for i in range(9)] + [(130, 150)]
    mask = balls((220, 300), centres, [9] * 9 + [80]) > 0
    mask[35:37, 10:280] = True
    result = cutline.split(mask)
    assert result.details["size"] == pytest.approx(18, rel=0.1)
    assert np.array_equal(result.labels, label(mask))
