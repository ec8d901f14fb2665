import csv
import errno
import os

import numpy as np
import PIL.Image
import pytest
import shapely
from rasterio.features import rasterize

import cutline
from cutline.io.atomic import all_or_nothing
from cutline.io.outlines import polygons
from cutline.io.tables import write_csv
from tests import scenes


@pytest.mark.parametrize(("count", "name"), [(3, "a.png"), (300, "a.png"), (70_000, "a.tif")])
def test_ids_never_wrap(tmp_path, count, name):
    labels = np.arange(280 * 250).reshape(280, 250) % count + 1
    cutline.write_labels(tmp_path / name, labels)
    assert np.array_equal(cutline.read_labels(tmp_path / name), labels)


def test_ids_too_large_for_a_png_are_refused(tmp_path):
    with pytest.raises(cutline.CutlineError, match=r"\.tif"):
        cutline.write_labels(tmp_path / "a.png", np.full((2, 2), 70_000))
    assert not list(tmp_path.iterdir())


def test_a_png_cutout_keeps_depth_and_profile(tmp_path):
    from PIL import ImageCms

    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pixels, mask, _ = scenes.disc()
    cutline.write_cutout(
        tmp_path / "a.png", cutline.Image(pixels * np.uint16(251), profile=profile), mask
    )
    found = cutline.read_image(tmp_path / "a.png")
    assert np.array_equal(found.pixels, pixels * np.uint16(251) * mask[..., None])
    assert found.profile == profile


def test_a_full_disk_leaves_earlier_outputs_whole(tmp_path, monkeypatch):
    for name in ("a.png", "b.png"):
        (tmp_path / name).write_text("earlier")

    def fill_up(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(cutline.CutlineError, match=r"b\.png: No space"), all_or_nothing():
        cutline.write_mask(tmp_path / "a.png", np.ones((2, 2)))
        monkeypatch.setattr(os, "fsync", fill_up)
        cutline.write_mask(tmp_path / "b.png", np.ones((2, 2)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 2


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    PIL.Image.fromarray(scenes.disc()[0]).save(tmp_path / "a.png")
    (tmp_path / "link.png").symlink_to("a.png")
    image = cutline.read_image(tmp_path / "link.png")
    with pytest.raises(cutline.CutlineError, match="is an input"):
        cutline.write_mask(tmp_path / "a.png", image.has_data, image)


def test_formulas_stay_text(tmp_path):
    write_csv(tmp_path / "a.csv", ["=a"], [["=SUM(1)"], ["@x"], [-1.5]])
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["'=a"], ["'=SUM(1)"], ["'@x"], ["-1.5"]]


def test_the_table_of_regions(tmp_path):
    pixels, labels = scenes.patchwork(0), scenes.blobs(0)
    cutline.write_table(tmp_path / "a.csv", cutline.Image(pixels), labels)
    for row in csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()):
        inside = labels == int(row["label"])
        expected = inside.sum(), pixels[inside, 1].mean(), pixels[inside, 2].std()
        assert [float(row[key]) for key in ("pixels", "mean_2", "sd_3")] == pytest.approx(expected)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(30))
def test_outlines_of_noise_are_valid_and_exact(seed):
    labels = np.random.default_rng(seed).choice(3, (13, 17), p=[0.2, 0.6, 0.2]).astype(np.int32)
    shapes, ids = polygons(labels)
    assert shapely.is_valid(shapes).all()
    assert np.array_equal(rasterize(zip(shapes, ids, strict=True), labels.shape), labels)
