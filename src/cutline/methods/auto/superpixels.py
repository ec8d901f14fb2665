"""Superpixels by rounds of merging, guided by the strength of each pixel side and by colour."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.regions import Regions
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.labelling import connected_pieces, look_up
from cutline.kernels.threads import over_rows, together
from cutline.solvers.rounds import Clusters, Proposals, merge_in_rounds

# Tuned for achievable accuracy on BSDS500 train. Colour gaps are in Lab, with chroma doubled.
_STEP_BASE, _STEP_COLOUR = 0.005, 0.004
_MERGE_BASE, _MERGE_COLOUR = np.float32(0.12), np.float32(0.005)
_SHARE_A_ROUND = 0.7
_CELLS_PER_REGION = 4
_LARGEST_CELL = 4
_SWEEPS = 2
# A cell has about three neighbours of a higher number, and this many slots in a hash table.
_SLOTS_A_CELL = 8
# The costs of steps between pixels are whole numbers, in which this stands for 1.
_UNIT = 4096
_WALL = 1 << 24

# A key is an int64 with a cost in its high half and an index in its low half, so that one minimum
# finds both the least cost and what has it.
_INDEX_BITS = 32
_INDEX_MASK = (1 << _INDEX_BITS) - 1
_NO_PROPOSAL = 0x7FFFFFFF << _INDEX_BITS


def edge_guided_superpixels(colours: Array, sides: Array, valid: Array, count: int) -> Regions:
    """Exactly `count` connected regions, or one for each island of `valid` if those are more.

    colours: (H, W, 3) Lab. sides: (2, H, W) strengths to the right and downwards, from 0 to 1.
    """
    if colours.shape != (*valid.shape, 3) or sides.shape != (2, *valid.shape):
        raise CutlineError("The colours, sides and validity mask must be of one size.")
    colours, sides, valid = (
        kernel_array(colours, np.float32),
        kernel_array(sides, np.float32),
        kernel_array(valid, bool),
    )
    cell = int(
        np.clip(np.sqrt(np.count_nonzero(valid) / (_CELLS_PER_REGION * count)), 1, _LARGEST_CELL)
    )
    costs = np.empty(sides.shape, np.int32)
    over_rows(_side_costs, len(valid), colours, sides, valid, costs)
    labels = np.empty(valid.shape, np.int32)
    cell_count = connected_pieces(_grow_cells(costs, valid, cell), labels)
    cells = _cell_graph(labels, cell_count, colours, sides)
    superpixel_of, merges = merge_in_rounds(cells, functools.partial(_propose, count), count)
    label_of = np.concatenate([np.zeros(1, np.int32), superpixel_of + 1])
    over_rows(look_up, len(labels), labels, label_of, labels)
    return Regions(labels, cell_count - len(merges.tails))


@jit
def _side_costs(
    start: int, stop: int, colours: Array, sides: Array, valid: Array, out: Array
) -> None:
    """The cost of a step to the right and of one down. No-data and the frame are walls."""
    height, width = valid.shape
    weight, base = np.float32(_STEP_COLOUR * _UNIT), np.float32(_STEP_BASE * _UNIT)
    for y in range(start, stop):
        for downwards in range(2):
            other_y, shift = min(y + downwards, height - 1), 1 - downwards
            here, there = colours[y].reshape(-1), colours[other_y].reshape(-1)[3 * shift :]
            both = valid[y]
            other = valid[other_y, shift:]
            strength = sides[downwards, y]
            cost = out[downwards, y]
            for x in range(len(other)):
                lightness = abs(here[3 * x] - there[3 * x])
                chroma = abs(here[3 * x + 1] - there[3 * x + 1])
                chroma += abs(here[3 * x + 2] - there[3 * x + 2])
                step = np.int32(
                    np.float32(_UNIT) * strength[x] + weight * (lightness + chroma + chroma) + base
                )
                cost[x] = step if both[x] & other[x] else np.int32(_WALL)
        out[0, y, width - 1] = _WALL
        if y == height - 1:
            out[1, y].fill(_WALL)


def _grow_cells(costs: Array, valid: Array, cell: int) -> Array:
    """Seed each cell at its calmest pixel, and give every pixel to the seed cheapest to reach.

    Each pixel's key holds its distance from the nearest seed so far, and that seed's number.
    """
    height, width = valid.shape
    keys, labels = np.empty(valid.shape, np.int64), np.empty(valid.shape, np.int32)
    seeds = np.empty((math.ceil(height / cell), math.ceil(width / cell)), np.int64)
    over_rows(_choose_seeds, len(seeds), costs, valid, cell, seeds, keys)
    keys.put(seeds, np.arange(1, seeds.size + 1))
    _sweep(costs, valid, keys, labels)
    return labels


@jit
def _choose_seeds(
    start: int, stop: int, costs: Array, valid: Array, cell: int, seeds: Array, keys: Array
) -> None:
    """For these rows of cells: each seed's flat index, and the keys of pixels that none reaches."""
    (height, width), across = valid.shape, seeds.shape[1]
    for row in range(start, stop):
        for column in range(across):
            # Staggered, or borders would favour every fourth row and column.
            top = min(row * cell + column % cell, height - 1)
            left, best = min(column * cell + row % cell, width - 1), np.int64(2**62)
            for y in range(top, min(top + cell, height)):
                # At the frame, the side before the first pixel wraps round to a wall.
                here, above = np.uint64(y), np.uint64(y - 1 if y else height - 1)
                before = costs[0, here, left - 1]
                # A loop of a fixed length is unrolled.
                for step in range(_LARGEST_CELL):
                    x = np.uint64(left + step)
                    if step < min(cell, width - left):
                        around = np.int64(before) + costs[0, here, x] + costs[1, here, x]
                        around += costs[1, above, x] + (not valid[here, x]) * _WALL
                        best = min(best, around << _INDEX_BITS | (y * width + left + step))
                        before = costs[0, here, x]
            seeds[row, column] = best & _INDEX_MASK
        line = keys[row * cell]
        for at in range(width):
            own_cell = row * across + np.uint32(at) // np.uint32(cell) + 1
            line[at] = _WALL << _INDEX_BITS | own_cell
        for y in range(row * cell + 1, min((row + 1) * cell, height)):
            for at in range(width):
                keys[y, at] = line[at]


