"""Draw crowds of objects, with the faulty masks that a pixel classifier would make of them.

The scenes imitate fluorescent nuclei, stained tissue, blurred optical sections and plain particles.
They are drawn at twice the splitting network's resolution, with objects brighter than the ground.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cutline.objects.unet.inputs import DIAMETER, network_inputs

CELLS = 80
_FINE = 2
_SIDE = CELLS * _FINE
_KINDS = {"tissue": 0.42, "fluorescent": 0.2, "section": 0.2, "particles": 0.14, "paving": 0.04}
# Neighbours and the scene's edge cut objects down, so they are drawn a little larger.
_RADIUS = 1.08 * DIAMETER * _FINE / 2


@dataclass
class Body:
    """`radius` is 0 at its centre and 1 on its outline, within `window`."""

    window: tuple[slice, slice]
    radius: np.ndarray
    half_width: float


def scene(rng: np.random.Generator) -> tuple[str, np.ndarray, np.ndarray]:
    """The kind of scene, its objects' labels, and its grey picture."""
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    if kind == "section":
        labels, picture = _section(rng)
    elif kind == "paving":
        labels, picture = _paving(rng)
    else:
        labels, bodies = _crowd(rng, kind)
        picture = _picture(rng, kind, labels, bodies)
    return kind, labels, _photographed(rng, kind, picture)


