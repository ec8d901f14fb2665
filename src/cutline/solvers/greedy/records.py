"""What is kept of each region, and the cost of a border.

`records` has a row for each region, which with three means is one cache line. `values` is the same
memory read as float64. `sets` holds each region's tree node with the bits flipped, so that a lower
entry is a younger region. Once a region is merged away, its entry is a link towards the region
that holds it, and no longer negative.
"""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit

# Kernels hold a region's number unsigned, which spares each look-up a test for wrapping round.
Region = int | np.integer

# The columns of `records`.
START = 0  # where the region's borders begin in the pool
COUNT = 1  # how many it has there
PARTNER = 2  # the neighbour across its cheapest border
LENGTH = 3  # the length of that border
WAITING = 4  # one more than the next region in the same list of a bucket
SLOT = 5  # during a neighbour's merge, its row in that neighbour's new list
AREA = 6
JOINT_AREA = 7  # its own and its partner's
# The columns of `values` that follow.
COST = 4  # of its cheapest border
MEAN = 5


@jit
def fill_records(means: Array, areas: Array, places: Array, records: Array, values: Array) -> None:
    for node in range(len(places)):
        region = np.uint32(places[node])
        records[region, AREA], records[region, SLOT] = areas[node], 0
        records[region, PARTNER] = region
        for band in range(means.shape[1]):
            values[region, MEAN + band] = means[node, band]


@jit(inline=True)
def is_older(other: Region, region: Region, sets: Array) -> bool:
    """Whether the other is still as it was when this region was made."""
    return bool(sets[region] < sets[other] < 0)


@jit(inline=True)
def absorb(region: Region, other: Region, records: Array, values: Array) -> None:
    records[region, AREA] += records[other, AREA]
    share = records[other, AREA] / records[region, AREA]
    for column in range(MEAN, values.shape[1]):
        # In this form equal means stay exactly equal.
        values[region, column] += share * (values[other, column] - values[region, column])


@jit(inline=True)
def choose_partner(region: Region, records: Array, values: Array, sets: Array, pool: Array) -> bool:
    """Note the cheapest border with an older region, if there is one."""
    area, start = np.float64(records[region, AREA]), records[region, START]
    best, best_cost, best_area = -1, np.inf, 2**31
    for border in range(start, start + records[region, COUNT]):
        neighbour = np.uint32(pool[np.uint64(border), 0])
        if is_older(neighbour, region, sets):
            distance = 0.0
            for column in range(MEAN, values.shape[1]):
                gap = values[region, column] - values[neighbour, column]
                distance += gap * gap
            other_area, length = records[neighbour, AREA], pool[np.uint64(border), 1]
            cost = area * other_area * distance / ((area + other_area) * length)
            if cost < best_cost or (cost == best_cost and other_area < best_area):
                best, best_cost, best_area = border, cost, other_area
    if best < 0:
        return False
    values[region, COST], records[region, JOINT_AREA] = best_cost, records[region, AREA] + best_area
    records[region, PARTNER], records[region, LENGTH] = pool[best, 0], pool[best, 1]
    return True
