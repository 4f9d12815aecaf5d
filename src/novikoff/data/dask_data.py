"""Dask arrays and data frames: as a source to learn from, and as rows to predict."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask
import numpy as np

from novikoff.data.labels import as_labels, distinct, encode
from novikoff.data.matrix import as_matrix, column_names, side_by_side
from novikoff.data.partitions import Partitions, kept, matrix_bytes, on_a_cluster, sealed, task
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Block, Matrix
from novikoff.errors import InputError


def dask_source(X: Any, y: Any) -> Partitions:
    """X is cut into partitions as Dask has cut it. y may be cut in any way, or be in memory."""
    matrices = _matrices(X)
    labels = _labels(y)
    if on_a_cluster():
        matrices, labels = dask.persist(matrices, labels)
    shapes, found = dask.compute(
        [task(_measure, part) for part in matrices], [task(_survey, part) for part in labels]
    )
    sizes, widths, weights = zip(*shapes, strict=True)
    starts, label_starts = np.cumsum([0, *sizes]), np.cumsum([0, *(size for size, _ in found)])
    if not (n_rows := int(starts[-1])):
        raise InputError("X has no rows.")
    as_labels(np.broadcast_to(0, label_starts[-1]), n_rows)  # refuses another length
    classes = encode(np.concatenate([seen for size, seen in found if size]))[0]

    blocks = []
    for at in np.flatnonzero(sizes).tolist():
        start, stop = starts[at : at + 2].tolist()
        first = bisect_right(label_starts, start) - 1
        covering = labels[first : bisect_left(label_starts, stop)]
        make = partial(_block, classes, start, start - label_starts[first])
        blocks.append(task(make, matrices[at], *covering))
    preparation = Preparation.plain(max(widths), column_names(X))
    return Partitions(kept(blocks, sum(weights)), n_rows, sum(weights), classes, preparation)


def by_partition(answer: Callable[[Any], Array], X: Any, example: Array) -> Any:
    """`answer` for each partition of X, as a lazy Dask array whose rows are like `example`'s."""
    import dask.array as da

    frame = hasattr(X, "columns")
    parts = X.to_delayed() if frame else _matrices(X)
    sizes = [np.nan] * len(parts) if frame else X.chunks[0]
    answers = [
        da.from_delayed(
            task(partial(_answer, answer, example[:0]), part),
            (size, *example.shape[1:]),
            example.dtype,
        )
        for part, size in zip(parts, sizes, strict=True)
    ]
    return da.concatenate(answers)


def _answer(answer: Callable[[Any], Array], nothing: Array, rows: Any) -> Array:
    return answer(rows) if rows.shape[0] else nothing


def _partitions(collection: Any) -> Array:
    # Optimised apart, X and y would each repeat a shuffle they share, and not in the same order.
    parts = collection.to_delayed(optimize_graph=False)
    return np.fromiter(parts, object) if isinstance(parts, list) else parts


def _matrices(X: Any) -> Sequence[Any]:
    if getattr(X, "ndim", None) != 2:
        raise InputError("X must be a Dask array of rows and columns, or a Dask data frame.")
    grid = _partitions(X)
    return [task(_matrix, *across) for across in grid.reshape(len(grid), -1)]


def _labels(y: Any) -> Sequence[Any]:
    if not dask.is_dask_collection(y):
        return [sealed(as_labels(y, 0 if y is None else len(y)))]
    if y.ndim != 1 and y.shape[1:] != (1,):
        raise InputError("y should be one label per row: a Dask series, or a 1d Dask array.")
    return [task(np.ravel, task(np.asarray, part)) for part in _partitions(y).ravel()]


def _matrix(*chunks: Any) -> Matrix:
    """One band of rows, from its chunks left to right."""
    if not chunks[0].shape[0]:
        return np.zeros((0, 0))
    # The chunks of a sparse Dask array may come from SciPy or from PyData Sparse.
    parts = [as_matrix(getattr(chunk, "to_scipy_sparse", lambda c=chunk: c)()) for chunk in chunks]
    return parts[0] if len(parts) == 1 else as_matrix(side_by_side(parts))


def _measure(X: Matrix) -> tuple[int, int, int]:
    return X.shape[0], X.shape[1], matrix_bytes(X)


def _survey(labels: Array) -> tuple[int, Array]:
    return len(labels), distinct(labels)


def _block(classes: Array, start: int, skip: int, X: Matrix, *labels: Array) -> Block:
    covering = labels[0] if len(labels) == 1 else np.concatenate([y for y in labels if len(y)])
    codes = np.searchsorted(classes, covering[skip : skip + X.shape[0]])
    return Block(X, codes.astype(np.int32), start=start)
