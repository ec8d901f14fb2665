"""Split a plane's mask into objects. docs/methods/objects.md explains the steps."""

import math
from dataclasses import dataclass

import numpy as np

from cutline.core.windows import Window, whole
from cutline.kernels.arrays import Array, kernel_array
from cutline.objects import owners, specks
from cutline.objects.pieces import pieces_of
from cutline.objects.unet import network
from cutline.objects.unet.borders import Borders
from cutline.objects.unet.grid import Grid, zoom_for
from cutline.objects.unet.inputs import CONTRAST_REACH, network_inputs
from cutline.objects.unet.network import BODY, CORE, DOWN

# A piece under this share of a typical object's area is a speck.
_SPECK_SHARE = 0.06
# Logits: a core is an area above the first that somewhere rises above the second.
CORE_EDGE, CORE_PEAK = -1.75, 0.75
# Only a cell with this logit of being in an object looks for its core.
_LEAST_BODY = -1.0
_FARTHEST_FROM_MASK = 7
_NOTHING = np.array([-8, -8, 0, 0], np.float32)
# Each step's reach in cells, and four for the filters between pixels and cells.
_REACH = CONTRAST_REACH + network.REACH + owners.LONGEST_CORE + owners.STEPS + owners.SPREADS + 4


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of a plane's pixels, as (H, W) arrays.

    mask: the class. It lies within `valid`, the pixels with data.
    shade: the image, as a `Shade` gives it.
    barred: the pixels that no object may take besides no-data, such as those of other classes.
    """

    mask: Array
    shade: Array
    valid: Array | None = None
    barred: Array | None = None

    def __getitem__(self, window: Window) -> "Evidence":
        valid, barred = (
            None if part is None else part[window] for part in (self.valid, self.barred)
        )
        return Evidence(self.mask[window], self.shade[window], valid, barred)

    def cells(self, grid: Grid) -> tuple[Array, Array, Array]:
        """The arguments of `network_inputs`."""
        # Averaged like the rest, so that a window rounds alike with no-data in sight or without.
        data = np.ones(self.mask.shape, bool) if self.valid is None else self.valid
        return grid.averaged(self.mask), grid.averaged(self.shade), grid.averaged(data)

    @property
    def free(self) -> Array:
        """The pixels that an object may take."""
        free = np.ones(self.mask.shape, bool) if self.valid is None else self.valid
        return free if self.barred is None else free & ~self.barred


@dataclass(frozen=True, eq=False)
class Splitter:
    """size: a typical object's diameter in pixels.

    redraws: whether outlines may leave the mask, to fill holes, drop debris and follow the image.
    least_area: the pixels that a speck needs in order to be an object, in place of the usual.
    small_difference: the share of a cell up to which the network's outline agrees with the mask's.
    """

    size: float
    redraws: bool
    least_area: float | None = None
    borders: Borders | None = None
    small_difference: float = 0.15

    @property
    def speck_area(self) -> float:
        """A smaller piece joins an object that it touches."""
        return _SPECK_SHARE * math.pi / 4 * self.size**2

    @property
    def debris_area(self) -> float:
        """A smaller speck that touches no object is dropped. A trusted mask has less debris."""
        if self.least_area is not None:
            return min(self.least_area, self.speck_area)
        return self.speck_area if self.redraws else self.speck_area / 3

    @property
    def reach(self) -> int:
        """How many pixels away the evidence can still affect a pixel's object."""
        cells = _REACH + (Borders.REACH if self.borders else 0)
        return math.ceil(cells / zoom_for(self.size)) + specks.reach(self.speck_area) + 2

    def fields(self, inputs: Array) -> Array:
        """The network's (H, W, 4) outputs."""
        from scipy import ndimage

        # Only what the mask has a part of can be an object, however the rest looks.
        near_mask = ndimage.maximum_filter(inputs[..., 0] > 0, 2 * _FARTHEST_FROM_MASK + 1)
        if not near_mask.any():
            return np.full((*near_mask.shape, 4), _NOTHING)
        fields = network.fields_of(inputs)
        if self.borders:
            self.borders.correct(inputs, fields)
        fields[~near_mask] = _NOTHING
        return fields

    def wanted(self, mask_cells: Array, body_logits: Array) -> Array:
        """The cells that look for a core."""
        return body_logits > _LEAST_BODY if self.redraws else mask_cells > 0

    def split(
        self, evidence: Evidence, window: Window | None = None, origin: tuple[int, int] = (0, 0)
    ) -> Array:
        """int32 ids for a window, from 1 in the order of the objects' first pixels.

        `origin` is where the evidence lies in its frame. If it has `reach` pixels round the window,
        two pixels that touch share an id exactly when they do in the whole frame.
        """
        mask, window = evidence.mask, window or whole(evidence.mask.shape)
        if not mask.any():
            return np.zeros(mask[window].shape, np.int32)
        grid = Grid.over(mask.shape, self.size, origin)
        cells = evidence.cells(grid)
        fields = self.fields(network_inputs(*cells))
        cell_keys = self.cell_keys(cells[0], fields)
        keys = self.pixel_keys(grid, mask, cells[0], fields[..., BODY], cell_keys) * evidence.free
        specks.settle(keys, self.speck_area, self.debris_area)
        return pieces_of(keys[window])[0]

    def cell_keys(self, mask_cells: Array, fields: Array) -> Array:
        """The key of the core that each cell of a plane belongs to."""
        peak = self.borders.peak if self.borders else CORE_PEAK
        cores = owners.core_keys(fields[..., CORE] > CORE_EDGE, fields[..., CORE] > peak)
        flows = np.zeros((1, *cores.shape, 3), np.float32)
        flows[0, ..., 1:] = fields[..., DOWN:]
        wanted = self.wanted(mask_cells, fields[..., BODY])
        return owners.cell_owners(cores[None], flows, wanted[None], not self.redraws)[0]

    def pixel_keys(
        self, grid: Grid, mask: Array, mask_cells: Array, body_logits: Array, cell_keys: Array
    ) -> Array:
        """The key of each pixel of a plane that is in an object, and 0 elsewhere."""
        outline = np.zeros((*grid.shape, 2), np.float32)
        outline[..., 1] = 1
        if self.redraws:
            outline = _redrawn(
                mask_cells, body_logits, cell_keys == owners.STRAY, self.small_difference
            )
        between = *grid.rows.between(), *grid.columns.between()
        cell_keys = kernel_array(cell_keys, np.int32)
        keys = owners.pixel_owners(kernel_array(mask, bool), outline, cell_keys, *between)
        if self.redraws:
            specks.fill_holes(keys, self.speck_area)
        return keys


def _redrawn(mask_cells: Array, body_logits: Array, is_stray: Array, small: float) -> Array:
    """The `outline` of `pixel_owners`: the network's, and the mask's where the two agree."""
    from scipy import ndimage, special

    body = special.expit(body_logits) * ~is_stray
    differs = ndimage.maximum_filter(np.abs(body - mask_cells), 3)
    at_outline = (ndimage.minimum_filter(body, 3) < 0.9) & (ndimage.maximum_filter(body, 3) > 0.1)
    detail = np.clip(2 - differs / small, 0, 1) * at_outline
    return kernel_array(np.stack([body - detail * mask_cells, detail], axis=-1), np.float32)
