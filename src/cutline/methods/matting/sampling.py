"""Explain each pixel as a mix of a colour of the object and a colour of the backdrop.

A pixel of colour I obeys I = alpha F + (1 - alpha) B. Sixteen samples of F and sixteen of B are
taken round it and joined in 64 pairs, each of which gives an alpha. The pairs then vote, each by
how near its samples lie and how well it explains I.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.simd import WIDTH, larger, load, smaller, splat, total

_SAMPLES = 16
_PARTNERS = 4
_PAIRS = _SAMPLES * _PARTNERS
# The pixels of a square with this side share their samples.
_BLOCK = 4
_GOLDEN_ANGLE = 2.399963
# The samples lie on a spiral. Its radii are in units of the way to the nearest source plus a slack.
_RADII = np.geomspace(0.5, 8, _SAMPLES)
_SLACK_CELLS = 2.0
_SPIRAL = _RADII * np.exp(1j * _GOLDEN_ANGLE * np.arange(_SAMPLES))
# The squared distance between two colours that noise alone explains.
_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class Sources:
    """The cells from which one side's samples are taken.

    nearest: int32 (2, rows, columns), the row and column of the source nearest to each cell.
    colours: float32 (3, rows, columns).
    """

    nearest: Array
    colours: Array

    @classmethod
    def of(cls, chosen: Array, colours: Array) -> "Sources":
        """At least one cell must be chosen."""
        return cls(nearest_cells(chosen), kernel_array(colours, np.float32))


def nearest_cells(chosen: Array) -> Array:
    return ndimage.distance_transform_edt(~chosen, return_distances=False, return_indices=True)


class Votes(NamedTuple):
    """What the samples say of each pixel, as float32 (H, W).

    alpha, disagreement: the mean and the variance of the pairs' alphas.
    noise: the variance of one pair's alpha, which is high where F and B are alike or fit badly.
    as_mix, as_object, as_backdrop: how likely the colour is as a mix, or as either side alone.
    """

    alpha: Array
    disagreement: Array
    noise: Array
    as_mix: Array
    as_object: Array
    as_backdrop: Array


def vote(
    colours: Array,
    wanted: Array,
    sides: tuple[Sources, Sources],
    corner: tuple[int, int] = (0, 0),
    step: int = 1,
    prior: Array | float = 0.5,
    trust: float = 0.0,
    grain: float = 0.0,
) -> Votes:
    """Poll the wanted pixels of (3, H, W) colours. The others get ones.

    sides: the sources of the object and of the backdrop, on cells of `step` pixels.
    corner: the row and column of the first pixel, in the frame of those cells' pixels.
    prior, trust: an earlier guess at alpha, and one over its variance.
    grain: the squared distance of a typical pixel's colour from its cell's.
    """
    objects, backdrops = sides
    out = np.ones((len(Votes._fields), *wanted.shape), np.float32)
    _vote(
        kernel_array(colours, np.float32),
        kernel_array(wanted, bool),
        (objects.nearest, objects.colours, backdrops.nearest, backdrops.colours),
        (*corner, step),
        np.full(wanted.shape, prior, np.float32),
        float(trust),
        max(_NOISE, float(grain)),
        _SPIRAL,
        out,
    )
    return Votes(*out)


@jit
def _vote(
    colours: Array,
    wanted: Array,
    sources: tuple[Array, Array, Array, Array],
    frame: tuple[int, int, int],
    prior: Array,
    trust: float,
    noise: float,
    spiral: Array,
    out: Array,
) -> None:
    (height, width), (first_row, first_column, step) = wanted.shape, frame
    objects, backdrops = np.empty((4, _SAMPLES), np.float32), np.empty((4, _SAMPLES), np.float32)
    pairs = np.empty((5, _PAIRS), np.float32)
    for top in range(0, height, _BLOCK):
        for left in range(0, width, _BLOCK):
            is_ready = False
            for y in range(top, min(top + _BLOCK, height)):
                for x in range(left, min(left + _BLOCK, width)):
                    if not wanted[y, x]:
                        continue
                    if not is_ready:
                        row, column = first_row + top, first_column + left
                        centre = complex(column + _BLOCK / 2, row + _BLOCK / 2) / step
                        # Each block turns the spiral its own way, so that their errors cancel.
                        angle = _GOLDEN_ANGLE * (row // _BLOCK * 7 + column // _BLOCK * 3)
                        turn = complex(np.cos(angle), np.sin(angle))
                        _pick(sources[0], sources[1], centre, turn, spiral, objects)
                        _pick(sources[2], sources[3], centre, turn, spiral, backdrops)
                        _pair(objects, backdrops, pairs)
                        is_ready = True
                    colour = colours[0, y, x], colours[1, y, x], colours[2, y, x]
                    found = _poll(colour, backdrops, pairs, prior[y, x], trust, noise)
                    for index in range(4):
                        out[index, y, x] = found[index]
                    out[4, y, x] = _likelihood(colour, objects, noise)
                    out[5, y, x] = _likelihood(colour, backdrops, noise)


@jit(inline=True)
def _pick(
    nearest: Array, colours: Array, centre: complex, turn: complex, spiral: Array, samples: Array
) -> None:
    """Fill (4, samples) with three channels and a weight. The weights sum to 1."""
    _, _, gap = _source_near(nearest, centre, centre)
    reach, weights = np.sqrt(gap) + _SLACK_CELLS, 0.0
    for index in range(_SAMPLES):
        y, x, gap = _source_near(nearest, centre + reach * turn * spiral[index], centre)
        for channel in range(3):
            samples[channel, index] = colours[channel, y, x]
        samples[3, index] = 1 / (reach * reach + gap)
        weights += samples[3, index]
    for index in range(_SAMPLES):
        samples[3, index] /= weights


@jit(inline=True)
def _source_near(nearest: Array, place: complex, centre: complex) -> tuple[int, int, float]:
    """The source nearest to a place, and its squared distance from the centre."""
    row = min(max(int(place.imag), 0), nearest.shape[1] - 1)
    column = min(max(int(place.real), 0), nearest.shape[2] - 1)
    y, x = nearest[0, row, column], nearest[1, row, column]
    down, across = y + 0.5 - centre.imag, x + 0.5 - centre.real
    return y, x, down * down + across * across


@jit(inline=True)
def _pair(objects: Array, backdrops: Array, pairs: Array) -> None:
    """Fill (5, pairs) with the three channels of F - B, its squared length, and a weight."""
    for pair in range(_PAIRS):
        partner, back = pair // _SAMPLES, pair % _SAMPLES
        front, length = (back + partner * _SAMPLES // _PARTNERS) % _SAMPLES, np.float32(0)
        for channel in range(3):
            pairs[channel, pair] = span = objects[channel, front] - backdrops[channel, back]
            length += span * span
        pairs[3, pair] = length
        pairs[4, pair] = objects[3, front] * backdrops[3, back] * (_SAMPLES / _PARTNERS)


@jit(inline=True)
def _poll(
    colour: tuple[float, float, float],
    backdrops: Array,
    pairs: Array,
    prior: float,
    trust: float,
    noise: float,
) -> tuple[float, float, float, float]:
    """The first four fields of `Votes`, for one pixel."""
    zero, one, floor = splat(0.0), splat(1.0), splat(noise)
    # Where F and B are alike, this pull towards the prior decides.
    guess, pull, sureness = splat(prior), splat(noise * (1 + trust) / 4), splat(trust)
    weights = alphas = squares = noises = zero
    for first in range(0, _SAMPLES, WIDTH):
        red = splat(colour[0]) - load(backdrops, first)
        green = splat(colour[1]) - load(backdrops, _SAMPLES + first)
        blue = splat(colour[2]) - load(backdrops, 2 * _SAMPLES + first)
        from_backdrop = red * red + green * green + blue * blue + floor
        for at in range(first, _PAIRS, _SAMPLES):
            along = red * load(pairs, at) + green * load(pairs, _PAIRS + at)
            along += blue * load(pairs, 2 * _PAIRS + at)
            length = load(pairs, 3 * _PAIRS + at)
            per_length = one / (length + pull)
            alpha = smaller(larger((along + pull * guess) * per_length, zero), one)
            misfit = from_backdrop + alpha * (alpha * length - along - along)
            fit = floor / (misfit * (one + sureness * (alpha - guess) * (alpha - guess)))
            weight = load(pairs, 4 * _PAIRS + at) * fit * fit
            weights += weight
            alphas += weight * alpha
            squares += weight * alpha * alpha
            noises += weight * misfit * per_length
    as_mix = total(weights)
    mean = total(alphas) / as_mix
    return mean, total(squares) / as_mix - mean * mean, total(noises) / as_mix, as_mix


@jit(inline=True)
def _likelihood(colour: tuple[float, float, float], samples: Array, noise: float) -> float:
    """On the scale of a mix's: 1 if every sample has this very colour."""
    weights = splat(0.0)
    for first in range(0, _SAMPLES, WIDTH):
        red = splat(colour[0]) - load(samples, first)
        green = splat(colour[1]) - load(samples, _SAMPLES + first)
        blue = splat(colour[2]) - load(samples, 2 * _SAMPLES + first)
        fit = splat(noise) / (red * red + green * green + blue * blue + splat(noise))
        weights += load(samples, 3 * _SAMPLES + first) * fit * fit
    return total(weights)
