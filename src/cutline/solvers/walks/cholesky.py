"""The multifrontal method (Duff and Reid 1983) for A = UᵀD⁻¹U, where D is the diagonal of U.

Each front is a small dense matrix on its own positions and its rim. Eliminating its own leaves an
update on the rim, which waits on a stack until its parent adds it in. Only upper triangles are
kept, row after row.
"""

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.threads import over_rows
from cutline.solvers.walks.dissection import Dissection


def solve(plan: Dissection, diagonal: Array, on_edges: Array, right_sides: Array) -> Array:
    """Solve A x = b for each row b of `right_sides`, in float64.

    A is symmetric and positive definite. It has a `diagonal`, and an entry for each of the edges.
    """
    nodes = len(plan.order)
    fit = diagonal.shape == right_sides.shape[1:] == (nodes,)
    if not fit or 2 * len(on_edges) != len(plan.arc_edges):
        raise CutlineError("The system does not fit its graph.")
    own, rim = np.diff(plan.starts), np.diff(plan.rim_starts)
    updates, widest = rim * (rim + 1) // 2, int((own + rim).max(initial=0))
    taken = np.bincount(plan.parents + 1, updates, len(own) + 1)[1:]
    factor = np.empty((own * (own + 1) // 2 + own * rim).sum())
    stack = np.empty(int((updates - taken).cumsum().max(initial=0)))
    matrix = kernel_array(diagonal, np.float64), kernel_array(on_edges, np.float64)
    arcs = plan.arc_starts, plan.arc_heads, plan.arc_edges, plan.order, plan.positions
    fronts = plan.starts, plan.rims, plan.rim_starts
    room = np.empty((widest, widest)), np.empty(nodes, np.int64), np.empty(len(own), np.int64)
    _factorise(*matrix, *arcs, *fronts, plan.parents, factor, stack, *room)

    values = kernel_array(right_sides.take(plan.order, axis=1), np.float64)
    over_rows(_substitute, len(values), factor, *fronts, values, np.empty((len(values), widest)))
    return values.take(plan.positions, axis=1)


@jit(inline=True)
def _factorise(
    diagonal: Array,
    on_edges: Array,
    arc_starts: Array,
    arc_heads: Array,
    arc_edges: Array,
    order: Array,
    positions: Array,
    starts: Array,
    rims: Array,
    rim_starts: Array,
    parents: Array,
    factor: Array,
    stack: Array,
    dense: Array,
    columns: Array,
    stacked: Array,
) -> None:
    """`columns` says where a position is in `dense`, and `stacked` whose updates are waiting."""
    written = top = waiting = 0
    for front in range(len(parents)):
        first, rim = starts[front], rims[rim_starts[front] : rim_starts[front + 1]]
        own = starts[front + 1] - first
        size = own + len(rim)
        for row in range(size):
            columns[first + row if row < own else rim[row - own]] = row
            for column in range(size):
                dense[row, column] = 0
        for row in range(own):
            node = order[first + row]
            dense[row, row] = diagonal[node]
            for arc in range(arc_starts[node], arc_starts[node + 1]):
                position = positions[arc_heads[arc]]
                if position > first + row:
                    dense[row, columns[position]] += on_edges[arc_edges[arc]]
        while waiting and parents[stacked[waiting - 1]] == front:
            waiting -= 1
            child = stacked[waiting]
            rim = rims[rim_starts[child] : rim_starts[child + 1]]
            at = top = top - len(rim) * (len(rim) + 1) // 2
            for row in range(len(rim)):
                line, later, update = dense[columns[rim[row]]], rim[row:], stack[at:]
                for index in range(len(later)):
                    line[np.uint64(columns[np.uint64(later[index])])] += update[index]
                at += len(later)
        for row in range(size):
            line = dense[row, row:size]
            _eliminate(dense, row, min(row, own), line)
            if row < own:
                # The pivot is stored inverted.
                line[0], out = 1 / line[0], factor[written:]
                written += len(line)
            else:
                out = stack[top:]
                top += len(line)
            for index in range(len(line)):
                out[index] = line[index]
        stacked[waiting] = front
        waiting += 1


@jit(inline=True, fastmath=True)
def _eliminate(dense: Array, row: int, pivots: int, line: Array) -> None:
    """Subtract the first rows from `line`, which is a row from its diagonal on, four at a time."""
    for k in range(0, pivots - 3, 4):
        a, b, c, d = dense[k, row:], dense[k + 1, row:], dense[k + 2, row:], dense[k + 3, row:]
        of_a, of_b = a[0] * dense[k, k], b[0] * dense[k + 1, k + 1]
        of_c, of_d = c[0] * dense[k + 2, k + 2], d[0] * dense[k + 3, k + 3]
        for index in range(len(line)):
            line[index] -= of_a * a[index] + of_b * b[index] + of_c * c[index] + of_d * d[index]
    for k in range(pivots - pivots % 4, pivots):
        a = dense[k, row:]
        of_a = a[0] * dense[k, k]
        for index in range(len(line)):
            line[index] -= of_a * a[index]


@jit(inline=True, fastmath=True)
def _substitute(
    start: int,
    stop: int,
    factor: Array,
    starts: Array,
    rims: Array,
    rim_starts: Array,
    values: Array,
    room: Array,
) -> None:
    """Forwards through the factor and back, which turns these rows of `values` into solutions."""
    fronts = len(starts) - 1
    for side in range(start, stop):
        x, local, at = values[side], room[side], 0
        for turn in range(2 * fronts):
            front = min(turn, 2 * fronts - 1 - turn)
            first, rim = starts[front], rims[rim_starts[front] : rim_starts[front + 1]]
            own = starts[front + 1] - first
            size = own + len(rim)
            for row in range(size):
                local[row] = x[first + row if row < own else rim[row - own]]
            for step in range(own):
                if turn < fronts:
                    later, entries = local[step + 1 : size], factor[at + 1 :]
                    share = local[step] * factor[at]
                    for index in range(len(later)):
                        later[index] -= share * entries[index]
                    at += size - step
                else:
                    row = own - 1 - step
                    at -= size - row
                    later, entries, known = local[row + 1 : size], factor[at + 1 :], 0.0
                    for index in range(len(later)):
                        known += later[index] * entries[index]
                    local[row] = (local[row] - known) * factor[at]
            for row in range(size):
                x[first + row if row < own else rim[row - own]] = local[row]
