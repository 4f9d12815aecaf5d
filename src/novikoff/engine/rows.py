"""The row operations. Every sweep is written over these, and so serves any storage.

    operation             gives                            dense  sparse  Gram  kept scores
    plain_dot             w·x, summed in column order        x      x      x      x
    dot                   w·x, summed in any order           x      x      x      x
    add_row               w += step x                        x      x      x      x
    add_row_to_both       the same, for an average too       x      x      x      x
    prefetch_row          a hint to the cache                x      x      x      x
    entry_count, entry    the values that the row stores     x      x
    squared_length        x·x                                x      x
    dot_planes (simd/)    `dot` for every hyperplane         x      x      x      x
    dot_planes_at (simd/) `dot_planes` at a position of the order; learn/fast/ looks ahead
    dot_block (simd/)     `dot_planes` for four rows         x      x
    dot_next (simd/)      `dot` for up to four rows          x      the others take one, by `dot`

Each is written for a dense array, and `register` adds the version for another storage: here for
sparse rows, in dual/gram.py for kernel values, and in learn/fast/ for rows with their scores.
`weights` has one line per hyperplane: w, then b in the last place. The operations leave b alone.
"""

from typing import Any, NamedTuple

import numpy as np

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array, Matrix
from novikoff.engine.jit import compiled, generic, inlined, reordered
from novikoff.engine.simd.instructions import every, like, prefetch, total

CACHE_LINE = 64
LONG_ROW = 512  # bytes. A shorter row is not worth aligning
UNSIGNED = {4: np.uint32, 8: np.uint64}  # by their bytes
SCAN_AHEAD = 8  # rows that a plain scan prefetches
ONE, TWO, THREE, FOUR = np.arange(1, 5, dtype=np.uint64)


class Sparse(NamedTuple):
    values: Array
    columns: Array  # unsigned, as are `starts`, which spares a test for negative indices
    starts: Array


def as_rows(X: Matrix) -> Any:
    if is_sparse(X):
        columns, starts = (frozen(a, UNSIGNED[a.itemsize]) for a in (X.indices, X.indptr))
        return Sparse(frozen(X.data), columns, starts)
    return frozen(X) if isinstance(X, np.ndarray) else X


def frozen(array: Array, dtype: Any = None) -> Array:
    """A read-only view, so that one compiled version serves writable and read-only input."""
    view = np.ascontiguousarray(array).view(dtype or array.dtype)
    view.setflags(write=False)
    return view


def aligned_empty(shape: tuple[int, int], dtype: Any) -> Array:
    """Rows that start on cache lines, if they can: a vector that lies across two is slow."""
    row_bytes = shape[1] * np.dtype(dtype).itemsize
    if row_bytes % CACHE_LINE or row_bytes < LONG_ROW:
        return np.empty(shape, dtype)
    memory = np.empty(shape[0] * row_bytes + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % CACHE_LINE)


@generic
def plain_dot(rows: Any, i: int, weights: Array, k: int) -> float:
    """w·x in column order: the sum that defines the result, on every machine."""
    result = 0.0
    for j in every(rows.shape[1]):
        result += weights[k, j] * rows[i, j]
    return total(result)


@plain_dot.register(Sparse)
def _(rows: Any, i: int, weights: Array, k: int) -> float:
    result = 0.0
    for at in range(rows.starts[i], rows.starts[i + 1]):
        result += weights[k, rows.columns[at]] * rows.values[at]
    return result


@reordered
def _dot(rows: Array, i: int, w: Array) -> float:
    result = like(0, w)
    for j in every(rows.shape[1]):
        result += w[j] * rows[i, j]
    return total(result)


@generic
def dot(rows: Any, i: int, weights: Array, k: int) -> float:
    """A fast w·x, summed in any order."""
    return _dot(rows, i, weights[k])


