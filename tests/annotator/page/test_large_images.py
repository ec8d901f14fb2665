"""Slides and stacks in the page."""

import csv

import numpy as np

from cutline.annotator import store
from cutline.annotator.images.pyramid import Pyramid
from tests.annotator.browser import RIGHT, eventually, saved, saved_masks
from tests.annotator.drawings import BLUE, BLUE_AT, RED, RED_AT, two_discs, write_slide, write_stack
from tests.annotator.page.test_teaching import shares
from tests.scenes import iou


def test_a_slide_from_its_first_view_to_its_table(small_slides, visit, folder, hold, monkeypatch):
    monkeypatch.setattr("cutline.annotator.images.opened._TILE", 256)
    path = write_slide(folder / "0.tif", across=12, down=4, tile=(64, 64))
    making, tab = hold(Pyramid, "make"), visit()
    eventually(making.reached.is_set)
    assert not tab.js("$('#making').hidden") and tab.js("$('#overview').hidden")
    making.set()
    tab.wait("$('#making').hidden")

    # The overview leads to the right end, where the page shows the file's own pixels.
    tab.click("#full-size")
    tab.act(tab.pointer([np.add(tab.centre("#overview"), (50, 0))]))
    corner = np.array([9 * 128, 2 * 96])
    eventually(lambda: np.array_equal(tab.shown(corner + RED_AT)[0], two_discs()[48, 34]))
    assert tab.text("#fit") == "100%" and tab.text("#scale") == "50 µm"
    assert tab.js("$('#scale').offsetWidth") == 100

    tab.draw(*np.add(corner, [(28, 48), (40, 48)]))
    left, top, right, bottom = saved(path).objects[0].window
    assert 900 < left < corner[0] < right <= 1536 and (top, bottom) == (0, 384)
    assert iou(saved_masks(path)[0, 192:288, 1152:1280], RED) > 0.95
    tab.press("n", "m")
    tab.expect("#note", "Slide to the regions")
    tab.draw(corner + BLUE_AT)
    assert iou(saved_masks(path)[1, 192:288, 1152:1280], BLUE) > 0.9

    tab.press("m")
    tab.draw(*np.add(corner, [(5, 5), (120, 5)]), button=RIGHT)
    shares(tab, "object", "background")
    tab.choose("#counted", "object")
    tab.wait("$('#count').textContent === '96 objects'")
    shown = shares(tab, "object", "background")
    tab.click("#measure")
    table = tab.download("#results-files a", "results.csv").decode("utf-8-sig")
    row = next(csv.DictReader(table.splitlines()))
    assert (shown["object"], "96") == (f"{float(row['object_share']):.1%}", row["object_count"])


def test_marks_stay_on_their_plane(any_browser, visit, folder):
    path = write_stack(folder / "0.tif")
    tab = visit()
    assert tab.text("#axes output") == "z 1" and tab.shown(RED_AT, BLUE_AT).max() < 20
    for keys, point in ((",", RED_AT), ("..", BLUE_AT)):
        tab.press(*keys)
        tab.settle()
        assert not tab.texts("#objects .item") and tab.shown(point).min() > 230
        tab.draw(point)
    tab.reload()
    assert tab.text("#axes output") == "z 2" and tab.text(".badge") == "2"
    tab.choose("#marked-planes", "z 0")
    tab.expect("#axes output", "z 0")
    tab.settle()
    tab.click("#objects .icon")
    tab.settle()
    assert [len(store.load(path, page=page).annotation.objects) for page in (1, 3)] == [0, 1]
