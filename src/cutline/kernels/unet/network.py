"""A network's layers, the memory for its maps, and the order in which they are filled."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.layers import SPARE, aligned, convolve_rows
from cutline.kernels.simd import WIDE, WIDTH, load, store
from cutline.kernels.threads import over_rows
from cutline.kernels.unet.winograd import TILE, at_points, convolve_tiles

# A map has a row of zeros above it. Below it are one more, and the rest of its last tiles.
_SPARE_ROWS = 1 + TILE


class Layer(NamedTuple):
    """A 3 × 3 convolution and a rectifier. The outputs are a multiple of 16.

    With a `skip`, its input is doubled in size and added to the output of that earlier layer,
    which must then be of the same shape.
    """

    inputs: int
    outputs: int
    stride: int = 1
    skip: int | None = None


class UNet:
    """The `layers`, with the weights "layer0", "layer0_bias" and so on.

    Filters are float32 (3, 3, inputs, outputs). Fill `inside(maps[0])` of `blank_maps`, and `run`.
    """

    def __init__(self, layers: Sequence[Layer], weights: Mapping[str, Array]) -> None:
        self._layers, self._filters = layers, []
        for index, layer in enumerate(layers):
            filters, bias = weights[f"layer{index}"], weights[f"layer{index}_bias"]
            fit = filters.shape == (3, 3, layer.inputs, layer.outputs) and layer.outputs % WIDE == 0
            if not fit or len(bias) != layer.outputs:
                raise CutlineError(f"The filters of layer {index} do not fit the network.")
            self._filters.append(at_points(filters, bias) if layer.stride == 1 else (filters, bias))

    def blank_maps(self, height: int, width: int) -> list[Array]:
        """Framed maps for the input and for each layer's output. Every stride must divide evenly.

        They share one allocation, which the system hands over much faster than a dozen.
        """
        sizes = [(height, width, self._layers[0].inputs)]
        for layer in self._layers:
            if layer.skip is not None:
                height, width, _ = sizes[layer.skip + 1]
            if height % layer.stride or width % layer.stride:
                raise CutlineError("The map must be padded until every scale halves evenly.")
            height, width = height // layer.stride, width // layer.stride
            sizes.append((height, width, layer.outputs))
        shapes = [(rows + _SPARE_ROWS, columns + SPARE, depth) for rows, columns, depth in sizes]
        # The input goes last, since only its size may not be a whole number of cache lines.
        memory, maps = aligned((sum(map(math.prod, shapes)),)), []
        for shape in reversed(shapes):
            maps.append(memory[: math.prod(shape)].reshape(shape))
            memory = memory[math.prod(shape) :]
        _clear_frame(maps[-1], 0, sizes[0][0])
        return maps[::-1]

    def run(self, maps: list[Array]) -> None:
        """Fill the maps from the first. A map that a later layer skips to ends up as their sum."""
        source = maps[0]
        for index, out in enumerate(maps[1:]):
            skip = self._layers[index + 1].skip if index + 1 < len(self._layers) else None
            finer = None if skip is None else maps[skip + 1]
            tile_rows = math.ceil((len(out) - _SPARE_ROWS) / TILE)
            over_rows(self._fill, tile_rows, index, source, out, finer)
            source = out if finer is None else finer

    def _fill(
        self, start: int, stop: int, index: int, source: Array, out: Array, finer: Array | None
    ) -> None:
        """One layer, for these rows of tiles."""
        (filters, bias), stride = self._filters[index], self._layers[index].stride
        top, bottom = TILE * start, min(TILE * stop, len(out) - _SPARE_ROWS)
        if stride == 1:
            convolve_tiles(start, stop, source, filters, bias, out)
        else:
            convolve_rows(top, bottom, source, filters, bias, stride, out)
        _clear_frame(out, top, bottom)
        if finer is not None:
            _add_enlarged(2 * top, 2 * bottom, out, finer)


def inside(framed_map: Array) -> Array:
    """The map without its frame, as a (rows, columns, channels) view."""
    return framed_map[1 : 1 - _SPARE_ROWS, 1 : 1 - SPARE]


def _clear_frame(framed_map: Array, top: int, bottom: int) -> None:
    """Zero the frame beside these rows of the map, and above or below if they reach that far."""
    rows = framed_map[top + 1 : bottom + 1]
    rows[:, 0] = rows[:, 1 - SPARE :] = 0
    if top == 0:
        framed_map[0] = 0
    if bottom == len(framed_map) - _SPARE_ROWS:
        framed_map[bottom + 1 :] = 0


@jit
def _add_enlarged(start: int, stop: int, coarse: Array, fine: Array) -> None:
    channels = fine.shape[2]
    for y in range(start, stop):
        for x in range(fine.shape[1] - SPARE):
            source = ((y // 2 + 1) * coarse.shape[1] + x // 2 + 1) * channels
            target = ((y + 1) * fine.shape[1] + x + 1) * channels
            for at in range(0, channels, WIDTH):
                store(fine, target + at, load(fine, target + at) + load(coarse, source + at))
