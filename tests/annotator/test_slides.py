"""Images that are worked on in windows, and stacks."""

import csv
import io
import json

import numpy as np
import PIL.Image
import pytest
import rasterio
import shapely
import tifffile

import cutline
from cutline.annotator import sidecars, store, teaching
from cutline.annotator.folder import open_folder
from cutline.annotator.images.opened import Opened
from cutline.annotator.teaching import preview
from cutline.batch.inputs import Input
from cutline.core.windows import whole
from cutline.io.documents.annotations import MaskRecord, TeachingRecord
from cutline.io.exports import job
from tests.annotator.drawings import BLUE, RED, give_objects, two_discs, write_slide, write_stack
from tests.annotator.test_server import run_job, save, stroke, thing
from tests.data_sets import imported
from tests.scenes import iou

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000)}


def teach(kind, *points, radius=2, tool="teach"):
    return TeachingRecord(tool=tool, kind=kind, radius=radius, points=points)


def write_map(path, pixels, overviews=(), **options):
    height, width, count = pixels.shape
    size = {"width": width, "height": height, "count": count, "dtype": pixels.dtype}
    with rasterio.open(path, "w", "GTiff", **size, **PLACE, **options) as file:
        file.write(pixels.transpose(2, 0, 1))
        file.build_overviews(overviews, rasterio.enums.Resampling.average)
    return path


