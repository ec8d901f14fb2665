"""The demo photo, and strokes drawn on it by this program.

The photo is "coffee" by Rachel Michetti (CC0), as scikit-image distributes it.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from cutline.core.strokes import BACKGROUND, OBJECT, Strokes

PHOTO = Path(__file__).with_name("coffee.jpg")

_LINES = (
    (OBJECT, [(110, 250), (160, 320), (260, 360), (360, 340), (400, 290), (445, 200)]),
    (OBJECT, [(205, 65), (290, 110), (300, 200), (270, 280), (215, 262), (140, 180)]),
    (BACKGROUND, [(130, 30), (50, 120), (35, 300), (110, 380), (170, 390)]),
    (BACKGROUND, [(440, 25), (520, 130), (535, 290), (440, 380)]),
)


def strokes() -> Strokes:
    """Two strokes on the cup and saucer, and two on the table."""
    with Image.open(PHOTO) as photo:
        layer = Image.new("L", photo.size)
    for class_id, points in _LINES:
        ImageDraw.Draw(layer).line(points, fill=class_id, width=5, joint="curve")
    return Strokes(np.asarray(layer))
