"""`cutline import`: round trips, work that is there already, and boxes."""

import shutil
import zipfile

import numpy as np
import pytest
import tifffile

import cutline
from cutline.annotator import boxes, classes, sidecars, store
from cutline.annotator.cutting.masks import is_plain_box
from cutline.annotator.folder import open_folder
from cutline.annotator.images.opened import Opened
from cutline.annotator.importing import import_data_set, objects_for
from cutline.core.patch import Patch
from cutline.io.documents.annotations import MaskRecord
from tests import scenes
from tests.data_sets import (
    MASKS,
    NAME,
    annotate,
    assert_objects,
    block,
    class_ids,
    disc,
    imported,
    objects,
    put,
    put_pyramid,
    put_stack,
    work,
)
from tests.folders import contents

NAMES = NAME, "no", "Tumor: Positive"
EXPORTS = [
    ["coco"],
    ["coco", "--polygons", "--exact"],
    ["yolo", "--exact"],
    ["labelme"],
    ["labelme", "--polygons", "--exact"],
    ["qupath", "--exact"],
    ["png"],
]


def bare_copy(source, target):
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("*cutline*"))


@pytest.mark.parametrize("export", EXPORTS, ids=" ".join)
def test_round_trip(cli, tmp_path, export):
    # Label images cannot hold objects that overlap.
    apart = [*MASKS[:3], *MASKS[4:6]] if export == ["png"] else MASKS
    drawn = {"a.png": apart, "a.jpg": [], "day 1/a.png": MASKS[2:4], "day 1/ü/b.v2.tif": MASKS[:1]}
    for name, masks in drawn.items():
        annotate(put(tmp_path / "in" / name), masks, NAMES, tmp_path / "in")
    put(tmp_path / "in/untouched.png")
    copy = bare_copy(tmp_path / "in", tmp_path / "copy")
    cli("export", "in", "-o", "out", "--format", *export)
    cli("import", "copy", "--from", "out")
    for name in drawn:
        assert_objects(copy / name, objects(tmp_path / "in" / name, tmp_path / "in"), copy)
    assert work(copy / "a.jpg", copy).done and work(copy / "untouched.png", copy) is None
    if export[0] in ("coco", "yolo", "png"):
        assert class_ids(copy) == class_ids(tmp_path / "in")
    before = contents(copy)
    assert "already had work" in cli("import", "copy", "--from", "out")
    assert "Imported 0 objects" in cli("import", "copy", "--from", "out", "--add")
    assert "Imported 0 objects" in cli("import", "copy", "--from", "out", "--replace")
    assert contents(copy) == before


@pytest.mark.parametrize("form", ["coco", "yolo", "labelme", "qupath"])
def test_simplified_polygons_come_back_nearly_as_they_were(cli, tmp_path, form):
    shape = 150, 200
    masks = [disc(70, 75, 60, shape) & ~disc(60, 70, 20, shape), disc(170, 30, 6, shape)]
    annotate(put(tmp_path / "in/a.png", np.zeros(shape, int)), masks)
    copy = bare_copy(tmp_path / "in", tmp_path / "copy")
    cli("export", "in", "-o", "out", "--format", form, "--polygons")
    cli("import", "copy", "--from", "out")
    for (_, found), mask in zip(objects(copy / "a.png"), masks, strict=True):
        assert scenes.iou(found, mask) > 0.98


@pytest.mark.parametrize("form", ["coco", "yolo", "labelme", "png", "qupath"])
def test_the_page_and_level_come_back(cli, tmp_path, form):
    (tmp_path / "in").mkdir()
    annotate(put_pyramid(tmp_path / "in/slide.tif"), MASKS[:1], pyramid_level=1)
    annotate(put_stack(tmp_path / "in/stack.tif"), MASKS[:1], page=4)
    copy = bare_copy(tmp_path / "in", tmp_path / "copy")
    cli("export", "in", "-o", "out", "--format", form, "--exact")
    if form == "qupath":  # Its shapes suit any level.
        cli("import", "copy/slide.tif", "--from", "out", "--pyramid-level", 1)
        cli("import", "copy/stack.tif", "--from", "out", "--page", 4)
    else:
        cli("import", "copy", "--from", "out")
    for name in ("slide.tif", "stack.tif"):
        assert work(copy / name).image == work(tmp_path / "in" / name).image
        assert_objects(copy / name, [(NAME, MASKS[0])])


CAT, DOG = block(2, 3, 12, 13), block(20, 10, 30, 20)


