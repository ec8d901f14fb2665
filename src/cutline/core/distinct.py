"""Find the distinct colours of an image, so that costly work is done once for each."""

import numpy as np

from cutline.core.arrays import Array
from cutline.core.jit import jit

_FIRST_BITS = 15


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Return (distinct, inverse) of an (n, C) array, with `distinct[inverse]` equal to it.

    Rows of more than eight bytes seldom repeat and are returned as they are.
    """
    if rows.shape[1] * rows.itemsize > 8:
        return rows, np.arange(len(rows), dtype=np.int32)
    raw = np.require(rows, requirements=["C", "W"]).view(np.uint8)
    inverse, firsts = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    return rows[firsts[: _index(raw, inverse, firsts)]], inverse


@jit
def _index(raw: Array, inverse: Array, firsts: Array) -> int:
    keys = np.empty(len(raw), np.uint64)
    bits, count, row = _FIRST_BITS, 0, 0
    while row < len(raw):
        # An open hash table of numbers from 1, rebuilt four times larger when half full.
        table = np.zeros(1 << bits, np.uint32)
        for number in range(count):
            table[_slot(table, keys, keys[number], bits)] = number + 1
        while row < len(raw) and 2 * count < len(table):
            key = np.uint64(0)
            for byte in range(raw.shape[1]):
                key = key << np.uint64(8) | np.uint64(raw[row, byte])
            slot = _slot(table, keys, key, bits)
            if table[slot] == 0:
                keys[count], firsts[count] = key, row
                count += 1
                table[slot] = count
            inverse[row] = table[slot] - 1
            row += 1
        bits += 2
    return count


@jit(inline=True)
def _slot(table: Array, keys: Array, key: np.uint64, bits: int) -> np.uint64:
    slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
    while table[slot] > 0 and keys[np.uint32(table[slot] - 1)] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot
