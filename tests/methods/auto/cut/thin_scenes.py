"""Program-drawn scenes with thin and small things. Each gives an image and its masks."""

import numpy as np
from PIL import Image, ImageDraw


def drawn(shape, lines=(), width=1, ellipses=()):
    """A mask of lines through (x, y) points, and of ellipses in boxes."""
    layer = Image.new("1", shape[::-1])
    pen = ImageDraw.Draw(layer)
    for line in lines:
        pen.line([tuple(point) for point in line], 1, width, joint="curve")
    for box in ellipses:
        pen.ellipse(box, 1)
    return np.array(layer)


def painted(backdrop, *layers, noise=8):
    """The backdrop, broadcast to RGB, under (mask, colour) layers and uniform noise."""
    shape = (*layers[0][0].shape, 3)
    image = np.empty(shape, np.uint8)
    image[:] = backdrop
    for mask, colour in layers:
        image[mask] = colour
    return image + np.random.default_rng(0).integers(0, noise + 1, shape, np.uint8)


def noisy(image, deviation):
    noise = np.random.default_rng(0).standard_normal(image.shape, np.float32)
    return (image + deviation * noise).clip(0, 255).astype(np.uint8)


AERIALS = [[(700, 700), (560, 180)], [(800, 700), (800, 120)], [(900, 700), (1080, 220)]]


def aerials(colour=(45, 45, 50)):
    """1600 × 1200: a body with three 5-pixel aerials, on a graded sky."""
    shape = 1200, 1600
    body = drawn(shape, ellipses=[(560, 620, 1040, 1000)])
    thin = drawn(shape, AERIALS, 5) & ~body
    sky = np.linspace((90, 140, 220), (200, 220, 240), shape[0])[:, None]
    return painted(sky, (body, (45, 45, 50)), (thin, colour)), body, thin


def head(shape=(900, 1200), count=40):
    """A dark head with bending 2-pixel strands, on a plain backdrop."""
    rng, centre, radius = np.random.default_rng(1), np.array(shape[::-1]) / 2, shape[0] / 5
    along = np.linspace(0, 1, 12)
    strands = []
    for angle in rng.uniform(-np.pi, 0, count):
        turns = angle + rng.uniform(-0.25, 0.25) * along**2
        reach = radius * (0.9 + rng.uniform(0.5, 1.2) * along)
        strands.append(centre + reach[:, None] * np.c_[np.cos(turns), np.sin(turns)])
    body = drawn(shape, ellipses=[(*centre - radius, *centre + radius)])
    thin = drawn(shape, strands, 2) & ~body
    return painted((200, 205, 195), (body | thin, (50, 35, 25))), body, thin