@pytest.fixture
def masks(tmp_path):
    put(tmp_path / "masks/classes.csv", "id,name\n1,cat\n2,dog")
    for name in "abc":
        put(tmp_path / f"photos/{name}.png")
        put(tmp_path / f"masks/{name}.png", CAT + 2 * DOG)
    return tmp_path / "masks"


def test_work_is_kept_and_add_brings_only_what_it_lacks(masks, tmp_path):
    photos, own_cat = tmp_path / "photos", block(2, 3, 12, 14)
    annotate(photos / "a.png", [own_cat], ["dog"])
    annotate(photos / "b.png", [], ["dog"])
    put(damaged := photos / "c.png.cutline.json", "{")
    before = contents(photos)
    assert "c.png" in imported(photos, masks).problems[0] and contents(photos) == before
    report = imported(photos, masks, add=True)
    assert_objects(photos / "a.png", [("dog", own_cat), ("dog", DOG)])
    assert "Objects that were there already, or are listed twice: 1." in report.notes
    assert class_ids(photos) == {"object": 1, "dog": 2, "cat": 3} and damaged.read_text() == "{"


def test_replace_sets_the_old_work_aside_once(masks, cli, tmp_path):
    photos = tmp_path / "photos"
    annotate(photos / "a.png", [CAT, MASKS[1]], ["cat"])
    annotate(photos / "b.png", [CAT], ["cat"])
    put(masks / "b.png", CAT * 0)
    old = {name: sidecars.work_path(photos / name).read_bytes() for name in ("a.png", "b.png")}
    for _ in range(2):
        cli("import", "photos", "--from", "masks", "--replace")
    assert_objects(photos / "a.png", [("cat", CAT), ("dog", DOG)])
    assert work(photos / "a.png").objects[0].imported is None and not work(photos / "a.png").done
    assert work(photos / "b.png").done and not work(photos / "b.png").objects
    assert {path.name[:5]: path.read_bytes() for path in photos.glob("*.old-*")} == old


def test_a_folder_s_only_mask_does_not_go_to_an_image_of_another_name(tmp_path):
    put(tmp_path / "masks/b.png", CAT * 255)
    with pytest.raises(cutline.CutlineError, match="such as b"):
        imported(put(tmp_path / "a.png"), tmp_path / "masks")
    imported(tmp_path / "a.png", tmp_path / "masks/b.png")
    assert_objects(tmp_path / "a.png", [("object", CAT)])


def test_a_stack_of_masks_gives_the_image_s_page(cli, tmp_path):
    planes = np.array([CAT, CAT, DOG, CAT, CAT, CAT], np.uint8) * 255
    tifffile.imwrite(tmp_path / "mask.tif", planes, imagej=True, metadata={"axes": "ZYX"})
    cli("import", put_stack(tmp_path / "stack.tif"), "--from", "mask.tif", "--page", 3)
    assert_objects(tmp_path / "stack.tif", [("object", DOG)])


def test_objects_of_a_removed_class_are_neither_overwritten_nor_doubled(masks, tmp_path):
    imported(photos := tmp_path / "photos", masks)
    with classes.editing(photos) as listed:
        classes.retire(listed, key := classes.named(listed, "dog").key, None)
    imported(photos, masks, add=True)
    with classes.editing(photos) as listed:
        classes.restore(listed, key)
    assert_objects(photos / "a.png", [("cat", CAT), ("dog", DOG)])


def test_a_zip_as_windows_and_macos_make_it(masks, tmp_path):
    (tmp_path / "upload").mkdir()
    with zipfile.ZipFile(tmp_path / "upload/my set.zip", "w") as archive:
        archive.write(masks / "classes.csv", "set/classes.csv")
        archive.write(masks / "a.png", "set\\masks\\a.png")
        archive.writestr("__MACOSX/set/masks/._a.png", "resource fork")
        archive.writestr("set/masks/b.png", "cut short")
    report = imported(tmp_path / "photos", tmp_path / "upload")
    assert_objects(tmp_path / "photos/a.png", [("cat", CAT), ("dog", DOG)])
    assert report.problems[0].startswith("Skipped b.png. Cannot read my set.zip/set/masks/b.png:")
    assert not any("--" in sentence for sentence in report.sentences)


def test_a_second_format_is_named_and_can_be_chosen(masks, cli, tmp_path):
    put(masks / "labels/a.txt", "1 0.5 0.5 0.5 0.5")
    assert "not read: masks" in cli("import", "photos", "--from", "masks")
    cli("import", "photos", "--from", "masks", "--format", "masks")
    assert len(objects(tmp_path / "photos/a.png")) == 1
    assert len(objects(tmp_path / "photos/b.png")) == 2


