"""The Colours mode: what is on screen teaches, and the figures are those of `cutline apply`."""

import csv

import numpy as np
import PIL.Image
import tifffile

from cutline.annotator import classes
from cutline.batch.applying.job import ApplyJob
from tests.annotator.browser import RIGHT, eventually, saved
from tests.annotator.drawings import BLUE, RED, give_objects, two_discs


def shares(tab, *names):
    """Wait for a preview with these classes."""
    tab.settle()
    rows = "[...$('#shares').rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
    wanted = ",".join(names)
    tab.wait(f"$('#learning').hidden && {rows}.map(([name]) => name).join() === '{wanted}'")
    return {name: share for name, share, _ in tab.js(rows)}


def test_teaching_strokes_are_their_own_thing(visit, folder):
    give_objects(folder / "a.png", RED)
    objects, tab = saved(folder / "a.png").objects, visit()
    tab.press("m", "m")
    tab.draw((5, 5), (120, 5), button=RIGHT)
    tab.click("#new-class")
    tab.press(*"blue", "Enter")
    tab.draw((88, 48), (100, 48))
    assert shares(tab, "object", "background", "blue")["blue"] == f"{BLUE.mean():.1%}"
    # The background is darkened, so that the classes stand out whatever their colours.
    assert tab.shown((64, 85)).max() < 130

    # A stroke that is painted over, or erased, teaches no more.
    tab.press(*"]]]")
    tab.draw((88, 48), (100, 48), button=RIGHT)
    shares(tab, "object", "background")
    tab.press("Control+z")
    shares(tab, "object", "background", "blue")
    tab.press("6", *"]" * 12)
    tab.draw((34, 48))
    shares(tab, "blue", "background")
    assert saved(folder / "a.png").objects == objects


def test_the_page_measures_as_the_commands_do(visit, folder, cli, tmp_path):
    tifffile.imwrite(folder / "c.tif", np.zeros((96, 128), np.uint8))
    PIL.Image.new("RGB", (128, 96), (20, 220, 30)).save(folder / "d.png")
    give_objects(folder / "c.tif", RED)
    tab = visit()
    tab.press("m", "m")
    for line in ([(28, 48), (40, 48)], [(88, 48), (100, 48)]):
        tab.draw(*line)
    tab.draw((5, 5), (120, 5), button=RIGHT)
    tab.click("#new-class")
    tab.press(*"glass", "Enter")
    tab.press("Right")
    tab.settle()
    tab.draw((88, 48), (100, 48))
    tab.press("Left", "6", *"]]]")
    tab.settle()
    tab.draw((28, 48), (40, 48))
    shares(tab, "object", "background", "glass")
    assert "c.tif does not teach" in tab.text("#not-teaching")
    tab.choose("#left-out", "glass")
    tab.choose("#counted", "object")
    tab.settle()

    tab.reload()
    tab.press("m", "m")
    shown = shares(tab, "object", "background", "glass")
    assert shown["glass"] == "left out" and tab.text("#count") == "1 object"
    cli("learn", folder, "-o", "model.json")
    assert tab.download("#save-model", "model.json") == (tmp_path / "model.json").read_bytes()
    cli("apply", "model.json", folder / "a.png", "-o", "out", "--objects", "object")
    (expected,) = csv.DictReader((tmp_path / "out/results.csv").read_text("utf-8-sig").splitlines())
    assert shown["object"] == f"{float(expected['object_share']):.1%}"
    assert expected["object_count"] == "1"

    tab.click("#measure")
    table = tab.download("#results-files a", "results.csv").decode("utf-8-sig")
    first = next(csv.DictReader(table.splitlines()))
    assert all(first[column] == value for column, value in expected.items())
    assert tab.texts("#results .odd button") == ["c.tif", "d.png"]
    tab.click("#results tbody tr:last-child button")
    tab.expect("#title", "b.png")


def test_where_unsure_and_a_cancelled_measurement(any_browser, visit, folder, hold):
    PIL.Image.fromarray(np.where(BLUE[..., None], np.uint8([0, 220, 0]), two_discs())).save(
        folder / "0.png"
    )
    tab = visit()
    tab.press("m", "m")
    tab.draw((28, 48), (40, 48))
    tab.draw((5, 5), (120, 5), button=RIGHT)
    shares(tab, "object", "background")
    tab.click("#previews [value=doubt]")
    shares(tab, "object", "background")
    untaught, *taught = tab.shown((94, 48), (34, 58), (64, 85))
    assert untaught[0] > 150 and np.max(taught) < 90

    measuring = hold(ApplyJob, "run")
    tab.click("#measure")
    eventually(measuring.reached.is_set)
    tab.click("#job-cancel")
    tab.expect("#job-text", "Stopping")
    measuring.set()
    tab.expect("#note", "Stopped")
    table = folder / "cutline-results/results.csv"
    assert len(table.read_text().splitlines()) < 4 and not tab.js("$('#results').open")
    tab.click("#measure")
    tab.expect("#results-text", "3 rows")


def test_the_chosen_bands_are_shown_and_kept(any_browser, visit, folder):
    bands = np.full((5, 96, 128), 900, np.uint16)
    bands[4] += RED * np.uint16(50)
    tifffile.imwrite(folder / "0.tif", bands, imagej=True, metadata={"axes": "CYX"})
    tab = visit()
    assert not tab.shown((34, 48)).any()
    tab.choose("#bands select", "5")
    eventually(lambda: tab.shown((34, 48))[0, 0] and classes.read(folder).choices.displays)
    tab.reload()
    assert tab.shown((34, 48)).tolist() == [[255, 0, 0]]
