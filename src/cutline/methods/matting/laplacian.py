"""Closed-form matting (Levin, Lischinski and Weiss 2008), solved on the unknown pixels alone.

In each 3 × 3 window, alpha should be a linear function a · I + b of the colour. What the best such
functions leave unexplained is a quadratic form in alpha, whose matrix L is the matting Laplacian.
L is never built: multiplying by it is fitting the functions and subtracting their values
(He, Sun and Tang 2010).

The kernels work on runs of eight pixels in a row, and skip the runs that touch no unknown pixel.
A run is named by the flat offset of its first pixel in a plane, which is the image with a frame.
"""

from typing import Any

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, load, splat, store, total
from cutline.methods.matting.trimaps import NO_DATA, UNKNOWN

# Added to the variance of the colours in a window, so that a flat one prefers a constant alpha.
_RIDGE = 3e-7
_MOST_STEPS = 100

# What is kept of a window: its mean colour, its covariance as the three lower entries and the
# inverse diagonal of its LDL factors, and 1 / 9 if it counts or 0 if it holds no-data.
_MEAN, _LOWER, _INVERSE, _SHARE, _FIELDS = (index * WIDTH for index in (0, 3, 6, 9, 10))


def smooth(
    colours: Array, trimap: Array, start: Array, targets: Array, weights: Array, tolerance: float
) -> Array:
    """Minimise alpha' L alpha + sum(weights * (alpha - targets)²) over the unknown pixels.

    colours: float32 (3, H, W). The rest are (H, W), and the weights are above 0.
    start: alpha on the known pixels, and the first guess on the others.
    tolerance: the solve ends when the next correction to a typical pixel is about this small.
    """
    height, width = trimap.shape
    shape = height + 6, width + -width % WIDTH + 2 * WIDTH
    inside = np.s_[..., 3 : 3 + height, WIDTH : WIDTH + width]

    def framed(values: Array, dtype: type = np.float32) -> Array:
        planes: Array = np.zeros((*values.shape[:-2], *shape), dtype)
        planes[inside] = values
        return planes

    unknown, has_data = framed(trimap == UNKNOWN, bool), framed(trimap != NO_DATA, bool)
    counted = _over_windows(has_data, np.logical_and) & _over_windows(unknown, np.logical_or)
    alpha, planes = framed(start), framed(colours)
    window_runs, runs = _runs(counted), _runs(unknown)
    windows = np.empty((len(window_runs), _FIELDS), np.float32)
    diagonal = np.zeros(shape, np.float32)
    _describe_windows(planes, counted.astype(np.float32), window_runs, _RIDGE, windows, diagonal)

    def in_runs(plane: Array) -> Array:
        return plane.reshape(-1, WIDTH)[runs // WIDTH].astype(np.float32, copy=False)

    pulls, is_free = in_runs(framed(weights)), in_runs(unknown)
    own_weights = in_runs(_over_windows(counted.view(np.uint8), np.add)) + pulls
    preconditioner = is_free / np.maximum(in_runs(diagonal) + pulls, np.float32(1e-6))
    system = planes, window_runs, windows, runs, own_weights
    enough = tolerance**2 * float(is_free.sum())
    right_side = pulls * in_runs(framed(targets))
    _conjugate_gradients(system, right_side, preconditioner, _MOST_STEPS, enough, alpha)
    return alpha[inside]


def _over_windows(plane: Array, combine: np.ufunc) -> Array:
    """Combine the nine values round each pixel; the outermost pixels get 0."""
    rows = combine(combine(plane[:-2], plane[1:-1]), plane[2:])
    out = np.zeros_like(plane)
    out[1:-1, 1:-1] = combine(combine(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
    return out


def _runs(chosen: Array) -> Array:
    # Eight booleans make one integer, which is 0 only if all are false.
    return np.flatnonzero(chosen.view(np.uint64)) * WIDTH


@jit
def _describe_windows(
    planes: Array, counted: Array, runs: Array, ridge: float, windows: Array, diagonal: Array
) -> None:
    """Fill `windows`, and add up the diagonal of L."""
    size, stride = counted.size, counted.shape[1]
    zero, one, ninth = splat(0.0), splat(1.0), splat(1 / 9)
    for run in range(len(runs)):
        centre, record = runs[run], run * _FIELDS
        for channel in range(3):
            mean = _window_sum(planes, channel * size + centre, stride) * ninth
            store(windows, record + _MEAN + channel * WIDTH, mean)
        rr = gg = bb = splat(9 * ridge)
        rg = rb = gb = zero
        for row in range(centre - stride, centre + 2 * stride, stride):
            for at in range(row - 1, row + 2):
                r, g, b = _centred(planes, at, windows, record)
                rr, gg, bb = rr + r * r, gg + g * g, bb + b * b
                rg, rb, gb = rg + r * g, rb + r * b, gb + g * b
        # Inverting the covariance outright would lose too much in float32.
        g_on_r, b_on_r = rg / rr, rb / rr
        gg, gb = gg - g_on_r * rg, gb - b_on_r * rg
        b_on_g = gb / gg
        bb = bb - b_on_r * rb - b_on_g * gb
        counts = load(counted, centre)
        store(windows, record + _LOWER, g_on_r)
        store(windows, record + _LOWER + WIDTH, b_on_r)
        store(windows, record + _LOWER + 2 * WIDTH, b_on_g)
        store(windows, record + _INVERSE, counts / rr)
        store(windows, record + _INVERSE + WIDTH, counts / gg)
        store(windows, record + _INVERSE + 2 * WIDTH, counts / bb)
        store(windows, record + _SHARE, counts * ninth)
        for row in range(centre - stride, centre + 2 * stride, stride):
            for at in range(row - 1, row + 2):
                r, g, b = _centred(planes, at, windows, record)
                by_r, by_g, by_b = _solved(r, g, b, windows, record)
                own = counts * (one - ninth) - (r * by_r + g * by_g + b * by_b)
                store(diagonal, at, load(diagonal, at) + own)


@jit(inline=True)
def _window_sum(plane: Array, centre: int, stride: int) -> Any:
    above, below = centre - stride, centre + stride
    sums = load(plane, above - 1) + load(plane, above) + load(plane, above + 1)
    sums += load(plane, centre - 1) + load(plane, centre) + load(plane, centre + 1)
    return sums + (load(plane, below - 1) + load(plane, below) + load(plane, below + 1))


@jit(inline=True)
def _centred(planes: Array, at: int, windows: Array, record: int) -> tuple[Any, Any, Any]:
    """A run's colours less the windows' means."""
    size, mean = planes.shape[1] * planes.shape[2], record + _MEAN
    return (
        load(planes, at) - load(windows, mean),
        load(planes, size + at) - load(windows, mean + WIDTH),
        load(planes, 2 * size + at) - load(windows, mean + 2 * WIDTH),
    )


@jit(inline=True)
def _solved(r: Any, g: Any, b: Any, windows: Array, record: int) -> tuple[Any, Any, Any]:
    """The inverse of the windows' covariance, times (r, g, b)."""
    lower, inverse = record + _LOWER, record + _INVERSE
    g_on_r, b_on_r = load(windows, lower), load(windows, lower + WIDTH)
    b_on_g = load(windows, lower + 2 * WIDTH)
    g = g - g_on_r * r
    b = (b - b_on_r * r - b_on_g * g) * load(windows, inverse + 2 * WIDTH)
    g = g * load(windows, inverse + WIDTH) - b_on_g * b
    return r * load(windows, inverse) - g_on_r * g - b_on_r * b, g, b


@jit
def _multiply(system: Any, values: Array, lines: Array, product: Array) -> None:
    """(L + weights) times a plane of values, by runs. `lines` is room for a and b, as 4 planes."""
    planes, window_runs, windows, runs, own_weights = system
    size, stride = values.size, values.shape[1]
    for run in range(len(window_runs)):
        centre, record = window_runs[run], run * _FIELDS
        with_r = with_g = with_b = sums = splat(0.0)
        for down in range(-1, 2):
            for across in range(-1, 2):
                at = centre + down * stride + across
                (r, g, b), value = _centred(planes, at, windows, record), load(values, at)
                with_r, with_g, with_b = with_r + r * value, with_g + g * value, with_b + b * value
                sums += value
        slopes = _solved(with_r, with_g, with_b, windows, record)
        offset = sums * load(windows, record + _SHARE)
        for channel in range(3):
            store(lines, channel * size + centre, slopes[channel])
            offset -= slopes[channel] * load(windows, record + _MEAN + channel * WIDTH)
        store(lines, 3 * size + centre, offset)
    for run in range(len(runs)):
        centre = runs[run]
        fitted = _window_sum(lines, 3 * size + centre, stride)
        for channel in range(3):
            at = channel * size + centre
            fitted += _window_sum(lines, at, stride) * load(planes, at)
        store(product, run * WIDTH, load(own_weights, run * WIDTH) * load(values, centre) - fitted)


@jit
def _conjugate_gradients(
    system: Any, residual: Array, preconditioner: Array, steps: int, enough: float, alpha: Array
) -> None:
    """Improve the plane `alpha`. `residual` comes in as the right-hand side.

    The preconditioner is 0 on the known pixels, so they never move.
    """
    runs, (height, width) = system[3], alpha.shape
    lines = np.zeros((4, height, width), np.float32)
    direction, product = np.zeros((height, width), np.float32), np.empty_like(residual)
    _multiply(system, alpha, lines, product)
    length, error = 1.0, np.inf
    for _ in range(steps):
        squares, stride = splat(0.0), splat(length)
        for run in range(len(runs)):
            at = run * WIDTH
            left = load(residual, at) - stride * load(product, at)
            store(residual, at, left)
            squares += left * left * load(preconditioner, at)
        if total(squares) <= enough:
            return
        kept, error = splat(total(squares) / error), total(squares)
        for run in range(len(runs)):
            descent = load(residual, run * WIDTH) * load(preconditioner, run * WIDTH)
            store(direction, runs[run], descent + kept * load(direction, runs[run]))
        _multiply(system, direction, lines, product)
        curvature = splat(0.0)
        for run in range(len(runs)):
            curvature += load(direction, runs[run]) * load(product, run * WIDTH)
        if total(curvature) <= 0:  # Only rounding is left to correct.
            return
        length = error / total(curvature)
        for run in range(len(runs)):
            at = runs[run]
            store(alpha, at, load(alpha, at) + splat(length) * load(direction, at))
