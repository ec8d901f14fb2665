"""Cut objects out, split images into regions and measure learnt classes, on a CPU.

Arrays are (row, column, channel). Points, boxes and polygons are (x, y).
"""

import lazy_loader

__version__ = "0.3.2"

# The names in `__init__.pyi` load on first use, so that `--help` imports neither NumPy nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
