"""The row operations. Every sweep is written over these, and so serves any storage.

`weights` has one line per hyperplane: w, then b in the last place. The operations leave b alone.
Each function here is the version for a dense array, followed by the one for sparse rows.
"""

from typing import Any, NamedTuple

import numpy as np

from novikoff.engine.jit import generic, inlined, reordered
from novikoff.engine.machine import prefetch
from novikoff.model.matrix import is_sparse
from novikoff.model.source import Array, Matrix

CACHE_LINE = 64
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
    total = 0.0
    for j in range(rows.shape[1]):
        total += weights[k, j] * rows[i, j]
    return total


@plain_dot.register(Sparse)
def _(rows: Any, i: int, weights: Array, k: int) -> float:
    total = 0.0
    for at in range(rows.starts[i], rows.starts[i + 1]):
        total += weights[k, rows.columns[at]] * rows.values[at]
    return total


@reordered
def _dot(a: Array, v: Array, width: int) -> float:
    total = 0.0
    for j in range(width):
        total += np.float64(a[j]) * v[j]
    return total


@reordered
def _four_dots(a: Array, b: Array, c: Array, d: Array, v: Array, width: int, out: Array) -> None:
    first = second = third = fourth = 0.0
    for j in range(width):
        first += a[j] * v[j]
        second += b[j] * v[j]
        third += c[j] * v[j]
        fourth += d[j] * v[j]
    out[0], out[1], out[2], out[3] = first, second, third, fourth


@reordered
def _gathered_dot(rows: Sparse, i: int, w: Array) -> float:
    total = 0.0
    for at in range(rows.starts[i], rows.starts[i + 1]):
        total += w[rows.columns[at]] * rows.values[at]
    return total


@generic
def dot_rows(rows: Any, order: Array, weights: Array, k: int, out: Array) -> int:
    """A fast w·x for the first few rows of `order`, into `out`. Returns how many."""
    width, w = rows.shape[1], weights[k]
    if len(order) < GROUP:
        out[0] = _dot(rows[order[0]], w, width)
        return 1
    _four_dots(rows[order[0]], rows[order[1]], rows[order[2]], rows[order[3]], w, width, out)
    return GROUP


@dot_rows.register(Sparse)
def _(rows: Any, order: Array, weights: Array, k: int, out: Array) -> int:
    out[0] = _gathered_dot(rows, order[0], weights[k])
    return 1


@generic
def dot_planes(rows: Any, i: int, weights: Array, out: Array) -> None:
    """A fast w·x of one row for every line of `weights`, into `out`."""
    width, x, last = rows.shape[1], rows[i], len(weights) - 1
    for k in range(0, last + 1, GROUP):
        b, c, d = weights[min(k + 1, last)], weights[min(k + 2, last)], weights[min(k + 3, last)]
        _four_dots(weights[k], b, c, d, x, width, out[k:])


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
    total = 0.0
    for place in range(entry_count(rows, i)):
        value = entry(rows, i, place)[1]
        total += value * value
    return total


@inlined
def _prefetch_all(values: Array) -> None:
    stride = CACHE_LINE // values.itemsize
    for at in range(0, len(values), stride):
        prefetch(values, at)
    prefetch(values, len(values) - 1)


@generic
def prefetch_row(rows: Any, i: int) -> None:
    _prefetch_all(rows[i])


@prefetch_row.register(Sparse)
def _(rows: Any, i: int) -> None:
    _prefetch_all(rows.values[rows.starts[i] : rows.starts[i + 1]])
    _prefetch_all(rows.columns[rows.starts[i] : rows.starts[i + 1]])
