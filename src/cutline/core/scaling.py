"""The one scale that methods see, whatever the dtype: 0 to 65,535 in every band."""

import numpy as np

from cutline.core.arrays import Array

TOP = 65535

# Full white in float, 8-bit, 12-bit and 16-bit data.
_WHITES = (1.0, 255.0, 4095.0, 65535.0)
# Filters and added noise push float images a little past black and white.
_OVERSHOOT = 0.5
_TAIL_PERCENT = 0.1
_SPANS_KEPT_PAST_TAIL = 2.0
_PERCENTILE_SAMPLE = 1 << 18
_ROWS_AT_ONCE = 256


def white_point(pixels: Array, valid: Array | None) -> float | None:
    """The value of full white in three bands, or None if they fit no RGB encoding."""
    if pixels.dtype == np.uint8:
        return 255.0
    values = pixels if valid is None else pixels[valid]
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    slack = _OVERSHOOT if pixels.dtype.kind == "f" else 0.0
    fits = (white for white in _WHITES if -slack * white <= low and high <= (1 + slack) * white)
    white = next(fits, None)
    # Values far below white, such as reflectances of a few percent, would all look black.
    return white if white is None or high == 0 or high >= white / 20 else None


def _band_range(band: Array) -> tuple[float, float]:
    """The values that map to 0 and `TOP`: the least and the greatest, short of far outliers."""
    low, high = float(band.min()), float(band.max())
    sample = band[:: band.size // _PERCENTILE_SAMPLE + 1].astype(np.float64)
    first, last = np.percentile(sample, [_TAIL_PERCENT, 100 - _TAIL_PERCENT])
    reach = _SPANS_KEPT_PAST_TAIL * (last - first)
    return (max(low, first - reach), min(high, last + reach)) if reach > 0 else (low, high)


def band_ranges(
    pixels: Array, valid: Array | None, white: float | None
) -> list[tuple[float, float]]:
    """For each band, the stored values of 0 and `TOP`: black and `white`, or the band's range."""
    if white is not None or (valid is not None and not valid.any()):
        return [(0.0, white or 0.0)] * pixels.shape[2]
    bands = np.moveaxis(pixels, 2, 0)
    return [_band_range(band.ravel() if valid is None else band[valid]) for band in bands]


def to_levels(pixels: Array, valid: Array | None, ranges: list[tuple[float, float]]) -> Array:
    levels = np.zeros(pixels.shape, np.uint16)
    if pixels.dtype == np.uint8 and set(ranges) == {(0, 255)}:
        np.multiply(pixels, np.uint16(TOP // 255), out=levels)
    else:
        for band, (low, high) in enumerate(ranges):
            if high > low:
                _stretch(pixels[..., band], low, high, levels[..., band])
    if valid is not None:
        levels[~valid] = 0
    return levels


def _stretch(band: Array, low: float, high: float, out: Array) -> None:
    for start in range(0, len(band), _ROWS_AT_ONCE):
        rows = band[start : start + _ROWS_AT_ONCE].astype(np.float64)
        # fmin and fmax also replace NaN, which no-data pixels may hold.
        inside = np.fmax(np.fmin(rows, high), low)
        out[start : start + _ROWS_AT_ONCE] = np.rint((inside - low) / (high - low) * TOP)