@jit
def _sweep(costs: Array, valid: Array, keys: Array, labels: Array) -> None:
    """Pass the keys down the image and back up, and both ways along each row."""
    height, width = valid.shape
    right, down = costs[0], costs[1]
    for sweep in range(_SWEEPS):
        for turn in range(height):
            y = height - 1 - turn if sweep % 2 else turn
            line, steps = keys[y], right[y]
            if turn > 0:
                before, between = (
                    (keys[y + 1], down[y]) if sweep % 2 else (keys[y - 1], down[y - 1])
                )
                for x in range(width):
                    line[x] = min(line[x], before[x] + (np.int64(between[x]) << _INDEX_BITS))
            forward, backward = line[0], line[width - 1]
            for x in range(np.uint64(width - 1)):
                after, back = np.uint64(x + 1), np.uint64(width - 2 - x)
                forward = line[after] = min(
                    line[after], forward + (np.int64(steps[np.uint64(x)]) << _INDEX_BITS)
                )
                backward = line[back] = min(
                    line[back], backward + (np.int64(steps[back]) << _INDEX_BITS)
                )
    for y in range(height):
        for x in range(width):
            labels[y, x] = (keys[y, x] & _INDEX_MASK) * valid[y, x]


def _cell_graph(cells: Array, count: int, colours: Array, sides: Array) -> Clusters:
    """The cells with their sums (1, L, a, b), and their borders with the sums (1, strength)."""
    # Regions in a plane have under three borders each. Row 0 stands for none in all these arrays.
    sums, borders = np.zeros((count + 1, 4), np.float32), np.zeros((3 * count + 1, 2), np.float32)
    tails, heads = np.zeros((2, len(borders)), np.int32)
    table = np.zeros(_SLOTS_A_CELL * count + len(borders), np.int32)
    tasks: list[Callable[[], Any]] = [
        functools.partial(_add_borders, cells, sides, table, tails, heads, borders),
        functools.partial(_add_colours, cells, colours, sums),
    ]
    found = slice(1, together(tasks)[0])
    return Clusters(tails[found], heads[found], sums[1:], borders[found])


@jit
def _add_colours(cells: Array, colours: Array, sums: Array) -> None:
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            cell = np.uint32(cells[y, x])
            sums[cell, 0] += np.float32(1)
            for band in range(3):
                sums[cell, band + 1] += colours[y, x, band]


