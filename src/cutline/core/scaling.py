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


def band_range(band: Array) -> tuple[float, float]:
    """The values that map to 0 and `TOP`: the least and the greatest, short of far outliers."""
    low, high = float(band.min()), float(band.max())
    sample = band[:: band.size // _PERCENTILE_SAMPLE + 1].astype(np.float64)
    first, last = np.percentile(sample, [_TAIL_PERCENT, 100 - _TAIL_PERCENT])
    reach = _SPANS_KEPT_PAST_TAIL * (last - first)
    return (max(low, first - reach), min(high, last + reach)) if reach > 0 else (low, high)


def to_levels(pixels: Array, valid: Array | None, white: float | None) -> Array:
    """Map RGB from black to `white`, or, with no `white`, stretch each band over its range."""
    levels = np.zeros(pixels.shape, np.uint16)
    if white == 255 and pixels.dtype == np.uint8:
        np.multiply(pixels, np.uint16(TOP // 255), out=levels)
    elif valid is None or valid.any():
        for index in range(pixels.shape[2]):
            band = pixels[..., index]
            if white is None:
                low, high = band_range(band.ravel() if valid is None else band[valid])
            else:
                low, high = 0.0, white
            if high > low:
                _stretch(band, low, high, levels[..., index])
    if valid is not None:
        levels[~valid] = 0
    return levels


def _stretch(band: Array, low: float, high: float, out: Array) -> None:
    for start in range(0, len(band), _ROWS_AT_ONCE):
        rows = band[start : start + _ROWS_AT_ONCE].astype(np.float64)
        # fmin and fmax also replace NaN, which no-data pixels may hold.
        inside = np.fmax(np.fmin(rows, high), low)
        out[start : start + _ROWS_AT_ONCE] = np.rint((inside - low) / (high - low) * TOP)
