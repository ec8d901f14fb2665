"""Turn any number of bands into a brightness and a few components of chroma."""

import numpy as np

from cutline.classify.encoding import Conversion
from cutline.core.image import Image
from cutline.kernels.arrays import Array
from cutline.kernels.layers import dense

MOST_COMPONENTS = 16

# Up to this many bands are channels, and a brighter ground adds alike to each. More are a
# spectrum, whose grey is the scene's mean spectrum.
_MOST_CHANNELS = 8
_PAIRS = 20_000


def component_basis(image: Image) -> Array:
    """(bands, components) weights: the brightness, then the axes along which colours differ.

    These are the minimum noise fraction axes (Green et al. 1988): they are ranked by the image's
    variance over that between neighbouring pixels, so that noisy bands do not lead.
    """
    from scipy import linalg

    bands = image.bands
    if bands == 1:
        return np.ones((1, 1))
    colours, differences = _colours_and_differences(image)
    covariance, noise = (
        rows.T @ rows / len(rows) for rows in (colours - colours.mean(0), differences)
    )
    spreads = np.sqrt(np.diag(covariance))
    weights = np.ones(bands)
    if not image.rgb and spreads.any():
        # Bands may be in different units. An empty one is not blown up to the size of the others.
        weights = 1 / np.maximum(spreads, spreads.max() / 10)
    is_spectrum = bands > _MOST_CHANNELS and colours.mean(axis=0).any()
    chroma = linalg.null_space([colours.mean(axis=0) if is_spectrum else np.ones(bands)])
    ridge = np.eye(bands - 1) * (1e-6 * np.trace(covariance) / bands or 1.0)
    _, axes = linalg.eigh(chroma.T @ covariance @ chroma, chroma.T @ noise @ chroma + ridge)
    axes = chroma @ axes[:, ::-1][:, : MOST_COMPONENTS - 1]
    if bands == 3:
        # Two axes hold all the chroma, and at right angles they weigh all hues alike.
        axes = np.linalg.qr(axes).Q
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    axes *= np.sign(largest) / (np.linalg.norm(axes, axis=0) * np.sqrt(bands))
    return np.column_stack([weights / weights.sum(), axes])


def _colours_and_differences(image: Image) -> tuple[Array, Array]:
    """A sample of the pixels, and of their differences from the pixels that follow them."""
    count = int(np.count_nonzero(image.has_data))
    chosen = np.linspace(0, count - 1, min(_PAIRS, count)).astype(int)
    places = np.minimum([chosen, chosen + 1], count - 1)
    if image.valid is not None:
        places = np.flatnonzero(image.valid)[places]
    own, following = image.pixels[np.unravel_index(places, image.shape)].astype(float)
    return own, following - own


def project(colours: Array, basis: Array) -> Array:
    """float32 (components, count) from (count, bands)."""
    if basis.shape == (1, 1):
        return colours.T.astype(np.float32) * basis[0, 0]
    return np.ascontiguousarray(dense(colours, basis, np.zeros(basis.shape[1], np.float32)).T)


def component_planes(
    image: Image, window: tuple[slice, slice], conversion: Conversion, basis: Array
) -> Array:
    """float32 (components, rows, columns) on the model's scale, with 0 where there is no data."""
    values = conversion.reorder(image.pixels[window]).astype(np.float32)
    if image.valid is not None:
        values[~image.valid[window]] = 0
    if conversion.gain != 1:
        values *= np.float32(conversion.gain)
    return project(values.reshape(-1, image.bands), basis).reshape(-1, *values.shape[:2])
