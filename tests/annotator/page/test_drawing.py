"""Drawing does what the user meant, and nothing else."""

import numpy as np
import PIL.Image

from cutline.annotator.cutting import layers, masks
from cutline.annotator.cutting.regions import Levels
from cutline.annotator.images import pictures
from cutline.annotator.images.grid import Grid
from tests.annotator.browser import RIGHT, eventually, saved, saved_masks
from tests.annotator.drawings import BLUE, BLUE_AT, RED, RED_AT, give_objects
from tests.scenes import iou


def are(found, *expected):
    return len(found) == len(expected) and all(
        iou(mask, truth) > 0.95 for mask, truth in zip(found, expected, strict=True)
    )


def test_draw_undo_reopen_and_draw_a_new_object(tab, folder):
    bare = tab.shown((34, 36))
    # A background stroke that comes first waits for its object.
    tab.draw((5.5, 5.5), (60.5, 5.5), button=RIGHT)
    assert saved(folder / "a.png") is None and tab.shown((30, 5.5))[0, 1] < 100
    tab.draw((28, 48), (40, 48))
    assert [p.tool for p in saved(folder / "a.png").objects[0].prompts] == ["background", "object"]
    first = saved_masks(folder / "a.png")
    assert are(first, RED) and tab.shown((34, 36))[0, 0] < bare[0, 0] - 30
    tab.draw((30.5, 33.5), (38.5, 33.5), button=RIGHT)
    second = saved_masks(folder / "a.png")
    assert not second[0, 33, 34]
    for keys, expected in (("Control+z", first), ("Control+y", second), ("Control+z", first)):
        tab.press(keys)
        tab.settle()
        assert np.array_equal(saved_masks(folder / "a.png"), expected)

    tab.press("Right", "Left")
    tab.settle()
    tab.draw(BLUE_AT)
    assert np.array_equal(saved_masks(folder / "a.png")[0], first[0])
    assert are(saved_masks(folder / "a.png"), RED, BLUE)
    # Two objects of one class have two shades.
    swatches = tab.js(
        "[...document.querySelectorAll('#objects .swatch')].map((e) => e.style.background)"
    )
    assert len(set(swatches)) == 2


def test_a_clicked_control_gives_the_keyboard_back(tab, folder):
    for control in ("#new-object", "#done", "#zoom-out"):
        tab.click(control)
        before = tab.place(RED_AT)
        tab.keys(("keyDown", "Space"))
        tab.act(tab.pointer([before[0], before[0] + 30]))
        tab.keys(("keyUp", "Space"))
        assert np.allclose(tab.place(RED_AT), before + 30, atol=1)
    tab.settle()
    assert saved(folder / "a.png").done and not saved(folder / "a.png").objects
    tab.click("#opacity")
    opacity = tab.text("#opacity-value")
    tab.press("Right")
    tab.expect("#title", "b.png")
    assert tab.text("#opacity-value") == opacity


def test_a_second_box_a_right_click_in_it_and_stray_marks(tab, folder):
    tab.draw((-1.9, 40))
    tab.draw((20, -2), (90, -2))
    tab.press("3")
    tab.draw((10, -2), (90, -1.5))
    assert saved(folder / "a.png") is None
    tab.draw((11, 25), (57, 71))
    tab.draw((71, 25), (117, 71))
    assert are(saved_masks(folder / "a.png"), RED, BLUE)
    tab.draw((73, 27), button=RIGHT)
    tab.draw((80, 40))
    second = saved(folder / "a.png").objects[1]
    assert second.box and [prompt.tool for prompt in second.prompts] == ["background"]
    assert are(saved_masks(folder / "a.png"), RED, BLUE)


def test_deleting_is_undone_after_a_move_and_a_double_click_deletes_once(visit, folder):
    give_objects(folder / "a.png", RED, BLUE, RED & BLUE | np.eye(96, 128, dtype=bool))
    tab = visit()
    tab.click("#objects .item .name")
    tab.press("Backspace", "Right")
    tab.settle()
    tab.draw(RED_AT)
    tab.press("Left", "Control+z")
    tab.settle()
    assert np.array_equal(saved_masks(folder / "a.png")[:2], [RED, BLUE])
    assert len(saved(folder / "b.png").objects) == 1
    tab.click("#objects .item .icon", times=2)
    tab.settle()
    assert [thing.id for thing in saved(folder / "a.png").objects] == [2, 3]


