"""The regions in the order of their cheapest borders.

They wait in buckets by the leading bits of the cost, and only the cheapest are in a heap, which
therefore stays in the processor's cache. The cheapest merges lie all over a large image, so the
time would go in waiting for memory. The next few therefore leave the heap early, and pass through
a window where their data is fetched.
"""

from typing import Any

import numpy as np

from cutline.kernels import heap
from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.prefetch import prefetch
from cutline.solvers.greedy.records import (
    COST,
    COUNT,
    JOINT_AREA,
    PARTNER,
    START,
    WAITING,
    Region,
    is_older,
)

_OCTAVES, _LEAST_COST = 80, int(np.float64(2.0**-40).view(np.int64))
_MANTISSA_BITS = 52
# An octave of costs has about one bucket for this many regions.
_REGIONS_A_BUCKET = 8192
# A bucket is several linked lists, so that one can be fetched while another is followed.
_LISTS = 16
# An entry's data is fetched in five stages, this many entries apart. The window is a power of two.
_STAGE, WINDOW = 3, 16
REGION_MASK = 0xFFFFFFFF


def empty_buckets(regions: int) -> tuple[Array, int]:
    """The heads of each bucket's lists, and how many of a cost's bits the buckets ignore."""
    bits = (regions // _REGIONS_A_BUCKET).bit_length()
    return np.zeros((_OCTAVES << bits, _LISTS), np.int32), _MANTISSA_BITS - bits


@jit(inline=True)
def bucket_of(cost: float, buckets: Array, shift: int) -> int:
    bits = int(np.float64(cost).view(np.int64))
    return min(max((bits - _LEAST_COST) >> shift, 0), len(buckets) - 1)


@jit(inline=True)
def add_to_bucket(region: Region, bucket: int, buckets: Array, records: Array) -> None:
    head = np.uint64(bucket), np.uint64(region & (_LISTS - 1))
    records[region, WAITING], buckets[head] = buckets[head], region + 1


@jit(inline=True)
def precedes(keys: Array, items: Array, next_keys: Array, next_items: Array, at: int) -> bool:
    """Whether the heap's least entry comes before one in the window."""
    return keys[0] < next_keys[at] or (keys[0] == next_keys[at] and items[0] < next_items[at])


@jit(inline=True)
def item_of(region: Region, records: Array) -> Any:
    """The region, under the area that its merge would have, which breaks ties."""
    return np.int64(records[region, JOINT_AREA]) << 32 | region


@jit(inline=True)
def drain_bucket(
    heads: Array, records: Array, values: Array, sets: Array, keys: Array, items: Array
) -> int:
    """Move a bucket's regions to the empty heap, taking its lists in turn."""
    size, lists = 0, _LISTS
    while lists:
        lists, before = 0, lists
        for chain in range(before):
            if heads[chain]:
                region = np.uint32(heads[chain] - 1)
                following = heads[lists] = records[region, WAITING]
                lists += 1
                prefetch(records, (following - 1) * records.shape[1] + WAITING)
                prefetch(sets, following - 1)
                if sets[region] < 0:
                    item = item_of(region, records)
                    size = heap.push(keys, items, size, values[region, COST], item)
    return size


@jit(inline=True)
def fetch_ahead(window: Array, newest: int, records: Array, sets: Array, pool: Array) -> None:
    """Each stage follows the links that the stage before it fetched."""
    region = window[newest & (WINDOW - 1)] & REGION_MASK
    _fetch_record(region, records, sets)
    region = window[(newest - _STAGE) & (WINDOW - 1)] & REGION_MASK
    _fetch_record(np.int64(records[region, PARTNER]), records, sets)
    for stage in range(2, 5):
        region = np.uint32(window[(newest - stage * _STAGE) & (WINDOW - 1)] & REGION_MASK)
        partner = np.uint32(records[region, PARTNER])
        # An entry that is out of date needs only its region's own list.
        other = partner if is_older(partner, region, sets) else region
        start, own = records[region, START], records[region, COUNT]
        other_start, more = records[other, START], records[other, COUNT] * (other != region)
        if stage == 2:
            for first, entries in ((start, np.int64(own)), (other_start, more)):
                prefetch(pool, 2 * first)
                prefetch(pool, 2 * (first + entries) - 1)
            continue
        for index in range(own + more):
            neighbour = pool[np.uint64(index + (start if index < own else other_start - own)), 0]
            if stage == 3:
                prefetch(sets, neighbour)
            else:
                link = sets[np.uint32(neighbour)]
                _fetch_record(np.int64(link if link >= 0 else neighbour), records, sets)


@jit(inline=True)
def _fetch_record(region: Region, records: Array, sets: Array) -> None:
    prefetch(records, region * records.shape[1])
    prefetch(records, (region + 1) * records.shape[1] - 1)
    prefetch(sets, region)
