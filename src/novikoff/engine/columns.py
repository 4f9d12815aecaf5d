"""The columns' spread with wild values left out, and rows scaled by it.

The sums are taken so that dense and sparse rows give the same bits.
"""

from typing import Any

import numpy as np

from novikoff.data.matrix import is_sparse, overflow
from novikoff.data.source import Array, Block, Matrix
from novikoff.engine.jit import compiled, inlined
from novikoff.engine.rows import (
    ONE,
    Sparse,
    as_rows,
    entry,
    entry_count,
    prefetch_row,
    squared_length,
)

REACH = 8.0  # in deviations. Values beyond it, at most one in 64, are left out of the spread
MOST_ROUNDS, SETTLED = 8, 4.0  # the spreads are measured again until none shrinks by this factor
SAMPLE_VALUES, FEWEST_SAMPLED, MOST_SAMPLED = 200_000, 500, 10_000
LOOKAHEAD = 8


def spaced_rows(X: Matrix) -> Array:
    """Evenly spaced rows: the emptier they are, the more."""

    def spaced(count: int) -> Array:
        return np.linspace(0, X.shape[0] - 1, min(X.shape[0], count)).astype(np.uint32)

    few = spaced(16)
    if is_sparse(X):
        spans = zip(X.indptr[few].tolist(), X.indptr[few + 1].tolist(), strict=True)
        values = int(np.count_nonzero(np.concatenate([X.data[a:b] for a, b in spans])))
    else:
        values = int(np.count_nonzero(X[few]))
    return spaced(min(max(SAMPLE_VALUES * len(few) // (values + 1), FEWEST_SAMPLED), MOST_SAMPLED))


def robust_spread(block: Block, chosen: Array, centred: bool) -> tuple[Array, Array, Array]:
    """Each column's centre, the typical deviation from it, and the share of rows off it."""
    rows, n, width = as_rows(block.X), len(chosen), block.X.shape[1]
    centre, deviation = np.zeros(width), np.full(width, np.inf)
    for round_number in range(MOST_ROUNDS):
        sums = np.zeros((4, width))
        _sum_deviations(rows, chosen, centre, REACH * deviation, sums)
        counts, totals, largest, others = sums
        if not np.isfinite(totals.sum() + others.sum()):
            raise overflow(block.X, block.start)
        if round_number == 0:
            full = centred & (counts > n / 2)
            share, zeros = np.where(full, 1.0, counts / n), (n - counts) * full
        counts = np.maximum(counts + zeros, 1)
        others += zeros * centre**2
        # Among few values even the wildest is within reach, so the largest is held to the others.
        bound = np.where(others > 0, REACH**2 * others / np.maximum(counts - 1, 1), np.inf)
        before, deviation = deviation, np.sqrt((others + np.minimum(largest, bound)) / counts)
        shift = full * np.clip((totals - zeros * centre) / counts, -deviation, deviation)
        centre = centre + shift
        # Another round changes nothing unless it has a new centre, or leaves out more values.
        shrank = (SETTLED * deviation < before) & (largest > (REACH * deviation) ** 2)
        if not (shrank | (SETTLED * np.abs(shift) > deviation)).any():
            break
    return centre, deviation, share


@compiled
def _sum_deviations(rows: Any, chosen: Array, centre: Array, reach: Array, sums: Array) -> None:
    """For each column, over its non-zero values within `reach` of `centre`: their count, the sum
    of their deviations, the largest squared deviation, and the sum of the other squares."""
    counts, totals, largest, others = sums[0], sums[1], sums[2], sums[3]
    for i in chosen:
        for place in range(entry_count(rows, i)):
            j, value = entry(rows, i, place)
            counted = (value != 0) & (not abs(value - centre[j]) > reach[j])
            deviation = value - centre[j] if counted else 0.0
            counts[j] += counted
            totals[j] += deviation
            others[j] += min(deviation * deviation, largest[j])
            largest[j] = max(deviation * deviation, largest[j])


@inlined
def _scaled(value: float, centre: float, scale: float, reach: float) -> float:
    """Clipping would hide an infinity, which the last term turns into NaN."""
    return max(-reach, min(value - centre, reach)) * scale + 0.0 * value


@compiled
def gather_scaled(
    rows: Array, chosen: Array, centre: Array, scale: Array, reach: Array, out: Array,
    squares: Array,
) -> None:  # fmt: skip
    """`squares` gets the squared length of each row of `out`."""
    for at in range(len(chosen)):
        prefetch_row(rows, chosen[min(at + LOOKAHEAD, len(chosen) - 1)])
        x, scaled = rows[chosen[at]], out[at]
        for j in range(len(x)):
            scaled[j] = _scaled(np.float64(x[j]), centre[j], scale[j], reach[j])
        squares[at] = squared_length(out, at)


@compiled
def gather_scaled_sparse(
    rows: Sparse, chosen: Array, centre: Array, scale: Array, reach: Array, out: Sparse,
    squares: Array, centred: Array,
) -> None:  # fmt: skip
    """`centred` lists the columns that every row gets, and ends with one past the last column."""
    size = np.uint64(0)
    for at in range(len(chosen)):
        prefetch_row(rows, chosen[min(at + LOOKAHEAD, len(chosen) - 1)])
        stored, stop = np.uint64(rows.starts[chosen[at]]), np.uint64(rows.starts[chosen[at] + 1])
        total = 0.0
        for due in centred:
            while stored < stop and rows.columns[stored] < due:
                j, value = rows.columns[stored], np.float64(rows.values[stored])
                total += _put(out, size, j, _scaled(value, 0.0, scale[j], reach[j]))
                stored, size = stored + ONE, size + ONE
            if due < len(scale):
                value = np.float64(0)
                if stored < stop and rows.columns[stored] == due:
                    value, stored = np.float64(rows.values[stored]), stored + ONE
                total += _put(out, size, due, _scaled(value, centre[due], scale[due], reach[due]))
                size += ONE
        out.starts[at + 1], squares[at] = size, total


@inlined
def _put(out: Sparse, place: Any, column: int, value: float) -> float:
    """Returns the square of the value, as it was stored."""
    out.columns[place], out.values[place] = column, value
    return np.float64(out.values[place]) ** 2
