"""Drive the annotator with program-drawn strokes, and save docs/pictures/annotator.jpg.

python -m examples.screenshot
"""

import shutil
import tempfile
from pathlib import Path

import PIL.Image
import skimage.data

from cutline import sample
from tests.annotator.browser import Tab, chromium, server

with tempfile.TemporaryDirectory() as name, chromium() as browser:
    shutil.copy(sample.PHOTO, name)
    for photo in ("chelsea", "coins", "immunohistochemistry", "rocket"):
        PIL.Image.fromarray(getattr(skimage.data, photo)()).save(Path(name, f"{photo}.png"))
    with server(name) as process:
        tab = Tab(browser, f"{process.address}#2")
        tab.page.dblclick("#classes input[type=text]")
        tab.page.keyboard.type("spoon\n")
        tab.draw((345, 300), (365, 270), (385, 215))
        tab.draw(
            (440, 230), (430, 310), (380, 350), (310, 330), (300, 270), (350, 190), button="right"
        )
        tab.page.click("#new-class")
        tab.page.wait_for_selector("#classes input[type=text]:focus")
        tab.page.keyboard.type("cup\n")
        tab.draw((215, 60), (290, 120), (285, 240), (235, 255), (220, 285))
        tab.draw(
            (140, 150), (120, 250), (200, 345), (330, 345), (365, 280), (440, 190), button="right"
        )
        tab.page.mouse.move(640, 20)
        tab.page.wait_for_timeout(1500)
        tab.page.screenshot(
            path=Path(__file__).parents[1] / "docs/pictures/annotator.jpg", quality=85
        )
