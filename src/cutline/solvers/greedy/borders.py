"""Each region's list of borders, as rows (neighbour, length) of one `pool`.

Neighbours are never told of a merge: a list is brought up to date when its own region merges.
"""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.prefetch import prefetch
from cutline.solvers.greedy.records import (
    COUNT,
    SLOT,
    START,
    Region,
)


@jit
def list_borders(
    tails: Array, heads: Array, lengths: Array, places: Array, starts: Array, pool: Array
) -> None:
    """Sort (neighbour, length) by region, so that a region's borders begin at its `starts`."""
    for edge in range(len(tails)):
        for node in (tails[edge], heads[edge]):
            starts[np.uint32(places[np.uint32(node)] + 2)] += 1
    for region in range(len(places)):
        starts[region + 2] += starts[region + 1]
    for edge in range(len(tails)):
        tail, head = places[np.uint32(tails[edge])], places[np.uint32(heads[edge])]
        for one, other in ((tail, head), (head, tail)):
            slot = np.uint32(starts[np.uint32(one + 1)])
            pool[slot, 0], pool[slot, 1] = other, lengths[edge]
            starts[np.uint32(one + 1)] += 1


@jit(inline=True)
def gather(
    region: Region, other: Region, records: Array, pool: Array, sets: Array, found: Array
) -> int:
    """List the present neighbours of both regions, once each and with summed lengths.

    They go in `found` from row 1; row 0 takes the borders that are now inside.
    """
    start, own = records[region, START], records[region, COUNT]
    other_start, more = records[other, START], records[other, COUNT]
    for index in range(own + more):
        border = np.uint64(index + (start if index < own else other_start - own))
        at = np.uint32(pool[border, 0])
        at = np.uint32(sets[at] if sets[at] >= 0 else at)
        while sets[at] >= 0:
            above = np.uint32(sets[at])
            sets[at] = above = np.uint32(sets[above] if sets[above] >= 0 else above)
            at = above
        pool[border, 0] = at
        prefetch(records, np.int64(at) * records.shape[1] + SLOT)
    found[0, 0], records[region, SLOT], rows = region, 0, 1
    for index in range(own + more):
        border = np.uint64(index + (start if index < own else other_start - own))
        at = np.uint32(pool[border, 0])
        found[np.uint64(rows), 0], found[np.uint64(rows), 1] = -1, 0
        slot = np.uint64(min(records[at, SLOT], rows))
        is_new = found[slot, 0] != at
        slot = np.uint64(max(np.int64(slot), rows * is_new))
        found[slot, 0], records[at, SLOT] = at, slot
        found[slot, 1] += pool[border, 1]
        rows += is_new
    return rows - 1


@jit(inline=True)
def store(
    region: Region,
    other: Region,
    neighbours: int,
    records: Array,
    pool: Array,
    used: int,
    found: Array,
) -> int:
    """Keep the list where either region's was if it fits, or else at the end of the pool."""
    roomier = other if records[other, COUNT] > records[region, COUNT] else region
    start, room = records[roomier, START], records[roomier, COUNT]
    records[other, COUNT] = records[region, COUNT] = 0
    if used + neighbours > len(pool):
        used, room = _compact(records, pool, used), -1
    if neighbours > room:
        start = used
        used += neighbours
    records[region, START], records[region, COUNT] = start, neighbours
    for slot in range(neighbours):
        border = np.uint64(start + slot)
        pool[border, 0], pool[border, 1] = found[slot + 1, 0], found[slot + 1, 1]
    return used


@jit(inline=True)
def _compact(records: Array, pool: Array, used: int) -> int:
    """Close the gaps in the pool. Each live list's first entry briefly names its owner."""
    for region in range(len(records)):
        if records[region, COUNT] > 0:
            start = records[region, START]
            records[region, START], pool[start, 0] = pool[start, 0], -1 - region
    kept = 0
    for start in range(used):
        if pool[start, 0] < 0:
            region = -1 - pool[start, 0]
            pool[start, 0], records[region, START] = records[region, START], kept
            for border in range(start, start + records[region, COUNT]):
                pool[kept, 0], pool[kept, 1] = pool[border, 0], pool[border, 1]
                kept += 1
    return kept
