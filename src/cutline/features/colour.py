"""Colour spaces. Only true RGB is converted; other bands are scaled to run from 0 to 100."""

import numpy as np

from cutline.core.image import Image
from cutline.core.scaling import TOP
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.threads import over_rows

_XYZ_FROM_RGB = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_WHITE = _XYZ_FROM_RGB.sum(axis=1)
# Scaled so that white is (1, 1, 1), which leaves greys with no chroma.
_TO_X, _TO_Y, _TO_Z = map(tuple, (_XYZ_FROM_RGB / _WHITE[:, None]).astype(np.float32))
_WHITE_U, _WHITE_V = np.array([4, 9]) * _WHITE[:2] / (_WHITE @ [1, 15, 3])
_ROOT_STEPS = 4096
# A photo that spans fewer Lab units than the first is stretched, by at most the second.
_LEAST_SPAN, _MOST_STRETCH = 40.0, 20.0


def _linear_light_table() -> Array:
    value = np.arange(TOP + 1) / TOP
    linear = np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)
    return linear.astype(np.float32)


def _cube_root_table() -> Array:
    value = np.arange(_ROOT_STEPS + 2) / _ROOT_STEPS
    root = np.where(value > (6 / 29) ** 3, np.cbrt(value), value * 841 / 108 + 4 / 29)
    return root.astype(np.float32)


_LINEAR_LIGHT = _linear_light_table()
_CUBE_ROOT = _cube_root_table()


def lab(image: Image) -> Array:
    """float32 (H, W, C): CIE L*a*b* (D65) for RGB, and each band from 0 to 100 otherwise."""
    return _convert(image, to_luv=False)


def luv(image: Image) -> Array:
    """float32 (H, W, C): CIE L*u*v* (D65) for RGB, and each band from 0 to 100 otherwise."""
    return _convert(image, to_luv=True)


def unit_bands(image: Image) -> Array:
    """float32 (H, W, C): the stored bands, RGB included, from 0 to 1."""
    return image.scaled * np.float32(1 / TOP)


def _convert(image: Image, to_luv: bool) -> Array:
    if image.white is None:
        return image.scaled * np.float32(100 / TOP)
    out = np.empty(image.scaled.shape, np.float32)
    over_rows(_convert_rows, len(out), image.scaled, _LINEAR_LIGHT, _CUBE_ROOT, to_luv, out)
    return out


@jit(inline=True)
def _mix(weights: tuple[float, ...], red: float, green: float, blue: float) -> float:
    """One row of the RGB to XYZ matrix, written so that a grey comes out exactly unchanged."""
    return green + weights[0] * (red - green) + weights[2] * (blue - green)


@jit(inline=True)
def _root(table: Array, value: float) -> float:
    """Lab's cube root of a value from 0 to 1, interpolated in a table."""
    position = value * np.float32(_ROOT_STEPS)
    step = np.uint32(position)
    return table[step] + (position - np.float32(step)) * (table[step + np.uint32(1)] - table[step])


@jit
def _convert_rows(
    start: int, stop: int, scaled: Array, linear: Array, roots: Array, to_luv: bool, out: Array
) -> None:
    for row in range(start, stop):
        source, target = scaled[row], out[row]
        for column in range(len(source)):
            red, green = linear[source[column, 0]], linear[source[column, 1]]
            blue = linear[source[column, 2]]
            x = _mix(_TO_X, red, green, blue)
            y = _mix(_TO_Y, red, green, blue)
            z = _mix(_TO_Z, red, green, blue)
            root_y = _root(roots, y)
            lightness = np.float32(116) * root_y - np.float32(16)
            target[column, 0] = lightness
            if to_luv:
                scale = 1 / max(_WHITE[0] * x + 15 * _WHITE[1] * y + 3 * _WHITE[2] * z, 1e-12)
                target[column, 1] = 13 * lightness * (4 * _WHITE[0] * x * scale - _WHITE_U)
                target[column, 2] = 13 * lightness * (9 * _WHITE[1] * y * scale - _WHITE_V)
            else:
                target[column, 1] = np.float32(500) * (_root(roots, x) - root_y)
                target[column, 2] = np.float32(200) * (root_y - _root(roots, z))


def three_bands(image: Image) -> Image:
    """The image itself, or past three bands its three leading principal components."""
    if image.bands <= 3:
        return image
    sample = image.scaled[image.has_data]
    sample = sample[:: len(sample) // 100_000 + 1].astype(np.float64)
    sample -= sample.mean(axis=0)
    widest_first = np.linalg.eigh(sample.T @ sample)[1][:, ::-1]
    axes = widest_first[:, :3]
    signs = np.where(axes.sum(axis=0) < 0, -1, 1)
    components = image.scaled @ (axes * signs).astype(np.float32)
    inside = components[image.has_data]
    # One span for all three keeps their proportions, so noise in a weak one stays small.
    span = max(float(np.ptp(inside, axis=0).max()), 1.0)
    scaled = ((components - inside.min(axis=0)) * (TOP / span)).clip(0, TOP).astype(np.uint16)
    return Image.of_scaled(scaled * image.has_data[..., None], image.valid, rgb=False)


def hsv_cone(image: Image) -> Array:
    """Shi and Malik's (v, v s sin h, v s cos h) for RGB; other bands from 0 to 1."""
    bands = unit_bands(image)
    if image.white is None:
        return bands
    red, green, blue = np.moveaxis(bands, 2, 0)
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sixths = np.select(
        [value == red, value == green],
        [green - blue, blue - red + 2 * chroma],
        red - green + 4 * chroma,
    )
    hue = sixths / np.maximum(chroma, 1e-9) * np.float32(np.pi / 3)
    return np.dstack([value, chroma * np.sin(hue), chroma * np.cos(hue)])


def _with_contrast(colours: Array) -> Array:
    """Stretch a very faint picture, in which a model of photos would see no edge at all."""
    # For most photos, the lightness of a small part of the sample settles it.
    if np.ptp(colours[::12, ::12, 0]) >= _LEAST_SPAN:
        return colours
    sample = colours[::3, ::3].reshape(-1, 3).T.copy()
    low, high = sample.min(axis=1), sample.max(axis=1)
    if not 0 < (span := float((high - low).max())) < _LEAST_SPAN:
        return colours
    stretch = np.float32(min(_LEAST_SPAN / span, _MOST_STRETCH))
    return ((colours - (low + high) / 2) * stretch).clip(-50, 50) + np.array([50, 0, 0], np.float32)


def photo_colours(image: Image) -> Array:
    """float32 (H, W, 3): any bands as the Lab of a photo, for models that were fitted on photos.

    One band is a grey photo, and two or three are shown as false colour. Of more, the leading
    principal component is the lightness and the next two are the chroma.
    """
    if image.white is not None:
        return _with_contrast(lab(image))
    if image.bands in (2, 3):
        return lab(Image.of_scaled(image.scaled[..., [0, 1, 2 % image.bands]], None, rgb=True))
    colours = np.zeros((*image.shape, 3), np.float32)
    colours[..., : image.bands] = lab(three_bands(image))
    if image.bands > 3:
        colours[..., 1:] -= colours[image.has_data][:, 1:].mean(axis=0)
    return colours
