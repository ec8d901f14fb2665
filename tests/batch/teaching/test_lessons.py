"""`cutline learn` on the kinds of file that people have."""

import json

import numpy as np
import PIL.Image
import pytest
import shapely
import tifffile

import cutline
from cutline.batch.teaching import windows
from cutline.io.images.tiles import Source
from tests import scenes
from tests.io.marks.test_polygons import annotation

IMAGE, TRUTH = scenes.patchwork(2, (60, 80), 3), scenes.blobs(2, (60, 80), 3).astype(np.uint8)
RIM = np.roll(TRUTH, 1, axis=1) != TRUTH
COLOURS = np.array([(0, 0, 0), (0, 0, 0), (0, 0, 255), (255, 0, 0)], np.uint8)


def learnt(cli, *args):
    printed = cli("learn", *args, "-o", "model.json")
    return cutline.load_model("model.json"), printed


@pytest.mark.parametrize(
    ("option", "stored", "names", "ids"),
    [
        ("--labels", TRUTH, ["class 1", "class 2", "class 3"], [1, 2, 3]),
        (
            "--strokes",
            np.where(RIM, np.uint8(255), TRUTH),
            ["class 1", "class 2", "class 3"],
            [1, 2, 3],
        ),
        (
            "--labels",
            np.where(RIM, np.uint8(255), TRUTH - 1),
            ["class 1", "class 2", "background"],
            [3, 1, 2],
        ),
        ("--labels", (TRUTH == 2) * np.uint8(255), ["object", "background"], [2, 1, 2]),
        ("--labels", COLOURS[TRUTH], ["#0000ff", "#ff0000", "background"], [3, 1, 2]),
    ],
    ids=["ids", "void in strokes", "0 and void", "a mask", "colours"],
)
def test_full_labels(cli, option, stored, names, ids):
    PIL.Image.fromarray(IMAGE).save("a.png")
    PIL.Image.fromarray(stored).save("truth.png")
    model, _ = learnt(cli, "a.png", option, "truth.png")
    assert model.names == names
    assert np.mean(model.apply(IMAGE).labels == np.array([0, *ids])[TRUTH]) > 0.995


def test_a_stroke_of_255_is_no_void(tmp_path):
    marks = np.zeros((60, 80), np.uint8)
    marks[10, 10:40], marks[40, 10:40] = 1, 255
    PIL.Image.fromarray(marks).save(tmp_path / "marks.png")
    assert cutline.read_strokes(tmp_path / "marks.png", IMAGE).classes == (1, 255)


def test_qupath_files_beside_their_images(cli, tmp_path):
    (tmp_path / "slides").mkdir()
    image = scenes.disc(128, 36)[0]
    shapes = {
        "a.ome.tif.geojson": [annotation(shapely.box(55, 55, 70, 70), "Tumor")],
        "b.geojson": [annotation(shapely.box(2, 2, 90, 9), "Ignore*")],
    }
    for name in "a.ome.tif", "b.tif", "unmarked.tif":
        tifffile.imwrite(tmp_path / "slides" / name, image)
    for name, features in shapes.items():
        (tmp_path / "slides" / name).write_text(json.dumps(features))
    model, printed = learnt(cli, "slides", "--strokes", "slides")
    assert model.apply(image).details["shares"] == {"Ignore*": None, "Tumor": 1}
    assert "held out" in printed
    renamed, _ = learnt(cli, "slides", "--strokes", "slides", "--names", "glass,tumour")
    assert renamed.apply(image).details["shares"] == {"glass": None, "tumour": 1}


@pytest.mark.parametrize("marks", ["marks.geojson", "marks.tif"])
def test_only_the_marked_windows_of_a_large_image_are_read(cli, tmp_path, monkeypatch, marks):
    monkeypatch.setattr(windows, "MOST_PIXELS_AT_ONCE", 1_000_000)
    disc, mask, strokes = scenes.disc(128, 36)
    image, stored = np.zeros((2100, 3100, 3), np.uint8), np.zeros((2100, 3100), np.uint8)
    image[1200:1328, 2200:2328], stored[1200:1328, 2200:2328] = disc, strokes
    tifffile.imwrite("slide.tif", image, tile=(256, 256))
    tifffile.imwrite("marks.tif", stored, tile=(256, 256))
    boxes = {"disc": (2250, 1260, 2280, 1266), "background": (2204, 1203, 2320, 1206)}
    features = [annotation(shapely.box(*box), name) for name, box in boxes.items()]
    (tmp_path / "marks.geojson").write_text(json.dumps(features))
    read, sizes = Source.read, []

    def counted(source, window):
        sizes.append((part := read(source, window)).has_data.size)
        return part

    monkeypatch.setattr(Source, "read", counted)
    monkeypatch.setattr(Source, "whole", property(lambda _: pytest.fail("read whole")))
    model, _ = learnt(cli, "slide.tif", "--strokes", marks)
    assert sum(sizes) < stored.size / 3 and scenes.iou(model.apply(disc).mask, mask) > 0.99


