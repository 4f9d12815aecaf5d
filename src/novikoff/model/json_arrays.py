"""Arrays as JSON, exactly, and checked on the way back."""

from typing import Any

import numpy as np

from novikoff.data.matrix import as_matrix, is_sparse
from novikoff.data.source import Array, Matrix
from novikoff.util.language import _

FEW_VALUES = 1024  # so small a table stays plain, for those who read it without novikoff
SPARSE_SHARE = 0.25  # a stored value brings its place along, so sparse storage must be well ahead


def worth_storing_sparsely(n_values: Any, size: int) -> bool:
    return size > FEW_VALUES and n_values <= SPARSE_SHARE * size


def commonest(values: Array) -> float:
    """The value that most of these many share, if there is one."""
    return float(np.median(values.flat[:: values.size // 100 or 1]))


def weights_to_json(weights: Array) -> Any:
    """As `matrix_to_json`, in the sparse form if they are mostly zero. SciPy is not needed."""
    if not worth_storing_sparsely(np.count_nonzero(weights), weights.size):
        return weights.tolist()
    lines, columns = np.nonzero(weights)
    starts = np.searchsorted(lines, np.arange(len(weights) + 1))
    return _csr_to_json(starts, columns, weights[lines, columns])


def weights_from_json(fields: dict[str, Any], name: str, lines: int, width: int) -> Array:
    if not isinstance(fields[name], dict):
        return _numbers(fields[name], name, (lines, width))
    values, columns, starts = _csr_from_json(fields[name], lines, width)
    weights = np.zeros((lines, width))
    np.add.at(weights, (np.repeat(np.arange(lines), np.diff(starts)), columns), values)
    return weights


def matrix_to_json(matrix: Matrix) -> Any:
    """A list of rows or, for a sparse matrix, its three CSR arrays."""
    if not is_sparse(matrix):
        return matrix.tolist()
    return _csr_to_json(matrix.indptr, matrix.indices, matrix.data)


def matrix_from_json(fields: dict[str, Any], name: str, rows: int, columns: int) -> Matrix:
    stored = fields[name]
    if not isinstance(stored, dict):
        return _numbers(stored, name, (rows, columns))
    from scipy.sparse import csr_array

    return as_matrix(csr_array(_csr_from_json(stored, rows, columns), shape=(rows, columns)))


def per_column_to_json(values: Array) -> Any:
    """A list or, if most are the same, that value and the columns that have another."""
    columns = np.flatnonzero(values != (rest := commonest(values)))
    if not worth_storing_sparsely(len(columns), len(values)):
        return values.tolist()
    return {"rest": rest, "columns": columns.tolist(), "values": values[columns].tolist()}


def per_column_from_json(fields: dict[str, Any], name: str, width: int) -> Array:
    if not isinstance(stored := fields[name], dict):
        return vector_from_json(fields, name, width)
    values, size = np.full(width, _numbers([stored["rest"]], "rest", (1,))), len(stored["values"])
    columns = indices_from_json(stored, "columns", size, 0, width)
    values[columns] = vector_from_json(stored, "values", size)
    return values


def vector_from_json(fields: dict[str, Any], name: str, length: int) -> Array:
    return _numbers(fields[name], name, (length,))


def indices_from_json(fields: dict[str, Any], name: str, length: int, low: int, end: int) -> Array:
    values = vector_from_json(fields, name, length)
    if ((values < low) | (values >= end) | (values % 1 != 0)).any():
        message = _('"{name}" should be whole numbers from {low} to {high}')
        raise ValueError(message.format(name=name, low=low, high=end - 1))
    return values.astype(np.int64)


def _csr_to_json(starts: Array, columns: Array, values: Array) -> dict[str, Any]:
    return {"starts": starts.tolist(), "columns": columns.tolist(), "values": values.tolist()}


def _csr_from_json(stored: dict[str, Any], rows: int, width: int) -> tuple[Array, Array, Array]:
    size = len(stored["values"])
    starts = indices_from_json(stored, "starts", rows + 1, 0, size + 1)
    if starts[0] or starts[-1] != size or (np.diff(starts) < 0).any():
        raise ValueError(_('"starts" should rise from 0 to {size}').format(size=size))
    columns = indices_from_json(stored, "columns", size, 0, width)
    return vector_from_json(stored, "values", size), columns, starts


def _numbers(stored: Any, name: str, shape: tuple[int, ...]) -> Array:
    array = np.array(stored)
    if array.shape != shape or array.dtype.kind not in "if" or not np.isfinite(array).all():
        message = _('"{name}" should be {shape} finite numbers')
        raise ValueError(message.format(name=name, shape=" x ".join(map(str, shape))))
    return array.astype(np.float64)
