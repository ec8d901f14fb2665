"""PNG at any depth. Pillow has no 16-bit colour, and imagecodecs no palette or profile.

On a large photo, libdeflate is also twice as quick as the zlib in either's encoder.
"""

import io
import struct

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import putchunk

from cutline.kernels.arrays import Array

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# The header's code for indices of a palette, and for each number of bands.
_INDEXED, _COLOUR_TYPES = 3, {1: 0, 2: 4, 3: 2, 4: 6}
# The filter that stores each byte less the one above it.
_UP = 2
_CHUNK_BYTES = 1 << 24


def encode_png(values: Array, palette: Array | None = None, profile: bytes | None = None) -> bytes:
    """Encode uint8 or uint16 grey, grey and alpha, RGB or RGBA; or uint8 indices of a palette."""
    height, width, bands = np.atleast_3d(values).shape
    stored = np.ascontiguousarray(values, values.dtype.newbyteorder(">"))
    rows = stored.view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    # A higher level gains little on a photo, and costs little on labels.
    packed = memoryview(imagecodecs.deflate_encode(filtered, level=1 if values.ndim == 3 else 5))

    out = io.BytesIO()
    out.write(_SIGNATURE)
    colour_type = _COLOUR_TYPES[bands] if palette is None else _INDEXED
    putchunk(out, b"IHDR", struct.pack(">IIBB3x", width, height, 8 * values.itemsize, colour_type))
    if profile:
        putchunk(out, b"iCCP", b"ICC profile\0\0", bytes(imagecodecs.deflate_encode(profile)))
    if palette is not None:
        putchunk(out, b"PLTE", palette.tobytes())
    for start in range(0, len(packed), _CHUNK_BYTES):
        putchunk(out, b"IDAT", bytes(packed[start : start + _CHUNK_BYTES]))
    putchunk(out, b"IEND")
    return out.getvalue()
