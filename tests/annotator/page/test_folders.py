"""Large folders, small screens, methods, and data sets in and out."""

import dataclasses
import io
import json
import zipfile

import numpy as np
import PIL.Image

from cutline.annotator import classes
from cutline.annotator.folder import open_folder
from cutline.annotator.images import opened
from cutline.annotator.web import context, visits
from tests.annotator.browser import eventually, saved, saved_masks
from tests.annotator.drawings import BLUE, RED, RED_AT, give_objects

LONG = "a very long name that many files of one session have in common, number"


def test_finding_the_way_among_thousands_of_images(visit, folder):
    (folder / "day 2").mkdir()
    for number in range(2000):
        (folder / "day 2" / f"{LONG} {number}.png").hardlink_to(folder / "b.png")
    _, dog = classes.ensure(folder, map(classes.Wanted, ["cat", "dog"]))
    for name in ("b.png", f"day 2/{LONG} 0.png", f"day 2/{LONG} 1500.png"):
        give_objects(folder / name, RED, kind=dog.key, root=folder, done="1500" not in name)
    tab = visit()
    tab.expect("#done-count", "2 of 2,002 done")
    tab.press("u", "Right")
    tab.expect("#title", f"day 2/{LONG} 2.png")
    assert tab.text("#position") == "5 / 2002" and len(tab.texts(".card")) < 20
    assert tab.js("""[...document.querySelectorAll(".file > :last-child")].every((end) =>
        end.getBoundingClientRect().right <= end.parentNode.getBoundingClientRect().right + 1)""")

    tab.choose("#filter-class", "dog")
    tab.expect("#done-count", "3 listed")
    tab.choose("#filter-state", "Not done")
    tab.press("Right")
    tab.expect("#title", "1500.png")
    tab.choose("#filter-class", "Any")
    tab.press("/", *"R 1999", "Enter")
    tab.expect("#title", "1999.png")
    tab.settle()
    last = [*open_folder(folder).by_id][-1]
    eventually(lambda: visits.recall(folder).image == last)
    visit.stop()
    assert visit().text("#position") == "2002 / 2002"


def test_a_tablet_reaches_everything_by_touch(visit, folder):
    tab = visit(size=(768, 1024))
    zoom, (middle,) = tab.text("#fit"), tab.place((64, 48))
    spreads = ([middle + np.array((side * gap, 0)) for gap in (30, 35, 40)] for side in (-1, 1))
    tab.act(*(tab.pointer(path, kind="touch", name=str(n)) for n, path in enumerate(spreads)))
    tab.wait(f"$('#fit').textContent !== '{zoom}'")
    tab.act(tab.pointer(tab.place(RED_AT), kind="touch"))
    tab.expect("#objects", "px")
    tab.settle()
    assert len(saved(folder / "a.png").objects[0].prompts) == 1

    too_small = """[...document.querySelectorAll("button, select, input[type=search], summary")]
        .map((e) => [e.outerHTML, e.getBoundingClientRect()])
        .filter(([, { width, height, right }]) =>
            width && (Math.min(width, height) < 43.9 || right > innerWidth))"""
    tab.centre("#export")
    assert not tab.js(too_small)
    tab.click("#show-images")
    tab.centre("#search")
    assert not tab.js(too_small)
    tab.click(".card:last-child")
    tab.expect("#title", "b.png")


def test_a_slow_method_is_remembered_and_prepared_ahead(any_browser, visit, folder, monkeypatch):
    rows = [dataclasses.replace(m, slow_to_prepare=m.name == "rw") for m in context.METHODS]
    absent = dataclasses.replace(rows[0], name="absent", extra="sam")
    monkeypatch.setattr(type(absent), "installed", property(lambda row: row is not absent))
    monkeypatch.setattr(context, "METHODS", [*rows, absent])
    prepared, prepare = [], opened.prepare

    def watched(image, method):
        prepared.append((image.path.name, method))
        return prepare(image)

    monkeypatch.setattr(opened, "prepare", watched)
    tab = visit()
    assert "absent" not in tab.text("#method")
    tab.choose("#method", "rw")
    eventually(lambda: ("b.png", "rw") in prepared)
    visit.stop()
    visit().draw(RED_AT)
    assert saved(folder / "a.png").objects[0].method == "rw"


def test_a_data_set_goes_out_and_comes_back(visit, folder, tmp_path):
    _, dog = classes.ensure(folder, map(classes.Wanted, ["cat", "dög"]))
    give_objects(folder / "b.png", RED, BLUE, kind=dog.key)
    (folder / "a.png.cutline.json").write_text("{")
    tab = visit()
    tab.click("#export")
    (archive := tmp_path / "set.zip").write_bytes(tab.download("#start-export", "photos-coco.zip"))
    coco = json.loads(zipfile.ZipFile(archive).read("annotations.json"))
    assert [(a["category_id"], a["area"]) for a in coco["annotations"]] == [(2, RED.sum())] * 2
    tab.expect("#warnings", "Exported 2 objects")
    assert "a.png" in tab.text(".warning.problem")

    for path in folder.glob("*.json"):
        path.unlink()
    tab.open(f"{tab.address}#b.png")
    tab.click("#import")
    tab.upload("#import-files", archive)
    tab.wait("$('#object-count').textContent === '2'")
    assert tab.texts("#objects .name") == ["dög 1", "dög 2"]
    assert np.array_equal(saved_masks(folder / "b.png"), [RED, BLUE])

    PIL.Image.fromarray(np.roll(RED, 20, axis=0)).save(tmp_path / "any name.png")
    tab.click("#import")
    tab.click("#import-here")
    tab.upload("#import-files", tmp_path / "any name.png")
    tab.expect("#object-count", "3")
    tab.press("Control+z")
    tab.settle()
    assert len(saved(folder / "b.png").objects) == 2
    cutout = PIL.Image.open(io.BytesIO(tab.download("#get-cutout", "b-cutout.png")))
    assert np.mean((np.asarray(cutout)[..., 3] > 127) != (RED | BLUE)) < 0.01