@jit
def _add_borders(
    cells: Array, sides: Array, table: Array, tails: Array, heads: Array, sums: Array
) -> int:
    """Add each pixel side between two cells to their border's row, and count the rows in use."""
    height, width = cells.shape
    columns, rows = np.empty(width + 1, np.int32), 1
    for y in range(height):
        for downwards in range(2):
            row = cells[y]
            others = cells[min(y + downwards, height - 1), 1 - downwards :]
            found = 0
            for x in range(len(others)):
                columns[np.uint64(found)] = x
                found += (row[x] != others[x]) & (min(row[x], others[x]) > 0)
            for index in range(found):
                column = np.uint32(columns[index])
                own, other = row[column] - 1, others[column] - 1
                low, high = min(own, other), max(own, other)
                slot = np.uint64(_SLOTS_A_CELL * low + (high * 0x9E3779B1 >> 29) % _SLOTS_A_CELL)
                border = np.uint32(table[slot])
                while border * (abs(tails[border] - low) + abs(heads[border] - high)) != 0:
                    slot += np.uint64(1)
                    border = np.uint32(table[slot])
                border, rows = np.uint32(border + rows * (border == 0)), rows + (border == 0)
                table[slot], tails[border], heads[border] = border, low, high
                sums[border, 0] += np.float32(1)
                sums[border, 1] += sides[downwards, y, column]
    return rows


def _propose(wanted: int, clusters: Clusters) -> Proposals:
    """Every region names its cheapest border, and the cheapest share of those are proposed."""
    sums, keys = clusters.node_sums, np.empty(clusters.count, np.int64)
    means = np.empty_like(sums)
    proposing = _cheapest_borders(
        clusters.tails, clusters.heads, means, sums, clusters.edge_sums, keys
    )
    # Rounds shrink near the wanted count, so that the last merges are the cheapest ones too.
    surplus = len(keys) - wanted
    rank = int(min(_SHARE_A_ROUND, max(0.6 * surplus / len(keys), 0.01)) * proposing)
    dearest = int(np.partition(keys, rank)[rank]) | _INDEX_MASK
    edges, costs = np.empty(len(keys), np.int32), np.empty(len(keys))
    chosen = _unpack_up_to(dearest, keys, edges, costs)
    return Proposals(edges[:chosen], costs[:chosen], surplus)


@jit
def _unpack_up_to(dearest: int, keys: Array, edges: Array, costs: Array) -> int:
    chosen = 0
    for region in range(len(keys)):
        edges[np.uint64(chosen)] = keys[region] & _INDEX_MASK
        costs[np.uint64(chosen)] = np.int32(keys[region] >> _INDEX_BITS).view(np.float32)
        chosen += keys[region] <= dearest
    return chosen


@jit
def _cheapest_borders(
    tails: Array, heads: Array, means: Array, sums: Array, borders: Array, keys: Array
) -> int:
    """Give each region the key of its cheapest border, and count those that have one."""
    for region in range(len(sums)):
        keys[region], per_pixel = _NO_PROPOSAL, np.float32(1) / sums[region, 0]
        means[region, 1] = sums[region, 1] * per_pixel
        for chroma in (2, 3):
            means[region, chroma] = sums[region, chroma] * (per_pixel + per_pixel)
    for edge in range(len(tails)):
        a, b = np.uint32(tails[edge]), np.uint32(heads[edge])
        area_a, area_b, length, gap = sums[a, 0], sums[b, 0], borders[edge, 0], np.float32(0)
        for band in range(1, 4):
            step = means[a, band] - means[b, band]
            gap += step * step
        mean_strength = borders[edge, 1] / length
        contrast = mean_strength + _MERGE_COLOUR * np.sqrt(gap) + _MERGE_BASE
        # Ward's cost, which merges small regions first, and less where the border is long.
        cost = contrast * contrast * area_a * area_b / ((area_a + area_b) * np.sqrt(length))
        # The bits of a positive float sort as the float does.
        key = np.int64(np.float32(cost).view(np.int32)) << _INDEX_BITS | edge
        keys[a], keys[b] = min(keys[a], key), min(keys[b], key)
    proposing = 0
    for region in range(len(keys)):
        proposing += keys[region] < _NO_PROPOSAL
    return proposing