@dot.register(Sparse)
def _(rows: Any, i: int, weights: Array, k: int) -> float:
    w, values, columns = weights[k], rows.values, rows.columns
    at, end = np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])
    a = b = c = d = 0.0  # four sums, so that no addition waits for the one before it
    while at + FOUR <= end:
        a += w[columns[at]] * values[at]
        b += w[columns[at + ONE]] * values[at + ONE]
        c += w[columns[at + TWO]] * values[at + TWO]
        d += w[columns[at + THREE]] * values[at + THREE]
        at += FOUR
    while at < end:
        a += w[columns[at]] * values[at]
        at += ONE
    return (a + b) + (c + d)


@generic
def add_row(rows: Any, i: int, weights: Array, k: int, step: float) -> None:
    """w += step x"""
    x, w = rows[i], weights[k]
    factor = like(step, w)
    for j in every(len(x)):
        w[j] += factor * x[j]


@add_row.register(Sparse)
def _(rows: Any, i: int, weights: Array, k: int, step: float) -> None:
    for at in range(rows.starts[i], rows.starts[i + 1]):
        weights[k, rows.columns[at]] += step * np.float64(rows.values[at])


@generic
def add_row_to_both(
    rows: Any, i: int, first: Array, second: Array, k: int, step: float, other: float
) -> None:
    """`add_row` for two sets of weights, with a step for each."""
    add_row(rows, i, first, k, step)
    add_row(rows, i, second, k, other)


@add_row_to_both.register(Sparse)
def _(rows: Any, i: int, first: Array, second: Array, k: int, step: float, other: float) -> None:
    a, b = first[k], second[k]
    for at in range(rows.starts[i], rows.starts[i + 1]):
        j, value = rows.columns[at], np.float64(rows.values[at])
        a[j] += step * value
        b[j] += other * value


@generic
def entry_count(rows: Any, i: int) -> int:
    """How many values the row stores."""
    return rows.shape[1]


@entry_count.register(Sparse)
def _(rows: Any, i: int) -> int:
    return int(np.int64(rows.starts[i + 1] - rows.starts[i]))


@generic
def entry(rows: Any, i: int, place: int) -> tuple[int, Any]:
    """The column and the value of one that it stores."""
    return place, np.float64(rows[i, place])


@entry.register(Sparse)
def _(rows: Any, i: int, place: int) -> tuple[int, Any]:
    at = rows.starts[i] + np.uint64(place)
    return rows.columns[at], np.float64(rows.values[at])


@reordered
def _squares(values: Array) -> float:
    result = np.float64(0)
    for j in every(len(values)):
        result += np.float64(1) * values[j] * values[j]
    return total(result)


@generic
def squared_length(rows: Any, i: int) -> float:
    return _squares(rows[i])


@squared_length.register(Sparse)
def _(rows: Any, i: int) -> float:
    return _squares(rows.values[rows.starts[i] : rows.starts[i + 1]])


@inlined
def _prefetch_span(values: Array, start: int, stop: int) -> None:
    for at in range(start, stop, values_per_line(values)):
        prefetch(values, at)
    prefetch(values, stop - 1)


@inlined
def values_per_line(values: Array) -> int:
    return CACHE_LINE // 8 if values.itemsize == 8 else CACHE_LINE // 4


@generic
def prefetch_row(rows: Any, i: int) -> None:
    """Ask for the row to be brought into the cache. A busy processor drops such hints."""
    _prefetch_span(rows, i * rows.shape[1], (i + 1) * rows.shape[1])


@prefetch_row.register(Sparse)
def _(rows: Any, i: int) -> None:
    start, stop = np.int64(rows.starts[i]), np.int64(rows.starts[i + 1])
    _prefetch_span(rows.values, start, stop)
    _prefetch_span(rows.columns, start, stop)


@compiled
def largest_squared_length(rows: Any, count: int) -> float:
    """Not finite if any value is not."""
    largest = faults = 0.0
    for i in range(count):
        prefetch_row(rows, min(i + SCAN_AHEAD, count - 1))
        squared = squared_length(rows, i)
        largest = max(largest, squared)
        faults += 0.0 * squared
    return largest + faults
