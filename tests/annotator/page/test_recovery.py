"""The server stops, a cut fails, and files change behind the page's back."""

import io

import numpy as np
import PIL.Image

from cutline.annotator.cutting import masks
from tests.annotator.browser import eventually, saved, saved_masks, serving
from tests.annotator.drawings import BLUE, RED, RED_AT, give_objects, two_discs
from tests.scenes import iou


def test_the_open_tab_rejoins_a_restarted_server_and_saves_its_stroke(visit, folder):
    tab = visit()
    visit.stop()
    tab.draw(RED_AT, settle=False)
    tab.expect("#saving", "Not saved")
    tab.expect("#warnings", "cutline has stopped")
    # A new image takes the first place in the folder meanwhile.
    (folder / "0.png").write_bytes((folder / "b.png").read_bytes())
    with serving(folder) as address:
        tab.settle()
        assert iou(saved_masks(folder / "a.png")[0], RED) > 0.95 and not tab.text("#warnings")
        assert address != tab.address and tab.js("location.href").startswith(address)


def test_a_failed_save_and_a_failed_cut_are_made_good(tab, folder, monkeypatch):
    (folder / "a.png.cutline.json").mkdir()
    tab.press("d")
    tab.expect("#warnings", "Not saved. Cannot read a.png.cutline.json")
    (folder / "a.png.cutline.json").rmdir()
    tab.settle()
    assert saved(folder / "a.png").done

    def fail(*args):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(masks, "mask_of", fail)
        tab.draw(RED_AT, settle=False)
        tab.expect("#warnings", "could not be cut")
    assert saved(folder / "a.png").objects[0].pending
    mask = np.asarray(PIL.Image.open(io.BytesIO(tab.download("#get-mask", "a-mask.png"))))
    assert iou(mask > 0, RED) > 0.95
    tab.click("#warnings button")
    tab.settle()
    assert np.array_equal(saved_masks(folder / "a.png")[0], mask > 0)


def test_a_stroke_outlives_a_tab_that_closes_before_its_mask_comes(any_browser, tab, folder, hold):
    cutting = hold(masks, "mask_of")
    tab.draw(RED_AT, settle=False)
    eventually(lambda: saved(folder / "a.png"))
    address = tab.address
    tab.leave()
    cutting.set()
    tab.open(address)
    assert iou(saved_masks(folder / "a.png")[0], RED) > 0.95


def test_changed_damaged_and_renamed_images(visit, folder):
    for name in "ab":
        give_objects(folder / f"{name}.png", BLUE)
    PIL.Image.fromarray(two_discs()[::-1] // 2).save(folder / "old.png")
    give_objects(folder / "old.png", RED, BLUE)
    (folder / "old.png").rename(folder / "new.png")
    PIL.Image.new("RGB", (128, 96), "white").save(folder / "a.png")
    (folder / "b.png.cutline.json").write_text("{")
    before, tab = (folder / "a.png.cutline.json").read_bytes(), visit()

    tab.expect("#warnings", "a.png has changed")
    on_object, beside = tab.shown((94, 60), (20, 80))
    assert on_object[0] < 200 and beside.min() == 255
    tab.draw((20, 80))
    assert (folder / "a.png.cutline.json").read_bytes() == before
    tab.click("#warnings button")
    tab.wait("!$('#warnings').textContent")
    tab.press("d", "Right")
    tab.expect("#warnings", "Cannot read b.png.cutline.json")
    assert saved(folder / "a.png").done and str(folder) not in tab.text("#warnings")
    tab.click("#warnings button:last-child")
    tab.expect("#warnings", "b.png.cutline.old-1.json")
    assert (folder / "b.png.cutline.old-1.json").read_text() == "{"

    tab.click("#warnings button")
    tab.expect("#folder-notes", "1 notice")
    tab.press("Right")
    tab.expect("#warnings", "old.png.cutline.json")
    tab.click("#warnings button")
    tab.expect("#object-count", "2")
    assert np.array_equal(saved_masks(folder / "new.png"), [RED, BLUE])
