"""The array type used in signatures, and the one place where kernel arguments are coerced."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


def kernel_array(values: ArrayLike, dtype: DTypeLike) -> Array:
    """Return a C-ordered, writable array, copying only if needed.

    Each other dtype, layout or read-only flag would compile a kernel once more.
    """
    array = np.asarray(values, dtype, order="C")
    return array if array.flags.carray else array.copy()
