"""The row operations. Every sweep is written over these, and so serves any storage.

`weights` has one line per hyperplane: w, then b in the last place. The operations leave b alone.
Each function here is the version for a dense array, followed by the one for sparse rows.
"""

from typing import Any, NamedTuple

import numpy as np

from novikoff.engine.jit import generic, inlined, reordered
from novikoff.engine.machine import (
    WIDTH,
    load,
    load_first,
    multiply_add,
    peek,
    prefetch,
    total,
    zeros,
)
from novikoff.model.matrix import is_sparse
from novikoff.model.source import Array, Matrix

CACHE_LINE = 64
ONE = np.uint64(1)
GROUP = 4  # dense rows scored together: they share each load of w, and their sums overlap


class Sparse(NamedTuple):
    values: Array
    columns: Array  # unsigned, as are `starts`, which spares a test for negative indices
    starts: Array


def as_rows(X: Matrix) -> Any:
    if is_sparse(X):
        columns, starts = (a.view(f"u{a.itemsize}") for a in (X.indices, X.indptr))
        return Sparse(frozen(X.data), frozen(columns), frozen(starts))
    return frozen(X) if isinstance(X, np.ndarray) else X


def frozen(array: Array) -> Array:
    """A read-only view, so that one compiled version serves writable and read-only input."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@generic
def plain_dot(rows: Any, i: int, weights: Array, k: int) -> float:
    """w·x in column order: the sum that defines the result, on every machine."""
    result = 0.0
    for j in range(rows.shape[1]):
        result += weights[k, j] * rows[i, j]
    return result


@plain_dot.register(Sparse)
def _(rows: Any, i: int, weights: Array, k: int) -> float:
    result = 0.0
    for at in range(rows.starts[i], rows.starts[i + 1]):
        result += weights[k, rows.columns[at]] * rows.values[at]
    return result


@inlined
def _dot(matrix: Array, a: int, other: Array, v: int, width: int) -> float:
    """The product of the `width` values from matrix.flat[a] with those from other.flat[v]."""
    sums, whole = zeros(), width & -WIDTH
    for j in range(0, whole, WIDTH):
        sums = multiply_add(load(matrix, a + j), load(other, v + j), sums)
    rest = width - whole
    last = load_first(other, v + whole, rest)
    return total(multiply_add(load_first(matrix, a + whole, rest), last, sums))


@inlined
def _four_dots(matrix: Array, lines: Any, other: Array, line: int, width: int, out: Array) -> None:
    """Like `_dot`, for four lines of `matrix` and one of `other`."""
    size, v, whole = matrix.shape[1], line * other.shape[1], width & -WIDTH
    a, b, c, d = lines[0] * size, lines[1] * size, lines[2] * size, lines[3] * size
    first = second = third = fourth = zeros()
    for j in range(0, whole, WIDTH):
        shared = load(other, v + j)
        first = multiply_add(load(matrix, a + j), shared, first)
        second = multiply_add(load(matrix, b + j), shared, second)
        third = multiply_add(load(matrix, c + j), shared, third)
        fourth = multiply_add(load(matrix, d + j), shared, fourth)
    rest = width - whole
    shared = load_first(other, v + whole, rest)
    out[0] = total(multiply_add(load_first(matrix, a + whole, rest), shared, first))
    out[1] = total(multiply_add(load_first(matrix, b + whole, rest), shared, second))
    out[2] = total(multiply_add(load_first(matrix, c + whole, rest), shared, third))
    out[3] = total(multiply_add(load_first(matrix, d + whole, rest), shared, fourth))


@inlined
def _gathered_dot(rows: Sparse, i: int, w: Array) -> float:
    values, columns = rows.values, rows.columns
    at, end = np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])
    even = odd = 0.0
    while at + ONE < end:
        even += w[columns[at]] * values[at]
        odd += w[columns[at + ONE]] * values[at + ONE]
        at += ONE + ONE
    return even + odd + (w[columns[at]] * values[at] if at < end else 0.0)


@generic
def dot_rows(rows: Any, order: Array, weights: Array, k: int, out: Array) -> int:
    """A fast w·x for the first few rows of `order`, into `out`. Returns how many."""
    width = rows.shape[1]
    if len(order) < GROUP:
        out[0] = _dot(rows, order[0] * width, weights, k * weights.shape[1], width)
        return 1
    _four_dots(rows, order, weights, k, width, out)
    return GROUP


@dot_rows.register(Sparse)
def _(rows: Any, order: Array, weights: Array, k: int, out: Array) -> int:
    out[0] = _gathered_dot(rows, order[0], weights[k])
    return 1


@generic
def dot_planes(rows: Any, i: int, weights: Array, out: Array) -> None:
    """A fast w·x of one row for every line of `weights`, into `out`."""
    last = len(weights) - 1
    for k in range(0, last + 1, GROUP):
        lines = k, min(k + 1, last), min(k + 2, last), min(k + 3, last)
        _four_dots(weights, lines, rows, i, rows.shape[1], out[k:])


@dot_planes.register(Sparse)
def _(rows: Any, i: int, weights: Array, out: Array) -> None:
    for k in range(len(weights)):
        out[k] = _gathered_dot(rows, i, weights[k])


@generic
def add_row(rows: Any, i: int, weights: Array, k: int, step: float) -> None:
    """w += step x"""
    x, w = rows[i], weights[k]
    for j in range(len(x)):
        w[j] += step * np.float64(x[j])


@add_row.register(Sparse)
def _(rows: Any, i: int, weights: Array, k: int, step: float) -> None:
    for at in range(rows.starts[i], rows.starts[i + 1]):
        weights[k, rows.columns[at]] += step * np.float64(rows.values[at])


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
def squared_length(rows: Any, i: int) -> float:
    result = 0.0
    for place in range(entry_count(rows, i)):
        value = entry(rows, i, place)[1]
        result += value * value
    return result


@inlined
def _fetch(values: Array, start: int, stop: int, wait: bool) -> None:
    stride = CACHE_LINE // 8 if values.itemsize == 8 else CACHE_LINE // 4
    while start < stop + stride - 1:
        if not wait:
            prefetch(values, min(start, stop - 1))
        elif start < stop:
            peek(values, start)
        start += stride


@generic
def fetch_row(rows: Any, i: int, wait: bool) -> None:
    """Bring the row into the cache. Real reads, which `wait`, draw more from memory than hints."""
    _fetch(rows, i * rows.shape[1], (i + 1) * rows.shape[1], wait)


@fetch_row.register(Sparse)
def _(rows: Any, i: int, wait: bool) -> None:
    start, stop = np.int64(rows.starts[i]), np.int64(rows.starts[i + 1])
    _fetch(rows.values, start, stop, wait)
    _fetch(rows.columns, start, stop, wait)
