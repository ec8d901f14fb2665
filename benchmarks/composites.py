"""Program-drawn objects with crisp, blurred, furry and hairy edges, pasted on photos.

Their alpha is exact, so the matte's settings are chosen on them and its network is fitted on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cutline.kernels.arrays import Array

SIZE = 384
EDGES = ("crisp", "blur", "fur", "hair")

# Objects are drawn this many times larger, and shrunk.
_ZOOM = 3
_CORNERS = 360


@dataclass(frozen=True)
class Composite:
    """A uint8 RGB image, and the truth about it as floats.

    body: the alpha without fur and hair.
    softness: about how wide the soft edge is near each pixel, in pixels.
    contrast: how far the object's colours are from the backdrop's near each pixel.
    """

    image: Array
    alpha: Array
    body: Array
    softness: Array
    contrast: Array


def composite(photos: Sequence[Array], edge: str, rng: np.random.Generator) -> Composite:
    """One object, part or all of whose outline has this kind of edge."""
    backdrop, paint = _texture(photos, rng, plain=0.2), _texture(photos, rng, plain=0.45)
    if rng.random() < (0.5 if edge == "crisp" else 0.1):
        # A grain like that of wood or grass, in colours near the object's, passes for hair.
        tint = rng.uniform(0.3, 1) * (paint.mean(axis=(0, 1)) - backdrop.mean(axis=(0, 1)))
        backdrop = ((backdrop + np.float32(tint)) * (1 + _grain(rng)[..., None])).clip(0, 1)
    if rng.random() < 0.3:
        other = _smooth_noise(rng, rng.uniform(40, 120)) > rng.uniform(0, 0.8)
        paint[other] = _texture(photos, rng, plain=0.6)[other]
    outline = _outline(rng)
    is_soft = np.sin(np.linspace(0, 2 * np.pi, _CORNERS) + rng.uniform(0, 7)) > rng.uniform(
        -1.6, 0.3
    )
    is_soft &= edge != "crisp"
    if edge == "crisp" or rng.random() < 0.25:
        _camouflage(paint, backdrop, outline[~is_soft], rng)

    body = np.zeros((SIZE * _ZOOM,) * 2, np.uint8)
    cv2.fillPoly(body, [_points(outline)], 255)
    if rng.random() < (0.7 if edge == "crisp" else 0.2):
        _add_thin_parts(body, outline, rng)
    solid = _shrunk(body)
    if rng.random() < 0.8:
        paint, backdrop = _lit(paint, backdrop, solid, rng)
    if rng.random() < (0.7 if edge == "crisp" else 0.3):
        paint = _with_highlights(paint, outline, ~is_soft, rng)
    layer = np.dstack([paint * solid[..., None], solid])

    width = {"crisp": 0, "blur": rng.uniform(3, 14), "fur": rng.uniform(5, 30)}.get(
        edge, rng.uniform(30, 95)
    )
    if edge in ("fur", "hair"):
        strands = _strands(outline, is_soft, paint, width, rng)
        layer = strands + (1 - strands[..., 3:]) * layer
    soft_part = np.zeros((SIZE, SIZE), np.uint8)
    for x, y in outline[is_soft][::3]:
        cv2.circle(soft_part, (int(x), int(y)), int(width) + 3, 1, -1)
    share = _blurred(soft_part.astype(np.float32), 4)
    if edge == "blur":
        layer += share[..., None] * (_blurred(layer, width / 2.5) - layer)
    layer = _blurred(layer, rng.choice([0.3, 0.5, 0.7, 1.1]))
    alpha = layer[..., 3].clip(0, 1)
    contrast = _blurred(np.linalg.norm(paint - backdrop, axis=2), 2)
    return Composite(_photograph(layer, backdrop, rng), alpha, solid, share * width, contrast)


def rough_mask(scene: Composite, rng: np.random.Generator) -> Array:
    """A mask as a tool or a person gives it: close on a crisp edge, and anywhere within hair."""
    is_soft = np.minimum(scene.softness / 6, 1)
    smoothed = _blurred(scene.alpha, rng.choice([0.3, 1, 2, 4, 7, 11]))
    level = 0.5 + is_soft * (rng.uniform(-0.3, 0.25) + 0.12 * _smooth_noise(rng, 50))
    mask = scene.alpha + is_soft * (smoothed - scene.alpha) > level.clip(0.08, 0.92)
    if rng.random() < 0.25:
        mask = (scene.body > 0.5) | (_blurred(scene.alpha, 5) > 0.7)
    slip = rng.choice([0, 0, 0.5, 1, 2]) + scene.softness * rng.choice([0, 0.05, 0.1, 0.2])
    # Where no edge shows, the mask is all that there is to go by.
    slip *= (scene.contrast / 0.1 - 0.3).clip(0, 1)
    grain = rng.uniform(15, 60)
    y, x = np.mgrid[:SIZE, :SIZE].astype(np.float32)
    x, y = (np.float32(axis + slip * _smooth_noise(rng, grain)) for axis in (x, y))
    mask = cv2.remap(mask.astype(np.uint8), x, y, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    if rng.random() < 0.12:
        mask = mask[1::3, 1::3].repeat(3, axis=0).repeat(3, axis=1)
    return mask > 0


def trimap(scene: Composite, rng: np.random.Generator) -> Array:
    """The mixed pixels, widened as by a brush, are unknown."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(rng.integers(3, 12)) + 1,) * 2)
    objects, backdrops = (
        cv2.erode(pure.astype(np.uint8), brush) > 0
        for pure in (scene.alpha > 0.99, scene.alpha < 0.01)
    )
    return np.select([objects, backdrops], [255, 0], 128).astype(np.uint8)


