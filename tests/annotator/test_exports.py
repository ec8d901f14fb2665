"""Awkward shapes, exported and read back by the other tools' readers."""

import base64
import io
import json
import ntpath
import os
import shutil

import numpy as np
import PIL.Image
import pytest
import shapely
import yaml
from pycocotools.coco import COCO
from rasterio.features import rasterize

import cutline
from cutline.annotator import classes, exporting, sidecars
from cutline.annotator.folder import open_folder
from cutline.annotator.images.display import shown
from cutline.annotator.images.opened import Opened
from cutline.batch.inputs import Input
from cutline.io.documents.annotations import DisplayRecord
from tests import scenes
from tests.data_sets import (
    MASKS,
    NAME,
    SHAPE,
    annotate,
    disc,
    put,
    put_pyramid,
    put_stack,
    put_unusual_images,
)
from tests.folders import contents, refused


def remove_class(root, name):
    with classes.editing(root) as listed:
        classes.retire(listed, classes.named(listed, name).key, None)


@pytest.fixture
def export(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("a.png", "a.jpg", "untouched.png"):
        PIL.Image.fromarray(scenes.patchwork(0)).save(folder / name)
    annotate(folder / "a.png", MASKS)
    annotate(folder / "a.jpg", [])
    return lambda form, *more: cli("export", "in", "--format", form, "-o", "out", *more)


@pytest.mark.parametrize("options", [[], ["--polygons", "--exact"]])
def test_coco(export, tmp_path, options):
    export("coco", *options)
    coco = COCO(tmp_path / "out" / "annotations.json")
    assert [image["file_name"] for image in coco.imgs.values()] == ["a.jpg", "a.png"]
    for number, mask in enumerate(MASKS, 1):
        found, (y, x) = coco.anns[number], np.nonzero(mask)
        assert np.array_equal(coco.annToMask(found), mask)
        assert found["bbox"] == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]
        assert (found["area"], coco.cats[found["category_id"]]["name"]) == (mask.sum(), NAME)
        assert not options or all(
            shapely.Polygon(np.reshape(p, (-1, 2))).is_valid for p in found["segmentation"]
        )


def test_yolo(export, tmp_path):
    assert "bridges: 4" in export("yolo", "--exact")
    listing = yaml.safe_load((tmp_path / "out" / "data.yaml").read_text("utf-8"))
    assert listing["names"] == {0: "object", 1: NAME} and "path" not in listing
    labels = {path.stem: path.read_text() for path in tmp_path.glob("out/labels/*/*.txt")}
    assert (
        labels.keys()
        == {path.stem for path in tmp_path.glob("out/images/*/*")}
        == {"a.jpg", "a.png"}
    )
    assert labels["a.jpg"] == "" and (tmp_path / "out" / listing["val"]).is_dir()
    for row, mask in zip(labels["a.png"].splitlines(), MASKS, strict=True):
        kind, *numbers = map(float, row.split())
        ring = shapely.Polygon(np.rint(np.reshape(numbers, (-1, 2)) * SHAPE[::-1]))
        assert kind == 1 and ring.area == mask.sum()
        assert np.array_equal(rasterize([ring], SHAPE), mask)


def test_yolo_copies_a_photo_past_pillows_own_limit(export, tmp_path, monkeypatch):
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 100)
    export("yolo")
    (copy,) = tmp_path.glob("out/images/*/a.jpg.jpg")
    assert copy.read_bytes() == (tmp_path / "in" / "a.jpg").read_bytes()


def test_yolo_rewrites_a_tiff_that_is_named_as_a_photo(export, tmp_path):
    PIL.Image.fromarray(scenes.patchwork(0)).save(path := tmp_path / "in" / "b.jpg", "TIFF")
    annotate(path, MASKS[:1])
    export("yolo")
    with PIL.Image.open(next(tmp_path.glob("out/images/*/b.png"))) as copy:
        assert copy.format == "PNG" and np.array_equal(copy, scenes.patchwork(0))


def test_labelme(export, tmp_path):
    export("labelme")
    found = json.loads((tmp_path / "out" / "a.png.json").read_text())
    assert (tmp_path / "out" / found["imagePath"]).samefile(tmp_path / "in" / "a.png")
    for shape, mask in zip(found["shapes"], MASKS, strict=True):
        ((x0, y0), (x1, y1)), painted = shape["points"], np.zeros(SHAPE, bool)
        painted[y0 : y1 + 1, x0 : x1 + 1] = PIL.Image.open(
            io.BytesIO(base64.b64decode(shape["mask"]))
        )
        assert np.array_equal(painted, mask)


