"""Kernels on label maps and disjoint sets."""

import numpy as np

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit


@jit(inline=True)
def find(parents: Array, node: int) -> int:
    """The root of a node's set, halving the path on the way."""
    at = np.uint32(node)
    while np.uint32(parents[at]) != at:
        parents[at] = parents[np.uint32(parents[at])]
        at = np.uint32(parents[at])
    return np.int64(at)  # type: ignore[return-value]


@jit(inline=True)
def unite(parents: Array, first: int, second: int) -> bool:
    """Join two sets under the lower root; False if they were one already."""
    first, second = find(parents, first), find(parents, second)
    parents[np.uint64(max(first, second))] = min(first, second)
    return first != second


@jit
def number_sets(parents: Array) -> int:
    """Replace the links that `unite` made by set numbers from 0, in order of first member."""
    count = 0
    for node in range(len(parents)):
        # A root reads back the new number, and any other node its parent's.
        parent, parents[node] = parents[node], count
        parents[node] = parents[np.uint32(parent)]
        count += parent == node
    return count


@jit
def renumber(groups: Array, limit: int) -> int:
    """Renumber values below `limit` from 0, in order of first appearance and in place."""
    numbers = np.zeros(limit, np.int32)
    count = 0
    for index in range(len(groups)):
        if numbers[groups[index]] == 0:
            count += 1
            numbers[groups[index]] = count
        groups[index] = numbers[groups[index]] - 1
    return count


@jit
def connected_pieces(labels: Array, pieces: Array) -> int:
    """Number the 4-connected pieces of equal non-zero labels from 1, in raster order."""
    height, width = labels.shape
    # The sets are of runs along a row. Set 0 is for the label 0.
    parents, contacts = np.empty(height * width + 2, np.int32), np.empty(width + 1, np.int32)
    parents[0] = runs = 0
    for y in range(height):
        row = labels[y]
        runs_here = pieces[y]
        first, left = runs + 1, 0
        for x in range(width):
            runs += (row[x] != left) & (row[x] != 0)
            runs_here[x], left = runs * (row[x] != 0), row[x]
        for run in range(first, runs + 1):
            parents[np.uint64(run)] = run
        if y == 0:
            continue
        # Listing where two runs first touch spares each pixel a branch that is hard to predict.
        above = labels[y - 1]
        runs_above = pieces[y - 1]
        found = touching = 0
        for x in range(width):
            contacts[np.uint64(found)], now = x, row[x] * (row[x] == above[x])
            found, touching = found + ((now != touching) & (now != 0)), now
        for contact in range(found):
            column = np.uint32(contacts[contact])
            # One step up from each nearly always reaches the root, so `find` seldom loops.
            own, other = np.uint32(runs_here[column]), np.uint32(runs_above[column])
            unite(parents, parents[own], parents[np.uint32(parents[other])])
    count = number_sets(parents[: runs + 1])
    for y in range(height):
        for x in range(width):
            pieces[y, x] = parents[np.uint32(pieces[y, x])]
    return count - 1


@jit
def touching_pairs(labels: Array, count: int) -> tuple[Array, Array, Array]:
    """(lower node, higher node, border length in pixel sides) for all regions that touch."""
    height, width = labels.shape
    ends = np.zeros(count + 2, np.int32)
    heads = np.empty(0, np.int32)
    # The first sweep counts each node's border sides, and the second files them.
    for sweep in range(2):
        for y in range(height):
            for x in range(width):
                label = labels[y, x]
                for other in (labels[y, min(x + 1, width - 1)], labels[min(y + 1, height - 1), x]):
                    low = min(label, other)
                    if other != label and low > 0:
                        if sweep == 0:
                            ends[low + 1] += 1
                        else:
                            heads[ends[low]] = max(label, other) - 1
                            ends[low] += 1
        if sweep == 0:
            for label in range(count + 1):
                ends[label + 1] += ends[label]
            heads = np.empty(ends[count + 1], np.int32)
    tails, lengths = np.empty(len(heads), np.int32), np.empty(len(heads), np.int32)
    edge_to = np.zeros(count, np.int32)
    edges = 0
    for node in range(count):
        first = edges
        for side in range(ends[node], ends[node + 1]):
            head = heads[side]
            if edge_to[head] <= first:
                tails[edges], heads[edges], lengths[edges] = node, head, 0
                edges += 1
                edge_to[head] = edges
            lengths[edge_to[head] - 1] += 1
    return tails[:edges], heads[:edges], lengths[:edges]


@jit
def add_by_label(labels: Array, values: Array, sums: Array) -> None:
    """Add each pixel's values to the row of `sums` that its label names."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            for band in range(values.shape[2]):
                sums[label, band] += values[y, x, band]


@jit
def add_moments(labels: Array, moments: Array) -> None:
    """Add (1, x, y) of each pixel to the row of `moments` that its label names."""
    height, width = labels.shape
    for y in range(height):
        start = 0
        for x in range(1, width + 1):
            if x == width or labels[y, x] != labels[y, start]:
                label, run = labels[y, start], x - start
                moments[label, 0] += run
                moments[label, 1] += run * (start + x - 1) // 2
                moments[label, 2] += run * y
                start = x


@jit
def look_up(start: int, stop: int, labels: Array, table: Array, out: Array) -> None:
    for y in range(start, stop):
        for x in range(labels.shape[1]):
            out[y, x] = table[labels[y, x]]