def test_objects_for_one_image_are_not_saved(masks, tmp_path):
    folder = open_folder(tmp_path / "photos")
    opened = Opened(folder.inputs[0])
    found, _ = objects_for(folder, opened, (masks / "b.png").rename(masks / "any name.png"))
    names = {kind.key: kind.name for kind in store.classes(folder.root)}
    assert [(names[thing.kind], thing.mask.box) for thing in found] == [
        ("cat", (2, 3, 10, 10)),
        ("dog", (20, 10, 10, 10)),
    ]
    assert not list(folder.root.glob("*.cutline.json"))


@pytest.fixture
def detections(tmp_path):
    """Three photos of a disc, each with a box round it. Gives the disc."""
    image, mask, _ = scenes.disc(96, 28)
    put(tmp_path / "labels/classes.txt", "ball")
    for name in "abc":
        put(tmp_path / f"photos/{name}.png", image)
        put(tmp_path / f"labels/{name}.txt", "0 0.5 0.5 0.66 0.66")
    return mask


@pytest.mark.parametrize("method", ["auto", "rw"])
def test_cut_boxes(detections, cli, tmp_path, method):
    cli("import", "photos/a.png", "--from", "labels", "--cut-boxes", "--method", method)
    ((name, mask),), saved = objects(tmp_path / "photos/a.png"), work(tmp_path / "photos/a.png")
    assert name == "ball" and scenes.iou(mask, detections) > 0.9
    assert saved.objects[0].box and saved.objects[0].method == method and not saved.done


@pytest.mark.parametrize(
    ("alone", "with_strokes", "kept", "strokes"),
    [(30, 20, 30, 0), (8, 30, 30, 2), (20, 21, 20, 0), (0, 0, None, 0)],
)
def test_only_a_cut_that_falls_short_of_its_box_is_helped_by_strokes(
    detections, tmp_path, monkeypatch, alone, with_strokes, kept, strokes
):
    """The method here finds a disc of one radius from the box alone, and of another with help."""

    def found(thing, *_):
        radius = with_strokes if thing.prompts else alone
        return MaskRecord.of(Patch.of(disc(48, 48, radius, (96, 96)))), ""

    monkeypatch.setattr(boxes.masks, "mask_of", found)
    import_data_set(
        open_folder(path := tmp_path / "photos/a.png"), tmp_path / "labels", cut_boxes=True
    )
    wanted = disc(48, 48, kept, (96, 96)) if kept else block(16, 16, 80, 80, (96, 96))
    assert_objects(path, [("ball", wanted)])
    assert len(work(path).objects[0].prompts) == strokes


def test_an_interrupted_run_resumes_and_cuts_no_saved_image_again(
    detections, tmp_path, monkeypatch
):
    folder, cut, real = open_folder(tmp_path / "photos"), [], boxes.cut_boxes

    def recording(things, opened, method):
        cut.append(opened.given.path.stem)
        return real(things, opened, method)

    def interrupted(items, label, total):
        yield next(iter(items))
        raise KeyboardInterrupt

    monkeypatch.setattr(boxes, "cut_boxes", recording)
    imported(folder.root / "b.png", tmp_path / "labels")
    assert is_plain_box(work(folder.root / "b.png").objects[0])
    options = {"cut_boxes": True, "method": "rw"}
    with pytest.raises(KeyboardInterrupt):
        import_data_set(folder, tmp_path / "labels", progress=interrupted, **options)
    # The images that were in hand are not saved.
    cut.clear()
    for _ in range(2):
        import_data_set(folder, tmp_path / "labels", **options)
    for choice in ("add", "replace"):
        import_data_set(folder, tmp_path / "labels", **{choice: True})
    assert sorted(cut) == ["b", "c"]
    for given in folder.inputs:
        ((_, mask),) = objects(given.path)
        assert scenes.iou(mask, detections) > 0.9


def test_replace_cuts_again_only_by_another_method(detections, cli, tmp_path):
    for method in ("rw", "rw", "nrw"):
        cli(
            "import",
            "photos/a.png",
            "--from",
            "labels",
            "--cut-boxes",
            "--replace",
            "--method",
            method,
        )
    assert [thing.method for thing in work(tmp_path / "photos/a.png").objects] == ["nrw"]
    assert len(list(tmp_path.glob("photos/*.old-*"))) == 1


def test_an_unknown_method_is_refused_before_anything_is_saved(detections, cli, tmp_path):
    with pytest.raises(cutline.CutlineError, match="no cut method"):
        cli("import", "photos", "--from", "labels", "--cut-boxes", "--method", "magic")
    assert len(list((tmp_path / "photos").iterdir())) == 3