def test_keys_wait_for_an_image_and_for_a_region(tab, folder, hold):
    opening = hold(pictures, "tile")
    tab.press("Right")
    eventually(opening.reached.is_set)
    tab.press("d")
    opening.set()
    tab.settle()
    assert saved(folder / "b.png").done and saved(folder / "a.png") is None

    tab.press("Left", "m")
    tab.expect("#note", "Slide to the regions")
    picking = hold(Levels, "region_at")
    tab.draw(RED_AT, settle=False)
    tab.press("n")
    tab.draw(BLUE_AT, settle=False)
    picking.set()
    tab.settle()
    assert are(saved_masks(folder / "a.png"), RED, BLUE)

    # Here the eraser is for the sample, and leaves the object under it alone.
    objects = saved(folder / "a.png").objects
    tab.press("3")
    tab.draw((90.5, 48.5), (97.5, 48.5))
    marked = tab.shown(BLUE_AT)
    tab.press("6", "]", "]", "]")
    tab.draw((90.5, 48.5), (97.5, 48.5))
    after = saved(folder / "a.png")
    assert after.objects == objects and not layers.inks(after.sample, Grid.whole(RED.shape)).any()
    assert marked[0, 0] > 200 > tab.shown(BLUE_AT)[0, 0]


def test_the_eraser_takes_off_paint_and_leaves_the_stroke_under_it(tab, folder):
    tab.draw(RED_AT)
    first, stroke = saved_masks(folder / "a.png"), tab.shown(RED_AT)
    tab.press("5", *"]]]")
    tab.draw(RED_AT)
    assert not saved_masks(folder / "a.png")[0, 48, 34]
    tab.press("6", "]")
    tab.draw(RED_AT)
    assert np.array_equal(saved_masks(folder / "a.png"), first)
    assert np.abs(tab.shown(RED_AT) - stroke).max() < 5


def test_polygons_are_drawn_cut_and_reshaped(tab, folder):
    expected = np.zeros((2, 96, 128), bool)
    expected[0, 10:40, 10:50] = expected[1, 60:80, 70:100] = True
    tab.press("8")
    tab.click_points((10, 10), (50, 10), (90, 20))
    tab.press("Backspace")
    tab.click_points((50, 40), (10, 40), (10, 10), (10, 10))
    tab.click_points((70, 60), (100, 60), (100, 80), (70, 80), (70, 80))
    tab.settle()
    assert np.array_equal(saved_masks(folder / "a.png"), expected)
    tab.click("#polygon-uses [value=remove]")
    tab.click_points((80, 65), (90, 65), (90, 75), (80, 75))
    tab.press("Enter", "7")
    tab.settle()
    tab.draw((100, 60), (110, 60))
    tab.draw((100, 80), (110, 80))
    expected[1, 60:80, 100:110], expected[1, 65:75, 80:90] = True, False
    assert np.array_equal(saved_masks(folder / "a.png"), expected)


def test_a_late_answer_never_replaces_a_newer_one(any_browser, tab, folder, hold):
    cutting = hold(masks, "mask_of")
    tab.draw(RED_AT, settle=False)
    assert eventually(lambda: saved(folder / "a.png")).objects[0].pending
    tab.press("Control+z", "4")
    tab.draw((5.5, 7.5), settle=False)
    cutting.set()
    tab.settle()
    assert np.argwhere(saved_masks(folder / "a.png")).tolist() == [[0, 7, 5]]


def test_the_marked_pixel_when_zoomed_on_a_dense_screen_with_a_rotated_photo(visit, folder):
    upright, exif = np.full((96, 160, 3), 200, np.uint8), PIL.Image.Exif()
    upright[44, 70], exif[274] = 0, 6
    PIL.Image.fromarray(np.rot90(upright)).save(folder / "0.jpg", exif=exif, quality=100)
    tab = visit(density=1.5)
    tab.press(*"==4")
    # The dark pixel is found on the screen itself, not through the page's own arithmetic.
    y, x = np.nonzero((np.asarray(tab.screenshot()) < 8).all(axis=2)[200:600, 200:900])
    for corner in ((x.min() + 3, y.min() + 3), (x.max() - 3, y.max() - 3)):
        tab.act(tab.pointer([np.add(corner, 200) / 1.5]))
        tab.settle()
        assert np.argwhere(saved_masks(folder / "0.jpg")).tolist() == [[0, 44, 70]]
