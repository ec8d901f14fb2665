"""Split a z-stack's mask into objects, in three dimensions.

The stack is resampled to cubic cells, and the network looks at its sections along each of the three
axes. Their mean gives cores and directions in space (as in Cellpose: Stringer et al. 2021). The
volumes lie in temporary files, so memory does not grow with the number of planes.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.windows import widened
from cutline.kernels.arrays import Array, kernel_array
from cutline.objects import owners
from cutline.objects.pieces import linked_pieces
from cutline.objects.splitting import Evidence, Splitter
from cutline.objects.spool import Spool
from cutline.objects.unet.grid import Axis, Grid, zoom_for
from cutline.objects.unet.inputs import blurred, network_inputs
from cutline.objects.unet.network import BODY, CORE, DOWN

# Slices farther apart than this many cells are drawn closer, since nothing lies between them.
_MOST_CELLS_A_SLICE = 6.0
# The size was found from sections, most of which miss an object's middle.
_WIDER_THAN_SECTIONS = 1.15
# Each section is a Gaussian mean of its neighbours, which steadies it against noise.
_THICKNESS, _THICKNESS_REACH = 1.5, 3
# Thick sections swell an outline a little, so the mask's own stands unless they differ more.
_SMALL_DIFFERENCE = 0.3
# No one view may outvote the other two by more than this logit.
_SUREST = 4
# The least is below `_SUREST`, since amid a very large object the directions say nothing.
_WEIGHT_OF_SPREADING, _LEAST_CORE = 3, 2.7
_CELLS_A_BATCH = 1 << 21
_BLOCK = 64
# A volume's fields are the two logits, and then the direction along each axis.
_FLOWS = 2


def split_stack(splitter: Splitter, planes: Iterable[Evidence], spacing: float) -> Iterator[Array]:
    """int32 ids for each plane, from 1 in the order of the objects' first voxels.

    spacing: the distance between slices over a pixel's side.
    """
    # Learnt borders know planes as they were taken, and no thick sections from the side.
    planes, splitter = (
        iter(planes),
        replace(splitter, borders=None, small_difference=_SMALL_DIFFERENCE),
    )
    first, size = next(planes), splitter.size * _WIDER_THAN_SECTIONS
    shape, grid = first.mask.shape, Grid.over(first.mask.shape, size)
    with contextlib.ExitStack() as files:

        def spool(plane_shape: tuple[int, ...], dtype: type) -> Spool:
            return files.enter_context(Spool(plane_shape, dtype))

        slices = spool((*grid.shape, 3), np.float16)
        bits = spool((2, shape[0], math.ceil(shape[1] / 8)), np.uint8)
        for plane in itertools.chain([first], planes):
            if plane.mask.shape != shape:
                raise CutlineError(f"The planes differ in shape: {shape} and {plane.mask.shape}.")
            slices.append(np.stack(plane.cells(grid), axis=-1))
            bits.append(np.packbits([plane.mask, plane.free], axis=-1))

        depth = Axis(0, len(slices), min(zoom_for(size) * spacing, _MOST_CELLS_A_SLICE))
        cells, fields = spool((*grid.shape, 3), np.float16), spool((*grid.shape, 5), np.float16)
        for sources, weights in zip(*depth.taps(), strict=True):
            cells.append(
                np.sum([slices.plane(s) for s in sources] * weights[:, None, None, None], 0)
            )
            fields.append(np.zeros((*grid.shape, 5)))
        for axis in range(3):
            _add_view(splitter, cells, fields, axis, (depth.cells, *grid.shape))

        cores, keys = spool(grid.shape, np.int32), spool(grid.shape, np.int32)
        for numbers in linked_pieces(functools.partial(_in_core, fields), depth.cells):
            cores.append(np.where(numbers, numbers + owners.LONG, 0))
            keys.append(numbers)
        _find_owners(splitter, cells, fields, cores, keys, (depth.cells, grid.shape[0]))

        befores, shares = depth.between()

        def voxel_keys(z: int) -> Array:
            pair, share = (slice(befores[z], befores[z] + 2),), shares[z]
            mask_cells, body = (
                np.float32(1 - share) * before + np.float32(share) * after
                for before, after in (cells[pair][..., 0], fields[pair][..., BODY])
            )
            mask, free = np.unpackbits(bits.plane(z), axis=-1, count=shape[1])
            return (
                splitter.pixel_keys(grid, mask, mask_cells, body, keys[pair][round(share)]) * free
            )

        # A speck has the width that it has in a plane, and is at least a slice thick.
        width = math.sqrt(splitter.debris_area)
        yield from linked_pieces(voxel_keys, len(slices), width**2 * max(width / spacing, 1))


def _add_view(
    splitter: Splitter, cells: Spool, fields: Spool, axis: int, shape: tuple[int, int, int]
) -> None:
    """Add what the network sees in the sections across one axis; the logits count a third."""
    from scipy import ndimage

    channels = [BODY, CORE, *(_FLOWS + other for other in range(3) if other != axis)]
    step = max(_CELLS_A_BATCH * shape[axis] // math.prod(shape), _THICKNESS_REACH)
    whole_axes = [slice(None)] * axis
    for start in range(0, shape[axis], step):
        first, stop = max(start - _THICKNESS_REACH, 0), start + step
        thin = cells[*whole_axes, first : stop + _THICKNESS_REACH].astype(np.float32)
        thick = ndimage.gaussian_filter1d(thin, _THICKNESS, axis, radius=_THICKNESS_REACH)
        sections, sums = np.moveaxis(thick, axis, 0), fields[*whole_axes, start:stop]
        for section, own in zip(
            sections[start - first :], np.moveaxis(sums, axis, 0), strict=False
        ):
            found = splitter.fields(network_inputs(*np.moveaxis(section, 2, 0).copy()))
            found[..., :DOWN] = found[..., :DOWN].clip(-_SUREST, _SUREST) / 3
            own[..., channels] += found
        fields[*whole_axes, start:stop] = sums


def _in_core(fields: Spool, z: int) -> Array:
    """Cores seen from the side run together, but the directions part between two objects."""
    before, own, after = (
        fields.plane(min(max(z + step, 0), len(fields) - 1)).astype(np.float32)
        for step in (-1, 0, 1)
    )
    spreading = (after[..., _FLOWS] - before[..., _FLOWS]) / (2 if 0 < z < len(fields) - 1 else 1)
    for axis in (0, 1):
        spreading += np.gradient(own[..., _FLOWS + 1 + axis], axis=axis)
    return own[..., CORE] - _WEIGHT_OF_SPREADING * blurred(spreading, (1,)) > _LEAST_CORE


def _find_owners(
    splitter: Splitter,
    cells: Spool,
    fields: Spool,
    cores: Spool,
    keys: Spool,
    shape: tuple[int, int],
) -> None:
    for z, y in itertools.product(*(range(0, length, _BLOCK) for length in shape)):
        block = slice(z, min(z + _BLOCK, shape[0])), slice(y, min(y + _BLOCK, shape[1]))
        wider, inner = widened(block, owners.STEPS + owners.SPREADS, shape)
        near = fields[wider]
        wanted = kernel_array(splitter.wanted(cells[wider][..., 0], near[..., BODY]), bool)
        flows = kernel_array(near[..., _FLOWS:], np.float32)
        keys[block] = owners.cell_owners(cores[wider], flows, wanted, not splitter.redraws)[inner]
