"""Alpha from a trimap or from a mask: a guess on a coarse grid, then a solve at full size."""

import numpy as np
from scipy import ndimage

from cutline.core.image import Image
from cutline.core.matte import Matte, clear
from cutline.core.scaling import TOP
from cutline.core.windows import Window, widened
from cutline.kernels.arrays import Array
from cutline.methods.matting.band import find_band
from cutline.methods.matting.colours import three_channels
from cutline.methods.matting.evidence import REACH, Evidence
from cutline.methods.matting.foreground import remove_backdrop
from cutline.methods.matting.grid import CellMeans, interpolated, repeated, step_for
from cutline.methods.matting.sampling import Sources
from cutline.methods.matting.solving import Guess, bounds, solve, solve_by_tiles
from cutline.methods.matting.trimaps import BACKDROP, NO_DATA, OBJECT, UNKNOWN

# See `Guess`. These were chosen on the drawn scenes of `benchmarks/composites.py`.
_TRIMAP_TRUST = 20.0
_MASK_TRUST = 20.0
_MASK_VOTE_WEIGHT = 1e-3
_MASK_WEIGHT = 0.02
# The network's alpha is a close start, so a finer solve gains nothing.
_MASK_TOLERANCE = 1.5e-3
# The mask's weight rises by this where the network agrees with it.
_AGREED_WEIGHT = 1.5
# This blur, in pixels, takes the steps out of the mask's outline.
_MASK_BLUR = 0.9
# The backdrop's grain is measured within this many cells of the mask.
_GRAIN_CELLS = 16


def matte_from_trimap(image: Image, on_object: Array, on_backdrop: Array) -> Matte:
    """The two masks lie on data, and each holds a pixel unless nothing is unknown."""
    unknown = image.has_data & ~(on_object | on_backdrop)
    if not unknown.any():
        return _matte(image, on_object)
    window, step = _surroundings(unknown)
    if not (on_object[window].any() and on_backdrop[window].any()):
        window, step = _surroundings(image.has_data)
    trimap = np.full(unknown[window].shape, NO_DATA, np.uint8)
    for chosen, value in ((unknown, UNKNOWN), (on_object, OBJECT), (on_backdrop, BACKDROP)):
        trimap[chosen[window]] = value
    colours = three_channels(image.scaled[window], on_object[window], on_backdrop[window])
    return _matte(image, on_object, window, _alpha_from_trimap(colours, trimap, step))


def matte_from_mask(image: Image, on_object: Array) -> Matte:
    """The mask lies on data."""
    if not on_object.any():
        return _matte(image, on_object)
    window, step = _surroundings(on_object)
    inside, outside = on_object[window], image.has_data[window] & ~on_object[window]
    if not outside.any():
        return _matte(image, on_object)
    colours = three_channels(image.scaled[window], inside, outside)
    return _matte(image, on_object, window, _alpha_from_mask(colours, inside, outside, step))


def _surroundings(chosen: Array) -> tuple[Window, int]:
    """The window in which alpha is worked out, and the side of its cells."""
    tight = bounds(chosen)
    step = step_for(tight)
    return widened(tight, REACH * step, chosen.shape)[0], step


def _alpha_from_trimap(colours: Array, trimap: Array, step: int) -> Array:
    data = CellMeans.of(colours, trimap != NO_DATA, step)
    objects, backdrops = (
        CellMeans.of(colours, trimap == side, step) for side in (OBJECT, BACKDROP)
    )
    sides = (
        Sources.of(objects.counts > 0, objects.colours),
        Sources.of(backdrops.counts > 0, backdrops.colours),
    )
    is_pure = [data.counts == 0, objects.counts == data.counts, backdrops.counts == data.counts]
    cells = np.select(is_pure, [NO_DATA, OBJECT, BACKDROP], UNKNOWN)
    coarse = solve(data.colours, cells, sides, Guess())

    def guess_in(window: Window) -> Guess:
        return Guess(interpolated(coarse, step, window), _TRIMAP_TRUST)

    return solve_by_tiles(colours, trimap, sides, guess_in, step)


def _alpha_from_mask(colours: Array, inside: Array, outside: Array, step: int) -> Array:
    evidence = Evidence.of(colours, inside, outside, step)
    band = find_band(evidence)
    trimap = repeated(band.trimap, step, inside.shape)
    trimap[~(inside | outside)] = NO_DATA

    grain = _grain(colours, evidence, band.trimap, step)

    def guess_in(window: Window) -> Guess:
        alpha, coverage, agreement = (
            interpolated(cells, step, window)
            for cells in (band.alpha, evidence.coverage, band.agreement)
        )
        # Where the mask is right, it has detail that is finer than the cells.
        mask = ndimage.gaussian_filter(inside[window], _MASK_BLUR, output=np.float32, radius=2)
        detailed = (alpha + agreement * (mask - coverage)).clip(0, 1)
        weight = _MASK_WEIGHT + _AGREED_WEIGHT * agreement
        return Guess(detailed, _MASK_TRUST, weight, _MASK_VOTE_WEIGHT, grain, _MASK_TOLERANCE)

    return solve_by_tiles(colours, trimap, band.sides, guess_in, step)


def _grain(colours: Array, evidence: Evidence, trimap: Array, step: int) -> float:
    """How far the backdrop's pixels near the object lie from their cells' colours, squared.

    Samples are cells, so a weave that is finer than they are would pass for a haze of the object.
    """
    is_near = evidence.sides[1].depth < _GRAIN_CELLS
    rows, columns = np.nonzero((trimap == BACKDROP) & is_near & evidence.has_data)
    if not len(rows):
        return 0.0
    corners = colours[rows * step, columns * step].T / TOP
    return float(np.median(np.square(corners - evidence.colours[:, rows, columns]).sum(axis=0)))


def _matte(
    image: Image, on_object: Array, window: Window | None = None, found: Array | None = None
) -> Matte:
    """The hard mask, with the alpha that was found in a window."""
    alpha = on_object.astype(np.float32)
    if window is not None:
        alpha[window] = found
    foreground = image.pixels.copy(order="C")
    if window is not None:
        remove_backdrop(foreground, image.has_data, alpha)
    clear(foreground, alpha == 0)
    return Matte(alpha, foreground)