def example(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The network's (3, H, W) inputs, and its (5, H, W) targets."""
    rng = np.random.default_rng(seed)
    kind, labels, picture = scene(rng)
    exact = rng.random() < {"particles": 0.85, "paving": 0.5}.get(kind, 0.04)
    mask = labels > 0 if exact else _faulty_mask(rng, kind, picture, labels)
    if rng.random() < 0.12:
        # Objects of another class look much the same, and only the mask tells them apart.
        others = np.r_[False, rng.random(labels.max()) < rng.uniform(0.1, 0.5)][labels]
        mask &= ~ndimage.binary_dilation(others, iterations=2, mask=others | (labels == 0))
    covered = np.bincount(labels.ravel(), mask.ravel()) / np.maximum(np.bincount(labels.ravel()), 1)
    labels[covered[labels] < (0.08 if kind == "tissue" else 0.02)] = 0

    if exact and rng.random() < 0.5:
        picture = picture * rng.choice([0, 0, -1]) + rng.choice([0, 0.5]) * _noise(rng, 1.5)
    data = np.ones_like(mask)
    if rng.random() < 0.08:
        data = _noise(rng, 40) < 0.8
        labels, mask = labels * data, mask & data
    shade = picture * np.exp(rng.normal(0, 0.45)) * data
    inputs = network_inputs(_cells(mask), _cells(shade), _cells(data))
    return np.moveaxis(inputs, 2, 0), _targets(labels)


def _cells(values: np.ndarray) -> np.ndarray:
    taps = np.array([1, 3, 3, 1], np.float32) / 8
    rows = ndimage.correlate1d(values.astype(np.float32), taps, 0, origin=-1)[::_FINE]
    return ndimage.correlate1d(rows, taps, 1, origin=-1)[:, ::_FINE]


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _noise(rng: np.random.Generator, grain: float, stretch: float = 1.0) -> np.ndarray:
    """Smooth noise of unit spread, whose grain is longer by `stretch` in some direction."""
    down = np.fft.fftfreq(_SIDE).astype(np.float32)[:, None]
    across = np.fft.rfftfreq(_SIDE).astype(np.float32)
    angle = rng.uniform(0, np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    squared = ((down * cos + across * sin) * stretch) ** 2 + (across * cos - down * sin) ** 2
    gains = np.exp(-np.minimum(2 * (np.pi * grain) ** 2 * squared, 30))
    gains[0, 0] = 0
    waves = rng.standard_normal((*gains.shape, 2), np.float32).view(np.complex64)[..., 0]
    field = np.fft.irfft2(waves * gains)
    return field / field.std()


def _crowd(rng: np.random.Generator, kind: str) -> tuple[np.ndarray, list[Body]]:
    typical = _RADIUS * np.exp(rng.normal(0, 0.2))
    variety = rng.uniform(0.12, 0.38) if kind == "tissue" else rng.uniform(0.05, 0.3)
    if kind == "particles" and rng.random() < 0.3:
        variety = 0.6
    slimness = rng.uniform(0.1, 0.6)
    if kind == "particles":
        slimness = rng.choice([0, 0.2, 0.6, 1.1])
    wobble = _between(rng, 0.015, 0.09) * (kind != "particles" or rng.random() < 0.5)
    cornered = kind == "particles" and rng.random() < 0.3
    heading, disorder = rng.uniform(0, np.pi), rng.choice([0.3, 3, 3])
    overlap = rng.uniform(0.02, 0.3 if kind == "particles" else 0.22)
    clinging, stacked = rng.uniform(0, 0.8), rng.random() < 0.35
    fill = rng.uniform(0.08, 0.6)

    labels, nearest = np.zeros((_SIDE, _SIDE), np.int32), np.full((_SIDE, _SIDE), np.inf)
    bodies, placed, filled = [], [], 0
    for _ in range(160):
        size = typical * np.exp(rng.normal(0, variety))
        aspect = np.exp(min(abs(rng.normal(0.6 * slimness, 0.7 * slimness)), 1.8))
        if not bodies and rng.random() < (0.3 if kind == "particles" else 0.06):
            size = typical * rng.uniform(1.8, 5)
            aspect = rng.choice([aspect, rng.uniform(4, 20)], p=[0.75, 0.25])
        centre = rng.uniform(-6, _SIDE + 6, 2)
        if placed and rng.random() < clinging:
            other, other_size = placed[rng.integers(len(placed))]
            turn, apart = rng.uniform(0, 2 * np.pi), (size + other_size) * rng.uniform(0.65, 1.05)
            centre = other + apart * np.array([np.sin(turn), np.cos(turn)])
        if labels[tuple(centre.astype(int).clip(0, _SIDE - 1))]:
            continue
        angle = rng.normal(heading, disorder)
        lobed = kind == "fluorescent" and rng.random() < 0.12
        body = _body(rng, centre, size, aspect, angle, 0.13 if lobed else wobble, cornered)
        inside = body.radius < 1
        under = labels[body.window][inside]
        if len(under) < 16 or np.mean(under > 0) > overlap:
            continue
        if (nearest[body.window][inside] < 0.45).any():
            continue
        won = inside if stacked else inside & (body.radius < nearest[body.window])
        bodies.append(body)
        placed.append((centre, size))
        labels[body.window][won], nearest[body.window][won] = len(bodies), body.radius[won]
        filled += np.sum(under == 0)
        if filled > fill * _SIDE**2 and len(bodies) > 3:
            break
    return labels, bodies


def _body(
    rng: np.random.Generator,
    centre: np.ndarray,
    size: float,
    aspect: float,
    angle: float,
    wobble: float,
    cornered: bool,
) -> Body:
    long, short = size * aspect**0.5, max(size / aspect**0.5, 2.5)
    rows, columns = (
        slice(*np.clip([int(at - 1.45 * long - 3), int(at + 1.45 * long + 4)], 0, _SIDE))
        for at in centre
    )
    y, x = np.ogrid[rows, columns]
    y, x = y - centre[0], x - centre[1]
    along = ((x * np.cos(angle) + y * np.sin(angle)) / long).astype(np.float32)
    across = ((y * np.cos(angle) - x * np.sin(angle)) / short).astype(np.float32)
    across += rng.normal(0, 2.5 * wobble) * (np.minimum(along**2, 1.5) - 0.3)
    radius = np.maximum(abs(along), abs(across)) * 1.13 if cornered else np.hypot(along, across)
    turn = np.arctan2(across, along)
    waves = sum(
        rng.normal(0, wobble * 2.5 / order) * np.cos(order * turn + rng.uniform(0, 7))
        for order in (3, 4, 5, 7)
    )
    return Body((rows, columns), radius * np.exp(waves), short)


def _picture(
    rng: np.random.Generator, kind: str, labels: np.ndarray, bodies: list[Body]
) -> np.ndarray:
    ground = _ground(rng, kind, labels)
    coarse = _noise(rng, _between(rng, 1.5, 3.5))
    grain = 0.75 * _noise(rng, _between(rng, 0.5, 1.5)) + rng.uniform(0.2, 0.8) * coarse
    spots = np.clip(_noise(rng, _between(rng, 1.0, 2.5)) - rng.uniform(1, 1.8), 0, 0.7)
    plain = kind == "particles"
    texture = rng.uniform(0, 0.08) if plain else _between(rng, 0.05, 0.3)
    spotted = 0 if plain else rng.choice([0, rng.uniform(-0.9, 0), rng.uniform(0, 1.3)])
    unevenness = rng.uniform(0.05, 0.4) * (kind != "particles" or rng.random() < 0.5)
    hollow_share = (
        rng.choice([0, 0.2, 0.5, 0.9]) if kind == "tissue" else rng.choice([0, 0, 0, 0.3])
    )
    dome = rng.uniform(0, 0.45) * (rng.random() < 0.7)
    seam, adding = rng.choice([0, rng.uniform(0, 0.5)]), rng.choice([0, rng.uniform(0, 0.8)])
    softness = _between(rng, 0.8, 3) if kind == "tissue" else _between(rng, 0.4, 2.2)

    picture, weights, layers = np.zeros((3, _SIDE, _SIDE), np.float32)
    for number, body in enumerate(bodies, 1):
        window, radius = body.window, body.radius
        depth = (1 - radius) * body.half_width
        value = (1 - dome * np.minimum(radius, 1) ** 2) * (1 - seam * np.exp(-abs(depth) / 1.5))
        own_texture = texture * rng.uniform(0.5, 1.5)
        if rng.random() < hollow_share * min(body.half_width / 14, 1) and not plain:
            # Open chromatin: a pale inside, within a membrane that is broken here and there.
            membrane = np.exp(-(((depth - 1.2) / rng.uniform(1.2, 3)) ** 2))
            inside = rng.uniform(0.15, 0.75)
            value = inside + (rng.uniform(0.7, 1) - inside) * membrane * (1 + 0.35 * coarse[window])
            value += spots[window] * rng.uniform(0, 1.2)
        value = value + own_texture * grain[window] + spotted * spots[window]
        value *= np.exp(rng.normal(0, unevenness * (1.4 if kind == "fluorescent" else 0.8)))
        cover = np.clip(0.5 + depth / (2 * softness * rng.uniform(0.7, 1.5)), 0, 1)
        weight = cover * np.where(labels[window] == number, 1, 0.03)
        picture[window] += weight * value
        weights[window] += weight
        layers[window] += cover
    cover = np.minimum(layers, 1)
    picture *= cover / np.maximum(weights, 1e-6) * (1 + adding * (layers - cover))
    return picture + ground * (1 - cover * rng.uniform(0.3, 1))


def _section(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A plane through a packed volume, seen from above or from the side. Blur is worst in depth."""
    typical, variety = 1.12 * _RADIUS * np.exp(rng.normal(0, 0.17)), rng.uniform(0.05, 0.25)
    apart, wobble = rng.uniform(0.75, 1.0), _between(rng, 0.02, 0.08)
    dome, unevenness = rng.uniform(0, 0.7), rng.uniform(0.05, 0.3)
    across_blur = _between(rng, 0.8, 3)
    depth_blur, from_side = min(across_blur * _between(rng, 1.3, 4), 7), rng.random() < 0.6
    offsets = np.linspace(-1.6, 1.6, 5)[:, None, None]
    depths = offsets * (across_blur if from_side else depth_blur)

    layers, nearest = np.zeros((5, _SIDE, _SIDE)), np.ones((5, _SIDE, _SIDE))
    labels, placed = np.zeros((_SIDE, _SIDE), np.int32), np.empty((0, 4))
    for _ in range(int(_between(rng, 50, 700))):
        size = typical * np.exp(rng.normal(0, variety))
        centre = np.r_[rng.uniform(-8, _SIDE + 8, 2), rng.uniform(-1.5, 1.5) * typical]
        if (np.linalg.norm(placed[:, :3] - centre, axis=1) < apart * (placed[:, 3] + size)).any():
            continue
        placed = np.vstack([placed, [*centre, size]])
        body = _body(rng, centre[:2], size, _between(rng, 1, 1.5), rng.uniform(0, 7), wobble, False)
        radius, block = np.hypot(body.radius, (depths - centre[2]) / size), np.s_[:, *body.window]
        won = radius < nearest[block]
        nearest[block][won] = radius[won]
        layers[block][won] = (1 - dome * radius[won] ** 2) * np.exp(rng.normal(0, unevenness))
        labels[body.window][won[2]] = len(placed)
    weights = np.exp(-(offsets**2) / 2)
    picture = (layers * weights).sum(axis=0) / weights.sum() / (1 - dome / 2)
    picture *= 1 + _noise(rng, _between(rng, 1, 3)) * rng.uniform(0, 0.2)
    blur = depth_blur if from_side else across_blur, across_blur
    haze = (ndimage.gaussian_filter(picture, 9) + 0.2 * _noise(rng, 9)) * rng.uniform(0, 0.6)
    return labels, ndimage.gaussian_filter(picture, blur) + haze


def _paving(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Cells or grains that fill the plane, with thin walls between them."""
    seeds = _crowd(rng, "fluorescent")[0]
    far, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    labels = seeds[tuple(nearest)] * (far < rng.uniform(4, 14))
    width = rng.integers(2, 5)
    walls = ndimage.maximum_filter(labels, width) != ndimage.minimum_filter(labels, width)
    values = np.r_[0, np.exp(rng.normal(0, rng.uniform(0, 0.2), labels.max()))][labels]
    picture = values * (1 - walls * rng.uniform(0.6, 1.3) * (1 + 0.3 * _noise(rng, 4)))
    return labels * ~walls, picture + _noise(rng, 1.5) * rng.uniform(0, 0.15)


def _ground(rng: np.random.Generator, kind: str, labels: np.ndarray) -> np.ndarray:
    ground = _noise(rng, 30) * rng.uniform(0, 0.12)
    if kind == "particles":
        return ground * rng.integers(2)
    if kind == "tissue":
        clutter = _noise(rng, _between(rng, 0.7, 1.6)) * rng.uniform(0.3, 1)
        clutter += _noise(rng, _between(rng, 2, 4)) * rng.uniform(0.3, 1)
        clutter += _noise(rng, _between(rng, 5, 12)) * rng.uniform(0.2, 1)
        clutter += _noise(rng, _between(rng, 1, 3), rng.uniform(2, 7)) * rng.uniform(0, 1.3)
        strands = _noise(rng, _between(rng, 2.5, 7), rng.uniform(1, 3))
        walls = np.exp(-((strands / 0.35) ** 2)) * (1 + 0.6 * _noise(rng, 5))
        clutter += (walls - walls.mean()) * rng.uniform(-1.5, 3)
        ground += clutter * _between(rng, 0.05, 0.2)
        near = ndimage.gaussian_filter((labels > 0).astype(np.float32), _between(rng, 2, 8))
        ground += near * rng.uniform(-0.3, 0.7)
        ground += np.clip(_noise(rng, _between(rng, 4, 12)) - 0.7, 0, 0.6) * rng.uniform(0, 0.7)
        gaps = _noise(rng, _between(rng, 3, 14), rng.uniform(1, 3)) + 0.25 * clutter
        open_space = np.clip((-gaps - rng.uniform(0, 2.2)) * _between(rng, 0.6, 3), 0, 1)
        ground += open_space * (-rng.uniform(0.3, 1.1) - ground)
    # Objects out of the plane of focus, and specks of debris.
    ghosts = 16 if kind == "tissue" else 3
    for count, sizes, values, blur in (
        (rng.integers(ghosts + 1), (5, 17), (0.1, 0.6), _between(rng, 1.5, 5)),
        (rng.integers(16), (1, 4), (0.3, 1.3), 0.8),
    ):
        layer = np.zeros_like(ground)
        for _ in range(count):
            centre, size = rng.uniform(0, _SIDE, 2), rng.uniform(*sizes)
            body = _body(rng, centre, size, _between(rng, 1, 3), rng.uniform(0, 7), 0.2, False)
            layer[body.window] = np.maximum(
                layer[body.window], (body.radius < 1) * rng.uniform(*values)
            )
        ground += ndimage.gaussian_filter(layer, blur)
    return ground


def _photographed(rng: np.random.Generator, kind: str, picture: np.ndarray) -> np.ndarray:
    if kind == "fluorescent":
        picture += ndimage.gaussian_filter(picture, _between(rng, 4, 12)) * rng.uniform(0, 0.7)
    blur = np.full(2, _between(rng, 0.3, 1.5))
    if kind != "section" and rng.random() < 0.15:
        # A stack seen from the side is sharp along one axis only.
        blur[0] = min(blur[0] * _between(rng, 1, 3), 6)
    picture = ndimage.gaussian_filter(picture, blur)
    if kind == "tissue":
        # Transmitted light saturates as the stain grows denser.
        density = rng.uniform(0.05, 1.0)
        picture = np.expm1(-density * picture) / np.expm1(-density)
    elif rng.random() < 0.15:
        picture = np.minimum(picture, rng.uniform(0.8, 1.3))
    noise = _between(rng, 0.02, 0.22) if kind == "section" else _between(rng, 0.005, 0.08)
    return picture + noise * _noise(rng, rng.uniform(0.3, 0.9))


def _faulty_mask(
    rng: np.random.Generator, kind: str, picture: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """A threshold of the picture, by a classifier that knows a little more, and errs in patches."""
    truth = labels > 0
    if not truth.any():
        return truth
    score = picture - ndimage.gaussian_filter(picture, 16) * rng.uniform(0, 0.7)
    low, high = np.median(score[~truth]) if not truth.all() else 0, np.median(score[truth])
    score = (score - low) / max(high - low, 0.1)
    insight = rng.uniform(0, 0.6 if kind == "fluorescent" else 0.3) * (rng.random() < 0.75)
    score = ndimage.gaussian_filter(score + insight * (truth - score), _between(rng, 0.7, 3.5))
    errors = _between(rng, 0.04, 0.16) if kind == "tissue" else _between(rng, 0.01, 0.1)
    score += errors * (_noise(rng, _between(rng, 2, 6)) + _noise(rng, 14))
    if kind == "section" and rng.random() < 0.5:
        # Each slice was classified alone, so from the side the mask has streaks.
        score += rng.uniform(0, 0.15) * _noise(rng, 1.0)[:, :1] * (1 + _noise(rng, 8))
    levels = {"fluorescent": (0.12, 0.6), "section": (0.2, 1.0)}.get(kind, (0.25, 0.8))
    return score > rng.uniform(*levels)


def _targets(labels: np.ndarray) -> np.ndarray:
    """Objects, their cores, the way to their middles down and across, and each cell's weight."""
    targets = np.zeros((5, _SIDE, _SIDE), np.float32)
    targets[0], targets[4] = labels > 0, 1
    for number, window in enumerate(ndimage.find_objects(labels), 1):
        if window is None:
            continue
        window = tuple(slice(max(part.start - 1, 0), part.stop + 1) for part in window)
        inside = labels[window] == number
        depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(inside), 1.0)
        deepest = depth.max()
        middle = depth >= min(0.85 * deepest, 7 * _FINE)
        to_middle = ndimage.distance_transform_edt(~middle, None, False, True)
        to_middle = to_middle - np.indices(inside.shape)
        flow = to_middle / np.sqrt((to_middle**2).sum(axis=0) + (1.5 * _FINE) ** 2)
        own = targets[:, window[0], window[1]]
        own[1, inside] = depth[inside] > min(0.42 * deepest, 4 * _FINE)
        own[2:4, inside] = flow[:, inside]
        # Small objects count as much as large ones in the end.
        own[4, inside] = np.clip((DIAMETER * _FINE) / np.sqrt(inside.sum()), 0.6, 2.5)
    highest = ndimage.maximum_filter(labels, 7)
    lowest = ndimage.minimum_filter(np.where(labels > 0, labels, labels.max() + 1), 7)
    targets[4] *= 1 + 1.5 * (lowest < highest)
    return targets.reshape(5, CELLS, _FINE, CELLS, _FINE).mean(axis=(2, 4))
