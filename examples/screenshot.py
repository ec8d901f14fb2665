"""Drive the annotator with program-drawn strokes, and save its pictures for the manual.

python -m examples.screenshot
"""

import os
import shutil
import tempfile
from pathlib import Path

import PIL.Image
import skimage.data

from benchmarks.annotator import PAN, write_slide
from cutline import sample
from tests.annotator.bidi import launch
from tests.annotator.browser import LEFT, RIGHT, Tab, serving

PICTURES = Path(__file__).parents[1] / "docs/pictures"

with tempfile.TemporaryDirectory() as name, launch("chromium") as browser:
    os.environ["XDG_CONFIG_HOME"] = name
    shutil.copy(sample.PHOTO, name)
    for photo in ("chelsea", "coins", "immunohistochemistry", "rocket"):
        PIL.Image.fromarray(getattr(skimage.data, photo)()).save(Path(name, f"{photo}.png"))
    with serving(Path(name)) as address:
        tab = Tab(browser, is_first=True).open(f"{address}#{sample.PHOTO.name}", (1280, 800))
        tab.click("#classes .name", times=2)
        tab.press(*"spoon", "Enter")
        tab.draw((345, 300), (365, 270), (385, 215))
        round_the_spoon = (440, 230), (430, 310), (380, 350), (310, 330), (300, 270), (350, 190)
        tab.draw(*round_the_spoon, button=RIGHT)
        tab.click("#new-class")
        tab.press(*"cup", "Enter")
        tab.draw((215, 60), (290, 120), (285, 240), (235, 255), (220, 285))
        round_the_cup = (140, 150), (120, 250), (200, 345), (290, 300), (400, 200), (425, 80)
        tab.draw(*round_the_cup, button=RIGHT)
        tab.click("#title")
        tab.wait("$('#note').hidden && !$('.card img:not([src])')")
        tab.screenshot().save(PICTURES / "annotator.jpg", quality=85)
        tab.leave()

    Path(name, "slides").mkdir()
    write_slide(slide := Path(name, "slides/section.ome.tif"), 10_240, with_pyramid=True)
    with serving(slide) as address:
        tab.open(address, (1100, 680)).press("m", "m", "0")
        tab.click("#classes .name", times=2)
        tab.press(*"stain", "Enter")
        tab.js(f"{PAN}([2304, 5376])")
        stain = [(40, 60), (110, 150), (200, 120)], [(20, 260), (50, 330)], [(250, 40), (330, 90)]
        rest = [(150, 300), (170, 440)], [(420, 330), (460, 440)], [(230, 250), (330, 250)]
        for lines, button in ((stain, LEFT), (rest, RIGHT)):
            for line in lines:
                tab.draw(*((x + 2048, y + 5120) for x, y in line), button=button)
        tab.click("#title")
        tab.wait("$('#shares').textContent.includes('%') && $('#learning').hidden")
        tab.screenshot().save(PICTURES / "slide.jpg", quality=75)
        tab.leave()