def test_qupath(export, tmp_path):
    export("qupath", "--exact")
    features = json.loads((tmp_path / "out" / "a.png.geojson").read_text())["features"]
    for feature, mask in zip(features, MASKS, strict=True):
        shape = shapely.geometry.shape(feature["geometry"])
        assert shape.is_valid and np.array_equal(rasterize([shape], SHAPE), mask)
        assert feature["properties"]["classification"] == {"name": NAME, "color": [1, 2, 3]}


def test_label_images(export, cli, tmp_path):
    assert f"{(sum(MASKS) - 1).clip(0).sum():,}" in export("png")
    assert np.array_equal(
        cutline.read_labels(tmp_path / "out" / "a.png.png"), 2 * np.any(MASKS, axis=0)
    )
    assert np.array_equal(cutline.read_labels(tmp_path / "out/objects/a.png.png") == 8, MASKS[-1])
    annotate(tmp_path / "in" / "untouched.png", MASKS[:1])
    with pytest.raises(cutline.CutlineError, match="is an input"):
        cli("export", "in", "--format", "png", "-o", "in")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exports_share_the_upright_frame(cli, tmp_path, orientation):
    from PIL import ImageOps

    exif = PIL.Image.Exif()
    exif[274] = orientation
    PIL.Image.fromarray(scenes.patchwork(0)).save(path := tmp_path / "a.jpg", exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(PIL.Image.open(path)))
    annotate(path, [mask := upright[..., 0] > 100])
    for form in ("yolo", "png"):
        cli("export", "a.jpg", "--format", form, "-o", form)
    assert np.array_equal(PIL.Image.open(next(tmp_path.glob("yolo/images/*/*"))), upright)
    assert np.array_equal(cutline.read_labels(tmp_path / "png" / "a.png") > 0, mask)


FORMATS = ["coco", "yolo", "labelme", "qupath", "png"]


@pytest.mark.parametrize("form", FORMATS)
def test_a_second_export_equals_one_into_a_new_folder(export, cli, tmp_path, form):
    export(form)
    sidecars.work_path(tmp_path / "in" / "a.png").unlink()
    annotate(tmp_path / "in" / "untouched.png", MASKS[:1])
    remove_class(tmp_path / "in", "object")
    export(form)
    cli("export", "in", "--format", form, "-o", "new")
    assert contents(tmp_path / "out") == contents(tmp_path / "new")


@pytest.mark.parametrize(
    ("form", "theirs"),
    [
        ("coco", "annotations.json"),
        ("labelme", "a.png.json"),
        ("qupath", "a.png.geojson"),
        ("png", "classes.csv"),
        ("png", "cat.png"),
        ("yolo", "data.yaml"),
        ("yolo", "labels/train/cat.txt"),
        ("yolo", "images/test/cat.JPG"),
    ],
)
def test_somebody_else_s_data_set_is_left_alone(export, tmp_path, form, theirs):
    (path := tmp_path / "out" / theirs).parent.mkdir(parents=True)
    path.write_text("theirs")
    with refused(tmp_path, path.name):
        export(form)


def test_labels_corrected_in_the_other_tool_are_left_alone(export, tmp_path):
    export("labelme")
    (tmp_path / "out" / "a.png.json").write_text("{}")
    with refused(tmp_path, "a.png.json has changed"):
        export("labelme")


def test_an_export_never_removes_that_of_other_images(export, cli, tmp_path):
    export("yolo")
    (tmp_path / "dogs").mkdir()
    PIL.Image.fromarray(scenes.patchwork(1)).save(dog := tmp_path / "dogs" / "a.png")
    annotate(dog, MASKS[:1])
    for images in ("dogs", "in/a.png"):
        with refused(tmp_path, "export of other images"):
            cli("export", images, "--format", "yolo", "-o", "out")
    shutil.move(tmp_path / "in", tmp_path / "moved")
    assert "2 images" in cli("export", "moved", "--format", "yolo", "-o", "out")