@pytest.mark.parametrize("kind", ["tiles", "strips", "png", "no-data", "overviews"])
def test_each_level_holds_the_means_of_the_pixels_with_data(small_slides, tmp_path, kind):
    y, x = np.indices((320, 576))
    pixels, path = np.dstack([x // 3, y // 2, (x + y) // 4]).astype(np.uint8), tmp_path / "a.tif"
    valid = (x > 100) | (kind not in ("no-data", "overviews"))
    if kind == "png":
        PIL.Image.fromarray(pixels).save(path := tmp_path / "a.png")
    elif kind in ("tiles", "strips"):
        tifffile.imwrite(path, pixels, tile=(48, 48) if kind == "tiles" else None, compression=8)
    else:
        pixels = np.where(valid[..., None], pixels * np.int16(3) - 100, -9999)
        write_map(path, pixels, [4] * (kind == "overviews"), nodata=-9999, tiled=True)
    pyramid = Opened(Input(path)).pyramid
    # With the level that the file has, the rest are quick to make.
    assert (pyramid.top() is None) == (kind != "overviews")
    pyramid.make(seconds=0)
    pyramid.make()
    assert [level.shrink[0] for level in pyramid.levels] == [1, 2, 4, 8, 16]
    for level in pyramid.levels:
        (height, width), step = level.shape, int(level.shrink[0])
        found, blocks = level.read(whole(level.shape)), (height, step, width, step, -1)
        counts = valid.reshape(blocks).sum(axis=(1, 3))
        means = (pixels * valid[..., None]).reshape(blocks).sum(axis=(1, 3)) / counts.clip(1)
        assert np.array_equal(found.has_data, counts[..., 0] > 0)
        assert np.abs(found.pixels - means)[found.has_data].max() <= 1.5
    assert [*tmp_path.iterdir()] == [path]


def test_all_tiles_and_planes_share_one_stretch(small_slides, connect, tmp_path):
    def tile(client, name, **query):
        query |= {"bands": [0, 0, 0], "stretch": 0.2}
        answer = client.get(f"images/{{0}}/tiles/{name}", params=query)
        return np.asarray(PIL.Image.open(io.BytesIO(answer.content)))[..., 0]

    ramp = np.tile(np.arange(333, dtype=np.uint16) * 9, (101, 1))
    tifffile.imwrite(tmp_path / "a.tif", ramp, tile=(32, 32))
    client = connect(tmp_path / "a.tif")
    client.post("images/{0}/levels")
    row = np.hstack([tile(client, f"0/{column}/1") for column in range(6)])
    assert row.shape == (37, 333) and np.abs(row[0] - np.linspace(0, 255, 333)).max() < 12
    assert client.get("images/{0}/tiles/0/6/0?bands=0&bands=0&bands=0&stretch=0").is_error
    client = connect(write_stack(tmp_path / "b.tif"))
    assert tile(client, "0/0/0", page=2).max() < 10 and tile(client, "0/0/0", page=1).max() == 255


@pytest.fixture
def whole_slide(tmp_path):
    """40,000 pixels a side, of which few tiles are stored. Two discs start at (30720, 20480)."""
    tile = np.pad(two_discs(), [(0, 416), (0, 384), (0, 0)], "edge")
    tiles = (tile if place in ((0, 0), (40, 60)) else None for place in np.ndindex(79, 79))
    (tmp_path / "in").mkdir()
    with tifffile.TiffWriter(path := tmp_path / "in/a.tif") as file:
        options = {"dtype": np.uint8, "photometric": "rgb", "tile": (512, 512)}
        file.write(tiles, shape=(40_000, 40_000, 3), subifds=3, **options)
        for step in (4, 16, 64):
            side = 40_000 // step
            empty = iter([0 * tile] + [None] * ((-(-side // 512)) ** 2 - 1))
            file.write(empty, shape=(side, side, 3), subfiletype=1, **options)
    return path


def test_objects_on_a_whole_slide_go_out_and_come_back(whole_slide, connect, cli, tmp_path):
    client, (x, y) = connect(whole_slide), (30_720, 20_480)
    disc = thing(stroke("object", (x + 34, y + 48)), window=(x, y, x + 128, y + 96))
    corners = [(100, 200), (39_000, 200), (39_000, 15_000), (100, 15_000)]
    dot = stroke("unpaint", (500.5, 500.5), radius=0.5)
    section = thing({"tool": "polygon", "points": corners}, dot, id=2)
    for each in (disc, section):
        each["mask"] = client.post("images/{0}/cut", json=each).json()["mask"]
    masks = [MaskRecord(**each["mask"]) for each in (disc, section)]
    assert iou(masks[0].spans().within(np.s_[y : y + 96, x : x + 128]), RED) > 0.95
    assert masks[1].area == 38_900 * 14_800 - 1
    save(client, disc, section).raise_for_status()

    cli("export", "in", "--format", "coco", "-o", "coco.json")
    runs = json.loads((tmp_path / "coco.json").read_text())["annotations"][1]["segmentation"]
    assert runs["counts"][:3] == [100 * 40_000 + 200, 14_800, 25_200]
    with pytest.raises(cutline.CutlineError, match="too large for the one picture"):
        cli("export", "in", "--format", "yolo", "-o", "yolo")
    cli("export", "in", "--format", "qupath", "--exact", "-o", "out")
    features = json.loads((tmp_path / "out/a.geojson").read_text())["features"]
    assert [shapely.geometry.shape(f["geometry"]).area for f in features] == [m.area for m in masks]
    sidecars.work_path(whole_slide).unlink()
    imported(whole_slide, tmp_path / "out")
    assert [each.mask for each in store.load(whole_slide).annotation.objects] == masks


def test_a_coarse_cut_and_its_files_lie_where_the_object_does(
    small_slides, connect, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr("cutline.annotator.cutting.masks._MOST_CUT_PIXELS", 13_000)
    monkeypatch.setattr("cutline.annotator.cutting.downloads.TILED_PIXELS", 100_000)
    monkeypatch.setattr(job, "MAX_PIXELS", 0)
    pixels, truth = (np.repeat(np.repeat(a, 4, axis=0), 4, axis=1) for a in (two_discs(), BLUE))
    client = connect(write_map(tmp_path / "a.tif", pixels, tiled=True))
    disc = thing(stroke("object", (374, 194)), window=(130, 10, 512, 384))
    answer = client.post("images/{0}/cut", json=disc).json()
    mask = MaskRecord(**answer["mask"]).spans().within(whole(truth.shape))
    assert iou(mask, truth) > 0.97 and "steps of 4 pixels" in answer["note"]
    save(client, disc | {"mask": answer["mask"]})
    cli("export", "a.tif", "--format", "png", "-o", "out")
    assert np.array_equal(tifffile.imread(tmp_path / "out/a.tif"), mask)
    with rasterio.open(io.BytesIO(run_job(client, "download/{0}", what="cutout")[1])) as cutout:
        middle = np.argwhere(cutout.read(4) > 127).mean(axis=0)
        assert np.allclose(cutout.xy(*middle), (503_740, 4_998_060), rtol=0, atol=15)


def finished_preview(client, **query):
    while not (found := client.get("images/{0}/preview", params=query).json())["done"]:
        pass
    return found | {"shares": {each["name"]: each["share"] for each in found["classes"]}}


def test_the_preview_of_a_slide_is_what_apply_gives(
    small_slides, connect, cli, tmp_path, monkeypatch
):
    (tmp_path / "in").mkdir()
    path = write_slide(tmp_path / "in/a.tif", tile=(64, 64))
    lines = [teach("object", (284, 240), (296, 240)), teach(None, (260, 200), (350, 240))]
    give_objects(path, teaching=lines)
    client = connect(tmp_path / "in")
    client.post("classes/roles", json={"counted": "object"})
    cli("learn", "in", "-o", "model.json")
    assert client.get("model").content == (tmp_path / "model.json").read_bytes()
    cli("apply", "model.json", "in", "-o", "out", "--objects", "object")
    (row,) = csv.DictReader((tmp_path / "out/results.csv").read_text("utf-8-sig").splitlines())
    found, labels = finished_preview(client), cutline.read_labels(tmp_path / "out/a.tif")
    assert found["shares"]["object"] == np.mean(labels == 1) and found["scope"] == "image"
    assert found["count"] == int(row["object_count"]) == 16
    found = finished_preview(client, view=[128, 96, 300, 190])
    assert found["shares"]["object"] == np.mean(labels[96:190, 128:300] == 1)
    assert (found["scope"], found["count"]) == ("view", 2)
    monkeypatch.setattr(preview, "MOST_PIXELS", 50_000)
    monkeypatch.setattr(preview, "_SQUARE_SIDE", 12)
    found = finished_preview(client, view=[0, 0, 512, 288])
    assert found["shares"]["object"] == pytest.approx(RED.mean(), abs=0.04)
    assert (found["scope"], found["count"]) == ("sample", None)


def test_a_sketch_covers_the_view_before_its_pixels_do(small_slides, tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "_SKETCH_PIXELS", 40_000)
    opened = Opened(Input(write_slide(tmp_path / "a.tif", tile=(64, 64))))
    model = cutline.learn([two_discs()], [np.where(RED, 1, 2)], method="colour")
    found = preview.Preview(model, opened, (101, 51, 500, 380), False, None)
    expected = model.apply(opened.source.whole).labels[51:380, 101:500]
    found.advance(seconds=60)
    assert found.shares is None and iou(found.shown == 1, expected == 1) > 0.85
    found.advance(seconds=60)
    assert found.is_done and np.array_equal(found.shown, expected)


def test_each_stroke_that_shows_teaches_from_a_few_windows(small_slides, tmp_path):
    path = write_slide(tmp_path / "a.tif", across=30, down=1, tile=(32, 32))
    dabs = [teach("object", (34.5 + 128 * n, 48.5), radius=0.5) for n in range(30)]
    line, rubbing = teach(None, (0, 5), (3840, 5)), teach(None, (0, 5), (3700, 5), tool="erase")

    def marked(*strokes):
        give_objects(path, teaching=strokes)
        examples = list(teaching.saved_lesson(open_folder(path)).examples)
        colours = np.vstack([image.pixels[s.marks == 1] for image, s in examples])
        assert (colours[:, 1] < 80).all()
        return len(examples), len(colours), sum((s.marks == 2).sum() for _, s in examples)

    assert marked(line) == (4, 0, 4 * 128 * 4)
    assert marked(line, rubbing)[2] == pytest.approx((3840 - 3702) * 4, abs=4)
    assert marked(line, *dabs)[1] == 30


def test_each_plane_has_its_own_work(connect, cli, tmp_path):
    (tmp_path / "in").mkdir()
    path = write_stack(tmp_path / "in/a.tif")
    give_objects(path, BLUE, page=3)
    give_objects(path, RED, page=1, teaching=[teach(None, (5, 5), (120, 5))])
    assert sorted(work.name for work in path.parent.glob("a.*.json")) == [
        "a.tif.cutline.json",
        "a.tif.page-1.cutline.json",
    ]
    examples = list(teaching.saved_lesson(open_folder(path)).examples)
    assert len(examples) == 2 and all(i.pixels[s.marks == 1].min() > 900 for i, s in examples)
    cli("export", "in", "--format", "qupath", "-o", "qupath")
    features = json.loads((tmp_path / "qupath/a.geojson").read_text())["features"]
    assert [each["geometry"].get("plane", {}).get("z") for each in features] == [2, None]
    cli("export", "in", "--format", "labelme", "-o", "out")

    path = path.rename(path.with_name("b.tif"))
    client = connect(path.parent)
    client.post("images/{0}/resolve?revision=&how=take").raise_for_status()
    assert client.get("progress").json()["notes"] == []
    copy = write_stack(tmp_path / "a.tif")
    imported(copy, tmp_path / "out")
    for each in (path, copy):
        for page, mask in ((1, RED), (3, BLUE)):
            (found,) = store.load(each, page=page).annotation.objects
            assert np.array_equal(found.mask.spans().within(whole(mask.shape)), mask)


def test_a_large_file_is_known_by_pieces_and_its_older_work_opens(client, folder, monkeypatch):
    give_objects(folder / "a.png", RED)
    monkeypatch.setattr(sidecars, "_MOST_HASHED_BYTES", 0)
    found = client.get("images/{0}").json()
    assert found["image"]["sampled"] and found["annotation"]["image"] == found["image"]
    save(client, revision=found["revision"], done=True).raise_for_status()
    (folder / "a.png").write_bytes((folder / "b.png").read_bytes())
    assert client.get("images/{0}/stamp").json()["sha256"] != found["image"]["sha256"]


def test_every_real_file_is_shown(connect, data):
    client = connect(data / "formats/files")
    for image in client.folder.by_id:
        found = client.get(f"images/{image}").raise_for_status().json()["picture"]
        top = f"images/{image}/tiles/{len(found['levels']) - 1}/0/0"
        picture = PIL.Image.open(io.BytesIO(client.get(top, params=found["display"]).content))
        assert list(picture.size) == found["levels"][-1]["size"]
        client.get(f"images/{image}/thumbnail").raise_for_status()
