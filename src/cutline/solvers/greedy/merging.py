"""Exact greedy merging under the piecewise-constant Mumford-Shah energy (Koepfler et al. 1994).

A border's cost changes only when one of its regions merges, so it is left to the younger of the
two, which has seen it as it is. Each region queues the cheapest of its own borders. If the partner
has merged by the time that comes up, the region queues the next. So some entry always bounds every
border from below, and one that is still good when it comes up is the cheapest border of all.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.kernels import heap
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.layers import aligned
from cutline.kernels.prefetch import prefetch
from cutline.kernels.threads import over_rows, together
from cutline.solvers.greedy.borders import gather, list_borders, store
from cutline.solvers.greedy.queue import (
    REGION_MASK,
    WINDOW,
    add_to_bucket,
    bucket_of,
    drain_bucket,
    empty_buckets,
    fetch_ahead,
    item_of,
    precedes,
)
from cutline.solvers.greedy.records import (
    COST,
    COUNT,
    LENGTH,
    MEAN,
    PARTNER,
    START,
    absorb,
    choose_partner,
    fill_records,
    is_older,
)


@dataclass(frozen=True, eq=False)
class Merges:
    """The order of merging, over n nodes.

    parents: as in `Hierarchy`; merge i makes node n + i.
    costs: for each merge, the rise in squared error over the border length removed.
    lengths: for each merge, the border length removed.
    """

    parents: Array
    costs: Array
    lengths: Array


def merge_greedily(
    borders: Graph, means: Array, areas: Array, places: Array | None = None
) -> Merges:
    """Always merge the neighbours with the least |A||B| / (|A| + |B|) · ‖u_A − u_B‖² / length.

    `borders` has whole lengths as weights, `means` is (nodes, features) and the whole `areas` are
    (nodes,). Ties go to the pair with the least area, so a flat image takes no quadratic time.
    `places` numbers the nodes anew, for speed alone: neighbours should have numbers close together.
    """
    count, edges = borders.nodes, len(borders.tails)
    if means.ndim != 2 or not len(means) == len(areas) == count > 0:
        raise CutlineError("Merging needs one row of means and one area for each node.")
    if not (np.isfinite(means).all() and areas.min() > 0 and borders.weights.min(initial=1) >= 1):
        raise CutlineError("Merging needs finite means, and areas and lengths above 0.")
    places = kernel_array(np.arange(count) if places is None else places, np.int32)
    sets = np.zeros(count, np.int32)
    sets[places] = ~np.arange(count, dtype=np.int32)
    if places.min() < 0 or not sets.all() or areas.sum() >= 2**31:
        raise CutlineError("Merging needs a place for each node, and areas that sum below 2**31.")
    records = aligned((count, 2 * (MEAN + means.shape[1]))).view(np.int32)
    values, starts = records.view(np.float64), np.zeros(count + 2, np.int32)
    pool = np.empty((min(3 * edges + 1, 2**31 - 1), 2), np.int32)
    lengths = kernel_array(borders.weights, np.int32)
    means = kernel_array(means, np.float32 if means.dtype == np.float32 else np.float64)
    together(
        [
            partial(list_borders, borders.tails, borders.heads, lengths, places, starts, pool),
            partial(fill_records, means, kernel_array(areas, np.int32), places, records, values),
        ]
    )
    # A caller that passed temporaries gets their memory back before the peak.
    del borders, means, areas, places, lengths
    queue = empty_buckets(count)
    room = np.empty((count + 1, 2), np.int32), np.empty(count), np.empty(count, np.int64)
    window = np.zeros(WINDOW), np.zeros(WINDOW, np.int64)
    pairs, costs = np.empty((count, 2), np.int32), np.empty(count)
    lengths = np.empty(count, np.int32)
    made = _merge(
        records, values, sets, starts, pool, *queue, *room, *window, pairs, costs, lengths
    )
    del records, values, starts, pool, room
    parents = np.arange(count + made, dtype=np.int32)
    over_rows(_link_children, made, pairs[:made], parents)
    return Merges(parents, costs[:made], lengths[:made])


@jit
def _link_children(start: int, stop: int, pairs: Array, parents: Array) -> None:
    first_merge = len(parents) - len(pairs)
    for merge in range(start, stop):
        parents[pairs[merge, 0]] = parents[pairs[merge, 1]] = first_merge + merge


@jit(inline=True)
def _merge(
    records: Array,
    values: Array,
    sets: Array,
    starts: Array,
    pool: Array,
    buckets: Array,
    shift: int,
    found: Array,
    keys: Array,
    items: Array,
    next_keys: Array,
    next_items: Array,
    pairs: Array,
    costs: Array,
    lengths: Array,
) -> int:
    """`keys` and `items` are the heap. The window is a ring, in order from `first` to `last`."""
    count = len(records)
    used: Any = np.int64(starts[count])
    size = made = unqueued = first = last = 0
    bucket = -1
    while True:
        if unqueued < count:
            region = np.uint32(unqueued)
            unqueued += 1
            records[region, START] = starts[region]
            records[region, COUNT] = starts[unqueued] - starts[region]
        elif size == 0 and bucket < len(buckets) - 1:
            bucket += 1
            size = drain_bucket(buckets[bucket], records, values, sets, keys, items)
            continue
        else:
            front, back = first & (WINDOW - 1), (last - 1) & (WINDOW - 1)
            # A merge can make a border that is cheaper than those in the window already.
            jumps = size > 0 and first < last and precedes(keys, items, next_keys, next_items, back)
            if size > 0 and not jumps and last - first < WINDOW:
                next_keys[last & (WINDOW - 1)], next_items[last & (WINDOW - 1)] = keys[0], items[0]
                size = heap.pop(keys, items, size)
                fetch_ahead(next_items, last, records, sets, pool)
                last += 1
                continue
            if jumps and precedes(keys, items, next_keys, next_items, front):
                item = items[0]
                size = heap.pop(keys, items, size)
            elif first < last:
                item = next_items[front]
                first += 1
            else:
                return made
            region = np.uint32(item & REGION_MASK)
            if sets[region] >= 0:
                continue
            other = np.uint32(records[region, PARTNER])
            if is_older(other, region, sets):
                pairs[made, 0], pairs[made, 1] = ~sets[region], ~sets[other]
                costs[made], lengths[made] = values[region, COST], records[region, LENGTH]
                sets[region], sets[other] = ~(count + made), region
                made += 1
                absorb(region, other, records, values)
                neighbours = gather(region, other, records, pool, sets, found)
                used = store(region, other, neighbours, records, pool, used, found)
        if choose_partner(region, records, values, sets, pool):
            home = bucket_of(values[region, COST], buckets, shift)
            if home <= bucket:
                prefetch(pool, 2 * records[np.uint32(records[region, PARTNER]), START])
                size = heap.push(keys, items, size, values[region, COST], item_of(region, records))
            else:
                add_to_bucket(region, home, buckets, records)
