"""Scoring several rows, or against several lines of the weights, at once.

Loads, and not products, limit a dot product. So each value that is loaded serves several sums.
"""

from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.jit import generic, inlined, reordered
from novikoff.engine.records import ROWS_AT_ONCE
from novikoff.engine.rows import ONE, THREE, TWO, Sparse, dot
from novikoff.engine.simd.instructions import (
    WIDTH,
    add_scaled,
    every,
    like,
    load_first,
    store,
    total,
    zeros,
)

SPARE_SCORES = WIDTH  # the last lines are scored in a full group, which may overrun


@reordered
def _add_four(sums: Any, values: Any, shared: float) -> Any:
    a, b, c, d = values
    return sums[0] + a * shared, sums[1] + b * shared, sums[2] + c * shared, sums[3] + d * shared


@inlined
def _no_sums(weights: Array) -> Any:
    zero = like(0, weights)
    return zero, zero, zero, zero


@inlined
def _totals(sums: Any) -> Any:
    a, b, c, d = sums
    return np.float64(total(a)), np.float64(total(b)), np.float64(total(c)), np.float64(total(d))


@inlined
def dot_four(a: Array, b: Array, c: Array, d: Array, x: Array, precision: Array) -> Any:
    """The products of four vectors with x, summed in the precision of the last array."""
    sums = _no_sums(precision)
    for j in every(min(len(a), len(x))):
        sums = _add_four(sums, (a[j], b[j], c[j], d[j]), x[j])
    return _totals(sums)


@generic
def dot_next(rows: Any, order: Array, at: int, end: int, weights: Array, k: int) -> tuple[int, Any]:
    """How many of the rows at..end it scored, and `dot` for each, in a tuple of four.

    Only dense rows gain by more than one.
    """
    return 1, (np.float64(dot(rows, order[np.uint64(at)], weights, k)), 0.0, 0.0, 0.0)


@dot_next.register(np.ndarray)
def _(rows: Any, order: Array, at: int, end: int, weights: Array, k: int) -> tuple[int, Any]:
    if end - at < ROWS_AT_ONCE:
        return 1, (np.float64(dot(rows, order[np.uint64(at)], weights, k)), 0.0, 0.0, 0.0)
    a, b, c, d = four_rows(order, at)
    return ROWS_AT_ONCE, dot_four(rows[a], rows[b], rows[c], rows[d], weights[k], weights)


@inlined
def four_rows(order: Array, at: int) -> Any:
    first = np.uint64(at)
    return order[first], order[first + ONE], order[first + TWO], order[first + THREE]


@generic
def dot_planes(rows: Any, i: int, weights: Array, out: Array) -> None:
    """A fast w·x of one row for every line of `weights`, into `out`."""
    x, last = rows[i], len(weights) - 1
    for k in range(0, last + 1, 4):
        a, b = weights[k], weights[min(k + 1, last)]
        c, d = weights[min(k + 2, last)], weights[min(k + 3, last)]
        out[k], out[k + 1], out[k + 2], out[k + 3] = dot_four(a, b, c, d, x, weights)


@dot_planes.register(Sparse)
def _(rows: Any, i: int, weights: Array, out: Array) -> None:
    lines = len(weights)
    if weights.strides[0] != weights.itemsize:
        for k in range(lines):
            out[k] = dot(rows, i, weights, k)
        return
    for k in range(0, lines, WIDTH):  # a column's weights lie together, and cost one cache miss
        sums = zeros()
        for at in range(rows.starts[i], rows.starts[i + 1]):
            place = int(np.int64(rows.columns[at])) * lines + k
            column = load_first(weights, place, min(lines - k, WIDTH))
            sums = add_scaled(sums, column, np.float64(rows.values[at]))
        store(out, k, sums)


@generic
def dot_planes_at(rows: Any, order: Array, at: int, weights: Array, out: Array) -> None:
    """`dot_planes` for the row at that position of the order."""
    dot_planes(rows, order[at], weights, out)


@generic
def dot_block(rows: Any, four: Any, weights: Array, out: Array) -> None:
    """`dot_planes` for four rows, into the lines of `out`."""
    a, b, c, d = rows[four[0]], rows[four[1]], rows[four[2]], rows[four[3]]
    for k in range(0, len(weights), 2):
        v, w = weights[k], weights[min(k + 1, len(weights) - 1)]
        first = second = _no_sums(weights)
        for j in every(len(a)):
            x = a[j], b[j], c[j], d[j]
            first, second = _add_four(first, x, v[j]), _add_four(second, x, w[j])
        out[0, k], out[1, k], out[2, k], out[3, k] = _totals(first)
        out[0, k + 1], out[1, k + 1], out[2, k + 1], out[3, k + 1] = _totals(second)


@dot_block.register(Sparse)
def _(rows: Any, four: Any, weights: Array, out: Array) -> None:
    for place in range(ROWS_AT_ONCE):
        dot_planes(rows, four[place], weights, out[place])