def test_all_starred_classes_are_left_out_of_the_shares(cli, tmp_path):
    image = np.repeat(np.array([(200, 60, 90), (240, 240, 240), (20, 20, 20)], np.uint8), 40, 0)
    PIL.Image.fromarray(np.tile(image, (60, 1, 1))).save("a.png")
    boxes = {"Tumor": 5, "Ignore*": 45, "Fold*": 85}
    features = [annotation(shapely.box(x, 5, x + 30, 20), name) for name, x in boxes.items()]
    (tmp_path / "a.geojson").write_text(json.dumps(features))
    for names, tumour in ((), "Tumor"), (("--names", "fold,glass,tumour"), "tumour"):
        model, printed = learnt(cli, "a.png", "--strokes", "a.geojson", *names)
        assert model.apply(cutline.read_image("a.png")).details["shares"][tumour] == 1
        assert "Fold* and Ignore* are learnt as one" in printed and "Not learnt" not in printed


@pytest.mark.parametrize(
    ("stored", "ids"),
    [
        (np.where(RIM, np.uint8(255), TRUTH), [1, 2, 3]),
        (np.where(RIM, np.int16(-1), TRUTH), [1, 2, 3]),
        (np.uint8(255) * (TRUTH == 2), [1, 2]),
        (np.array([0, 1, 255, 0], np.uint8)[TRUTH] * (np.arange(80) % 8 == 0), [1, 255]),
    ],
    ids=["void", "negative void", "white strokes", "a class 255"],
)
def test_strokes_mean_the_same_whole_and_by_window(cli, monkeypatch, stored, ids):
    tifffile.imwrite("a.tif", IMAGE, tile=(16, 16))
    tifffile.imwrite("marks.tif", stored, tile=(16, 16))
    assert learnt(cli, "a.tif", "--strokes", "marks.tif", "--order", "1")[0].ids == ids
    monkeypatch.setattr(windows, "MOST_PIXELS_AT_ONCE", 1000)
    monkeypatch.setattr(Source, "whole", property(lambda _: pytest.fail("read whole")))
    assert learnt(cli, "a.tif", "--strokes", "marks.tif", "--order", "1")[0].ids == ids


def test_every_class_gets_windows_and_none_too_many():
    tiles = [(slice(0, 1), slice(x, x + 1)) for x in range(500)]
    marks = np.ones((1, 500), np.uint8)
    marks[0, 77] = 2
    chosen = windows._chosen(tiles, windows.RasterMarking(marks.__getitem__))
    assert len(chosen) == 25 and {0, 77, 499} <= {columns.start for _, columns in chosen}


@pytest.mark.parametrize("marks", ["marks.tif", "marks.geojson"])
def test_strokes_on_any_plane_of_a_stack(cli, tmp_path, marks):
    image, mask, strokes = scenes.disc(128, 36)
    grey, blank = image[..., 0], np.zeros_like(strokes)
    stack = {"imagej": True, "metadata": {"axes": "ZYX"}}
    tifffile.imwrite("stack.tif", np.array([255 - grey, grey, 255 - grey, grey, grey]), **stack)
    tifffile.imwrite(
        "marks.tif", np.array([blank, strokes & 1, blank, strokes & 2, blank]), **stack
    )
    features = [
        annotation(shapely.box(50, 60, 75, 66), "cell"),
        annotation(shapely.box(4, 3, 120, 6), "background"),
    ]
    for z, shape in zip((1, 3), features, strict=True):
        shape["geometry"]["plane"] = {"c": -1, "z": z, "t": 0}
    (tmp_path / "marks.geojson").write_text(json.dumps(features))
    model, _ = learnt(cli, "stack.tif", "--strokes", marks)
    assert scenes.iou(model.apply(grey).mask, mask) > 0.99
    cutline.write_labels("one.png", strokes)
    with pytest.raises(cutline.CutlineError, match=r"has 5 planes and .* has 1"):
        learnt(cli, "stack.tif", "--strokes", "one.png")


def test_training_polygons_of_a_landsat_scene(cli, data):
    folder = data / "scenes" / "carolina"
    model, printed = learnt(cli, folder / "image.tif", "--strokes", folder / "training.shp")
    assert "lies on data: agriculture" in printed and model.classes.id_of("water") == 6
    image = cutline.read_image(folder / "image.tif")
    right = model.apply(image).labels == cutline.read_labels(folder / "landcover.tif")
    assert right[image.has_data].mean() > 0.58