def _blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), float(sigma))


def _shrunk(drawing: Array) -> Array:
    return cv2.resize(drawing, (SIZE, SIZE), interpolation=cv2.INTER_AREA) / np.float32(255)


def _points(places: Array) -> Array:
    return np.rint(places * _ZOOM).astype(np.int32)


def _smooth_noise(rng: np.random.Generator, grain: float) -> Array:
    knots = rng.standard_normal((int(SIZE / grain) + 2,) * 2, np.float32)
    return cv2.resize(knots, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)


def _texture(photos: Sequence[Array], rng: np.random.Generator, plain: float) -> Array:
    """A part of a photo or, with the chance `plain`, one shaded colour."""
    photo = photos[rng.integers(len(photos))]
    side = int(min(photo.shape[:2]) * rng.uniform(0.35, 1))
    top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
    part = photo[top : top + side, left : left + side]
    part = cv2.resize(part, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC) / np.float32(255)
    if rng.random() < plain:
        colour = rng.random() + rng.uniform(0, 0.35) * rng.standard_normal(3)
        shade = 1 + rng.choice([0, 0.03, 0.1, 0.2]) * _smooth_noise(rng, rng.uniform(30, 300))
        pattern = rng.choice([0, 0, 0.1, 0.3]) * (part - part.mean())
        part = colour.clip(0, 1) * shade[..., None] + pattern
    elif rng.random() < 0.3:
        part = _blurred(part, rng.uniform(1, 4))
    grey = part.mean(axis=2, keepdims=True)
    return (grey + rng.uniform(0.8, 1.6) * (part - grey)).clip(0, 1).astype(np.float32)


def _grain(rng: np.random.Generator) -> Array:
    """Fine streaks that all run one way."""
    length, angle = int(rng.integers(2, 15)), rng.uniform(0, np.pi)
    streak, reach = np.zeros((2 * length + 1,) * 2, np.float32), length * np.exp(1j * angle)
    ends = [(round(length + end.real), round(length + end.imag)) for end in (reach, -reach)]
    cv2.line(streak, *ends, 1)
    grain = cv2.filter2D(_smooth_noise(rng, rng.uniform(1.2, 4)), -1, streak)
    return grain * np.float32(rng.uniform(0.02, 0.22) / grain.std())