def test_only_coco_goes_to_a_file(export, cli, tmp_path):
    with refused(tmp_path, "needs a folder"):
        cli("export", "in", "--format", "labelme", "-o", "a.json")
    (tmp_path / "a.json").write_text("named outright")
    cli("export", "in", "--format", "coco", "-o", "a.json")
    assert len(COCO(tmp_path / "a.json").anns) == len(MASKS)


def test_labelme_onto_another_drive(export, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/in/a.png", "D:/out"))
        export("labelme")
    found = json.loads((tmp_path / "out" / "a.png.json").read_text())
    assert found["imagePath"] == str(tmp_path / "in" / "a.png")


def test_polygons_are_simplified_unless_exact_ones_are_asked_for(cli, tmp_path):
    shape = 420, 420
    annotate(put(tmp_path / "in/a.png", np.zeros(shape, int)), [disc(210, 210, 200, shape)])
    corners = {
        "coco": lambda: len(read("annotations.json")["annotations"][0]["segmentation"][0]) / 2,
        "labelme": lambda: len(read("a.json")["shapes"][0]["points"]),
        "qupath": lambda: len(read("a.geojson")["features"][0]["geometry"]["coordinates"][0]),
        "yolo": lambda: next(tmp_path.glob("yolo/labels/*/*")).read_text().count(" ") / 2,
    }

    def read(name):
        return json.loads((tmp_path / form / name).read_text())

    for form, count in corners.items():
        cli("export", "in", "--format", form, "-o", form, "--polygons")
        assert count() <= 100
        cli("export", "in", "--format", form, "-o", form, "--polygons", "--exact")
        assert count() > 900


def test_ids_stay_when_a_class_is_removed(export, tmp_path):
    remove_class(tmp_path / "in", "object")
    export("yolo")
    listing = yaml.safe_load((tmp_path / "out" / "data.yaml").read_text("utf-8"))
    assert listing["names"] == {0: "unused 0", 1: NAME}
    export("coco")
    assert list(COCO(tmp_path / "out" / "annotations.json").cats) == [2]


def test_yolo_keeps_the_splits_that_the_folders_give(cli, tmp_path):
    for name in ("images/train/1.png", "valid/images/1.png", "test/x/2.png", "train/1.png"):
        annotate(put(tmp_path / "in" / name), MASKS[:1], root=tmp_path / "in")
    cli("export", "in", "--format", "yolo", "-o", "out")
    labels = sorted(path.relative_to(tmp_path / "out/labels") for path in tmp_path.rglob("*.txt"))
    assert [path.parent.as_posix() for path in labels] == ["test/x", "train", "train", "val"]
    assert all((tmp_path / "out/images" / path).with_suffix(".png").exists() for path in labels)
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text())["test"] == "images/test"


@pytest.mark.parametrize("form", ["yolo", "labelme"])
def test_a_download_holds_every_picture_as_it_was_on_screen(tmp_path, form):
    paths = put_unusual_images(tmp_path / "in")
    exporting.export(open_folder(tmp_path / "in"), form, tmp_path / "out", portable=True)
    for path in paths:
        (copy,) = (p for p in tmp_path.glob(f"out/**/{path.stem}.*") if p.suffix == ".png")
        seen = np.asarray(PIL.Image.open(copy))
        assert np.array_equal(seen, shown(Opened(Input(path)), path.parent))
        assert seen.max() > 200 and seen.std() > 20
        if form == "labelme":
            assert json.loads(copy.with_suffix(".json").read_text())["imagePath"] == copy.name
    assert not (tmp_path / "out" / ".cutline").exists()


def test_pictures_follow_the_chosen_display(export, tmp_path):
    with classes.editing(tmp_path / "in") as listed:
        listed.choices.displays["3 uint8"] = DisplayRecord(bands=(2, 1, 0), stretch=0)
    export("yolo")
    (copy,) = tmp_path.glob("out/images/*/a.png.png")
    assert np.array_equal(PIL.Image.open(copy), scenes.patchwork(0)[..., ::-1])


def test_labelme_beside_the_images_adds_no_picture_to_them(cli, tmp_path):
    paths = put_unusual_images(tmp_path / "in")
    cli("export", "in", "--format", "labelme", "-o", "in")
    assert [given.path for given in open_folder(tmp_path / "in").inputs] == sorted(paths)
    for path in paths:
        found = json.loads(path.with_suffix(".json").read_text())
        picture = PIL.Image.open(io.BytesIO(base64.b64decode(found["imageData"])))
        assert (found["imagePath"], picture.mode, picture.size) == (path.name, "RGB", SHAPE[::-1])


@pytest.fixture
def parts(tmp_path):
    """A plain photo, a slide that was annotated at half size, and a stack on its fourth page."""
    annotate(put(tmp_path / "in/plain.png"), MASKS[2:3])
    annotate(put_pyramid(tmp_path / "in/slide.tif"), MASKS[2:3], pyramid_level=1)
    annotate(put_stack(tmp_path / "in/stack.tif"), MASKS[2:3], page=4)
    return [
        shown(Opened(Input(tmp_path / "in" / name, **reading)), tmp_path / "in")
        for name, reading in (
            ("plain.png", {}),
            ("slide.tif", {"pyramid_level": 1}),
            ("stack.tif", {"page": 4}),
        )
    ]


@pytest.mark.parametrize(("output", "listing"), [("out", "out/annotations.json"), ("a.json",) * 2])
def test_coco_brings_the_page_and_level_as_pictures(parts, cli, tmp_path, output, listing):
    for _ in range(2):
        cli("export", "in", "--format", "coco", "-o", output)
    for image, seen in zip(COCO(tmp_path / listing).imgs.values(), parts, strict=True):
        picture = PIL.Image.open((tmp_path / listing).parent / image["file_name"])
        assert np.array_equal(picture, seen) and picture.size == (image["width"], image["height"])


def test_labelme_and_yolo_show_the_page_and_level(parts, cli, tmp_path):
    for form in ("labelme", "yolo"):
        cli("export", "in", "--format", form, "-o", form)
    for name, seen in zip(("plain", "slide-level1", "stack-page4"), parts, strict=True):
        stated = json.loads((tmp_path / "labelme" / f"{name}.json").read_text())["imagePath"]
        for path in (
            tmp_path / "labelme" / stated,
            next(tmp_path.glob(f"yolo/images/*/{name}.png")),
        ):
            assert np.array_equal(PIL.Image.open(path), seen)


def test_qupath_gets_full_size_pixels_and_the_plane(parts, cli, tmp_path):
    cli("export", "in", "--format", "qupath", "-o", "out")
    slide, stack = (
        json.loads((tmp_path / "out" / name).read_text())["features"][0]["geometry"]
        for name in ("slide.geojson", "stack.geojson")
    )
    assert shapely.geometry.shape(slide).bounds == (6, 50, 26, 70) and "plane" not in slide
    assert stack["plane"] == {"c": -1, "z": 0, "t": 1}


@pytest.mark.parametrize("form", FORMATS)
def test_moved_changed_and_damaged_files_are_listed_and_block_nothing(tmp_path, form):
    root = tmp_path / "in"
    for seed, name in enumerate(("good", "changed", "damaged", "renamed", "deleted", "late")):
        annotate(put(root / "x" / f"{name}.png", scenes.patchwork(seed)), MASKS[:1], root=root)
    put(root / "x/changed.png", scenes.patchwork(9))
    put(root / "x/damaged.png.cutline.json", '{"format": ')
    put(root / "x/never annotated.png", "no image")
    (root / "x/renamed.png").rename(root / "new name.png")
    (root / "x/deleted.png").unlink()
    folder = open_folder(root)
    (root / "x/late.png").unlink()
    report = exporting.export(folder, form, tmp_path / "out")
    assert report.notes[0] == "Exported 1 object on 1 image."
    assert [problem.split()[1] for problem in report.problems] == [
        "x/changed.png.",
        "x/damaged.png.",
    ]
    deleted, late, renamed = (note for note in report.notes if "is gone" in note)
    assert "x/deleted.png" in deleted and "x/late.png" in late and "new name.png" in renamed
    assert str(tmp_path) not in str(report.sentences)


def test_a_skipped_image_makes_the_command_fail_after_it_has_written_the_rest(export, tmp_path):
    put(tmp_path / "in/a.jpg", scenes.patchwork(9))
    with pytest.raises(cutline.CutlineError, match="was not exported"):
        export("coco")
    assert len(COCO(tmp_path / "out" / "annotations.json").anns) == len(MASKS)