def _lit(
    paint: Array, backdrop: Array, solid: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Shade the object towards its outline, and perhaps let it cast a shadow."""
    rim = (1 - _blurred(solid, rng.uniform(1.5, 10))) * solid
    paint = (paint * (1 + rng.uniform(-1, 0.4) * rim[..., None])).clip(0, 1)
    if rng.random() < 0.35:
        shadow = _blurred(np.roll(solid, rng.integers(-25, 26, 2), (0, 1)), rng.uniform(1, 9))
        backdrop = backdrop * (1 - rng.uniform(0.3, 0.9) * shadow[..., None])
    return paint, backdrop


def _with_highlights(
    paint: Array, outline: Array, is_crisp: Array, rng: np.random.Generator
) -> Array:
    """Light and dark lines just inside the crisp outline, as on the rim of a plate."""
    for _ in range(rng.integers(3, 10)):
        arc = (rng.integers(_CORNERS) + np.arange(rng.integers(10, 90))) % _CORNERS
        if is_crisp[arc].all():
            line = outline[arc] + rng.uniform(0, 0.07) * (outline.mean(axis=0) - outline[arc])
            stroke = np.zeros((SIZE * _ZOOM,) * 2, np.uint8)
            cv2.polylines(stroke, [_points(line)], False, 255, int(rng.integers(3, 15)))
            share = _blurred(_shrunk(stroke), rng.uniform(0.4, 1.5)) * rng.uniform(0.3, 1)
            paint = paint + share[..., None] * (float(rng.random() < 0.7) - paint)
    return paint


def _outline(rng: np.random.Generator) -> Array:
    """(corners, 2) as x and y: a lumpy disc, which may have straight sides."""
    angles, waves = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False), np.arange(2, 14)[:, None]
    heights = rng.standard_normal(waves.shape) * rng.uniform(0.1, 0.4) / waves
    lumps = (heights * np.sin(waves * angles + rng.uniform(0, 7, waves.shape))).sum(axis=0)
    radii = rng.uniform(55, 125) * np.exp(lumps)
    corners = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    if rng.random() < 0.25:
        few = np.sort(rng.choice(_CORNERS, 12, replace=False))
        places = np.arange(_CORNERS)
        corners = np.stack([np.interp(places, few, c[few], period=_CORNERS) for c in corners.T], 1)
    return corners + SIZE / 2 + rng.uniform(-35, 35, 2)


def _camouflage(paint: Array, backdrop: Array, places: Array, rng: np.random.Generator) -> None:
    """Give patches on a crisp outline the other side's colours. There the mask must be believed."""
    originals = paint.copy(), backdrop.copy()
    for x, y in rng.permutation(places)[: rng.integers(5)]:
        patch = np.zeros((SIZE, SIZE), np.uint8)
        axes = tuple(rng.integers(8, 90, 2).tolist())
        cv2.ellipse(patch, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, 1, -1)
        side, inside = rng.integers(2), patch > 0
        (paint, backdrop)[side][inside] = originals[1 - side][inside] * rng.choice([0.85, 1, 1])


def _add_thin_parts(body: Array, outline: Array, rng: np.random.Generator) -> None:
    """Opaque rods and dots, and slits and holes."""
    for _ in range(rng.integers(2, 12)):
        value, width = int(rng.choice([255, 255, 0])), int(rng.choice([3, 4, 6, 9, 14, 24]))
        start = outline[rng.integers(_CORNERS)]
        end = start + rng.normal(0, 55, 2)
        ends = _points(np.array([end if rng.random() < 0.3 else start, end])).tolist()
        cv2.line(body, ends[0], ends[1], value, width)


def _strands(
    outline: Array, is_soft: Array, paint: Array, length: float, rng: np.random.Generator
) -> Array:
    """A premultiplied RGBA layer of curved strands, which grow in tufts from near the outline."""
    density = np.exp(rng.uniform(-2, 0) if rng.random() < 0.25 else rng.uniform(0.3, 2.9))
    count, tufts = int(is_soft.sum() * density), rng.integers(15, 120)
    tuft_places = rng.choice(np.flatnonzero(is_soft), tufts)
    tuft = rng.integers(tufts, size=count)
    places = (tuft_places[tuft] + rng.normal(0, rng.uniform(1, 10), count)).astype(int) % _CORNERS
    along = np.roll(outline, -6, axis=0) - np.roll(outline, 6, axis=0)
    outward = np.arctan2(-along[places, 0], along[places, 1])
    sunk = rng.exponential(length / 4, (count, 1)) * np.stack([np.cos(outward), np.sin(outward)], 1)
    roots = outline[places] - sunk

    def by_tuft(between: float, within: float) -> Array:
        return rng.normal(0, between, tufts)[tuft] + rng.normal(0, within, count)

    unruly = rng.uniform(0.05, 0.45)
    headings = outward + rng.uniform(-1.1, 1.1) + by_tuft(0.3, unruly)
    bends = by_tuft(rng.uniform(0.1, 1.2), 2 * unruly)[:, None] * np.linspace(0, 1, 9)
    angles = headings[:, None] + bends + rng.normal(0, unruly / 3, bends.shape).cumsum(axis=1)
    paces = (length * 0.75 * np.exp(by_tuft(0.25, 0.3)) / 8)[:, None, None]
    paths = roots[:, None] + (paces * np.stack([np.cos(angles), np.sin(angles)], 2)).cumsum(1) - 1
    x, y = roots.clip(0, SIZE - 1).astype(int).T
    colours = _blurred(paint, 3)[y, x]
    if rng.random() < 0.25:
        colours += rng.uniform(0.3, 1) * (rng.random(3) * rng.random() - colours)
    variety = rng.choice([0, 0.4, 1, 1])
    colours *= np.exp(variety * by_tuft(0.08, rng.uniform(0.1, 0.3)))[:, None]
    # Tips catch more light than roots, or less.
    tips = colours + variety * (colours * rng.uniform(-0.15, 0.4) + rng.uniform(0, 0.06))
    drawing = np.zeros((SIZE * _ZOOM, SIZE * _ZOOM, 4), np.uint8)
    thickest = int(rng.choice([2, 4, 7] if count < 200 else [1, 1, 2, 3, 5]))
    for path, root, tip in zip(_points(paths), 255 * colours, 255 * tips, strict=True):
        width = int(rng.integers(thickest // 2, thickest) + 1)
        cv2.polylines(drawing, [path[:5]], False, (*root.tolist(), 255), width)
        cv2.polylines(drawing, [path[4:]], False, (*tip.tolist(), 255), max(width - 1, 1))
    return _shrunk(drawing)


def _photograph(layer: Array, backdrop: Array, rng: np.random.Generator) -> Array:
    """Paste the layer on the backdrop, with a camera's faults."""
    alpha = layer[..., 3:]
    colours = (layer[..., :3] / np.maximum(alpha, 1e-4)).clip(0, 1)
    gamma = np.float32(rng.choice([1, 1, 2.2]))
    mixed = (alpha * colours**gamma + (1 - alpha) * backdrop**gamma).clip(0, 1) ** (1 / gamma)
    if rng.random() < 0.1:
        mixed = mixed.mean(axis=2, keepdims=True)
    noise = rng.choice([0, 0.003, 0.006, 0.01, 0.025]) * rng.standard_normal(
        mixed.shape, np.float32
    )
    image = np.rint(255 * (mixed * rng.choice([1, 1, 0.8, 0.5]) + noise).clip(0, 1)).astype(
        np.uint8
    )
    image = np.broadcast_to(image, (SIZE, SIZE, 3)).copy()
    if rng.random() < 0.3:
        _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.integers(80, 97)])
        image = cv2.imdecode(packed, cv2.IMREAD_COLOR)
    return image


def plant(photos: Sequence[Array], rng: np.random.Generator) -> Composite:
    """Leaves on stalks over a solid base, with the backdrop showing between them.

    It may run out of the picture, as in a close-up.
    """
    backdrop, paint = _texture(photos, rng, plain=0.15), _texture(photos, rng, plain=0.8)
    drawing = np.zeros((SIZE * _ZOOM, SIZE * _ZOOM, 4), np.uint8)
    foot = SIZE * np.array([rng.uniform(0.35, 0.7), rng.uniform(0.6, 0.8)])
    leaf, leaf_length = rng.uniform(30, 200, 3), rng.uniform(8, 30)
    for _ in range(rng.integers(8, 45)):
        heading = rng.normal(-np.pi / 2, 0.8) + rng.normal(0, 0.15, 12).cumsum()
        paces = rng.uniform(5, 18) * np.stack([np.cos(heading), np.sin(heading)], axis=1)
        stalk = foot + rng.normal(0, 6, 2) + paces.cumsum(axis=0)
        cv2.polylines(drawing, [_points(stalk)], False, (*(leaf / 2), 255), int(rng.integers(3, 9)))
        for joint in rng.integers(3, 12, rng.integers(3, 12)):
            turn, length = heading[joint] + rng.normal(0, 0.7), leaf_length * rng.uniform(0.6, 1.2)
            centre = _points(stalk[joint] + length * np.array([np.cos(turn), np.sin(turn)]))
            axes = _points(np.array([length, rng.uniform(2, 5)]))
            colour = *(leaf * np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.06, 3))), 255
            cv2.ellipse(
                drawing, centre.tolist(), axes.tolist(), np.degrees(turn), 0, 360, colour, -1
            )
    base = np.zeros(drawing.shape[:2], np.uint8)
    corners = foot + rng.uniform(30, 70) * np.array([(-1, 0), (1, 0), (0.7, 1.8), (-0.7, 1.8)])
    cv2.fillPoly(base, [_points(corners)], 255)
    solid, leaves = _shrunk(base), _shrunk(drawing)
    layer = leaves + (1 - leaves[..., 3:]) * np.dstack([paint * solid[..., None], solid])
    layer = _blurred(layer, rng.choice([0.3, 0.5, 0.7]))
    alpha, contrast = layer[..., 3].clip(0, 1), np.ones_like(solid)
    return Composite(_photograph(layer, backdrop, rng), alpha, alpha, 0 * solid, contrast)
